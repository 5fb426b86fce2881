import os
from pathlib import Path

import pytest

from hokmjax.cli.main import main

os.environ.setdefault("JAX_NUM_CPU_DEVICES", "1")  # or the commands would take one for each core
os.environ.setdefault(
    "JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / ".pytest_cache/jax")
)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "referee.py").exists():
        pytest.skip("the independent referee and its data are not beside this checkout")
    return folder


@pytest.fixture
def refusal(capsys):
    """Runs a command that must be refused, and returns its one line of complaint."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert (stop.value.code, out, err.count("\n")) == (2, "", 1), err
        return err

    return run

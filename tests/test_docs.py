import re

import pytest

import hokmjax
from hokmjax import bridge, envs
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "checkpoints" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text(page):
    return page.read_text(encoding="utf-8")


EXAMPLES = [code for page in PAGES for code in re.findall(r"```python\n(.*?)```", text(page), re.S)]


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_runs(code):
    exec(code, {})


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", text(page)):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.parametrize(
    ("module", "pages"), [(hokmjax, "api"), (bridge, "bridge pbn"), (envs, "environments")]
)
def test_every_public_name_is_documented(module, pages):
    manual = "".join(text(ROOT / "docs" / f"{page}.md") for page in pages.split())
    assert [name for name in module.__all__ if name not in manual] == []

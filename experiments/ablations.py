"""What each part adds: short training runs of one budget, and `hard` with parts switched off.

The runs go to runs/ablations. Each is 77,000 hands of self-play, and one seed.
"""

import contextlib
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

from figures import duel, measure

import hokmjax
from hokmjax.arena.duel import seat_player
from hokmjax.arena.table import greedy_decisions
from hokmjax.network import clues
from hokmjax.players.batched import BatchedPlayer
from hokmjax.training.loop import fit
from hokmjax.training.selfplay import SelfPlayTrainer
from hokmjax.training.settings import SelfPlay

SEED = 1006
STARTS = {"from scratch": None, "without clues": None, "from the distilled network": "hybrid"}


@cache
def short_run(label: str) -> BatchedPlayer:
    """Without clues, the network is told nothing of who played, led or lacks what."""
    blind = mock.patch.object(
        clues, "_clues_of", lambda *play, real=clues._clues_of: 0 * real(*play)
    )
    config = SelfPlay(steps=150, hands=512, init=STARTS[label], seed=5)
    run = Path("runs/ablations") / label.replace(" ", "-")
    with blind if label == "without clues" else contextlib.nullcontext():
        fit(SelfPlayTrainer(config), run)
        player = seat_player(str(run / "model.npz"))
        player.act(hokmjax.make_key(0), greedy_decisions(1))  # compiled now, so it stays blind
    return player


def against_scratch(label: str) -> dict[str, Any]:
    return duel(short_run(label), short_run("from scratch"), deals=10_000, seed=SEED)()


ROWS = {
    "short run, from scratch v greedy": lambda: duel(
        short_run("from scratch"), "greedy", deals=10_000, seed=SEED
    )(),
    "short run, without clues": lambda: against_scratch("without clues"),
    "short run, from the distilled network": lambda: against_scratch("from the distilled network"),
    "fast with greedy's trump call": duel(
        "fast:greedy_trump=true", "fast", deals=20_000, seed=SEED
    ),
    # The seed and size of strength.py's "hard:k=96 v fast", which these two are read against.
    "hard without beliefs": duel("hard:k=96,beliefs=false", "fast", deals=2000, seed=1003),
    "hard with the sign test": duel("hard:k=96,sign_test=true", "fast", deals=2000, seed=1003),
}

if __name__ == "__main__":
    measure("ablations", ROWS)

"""The published ladder and its plot."""

from typing import Any

from figures import IMAGES, measure

from hokmjax.arena.ladder import as_table, play_ladder, plot_ratings

PLAYERS = (
    "random",
    "greedy",
    "search:k=48",
    "fast:weights=hybrid",
    "hybrid:k=48",
    "fast",
    "hard:k=48",
)


def ladder() -> dict[str, Any]:
    result = play_ladder(PLAYERS, deals=256, seed=1014, folder=None)
    plot_ratings(result, IMAGES / "ladder.png")
    print(as_table(result))
    return result


if __name__ == "__main__":
    measure("ladder", {"ladder": ladder})

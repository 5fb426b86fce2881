"""How `fast` and `hard` fare against each other and against every other kind of player.

reference.npz comes from train_reference.sh, and response.npz from train_response.sh.
"""

import contextlib

from figures import RESULTS, duel, measure

SEED = 1013
ROWS = {
    "fast v greedy": duel("fast", "greedy", matches=10_000, seed=SEED),
    "hard v greedy": duel("hard", "greedy", matches=400, seed=SEED),
    "hard v fast": duel("hard", "fast", deals=2000, seed=SEED),
    "fast v search:k=3072": duel("fast", "search:k=3072", deals=4000, seed=SEED),
    "fast v the hybrid network": duel("fast", "fast:weights=hybrid", deals=20_000, seed=SEED),
    "fast v the reference": duel("fast", "reference.npz", deals=20_000, seed=SEED),
    "fast v dds:k=20": duel("fast", "dds:k=20", deals=300, seed=SEED),
    "a best response v fast": duel("response.npz", "fast", deals=8000, seed=SEED),
    "fast v greedy under kot": duel("fast", "greedy", matches=2000, seed=SEED, scoring="kot"),
}
for label, name in [
    ("fast", "fast"),
    ("the hybrid network", "fast:weights=hybrid"),
    ("the reference", "reference.npz"),
]:
    ROWS[f"{label} beside greedy"] = duel(name, "greedy", partner="greedy", deals=4000, seed=SEED)

if __name__ == "__main__":
    with contextlib.chdir(RESULTS):
        measure("strength", ROWS)

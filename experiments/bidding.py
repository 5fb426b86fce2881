"""The bidders on the held-out deals: against each other, and each one's distance from par."""

from functools import partial

from figures import IMAGES, measure

from hokmjax import bridge
from hokmjax.bridge.plots import plot_bidding

duel = partial(partial, bridge.play_duplicate, boards=20_000, seed=1008)
BIDDERS = ("net", "rules", "passing", "doubling", "random")
PAIRINGS = [("net", other) for other in BIDDERS[1:]] + [("rules", "passing")]

if __name__ == "__main__":
    pairings = PAIRINGS + [(name, name) for name in BIDDERS]
    measure("bidding", {f"{a} v {b}": duel(a, b) for a, b in pairings})
    plot_bidding(
        bridge.load_bidder("net"), bridge.load_deals(held_out=True), IMAGES / "bidding.png"
    )

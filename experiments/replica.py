"""`search` against greedy on mirrored deals, to set beside an independent replica's rates."""

from figures import duel, measure

DEALS = {48: 10_000, 384: 4000, 3072: 1500}

if __name__ == "__main__":
    rows = {
        f"search:k={k}": duel(f"search:k={k}", "greedy", deals=n, seed=1001)
        for k, n in DEALS.items()
    }
    measure("replica", rows)

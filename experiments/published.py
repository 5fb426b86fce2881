"""DeepHokm's published recipe against greedy: `search`, `hybrid`, and the network alone."""

from figures import duel, measure

MATCHES = {48: 600, 384: 400, 3072: 400}
PLAYERS = ("search:k={}", "hybrid:k={},baseline=greedy", "hybrid:k={}")

if __name__ == "__main__":
    names = {player.format(k): n for k, n in MATCHES.items() for player in PLAYERS}
    names["hybrid:k=48"] = 1500
    names["fast:weights=hybrid"] = 10_000
    measure(
        "published", {name: duel(name, "greedy", matches=n, seed=1002) for name, n in names.items()}
    )

"""A real server in its own process, and a client that plays at it."""

import os
import subprocess
import sys

import httpx

GREEDY = {"partner": "greedy", "opponents": "greedy"}
OUR_CALL = 1  # a seed whose first hakem is seat 0
THEIR_CALL = 3  # and one whose first hakem is seat 3
# Stands in for `python -m hokmjax`, and fails if anything imports JAX.
WITHOUT_JAX = "import sys; sys.modules['jax'] = None; from hokmjax.cli.main import main; main()"


class Server:
    def __init__(self, *flags, **variables):
        self.process = subprocess.Popen(
            [sys.executable, "-c", WITHOUT_JAX, "web", *map(str, flags)],
            env=os.environ | {"HOKMJAX_PORT": "0", "HOKMJAX_K": "8"} | variables,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.greeting = self.process.stdout.readline()
        self.port = int(self.greeting.rpartition(":")[2])
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.wait(60)
        self.process.stdout.close()

    def new(self, **setup):
        return self.http.post("/api/games", json=GREEDY | setup).raise_for_status().json()

    def get(self, game, part=""):
        return self.http.get(f"/api/games/{game['id']}{part}")

    def post(self, game, verb, **body):
        body = {"version": game["version"]} | body
        return self.http.post(f"/api/games/{game['id']}/{verb}", json=body)

    def move(self, game):
        """The person's lowest legal action, or else the next step."""
        if game["legal"]:
            return self.post(game, "action", action=game["legal"][0]).raise_for_status().json()
        return self.post(game, "step").raise_for_status().json()

    def until(self, game, condition):
        while not condition(game):
            game = self.move(game)
        return game


def played(game):
    return [card for trick in game["played"] for card in trick["cards"]]


def our_turn(game):
    return game["phase"] == "play" and game["legal"]


def must_follow(game):
    return our_turn(game) and 1 < len(game["legal"]) < len(game["hands"][0])


def hand_over(game):
    return game["turn"] is None


def match_over(game):
    return game["phase"] == "match_over"

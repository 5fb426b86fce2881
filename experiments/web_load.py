"""The table under load, on loopback: 50 games on `fast`, beside a `hard` that never stops thinking.

It starts its own server, with default settings and a scratch database. A move is one `/action` or
`/step`, timed from sending it to having the whole answer.
"""

import http.client
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from figures import measure

GAMES, SECONDS = 50, 30
PAUSES = {
    "normal pace": 0.75,
    "quickest pace": 0.3,
    "no pauses": 0.0,
}  # the first two are the page's
HEALTH_PAUSE = 0.1
FAST = {"mode": "play", "partner": "fast", "opponents": "fast"}
HARD = {"mode": "watch", "partner": "hard", "opponents": "hard"}


class Client:
    """One connection. It keeps the time of each request, and counts those that fail."""

    def __init__(self, port: int, setup: dict[str, str] | None = None) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self._setup, self._game = setup, None
        self.times: list[float] = []
        self.errors = 0

    def _ask(self, path: str, body: dict[str, Any] | None = None, timed: bool = True) -> Any:
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        began = time.perf_counter()
        try:
            self._connection.request(method, path, content, {"content-type": "application/json"})
            response = self._connection.getresponse()
            answer = response.read()
        except (OSError, http.client.HTTPException):
            self._connection.close()
            response = None
        if timed:
            self.times.append(time.perf_counter() - began)
        if response and response.status < 300:
            return json.loads(answer)
        self.errors += 1
        return None

    def check_health(self) -> None:
        self._ask("/health")

    def move(self) -> None:
        game = self._game
        if not game or game["phase"] == "match_over":
            self._game = self._ask("/api/games", self._setup, timed=False)
            return
        path, body = f"/api/games/{game['id']}", {"version": game["version"]}
        if game["legal"]:
            self._game = self._ask(
                f"{path}/action", body | {"action": random.choice(game["legal"])}
            )
        else:
            self._game = self._ask(f"{path}/step", body)


def _repeat(act: Callable[[], None], pause: float, end: float) -> None:
    """Acts once every `pause` seconds, as the page does, starting at a random moment."""
    time.sleep(random.uniform(0, pause))
    while (began := time.monotonic()) < end:
        act()
        time.sleep(max(began + pause - time.monotonic(), 0))


def _summary(clients: list[Client]) -> dict[str, Any]:
    times = 1000 * np.concatenate([client.times for client in clients])
    return {
        "count": len(times),
        "errors": sum(client.errors for client in clients),
        "median_ms": np.median(times),
        "p95_ms": np.percentile(times, 95),
        "max_ms": times.max(),
        "under_100_ms": (times < 100).mean(),
    }


def _load(port: int, pause: float) -> dict[str, Any]:
    fast, hard, health = (
        [Client(port, FAST) for _ in range(GAMES)],
        Client(port, HARD),
        Client(port),
    )
    for client in (hard, hard, *fast):  # starts the worker, and deals every game
        client.move()
    hard.times.clear()
    jobs = [(client.move, pause) for client in fast]
    jobs += [(hard.move, 0), (health.check_health, HEALTH_PAUSE)]
    end = time.monotonic() + SECONDS
    with ThreadPoolExecutor(len(jobs)) as threads:
        list(threads.map(lambda job: _repeat(*job, end), jobs))
    groups = {"fast": fast, "hard": [hard], "health": [health]}
    return {name: _summary(clients) for name, clients in groups.items()}


def run(pause: float) -> dict[str, Any]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    method = {"games": GAMES, "seconds": SECONDS, "pause_s": pause, "cores": cores}
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--host", "127.0.0.1", "--port", "0", "--db", f"{folder}/load.db"]
        command = [sys.executable, "-m", "hokmjax", "web", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                port = int(server.stdout.readline().rpartition(":")[2])
                return method | _load(port, pause)
            finally:
                server.terminate()


if __name__ == "__main__":
    measure("web_load", {label: partial(run, pause) for label, pause in PAUSES.items()})

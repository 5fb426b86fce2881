"""The engine's speed, measured through the public functions."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import hokmjax
from hokmjax.arena.duel import seat_player
from hokmjax.arena.table import greedy_decisions
from hokmjax.core import devices, loops, rng
from hokmjax.core.arrays import Array, take, tree_map
from hokmjax.core.compiling import compiled
from hokmjax.core.errors import require_range
from hokmjax.core.history import shown_voids
from hokmjax.game.positions import question_of
from hokmjax.game.state import State, View
from hokmjax.search.rollouts import ROLLOUT_LANES

K = 384
_FIRST_CARD = """import hokmjax
hokmjax.load_player("fast").play_card(hand=range(0, 52, 4), plays=[], hakem=0, trump=0)"""


def _keys(count: int) -> Array:
    return rng.split(hokmjax.make_key(1), count)


def _deals(count: int) -> State:
    return hokmjax.init(_keys(count))


def median_seconds(call: Callable[[], Any], seconds: float) -> float:
    times: list[float] = []
    while sum(times) < seconds:
        began = time.perf_counter()
        jax.block_until_ready(call())
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def rollout_rate(worlds: int, seconds: float) -> float:
    """Greedy hands a second, dealt beforehand, with an equal share on each device."""
    share = -(-worlds // devices.count())
    states = devices.replicate(
        jax.device_get(jax.jit(hokmjax.init)(_keys(share * devices.count())))
    )

    def wins(states: State) -> Array:
        def on_device(device: Array) -> Array:
            own = tree_map(lambda leaf: loops.window(leaf, device * share, share), states)
            return hokmjax.rollout(own).winner.sum(dtype=jnp.int32)

        return devices.summed_by_device(on_device)

    run = devices.on_all(wins, in_order=True).lower(states).compile()
    return worlds / median_seconds(lambda: run(states), seconds)


def _random_hand(keys: Array) -> tuple[Array, Any]:
    """Deals, then steps, masks and observes under `vmap`. Returns the number of live steps."""

    def look(state: State) -> tuple[State, View, Array]:
        view = jax.vmap(hokmjax.observe)(state)
        return state, view, jax.vmap(hokmjax.legal_mask)(view)

    def move(number: Array, carry: tuple) -> tuple:
        (state, _, mask), action, live = carry
        seen = look(jax.vmap(hokmjax.step)(state, action))
        action = jax.vmap(hokmjax.random_policy)(keys + number.astype(jnp.uint32) + 1, seen[1])
        return seen, action, live + mask.any(axis=-1).sum()

    seen = look(jax.vmap(hokmjax.init)(keys))
    start = (seen, jax.vmap(hokmjax.random_policy)(keys, seen[1]), jnp.int32(0))
    seen, _, live = jax.lax.fori_loop(0, 53, move, start)
    return live, seen


def _numpy_ms(name: str, views: View, seconds: float) -> float:
    """The mean time of `play_card`, with its checks, over decisions from every stage of a hand."""
    player, times = hokmjax.load_player(name), []
    for index in np.random.default_rng(0).permutation(len(views.seat)):
        question = question_of(take(views, index))
        began = time.perf_counter()
        player.play_card(**question)
        times.append(time.perf_counter() - began)
        if sum(times) > seconds:
            break
    return 1e3 * statistics.mean(times)


def benchmark(seconds: float) -> dict[str, Any]:
    require_range("seconds", seconds, 0.001, 600)
    devices.announce()
    lanes, compile_seconds = loops.lanes(jnp, ROLLOUT_LANES), {}

    def timed(name: str, jitted: Any, *arguments: Any) -> tuple[float, Any]:
        arguments, began = jax.device_put(arguments), time.perf_counter()
        ready = jitted.lower(*arguments).compile()
        compile_seconds[name] = round(time.perf_counter() - began, 2)
        return median_seconds(lambda: ready(*arguments), seconds), ready(*arguments)

    hands, views, key = 16 * lanes, greedy_decisions(64), hokmjax.make_key(2)
    result: dict[str, Any] = {}
    result["rollout_hands_per_s"] = (
        hands / timed("rollout", compiled(hokmjax.rollout), _deals(hands))[0]
    )
    plain = jax.jit(jax.vmap(hokmjax.rollout))
    result["vmap_hands_per_s"] = lanes / timed("vmap", plain, _deals(lanes))[0]

    with_voids = np.flatnonzero(shown_voids(views).any(axis=(-2, -1)))
    sampled = take(
        views, with_voids[np.linspace(0, len(with_voids) - 1, loops.lanes(jnp, 32), dtype=int)]
    )
    sample = compiled(lambda keys, views: hokmjax.sample_worlds(keys, views, K).deal)
    keys = rng.split(key, len(sampled.seat))
    result["worlds_per_s"] = len(keys) * K / timed("worlds", sample, keys, sampled)[0]

    took, (steps, _) = timed("steps", compiled(_random_hand), rng.split(key, lanes))
    result["env_steps_per_s"] = int(steps) / took

    searcher, began = seat_player(f"search:k={K}"), time.perf_counter()
    searcher.act(key, take(views, slice(1)))
    compile_seconds["search"] = round(time.perf_counter() - began, 2)
    result["search_ms"] = (
        1e3 * median_seconds(lambda: searcher.act(key, views), seconds) / len(views.seat)
    )
    result["numpy_search_ms"] = _numpy_ms(f"search:k={K}", views, seconds)
    result["numpy_network_ms"] = _numpy_ms("fast", views, seconds)
    start_up = [sys.executable, "-c", _FIRST_CARD]
    result["first_card_s"] = median_seconds(lambda: subprocess.run(start_up, check=True), seconds)
    return result | {"compile_seconds": compile_seconds} | devices.described()

"""Checks the GPU's results against the CPU's, times it over batch sizes, and writes the table.

    python experiments/gpu.py

The table goes to experiments/results/gpu.md. With `--rehearse FILE` the script runs small batches
on whatever device there is, and writes that file instead.
"""

import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np
import tyro
from figures import RESULTS

import hokmjax
from hokmjax import envs
from hokmjax.arena.benchmark import median_seconds, rollout_rate
from hokmjax.arena.table import greedy_decisions
from hokmjax.core import devices, rng
from hokmjax.core.arrays import take
from hokmjax.core.files import write_text
from hokmjax.players.agents import make_agent

K = 384
SECONDS = 0.5


def keys(count: int) -> Any:
    return rng.split(hokmjax.make_key(1), count)


def views(count: int) -> Any:
    found = greedy_decisions(16)
    return take(found, np.linspace(0, len(found.seat) - 1, count, dtype=int))


def network(keys: Any, views: Any) -> Any:
    agent = make_agent("fast")
    return agent.decide(agent.params, keys, views).values


def check() -> list[str]:
    """The reference is NumPy on the CPU. A draw within rounding of an edge may differ."""
    jobs = {
        "Deals and rollouts": (lambda k, _: hokmjax.rollout(hokmjax.init(k)).tricks, 10_000, 0, 1),
        "Sampled worlds": (lambda k, v: hokmjax.sample_worlds(k, v, K).deal, 64, 0, 0.999),
        "Search values": (lambda k, v: hokmjax.search_values(k, v, K, 0), 16, 2.01 / K, 1),
        "Network values": (network, 256, 0.05, 1),  # a GPU multiplies in TensorFloat-32
    }
    lines = ["| Check | Values | Tolerance | Share that agree |", "|---|---|---|---|"]
    for name, (function, count, tolerance, needed) in jobs.items():
        inputs = (keys(count), views(count))
        found, expected = np.array(jax.jit(function)(*inputs)), np.array(function(*inputs))
        share = np.isclose(found, expected, rtol=0, atol=tolerance, equal_nan=True).mean()
        if share < needed:
            sys.exit(f"{name}: only {share:.4%} of the values agree with the CPU's")
        lines.append(f"| {name} | {found.size:,} | {tolerance:.2g} | {share:.4%} |")
    return lines


def rates(batch: int) -> list[float]:
    def rate(count: int, function: Any, *inputs: Any) -> float:
        inputs = jax.device_put(inputs)
        run = jax.jit(function).lower(*inputs).compile()
        return count / median_seconds(lambda: run(*inputs), SECONDS)

    env, decisions = envs.make("hokm", auto_reset=True), max(batch // K, 1)
    state, asked = env.step(env.init(keys(batch)), 52), (keys(decisions), views(decisions))
    positions = min(batch, 1 << 18)
    return [
        rollout_rate(batch * devices.count(), SECONDS),
        rate(decisions * K, lambda k, v: hokmjax.sample_worlds(k, v, K).deal, *asked),
        rate(decisions, lambda k, v: hokmjax.search_values(k, v, K), *asked),
        rate(batch, env.step, state, state.legal_action_mask.argmax(axis=-1)),
        rate(positions, network, keys(positions), views(positions)),
    ]


def main(rehearse: Path | None = None) -> None:
    """Measures the GPU.

    Args:
        rehearse: Run small batches on any device, and write the table to this file.
    """
    if jax.default_backend() == "cpu" and not rehearse:
        sys.exit("JAX finds no GPU. For an NVIDIA card, run `pip install '.[cuda]'`.")
    title = "# {device} x {devices}".format(**devices.described()) + f", JAX {jax.__version__}"
    lines = [
        title,
        "",
        *check(),
        "",
        "Rates a second. Rollouts use all devices, and the rest one.",
        "",
    ]
    lines += [f"| Worlds a device | Hands | Worlds sampled | Searches, K={K} | Steps | Network |"]
    lines += ["|---" * 6 + "|"]
    for batch in (1 << 9,) if rehearse else (1 << power for power in range(10, 23, 3)):
        lines.append("| " + " | ".join(f"{value:,.0f}" for value in (batch, *rates(batch))) + " |")
        write_text(rehearse or RESULTS / "gpu.md", "\n".join(lines) + "\n")
    print("\n".join(lines))


if __name__ == "__main__":
    tyro.cli(main)

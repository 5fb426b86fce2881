"""`--preset`: other defaults for the commands that train. Options that are given still win."""

import itertools
from collections.abc import Sequence
from typing import Annotated, Literal

import tyro

_NETWORK = "--width 256 --depth 6"
GPU = {
    "run": f"{_NETWORK} --decisions 4000000 --k 256 --steps 3000 --matches 10000",
    "label": "--decisions 4000000 --k 256",
    "train": f"{_NETWORK} --batch 65536 --minibatch 4096 --k 256 --steps 2000 --learning-rate 2e-3",
    "selfplay": f"{_NETWORK} --critic.width 256 --critic.depth 4 --hands 16384 --minibatch 8192 "
    "--steps 5000 --learning-rate 2e-3",
    "bridge train": "--width 512 --depth 4 --critic.width 256 --boards 16384 --minibatch 8192",
}

Preset = Annotated[
    Literal["cpu", "gpu"],
    tyro.conf.arg(help="gpu has larger networks and batches than the defaults shown here."),
]


def with_preset(command: str, arguments: Sequence[str]) -> list[str]:
    wanted = "--preset=gpu" in arguments or ("--preset", "gpu") in itertools.pairwise(arguments)
    return [*(GPU.get(command, "").split() if wanted else ()), *arguments]

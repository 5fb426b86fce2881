"""The command that trains a bidder."""

from pathlib import Path
from typing import Annotated

from hokmjax.bridge import load_bidder, load_deals
from hokmjax.bridge.plots import plot_bidding
from hokmjax.bridge.training import Bidding, BiddingTrainer
from hokmjax.cli.output import Flat, Json, report
from hokmjax.cli.presets import Preset
from hokmjax.training import loop

PLOT = "bidding.png"


def train(
    out: Path, config: Annotated[Bidding, Flat], preset: Preset = "cpu", as_json: Json = False
) -> None:
    """Trains a bidder by play. Writes OUT/model.npz, the learning curve, and plots of its bidding.

    Args:
        out: The run's folder. The same command again resumes it.
    """
    metrics, model = loop.fit(BiddingTrainer(config), out), out / loop.MODEL
    plot_bidding(load_bidder(model), load_deals(config.deals, held_out=True), out / PLOT)
    report(metrics | {"model": str(model), "plot": str(out / PLOT)}, as_json)

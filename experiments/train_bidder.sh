#!/bin/sh
# The recipes of checkpoints/bridge-deals.npz and bridge-net.npz. Run it in an empty folder, and
# again to resume. docs/images/bidding-curve.png is the run's curve.png.
set -e
hokmjax bridge deals --out deals --count 20000 --seed 0
cp deals/deals.npz bridge-deals.npz
hokmjax bridge train --out bidder --deals deals --steps 800 --seed 1
hokmjax export bidder --out bridge-net.npz

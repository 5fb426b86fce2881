#!/bin/sh
# The recipe of checkpoints/hybrid.npz. Run it in an empty folder; run it again to resume.
set -e
hokmjax run --out first
hokmjax label --out deep --decisions 68200 --k 6144 --lookahead 1 --trick-bonus 0 \
    --player first/model.npz --seed 2
# The deep labels count three times. Fitted to them alone, the network played slightly worse.
hokmjax train --out hybrid --init first/model.npz --labels deep deep deep first/labels \
    --objective soft --steps 170 --learning-rate 1e-3 --seed 2
hokmjax export hybrid --out hybrid.npz

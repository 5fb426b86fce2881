#!/bin/sh
# The recipe of checkpoints/hybrid.npz. Run it in an empty folder; run it again to resume.
set -e
hokmjax run --out first
hokmjax label --out deep --decisions 68200 --k 6144 --lookahead 1 --trick-bonus 0 \
    --player first/model.npz --seed 2
hokmjax train --out hybrid --init first/model.npz --labels deep --objective soft \
    --steps 50 --learning-rate 1e-3 --seed 2
hokmjax export hybrid --out hybrid.npz

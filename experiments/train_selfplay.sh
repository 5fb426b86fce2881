#!/bin/sh
# The recipe of checkpoints/fast.npz and hard.npz. Run it in an empty folder, and again to resume.
set -e
hokmjax selfplay --out selfplay --steps 2400 --depth 3 --learning-rate 3e-3 --weight-decay 0.02 \
    --entropy 0.06 0.005 --against-greedy 0.4 --seed 1
hokmjax export selfplay --out hard.npz
hokmjax export selfplay --out fast.npz --no-critic

#!/bin/sh
# A plain self-play network to measure `fast` against: Adam, no strangers, greedy's trump call.
# 400 steps, 410,000 hands, take 15 minutes on one core.
set -e
hokmjax selfplay --out reference --steps 400 --optimizer adam --learning-rate 1.5e-3 \
    --weight-decay 0 --entropy 0.04 0.005 --trace-decay 0.8 --kot 0 --greedy-trump \
    --against-greedy 0 --beside-greedy 0 --against-rival 0 --beside-rival 0 --seed 3
hokmjax export reference --out reference.npz --no-critic

#!/bin/sh
# A best response: a copy of `hard`'s networks learns against two frozen `fast` seats alone.
set -e
hokmjax selfplay --out response --init hard --rivals fast --against-rival 1 --against-greedy 0 \
    --beside-greedy 0 --beside-rival 0 --kot 0 --steps 100 --learning-rate 5e-4 \
    --entropy 0.02 0.005 --seed 4
hokmjax export response --out response.npz --no-critic

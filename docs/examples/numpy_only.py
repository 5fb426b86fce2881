"""An .npz in a program that has only NumPy. Give its path, or nothing for the shipped `fast`."""

import sys

import hokmjax

player = hokmjax.load_player(sys.argv[1] if sys.argv[1:] else "fast")
state = hokmjax.init(hokmjax.make_key(7))
while not hokmjax.hand_over(state):
    state = hokmjax.step(state, player.act(hokmjax.observe(state)))
print("tricks: {} to {}".format(*state.board.tricks))

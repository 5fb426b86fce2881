"""Plays a batch of hands for self-play, and keeps the learner's decisions."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp

from hokmjax.core import loops, rng
from hokmjax.core.arrays import Array, along, take, tree_map
from hokmjax.core.tricks import Deal
from hokmjax.game import rules
from hokmjax.game.state import State
from hokmjax.network import features, forward
from hokmjax.network.clues import read_clues
from hokmjax.network.features import Inputs
from hokmjax.network.forward import Layers
from hokmjax.network.places import slot_action
from hokmjax.search import continuation
from hokmjax.search.continuation import NETWORK_LANES, Turn
from hokmjax.search.reward import reward
from hokmjax.search.rollouts import finish_greedily
from hokmjax.training.ppo import sample_action

LEARNER, GREEDY, FIRST_RIVAL = range(3)  # who sits in a seat
MOVES = 49  # the call and twelve tricks; the thirteenth plays itself


class Decision(NamedTuple):
    """One of the learner's decisions, with what was hidden from it."""

    inputs: Inputs
    options: Array
    hidden: Inputs  # the critic's inputs
    slot: Array  # the choice
    log_chance: Array  # of that choice
    value: Array  # the critic's, for the team to move
    win: Array  # the critic's chance that this team wins


class Experience(NamedTuple):
    decisions: Decision  # [MOVES * hands]
    made: Array  # bool[MOVES, hands]: where there is one
    sign: Array  # float32[MOVES, hands]: 1 if team 0 was to move, else -1
    reward: Array  # float32[hands], team 0's


def _decide(
    policy: Layers, critic: Layers, key: Array, turn: Turn, deal: Deal, seats: Array
) -> Decision:
    view, clues, places, _ = turn
    inputs, options = features.policy_inputs(view, clues, places)
    scores = forward.slot_scores(policy, forward.trunk(policy, inputs), inputs, options)
    slot, log_chance = sample_action(key, jax.nn.log_softmax(scores.reshape(len(scores), -1)))
    held = features.held_by_seat(view, deal)
    hidden = features.critic_inputs(view, held, places, seats == GREEDY)
    value, odds = forward.judge(critic, hidden)
    return Decision(inputs, options, hidden, slot, log_chance, value, jax.nn.sigmoid(odds))


def play_hands(
    policy: Layers, critic: Layers, rivals: Sequence[Layers], start: State, seats: Array
) -> Experience:
    """Plays each hand out; `seats` is `[hands, 4]`. Networks see only the moves with a choice."""
    hands = len(seats)
    lanes = min(hands, loops.lanes(jnp, NETWORK_LANES))

    def move(carry: tuple, number: Array) -> tuple[tuple, tuple[Array, Array]]:
        state, clues, kept = carry
        turn, keys = continuation.next_turn(state, clues), rng.fold(state.key, 100 + number)
        mover = along(seats, turn.view.seat)

        def learner_moves(item: Array, _: Array, carry: tuple) -> tuple:
            actions, kept = carry
            decision = _decide(policy, critic, *take((keys, turn, state.deal, seats), item))
            row = jnp.where(item < hands, number * hands + item, len(kept.slot))
            kept = tree_map(lambda old, new: loops.put(old, row, new), kept, decision)
            return loops.put(
                actions, item, slot_action(take(turn.places, item), decision.slot)
            ), kept

        actions = continuation.plain_actions(turn, mover == GREEDY)
        made = turn.chooses & (mover == LEARNER)
        actions, kept = loops.packed(made, lanes, learner_moves, (actions, kept))
        for kind, rival in enumerate(rivals, FIRST_RIVAL):
            actions = continuation.network_actions(rival, turn, mover == kind, actions)
        state, clues = continuation.advance(state, clues, actions, ~rules.hand_over(state))
        return (state, clues, kept), (made, 1 - 2 * (turn.view.seat & 1).astype(jnp.float32))

    clues = jnp.zeros_like(read_clues(start))
    sample = (start.key, continuation.next_turn(start, clues), start.deal, seats)
    shapes = jax.eval_shape(lambda: _decide(policy, critic, *sample))
    kept = tree_map(lambda s: jnp.zeros((MOVES * hands, *s.shape[1:]), s.dtype), shapes)
    (state, _, kept), (made, sign) = jax.lax.scan(move, (start, clues, kept), jnp.arange(MOVES))
    board = finish_greedily(state.deal, state.board)
    return Experience(kept, made, sign, reward(board, state.hakem, state.kot))

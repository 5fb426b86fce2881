"""DeepHokm's two searches, and the action values that label training data."""

from typing import NamedTuple

import numpy as np

from hokmjax.core import rng
from hokmjax.core.arrays import Array, namespace, reshape
from hokmjax.core.errors import require_range
from hokmjax.core.tricks import Board, Deal
from hokmjax.game import rules
from hokmjax.game.state import ACTIONS, View
from hokmjax.game.worlds import MAX_WORLDS, sample_worlds
from hokmjax.search import race
from hokmjax.search.lookahead import MAX_DEPTH, after_action, best_margin

HYBRID_ROUNDS = 6
SCORER_LANES = 4096


class Choice(NamedTuple):
    action: Array  # int32[]
    values: Array  # float32[56]; NaN for illegal actions


def _scorer(depth: int, trick_bonus: float = 0.0) -> race.Scorer:
    def score(world: tuple[Deal, Board], action: Array, _: Array) -> tuple[Array, Array]:
        deal, board = world
        margin = best_margin(deal, after_action(board, action), board.turn & 1, depth)
        won = (margin > 0).astype(np.float32)
        return 2 * won - 1 + np.float32(trick_bonus) * margin, won

    return score


def _worlds(keys: Array, views: View, plan: race.Plan) -> tuple[Deal, Board]:
    worlds = sample_worlds(keys, views, plan.total_worlds)
    return worlds.deal, worlds.board


def search_plan(k: int, p: float, sign_test: bool) -> race.Plan:
    """Half of the worlds pick a challenger and half test it. With no test, all of them pick."""
    return race.Plan(-(-k // 2) if sign_test else k, 1, int(sign_test), p, SCORER_LANES)


def hybrid_plan(k: int, p: float, sign_test: bool) -> race.Plan:
    """Six rounds share `k` worlds, and the test takes `k` more."""
    tests = HYBRID_ROUNDS * sign_test
    return race.Plan(-(-k // HYBRID_ROUNDS), HYBRID_ROUNDS, tests, p, SCORER_LANES)


def greedy_search(
    keys: Array, views: View, baseline: Array, preference: Array, plan: race.Plan, depth: int
) -> Choice:
    """Races the legal actions of a flat batch under greedy rollouts, against the baseline's."""
    no_bonus = namespace(preference).zeros_like(preference)
    field = race.line_up(rules.legal_mask(views), preference, baseline, no_bonus)
    action, chances = race.race(_scorer(depth), _worlds(keys, views, plan), field, plan)
    return Choice(action, race.by_action(field, chances, ACTIONS))


def search_values(
    key: Array, view: View, k: int, depth: int = 1, trick_bonus: float = 0.0
) -> Array:
    """Each legal action's mean result, +1 or -1 for the hand, in the same `k` sampled worlds.

    Args:
        key: one key for each view.
        view: one view or a batch, of the seat to move, at a card or at the trump call.
        k: the number of worlds.
        depth: how many of its next choices the team makes best; greedy makes all other moves.
        trick_bonus: added to a result for each trick by which the team ends ahead.

    Returns:
        `float32[..., 56]`, with NaN for illegal actions.
    """
    require_range("k", k, 1, MAX_WORLDS)
    require_range("depth", depth, 0, MAX_DEPTH)
    xp, batch = namespace(key, view), view.seat.shape
    keys, views = reshape((rng.key_data(key), view), batch, (-1,))
    legal, plan = rules.legal_mask(views), search_plan(k, 1, sign_test=False)
    zeros = xp.zeros(legal.shape, xp.float32)
    field = race.line_up(legal, zeros, legal.argmax(axis=-1), zeros)
    worlds, score = _worlds(keys, views, plan), _scorer(depth, trick_bonus)
    merits, _ = race.score_round(score, worlds, field.actions, field.entered, plan, 0)
    return race.by_action(field, merits.mean(axis=-1), ACTIONS).reshape(*batch, ACTIONS)

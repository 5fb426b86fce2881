"""Worlds: whole states that fit what one seat has seen."""

import numpy as np

from hokmjax.core import cards, dealing, loops, rng, tricks
from hokmjax.core.arrays import Array, namespace, select, spread, tree_where, word
from hokmjax.core.bits import RANKS
from hokmjax.core.cards import DECK, SUITS, Cards, bit_of, suit_of
from hokmjax.core.errors import InputError, require_range
from hokmjax.core.tricks import Deal
from hokmjax.game.state import State, View, by_trick, is_calling, seats_from_viewer

MAX_WORLDS = 100_000  # for one decision of a search
MAX_SAMPLE = 10_000_000  # for one view in one call, at about 250 bytes a world


def unseen_cards(view: View) -> Cards:
    return cards.complement(cards.union(view.hand, view.board.gone))


def shown_voids(view: View) -> Array:
    """`bool[..., 4, 3]`: for each suit, which of the next three seats have failed to follow it."""
    xp = namespace(view)
    suit, seat = by_trick(suit_of(view.plays)), by_trick(seats_from_viewer(view))
    led = suit[..., :1]
    flags = select((suit != led) & (seat < 4), word(1) << (led * 4 + (seat & 3)), 0)
    voids = xp.bitwise_or.reduce(flags.reshape(view.plays.shape), axis=-1)
    places = np.arange(16, dtype=np.uint16).reshape(SUITS, 4)[:, 1:]
    return (voids[..., None, None] >> places & 1) != 0


def _played_by_each(view: View) -> list[Cards]:
    """The cards played by the viewer and by the next three seats."""
    xp = namespace(view)
    owner = seats_from_viewer(view) * 4 + suit_of(view.plays)
    slots = np.arange(16, dtype=np.uint16)[:, None]
    masks = select(owner[..., None, :] == slots, bit_of(view.plays)[..., None, :], 0)
    masks = masks.sum(axis=-1, dtype=xp.uint16)
    return [Cards(*(masks[..., 4 * seat + suit] for suit in range(SUITS))) for seat in range(4)]


def _deals_in_play(keys: Array, view: View, weights: "Array | None") -> Deal:
    xp = namespace(keys, view)
    batch, k = view.seat.shape, keys.shape[-2]
    possible = xp.repeat(~shown_voids(view), RANKS, axis=-2)
    log_weights = xp.zeros(possible.shape, xp.float32)
    if weights is not None:
        # A zero weight is only very unlikely, so that no belief can leave a view without a world.
        tiny = np.finfo(np.float32).tiny
        log_weights = xp.log(xp.fmax(xp.asarray(weights, xp.float32), tiny))
    played = _played_by_each(view)
    sizes = [RANKS - cards.size(played[seat]) for seat in (1, 2)]
    log_weights = xp.where(possible, log_weights, dealing.NEVER)
    hidden = dealing.sample_hands(keys, unseen_cards(view), sizes, log_weights)
    hands = (spread(view.hand, batch, k), *hidden)
    dealt = tuple(map(cards.union, hands, spread(tuple(played), batch, k)))
    return tricks.seated(dealt, view.seat[..., None])


def sample_worlds(key: Array, view: View, k: int, weights: "Array | None" = None) -> State:
    """Draws `k` states, exactly uniformly among those that fit a view, on a new last batch axis.

    Args:
        key: one key for each view. World `i` depends on the key and on `i`, not on `k`.
        view: one view or a batch. Before the trump call it must be the hakem's.
        k: the number of worlds, up to ten million.
        weights: optional `float[52, 3]`, for each card and each of the three seats after the
            viewer's. A world's chance is then proportional to the product of its cards' weights.
            They are ignored before the trump call, when there is no evidence to weigh.
    """
    require_range("k", k, 1, MAX_SAMPLE)
    if weights is not None and np.shape(weights)[-2:] != (DECK, 3):
        raise InputError(f"weights must have the shape [..., 52, 3], not {list(np.shape(weights))}")
    xp = namespace(key, view, weights)
    keys = rng.split(xp.asarray(rng.key_data(key)), k)
    views = spread(view, view.seat.shape, k)
    calling = is_calling(views.board)
    deal = _deals_in_play(keys, view, weights)

    def with_calls() -> Deal:
        rest, *others = dealing.shuffle(keys, cards.complement(views.hand), (8, 13, 13, 13))
        dealt = tricks.seated((cards.union(views.hand, rest), *others), views.hakem)
        return tree_where(calling, dealt, deal)

    deal = loops.branch(is_calling(view.board).any(), with_calls, lambda: deal)
    first_five = Cards(*(select(calling, mask, 0) for mask in views.hand))
    public = (views.board, views.hakem, views.plays, views.seats, views.kot, views.points)
    return State(deal, first_five, *public, keys)

"""Checks of the numbers and card ids that a caller passes in."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from hokmjax.core.bits import RANKS
from hokmjax.core.cards import DECK, SEATS
from hokmjax.core.errors import InputError, require_range
from hokmjax.core.notation import card_name


def whole_number(name: str, value: Any, highest: int) -> int:
    if type(value) is int and 0 <= value <= highest:
        return value
    try:
        number = operator.index(value)
    except TypeError:
        number = None
    if number is None or isinstance(value, bool):
        raise InputError(f"{name} must be a whole number from 0 to {highest}, not {value!r:.40}")
    require_range(name, number, 0, highest)
    return number


def as_list(name: str, values: Any, most: int) -> list[Any]:
    if isinstance(values, str | bytes | dict) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, not {values!r:.40}")
    listed = list(itertools.islice(values, most + 1))
    if len(listed) > most:
        raise InputError(f"{name} may have at most {most} entries")
    return listed


def card_ids(name: str, ids: Any) -> list[int]:
    entry = f"a card id in {name}"
    return [whole_number(entry, card, DECK - 1) for card in as_list(name, ids, DECK)]


def require_distinct(ids: Sequence[int]) -> None:
    if len(set(ids)) < len(ids):
        repeated = next(card for place, card in enumerate(ids) if card in ids[:place])
        raise InputError(f"{card_name(repeated)} (card {repeated}) appears twice")


def four_hands(hands: Any) -> list[list[int]]:
    dealt = [card_ids("a hand", hand) for hand in as_list("hands", hands, SEATS)]
    if [len(hand) for hand in dealt] != [RANKS] * SEATS:
        raise InputError(f"a deal is four hands of 13 cards, not {[len(hand) for hand in dealt]}")
    require_distinct([card for hand in dealt for card in hand])
    return dealt

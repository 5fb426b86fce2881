"""Double-dummy analysis by DDS (Bo Haglund and Søren Hein), which `endplay` ships.

This goes through endplay's ctypes layer, whose hands are rank masks like ours. DDS lists the suits
from spades down, and no other module needs to know. Hands are `uint16[4, 4]`, by seat and suit.
"""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from hokmjax.core.bits import RANKS
from hokmjax.core.errors import InputError
from hokmjax.core.tricks import NO_TRUMP

_STRAINS = (3, 2, 1, 0, NO_TRUMP)  # ours to theirs, and back
_TWO = 2  # their number for the lowest rank
_ANY_NUMBER = -1
_ONE_CARD, _BEST_CARDS, _EVERY_CARD = 1, 2, 3
_ALWAYS_SEARCH = 1
_lock = threading.Lock()  # two threads in DDS crash it


@cache
def library() -> Any:
    try:
        from endplay import _dds
    except ImportError as error:
        raise InputError(
            "the double-dummy solver is missing: install the `bridge` extra, with "
            "`pip install '.[bridge]'` in a checkout (Python 3.13 or older)"
        ) from error
    _dds.SetMaxThreads(1)
    return _dds


def _fill(target: Any, hands: np.ndarray) -> None:
    np.ctypeslib.as_array(target)[:] = hands[:, ::-1].astype(np.uint32) << _TWO


def trick_table(hands: np.ndarray) -> np.ndarray:
    """`uint8[5, 4]`: the tricks that declarer takes, by strain and declarer's seat."""
    dds = library()
    deal, table = dds.ddTableDeal(), dds.ddTableResults()
    _fill(deal.cards, hands)
    with _lock:
        dds.CalcDDtable(deal, table)
    return np.ctypeslib.as_array(table.resTable)[list(_STRAINS)].astype(np.uint8)


def _solve(
    hands: np.ndarray, trump: int, turn: int, trick: Sequence[int], target: int, wanted: int
) -> dict[int, int]:
    dds = library()
    deal, found = dds.deal(_STRAINS[trump], (turn - len(trick)) % 4), dds.futureTricks()
    for place, card in enumerate(trick):
        deal.currentTrickSuit[place] = _STRAINS[card // RANKS]
        deal.currentTrickRank[place] = card % RANKS + _TWO
    _fill(deal.remainCards, hands)
    with _lock:
        dds.SolveBoard(deal, target, wanted, _ALWAYS_SEARCH, found, 0)
    return {
        _STRAINS[found.suit[nth]] * RANKS + rank: found.score[nth]
        for nth in range(found.cards)
        for rank in range(RANKS)
        if (found.equals[nth] | 1 << found.rank[nth]) >> _TWO + rank & 1
    }


def card_tricks(hands: np.ndarray, trump: int, turn: int, trick: Sequence[int]) -> dict[int, int]:
    """For each legal card id, the tricks that the side to move takes from this one on.

    `hands` are the cards still held, and `trick` the ids on the table.
    """
    return _solve(hands, trump, turn, trick, _ANY_NUMBER, _EVERY_CARD)


def cards_reaching(
    hands: np.ndarray, trump: int, turn: int, trick: Sequence[int], target: int
) -> list[int]:
    """The card ids after which the side to move still takes `target` tricks from this one on."""
    return list(_solve(hands, trump, turn, trick, target, _BEST_CARDS))

"""Cards, calls and their values as the terminal shows them."""

from collections.abc import Iterable

from hokmjax.core.bits import RANKS
from hokmjax.core.notation import RANK_NAMES, SUIT_NAMES, card_name
from hokmjax.game.state import FIRST_CALL


def action_name(action: int) -> str:
    return card_name(action) if action < FIRST_CALL else SUIT_NAMES[action - FIRST_CALL]


def hand_text(hand: Iterable[int]) -> str:
    """A line for each suit held, high cards first."""
    by_suit: dict[int, list[str]] = {}
    for card in sorted(hand, reverse=True):
        by_suit.setdefault(card // RANKS, []).append(RANK_NAMES[card % RANKS])
    return "\n".join(f"  {SUIT_NAMES[s]:<10}{' '.join(ranks)}" for s, ranks in by_suit.items())


def values_text(best: int, values: dict[int, float], as_chances: bool) -> str:
    """A line for each action: the chosen one, then the rest from best to worst."""
    order = sorted(values, key=lambda action: (action != best, -values[action]))
    shape = "6.1%" if as_chances else "7.3f"
    return "\n".join(
        f"{'*' if action == best else ' '} {action_name(action):<9}{values[action]:{shape}}"
        for action in order
    )

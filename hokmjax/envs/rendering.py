"""One seat's view as text."""

from hokmjax.bridge.auction import AuctionView, calls_in
from hokmjax.bridge.calls import call_name
from hokmjax.bridge.wording import play_text
from hokmjax.core import cards
from hokmjax.core.bits import RANKS
from hokmjax.core.cards import SUITS
from hokmjax.core.history import latest_trick
from hokmjax.core.notation import SUIT_NAMES, card_name, hand_text
from hokmjax.game.state import View, is_calling

play = play_text


def hokm(view: View) -> str:
    board = view.board
    trump = "to be called" if is_calling(board) else SUIT_NAMES[board.trump]
    trick = ", ".join(f"seat {seat} {card_name(card)}" for seat, card in latest_trick(view))
    lines = [
        f"Seat {view.seat} | hakem {view.hakem} | trump {trump}",
        f"Tricks: team 0 has {board.tricks[0]}, team 1 has {board.tricks[1]}",
        hand_text(cards.to_ids(view.hand)),
        trick and f"{'On the table' if board.count % 4 else 'Last trick'}: {trick}",
    ]
    return "\n".join(filter(None, lines))


def auction(view: AuctionView) -> str:
    hand = view.hand.reshape(RANKS, SUITS).T.ravel().nonzero()[0]
    vulnerable = " and ".join(
        s for s, on in zip(("we", "they"), view.vulnerable, strict=True) if on
    )
    calls = " ".join(map(call_name, calls_in(view.history)))
    return f"Vulnerable: {vulnerable or 'nobody'}\n{hand_text(hand)}\nCalls: {calls or 'none'}"

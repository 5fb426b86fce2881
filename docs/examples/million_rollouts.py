"""A million rollouts from a position that you type: what each legal card is worth."""

import jax

import hokmjax

hand = hokmjax.parse_cards("AS KS 9S 4S AH 7H 3H QD 8D 2D JC 5C 4C")
view = hokmjax.view_from_history(hand=hand, plays=hokmjax.parse_cards("10S"), hakem=3, trump=2)
worlds = jax.jit(lambda key: hokmjax.sample_worlds(key, view, 250_000))(jax.random.key(0))


@jax.jit
def chance_of_winning(worlds, card):
    return (hokmjax.rollout(hokmjax.step(worlds, card)).winner == view.seat % 2).mean()


for card in hokmjax.legal_mask(view).nonzero()[0]:  # four cards, in the same worlds
    print(f"{hokmjax.card_name(card)} wins {chance_of_winning(worlds, card):.3f}")

"""Mirrored play: each deal or match is played twice, the teams swapping cards."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from hokmjax.core import rng
from hokmjax.core.arrays import Array, concatenate, take
from hokmjax.game import rules
from hokmjax.game.state import State, View, is_calling, observe
from hokmjax.players.agents import make_agent
from hokmjax.players.batched import BatchedPlayer

Watcher = Callable[[State, np.ndarray], None]  # (states, the actions chosen in them)


def play_hand(
    state: State,
    players: Sequence[BatchedPlayer],
    seats: np.ndarray,
    key: Array,
    watch: Watcher | None = None,
) -> State:
    """Plays a flat batch's hands to the end. `seats` is `[games, 4]`, indices into `players`."""
    while not (over := rules.hand_over(state)).all():
        views, actions = observe(state), np.zeros(len(seats), np.int32)
        mover = np.where(over, -1, seats[np.arange(len(seats)), views.seat])
        for index, player in enumerate(players):
            if len(games := np.flatnonzero(mover == index)):
                actions[games] = player.act(key, take(views, games))
        if watch:
            watch(state, actions)
        state = rules.step(state, actions)
    return state


def mirrored_seats(lineup: Sequence[int], pairs: int) -> np.ndarray:
    """Game `2 * i` has the first team in seats 0 and 2, and game `2 * i + 1` in seats 1 and 3."""
    return np.tile([lineup, np.roll(lineup, 1)], (pairs, 1))


def play_pairs(
    players: Sequence[BatchedPlayer],
    lineup: Sequence[int],
    pairs: range,
    *,
    whole_matches: bool,
    seed: int,
    scoring: rules.Scoring,
) -> Iterator[tuple[np.ndarray, State]]:
    """Yields each round of finished hands, with the games that they belong to, counted from 0."""
    key = rng.make_key(seed)
    state = rules.init(rng.fold(rng.fold(key, rng.ARENA), np.repeat(pairs, 2)), scoring)
    seats, games = mirrored_seats(lineup, len(pairs)), np.arange(2 * len(pairs))
    while len(games):
        state = play_hand(state, players, seats[games], rng.fold(key, rng.PLAYERS))
        yield games, state
        goes_on = np.flatnonzero(~rules.match_over(state) & whole_matches)
        games, state = games[goes_on], rules.next_hand(take(state, goes_on))


def greedy_decisions(hands: int) -> View:
    """Every unforced card decision in some hands of greedy play, move by move."""
    key, found = rng.make_key(1), []

    def keep(state: State, _: np.ndarray) -> None:
        views = observe(state)
        found.append(take(views, (rules.legal_mask(views).sum(-1) > 1) & ~is_calling(views.board)))

    greedy, seats = BatchedPlayer(make_agent("greedy")), np.zeros((hands, 4), int)
    play_hand(rules.init(rng.split(key, hands)), [greedy], seats, key, keep)
    return concatenate(found)

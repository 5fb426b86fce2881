"""A player that answers many views at once, compiled where JAX is installed."""

import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np

from hokmjax.core import cards, tricks
from hokmjax.core.arrays import Array, take
from hokmjax.core.errors import InputError
from hokmjax.core.history import find_places
from hokmjax.game.state import View, is_calling
from hokmjax.players.agents import Agent, decision_keys
from hokmjax.players.names import function_name
from hokmjax.search.published import Choice

NETWORK_CHUNK, SEARCH_CHUNK = 256, 48  # decisions in one compiled call on a CPU
WORLDS_IN_FLIGHT = 1 << 15
GPU_SCALE = 16

Bot = Callable[[View], int]  # a user's own player: one view in, one action out


def bot_agent(bot: Bot) -> Agent:
    def decide(_: Any, keys: Array, views: View) -> Choice:
        actions = np.array([bot(take(views, index)) for index in range(len(keys))])
        if actions.ndim != 1 or not np.issubdtype(actions.dtype, np.integer):
            raise InputError(f"{name} must return one action as an integer, not {actions[0]!r:.40}")
        return Choice(actions, np.empty(0))

    name = function_name(bot)
    return Agent(name, decide, compiles=False)


class BatchedPlayer:
    """Takes NumPy batches of any length, and compiles for a single one, shared by the devices."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self.params = agent, agent.params
        self.compiles = agent.compiles and importlib.util.find_spec("jax") is not None
        self.scale = 1  # how many times as much it takes at once as on one CPU device
        self.chunk = NETWORK_CHUNK * (1 if self.compiles else 16)
        if agent.worlds:
            self.chunk = min(max(WORLDS_IN_FLIGHT // agent.worlds, 1), SEARCH_CHUNK)
        if self.compiles:
            self._compile()

    def _decide(self, params: Any, key: Array, views: View) -> Array:
        return self.agent.decide(params, decision_keys(key, views), views).action

    def _compile(self) -> None:
        import jax

        from hokmjax.core import devices

        self.scale = devices.count() * (1 if jax.default_backend() == "cpu" else GPU_SCALE)
        self.chunk *= self.scale
        self.params, self._order = devices.replicate(self.params), devices.dealt_order(self.chunk)

        def spread(params: Any, key: Array, views: View) -> Array:
            return devices.gathered(
                lambda own: self._decide(params, key, take(views, own)), self.chunk
            )

        self._compiled = devices.on_all(spread)

    def _run_chunk(self, key: Array, views: View, index: np.ndarray) -> np.ndarray:
        if not self.compiles:
            return np.asarray(self._decide(self.params, key, take(views, index)))
        chunk = take(views, index[self._order % len(index)])
        # The padding is put out of turn: with no legal action, it costs a search nothing.
        chunk.board.turn[self._order >= len(index)] ^= 1
        actions = np.asarray(self._compiled(self.params, key, chunk))
        return actions[np.argsort(self._order)[: len(index)]]

    def act(self, key: Array, views: View) -> np.ndarray:
        """The actions for a flat batch. Forced moves are made without asking."""
        options = tricks.legal_cards(views.hand, views.board)
        if self.agent.merges_touching:
            options = cards.Cards(*find_places(views).choices.T)
        actions = np.asarray(cards.id_of(cards.nth_card(options, np.asarray(0))))
        asked = np.flatnonzero((cards.size(options) > 1) | is_calling(views.board))
        for start in range(0, len(asked), self.chunk):
            index = asked[start : start + self.chunk]
            actions[index] = self._run_chunk(key, views, index)
        return actions

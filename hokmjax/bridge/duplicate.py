"""Duplicate matches: each board is bid at two tables, the teams swapping directions."""

import os
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from hokmjax.arena import statistics
from hokmjax.bridge.auction import Auction, make_call, observe_auction, start_auction
from hokmjax.bridge.bidders import Bidder, load_bidder
from hokmjax.bridge.boards import Board
from hokmjax.bridge.scoring import MAX_IMPS, auction_score, imps, par
from hokmjax.bridge.solved import Solved, load_deals, solved_board
from hokmjax.core import loops, rng
from hokmjax.core.arrays import Array, namespace, tree_map, tree_where
from hokmjax.core.errors import require_range
from hokmjax.core.progress import progress

MAX_BOARDS = 10_000_000
BATCH = 2048

Entrant: TypeAlias = "str | os.PathLike[str] | Bidder"


def _bid_out(key: Array, board: Board, dealers: Bidder, others: Bidder) -> Auction:
    """The controller: the sides call in turn, and each is handed its own seat's view alone."""

    def call(auction: Auction, bidder: Bidder) -> Auction:
        def ask() -> Auction:
            return make_call(
                auction, bidder(rng.fold(key, auction.length), observe_auction(auction))
            )

        return loops.branch(auction.over.all(), lambda: auction, ask)

    start = start_auction(tree_map(namespace(key, board).asarray, board))
    return loops.repeat_while(
        lambda a: ~a.over.all(), lambda a: call(call(a, dealers), others), start
    )


def bid_tables(key: Array, board: Board, a: Bidder, b: Bidder) -> tuple[Auction, Auction]:
    """Both tables' auctions: `a` is North-South at the first, and East-West at the second.

    It takes one board or a batch, with a key for each, and works under `jit` and `vmap`.
    """
    key = rng.key_data(key)
    a_deals, b_deals = (
        _bid_out(rng.fold(key, 0), board, a, b),
        _bid_out(rng.fold(key, 1), board, b, a),
    )
    north_deals = board.dealer % 2 == 0
    return tree_where(north_deals, a_deals, b_deals), tree_where(north_deals, b_deals, a_deals)


def seat_bidder(entrant: Entrant) -> Bidder:
    return entrant if callable(entrant) else load_bidder(entrant)


def board_keys(seed: int, numbers: Array) -> Array:
    return rng.fold(rng.fold(rng.make_key(seed), rng.ARENA), numbers)


def held_out_boards(
    deals: Solved, boards: int, seed: int
) -> Iterator[tuple[Array, Array, Board, Array]]:
    """Batches of deal numbers, keys, boards and tricks. No deal recurs until all are used."""
    require_range("the number of boards", boards, 1, MAX_BOARDS)
    order = np.argsort(rng.uniform(rng.make_key(seed), np.arange(len(deals.hands))), kind="stable")
    for start in range(0, boards, BATCH):
        numbers = np.arange(start, min(start + BATCH, boards))
        keys, index = board_keys(seed, numbers), order[numbers % len(order)]
        yield index, rng.fold(keys, 0), *solved_board(keys, deals, index)


def summarise(deal_numbers: Array, scores: Array, pars: Array) -> dict[str, Any]:
    """From North-South's `[2, boards]` scores. Boards made from one deal count as one sample."""
    samples = np.unique(deal_numbers, return_inverse=True)[1]

    def mean(values: Array) -> tuple[float, list[float]]:
        found = statistics.mean(np.bincount(samples, values), np.bincount(samples), MAX_IMPS)
        return found[0], list(found[1])

    won, interval = mean(imps(scores[0] - scores[1]))
    off, off_interval = mean(np.abs(imps(scores - pars)).mean(axis=0))
    result = {"imps_per_board": won, "ci": interval, "boards": len(pars)}
    return result | {"imps_from_par": off, "par_ci": off_interval}


def play_duplicate(
    a: Entrant,
    b: Entrant,
    *,
    boards: int,
    seed: int = 0,
    deals: "str | os.PathLike[str] | None" = None,
) -> dict[str, Any]:
    """Team `a`'s IMPs a board against team `b`, on held-out deals played double dummy.

    Args:
        a, b: bidders' names, or functions from a batch of keys and views to a batch of calls.
        boards: how many. Past the number of deals, they recur with suits and seats changed.
        seed: of the boards and of the bidders' randomness.
        deals: a store that `bridge deals` wrote. By default, the shipped deals.
    """
    bidders, parts, done = (seat_bidder(a), seat_bidder(b)), [], 0
    with progress("duel", boards) as show:
        for index, keys, board, table in held_out_boards(
            load_deals(deals, held_out=True), boards, seed
        ):
            scores = [
                auction_score(auction, table) for auction in bid_tables(keys, board, *bidders)
            ]
            parts.append(np.array([index, par(table, board.dealer, board.vulnerable), *scores]))
            show(done := done + len(index))
    rows = np.concatenate(parts, axis=1)
    return summarise(rows[0], rows[2:], rows[1])

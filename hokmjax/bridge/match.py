"""A whole duplicate match between two teams: its boards, its result and its record."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hokmjax.arena import statistics
from hokmjax.bridge.auction import Auction, calls_of, contract_of
from hokmjax.bridge.bidders import Bidder, load_bidder
from hokmjax.bridge.boards import Board
from hokmjax.bridge.calls import PASS, SEAT_NAMES
from hokmjax.bridge.duplicate import bid_tables
from hokmjax.bridge.pbn import Record, write_pbn
from hokmjax.bridge.play import declarer_tricks, start_play
from hokmjax.bridge.players import CardPlayer, load_card_player, play_through
from hokmjax.bridge.scoring import MAX_IMPS, imps, par, score, table_tricks
from hokmjax.bridge.solved import Solved, load_deals, solve_boards, solved_board
from hokmjax.core import cards, rng
from hokmjax.core.arrays import Array, take, tree_map
from hokmjax.core.errors import InputError, require_range
from hokmjax.core.progress import progress

MAX_BOARDS = 10_000_000
MAX_RECORDED = 30_000  # boards, so that `read_pbn` can take the file back
BATCH = 2048

Entrant: TypeAlias = "str | os.PathLike[str] | Bidder"


class Boards(NamedTuple):
    """A flat batch."""

    deals: Array  # the same number for boards that were made from the same deal
    keys: Array
    board: Board
    table: Array  # the double-dummy tricks


def _keys(seed: int, numbers: Array) -> Array:
    return rng.fold(rng.fold(rng.make_key(seed), rng.ARENA), numbers)


def held_out_boards(deals: Solved, seed: int, numbers: Array) -> Boards:
    """These boards of a seed. No deal recurs until all are used."""
    order = np.argsort(rng.uniform(rng.make_key(seed), np.arange(len(deals.hands))), kind="stable")
    keys, index = _keys(seed, numbers), order[numbers % len(order)]
    return Boards(index, rng.fold(keys, 0), *solved_board(keys, deals, index))


def _given_boards(boards: Sequence[Board], seed: int) -> Boards:
    seen: dict[Any, int] = {}
    boards = [tree_map(np.uint16, board) for board in boards]
    deals = np.array([seen.setdefault(board.deal, len(seen)) for board in boards])
    stacked = tree_map(lambda *fields: np.array(fields), *boards)
    tables = np.array(list(solve_boards(boards, None)))
    return Boards(deals, _keys(seed, np.arange(len(boards))), stacked, tables)


def _batches(boards: int | Sequence[Board], seed: int, deals: Any, size: int) -> Iterator[Boards]:
    if isinstance(boards, Sequence):
        whole = _given_boards(boards, seed)
        return (take(whole, slice(n, n + size)) for n in range(0, len(boards), size))
    solved = load_deals(deals, held_out=True)
    return (
        held_out_boards(solved, seed, np.arange(n, min(n + size, boards)))
        for n in range(0, boards, size)
    )


def _outcome(
    batch: Boards, auctions: Auction, players: Sequence[CardPlayer]
) -> tuple[Array, Sequence[Sequence[int]]]:
    """Declarer's tricks at one table, and the cards played. With no players, it is double dummy."""
    contracts = contract_of(auctions)
    if not players:
        return table_tricks(contracts, batch.table), [()] * len(batch.keys)
    starts = start_play(batch.board, contracts)
    plays = [play_through(key, take(starts, n), players) for n, key in enumerate(batch.keys)]
    played = [cards.id_of(play.plays[: play.board.count]).tolist() for play in plays]
    return np.array(list(map(declarer_tricks, plays))), played


def _record(auction: Auction, taken: Array, plays: Sequence[int], tags: dict[str, str]) -> Record:
    board, contract = Board(*auction[:3]), contract_of(auction)
    result = None if contract.bid == PASS else int(taken)
    return Record(board, tuple(calls_of(auction)), contract, tuple(plays), tags, result)


def summarise(deals: Array, pars: Array, scores: Array) -> dict[str, Any]:
    """From North-South's `[2, boards]` scores. Boards made from one deal count as one sample."""
    samples = np.unique(deals, return_inverse=True)[1]

    def mean(values: Array) -> tuple[float, list[float]]:
        found = statistics.mean(np.bincount(samples, values), np.bincount(samples), MAX_IMPS)
        return found[0], list(found[1])

    won, interval = mean(imps(scores[0] - scores[1]))
    off, (low, high) = mean(np.abs(imps(scores - pars)).mean(axis=0))
    result = {"imps_per_board": won, "ci": interval, "boards": len(pars)}
    return result | {"imps_from_par": off, "par_ci": [max(low, 0.0), high]}


def _name(entrant: Entrant) -> str:
    if callable(entrant):
        return getattr(entrant, "__name__", type(entrant).__name__)
    return os.fspath(entrant)


def play_duplicate(
    a: Entrant,
    b: Entrant,
    *,
    boards: int | Sequence[Board],
    seed: int = 0,
    deals: "str | os.PathLike[str] | None" = None,
    card_players: "Sequence[str | CardPlayer] | None" = None,
    record: "str | os.PathLike[str] | None" = None,
) -> dict[str, Any]:
    """Team `a`'s IMPs a board against team `b`, with a 95% interval.

    Args:
        a, b: bidders' names, or functions from a batch of keys and views to a batch of calls.
        boards: how many held-out deals; past their number they recur, with suits and seats changed.
            Or a list of boards, which needs the solver.
        seed: of the boards and of the players' randomness.
        deals: a store that `bridge deals` wrote. By default, the shipped deals.
        card_players: `a`'s and `b`'s. By default, contracts are scored double dummy.
        record: a PBN file to write both tables to.
    """
    count = len(boards) if isinstance(boards, Sequence) else boards
    require_range("the number of boards", count, 1, MAX_RECORDED if record else MAX_BOARDS)
    if card_players is not None and len(card_players) != 2:
        raise InputError("card_players must be a pair, with one for each team")
    bidders = [entrant if callable(entrant) else load_bidder(entrant) for entrant in (a, b)]
    players = [p if callable(p) else load_card_player(p) for p in card_players or ()]
    batches = _batches(boards, seed, deals, 1 if players else BATCH)
    rows, records, done = [], {}, 0
    with progress("duel", count) as show:
        for batch in batches:
            board, scores = batch.board, []
            for room, auctions in enumerate(bid_tables(batch.keys, board, *bidders)):
                sides = slice(None, None, 1 - 2 * room)
                taken, played = _outcome(batch, auctions, players[sides])
                scores.append(score(contract_of(auctions), board.vulnerable, taken))
                seated = dict(zip(SEAT_NAMES, 2 * [_name(a), _name(b)][sides], strict=True))
                for n in range(len(taken)) if record else ():
                    tags = {"Board": str(done + n + 1), "Room": ("Open", "Closed")[room]} | seated
                    records[done + n, room] = _record(take(auctions, n), taken[n], played[n], tags)
            pars = par(batch.table, board.dealer, board.vulnerable)
            rows.append(np.array([batch.deals, pars, *scores]))
            show(done := done + len(pars))
    if record:
        write_pbn(Path(record), (records[place] for place in sorted(records)))
    whole = np.concatenate(rows, axis=1)
    return summarise(whole[0], whole[1], whole[2:])

"""The scheduler of one request: it sends probes in rounds, within a budget of time and memory."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

import numpy as np

from gqbe.results import Stage, Stats
from gqbe_common.probes.protocol import Call, KeyedProbe, Probe, Reply, ShardSet
from query_server.cluster.fan_out import fan_out, join_pieces, slice_keys
from query_server.cluster.rounds import Result, Rounds

ROW_BYTES = 32
"""What a row of the budget stands for. A wider row counts as several."""
CELL_BYTES = 1_000
"""About what a cell of a result takes, as a record and then as a message."""

ROUND_KEYS = 1 << 19
"""More keys than this go in several rounds, so that no batch is too large and no step outlasts a deadline."""
_ROUND_PROBES = 1 << 12


class Budget(NamedTuple):
    """What one request may spend before it settles for the best that it has found."""

    seconds: float = 5.0
    rows: int = 4_000_000
    """How much a search may hold at once, in rows of `ROW_BYTES`."""
    allowance: float = math.inf
    """The bytes that it may read and make in all, before it stops with `LargeSearchError`."""
    page_cells: float = math.inf
    """The most cells in one page of a table."""


class LargeSearchError(Exception):
    """The search passed its allowance. It can start again once memory has been set aside for it."""


class GraphReader:
    def __init__(self, shards: ShardSet, call: Call, budget: Budget) -> None:
        self.info = shards.info
        self.budget = budget
        self.rounds = 0
        self.inexact_reason = ""
        self._shards = shards
        self._call = call
        self._charged = 0
        self._stages: dict[str, float] = {}
        self._stage_start = time.monotonic()
        # Leave time to name the answers before the caller's deadline.
        patience = call.deadline - self._stage_start
        self._stop_at = self._stage_start + min(budget.seconds, 0.8 * patience)
        self._reply_at = self._stage_start + 0.9 * patience

    @property
    def built_at(self) -> str:
        return self._shards.built_at

    def run(self, search: Rounds[Result]) -> Result:
        """Drive a search to its end."""
        try:
            probes = next(search)
            while True:
                probes = search.send(self.ask_all(probes))
        except StopIteration as end:
            return cast(Result, end.value)

    def ask(self, probe: Probe[Reply]) -> Reply:
        return cast(Reply, self.ask_all((probe,))[0])

    def ask_all(self, probes: Sequence[Probe[Any]]) -> list[Any]:
        """Answer several probes in one round or, if they are too large for that, in several."""
        if len(probes) <= _ROUND_PROBES and sum(map(_key_count, probes)) <= ROUND_KEYS:
            return self._send(probes)
        pieces = [slice_keys(probe, ROUND_KEYS) for probe in probes]
        rounds = _pack([piece for cut in pieces for piece in cut])
        replies = iter([reply for batch in rounds for reply in self._send(batch)])
        return [join_pieces([next(replies) for _ in cut]) for cut in pieces]

    def room(self, row_bytes: int) -> int:
        """How many rows of this size the request may hold, with the copies that working on them takes."""
        return max(1, self.budget.rows * ROW_BYTES // (3 * row_bytes + ROW_BYTES))

    def charge(self, size: int) -> None:
        """Book the bytes that a step is about to make. Replies are booked here already."""
        self._charged += size
        if self._charged > self.budget.allowance:
            raise LargeSearchError

    def allow_last_step(self) -> None:
        """Give a fifth of the budget's time to the step that makes the result, even if none was left."""
        self._stop_at = max(self._stop_at, min(time.monotonic() + self.budget.seconds / 5, self._reply_at))

    def must_reply(self) -> bool:
        """Whether the caller's deadline is so near that no more rows can be named."""
        return time.monotonic() >= self._reply_at

    def seconds_left(self) -> float:
        """Until `out_of_time`."""
        return self._stop_at - time.monotonic()

    @contextmanager
    def keeping_time_back(self, share: float) -> Iterator[None]:
        """The steps inside run out of time early, and leave this share of it to those that follow."""
        kept = share * max(0.0, self.seconds_left())
        self._stop_at -= kept
        try:
            yield
        finally:
            self._stop_at += kept

    def out_of_time(self) -> bool:
        """Whether a search must stop here; if so, its result is marked inexact."""
        self._call.check()
        if time.monotonic() < self._stop_at:
            return False
        self.cut_short("the search ran out of time")
        return True

    def out_of_room(self, rows: int) -> bool:
        """Whether holding this many rows would pass the budget; if so, the result is marked inexact."""
        if rows <= self.budget.rows:
            return False
        self.ran_out_of_room()
        return True

    def ran_out_of_room(self) -> None:
        self.cut_short(f"the search would have held more than {self.budget.rows:,} rows")

    def cut_short(self, reason: str) -> None:
        self.inexact_reason = self.inexact_reason or reason

    @property
    def exact(self) -> bool:
        return not self.inexact_reason

    def end_stage(self, name: str) -> None:
        """Book the time since the last stage ended."""
        now = time.monotonic()
        self._stages[name] = self._stages.get(name, 0.0) + (now - self._stage_start) * 1e3
        self._stage_start = now

    def stats(self, nodes_evaluated: int = 0, nodes_pruned: int = 0) -> Stats:
        stages = tuple(map(Stage._make, self._stages.items()))
        return Stats(self.rounds, self._call.bytes_moved, nodes_evaluated, nodes_pruned, stages)

    def _send(self, probes: Sequence[Probe[Any]]) -> list[Any]:
        if not probes:
            return []
        self._call.check()
        self.rounds += 1
        if self.info.shard_count == 1:
            (replies,) = self._shards.send((probes,), self._call)
        else:
            replies = fan_out(self._shards, probes, self._call)
        if self.budget.allowance < math.inf:
            self.charge(sum(map(_size, replies)))
        return replies


def _size(reply: Any) -> int:
    """The bytes of its arrays, which are all of a reply that can be large."""
    if isinstance(reply, tuple):
        return sum(map(_size, reply))
    return reply.nbytes if isinstance(reply, np.ndarray) else len(reply) if isinstance(reply, bytes) else 0


def _key_count(probe: Probe[Any]) -> int:
    return len(probe.keys) if isinstance(probe, KeyedProbe) else 0


def _pack(probes: Sequence[Probe[Any]]) -> Iterator[Sequence[Probe[Any]]]:
    start = keys = 0
    for end, count in enumerate(map(_key_count, probes)):
        if keys + count > ROUND_KEYS or end - start == _ROUND_PROBES:
            yield probes[start:end]
            start, keys = end, 0
        keys += count
    yield probes[start:]

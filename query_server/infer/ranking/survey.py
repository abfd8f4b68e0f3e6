"""A first look at the candidates: all of them if they are few, or else a sample and the rare ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Floats, Int32s, UInt64s
from gqbe_common.kernels.hash_table import number_keys
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.execute.match.conditions import check_matches
from query_server.execute.match.joins import read_join
from query_server.execute.match.postings import Postings, Seeds, open_postings, scan
from query_server.execute.match.rows import group_by
from query_server.infer.ranking.shortlist import Listed
from query_server.query.core import Core

FEW_CANDIDATES = 24_000
"""Up to here, reading all candidates costs less than the further rounds that a sample leads to."""
_SAMPLE_ROWS = 512
_RARE_ROWS = 2_048
_LEEWAY = 16
"""Sizes are estimates. A join that turns out this many times larger is sampled in its turn."""


class Findings(NamedTuple):
    matches: Int32s
    """The given rows, then the other candidates that were seen."""
    masks: UInt64s
    scan: Postings
    lists: list[Postings | None]
    """Until the scan ends: for each listed condition, all that were read and may meet it."""
    distinct_masks: UInt64s
    multiples: Floats
    """How many candidates of the whole graph have each distinct mask, exactly or by estimate."""
    universal: int
    """The mask of the conditions that every candidate seen meets."""


class Survey:
    def __init__(self, reader: GraphReader, core: Core) -> None:
        self._reader, self._core, self._scan = reader, core, scan(core, core.anchor)
        self._is_census = core.size <= (FEW_CANDIDATES if core.columns > 1 else _SAMPLE_ROWS)
        self._sample_size = min(self._scan.size, max(4, int(_SAMPLE_ROWS / self._scan.rows_per_node)))

    @property
    def reads_lists(self) -> bool:
        """Whether the lists of rare conditions are likely to be read."""
        return not self._is_census

    def seeds(self) -> Rounds[Seeds]:
        """What to ask first. The conditions need not be known yet."""
        if self._is_census:
            return self._scan.take_seeds(self._reader, self._core, self._scan.size)
        return self._scan.sample(self._reader, self._core, self._sample_size)

    def run(self, seeds: Seeds, given: Int32s, listed: Sequence[Listed]) -> Rounds[Findings]:
        """Mask the `given` matches and the candidates, with a bit for each listed condition."""
        core, lists = self._core, []
        if self._is_census:
            matches, multiple = yield from self._grow(core.anchor, seeds, FEW_CANDIDATES)
            parts, complete = [matches], 0
            if multiple > 1:
                self._scan, lists = scan(core, core.anchor), (yield from self._open(listed))
        else:
            # A sample would miss the rare conditions, which matter most, so all that meet them are read.
            lists = yield from self._open(listed)
            rare = _rarest(listed, lists)
            searches = [self._grow(core.anchor, seeds, _SAMPLE_ROWS), *map(self._read_whole, rare.values())]
            (matches, multiple), *found = yield from together(searches)
            multiple *= self._scan.size / max(1, self._sample_size)
            parts = [part for part in (*found, matches) if part is not None]
            complete = sum(
                1 << bit
                for own, part in zip(rare.values(), found, strict=True)
                if part is not None
                for bit in own
            )
        matches = np.concatenate((given, *parts))
        firsts, _ = group_by(matches, range(core.columns))
        matches = matches if len(firsts) == len(matches) else matches.take(firsts, axis=0)
        conditions = [(bit, each.condition) for bit, each in enumerate(listed)]
        masks = (yield from check_matches(self._reader, matches, conditions, 1)).ravel()
        return Findings(
            matches, masks, self._scan, lists, *_count_masks(masks, len(given), complete, multiple)
        )

    def _open(self, listed: Sequence[Listed]) -> Rounds[list[Postings | None]]:
        return together(
            [open_postings(self._reader, self._core, each.condition, 1, each.head) for each in listed]
        )

    def _grow(self, variable: int, seeds: Seeds, expected: int) -> Rounds[tuple[Int32s, float]]:
        """The matches of the seeds or a sample of them, and how many each of those stands for."""
        most = min(max(_LEEWAY * expected, len(seeds.nodes)), self._reader.room(4 * self._core.width))
        join = yield from read_join(self._reader, self._core, variable, seeds, 4 * most)
        matches, multiple = join.sample(most)
        return matches, multiple if join.complete else max(2.0, multiple)

    def _read_whole(self, lists: dict[int, Postings]) -> Rounds[Int32s | None]:
        """The matches from some lists of one variable. If they are too many, the lists stay unread."""
        taken = yield from together([each.take(each.size) for each in lists.values()])
        seeds = taken[0] if len(taken) == 1 else number_keys(np.concatenate(taken))[0]
        matches, multiple = yield from self._grow(
            next(iter(lists.values())).variable, Seeds(seeds), _RARE_ROWS
        )
        if multiple == 1:
            return matches
        for each in lists.values():
            each.taken, each.cursor = 0, 0
        return None


def _rarest(listed: Sequence[Listed], lists: Sequence[Postings | None]) -> dict[int, dict[int, Postings]]:
    """By variable and by bit, as many of the unweighed conditions as can be read in full."""
    chosen: dict[int, dict[int, Postings]] = {}
    rows = 0.0
    unweighed = [(bit, own) for bit, own in enumerate(lists) if own and listed[bit].prior]
    for bit, own in sorted(unweighed, key=lambda entry: entry[1].cost):
        rows += own.cost
        if rows > _RARE_ROWS:
            break
        chosen.setdefault(own.variable, {})[bit] = own
    return chosen


def _count_masks(masks: UInt64s, given: int, complete: int, multiple: float) -> tuple[UInt64s, Floats, int]:
    """A sampled row stands for `multiple` candidates, unless it is on a list that was read in full."""
    distinct, positions = number_keys(masks)
    counts, given_counts = (
        np.bincount(own, minlength=len(distinct)) for own in (positions[given:], positions[:given])
    )
    multiples = np.add(np.where(distinct & np.uint64(complete), 1.0, multiple) * counts, given_counts)
    return distinct, multiples, int(np.bitwise_and.reduce(distinct[counts > 0])) if len(masks) > given else 0

"""Chooses the rows that inference looks around: those that were given, and an even spread of the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Floats, Int32s, Int64s, UInt64s
from query_server.infer.table.candidates import Candidates
from query_server.query.evidence import Witnesses

MOST_WITNESSES = 64
_MOST_POSITIVES = 16
_BITS_OF_POSITIVES = 20
_MOST_NEGATIVES = 12
_MATCHES_OF_A_GIVEN_ROW = 1_024
_MATCHES_OF_ANOTHER_ROW = 32
_NOBODY = np.uint64(0)
_BITS = np.uint64(1) << np.arange(64, dtype=np.uint64)


class Chosen(NamedTuple):
    witnesses: Witnesses
    matches: Int32s
    masks: UInt64s
    """For each of those matches, its bit."""
    negatives: UInt64s
    """The bits of each row that does not belong."""
    others: np.uint64
    """The bits that were drawn evenly, from which shares are estimated."""
    multiple: float
    """How many rows each of those stands for."""
    everyone: np.uint64
    unread: np.uint64 = _NOBODY
    """The bits of the rows that have more matches than these."""
    fanout: float = 1.0
    """How many matches a row has, on average."""

    def shares_of(
        self, masks: UInt64s, guesses: Floats | None = None, unread: UInt64s | np.uint64 = _NOBODY
    ) -> Floats:
        """The share of all rows that have each mask.

        The guess stands in for each witness that is `unread`, and for one more.
        """
        count, known = int(self.others).bit_count(), self.others & ~unread
        seen: Floats = np.bitwise_count(masks & known).astype(np.float64)
        floor = max(1, len(self.witnesses.positives)) / max(1.0, count * self.multiple)
        guessed = count - np.bitwise_count(known) + (not self.witnesses.is_census)
        seen += guessed * (floor if guesses is None else guesses)
        shares: Floats = (
            np.maximum(seen / count, floor) if self.witnesses.is_census else seen / (count + 1) + floor
        )
        return shares.clip(max=1)


def choose_witnesses(
    found: Candidates, positives: Sequence[Int64s], negatives: Sequence[Int64s], strays: int
) -> Chosen:
    """`positives` and `negatives` hold the rows that each given row may be."""

    def matches_in(rows: Int64s, most: int) -> list[int]:
        bounds = zip(found.starts[rows[:64]].tolist(), found.starts[rows[:64] + 1].tolist(), strict=True)
        return [match for start, end in bounds for match in range(start, end, -((start - end) // most))]

    if found.is_census and len(found.matches) <= MOST_WITNESSES:
        own, refused = ([_union(matches_in(rows, 64)) for rows in given] for given in (positives, negatives))
        bits, everyone = _BITS[: len(found.matches)], np.uint64((1 << len(found.matches)) - 1)
        witnesses = Witnesses.of(own, strays, is_census=True)
        return Chosen(witnesses, found.matches, bits, np.array(refused, np.uint64), everyone, 1.0, everyone)

    positives, negatives = positives[:_MOST_POSITIVES], negatives[-_MOST_NEGATIVES:]
    picks: list[int] = []
    owners: list[int] = []

    def add(matches: list[int], most_bits: int) -> int:
        """A row belongs if any of its matches does, so a few bits tell more than one."""
        first, count = max(owners[-64:], default=-1) + 1, min(most_bits, len(matches))
        picks.extend(matches)
        owners.extend([first + place % count for place in range(len(matches))])
        return (1 << count) - 1 << first

    own = [
        add(matches_in(rows, _MATCHES_OF_A_GIVEN_ROW), _BITS_OF_POSITIVES // len(positives))
        for rows in positives
    ]
    refused = [add(matches_in(rows, _MATCHES_OF_A_GIVEN_ROW), 1) for rows in negatives]
    is_other = found.is_drawn.copy()
    is_other[np.concatenate([np.empty(0, np.int64), *positives, *negatives])] = False
    pool = np.flatnonzero(is_other)
    given_bits = sum(own + refused)
    first = given_bits.bit_count()
    pool = pool[_spread(len(pool), MOST_WITNESSES - first)]
    starts = found.starts[pool]
    sizes = found.starts[pool + 1] - starts
    counts, bits = np.minimum(sizes, _MATCHES_OF_ANOTHER_ROW), _BITS[first : first + len(pool)]
    rows = np.arange(len(pool)).repeat(counts)
    places = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
    others = int(bits.sum())
    return Chosen(
        Witnesses.of(own, strays, is_census=False),
        found.matches[np.append(picks, starts[rows] + places * sizes[rows] // counts[rows]).astype(np.int64)],
        np.append(_BITS[owners], bits[rows]),
        np.array(refused, np.uint64),
        np.uint64(others),
        float(found.weights.sum()) / max(1, len(pool)),
        np.uint64(others + given_bits),
        bits[counts < sizes].sum(),
        len(found.matches) / len(found.weights),
    )


def spread_witnesses(matches: Int32s) -> Chosen:
    """For matches of which none is known to belong."""
    picks, nobody = _spread(len(matches), MOST_WITNESSES), np.empty(0, np.uint64)
    everyone = np.uint64((1 << len(picks)) - 1)
    witnesses = Witnesses.of([], 0, is_census=False)
    return Chosen(
        witnesses, matches[picks], _BITS[: len(picks)], nobody, everyone, len(matches) / len(picks), everyone
    )


def _spread(count: int, most: int) -> Int64s:
    """Best-known entities come first, so an even spread holds hubs and leaves in proportion."""
    most = min(count, most)
    return (2 * np.arange(most) + 1) * count // max(1, 2 * most)


def _union(positions: Sequence[int]) -> int:
    return sum([1 << position for position in positions])

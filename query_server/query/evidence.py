"""What inference has seen around some rows. Each kind of test reads it to propose tests of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s, UInt64s
from gqbe_common.kernels.compiling import kernel
from query_server.query.model import Test


class Witnesses(NamedTuple):
    """Up to 64 rows of a core, a bit for each: those that belong, and others to compare them with."""

    positives: UInt64s
    """The bits of each row that belongs."""
    strays: int
    """How many of those may fail a test all the same."""
    is_census: bool
    """Every match of the core has a bit of its own."""
    wanted: np.uint64
    """All the bits of the `positives`."""

    @classmethod
    def of(cls, positives: Sequence[int], strays: int, is_census: bool) -> "Witnesses":
        return cls(np.array(positives, np.uint64), strays, is_census, np.uint64(reduce(or_, positives, 0)))

    def cover(self, masks: UInt64s) -> Flags:
        """Whether each mask holds the rows that belong."""
        return _cover(masks, self.positives, self.strays)


class Paths(NamedTuple):
    """A tree of paths from the variables of a core. Each array has an entry for each path."""

    variables: Int32s
    parents: Int32s
    """The path without its last step. -1 for the paths of no steps."""
    steps: Int32s
    labels: Int32s
    """The label of the values that it ends at, or `ENTITY`."""
    priors: Floats
    to_one: Flags
    """No step of it leads to several nodes."""
    tidiness: Floats
    """From 0 to 1: how much it means whether an entity has the last step at all."""
    fanouts: Floats
    """How many nodes it leads to from a row, on average."""
    reached: UInt64s
    """The witnesses that reach an end."""
    unread: UInt64s
    """The witnesses that may reach more ends than were read."""


class Ends(NamedTuple):
    """The nodes that the witnesses reach, by path and then by node. So a path's values are in order."""

    paths: Int32s
    nodes: Int32s
    masks: UInt64s
    """The witnesses that reach it."""


class Ordered(NamedTuple):
    """Numbers or dates, by path and then rising, with the witnesses that have each."""

    paths: Int32s
    codes: Floats
    masks: UInt64s


class Notable(NamedTuple):
    """The ends that a condition may name. The first fields are as in `Ends`."""

    paths: Int32s
    nodes: Int32s
    masks: UInt64s
    shares: Floats
    """The share of its last step's edges that lead to it."""
    plain_fame: Floats
    """How likely a person who names one end of its path is to name this one, judging by its share."""
    fame: Floats
    """The same, but high for a category of any size."""


@dataclass(slots=True)
class Evidence:
    info: GraphInfo
    witnesses: Witnesses
    paths: Paths
    ends: Ends
    starts: Int64s
    """The ends of path `p` are `starts[p]` up to `starts[p + 1]`."""
    typed: Ordered
    """The numbers and dates of the likeliest paths that end in such."""
    notable: Notable
    texts: dict[int, list[tuple[str, int]]]
    """For the short paths to one text or name: each text in lower case, with its mask."""


class Proposals(NamedTuple):
    """Tests at the ends of paths. The arrays have an entry for each."""

    paths: Int32s
    priors: Floats
    """That a condition of this kind, on this path, has this test."""
    masks: UInt64s
    """The witnesses that reach a node that passes."""
    shares: Floats
    """A guess at the share of the path's ends that pass, for where the witnesses cannot tell."""
    test: Callable[[int], Test]
    """Makes one of the tests. Few are ever needed."""


def run_starts(keys: np.ndarray) -> Int64s:
    """Where each run of equal keys starts."""
    is_first = np.ones(len(keys), np.bool_)
    is_first[1:] = keys[1:] != keys[:-1]
    return is_first.nonzero()[0]


@kernel
def _cover(masks: UInt64s, positives: UInt64s, strays: int) -> Flags:
    covered = np.empty(len(masks), np.bool_)
    for i, mask in enumerate(masks):
        misses = 0
        for row in positives:
            misses += mask & row == 0
        covered[i] = misses <= strays
    return covered

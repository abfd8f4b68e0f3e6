"""Which labels a snapshot holds as columns, and how their rows are numbered.

A large table's attributes, references and type are stored label by label. Such a step leads from one
*domain* to another: from a table's rows to a column's values, or to the rows of the table that it refers
to. A node's *rank* is its place in its domain, and a *cell* is a rank plus one, or 0 for no node.
"""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Int32s, Int64s


class Domain(NamedTuple):
    """Rows of one degree have adjacent numbers, so a table's nodes are a few *stretches*."""

    table: str
    """Empty for the values of a column."""
    firsts: Int64s
    """The first node of each stretch, rising."""
    ranks: Int64s
    """The rank of each of those, and then the number of nodes."""

    @classmethod
    def of(cls, table: str, bounds: Sequence[int]) -> "Domain":
        """From the first node and the end of each stretch, alternating."""
        firsts, ends = np.array(bounds, np.int64).reshape(-1, 2).T
        return cls(table, firsts.copy(), np.append(0, (ends - firsts).cumsum()))

    @property
    def size(self) -> int:
        return self.ranks.item(-1)

    @property
    def ends(self) -> Int64s:
        return self.firsts + np.diff(self.ranks)

    def nodes(self, shard: int = 0, shard_count: int = 1) -> Int32s:
        """All of them, or those of one shard, in order."""
        spans = zip(self.firsts.tolist(), self.ends.tolist(), strict=True)
        return np.concatenate(
            [
                np.arange(first + (shard - first) % shard_count, end, shard_count, dtype=np.int32)
                for first, end in spans
            ]
        )

    def nodes_at(self, cells: Int32s | Int64s) -> Int32s:
        """An empty cell gives -1."""
        shifts = np.append(-1, self.firsts - self.ranks[:-1] - 1)
        nodes: Int32s = (shifts.take(self.ranks.searchsorted(cells)) + cells).astype(np.int32)
        return nodes

    def cells_of(self, nodes: Int32s) -> Int64s:
        """A node outside the domain gives an empty cell."""
        stretches = self.firsts.searchsorted(nodes, "right") - 1
        cells = nodes + (self.ranks[:-1] - self.firsts + 1).take(stretches)
        return np.where((stretches >= 0) & (cells <= self.ranks[1:].take(stretches)), cells, 0)


class PackedStep(NamedTuple):
    """The edges of a step from the nodes of one domain."""

    step: int
    keys: int
    targets: int
    """These two are positions among the domains."""
    is_column: bool
    """It has a cell for each key. Otherwise it has a list."""


class ColumnLayout(NamedTuple):
    domains: list[Domain]
    steps: list[PackedStep]
    """In the order of their keys' domains, and then of their steps."""
    columns: dict[tuple[str, int], int]

    def column(self, table: str, step: int) -> int | None:
        """The position of the packed step, if a table's rows have it as a column."""
        return self.columns.get((table, step))

    def large_table(self, table: str) -> Domain | None:
        own = (self.steps[position] for (name, _), position in self.columns.items() if name == table)
        return next((self.domains[each.keys] for each in own), None)


def write_layout(domains: Sequence[tuple[str, list[int]]], steps: Sequence[PackedStep]) -> str:
    """A domain is given as `Domain.of` takes it."""
    return json.dumps([domains, steps]) if steps else ""


@lru_cache(16)
def read_layout(text: str) -> ColumnLayout:
    domains, steps = json.loads(text or "[[], []]")
    steps = list(map(PackedStep._make, steps))
    columns = {(domains[each.keys][0], each.step): at for at, each in enumerate(steps) if each.is_column}
    return ColumnLayout([Domain.of(*each) for each in domains], steps, columns)


def cell_type(domain_size: int) -> np.dtype[np.unsignedinteger]:
    return np.min_scalar_type(domain_size)

"""The rows of a relation.

A subquery is worked out for all of its enclosing rows at once. Each of its rows then has an *owner* among
those, and every operator keeps the rows of different owners apart.
"""

from dataclasses import dataclass

import numpy as np

from gqbe.tables import Value
from query_server.execute.vectors import Picks, Vector, python_values


@dataclass(slots=True)
class Frame:
    size: int
    columns: dict[str, Vector]
    outer: "Frame | None" = None
    owners: Picks | None = None
    """For each row, a row of `outer`."""

    def column(self, name: str) -> Vector:
        if name in self.columns:
            return self.columns[name]
        assert self.outer is not None
        assert self.owners is not None
        return self.outer.column(name).take(self.owners)

    def take(self, picks: Picks) -> "Frame":
        columns = {name: column.take(picks) for name, column in self.columns.items()}
        return Frame(
            len(picks), columns, self.outer, None if self.owners is None else self.owners.take(picks)
        )

    def with_columns(self, columns: dict[str, Vector]) -> "Frame":
        """The same rows, with these columns only."""
        return Frame(self.size, columns, self.outer, self.owners)

    def owner_keys(self) -> list[Picks]:
        return [] if self.owners is None else [self.owners]

    def rows(self) -> list[tuple[Value, ...]]:
        return list(zip(*map(python_values, self.columns.values()), strict=True))


def one_row_each(outer: Frame | None) -> Frame:
    return Frame(1, {}) if outer is None else Frame(outer.size, {}, outer, np.arange(outer.size))

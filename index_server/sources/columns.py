"""Large tables, which readers stage column by column. A staged row for each cell would cost far more."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gqbe_common.graph import Kind

LARGE_TABLE = 1 << 15
"""In rows."""


class StagedRows(NamedTuple):
    """The rows of a large table, or of a table that one refers to."""

    is_large: bool
    """The rows of the other kind are in the staging tables too."""
    count: int  # type: ignore[assignment]
    query: str
    """It gives each `row`, counted from 0, with its `id` and its `caption`."""


class StagedLabel(NamedTuple):
    kind: Kind
    id: str
    table: str
    query: str
    """For an attribute or a type, it gives each row's `text` or null, in order.

    For an edge or a link, it gives pairs of a `row` and a `target` among the rows of the parent.
    """
    parent: str = ""


@dataclass
class StagedColumns:
    tables: dict[str, StagedRows] = field(default_factory=dict)
    """By the name of the type."""
    labels: list[StagedLabel] = field(default_factory=list)
    """The staging tables have none of their edges or texts."""
    scratch: list[str] = field(default_factory=list)
    """The database's tables that the queries read."""

    def is_large(self, table: str) -> bool:
        return table in self.tables and self.tables[table].is_large

    def new_table(self) -> str:
        self.scratch.append(f"column_{len(self.scratch)}")
        return self.scratch[-1]

"""A query: what examples were understood to mean, or what a person wrote."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from gqbe.entities import Entity, Label

Shows = Literal["name", "id", "description", "count", "distinct_count", "sum", "mean", "least", "greatest"]
Row = tuple[str, ...]


class QueryNode(NamedTuple):
    """A node of a query graph. The first nodes are the columns, in order."""

    variable: str
    """A, B, … for columns, x1, x2, … for other nodes, and empty for a pinned node."""
    entity: Entity | None = None
    """The constant of a pinned node, or else what stood here in an example."""
    shows: Shows = "name"
    """What a column shows of its variable. A total is over the matches that agree in the other columns."""
    same_as: str = ""
    """Where a column shows more of an earlier column's variable: that variable."""
    title: str = ""


class QueryEdge(NamedTuple):
    """An edge between two nodes of a query graph, given by their positions."""

    subject: int
    label: Label
    object: int


class QueryTest(NamedTuple):
    """A test of the entity or the value at a node, such as `in_range` with the operand "< 10"."""

    node: int
    kind: str
    operands: tuple[str, ...]


class Condition(NamedTuple):
    """A part of a query that filters or scores as a whole: a path of the core, or edges with tests."""

    key: str
    """Names the condition in `require` and `exclude`."""
    text: str
    edges: tuple[QueryEdge, ...]
    weight: float
    required: bool = False
    """Every answer meets it."""
    core: bool = False
    """Its nodes match distinct entities, also distinct from those of the other core conditions."""
    negated: bool = False
    """It is met by not having the edges."""
    tests: tuple[QueryTest, ...] = ()
    at_least: int | None = None
    """How many matches of the edges there must be. By default 1, or 0 where `at_most` is set."""
    at_most: int | None = None


class QueryGraph(NamedTuple):
    """A query, as inference gives it and as `run` and `export` take it."""

    columns: int
    nodes: tuple[QueryNode, ...]
    conditions: tuple[Condition, ...]
    excluded: tuple[Row, ...] = ()
    """Rows that are left out: an id or a value for each column that is no total."""
    limit: int = 0
    """0 for a whole table. Otherwise the rows are ranked by weight, and this many are returned."""
    json: str = ""
    """A table's query, in its saved form."""


@dataclass(frozen=True, slots=True)
class ExportResult:
    text: str

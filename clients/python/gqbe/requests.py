"""What can be asked of a graph. Each request mirrors a message in `protos/gqbe/v1/query.proto`."""

from dataclasses import dataclass
from typing import Literal

from gqbe.results import Edit, QueryGraph
from gqbe.results import Row as Row

Ranking = Literal["default", "paper"]
ExportFormat = Literal["sparql", "cypher", "dot", "mermaid", "sql", "json"]

UNKNOWN = "?"
"""Stands for a cell that the user does not know."""


@dataclass(frozen=True, slots=True)
class QueryRequest:
    """Find the tuples most like `examples`. A cell is an entity's id, one of its names, or a value."""

    examples: tuple[Row, ...]
    k: int = 10
    ranking: Ranking = "default"
    counter_examples: tuple[Row, ...] = ()
    ignore_labels: tuple[str, ...] = ()
    """Ids or names of labels that the query must not use."""
    require: tuple[str, ...] = ()
    """Keys of conditions, from an earlier result, that every answer must meet."""
    exclude: tuple[str, ...] = ()
    """Keys of conditions, from an earlier result, to leave out of the query."""
    attributes: tuple[str, ...] = ()
    """Names of attributes that the answers' entities should carry."""
    path_length: int = 2
    """The paper's d: how far from the examples the query graph may reach."""
    query_size: int = 15
    """The paper's r: about how many edges the query graph has."""
    rerank_depth: int = 100
    """The paper's k′, raised to k where k is larger. Only the paper's ranking reranks."""
    where: tuple[str, ...] = ()
    """Conditions in SQL's spelling that every answer must meet."""


@dataclass(frozen=True, slots=True)
class TableRequest:
    """Find the table that `words`, a `header` and `examples` describe. Any one of them is enough."""

    examples: tuple[Row, ...] = ()
    """A cell that the user does not know is `UNKNOWN`."""
    confirmed: tuple[Row, ...] = ()
    """Rows that were asked about, and that belong."""
    counter_examples: tuple[Row, ...] = ()
    where: tuple[str, ...] = ()
    ignore_labels: tuple[str, ...] = ()
    page_size: int | None = None
    page_token: str = ""
    packed: bool = False
    """The reply's message holds the rows in blocks, by column."""
    words: str = ""
    header: tuple[str, ...] = ()
    """Words for each column."""
    whole: bool = False
    """The examples are all of the table's rows, and their cells may be empty."""


@dataclass(frozen=True, slots=True)
class ReportRequest:
    """Find the header and the rows among the cells of a report."""

    rows: tuple[Row, ...]


@dataclass(frozen=True, slots=True)
class RunRequest:
    """Run a query, given as a record, in its JSON form or as a SELECT."""

    query: QueryGraph | None = None
    saved: str = ""
    page_size: int | None = None
    page_token: str = ""
    packed: bool = False
    sql: str = ""


@dataclass(frozen=True, slots=True)
class EditRequest:
    """Change a table's query, and list what can be changed next."""

    query: QueryGraph | None = None
    edits: tuple[Edit, ...] = ()


@dataclass(frozen=True, slots=True)
class FillRequest:
    """Complete the empty cells of `rows` the way that `examples` are complete."""

    examples: tuple[Row, ...]
    rows: tuple[Row, ...]
    ignore_labels: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class SearchRequest:
    """Find the small trees that connect the words of `text` and the `entities` (ids or names)."""

    text: str = ""
    entities: tuple[str, ...] = ()
    k: int = 10


@dataclass(frozen=True, slots=True)
class LookupRequest:
    """Find entities by id or name: exact matches, then prefixes, then near misses."""

    text: str
    k: int = 10


@dataclass(frozen=True, slots=True)
class ShowRequest:
    """Describe one entity, with a page of its edges."""

    entity: str
    label: str = ""
    """The id or name of the only label to list."""
    page_size: int = 100
    page_token: str = ""


@dataclass(frozen=True, slots=True)
class InfoRequest:
    """Describe the graph, and suggest a few queries."""


@dataclass(frozen=True, slots=True)
class SchemaRequest:
    """List the types with their attributes, and the labels between them."""


@dataclass(frozen=True, slots=True)
class ExportRequest:
    """Write an understood query in another language."""

    query: QueryGraph
    format: ExportFormat
    answers: tuple[Row, ...] = ()
    """Those of a ranked query, which the export then returns in order."""


Request = (
    QueryRequest
    | TableRequest
    | ReportRequest
    | RunRequest
    | EditRequest
    | SchemaRequest
    | FillRequest
    | SearchRequest
    | LookupRequest
    | ShowRequest
    | InfoRequest
    | ExportRequest
)

"""What can be asked of a graph. Each request mirrors a message in `protos/gqbe/v1/query.proto`."""

from dataclasses import dataclass
from typing import Literal

from gqbe.results import QueryGraph

Row = tuple[str, ...]
Ranking = Literal["default", "paper"]
ExportFormat = Literal["sparql", "cypher", "dot", "mermaid"]


@dataclass(frozen=True, slots=True)
class QueryRequest:
    """Find the tuples most like `examples`. A cell is an entity's id or one of its names."""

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
class ExportRequest:
    """Write an understood query in another language."""

    query: QueryGraph
    format: ExportFormat


Request = (
    QueryRequest | FillRequest | SearchRequest | LookupRequest | ShowRequest | InfoRequest | ExportRequest
)

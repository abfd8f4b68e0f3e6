"""Ask a database or a knowledge graph in words, by example or by keyword.

    with gqbe.open() as graph:  # or gqbe.open("my-index"), or gqbe.connect("host:port")
        table = graph.ask("the five longest films")

`gqbe.aio` has the same for asyncio. Neither gRPC nor the engine is loaded before it is needed.
"""

from gqbe import aio
from gqbe.errors import (
    AmbiguousNameError,
    BuildError,
    CancelledError,
    DeadlineExceededError,
    Error,
    InvalidRequestError,
    NotConnectedError,
    OverloadedError,
    SnapshotError,
    UnauthenticatedError,
    UnavailableError,
    UnknownNameError,
    UnknownWordError,
)
from gqbe.graph import AsyncGraph, Graph
from gqbe.local import build, open, refresh
from gqbe.remote import connect
from gqbe.results import (
    Answer,
    BuildReport,
    Cell,
    Condition,
    Edge,
    Entity,
    FillResult,
    InfoResult,
    Label,
    QueryGraph,
    QueryResult,
    QueryTest,
    SchemaResult,
    SearchResult,
    ShowResult,
    TableResult,
    TableRow,
    Tree,
)

__all__ = [
    "AmbiguousNameError",
    "Answer",
    "AsyncGraph",
    "BuildError",
    "BuildReport",
    "CancelledError",
    "Cell",
    "Condition",
    "DeadlineExceededError",
    "Edge",
    "Entity",
    "Error",
    "FillResult",
    "Graph",
    "InfoResult",
    "InvalidRequestError",
    "Label",
    "NotConnectedError",
    "OverloadedError",
    "QueryGraph",
    "QueryResult",
    "QueryTest",
    "SchemaResult",
    "SearchResult",
    "ShowResult",
    "SnapshotError",
    "TableResult",
    "TableRow",
    "Tree",
    "UnauthenticatedError",
    "UnavailableError",
    "UnknownNameError",
    "UnknownWordError",
    "aio",
    "build",
    "connect",
    "open",
    "refresh",
]

"""Answers an export request."""

from collections.abc import Callable

from gqbe.errors import InvalidRequestError
from gqbe.requests import ExportRequest
from gqbe.results import ExportResult, QueryGraph
from query_server.export.cypher import write_cypher
from query_server.export.graphviz import write_dot
from query_server.export.mermaid import write_mermaid
from query_server.export.sparql import write_sparql
from query_server.export.validation import check_query_graph
from query_server.shards.reader import GraphReader

_WRITERS: dict[str, Callable[[QueryGraph], str]] = {
    "sparql": write_sparql,
    "cypher": write_cypher,
    "dot": write_dot,
    "mermaid": write_mermaid,
}


def export(reader: GraphReader, request: ExportRequest) -> ExportResult:
    """A query graph holds all that its text needs, so the graph is not read."""
    if request.format not in _WRITERS:
        raise InvalidRequestError(f"There is no format {request.format!r}. Use {', '.join(_WRITERS)}.")
    check_query_graph(request.query)
    return ExportResult(_WRITERS[request.format](request.query))

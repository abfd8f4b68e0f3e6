"""Runs a query as it stands."""

from gqbe.errors import InvalidRequestError
from gqbe.requests import RunRequest
from gqbe.results import QueryGraph, TableResult
from query_server.algebra.nodes import Rank
from query_server.answers.presenting import present, present_frame
from query_server.cluster.reader import GraphReader
from query_server.execute.match.framing import frame_of
from query_server.execute.match.top_k import top_k
from query_server.query.binding import bind
from query_server.query.describing import describe
from query_server.query.lifting import lift, read_record, read_saved
from query_server.resolve.naming import name_nodes
from query_server.schema.catalog import Catalog


def run(reader: GraphReader, request: RunRequest) -> TableResult:
    if sum(map(bool, (request.query, request.saved, request.sql))) != 1:
        raise InvalidRequestError(
            "Give the query to run in one way: as a record, in its saved form, or as SQL."
        )
    catalog = Catalog(reader)
    if request.sql:
        from query_server.sql.select import read_select  # Only SQL pays for importing sqlglot.

        relation = read_select(catalog, request.sql)
    else:
        relation = (
            read_record(catalog, request.query) if request.query else read_saved(catalog, request.saved)
        )
    reader.end_stage("query")
    if isinstance(relation, Rank):
        return _rank(catalog, relation.graph, request)
    return present(catalog, relation, request)


def _rank(catalog: Catalog, graph: QueryGraph, request: RunRequest) -> TableResult:
    reader = catalog.reader
    query = bind(reader, graph)
    rows = top_k(reader, query)
    record = describe(catalog, query, reader.run(name_nodes(query.mentions())))._replace(json=graph.json)
    frame = frame_of(catalog, query, rows, [node.title for node in record.nodes[: record.columns]])
    return present_frame(catalog, lift(catalog, query), record, frame, request, scores=rows.scores)

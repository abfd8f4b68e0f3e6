"""Answers an export request."""

from pkgutil import resolve_name
from typing import get_args

from gqbe.errors import InvalidRequestError
from gqbe.requests import ExportFormat, ExportRequest
from gqbe.results import ExportResult
from gqbe_common.kernels.arrays import int32s
from gqbe_common.origins import Origins
from query_server.algebra.nodes import Rank
from query_server.cluster.reader import GraphReader
from query_server.execute.labels import Labels
from query_server.export.graphviz import write_dot
from query_server.export.mermaid import write_mermaid
from query_server.export.picture import draw
from query_server.export.ties import with_ties_broken
from query_server.query.lifting import as_relation, is_paper, read_record
from query_server.query.saving import write_json
from query_server.query.validation import check_query_graph
from query_server.resolve.entities import fetch_entities
from query_server.schema.catalog import Catalog

# Named rather than imported, so that only SQL pays for sqlglot's import.
_LANGUAGES = {
    "sql": "query_server.export.sql.statement:write_sql",
    "sparql": "query_server.export.sparql.statement:write_sparql",
    "cypher": "query_server.export.cypher.statement:write_cypher",
}
_PICTURES = {"dot": write_dot, "mermaid": write_mermaid}


def export(reader: GraphReader, request: ExportRequest) -> ExportResult:
    catalog, format, query = Catalog(reader), request.format, request.query
    if format not in get_args(ExportFormat):
        raise InvalidRequestError(f"There is no format {format!r}. Use {', '.join(get_args(ExportFormat))}.")
    if not query.json:
        check_query_graph(query)
    if format == "json":
        return ExportResult(write_json(query))
    if format in _PICTURES:
        relation = Rank(query) if is_paper(query) else read_record(catalog, query)
        return ExportResult(_PICTURES[format](draw(catalog, relation)))
    if format == "sql":
        _demand_tables(reader, catalog.origins)
    relation = as_relation(catalog, query, request.answers)
    relation = with_ties_broken(Labels(catalog), relation) if query.json else relation
    text = resolve_name(_LANGUAGES[format])(catalog, relation)
    if not reader.exact:
        raise InvalidRequestError(f"The query cannot be exported whole: {reader.inexact_reason}")
    return ExportResult(text)


def _demand_tables(reader: GraphReader, origins: Origins) -> None:
    """An index without origins holds a database if its ids start with their types, as `Track/1` does."""
    if origins == Origins() and reader.info.entity_count:
        (entity,) = fetch_entities(reader, int32s([0]), types=True)
        if any(entity.id.startswith(f"{name}/") for name in entity.types):
            raise InvalidRequestError(
                "This index does not know its database's tables and columns, since an earlier release "
                "read them. Rebuild it from the database: gqbe build DATABASE --out INDEX."
            )

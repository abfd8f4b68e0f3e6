"""Answers an export request."""

from typing import get_args

from gqbe.errors import InvalidRequestError
from gqbe.requests import ExportFormat, ExportRequest
from gqbe.results import ExportResult
from gqbe_common.kernels.arrays import int32s
from gqbe_common.origins import Origins
from query_server.cluster.reader import GraphReader
from query_server.execute.labels import Labels
from query_server.export.cypher.statement import write_cypher
from query_server.export.graphviz import write_dot
from query_server.export.mermaid import write_mermaid
from query_server.export.planning import plan_query
from query_server.export.sparql.statement import write_sparql
from query_server.export.ties import with_ties_broken
from query_server.query.lifting import as_relation
from query_server.query.saving import write_json
from query_server.query.validation import check_query_graph
from query_server.resolve.entities import fetch_entities
from query_server.schema.catalog import Catalog

_WITHOUT_A_PLAN = {"json": write_json, "dot": write_dot, "mermaid": write_mermaid}


def export(reader: GraphReader, request: ExportRequest) -> ExportResult:
    if request.format not in get_args(ExportFormat):
        raise InvalidRequestError(
            f"There is no format {request.format!r}. Use {', '.join(get_args(ExportFormat))}."
        )
    text = (_write_sql if request.format == "sql" else _write_query)(reader, request)
    if not reader.exact:
        raise InvalidRequestError(f"The query cannot be exported whole: {reader.inexact_reason}")
    return ExportResult(text)


def _write_sql(reader: GraphReader, request: ExportRequest) -> str:
    from query_server.export.sql.statement import write_sql  # Only SQL pays for sqlglot's import.

    catalog = Catalog(reader)
    _demand_tables(reader, catalog.origins)
    relation = as_relation(catalog, request.query, request.answers)
    return write_sql(catalog, with_ties_broken(Labels(catalog), relation) if request.query.json else relation)


def _write_query(reader: GraphReader, request: ExportRequest) -> str:
    if request.query.nodes or request.format != "json":
        check_query_graph(request.query)
    if request.format in _WITHOUT_A_PLAN:
        return _WITHOUT_A_PLAN[request.format](request.query)
    origins = Origins.from_json(reader.info.origins or "{}")
    plan = plan_query(reader, request.query, request.answers, origins)
    return write_sparql(reader, plan, origins) if request.format == "sparql" else write_cypher(plan, origins)


def _demand_tables(reader: GraphReader, origins: Origins) -> None:
    """An index without origins holds a database if its ids start with their types, as `Track/1` does."""
    if origins == Origins() and reader.info.entity_count:
        (entity,) = fetch_entities(reader, int32s([0]), types=True)
        if any(entity.id.startswith(f"{name}/") for name in entity.types):
            raise InvalidRequestError(
                "This index does not know its database's tables and columns, since an earlier release "
                "read them. Rebuild it from the database: gqbe build DATABASE --out INDEX."
            )

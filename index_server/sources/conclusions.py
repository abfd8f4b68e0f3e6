"""What can be told only once all sources are read. It may change any staged row."""

from collections.abc import Callable

from gqbe.errors import BuildError
from index_server.sources.sink import Sink, sql_text
from index_server.sources.staging import FACT_TABLES, WAITING_TABLES
from index_server.sources.tabular.kgtk import KgtkGraph
from index_server.sources.tabular.layout import SINGLE_LABEL
from index_server.sources.tabular.neo4j.checks import Neo4jImport
from index_server.sources.tabular.numbered import check_numbered_nodes
from index_server.sources.tabular.spellings import (
    has_float_ids,
    has_unusual_ids,
    unify_spellings,
    warn_of_similar_labels,
)


def conclude(sink: Sink, names: str, load_pieces: Callable[[], None] | None) -> None:
    """`load_pieces` brings back the rows that were read apart. Most tables of edges never need them."""
    found = sink.staging
    if found.unexplained and found.has_labelled_edges:
        raise BuildError(
            f"{found.unexplained} has two columns and no header, while other files have labelled "
            "edges. If it holds names, give it with --names; otherwise list the files to read."
        )
    check_numbered_nodes(sink)
    if load_pieces and _may_change_rows(sink):
        load_pieces()
        found.labels, found.has_entities = set(), False
    unify_spellings(sink)
    sink.finish(KgtkGraph, Neo4jImport)
    if len(found.relations) == 1:  # A file's name is a label only where it tells edges apart.
        (relation,) = map(sql_text, found.relations)
        if not sink.column(f"FROM edges WHERE label <> {relation} LIMIT 1"):
            sink.execute(f"UPDATE edges SET label = '{SINGLE_LABEL}'")
    if found.has_text_edges:
        warn_of_similar_labels(sink, found.labels | _labels(sink))
    if found.has_rdf:
        from index_server.sources.rdf.graph import finish_rdf  # Only RDF pays for the imports.

        finish_rdf(sink)
    if not found.has_entities and not _has_entities(sink):
        raise BuildError(" ".join([f"Found no edges in {names}.", *found.warnings]))


def note_leaving_rows(sink: Sink) -> None:
    """Keep what `conclude` must know of the rows that are about to leave the staging tables."""
    found = sink.staging
    found.labels |= _labels(sink)
    found.has_entities = found.has_entities or _has_entities(sink)
    found.has_unusual_ids = has_unusual_ids(sink)


def has_rows(sink: Sink) -> bool:
    """Whether any reader has staged something, or may yet do so."""
    found = " OR ".join(f"EXISTS (FROM {table})" for table in (*FACT_TABLES, *WAITING_TABLES))
    return _may_change_rows(sink) or bool(sink.column(f"SELECT {found}")[0])


def _may_change_rows(sink: Sink) -> bool:
    return (
        sink.staging.has_rdf
        or len(sink.staging.relations) == 1
        or sink.has_shared(KgtkGraph, Neo4jImport)
        or has_float_ids(sink)
        or has_unusual_ids(sink)
    )


def _labels(sink: Sink) -> set[str]:
    return set(sink.column("SELECT DISTINCT label FROM edges"))


def _has_entities(sink: Sink) -> bool:
    return bool(
        sink.staging.columns.tables or sink.column("SELECT EXISTS (FROM edges) OR EXISTS (FROM declared)")[0]
    )

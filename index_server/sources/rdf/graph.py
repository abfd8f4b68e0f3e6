"""Reads RDF files, and then draws the conclusions that need all of them."""

import pyoxigraph as ox

from gqbe_common.text.folding import name_from_id
from index_server.sources.rdf.documents import parse_document
from index_server.sources.rdf.lines import LineReader, with_base
from index_server.sources.rdf.owl import read_class_expressions, uses_class_expressions
from index_server.sources.rdf.statements import from_quads, stage_blanks, stage_statements
from index_server.sources.rdf.turtle import parse_turtle
from index_server.sources.rdf.vocabulary import (
    OBO,
    RDF,
    WELL_KNOWN_PREFIXES,
    WIKIDATA_DIRECT,
    WIKIDATA_ENTITY,
)
from index_server.sources.sink import Sink, in_batches
from index_server.sources.source import Source, read_ahead

_ABOUT = "http://schema.org/about"
_LINE_SYNTAXES = {"nt": ox.RdfFormat.N_TRIPLES, "nq": ox.RdfFormat.N_QUADS}
_PARSERS = {
    "ttl": (parse_turtle, ox.RdfFormat.TRIG),
    "trig": (parse_turtle, ox.RdfFormat.TRIG),
    "rdfxml": (parse_document, ox.RdfFormat.RDF_XML),
    "jsonld": (parse_document, ox.RdfFormat.JSON_LD),
}


def read_rdf(source: Source, sink: Sink, format: str, file_number: int, base: str) -> None:
    if format in _LINE_SYNTAXES:
        with read_ahead(LineReader(source, sink, _LINE_SYNTAXES[format]).batches()) as batches:
            stage_statements((with_base(batch, base) for batch in batches), sink, file_number)
    else:
        parse, syntax = _PARSERS[format]
        quads = enumerate(parse(source, sink, syntax, base))
        batches = (from_quads(batch, sink, source.name) for batch in in_batches(quads))
        stage_statements(batches, sink, file_number)
    if not source.span:
        stage_blanks(sink)


def finish_rdf(sink: Sink) -> None:
    stage_blanks(sink)
    predicates = _predicates(sink)
    if _ABOUT in predicates or any(predicate.startswith(WIKIDATA_DIRECT) for predicate in predicates):
        _drop_wikidata_pages(sink)
        _add_wikidata_numbers(sink)
    if uses_class_expressions(predicates):
        read_class_expressions(sink)
        predicates = _predicates(sink)
    _declare_subjects_of_literals(sink, predicates)
    if f"{RDF}type" in predicates:
        _stage_types(sink)
    if any(predicate.startswith(WIKIDATA_DIRECT) for predicate in predicates):
        _name_wikidata_properties(sink)
    _add_well_known_prefixes(sink, predicates)


def _predicates(sink: Sink) -> list[str]:
    return sink.column("SELECT label FROM edges UNION SELECT attribute FROM texts")


def _drop_wikidata_pages(sink: Sink) -> None:
    """The pages about an item have its id or its name, and would join all items by their licence or site."""
    sink.execute(
        """CREATE TEMP TABLE pages AS
        SELECT subject AS id FROM edges WHERE contains(subject, '/Special:EntityData/')
            OR (label = ? AND starts_with(object, ?) AND regexp_matches(subject, ?))
        UNION SELECT id FROM texts WHERE contains(id, '/Special:EntityData/')""",
        [_ABOUT, WIKIDATA_ENTITY, r"^https?://[^/]*wik\w+\.org/wiki/"],
    )
    if count := sink.column("SELECT count(*) FROM pages")[0]:
        sink.warn(f"{count:,} wiki pages about Wikidata's items are left out.")
        sink.execute(
            "DELETE FROM edges WHERE subject IN (FROM pages); DELETE FROM texts WHERE id IN (FROM pages)"
        )
    sink.execute("DROP TABLE pages")


def _add_wikidata_numbers(sink: Sink) -> None:
    """People know an item by its number, such as Q42, as well as by its name."""
    sink.execute(
        """INSERT INTO texts SELECT DISTINCT id, 'alias', '', id[length($1) + 1:], 0
           FROM texts WHERE kind = 'name' AND starts_with(id, $1 || 'Q')""",
        [WIKIDATA_ENTITY],
    )


def _declare_subjects_of_literals(sink: Sink, predicates: list[str]) -> None:
    """What has only literals is still an entity, unless they merely describe a predicate."""
    described = predicates + [iri.replace(WIKIDATA_DIRECT, WIKIDATA_ENTITY) for iri in predicates]
    sink.execute(
        """INSERT INTO declared SELECT DISTINCT id FROM texts
           WHERE attribute <> '' AND id NOT IN (SELECT unnest(?::VARCHAR[]))""",
        [described],
    )


def _stage_types(sink: Sink) -> None:
    """Beside the edge to its class, an entity gets the class's name as its type."""
    classes = sink.staging.db.execute(
        """SELECT object, arg_min(text, (rank, text))
           FROM (SELECT DISTINCT object FROM edges WHERE label = ? AND NOT starts_with(object, '_:'))
           LEFT JOIN texts ON id = object AND kind = 'name' GROUP BY object""",
        [f"{RDF}type"],
    ).fetchall()
    sink.execute(
        """INSERT INTO texts SELECT subject, 'type', '', name, 0
           FROM edges JOIN (SELECT unnest(?::VARCHAR[]) AS object, unnest(?::VARCHAR[]) AS name)
           USING (object) WHERE label = ?""",
        [[iri for iri, _ in classes], [name or name_from_id(iri) for iri, name in classes], f"{RDF}type"],
    )


def _name_wikidata_properties(sink: Sink) -> None:
    """Wikidata names the entity wd:P31, but its statements use the predicate wdt:P31."""
    sink.execute(
        """INSERT INTO label_names SELECT replace(id, $1, $2), arg_min(text, (rank, text))
           FROM texts WHERE kind = 'name' AND starts_with(id, $1 || 'P') GROUP BY id""",
        [WIKIDATA_ENTITY, WIKIDATA_DIRECT],
    )


def _add_well_known_prefixes(sink: Sink, predicates: list[str]) -> None:
    # A namespace that matters shows in the predicates or in a sample, so the whole graph is not searched.
    sample = sink.staging.db.execute(
        """SELECT DISTINCT regexp_extract(unnest([subject, object]), '^.*[/#]')
           FROM ((FROM edges LIMIT 2000) UNION ALL FROM edges WHERE rowid % 1009 = 0)"""
    ).fetchall()
    iris = (*predicates, *(namespace for (namespace,) in sample))
    for prefix, namespace in WELL_KNOWN_PREFIXES:
        if any(iri.startswith(namespace) for iri in iris):
            sink.add_prefixes({prefix: namespace})
    if any(iri.startswith(OBO) for iri in iris):  # People write obo:CL_0000236 as CL:0000236.
        query = """SELECT DISTINCT regexp_extract(id[length($1) + 1:], '^([A-Za-z]\\w*?)_\\w+$', 1)
            FROM (SELECT unnest([subject, object]) AS id FROM edges UNION ALL FROM declared)
            WHERE starts_with(id, $1)"""
        sink.add_prefixes({name: f"{OBO}{name}_" for name in sink.column(query, [OBO]) if name})

"""Stages parsed RDF: statements between things are edges, and literals are text."""

from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyoxigraph as ox

from index_server.sources.options import MAX_VALUE_BYTES, TOO_LONG
from index_server.sources.rdf.literals import stage_literals
from index_server.sources.rdf.vocabulary import XSD
from index_server.sources.sink import Sink, has_long_value

SCHEMA = pa.schema(
    [
        ("position", pa.int64()),
        ("subject", pa.string()),
        ("predicate", pa.string()),
        ("object", pa.string()),
        ("language", pa.string()),
        ("datatype", pa.string()),
    ]
)
"""`position` is the order in the file. The last two are null unless the object is a literal,
and empty where it has no such tag."""


class Statements(NamedTuple):
    """Tables of `SCHEMA`. Blank nodes, written `_:label`, are only in the last."""

    edges: pa.Table
    literals: pa.Table
    with_blanks: pa.Table


def from_quads(quads: Iterable[tuple[int, ox.Quad]], sink: Sink, name: str) -> Statements:
    """The parser's quads, each with its position."""
    edges: list[tuple[object, ...]] = []
    literals: list[tuple[object, ...]] = []
    with_blanks: list[tuple[object, ...]] = []
    for position, quad in quads:
        subject, object_ = quad.subject, quad.object
        if isinstance(subject, ox.Triple) or isinstance(object_, ox.Triple):
            sink.warn(f"{name}: statements about other statements are left out.")
            continue
        language = datatype = None
        if isinstance(object_, ox.Literal):
            language, datatype = object_.language or "", object_.datatype.value
            datatype = "" if language or datatype == f"{XSD}string" else datatype
        has_blank = isinstance(subject, ox.BlankNode) or isinstance(object_, ox.BlankNode)
        rows = with_blanks if has_blank else edges if language is None else literals
        rows.append((position, _term(subject), quad.predicate.value, _term(object_), language, datatype))
    return Statements(
        *(_without_long_values(_as_table(rows), sink, name) for rows in (edges, literals, with_blanks))
    )


def _without_long_values(table: pa.Table, sink: Sink, name: str) -> pa.Table:
    if not has_long_value(table):
        return table
    is_long = pc.greater(pc.binary_length(table["object"]), MAX_VALUE_BYTES)
    for subject in table["subject"].filter(is_long).to_pylist():
        sink.bad_line(name, f"a value of {subject[:200]} is {TOO_LONG}")
    return table.filter(pc.invert(is_long))


def _term(term: ox.NamedNode | ox.BlankNode | ox.Literal) -> str:
    if isinstance(term, ox.BlankNode):
        return f"_:{term.value}"
    return term.value if isinstance(term, ox.Literal) else term.value or "<>"


def _as_table(rows: list[tuple[object, ...]]) -> pa.Table:
    return pa.table(list(map(list, zip(*rows, strict=True))), SCHEMA) if rows else SCHEMA.empty_table()


def stage_statements(batches: Iterable[Statements], sink: Sink, file_number: int) -> None:
    """Those with blank nodes wait for `stage_blanks`, which needs all of their file."""
    for edges, literals, with_blanks in batches:
        sink.insert(edges, "INSERT INTO edges SELECT subject, predicate, object FROM batch")
        if literals.num_rows:
            sink.insert(literals, "CREATE TEMP TABLE literals AS FROM batch")
            stage_literals(sink)
        sink.insert(
            with_blanks, "INSERT INTO with_blanks BY NAME SELECT ? AS file, * FROM batch", [file_number]
        )


def stage_blanks(sink: Sink) -> None:
    """Number the blank nodes by their first appearance. Their labels mean nothing outside their file."""
    if not sink.column("FROM with_blanks LIMIT 1"):
        return
    sink.execute(
        """
        CREATE TEMP TABLE numbered AS
        WITH appearances AS (
            SELECT file, subject AS label, 2 * position AS place FROM with_blanks
            WHERE starts_with(subject, '_:')
            UNION ALL
            SELECT file, object, 2 * position + 1 FROM with_blanks
            WHERE starts_with(object, '_:') AND language IS NULL
        ), blanks AS (
            SELECT file, label,
                '_:f' || file || 'b' || row_number() OVER (PARTITION BY file ORDER BY min(place)) AS id
            FROM appearances GROUP BY file, label
        )
        SELECT coalesce(subjects.id, subject) AS subject, predicate, language, datatype,
            CASE WHEN language IS NULL THEN coalesce(objects.id, object) ELSE object END AS object
        FROM with_blanks
        LEFT JOIN blanks AS subjects ON subjects.label = subject AND subjects.file = with_blanks.file
        LEFT JOIN blanks AS objects ON objects.label = object AND objects.file = with_blanks.file;

        INSERT INTO edges SELECT subject, predicate, object FROM numbered WHERE language IS NULL;
        CREATE TEMP TABLE literals AS FROM numbered WHERE language IS NOT NULL;
        DROP TABLE numbered;
        DELETE FROM with_blanks"""
    )
    stage_literals(sink)

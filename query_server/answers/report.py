"""The query behind a whole report, with a note on the rows in which its result differs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gqbe.requests import TableRequest
from gqbe.results import Row, TableResult
from query_server.answers.presenting import present
from query_server.infer.report.reading import Reading
from query_server.infer.report.whole import recover
from query_server.schema.catalog import Catalog

_MOST_NAMED = 5
_SURE = 0.5


def report(catalog: Catalog, request: TableRequest) -> TableResult:
    reading, confidence = recover(catalog, request)
    catalog.reader.end_stage("search")
    result = present(catalog, reading.relation, request)
    return replace(
        result, confidence=round(confidence, 4), notes=(*_notes(reading, confidence), *result.notes)
    )


def _notes(reading: Reading, confidence: float) -> Iterator[str]:
    missing, extra = reading.difference
    if len(missing) or len(extra):
        yield "No query was found that gives exactly these rows. This is the nearest."
    elif confidence < _SURE:
        yield "This query gives exactly these rows, but that may be chance. Check it, or say what they are."
    if len(missing):
        rows = [reading.draft.given.rows[each] for each in missing[:_MOST_NAMED].tolist()]
        yield f"It lacks {_named(rows, len(missing), 'of the given rows', 'of the given rows')}"
    if len(extra):
        cells = [each.spelt() for each in reading.frame.take(extra[:_MOST_NAMED]).columns.values()]
        texts = [[[*each.texts, ""][place] for place in each.places.tolist()] for each in cells]
        rows = list(zip(*texts, strict=True))
        yield f"It has {_named(rows, len(extra), 'row that was not given', 'rows that were not given')}"


def _named(rows: Sequence[Row], count: int, one: str, several: str) -> str:
    more = f" and {count - len(rows):,} more" * (count > len(rows))
    named = ", ".join(f"({', '.join(row)})" for row in rows)
    return f"{count:,} {one if count == 1 else several}: {named}{more}."

"""Finds the table among the cells of a report: its header and its rows, without titles and totals."""

import math
import re
from collections.abc import Collection, Sequence
from itertools import dropwhile, takewhile

from gqbe.errors import InvalidRequestError
from gqbe.requests import UNKNOWN, ReportRequest
from gqbe.results import ReportResult, Row
from gqbe_common.text.folding import fold
from gqbe_common.written.marks import TOTAL, is_missing
from query_server.cluster.reader import GraphReader
from query_server.infer.readings import read_cells
from query_server.infer.report.layout import without_subtotals
from query_server.language.english import singular, words
from query_server.resolve.literals import number_spans
from query_server.schema.catalog import Catalog

_NUMERAL = re.compile(r"[\W\d]*\d[\W\d]*")
_TOTAL = re.compile(f"(?i)({TOTAL}):?")
# What spreadsheets write into a pivot table.
_GRAND_TOTAL = re.compile(r"(?i)grand totals?:?|total result|gesamtergebnis|total (général|general)")
_NO_TITLE = re.compile(r"(?i)(row|column) labels|(zeilen|spalten)beschriftungen")
_NO_VALUE = re.compile(r"(?i)\((blank|empty|leer)\)")


def report(reader: GraphReader, request: ReportRequest) -> ReportResult:
    rows = _table_among([tuple(cell.strip() for cell in row) for row in request.rows])
    known = _known_cells(reader, (*rows[0], _label(rows[-1])))
    header = rows.pop(0) if _starts_with_header(Catalog(reader), rows, known) else ()
    notes = []
    if len(rows) > 1 and _ends_with_total(rows, known):
        notes.append(f"The row {_label(rows.pop())!r} is left out, since it totals the others.")
        rows = without_subtotals(rows)
    columns = [place for place, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    if header:
        if len(columns) > 2 and _GRAND_TOTAL.fullmatch(header[columns[-1]]):
            notes.append(f"The column {header[columns.pop()]!r} is left out, since it totals the others.")
        columns = [place for place in columns if header[place] or not _numbers_the_rows(rows, place)]
    return ReportResult(
        tuple(_blanked(header[place], _NO_TITLE) for place in columns if header),
        tuple(tuple(_blanked(row[place], _NO_VALUE) for place in columns) for row in rows),
        tuple(notes),
    )


def _table_among(cells: Sequence[Row]) -> list[Row]:
    """Without the titles above it, the remarks below it, and the empty columns on its left."""
    rows = list(cells[_count_titles(cells) :])
    while rows and not any(rows[-1]):
        rows.pop()
    # A remark has one cell, and an empty row sets it apart.
    last_wide = max((line for line, row in enumerate(rows) if sum(map(bool, row)) > 1), default=len(rows))
    end = next((line for line in range(last_wide, len(rows)) if not any(rows[line])), len(rows))
    rows = list(filter(any, rows[:end]))
    if not rows:
        raise InvalidRequestError("The table has no rows.")
    _check_widths(rows)
    left = min(row.index(_label(row)) for row in rows)
    return [row[left:] for row in rows]


def _count_titles(rows: Sequence[Row]) -> int:
    """Titles have one cell, or are short and set apart by an empty row, or stand over a pivot's header."""
    for line, row in enumerate(rows):
        if (cells := list(filter(None, row)))[1:] and _GRAND_TOTAL.fullmatch(cells[-1]):
            return line
    filled = [sum(map(bool, row)) for row in rows]
    # A pivot table's filters stand above it, each as a field and its value.
    gap = filled.index(0) if 0 in filled else 0
    pivot = list(takewhile(any, dropwhile(lambda row: not any(row), rows[gap:])))
    if set(filled[:gap]) == {2} and pivot[2:] and _GRAND_TOTAL.fullmatch(_label(pivot[-1])):
        return gap + _count_titles(rows[gap:])
    first_full = filled.index(max(filled)) if rows else 0
    start = max((line + 1 for line in range(first_full) if not filled[line]), default=0)
    return next((line for line in range(start, first_full) if filled[line] > 1), first_full)


def _check_widths(rows: Sequence[Row]) -> None:
    widths = [len(row) for row in rows]
    usual = max(dict.fromkeys(widths), key=widths.count)
    for number, row in enumerate(rows, 1):
        if len(row) != usual:
            raise InvalidRequestError(
                f"Row {number}, {' | '.join(row)!r:.100}, has {len(row)} cell{'s' * (len(row) != 1)}, but "
                f"row {widths.index(usual) + 1} has {usual}. Give every row the same columns."
            )


def _known_cells(reader: GraphReader, texts: Row) -> set[str]:
    """Those that name an entity or a value."""
    (cells,) = reader.run(read_cells(reader, [tuple(filter(None, texts))], ())).rows
    return {cell.text for cell in cells if cell.fits or cell.values}


def _starts_with_header(catalog: Catalog, rows: Sequence[Row], known: Collection[str]) -> bool:
    """Titles are no numbers, and the graph knows them only as the names of types, attributes or labels."""
    first, *rest = rows
    if not rest or UNKNOWN in first:
        return False
    if any(_GRAND_TOTAL.fullmatch(cell) or _NO_TITLE.fullmatch(cell) for cell in first):
        return True
    names = {_plain(name) for name in (*catalog.tables, *catalog.info.label_names)}
    values = [cell for cell in first if cell in known and _plain(cell) not in names]
    if first[0] in values:
        return False
    # Values, such as years or regions, head the columns of a cross-tab.
    if any(map(_NUMERAL.fullmatch, first)):
        return len(first) > 2 and (not first[0] or _plain(first[0]) in names)
    return all(
        all(_NUMERAL.fullmatch(cell) or is_missing(cell) for cell in below if cell)
        for title, *below in zip(*rows, strict=True)
        if title in values
    )


def _ends_with_total(rows: Sequence[Row], known: Collection[str]) -> bool:
    """A firm may be called Total, and then a number must bear the label out."""
    label = _label(rows[-1])
    if not _TOTAL.fullmatch(label):
        return bool(_GRAND_TOTAL.fullmatch(label))
    columns = ([_number(cell) for cell in cells] for cells in zip(*rows, strict=True))
    return label not in known or any(
        last and math.isclose(last, sum(others), rel_tol=1e-3) for *others, last in columns
    )


def _numbers_the_rows(rows: Sequence[Row], column: int) -> bool:
    return any(all(row[column] == str(n) for n, row in enumerate(rows, first)) for first in (0, 1))


def _label(row: Row) -> str:
    return next(filter(None, row))


def _plain(name: str) -> str:
    return singular(fold(words(name)))


def _number(cell: str) -> float:
    return next((span.low for span in number_spans(cell)), 0.0)


def _blanked(cell: str, placeholder: re.Pattern[str]) -> str:
    return "" if placeholder.fullmatch(cell) else cell

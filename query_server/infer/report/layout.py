"""The plain rows that a pivot table stands for, without its subtotals and with each label on every row."""

import itertools
import re
from collections.abc import Sequence

from gqbe.results import Row
from gqbe_common.written.marks import TOTAL
from query_server.resolve.literals import number_spans

_TOTAL = re.compile(f"(?i)({TOTAL}|overall totals?):?")
_SUBTOTAL = re.compile(r"(?i)(.+) (?:(?:sub)?total|result)|(?:sub)?total (.+)")
_LEAST_TELLING = 100


def plain_rows(rows: Sequence[Row]) -> list[Row]:
    """A compact pivot table, which has two kinds of label in its first column, gains a column."""
    kept = [row for row in rows if not any(_TOTAL.fullmatch(cell.strip()) for cell in row[:-1])]
    kept = without_subtotals(kept or rows)
    return next(filter(None, (_unnested(kept, column) for column in range(1, len(kept[0])))), kept)


def without_subtotals(rows: Sequence[Row]) -> list[Row]:
    """A pivot table names an outer group only in its first row, and may end it with "West Total"."""
    labels = {cell.strip() for row in rows for cell in row[:-1]}

    def is_subtotal(cell: str) -> bool:
        match = _SUBTOTAL.fullmatch(cell.strip())
        return match is not None and (match[1] or match[2]) in labels

    return _filled_down([row for row in rows if not any(map(is_subtotal, row[:-1]))])


def _filled_down(rows: list[Row]) -> list[Row]:
    """A label is left out only where all labels before it are, and never stands twice in a row."""
    filled = [list(rows[0])]
    for above, row in itertools.pairwise(rows):
        blanks = next((place for place, cell in enumerate(row) if cell.strip()), len(row))
        if blanks >= len(row) - 1 or (not blanks and row[0] == above[0]) or not all(filled[-1][:blanks]):
            return rows
        filled.append([*filled[-1][:blanks], *row[blanks:]])
    return list(map(tuple, filled))


def _unnested(rows: list[Row], column: int) -> list[Row]:
    """In this column, an outer label has the sum of the rows under it, or no number. Or else it is empty."""
    spans = [number_spans(row[column])[:1] for row in rows]
    found: list[Row] = []
    outer = 0
    while outer < len(rows):
        low = high = 0.0
        end = outer + 1
        while end < len(rows) and spans[end]:
            low, high, end = low + spans[end][0].rounded_low, high + spans[end][0].rounded_high, end + 1
            if spans[outer] and low < spans[outer][0].rounded_high and spans[outer][0].rounded_low < high:
                break
        else:
            if spans[outer] or end == outer + 1:
                return []
        found += [(rows[outer][0], *row) for row in rows[outer + 1 : end]]
        outer = end
    # Small whole numbers add up to each other by chance.
    is_telling = any(
        each and each[0].rounded_high > _LEAST_TELLING * (each[0].rounded_high - each[0].low)
        for each in spans
    )
    return found if is_telling and len(rows) - 1 > len(found) > len(rows) / 2 else []

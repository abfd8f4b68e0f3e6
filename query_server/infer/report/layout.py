"""The plain rows that a pivot table stands for, without its subtotals and with each label on every row."""

import itertools
import re
from collections.abc import Sequence

from gqbe.results import Row
from query_server.resolve.literals import number_spans

_TOTAL = re.compile(
    r"(?:(?:grand|sub|overall) ?)?totals?:?|(?P<of>.+) (?:sub)?total|(?:sub)?total (?P<after>.+)",
    re.IGNORECASE,
)
_LEAST_TELLING = 100


def plain_rows(rows: Sequence[Row]) -> list[Row]:
    """A compact pivot table, which has two kinds of label in its first column, gains a column."""
    labels = {cell.strip() for row in rows for cell in row[:-1]}
    kept = [row for row in rows if not any(_is_total(cell.strip(), labels) for cell in row[:-1])]
    return _unnested(kept) or _filled_down(kept) if kept else list(rows)


def _is_total(cell: str, labels: set[str]) -> bool:
    match = _TOTAL.fullmatch(cell)
    return bool(match) and all(each in labels for each in match.groups() if each)  # type: ignore[union-attr]


def _filled_down(rows: list[Row]) -> list[Row]:
    """A label is left out only where all labels before it are, and never stands twice in a row."""
    filled = [list(rows[0])]
    for above, row in itertools.pairwise(rows):
        blanks = next((place for place, cell in enumerate(row) if cell.strip()), len(row))
        if blanks >= len(row) - 1 or (not blanks and row[0] == above[0]) or not all(filled[-1][:blanks]):
            return rows
        filled.append([*filled[-1][:blanks], *row[blanks:]])
    return list(map(tuple, filled))


def _unnested(rows: list[Row]) -> list[Row]:
    """An outer label has the sum of the rows under it, or no number. Empty if the rows are not like that."""
    spans = [number_spans(row[-1])[:1] for row in rows]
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
    return found if is_telling and len(rows[0]) > 1 and len(rows) - 1 > len(found) > len(rows) / 2 else []

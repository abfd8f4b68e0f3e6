"""Cuts a table to fill into calls of a size that a server takes, and joins their results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gqbe.errors import InvalidRequestError
from gqbe.requests import Row
from gqbe.results import Cell, FilledRow, FillResult, Stage, Stats

MAX_EXAMPLES = 1000
MAX_ROWS = 10_000
# Examples and rows together stay within a server's 4 MiB, even at four bytes a character.
MAX_CHARACTERS = 400_000


def split_table(table: Sequence[Row]) -> tuple[tuple[Row, ...], tuple[Row, ...]]:
    """The rows to learn from, spread evenly over the table, and the rows to complete."""
    full = list(dict.fromkeys(row for row in table if all(row)))
    if not full:
        raise InvalidRequestError("No row is full, so there is nothing to learn from. Complete a row or two.")
    count = max(1, min(len(full), MAX_EXAMPLES, len(full) * MAX_CHARACTERS // max(1, sum(map(_size, full)))))
    examples = tuple(full[i * len(full) // count] for i in range(count))
    return examples, tuple(filter(_is_partial, table))


def restore_table(table: Sequence[Row], result: FillResult) -> FillResult:
    """Put the completed rows back among the others."""
    completed = iter(result.rows)
    rows = (next(completed) if _is_partial(row) else FilledRow(tuple(map(Cell, row))) for row in table)
    return replace(result, rows=tuple(rows))


def cut(rows: tuple[Row, ...]) -> Iterator[tuple[Row, ...]]:
    start = characters = 0
    for position, size in enumerate(map(_size, rows)):
        if position > start and (position - start == MAX_ROWS or characters + size > MAX_CHARACTERS):
            yield rows[start:position]
            start, characters = position, 0
        characters += size
    yield rows[start:]


def join(parts: Sequence[FillResult]) -> FillResult:
    if len(parts) == 1:
        return parts[0]
    return FillResult(
        rows=tuple(row for part in parts for row in part.rows),
        understood=tuple(dict.fromkeys(sentence for part in parts for sentence in part.understood)),
        exact=all(part.exact for part in parts),
        inexact_reason=next((part.inexact_reason for part in parts if not part.exact), ""),
        stats=_total([part.stats for part in parts]),
    )


def _total(stats: Sequence[Stats]) -> Stats:
    stages: dict[str, float] = {}
    for name, milliseconds in (stage for each in stats for stage in each.stages):
        stages[name] = stages.get(name, 0.0) + milliseconds
    counts = map(sum, zip(*(each[:-1] for each in stats), strict=True))
    return Stats._make([*counts, tuple(map(Stage._make, stages.items()))])


def _is_partial(row: Row) -> bool:
    return any(row) and not all(row)


def _size(row: Row) -> int:
    return sum(map(len, row)) + len(row)

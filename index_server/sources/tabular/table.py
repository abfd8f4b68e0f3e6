"""What every table offers, be it text, Parquet or a data frame."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.written.marks import TOTAL
from index_server.sources.dialect import PADDING, Dialect
from index_server.sources.options import MAX_VALUE_BYTES, TOO_LONG
from index_server.sources.sink import Sink

Row = list[str]

LINE = "line"
"""The column of a batch that numbers its rows. The others are `c0`, `c1` and so on, by position."""
LIST_SEPARATOR = "\x1f"
"""Stands between the items of a list in a cell."""

_AMOUNT = re.compile(r"\W*\d[\d\W]*")


class Batch(NamedTuple):
    cells: pa.Table
    """Trimmed text, which is empty where a value is missing."""
    faults: dict[int, str]
    """The lines that could not be read, and why."""
    padded: Collection[str] = ()
    """The columns in which trimming changed a cell."""


@dataclass(frozen=True)
class Body:
    """Where a table's data lies."""

    header: Row | None
    width: int
    """The table's columns, without the empty ones that spreadsheets leave at the right."""
    rows_above: int


class Table(Protocol):
    name: str
    """What messages call the table."""
    unit: str
    """What messages call a row."""
    rows: list[Row]
    """The first rows, with any title and header."""
    dialect: Dialect
    types: list[pa.DataType] | None
    """The columns' types, in a format that has them. Such a table's first row is always a header."""

    def batches(self, body: Body, columns: Sequence[int], ids: Collection[int]) -> Iterator[Batch]:
        """At least the cells of `columns`. Those in `ids` hold ids or labels."""


def as_batch(columns: dict[int, pa.Array], lines: Sequence[int] | np.ndarray) -> Batch:
    padded = set[str]()
    texts = {f"c{place}": trim(each, f"c{place}", padded) for place, each in columns.items()}
    padded.update(name for name, each in texts.items() if pc.any(pc.equal(each, "")).as_py())
    cells = {name: each.fill_null("") for name, each in texts.items()}
    return Batch(pa.table(cells | {LINE: np.asarray(lines, np.int64)}), {}, padded)


def trim(texts: pa.Array, name: str, padded: set[str]) -> pa.Array:
    """`padded` gains the column's name if this changes a cell."""
    trimmed = pc.utf8_trim(texts, PADDING)
    if not trimmed.equals(texts):
        padded.add(name)
    return trimmed


def good_rows(batch: Batch, required: dict[int, str], sink: Sink, place: str) -> pa.Table:
    """Leave out empty rows, and report bad ones. `required` names the columns that may not be empty."""
    cells, faults = batch.cells, dict(batch.faults)
    lengths = {name: pc.binary_length(cells[name]).to_numpy() for name in cells.column_names if name != LINE}
    longest = np.maximum.reduce(list(lengths.values()))
    tests = {f"the {role} is empty": lengths[f"c{column}"] == 0 for column, role in required.items()}
    tests[f"a value is {TOO_LONG}"] = longest > MAX_VALUE_BYTES
    is_bad = np.logical_or.reduce(list(tests.values()))
    for row in np.flatnonzero(is_bad & (longest > 0)):
        faults[cells[LINE][row].as_py()] = next(cause for cause, fails in tests.items() if fails[row])
    for line, cause in sorted(faults.items()):
        sink.bad_line(f"{place} {line}", cause)
    is_good = ~is_bad & (longest > 0)
    return cells if is_good.all() else cells.filter(is_good)


def without_total_row(batches: Iterable[pa.Table], name: str, sink: Sink) -> Iterator[pa.Table]:
    """A spreadsheet's last row may add up the others. It has only numbers, and some cell is empty."""
    last = None
    for batch in batches:
        if batch.num_rows:
            yield from [last] if last else []
            last = batch
    if last:
        cells = [last[column][-1].as_py() for column in last.column_names if column != LINE]
        first, *others = filter(None, cells)
        if re.fullmatch(f"(?i)({TOTAL}):?", first) and not all(cells) and all(map(_AMOUNT.fullmatch, others)):
            sink.warn(f"{name}: the last row is taken for a total, and is left out.")
            last = last[:-1]
        yield last


def without_empty_end(row: Row) -> Row:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]

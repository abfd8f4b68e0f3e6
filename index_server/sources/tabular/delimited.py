"""Has Arrow cut a text table's rows into cells, and sets aside those that are no data."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from index_server.sources.blocks import is_utf8
from index_server.sources.dialect import PADDING
from index_server.sources.tabular.records import Records
from index_server.sources.tabular.table import LINE, Batch, Body, trim

_SEPARATOR_NAMES = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar", " ": "space"}


def split_cells(records: Records, separator: str, body: Body, wrong_encoding: str) -> Batch:
    faults = dict(records.faults)
    if _may_be_binary(_bytes_of(records.texts).to_pybytes()):
        is_text = np.array([_is_text(row, separator) for row in records.texts.to_pylist()], bool)
        faults |= dict.fromkeys(records.lines[~is_text].tolist(), wrong_encoding)
        records = records._replace(texts=records.texts.filter(is_text), lines=records.lines[is_text])

    names = [*(f"c{column}" for column in range(body.width)), LINE]
    tables = [pa.table([pa.array([], pa.string())] * body.width + [pa.array([], pa.int64())], names)]
    padded = set[str]()
    for table in _parse(records, separator, body.width, padded):
        width = table.num_columns - 1
        if width != body.width:
            is_misfit = _has_text(table.columns[body.width if width > body.width else 0 : width])
            is_remark = pc.match_substring_regex(table["c0"], "^(#|```)" if width == 1 else "^[#%] ")
            kind = _SEPARATOR_NAMES.get(separator, separator)
            lines = table[LINE].filter(pc.and_not(is_misfit, is_remark)).to_pylist()
            faults |= dict.fromkeys(lines, f"expected {body.width} {kind}-separated cells, but found {width}")
            table = table.filter(pc.invert(is_misfit))
        if width >= body.width:
            tables.append(table.select(names))
    cells = pa.concat_tables(tables)
    if separator == "|" and body.width > 1:  # Markdown has a rule under its header.
        cells = cells.filter(pc.invert(pc.match_substring_regex(cells["c1"], "^:?---+:?$")))
    cells = cells.sort_by(LINE) if len(tables) > 2 else cells
    return Batch(_without_asides(cells, body.header), faults, padded)


def _parse(records: Records, separator: str, width: int, padded: set[str]) -> Iterator[pa.Table]:
    """A table for each number of cells that rows have."""
    if not len(records.texts):
        return
    other_widths = defaultdict(list)

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        other_widths[row.actual_columns].append(row.number - 1)
        return "skip"

    names, data = [f"c{column}" for column in range(width)], _bytes_of(records.texts)
    table = pyarrow.csv.read_csv(
        data,
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=data.size + 1),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char=records.is_quoted and '"',
            newlines_in_values=records.is_quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    lines = np.delete(records.lines, np.array([row for rows in other_widths.values() for row in rows], int))
    yield pa.table([*(trim(table[name], name, padded) for name in names), lines], [*names, LINE])
    for other, rows in other_widths.items():
        yield from _parse(
            records._replace(texts=records.texts.take(rows), lines=records.lines[rows]),
            separator,
            other,
            padded,
        )


def _bytes_of(texts: pa.Array) -> pa.Buffer:
    _, offsets, data = texts.buffers()
    return data[: np.frombuffer(offsets, np.int32)[len(texts)]] if len(texts) else pa.py_buffer(b"")


def _may_be_binary(data: bytes) -> bool:
    return b"\0" in data or not is_utf8(data)


def _is_text(row: bytes, separator: str) -> bool:
    """NULs may pad a cell. Within one, they betray UTF-16."""
    return is_utf8(row) and not any("\0" in cell.strip(PADDING) for cell in row.decode().split(separator))


def _has_text(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    return reduce(pc.or_, (pc.not_equal(cells, "") for cells in columns))


def _without_asides(table: pa.Table, header: list[str] | None) -> pa.Table:
    """Joining files leaves their headers among the rows, and a spreadsheet pads a comment with cells."""
    first, *others = table.columns[:-1]
    is_aside = pc.starts_with(first, "# ")
    if others and pc.any(is_aside).as_py():
        is_aside = pc.and_not(is_aside, _has_text(others))
    if header:
        is_aside = pc.or_(is_aside, reduce(pc.and_, map(pc.equal, table.columns, header)))
    return table.filter(pc.invert(is_aside)) if pc.any(is_aside).as_py() else table

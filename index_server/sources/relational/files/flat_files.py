"""A text table or a Parquet file. It is streamed, unless it is small and laid out like a sheet."""

import csv
import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.origins import PartOrigin
from index_server.sources.dialect import Dialect
from index_server.sources.formats import detect_format
from index_server.sources.relational.files.part import Part, grid_parts, grouping_columns, region_warnings
from index_server.sources.sink import Sink
from index_server.sources.source import Source
from index_server.sources.tabular.notations import is_value
from index_server.sources.tabular.reader import open_table
from index_server.sources.tabular.regions import NOTE, Grid, Region
from index_server.sources.tabular.start import as_grid, body_of
from index_server.sources.tabular.table import LINE, LIST_SEPARATOR, Body, Row, Table, good_rows
from index_server.sources.tabular.text import TextTable

_LARGEST_SHEET = 1 << 20
"""In bytes. A larger file is one table."""


def flat_parts(path: Path, sink: Sink) -> list[Part]:
    with _open(path, sink) as (source, table):
        whole = Part(path, table.name, [], lambda: iter(()), PartOrigin(path.name), types=table.types)
        if table.types is not None:
            body = Body(table.rows[0], len(table.types), 1)
            return [_streamed(replace(whole, is_laid_out=False), table, body, sink)]
        whole.origin = PartOrigin(path.name, separator=table.dialect.separator)
        rows = _all_rows(source, table.dialect) if isinstance(table, TextTable) else None
    grid = as_grid(rows or table.rows, table.dialect)
    regions = grid.regions() if rows else list(filter(None, [grid.only_region()]))
    if rows and regions and (len(regions) > 1 or _is_like_a_sheet(rows, grid, regions[0], table.dialect)):
        return grid_parts(grid, regions, whole, table.unit)
    if not regions:
        return [whole]
    whole.warnings += region_warnings(grid, regions[0], table.name, table.unit)
    first_rows = [grid.row(regions[0].body, line) for line in grid.lines(regions[0].body)]
    if not rows and grouping_columns(regions[0].header, first_rows):
        whole.warnings.append(
            f"{table.name}: the column {regions[0].header[0]!r} seems to name each group only in its first "
            "row. In a file this large its empty cells stay empty, so fill them or save it as .xlsx."
        )
    return [_streamed(whole, table, body_of(regions[0], rows or table.rows, table.dialect), sink)]


@contextmanager
def _open(path: Path, sink: Sink) -> Iterator[tuple[Source, Table]]:
    with (
        closing(Source(path, sink.options.encoding)) as source,
        open_table(source, detect_format(source, None), sink, spaces_separate=False) as table,
    ):
        yield source, table


def _all_rows(source: Source, dialect: Dialect) -> list[Row] | None:
    """The row that starts on each line. A file with a fault is left to the reader that can name its line."""
    if len(source.head) > _LARGEST_SHEET:
        return None
    try:
        lines = io.StringIO(source.head.decode(source.encoding).removeprefix("\ufeff"), newline=None)
        rows: list[Row] = []
        for row in dialect.split(lines):
            rows += [row, *[[]] * sum(cell.count("\n") for cell in row)]
    except (UnicodeError, csv.Error):
        return None
    return rows


def _is_like_a_sheet(rows: list[Row], grid: Grid, region: Region, dialect: Dialect) -> bool:
    lines = grid.lines(region.body)
    if any(len(rows[line]) != dialect.width for line in lines):
        return _has_short_notes(rows, region, dialect)
    return bool(grouping_columns(region.header, [grid.row(region.body, line) for line in lines]))


def _has_short_notes(rows: list[Row], region: Region, dialect: Dialect) -> bool:
    """Whether the only lines with too few or too many cells are texts under the table."""
    lines = range(region.body.top, len(rows))
    odd = [line for line in lines if len(rows[line]) != dialect.width and not dialect.is_remark(rows[line])]
    if not odd or any(len(row) == dialect.width and all(row) for row in rows[odd[0] :]):
        return False
    is_apart = not any(rows[odd[0] - 1]) or NOTE.match(rows[odd[0]][0])
    return bool(is_apart) and not any(is_value(rows[line][0]) for line in odd)


def _with_plain_lists(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Few columns have lists, and looking at their bytes is far faster than replacing."""
    texts = (chunk.buffers()[2] for chunk in cells.chunks)
    has_lists = any(LIST_SEPARATOR.encode() in text.to_pybytes() for text in texts if text)
    return pc.replace_substring(cells, LIST_SEPARATOR, "; ") if has_lists else cells


def _streamed(whole: Part, table: Table, body: Body, sink: Sink) -> Part:
    padded = set[str]()

    def batches() -> Iterator[pa.Table]:
        with _open(whole.path, sink) as (_, again):
            for batch in again.batches(body, range(body.width), ()):
                padded.update(batch.padded)
                cells = good_rows(batch, {}, sink, f"{again.name}, {again.unit}")
                names = [f"c{place}" for place in range(body.width)]
                columns = (_with_plain_lists(cells[name]) for name in names)
                yield pa.table([*columns, cells[LINE]], [*names, LINE])

    return replace(
        whole,
        header=body.header or [""] * body.width,
        batches=batches,
        padded=padded,
        origin=replace(whole.origin, first_row=body.rows_above + 1),
        sample=[row[: body.width] for row in table.rows[body.rows_above :] if len(row) >= body.width],
    )

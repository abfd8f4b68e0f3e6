"""The rows that one file, one sheet, or one region of either gives to a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from gqbe_common.origins import PartOrigin
from index_server.sources.sink import BATCH_ROWS, text_table
from index_server.sources.tabular.notations import TYPED
from index_server.sources.tabular.regions import Grid, Region
from index_server.sources.tabular.spool import Batches
from index_server.sources.tabular.table import Row, as_batch

_MOST_QUOTED = 5


@dataclass
class Part:
    path: Path
    place: str
    """What messages call it."""
    header: Row
    batches: Batches
    """As `Batch.cells`, with a column for each cell of the header and no empty row."""
    origin: PartOrigin
    sample: list[Row] = field(default_factory=list)
    """The first rows."""
    types: list[pa.DataType] | None = None
    """The columns' types, in a format that declares them."""
    is_laid_out: bool = True
    """People may have put totals and notes among its rows."""
    inner_name: str = ""
    """Its name within the file, as a sheet has one."""
    section: str = ""
    """The heading that tells it from other parts of its sheet that have the same header."""
    aside_name: str = ""
    """For a lesser table beside the main one of its sheet, its title or its number."""
    hidden_columns: list[int] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """They are given only if the table is read."""


def grid_parts(grid: Grid, regions: Sequence[Region], whole: Part, unit: str) -> list[Part]:
    """A part for each region. `whole` has what they share."""
    sizes: dict[tuple[str, ...], int] = {}
    for region in regions:
        size = len(grid.lines(region.body)) * len(region.header)
        sizes[tuple(region.header)] = sizes.get(tuple(region.header), 0) + size
    headers = [tuple(region.header) for region in regions]
    main, *others = sorted(sizes, key=lambda header: -sizes[header]) or [()]
    parts = []
    for region, header in zip(regions, headers, strict=True):
        part = _grid_part(grid, region, whole)
        part.warnings += region_warnings(grid, region, whole.place, unit)
        titles = {each.title for each in regions if tuple(each.header) == header}
        part.section = region.title if len(titles) > 1 else ""
        if header != main:
            part.aside_name = (len(titles) == 1 and region.title) or str(others.index(header) + 2)
        parts.append(part)
    return parts


def _grid_part(grid: Grid, region: Region, whole: Part) -> Part:
    body = region.body
    # A printed report repeats its header on each page.
    found = {line: row for line in grid.lines(body) if (row := grid.row(body, line)) != region.header}
    lines, rows = [line + 1 for line in found], list(found.values())
    cells = as_batch(dict(enumerate(text_table(rows, region.header).columns)), lines).cells

    def batches() -> Iterator[pa.Table]:
        return (cells[start : start + BATCH_ROWS] for start in range(0, len(cells), BATCH_ROWS))

    last_row = 0 if body.bottom == len(grid.rows) else body.bottom
    return replace(
        whole,
        header=region.header,
        batches=batches,
        origin=replace(whole.origin, first_column=body.left + 1, first_row=body.top + 1, last_row=last_row),
        sample=rows[:200],
        hidden_columns=[each - body.left for each in whole.hidden_columns if body.left <= each < body.right],
        warnings=list(whole.warnings),
    )


def region_warnings(grid: Grid, region: Region, place: str, unit: str) -> list[str]:
    skipped = {line + 1: grid.rows[line] for line in region.skipped}
    warnings = [f"{place}: skipped above the table: {quote_rows(skipped, unit)}."] if skipped else []
    if not region.has_header:
        warnings.append(
            f"{place}: {unit} {region.body.top + 1} holds values, so the table is taken to have no header. "
            "Put one above it to name the columns."
        )
    return warnings


def quote_rows(rows: dict[int, Row], unit: str) -> str:
    """Such as `row 7 ('Total')`."""
    texts = {line: next(filter(None, row), "").removeprefix(TYPED) for line, row in rows.items()}
    quoted = [f"{unit} {line} ({text[:40]!r})" for line, text in texts.items()]
    more = f" and {len(quoted) - _MOST_QUOTED:,} more" * (len(quoted) > _MOST_QUOTED)
    return ", ".join(quoted[:_MOST_QUOTED]) + more

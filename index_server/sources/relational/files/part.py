"""The rows that one file, one sheet, or one region of either gives to a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from gqbe_common.origins import PartOrigin
from gqbe_common.written.marks import TOTAL
from index_server.sources.sink import BATCH_ROWS, text_table
from index_server.sources.tabular.notations import TYPED
from index_server.sources.tabular.regions import Grid, Region
from index_server.sources.tabular.spool import Batches
from index_server.sources.tabular.table import Row, as_batch

_MOST_QUOTED = 5
_MOST_LABELLED = 0.6
_OPTIONAL = re.compile(r"(?i)^$|note|remark|comment|nick|alias|title|flag|status|\bid\b|_id|code|mail|phone")
"""Such a column may be empty for its own reasons."""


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
    padded: set[str] | None = None
    """The columns of the batches read so far whose cells had to be trimmed. None if any may have been."""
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
    grouping = grouping_columns(region.header, rows)
    for place in grouping:
        _fill_down(rows, place)
    cells = as_batch(dict(enumerate(text_table(rows, region.header).columns)), lines).cells

    def batches() -> Iterator[pa.Table]:
        return (cells[start : start + BATCH_ROWS] for start in range(0, len(cells), BATCH_ROWS))

    last_row = 0 if body.bottom == len(grid.rows) else body.bottom
    return replace(
        whole,
        header=region.header,
        batches=batches,
        origin=replace(
            whole.origin,
            first_column=body.left + 1,
            first_row=body.top + 1,
            last_row=last_row,
            filled_down=len(grouping),
        ),
        sample=rows[:200],
        hidden_columns=[each - body.left for each in whole.hidden_columns if body.left <= each < body.right],
        warnings=[
            *whole.warnings,
            *(
                f"{whole.place}: the column {region.header[place]!r} names each group only in its first row, "
                "so an empty cell there is read as the one above it."
                for place in grouping
            ),
        ],
    )


def grouping_columns(header: Row, rows: Sequence[Row]) -> range:
    """The first columns, if they give each label only once, as a pivot table does."""
    count, rows = 0, [row for row in rows if sum(map(bool, row)) > 1 and not _names_total(row)]
    while count < len(header) - 1 and rows and not _OPTIONAL.search(header[count]):
        labels = [tuple(row[: count + 1]) for row in rows if row[count]]
        is_grouped = rows[0][count] and 1 < len(labels) <= _MOST_LABELLED * len(rows)
        is_once = count or len(set(labels)) == len(labels)
        if not (is_grouped and is_once and all(row[count] for row in rows if any(row[:count]))):
            break
        count += 1
    is_full = count and all(row[count] for row in rows)
    return range(count if is_full else 0)


def _names_total(row: Row) -> bool:
    return bool(re.search(rf"(?i)\b({TOTAL})\b", " ".join(row[:3])))


def _fill_down(rows: list[Row], place: int) -> None:
    label = ""
    for row in rows:
        if sum(map(bool, row)) > 1 and not _names_total(row):
            row[place] = label = row[place] or label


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

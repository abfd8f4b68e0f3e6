"""Finds the tables in a grid of cells: beside and below each other, under titles and headers of any depth."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from index_server.sources.tabular.header_rows import (
    SAMPLE_ROWS,
    are_units,
    has_column_name,
    heads,
    is_data,
    is_lower_header,
    starts_table,
    touches_table,
    value_columns,
)
from index_server.sources.tabular.notations import TYPED, is_value
from index_server.sources.tabular.roles import is_column_name
from index_server.sources.tabular.table import Row

NOTE = re.compile(
    r"(?i)[*†‡©]|(sources?|notes?|quelle|stand|nb|legend) ?[:.]"
    r"|(generated|exported|printed|prepared|created"
    r"|last updated|data as|as) (on|by|at|of|from|with)\b"
    r"|page \d+( of \d+)?$|\(?\d+ (rows?|records?)\b|end of (report|list|file|data)"
)
"""How a note under a table starts."""

_FACT = re.compile(
    r"(?i):$|\b(author|by|date|year|month|period|from|to|report|title|source|version|created|updated|exported"
    r"|generated|account|company|client|project|department|currency|units?|filters?|status)\b"
)
"""What a line above a table may tell."""
_DEEPEST_HEADER = 50
_LONGEST_PREAMBLE = 8


class Area(NamedTuple):
    """The rows and the columns from the first up to the second, counted from 0."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass(frozen=True)
class Region:
    header: Row
    body: Area
    title: str = ""
    """What stands above it: the table's title, or the heading of a section."""
    skipped: list[int] = field(default_factory=list)
    """The rows above the body that are neither empty nor the header."""
    has_header: bool = True


class Grid:
    def __init__(self, rows: Sequence[Row], merged: Sequence[Area] = ()) -> None:
        width = max(map(len, rows), default=0)
        self.rows = [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
        self._filled: NDArray[np.bool_] = np.array(self.rows, object).reshape(len(rows), width) != ""
        self._spans = {(area.top, area.left): area.right for area in merged if area.right - area.left > 1}

    def regions(self) -> list[Region]:
        """From left to right, and from top to bottom. Only what is too small to be a table is skipped."""
        if not self._filled.any():
            return []
        return list(self._cut(Area(0, len(self.rows), 0, self._filled.shape[1])))

    def only_region(self) -> Region | None:
        """Where the grid is only the start of a file, and so must be one table."""
        return self._region(Area(0, len(self.rows), 0, self._filled.shape[1])) if self._filled.any() else None

    def _cut(self, area: Area) -> Iterator[Region]:
        if len(lefts := self._lefts(area)) > 1:
            for left, right in pairwise([*lefts, area.right]):
                yield from self._cut(area._replace(left=left, right=right))
        elif len(tops := self._tops(area)) > 1:
            pieces = [area._replace(top=top, bottom=bottom) for top, bottom in pairwise([*tops, area.bottom])]
            above: list[int] = []
            for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
                if following and self._is_preamble(piece, following):
                    above += self.lines(piece)
                    continue
                first, *others = self._cut(piece)
                yield from (replace(first, skipped=above + first.skipped), *others)
                above = []
        else:
            yield from self._sections(self._region(area))

    # Parts of the grid.

    def _cells(self, area: Area) -> NDArray[np.bool_]:
        return self._filled[area.top : area.bottom, area.left : area.right]

    def lines(self, area: Area, least_cells: int = 1) -> list[int]:
        lines: list[int] = (area.top + np.flatnonzero(self._cells(area).sum(1) >= least_cells)).tolist()
        return lines

    def row(self, area: Area, line: int) -> Row:
        return self.rows[line][area.left : area.right]

    def _rows(self, area: Area, lines: Sequence[int]) -> list[Row]:
        return [self.row(area, line) for line in lines[:SAMPLE_ROWS]]

    def _text(self, area: Area, line: int) -> str:
        return next(filter(None, self.row(area, line)), "").removeprefix(TYPED)

    # Where tables start.

    def _lefts(self, area: Area) -> list[int]:
        """An empty column parts two tables, unless it only spaces the columns of one."""
        cells = self._cells(area)
        used = area.left + np.flatnonzero(cells[cells.sum(1) > 1].any(0))
        runs = [run for run in np.split(used, np.flatnonzero(np.diff(used) > 1) + 1) if len(run) > 1]
        bands = [area._replace(left=int(run[0]), right=int(run[-1]) + 1) for run in runs]
        return [area.left, *(band.left for before, band in pairwise(bands) if self._are_apart(before, band))]

    def _are_apart(self, left: Area, right: Area) -> bool:
        ours, theirs = self.lines(left, 2), self.lines(right, 2)
        if len(ours) < 2 or len(theirs) < 2:
            return False
        first, *below = self._rows(right, theirs)
        if not (heads(first, below) or has_column_name(first)):
            return False
        if ours[0] != theirs[0] or set(filter(None, first)) & set(self.row(left, ours[0])):
            return True
        has_labels = 0 not in value_columns(below) or is_column_name(first[0])
        return has_labels and theirs[-1] - theirs[0] < len(theirs) and len(ours) != len(theirs)

    def _tops(self, area: Area) -> list[int]:
        """A table starts with a header that follows an empty row or a title, or is wider than all above."""
        wide, tops, first = self.lines(area, 2), [area.top], 0
        ends = self._cells(area)[np.array(wide, int) - area.top, ::-1].argmax(1)
        is_wider = ends[1:] < np.minimum.accumulate(ends)[:-1]
        is_apart = np.diff(wide) > 1
        starts = (np.flatnonzero(is_apart | is_wider) + 1).tolist()
        for start, end in pairwise([*starts, len(wide)]):
            above = self._rows(area, wide[max(first, start - SAMPLE_ROWS) : start])
            block = self._rows(area, wide[start : max(end, start + 2)])
            is_repeat = block[0] == self.row(area, wide[first])
            between = self.lines(area._replace(top=wide[start - 1] + 1, bottom=wide[start]))
            titles = [line for line in between if not NOTE.match(self._text(area, line))]
            if not is_apart[start - 1]:  # Only the cells can show that a second table touches the first.
                is_start = touches_table(block, above)
            else:
                is_start = bool(titles) if is_repeat else starts_table(block, above)
            if is_start:
                tops.append(titles[-1] if titles else wide[start])
                first = start
        return tops

    def _is_preamble(self, area: Area, following: Area) -> bool:
        """Whether it holds only a title, or facts such as `Author: Ann`."""
        first, *below = self._rows(area, self.lines(area, 2))
        if not below or all(next(filter(None, row)).endswith(":") for row in (first, *below)):
            return True
        is_narrow = self._cells(area).sum(1).max() == 2 < self._cells(following).sum(1).max()
        if not is_narrow or len(below) >= _LONGEST_PREAMBLE or all(map(is_column_name, filter(None, first))):
            return False
        facts = sum(bool(_FACT.search(next(filter(None, row)))) for row in (first, *below))
        return len(below) == 1 or (2 * facts > len(below) and not heads(first, below))

    # The header of one table.

    def _region(self, area: Area) -> Region:
        filled, wide = self.lines(area), self.lines(area, 2)
        if 2 * len(wide) < len(filled) and not any(map(has_column_name, self._rows(area, wide[:1]))):
            wide = wide if len(wide) > 1 else []  # A list of one column may have a remark beside it.
        lines = (wide or self._below_title(filled))[: _DEEPEST_HEADER + SAMPLE_ROWS]
        rows = [self.row(area, line) for line in lines]
        last = self._header_place(area, lines, rows)
        has_header = not is_data(rows[last], rows[last + 1 :])
        header, first = rows[last], last
        while (
            has_header
            and first
            and lines[first - 1] + 1 == lines[first]
            and self._groups(area, lines[first - 1], header)
        ):
            first -= 1
            header = _joined(self._spread(area, lines[first], header), header)
        headings = set(lines[first : last + 1])
        if has_header and not first and lines[0] > area.top and self._spans_part(area, lines[0] - 1, header):
            header = _joined(self._spread(area, lines[0] - 1, header), header)
            headings.add(lines[0] - 1)
        top = lines[last] + has_header
        under = self._rows(area, filled[np.searchsorted(filled, top) :])
        top += (
            has_header
            and len(under) > 1
            and top in filled[:_DEEPEST_HEADER]
            and are_units(under[0], under[1:])
        )
        skipped = [line for line in filled[: np.searchsorted(filled, top)] if line not in headings]
        titles = [line for line in skipped if line < lines[last] and line not in wide[: last + 1]]

        used = np.flatnonzero(self._cells(area._replace(top=min(headings))).any(0)).tolist()
        names = [" ".join(cell.removeprefix(TYPED).split()) * has_header for cell in header]
        body = Area(top, area.bottom, area.left + used[0], area.left + used[-1] + 1)
        title = self._text(area, titles[-1]) if titles else ""
        return Region(names[used[0] : used[-1] + 1], body, title, skipped, has_header)

    def _below_title(self, lines: list[int]) -> list[int]:
        """In a single column, only an empty row sets a title apart."""
        is_titled = (
            len(lines) > 2
            and lines[0] + 1 < lines[1] == lines[2] - 1
            and not is_data(self.rows[lines[1]], [])
        )
        return lines[is_titled:]

    def _header_place(self, area: Area, lines: list[int], rows: list[Row]) -> int:
        """Which of the rows is the lowest one of the header, or else the first of the data."""
        usual = [
            place
            for place, cells in enumerate(zip(*rows, strict=True))
            if 2 * sum(map(bool, cells)) > len(rows)
        ]
        place = next((each for each, row in enumerate(rows) if all(row[column] for column in usual[1:])), 0)
        # The first full row is no header where a column has no heading.
        while place and not heads(rows[place], rows[place + 1 :]):
            above, has_values = rows[place - 1], is_data(rows[place], rows[place + 1 :])
            is_full = 2 * sum(map(bool, above)) > len(usual) and lines[place - 1] + 1 == lines[place]
            is_aside = next(filter(None, above)).endswith(":") or self._spans_part(
                area, lines[place - 1], above
            )
            is_named = has_column_name(rows[place]) and not has_column_name(above)
            if not has_values and (not is_full or is_aside or is_named):
                break
            place -= 1
        while place + 2 < len(rows) and is_lower_header(rows[place], rows[place + 1], rows[place + 2 :]):
            place += 1
        return place

    def _spans_part(self, area: Area, line: int, header: Row) -> bool:
        """Whether the row has a cell that is merged over some of the columns. A title starts at the first."""
        first = area.left + next(place for place, cell in enumerate(header) if cell)
        return any((line, column) in self._spans for column in range(first + 1, area.right))

    def _groups(self, area: Area, line: int, header: Row) -> bool:
        """Whether a row above the header holds headings for several of its columns each."""
        row = self.row(area, line)
        if self._spans_part(area, line, header):
            return True
        names = list(filter(None, header))
        lacks_names = any(upper and not name for upper, name in zip(row, header, strict=True))
        is_label = any(cell.endswith(":") for cell in row)
        return not is_label and (
            len(set(names)) < len(names) or lacks_names or (not row[0] and bool(header[0]))
        )

    def _spread(self, area: Area, line: int, header: Row) -> Row:
        """A heading holds over the cells that it is merged with or, with none merged, up to the next."""
        spread, heading, end = [], "", 0
        has_spans = any((line, column) in self._spans for column in range(area.left, area.right))
        for column, (cell, name) in enumerate(zip(self.row(area, line), header, strict=True), area.left):
            if cell:
                heading, end = (
                    cell,
                    self._spans.get((line, column), 0 if has_spans or not name else area.right),
                )
            spread.append(heading if cell or (column < end and name) else "")
        return spread

    def _sections(self, region: Region) -> Iterator[Region]:
        """Rows of one text may head groups of rows, as `North` does above the shops in the north."""
        body = region.body
        filled, wide = self.lines(body), self.lines(body, 2)
        is_wide = set(wide)
        starts = [line for line, after in pairwise(filled) if line not in is_wide and after in is_wide]
        if len(starts) > 1 and starts[0] == filled[0] and len(region.header) > 1:
            column = next(place for place, cell in enumerate(self.row(body, starts[0])) if cell)
            rows = self._rows(body, wide)
            is_misplaced = column in value_columns(rows) or 2 * sum(bool(row[column]) for row in rows) < len(
                rows
            )
            is_marked = all(
                not self._text(body, line - 1)
                or "total" in " ".join(self.row(body, line - 1)).lower()
                or (line, body.left) in self._spans
                for line in starts[1:]
            )
            are_texts = not any(is_value(self.row(body, line)[column]) for line in starts)
            if is_marked or (is_misplaced and are_texts):
                for top, bottom in pairwise([*starts, body.bottom]):
                    section = body._replace(top=top + 1, bottom=bottom)
                    skipped = region.skipped if top == starts[0] else []
                    yield replace(region, body=section, title=self._text(body, top), skipped=skipped)
                return
        yield region


def _joined(headings: Row, header: Row) -> Row:
    pairs = zip(headings, header, strict=True)
    return [" ".join(dict.fromkeys(cell.removeprefix(TYPED) for cell in pair if cell)) for pair in pairs]

"""Where a table's data starts, judged from its first rows: below any title, and any header."""

import re
from dataclasses import replace
from typing import NamedTuple

from gqbe.errors import BuildError
from index_server.sources.dialect import Dialect
from index_server.sources.tabular.layout import Layout
from index_server.sources.tabular.meaning import Meaning, quote_cells
from index_server.sources.tabular.regions import Grid, Region
from index_server.sources.tabular.roles import is_header, label_column, may_be_header
from index_server.sources.tabular.table import Body, Row, Table, without_empty_end

_DEEPEST_HEADER = 20
_ENOUGH_TO_JUDGE = 4


class Start(NamedTuple):
    layout: Layout
    body: Body


def find_start(table: Table, meaning: Meaning, lent: Start | None) -> Start:
    """`lent` is from an earlier file that held only a header."""
    if table.types is None:
        return _below_known_header(table, meaning) or _without_known_header(table, meaning, lent)
    header, *rows = table.rows
    is_named = not all(re.fullmatch(r"(col(umn)?_?|_c|f)?\d+", name) for name in header)
    layout = meaning.from_header(header, rows) or meaning.from_contents(header, rows, is_named)
    return Start(layout, Body(header, len(header), 1))


def header_cells(row: Row, dialect: Dialect) -> Row:
    """A header may follow a comment's mark, and Neo4j's may have a comma between braces."""
    cells: Row = []
    for cell in row[1:] if dialect.separator == " " and row[:1] in (["#"], ["%"]) else row:
        if cells and re.search(r":.*\{[^}]*$", cells[-1]):
            cells[-1] += f",{cell}"
        else:
            cells.append(cell if cells else re.sub(r"^[#%]+ *(?=.)", "", cell))
    return without_empty_end(cells)


def as_grid(rows: list[Row], dialect: Dialect) -> Grid:
    """Without comments, and without the rule under Markdown's header."""
    is_rule = re.compile(r":?---+:?").fullmatch
    return Grid(
        [[] if dialect.is_remark(row) or all(map(is_rule, filter(None, row))) else row for row in rows]
    )


def body_of(region: Region, rows: list[Row], dialect: Dialect) -> Body:
    """For a file that is one table, from its first column on. A column with no name may hold values."""
    lines = rows[max(region.body.top - 1, 0) :]
    width = min(region.body.right, max(dialect.width, len(lines[0]))) if lines else region.body.right
    header = header_cells([""] * region.body.left + region.header, dialect)
    header += [""] * (width - len(header))
    return Body(header if region.has_header else None, len(header), region.body.top)


def _below_known_header(table: Table, meaning: Meaning) -> Start | None:
    dialect, rows = table.dialect, table.rows
    for line, row in enumerate(rows[: dialect.title_lines + _DEEPEST_HEADER]):
        header = header_cells(row, dialect)
        below = [other for other in rows[line + 1 :] if not dialect.is_remark(other) and other != row]
        width = _filled_width(below, dialect)
        if _is_aside(dialect, row) and len(header) != (width or len(header)):
            continue
        if header and (layout := meaning.from_header(header, below or [header])):
            return Start(layout, Body(header, max(len(header), min(width, len(row))), line + 1))
        if line >= dialect.title_lines and len(header) >= width and all(header):
            break  # A full row that is no header is data.
    return None


def _without_known_header(table: Table, meaning: Meaning, lent: Start | None) -> Start:
    dialect, rows, warn = table.dialect, table.rows, meaning.sink.warn
    # With no header to vouch for it, a short first row may be a damaged edge: a title stands apart.
    line = above = dialect.title_lines
    while above and not _is_aside(dialect, rows[above - 1]):
        above -= 1
    if not all(_is_aside(dialect, row) for row in rows[:above]):
        warn(f"{table.name}: what stands above line {above + 1} is taken for a title.")
    if lent and lent.body.width == dialect.width and not meaning.kind:
        return Start(lent.layout, replace(lent.body, rows_above=above))

    body = [row for row in rows[line:] if not dialect.is_remark(row)]
    width = max(_filled_width(body, dialect), min(dialect.width, 2))
    full = [row[:width] for row in body if len(row) >= width and not any(row[width:])]
    if len(body) >= _ENOUGH_TO_JUDGE and width > 1 and len(full) < len(body) / 2:
        raise BuildError(f"{table.name} is not a table: its lines have no number of cells in common.")
    first, *others = full or [body[0]]
    comment = rows[line - 1] if line else []
    if width == len(comment) == 3 and comment[0].startswith("#") and not meaning.kind:
        header = header_cells(comment, dialect)
        if len(header) == width and label_column(header, full) is not None:
            return Start(meaning.from_contents(header, full, is_named=True), Body(comment, width, line))
    if not meaning.kind and first == rows[line][:width]:
        if is_header(first, others):
            warn(f"{table.name}: line {line + 1} is taken for a header.")
            header = header_cells(first, dialect)
            return Start(meaning.from_contents(header, others, is_named=True), Body(first, width, line + 1))
        if width <= 3 and may_be_header(first, others) and not meaning.sink.options.columns:
            raise BuildError(
                f"{table.name}: line {line + 1} ({quote_cells(first)}) may be a header or an edge. "
                "Give --columns with its names if it is a header, "
                f"or --columns {'1,2,3'[: 2 * width - 1]} if it is an edge."
            )
    return Start(meaning.from_contents(first, full, is_named=False), Body(None, width, above))


def _filled_width(rows: list[Row], dialect: Dialect) -> int:
    usual = [row for row in rows if len(row) == dialect.width]
    return max((len(without_empty_end(row)) for row in usual), default=0)


def _is_aside(dialect: Dialect, row: Row) -> bool:
    return dialect.is_remark(row) or row[0].startswith(("# ", "% ", "sep="))

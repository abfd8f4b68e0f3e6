"""`gqbe fill`."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gqbe.arguments import rows_to_fill
from gqbe.batches import split_table
from gqbe.errors import InvalidRequestError
from gqbe.requests import Row
from gqbe.results import Cell, FilledRow, FillResult
from gqbe.tables import column_letters
from gqbe_app.cli import files, json_output, terminal
from gqbe_app.cli.answers import remarks
from gqbe_app.cli.options import IgnoreLabels, Session, asks_a_graph
from gqbe_app.cli.sheet import Sheet, SheetRow
from gqbe_common.text.folding import fold

_REMARKS_SHOWN = 10
_LINES_NAMED = 5


@asks_a_graph
def fill(
    session: Session,
    table: Annotated[Path, Argument(metavar="TABLE", help="A CSV or TSV file, or - for standard input.")],
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="Write here, not to standard output.")
    ] = None,
    ignore_label: IgnoreLabels = None,
    encoding: Annotated[str, Option(metavar="NAME", help="The table's encoding.")] = "utf-8",
) -> None:
    """Complete a table's empty cells from its full rows.

    The rest of the table stays as it is, and a cell stays empty where the graph has no evidence.
    """
    sheet = Sheet(files.read_text(table, encoding, out), table.suffix)
    given = rows_to_fill([row.cells for row in sheet.rows], "the table")
    columns = _columns_in_use(given)
    ask = partial(session.graph.fill, ignore_labels=ignore_label or (), timeout=session.timeout)
    cells = [tuple(row[column] for column in columns) for row in given]
    start = sheet.doubtful_rows + 1 if _starts_with_header(cells[sheet.doubtful_rows :], ask) else 0
    header = cells[start - 1] if start else ()
    result = ask(cells[start:])
    rows = list(zip(sheet.rows[start:], result.rows, strict=True))
    for row, filled in rows:
        for column, cell in zip(columns, filled.cells, strict=True):
            if cell.filled:
                sheet.write(row, column, cell.text)
    if out:
        files.write_whole(out, _encoded(sheet.text(), encoding))
    if session.style == "json":
        lines = [{"line": row.line, **json_output.as_json(filled)} for row, filled in rows]
        json_output.write_json(
            json_output.as_json(result) | {"rows": lines, "columns": [each + 1 for each in columns]}
        )
    elif not out:
        text = terminal.visible(sheet.text()) if sys.stdout.isatty() else sheet.text()
        terminal.write_bytes(_encoded(text, encoding))
    _report(result, header, rows)


def _encoded(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError as error:
        raise InvalidRequestError(
            f"A filled cell needs {error.object[error.start]!r}, not in {encoding}. Save the table as UTF-8."
        ) from None


def _columns_in_use(rows: Sequence[Row]) -> list[int]:
    """Those with a cell in any row. Even the first row counts, since it may be the only example."""
    columns = [column for column, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    if len(columns) < 2:
        raise InvalidRequestError("The table needs two or more columns, and a full row to learn from.")
    return columns


def _starts_with_header(rows: Sequence[Row], ask: Callable[..., FillResult]) -> bool:
    """A full first row is a header if the other rows follow a rule, and it does not."""
    # A column of row numbers often has no title.
    if sum(sum(map(bool, row)) > 1 for row in rows) < 2 or not all(rows[0][len(rows[0]) > 2 :]):
        return False
    first, *rest = rows
    examples, _ = split_table(rest)
    result = ask(examples, [(*first[:gap], "", *first[gap + 1 :]) for gap in range(len(first))])
    return bool(result.understood) and not any(
        _agrees(row.cells[gap], first[gap]) for gap, row in enumerate(result.rows)
    )


def _agrees(cell: Cell, given: str) -> bool:
    fitting = ("", cell.text, *cell.alternatives, cell.entity.id if cell.entity else "")
    return cell.filled and fold(given) in map(fold, fitting)


def _report(result: FillResult, header: Row, rows: Sequence[tuple[SheetRow, FilledRow]]) -> None:
    lines_by_remark = defaultdict(list)
    for row, completed in rows:
        if remark := remarks(completed):
            lines_by_remark[remark].append(row.line)
    notes = [f"{_name_lines(lines)}: {remark}" for remark, lines in lines_by_remark.items()]
    if len(notes) > _REMARKS_SHOWN:
        notes[_REMARKS_SHOWN:] = [f"And {len(notes) - _REMARKS_SHOWN:,} more, which --json lists."]
    legend = ", ".join(f"{column_letters(column)} is {title}" for column, title in enumerate(header) if title)
    filled = sum(cell.filled for row in result.rows for cell in row.cells)
    empty = sum(not cell.text for row in result.rows for cell in row.cells)
    terminal.warn(
        *([f"Columns: {legend}"] if header else []),
        *(f"Understood: {sentence}" for sentence in result.understood),
        *notes,
        *result.notes,
        f"Filled {terminal.counted(filled, 'cell')}; left {empty:,} empty.",
    )


def _name_lines(lines: Sequence[int]) -> str:
    more = f" and {len(lines) - _LINES_NAMED:,} more" if len(lines) > _LINES_NAMED else ""
    return f"Line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:_LINES_NAMED]))}{more}"

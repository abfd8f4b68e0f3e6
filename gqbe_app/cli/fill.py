"""`gqbe fill`."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gqbe import explanation
from gqbe.errors import InvalidRequestError, NotConnectedError, UnknownNameError
from gqbe.requests import Row
from gqbe.results import FilledRow, FillResult
from gqbe_app.cli import formats, terminal
from gqbe_app.cli.answers import remarks
from gqbe_app.cli.options import IgnoreLabels, Session, asks_a_graph
from gqbe_app.cli.sheet import Sheet, SheetRow

_MAX_BYTES = 200_000_000
_REMARKS_SHOWN = 10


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
    sheet = Sheet(_read(table, out, encoding), table.suffix)
    columns = [column for column in range(sheet.width) if any(row.cells[column] for row in sheet.rows[1:])]
    if len(columns) < 2 and sheet.rows:
        columns = [column for column in range(sheet.width) if any(row.cells[column] for row in sheet.rows)]
    if len(columns) < 2:
        raise InvalidRequestError(f"{table} is not a table of two or more columns, with a full row.")
    ask = partial(session.graph.fill, ignore_labels=ignore_label or (), timeout=session.timeout)
    cells = [tuple(row.cells[column] for column in columns) for row in sheet.rows]
    skipped = int(_starts_with_header(cells, ask))
    result = ask(cells[skipped:])
    rows = list(zip(sheet.rows[skipped:], result.rows, strict=True))
    for row, filled in rows:
        for column, cell in zip(columns, filled.cells, strict=True):
            if cell.filled:
                sheet.write(row, column, cell.text)
    if out:
        out.write_bytes(_encoded(sheet.text(), encoding))
    if session.style == "json":
        lines = [{"line": row.line, **formats.as_json(filled)} for row, filled in rows]
        formats.write_json(formats.as_json(result) | {"rows": lines})
    elif not out:
        text = terminal.visible(sheet.text()) if sys.stdout.isatty() else sheet.text()
        formats.write_bytes(_encoded(text, encoding))
    _report(result, rows)


def _read(table: Path, out: Path | None, encoding: str) -> str:
    with sys.stdin.buffer if str(table) == "-" else table.open("rb") as file:
        if out and out.is_file() and os.path.samestat(os.fstat(file.fileno()), out.stat()):
            raise InvalidRequestError(
                "--out names the table itself. Choose another file, so that it is kept."
            )
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise InvalidRequestError(f"{table} is past the limit of {_MAX_BYTES // 10**6} MB. Fill it in parts.")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InvalidRequestError(f"{table} is a workbook or an archive. Save the sheet as CSV.")
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        raise InvalidRequestError(f"{table} is not {encoding} text ({error}). Give its --encoding.") from None
    except LookupError:
        raise InvalidRequestError(f"There is no text encoding called {encoding!r}.") from None


def _encoded(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError as error:
        raise InvalidRequestError(
            f"A filled cell needs {error.object[error.start]!r}, not in {encoding}. Save the table as UTF-8."
        ) from None


def _starts_with_header(rows: Sequence[Row], ask: Callable[..., FillResult]) -> bool:
    """A full first row is a header unless the graph, taught by the other rows, would have written it."""
    first, *rest = rows
    examples = [row for row in rest if all(row)][:20]
    if not all(first) or not examples:
        return False
    with_gaps = [(*first[:gap], "", *first[gap + 1 :]) for gap in range(len(first))]
    try:
        result = ask(examples, with_gaps)
    except (UnknownNameError, NotConnectedError):
        return False
    return not any(
        first[gap].casefold() in map(str.casefold, (row.cells[gap].text, *row.cells[gap].alternatives))
        for gap, row in enumerate(result.rows)
    )


def _report(result: FillResult, rows: Sequence[tuple[SheetRow, FilledRow]]) -> None:
    filled = sum(cell.filled for row in result.rows for cell in row.cells)
    empty = sum(not cell.text for row in result.rows for cell in row.cells)
    lines = [f"Line {row.line}: {remark}" for row, completed in rows if (remark := remarks(completed))]
    if len(lines) > _REMARKS_SHOWN:
        lines[_REMARKS_SHOWN:] = [f"And {len(lines) - _REMARKS_SHOWN:,} more, which --json lists."]
    terminal.warn(
        *(f"Understood: {sentence}" for sentence in result.understood),
        *lines,
        *explanation.inexactness(result),
        f"Filled {terminal.counted(filled, 'cell')}; left {empty:,} empty.",
    )

"""`--from`: the rows of a table or a report, as a user saved it."""

from pathlib import Path

from gqbe.errors import InvalidRequestError
from gqbe.requests import Row
from gqbe.results import ReportResult
from gqbe_app.cli import files, terminal
from gqbe_app.cli.options import Session
from gqbe_app.cli.sheet import Sheet


def read_report(
    session: Session, path: Path, encoding: str, sheet: str | None, save: Path | None
) -> ReportResult:
    content = files.read_bytes(path, save, "--save")
    if files.is_workbook(content):
        cells = _workbook_cells(content, path, sheet)
    else:
        table = Sheet(files.decoded(content, path, encoding), path.suffix)
        cells = [row.cells for row in table.rows[table.doubtful_rows :]]
    report = session.graph.report(cells, timeout=session.timeout)
    if report.header:
        terminal.warn(f"Taken as the header: {' | '.join(report.header)}")
    terminal.warn(*report.notes)
    return report


def _workbook_cells(content: bytes, path: Path, wanted: str | None) -> list[Row]:
    from index_server.sources.relational.files.workbook import sheet_texts  # It loads the build's libraries.

    sheets = sheet_texts(content, str(path))
    names = [name for name in sheets if wanted is None or name.lower() == wanted.lower()]
    if sheets and len(names) != 1:
        raise InvalidRequestError(f"Choose a sheet of {path} with --sheet: {', '.join(sheets)}.")
    return [tuple(row) for name in names for row in sheets[name]]

"""`--from`: the rows of a table or a report, as a user saved it."""

from pathlib import Path

from gqbe.requests import Row
from gqbe.results import ReportResult
from gqbe_app.cli import files, terminal
from gqbe_app.cli.options import Session
from gqbe_app.cli.sheet import Sheet


def read_report(session: Session, path: Path, encoding: str, save: Path | None) -> ReportResult:
    report = session.graph.report(_cells(path, encoding, save), timeout=session.timeout)
    if report.header:
        terminal.warn(f"Taken as the header: {' | '.join(report.header)}")
    terminal.warn(*report.notes)
    return report


def _cells(path: Path, encoding: str, save: Path | None) -> list[Row]:
    sheet = Sheet(files.read_text(path, encoding, save, "--save"), path.suffix)
    return [row.cells for row in sheet.rows[sheet.doubtful_rows :]]

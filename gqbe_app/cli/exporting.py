"""`--export` and `--save`, which `table`, `run` and `query` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from gqbe.errors import InvalidRequestError
from gqbe.requests import ExportFormat
from gqbe.results import QueryResult, TableResult
from gqbe_app.cli import files, terminal
from gqbe_app.cli.options import Session

Export = Annotated[ExportFormat | None, Option(case_sensitive=False, help="Print the query, not its rows.")]
Save = Annotated[
    Path | None, Option(metavar="FILE", readable=False, help="Also write the query here, for gqbe run.")
]

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_CODE_SUFFIXES = (".sql", ".sparql", ".rq", ".cypher", ".dot")


def check_options(session: Session, export: ExportFormat | None, save: Path | None = None) -> None:
    """Before any work is done, or any question asked."""
    if export and session.style == "csv":
        raise InvalidRequestError("Choose --export or --csv, not both.")
    if save and save.suffix.lower() in _TABLE_SUFFIXES:
        raise InvalidRequestError("--save writes the query, as JSON. For the rows, use --csv > FILE.")
    if save and save.suffix.lower() in _CODE_SUFFIXES:
        raise InvalidRequestError(
            "--save writes the query as JSON. For its code, use --export FORMAT > FILE."
        )
    if save == files.STANDARD_INPUT:
        raise InvalidRequestError("--save takes a file. To print the query, use --export json.")
    if save and (save.is_dir() or not save.parent.is_dir()):
        raise InvalidRequestError(f"Cannot save as {save}. Name a file in a folder that exists.")


def save_query(session: Session, result: TableResult | QueryResult, path: Path | None) -> None:
    if path:
        files.write_whole(path, session.graph.export(result, "json", timeout=session.timeout).encode())


def exported(
    session: Session, result: TableResult | QueryResult, export: ExportFormat | None
) -> dict[str, str]:
    """The field that `--json` gains, if any."""
    return {"export": session.graph.export(result, export, timeout=session.timeout)} if export else {}


def print_export(text: str) -> None:
    terminal.write_bytes((terminal.visible(text).rstrip("\n") + "\n").encode())

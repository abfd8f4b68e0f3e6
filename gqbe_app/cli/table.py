"""`gqbe table` and `gqbe run`."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gqbe.arguments import split_row
from gqbe.errors import InvalidRequestError
from gqbe.requests import ExportFormat, Row
from gqbe.results import TableResult, TableRow
from gqbe_app.cli import csv_output, exporting, files, json_output, questions, rows, terminal
from gqbe_app.cli.exporting import Export, Save
from gqbe_app.cli.options import IgnoreLabels, Session, Where, asks_a_graph, hint_at_bars, repeatable

_ROWS_ON_A_TERMINAL = 40

AllRows = Annotated[bool, Option("--all", help="List every row, also on a terminal.")]


@asks_a_graph
def table(
    session: Session,
    examples: Annotated[
        list[str] | None,
        Argument(
            metavar="ROW",
            help=r'Names, ids or values between bars, such as "Titanic | 1997". \| is a bar inside a cell.',
        ),
    ] = None,
    source: Annotated[
        Path | None,
        Option("--from", metavar="FILE", help="Take rows from a CSV or TSV file, or - for standard input."),
    ] = None,
    not_in: Annotated[list[str] | None, repeatable("--not", "ROW", "A row that does not belong.")] = None,
    confirm: Annotated[
        list[str] | None, repeatable("--confirm", "ROW", "A row that was in question, and belongs.")
    ] = None,
    where: Where = None,
    ignore_label: IgnoreLabels = None,
    ask: Annotated[bool, Option("--ask", help="Ask yes-or-no questions until 90% sure.")] = False,
    export: Export = None,
    save: Save = None,
    all_rows: AllRows = False,
    encoding: Annotated[str, Option(metavar="NAME", help="The encoding of --from.")] = "utf-8",
) -> None:
    """Find the whole table that some rows were taken from.

    \b
    gqbe table "Titanic | 1997" "Parasite | 2019" "Casablanca | 1942" --ask
    gqbe table "Titanic | 194" --where "B > 180" --csv
    """
    exporting.check_options(session, export, save)
    if ask and source == files.STANDARD_INPUT and not sys.stdin.isatty():
        raise InvalidRequestError("--ask reads its answers from standard input. Put the rows in a file.")
    given = [split_row(example) for example in examples or ()]
    if source:
        from gqbe_app.cli.examples import read_examples  # Only a file pays for the import.

        given += read_examples(session, source, encoding, save)
    if not given:
        raise InvalidRequestError('Give a few rows, such as "Titanic | 1997", or a file of them with --from.')
    confirmed: list[Row | TableRow] = [split_row(row) for row in confirm or ()]
    refused: list[Row | TableRow] = [split_row(row) for row in not_in or ()]
    infer = partial(
        session.graph.table,
        given,
        confirmed=confirmed,
        counter_examples=refused,
        where=where or (),
        ignore_labels=ignore_label or (),
        timeout=session.timeout,
    )
    with hint_at_bars(given, "Titanic | 1997"):
        if ask:
            questions.settle(partial(infer, page_size=1), confirmed, refused)
        result = infer(page_size=_page_size(session, export, all_rows))
    exporting.save_query(session, result, save)
    _deliver(session, result, export, inferred=True)
    if result.question and result.confidence < questions.SURE and not ask and session.style != "json":
        row = " | ".join(cell.text for cell in result.question.cells)
        terminal.warn("", f'Does "{row}" belong? Answer with --confirm or --not, or be asked with --ask.')


@asks_a_graph
def run(
    session: Session,
    file: Annotated[Path, Argument(metavar="FILE", help="As --save wrote it, or - for standard input.")],
    export: Export = None,
    all_rows: AllRows = False,
) -> None:
    """Run a query that --save wrote."""
    exporting.check_options(session, export)
    saved: Path | str = file
    if file == files.STANDARD_INPUT:
        saved = files.read_text(file, "utf-8-sig")
        if not saved.lstrip().startswith("{"):
            raise InvalidRequestError("Standard input holds no saved query, which is a JSON object.")
    page_size = _page_size(session, export, all_rows)
    result = session.graph.run(saved, page_size=page_size, timeout=session.timeout)
    if export and result.query.limit and result.next_page_token:  # Such an export rests on all the rows.
        result = session.graph.run(saved, timeout=session.timeout)
    _deliver(session, result, export, inferred=False)


def _page_size(session: Session, export: ExportFormat | None, all_rows: bool) -> int | None:
    """How many rows will be shown. None is all."""
    if session.style != "text":
        return None
    if export:
        return 1
    return _ROWS_ON_A_TERMINAL if sys.stdout.isatty() and not all_rows else None


def _whole(session: Session, result: TableResult, *, inferred: bool) -> TableResult:
    """A CSV file cannot say that rows are missing. Without the inference, a query has more time and room."""
    ran = session.graph.run(result, timeout=session.timeout) if inferred and not result.exact else result
    if not ran.exact:
        raise InvalidRequestError(
            f"Nothing was written, since rows would be missing: {ran.inexact_reason}. Add a condition, or "
            "use a server with a larger --budget-rows and --budget-seconds. --json gives what was found."
        )
    return replace(result, rows=ran.rows, count=ran.count)


def _deliver(session: Session, result: TableResult, export: ExportFormat | None, *, inferred: bool) -> None:
    exported = exporting.exported(session, result, export)
    if session.style == "json":
        json_output.write_table_json(result, exported)
        terminal.warn(*result.notes)
    elif session.style == "text" and not export:
        rows.print_table(result, inferred=inferred)
    else:
        if export:
            exporting.print_export(exported["export"])
        else:
            result = _whole(session, result, inferred=inferred)
            csv_output.write_table_csv(result)
        # A guess must not reach a file without its doubt being heard.
        understood = [*result.understood, rows.summary(result, inferred=True)] if inferred else []
        terminal.warn(*understood, *result.notes)

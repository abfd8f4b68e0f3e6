"""`gqbe ask`, `gqbe table` and `gqbe run`."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gqbe.arguments import split_row
from gqbe.errors import InvalidRequestError
from gqbe.requests import UNKNOWN, ExportFormat, Row
from gqbe.results import TableResult, TableRow
from gqbe_app.cli import csv_output, exporting, files, json_output, questions, rows, terminal
from gqbe_app.cli.exporting import Export, Save
from gqbe_app.cli.options import IgnoreLabels, Session, Where, asks_a_graph, hint_at_bars, repeatable
from gqbe_app.serving.options import with_option_groups

_ROWS_ON_A_TERMINAL = 40

AllRows = Annotated[bool, Option("--all", help="List every row, also on a terminal.")]


@dataclass(frozen=True)
class TableOptions:
    header: Annotated[
        str | None, Option(metavar="TITLES", help='Words for each column, such as "region | total sales".')
    ] = None
    source: Annotated[
        Path | None,
        Option("--from", metavar="FILE", help="Take rows from CSV, TSV or a workbook. - is standard input."),
    ] = None
    whole: Annotated[bool, Option("--whole", help="The rows given are the entire result.")] = False
    not_in: Annotated[list[str] | None, repeatable("--not", "ROW", "A row that does not belong.")] = None
    confirm: Annotated[
        list[str] | None, repeatable("--confirm", "ROW", "A row that was in question, and belongs.")
    ] = None
    where: Where = None
    ignore_label: IgnoreLabels = None
    ask: Annotated[bool, Option("--ask", help="Ask questions until 90% sure.")] = False
    export: Export = None
    save: Save = None
    all_rows: AllRows = False
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook in --from.")] = None
    encoding: Annotated[str, Option(metavar="NAME", help="The encoding of --from.")] = "utf-8"


@asks_a_graph
@with_option_groups
def ask(
    session: Session,
    words: Annotated[list[str], Argument(metavar="WORD", help="A question, or just its main words.")],
    row: Annotated[list[str] | None, repeatable("--row", "ROW", "A row of the answer that you know.")] = None,
    *,
    options: TableOptions,
) -> None:
    """Answer a question in words.

    \b
    gqbe ask the five longest films
    gqbe ask films and their directors --row "Jaws | Steven Spielberg" --export sql
    """
    _find_table(session, " ".join(words), row or [], options)


@asks_a_graph
@with_option_groups
def table(
    session: Session,
    examples: Annotated[
        list[str] | None,
        Argument(
            metavar="ROW",
            help=r'Names, ids or values between bars: "Titanic | 1997". ? is a cell that you do not know, '
            r"and \| a bar inside a cell.",
        ),
    ] = None,
    *,
    options: TableOptions,
) -> None:
    """Find the whole table that some rows were taken from, or the query behind a report.

    \b
    gqbe table "Titanic | 1997" "Parasite | 2019" "Casablanca | 1942" --ask
    gqbe table "Titanic | ?" --header "film | running time" --csv
    gqbe table --from report.xlsx --whole --export sql
    """
    if not (examples or options.header or options.source):
        raise InvalidRequestError('Give a few rows, such as "Titanic | 1997", or a file of them with --from.')
    _find_table(session, "", examples or [], options)


@asks_a_graph
def run(
    session: Session,
    file: Annotated[
        Path | None, Argument(metavar="FILE", help="As --save wrote it, or - for standard input.")
    ] = None,
    sql: Annotated[
        str | None, Option(metavar="TEXT", help="A SELECT in the source's names, or - for standard input.")
    ] = None,
    export: Export = None,
    save: Save = None,
    all_rows: AllRows = False,
) -> None:
    """Run a query that --save wrote, or a SELECT."""
    exporting.check_options(session, export, save)
    if (file is None) == (sql is None):
        raise InvalidRequestError("Give either a file that --save wrote, or a SELECT with --sql.")
    if file and file.suffix.lower() == ".sql":
        raise InvalidRequestError(f"To run a file of SQL, use --sql - < {file}")
    saved: Path | str | None = file
    if file == files.STANDARD_INPUT:
        saved = files.read_text(files.STANDARD_INPUT, "utf-8-sig")
        if not saved.lstrip().startswith("{"):
            raise InvalidRequestError("Standard input holds no saved query, which is a JSON object.")
    if sql == "-":
        sql = files.read_text(files.STANDARD_INPUT, "utf-8-sig")
    get_rows = partial(session.graph.run, saved, sql=sql or "", timeout=session.timeout)
    result = get_rows(page_size=_page_size(session, export, all_rows))
    if (export or save) and result.query.limit and result.next_page_token:  # That rests on all the rows.
        result = get_rows()
    exporting.save_query(session, result, save)
    _deliver(session, result, export, inferred=False)


def _find_table(session: Session, words: str, typed_rows: list[str], options: TableOptions) -> None:
    exporting.check_options(session, options.export, options.save)
    header, examples = _given_rows(session, typed_rows, options)
    confirmed: list[Row | TableRow] = [split_row(row) for row in options.confirm or ()]
    refused: list[Row | TableRow] = [split_row(row) for row in options.not_in or ()]
    infer = partial(
        session.graph.ask,
        words,
        examples,
        header=header,
        whole=options.whole,
        confirmed=confirmed,
        counter_examples=refused,
        where=options.where or (),
        ignore_labels=options.ignore_label or (),
        timeout=session.timeout,
    )
    page_size = _page_size(session, options.export, options.all_rows)
    with hint_at_bars(examples, "Titanic | 1997"):
        picked = questions.settle(partial(infer, page_size=1), confirmed, refused) if options.ask else None
        if picked:
            result = session.graph.run(picked, page_size=page_size, timeout=session.timeout)
        else:
            result = infer(page_size=page_size)
    exporting.save_query(session, result, options.save)
    _deliver(session, result, options.export, inferred=not picked)
    if result.confidence >= questions.SURE or options.ask or session.style == "json":
        return
    if result.question:
        row = " | ".join(cell.text for cell in result.question.cells)
        terminal.warn("", f'Does "{row}" belong? Answer with --confirm or --not, or be asked with --ask.')
    elif result.alternatives:
        terminal.warn("", "To choose among the readings, add --ask.")


def _given_rows(session: Session, typed_rows: list[str], options: TableOptions) -> tuple[Row, list[Row]]:
    """The header and the examples."""
    header = split_row(options.header) if options.header else ()
    examples = [split_row(row) for row in typed_rows]
    if not options.source:
        return header, examples
    if options.ask and options.source == files.STANDARD_INPUT and not sys.stdin.isatty():
        raise InvalidRequestError("--ask reads its answers from standard input. Put the rows in a file.")
    from gqbe_app.cli.report import read_report  # Only a file pays for the import.

    report = read_report(session, options.source, options.encoding, options.sheet, options.save)
    gap = "" if options.whole else UNKNOWN
    return header or report.header, examples + [tuple(cell or gap for cell in row) for row in report.rows]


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

"""`gqbe query`."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from gqbe.arguments import split_row
from gqbe.errors import InvalidRequestError
from gqbe.requests import UNKNOWN, Ranking, Row
from gqbe_app.cli import answers, csv_output, exporting, json_output, terminal
from gqbe_app.cli.exporting import Export, Save
from gqbe_app.cli.options import IgnoreLabels, K, Session, Where, asks_a_graph, hint_at_bars, repeatable


@asks_a_graph
def query(
    session: Session,
    examples: Annotated[
        list[str],
        Argument(
            metavar="EXAMPLE",
            help=r'Names, ids or values between bars: "Jerry Yang | Yahoo!". \| is a bar inside a cell.',
        ),
    ],
    k: K = 10,
    ranking: Annotated[Ranking, Option(case_sensitive=False, help="paper is GQBE as published.")] = "default",
    not_like: Annotated[list[str] | None, repeatable("--not", "EXAMPLE", "Not like this one.")] = None,
    where: Where = None,
    ignore_label: IgnoreLabels = None,
    require: Annotated[
        list[str] | None, repeatable("--require", "KEY", "A condition that every answer must meet.")
    ] = None,
    exclude: Annotated[list[str] | None, repeatable("--exclude", "KEY", "A condition to leave out.")] = None,
    attribute: Annotated[
        list[str] | None, repeatable("--attribute", "NAME", 'An attribute to show, or "*" for all.')
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Show every condition with its key, and each answer's edges.")
    ] = False,
    export: Export = None,
    save: Save = None,
    path_length: Annotated[int, Option(metavar="D", help="How far from the examples to look.")] = 2,
    query_size: Annotated[int, Option(metavar="R", help="About how many edges the query has.")] = 15,
    rerank_depth: Annotated[
        int, Option(metavar="N", help="How many answers the paper's ranking reranks.")
    ] = 100,
) -> None:
    """Rank the rows most like some examples.

    \b
    gqbe query "Jerry Yang | Yahoo!" "Sergey Brin | Google"
    gqbe query "France | Paris" "Japan | ?"     fills in the question marks
    """
    rows = [split_row(example) for example in examples]
    if any(UNKNOWN in row for row in rows):
        if any((not_like, where, require, exclude, attribute, export, save, ranking != "default")):
            raise InvalidRequestError(
                f"Of the options that shape a query, only --ignore-label works with {UNKNOWN}."
            )
        _fill(session, rows, ignore_label or [])
        return
    exporting.check_options(session, export, save)
    ask = partial(
        session.graph.query,
        rows,
        k,
        ranking=ranking,
        counter_examples=not_like or (),
        ignore_labels=ignore_label or (),
        require=require or (),
        exclude=exclude or (),
        attributes=attribute or (),
        path_length=path_length,
        query_size=query_size,
        rerank_depth=rerank_depth,
        where=where or (),
        timeout=session.timeout,
    )
    with hint_at_bars(rows, "Jerry Yang | Yahoo!"):
        result = ask()
    exporting.save_query(session, result, save)
    exported = exporting.exported(session, result, export)
    if session.style == "json":
        json_output.write_answers_json(result, exported)
    elif export:
        exporting.print_export(exported["export"])
    elif session.style == "csv":
        csv_output.write_csv(result.table())
    else:
        (answers.print_in_full if explain else answers.print_briefly)(result)
        return
    terminal.warn(*result.notes)


def _fill(session: Session, rows: list[Row], ignore_labels: list[str]) -> None:
    examples, wanted = [row for row in rows if UNKNOWN not in row], [row for row in rows if UNKNOWN in row]
    result = session.graph.fill(examples, wanted, ignore_labels=ignore_labels, timeout=session.timeout)
    if not result.understood and result.exact:
        # Filling passes over examples that it cannot use; a query says what is wrong with them.
        session.graph.query(examples, 1, ignore_labels=ignore_labels, timeout=session.timeout)
    if session.style == "text":
        answers.print_filled(result)
        return
    if session.style == "json":
        json_output.write_json(json_output.as_json(result))
    else:
        csv_output.write_csv(result.table())
    terminal.warn(*result.notes)

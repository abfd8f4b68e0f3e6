"""The methods of a graph, written once for the blocking and the asyncio API.

Each is a generator that yields a request with its timeout, and is sent the result.
"""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any, TypeVar, get_args

from gqbe import arguments, batches
from gqbe.arguments import Name, Rows, Saved, Texts, Value
from gqbe.errors import InvalidRequestError
from gqbe.requests import (
    EditRequest,
    ExportFormat,
    ExportRequest,
    FillRequest,
    InfoRequest,
    LookupRequest,
    QueryRequest,
    Ranking,
    ReportRequest,
    Request,
    RunRequest,
    SchemaRequest,
    SearchRequest,
    ShowRequest,
    TableRequest,
)
from gqbe.results import (
    Edit,
    EditResult,
    Entity,
    FillResult,
    InfoResult,
    Label,
    QueryGraph,
    QueryResult,
    ReportResult,
    SchemaResult,
    SearchResult,
    ShowResult,
    TableResult,
    TableRows,
)
from gqbe.results.blocks import blocks_of

Result = TypeVar("Result")
Steps = Generator[tuple[Request, float | None], Any, Result]

_RANKINGS: tuple[Ranking, ...] = get_args(Ranking)
_FORMATS: tuple[ExportFormat, ...] = get_args(ExportFormat)
_LARGEST_PAGE = 2**31 - 1


def query(
    examples: Rows,
    k: int = 10,
    *,
    ranking: Ranking = "default",
    counter_examples: Rows = (),
    ignore_labels: Texts = (),
    require: Texts = (),
    exclude: Texts = (),
    attributes: Texts = (),
    path_length: int = 2,
    query_size: int = 15,
    rerank_depth: int = 100,
    where: Texts = (),
    timeout: float | None = None,
) -> Steps[QueryResult]:
    """Find the `k` tuples most like the examples, such as `[("Jerry Yang", "Yahoo!")]`.

    A cell is an id, a name, a value, or an entity from an earlier result. `require` and `exclude`
    take conditions from an earlier result, or their keys. `attributes="*"` asks for all attributes.
    """
    request = QueryRequest(
        arguments.rows(examples, "examples"),
        arguments.whole_number(k, "k"),
        arguments.choice(ranking, _RANKINGS, "ranking"),
        arguments.rows(counter_examples, "counter_examples"),
        arguments.texts(ignore_labels, "ignore_labels"),
        arguments.texts(require, "require"),
        arguments.texts(exclude, "exclude"),
        arguments.texts(attributes, "attributes"),
        arguments.whole_number(path_length, "path_length"),
        arguments.whole_number(query_size, "query_size"),
        arguments.whole_number(rerank_depth, "rerank_depth"),
        arguments.texts(where, "where"),
    )
    result: QueryResult = yield request, timeout
    return result


def ask(
    words: str,
    examples: Rows = (),
    *,
    header: Texts = (),
    whole: bool = False,
    confirmed: Rows = (),
    counter_examples: Rows = (),
    where: Texts = (),
    ignore_labels: Texts = (),
    page_size: int | None = None,
    page_token: str = "",
    timeout: float | None = None,
) -> Steps[TableResult]:
    """Answer a question in words, such as "the five dearest products".

    Any rows of the answer that you know prove which reading is right. The options are those of `table`.
    """
    request = TableRequest(
        arguments.rows(examples, "examples", blanks=arguments.flag(whole, "whole")),
        arguments.rows(confirmed, "confirmed"),
        arguments.rows(counter_examples, "counter_examples"),
        arguments.texts(where, "where"),
        arguments.texts(ignore_labels, "ignore_labels"),
        *arguments.page(page_size, page_token),
        words=arguments.text(words, "words"),
        header=arguments.header(header),
        whole=whole,
    )
    return (yield from _page_or_all(request, timeout))


def table(
    examples: Rows = (),
    *,
    header: Texts = (),
    whole: bool = False,
    confirmed: Rows = (),
    counter_examples: Rows = (),
    where: Texts = (),
    ignore_labels: Texts = (),
    page_size: int | None = None,
    page_token: str = "",
    timeout: float | None = None,
) -> Steps[TableResult]:
    """Find the whole table that some rows were taken from, such as `[("Chai", 18), ("Chang", 19)]`.

    A cell is an id, a name, a value, a total, or "?" if you do not know it. `header` has words for each
    column, and `whole` says that there are no other rows. Answer a result's `question` by passing it
    among `confirmed` or `counter_examples`. `where` states conditions outright, such as "B < 20".
    """
    return ask(
        "",
        examples,
        header=header,
        whole=whole,
        confirmed=confirmed,
        counter_examples=counter_examples,
        where=where,
        ignore_labels=ignore_labels,
        page_size=page_size,
        page_token=page_token,
        timeout=timeout,
    )


def report(cells: Rows, *, timeout: float | None = None) -> Steps[ReportResult]:
    """Find the `header` and the `rows` among the cells of a report, without its titles and totals."""
    result: ReportResult = yield ReportRequest(arguments.rows(cells, "cells", blanks=True)), timeout
    return result


def run(
    query: QueryGraph | TableResult | QueryResult | Saved | None = None,
    *,
    sql: str = "",
    page_size: int | None = None,
    page_token: str = "",
    timeout: float | None = None,
) -> Steps[TableResult]:
    """Run a result's query, or a SELECT. A saved query is its JSON as text or as a dict, or a path."""
    request = RunRequest(None, "", *arguments.page(page_size, page_token), sql=arguments.text(sql, "sql"))
    if isinstance(query, TableResult | QueryResult):
        query = query.query
    if isinstance(query, QueryGraph):
        request = replace(request, query=arguments.query_graph(query))
    elif query is not None:
        request = replace(request, saved=arguments.saved_query(query))
    return (yield from _page_or_all(request, timeout))


def edit(
    query: TableResult | QueryGraph | None, *edits: Sequence[Value], timeout: float | None = None
) -> Steps[EditResult]:
    """Change a table's query by edits such as `("top", 5, "B")`. Pass the result's `query` to `run`."""
    record = query.query if isinstance(query, TableResult) else query
    rows = arguments.rows(list(edits), "edits")
    changes = tuple([Edit("".join(row[:1]), row[1:]) for row in rows])
    result: EditResult = yield EditRequest(record and arguments.query_graph(record), changes), timeout
    return result


def _page_or_all(request: TableRequest | RunRequest, timeout: float | None) -> Steps[TableResult]:
    """A server gives a very long table in several replies. Each call has its own `timeout`."""
    size = _LARGEST_PAGE if request.page_size is None else request.page_size
    first: TableResult = yield replace(request, page_size=size), timeout
    if request.page_size is not None or not first.next_page_token:
        return first
    last, blocks = first, [*blocks_of(first.rows)]
    while last.next_page_token and last.exact:
        last = yield RunRequest(first.query, "", _LARGEST_PAGE, last.next_page_token), timeout
        blocks += blocks_of(last.rows)
    return replace(
        first,
        rows=TableRows(blocks),
        notes=tuple(dict.fromkeys((*first.notes, *last.notes))),
        next_page_token=last.next_page_token,
        exact=last.exact,
        inexact_reason=last.inexact_reason,
    )


def fill(
    examples: Rows, rows: Rows | None = None, *, ignore_labels: Texts = (), timeout: float | None = None
) -> Steps[FillResult]:
    """Complete `rows` the way that `examples` are complete. A cell to fill is None, "" or "?".

    Given one table, learn from its full rows and return all of its rows. A long table goes in
    several calls, each with its own `timeout`.
    """
    full = arguments.rows_to_fill(examples, "examples")
    labels = arguments.texts(ignore_labels, "ignore_labels")
    if rows is None:
        table = full
        full, wanted = batches.split_table(table)
    else:
        wanted = arguments.rows_to_fill(rows, "rows")
    parts = []
    for batch in batches.cut(wanted):
        parts.append((yield FillRequest(full, batch, labels), timeout))
    result = batches.join(parts)
    return batches.restore_table(table, result) if rows is None else result


def search(
    text: str = "", k: int = 10, *, entities: Texts = (), timeout: float | None = None
) -> Steps[SearchResult]:
    """Find the `k` best small trees that connect the words of `text`, and any `entities`."""
    request = SearchRequest(
        arguments.text(text, "text"), arguments.texts(entities, "entities"), arguments.whole_number(k, "k")
    )
    result: SearchResult = yield request, timeout
    return result


def relate(*entities: Name | Texts, k: int = 10, timeout: float | None = None) -> Steps[SearchResult]:
    """Find how entities are related: `relate("Tom Hanks", "Steven Spielberg")`, or a list of them."""
    names = [name for group in entities for name in arguments.texts(group, "entities")]
    if len(names) < 2:
        raise InvalidRequestError("Give at least two entities to relate.")
    return search("", k, entities=names, timeout=timeout)


def lookup(text: str, k: int = 10, *, timeout: float | None = None) -> Steps[list[Entity]]:
    """Find entities by id or name: exact matches, then prefixes, then near misses."""
    result = yield LookupRequest(arguments.text(text, "text"), arguments.whole_number(k, "k")), timeout
    return list(result.entities)


def show(
    entity: Name,
    *,
    label: str | Label = "",
    page_size: int = 100,
    page_token: str = "",
    timeout: float | None = None,
) -> Steps[ShowResult]:
    """Describe an entity, with a page of its edges. Pass a result's `next_page_token` for the next."""
    request = ShowRequest(
        arguments.text(entity, "entity"),
        arguments.text(label, "label"),
        arguments.whole_number(page_size, "page_size"),
        arguments.text(page_token, "page_token"),
    )
    result: ShowResult = yield request, timeout
    return result


def info(*, timeout: float | None = None) -> Steps[InfoResult]:
    """Describe the graph, and suggest a few queries."""
    result: InfoResult = yield InfoRequest(), timeout
    return result


def schema(*, timeout: float | None = None) -> Steps[SchemaResult]:
    """List the types or tables with their attributes, and the labels between them."""
    result: SchemaResult = yield SchemaRequest(), timeout
    return result


def export(
    query: TableResult | QueryResult | QueryGraph, format: ExportFormat, *, timeout: float | None = None
) -> Steps[str]:
    """Write a result's query as "sql", "sparql", "cypher", "dot" or "mermaid", or as "json" to save it.

    The export of a ranked result returns its answers in order. That of a bare query returns the rows
    that meet all of its conditions.
    """
    understood = query.query if isinstance(query, TableResult | QueryResult) else query
    if not isinstance(understood, QueryGraph):
        raise InvalidRequestError("export takes the result of a table or a query, or that result's .query.")
    answers: Rows = ()
    if isinstance(query, QueryResult):
        answers = query.answers
    elif isinstance(query, TableResult) and understood.limit:
        answers = query.rows
    request = ExportRequest(
        arguments.query_graph(understood),
        arguments.choice(format, _FORMATS, "format"),
        arguments.rows(answers, "answers"),
    )
    result = yield request, timeout
    return str(result.text)

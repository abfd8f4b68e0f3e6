"""Runs a query as it stands, and presents a page of its rows."""

import math
from collections.abc import Iterator
from zlib import crc32

from gqbe.errors import InvalidRequestError
from gqbe.requests import RunRequest, TableRequest
from gqbe.results import Column, QueryGraph, RowBlock, TableResult, TableRows
from gqbe_common.graph import GraphInfo
from query_server import notes
from query_server.algebra.json_form import parse_document, read_query
from query_server.algebra.types import columns_of, expect
from query_server.answers.presenting import present
from query_server.cluster.reader import CELL_BYTES, GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.execute.cells import column_type, read_block
from query_server.execute.rows import Rows
from query_server.execute.top_k import top_k
from query_server.execute.whole_table import whole_table
from query_server.paging import page_start
from query_server.query.binding import bind
from query_server.query.core import ENTITY, label_after
from query_server.query.describing import describe, mentioned_nodes
from query_server.query.kinds import kind_named
from query_server.query.model import Pattern, Query
from query_server.query.saving import read_json
from query_server.query.wording import Wording
from query_server.resolve.naming import name_nodes
from query_server.schema.catalog import Catalog

CELLS_AT_ONCE = 1 << 14
"""Those of a page's first block, which shows how long the texts are."""
_MOST_UNKNOWN = 5
_LISTED = "this table, or the index has changed"
_BLOCK_BYTES = 1 << 22
_COPIES_OF_BLOCKS = 3
"""As they were read, as messages, and on their way out of the worker."""


def run(reader: GraphReader, request: RunRequest) -> TableResult:
    if sum(map(bool, (request.query, request.saved, request.sql))) != 1:
        raise InvalidRequestError(
            "Give the query to run in one way: as a record, in its saved form, or as SQL."
        )
    saved = request.query.json if request.query else request.saved
    if saved and "query" in (document := parse_document(saved)):
        catalog, relation = Catalog(reader), read_query(document)
        expect(columns_of(catalog, relation, {}), "it has no columns")
        reader.end_stage("query")
        return present(catalog, relation, request)
    query = bind(reader, request.query or read_json(request.saved))
    reader.end_stage("query")
    return execute(reader, query, request)


def execute(reader: GraphReader, query: Query, request: RunRequest | TableRequest) -> TableResult:
    reader.allow_last_step()
    of_inference, reader.inexact_reason = reader.inexact_reason, ""
    rows = top_k(reader, query) if query.limit else whole_table(reader, query)
    if query.has_totals and not reader.exact:
        raise InvalidRequestError(
            f"The totals would be too small, since {reader.inexact_reason}. Add a condition, or use a server "
            "with a larger --budget-rows and --budget-seconds."
        )
    reader.inexact_reason = of_inference or reader.inexact_reason
    reader.end_stage("rows")
    return _present(reader, query, rows, request)


def _present(
    reader: GraphReader, query: Query, rows: Rows, request: RunRequest | TableRequest
) -> TableResult:
    """The page of a query's rows that was asked for."""
    info, page_size, page_token = reader.info, request.page_size, request.page_token
    count = len(rows.matches)
    start = page_start(page_token, _mark(info, query, rows), _LISTED) if page_token else 0
    wanted = rows.take(slice(start, start + (page_size or count)))
    page, names = reader.run(
        together([_read_page(reader, query, wanted, request.packed), name_nodes(mentioned_nodes(query))])
    )
    end = start + len(page)
    if len(page) < len(wanted.matches) and (not page_size or reader.must_reply()):
        reader.cut_short(f"only {len(page):,} of its {count:,} rows fit in one reply; ask for it in pages")
    graph: QueryGraph = describe(info, query, names)
    columns = tuple(
        Column(graph.nodes[each].title, column_type(info, query, each)) for each in range(graph.columns)
    )
    unknown = [
        note
        for each in query.conditions
        if not query.tests_total(each)
        for note in _unknown(info, each.pattern, query.core.labels[each.variable])
    ]
    reader.end_stage("result")
    return TableResult(
        rows=page,
        count=count,
        columns=columns,
        query=graph,
        understood=tuple(Wording(info, query, names).lines()),
        confidence=1.0,
        notes=(*unknown, *notes.inexactness(reader)),
        next_page_token=f"{end}{_mark(info, query, rows)}" if end < count else "",
        exact=reader.exact,
        inexact_reason=reader.inexact_reason,
        stats=reader.stats(),
    )


def _mark(info: GraphInfo, query: Query, rows: Rows) -> str:
    """Says whose a page token is, so that one from another table or snapshot is refused."""
    keys = rows.matches.take(query.key_variables(), axis=1)
    return f"-{crc32(keys.data, crc32(info.snapshot_id.encode())):08x}"


def _read_page(reader: GraphReader, query: Query, rows: Rows, packed: bool) -> Rounds[TableRows]:
    """The first rows, as far as memory and the deadline allow."""
    width, count = len(query.columns), len(rows.matches)
    room = reader.budget.page_cells * CELL_BYTES / _COPIES_OF_BLOCKS
    if not packed:
        count = math.ceil(min(count, reader.budget.page_cells / width))
        reader.charge(CELL_BYTES * width * count)
    blocks: list[RowBlock] = []
    start, size, held = 0, CELLS_AT_ONCE // width, 0
    while start < count and not (blocks and (held >= room or reader.must_reply())):
        block = yield from read_block(reader.info, query, rows.take(slice(start, min(count, start + size))))
        blocks.append(block)
        start += block.size
        held += sum(len(part) for column in block.columns for part in column[1:])
        size = min(4 * CELLS_AT_ONCE, math.ceil(_BLOCK_BYTES * start / held))
    return TableRows(blocks, sent_packed=packed)


def _unknown(info: GraphInfo, pattern: Pattern, label: int) -> Iterator[str]:
    """A note for each id or value in a test that the snapshot does not have, since it may be misspelt."""
    for test in pattern.tests:
        for text in kind_named(test.kind).unknown(test)[:_MOST_UNKNOWN]:
            subject = "entity is called" if label == ENTITY else f"{info.label_names[label]} is"
            yield f"No {subject} {text!r}."
    for step, end in pattern.branches:
        yield from _unknown(info, end, label_after(info, step))

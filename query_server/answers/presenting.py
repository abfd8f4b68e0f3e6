"""From a query to the page of its rows that was asked for, with its words and its notes."""

import math
from collections.abc import Iterator, Sequence
from zlib import crc32

import numpy as np

from gqbe.requests import RunRequest, TableRequest
from gqbe.results import Column, QueryGraph, RowBlock, TableResult, TableRows
from gqbe_common.kernels.arrays import Floats
from query_server import notes
from query_server.algebra.json_form import write_query
from query_server.algebra.nodes import Relation
from query_server.algebra.scopes import is_ordered, names_of
from query_server.cluster.reader import CELL_BYTES, GraphReader
from query_server.execute.blocks import in_order_of_cells, pack_rows
from query_server.execute.evaluate import Evaluator
from query_server.execute.frames import Frame
from query_server.execute.labels import Labels
from query_server.paging import page_start
from query_server.schema.catalog import Catalog
from query_server.wording.sentence import sentence

CELLS_AT_ONCE = 1 << 14
"""Those of a page's first block, which shows how long the texts are."""
_MOST_UNKNOWN = 5
_BLOCK_BYTES = 1 << 22
_COPIES_OF_BLOCKS = 3
"""As they were read, as messages, and on their way out of the worker."""


def query_record(relation: Relation) -> QueryGraph:
    return QueryGraph(len(names_of(relation)), (), (), json=write_query(relation))


def present(
    catalog: Catalog,
    relation: Relation,
    request: RunRequest | TableRequest,
    worked_out: tuple[Evaluator, Frame] | None = None,
) -> TableResult:
    """Its confidence is 1. Inference replaces that, and may have `worked_out` the rows under other titles."""
    catalog.reader.allow_last_step()
    if worked_out:
        evaluator, frame = worked_out
        frame = frame.with_columns(dict(zip(names_of(relation), frame.columns.values(), strict=True)))
    else:
        evaluator = Evaluator(Labels(catalog))
        frame = evaluator.relation(relation)
    frame = frame if is_ordered(relation) else in_order_of_cells(frame)
    return present_frame(catalog, relation, query_record(relation), frame, request, list(_caveats(evaluator)))


def present_frame(
    catalog: Catalog,
    relation: Relation,
    record: QueryGraph,
    frame: Frame,
    request: RunRequest | TableRequest,
    caveats: Sequence[str] = (),
    scores: Floats | None = None,
) -> TableResult:
    reader = catalog.reader
    reader.end_stage("rows")
    mark = f"-{crc32(repr((reader.info.snapshot_id, record)).encode()):08x}"
    start = min(frame.size, page_start(request.page_token, mark, "this table, or the index has changed"))
    wanted = min(frame.size, start + (request.page_size or frame.size))
    page = _read_page(reader, frame, scores, start, wanted, request.packed)
    end = start + len(page)
    if end < wanted and (not request.page_size or reader.must_reply()):
        reader.cut_short(
            f"only {len(page):,} of its {frame.size:,} rows fit in one reply; ask for it in pages"
        )
    understood = tuple(sentence(catalog, relation))
    reader.end_stage("result")
    return TableResult(
        rows=page,
        count=frame.size,
        columns=tuple([Column(title, cells.type) for title, cells in frame.columns.items()]),
        query=record,
        understood=understood,
        confidence=1.0,
        notes=(*caveats, *notes.inexactness(reader)),
        next_page_token=f"{end}{mark}" if end < frame.size else "",
        exact=reader.exact,
        inexact_reason=reader.inexact_reason,
        stats=reader.stats(),
    )


def _read_page(
    reader: GraphReader, frame: Frame, scores: Floats | None, start: int, end: int, packed: bool
) -> TableRows:
    """The first of those rows, as far as memory and the deadline allow."""
    width, first = len(frame.columns), start
    room = reader.budget.page_cells * CELL_BYTES / _COPIES_OF_BLOCKS
    if not packed:
        end = start + math.ceil(min(end - start, reader.budget.page_cells / width))
        reader.charge(CELL_BYTES * width * (end - start))
    blocks: list[RowBlock] = []
    size, held = max(1, CELLS_AT_ONCE // width), 1
    while start < end and not (blocks and (held >= room or reader.must_reply())):
        stop = min(end, start + size)
        part = frame if stop - start == frame.size else frame.take(np.arange(start, stop))
        blocks.append(pack_rows(part, None if scores is None else scores[start:stop]))
        start = stop
        held += sum([len(part) for column in blocks[-1].columns for part in column[1:]])
        size = min(4 * CELLS_AT_ONCE, math.ceil(_BLOCK_BYTES * (start - first) / held))
    return TableRows(blocks, sent_packed=packed)


def _caveats(evaluator: Evaluator) -> Iterator[str]:
    """An id or a value that the snapshot lacks may be misspelt."""
    for attribute, text in list(evaluator.labels.unknown)[:_MOST_UNKNOWN]:
        yield f"No {f'{attribute} is' if attribute else 'entity is called'} {text!r}."
    for attribute, count in evaluator.skipped.items():
        cells = "1 cell" if count == 1 else f"{count:,} cells"
        yield f"A total skipped {cells} of {attribute} with text in place of a number or a date."

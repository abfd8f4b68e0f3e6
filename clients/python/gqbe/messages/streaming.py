"""Cuts a long result into messages that every gRPC client accepts, and joins them again."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from gqbe.messages.records import from_message, packed_blocks, to_fields, to_message
from gqbe.results import QueryResult, TableResult, TableRows
from gqbe.v1.query_pb2 import StreamQueryResponse, TableResponse

PART_BYTES = 1 << 20


def to_parts(result: QueryResult | TableResult, part_bytes: int = PART_BYTES) -> Iterator[Any]:
    """The messages of a stream, one at a time. Each is a block, or passes the size by a row at most."""
    if isinstance(result, QueryResult):
        parts = _cut(to_message(replace(result, answers=())), "answers", result.answers, part_bytes)
        return (StreamQueryResponse(part=part) for part in parts)
    if blocks := packed_blocks(result):
        first = to_message(replace(result, rows=TableRows(blocks[:1], sent_packed=True)))
        return chain([first], (TableResponse(blocks=[to_fields(block)]) for block in blocks[1:]))
    return _cut(to_message(replace(result, rows=())), "rows", result.rows, part_bytes)


def from_parts(responses: Iterable[Any]) -> Any:
    parts = (each if isinstance(each, TableResponse) else each.part for each in responses)
    whole = next(parts)
    if not getattr(whole, "blocks", None):
        for part in parts:
            whole.MergeFrom(part)
        return from_message(whole)
    # Merging would copy the blocks twice more.
    table, later = from_message(whole), [from_message(block) for part in parts for block in part.blocks]
    return replace(table, rows=TableRows([*table.rows.blocks, *later])) if later else table


def _cut(part: Any, field: str, rows: Iterable[Any], part_bytes: int) -> Iterator[Any]:
    size = part.ByteSize()
    for row in map(to_message, rows):
        row_size = row.ByteSize()
        if size + row_size > part_bytes:
            yield part
            part, size = type(part)(), 0
        getattr(part, field).append(row)
        size += row_size
    yield part

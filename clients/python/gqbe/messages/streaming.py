"""Cuts a long result into messages that every gRPC client accepts, and joins them again."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from gqbe.messages.records import from_message, packed_blocks, to_message
from gqbe.results import QueryResult, TableResult
from gqbe.v1.query_pb2 import StreamQueryResponse, TableResponse

PART_BYTES = 1 << 20


def to_parts(result: QueryResult | TableResult, part_bytes: int = PART_BYTES) -> Iterator[Any]:
    """The messages of a stream, made one at a time. A part passes the size only by one row or block."""
    if isinstance(result, QueryResult):
        parts = _cut(to_message(replace(result, answers=())), "answers", result.answers, part_bytes)
        return (StreamQueryResponse(part=part) for part in parts)
    first, blocks = to_message(replace(result, rows=())), packed_blocks(result)
    return _cut(first, "blocks" if blocks else "rows", blocks or result.rows, part_bytes)


def from_parts(responses: Iterable[Any]) -> Any:
    whole, *rest = (each if isinstance(each, TableResponse) else each.part for each in responses)
    for part in rest:
        whole.MergeFrom(part)
    return from_message(whole)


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

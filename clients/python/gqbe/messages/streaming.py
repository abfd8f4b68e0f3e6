"""Cuts a query's result into messages that every gRPC client accepts, and joins them again."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from gqbe.messages.records import from_message, to_message
from gqbe.results import QueryResult
from gqbe.v1.query_pb2 import StreamQueryResponse

PART_BYTES = 1 << 20


def to_parts(result: QueryResult, part_bytes: int = PART_BYTES) -> Iterator[StreamQueryResponse]:
    """The messages of a stream, made one at a time. A part passes the size only by a single answer."""
    response = StreamQueryResponse(part=to_message(replace(result, answers=())))
    size = response.ByteSize()
    for answer in map(to_message, result.answers):
        answer_size = answer.ByteSize()
        if size + answer_size > part_bytes:
            yield response
            response, size = StreamQueryResponse(), 0
        response.part.answers.append(answer)
        size += answer_size
    yield response


def from_parts(responses: Iterable[StreamQueryResponse]) -> QueryResult:
    parts = (response.part for response in responses)
    first: QueryResult = from_message(next(parts))
    rest = (from_message(answer) for part in parts for answer in part.answers)
    return replace(first, answers=(*first.answers, *rest))

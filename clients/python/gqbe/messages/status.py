"""Converts between errors and `google.rpc.Status`."""

from typing import Any
from urllib.parse import quote

from google.rpc import code_pb2, error_details_pb2, status_pb2

from gqbe.errors import Error, error_type
from gqbe.messages.records import from_message, to_message
from gqbe.v1.query_pb2 import ErrorDetail

DOMAIN = "gqbe"

# A client drops trailers past 8 KiB, and the error with them. The message travels twice, once
# percent-encoded, and base64 adds a third to the status.
_MESSAGE_BYTES = 1800
_DETAIL_BYTES = 2200
_TEXT_BYTES = 600


def to_status(error: Error) -> Any:
    status = status_pb2.Status(
        code=code_pb2.Code.Value(error.code), message=_clip(str(error), _MESSAGE_BYTES)
    )
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain=DOMAIN))
    status.details.add().Pack(_detail(error))
    return status


def from_status(status: Any) -> Error:
    detail = ErrorDetail()
    for packed in status.details:
        if packed.Is(ErrorDetail.DESCRIPTOR):
            packed.Unpack(detail)
    return error_type(detail.reason, code_pb2.Code.Name(status.code))(
        status.message,
        text=detail.text,
        candidates=[from_message(entity) for entity in detail.candidates],
        suggestions=detail.suggestions,
    )


def _detail(error: Error) -> ErrorDetail:
    detail = ErrorDetail(
        reason=error.reason,
        text=_clip(error.text, _TEXT_BYTES),
        candidates=[to_message(entity) for entity in error.candidates],
        suggestions=error.suggestions,
    )
    if detail.ByteSize() > _DETAIL_BYTES:
        for entity in detail.candidates:
            entity.description = _clip(entity.description, 80)
    while detail.ByteSize() > _DETAIL_BYTES:
        if len(detail.suggestions) > len(detail.candidates):
            del detail.suggestions[-1]
        else:
            del detail.candidates[-1]
    return detail


def _clip(text: str, limit: int) -> str:
    """The start of a text, such that it takes about `limit` bytes when percent-encoded."""
    size = 0
    for position, character in enumerate(text):
        size += 1 if " " <= character <= "~" and character != "%" else len(quote(character))
        if size > limit:
            return text[:position] + "…"
    return text

"""The query service as JSON: `POST /v1/<method>`, with bodies in protobuf's own JSON mapping."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from aiohttp import web
from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass

from gqbe.errors import Error, InvalidRequestError, UnauthenticatedError
from gqbe.messages import from_message, to_message, to_status
from gqbe.messages.records import packed_blocks
from gqbe.results import QueryResult, TableResult
from gqbe.v1 import query_pb2
from gqbe_common.json_answers import with_answers
from gqbe_common.json_rows import with_rows
from gqbe_common.probes.protocol import Call
from gqbe_common.rpc.logs import REQUEST_ID_HEADER
from gqbe_common.rpc.security import ServerSecurity
from gqbe_common.rpc.tracing import TRACE_HEADERS
from query_server.api.dispatch import Dispatcher

MAX_BODY_BYTES = 4 << 20
_OPENAPI = Path(__file__).with_name("openapi.json")

# As in google/rpc/code.proto.
_HTTP_STATUS = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "NOT_FOUND": 404,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


def api_routes(dispatcher: Dispatcher, security: ServerSecurity) -> list[web.RouteDef]:
    methods = [
        web.post(f"/v1/{method.name.lower()}", partial(_handle, dispatcher, security, method))
        for method in query_pb2.DESCRIPTOR.services_by_name["QueryService"].methods
        if not method.server_streaming
    ]
    return [*methods, web.get("/openapi.json", _describe)]


def error_response(error: Error, status: int | None = None) -> web.Response:
    status = status or _HTTP_STATUS.get(error.code, 500)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return web.json_response(text=_json(to_status(error)), status=status, headers=headers)


async def _describe(request: web.Request) -> web.FileResponse:
    return web.FileResponse(_OPENAPI)


async def _handle(
    dispatcher: Dispatcher, security: ServerSecurity, method: Any, request: web.Request
) -> web.Response:
    call = Call(request.headers.get(REQUEST_ID_HEADER, ""))
    call.metadata = [(name, request.headers[name]) for name in TRACE_HEADERS if name in request.headers]
    try:
        if not security.accepts(request.headers.get("Authorization")):
            raise UnauthenticatedError("This server needs its token. Send 'Authorization: Bearer TOKEN'.")
        decode = partial(_parse, await request.read(), GetMessageClass(method.input_type))
        text = await dispatcher.answer(method.name, decode, _encode, call)
    except Error as error:
        return error_response(error)
    return web.json_response(text=text, headers={REQUEST_ID_HEADER: call.request_id})


def _parse(body: bytes, message_type: Any) -> Any:
    try:
        document = json.loads(body or b"{}", object_pairs_hook=_without_repeats)
        text = json.dumps(_wrap_rows(document, message_type.DESCRIPTOR))
        return from_message(json_format.Parse(text, message_type()))
    except (json_format.ParseError, ValueError, RecursionError) as error:
        raise InvalidRequestError(f"The body is not a {message_type.__name__} in JSON: {error}") from None


def _without_repeats(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(document := dict(fields)) < len(fields):
        raise ValueError("An object has the same field twice.")
    return document


def _wrap_rows(value: Any, message: Any) -> Any:
    """The JSON of a message, in which each row that is a plain list has become `{"cells": [...]}`."""
    if message.name == "Row" and isinstance(value, list):
        return {"cells": [json.dumps(cell) if isinstance(cell, int | float) else cell for cell in value]}
    if not isinstance(value, dict):
        return value
    fields = {name: field for field in message.fields for name in (field.name, field.json_name)}
    for name, entry in value.items():
        field = fields.get(name)
        if field and field.message_type:
            wrap = partial(_wrap_rows, message=field.message_type)
            value[name] = (
                list(map(wrap, entry)) if field.is_repeated and isinstance(entry, list) else wrap(entry)
            )
    return value


def _encode(result: Any) -> str:
    if isinstance(result, QueryResult):
        return "".join(with_answers(result, _other_fields(result, "answers")))
    if isinstance(result, TableResult) and not packed_blocks(result):
        return "".join(with_rows(result.rows, _other_fields(result, "rows")))
    return _json(to_message(result))


def _other_fields(result: Any, long_field: str) -> str:
    fields = json.loads(_json(to_message(replace(result, **{long_field: ()}))))
    del fields[long_field]
    return json.dumps(fields, ensure_ascii=False) + "\n"


def _json(message: Any) -> str:
    text = json_format.MessageToJson(
        message, indent=None, ensure_ascii=False, always_print_fields_with_no_presence=True
    )
    return f"{text}\n"

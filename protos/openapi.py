"""Regenerate the JSON API's OpenAPI description from the public proto: `python protos/openapi.py`.

It is generated ahead of time because the descriptors that a server loads have lost the proto's comments.
"""

import json
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

PROTOS = Path(__file__).resolve().parent
OUT = PROTOS.parent / "query_server/api/web/openapi.json"

Schema = dict[str, Any]

_SCALARS: dict[int, Schema] = {
    Field.TYPE_STRING: {"type": "string"},
    Field.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_DOUBLE: {"type": "number"},
    Field.TYPE_INT32: {"type": "integer", "format": "int32"},
    Field.TYPE_INT64: {"type": "string", "format": "int64"},
}
# The numbers that lead to a comment, as in descriptor.proto.
_MESSAGES, _ENUMS, _SERVICES, _MEMBERS, _SYNTAX = 4, 5, 6, 2, 12

_ERROR_STATUS: Schema = {
    "description": "A google.rpc.Status. Its details are a google.rpc.ErrorInfo and an ErrorDetail.",
    "type": "object",
    "properties": {
        "code": {"type": "integer", "description": "The gRPC status code."},
        "message": {"type": "string", "description": "What went wrong and what to do."},
        "details": {"type": "array", "items": {"$ref": "#/components/schemas/ErrorDetail"}},
    },
}


def describe() -> Schema:
    proto = _compile()
    comments = {
        tuple(each.path): textwrap.dedent(each.leading_comments).strip()
        for each in proto.source_code_info.location
    }
    paths = {
        f"/v1/{method.name.lower()}": {"post": _operation(method, comments[_SERVICES, 0, _MEMBERS, number])}
        for number, method in enumerate(proto.service[0].method)
        if not method.server_streaming
    }
    schemas = {
        each.name: _message(each, comments, number)
        for number, each in enumerate(proto.message_type)
        if not each.name.startswith("Stream") and each.name != "ErrorStatus"
    }
    schemas |= {each.name: _enum(each, comments, number) for number, each in enumerate(proto.enum_type)}
    row = schemas["Row"]
    schemas["Row"] = {
        "description": f"{row.pop('description')} A request may give the list of cells alone.",
        "oneOf": [{"type": "array", "items": {"type": ["string", "number", "boolean"]}}, row],
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "gqbe", "version": "1", "description": comments[_SYNTAX,].split("\n\nErrors.")[0]},
        "security": [{}, {"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas | {"ErrorStatus": _ERROR_STATUS},
        },
    }


def _compile() -> FileDescriptorProto:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "descriptors")
        options = ["--proto_path=.", "--include_source_info", f"--descriptor_set_out={out}"]
        command = [sys.executable, "-m", "grpc_tools.protoc", *options, "gqbe/v1/query.proto"]
        subprocess.run(command, cwd=PROTOS, check=True)
        return FileDescriptorSet.FromString(out.read_bytes()).file[0]


def _operation(method: Any, comment: str) -> Schema:
    def body(name: str) -> Schema:
        return {"content": {"application/json": {"schema": _reference(name)}}}

    return {
        "operationId": method.name.lower(),
        # What follows the first sentence is advice on gRPC's streams.
        "summary": comment.partition(".")[0] + ".",
        "requestBody": body(method.input_type),
        "responses": {
            "200": {"description": "The result.", **body(method.output_type)},
            "default": {"description": "Why the request failed.", **body("ErrorStatus")},
        },
    }


def _message(message: Any, comments: dict[tuple[int, ...], str], number: int) -> Schema:
    properties = {
        field.json_name: _described(_field(field), comments[_MESSAGES, number, _MEMBERS, position])
        for position, field in enumerate(message.field)
    }
    return _described({"type": "object", "properties": properties}, comments[_MESSAGES, number])


def _field(field: Field) -> Schema:
    one = _reference(field.type_name) if field.type_name else _SCALARS[field.type]
    return {"type": "array", "items": one} if field.label == Field.LABEL_REPEATED else one


def _enum(enum: Any, comments: dict[tuple[int, ...], str], number: int) -> Schema:
    meanings = [
        f"\n- {value.name}: {comment}"
        for position, value in enumerate(enum.value)
        if (comment := comments[_ENUMS, number, _MEMBERS, position])
    ]
    names = [value.name for value in enum.value]
    return _described({"type": "string", "enum": names}, comments[_ENUMS, number] + "".join(meanings))


def _reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name.rpartition('.')[2]}"}


def _described(schema: Schema, comment: str) -> Schema:
    return {"description": comment, **schema} if comment else schema


if __name__ == "__main__":
    OUT.write_text(json.dumps(describe(), ensure_ascii=False, indent=1) + "\n", encoding="utf-8")

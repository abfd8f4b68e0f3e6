"""`--json`: results in protobuf's JSON mapping, without the time that loading protobuf takes.

Fields keep the proto's names and are always present, and 64-bit counts stay numbers.
"""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from gqbe.results import (
    Example,
    Label,
    QueryNode,
    QueryResult,
    Reading,
    Row,
    TableResult,
    TermMatch,
)
from gqbe.visible import CONTROLS
from gqbe_app.cli.terminal import write_bytes
from gqbe_common.json_answers import with_answers
from gqbe_common.json_rows import with_rows

Convert = Callable[[Any], Any]

_ENUM_PREFIXES = {
    Label: "LABEL_KIND_",
    Reading: "READ_BY_",
    Example: "EXAMPLE_ROLE_",
    TermMatch: "MATCH_FIELD_",
    QueryNode: "SHOWS_",
}
_VALUE_TYPE = "VALUE_TYPE_"


def as_json(record: Any) -> Any:
    return _record_converter(record.__class__)(record)


def write_json(document: dict[str, Any]) -> None:
    text = json.dumps(document, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    write_bytes(_without_controls(f"{text}\n").encode())


def write_table_json(result: TableResult, more: dict[str, Any]) -> None:
    _write_parts(with_rows(result.rows, _other_fields(result, "rows", more)))


def write_answers_json(result: QueryResult, more: dict[str, Any]) -> None:
    _write_parts(with_answers(result, _other_fields(result, "answers", more), explained=True))


def _other_fields(result: Any, long_field: str, more: dict[str, Any]) -> str:
    rest = as_json(replace(result, **{long_field: ()})) | more
    del rest[long_field]
    return _without_controls(json.dumps(rest, ensure_ascii=False)) + "\n"


def _write_parts(parts: Iterable[str]) -> None:
    """Like `write_json`. Only for a terminal, which gets it indented, does it become dicts or one text."""
    if sys.stdout.isatty():
        write_json(json.loads("".join(parts)))
        return
    for part in parts:
        write_bytes(part.encode())


@cache
def _record_converter(record_type: type) -> Convert:
    """Worked out once from the annotations, so that plain fields cost nothing."""
    hints = get_type_hints(record_type)
    names = list(hints)
    is_tuple = issubclass(record_type, tuple)
    converters = [(name, each) for name in names if (each := _converter(hints[name], record_type))]
    optional = [name for name in names if get_origin(hints[name]) is UnionType]

    def convert_record(record: Any) -> dict[str, Any]:
        document = record._asdict() if is_tuple else {name: getattr(record, name) for name in names}
        for name, convert in converters:
            if (value := document[name]) is not None:
                document[name] = convert(value)
        for name in optional:
            if document[name] is None:
                del document[name]
        return document

    return convert_record


def _converter(hint: Any, owner: type) -> Convert | None:
    """None for what JSON takes as it is."""
    origin, parts = get_origin(hint), get_args(hint)
    if hint == tuple[Row, ...]:
        return lambda rows: [{"cells": row} for row in rows]
    if origin is Literal:
        return {word: _ENUM_PREFIXES.get(owner, _VALUE_TYPE) + word.upper() for word in parts}.__getitem__
    if origin is UnionType:
        return _converter(parts[0], owner)
    if origin in (tuple, Sequence):
        convert = _converter(parts[0], owner)
        return convert and (lambda entries: list(map(convert, entries)))
    return _record_converter(hint) if issubclass(hint, tuple) else None


def _without_controls(text: str) -> str:
    """JSON's own escapes leave some control characters as they are."""
    if text.isascii() and "\x7f" not in text:
        return text
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

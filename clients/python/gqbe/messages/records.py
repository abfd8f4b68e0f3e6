"""Converts between records and the messages that they mirror.

A record has its message's name (with Result for Response) and its fields. So the converters are
derived from the descriptors, once, and do work only for the fields whose two forms differ. The one
exception is a table's `rows`, which its message holds either as such or as `blocks`.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from inspect import Parameter, signature
from operator import attrgetter
from typing import Any

from gqbe import requests, results
from gqbe.collector import collector_paused
from gqbe.deferred import Deferred
from gqbe.errors import InvalidRequestError
from gqbe.v1 import query_pb2

Convert = Callable[[Any], Any]
Descriptor = Any
"""Protobuf has a descriptor class for each of its implementations."""


def to_message(record: Any) -> Any:
    """The message for a request, a result, or a record inside one."""
    if blocks := packed_blocks(record):
        return query_pb2.TableResponse(
            **to_fields(replace(record, rows=())), blocks=list(map(to_fields, blocks))
        )
    return _message_type(record)(**to_fields(record))


def to_fields(record: Any) -> Any:
    """A dict that stands for the record's message where another is made, and is copied once less."""
    return _encoder(_message_type(record).DESCRIPTOR)(record)


def _message_type(record: Any) -> Any:
    return getattr(query_pb2, type(record).__name__.replace("Result", "Response"))


def packed_blocks(record: Any) -> tuple[results.RowBlock, ...]:
    """The blocks that stand for a table's rows in its message, if they were asked for."""
    rows = getattr(record, "rows", None)
    return rows.blocks if isinstance(rows, results.TableRows) and rows.sent_packed else ()


@collector_paused()
def from_message(message: Any) -> Any:
    """The record for a message. Unset fields take the record's defaults."""
    return _decoder(message.DESCRIPTOR)(message)


def _record_type(message: Descriptor) -> Any:
    module = requests if message.name.endswith("Request") else results
    return getattr(module, message.name.replace("Response", "Result"))


def _words(enum: Descriptor) -> dict[int, str]:
    """RANKING_PAPER is "paper"."""
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return {value.number: value.name.removeprefix(prefix).lower() for value in enum.values if value.number}


@cache
def _encoder(message: Descriptor) -> Convert:
    """Turns a record into nested dicts, from which protobuf builds a message faster than from parts."""
    if message.name == "Row":
        return lambda cells: {"cells": cells}
    fields = [(field.name, _field_encoder(field)) for field in message.fields if field.name != "blocks"]
    always_set = {field.name for field in message.fields if field.has_presence and not field.message_type}

    def encode_record(record: Any) -> dict[str, Any]:
        values = {}
        for name, encode in fields:
            value = getattr(record, name)
            if value or (name in always_set and value is not None):
                values[name] = encode(value) if encode else value
        return values

    return encode_record


def _field_encoder(field: Descriptor) -> Convert | None:
    if field.enum_type:
        return {word: number for number, word in _words(field.enum_type).items()}.__getitem__
    if not field.message_type:
        return None
    encode = _encoder(field.message_type)
    return (lambda records: list(map(encode, records))) if field.is_repeated else encode


@cache
def _decoder(message: Descriptor) -> Convert:
    if message.name == "Row":
        return lambda row: tuple(row.cells)
    record_type = _record_type(message)
    parameters = signature(record_type).parameters.values()
    readers = [_field_reader(message.fields_by_name[each.name], each.default) for each in parameters]
    if record_type is results.TableResult:
        readers[0] = partial(_read_rows, readers[0], _field_reader(message.fields_by_name["blocks"], ()))
    if issubclass(record_type, Deferred):
        return partial(record_type._defer, dict(zip(signature(record_type).parameters, readers, strict=True)))
    if issubclass(record_type, tuple):
        make = partial(tuple.__new__, record_type)
        return lambda source: make([read(source) for read in readers])
    return lambda source: record_type(*[read(source) for read in readers])


def _read_rows(read_plain: Convert, read_blocks: Convert, table: Any) -> Any:
    return results.TableRows(read_blocks(table)) if table.blocks else read_plain(table)


def _field_reader(field: Descriptor, default: Any) -> Convert:
    name = field.name
    get = attrgetter(name)
    if field.enum_type:
        return _enum_reader(field, default)
    if not field.message_type:
        if field.is_repeated:
            return lambda source: tuple(get(source)[:])
        if field.has_presence:
            return lambda source: get(source) if source.HasField(name) else default
        return get
    decode = _decoder(field.message_type)
    if field.is_repeated:
        # A slice is a list, made in one call; iterating over the field ends in a costly exception.
        return lambda source: tuple(map(decode, entries[:])) if (entries := get(source)) else ()
    if default is None:
        return lambda source: decode(get(source)) if source.HasField(name) else None
    return lambda source: decode(get(source))


def _enum_reader(field: Descriptor, default: Any) -> Convert:
    name = field.name
    words = _words(field.enum_type)
    choices = ", ".join(words.values())
    if default is not Parameter.empty:
        words[0] = default

    def read(source: Any) -> str:
        try:
            return words[getattr(source, name)]
        except KeyError:
            raise InvalidRequestError(f"{name} must be one of: {choices}.") from None

    return read

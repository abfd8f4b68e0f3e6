"""A JSON file of records, or one with a record on each line."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from gqbe.errors import BuildError
from gqbe_common.origins import PartOrigin
from index_server.sources.dialect import SAMPLE_LINES
from index_server.sources.relational.files.part import Part
from index_server.sources.sink import Sink, in_batches, text_table
from index_server.sources.source import Source, plain_name
from index_server.sources.tabular.notations import TYPED
from index_server.sources.tabular.table import as_batch, good_rows
from index_server.sources.words import is_plural, squash

Record = dict[str, Any]
Rows = Callable[[], Iterable[tuple[str, dict[str, str]]]]
"""Gives each row's cells by column, after the name that its table has within the file."""


class _Number(str):
    """A number with the digits that the file gives it."""


_DECODER = json.JSONDecoder(parse_int=_Number, parse_float=_Number, parse_constant=lambda name: None)


def json_parts(source: Source, sink: Sink) -> list[Part]:
    """A field of an inner object is a column, and an inner list of objects is a table of its own."""
    path = source.path or Path("stdin")
    stem = plain_name(path).stem
    rows: Rows
    try:
        if source.path and source.path.is_file() and _has_record_on_each_line(source):
            rows = partial(_line_rows, path, stem, sink)
        else:
            rows = _document_rows(source, stem, sink).copy
        headers: dict[str, dict[str, None]] = {}
        for table, row in rows():
            headers.setdefault(table, {}).update(dict.fromkeys(row))
    except RecursionError:
        raise BuildError(f"{source.name} is nested too deeply to be read.") from None
    if not headers:
        raise BuildError(f"{source.name} is JSON, but neither a list of records nor JSON-LD.")
    return [_part(path, source.name, table, list(header), rows, sink) for table, header in headers.items()]


def _has_record_on_each_line(source: Source) -> bool:
    first, _, rest = source.head.decode(source.encoding, "replace").lstrip("\ufeff \r\n").partition("\n")
    with suppress(ValueError):
        return bool(rest.strip()) and isinstance(json.loads(first), dict)
    return False


def _part(path: Path, place: str, table: str, header: list[str], rows: Rows, sink: Sink) -> Part:
    def cells() -> Iterator[list[str]]:
        return ([row.get(column, "") for column in header] for name, row in rows() if name == table)

    def batches() -> Iterator[pa.Table]:
        done = 0
        for some in in_batches(cells()):
            try:
                columns = dict(enumerate(text_table(some, header).columns))
            except UnicodeError:
                raise BuildError(f"{place}: a text has half of an escaped character.") from None
            batch = as_batch(columns, range(done + 1, (done := done + len(some)) + 1))
            yield good_rows(batch, {}, sink, f"{place}, record")

    sample = list(islice(cells(), SAMPLE_LINES))
    return Part(path, place, header, batches, PartOrigin(path.name, table), sample, None, False, table)


def _line_rows(path: Path, stem: str, sink: Sink) -> Iterator[tuple[str, dict[str, str]]]:
    reported = sink.shared(_Reported)
    with closing(Source(path, sink.options.encoding)) as source:
        for block in source.blocks(sink.bad_line):
            for number, line in enumerate(block.data.split(b"\n"), block.first_line):
                try:
                    record = _DECODER.decode(line.decode()) if line.strip() else {}
                    cause = "" if isinstance(record, dict) else "it is not an object"
                except ValueError as error:
                    cause = sink.wrong_encoding if isinstance(error, UnicodeError) else "it is not JSON"
                if not cause:
                    yield from _rows("", stem, record, {})
                elif source.at(number) not in reported:
                    reported.add(source.at(number))
                    sink.bad_line(source.at(number), cause)


class _Reported(set[str]):
    """The bad lines that have been counted, since a file is read more than once."""

    def __init__(self, sink: Sink) -> None:
        super().__init__()


def _document_rows(source: Source, stem: str, sink: Sink) -> list[tuple[str, dict[str, str]]]:
    try:
        document = _DECODER.decode(b"".join(source.text()).decode())
    except UnicodeError:
        raise BuildError(f"{source.name}: {sink.wrong_encoding}.") from None
    except json.JSONDecodeError as error:
        raise BuildError(f"{source.at(error.lineno)}: it is not JSON ({error.msg}).") from None
    lists = {"": document} if _is_records(document) else dict(_lists(document))
    if isinstance(document, dict) and (not lists or "id" in document):
        is_keyed = len(document) > 1 and _is_records(list(document.values()))
        lists = {"": [{"key": key} | each for key, each in document.items()] if is_keyed else [document]}
    elif isinstance(document, dict) and (others := [key for key in document if not _holds(document[key])]):
        sink.warn(f"{source.name}: not read, since they hold no list of records: {', '.join(others[:12])}.")
    if len(lists) == 1:  # Such as {"results": [...]}.
        lists = {"": next(iter(lists.values()))}
    return [
        row
        for name, each in lists.items()
        for record in each
        for row in _rows(name, name or stem, record, {})
    ]


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _lists(value: object) -> Iterator[tuple[str, list[Record]]]:
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from [(key, inner)] if _is_records(inner) else _lists(inner)


def _holds(value: object) -> bool:
    return _is_records(value) or any(_lists(value))


def _rows(
    table: str, noun: str, record: Record, owner: dict[str, str]
) -> Iterator[tuple[str, dict[str, str]]]:
    """`owner` refers to the record whose list holds this one. Without an id to refer to, a list is a text."""
    fields = dict(_fields(record, ""))
    one = noun[:-1] if is_plural(noun) else noun
    key = next((key for key in fields if squash(key) in ("id", squash(f"{one} id"))), None)
    inner = {name: value for name, value in fields.items() if key and _is_records(value)}
    own = {name: _spell(value) for name, value in fields.items() if name not in inner and value != []}
    if own:
        yield table, own | {name: value for name, value in owner.items() if name not in own}
    for name, records in inner.items():
        for each in records:
            yield from _rows(f"{one}_{name}", name, each, {f"{one}_id": _spell(fields[key or ""])})


def _fields(record: Record, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield from _fields(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _spell(value: Any) -> str:
    if isinstance(value, _Number | bool):
        return TYPED + str(value).lower().removesuffix(".0")
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return "; ".join(_spell(item).removeprefix(TYPED) for item in value)
    return _as_json(value) if isinstance(value, list) else value or ""


def _as_json(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_as_json(key)}: {_as_json(inner)}' for key, inner in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)

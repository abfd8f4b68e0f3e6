"""A table's rows in protobuf's JSON mapping, written as text. By way of dicts, it takes ten times as long."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from gqbe.packing import unpack_texts
from gqbe.results import ColumnBlock, RowBlock, TableRow
from gqbe.results.blocks import blocks_of
from gqbe_common.json_answers import json_text

_ORDINARY_BYTES = bytes(set(range(0x20, 0x7F)).difference(b'"\\')) + b"\xff"
_TYPES = {each: f"VALUE_TYPE_{each.upper()}" for each in ("text", "number", "date", "boolean", "entity")}
_EMPTY_CELL = '{"text": "", "filled": false, "alternatives": [], "type": "VALUE_TYPE_TEXT"}'
_ROWS_AT_ONCE = 1024
"""A text of so many stays in the processor's cache until it is written."""


def with_rows(rows: Sequence[TableRow], other_fields: str) -> Iterator[str]:
    """The parts of a JSON object that has "rows", and then the fields of the object `other_fields`."""
    yield '{"rows": ['
    for number, part in enumerate(part for block in blocks_of(rows) for part in _rows(block)):
        yield part if number else part.removeprefix(", ")
    yield f"], {other_fields.removeprefix('{')}"


def _rows(block: RowBlock) -> Iterator[str]:
    """Each after a comma."""
    columns = [column.spread(_cells(column), _EMPTY_CELL) for column in block.columns]
    ends = [f'], "score": {score}}}' for score in block.row_scores()] if block.scores else None
    row = [', {"cells": [', *["", ", "] * (len(columns) - 1), "", '], "score": 0.0}']
    for start in range(0, block.size, _ROWS_AT_ONCE):
        pieces = row * min(_ROWS_AT_ONCE, block.size - start)
        for position, column in enumerate([*columns, ends] if ends else columns):
            place = min(2 * position + 1, len(row) - 1)
            pieces[place :: len(row)] = column[start : start + _ROWS_AT_ONCE]
        yield "".join(pieces)


def _cells(column: ColumnBlock) -> list[str]:
    """The distinct ones. No cell of a table is filled, or has alternatives."""
    numbers = map(_number, column.distinct_numbers()) if column.numbers else repeat("")
    cells = zip(_escaped(column.texts), _entities(column), column.distinct_types(), numbers, strict=False)
    return [
        f'{{"text": "{text}", "filled": false, {entity}"alternatives": [], "type": "{_TYPES[kind]}"{number}}}'
        for text, entity, kind, number in cells
    ]


def _entities(column: ColumnBlock) -> Iterable[str]:
    """The entities of a table carry no attributes and no types."""
    fields = iter(_escaped(column.entities))
    return [
        f'"entity": {{"id": "{id_}", "name": "{name}", "description": "{description}", '
        '"attributes": [], "types": []}, '
        for id_, name, description in zip(fields, fields, fields, strict=True)
    ] or repeat("")


def _number(number: float | None) -> str:
    if number is None:
        return ""
    # The mapping spells a sum that has overflowed as a text.
    return f', "number": {number}' if math.isfinite(number) else f', "number": "{json.dumps(number)}"'


def _escaped(packed: bytes) -> list[str]:
    """Each text as it stands between quotes."""
    if packed.translate(None, _ORDINARY_BYTES).decode().isprintable():
        return unpack_texts(packed.replace(b"\\", b"\\\\").replace(b'"', b'\\"'))
    return [json_text(text)[1:-1] for text in unpack_texts(packed)]

"""Makes a column of each field of a column that holds JSON objects."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from index_server.sources.relational.choices import Choices
from index_server.sources.relational.copies import Copies
from index_server.sources.relational.schema import Column, Storage, Table
from index_server.sources.relational.secrets.screen import Screen
from index_server.sources.sink import sql_text

_MOST_FIELDS = 100
"""An object with more is a map, whose keys are data."""
_STORAGES: dict[str, Storage] = {
    **dict.fromkeys(("UBIGINT", "BIGINT", "HUGEINT", "DOUBLE"), "number"),
    "BOOLEAN": "boolean",
    "VARCHAR": "text",
}


def add_json_fields(table: Table, copies: Copies, choices: Choices, screen: Screen) -> None:
    """The whole text stays an attribute too, unless one of its fields is excluded or an unmasked secret."""
    for column in [each for each in table.own_columns() if _holds_objects(each, copies)]:
        cell = copies.cell(column)
        objects = f"CASE WHEN json_valid({cell}) AND starts_with(ltrim({cell}), '{{') THEN {cell} END"
        ((structure,),) = copies.ask(
            f"SELECT json_group_structure(({objects})::JSON) FROM {copies.table(table)}"
        )
        for path, kind in list(_leaves(json.loads(structure), []))[:_MOST_FIELDS]:
            field = Column(".".join([column.name, *path]), _STORAGES.get(str(kind), "mixed"))
            field.json_column, field.json_path = column.name, path
            if choices.excludes(table, field):
                column.is_hidden = True
            elif not table.find([field.name]):
                pointer = "".join(f"/{key.replace('~', '~0').replace('/', '~1')}" for key in path)
                copies.derive(table, field, f"json_extract_string({objects}, {sql_text(pointer)})")
                screen.check_field(table, column, field, copies)


def _holds_objects(column: Column, copies: Copies) -> bool:
    values = copies.sample(column) if column.storage in ("text", "mixed") else []
    paths, count = set(), 0
    for value in values:
        with suppress(ValueError, RecursionError):
            if value.startswith("{"):
                paths |= {tuple(path) for path, _ in _leaves(json.loads(value), [])}
                count += 1
    return 2 * count > len(values) and 0 < len(paths) <= _MOST_FIELDS


def _leaves(value: Any, path: list[str]) -> Iterator[tuple[list[str], Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, [*path, key])
    elif path:
        yield path, value

"""Keys that only values point to. Small whole numbers fit any column of ids, but codes fit by no chance."""

import math
import re
from collections.abc import Iterator

from index_server.sources.relational.copies import NO_PARENT, Copies
from index_server.sources.relational.keys.identity import claim
from index_server.sources.relational.keys.names import column_name, likeness_to_table, table_words
from index_server.sources.relational.schema import Column, ForeignKey, Table
from index_server.sources.words import word_set

_LEAST_VALUES = 5
_ENDS = word_set("from to origin destination dest source target src dst start end")
GREATEST_CHANCE = 1e-6
_LEAST_SHARE_LEADING_BACK = 0.9
WHOLE_NUMBER = re.compile(r"[0-9]{1,18}")
CODE = re.compile(r"(?!\d{4}-\d\d-\d\d)(?=..).*[^\W\d]|[\d-]{32,}")
"""It has a letter, or is a UUID. Dates are not codes, and single letters are as often grades or sizes."""


def keys_by_values(
    free: list[tuple[Table, Column]], identities: dict[Table, list[Column]], copies: Copies
) -> Iterator[tuple[Table, ForeignKey]]:
    """A column refers to the one table whose key holds every one of its values."""
    columns = [
        (table, column)
        for table, column in free
        if ([column] != identities[table] or _is_end(table, column))
        and len(referring_values(column, copies)) >= (1 if _is_end(table, column) else _LEAST_VALUES)
    ]
    firsts = [referring_values(column, copies)[0] for _, column in columns]
    parents = {
        parent: (key, copies.held(key, firsts)) for parent, key in own_keys(identities).items() if columns
    }
    for (table, column), first in zip(columns, firsts, strict=True):
        values = referring_values(column, copies)
        numbers = list(map(int, values)) if all(map(WHOLE_NUMBER.fullmatch, values)) else []
        if not numbers and (column.storage not in ("text", "binary") or not all(map(CODE.match, values))):
            continue
        fitting = [
            ForeignKey([column], parent, [target])
            for parent, (target, held) in parents.items()
            if first in held
            and (parent is not table or not copies.is_unique(column))  # That would be a copy of the key.
            and (
                not numbers
                or (parent is not table and _is_end(table, column) and column_name(column.bare_name).says_id)
                or _are_scattered_ids(column, numbers, parent, target, copies)
            )
            and copies.share_held([column], [target], may_say_none=True) == 1
        ]
        if len(fitting) == 1:
            yield table, fitting[0]


def _is_end(table: Table, column: Column) -> bool:
    """Whether it is one of a pair such as `origin` and `destination`."""
    ends = [each for each in table.columns if "".join(column_name(each.bare_name).stem) in _ENDS]
    return len(ends) == 2 and column in ends


def keys_that_lead_back(
    free: list[tuple[Table, Column]],
    keys: list[tuple[Table, ForeignKey]],
    identities: dict[Table, list[Column]],
    copies: Copies,
) -> Iterator[tuple[Table, ForeignKey]]:
    """A country's `Capital` holds the id of a city, since that city is in the same country."""
    targets = own_keys(identities)
    for table, column in free:
        values = referring_values(column, copies)
        if (
            [column] == identities[table]
            or len(values) < _LEAST_VALUES
            or column_name(column.bare_name).says_amount
        ):
            continue
        for parent, back in keys:
            target = targets.get(parent)
            if back.parent is not table or parent is table or not target or target in back.columns:
                continue
            pairs = zip(back.columns, back.parent_columns, strict=True)
            leads_back = " AND ".join(
                f"{copies.cell(own, 'parent')} = {copies.cell(its)}" for own, its in pairs
            )
            is_held = f"{copies.matches([column], [target], exactly=True)} AND {leads_back}"
            rows = f"FROM {copies.table(table)} WHERE NOT {copies.says_none([column])} LIMIT 1000"
            query = f"""SELECT avg(EXISTS (FROM {copies.table(parent, "parent")} WHERE {is_held})::INT)
                FROM ({rows}) AS child"""
            if _may_hold(target, values[0], copies) and copies.ask(query)[0][0] >= _LEAST_SHARE_LEADING_BACK:
                yield table, ForeignKey([column], parent, [target])
                break


def _may_hold(target: Column, value: str, copies: Copies) -> bool:
    """A quick look, before the tables are joined."""
    return (
        any(each.isdecimal() == value.isdecimal() for each in copies.sample(target)[:1]) and " " not in value
    )


def referring_values(column: Column, copies: Copies) -> list[str]:
    """The different ones among its first values, but for those that stand for no row."""
    return [value for value in dict.fromkeys(copies.sample(column)) if value.lower() not in NO_PARENT]


def own_keys(identities: dict[Table, list[Column]]) -> dict[Table, Column]:
    """The identities of one column that are meant as keys, and do not only happen to be unique."""
    return {
        table: key[0]
        for table, key in identities.items()
        if len(key) == 1
        and (table.primary_key or column_name(key[0].bare_name).says_key or claim(table, key[0]))
    }


def _are_scattered_ids(
    column: Column, numbers: list[int], parent: Table, target: Column, copies: Copies
) -> bool:
    """Whether the parent has so few ids in these numbers' range that they could not all fit by chance."""
    name = column_name(column.bare_name)
    if name.says_amount or not (name.says_id or likeness_to_table(name, table_words(parent.bare_name))):
        return False
    low, high = min(numbers), max(numbers)
    density = max(copies.count_between(target, low, high), 1) / (high - low + 1)
    return len(numbers) * math.log(density) <= math.log(GREATEST_CHANCE)

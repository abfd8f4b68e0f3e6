"""Which columns identify a table's rows, where it declares no primary key."""

import re

from index_server.sources.relational.copies import Copies
from index_server.sources.relational.keys.names import Likeness, column_name, likeness_to_table, table_words
from index_server.sources.relational.schema import Column, Table

_WIDEST_KEY = 4
_FRACTION = re.compile(r"-?\d*\.\d*[1-9]\d*")


def find_identity(table: Table, copies: Copies) -> list[Column]:
    """The primary key; or a unique column that is called like one; or the first column, if it is unique."""
    if table.primary_key:
        return table.primary_key
    named = [column for column in table.columns if is_called_own_key(table, column)]
    named.sort(key=lambda column: column_name(column.bare_name).words[-1] != "id")
    return next(([column] for column in [*named, *_leading(table, 1)] if may_be_key(column, copies)), [])


def find_leading_key(table: Table, copies: Copies) -> list[Column]:
    """The fewest columns at the table's start that tell its rows apart, if they are several."""
    prefixes = (_leading(table, width) for width in range(2, len(_leading(table, _WIDEST_KEY)) + 1))
    return next((columns for columns in prefixes if copies.is_unique(*columns)), [])


def key_for_ids(table: Table, identity: list[Column], copies: Copies) -> list[Column]:
    """The primary key of a table in a file. A first column that only happens to be unique is none."""
    references = [column for key in table.foreign_keys for column in key.columns]
    if len(identity) == 1 and is_called_own_key(table, identity[0]):
        return identity
    leading = _leading(table, 2)
    if len(leading) == 2 and set(leading) <= set(references) and copies.is_unique(*leading):
        return leading
    is_meant = table.is_referenced or all(column_name(column.bare_name).says_key for column in identity)
    return identity if is_meant else []


def is_called_own_key(table: Table, column: Column) -> bool:
    """As `id` and `author_id` are in `authors`."""
    return column_name(column.bare_name).says_key and claim(table, column) == Likeness.TABLE


def claim(table: Table, column: Column) -> Likeness:
    """How plainly a column's name says that it is this table's own key."""
    name = column_name(column.bare_name)
    return likeness_to_table(name, table_words(table.bare_name)) if name.stem else Likeness.TABLE


def may_be_key(column: Column, copies: Copies) -> bool:
    if column.storage == "boolean" or not copies.is_unique(column):
        return False
    return not any(map(_FRACTION.fullmatch, copies.sample(column)))


def _leading(table: Table, width: int) -> list[Column]:
    return [column for column in table.columns if not column.is_hidden][:width]

"""Finds the foreign keys that a database does not declare."""

import math
import shlex
from collections.abc import Callable, Collection, Iterator

from index_server.sources.relational.copies import Copies
from index_server.sources.relational.keys.by_name import LEAST_SHARE, NamedKeys
from index_server.sources.relational.keys.by_values import (
    GREATEST_CHANCE,
    keys_by_values,
    keys_that_lead_back,
)
from index_server.sources.relational.keys.identity import find_leading_key
from index_server.sources.relational.keys.likely import likely_keys
from index_server.sources.relational.keys.names import Likeness, column_name, likeness_to_table, table_words
from index_server.sources.relational.schema import Column, ForeignKey, Table


def find_foreign_keys(
    identities: dict[Table, list[Column]],
    barred: Collection[Column],
    copies: Copies,
    warn: Callable[[str], None],
) -> list[tuple[Table, ForeignKey]]:
    """Keys for the columns that are in none yet. `identities` has an entry for every table."""
    free = [
        (table, column)
        for table in identities
        for column in table.columns
        if not (table.is_reference(column) or column in barred or column.is_hidden)
        and column.storage != "boolean"
    ]
    declared = [(table, key) for table in identities for key in table.foreign_keys]
    named = NamedKeys(identities, copies, warn)
    found = [(table, key) for table, column in free if (key := named.find(table, column))]
    rest = {column for _, column in free} - {key.columns[0] for _, key in found}
    composites = list(_composite_keys(identities, rest, barred, copies))
    # A table whose key is all references only links rows. Others that have those columns do so too.
    references = {column for table in identities for column in table.columns if table.is_reference(column)}
    references.update(column for _, key in (*found, *composites) for column in key.columns)
    composites = [(table, key) for table, key in composites if not references.issuperset(key.parent_columns)]
    found += [*composites, *_pairs_of_references(identities, [*declared, *found], copies)]

    def unexplained() -> list[tuple[Table, Column]]:
        used = {column for _, key in found for column in key.columns}
        return [(table, column) for table, column in free if column not in used]

    found += keys_by_values(unexplained(), identities, copies)
    found += keys_that_lead_back(unexplained(), [*declared, *found], identities, copies)
    referenced = {key.parent for table, key in (*declared, *found) if key.parent is not table}
    if likely := [
        key.describe(table) for table, key in likely_keys(unexplained(), identities, referenced, copies)
    ]:
        options = " ".join(f"--key {shlex.quote(key)}" for key in likely)
        warn(f"some columns may be keys, but the evidence is weak. Give those that are right: {options}")
    return found


def _pairs_of_references(
    identities: dict[Table, list[Column]], keys: list[tuple[Table, ForeignKey]], copies: Copies
) -> Iterator[tuple[Table, ForeignKey]]:
    """An order's line has a part and a supplier, and only such pairs as the table of offers has.

    Each column is a key by itself, so the pairs must be too few among all possible ones to fit by chance.
    """
    targets = {key.columns[0]: key.parent_columns[0] for _, key in keys if len(key.columns) == 1}
    for parent, identity in identities.items():
        pair = identity or parent.columns[:2]
        if len({targets.get(column) for column in pair} - {None}) != 2 or len(pair) != 2:
            continue
        if len(parent.columns) == 2 or not copies.is_unique(*pair):  # It has nothing to add to a row.
            continue
        for table in (each for each in identities if each is not parent and not each.foreign_keys):
            columns = [each for own in pair for each in table.columns if targets.get(each) is targets[own]]
            if len(columns) != 2 or targets[columns[0]] is targets[columns[1]] or copies.is_unique(*columns):
                continue
            density = copies.row_counts[parent] / math.prod(copies.count_distinct([own]) for own in pair)
            is_telling = density ** min(copies.count_distinct(columns), 1000) <= GREATEST_CHANCE
            is_new = not any(key.parent is parent for owner, key in keys if owner is table)
            if is_telling and is_new and copies.share_held(columns, pair) == 1:
                yield table, ForeignKey(columns, parent, pair, role=parent.own_name)


def _composite_keys(
    identities: dict[Table, list[Column]], rest: set[Column], barred: Collection[Column], copies: Copies
) -> Iterator[tuple[Table, ForeignKey]]:
    """A table has all the columns of another's key, and one of them, not a date, is unexplained."""
    keys = {table: identity or find_leading_key(table, copies) for table, identity in identities.items()}
    for parent, targets in keys.items():
        is_telling = parent.primary_key or all(_may_be_part(parent, target) for target in targets)
        for table in keys if len(targets) > 1 and is_telling else ():
            columns = [column for target in targets if (column := _counterpart(table, parent, target))]
            if len(set(columns)) < len(targets) or set(columns) == set(keys[table]):
                continue
            is_wanted = any(c in rest and not column_name(c.bare_name).is_descriptive for c in columns)
            is_open = is_wanted and not any(c in barred or c.is_hidden for c in columns)
            if is_open and copies.share_held(columns, targets) >= LEAST_SHARE:
                yield table, ForeignKey(columns, parent, targets)


def _may_be_part(table: Table, column: Column) -> bool:
    """A leading date or amount tells rows apart without being what other tables call them by."""
    name = column_name(column.bare_name)
    return name.says_key or name.words == ("name",) or (column.storage == "text" and not name.is_descriptive)


def _counterpart(table: Table, parent: Table, target: Column) -> Column | None:
    """The column of the same name. But a province's `name` is a city's `province`."""
    name = column_name(target.bare_name)
    if name.stem and name.words != ("name",):
        return next((column for column in table.columns if column_name(column.bare_name) == name), None)
    words = table_words(parent.bare_name)
    named = (c for c in table.columns if likeness_to_table(column_name(c.bare_name), words) == Likeness.TABLE)
    return next(named, None)

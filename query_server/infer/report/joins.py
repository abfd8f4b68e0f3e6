"""The ways from one table to another: along links, and on equal values where no key is known."""

import itertools
import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from query_server.algebra.nodes import Attribute, Match, Project
from query_server.cluster.cache import CACHE
from query_server.execute.evaluate import evaluate
from query_server.infer.report import costs
from query_server.language.english import words
from query_server.schema.catalog import NO_LABEL, Catalog, Column, Link, Table
from query_server.schema.joining import ways_from

_KEY_NAME = re.compile(r"(?:\b(?:id|no|nr|nbr|code|zip|parent)|key)$|^(?:id|fk)\b", re.IGNORECASE)
_TABLE_PREFIX = re.compile(r"^[a-z]{1,2}_(?=[a-z]+key$)", re.IGNORECASE)
_SMALL_TABLE, _LARGEST_TABLE = 2_000, 1_000_000
"""Up to these sizes, columns are compared whatever their names, and if they are keys of one name."""
_MOST_COLUMNS = 600
_MOST_JOINS_OF_TWO_TABLES = 3


class Join(NamedTuple):
    start: str
    end: str
    to_one: bool
    cost: float
    link: Link | None = None
    backwards: bool = False
    columns: tuple[str, ...] = ()
    """Without a link: the ids of the two columns that are equal."""

    def undoes(self, other: "Join") -> bool:
        if self.link:
            return self.link == other.link and self.backwards != other.backwards
        return self.columns == other.columns[::-1]


class _Values:
    """Those of a column. They are read when a name, or a table's small size, makes a join worth a look."""

    def __init__(self, catalog: Catalog, table: Table, column: Column) -> None:
        self._catalog, self.table, self.column = catalog, table, column
        self.is_key = is_key(table, column)
        self.name = _TABLE_PREFIX.sub("", column.name).casefold()

    @cached_property
    def _cells(self) -> tuple[frozenset[object], int]:
        shown = Project(Match("row", self.table.name), (("cell", Attribute(self.column.id, "row")),))
        cells = evaluate(self._catalog, shown).columns["cell"]
        cells = cells.take(known := np.flatnonzero(~cells.are_empty()))
        if self.column.type != "text":
            return frozenset(np.unique(cells.numbers()).tolist()), len(known)
        spelt = cells.spelt()
        return frozenset(spelt.texts[place] for place in np.unique(spelt.places).tolist()), len(known)

    @property
    def distinct(self) -> frozenset[object]:
        return self._cells[0]

    @property
    def are_unique(self) -> bool:
        return len(self._cells[0]) == self._cells[1]


def joins_from(catalog: Catalog, ignored: Collection[int]) -> dict[str, list[Join]]:
    """For each table, cheapest first."""
    joins = {
        table: [
            Join(way.start, way.end, way.to_one, costs.LINK, way.link, way.backwards)
            for way in ways
            if way.link.label not in ignored
        ]
        for table, ways in ways_from(catalog).items()
    }
    key = catalog.info.snapshot_id, "joins on values"
    for join in CACHE.recall(key, lambda: _on_values(catalog), lambda found: 300 * len(found)):
        if not any(catalog.column(each).label in ignored for each in join.columns):
            joins[join.start].append(join)
    return joins


def is_key(table: Table, column: Column) -> bool:
    return bool(column in table.key or column.copies or _KEY_NAME.search(words(column.name)))


def _on_values(catalog: Catalog) -> list[Join]:
    linked, found = _linked(catalog), list[Join]()
    neighbours = {
        pair for link in catalog.links for pair in itertools.permutations((link.source, link.target))
    }
    columns = [
        _Values(catalog, table, column)
        for table in catalog.tables.values()
        for column in table.columns
        if catalog.origins.tables and column.type != "boolean" and (column.label != NO_LABEL or column.copies)
    ]
    for ours, theirs in itertools.combinations(columns[:_MOST_COLUMNS], 2):
        start, end = ours.table.name, theirs.table.name
        # Where links lead from one table to the other, only a key that they pass by is worth a join.
        is_linked = start != end and linked[start] is linked[end]
        if is_linked and ((start, end) in neighbours or ours.name != theirs.name or not ours.is_key):
            continue
        cost = ours.column.type == theirs.column.type and (_cost(ours, theirs) or _cost(theirs, ours))
        if cost and not (is_linked and (ours.are_unique == theirs.are_unique or cost > costs.SAME_NAME_JOIN)):
            ids = ours.column.id, theirs.column.id
            found.append(Join(start, end, theirs.are_unique, cost, columns=ids))
            found.append(Join(end, start, ours.are_unique, cost, columns=ids[::-1]))
    found.sort(key=lambda join: (join.start, join.end, join.cost))
    return [
        join
        for _, alike in itertools.groupby(found, lambda join: join[:2])
        for join in itertools.islice(alike, _MOST_JOINS_OF_TWO_TABLES)
    ]


def _linked(catalog: Catalog) -> dict[str, set[str]]:
    """For each table, those that any number of links connect it with."""
    found = {name: {name} for name in catalog.tables}
    for link in catalog.links:
        found |= dict.fromkeys(both := found[link.source] | found[link.target], both)
    return found


def _cost(ours: _Values, theirs: _Values) -> float | None:
    """Of a join by which our column refers to theirs, if the names or the values suggest one."""
    size, is_apart = max(ours.table.size, theirs.table.size), ours.table is not theirs.table
    if is_apart and ours.name == theirs.name:
        is_telling = ours.name != "id" and (
            ours.is_key or (ours.column.type == "text" and size <= _SMALL_TABLE)
        )
        if size > (_LARGEST_TABLE if is_telling else _SMALL_TABLE) or ours.distinct.isdisjoint(
            theirs.distinct
        ):
            return None
        return costs.SAME_NAME_JOIN if is_telling else costs.OTHER_JOIN + (ours.name != "id")
    refers = ours.is_key and ours.name != "id" and ours.table.key != [ours.column]
    if (
        size > _SMALL_TABLE
        or ours.column.copies
        or not (refers or is_apart)
        or ours.table.key == [ours.column]
    ):
        return None
    if not (theirs.is_key or (is_apart and theirs.column.type == "text")) or not theirs.are_unique:
        return None
    shared = len(ours.distinct & theirs.distinct)
    if 2 * shared < max(1, len(ours.distinct)):
        return None
    return costs.OTHER_JOIN - refers + (not refers and shared < len(ours.distinct))

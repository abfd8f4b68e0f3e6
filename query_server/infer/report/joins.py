"""The ways from one table to another: along links, and on equal values where no key is known."""

import itertools
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from query_server.algebra.nodes import Attribute, Match, Project
from query_server.cluster.cache import CACHE
from query_server.execute.evaluate import evaluate
from query_server.infer.report import costs
from query_server.language.english import words
from query_server.schema.catalog import NO_LABEL, Catalog, Column, Link, Table
from query_server.schema.joining import ways_from

_KEY_NAME = re.compile(r"(?:\b(?:id|no|nr|nbr|code|zip|parent)|key)$|^(?:id|fk)\b", re.IGNORECASE)
_MOST_COMPARED_CELLS = 400_000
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


class _Values(NamedTuple):
    table: Table
    column: Column
    texts: frozenset[str]
    are_unique: bool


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
    found: list[Join] = []
    values, linked = list(_read_values(catalog)) if catalog.origins.tables else [], _linked(catalog)
    for ours, theirs in itertools.combinations(values, 2):
        start, end = ours.table.name, theirs.table.name
        if ours.column.type != theirs.column.type or not (cost := _cost(ours, theirs) or _cost(theirs, ours)):
            continue
        # Where links lead from one table to the other, only a key that they pass by is worth a join.
        is_short_cut = cost == costs.SAME_NAME_JOIN and ours.are_unique != theirs.are_unique
        is_short_cut = is_short_cut and all(
            {link.source, link.target} != {start, end} for link in catalog.links
        )
        if start == end or linked[start] is not linked[end] or is_short_cut:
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
    shared, name = len(ours.texts & theirs.texts), ours.column.name.casefold()
    is_our_key, is_their_key = is_key(ours.table, ours.column), is_key(theirs.table, theirs.column)
    if shared and name == theirs.column.name.casefold():
        is_telling = name != "id" and (is_our_key or ours.column.type == "text")
        return costs.SAME_NAME_JOIN if is_telling else costs.OTHER_JOIN + (name != "id")
    is_apart = ours.table is not theirs.table
    may_be_referred_to = theirs.are_unique and (is_their_key or (is_apart and theirs.column.type == "text"))
    if may_be_referred_to and 2 * shared >= len(ours.texts) and not ours.column.copies:
        if is_our_key and name != "id" and ours.table.key != [ours.column]:
            return costs.OTHER_JOIN - 1
        return costs.OTHER_JOIN + (shared < len(ours.texts)) if is_apart else None
    return None


def _read_values(catalog: Catalog) -> Iterator[_Values]:
    """Those of keys first, and of small tables, as far as the limit allows."""
    columns = [
        (table, column)
        for table in catalog.tables.values()
        for column in table.columns
        if column.type in ("text", "number", "date") and (column.label != NO_LABEL or column.copies)
    ]
    cells = 0
    for table, column in sorted(columns, key=lambda pair: (not is_key(*pair), pair[0].size)):
        if (cells := cells + table.size) > _MOST_COMPARED_CELLS:
            return
        shown = Project(Match("row", table.name), (("cell", Attribute(column.id, "row")),))
        spelt = evaluate(catalog, shown).columns["cell"].spelt()
        texts = [spelt.texts[place] for place in spelt.places.tolist() if place >= 0]
        if texts:
            yield _Values(table, column, distinct := frozenset(texts), len(distinct) == len(texts))

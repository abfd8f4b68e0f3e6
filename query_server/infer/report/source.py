"""A source is a table with all that its rows refer to beside it, as a pivot table's range is.

Looking up repeats no row, so one source stands for every query that uses some of those joins.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from query_server.algebra import nodes
from query_server.algebra.nodes import Attribute, Constant, Expression, Name, Node, Relation, call
from query_server.algebra.scopes import free_names
from query_server.execute.frames import Frame
from query_server.execute.vectors import Vector
from query_server.infer.report import costs
from query_server.infer.report.joins import Join, is_key, joins_from
from query_server.infer.report.terms import Term
from query_server.infer.report.view import Bench, View
from query_server.language.english import singular, words
from query_server.schema.catalog import NO_LABEL, Column, Table

_MOST_STEPS = 4
_MOST_PLACES = 16
_MOST_CHILDREN = 8
_DEAREST_ROUTE = 6.5

DATE_PARTS = {
    "year": (costs.DATE_PART, 200),
    "quarter": (costs.DATE_PART, 4),
    "month": (costs.DATE_PART + 0.3, 12),
    "weekday": (costs.DATE_PART + 1, 7),
    "day": (costs.RARE_DATE_PART, 31),
    "hour": (costs.RARE_DATE_PART, 24),
    "%Y-%m": (costs.DATE_PART, 2_400),
    "%H:%M:%S": (costs.RARE_DATE_PART, 86_400),
    "start of day": (costs.DATE_PART, 80_000),
    "start of week": (costs.RARE_DATE_PART, 10_000),
    "start of month": (costs.DATE_PART + 0.3, 2_400),
    "start of quarter": (costs.DATE_PART + 0.5, 800),
    "start of year": (costs.RARE_DATE_PART, 200),
}
"""Each with its cost, and with how many values it may have."""


class Place(NamedTuple):
    """A table in a source, and the join that leads to it from an earlier place."""

    name: str
    entity: Term
    table: Table
    before: "Place | None" = None
    join: Join | None = None

    def route(self) -> list["Place"]:
        """From here back to the root, which is left out."""
        return [self, *self.before.route()] if self.before else []


class Source(View):
    def __init__(
        self,
        bench: Bench,
        root: Table,
        joins: dict[str, list[Join]],
        ignored: Collection[int],
        fan_out: Join | None = None,
    ) -> None:
        self.root, self.fan_out, self.bench = root, fan_out, bench
        self.places = self._look_up(joins)
        super().__init__(
            bench, root.size, [term for each in self.places for term in self._terms(each, ignored)]
        )

    def read(self) -> None:
        """Before any of its terms is asked for."""
        self.size = self._frame.size

    @cached_property
    def _frame(self) -> Frame:
        frame = self.bench.evaluator.relation(self._join(self.places, set()))
        self.bench.spend(6 * len(self.places), frame.size)
        return frame

    def _look_up(self, joins: dict[str, list[Join]]) -> list[Place]:
        places = [self._place(self.root)]
        for place in places:
            for join in joins[place.table.name]:
                if (
                    (join.to_one or (join is self.fan_out and all(each.join is not join for each in places)))
                    and not (place.join and join.undoes(place.join))
                    and not any(join == each.join for each in place.route())
                    and len(place.route()) < _MOST_STEPS
                    and place.entity.price(()) + join.cost <= _DEAREST_ROUTE
                    and len(places) < _MOST_PLACES
                ):
                    places.append(self._place(self.bench.catalog.tables[join.end], place, join))
        return places

    def _place(self, table: Table, before: Place | None = None, join: Join | None = None) -> Place:
        title = singular(words(table.name)) or "entity"
        name = self.bench.fresh_name(title.replace(" ", "_"))
        parts = {**before.entity.parts, name: join.cost} if before and join else {}
        entity = Term(Name(name), "entity", title, 0.0, parts, variety=table.size, is_key=True)
        entity.is_looked_up = bool(join and join is not self.fan_out)
        return Place(name, entity, table, before, join)

    def _terms(self, place: Place, ignored: Collection[int]) -> Iterator[Term]:
        table, entity, info = place.table, place.entity, self.bench.catalog.info
        yield entity
        if len(table.names) > 1 or not (table.names or self.bench.catalog.origins.tables):
            name = call("text", entity.expression)
            yield Term(name, "text", entity.title, 0.0, entity.parts, None, entity, table.size, is_name=True)
        for column in table.columns:
            if (
                column.label in ignored
                or not column.is_single
                or not (column.label != NO_LABEL or column.copies)
            ):
                continue
            starts = info.value_starts[column.label : column.label + 2]
            term = Term(
                attribute := Attribute(column.id, place.name),
                column.type,
                column.name,
                costs.FOREIGN_KEY * bool(column.copies),
                {**entity.parts, attribute: math.log(len(table.columns))},
                column,
                entity,
                self._variety(column) if column.copies else int(starts[1] - starts[0]),
                is_key(table, column),
                table.names == [column],
                entity.is_looked_up,
            )
            yield term
            if column.type == "date":
                yield from (_date_part(term, part) for part in DATE_PARTS)

    def _variety(self, foreign_key: Column) -> int:
        return int(self.bench.catalog.info.step_keys[2 * foreign_key.copies[0][0] + 1])

    def _read_column(self, name: str) -> Vector:
        return self._frame.columns[name]

    def _build(self, names: set[str]) -> Relation:
        places = self._needed(names)
        always_there = {each.name for each in places if not self.column(each.name).are_empty().any()}
        return self._join(places, always_there)

    def unread(self, used: Iterable[Node]) -> Relation:
        """As `relation`, but the index says which joins keep every row, so that none is read."""
        places, info = (
            self._needed({name for each in used for name in free_names(each)}),
            self.bench.catalog.info,
        )
        always_there = {places[0].name}
        for name, _, _, before, join in places:
            if before and join and join.link and before.name in always_there:
                keys = info.step_keys[2 * join.link.label + join.backwards]
                always_there.update([name] if keys == before.table.size else [])
        return self._join(places, always_there)

    def related(self, parent: Place, outer: str, used: set[str]) -> Relation:
        """The rows that lead to the entity in an enclosing row's column, as they lead to `parent`."""
        route, places = parent.route(), self._needed(used | {parent.name})
        if parent.before and parent.join and parent.join.columns and parent.name not in used:
            on = call("=", *map(Attribute, parent.join.columns, (parent.before.name, outer)))
            return nodes.Filter(self._build(used | {parent.before.name}), on)
        others = [each for each in places[1:] if not any(each is step for step in route)]
        if parent.name in used or not all(
            each.join and each.join.link and each.before is not parent for each in (*route, *others)
        ):
            return nodes.Filter(self._build(used | {parent.name}), call("=", Name(parent.name), Name(outer)))
        back = [
            nodes.Step(outer if each is parent else each.name, join.link.id, before.name, not join.backwards)
            for each in route
            if (join := each.join) and join.link and (before := each.before)
        ]
        return nodes.Match(outer, "", (*back, *(_step(each, optional=True) for each in others)), related=True)

    def _needed(self, names: set[str]) -> list[Place]:
        wanted = [each for each in self.places if each.name in names or (each.join and not each.join.to_one)]
        on_the_way = {step.name for each in wanted for step in each.route()}
        return [self.places[0], *(each for each in self.places if each.name in on_the_way)]

    def _join(self, places: Sequence[Place], required: set[str]) -> Relation:
        """Links are the steps of a match. Each join on values starts another."""
        matches: list[tuple[Place, list[nodes.Step]]] = []
        steps_of: dict[str, list[nodes.Step]] = {}
        for place in places:
            if place.before and place.join and place.join.link:
                steps_of[place.name] = steps_of[place.before.name]
                steps_of[place.name].append(_step(place, optional=place.name not in required))
            else:
                matches.append((place, steps_of.setdefault(place.name, [])))
        relation: Relation = nodes.OneRow()
        for place, steps in matches:
            match = nodes.Match(place.name, place.table.name, tuple(steps))
            if place.before and place.join:
                on = call("=", *map(Attribute, place.join.columns, (place.before.name, place.name)))
                relation = nodes.Join(relation, match, on, "inner" if place.name in required else "left")
            else:
                relation = match
        return relation


def _step(place: Place, optional: bool) -> nodes.Step:
    assert place.before
    assert place.join
    assert place.join.link
    return nodes.Step(place.before.name, place.join.link.id, place.name, place.join.backwards, optional)


def _date_part(date: Term, part: str) -> Term:
    cost, variety = DATE_PARTS[part]
    term = Term(date.expression, "number", part, cost, date.parts, date.column, date.owner, variety)
    term.date_part, term.is_looked_up = part, date.is_looked_up
    expression: Expression = call(part, date.expression)
    if part.startswith("%"):
        expression = call("format_date", date.expression, Constant(part))
        term.type, term.title = "text", "month" if part == "%Y-%m" else "time"
    elif part.startswith("start of"):
        term.type, term.title = "date", part.removeprefix("start of ")
        expression = call("start_of", date.expression, Constant(term.title))
    term.expression = expression
    return term


class Sources:
    """Those that a graph offers."""

    def __init__(self, bench: Bench, ignored: Collection[int]) -> None:
        self._bench, self._ignored = bench, ignored
        self._joins = joins_from(bench.catalog, ignored)
        self._tables = [table for table in bench.catalog.tables.values() if table.size]

    @cached_property
    def plain(self) -> list[Source]:
        return [self._source(table) for table in self._tables]

    @cached_property
    def linked(self) -> list[Source]:
        """With no join on values, which the shards cannot follow."""
        links = {table: [each for each in joins if each.link] for table, joins in self._joins.items()}
        return [Source(self._bench, table, links, self._ignored) for table in self._tables if table.name]

    def fanned_out(self, source: Source, with_empty_cells: bool, wanted: Collection[str]) -> Iterator[Source]:
        """With a join that repeats rows. Most give no row that their other end, as a root, lacks.

        Those from a table that is looked up are only taken to the `wanted` tables.
        """
        for place in source.places:
            for join in self._joins[place.table.name]:
                if place.join:
                    is_useful = join.end in wanted and not join.undoes(place.join)
                else:
                    is_reversible = any(each.to_one and each.undoes(join) for each in self._joins[join.end])
                    is_useful = with_empty_cells or not is_reversible
                if is_useful and not join.to_one:
                    yield self._source(source.root, join)

    def children(self, table: Table) -> list[tuple[Source, Place]]:
        """The sources whose rows lead to a table, nearest first, each with the table's place in it."""
        found = [(each, place) for each in self.inner for place in each.places[1:] if place.table is table]
        return sorted(found, key=lambda pair: pair[1].entity.price(()))[:_MOST_CHILDREN]

    @cached_property
    def inner(self) -> list[Source]:
        """A subquery needs names of its own."""
        return [self._source(table) for table in self._tables]

    def _source(self, root: Table, fan_out: Join | None = None) -> Source:
        return Source(self._bench, root, self._joins, self._ignored, fan_out)

"""A finished query, and how its rows compare with the given ones."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Int64s
from query_server.algebra import nodes
from query_server.algebra.nodes import Relation
from query_server.execute.frames import Frame
from query_server.execute.vectors import places_in_groups
from query_server.infer.report import costs
from query_server.infer.report.alignment import Alignment, Demand
from query_server.infer.report.draft import Draft
from query_server.infer.report.excerpts import Totalled
from query_server.infer.report.given import Given
from query_server.infer.report.joins import is_key
from query_server.infer.report.order import shown_order
from query_server.infer.report.view import unfiltered
from query_server.schema.catalog import Catalog, Column
from query_server.sql.where import with_where


class Difference(NamedTuple):
    missing: Int64s
    """The given rows that the query lacks."""
    extra: Int64s
    """The query's rows that were not given."""


@dataclass(eq=False)
class Reading:
    draft: Draft
    is_distinct: bool
    cost: float
    """Of the query alone."""
    cost_of_differences: float = 0.0
    rest: "Reading | None" = None
    """The other side of a union."""

    @cached_property
    def order(self) -> tuple[nodes.Order, ...]:
        return () if self.rest or not self.draft.alignment.demand.rows.all() else shown_order(self.draft)

    @property
    def is_new(self) -> bool:
        """Whether it says more than which stored columns to show."""
        draft = self.draft
        return bool(
            draft.computed
            or draft.narrowings
            or self.order
            or any(term.date_part for term in draft.shown.values())
        )

    @cached_property
    def relation(self) -> Relation:
        return with_where(self.draft.view.bench.catalog, self._inferred(), self.draft.given.where)

    def _inferred(self) -> Relation:
        draft = self.draft
        terms = [draft.shown[each] for each in sorted(draft.shown)]
        titles = _distinct(
            column.header or term.title for column, term in zip(draft.given.columns, terms, strict=True)
        )
        order = self.order
        relation = draft.view.relation([*order, *(term.expression for term in terms)])
        if order and not (
            isinstance(relation, nodes.Limit) and getattr(relation.input, "order", ())[:1] == order[:1]
        ):
            relation = nodes.Sort(relation, order)
        relation = nodes.Project(
            relation, tuple(zip(titles, (term.expression for term in terms), strict=True))
        )
        if self.rest:
            has_repeats = len(set(draft.given.rows)) < len(draft.given.rows)
            return nodes.Combine("union_all" if has_repeats else "union", relation, self.rest._inferred())
        return nodes.Distinct(relation) if self.is_distinct else relation

    @cached_property
    def frame(self) -> Frame:
        """Its rows, in any order. The shards are not asked for their totals twice."""
        draft, view = self.draft, self.draft.view
        if isinstance(unfiltered(view)[0], Totalled) and not (
            self.rest or self.is_distinct or draft.given.where
        ):
            return Frame(view.size, {str(at): view.vector(draft.shown[at]) for at in sorted(draft.shown)})
        return self.draft.view.bench.evaluator.relation(self.relation)

    @cached_property
    def difference(self) -> Difference:
        return self.compared_with(self.draft.given)

    def compared_with(self, given: Given) -> Difference:
        parts = [self.draft.shown[each].date_part for each in range(len(given.columns))]
        return compare(self.frame, given, parts)

    @property
    def story(self) -> frozenset[str]:
        """The attributes in its conditions and computed columns. All that identify a table's rows are one."""
        catalog = self.draft.view.bench.catalog
        return frozenset(_identified(catalog, catalog.column(each)) for each in self.draft.used)

    @property
    def only_lists(self) -> bool:
        """Whether it has several constants, and they take longer to say than which rows were given."""
        constants = self.draft.constants | (self.rest.draft.constants if self.rest else frozenset())
        return len(constants) > 1 and self.cost > self.cost_if_unknown

    @property
    def cost_if_unknown(self) -> float:
        """Of the cheapest query with an unknown part in place of its conditions or of a computed column."""
        draft, found = self.draft, [math.inf]
        if draft.narrowings:
            found.append(self.cost - draft.cost_of_conditions + costs.UNKNOWN_PART + draft.choices)
        for position, cost in draft.computed.items():
            surprise = float(draft.given.columns[position].surprises.sum())
            found.append(self.cost - cost + costs.UNKNOWN_PART + surprise)
        return min(*found, self.cost + self.rest.cost_if_unknown - self.rest.cost if self.rest else math.inf)


def cost_of_drawing(count: int, size: int) -> float:
    """So many examples from a table of this size."""
    return float(np.log(np.maximum(size - np.arange(count), 1)).sum())


def compare(frame: Frame, given: Given, date_parts: Sequence[str]) -> Difference:
    """A repeated row counts as often as it is there."""
    count = len(given.rows)
    alignment = Alignment.start(frame.size, Demand(np.ones(count, np.bool_), 0.0))
    for cells, column, part in zip(frame.columns.values(), given.columns, date_parts, strict=True):
        if not (found := alignment.refined(cells, column, part)):
            return Difference(np.arange(count), np.arange(frame.size))
        alignment = found[0]
    wanted = np.append(np.bincount(alignment.of_given, minlength=alignment.classes), 0)
    return Difference(
        np.flatnonzero(places_in_groups(alignment.of_given) >= alignment.sizes()[alignment.of_given]),
        np.flatnonzero(places_in_groups(alignment.of_rows) >= wanted[alignment.of_rows]),
    )


def _identified(catalog: Catalog, column: Column) -> str:
    """The table whose rows a column tells apart, or else the column's id."""
    if column.copies:
        return _identified(catalog, catalog.column(column.copies[0][1]))
    origin, info = catalog.origins.columns.get(column.id), catalog.info
    is_unique = info.label_edges[column.label] == info.step_keys[2 * column.label + 1]
    return (
        origin.table
        if origin and is_unique and (column.type == "text" or is_key(catalog.tables[origin.table], column))
        else column.id
    )


def _distinct(titles: Iterable[str]) -> list[str]:
    found: list[str] = []
    for title in titles:
        found.append(
            next(
                each
                for each in (title, *(f"{title} {n}" for n in range(2, len(found) + 3)))
                if each not in found
            )
        )
    return found

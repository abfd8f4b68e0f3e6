"""A query in the making: a view, and the terms that explain the given columns so far."""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Flags
from query_server.algebra.nodes import EMPTY, Attribute, Constant, Expression, number, walk
from query_server.infer.report import costs
from query_server.infer.report.alignment import Alignment
from query_server.infer.report.given import Given, GivenColumn
from query_server.infer.report.terms import Parts, Term, price_of
from query_server.infer.report.view import Grouped, Narrowed, Top, View

_MANY_ROWS = 200
_TESTED_PARTS = ("", "year", "%Y-%m", "start of day", "month", "quarter", "weekday")


class Condition(NamedTuple):
    """One or several, with the rows of a view that meet them all."""

    kept: Flags
    cost: float
    parts: Parts
    tests: tuple[Expression, ...]
    top: Top | None = None

    def price(self, paid: Collection[Hashable]) -> float:
        return self.cost + price_of(self.parts, paid)

    def along_with(self, other: "Condition") -> "Condition":
        parts = {**self.parts, **other.parts}
        return Condition(self.kept & other.kept, self.cost + other.cost, parts, self.tests + other.tests)


class Draft(NamedTuple):
    given: Given
    view: View
    alignment: Alignment
    cost: float
    shown: Mapping[int, Term] = {}
    """By the position of the column."""
    paid: frozenset[Hashable] = frozenset()
    computed: Mapping[int, float] = {}
    """The columns that show no stored value, each with its cost."""
    cost_of_conditions: float = 0.0
    choices: float = 0.0
    """The nats that it takes to say which rows the conditions kept, without those conditions."""
    narrowings: int = 0
    used: frozenset[str] = frozenset()
    """The attributes in its conditions and its computed columns."""
    tests: tuple[Expression, ...] = ()
    ungrouped: "Draft | None" = None
    head_start: float = 0.0
    """By how much what it has explained so far puts it ahead of other drafts. This only orders the search."""

    @property
    def unexplained(self) -> list[int]:
        return [each for each in range(len(self.given.columns)) if each not in self.shown]

    @property
    def has_enough_rows(self) -> bool:
        """For the given rows that agree so far."""
        of_given, demand = self.alignment.of_given, self.alignment.demand
        wanted = np.bincount(of_given[demand.rows], minlength=self.alignment.classes)
        return bool(np.minimum(wanted, self.alignment.sizes()).sum() >= demand.share * wanted.sum())

    @property
    def constants(self) -> frozenset[Constant]:
        """Those in its conditions, but for 0 and 1."""
        found = frozenset(each for test in self.tests for each in walk(test) if isinstance(each, Constant))
        return found - {number(0), number(1), EMPTY}

    def terms(self, *types: str) -> list[Term]:
        """Of these types: those that it shows, and the view's that may be tested, cheapest first."""
        terms = [term for term in self.view.terms if term.date_part in _TESTED_PARTS]
        terms = [term for term in dict.fromkeys([*self.shown.values(), *terms]) if term.type in types]
        return self.view.survey(terms, self.paid)

    def showing(self, position: int, term: Term, is_computed: bool) -> "Draft | None":
        """If the term explains the column."""
        column = self.given.columns[position]
        self.view.bench.spend(8, self.view.size)
        if not (found := self.alignment.refined(self.view.vector(term), column, term.date_part)):
            return None
        alignment, cost = found
        # Every reading shows some stored column, so its choice counts only where chance would offer many.
        is_chosen = is_computed or self._may_be_chance(term)
        parts = term.parts if is_chosen or not term.owner else term.owner.parts
        cost += term.cost + price_of(parts, self.paid) + costs.KEY_AS_AMOUNT * (is_chosen and term.is_key)
        if column.header:
            cost += (
                max(costs.HEADER_AGREES, -cost) if column.agrees_with(term.title) else costs.HEADER_DIFFERS
            )
        shown = self._replace(
            alignment=alignment,
            cost=self.cost + cost,
            shown={**self.shown, position: term},
            paid=self.paid.union(term.parts),
            used=self.used.union(_attributes(term.parts) if is_computed else ()),
            computed={**self.computed, position: cost} if is_computed else self.computed,
            head_start=self.head_start + (self._gain(column, alignment, cost) if is_chosen else 0.0),
        )
        return shown if shown.has_enough_rows else None

    def _gain(self, column: GivenColumn, alignment: Alignment, cost: float) -> float:
        """The more rows could be a given one, the less it says that one of them has its cell."""
        tries = np.log(np.maximum(self.alignment.sizes(), 1))[self.alignment.of_given]
        surprise = float((column.surprises - tries)[alignment.held()].sum())
        return min(max(surprise - cost, -costs.GUESS_FOR_A_COLUMN), cost + costs.GUESS_FOR_A_COLUMN)

    def _may_be_chance(self, term: Term) -> bool:
        """Whether each class has so many rows that most numbers are among them."""
        if term.type != "number" or term.date_part or not self.shown or self.view.size < _MANY_ROWS:
            return False
        return 2 * int((self.alignment.of_rows >= 0).sum()) >= term.variety * self.alignment.classes

    def narrowed(self, condition: Condition, choices: float = 0.0) -> "Draft":
        rows, cost = np.flatnonzero(condition.kept), condition.price(self.paid)
        # A column that is paid for has still to be picked from those that are.
        cost += len(_attributes(self.paid.intersection(condition.parts))) * math.log(1 + len(self.shown)) / 2
        return self._replace(
            view=Narrowed(self.view, rows, condition.tests, condition.top),
            alignment=self.alignment.take(rows),
            cost=self.cost + cost,
            paid=self.paid.union(condition.parts),
            used=self.used.union(_attributes(condition.parts)),
            cost_of_conditions=self.cost_of_conditions + cost,
            choices=self.choices + choices,
            tests=self.tests + condition.tests + ((number(condition.top[1]),) if condition.top else ()),
            narrowings=self.narrowings + 1,
        )

    def grouped(self, hidden_keys: Iterable[Term], cost: float) -> "Draft":
        """By what it shows so far, and by some keys that it does not show."""
        view = Grouped(self.view, list(dict.fromkeys([*self.shown.values(), *hidden_keys])))
        return self._replace(
            view=view,
            alignment=self.alignment.take(view.firsts),
            cost=self.cost + cost,
            shown={position: view.keys[term] for position, term in self.shown.items()},
            ungrouped=self,
        )


def _attributes(parts: Iterable[Hashable]) -> list[str]:
    return [part.label for part in parts if isinstance(part, Attribute)]

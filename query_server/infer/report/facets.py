"""A facet is a term whose values tell the members of a group apart, as the columns of a cross-tab do."""

import itertools
import math
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Floats, Int64s
from query_server.algebra.nodes import all_of, call
from query_server.execute.vectors import Picks, first_rows
from query_server.infer.report import costs
from query_server.infer.report.groups import Groups
from query_server.infer.report.terms import Term, made_of
from query_server.infer.report.view import View

MOST_VALUES = 400
_MOST_COMPARED = 4
_DATE_PARTS = ("", "year", "quarter", "month", "weekday", "%Y-%m", "start of quarter")


class Facet(NamedTuple):
    view: View
    terms: tuple[Term, ...]
    places: Int64s
    """Of each row's value, in rising order. Empty cells have `size`."""
    size: int

    @staticmethod
    def of(view: View, term: Term) -> "Facet":
        return Facet(view, (term,), *view.ranks(term))

    def crossed(self, other: "Facet") -> "Facet":
        count = self.size * other.size
        are_known = (self.places < self.size) & (other.places < other.size)
        places = np.where(are_known, self.places * other.size + other.places, count)
        return Facet(self.view, self.terms + other.terms, places, count)

    def tabulate(self, rows: Picks, groups: Picks, count: int, numbers: Floats) -> Floats:
        """For each list of numbers, their sums by the facet's value and then by group."""
        cells, size = self.places[rows] * count + groups, (self.size + 1) * count
        self.view.bench.spend(2 + len(numbers), len(rows) + size)
        sums = np.array([np.bincount(cells, each, size) for each in numbers], np.float64)
        return sums.reshape(len(numbers), self.size + 1, count)[:, :-1]

    def test(self, function: str, places: Sequence[int]) -> Term:
        """That a member has one of these values, or another."""
        rows = first_rows(self.places, self.size + 1)[places].tolist()
        tests = [self._test(function, term, rows) for term in self.terms]
        if len(tests) == 1:
            return tests[0]
        title = " ".join(each.title for each in tests)
        both = made_of(all_of([each.expression for each in tests]), "boolean", title, 0.0, *tests)
        both.filters = tuple(tests)
        return both

    def _test(self, function: str, term: Term, rows: Sequence[int]) -> Term:
        values = [self.view.constant(term, row) for row in rows]
        if not term.column and term.type == "boolean":
            return (
                term
                if values[0].value
                else made_of(call("not", term.expression), "boolean", "others", 1.0, term)
            )
        title = " or ".join(str(each.value).removesuffix(".0") for each in values)
        test = call(function, term.expression, *values)
        made = made_of(test, "boolean", "not " * (function == "<>") + title, 0.0, term)
        cost = {"=": costs.EQUAL, "<>": costs.NOT_EQUAL, "in": costs.ONE_OF}[function]
        cost += costs.KEY_AS_AMOUNT * (term.is_key and term.type == "number") - term.is_name
        made.parts = {
            **made.parts,
            (function, term): cost,
            test: len(rows) * math.log(self.view.ranks(term)[1]),
        }
        return made


def facets(groups: Groups, paid: Collection[Hashable]) -> list[Facet]:
    terms = [
        term
        for term in groups.terms
        if term.type != "entity" and term.date_part in _DATE_PARTS
        if term.variety <= MOST_VALUES or term.date_part
    ]
    found = [Facet.of(groups.members, term) for term in groups.members.survey(terms, paid)]
    return [
        each
        for each in found
        if 0 < each.size <= min(MOST_VALUES, groups.members.size - 1)
        and each.places.min() < each.places.max()
    ]


def compared(groups: Groups, paid: Collection[Hashable]) -> list[Facet]:
    """Whether one date or amount of a member is past another."""
    dates = [term for term in groups.survey(paid, "date") if not term.date_part]
    amounts = [term for term in groups.survey(paid, "number") if term.is_amount]
    tests = [
        made_of(
            call(">", a.expression, b.expression), "boolean", f"{a.title} > {b.title}", costs.COMPARISON, a, b
        )
        for terms in (dates, amounts)
        for a, b in itertools.permutations(terms[:_MOST_COMPARED], 2)
    ]
    return [facet for each in tests if (facet := Facet.of(groups.members, each)).size == 2]

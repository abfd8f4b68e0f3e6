"""Conditions on what a row's group or its related rows have: some, none, only, so many, or all of them."""

from collections.abc import Iterator

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats
from query_server.algebra import nodes
from query_server.algebra.nodes import Attribute, Expression, Total, call, number
from query_server.infer.report import costs
from query_server.infer.report.bounds import bound
from query_server.infer.report.conditions import met
from query_server.infer.report.draft import Condition, Draft
from query_server.infer.report.facets import Facet, facets
from query_server.infer.report.goal import Goal
from query_server.infer.report.groups import Groups, count_different
from query_server.infer.report.source import Source
from query_server.infer.report.terms import Term, made_of
from query_server.infer.report.view import unfiltered

_MOST_CELLS = 2_000_000
_MOST_VALUES_TRIED = 4


def having(draft: Draft, goal: Goal, groups: Groups) -> Iterator[Condition]:
    sizes = np.bincount(groups.of_members, minlength=groups.size)[groups.of_view].astype(np.float64)
    if count := groups.total("count"):
        yield from _so_many(goal, sizes, count)
    found = [
        each
        for each in facets(groups, draft.paid)
        if each.size * max(groups.size, draft.view.size) <= _MOST_CELLS
    ]
    rows = np.arange(groups.members.size)
    for facet in found:
        table = facet.tabulate(rows, groups.of_members, groups.size, np.ones((1, len(rows))))[0]
        yield from _with_values(goal, groups, facet, table[:, groups.of_view], sizes)
    yield from _all_of(goal, groups, found)


def _so_many(goal: Goal, counts: Floats, count: Term) -> Iterator[Condition]:
    for sign in (1, -1):
        least = goal.least(sign * counts)
        if len(dropped := (sign * counts)[sign * counts < least]):
            test = bound(count, sign * least, sign * dropped.max(), len(np.unique(counts)))
            if least == 0 or (sign == 1 and dropped.max() == 0):
                test = _test(
                    "=" if least == 0 else ">",
                    count,
                    number(0),
                    costs.HAS_NONE if least == 0 else costs.HAS_SOME,
                )
            yield met(sign * counts >= least, test)


def _with_values(
    goal: Goal, groups: Groups, facet: Facet, table: Floats, sizes: Floats
) -> Iterator[Condition]:
    """The table has, for each value of the facet, how many members with it each row has."""
    groups.members.bench.spend(30, table.size // 8)
    ideas = {"some": table > 0, "none": table == 0, "only": (table == sizes) & (table > 0)}
    for idea, kept in ideas.items():
        fits = np.logical_and.reduce([kept[:, rows].any(axis=1) for rows in goal.witnesses])
        left = np.count_nonzero(kept & goal.unwanted, axis=1)
        fits &= left < np.count_nonzero(goal.unwanted)
        for place in np.flatnonzero(fits)[np.argsort(left[fits], kind="stable")][
            :_MOST_VALUES_TRIED
        ].tolist():
            if not goal.is_met_by(kept[place]) or not (
                count := groups.total("count", None, facet.test("=", [place]))
            ):
                continue
            if idea == "only" and (everything := groups.total("count")):
                test = _test("=", count, everything.expression, costs.HAS_ONLY - costs.EQUAL)
                yield met(table[place] == sizes, test)
            else:
                function, cost = (">", costs.HAS_SOME) if idea == "some" else ("=", costs.HAS_NONE)
                yield met(kept[place], _test(function, count, number(0), cost + 1 - costs.EQUAL))


def _all_of(goal: Goal, groups: Groups, found: list[Facet]) -> Iterator[Condition]:
    """It has every row of a table that its members refer to, or every one with some value."""
    source, _ = unfiltered(groups.members)
    if not isinstance(source, Source):
        return
    members, everything = groups.members, np.ones(groups.members.size, np.bool_)
    for place in source.places:
        own = [each for each in found if each.terms[0].owner is place.entity]
        own = [each for each in own if isinstance(each.terms[0].expression, Attribute)]
        if not place.before:
            for facet in own:
                (term,) = facet.terms
                whole = _count(source, place.table.name, Total("count", _of_each(term.expression), True))
                yield from _has_every(goal, groups, term, everything, None, whole, facet.size)
        elif place.entity in groups.terms:
            whole = _count(source, place.table.name, Total("count"))
            yield from _has_every(goal, groups, place.entity, everything, None, whole, place.table.size)
            for facet in (each for each in own if each.size < place.table.size):
                for value in range(min(facet.size, 12)):
                    where, are_counted = facet.test("=", [value]), facet.places == value
                    own_test = nodes.with_children(where.expression, _of_each)
                    whole = _count(source, place.table.name, Total("count", where=own_test))
                    count = len(np.unique(members.codes(place.entity)[are_counted]))
                    yield from _has_every(goal, groups, place.entity, are_counted, where, whole, count)


def _has_every(
    goal: Goal,
    groups: Groups,
    term: Term,
    are_counted: Flags,
    where: Term | None,
    whole: Expression,
    count: int,
) -> Iterator[Condition]:
    rows = np.flatnonzero(are_counted)
    kept = (
        count_different(groups.members, term, rows, groups.of_members[rows], groups.size)[groups.of_view]
        == count
    )
    if count > 1 and goal.is_met_by(kept) and (total := groups.total("count", term, where, distinct=True)):
        cost = costs.HAS_ALL - costs.COUNT_OF_DIFFERENT - costs.EQUAL * bool(where)
        yield met(kept, _test("=", total, whole, cost))


def _of_each(expression: Expression) -> Expression:
    return Attribute(expression.label, "each") if isinstance(expression, Attribute) else expression


def _count(source: Source, table: str, total: Total) -> Expression:
    name = source.bench.fresh_name("count")
    return nodes.Scalar(nodes.Aggregate(nodes.Match("each", table), (), ((name, total),)))


def _test(function: str, total: Term, other: Expression, cost: float) -> Term:
    return made_of(call(function, total.expression, other), "boolean", "", cost, total)

"""The search for totals of a large table, which is never listed.

An excerpt says which totals are about the size of the given ones, and the shards then work out only those.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from query_server.algebra.nodes import Constant, Expression, call
from query_server.algebra.scopes import free_names
from query_server.execute.passing import constant_of
from query_server.infer.report import costs
from query_server.infer.report.agenda import Agenda
from query_server.infer.report.alignment import Alignment, Demand
from query_server.infer.report.draft import Draft
from query_server.infer.report.estimating import Estimates, Idea
from query_server.infer.report.excerpts import Excerpt, Totalled
from query_server.infer.report.facets import MOST_VALUES, Facet
from query_server.infer.report.given import Given
from query_server.infer.report.selecting import Selecting
from query_server.infer.report.source import Source
from query_server.infer.report.stored import Holders
from query_server.infer.report.terms import Parts, Term, price_of

DRAWN_ROWS = 8_000
_OWN_ROWS, _OWN_GROUPS = 20_000, 3
"""The rows of so many given groups are read whole, if they are probably no more."""
_MOST_KEYS, _MOST_PLANS, _MOST_IDEAS = 3, 8, 3
_NEARLY_AS_LIKELY = 4.0
_PERIODS = (("%Y-%m",), ("start of month", "start of quarter", "start of year"))
"""Cells that are spelt as months are months, and the firsts of months stand for more than a day."""
_BEYOND_CHANCE = 5.0
"""Once a reading is so many nats likelier than an unknown query, no rival is worth a scan."""


class _Plan(NamedTuple):
    """A source, and the terms by which it is grouped. Every other column is a total."""

    source: Source
    keys: Mapping[int, Term]

    @property
    def paid(self) -> Parts:
        return {
            part: cost for key in self.keys.values() if key.owner for part, cost in key.owner.parts.items()
        }


class Scanning:
    def __init__(self, agenda: Agenda, holders: Holders, selecting: Selecting, start: Draft) -> None:
        self._agenda, self._holders, self._selecting, self._start = agenda, holders, selecting, start
        self._given: Given = start.given
        self._demand: Demand = start.alignment.demand
        self._excerpts: dict[Source, Excerpt] = {}

    def start(self, sources: Sequence[Source]) -> None:
        if not any(map(self._stores_all, sources)):
            for plan in itertools.chain.from_iterable(map(self._plans, sources)):
                self._add(plan, partial(self._estimate, plan), 0.0)

    def _held_by(self, source: Source, position: int) -> list[Term]:
        return self._holders.among(source.terms, position, self._demand)

    def _stores_all(self, source: Source) -> bool:
        """Whether the rows name rows of its root, and the other cells could be their attributes."""
        held = [self._held_by(source, each) for each in range(len(self._given.columns))]
        names = [term for terms in held for term in terms if term.is_name and not term.is_looked_up]
        return bool(names) and all(
            any(not (t.is_key or t.date_part) or t.is_name for t in each) for each in held
        )

    def _plans(self, source: Source) -> list[_Plan]:
        choices: list[list[Term | None]] = []
        for position, column in enumerate(self._given.columns):
            terms = [term for term in self._held_by(source, position) if term.variety < source.root.size]
            may_be_total = bool(column.spellings("number") or column.spellings("date"))
            for parts in _PERIODS:
                terms = [term for term in terms if term.date_part in parts] or terms
            if column.spellings("number") and position:
                terms = [term for term in terms if term.variety <= MOST_VALUES]
            choices.append([*[None] * may_be_total, *sorted(terms, key=self._doubt)[:_MOST_KEYS]])
        plans = [
            _Plan(source, {position: key for position, key in enumerate(keys) if key})
            for keys in itertools.islice(itertools.product(*choices), 20 * _MOST_PLANS)
            if None in keys and (any(keys) or len(self._given.rows) == 1)
        ]
        return sorted(plans, key=lambda plan: sum(map(self._doubt, plan.keys.values())))[:_MOST_PLANS]

    @staticmethod
    def _doubt(key: Term) -> float:
        """A few values are more likely to come from a short list."""
        return key.price(()) + math.log(key.variety)

    def _add(self, plan: _Plan, step: Callable[[], None], least: float) -> None:
        def unless_settled() -> None:
            readings = (each for each in self._selecting.readings if not each.cost_of_differences)
            if not any(each.cost + _BEYOND_CHANCE < each.cost_if_unknown for each in readings):
                step()

        self._agenda.add(self._start, unless_settled, costs.GROUPING + price_of(plan.paid, ()) + least)

    def _estimate(self, plan: _Plan) -> None:
        excerpt = self._excerpt(plan)
        alignment = Alignment.start(excerpt.size, self._demand._replace(share=0.0))
        for position, key in plan.keys.items():
            found = alignment.refined(excerpt.vector(key), self._given.columns[position], key.date_part)
            if not found:
                return
            alignment = found[0]
        estimates = Estimates(excerpt, alignment, plan.source.root.name)
        columns = {at: each for at, each in enumerate(self._given.columns) if at not in plan.keys}
        known: dict[Term | None, dict[int, list[Idea]]] = {}
        """By facet and column. Each tier's ideas are tried along with those of the tiers before it."""

        def propose(facet: Term | None, found: Mapping[int, list[Idea]]) -> None:
            before = known.setdefault(facet, {at: [] for at in columns})
            if any(found.values()):
                self._propose(
                    plan,
                    estimates,
                    {at: found[at] + before[at] * (len(columns) > 1) for at in columns},
                    facet,
                )
            for position, ideas in found.items():
                before[position] += ideas

        def add_up(amounts: Callable[[], list[Term]], facet: Term | None) -> None:
            propose(facet, {at: list(estimates.sums(each, amounts(), facet)) for at, each in columns.items()})

        def extremes() -> None:
            holders = {at: self._held_by(plan.source, at) for at in columns}
            propose(None, {at: list(estimates.extremes(each, holders[at])) for at, each in columns.items()})

        def kinds() -> None:
            """Each multiplies the groups that the shards send, so it is tried alone."""
            for position, column in columns.items():
                for idea in estimates.kinds(column):
                    propose(None, {at: [idea] * (at == position) for at in columns})

        for least, amounts in estimates.tiers():
            self._add(plan, partial(add_up, amounts, None), least)
            for facet in estimates.facets(list(plan.keys.values())):
                self._add(plan, partial(add_up, amounts, facet), least + costs.EQUAL + facet.price(plan.paid))
        self._add(plan, extremes, costs.TOTALS["greatest"] + 1)
        self._add(plan, kinds, costs.COUNT_OF_DIFFERENT + 2)

    def _excerpt(self, plan: _Plan) -> Excerpt:
        """The rows of a few given groups where those are small, and else some from all over the source."""
        source = plan.source
        for position, key in plan.keys.items():
            if _OWN_GROUPS * source.root.size <= _OWN_ROWS * key.variety and source.root.size > DRAWN_ROWS:
                constants = list(itertools.islice(self._constants(position, key), _OWN_GROUPS))
                if (
                    constants
                    and (own := Excerpt.meeting(source, call("in", key.expression, *constants))).size
                ):
                    return own
        if source not in self._excerpts:
            self._excerpts[source] = Excerpt.drawn(source, DRAWN_ROWS)
        return self._excerpts[source]

    def _constants(self, position: int, key: Term) -> Iterator[Constant]:
        column = self._given.columns[position]
        if key.type == "text" and not key.date_part:
            yield from map(Constant, column.values)
        elif not key.date_part:
            for spelling in column.spellings(key.type)[:1]:
                yield from (constant_of(key.type, code) for code in spelling.codes.tolist())

    def _propose(
        self, plan: _Plan, estimates: Estimates, ideas: Mapping[int, list[Idea]], facet: Term | None = None
    ) -> None:
        """One scan tries the likeliest ideas for each column."""

        def doubt(idea: Idea) -> float:
            return idea.term.price(plan.paid) + idea.misfit

        if not all(ideas.values()):
            return
        ranked = {position: sorted(each, key=doubt)[:_MOST_IDEAS] for position, each in ideas.items()}
        totals = {
            position: [each.term for each in own if doubt(each) < doubt(own[0]) + _NEARLY_AS_LIKELY]
            for position, own in ranked.items()
        }
        least = max(min(term.price(plan.paid) for term in each) for each in totals.values())
        least += costs.EQUAL + facet.price(plan.paid) if facet else 0.0
        # A scan takes far longer than an estimate, so one that fits badly waits for the other estimates.
        least += max(0.0, sum(own[0].misfit for own in ranked.values()) - estimates.good_fit)
        self._add(plan, partial(self._scan, plan, estimates, totals, facet), least)

    def _scan(
        self, plan: _Plan, estimates: Estimates, totals: Mapping[int, list[Term]], facet: Term | None
    ) -> None:
        """With a facet as one more key, the groups that fit say which of its values is meant."""
        names = {name for each in totals.values() for term in each for name in free_names(term.expression)}
        defined = {name: total for name, total in estimates.totals.items() if name in names}
        keys, tests, cost = list(plan.keys.values()), list[Expression](), costs.GROUPING
        if facet:
            view = Totalled(plan.source, [*keys, facet], defined, ())
            if not (draft := self._shown(view, plan, totals, cost)):
                return
            own = Facet.of(view, view.keys[facet])
            value = int(np.bincount(own.places[draft.alignment.of_rows >= 0]).argmax())
            if value == own.size:
                return
            test = own.test("=", [value])
            constant = view.constant(own.terms[0], int((own.places == value).argmax()))
            tests, cost = [call("=", facet.expression, constant)], cost + test.price(plan.paid)
        view = Totalled(plan.source, keys, defined, tests)
        if draft := self._shown(view, plan, totals, cost):
            view.terms += [draft.shown[position] for position in totals]
            self._selecting.start(draft)

    def _shown(
        self, view: Totalled, plan: _Plan, totals: Mapping[int, list[Term]], cost: float
    ) -> Draft | None:
        draft: Draft | None = Draft(self._given, view, Alignment.start(view.size, self._demand), cost)
        # Numbers come first, which saves reading the names of many groups.
        choices = [*totals.items(), *((position, [view.keys[key]]) for position, key in plan.keys.items())]
        for position, terms in choices:
            tried = [draft.showing(position, term, position in totals) for term in terms] if draft else []
            draft = min(filter(None, tried), key=lambda each: each.cost, default=None)
        return draft

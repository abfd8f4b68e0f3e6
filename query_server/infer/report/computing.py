"""The second stage of the search: the groups, and a total, a formula or a window for each open column."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import numpy as np

from query_server.algebra.nodes import EMPTY, Name, call, number
from query_server.infer.report import costs
from query_server.infer.report.agenda import Agenda, slowness
from query_server.infer.report.alignment import Sample
from query_server.infer.report.conditions import met, on_values
from query_server.infer.report.draft import Draft
from query_server.infer.report.formulas import arithmetic
from query_server.infer.report.goal import Goal
from query_server.infer.report.groups import (
    Groups,
    all_peers,
    other_groups,
    own_groups,
    peer_groups,
    usual_totals,
)
from query_server.infer.report.selecting import Selecting
from query_server.infer.report.source import Source, Sources
from query_server.infer.report.stored import Holders
from query_server.infer.report.terms import Term, made_of, price_of
from query_server.infer.report.totals import Totals
from query_server.infer.report.view import unfiltered
from query_server.infer.report.windows import joined_cells, windows

_MOST_IDEAS, _MOST_TRIED, _MOST_FITTING = 200, 30, 3
_MOST_PEERS = 6
_TOTALS = (
    (0.5, Totals.plain),
    (costs.COUNT_OF_DIFFERENT, Totals.counts_of_cells),
    (costs.FORMULA + 1, Totals.of_formulas),
    (costs.EQUAL + 2, Totals.filtered),
    (costs.BOUND + 4, Totals.rarely_filtered),
)
_OF_A_ROW = ((costs.FORMULA, arithmetic), (costs.RANK + 1, windows), (costs.JOINED_TEXT, joined_cells))
"""The proposers, each with the least that its ideas cost."""


class Computing:
    def __init__(self, agenda: Agenda, sources: Sources, holders: Holders, selecting: Selecting) -> None:
        self._agenda, self._sources, self._holders, self._selecting = agenda, sources, holders, selecting

    def start(self, draft: Draft) -> None:
        """Its stored columns are settled."""
        self._compute(draft)
        if draft.given.are_all and draft.shown and draft.unexplained and (draft.alignment.of_rows < 0).any():
            self._agenda.add(draft, partial(self._narrow_first, draft), costs.EQUAL + 1)

    def _compute(self, draft: Draft) -> None:
        self._explain(draft)
        if draft.unexplained or draft.given.are_all:
            self._agenda.add(
                draft,
                partial(self._group, draft),
                costs.GROUPING,
                -costs.GUESS_FOR_A_COLUMN if draft.unexplained else 2.0,
            )

    def _narrow_first(self, draft: Draft) -> None:
        """A condition that leaves the given groups whole may come before the totals, ranks and shares."""
        goal = Goal(draft, every_member=True)
        exact = [
            each
            for each in on_values(draft, goal)
            if goal.is_met_by(each.kept) and not goal.surplus(each.kept)
        ]
        for condition in sorted(exact, key=lambda each: each.price(draft.paid))[:2]:
            choices = Goal(draft.grouped((), 0.0)).choices()
            narrowed = draft.narrowed(condition, choices)
            self._agenda.add(
                narrowed, partial(self._compute, narrowed), guess=-min(choices, narrowed.cost - draft.cost)
            )

    def _group(self, draft: Draft) -> None:
        """By what is shown. Things that share a name have a total each, unless the rows say otherwise."""
        source, _ = unfiltered(draft.view)
        assert isinstance(source, Source)
        owners = [term.owner for term in draft.shown.values() if term.is_name and term.owner]
        things = [each for each in owners if each.is_looked_up or source.fan_out]
        self._with_groups(by_things := draft.grouped(things, costs.GROUPING))
        if things:
            by_names = draft.grouped((), costs.GROUPING + costs.GROUPING_NAMESAKES)
            if by_names.view.size < by_things.view.size:
                self._with_groups(by_names)
        if draft.unexplained:
            step, is_needless = partial(self._group_by_hidden, draft), by_things.has_enough_rows
            self._agenda.add(draft, step, costs.HIDDEN_KEY, 2 * costs.GUESS_FOR_A_COLUMN * is_needless)

    def _group_by_hidden(self, draft: Draft) -> None:
        for peers in all_peers(draft):
            if keys := [key for key in peers.keys if key not in draft.shown.values()]:
                grouped = draft.grouped(keys, costs.HIDDEN_KEY + sum(key.price(draft.paid) for key in keys))
                self._agenda.add(grouped, partial(self._with_groups, grouped))

    def _with_groups(self, draft: Draft) -> None:
        groups = own_groups(draft.view)
        assert groups
        if draft.has_enough_rows and (draft.view.size < groups.members.size or not draft.shown):
            draft.view.terms += usual_totals(groups, draft.paid)
            self._explain(draft)

    def _explain(self, draft: Draft) -> None:
        """The first open column. People put what is derived from other columns after those."""
        if not draft.unexplained:
            self._selecting.start(draft)
            return
        sample = Sample(draft.alignment, draft.given.columns[draft.unexplained[0]])
        # Among very many rows that could be a given one, any formula has a hit.
        for least, proposer in _OF_A_ROW if sample.is_whole else ():
            self._propose(draft, least, draft.view.size, partial(proposer, draft, sample))
        if groups := own_groups(draft.view):
            self._propose_totals(draft, sample, [groups])
        elif draft.shown and sample.is_whole:
            peers = peer_groups(draft, slice(_MOST_PEERS))
            self._agenda.add(
                draft, partial(self._propose_totals, draft, sample, peers, 1), costs.BESIDE_EACH_ROW
            )
        others = other_groups(draft, self._sources) if sample.is_whole else ()
        self._agenda.add(
            draft, partial(self._propose_totals, draft, sample, others), costs.LINK, -costs.GUESS_FOR_A_COLUMN
        )

    def _propose_totals(
        self, draft: Draft, sample: Sample, all_groups: Iterable[Groups], kinds: int = len(_TOTALS)
    ) -> None:
        def totals_of(groups: Groups) -> Totals:
            holders = self._holders.among(groups.terms, draft.unexplained[0], draft.alignment.demand)
            return Totals(draft, sample, groups, holders)

        is_cross_tab = any(term.filters for term in draft.shown.values())
        for groups in all_groups:
            totals, price = cache(partial(totals_of, groups)), price_of(groups.parts, draft.paid)
            for cost, kind in [(-1.0, Totals.filtered_alike)] * is_cross_tab + list(_TOTALS[:kinds]):
                self._propose(
                    draft,
                    price + cost,
                    groups.members.size,
                    partial(lambda kind, totals: kind(totals()), kind, totals),
                )

    def _propose(
        self, draft: Draft, least: float, rows: int, ideas: Callable[[], Iterable[Term | None]]
    ) -> None:
        # A part that an earlier column paid for is free, so then only a guess can be made.
        sure = 0.0 if draft.computed else least
        self._agenda.add(
            draft,
            lambda: self._try(draft, ideas()),
            sure,
            least - sure - costs.GUESS_FOR_A_COLUMN + slowness(rows),
        )

    def _try(self, draft: Draft, ideas: Iterable[Term | None]) -> None:
        terms = sorted(
            filter(None, itertools.islice(ideas, _MOST_IDEAS)), key=lambda each: each.price(draft.paid)
        )
        position, fitting = draft.unexplained[0], 0
        for term in terms[:_MOST_TRIED]:
            if fitting == _MOST_FITTING or not self._agenda.is_worth(
                draft.cost + term.price(draft.paid) + costs.HEADER_AGREES
            ):
                return
            tried = (
                draft.showing(position, each, is_computed=True) for each in _with_zeros(draft, position, term)
            )
            if shown := next(filter(None, tried), None):
                fitting += 1
                if (
                    term.filters
                    and isinstance(term.expression, Name)
                    and draft.ungrouped
                    and not draft.computed
                ):
                    self._filter_first(draft.ungrouped, term.filters, shown)
                    shown = shown._replace(cost=shown.cost + costs.FILTER_OF_ONE_TOTAL)
                self._agenda.add(shown, partial(self._explain, shown))

    def _filter_first(self, draft: Draft, filters: Iterable[Term], explained: Draft) -> None:
        """One total's filter is more often that of the whole query."""
        tests = [met(draft.view.codes(each) == 1, each) for each in filters]
        for condition in (
            *tests,
            *(one.along_with(other) for one, other in itertools.combinations(tests, 2)),
        ):
            narrowed = draft.narrowed(condition, np.inf)._replace(head_start=explained.head_start)
            if narrowed.has_enough_rows and self._agenda.is_new(narrowed):
                self._agenda.add(narrowed, partial(self._group, narrowed), guess=-costs.GUESS_FOR_A_COLUMN)


def _with_zeros(draft: Draft, position: int, total: Term) -> Iterator[Term]:
    """The total as it is; with 0 for a sum of nothing; and with an empty cell for a count of nothing."""
    yield total
    if total.type == "number":
        codes, own = draft.view.codes(total), total.expression
        if np.isnan(codes).any():
            other, cost = call("coalesce", own, number(0)), costs.ZERO_FOR_EMPTY
        elif draft.given.columns[position].has_empty and (codes == 0).any():
            other, cost = call("if", call("=", own, number(0)), EMPTY, own), costs.EMPTY_FOR_ZERO
        else:
            return
        term = made_of(other, "number", total.title, 0.0, total)
        term.parts, term.filters = {**term.parts, other.function: cost}, total.filters
        yield term

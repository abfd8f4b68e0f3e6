"""The last stage of the search: the conditions that keep the given rows."""

import itertools
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from query_server.infer.report import conditions, costs, standing
from query_server.infer.report.agenda import Agenda, slowness
from query_server.infer.report.draft import Condition, Draft
from query_server.infer.report.goal import Goal
from query_server.infer.report.groups import Groups, other_groups, own_groups, peer_groups
from query_server.infer.report.having import having
from query_server.infer.report.reading import Reading, cost_of_drawing
from query_server.infer.report.source import Sources
from query_server.infer.report.terms import price_of

_MOST_NARROWINGS = 3
_MOST_FOLLOWED = 3
_MOST_PAIRED = 60
_PEERS = slice(1, 5)

Proposer = Callable[[Draft, Goal], Iterable[Condition]]


class Selecting:
    def __init__(self, agenda: Agenda, sources: Sources) -> None:
        self._agenda, self._sources = agenda, sources
        self.readings: list[Reading] = []
        """Those of a whole report include the ones whose rows differ from it."""

    def start(self, draft: Draft) -> None:
        """All of its columns are explained."""
        goal, pool = Goal(draft), list[Condition]()
        # Groups that show no total are only worth a condition on one.
        if draft.computed or draft.narrowings or not draft.ungrouped:
            self._record(draft, goal)
        if not goal.surplus():
            return
        drawing = 0.0 if draft.given.are_all else cost_of_drawing(goal.size, goal.size)

        def propose(least: float, proposer: Proposer, rows: int = draft.view.size) -> None:
            step = partial(self._separate, draft, goal, pool, proposer)
            self._agenda.add(draft, step, least + drawing, slowness(rows))

        def propose_having(all_groups: Iterable[Groups]) -> None:
            for groups in all_groups:
                least = costs.HAS_SOME + price_of(groups.parts, draft.paid)
                propose(least + 1, partial(having, groups=groups), groups.members.size)

        # With examples, `infer.table` has the other kinds of condition.
        if draft.given.are_all or draft.computed:
            propose(costs.BEST + 0.5, conditions.on_values)
        propose(costs.BEST + 0.5, standing.best_rows)
        propose(costs.COMPARISON + 1, conditions.comparisons)
        propose(costs.AGAINST_MEAN + 1, standing.against_means)
        if not draft.given.are_all:
            return
        propose(costs.PART_OF_TEXT, conditions.on_parts_of_texts)
        propose(costs.EITHER + costs.EQUAL, conditions.either)
        if groups := own_groups(draft.view):
            propose_having([groups])
        else:
            others = itertools.chain(other_groups(draft, self._sources), peer_groups(draft, _PEERS))
            self._agenda.add(draft, partial(propose_having, others), costs.LINK + costs.HAS_SOME + 1)

    def _separate(self, draft: Draft, goal: Goal, pool: list[Condition], proposer: Proposer) -> None:
        """Tries a proposer's conditions alone, with one of those in the pool, and as a start for more."""
        found = [each for each in proposer(draft, goal) if goal.is_met_by(each.kept)]
        draft.view.bench.spend(6 * len(found), draft.view.size // 8)
        surplus, helpful = goal.surplus(), dict[bytes, Condition]()
        for condition in sorted(found, key=lambda each: each.price(draft.paid)):
            if (left := goal.surplus(condition.kept)) < surplus:
                if left and draft.given.are_all:
                    helpful.setdefault(np.packbits(condition.kept).tobytes(), condition)
                else:
                    self._finish(draft, goal, condition)
        ranked = sorted(helpful.values(), key=lambda each: each.price(draft.paid) + goal.choices(each.kept))
        self._pair(draft, goal, pool, [each for each in ranked[:_MOST_PAIRED] if not each.top])
        for condition in ranked[:_MOST_FOLLOWED] if draft.narrowings + 1 < _MOST_NARROWINGS else ():
            choices = goal.choices(condition.kept)
            narrowed = draft.narrowed(condition, gain := goal.choices() - choices)
            if narrowed.cost_of_conditions < costs.MOST_FOR_CONDITIONS and self._agenda.is_new(narrowed):
                # A condition that saves more than it costs is no coincidence, so its draft keeps its place.
                narrowed = narrowed._replace(
                    head_start=draft.head_start + min(gain, narrowed.cost - draft.cost)
                )
                self._agenda.add(
                    narrowed, partial(self.start, narrowed), guess=min(choices, costs.GUESS_FOR_A_CONDITION)
                )

    def _pair(self, draft: Draft, goal: Goal, pool: list[Condition], found: Iterable[Condition]) -> None:
        for condition in found:
            left_in = condition.kept & goal.unwanted
            draft.view.bench.spend(len(pool), draft.view.size // 16)
            for both in (other.along_with(condition) for other in pool if not (other.kept & left_in).any()):
                if goal.is_met_by(both.kept) and not goal.surplus(both.kept):
                    self._finish(draft, goal, both)
            if len(pool) < _MOST_PAIRED:
                pool.append(condition)

    def _finish(self, draft: Draft, goal: Goal, condition: Condition) -> None:
        price = condition.price(draft.paid)
        if draft.cost_of_conditions + price <= costs.MOST_FOR_CONDITIONS and self._agenda.is_worth(
            draft.cost + price
        ):
            narrowed = draft.narrowed(condition, goal.choices())
            self._record(narrowed, Goal(narrowed))

    def _record(self, draft: Draft, goal: Goal) -> None:
        is_distinct = goal.needs_distinct()
        reading = Reading(draft, is_distinct, draft.cost + costs.DISTINCT * is_distinct)
        self.readings.append(reading)
        doubt = draft.cost_of_conditions + max(draft.computed.values(), default=0.0)
        if not draft.given.are_all:
            reading.cost += costs.EMPTY_FIRST_CELL * bool(draft.view.vector(draft.shown[0]).are_empty().any())
            self._agenda.found(
                reading.cost + cost_of_drawing(goal.size, draft.view.size),
                doubt if draft.computed else np.inf,
            )
            return
        reading.cost_of_differences = costs.MISSING_ROW * goal.missing
        # A row that has changed is both missing and extra, and counts once.
        if (surplus := goal.surplus() - goal.missing) > 0:
            reading.cost_of_differences += costs.EXTRA_ROW + min(costs.EXTRA_ROW * surplus, goal.choices())
        if not reading.cost_of_differences:
            self._agenda.found(reading.cost, doubt)
        elif draft.alignment.demand.share < 1:
            self._agenda.found(reading.cost + reading.cost_of_differences)

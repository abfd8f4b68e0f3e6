"""The outline of the search. Each step takes a draft one part further, and the agenda picks the next.

1. `_anchor`: in each source, find the stored terms that hold the given columns. Leave the others open.
2. `_compute`: group by what is shown, or not, and find a total, a formula or a window for each open column.
3. `_select`: find the conditions that keep the given rows and, of a whole report, no others.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

import numpy as np

from query_server.algebra.nodes import EMPTY, call, number
from query_server.infer.report import conditions, costs, standing
from query_server.infer.report.agenda import Agenda
from query_server.infer.report.alignment import Alignment, Demand, Sample
from query_server.infer.report.draft import Condition, Draft
from query_server.infer.report.formulas import arithmetic
from query_server.infer.report.given import Given
from query_server.infer.report.goal import Goal
from query_server.infer.report.groups import (
    Groups,
    all_peers,
    own_groups,
    peer_groups,
    related_groups,
    usual_totals,
)
from query_server.infer.report.having import having
from query_server.infer.report.reading import Reading
from query_server.infer.report.source import Source, Sources
from query_server.infer.report.stored import Holders
from query_server.infer.report.terms import Term, cheapest, made_of
from query_server.infer.report.totals import Idea, Totals
from query_server.infer.report.view import Bench, unfiltered
from query_server.infer.report.windows import joined_cells, windows

_MOST_HOLDERS = 10
_MOST_IDEAS, _MOST_FITTING = 30, 3
_MOST_NARROWINGS = 3
_MOST_FOLLOWED = 3
_MOST_PAIRED = 60
_GUESS_FOR_A_COLUMN, _GUESS_FOR_A_TEXT, _GUESS_FOR_A_CONDITION = 4.0, 8.0, 4.0

Proposer = Callable[[Draft, Goal], Iterable[Condition]]


class Search:
    def __init__(
        self, bench: Bench, sources: Sources, holders: Holders, given: Given, demand: Demand, effort: float
    ) -> None:
        self._sources, self._holders, self._given, self._demand = sources, holders, given, demand
        self.agenda = Agenda(bench, effort)
        self._seen: dict[tuple[object, ...], float] = {}
        self.readings: list[Reading] = []
        """Those of a whole report include the ones whose rows differ from it."""

    def run(self) -> list[Reading]:
        for source in self._sources.plain:
            self._offer(source, 0.0)
            self.agenda.add(costs.FAN_OUT + costs.LINK, self._guess(source), partial(self._fan_out, source))
        self.agenda.run()
        return self.readings

    # Sources, and the columns that they store.

    def _offer(self, source: Source, cost: float) -> None:
        self.agenda.add(cost, self._guess(source), partial(self._start, source, cost))

    def _fan_out(self, source: Source) -> None:
        for each in self._sources.fanned_out(source, any(column.has_empty for column in self._given.columns)):
            self._offer(each, costs.FAN_OUT)

    def _guess(self, source: Source) -> float:
        """Of what it costs to show the columns from this source."""
        return sum(
            min(
                [term.owner.price(()) for term in self._stored(source.terms, position) if term.owner],
                default=guess,
            )
            for position, column in enumerate(self._given.columns)
            for guess in [_GUESS_FOR_A_COLUMN if column.spellings("number") else 2 * _GUESS_FOR_A_TEXT]
        )

    def _stored(self, terms: Iterable[Term], position: int) -> list[Term]:
        return self._holders.among(terms, position, self._demand.share == 1 and bool(self._demand.rows.all()))

    def _start(self, source: Source, cost: float) -> None:
        source.read()
        draft = Draft(self._given, source, Alignment.start(source.size, self._demand), cost)
        if fanned := next((each for each in source.places if each.join and not each.join.to_one), None):
            draft = draft._replace(cost=cost + fanned.entity.price(()), paid=frozenset(fanned.entity.parts))
        columns = self._given.columns
        # Texts with many values narrow the rows most, and are least often computed.
        order = sorted(
            draft.unexplained, key=lambda i: (bool(columns[i].spellings("number")), -len(columns[i].values))
        )
        self._anchor(draft, order, [])

    def _anchor(self, draft: Draft, pending: Sequence[int], passed_over: list[tuple[int, Term]]) -> None:
        """`passed_over` has the terms that could have been shown in the columns that were left open."""
        if not pending:
            if not any(
                _changes_nothing(draft, draft.showing(*each, is_computed=False)) for each in passed_over
            ):
                self._anchored(draft)
            return
        position, *rest = pending
        found: dict[object, Draft] = {}
        for term in cheapest(self._stored(draft.view.terms, position), draft.paid, _MOST_HOLDERS):
            if (shown := draft.showing(position, term, is_computed=False)) and shown.has_enough_rows:
                key = shown.alignment.of_rows.tobytes() if self._given.are_all else term
                found[key] = min(found.get(key, shown), shown, key=lambda each: each.cost)
        left_open = len(draft.unexplained) - len(pending)
        for shown in found.values():
            self._add(shown, left_open, partial(self._anchor, shown, rest, passed_over))
        if not any(_changes_nothing(draft, each) for each in found.values()):
            passed_over = passed_over + [(position, each.shown[position]) for each in found.values()]
            step = partial(self._anchor, draft, rest, passed_over)
            self._add(draft, left_open + 1, step, costs.TOTALS["greatest"] * len(dict(passed_over)))

    def _add(self, draft: Draft, open_columns: int, step: Callable[[], None], least: float = 0.0) -> None:
        self.agenda.add(draft.cost + least, _GUESS_FOR_A_COLUMN * open_columns, step)

    def _anchored(self, draft: Draft) -> None:
        if not draft.unexplained:
            self._select(draft)
            if self._given.are_all:
                self.agenda.add(draft.cost + costs.GROUPING, 2.0, partial(self._group, draft))
            return
        self._compute(draft)
        if self._given.are_all and draft.shown and (goal := Goal(draft, every_member=True)).unwanted.any():
            step = partial(self._narrow_first, draft, goal)
            self._add(draft, len(draft.unexplained), step, costs.EQUAL + 1)

    # Computed columns.

    def _compute(self, draft: Draft) -> None:
        self._add(draft, len(draft.unexplained), partial(self._group, draft), costs.GROUPING)
        self._explain(draft)

    def _narrow_first(self, draft: Draft, goal: Goal) -> None:
        """A condition that leaves the given groups whole may come before the totals, ranks and shares."""
        found = [each for each in conditions.on_values(draft, goal) if goal.is_met_by(each.kept)]
        exact = [each for each in found if not goal.surplus(each.kept)]
        for condition in sorted(exact, key=lambda each: each.price(draft.paid))[:2]:
            narrowed = draft.narrowed(condition, _choices_of_groups(draft))
            self._add(narrowed, len(draft.unexplained), partial(self._compute, narrowed))

    def _group(self, draft: Draft) -> None:
        """By what is shown. Things that share a name have a total each, unless the rows say otherwise."""
        source, _ = unfiltered(draft.view)
        assert isinstance(source, Source)
        owners = [term.owner for term in draft.shown.values() if term.is_name and term.owner]
        things = [each for each in owners if each.is_looked_up or source.fan_out]
        by_things = draft.grouped(things, costs.GROUPING)
        self._with_groups(by_things)
        if (
            things
            and (by_names := draft.grouped((), costs.GROUPING + costs.GROUPING_NAMESAKES)).view.size
            < by_things.view.size
        ):
            self._with_groups(by_names)
        if draft.unexplained:
            step = partial(self._group_by_hidden, draft)
            self._add(draft, len(draft.unexplained) + by_things.has_enough_rows, step, costs.HIDDEN_KEY)

    def _group_by_hidden(self, draft: Draft) -> None:
        for peers in all_peers(draft):
            if keys := [key for key in peers.keys if key not in draft.shown.values()]:
                grouped = draft.grouped(keys, costs.HIDDEN_KEY + sum(key.price(draft.paid) for key in keys))
                self._add(grouped, len(draft.unexplained), partial(self._with_groups, grouped))

    def _with_groups(self, draft: Draft) -> None:
        groups = own_groups(draft.view)
        assert groups
        if draft.has_enough_rows and (draft.view.size < groups.members.size or not draft.shown):
            draft.view.terms += usual_totals(groups, draft.paid)
            if draft.unexplained:
                self._explain(draft)
            else:
                self._select(draft, needs_a_total=True)

    def _explain(self, draft: Draft) -> None:
        """The first open column. People put what is derived from other columns after those."""
        if not draft.unexplained:
            self._select(draft)
            return
        position = draft.unexplained[0]
        sample = Sample(draft.alignment, self._given.columns[position])

        def propose(least: float, ideas: Callable[[], Iterable[Idea]]) -> None:
            # A part that an earlier column paid for is free, so no more than a guess is certain.
            sure = 0.0 if draft.computed else least
            guess = least - sure + _GUESS_FOR_A_COLUMN * (len(draft.unexplained) - 1)
            guess += _GUESS_FOR_A_TEXT * (not sample.column.spellings("number") and not draft.computed) / 4
            self.agenda.add(draft.cost + sure, guess, lambda: self._try(draft, position, ideas()))

        def propose_totals(
            least: float, groups: Groups, *kinds: tuple[float, Callable[[Totals], Iterable[Idea]]]
        ) -> None:
            totals = cache(
                lambda: Totals(draft, sample, groups, self._stored(groups.terms, position)[:_MOST_HOLDERS])
            )
            for cost, kind in kinds:
                propose(least + cost, partial(lambda kind: kind(totals()), kind))

        def propose_others() -> None:
            for groups in self._related(draft):
                propose_totals(
                    sum(cost for part, cost in groups.parts.items() if part not in draft.paid),
                    groups,
                    *_TOTALS,
                )

        def propose_peers() -> None:
            for peers in all_peers(draft)[:6]:
                propose_totals(
                    costs.BESIDE_EACH_ROW + len(peers.keys), peer_groups(draft.view, peers), _TOTALS[0]
                )

        if groups := own_groups(draft.view):
            propose_totals(0.0, groups, *_TOTALS)
        elif draft.shown:
            self._add(draft, len(draft.unexplained) - 1, propose_others, costs.LINK)
            self._add(draft, len(draft.unexplained), propose_peers, costs.BESIDE_EACH_ROW)
        for least, proposer in (
            (costs.FORMULA, arithmetic),
            (costs.RANK + 1, windows),
            (costs.JOINED_TEXT, joined_cells),
        ):
            propose(least, partial(lambda proposer: map(Idea, proposer(draft, sample)), proposer))

    def _try(self, draft: Draft, position: int, ideas: Iterable[Idea]) -> None:
        priced = [
            (total.price(draft.paid), total, where) for total, where in itertools.islice(ideas, 200) if total
        ]
        fitting = 0
        for price, total, where in sorted(priced, key=lambda each: each[0])[:_MOST_IDEAS]:
            if fitting == _MOST_FITTING or not self.agenda.is_worth(draft.cost + price + costs.HEADER_AGREES):
                return
            tried = (
                draft.showing(position, each, is_computed=True)
                for each in _spellings_of_nothing(draft, position, total)
            )
            if shown := next((each for each in tried if each and each.has_enough_rows), None):
                fitting += 1
                if where and draft.ungrouped and not draft.computed:
                    self._filter_first(draft.ungrouped, where, len(draft.unexplained) - 1)
                    shown = shown._replace(cost=shown.cost + 0.5)
                # What a telling column cost should not hold the draft back behind ones that explain nothing.
                lead = min(price, float(self._given.columns[position].surprises.sum()) - price)
                guess = _GUESS_FOR_A_COLUMN * len(shown.unexplained) - max(0.0, lead)
                self.agenda.add(shown.cost, guess, partial(self._explain, shown))

    def _filter_first(self, draft: Draft, where: Term, open_columns: int) -> None:
        """One total's filter is more often that of the whole query."""
        narrowed = draft.narrowed(conditions.met(draft.view.codes(where) == 1, where), np.inf)
        if narrowed.has_enough_rows and self._is_new(narrowed):
            self._add(narrowed, open_columns - 2, partial(self._group, narrowed))

    def _related(self, draft: Draft) -> Iterator[Groups]:
        source, _ = unfiltered(draft.view)
        if isinstance(source, Source) and not source.fan_out:
            yield from related_groups(draft.view, self._sources.children(source.root))

    # Conditions.

    def _select(self, draft: Draft, needs_a_total: bool = False) -> None:
        """Groups that show no total are only worth a condition on one."""
        goal, pool = Goal(draft), list[Condition]()
        if not needs_a_total:
            self._record(draft, goal)
        if not goal.surplus(np.ones(draft.view.size, np.bool_)):
            return

        def propose(least: float, proposer: Proposer) -> None:
            step = partial(self._separate, draft, goal, pool, proposer)
            self.agenda.add(draft.cost + least + self._cost_of_examples(goal.size), 0.0, step)

        def propose_having(least: float, all_groups: Callable[[], Iterable[Groups]]) -> None:
            propose(
                least,
                lambda draft, goal: (each for groups in all_groups() for each in having(draft, goal, groups)),
            )

        propose(costs.BEST + 0.5, standing.best_rows)
        propose(costs.COMPARISON + 1, conditions.comparisons)
        propose(costs.AGAINST_MEAN + 1, standing.against_means)
        if self._given.are_all or draft.computed:
            propose(costs.EQUAL, conditions.on_values)
        if not self._given.are_all:
            return
        propose(costs.PART_OF_TEXT, conditions.on_parts_of_texts)
        propose(costs.EITHER + 2 * costs.EQUAL + 2, conditions.either)
        if groups := own_groups(draft.view):
            propose_having(costs.HAS_SOME + 1, lambda: [groups])
        else:
            propose_having(costs.LINK + costs.HAS_SOME + 0.5, partial(self._related, draft))
            propose_having(
                costs.BESIDE_EACH_ROW + 2,
                lambda: [peer_groups(draft.view, each) for each in all_peers(draft)[1:5]],
            )

    def _separate(self, draft: Draft, goal: Goal, pool: list[Condition], proposer: Proposer) -> None:
        """Tries a proposer's conditions alone, with one of those in the pool, and as a start for more."""
        room = costs.MOST_FOR_CONDITIONS - draft.cost_of_conditions
        surplus, partly = goal.surplus(np.ones(draft.view.size, np.bool_)), list[Condition]()
        found = [each for each in proposer(draft, goal) if goal.is_met_by(each.kept)]
        draft.view.bench.spend(6 * len(found), draft.view.size // 8)
        for condition in sorted(found, key=lambda each: each.price(draft.paid)):
            left = goal.surplus(condition.kept)
            if left == surplus or condition.price(draft.paid) > room:
                continue
            if not (left and self._given.are_all):
                self._finish(draft, goal, condition)
            elif not any(np.array_equal(each.kept, condition.kept) for each in partly):
                partly.append(condition)
        partly.sort(key=lambda each: each.price(draft.paid) + goal.choices(each.kept))
        for condition in partly[:_MOST_PAIRED]:
            left_in = condition.kept & goal.unwanted
            draft.view.bench.spend(len(pool), draft.view.size // 16)
            for other in pool if not condition.top else ():
                if not (other.kept & left_in).any():
                    both = other.along_with(condition)
                    if (
                        both.price(draft.paid) <= room
                        and goal.is_met_by(both.kept)
                        and not goal.surplus(both.kept)
                    ):
                        self._finish(draft, goal, both)
            pool += [condition] * (not condition.top and len(pool) < _MOST_PAIRED)
        for condition in partly[:_MOST_FOLLOWED] if draft.narrowings + 1 < _MOST_NARROWINGS else ():
            choices = goal.choices(condition.kept)
            narrowed = draft.narrowed(condition, gain := goal.choices() - choices)
            if self._is_new(narrowed):
                guess = min(choices, _GUESS_FOR_A_CONDITION) - min(gain, condition.price(draft.paid))
                self.agenda.add(narrowed.cost, guess + 2, partial(self._select, narrowed))

    def _finish(self, draft: Draft, goal: Goal, condition: Condition) -> None:
        if self.agenda.is_worth(draft.cost + condition.price(draft.paid)):
            narrowed = draft.narrowed(condition, goal.choices())
            self._record(narrowed, Goal(narrowed))

    def _record(self, draft: Draft, goal: Goal) -> None:
        everything = np.ones(draft.view.size, np.bool_)
        is_distinct = goal.needs_distinct(everything)
        reading = Reading(draft, is_distinct, draft.cost + costs.DISTINCT * is_distinct)
        self.readings.append(reading)
        if not self._given.are_all:
            self.agenda.found(reading.cost + self._cost_of_examples(draft.view.size), bool(draft.computed))
            return
        if surplus := goal.surplus(everything):
            reading.cost_of_differences += costs.DIFFERING_ROW + min(
                costs.DIFFERING_ROW * surplus, goal.choices()
            )
        reading.cost_of_differences += 2 * costs.DIFFERING_ROW * goal.missing
        if not reading.cost_of_differences:
            self.agenda.found(reading.cost)
        elif self._demand.share < 1:
            self.agenda.found(reading.cost + reading.cost_of_differences, is_convincing=False)

    def _cost_of_examples(self, size: int) -> float:
        return 0.0 if self._given.are_all else cost_of_examples(len(self._given.rows), size)

    def _is_new(self, draft: Draft) -> bool:
        """Whether no cheaper draft has come to the same rows and columns."""
        whole, rows = unfiltered(draft.view)
        key = whole, rows.tobytes(), *draft.shown.items()
        if is_new := draft.cost < self._seen.get(key, np.inf):
            self._seen[key] = draft.cost
        return is_new


_TOTALS = (
    (0.5, Totals.plain),
    (costs.FORMULA + 1, Totals.of_formulas),
    (costs.EQUAL + 2, Totals.filtered),
    (costs.BOUND + 4, Totals.rarely_filtered),
)


def cost_of_examples(count: int, size: int) -> float:
    """Of drawing just those from a table of this size."""
    return float(np.log(np.maximum(size - np.arange(count), 1)).sum())


def _changes_nothing(draft: Draft, shown: Draft | None) -> bool:
    """Whether the further column is settled by those before it. Nothing computed would then be simpler."""
    if not (shown and draft.shown):
        return False
    return bool(
        np.count_nonzero(shown.alignment.of_rows >= 0) == np.count_nonzero(draft.alignment.of_rows >= 0)
    )


def _choices_of_groups(draft: Draft) -> float:
    return Goal(draft.grouped((), 0.0)).choices()


def _spellings_of_nothing(draft: Draft, position: int, total: Term) -> Iterator[Term]:
    """The total as it is; with 0 for a sum of nothing; and with an empty cell for a count of nothing."""
    yield total
    if total.type == "number":
        codes, own = draft.view.codes(total), total.expression
        if np.isnan(codes).any():
            yield made_of(call("coalesce", own, number(0)), "number", total.title, 0.3, total)
        elif draft.given.columns[position].has_empty and (codes == 0).any():
            blank = call("if", call("=", own, number(0)), EMPTY, own)
            yield made_of(blank, "number", total.title, costs.EMPTY_FOR_ZERO, total)

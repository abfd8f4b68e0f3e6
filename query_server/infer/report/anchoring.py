"""The first stage of the search: a source, and the given columns that it stores."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from query_server.infer.report import costs
from query_server.infer.report.agenda import Agenda
from query_server.infer.report.alignment import Alignment, Demand
from query_server.infer.report.computing import Computing
from query_server.infer.report.draft import Draft
from query_server.infer.report.given import Given
from query_server.infer.report.source import Source, Sources
from query_server.infer.report.stored import Holders
from query_server.infer.report.terms import Term, cheapest

_MOST_HOLDERS = 10
_GUESS_FOR_A_COMPUTED_TEXT = 8.0


class Anchoring:
    def __init__(self, agenda: Agenda, sources: Sources, holders: Holders, computing: Computing) -> None:
        self._agenda, self._sources, self._holders, self._computing = agenda, sources, holders, computing

    def start(self, given: Given, demand: Demand) -> None:
        # Entities without a type may be millions, and a few rows are seldom a report on those.
        for source in (each for each in self._sources.plain if each.root.name or given.are_all):
            draft = Draft(given, source, Alignment.start(0, demand), 0.0)
            guess = self._guess(draft) - len(given.columns) * costs.GUESS_FOR_A_COLUMN
            self._agenda.add(draft, partial(self._read, draft, source), guess=guess)
            self._agenda.add(
                draft, partial(self._fan_out, draft, source), costs.FAN_OUT + costs.LINK, min(guess, 0.0)
            )

    def _guess(self, draft: Draft) -> float:
        """Of what it costs to show the columns from the draft's source, before that is read."""
        guess = 0.0
        for position, column in enumerate(draft.given.columns):
            terms = self._holders.among(draft.view.terms, position, draft.alignment.demand)
            if_computed = costs.GUESS_FOR_A_COLUMN + _GUESS_FOR_A_COMPUTED_TEXT * (
                not column.spellings("number")
            )
            guess += min([term.owner.price(()) for term in terms if term.owner], default=if_computed)
        return guess

    def _fan_out(self, draft: Draft, source: Source) -> None:
        def holds(other: Source, position: int) -> bool:
            return bool(self._holders.among(other.terms, position, draft.alignment.demand))

        lacking = [
            position
            for position in draft.unexplained
            if not (holds(source, position) or draft.given.columns[position].spellings("number"))
        ]
        wanted = {each.root.name for each in self._sources.plain if any(holds(each, i) for i in lacking)}
        has_empty = any(column.has_empty for column in draft.given.columns)
        for each in self._sources.fanned_out(source, has_empty, wanted):
            for joined in (place.entity for place in each.places if place.join and not place.join.to_one):
                fanned = draft._replace(
                    view=each, cost=costs.FAN_OUT + joined.price(()), paid=frozenset(joined.parts)
                )
                guess = self._guess(fanned) - len(draft.given.columns) * costs.GUESS_FOR_A_COLUMN
                self._agenda.add(fanned, partial(self._read, fanned, each), guess=guess)

    def _read(self, draft: Draft, source: Source) -> None:
        source.read()
        columns = draft.given.columns
        # Texts with many values narrow the rows most, and are least often computed.
        order = sorted(
            draft.unexplained, key=lambda i: (bool(columns[i].spellings("number")), -len(columns[i].values))
        )
        self._anchor(
            draft._replace(alignment=Alignment.start(source.size, draft.alignment.demand)), order, []
        )

    def _anchor(self, draft: Draft, pending: Sequence[int], passed_over: list[tuple[int, Term]]) -> None:
        """`passed_over` has the terms that could have been shown in the columns that were left open."""
        if not pending:
            if not any(_settles(draft, draft.showing(*each, is_computed=False)) for each in passed_over):
                self._computing.start(draft)
            return
        position, *rest = pending
        terms = self._holders.among(draft.view.terms, position, draft.alignment.demand)
        found: dict[object, Draft] = {}
        for term in cheapest(terms, draft.paid, _MOST_HOLDERS):
            if shown := draft.showing(position, term, is_computed=False):
                key = shown.alignment.of_rows.tobytes() if draft.given.are_all else term
                found[key] = min(found.get(key, shown), shown, key=lambda each: each.cost)
        hope = -len(rest) * costs.GUESS_FOR_A_COLUMN
        for shown in found.values():
            self._agenda.add(shown, partial(self._anchor, shown, rest, passed_over), guess=hope)
        if not any(_settles(draft, each) for each in found.values()):
            passed_over = passed_over + [(position, each.shown[position]) for each in found.values()]
            least = costs.TOTALS["greatest"] * len(dict(passed_over))
            self._agenda.add(draft, partial(self._anchor, draft, rest, passed_over), least, hope - least)


def _settles(draft: Draft, shown: Draft | None) -> bool:
    """Whether the draft's columns settle the further one. Nothing computed would then be simpler."""
    if not (shown and draft.shown):
        return False
    return bool(np.array_equal(shown.alignment.of_rows >= 0, draft.alignment.of_rows >= 0))

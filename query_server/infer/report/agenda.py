"""The steps that a search has yet to take, the most promising first."""

import heapq
import itertools
import math
from collections.abc import Callable

from query_server.execute.labels import BudgetError
from query_server.infer.report import costs
from query_server.infer.report.draft import Draft
from query_server.infer.report.view import Bench, unfiltered

_MARGIN = 3.0
"""A reading that costs so much more than the best one has a twentieth of its chance."""
_EFFORT_OF_A_STEP = 40_000
_EFFORT_FOR_RIVALS = 12_000_000
_SHARE_FOR_RIVALS = 0.5


class Agenda:
    def __init__(self, bench: Bench, effort: float, best: float = math.inf) -> None:
        """`best` is the cost of a reading that is known already."""
        self._bench, self._start, self._stop = bench, bench.effort, bench.effort + effort
        self._steps: list[tuple[float, int, float, Callable[[], None]]] = []
        self._numbers = itertools.count()
        self._seen: dict[tuple[object, ...], float] = {}
        self._best = best

    def add(self, draft: Draft, step: Callable[[], None], least: float = 0.0, guess: float = 0.0) -> None:
        """The step adds at least so much to the draft's cost, and probably `guess` more."""
        guess += costs.GUESS_FOR_A_COLUMN * len(draft.unexplained) - draft.head_start
        if self.is_worth(least := draft.cost + least):
            heapq.heappush(self._steps, (least + guess, next(self._numbers), least, step))

    def is_worth(self, cost: float) -> bool:
        return cost < self._best + _MARGIN

    def is_new(self, draft: Draft) -> bool:
        """Whether no cheaper draft has come to the same rows and columns."""
        whole, rows = unfiltered(draft.view)
        key = whole, rows.tobytes(), *draft.shown.items()
        if is_new := draft.cost < self._seen.get(key, math.inf):
            self._seen[key] = draft.cost
        return is_new

    def found(self, cost: float, is_convincing: bool) -> None:
        """After a convincing reading, the search goes on only for a while."""
        self._best = min(self._best, cost)
        if is_convincing:
            spent = self._bench.effort - self._start
            self._stop = min(self._stop, self._bench.effort + _EFFORT_FOR_RIVALS + _SHARE_FOR_RIVALS * spent)

    def run(self) -> None:
        reader = self._bench.catalog.reader
        while self._steps and self._bench.effort < self._stop and not reader.out_of_time():
            _, _, least, step = heapq.heappop(self._steps)
            if self.is_worth(least):
                self._bench.effort += _EFFORT_OF_A_STEP
                try:
                    step()
                except BudgetError:
                    reader.cut_short("a table or a join was too large to search")

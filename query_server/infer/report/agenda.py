"""The steps that a search has yet to take, the most promising first."""

import heapq
import itertools
import math
from collections.abc import Callable

from query_server.execute.labels import BudgetError
from query_server.infer.report.view import Bench

_MARGIN = 3.0
"""A reading that costs so much more than the best one has a twentieth of its chance."""
_EFFORT_OF_A_STEP = 40_000
_EFFORT_FOR_RIVALS = 12_000_000
_SHARE_FOR_RIVALS = 0.5


class Agenda:
    def __init__(self, bench: Bench, effort: float) -> None:
        self._bench, self._start, self._stop = bench, bench.effort, bench.effort + effort
        self._steps: list[tuple[float, int, float, Callable[[], None]]] = []
        self._numbers = itertools.count()
        self.best = math.inf
        self.was_cut_short = False

    def add(self, least: float, guess: float, step: Callable[[], None]) -> None:
        """What the step leads to costs at least so much, and probably `guess` more."""
        if self.is_worth(least):
            heapq.heappush(self._steps, (least + guess, next(self._numbers), least, step))

    def is_worth(self, cost: float) -> bool:
        return cost < self.best + _MARGIN

    def found(self, cost: float, is_convincing: bool = True) -> None:
        """After a convincing reading, the search goes on only for a while."""
        self.best = min(self.best, cost)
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
                    self.was_cut_short = True

"""The steps that a search has yet to take.

Half of the effort goes to the most promising, so that a long query is reached in time. The other half goes to
the cheapest, so that a promising coincidence does not hide a short one.
"""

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
_QUICK_ROWS = 10_000
_EFFORT_OF_A_STEP = 40_000
_EFFORT_FOR_RIVALS = 2_500_000
_SHARE_FOR_RIVALS = 0.15
_DOUBT_TO_DOUBLE, _MOST_DOUBLINGS = 3.0, 8


class Agenda:
    def __init__(self, bench: Bench, effort: float, best: float = math.inf) -> None:
        """`best` is the cost of a reading that is known already."""
        self._bench, self._start, self._stop = bench, bench.effort, bench.effort + effort
        self._steps: dict[int, tuple[float, Callable[[], None]]] = {}
        self._queues: tuple[list[tuple[float, int]], ...] = ([], [])
        self._numbers = itertools.count()
        self._seen: dict[tuple[object, ...], float] = {}
        self._best = best

    def add(self, draft: Draft, step: Callable[[], None], least: float = 0.0, guess: float = 0.0) -> None:
        """The step adds at least so much to the draft's cost, and probably `guess` more."""
        if self.is_worth(least := draft.cost + least):
            self._steps[number := next(self._numbers)] = least, step
            guess += costs.GUESS_FOR_A_COLUMN * len(draft.unexplained)
            if draft.unexplained and draft.given.are_all and draft.alignment.of_rows.min(initial=0) < 0:
                guess += costs.GUESS_FOR_A_CONDITION
            heapq.heappush(self._queues[0], (least + guess - draft.head_start, number))
            heapq.heappush(self._queues[1], (least + max(0.0, guess) / 2, number))

    def is_worth(self, cost: float) -> bool:
        return cost < self._best + _MARGIN

    def is_new(self, draft: Draft) -> bool:
        """Whether no cheaper draft has come to the same rows and columns."""
        whole, rows = unfiltered(draft.view)
        key = whole, rows.tobytes(), *draft.shown.items()
        if is_new := draft.cost < self._seen.get(key, math.inf):
            self._seen[key] = draft.cost
        return is_new

    def found(self, cost: float, doubt: float = math.inf) -> None:
        """After a best reading, the search goes on: the longer, the more its dearest parts cost."""
        if cost > self._best:
            return
        self._best = cost
        spent = self._bench.effort - self._start
        patience = 2 ** min(_MOST_DOUBLINGS, doubt / _DOUBT_TO_DOUBLE)
        more = _EFFORT_FOR_RIVALS * patience + spent * min(1.0, _SHARE_FOR_RIVALS * patience)
        self._stop = min(self._stop, self._bench.effort + more)

    def run(self) -> None:
        bench, reader, spent = self._bench, self._bench.catalog.reader, [0, 0]
        while self._steps and bench.effort < self._stop and not reader.out_of_time():
            turn, before = int(spent[1] < spent[0]), bench.effort
            _, number = heapq.heappop(self._queues[turn])
            least, step = self._steps.pop(number, (math.inf, None))
            if step and self.is_worth(least):
                bench.effort += _EFFORT_OF_A_STEP
                try:
                    step()
                except BudgetError:
                    reader.cut_short("a table or a join was too large to search")
                spent[turn] += bench.effort - before


def slowness(rows: int) -> float:
    """A step that works on many rows waits as if it cost so much more."""
    return 2 * math.log1p(rows / _QUICK_ROWS)

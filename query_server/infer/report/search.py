"""The outline of the search. Each step takes a draft one part further, and the agenda picks the next.

1. `Anchoring` finds, in each source, the stored terms that hold given columns, and leaves the others open.
2. `Computing` groups by what is shown, or not, and finds a total, a formula or a window for each open column.
3. `Selecting` finds the conditions that keep the given rows and, of a whole report, no others.

Each asks proposers for ideas, which they draw from a few of the given cells. The executor checks them.
"""

import math
from collections.abc import Collection

import numpy as np

from gqbe_common.kernels.arrays import Flags
from query_server.infer.report.agenda import Agenda
from query_server.infer.report.alignment import Alignment, Demand
from query_server.infer.report.anchoring import Anchoring
from query_server.infer.report.computing import Computing
from query_server.infer.report.draft import Draft
from query_server.infer.report.given import Given
from query_server.infer.report.reading import Reading
from query_server.infer.report.scanning import Scanning
from query_server.infer.report.selecting import Selecting
from query_server.infer.report.source import Sources
from query_server.infer.report.stored import Holders
from query_server.infer.report.view import Bench, View
from query_server.schema.catalog import Catalog

_EFFORT = 200_000_000
"""About a fifth of a second."""
_EFFORT_FOR_EACH_ROW = 4_000
_EFFORT_FOR_EACH_SCANNED_ROW = 60
_USUAL_WIDTH = 5


class Search:
    def __init__(self, catalog: Catalog, given: Given, ignored: Collection[int]) -> None:
        self.given, self.bench = given, Bench(catalog)
        self.sources, self.holders = Sources(self.bench, ignored), Holders(catalog, given)
        largest = max((each.size for each in catalog.tables.values()), default=0)
        self._effort = (_EFFORT + _EFFORT_FOR_EACH_ROW * largest) * max(1, len(given.columns) / _USUAL_WIDTH)
        self._effort_for_scans = _EFFORT + _EFFORT_FOR_EACH_SCANNED_ROW * largest

    def scan(self) -> list[Reading]:
        """Those that total a table by group. They are found without listing one."""
        agenda = Agenda(self.bench, self._effort_for_scans)
        selecting = Selecting(agenda, self.sources)
        demand = Demand(np.ones(len(self.given.rows), np.bool_))
        start = Draft(self.given, View(self.bench, 0, []), Alignment.start(0, demand), 0.0)
        Scanning(agenda, self.holders, selecting, start).start(self.sources.linked)
        agenda.run()
        return selecting.readings

    def run(
        self, effort: float, rows: Flags | None = None, share: float = 1.0, best: float = math.inf
    ) -> list[Reading]:
        """The readings that have a share of some given rows, or of all. An `effort` of 1 is the usual."""
        demand = Demand(np.ones(len(self.given.rows), np.bool_) if rows is None else rows, share)
        agenda = Agenda(self.bench, effort * self._effort, best)
        selecting = Selecting(agenda, self.sources)
        computing = Computing(agenda, self.sources, self.holders, selecting)
        Anchoring(agenda, self.sources, self.holders, computing).start(self.given, demand)
        agenda.run()
        return selecting.readings

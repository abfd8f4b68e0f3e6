"""Which rows of a view could be which given rows, going by the columns that have been explained."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s
from gqbe_common.text.folding import fold
from query_server.execute.vectors import Picks, Vector, group_numbers, may_have_strays
from query_server.infer.report import costs
from query_server.infer.report.given import GivenColumn, Spelling

NO_CLASS = -1
_MOST_SAMPLED = 4
_MOST_ROWS, _MOST_CLASSES = 2_000, 20


class Demand(NamedTuple):
    """Which given rows a query must have."""

    rows: Flags
    share: float = 1.0
    """So many of those will do."""


class Alignment(NamedTuple):
    """Given rows that agree in the explained columns form a *class*, with the view's rows that agree too."""

    of_rows: Int32s
    """The class of each row of the view, or `NO_CLASS`."""
    of_given: Int32s
    classes: int
    demand: Demand

    @staticmethod
    def start(size: int, demand: Demand) -> "Alignment":
        return Alignment(np.zeros(size, np.int32), np.zeros(len(demand.rows), np.int32), 1, demand)

    def sizes(self) -> Int64s:
        """How many of the view's rows each class has."""
        return np.bincount(self.of_rows + 1, minlength=self.classes + 1)[1:]

    def held(self) -> Flags:
        """Which of the demanded rows the view has."""
        return (self.sizes() > 0)[self.of_given] & self.demand.rows

    def take(self, rows: Picks) -> "Alignment":
        return self._replace(of_rows=self.of_rows[rows])

    def refined(
        self, cells: Vector, column: GivenColumn, date_part: str = ""
    ) -> "tuple[Alignment, float] | None":
        """With one more column explained, and the cost of reading its cells so. None if too few agree."""
        rows, wanted = np.flatnonzero(self.of_rows >= 0), int(self.demand.rows.sum())
        best, most = None, self.demand.share * wanted - 1e-9
        for ours, theirs, cost in _identify(cells.take(rows), column, date_part):
            known = rows[ours >= 0]
            if not len(known):
                continue
            keys = [
                np.concatenate((self.of_given, self.of_rows[known])),
                np.concatenate((theirs, ours[ours >= 0])),
            ]
            groups, _ = group_numbers(keys, len(keys[0]))
            of_given, found = groups[: len(theirs)], groups[len(theirs) :]
            classes, of_rows = int(of_given.max()) + 1, np.full(len(self.of_rows), NO_CLASS, np.int32)
            of_rows[known] = np.where(found < classes, found, NO_CLASS)
            refined = Alignment(of_rows, of_given, classes, self.demand)
            if (held := int(refined.held().sum())) > most:
                best, most = (refined, cost), held
                if held == wanted:
                    break
        return best


class Sample:
    """The rows of a view that could be a few telling given rows. Proposers try their ideas on these first."""

    def __init__(self, alignment: Alignment, column: GivenColumn) -> None:
        self.column, self._share = column, alignment.demand.share
        held = np.flatnonzero(alignment.held())
        self.given = held[np.argsort(-column.surprises[held], kind="stable")[:_MOST_SAMPLED]]
        rows = [
            np.flatnonzero(alignment.of_rows == each)[: _MOST_ROWS // min(alignment.classes, _MOST_CLASSES)]
            for each in alignment.of_given[self.given].tolist()
        ]
        sizes = np.array(list(map(len, rows)))
        self.rows, self._starts = np.concatenate(rows), sizes.cumsum() - sizes
        self.is_whole = alignment.classes == 1 or sizes.max() < _MOST_ROWS // _MOST_CLASSES
        """Whether the classes are small enough for that. A lone one counts as small."""
        self.owners = self.given.repeat(sizes)
        """For each of the rows, the given row that it could be."""
        self.bounds = [self._bounds_of(each) for each in column.spellings("number")]

    @property
    def has_numbers(self) -> bool:
        return bool(self.bounds)

    @property
    def surprise(self) -> float:
        return float(self.column.surprises[self.given].sum())

    @property
    def are_empty(self) -> Flags:
        """For each sampled row, whether its given cell is."""
        return np.array([not self.column.cells[each] for each in self.owners.tolist()])

    def are_given(self, cells: Vector) -> Flags:
        """Which are among the sampled given cells that are not empty."""
        found = np.zeros(len(cells), np.bool_)
        for ours, theirs, _ in _identify(cells, self.column, ""):
            found |= np.isin(ours, theirs[self.given])
        return found & ~cells.are_empty()

    def hits(self, numbers: Floats) -> Int64s:
        """Of some ideas, each with a number for each sampled row, those that fit the given cells."""
        fits, filled = np.zeros(len(numbers), np.bool_), np.where(numbers == numbers, numbers, 0)
        for lows, highs in self.bounds:
            fits |= self.covers((filled >= lows) & (filled <= highs))
        return np.flatnonzero(fits)

    def covers(self, flags: Flags) -> Flags:
        """For each idea, whether enough of the sampled given rows have a row with the flag."""
        found = np.logical_or.reduceat(flags, self._starts, axis=-1).sum(axis=-1)
        enough: Flags = found >= self._share * len(self.given)
        return enough

    def _bounds_of(self, spelling: Spelling) -> tuple[Floats, Floats]:
        """An empty cell counts as 0."""
        ids = spelling.ids[self.owners]
        codes, margins = (
            np.append(each, (0, np.nan))[ids] for each in (spelling.codes, spelling.margins[-1][0])
        )
        return codes - margins, codes + margins


def _identify(cells: Vector, column: GivenColumn, date_part: str) -> Iterator[tuple[Picks, Picks, float]]:
    """For each way to read the column: ids for the cells, or -1; the ids of the given cells; and the cost."""
    spellings = [] if cells.type == "text" else column.spellings(cells.type, date_part)
    for codes, ids, margins in spellings:
        numbers = cells.numbers()
        nearest = ((codes[1:] + codes[:-1]) / 2).searchsorted(numbers)
        errors, misses = np.abs(numbers - codes[nearest]), np.where(cells.are_empty(), len(codes), -1)
        count = -1
        for margin, cost in margins:
            fits = errors <= margin[nearest]
            if count < (count := int(fits.sum())):
                yield np.where(fits, nearest, misses), ids, cost
    if cells.type == "text" or may_have_strays(cells) or (column.has_empty and not spellings):
        spelt = cells.spelt()
        for folded in (False, True):
            known, ids = column.text_ids(folded)
            texts = map(fold, spelt.texts) if folded else map(str.strip, spelt.texts)
            yield (
                np.array([*(known.get(text, -1) for text in texts), 0])[spelt.places],
                ids,
                costs.RESPELT * folded,
            )

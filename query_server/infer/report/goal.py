"""Which rows of a view the conditions have to keep, and which they have to leave out."""

import math

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int64s
from query_server.infer.report.draft import Draft

_ALL = slice(None)
_MOST_WITNESSES, _MOST_SAMPLES = 5, 40
_MOST_ROWS_OF_A_WITNESS = 12


class Goal:
    def __init__(self, draft: Draft, every_member: bool = False) -> None:
        """Before totals are taken, `every_member` of the given groups has to stay."""
        alignment = draft.alignment
        self._classes, sizes = alignment.of_rows, alignment.sizes()
        given = np.bincount(alignment.of_given[alignment.demand.rows], minlength=alignment.classes)
        self.has_repeats = bool(given.max() > 1) and not every_member
        self.needed: Int64s = sizes * (given > 0) if every_member else np.minimum(given, sizes)
        """How many rows of each class."""
        self.missing = 0 if every_member else int((given - self.needed).sum())
        self.unwanted: Flags = self._classes < 0
        self.size = int(self.needed.sum())
        # Where a class has more rows than it needs, any of them will do.
        self._sure = np.flatnonzero(np.append((self.needed == sizes) & (sizes > 0), False)[self._classes])
        is_loose = (self.needed > 0) & (self.needed < sizes)
        loose = np.flatnonzero(np.append(is_loose, False)[self._classes])
        self._loose = loose[self._classes[loose].argsort(kind="stable")]
        self._starts, self._loosely_needed = sizes[is_loose].cumsum() - sizes[is_loose], self.needed[is_loose]
        self.wanted = np.concatenate((self._sure, self._loose))
        spread = self._sure[:: len(self._sure) // _MOST_WITNESSES + 1]
        others = sorted(np.split(self._loose, self._starts[1:])[:50], key=len) if len(loose) else []
        self.witnesses = [*spread[:, None], *(each[:_MOST_ROWS_OF_A_WITNESS] for each in others)][
            :_MOST_WITNESSES
        ]
        """A few lists of rows. A condition most likely keeps a row of each."""
        rows = self._sure if len(self._sure) > 1 else self.wanted
        self.samples = rows[:: len(rows) // _MOST_SAMPLES + 1]
        """Some rows that have to stay or, if no two have to, that may."""
        draft.view.bench.spend(20, draft.view.size // 2)

    def is_met_by(self, kept: Flags) -> bool:
        """Whether all the rows that are needed stay."""
        if not kept[self._sure].all():
            return False
        return not len(self._loose) or bool(
            (np.add.reduceat(kept[self._loose], self._starts, dtype=np.int64) >= self._loosely_needed).all()
        )

    def surplus(self, kept: Flags | slice = _ALL) -> int:
        """How many rows stay that should not. Mere repeats do not count, unless the given rows have some."""
        extra = np.maximum(self._counts(kept) - self.needed, 0).sum() if self.has_repeats else 0
        return int(np.count_nonzero(self.unwanted[kept]) + extra)

    def needs_distinct(self) -> bool:
        return not self.has_repeats and bool((self._counts(_ALL) > 1).any())

    def least(self, codes: Floats) -> float:
        """The highest lower bound that enough rows of each class reach. NaN if there is none."""
        loose = codes[self._loose]
        if self.has_repeats or not len(loose):
            loose = loose[
                np.lexsort((-loose, self._classes[self._loose]))[self._starts + self._loosely_needed - 1]
            ]
        else:
            loose = np.fmax.reduceat(loose, self._starts)
        return float(np.concatenate((codes[self._sure], loose)).min())

    def unavoidable(self, places: Int64s) -> Int64s:
        """The values that some class has in all of its rows."""
        loose = places[self._loose]
        if len(loose):
            lows = np.minimum.reduceat(loose, self._starts)
            loose = lows[lows == np.maximum.reduceat(loose, self._starts)]
        return np.flatnonzero(np.bincount(np.concatenate((places[self._sure], loose))))

    def choices(self, kept: Flags | slice = _ALL) -> float:
        """The nats that it takes to pick the wanted rows from those that stay."""
        others = self.surplus(kept)
        return math.lgamma(self.size + others + 1) - math.lgamma(self.size + 1) - math.lgamma(others + 1)

    def _counts(self, kept: Flags | slice) -> Int64s:
        return np.bincount(self._classes[kept] + 1, minlength=len(self.needed) + 1)[1:]

"""Counts how many of a column's cells each notation reads."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.values import WALL_CLOCK
from gqbe_common.written.marks import is_missing
from index_server.sources.tabular.notations import DISGUISES, NOTATIONS, TYPED

HARD_SPACE = "\u00a0"
SAMPLE_SIZE = 200

_PLAIN_DATE = rf"{TYPED}?{WALL_CLOCK}(Z|[-+][\d:]+)?"
_LOOKALIKES = (
    r"-?(0|[1-9]\d*)",
    r"-?[1-9]\d{0,2}\.\d\d0",
    r"-?[1-9]\d{0,2}\.\d{3}",
    r"-?(0|[1-9]\d*)\.\d+",
    rf"{TYPED}-?[\d.]+",
    _PLAIN_DATE,
    r"-?(0|[1-9]\d*),\d\d",
)
"""Of the cells that match one of these, the first speaks for all."""
_CLOCK = r" ([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d)?$"


class Tally:
    def __init__(self, notations: Sequence[str], disguises: Sequence[str]) -> None:
        self._notations = list(notations)
        self.disguises = list(disguises)
        """Those that every cell fits."""
        self.total = 0
        """The cells that are neither empty nor a mark for a missing value."""
        self.marks: set[str] = set()
        self.samples: list[str] = []
        """The first different cells."""
        self.has_gaps = self.has_typed_cells = self.has_hard_spaces = self.has_leading_zeros = False

        # The rest is by notation.
        self.read = Counter[str]()
        self.miswritten = Counter[str]()
        """The cells that have a digit and yet are not read."""
        self.unread: dict[str, str] = {}
        """One of the cells that are not read."""
        self.respelt: dict[str, str] = {}
        """One of the cells that are not spelt plainly."""
        self.traits: dict[str, set[str]] = defaultdict(set)

    @property
    def leaders(self) -> list[str]:
        """The notations that read the most cells."""
        most = max(self.read.values(), default=0)
        return [name for name in NOTATIONS if self.read[name] == most > 0]

    @property
    def habit(self) -> str | None:
        """The notation, if only one reads every cell. It shows how other columns are written."""
        leaders = self.leaders
        return leaders[0] if len(leaders) == 1 and self.read[leaders[0]] == self.total else None

    def add(self, cells: pa.ChunkedArray) -> None:
        filled = cells.filter(pc.not_equal(cells, ""))
        self.has_gaps |= len(filled) < len(cells)
        self.has_typed_cells |= bool(pc.any(pc.starts_with(filled, TYPED)).as_py())
        self.has_hard_spaces |= bool(pc.any(pc.match_substring(filled, HARD_SPACE)).as_py())
        signs = filled.filter(pc.match_substring_regex(filled, r"^(\D{1,9}|#DIV/0!|0000-.*)$"))
        if marks := [cell for cell in signs.unique().to_pylist() if is_missing(cell)]:
            self.marks.update(marks)
            filled = filled.filter(pc.invert(pc.is_in(filled, pa.array(marks))))
        self.total += len(filled)
        self.disguises = [name for name in self.disguises if _all_fit(name, filled)]
        for count, (cell, uses) in enumerate(
            _spellings(filled) if self._notations or not self.samples else ()
        ):
            if count == SAMPLE_SIZE:  # A column of texts costs no more than this.
                self._notations = [name for name in self._notations if self.read[name]]
                if not self._notations:
                    break
            self._count(cell, uses)

    def _count(self, cell: str, uses: int) -> None:
        if len(self.samples) < SAMPLE_SIZE:
            self.samples.append(cell)
        self.has_leading_zeros |= cell[0] == "0" and cell.isdecimal() and len(cell) > 1
        for name in self._notations:
            if reading := NOTATIONS[name].read(cell):
                self.read[name] += uses
                self.traits[name].add(reading.trait)
                if reading.plain != cell.removeprefix(TYPED):
                    self.respelt.setdefault(name, cell)
            else:
                self.unread.setdefault(name, cell.removeprefix(TYPED))
                self.miswritten[name] += uses * any(map(str.isdigit, cell))


def _spellings(cells: pa.ChunkedArray) -> Iterator[tuple[str, int]]:
    """The different cells, each with how many it stands for. One moment of a day stands for all."""
    for pattern in _LOOKALIKES:
        is_alike = pc.match_substring_regex(cells, f"^({pattern})$")
        if uses := pc.sum(is_alike).as_py():
            yield cells[pc.index(is_alike, True).as_py()].as_py(), uses
            cells = cells.filter(pc.invert(is_alike))
    has_clocks = pc.any(pc.match_substring_regex(cells[:SAMPLE_SIZE], _CLOCK)).as_py()
    shapes = pc.replace_substring_regex(cells, _CLOCK, " 0:00") if has_clocks else cells
    counted = shapes.value_counts()
    for part in (counted[: SAMPLE_SIZE + 1], counted[SAMPLE_SIZE + 1 :]):
        firsts = cells.take(pc.index_in(part.field(0), shapes)) if has_clocks else part.field(0)
        yield from zip(firsts.to_pylist(), part.field(1).to_pylist(), strict=True)


def _all_fit(disguise: str, cells: pa.ChunkedArray) -> bool:
    read = DISGUISES[disguise].read
    if not all(map(read, cells[:9].to_pylist())):
        return False
    evident = r"-?\d+(\.0+)?" if disguise == "whole" else _PLAIN_DATE
    others = cells.filter(pc.invert(pc.match_substring_regex(cells, f"^({evident})$")))
    return all(map(read, others.unique().to_pylist()))

"""A row that is being filled. A long table has thousands at once, so they share what they can."""

from functools import lru_cache

from gqbe import results
from gqbe.results import FilledRow, Row
from gqbe_common.probes.names import BY_ID
from query_server.cluster.reader import GraphReader
from query_server.fill import remarks
from query_server.fill.rule import Filling, Proposal, meanings
from query_server.fill.rulebook import Gaps
from query_server.infer.readings import Cell


class Draft:
    __slots__ = ("_filled", "_notes", "gaps", "read", "row")

    def __init__(self, row: Row, is_header: bool) -> None:
        self.row = row
        self.gaps = _gaps(tuple([bool(text.strip()) for text in row]), is_header)
        self.read: dict[int, Cell] = {}
        self._filled: dict[int, Filling] = {}
        self._notes: tuple[str, ...] = ()

    def text(self, column: int) -> str:
        return self._filled[column].cell.text if column in self._filled else self.row[column]

    def recall_filled(self) -> None:
        """Before another rule looks at the row: a filled cell means the entity that it was filled with."""
        for column, (cell, node) in self._filled.items():
            if node is not None and column not in self.read:
                self.read[column] = Cell(cell.text, {node: BY_ID}, {}, [])

    def has_unread(self, column: int, label: int) -> bool:
        """A filled cell is known as its entity, and may still be needed as a value."""
        if column not in self.read:
            return column in self.gaps.full
        return column in self._filled and not meanings(self.read[column], label)

    def take_reading(self, column: int, cell: Cell) -> None:
        known = self.read.get(column)
        self.read[column] = cell._replace(fits=known.fits) if known and known.fits else cell

    def settle(self, target: int, proposal: Proposal, note: str) -> None:
        """Where the best rule has nothing, a weaker one would only guess. So a gap gets one try."""
        self.gaps = _after(self.gaps, target, bool(proposal.filling))
        if note:
            self._notes += (note,)
        if proposal.filling:
            self._filled[target] = proposal.filling

    def finish(self, reader: GraphReader) -> FilledRow:
        cells = [
            self._filled[column].cell if column in self._filled else results.Cell(text)
            for column, text in enumerate(self.row)
        ]
        notes = (*self._notes, remarks.on_gaps(reader, self.gaps.empty)) if self.gaps.empty else self._notes
        return FilledRow(tuple(cells), " ".join(dict.fromkeys(notes)) if notes else "")


@lru_cache(1024)
def _gaps(are_full: tuple[bool, ...], is_header: bool) -> Gaps:
    full = frozenset(column for column, is_full in enumerate(are_full) if is_full)
    return Gaps(full, frozenset(() if is_header else range(len(are_full))) - full)


@lru_cache(1024)
def _after(gaps: Gaps, target: int, is_filled: bool) -> Gaps:
    return Gaps(gaps.full | {target} if is_filled else gaps.full, gaps.empty - {target})

"""A table's rows, held by column as packed bytes. A cell becomes an object only when it is read."""

import operator
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, repeat
from math import nan
from typing import Any, NamedTuple, TypeVar, overload

from gqbe.collector import collector_paused
from gqbe.entities import Entity, ValueType
from gqbe.packing import pack_numbers, pack_texts, unpack_numbers, unpack_texts
from gqbe.results.cells import Cell, TableRow, value_of
from gqbe.tables import Value

Entry = TypeVar("Entry")

EMPTY_CELL = Cell("")

# Half the cost of calling a named tuple's class.
_make: Any = tuple.__new__


class ColumnBlock(NamedTuple):
    """The distinct cells of a column in some rows, and which of them each row has."""

    type: ValueType = "text"
    texts: bytes = b""
    numbers: bytes = b""
    """For each text, unless none has one. NaN for a text such as "unknown"."""
    entities: bytes = b""
    """For each text, unless none has one: an id, a name and a description."""
    places: bytes = b""
    """For each row the position of its cell, or -1 if that is empty. Without them, each row has the next."""

    def spread(self, distinct: list[Entry], empty: Entry) -> list[Entry]:
        """An entry for each row, from one for each distinct cell."""
        if not self.places:
            return distinct
        entries = [*distinct, empty]
        return [entries[place] for place in unpack_numbers("i", self.places)]

    def distinct_numbers(self) -> Iterable[float | None]:
        if not self.numbers:
            return repeat(None)
        return [number if number == number else None for number in unpack_numbers("d", self.numbers)]

    def distinct_values(self) -> list[Value]:
        texts = unpack_texts(self.texts)
        if not self.numbers:
            return [text or None for text in texts]
        return list(map(value_of, texts, repeat(self.type), self.distinct_numbers()))

    def distinct_types(self) -> Iterable[ValueType]:
        if not self.numbers:
            return repeat(self.type)
        return ["text" if number is None else self.type for number in self.distinct_numbers()]

    def cells(self) -> Iterable[Cell]:
        """For each row. Equal cells are one object."""
        fields = iter(unpack_texts(self.entities))
        entities = map(_make, repeat(Entity), zip(fields, fields, fields, repeat(()), repeat(())))
        records = zip(
            unpack_texts(self.texts),
            repeat(False),
            entities if self.entities else repeat(None),
            repeat(()),
            self.distinct_types(),
            self.distinct_numbers(),
        )
        cells = map(_make, repeat(Cell), records)
        return self.spread(list(cells), EMPTY_CELL) if self.places else cells


class RowBlock(NamedTuple):
    """Some consecutive rows."""

    size: int
    columns: tuple[ColumnBlock, ...]
    scores: bytes = b""
    """For each row, where the query ranks."""

    def row_scores(self) -> list[float]:
        return unpack_numbers("d", self.scores) if self.scores else [0.0] * self.size

    def rows(self) -> Iterator[TableRow]:
        with collector_paused():
            cells = zip(*[column.cells() for column in self.columns], strict=True)
        return map(_make, repeat(TableRow), zip(cells, self.row_scores(), strict=True))


class TableRows(Sequence[TableRow]):
    """Reads, compares and hashes as a tuple of the rows does. A slice is such a tuple."""

    __slots__ = ("_read", "_starts", "blocks", "sent_packed")

    def __init__(self, blocks: Iterable[RowBlock], *, sent_packed: bool = False) -> None:
        self.blocks = tuple(blocks)
        self.sent_packed = sent_packed
        """Whether a message holds the blocks themselves, rather than their rows."""
        self._starts = list(accumulate([block.size for block in self.blocks], initial=0))
        self._read: dict[int, list[TableRow]] = {}

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> TableRow: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[TableRow, ...]: ...
    def __getitem__(self, index: int | slice) -> TableRow | tuple[TableRow, ...]:
        if isinstance(index, slice):
            return tuple(map(self._row, range(len(self))[index]))
        if not -len(self) <= index < len(self):
            raise IndexError(f"The table has {len(self):,} rows.")
        return self._row(index % len(self))

    def __iter__(self) -> Iterator[TableRow]:
        if len(self.blocks) == 1:
            return iter(self._rows_of(0))
        # The rows of a long table are not kept, or the garbage collector would walk them again and again.
        return chain.from_iterable(map(RowBlock.rows, self.blocks))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TableRows | tuple):
            return NotImplemented
        if isinstance(other, TableRows) and self.blocks == other.blocks:
            return True
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __add__(self, other: Iterable[TableRow]) -> tuple[TableRow, ...]:
        return (*self, *other)

    def __radd__(self, other: Iterable[TableRow]) -> tuple[TableRow, ...]:
        return (*other, *self)

    def __repr__(self) -> str:
        return repr(tuple(self))

    def _row(self, position: int) -> TableRow:
        block = bisect_right(self._starts, position) - 1
        return self._rows_of(block)[position - self._starts[block]]

    def _rows_of(self, block: int) -> list[TableRow]:
        if block not in self._read:
            with collector_paused():
                self._read[block] = list(self.blocks[block].rows())
        return self._read[block]


def blocks_of(rows: Sequence[TableRow]) -> tuple[RowBlock, ...]:
    """Also of plain rows, such as those that a caller picked from a table."""
    if isinstance(rows, TableRows):
        return rows.blocks
    if not rows:
        return ()
    columns = tuple(map(_pack_column, zip(*[row.cells for row in rows], strict=True)))
    return (RowBlock(len(rows), columns, pack_numbers("d", [row.score for row in rows])),)


def _pack_column(column: Sequence[Cell]) -> ColumnBlock:
    cells = [cell for cell in dict.fromkeys(column) if cell != EMPTY_CELL]
    places = {cell: place for place, cell in enumerate(cells)}
    numbers = [nan if cell.number is None else cell.number for cell in cells]
    return ColumnBlock(
        next((cell.type for cell in cells if cell.type != "text"), "text"),
        pack_texts([cell.text for cell in cells]),
        pack_numbers("d", numbers) if any(cell.number is not None for cell in cells) else b"",
        pack_texts([field for cell in cells if cell.entity for field in cell.entity[:3]]),
        pack_numbers("i", [places.get(cell, -1) for cell in column]),
    )

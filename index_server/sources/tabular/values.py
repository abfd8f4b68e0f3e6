"""Spells a file's numbers, dates and truth values plainly. Only a whole column tells how they are written."""

from collections.abc import Callable, Collection, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.written.marks import MISSING_ANYWHERE
from index_server.sources.sink import Sink, sql_text
from index_server.sources.tabular.notations import DISGUISES, NOTATIONS, TYPED, Notation
from index_server.sources.tabular.spool import Spool
from index_server.sources.tabular.tally import HARD_SPACE
from index_server.sources.tabular.verdict import Habits, Title, Verdict, judge

_FULL_CLOCK = r"^(.{5,19}[^,t]) ([01]\d|2[0-3]):[0-5]\d:[0-5]\d$"


class WrittenColumn:
    """Tallies all of a column's cells, then settles on a notation, and then respells them."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._title = Title(name)
        self.tally = self._title.new_tally()
        self.verdict = Verdict()

    def settle(self, habits: Habits) -> None:
        self.verdict = judge(self.tally, self._title, habits)

    @property
    def notation(self) -> Notation | None:
        return (NOTATIONS | DISGUISES).get(self.verdict.notation)

    @property
    def _is_plain_number(self) -> bool:
        return self.verdict.notation == "point" and "point" not in self.tally.respelt

    @property
    def _missing(self) -> list[str]:
        marks = self.tally.marks
        return sorted(marks if self.notation else marks.intersection(MISSING_ANYWHERE))

    @property
    def sql(self) -> str:
        """As `ColumnOrigin.reading`."""
        if self.notation:
            return (
                "try_cast(cell AS DOUBLE)" if self._is_plain_number else " ".join(self.notation.sql.split())
            )
        text = "replace(cell, chr(160), ' ')" if self.tally.has_hard_spaces else "cell"
        if marks := ", ".join(map(sql_text, self._missing)):
            return f"CASE WHEN cell NOT IN ({marks}) THEN {text} END"
        return "" if text == "cell" else text

    def respell(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        """A missing value becomes empty, and a cell that is not read stays as it is."""
        if self._missing:
            cells = pc.if_else(pc.is_in(cells, pa.array(self._missing)), "", cells)
        if self.notation and not self._is_plain_number:
            is_all_read = self.tally.read[self.verdict.notation] == self.tally.total
            if is_all_read and pc.all(pc.match_substring_regex(cells, _FULL_CLOCK)).as_py():
                # Moments share their days, and their times are plain already.
                days = _read_each(pc.utf8_slice_codeunits(cells, 0, -9), self.notation)
                cells = pc.binary_join_element_wise(days, pc.utf8_slice_codeunits(cells, -9), "")
            else:
                cells = _read_each(cells, self.notation)
        if self.tally.has_hard_spaces:
            cells = pc.replace_substring(cells, HARD_SPACE, " ")
        return pc.utf8_ltrim(cells, TYPED) if self.tally.has_typed_cells else cells


def _read_each(cells: pa.ChunkedArray, notation: Notation) -> pa.ChunkedArray:
    distinct = cells.unique()
    plain = [each.plain if cell and (each := notation.read(cell)) else cell for cell in distinct.to_pylist()]
    return pa.chunked_array([pa.array(plain, pa.string())]).take(pc.index_in(cells, distinct))


def settle_columns(
    columns: Collection[WrittenColumn],
    separator: str,
    warn: Callable[[str], None],
    elsewhere: Collection[str | None] = (),
) -> None:
    habits = Habits(separator, {column.tally.habit for column in columns}, elsewhere)
    for column in columns:
        column.settle(habits)
        if column.verdict.doubt:
            warn(f"the column {column.name!r} {column.verdict.doubt}.")


def respelt(
    batches: Iterable[pa.Table], titles: dict[int, str], separator: str, table: str, sink: Sink
) -> Iterator[pa.Table]:
    """The batches, with the columns in `titles` spelt plainly. They wait on disk until all are seen."""
    columns = {f"c{place}": WrittenColumn(title) for place, title in titles.items()}
    with Spool() as spool:
        kept = spool.keep(batches)
        for batch in kept():
            for name, column in columns.items():
                column.tally.add(batch[name])
        settle_columns(columns.values(), separator, lambda doubt: sink.warn(f"{table}: {doubt}"))
        for batch in kept():
            for name, column in columns.items():
                batch = batch.set_column(batch.column_names.index(name), name, column.respell(batch[name]))
            yield batch

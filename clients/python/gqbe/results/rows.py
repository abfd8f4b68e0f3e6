"""Whole tables and filled rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from gqbe.collector import collector_paused
from gqbe.deferred import Deferred
from gqbe.errors import InvalidRequestError
from gqbe.results.blocks import blocks_of
from gqbe.results.cells import Cell, TableRow
from gqbe.results.parts import Column, Stats
from gqbe.results.query_graph import QueryGraph, Row
from gqbe.tables import NOTEBOOK_ROWS, Table, Tabular, Value, as_html, column_letters, optional_library

if TYPE_CHECKING:
    import pandas


class Alternative(NamedTuple):
    """A table that may have been meant instead."""

    text: str
    probability: float
    count: int  # type: ignore[assignment]
    query: QueryGraph


class Phrase(NamedTuple):
    """The part of the query that `words[start:end]` became."""

    start: int
    end: int
    part: str


@dataclass(frozen=True, slots=True)
class TableResult(Tabular, Deferred):
    rows: Sequence[TableRow]
    """It acts as a tuple, but a row becomes an object only when it is read."""
    count: int
    """How many rows the whole table has, whichever page this is."""
    columns: tuple[Column, ...]
    query: QueryGraph
    understood: tuple[str, ...]
    """The query in a few plain lines."""
    confidence: float
    """The probability that these are exactly the rows that were meant."""
    question: TableRow | None = None
    """The row whose yes or no would settle most."""
    alternatives: tuple[Alternative, ...] = ()
    notes: tuple[str, ...] = ()
    next_page_token: str = ""
    exact: bool = True
    inexact_reason: str = ""
    stats: Stats = Stats()  # noqa: RUF009 - it is immutable
    phrases: tuple[Phrase, ...] = ()
    unused: tuple[str, ...] = ()
    """The words of the question that no part of the query used."""

    def explain(self) -> str:
        """What was understood, and what to know before trusting it."""
        return "\n".join([*self.understood, *self.notes])

    @collector_paused()
    def table(self) -> Table:
        """The cells as Python has their types, and the scores where the query ranks."""
        rows: list[list[Value]] = []
        for block in blocks_of(self.rows):
            columns = [column.spread(column.distinct_values(), None) for column in block.columns]
            rows += map(list, zip(*columns, *([block.row_scores()] if self.query.limit else ()), strict=True))
        return Table(self._header(), rows, self.explain())

    def to_pandas(self) -> "pandas.DataFrame":
        library = optional_library("pandas", "to_pandas")
        frame: pandas.DataFrame = library.DataFrame(dict(enumerate(self._arrays("pandas"))), copy=False)
        return frame.set_axis(self._header(), axis="columns")

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`. A column that mixes numbers or dates with other texts holds texts."""
        return optional_library("pyarrow", "to_arrow").table(self._arrays("arrow"), self._header())

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write the file that `--csv` would, in UTF-8."""
        try:
            with open(path, "w", encoding="utf-8", newline="") as file:  # noqa: PTH123 - a slow import
                file.writelines(self.csv_parts())
        except OSError as error:
            raise InvalidRequestError(f"Cannot write {path!s:.200}: {error.strerror}.") from None

    def csv_parts(self) -> Iterator[str]:
        """The header, and then many lines at a time."""
        from gqbe.results.csv_text import blocks_as_csv  # Only CSV pays for its patterns.

        return blocks_as_csv(self._header(), blocks_of(self.rows))

    def _header(self) -> list[str]:
        return [column.title for column in self.columns] + ["score"] * bool(self.query.limit)

    def _arrays(self, library: Literal["pandas", "arrow"]) -> list[Any]:
        from gqbe.results.frames import JoinedColumn, scores_of

        blocks = blocks_of(self.rows)
        columns = (JoinedColumn(blocks, position) for position in range(len(self.columns)))
        arrays = [column.for_pandas() if library == "pandas" else column.for_arrow() for column in columns]
        return [*arrays, scores_of(blocks)] if self.query.limit else arrays

    def _repr_html_(self) -> str:
        return as_html(replace(self, rows=self.rows[:NOTEBOOK_ROWS]).table(), len(self.rows))


@dataclass(frozen=True, slots=True)
class ReportResult:
    header: tuple[str, ...]
    """Empty where the first row is no header."""
    rows: tuple[Row, ...]
    notes: tuple[str, ...] = ()


class FilledRow(NamedTuple):
    cells: tuple[Cell, ...]
    note: str = ""
    """Why a cell stayed empty, or that it shows one value of many."""


@dataclass(frozen=True, slots=True)
class FillResult(Tabular):
    rows: tuple[FilledRow, ...]
    understood: tuple[str, ...]
    """How the columns were found to relate, a sentence each."""
    exact: bool
    inexact_reason: str
    stats: Stats
    notes: tuple[str, ...] = ()

    def table(self) -> Table:
        width = max((len(row.cells) for row in self.rows), default=0)
        rows: list[list[Value]] = [
            [*(cell.text for cell in cells), *[""] * (width - len(cells)), note] for cells, note in self.rows
        ]
        caption = "\n".join([*self.understood, *self.notes])
        return Table([*map(column_letters, range(width)), "note"], rows, caption)

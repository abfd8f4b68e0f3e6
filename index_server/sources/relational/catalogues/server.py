"""A database on a server, as of one moment. The server spells its values."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from gqbe.errors import BuildError
from index_server.sources.relational.catalogues.url import ServerUrl
from index_server.sources.relational.choices import Choices
from index_server.sources.relational.schema import Column, Table
from index_server.sources.sink import Sink, text_table

FETCHED_ROWS = 16_384
Rows = Sequence[Sequence[Any]]


class Server(ABC):
    """What servers have in common. A subclass says how its own differs."""

    dialect: str
    is_files = False
    error: ClassVar[type[Exception]]
    """What its driver raises."""
    password_places: ClassVar[str]

    def __init__(self, url: ServerUrl, connections: ExitStack, sink: Sink) -> None:
        self.name = url.name
        self._url = url
        self._connections = connections
        self._sink = sink
        self._choices = sink.shared(Choices)
        self._tables = self._open()

    @abstractmethod
    def _open(self) -> list[Table]:
        """Connect, and start a read-only transaction in which nobody can empty or alter what is read."""

    @abstractmethod
    def _fetch(self, table: Table, cells: str) -> Iterator[Rows]:
        """Select these cells from the table, a part at a time."""

    @abstractmethod
    def _as_text(self, column: Column) -> str:
        """SQL for a column's text."""

    def tables(self) -> list[Table]:
        return self._tables

    def rows(self, table: Table, columns: Sequence[Column]) -> Iterator[pa.Table]:
        cells, done = list(map(self._as_text, columns)) or ["NULL"], 0
        try:
            for rows in self._fetch(table, ", ".join(cells)):
                positions = pa.array(np.arange(done + 1, (done := done + len(rows)) + 1))
                texts = zip(columns, text_table(rows, cells).columns, strict=False)
                shortest = (_as_singles(text) if column.is_single else text for column, text in texts)
                yield pa.table([positions, *shortest], names=["position", *cells[: len(columns)]])
        except self.error as error:
            advice = " To go on without it, give --exclude." * ("denied" in cause_of(error))
            raise BuildError(f"{self.name}, table {table.name}: {cause_of(error)}.{advice}") from None

    def _is_read(self, table: Table) -> bool:
        return not self._choices.excludes(table)

    def _refusal_of_options(self, error: Exception) -> BuildError:
        """What follows an & in a password looks like an option, and must not be repeated."""
        cause = "in a password, write & as %26" if self._url.has_secret_option else cause_of(error)
        return BuildError(f"The driver refuses an option of {self.name}: {cause}.")

    def _warn(self, message: str) -> None:
        self._sink.warn(f"{self.name}: {message}.")


def cause_of(error: Exception) -> str:
    """The driver's own words, without the statement."""
    return " ".join(str(error.args[-1] if error.args else error).split("\n")[0].split()).rstrip(".")


def _as_singles(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """With the fewest digits that tell each float of four bytes from the next."""
    return texts.cast(pa.float32()).cast(pa.string())

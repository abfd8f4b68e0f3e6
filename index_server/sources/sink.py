"""Where readers put what they find, and what they find wrong."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from gqbe.errors import BuildError
from index_server.sources.options import MAX_VALUE_BYTES, ReadOptions
from index_server.sources.staging import Staging

Item = TypeVar("Item")

BATCH_ROWS = 65_536
_ROWS_HELD = 1 << 20


class Sink:
    def __init__(
        self, staging: Staging, options: ReadOptions, make_room: Callable[[], None] | None = None
    ) -> None:
        """`make_room` may empty the tables of facts. It is called whenever many rows have come."""
        self._make_room, self._next_room = make_room, _ROWS_HELD
        self.staging = staging
        self.options = options
        self.rows_taken = 0
        self._shared: dict[object, Any] = {}

    def shared(self, kind: Callable[["Sink"], Item]) -> Item:
        """The build's one object of this class, in which a reader keeps what spans files."""
        if kind not in self._shared:
            self._shared[kind] = kind(self)
        shared: Item = self._shared[kind]
        return shared

    def has_shared(self, *kinds: type) -> bool:
        return any(kind in self._shared for kind in kinds)

    def finish(self, *kinds: type) -> None:
        """Call `finish` on the shared objects of these classes, if any reader made them."""
        for kind in kinds:
            if kind in self._shared:
                self._shared.pop(kind).finish()

    def insert(self, batch: pa.Table, statement: str, parameters: Sequence[object] = ()) -> None:
        """Run an INSERT that selects from `batch`."""
        if not batch.num_rows:
            return
        self.rows_taken += batch.num_rows
        self.staging.db.register("batch", batch)
        try:
            self.execute(statement, parameters)
        finally:
            self.staging.db.unregister("batch")
        if self._make_room and self.rows_taken >= self._next_room:
            self._make_room()
            self._next_room = self.rows_taken + _ROWS_HELD

    def execute(self, statement: str, parameters: Sequence[object] = ()) -> None:
        self.staging.db.execute(statement, parameters)

    def column(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        return [row[0] for row in self.staging.db.execute(query, parameters).fetchall()]

    def add_prefixes(self, prefixes: dict[str, str]) -> None:
        """A prefix keeps its first meaning."""
        self.staging.prefixes = prefixes | self.staging.prefixes

    def warn(self, message: str) -> None:
        self.staging.warn(message)

    def bad_line(self, place: str, cause: str) -> None:
        """Stop the build or, if the user asked for that, count the line and go on."""
        if not self.options.skip_bad_lines:
            advice = " Correct it, or leave such lines out with --skip-bad-lines."
            raise BuildError(f"{place}: {cause}.{advice * (cause != self.wrong_encoding)}")
        self.staging.skipped += 1
        self.staging.warn_of_skipped(f"Skipped {place}: {cause}.")

    @property
    def wrong_encoding(self) -> str:
        """The cause to give for bytes that do not decode."""
        encoding = self.options.encoding or "UTF-8"
        return f"the text is not {encoding} (name its encoding with --encoding, such as cp1252 or utf-16)"


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "") + "'"


def in_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH_ROWS)):
        yield batch


def has_long_value(table: pa.Table) -> bool:
    texts = (cells for cells in table.columns if cells.type == pa.string() and cells.nbytes > MAX_VALUE_BYTES)
    return any(pc.max(pc.binary_length(cells)).as_py() > MAX_VALUE_BYTES for cells in texts)


def text_table(rows: Sequence[Sequence[Any]], names: Sequence[str]) -> pa.Table:
    """Rows of strings as a table with these column names."""
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pa.table([pa.array(column, pa.string()) for column in columns], names=list(names))

"""Arrays that wait on disk until their turn in a shard's file, and sorts that need not fit in memory."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from gqbe_common.kernels.arrays import Bytes, Int64s
from index_server.build.bulk_folding import as_ragged
from index_server.build.tasks.exchange import whole
from index_server.build.tasks.task import Task
from index_server.build.writer import PartWriter
from index_server.store.pages import PAGE

PIECE_ROWS = 1 << 18
"""How many numbers a pass handles at a time: few enough for the processor's cache."""


class Spool:
    """An array that grows at its end, and is then read from its start."""

    def __init__(self, task: Task, dtype: DTypeLike) -> None:
        self.dtype, self.length = np.dtype(dtype), 0
        self._file = task.cleanup.enter_context(task.scratch_path().open("w+b"))

    def append(self, values: NDArray[Any] | list[int]) -> None:
        self._file.write(np.ascontiguousarray(values, self.dtype).data)
        self.length += len(values)

    def pieces(self, lengths: Iterable[int] | None = None) -> Iterator[NDArray[Any]]:
        self._file.seek(0)
        even = (min(PIECE_ROWS, self.length - start) for start in range(0, self.length, PIECE_ROWS))
        for length in even if lengths is None else lengths:
            piece = np.empty(length, self.dtype)
            self._file.readinto(piece.data)
            yield piece

    def move_to(self, writer: PartWriter, group: type[Any], field: str) -> None:
        writer.write_pieces(group, field, self.dtype, self.pieces())
        self._file.truncate(0)


class Starts(Spool):
    """Where each of some lists starts, and the last one ends."""

    def __init__(self, task: Task, dtype: DTypeLike) -> None:
        super().__init__(task, dtype)
        self.total = 0
        self.append([0])

    def narrow(self) -> np.dtype[Any]:
        return np.dtype(np.int32 if self.total < 1 << 31 else np.int64)

    def move_narrowed_to(self, writer: PartWriter, group: type[Any], field: str) -> None:
        writer.write_pieces(group, field, self.narrow(), self.pieces())
        self._file.truncate(0)

    def move_paged_to(
        self, writer: PartWriter, group: type[Any], name: str, dtype: DTypeLike, may_drop: bool = True
    ) -> None:
        """Writes the fields `name_starts` and `name_pages`."""
        firsts = np.concatenate([piece[::PAGE].copy() for piece in self.pieces()])
        is_kept = np.append(np.diff(firsts) > 0, True) | (not may_drop)
        is_kept |= np.count_nonzero(~is_kept) < 2  # The page of zeros would take as much.

        def pieces() -> Iterator[NDArray[Any]]:
            for number, piece in enumerate(self.pieces()):
                own = is_kept[number * PIECE_ROWS // PAGE :][: PIECE_ROWS // PAGE]
                yield piece[own.repeat(PAGE)[: len(piece)]]
            yield np.zeros(0 if is_kept.all() else PAGE + 1)

        zeros = self.length - PAGE * np.count_nonzero(~is_kept)
        pages = np.where(is_kept, (is_kept.cumsum() - 1) * PAGE, zeros).astype(np.int32)
        writer.write_pieces(group, f"{name}_starts", dtype, pieces())
        writer.write(group, **{f"{name}_pages": pages})
        self._file.truncate(0)

    def add_lengths(self, lengths: NDArray[Any]) -> None:
        self.append(self.total + lengths.cumsum(dtype=np.int64))
        self.total += int(lengths.sum())

    def add_records(self, records: pa.ChunkedArray) -> Bytes:
        """Returns their bytes."""
        starts, text = as_ragged(whole(records))
        self.add_lengths(np.diff(starts))
        return text

    def add_items(self, lists: NDArray[Any]) -> None:
        """Takes the list of each item, rising. The last list may go on, so `close` must follow."""
        if len(lists):
            self.append(
                self.total + lists.searchsorted(np.arange(self.length, lists[-1] + 1, dtype=lists.dtype))
            )
            self.total += len(lists)

    def close(self, count: int) -> None:
        """End the last list, and add empty ones until there are `count`."""
        while (missing := count + 1 - self.length) > 0:
            self.append(np.full(min(missing, PIECE_ROWS), self.total))


def query_rows(task: Task, query: str, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The result of a query of `rows`, which are the tables, and go through a file. None give none."""
    rest, path = iter(tables), task.scratch_path()
    if (first := next(rest, None)) is None:
        return
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_stream(file, first.schema) as writer:
        writer.write_table(first, PIECE_ROWS)
        for table in rest:
            writer.write_table(table, PIECE_ROWS)
    with pa.OSFile(str(path)) as file:
        task.db.register("rows", pa.ipc.open_stream(file))
        yield from task.stream(query, PIECE_ROWS)
        task.db.unregister("rows")
    path.unlink()


def invert(task: Task, pairs: Iterable[Int64s], count: int, dtype: DTypeLike) -> tuple[Starts, Spool]:
    """The starts and the rising items of `count` lists. A pair is `list << 32 | item`."""
    starts, items = Starts(task, np.uint32), Spool(task, dtype)
    for ordered in _sorted(task, pairs):
        starts.add_items(ordered >> 32)
        items.append(ordered.astype(dtype))
    starts.close(count)
    return starts, items


def _sorted(task: Task, pieces: Iterable[Int64s]) -> Iterator[Int64s]:
    if task.exchange.is_in_memory:
        numbers = np.concatenate([np.empty(0, np.int64), *pieces])
        numbers.sort()
        return (numbers[start : start + PIECE_ROWS] for start in range(0, len(numbers), PIECE_ROWS))
    tables = (pa.table({"number": each}) for each in pieces)
    return (rows["number"].to_numpy() for rows in query_rows(task, "FROM rows ORDER BY number", tables))

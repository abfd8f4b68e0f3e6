"""The files through which the tasks of one stage hand tables to those of later ones.

A task writes a table under a name, cut into parts, and a later task reads one part of what all wrote.
Each attempt at a task has files of its own, and only the attempt whose result arrived is ever read. So a
task may die at any point, or run twice at once.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_FEW_PARTS = 4
"""Up to so many, a pass for each is faster than a sort."""


@contextmanager
def task_folder(parent: Path) -> Iterator[Path]:
    """It is renamed at the end. A task that still runs on some worker then fails, and leaves no new files."""
    folder = parent / "tasks"
    folder.mkdir()
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rename(parent / "ended")


@dataclass
class Exchange:
    folder: Path
    attempts: dict[str, dict[int, str]] = field(default_factory=dict)
    """For each name, the tasks that wrote it, in order, each with its attempt."""
    held: dict[tuple[str, str], list[pa.Table]] | None = None
    """Takes the place of the files, where a small graph is built in one process."""

    @property
    def is_in_memory(self) -> bool:
        return self.held is not None

    def write(self, name: str, attempt: str, parts: Iterable[pa.Table]) -> None:
        if self.held is None:
            write_parts(self.path(name, attempt), parts)
        else:
            self.held[name, attempt] = list(parts)

    def writers(self, name: str) -> list[int]:
        return list(self.attempts.get(name, ()))

    def read(self, name: str, writer: int = 0, part: int = 0) -> pa.Table:
        attempt = self.attempts[name][writer]
        return (
            read_part(self.path(name, attempt), part) if self.held is None else self.held[name, attempt][part]
        )

    def parts(self, name: str, writer: int) -> Iterator[pa.Table]:
        """All that one task wrote to its file."""
        with pa.OSFile(str(self.path(name, self.attempts[name][writer]))) as file:
            reader = pa.ipc.open_file(file)
            for part in range(reader.num_record_batches):
                yield pa.Table.from_batches([reader.get_batch(part)])

    def pieces(self, name: str, part: int) -> Iterator[pa.Table]:
        """One part from each writer in turn."""
        return (self.read(name, writer, part) for writer in self.writers(name))

    def gather(self, name: str, part: int) -> pa.Table:
        return pa.concat_tables(self.pieces(name, part))

    def discard(self, *names: str) -> None:
        """Free the disk of tables that no later stage reads."""
        for name in names:
            for attempt in self.attempts.pop(name, {}).values():
                if self.held:
                    del self.held[name, attempt]
            for path in self.folder.glob(f"{name}.*"):
                with suppress(OSError):
                    path.unlink()

    def path(self, name: str, attempt: str) -> Path:
        return self.folder / f"{name}.{attempt}"


def write_parts(path: Path, parts: Iterable[pa.Table]) -> None:
    """There is at least one part."""
    rest = iter(parts)
    first = next(rest)
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, first.schema) as writer:
        for part in chain([first], rest):
            # Arrow would write an empty slice of strings with all the offsets of the whole.
            columns = (part if len(part) else part.schema.empty_table()).columns
            writer.write_batch(pa.record_batch(list(map(whole, columns)), part.schema))


def read_part(path: Path, part: int) -> pa.Table:
    return read_parts(path, [part])


def read_parts(path: Path, parts: Iterable[int]) -> pa.Table:
    with pa.OSFile(str(path)) as file:
        return pa.Table.from_batches(map(pa.ipc.open_file(file).get_batch, parts))


def in_parts(table: pa.Table, parts: NDArray[Any], count: int) -> Iterator[pa.Table]:
    """The rows of each part, in the order that they had. `parts` has each row's."""
    if count == 1:
        return iter([table])
    if count <= _FEW_PARTS:
        return (table.filter(parts == part) for part in range(count))
    table = table.take(order_by_part(parts))
    ends = np.bincount(parts, minlength=count).cumsum().tolist()
    return (table[start:end] for start, end in pairwise([0, *ends]))


def order_by_part(parts: NDArray[Any]) -> NDArray[np.intp]:
    """NumPy sorts up to 16 bits by radix."""
    return np.argsort(parts.astype(np.min_scalar_type(parts.max(initial=0))), kind="stable")


def whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def arrays(table: pa.Table, *names: str) -> list[NDArray[Any]]:
    """Columns of numbers, which may be read-only."""
    return [table[name].to_numpy() for name in names]

"""Batches that wait on disk, to be read more than once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from io import SEEK_END
from tempfile import TemporaryFile

import pyarrow as pa

Batches = Callable[[], Iterator[pa.Table]]
"""Gives the same batches each time that it is called."""


class Spool(AbstractContextManager["Spool"]):
    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 (closed on exit)

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def keep(self, batches: Iterable[pa.Table]) -> Batches:
        starts = []
        for batch in filter(len, batches):
            starts.append(self._file.seek(0, SEEK_END))
            with pa.ipc.new_stream(self._file, batch.schema) as writer:
                writer.write_table(batch)
        return lambda: map(self._read, starts)

    def _read(self, start: int) -> pa.Table:
        self._file.seek(start)
        return pa.ipc.open_stream(self._file).read_all()

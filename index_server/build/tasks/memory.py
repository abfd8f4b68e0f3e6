"""How a build shares out its memory limit."""

import re
import threading
from typing import NamedTuple

import psutil

from gqbe.errors import BuildError
from gqbe_common.machine import usable_bytes, usable_cores

LEAST_LIMIT = 600 * 10**6
LARGEST_DEFAULT = 8 * 10**9

# The interpreter, with NumPy, numba, Arrow and DuckDB loaded.
_LIBRARY_BYTES = 300 * 10**6
# With less, DuckDB's joins fail instead of spilling.
_LEAST_DATABASE_BYTES = 200 * 10**6
_BYTES_PER_THREAD = 160 * 10**6
# Smaller partitions cost more in files than their threads gain, and larger ones fit no cache.
SMALLEST_PARTITION = 16 * 10**6
_SMALLEST_SHARE = 64 * 10**6
_LARGEST_PARTITION = 800 * 10**6
# Dask pauses a worker at four fifths of its limit.
_WORKER_SHARE = 0.75
_WATCH_SECONDS = 0.02

_SIZE = re.compile(r"(?P<number>\d+(?:\.\d+)?) *(?:(?P<unit>[kmgt])(?P<binary>i)?)?b?")


class MemoryPlan(NamedTuple):
    """For one process."""

    limit: int
    cores: int

    @property
    def _room(self) -> int:
        return max(self.limit, LEAST_LIMIT) - _LIBRARY_BYTES

    @property
    def database_bytes(self) -> int:
        """Half of what there is, since DuckDB counts only its buffers and the allocator keeps some more."""
        return max(self._room // 2, _LEAST_DATABASE_BYTES)

    @property
    def threads(self) -> int:
        return max(1, min(self.cores, self.database_bytes // _BYTES_PER_THREAD))

    @property
    def largest_partition(self) -> int:
        """The most that one task's rows may weigh. `graph.ranges` says what a weight is."""
        return min(self._room // (4 * self.threads), _LARGEST_PARTITION)

    def partition_bytes(self, share: int) -> int:
        """Given each thread's share of all rows."""
        return min(max(share + share // 8, _SMALLEST_SHARE), self.largest_partition)


class MemoryWatch:
    """Reads the process's memory at short intervals, from entering to leaving."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._at_start = self._peak = self._process.memory_info().rss
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="memory-watch", daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def overrun_warnings(self, plan: MemoryPlan) -> list[str]:
        """Say so if the build itself took the process past the limit."""
        if self._peak <= plan.limit or self._at_start > _LIBRARY_BYTES:
            return []
        return [
            f"The build needed {self._peak // 10**6:,}MB of memory, which is above its limit. It needs at "
            f"least {LEAST_LIMIT // 10**6}MB, and room for the edges of any one node."
        ]

    def _watch(self) -> None:
        while not self._done.wait(_WATCH_SECONDS):
            self._peak = max(self._peak, self._process.memory_info().rss)


def plan_memory(limit: int | str | None) -> MemoryPlan:
    size = min(usable_bytes() // 2, LARGEST_DEFAULT) if limit is None else _parse_size(str(limit))
    return MemoryPlan(size, usable_cores())


def plan_worker_memory(limit: int | str | None, own_limit: int | None, threads: int) -> MemoryPlan:
    """For each task on a worker of a cluster. The lower of the build's limit and the worker's own holds."""
    size = LARGEST_DEFAULT * threads if limit is None else _parse_size(str(limit))
    size = min(size, int(own_limit * _WORKER_SHARE)) if own_limit else size
    return MemoryPlan(_LIBRARY_BYTES + (size - _LIBRARY_BYTES) // threads, 1)


def _parse_size(text: str) -> int:
    size = _SIZE.fullmatch(text.strip().lower())
    # A small number with no unit was hardly meant as bytes.
    if not size or (not size["unit"] and float(size["number"]) < 10**6):
        raise BuildError(f"The memory limit {text!r} is not a size. Write it like 800MB, 4GB or 1.5GiB.")
    power = "kmgt".index(size["unit"]) + 1 if size["unit"] else 0
    return int(float(size["number"]) * (1024 if size["binary"] else 1000) ** power)

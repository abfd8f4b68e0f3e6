"""How a build shares out its memory limit."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gqbe.errors import BuildError

LEAST_LIMIT = 500 * 10**6
LARGEST_DEFAULT = 8 * 10**9

# The interpreter, with NumPy, numba, Arrow and DuckDB loaded.
_LIBRARY_BYTES = 250 * 10**6
_BYTES_PER_THREAD = 125 * 10**6
# Larger blocks sort no faster.
_LARGEST_BLOCK = 256 * 10**6

_SIZE = re.compile(r"(?P<number>\d+(?:\.\d+)?) *(?:(?P<unit>[kmgt])(?P<binary>i)?)?b?")
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class MemoryPlan(NamedTuple):
    limit: int

    @property
    def database_bytes(self) -> int:
        """Half of what there is, since DuckDB counts only its buffers and the allocator keeps some more."""
        return (self.limit - _LIBRARY_BYTES) // 2

    @property
    def threads(self) -> int:
        return max(1, min(os.cpu_count() or 1, self.database_bytes // _BYTES_PER_THREAD))

    @property
    def block_bytes(self) -> int:
        """What one block of rows may take while it is worked on."""
        return min((self.limit - _LIBRARY_BYTES) // 8, _LARGEST_BLOCK)


def plan_memory(limit: int | str | None) -> MemoryPlan:
    if limit is None:
        return MemoryPlan(max(LEAST_LIMIT, min(_machine_bytes() // 2, LARGEST_DEFAULT)))
    size = _parse_size(str(limit))
    if size < LEAST_LIMIT:
        raise BuildError(f"The memory limit {limit} is too low: a build needs {LEAST_LIMIT // 10**6}MB.")
    return MemoryPlan(size)


def _parse_size(text: str) -> int:
    size = _SIZE.fullmatch(text.strip().lower())
    if not size:
        raise BuildError(f"The memory limit {text!r} is not a size. Write it like 800MB, 4GB or 1.5GiB.")
    power = "kmgt".index(size["unit"]) + 1 if size["unit"] else 0
    return int(float(size["number"]) * (1024 if size["binary"] else 1000) ** power)


def _machine_bytes() -> int:
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # No such file, or "max".
            sizes.append(int(Path(path).read_text()))
    return min(sizes)

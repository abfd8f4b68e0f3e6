"""How much of this machine a process may use. In a container, that is less than it has."""

import math
import os
from contextlib import suppress
from pathlib import Path

import psutil

_CONTROL_GROUP = Path("/sys/fs/cgroup")
# The files of version 2, and then those of version 1.
_MEMORY_LIMITS = ("memory.max", "memory/memory.limit_in_bytes")
_PROCESSOR_LIMITS = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def usable_bytes(control_group: Path = _CONTROL_GROUP) -> int:
    sizes = [psutil.virtual_memory().total]
    for name in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # No such file, or "max".
            sizes.append(int((control_group / name).read_text()))
    return min(sizes)


def usable_cores(control_group: Path = _CONTROL_GROUP) -> int:
    """A limit of one and a half counts as two."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for names in _PROCESSOR_LIMITS:
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((control_group / name).read_text() for name in names).split())
            if quota > 0:
                counts.append(math.ceil(quota / period))
    return min(counts)

"""How long some work takes, by the wall's clock or in processor time."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil


def milliseconds(work: Callable[[], Any], repeats: int, cpu_time: bool = False) -> float:
    """The least of some runs. Processor time, on Linux, includes the commands and servers that we started."""
    clock = time.process_time if cpu_time else time.perf_counter
    servers = psutil.Process().children(recursive=True) if cpu_time else []
    times = []
    for _ in range(repeats):
        before, start = _seconds_of_others(servers), clock()
        work()
        own = clock() - start
        times.append(1e3 * (own + _seconds_of_others(servers) - before if cpu_time else own))
    return min(times)


def _seconds_of_others(servers: list[psutil.Process]) -> float:
    """The scheduler's own statistics count nanoseconds, where psutil's count hundredths of a second."""
    threads = (path for server in servers for path in Path(f"/proc/{server.pid}/task").glob("*/schedstat"))
    ended = os.times()
    running = sum(int(path.read_text().split()[0]) for path in threads) / 1e9
    return running + ended.children_user + ended.children_system

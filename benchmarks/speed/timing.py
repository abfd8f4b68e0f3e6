"""Times a list of jobs, each run once."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

import gqbe

Job = Callable[[], Any]

WARM_UP_JOBS = 10
HEADER = (
    "p50 ms",
    "p95 ms",
    "p99 ms",
    "processor ms",
    "rounds, p50",
    "rounds, p95",
    "kB moved, p50",
    "exact",
    "failed",
)


class Timing(NamedTuple):
    p50: float
    p95: float
    p99: float
    processor: float | None = None
    """The mean for one job, over all servers."""
    rounds_p50: int | None = None
    rounds_p95: int | None = None
    kilobytes_p50: float | None = None
    exact_share: float | None = None
    failed: int = 0


def time_jobs(
    jobs: Sequence[Job], seconds: float = 60.0, processor_seconds: Callable[[], float] = time.process_time
) -> Timing:
    """The first jobs only warm up. Those that do not fit in so many seconds are left out."""
    for job in jobs[:WARM_UP_JOBS]:
        with suppress(gqbe.Error):
            job()
    milliseconds, costs, failed = [], [], 0
    used_before = processor_seconds()
    end = time.perf_counter() + seconds
    for job in jobs[WARM_UP_JOBS:]:
        start = time.perf_counter()
        try:
            result = job()
        except gqbe.Error:
            result, failed = None, failed + 1
        milliseconds.append(1e3 * (time.perf_counter() - start))
        if stats := getattr(result, "stats", None):
            costs.append((stats.rounds, stats.bytes_moved / 1e3, result.exact))
        if start > end:
            break
    p50, p95, p99 = np.percentile(milliseconds, (50, 95, 99)).tolist()
    processor = 1e3 * (processor_seconds() - used_before) / len(milliseconds)
    if not costs:
        return Timing(p50, p95, p99, processor, failed=failed)
    rounds, kilobytes, exact = np.array(costs).T
    rounds_p50, rounds_p95 = map(int, np.percentile(rounds, (50, 95), method="higher"))
    moved = float(np.median(kilobytes)) or None
    return Timing(p50, p95, p99, processor, rounds_p50, rounds_p95, moved, float(exact.mean()), failed)

"""Times a list of jobs, each run once."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

import gqbe

Job = Callable[[], Any]

WARM_UP_JOBS = 10


class Timing(NamedTuple):
    p50: float
    p95: float
    p99: float
    rounds_p95: int | None = None
    kilobytes_p50: float | None = None
    exact_share: float | None = None
    failed: int = 0


def time_jobs(jobs: Sequence[Job], warm_up: int = WARM_UP_JOBS, seconds: float = 60.0) -> Timing:
    """The first jobs only warm up. Those that do not fit in so many seconds are left out."""
    for job in jobs[:warm_up]:
        with suppress(gqbe.Error):
            job()
    milliseconds, costs, failed = [], [], 0
    end = time.perf_counter() + seconds
    for job in jobs[warm_up:]:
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
    if not costs:
        return Timing(p50, p95, p99, failed=failed)
    rounds, kilobytes, exact = np.array(costs).T
    rounds_p95 = int(np.percentile(rounds, 95, method="higher"))
    return Timing(p50, p95, p99, rounds_p95, float(np.median(kilobytes)) or None, float(exact.mean()), failed)

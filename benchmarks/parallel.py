"""Runs a fit's jobs on all cores."""

import gc
from collections.abc import Callable
from multiprocessing import get_context
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_jobs: list[Callable[[int], Any]] = []


def in_parallel(job: Callable[[int], _Result], count: int) -> list[_Result]:
    """The workers are forked, so they share the open indexes and need no copy of the job."""
    _jobs[:] = [job]
    gc.freeze()
    with get_context("fork").Pool() as pool:
        return pool.map(_do, range(count), chunksize=1 + count // 100)


def _do(place: int) -> Any:
    return _jobs[0](place)

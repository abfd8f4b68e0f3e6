"""Runs tasks on threads of this process. Their work is in NumPy, Arrow and DuckDB, which release the GIL."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakSet

import duckdb
from duckdb import DuckDBPyConnection

from index_server.build.tasks.memory import MemoryPlan
from index_server.build.tasks.task import Job, Outcome, Task, connect


@contextmanager
def local_pool(folder: Path, memory: MemoryPlan) -> Iterator["LocalPool"]:
    with connect(folder, memory) as db, ThreadPoolExecutor(memory.threads, "gqbe-build") as threads:
        pool = LocalPool(db, threads, memory)
        try:
            yield pool
        finally:
            pool.stop()


class LocalPool:
    def __init__(self, db: DuckDBPyConnection, threads: ThreadPoolExecutor, memory: MemoryPlan) -> None:
        self.memory, self.slots = memory, memory.threads
        self._db, self._threads = db, threads
        self._cursors: WeakSet[DuckDBPyConnection] = WeakSet()
        self._is_stopped = False

    def run(self, title: str, jobs: Sequence[Job], report: Callable[[float], None]) -> list[Outcome]:
        shares = {job.number: 0.0 for job in jobs}

        def run_job(job: Job) -> Outcome:
            def advance(share: float) -> None:
                if self._is_stopped:
                    raise CancelledError
                if share != shares[job.number]:
                    shares[job.number] = share
                    report(sum(shares.values()) / len(shares))

            outcome = Task(job, self._cursor, advance).run()
            advance(1)
            return outcome

        # A lone task stays on the caller's thread, to which a source such as a cursor may be bound.
        return list((map if len(jobs) == 1 else self._threads.map)(run_job, jobs))

    def stop(self) -> None:
        """A task that still runs ends at its next report, or in its present query."""
        self._is_stopped = True
        for cursor in list(self._cursors):
            with suppress(duckdb.ConnectionException):
                cursor.interrupt()

    def _cursor(self) -> DuckDBPyConnection:
        cursor = self._db.cursor()
        self._cursors.add(cursor)
        return cursor

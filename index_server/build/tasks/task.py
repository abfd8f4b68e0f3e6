"""What a task has to work with: its number, the exchange, a database, and a share of the memory."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from index_server.build.tasks.exchange import Exchange, in_parts
from index_server.build.tasks.memory import MemoryPlan

BATCH_ROWS = 1 << 16
"""How many rows of text a pass handles at a time."""


class Job(NamedTuple):
    """One task, as it is sent to a thread or a worker."""

    work: Callable[["Task", Any], Any]
    item: Any
    number: int
    exchange: Exchange
    memory: MemoryPlan


class Outcome(NamedTuple):
    result: Any
    attempt: str
    written: list[str]


class Task:
    def __init__(
        self, job: Job, connect: Callable[[], DuckDBPyConnection], report: Callable[[float], None]
    ) -> None:
        self.number, self.exchange, self.memory = job.number, job.exchange, job.memory
        self._report, self._share = report, 0.0
        self.cleanup = ExitStack()
        self._job, self._connect = job, connect
        self._attempt = secrets.token_hex(8)
        self._written: list[str] = []
        self._scratch_numbers = count()

    def run(self) -> Outcome:
        with self.cleanup:
            return Outcome(self._job.work(self, self._job.item), self._attempt, self._written)

    def report(self, share: float | None = None) -> None:
        """Say what share of the task is done, or only that it goes on. This raises if the build has ended."""
        self._share = self._share if share is None else share
        self._report(self._share)

    @cached_property
    def db(self) -> DuckDBPyConnection:
        """An empty database. The tasks of a process may share its memory and its threads."""
        db, name = self.cleanup.enter_context(self._connect()), f"task_{self._attempt}"
        db.execute(f"SET enable_progress_bar = false; ATTACH ':memory:' AS {name}; USE {name}")
        self.cleanup.push(lambda failed, *_: None if failed else _detach(db, name))
        return db

    def query(self, query: str, **tables: pa.Table) -> pa.Table:
        """The result of a query of tables in memory."""
        with self._registered(tables):
            return self.db.sql(query).to_arrow_table()

    def execute(self, statements: str, **tables: pa.Table) -> None:
        with self._registered(tables):
            self.db.execute(statements)

    def stream(self, query: str, rows: int = BATCH_ROWS) -> Iterator[pa.Table]:
        """A result of any size, in at least one piece. No other query may run meanwhile."""
        reader = self.db.sql(query).to_arrow_reader(rows)
        yield pa.Table.from_batches(list(islice(reader, 1)), reader.schema)
        for batch in reader:
            self.report()
            yield pa.Table.from_batches([batch])

    def keep(self, name: str, table: pa.Table) -> None:
        self.write(name, [table])

    def kept(self, name: str) -> pa.Table:
        """What the task with this one's number kept in an earlier stage."""
        return self.exchange.read(name, self.number)

    def scatter(self, name: str, table: pa.Table, parts: NDArray[Any], part_count: int) -> None:
        """Hand each row to the later task whose number is in `parts`."""
        self.write(name, in_parts(table, parts, part_count))

    def gather(self, name: str) -> pa.Table:
        return self.exchange.gather(name, self.number)

    def pieces(self, name: str) -> Iterator[pa.Table]:
        for piece in self.exchange.pieces(name, self.number):
            self.report()
            yield piece

    def write(self, name: str, parts: Iterable[pa.Table]) -> None:
        self.exchange.write(name, self._attempt, parts)
        self._written.append(name)

    def new_path(self, name: str) -> Path:
        """For a file that the task's result names. It is discarded with the tables of that name."""
        return self.exchange.path(name, f"{self._attempt}-{next(self._scratch_numbers)}")

    def scratch_path(self) -> Path:
        path = self.new_path("scratch")
        self.cleanup.callback(path.unlink, missing_ok=True)
        return path

    @contextmanager
    def _registered(self, tables: dict[str, pa.Table]) -> Iterator[None]:
        for name, table in tables.items():
            self.db.register(name, table)
        yield
        for name in tables:
            self.db.unregister(name)


def connect(folder: Path, memory: MemoryPlan) -> DuckDBPyConnection:
    return duckdb.connect(
        config={
            "temp_directory": str(folder / f"spill-{secrets.token_hex(8)}"),
            "memory_limit": f"{memory.database_bytes}B",
            # Memory that DuckDB has freed counts against our limit until it goes back to the system.
            "allocator_bulk_deallocation_flush_threshold": f"{memory.database_bytes // 8}B",
            "threads": memory.threads,
            "autoinstall_known_extensions": False,
        }
    )


def _detach(db: DuckDBPyConnection, name: str) -> None:
    db.execute(f"USE memory; DETACH {name}")

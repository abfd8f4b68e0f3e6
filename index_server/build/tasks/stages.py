"""Runs a stage: the same function for each of some items, as tasks that know nothing of each other."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

from index_server.build.tasks.exchange import Exchange
from index_server.build.tasks.memory import MemoryPlan
from index_server.build.tasks.task import Job, Outcome, Task

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, float], None]
"""Takes the title of a stage, and the share of it that is done."""


def ignore_progress(title: str, share: float) -> None:
    pass


class Workers(Protocol):
    memory: MemoryPlan
    slots: int
    """How many tasks run at once."""

    def run(self, title: str, jobs: Sequence[Job], report: Callable[[float], None]) -> list[Outcome]:
        """The outcomes in order, or the error of the first job that fails."""


class Stages:
    def __init__(self, workers: Workers, here: Workers, exchange: Exchange, progress: Progress) -> None:
        self.exchange, self.slots = exchange, workers.slots
        self._workers, self._here, self._progress = workers, here, progress

    def partition_bytes(self, total: int) -> int:
        return self._workers.memory.partition_bytes(total // self._workers.slots)

    def expect(self, total: int) -> None:
        """A graph that one task could hold needs no files, unless the tasks run in other processes."""
        if self._workers is self._here and total <= self._here.memory.largest_partition:
            self.exchange.held = {}

    def run(
        self,
        title: str,
        work: Callable[[Task, Item], Result],
        items: Iterable[Item],
        *,
        here: bool = False,
        first: int = 0,
    ) -> list[Result]:
        """With `here`, the tasks run in this process even if the others run on a cluster.

        They are numbered from `first`, so that they can add to what an earlier stage wrote.
        """
        workers = self._here if here else self._workers
        jobs = [
            Job(work, item, number, self.exchange, workers.memory) for number, item in enumerate(items, first)
        ]
        self._progress(title, 0)
        outcomes = workers.run(title, jobs, lambda share: self._progress(title, share))
        self._progress(title, 1)
        results: list[Any] = []
        for number, (result, attempt, written) in enumerate(outcomes, first):
            for name in written:
                self.exchange.attempts.setdefault(name, {})[number] = attempt
            results.append(result)
        return results

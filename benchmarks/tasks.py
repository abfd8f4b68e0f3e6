"""Task files: tables of right answers, with examples drawn from them."""

import gzip
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

Row = tuple[str, ...]


class Task(NamedTuple):
    id: str
    family: str
    table: list[Row]
    draws: list[list[Row]]
    strays: list[Row]
    pattern: list[Row]
    """The triple patterns that define the table, with variables that start with a question mark."""
    columns: list[str]


class Trial(NamedTuple):
    task: Task
    setting: str
    examples: list[Row]


def read_tasks(path: Path) -> list[Task]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    return [
        Task(
            record["id"],
            record["family"],
            list(map(tuple, record["table"])),
            [list(map(tuple, draw)) for draw in record["draws"]],
            list(map(tuple, record.get("strays", ()))),
            list(map(tuple, record.get("pattern", ()))),
            record.get("columns", []),
        )
        for record in records
    ]


def trials(tasks: list[Task], seed: int | None = None, draws: int = 3) -> Iterator[Trial]:
    """One, two and three examples, and three with a stray. With a seed, they are drawn afresh."""
    for task in tasks:
        chance = random.Random(f"{seed} {task.id}")
        fresh = [chance.sample(task.table, 3) for _ in range(draws)]
        for number, rows in enumerate(task.draws if seed is None else fresh):
            for count in (1, 2, 3):
                yield Trial(task, str(count), rows[:count])
            if task.strays:
                place = number % len(task.strays)
                yield Trial(task, "3+stray", [*rows[:place], task.strays[place], *rows[place:]])

"""The requests of each feature, as SDK calls and as command lines."""

import random
from collections.abc import Callable, Sequence
from operator import methodcaller
from pathlib import Path
from typing import Any, NamedTuple

import gqbe
from benchmarks.keywords import draw_queries
from benchmarks.speed.drawing import Ask, K
from benchmarks.tasks import Row


class Request(NamedTuple):
    call: Callable[[gqbe.Graph], Any]
    command: list[str]


FEATURES = ("query", "table", "paper", "fill", "search", "relate", "lookup")

Workload = dict[str, list[Request]]


def draw_workload(index: Path, asks: Sequence[Ask], seed: int) -> Workload:
    """Filling and relating start from the examples. Keywords come from the names of nearby entities."""
    chance = random.Random(seed)
    phrases = draw_queries(index, len(asks), seed)
    tables = [ask.examples for ask in asks if len(ask.examples[0]) > 1]
    return {
        "query": [_query(ask.examples, "default") for ask in asks],
        "table": [_table(ask.examples) for ask in asks if len(ask.examples) > 1],
        "paper": [_query(ask.examples, "paper") for ask in asks],
        "fill": [_fill(rows[:-1], (*rows[-1][:-1], "?")) for rows in tables if len(rows) > 1],
        "search": [Request(methodcaller("search", phrase), ["search", phrase]) for phrase in phrases],
        "relate": [Request(methodcaller("relate", *rows[0]), ["relate", *rows[0]]) for rows in tables],
        "lookup": [_lookup(phrase[: chance.randint(3, 12)]) for phrase in phrases],
    }


def _query(examples: Sequence[Row], ranking: str) -> Request:
    command = ["query", *map(_as_argument, examples), f"-k{K}", f"--ranking={ranking}"]
    return Request(methodcaller("query", examples, k=K, ranking=ranking), command)


def _table(examples: Sequence[Row]) -> Request:
    return Request(methodcaller("table", examples), ["table", *map(_as_argument, examples)])


def _fill(examples: Sequence[Row], row: Row) -> Request:
    return Request(methodcaller("fill", examples, [row]), ["query", *map(_as_argument, [*examples, row])])


def _lookup(text: str) -> Request:
    return Request(methodcaller("lookup", text), ["lookup", text])


def _as_argument(row: Row) -> str:
    return " | ".join(cell.replace("|", r"\|") for cell in row)

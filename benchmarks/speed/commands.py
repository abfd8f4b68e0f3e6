"""Whole commands, as multiples of `python -c "import numba, grpc"` run in turns with them."""

import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from statistics import median
from tempfile import TemporaryDirectory

from tests.servers.processes import GQBE, environment, serve

HEADER = ("command", "p50 s", "the imports, p50 s", "times the imports")
_IMPORTS = (sys.executable, "-c", "import numba, grpc")
_FIRST_COMMANDS = (
    ("table", "Titanic | 1997", "Parasite | 2019", "Casablanca | 1942", "The Godfather | 1972"),
    ("query", "Jerry Yang | Yahoo!"),
    ("search", "who", "founded", "Yahoo"),
)
_FIRST_RUNS, _LATER_RUNS = 3, 7

Row = tuple[str, float, float, float]


def time_commands(name: str, commands: Sequence[Sequence[str]], **variables: str) -> Row:
    """Each has been run once before, so that it has nothing to compile."""
    for command in dict.fromkeys(map(tuple, commands)):
        _seconds([*GQBE, *command], variables)
    return _row(name, [_in_turn(command, variables) for command in commands])


def time_first_answers() -> Iterator[Row]:
    """On the sample graph: with empty caches, so that the sample is built too, and then again."""
    for command in _FIRST_COMMANDS:
        turns = []
        for _ in range(_FIRST_RUNS):
            with _empty_caches() as variables:
                turns.append(_in_turn(command, variables))
        yield _row(f"{command[0]}, the first answer", turns)
        with _empty_caches() as variables:
            yield time_commands(f"{command[0]}, later", [command] * _LATER_RUNS, **variables)


def time_server_starts() -> Iterator[tuple[str, float]]:
    with _empty_caches() as variables:
        for name in ("the first", "a later one"):
            start = time.perf_counter()
            with serve(env=variables) as server:
                server.wait_for("listening")
                yield name, time.perf_counter() - start


@contextmanager
def _empty_caches() -> Iterator[dict[str, str]]:
    with TemporaryDirectory() as folder:
        yield {"XDG_CACHE_HOME": folder, "NUMBA_CACHE_DIR": f"{folder}/kernels"}


def _in_turn(command: Sequence[str], variables: Mapping[str, str]) -> tuple[float, float]:
    return _seconds([*GQBE, *command], variables), _seconds(_IMPORTS, variables)


def _seconds(command: Sequence[str], variables: Mapping[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=environment(**variables), capture_output=True, check=False)
    return time.perf_counter() - start


def _row(name: str, turns: Sequence[tuple[float, float]]) -> Row:
    ours, imports = map(median, zip(*turns, strict=True))
    return name, ours, imports, ours / imports

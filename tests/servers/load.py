"""Steady load on a query server, from a process of its own so that it can run on another host."""

import hashlib
import itertools
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gqbe
from tests.servers.processes import environment, wait_until

EXAMPLES = [("Jerry Yang", "Yahoo!"), ("Sergey Brin", "Google"), ("Bill Gates", "Microsoft")]
CLIENTS = 3
MOST_SECONDS = 600
MOST_QUERIES = 20_000


def digest(graph, example):
    answers = graph.query([example], k=100).answers
    return hashlib.sha256(repr(answers).encode()).hexdigest()


def right_digests(index):
    with gqbe.open(index) as graph:
        return {digest(graph, example) for example in EXAMPLES}


class Load:
    """`outcomes` has a digest or an error for each query. The clients never retry, so they hide nothing."""

    def __init__(self, address, folder, prefix=(), env=None):
        self._file = folder / "outcomes"
        with self._file.open("w") as outcomes:
            self._process = subprocess.Popen(
                [*prefix, sys.executable, "-m", __name__, address],
                cwd=Path(__file__).parents[2],
                env=environment(**(env or {})),
                stdout=outcomes,
            )

    @property
    def outcomes(self):
        return [json.loads(line) for line in self._file.read_text().split("\n")[:-1]]

    def next_outcomes(self, count=20):
        """Those of some queries that all begin after now."""
        start = len(self.outcomes) + CLIENTS
        return wait_until(lambda: len(later := self.outcomes[start:]) >= count and later)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()


def _ask_steadily(address):
    end = time.monotonic() + MOST_SECONDS
    with gqbe.connect(address, retry_seconds=0) as graph:
        for example in itertools.islice(itertools.cycle(EXAMPLES), MOST_QUERIES):
            if time.monotonic() > end:
                return
            try:
                outcome = digest(graph, example)
            except gqbe.Error as error:
                outcome = f"{error.code}: {error}"
            sys.stdout.write(json.dumps(outcome) + "\n")
            sys.stdout.flush()
            time.sleep(0.03)


if __name__ == "__main__":
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(_ask_steadily, [sys.argv[1]] * CLIENTS))

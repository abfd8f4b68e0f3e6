"""The plain baseline: follow the shortest label path between the first example's columns."""

import gzip
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

from benchmarks.tasks import Row

Step = tuple[str, bool]
"""A label, and whether it is followed backwards."""


class ShortestPath:
    def __init__(self, edges: Path) -> None:
        self._neighbours: dict[str, dict[Step, list[str]]] = defaultdict(lambda: defaultdict(list))
        with gzip.open(edges, "rt", encoding="utf-8") as lines:
            for subject, label, target in sorted(line.rstrip("\n").split("\t") for line in lines):
                self._neighbours[subject][label, False].append(target)
                self._neighbours[target][label, True].append(subject)
        self._entities = sorted(self._neighbours)

    def answers(self, examples: Sequence[Row], k: int) -> list[Row]:
        """In the order of their ids. One column has no path, and so no answers."""
        first = examples[0]
        paths = [self._path(start, end) for start, end in pairwise(first)]
        if not paths or not all(paths):
            return []
        rows = (row for entity in self._entities for row in self._extend((entity,), paths))
        return list(islice((row for row in rows if row not in examples), k))

    def _path(self, start: str, end: str) -> list[Step]:
        paths: dict[str, list[Step]] = {start: []}
        queue = deque([start])
        while queue and end not in paths:
            here = queue.popleft()
            for step, neighbours in self._neighbours[here].items():
                unseen = [neighbour for neighbour in neighbours if neighbour not in paths]
                paths.update({neighbour: [*paths[here], step] for neighbour in unseen})
                queue += unseen
        return paths.get(end, [])

    def _extend(self, row: Row, paths: Sequence[list[Step]]) -> Iterator[Row]:
        if not paths:
            yield row
            return
        reached = {row[-1]}
        for step in paths[0]:
            reached = {there for here in reached for there in self._neighbours[here].get(step, ())}
        for entity in sorted(reached.difference(row)):
            yield from self._extend((*row, entity), paths[1:])

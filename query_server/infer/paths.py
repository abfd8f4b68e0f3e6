"""The label paths that join the examples' columns, and how likely each is to be the one that was meant."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Floats, Int32s, Int64s
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.kernels.hash_table import empty_slots, mix
from query_server.infer.likelihood import STRAY_RATE, table_prior
from query_server.infer.tally import tally
from query_server.infer.walks import (
    CELL,
    END,
    FIRST_STEP,
    MIDDLE,
    NONE,
    READING,
    ROOT,
    SECOND_STEP,
    START,
    Cells,
)
from query_server.query.core import ENTITY, onward_fanout

LONGEST_PATH = 4
_EXTRA_STEP_PRIOR = 0.1
"""How likely a path is, beforehand, beside one that is a step shorter."""
_COUNTER_EXAMPLE_FACTOR = 0.2
"""Mild, since a counter-example is usually a wrong answer, and so has the right path."""
_CONFIDENCE = 0.5
"""The sizes of paths are only estimates, so their odds are tempered."""
_MAX_SIGHTINGS = 1 << 18
_MOST_WITNESSES = 1_024

# A path is a row: its two columns, their readings and its steps. In a sighting the example follows; in a
# tally, the counts.
_READINGS, _STEPS = 2, 4
_PATH_END = _STEPS + LONGEST_PATH


class ColumnPath(NamedTuple):
    """Steps from the entity of one column to that of a later one. A column of values has its owner there."""

    columns: tuple[int, int]
    readings: tuple[int, int]
    steps: tuple[int, ...]
    log_odds: float
    support: int
    """How many examples have it."""
    number: int


Witness = tuple[int, int, tuple[int, ...]]
"""A path in one example: the nodes that its two cells mean, and the entities along it."""


class Paths:
    """The paths of up to `length` steps that join two cells of some example."""

    def __init__(self, info: GraphInfo, cells: Cells, walks: Int32s, length: int) -> None:
        self.cells, self._walks = cells, walks
        self._sightings, self._pairs, self.is_whole = _join_walks(
            walks, cells.entities, cells.width, length, info.steps_through(Kind.LINK)
        )
        self._paths, self._numbers = tally(self._sightings, cells.example_count)
        self._log_odds = _weigh_paths(
            self._paths,
            cells.example_count,
            len(cells.entities) // cells.width - cells.example_count,
            info.entity_count,
            info.label_edges,
            info.step_keys,
            info.step_pairs,
        )
        self._order = (-self._log_odds).argsort(kind="stable")

    def likeliest_first(
        self, among: Sequence[int] | None = None, to: Sequence[int] | None = None
    ) -> Iterator[ColumnPath]:
        """All paths, or those that join one of the columns `among` to one of the columns `to`."""
        order = self._order
        if among is not None and to is not None:
            joins = np.zeros((self.cells.width, self.cells.width), np.bool_)
            joins[[[column] for column in among], list(to)] = True
            order = order[(joins | joins.T)[self._paths[order, 0], self._paths[order, 1]]]
        for number in order:
            column, other, reading, other_reading, *steps, support, _ = self._paths[number].tolist()
            if support:
                taken = tuple([step for step in steps if step != NONE])
                yield ColumnPath(
                    (column, other),
                    (reading, other_reading),
                    taken,
                    float(self._log_odds[number]),
                    support,
                    number,
                )

    def witnesses(self, path: ColumnPath) -> dict[int, list[Witness]]:
        """By example."""
        found: dict[int, list[Witness]] = {}
        sightings = np.flatnonzero(self._numbers == path.number)
        if len(sightings) > _MOST_WITNESSES:
            rows = self._sightings[sightings, _PATH_END]
            sightings = sightings[
                np.arange(len(rows)) - rows.searchsorted(rows) < _MOST_WITNESSES // min(4, path.support)
            ]
        for left, right in self._walks[self._pairs[sightings]].tolist():
            if (example := left[CELL] // self.cells.width) < self.cells.example_count:
                nodes = (*_entities_of(left), *_entities_of(right)[-2::-1])
                found.setdefault(example, []).append((left[ROOT], right[ROOT], nodes))
        return found


def _entities_of(walk: list[int]) -> tuple[int, ...]:
    if walk[FIRST_STEP] == NONE:
        return (walk[START],)
    return (walk[START], walk[END]) if walk[MIDDLE] == NONE else (walk[START], walk[MIDDLE], walk[END])


@inline
def _label_prior(edges: int, mean_edges: float) -> float:
    """An obscure label is less often the one that is meant."""
    return math.sqrt(min(1.0, edges / mean_edges))


@kernel
def _weigh_paths(
    paths: Int32s,
    example_count: int,
    counter_count: int,
    entity_count: int,
    label_edges: Int64s,
    step_keys: Int64s,
    step_pairs: Int64s,
) -> Floats:
    """An example is one of a path's answers, drawn at random, or else a stray: any two entities."""
    log_odds = np.empty(len(paths))
    mean_edges = label_edges.mean() if len(label_edges) else 1.0
    for i in range(len(paths)):
        prior, answers, pairs = 1.0, float(entity_count), 1.0
        for place in range(_STEPS, _PATH_END):
            if paths[i, place] == NONE:
                break
            prior *= _label_prior(label_edges[paths[i, place] >> 1], mean_edges)
            if place > _STEPS:
                prior *= _EXTRA_STEP_PRIOR
                back = paths[i, place - 1] ^ 1
                answers *= onward_fanout(label_edges, step_keys, step_pairs, back, paths[i, place])
            else:
                answers = float(label_edges[paths[i, place] >> 1])
        for place in range(_READINGS, _STEPS):
            label = paths[i, place]
            pairs *= entity_count if label == ENTITY else step_keys[2 * label + 1]
            if label != ENTITY and paths[i, _STEPS] == NONE:
                prior, answers = 1 / _EXTRA_STEP_PRIOR, min(answers, float(label_edges[label]))
        if paths[i, _READINGS] != ENTITY or paths[i, _READINGS + 1] != ENTITY:
            answers = answers * pairs / (answers + pairs)
        support, counters = paths[i, _PATH_END], paths[i, _PATH_END + 1]
        stray = STRAY_RATE / float(entity_count) ** 2
        log_odds[i] = _CONFIDENCE * (
            math.log(prior * table_prior(answers, entity_count))
            + support * math.log(stray + 1 / max(answers, support))
            + (example_count - support) * math.log(stray)
            + counters / max(counter_count, 1) * math.log(_COUNTER_EXAMPLE_FACTOR)
        )
    return log_odds


@kernel
def _join_walks(
    walks: Int32s, entities: Int32s, width: int, length: int, step_end: int
) -> tuple[Int32s, Int32s, bool]:
    """A sighting of a path for each two walks that start in one row and end at one node, and those two walks.

    Each two cells get the same room for the paths of each length. Also says whether that room sufficed.
    """
    slots = empty_slots(len(walks))
    earlier = np.empty(len(walks), np.int32)
    sightings, pairs = np.empty((256, _PATH_END + 1), np.int32), np.empty((256, 2), np.int32)
    room = max(64, 2 * _MAX_SIGHTINGS // max(1, len(entities) * (width - 1)))
    tries = np.zeros((len(entities), width, LONGEST_PATH + 1), np.int64)
    visits = np.zeros((len(entities), width), np.int64)
    size, is_whole = 0, True
    for right in range(len(walks)):
        cell, end = walks[right, CELL], walks[right, END]
        first_cell = cell - cell % width
        if walks[right, FIRST_STEP] >= step_end:
            continue
        for left_cell in range(first_cell, cell):
            left = slots[mix(left_cell << 32, end) & (len(slots) - 1)]
            while left >= 0:
                visits[cell, left_cell - first_cell] += 1
                if visits[cell, left_cell - first_cell] > 16 * room + len(walks):
                    is_whole = False
                    break
                steps = _count_steps(walks, left) + _count_steps(walks, right)
                if walks[left, END] == end and walks[left, CELL] == left_cell and steps <= length:
                    if tries[cell, left_cell - first_cell, steps] == room:
                        is_whole = False
                    elif _is_simple(walks, left, right, entities, first_cell, width):
                        if size == len(sightings):
                            sightings, pairs = (
                                np.concatenate((sightings, sightings)),
                                np.concatenate((pairs, pairs)),
                            )
                        _write_path(sightings, size, walks, left, right, width)
                        pairs[size, 0], pairs[size, 1] = left, right
                        tries[cell, left_cell - first_cell, steps] += 1
                        size += 1
                left = earlier[left]
        slot = mix(cell << 32, end) & (len(slots) - 1)
        earlier[right], slots[slot] = slots[slot], right
    return sightings[:size], pairs[:size], is_whole


@inline
def _count_steps(walks: Int32s, walk: int) -> int:
    return int(walks[walk, FIRST_STEP] != NONE) + int(walks[walk, SECOND_STEP] != NONE)


@inline
def _write_path(sightings: Int32s, at: int, walks: Int32s, left: int, right: int, width: int) -> None:
    """Write the left walk and then the right one backwards."""
    sightings[at, 0], sightings[at, 1] = walks[left, CELL] % width, walks[right, CELL] % width
    sightings[at, _READINGS], sightings[at, _READINGS + 1] = walks[left, READING], walks[right, READING]
    sightings[at, _PATH_END] = walks[left, CELL] // width
    place = _STEPS
    for walk, column, flip in (
        (np.int64(left), FIRST_STEP, 0),
        (np.int64(left), SECOND_STEP, 0),
        (np.int64(right), SECOND_STEP, 1),
        (np.int64(right), FIRST_STEP, 1),
    ):
        if walks[walk, column] != NONE:
            sightings[at, place] = walks[walk, column] ^ flip
            place += 1
    for unused in range(place, _PATH_END):
        sightings[at, unused] = NONE


@inline
def _is_simple(walks: Int32s, left: int, right: int, entities: Int32s, first_cell: int, width: int) -> bool:
    """Whether the path's entities all differ, and its inner ones also from those of the example.

    Two references may lead to the same row, though: two equal cells, by different first steps.
    """
    start, finish = walks[left, START], walks[right, START]
    if walks[left, FIRST_STEP] == NONE and walks[right, FIRST_STEP] == NONE:
        return bool(walks[left, ROOT] != walks[right, ROOT] or walks[left, READING] == ENTITY)
    one, other = walks[left, MIDDLE], walks[right, MIDDLE]
    inner = walks[left, FIRST_STEP] != NONE and walks[right, FIRST_STEP] != NONE
    joint = walks[left, END] if inner else NONE
    is_named_twice = (
        walks[left, ROOT] == walks[right, ROOT] and walks[left, FIRST_STEP] != walks[right, FIRST_STEP]
    )
    simple = (
        (start != finish or is_named_twice)
        and (one == NONE or (one != other and one != joint))
        and (other == NONE or other != joint)
    )
    for node in (np.int64(one), np.int64(other), np.int64(joint)):
        if node != NONE:
            simple &= node != start and node != finish
            for cell in range(first_cell, first_cell + width):
                simple &= entities[cell] != node
    return bool(simple)

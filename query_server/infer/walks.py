"""The short walks that start at the examples' cells. Paths and features are both read off them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Flags, Int32s, Int64s, int32s
from gqbe_common.kernels.compiling import kernel
from gqbe_common.kernels.hash_table import number_keys
from gqbe_common.probes.adjacency import Join, Neighbourhood, SemiJoin, Surroundings
from gqbe_common.probes.seeds import NamedNeighbourhoodReply
from query_server.cluster.reader import GraphReader
from query_server.query import node_sets
from query_server.query.core import ENTITY

NEIGHBOURS_PER_STEP = 256
"""Of a hub's neighbours, a first look reads only this many of the best known."""
_SECOND_STEP_NEIGHBOURS = 32
_FULLY_READ_CELLS = 32
_MOST_MET = 200_000

# The columns of a matrix of walks. A walk leaves the node ROOT that its cell means. If that is a value,
# READING is its label and START an entity that has it; otherwise they are ENTITY and the root itself.
# Up to two steps follow, through MIDDLE to END, with NONE for what it lacks.
CELL, END, FIRST_STEP, SECOND_STEP, MIDDLE, START, READING, ROOT = range(8)
NONE = -1


class Cells(NamedTuple):
    """What the cells of the examples and then of the counter-examples may mean, row after row."""

    roots: Int32s
    """A walk of no steps for each meaning of each cell. That of a value has not reached an entity yet."""
    entities: Int32s
    """For each cell, its entity if it can mean nothing else, or `NONE`."""
    width: int
    example_count: int

    @classmethod
    def of_entities(cls, rows: Sequence[Sequence[int]], example_count: int) -> "Cells":
        entities = [node for row in rows for node in row]
        roots = [(cell, node, NONE, NONE, NONE, node, ENTITY, node) for cell, node in enumerate(entities)]
        return cls(int32s(roots), int32s(entities), len(rows[0]), example_count)

    @classmethod
    def of_meanings(cls, meanings: Sequence[Sequence[tuple[int, int]]], width: int) -> "Cells":
        """From the labels and nodes that each cell of the examples may mean."""
        roots = [
            (i, node, NONE, NONE, NONE, node, label, node)
            for i, own in enumerate(meanings)
            for label, node in own
        ]
        entities = [own[0][1] if len(own) == 1 and own[0][0] == ENTITY else NONE for own in meanings]
        return cls(int32s(roots).reshape(-1, 8), int32s(entities), width, len(meanings) // width)


class Walks:
    """Grows a step at a time. `effort` multiplies how many of a hub's neighbours are read."""

    def __init__(self, reader: GraphReader, cells: Cells, usable_steps: Flags, effort: int = 1) -> None:
        self.cells = cells
        self.is_whole = True
        """No neighbour has gone unread."""
        self._reader, self._usable_steps, self._effort = reader, usable_steps, effort
        self._room = reader.room(64)
        self._limit = effort * max(
            16, NEIGHBOURS_PER_STEP * min(_FULLY_READ_CELLS, len(cells.entities)) // len(cells.entities)
        )
        self._common_values = cells.roots[:0]
        self.rows = (
            self._to_owners(cells.roots)
            if cells.roots[:, READING].max(initial=ENTITY) > ENTITY
            else cells.roots
        )
        """In the order of their cells."""

    def take_first_steps(self, step_end: int, named: NamedNeighbourhoodReply | None = None) -> None:
        """Walk on by the steps below `step_end`. `named` came with the names, and holds all steps."""
        known = named and named.around(self.rows[:, END])
        self.rows, hubs = self._step_from(self.rows, step_end, self._limit, True, known)
        if self.cells.width > 1 and (len(hubs) or len(self._common_values)):
            self._meet(hubs, FIRST_STEP)

    def meet_in_three(self) -> None:
        """Take the second steps that end where another cell's first step does."""
        self._meet(self._first_steps(self._room // 4), SECOND_STEP)

    def take_second_steps(self) -> None:
        """Walk on from each cell's least-known neighbours: those say the most."""
        sources = self._first_steps(min(self._limit * 16, self._limit * len(self.cells.entities)))
        step_end = self._reader.info.steps_through(Kind.LINK)
        self._add(self._step_from(sources, step_end, self._effort * _SECOND_STEP_NEIGHBOURS, keep=False)[0])
        self._meet(sources[:0], SECOND_STEP)

    def _to_owners(self, roots: Int32s) -> Int32s:
        values = roots[roots[:, READING] != ENTITY]
        limit = max(4, min(self._limit, 64 * self._limit // len(values)))
        counts, owners = self._reader.ask(Join(values[:, ROOT].copy(), 2 * values[:, READING] + 1, limit))
        self._common_values = values[counts > limit]
        self.is_whole &= not len(self._common_values)
        return _by_cell(roots[roots[:, READING] == ENTITY], _owned(values, *owners))

    def _first_steps(self, most: int) -> Int32s:
        """The walks of one step between entities, as many for each cell."""
        rows = self.rows
        is_edge = rows[:, FIRST_STEP] < self._reader.info.steps_through(Kind.LINK)
        sources: Int32s = rows[(rows[:, FIRST_STEP] != NONE) & is_edge & (rows[:, SECOND_STEP] == NONE)]
        if len(sources) <= most:
            return sources
        self.is_whole = False
        sources = sources[np.lexsort((-sources[:, END], sources[:, CELL]))]
        place = np.arange(len(sources)) - np.searchsorted(sources[:, CELL], sources[:, CELL])
        return sources.compress(place < max(1, most // len(self.cells.entities)), axis=0)

    def _step_from(
        self, sources: Int32s, step_end: int, limit: int, keep: bool, known: Surroundings | None = None
    ) -> tuple[Int32s, Int32s]:
        """The walks that are a step longer, and the sources that have more neighbours than were read."""
        keys = sources[:, END].copy()
        if not _is_small(self._reader, len(keys), limit):
            # So many hubs could pass the budget, so their sizes are read first.
            sizes = self._reader.ask(Neighbourhood(keys, step_end, 0)).counts.values
            while limit > 1 and np.minimum(sizes, limit).sum() > self._room // 2:
                limit //= 2
        steps, counts, neighbours = known or self._reader.ask(Neighbourhood(keys, step_end, limit))
        walks, hubs = _extend_walks(
            sources, *steps, counts.values, neighbours.values, limit, self._usable_steps, keep
        )
        self.is_whole &= not len(hubs)
        return walks, sources[hubs]

    def _meet(self, sources: Int32s, place: int) -> None:
        """Add the edges, read or not, to what has been reached from some walks' ends and common values."""
        info, rows, values = self._reader.info, self.rows, self._common_values
        if place == FIRST_STEP and not len(values):
            # A lone hub in its row needs to meet only what the other cells have reached.
            width = self.cells.width
            partners = np.bincount(
                sources[:, CELL] // width, minlength=len(self.cells.entities) // width
            ).repeat(width)
            np.subtract.at(partners, sources[:, CELL], 1)
            rows = rows[partners[rows[:, CELL]] > 0]
        reached = node_sets.distinct(rows[:, END])
        keys, places = number_keys(sources[:, END].copy())
        probes = [
            SemiJoin(own, reached, info.steps_through(kind))
            for own, kind in ((keys, Kind.LINK), (values[:, END].copy(), Kind.VALUE))
            if len(own)
        ]
        replies, found = self._reader.ask_all(probes), []
        if len(sources):
            steps, ends = replies[0]
            counts = self._within_room(np.diff(ends.starts)[places])
            picks = (ends.starts[places] - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
            met = sources.repeat(counts, axis=0)
            met[:, MIDDLE] = met[:, END] if place == SECOND_STEP else NONE
            met[:, place], met[:, END] = steps.values[picks], ends.values[picks]
            found.append(met[self._usable_steps[met[:, place]]])
        if len(values):
            found.append(_owned(values, *replies[-1].neighbours))
        self._add(*found)

    def _within_room(self, counts: Int64s) -> Int64s:
        """Many walks through one hub, each to many ends, multiply. So the longest lists are cut."""
        while counts.sum() > min(self._room, self._effort * _MOST_MET) and counts.max() > 1:
            counts, self.is_whole = np.minimum(counts, counts.max() // 2), False
        return counts

    def _add(self, *walks: Int32s) -> None:
        self.rows = _by_cell(self.rows, *walks)


def look_ahead(reader: GraphReader, cell_count: int) -> int:
    """How many neighbours by each step should come with the cells' names. 0 if that could be too many."""
    fits = cell_count <= _FULLY_READ_CELLS and _is_small(reader, cell_count, NEIGHBOURS_PER_STEP)
    return NEIGHBOURS_PER_STEP * fits


def _is_small(reader: GraphReader, node_count: int, limit: int) -> bool:
    """Whether a neighbourhood fits the budget, even if all its nodes are hubs."""
    return node_count * limit <= reader.room(64) // 64


def _owned(values: Int32s, starts: Int64s, owners: Int32s) -> Int32s:
    walks = values.repeat(np.diff(starts), axis=0)
    walks[:, START] = walks[:, END] = owners
    return walks


def _by_cell(*walks: Int32s) -> Int32s:
    rows = np.concatenate(walks)
    return rows[np.argsort(rows[:, CELL], kind="stable")]


@kernel
def _extend_walks(
    sources: Int32s,
    step_starts: Int64s,
    steps: Int32s,
    counts: Int32s,
    neighbours: Int32s,
    limit: int,
    usable_steps: Flags,
    keep: bool,
) -> tuple[Int32s, Int32s]:
    """The walks in a neighbourhood, each source before its own if `keep`; and the sources that are hubs."""
    walks = np.empty((len(sources) + len(neighbours), sources.shape[1]), np.int32)
    hubs = np.empty(len(sources), np.int32)
    size = read = hub_count = 0
    for source in range(len(sources)):
        for column in range(sources.shape[1]):
            walks[size, column] = sources[source, column]
        size += keep
        is_first, is_hub = sources[source, FIRST_STEP] == NONE, False
        for run in range(step_starts[source], step_starts[source + 1]):
            listed = min(counts[run], limit)
            if usable_steps[steps[run]]:
                is_hub |= counts[run] > limit
                for i in range(read, read + listed):
                    for column in range(8):
                        walks[size, column] = sources[source, column]
                    walks[size, END], walks[size, FIRST_STEP if is_first else SECOND_STEP] = (
                        neighbours[i],
                        steps[run],
                    )
                    walks[size, MIDDLE] = NONE if is_first else sources[source, END]
                    size += 1
            read += listed
        hubs[hub_count] = source
        hub_count += is_hub
    return walks[:size], hubs[:hub_count]

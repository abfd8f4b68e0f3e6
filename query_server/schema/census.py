"""Counts the edges of a label by the types at their ends: exactly where that is cheap, or else on a sample.

An entity counts under each of its types. A type is its node's number, and `UNTYPED` stands for none.
"""

from typing import NamedTuple

import numpy as np

from gqbe_common.graph import SAMPLE_SIZE, GraphInfo, Kind
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s, int32s
from gqbe_common.probes.adjacency import UNLIMITED, Join, Neighbourhood, Scan
from gqbe_common.probes.features import Sample
from query_server.cluster.rounds import Rounds, ask, together

UNTYPED = -1

_READ_IN_ALL = 200_000
"""About how many edges are read in whole labels, and as many again in samples."""
_LARGEST_READ_WHOLE = 20_000
_SMALLEST_SAMPLE = 64
_NEIGHBOURS_OF_A_KEY = 4
_KEYS_FOR_VALUES = 32
_MEMBERS_OF_A_TYPE = 100


class Members(NamedTuple):
    """Which of some entities have which types."""

    types: Int32s
    has: Flags
    """A row for each entity, and a column for each of `types`."""


class Held(NamedTuple):
    """An attribute among the entities of one type."""

    type: int
    label: int
    entities: int
    values: list[int]
    """A few different ones."""


class Census:
    def __init__(self, info: GraphInfo, types: dict[str, int], labels: list[int]) -> None:
        """`types` has the node of each type that is wanted, and `labels` are all that will be counted."""
        self._info, self._types = info, types
        self._wanted = np.array([UNTYPED, *types.values()], np.int32)
        self.estimated = False
        unknown = [each for each in labels if None in self._known_types(each)]
        sizes = info.label_edges[unknown]
        order = np.argsort(sizes, kind="stable")
        fits = (np.cumsum(sizes[order]) <= _READ_IN_ALL) & (sizes[order] <= _LARGEST_READ_WHOLE)
        self._sampled = {unknown[each] for each in order[~fits].tolist()}
        share = _READ_IN_ALL // max(len(self._sampled), 1)
        self._sample_size = min(max(share, _SMALLEST_SAMPLE), SAMPLE_SIZE)

    def members(self, entities: Int32s) -> Rounds[Members]:
        if not (steps := self._info.steps_of(Kind.TYPE)):
            return Members(self._wanted[:1], np.ones((len(entities), 1), np.bool_))
        counts, found = yield from ask(Join(entities, np.full(len(entities), steps[0], np.int32)))
        untyped = np.flatnonzero(counts == 0)
        rows = np.append(np.arange(len(entities)).repeat(counts), untyped)
        types = np.append(found.values, np.full(len(untyped), UNTYPED, np.int32))
        kept = np.isin(types, self._wanted)
        distinct, columns = np.unique(types[kept], return_inverse=True)
        has = np.zeros((len(entities), len(distinct)), np.bool_)
        has[rows[kept], columns] = True
        return Members(distinct, has)

    def attribute(self, label: int, most_values: int) -> Rounds[list[Held]]:
        step = 2 * label
        total = int(self._info.step_keys[step])
        (known,) = self._known_types(label)
        if known is None:
            keys = yield from self._keys(step)
            self.estimated |= len(keys) < total
            members, (_, values) = yield from together([self.members(keys), _follow(keys, step, 1)])
        else:
            (keys,) = yield from ask(Scan(step, 0, _KEYS_FOR_VALUES))
            members = Members(np.array([known], np.int32), np.ones((len(keys), 1), np.bool_))
            _, values = yield from _follow(keys, step, 1)
        return [
            Held(
                type_,
                label,
                round(int(has.sum()) * total / len(keys)),
                list(dict.fromkeys(values[has][:_KEYS_FOR_VALUES].tolist()))[:most_values],
            )
            for type_, has in zip(members.types.tolist(), members.has.T, strict=True)
        ]

    def edges(self, label: int) -> Rounds[Int64s]:
        """A row for each pair of types that the label joins: the label, the two types and the count."""
        total = int(self._info.label_edges[label])
        subject_type, object_type = self._known_types(label)
        if subject_type is not None and object_type is not None:
            return np.array([[label, subject_type, object_type, total]], np.int64)
        # The side with more keys has fewer edges at each, so a sample of it misses less.
        step = 2 * label + int(self._info.step_keys[2 * label + 1] > self._info.step_keys[2 * label])
        keys = yield from self._keys(step)
        limit = _NEIGHBOURS_OF_A_KEY if label in self._sampled else UNLIMITED
        counts, others = yield from _follow(keys, step, limit)
        self.estimated |= len(others) < total
        taken = np.minimum(counts, limit)
        weights: Floats = (counts / taken * (total / counts.sum())).repeat(taken)
        ends = yield from together([self.members(keys.repeat(taken)), self.members(others)])
        subjects, objects = ends[::-1] if step & 1 else ends
        edges = np.zeros((len(subjects.types), len(objects.types)))
        for row, has in enumerate(np.ascontiguousarray(subjects.has.T)):
            edges[row] = (objects.has[has] * weights[has, None]).sum(axis=0)
        rows, columns = np.nonzero(edges)
        found = (label, subjects.types[rows], objects.types[columns], edges[rows, columns].round())
        return np.stack(np.broadcast_arrays(*found), axis=1).astype(np.int64)

    def small_type(self, type_: int, size: int, most_values: int) -> Rounds[list[Held]]:
        """The sampled attributes of a type that their samples tell little of, from its own first entities."""
        info = self._info
        if type_ == UNTYPED or not self._sampled:
            return []
        _, members = yield from _follow(int32s([type_]), info.steps_of(Kind.TYPE)[1], _MEMBERS_OF_A_TYPE)
        steps, _, neighbours = yield from ask(Neighbourhood(members, info.steps_through(Kind.VALUE), 1))
        held = []
        for step in np.unique(steps.values).tolist():
            if step >> 1 in self._sampled and info.leads_to_value(step):
                values = neighbours.values[steps.values == step].tolist()
                count = round(len(values) * size / len(members))
                if len(members) == size or count * self._sample_size < len(values) * info.step_keys[step]:
                    held.append(Held(type_, step >> 1, count, list(dict.fromkeys(values))[:most_values]))
        return held

    def _keys(self, step: int) -> Rounds[Int32s]:
        (keys,) = yield from ask(
            Sample(step, self._sample_size) if step >> 1 in self._sampled else Scan(step)
        )
        return np.sort(keys)

    def _known_types(self, label: int) -> list[int | None]:
        """The only type at each end that is an entity, or None where the snapshot's summary does not tell."""
        info = self._info
        steps = [2 * label] if info.leads_to_value(2 * label) else [2 * label, 2 * label + 1]
        if not (typing := info.steps_of(Kind.TYPE)):
            return [UNTYPED for _ in steps]
        one_type_each = info.label_edges[typing[0] >> 1] == info.step_keys[typing[0]]
        return [self._types.get(info.step_types[step]) if one_type_each else None for step in steps]


def _follow(keys: Int32s, step: int, limit: int) -> Rounds[tuple[Int32s, Int32s]]:
    """How many neighbours each key has, and the first `limit` of each."""
    counts, neighbours = yield from ask(Join(keys, np.full(len(keys), step, np.int32), limit))
    return counts, neighbours.values

"""Typed entities, and relations among them with a real graph's skew."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Floats, Int64s

TYPE_LABEL = 0

# How strongly an end of a relation prefers the best-known entities of its type; 1 is Zipf's law.
SUBJECT_SKEW = 0.5
OBJECT_SKEW = 0.95

Edges = tuple[Int64s, Int64s]
"""Distinct pairs of a subject and an object, in order."""


class Relation(NamedTuple):
    """One label. Random edges are drawn again when they are needed, so a world takes little memory."""

    label: int
    size: int
    sources: range
    targets: range
    edges: Callable[[], Edges]


class World:
    """The first entities are the types. The members of a type are a range, the best known first."""

    def __init__(self, entity_count: int, type_count: int, rng: np.random.Generator) -> None:
        self.entity_count = entity_count
        self.rng = rng
        ends = (type_count + zipf_sizes(entity_count - type_count, type_count).cumsum()).tolist()
        self.types = list(map(range, [type_count, *ends], ends))
        self.relations: list[Relation] = []
        """All labels but that of the type edges."""

    @property
    def edge_count(self) -> int:
        return sum(map(len, self.types)) + sum(relation.size for relation in self.relations)

    def pick_type(self, least_members: int) -> range:
        """The members of a type with at least so many, or else of the largest."""
        return self.types[self.rng.integers(max(1, sum(len(each) >= least_members for each in self.types)))]

    def pick_relation(self, relations: Sequence[Relation], least_edges: int) -> Relation:
        """Ranks are drawn evenly on a log scale, so that the very largest labels are among them."""
        by_size = sorted(relations, key=lambda each: -each.size)
        large_count = max(1, sum(each.size >= least_edges for each in by_size))
        return by_size[int(large_count ** self.rng.random()) - 1]

    def type_of(self, entity: int) -> range:
        return next(members for members in self.types if entity < members.stop)

    def draw(self, members: range, count: int, skew: float) -> Int64s:
        return members.start + power_law(self.rng.random(count), len(members), skew)

    def relate(self, subjects: Int64s, objects: Int64s) -> Relation:
        """Add a label with these edges, each once."""
        edges = np.divmod(distinct(subjects * self.entity_count + objects), self.entity_count)
        return self._add(len(edges[0]), self.type_of(subjects[0]), self.type_of(objects[0]), lambda: edges)

    def relate_at_random(self, size: int) -> Relation:
        """Add a label with exactly `size` edges, from one type to another."""
        sources = self.pick_type(size // 2)
        targets = self.pick_type(max(size // 100, 16 * size // len(sources), 2))
        seed = int(self.rng.integers(2**63))
        return self._add(size, sources, targets, partial(_random_edges, size, sources, targets, seed))

    def _add(self, size: int, sources: range, targets: range, edges: Callable[[], Edges]) -> Relation:
        self.relations.append(Relation(TYPE_LABEL + 1 + len(self.relations), size, sources, targets, edges))
        return self.relations[-1]


def _random_edges(size: int, sources: range, targets: range, seed: int) -> Edges:
    rng, pairs = np.random.default_rng(seed), np.empty(0, np.int64)
    while missing := size - len(pairs):
        subjects = sources.start + power_law(rng.random(missing), len(sources), SUBJECT_SKEW)
        objects = targets.start + power_law(rng.random(missing), len(targets), OBJECT_SKEW)
        pairs = distinct(np.append(pairs, np.sort((subjects << 32 | objects)[subjects != objects])))
    return pairs >> 32, pairs & 0xFFFFFFFF


def chances(entities: Int64s, salt: int) -> Floats:
    """A number in [0, 1) for each entity, as if drawn at random, but the same whenever it is asked for."""
    mixed = (entities.astype(np.uint64) + np.uint64(salt)) * np.uint64(0x9E3779B97F4A7C15)  # SplitMix64.
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return (mixed >> np.uint64(11)).astype(np.float64) / 2**53


def power_law(uniform: Floats, end: int, skew: float) -> Int64s:
    """Numbers below `end`. The chance of `i` falls as `(i + 1) ** -skew`, where `skew` is below 1."""
    power = 1 - skew
    drawn: Floats = (1 + uniform * ((end + 1) ** power - 1)) ** (1 / power)
    return np.minimum(drawn.astype(np.int64) - 1, end - 1)


def zipf_sizes(total: int, count: int) -> Int64s:
    """Sizes of at least 1 that add up to `total`, where the kth is about 1/k of the first."""
    shares = 1 / np.arange(1, count + 1)
    sizes: Int64s = 1 + ((total - count) * shares / shares.sum()).astype(np.int64)
    sizes[0] += total - sizes.sum()
    return sizes


def distinct(values: Int64s) -> Int64s:
    """`np.unique`, but quick where the values are mostly in order already."""
    ordered = np.sort(values, kind="stable")
    return ordered[np.flatnonzero(np.diff(ordered, prepend=-1))]

"""The cells of one column, held in arrays.

A vector of one cell stands for that cell in every row, as NumPy's broadcasting has it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gqbe.results import ValueType
from gqbe.results.cells import value_of
from gqbe.tables import Value
from gqbe_common import values
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s
from gqbe_common.kernels.hash_table import number_keys
from query_server.execute.labels import NO_NODE, Labels, distinct_nodes
from query_server.resolve.literals import write_code

Picks = NDArray[np.integer]
ENTITY = -1
"""In place of a label."""


@dataclass(slots=True)
class Numbers:
    """Computed numbers, dates or booleans, as their codes. NaN is an empty cell."""

    type: ValueType
    codes: Floats

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, picks: Picks) -> "Numbers":
        return Numbers(self.type, self.codes.take(picks))

    def are_empty(self) -> Flags:
        return np.isnan(self.codes)

    def numbers(self) -> Floats:
        return self.codes

    def spelt(self) -> "Spelt":
        distinct, places = number_keys((self.codes + 0.0).view(np.int64))
        codes, value_type = distinct.view(np.float64), values.ValueType[self.type.upper()]
        texts = [write_code(code, value_type) if code == code else "" for code in codes.tolist()]
        if self.type == "number":
            # Fifteen digits hide the noise of arithmetic, and a cell's number is the one that it shows.
            codes = np.array([text or "nan" for text in texts], np.float64)
        return Spelt(self.type, np.where(self.are_empty(), -1, places), texts, codes)

    def ranks(self) -> Picks:
        """Numbers that order and equal each other as the cells do. An empty cell has -1."""
        return np.where(self.are_empty(), -1, np.unique(self.codes, return_inverse=True)[1])


@dataclass(slots=True)
class Spelt:
    """Texts, or numbers and dates that keep their spelling. Each cell is a place among them, or -1."""

    type: ValueType
    places: Picks
    texts: list[str]
    codes: Floats | None = None
    """For each text, unless the type is text. NaN for one such as "unknown"."""
    entities: "Stored | None" = None
    """Where the texts are ids or descriptions, the entity of each cell."""

    def __len__(self) -> int:
        return len(self.places)

    def take(self, picks: Picks) -> "Spelt":
        entities = None if self.entities is None else self.entities.take(picks)
        return Spelt(self.type, self.places.take(picks), self.texts, self.codes, entities)

    def are_empty(self) -> Flags:
        return self.places < 0

    def numbers(self) -> Floats:
        return np.full(len(self), np.nan) if self.codes is None else self.spread(self.codes)

    def spelt(self) -> "Spelt":
        return self

    def ranks(self) -> Picks:
        """Numbers and dates come before texts."""
        keys: Sequence[Any] = self.texts
        if self.codes is not None:
            pairs = zip(self.codes.tolist(), self.texts, strict=True)
            keys = [(0, code) if code == code else (1, text) for code, text in pairs]
        ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
        return np.array([*map(ranks.__getitem__, keys), -1]).take(self.places)

    def spread(self, numbers: Sequence[float] | Floats) -> Floats:
        """A number for each cell, from one for each text."""
        spread = np.empty(len(numbers) + 1)
        spread[:-1], spread[-1] = numbers, np.nan
        return spread.take(self.places)


@dataclass(slots=True)
class Stored:
    """Entities, or values of one label. Their numbers and texts are read only where they are needed."""

    type: ValueType
    nodes: Int32s
    label: int
    labels: Labels
    owners: Int32s | None = None
    """Where the values are names, the entity of each."""

    def __len__(self) -> int:
        return len(self.nodes)

    def take(self, picks: Picks) -> "Stored":
        owners = None if self.owners is None else self.owners.take(picks)
        return Stored(self.type, self.nodes.take(picks), self.label, self.labels, owners)

    def are_empty(self) -> Flags:
        return self.nodes < 0

    def numbers(self) -> Floats:
        return self.labels.numbers(self.nodes, self.label)

    def spelt(self) -> Spelt:
        if self.label == ENTITY:
            return self.field(1)
        places, texts = self.labels.texts(self.nodes, self.label)
        if self.type == "text":
            return Spelt("text", places, texts)
        codes = np.full(len(texts) + 1, np.nan)
        codes[places] = self.numbers()
        return Spelt(self.type, places, texts, codes[:-1])

    def ranks(self) -> Picks:
        """Values are numbered in order. Entities come best known first."""
        return self.nodes

    def field(self, position: int) -> Spelt:
        """The entities' ids, names or descriptions."""
        distinct, places = distinct_nodes(
            np.where(self.nodes < self.labels.info.node_count, self.nodes, NO_NODE)
        )
        texts = self.labels.stored_fields(distinct)[position::3]
        places = np.where(np.array([*map(bool, texts), False])[places], places, -1)
        return Spelt("text", places, texts, None, None if position == 1 else self)

    @property
    def has_strays(self) -> bool:
        """Whether the label has texts among its numbers or dates."""
        info = self.labels.info
        is_typed = self.type not in ("text", "entity")
        return is_typed and info.typed_ends.item(self.label) < info.value_starts.item(self.label + 1)


Vector = Numbers | Spelt | Stored

NOTHING = Numbers("number", np.array([np.nan]))
"""An empty cell, which fits any type."""


def stored(labels: Labels, found: Int32s, step: int | None, sources: Int32s | None = None) -> Stored:
    """The nodes that a step led to from the sources, or else entities."""
    if step is None or not labels.info.leads_to_value(step):
        return Stored("entity", found, ENTITY, labels)
    label = step >> 1
    owners = sources if labels.info.names_entities[label] else None
    return Stored(labels.catalog.value_type(label), found, label, labels, owners)


def truths(flags: Flags, are_unknown: Flags | None = None) -> Numbers:
    return Numbers(
        "boolean", flags.astype(np.float64) if are_unknown is None else np.where(are_unknown, np.nan, flags)
    )


def are_true(vector: Vector) -> Flags:
    flags: Flags = vector.numbers() == 1
    return flags


def of_size(vector: Vector, size: int) -> Vector:
    return vector if len(vector) == size else vector.take(np.zeros(size, np.intp))


def take_or_empty(vector: Vector, picks: Picks) -> Vector:
    """A pick of -1 gives an empty cell."""
    return concatenate([vector, NOTHING]).take(picks)


def may_have_strays(vector: Vector) -> bool:
    return (
        vector.has_strays
        if isinstance(vector, Stored)
        else isinstance(vector, Spelt) and vector.type != "text"
    )


def concatenate(vectors: Sequence[Vector]) -> Vector:
    """They are of one type, but for those that have only empty cells."""
    typed = [each for each in vectors if not (isinstance(each, Numbers) and each.are_empty().all())]
    first = typed[0] if typed else next((each for each in vectors if each.type != "number"), vectors[0])
    if isinstance(first, Stored) and all(
        isinstance(each, Stored) and each.label == first.label for each in typed
    ):
        parts = [each if isinstance(each, Stored) else _no_nodes(first, len(each)) for each in vectors]
        owners = [each.owners for each in parts if each.owners is not None]
        nodes = np.concatenate([each.nodes for each in parts])
        return Stored(
            first.type,
            nodes,
            first.label,
            first.labels,
            np.concatenate(owners) if len(owners) == len(parts) else None,
        )
    # A date that was stored keeps its spelling.
    is_spelt = first.type in ("text", "date") or any(map(may_have_strays, typed))
    if not is_spelt or all(isinstance(each, Numbers) for each in typed):
        return Numbers(first.type, np.concatenate([each.numbers() for each in vectors]))
    places, texts, codes = [], list[str](), []
    for part in (each.spelt() for each in vectors):
        places.append(np.where(part.places < 0, -1, part.places + len(texts)))
        texts += part.texts
        codes.append(np.full(len(part.texts), np.nan) if part.codes is None else part.codes)
    return Spelt(
        first.type, np.concatenate(places), texts, None if first.type == "text" else np.concatenate(codes)
    )


def _no_nodes(like: Stored, count: int) -> Stored:
    nodes = np.full(count, NO_NODE, np.int32)
    return Stored(like.type, nodes, like.label, like.labels, nodes)


def shared_ranks(left: Vector, right: Vector) -> tuple[Picks, Picks]:
    ranks = concatenate([left, right]).ranks()
    return ranks[: len(left)], ranks[len(left) :]


def group_numbers(keys: Sequence[Picks], size: int) -> tuple[Int32s, int]:
    """For each row, a number that those with the same keys share; and how many numbers there are.

    They count from 0, in the order of the rows that first have them. No key is below -1.
    """
    groups, count = np.zeros(size, np.int32), min(size, 1)
    for key in keys:
        distinct, groups = number_keys(
            groups.astype(np.int64) << 32 | key + 1 if count > 1 else key.astype(np.int64)
        )
        count = len(distinct)
    return groups, count


def first_rows(groups: Picks, count: int) -> Int64s:
    """For each group. It is -1 for a group that has none."""
    firsts = np.full(count, -1, np.int64)
    firsts[groups[::-1]] = np.arange(len(groups) - 1, -1, -1)
    return firsts


def places_in_groups(groups: Picks) -> Int64s:
    """For each row, how many of its group come before it."""
    order, places = groups.argsort(kind="stable"), np.empty(len(groups), np.int64)
    places[order] = np.arange(len(groups)) - groups[order].searchsorted(groups[order])
    return places


def python_values(vector: Vector) -> list[Value]:
    """An entity gives its name."""
    spelt = vector.spelt()
    distinct: list[Value] = [*spelt.texts, None]
    if spelt.codes is not None:
        pairs = zip(spelt.texts, spelt.codes.tolist(), strict=True)
        distinct[:-1] = [value_of(text, spelt.type, code if code == code else None) for text, code in pairs]
    return [distinct[place] for place in spelt.places.tolist()]

"""People often give the first rows of a table, or its best-known ones, and not a fair draw.

That the first three customers all have small ids, or that France, Japan and Italy are all large, is then no
sign of a narrow table. It is a strong sign of the tables in which they do come first.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s
from query_server.algebra.nodes import Attribute
from query_server.cluster.cache import CACHE
from query_server.execute.evaluate import Evaluator
from query_server.execute.frames import Frame
from query_server.execute.labels import MOST_KEPT_TEXTS, Labels
from query_server.execute.vectors import Stored
from query_server.infer.table.candidates import Candidates
from query_server.infer.table.weights import PLACES
from query_server.query.core import ENTITY
from query_server.schema.catalog import Catalog

WEIGHTS_OF_ORDERS = [PLACES[name] for name in ("first_in_the_source", "first_rising", "first_falling")]
_SOURCE, _RISING, _FALLING = range(3)
_NONE_SKIPPED = 0.7
"""That the examples are the very first rows. Otherwise each further row skipped is ever less likely."""
_TYPED_IN_ORDER = 0.8
_HEAD = 0.15
"""Examples that are out of order, and not all within this share of the rows, are not from the head."""


class Head(NamedTuple):
    """The rows up to the last example, in some order of a shape's rows."""

    kind: int
    """A position in `WEIGHTS_OF_ORDERS`."""
    log_factor: float
    """That this order was taken among its kind, and that the examples were typed as they were."""
    before: Flags
    tied: Flags
    """The rows before the last example, and those level with it."""
    tied_examples: int

    def log_likelihood(self, examples: int, before: Floats, tied: Floats) -> Floats:
        """For tables that hold all examples, and have so many of those rows."""
        earlier = examples - self.tied_examples
        skipped = np.maximum(before - earlier, 0)
        chance = np.where(
            skipped < 1, _NONE_SKIPPED, (1 - _NONE_SKIPPED) / np.maximum(skipped * (skipped + 1), 1)
        )
        logs: Floats = np.log(chance) - _log_choices(before, earlier) - _log_choices(tied, self.tied_examples)
        return logs + self.log_factor


def find_heads(catalog: Catalog, found: Candidates, examples: int) -> list[Head]:
    """Of the orders in which the examples may be the first rows of some table."""
    given = [rows for rows in found.given[:examples] if len(rows)]
    if len(given) < max(2, examples):
        return []
    heads, size = [], found.weights.sum()
    for kind, share, keys in _orders(catalog, found):
        own = [keys[rows].min().item() for rows in given]
        last, is_in_order = max(own), all(one <= other for one, other in pairwise(own))
        before = keys < last
        if is_in_order or found.weights[before].sum() < _HEAD * size:
            ways = math.prod([math.factorial(own.count(key)) for key in set(own)])
            typed = _TYPED_IN_ORDER * is_in_order / ways + (1 - _TYPED_IN_ORDER) / math.factorial(examples)
            heads.append(Head(kind, math.log(share * typed), before, keys == last, own.count(last)))
    return heads


def _orders(catalog: Catalog, found: Candidates) -> Iterator[tuple[int, float, np.ndarray]]:
    """Each with its kind, its share of that kind, and a key for each row."""
    query, core = found.query, found.query.core
    entities = [each for each in sorted(query.key_tree()) if core.labels[each] == ENTITY]
    for variable in entities:
        # Entities are numbered by falling degree.
        nodes = found.matches[:, variable]
        for keys in (nodes, _source_places(catalog, core.types[variable], nodes)):
            if keys is not None:
                by_row = (
                    keys if len(keys) == len(found.weights) else np.minimum.reduceat(keys, found.starts[:-1])
                )
                yield (
                    _SOURCE,
                    (0.3 if keys is nodes and catalog.origins.tables else 1) / len(entities),
                    by_row,
                )
    for position, column in enumerate(query.columns):
        variable = position if column.is_total else column.variable
        if position in found.rows.totals or core.labels[variable] != ENTITY:
            cells = found.rows.totals.get(position, found.rows.matches[:, variable])
            yield _RISING, 1 / len(query.columns), cells
            yield _FALLING, 1 / len(query.columns), -cells


def _source_places(catalog: Catalog, type_name: str, nodes: Int32s) -> Int64s | None:
    """Numbers that rise as a table's rows do: by its key, or else by their positions."""
    table = catalog.tables.get(type_name) if catalog.origins.tables else None
    if not table:
        return None
    labels = Labels(catalog)
    if table.key:
        rows = Frame(len(nodes), {"": Stored("entity", nodes.copy(), ENTITY, labels)})
        places = np.zeros(len(nodes), np.int64)
        for column in table.key[:2]:
            places = places << 32 | Evaluator(labels).column(Attribute(column.id, ""), rows).ranks() + 1
        return places
    if table.size > MOST_KEPT_TEXTS:
        return None
    members = labels.members(type_name)

    def read() -> Int64s:
        ends = [id.rpartition("/")[2] for id in labels.stored_fields(members)[::3]]
        return np.array([int(end) if end.isdecimal() and len(end) < 18 else 0 for end in ends], np.int64)

    positions = CACHE.recall(
        (catalog.info.snapshot_id, "positions", type_name), read, lambda kept: kept.nbytes
    )
    return positions[members.searchsorted(nodes)]


def _log_choices(count: Floats, taken: int) -> Floats:
    logs = np.full(len(count), -math.lgamma(taken + 1))
    for earlier in range(taken):
        logs += np.log(np.maximum(count, taken) - earlier)
    return logs

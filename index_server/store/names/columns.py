"""Reads the values that the rows of large tables have in their columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.columns import read_layout
from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Int32s
from gqbe_common.probes.names import unpack_texts
from gqbe_common.text.folding import fold
from index_server.store.adjacency.edges import edges_of
from index_server.store.adjacency.joins import read_neighbours
from index_server.store.names.exact import gather_stored_fields
from index_server.store.names.layout import StoredFields
from index_server.store.snapshot.shard import Shard

Fact = tuple[str, str, str]
"""Its kind, its attribute's name and its text."""


class ValueColumn(NamedTuple):
    """An attribute of a large table, or its type."""

    position: int
    """Among the packed steps."""
    kind: str
    attribute: str
    name: str
    """These two are empty for a type."""


def value_columns(shard: Shard) -> list[ValueColumn]:
    info = shard.info
    return [
        ValueColumn(position, "type", "", "")
        if info.kind_of(step >> 1) == Kind.TYPE
        else ValueColumn(position, "value", info.label_ids[step >> 1], info.label_names[step >> 1])
        for position, (step, *_) in enumerate(read_layout(info.columns).steps)
        if info.leads_to_value(step)
    ]


def value_texts(shard: Shard, values: Int32s) -> list[str]:
    """Whichever shard owns them."""
    if shard.count == 1:
        fields = shard.arrays(StoredFields)
    else:
        fields, values = shard.shared_arrays(StoredFields), values - np.int32(shard.info.entity_count)
    return unpack_texts(gather_stored_fields(fields, values, 1)[1].tobytes())[1::3]


def column_facts(
    shard: Shard, keys: Int32s, kinds: Sequence[str], attributes: Sequence[str]
) -> dict[int, list[Fact]]:
    """By the position of each key that has some. They are chosen as `ReadFacts` says."""
    (domains, steps, _), wanted = read_layout(shard.info.columns), set(map(fold, attributes)) - {""}
    facts: dict[int, list[Fact]] = {}
    rows = [np.flatnonzero(domain.cells_of(keys)) if domain.table else np.empty(0, int) for domain in domains]
    for position, kind, attribute, name in shard.derived(value_columns):
        step, domain, *_ = steps[position]
        if len(own := rows[domain]) and (kind in kinds or wanted & {fold(attribute), fold(name)}):
            asked = keys[own], np.full(len(own), step, np.int32)
            counts, _, values = read_neighbours(edges_of(shard), shard.count, *asked, 0, 1)
            for key, text in zip(own[counts > 0].tolist(), value_texts(shard, values), strict=True):
                facts.setdefault(key, []).append((kind, name, text))
    return facts

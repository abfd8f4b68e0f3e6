"""How a graph is numbered, and the little that a query server knows about it.

Entities are numbered from 0 by falling degree, then by id. So a number depends neither on the order of
the input nor on the number of shards, lower numbers are better known, and every sorted list starts with
its best-known entities. After the entities come the *values*: types, attribute values and words of
descriptions, label by label and each label's in order. Both are *nodes*. Node `n` lives on shard
`n % shards`, at position `n // shards`, with all of its edges.

Labels are numbered by kind, then by id. A *step* follows a label one way: `2 * label` from subject to
object, and `2 * label + 1` back.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Bytes, Flags, Floats, Int32s, Int64s
from gqbe_common.kernels.compiling import inline

SAMPLE_SIZE = 2048
"""How many keys of each step a snapshot keeps as a sample."""


class Kind(IntEnum):
    """The kinds of label, as `gqbe.results.Label` describes them."""

    EDGE = 0
    LINK = 1
    TYPE = 2
    VALUE = 3
    WORD = 4


class GraphInfo(NamedTuple):
    """Facts about a whole snapshot. Their size follows the number of labels, not of edges."""

    snapshot_id: str
    shard_count: int
    entity_count: int
    named_count: int
    """Entities whose source gave them a name."""
    node_count: int
    edge_count: int
    """Edges of kind EDGE."""
    size_bytes: int
    label_ids: list[str]
    label_names: list[str]
    kind_starts: Int32s
    """The labels of kind `k` are `kind_starts[k]` up to `kind_starts[k + 1]`."""
    label_edges: Int64s
    step_keys: Int64s
    """For each step, how many nodes have it."""
    step_pairs: Int64s
    """For each step, the sum over its keys of the square of their number of neighbours."""
    degree_starts: Int32s
    """The first entity of each distinct degree, rising."""
    degrees: Int64s
    """Those degrees, falling. Only edges of kind EDGE count."""
    prefixes: list[str]
    """RDF prefixes and their namespaces, alternating."""
    value_starts: Int32s
    """The values of label `l` are the nodes `value_starts[l]` up to `value_starts[l + 1]`."""
    typed_ends: Int32s
    """For each label, where its numbers, dates or booleans end. Values such as "unknown" follow them."""
    value_types: Bytes
    """For each label, a `ValueType`."""
    value_means: Floats
    """For each label, the mean code of its typed values over the entities that have them."""
    names_entities: Flags
    """For each label, whether its values are the entities' names or aliases."""
    step_types: list[str]
    """For each step, the type of every entity that has it. Empty where they have none or differ."""
    origins: str
    """`Origins` as JSON, which only exports read."""
    columns: str
    """The `ColumnLayout` as JSON. Empty where no table is large."""

    def steps_through(self, kind: Kind) -> int:
        """How many steps are of this kind or an earlier one."""
        return 2 * int(self.kind_starts[kind + 1])

    def kind_of(self, label: int) -> Kind:
        return Kind(int(self.kind_starts.searchsorted(label, "right")) - 1)

    def steps_of(self, kind: Kind) -> range:
        return range(2 * int(self.kind_starts[kind]), 2 * int(self.kind_starts[kind + 1]))

    def leads_to_value(self, step: int) -> bool:
        return not step & 1 and step >= 2 * self.kind_starts.item(Kind.TYPE)

    def labels_of(self, values: Int32s) -> Int64s:
        return self.value_starts.searchsorted(values, "right") - 1

    def degrees_of(self, entities: Int32s) -> Int64s:
        return self.degrees[np.searchsorted(self.degree_starts, entities, side="right") - 1]


@inline
def scramble(node: int) -> int:
    """A fixed permutation of 32-bit numbers. It places keys in hash tables and draws samples."""
    mixed = (np.int64(node) * 0x7FEB352D + 0x3C6EF372) & 0xFFFFFFFF
    mixed = ((mixed ^ (mixed >> 15)) * 0x2C1B3C6D) & 0xFFFFFFFF
    return int(mixed ^ (mixed >> 16))

"""The arrays that order and find a shard's values.

A value is a node, so the edge tables already lead from an entity to its values and back, and its text is
stored like an entity's name. The values of a label are numbered in order: the typed ones by their codes,
and then the others by their bytes. So a range of values is a range of nodes.
"""

from typing import NamedTuple

from gqbe_common.kernels.arrays import Floats, Int32s
from index_server.store.snapshot.manifest import stored_as


@stored_as("Values")
class Values(NamedTuple):
    codes: Floats
    """For each of the shard's value nodes, in order."""
    text_nodes: Int32s
    """The untyped ones, in the order of their codes."""


@stored_as("SharedCodes")
class SharedCodes(NamedTuple):
    """A row's values may belong to other shards. So shards share these, and the values' `StoredFields`."""

    codes: Floats
    """For each value. That of a text is 0."""

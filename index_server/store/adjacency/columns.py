"""The arrays that hold the labels of large tables. `gqbe_common.columns` has the words for them.

A shard's *rows* of a domain are its own nodes of it, in order. Only a snapshot with such labels has these
arrays.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gqbe_common.columns import Domain, cell_type, read_layout
from gqbe_common.kernels.arrays import Bytes, Int32s, Int64s, UInt32s
from index_server.store.snapshot.manifest import stored_as
from index_server.store.snapshot.shard import Shard


@stored_as("Columns")
class Columns(NamedTuple):
    """A shard's part of each packed step."""

    places: Int64s
    """Two for each. A column has its first byte in `cells`.

    Lists have the places of their starts and of their nodes among the packed numbers.
    """
    cells: Bytes
    """One, two or four bytes for each row."""
    blocks: UInt32s
    words: UInt32s
    """These two are packed numbers."""
    sample_starts: Int64s
    samples: Int32s
    """As in `Tables`, for each packed step."""


def first_rows(domain: Domain, shard: int, shard_count: int) -> Int64s:
    """A shard's first row of each stretch, and then the number of its rows."""
    counts = (shard - domain.firsts) // shard_count - (shard - domain.ends) // shard_count
    return np.append(0, counts.cumsum())


def column_cells(shard: Shard, position: int) -> NDArray[Any]:
    """Those of the packed step at this position, for each of the shard's rows."""
    domains, steps, _ = read_layout(shard.info.columns)
    columns, packed = shard.arrays(Columns), steps[position]
    count = first_rows(domains[packed.keys], shard.number, shard.count).item(-1)
    dtype = cell_type(domains[packed.targets].size).newbyteorder("<")
    return np.frombuffer(columns.cells, dtype, count, columns.places.item(2 * position))

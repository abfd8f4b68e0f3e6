"""Sorts rows of nodes."""

from collections.abc import Sequence

import numpy as np

from gqbe_common.kernels.arrays import Int32s, Int64s

_FEW_ROWS = 512
"""Up to here, packing a row's nodes into one number costs more than it saves."""


def order_of(columns: Sequence[Int32s]) -> Int64s:
    """The positions of rows in the order of their nodes, with -1 last. Equal rows keep their order.

    NumPy sorts plain numbers ten times as fast as it finds an order. So each row becomes one number: as many
    of its nodes as fit, and then its position.
    """
    count = len(columns[0])
    if count <= _FEW_ROWS:
        return np.lexsort([column.view(np.uint32) for column in reversed(columns)])
    leading, position_bits, taken = np.zeros(count, np.int64), count.bit_length(), 0
    free_bits = 63 - position_bits
    for column in columns:
        ranks = np.minimum(column.view(np.uint32), int(column.max()) + 1)
        ranks -= ranks.min()
        bits = int(ranks.max()).bit_length()
        if bits > free_bits:
            break
        leading <<= bits
        leading |= ranks
        free_bits, taken = free_bits - bits, taken + 1
    leading <<= position_bits

    def sort(numbers: Int64s) -> Int64s:
        numbered = numbers | np.arange(count)
        numbered.sort()
        return numbered

    ordered, positions = sort(leading), (1 << position_bits) - 1
    if taken == len(columns) or (ordered[1:] ^ ordered[:-1]).min() > positions:
        return ordered & positions
    by_the_rest = order_of(columns[taken:])
    return by_the_rest.take(sort(leading.take(by_the_rest)) & positions)

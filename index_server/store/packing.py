"""Whole numbers below 2**32 in as few bits as their neighbours allow, each readable by itself.

They are cut into blocks of 64. A block keeps its least number, and the differences from that in the width of
the greatest. This is Lucene's frame of reference.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gqbe_common.kernels.arrays import Int64s, UInt32s
from gqbe_common.kernels.compiling import inline, kernel, widen

BLOCK = 64


@kernel
def pack(numbers: Int64s) -> tuple[UInt32s, UInt32s]:
    """For each block its least number and its width, alternating; and the words that hold the differences."""
    count = -(-len(numbers) // BLOCK)
    heads, words = np.empty(2 * count, np.uint32), np.empty(count * BLOCK, np.uint32)
    size = 0
    for block in range(count):
        least = most = numbers[block * BLOCK]
        for place in range(block * BLOCK, min(len(numbers), (block + 1) * BLOCK)):
            least, most = min(least, numbers[place]), max(most, numbers[place])
        width = held = bits = 0
        while (most - least) >> width:
            width += 1
        heads[2 * block], heads[2 * block + 1] = least, width
        for place in range(block * BLOCK, (block + 1) * BLOCK):
            held |= (numbers[min(place, len(numbers) - 1)] - least) << bits
            bits += width
            if bits >= 32:
                words[size] = held & 0xFFFFFFFF
                size, held, bits = size + 1, held >> 32, bits - 32
    return heads, words[:size]


@inline
def unpack(blocks: UInt32s, words: UInt32s, place: int) -> int:
    """`blocks` has each block's least number and the sum of the widths before it, and then one more block.

    Two words of padding follow the last block's.
    """
    before = widen(blocks[2 * (place >> 6) + 1])
    width = widen(blocks[2 * (place >> 6) + 3]) - before
    bit = BLOCK * before + (place & 63) * width
    both = widen(words[bit >> 5]) | widen(words[(bit >> 5) + 1]) << 32
    return widen(blocks[2 * (place >> 6)]) + (both >> (bit & 31) & (1 << width) - 1)


@kernel
def unpack_all(blocks: UInt32s, words: UInt32s, places: NDArray[Any]) -> Int64s:
    numbers = np.empty(len(places), np.int64)
    for i, place in enumerate(places):
        numbers[i] = unpack(blocks, words, place)
    return numbers

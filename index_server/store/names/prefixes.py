"""Finds names by how they, or their later words, begin: exactly, or but for a few typing errors.

Sorted places form a trie without pointers. A search walks it with a row of the edit-distance table for
each byte, and leaps over every branch that is wholly in or wholly out.
"""

from typing import cast

import numpy as np

from gqbe_common.kernels.arrays import Bytes, Int64s, UInt32s
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.probes.names import END, MAX_EDITS
from index_server.store.names.layout import BLOCK

DEPTH = 128
"""Places are sorted by this many bytes."""
LONGEST_PREFIX = DEPTH - MAX_EDITS - 1
LATER_WORDS = 16
"""How many words of a key, after its first, can begin a search."""
_SEPARATORS = np.isin(np.arange(256), list(b' "(-/['))
# Numba would compile a helper once more for a literal 0.
_ZERO = cast(int, np.int64(0))


@kernel
def later_word_places(starts: Int64s, text: Bytes) -> UInt32s:
    places = np.empty(min(len(text) // 2, LATER_WORDS * len(starts)), np.uint32)
    count = 0
    for key in range(len(starts) - 1):
        most = count + LATER_WORDS
        for place in range(starts[key] + 1, starts[key + 1] - 1):
            if _SEPARATORS[text[place - 1]] and not _SEPARATORS[text[place]] and count < most:
                places[count] = place
                count += 1
    return places[:count]


@inline
def _shared_length(text: Bytes, one: int, other: int, length: int, most: int) -> int:
    """How many bytes two places share before an `END`, given that they share `length`."""
    while length < most and text[one + length] == text[other + length] != END:
        length += 1
    return length


@inline
def _branch_end(places: UInt32s, text: Bytes, first: int, length: int) -> int:
    """The end of the places whose first `length` bytes are those of `places[first]`."""
    low, high, stride = first + 1, len(places), 1
    while low < high:
        middle = min(low + stride - 1, (low + high) >> 1)
        shared = _shared_length(text, places[first], places[middle], _ZERO, length - 1)
        if shared == length - 1 and text[places[first] + shared] == text[places[middle] + shared]:
            low, stride = middle + 1, stride * 4
        else:
            high = middle
    return low


@kernel
def matching_ranges(places: UInt32s, text: Bytes, wanted: Bytes, edits: int) -> Int64s:
    """The starts and ends, alternating, of the places that begin within `edits` of `wanted`.

    An edit adds, drops or changes a byte, or swaps two. No more than one falls in the first four bytes,
    where the trie is widest.
    """
    size = len(wanted)
    table = np.empty((size + edits + 2, size + 1), np.int64)
    for column in range(size + 1):
        table[0, column] = column
    ranges = [0][:0]
    first = depth = _ZERO
    while first < len(places):
        place = places[first]
        while True:
            byte = text[place + depth]
            depth += 1
            least = table[depth, 0] = depth
            for column in range(1, size + 1):
                cost = table[depth - 1, column - 1] + (byte != wanted[column - 1])
                cost = min(cost, table[depth - 1, column] + 1, table[depth, column - 1] + 1)
                swappable = depth > 1 and column > 1 and byte == wanted[column - 2]
                if swappable and text[place + depth - 2] == wanted[column - 1]:
                    cost = min(cost, table[depth - 2, column - 2] + 1)
                table[depth, column] = cost
                least = min(least, cost)
            if table[depth, size] <= edits or byte == END or least > (edits if depth > 4 else min(edits, 1)):
                break
        end = _branch_end(places, text, first, depth)
        if table[depth, size] <= edits:
            ranges.append(first)
            ranges.append(end)
        if end < len(places):
            depth = _shared_length(text, place, places[end], _ZERO, depth - 1)
        first = end
    return np.array(ranges, np.int64)


def earliest_places(places: UInt32s, minima: UInt32s, ranges: Int64s, count: int) -> UInt32s:
    """The `count` least places in the ranges, sorted. They lie at ragged ends or in the least blocks."""
    starts, ends = ranges[::2], ranges[1::2]
    inner_starts = np.minimum(-(-starts // BLOCK) * BLOCK, ends)
    inner_ends = np.maximum(ends // BLOCK * BLOCK, inner_starts)
    blocks = spans(inner_starts // BLOCK, inner_ends // BLOCK)
    if len(blocks) > count:
        blocks = blocks[np.argpartition(minima[blocks], count)[:count]]
    span_starts = np.concatenate([starts, inner_ends, blocks * BLOCK])
    span_ends = np.concatenate([inner_starts, ends, (blocks + 1) * BLOCK])
    return np.sort(places[spans(span_starts, span_ends)])[:count]


def spans(starts: Int64s, ends: Int64s) -> Int64s:
    """The numbers from each start up to its end, one span after the other."""
    lengths = ends - starts
    numbers: Int64s = np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
    return numbers

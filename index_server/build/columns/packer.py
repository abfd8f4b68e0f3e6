"""Packs the lists of one task, and joins those of many tasks into the arrays of a file."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gqbe_common.kernels.arrays import Int64s, UInt32s
from index_server.build.writer import PartWriter
from index_server.store.packing import BLOCK, pack


class Packer:
    def __init__(self) -> None:
        self._heads, self._words = [np.empty(0, np.uint32)], [np.empty(0, np.uint32)]

    def add(self, numbers: NDArray[np.integer]) -> int:
        """Returns the place of the first."""
        place = sum(map(len, self._heads)) // 2 * BLOCK
        heads, words = pack(np.require(numbers, np.int64, ["C", "W"]))
        self._heads.append(heads)
        self._words.append(words.copy())
        return place

    def table(self, **others: NDArray[Any]) -> pa.Table:
        """One row that holds the packed numbers and other arrays, to be handed on."""
        arrays = {"heads": np.concatenate(self._heads), "words": np.concatenate(self._words), **others}
        return pa.table(
            {name: pa.LargeListArray.from_arrays([0, len(each)], each) for name, each in arrays.items()}
        )


def array_in(table: pa.Table, name: str) -> NDArray[Any]:
    """Of a packer's table."""
    array: NDArray[Any] = table[name].chunk(0).flatten().to_numpy()
    return array


def write_packed(writer: PartWriter, group: type[Any], tables: Callable[[], Iterable[pa.Table]]) -> Int64s:
    """Writes `blocks` and `words`. Returns what to add to the places in each table."""
    counts = [0]

    def blocks() -> Iterator[UInt32s]:
        before = 0
        for table in tables():
            heads = array_in(table, "heads").copy()
            widths = heads[1::2].copy()
            heads[1::2] = before + widths.cumsum() - widths
            before += int(widths.sum())
            counts.append(len(widths) * BLOCK)
            yield heads
        yield np.array([0, before], np.uint32)

    def words() -> Iterator[UInt32s]:
        yield from (array_in(table, "words") for table in tables())
        yield np.zeros(2, np.uint32)

    writer.write_pieces(group, "blocks", np.uint32, blocks())
    writer.write_pieces(group, "words", np.uint32, words())
    return np.cumsum(counts[:-1])

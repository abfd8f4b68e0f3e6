"""A table's blocks as the columns of pandas and Arrow. Both bring NumPy, which the client itself lacks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gqbe.packing import END, unpack_texts
from gqbe.results.blocks import ColumnBlock, RowBlock
from gqbe.tables import inferred_series


class JoinedColumn:
    """One column of all the blocks: their distinct cells end to end, and each row's place among those."""

    def __init__(self, blocks: Sequence[RowBlock], position: int) -> None:
        parts, places, start = [block.columns[position] for block in blocks], [np.empty(0, np.int64)], 0
        for block, part in zip(blocks, parts, strict=True):
            own = np.frombuffer(part.places, "<i4") if part.places else np.arange(block.size)
            places.append(np.where(own < 0, -1, own + start))
            start += int(own.max(initial=-1)) + 1
        self._parts: list[ColumnBlock] = parts
        self._places = np.concatenate(places)
        self._texts = b"".join([part.texts for part in parts])
        ends = np.flatnonzero(np.frombuffer(self._texts, np.uint8) == END)
        self._starts = np.append(0, ends - np.arange(len(ends)))
        """Those of the texts, once their ends are taken out."""
        if len(blank := np.flatnonzero(np.diff(self._starts) == 0)):
            self._places[np.isin(self._places, blank)] = -1
        self._type = next((part.type for part in parts if part.numbers), "text")
        self._numbers = np.frombuffer(b"".join([part.numbers for part in parts]), "<f8")
        self._is_typed = 0 < len(self._numbers) == start and not np.isnan(self._numbers).any()

    def for_pandas(self) -> Any:
        import pandas

        if self._is_typed:
            distinct = pandas.Series(self._typed())
        elif self._type == "text":
            distinct = pandas.Series(np.array(unpack_texts(self._texts), object))
        else:  # Texts such as "unknown" among numbers.
            distinct = inferred_series([value for part in self._parts for value in part.distinct_values()])
        return pandas.api.extensions.take(distinct.values, self._places, allow_fill=True)

    def for_arrow(self) -> Any:
        """An Arrow column has one type, so numbers among texts stay as they are spelt."""
        import pyarrow

        if self._is_typed:
            distinct = pyarrow.array(self._typed())
        else:
            buffers = map(pyarrow.py_buffer, (self._starts, self._texts.replace(bytes([END]), b"")))
            distinct = pyarrow.LargeStringArray.from_buffers(len(self._starts) - 1, *buffers)
        return distinct.take(pyarrow.array(self._places, mask=self._places < 0))

    def _typed(self) -> Any:
        if self._type == "boolean":
            return self._numbers != 0
        if self._type == "number":
            is_whole = not self._texts.translate(None, b"+-0123456789\xff")
            return self._numbers.astype(np.int64) if is_whole else self._numbers
        fractions, seconds = np.modf(self._numbers)
        moments = (seconds.astype(np.int64) * 10**6 + np.rint(fractions * 1e6).astype(np.int64)).view(
            "M8[us]"
        )
        return moments if b":" in self._texts else moments.astype("M8[D]")


def scores_of(blocks: Sequence[RowBlock]) -> NDArray[np.float64]:
    return np.frombuffer(bytearray().join([block.scores for block in blocks]), "<f8")

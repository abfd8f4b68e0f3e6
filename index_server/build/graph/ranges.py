"""Partitions keys by ranges, so that a key's rank is its rank in its range plus the size of earlier ranges.

Ranges are of equal *weight*, which estimates the memory that a task needs for the rows. A sample decides
where they are cut. Nothing in a snapshot depends on the cuts.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gqbe_common.kernels.arrays import Int32s, Int64s
from index_server.build.tasks.exchange import order_by_part, whole
from index_server.build.tasks.task import Task

END_WEIGHT = 48
"""Of one end of an edge."""
ROW_WEIGHT = 96
BYTE_WEIGHT = 6
"""Of each byte of a text, which is folded and cut into words."""
SAMPLES_PER_RANGE = 64
_FEW_CUTS = 32
"""Up to so many, comparing with each is faster than a binary search."""


class Ranked(NamedTuple):
    distinct: pa.Array
    """The keys in order."""
    ranks: Int32s
    """Where each of the given keys is among them."""


def rank(task: Task, keys: pa.ChunkedArray) -> Ranked:
    coded = whole(keys.dictionary_encode())
    places = np.arange(len(coded.dictionary), dtype=np.int32)
    found = pa.table({"key": coded.dictionary, "place": places})
    order = task.query("SELECT place FROM found ORDER BY key", found=found)["place"].to_numpy()
    ranks = np.empty_like(places)
    ranks[order] = places
    return Ranked(coded.dictionary.take(order), ranks[coded.indices.to_numpy()])


def range_of_keys(keys: pa.Array | pa.ChunkedArray, cuts: Sequence[Any]) -> Int32s:
    """Each cut is the least key of a range, and the first range has none."""
    found: Int32s = (
        pc.search_sorted(pa.array(cuts, keys.type), keys, side="right").cast(pa.int32()).to_numpy()
    )
    return found


def text_weights(texts: pa.Array | pa.ChunkedArray) -> Int64s:
    lengths: Int64s = pc.binary_length(texts).to_numpy().astype(np.int64)
    return ROW_WEIGHT + BYTE_WEIGHT * lengths


def sample(weights: Int64s, spacing: int, random: np.random.Generator) -> Int64s:
    """One row for each `spacing` of weight."""
    ends = weights.cumsum()
    return ends.searchsorted(np.arange(random.integers(spacing), weights.sum(), spacing), "right")


def cuts_from(samples: Sequence[Any], spacing: int, range_weight: int) -> list[Any]:
    count = -(-len(samples) * spacing // range_weight)
    ordered = sorted(samples)
    return sorted({ordered[len(ordered) * cut // count] for cut in range(1, count)})


def answer_writers(
    task: Task, name: str, answers: Int32s, asked: Sequence[pa.Table], writers: list[int]
) -> None:
    """Send each of the `writers` the numbers of the keys that it `asked` about."""
    parts = np.repeat(writers, [len(table) for table in asked])
    task.scatter(name, pa.table({"number": answers}), parts, writers[-1] + 1)


def answered_numbers(task: Task, name: str, firsts: Int64s, writer: int) -> Int32s:
    """The numbers of the keys that a task sent out, range by range, given the first number of each range.

    A negative one stays so.
    """
    answers = (piece["number"].to_numpy() for piece in task.exchange.pieces(name, writer))
    return np.concatenate(
        [np.where(own < 0, own, own + np.int32(first)) for own, first in zip(answers, firsts, strict=False)]
    )


def places_as_sent(parts: Int32s) -> Int32s:
    """Where each key is among the `answered_numbers`, given the range that it was sent to."""
    places = np.empty(len(parts), np.int32)
    places[order_by_part(parts)] = np.arange(len(parts), dtype=np.int32)
    return places


def starts_of(counts: Sequence[int] | Int64s) -> Int64s:
    """With the total as the last."""
    return np.concatenate(([0], counts)).astype(np.int64).cumsum()


def range_of(numbers: Int32s, starts: Int64s) -> NDArray[Any]:
    cuts = starts[1:-1].astype(np.int32)
    if len(cuts) > _FEW_CUTS:
        return cuts.searchsorted(numbers, "right")
    found = np.zeros(len(numbers), np.uint8)
    for cut in cuts:
        found += numbers >= cut
    return found

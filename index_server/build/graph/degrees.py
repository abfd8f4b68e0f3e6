"""Counts each entity's distinct edges, and so decides its number: by falling degree, and then by id."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Floats, Int32s, Int64s, sum_by
from index_server.build.graph import ranges
from index_server.build.graph.ids import Entities
from index_server.build.graph.labels import Label
from index_server.build.tasks.exchange import arrays
from index_server.build.tasks.stages import Stages
from index_server.build.tasks.task import Task

Triples = tuple[Int32s, Int32s, Int32s]
EDGE_COLUMNS = ("subject", "label", "object")


class Degrees(NamedTuple):
    degrees: Int64s
    """The distinct ones, falling."""
    starts: Int64s
    """The first entity of each, and then the number of entities."""
    firsts: list[Int64s]
    """For each partition, the number of its first entity of each degree that it has."""
    weights: Floats
    """Of all entities of each degree."""


class _Histogram(NamedTuple):
    degrees: Int64s
    counts: Int64s
    weights: Floats


def count_degrees(stages: Stages, entities: Entities) -> Degrees:
    starts, partitions = entities.starts, range(len(entities.partitions))
    work = partial(_send_edges, labels=entities.labels, starts=starts)
    stages.run("Partitioning edges", work, range(entities.edge_groups))
    stages.exchange.discard("local edges", "local labels", "provisional")
    first_link = sum(kind == Kind.EDGE for kind, _ in entities.labels)
    stages.run("Removing repeats", partial(_remove_repeats, starts=starts, first_link=first_link), partitions)
    stages.exchange.discard("edges by subject")
    found = stages.run("Counting degrees", partial(_count, starts=starts, first_link=first_link), partitions)
    stages.exchange.discard("outgoing", "weights")

    negated = np.unique(np.concatenate([-each.degrees for each in found]))
    counts, weights, offsets = np.zeros(len(negated), np.int64), np.zeros(len(negated)), []
    for each in found:
        places = negated.searchsorted(-each.degrees)
        offsets.append((places, counts[places]))
        counts[places] += each.counts
        weights[places] += each.weights
    degree_starts = ranges.starts_of(counts)
    return Degrees(-negated, degree_starts, [degree_starts[at] + before for at, before in offsets], weights)


def final_numbers(task: Task, firsts: Int64s) -> Int32s:
    """Of the entities of this task's partition."""
    order = np.argsort(-task.kept("degrees")["degree"].to_numpy(), kind="stable")
    counts = task.kept("degree counts")["count"].to_numpy()
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.repeat(firsts - ranges.starts_of(counts)[:-1], counts) + np.arange(len(order))
    return numbers


def sort_distinct(first: Int32s, second: Int32s, third: Int32s) -> Triples:
    """The distinct rows in order. Packed into one number each, they sort several times as fast."""
    if not len(first):
        return first, second, third
    least, most = int(first.min()), int(first.max())
    second_bits, third_bits = int(second.max()).bit_length(), int(third.max()).bit_length()
    if (most - least).bit_length() + second_bits + third_bits > 63:
        is_low = first <= (least + most) // 2
        halves = (sort_distinct(first[half], second[half], third[half]) for half in (is_low, ~is_low))
        first, second, third = map(np.concatenate, zip(*halves, strict=True))
        return first, second, third
    keys = (first - least).astype(np.int64)
    for column, bits in ((second, second_bits), (third, third_bits)):
        keys <<= bits
        keys |= column
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])]

    def unpack() -> Iterator[Int32s]:
        for bits in (third_bits, second_bits, 31):
            yield keys.astype(np.int32) & np.int32((1 << bits) - 1)
            np.right_shift(keys, bits, out=keys)

    third, second, first = unpack()
    return first + np.int32(least), second, third


def _send_edges(task: Task, _: int, labels: list[Label], starts: Int64s) -> None:
    numbers = ranges.answered_numbers(task, "provisional", starts, task.number)
    label_numbers = {label: number for number, label in enumerate(labels)}
    own_labels = zip(*task.kept("local labels").to_pydict().values(), strict=True)
    own_numbers = np.array([label_numbers[label] for label in own_labels], np.int32)
    subjects, own, objects = arrays(task.kept("local edges"), *EDGE_COLUMNS)
    edges = pa.table([numbers[subjects], own_numbers[own], numbers[objects]], EDGE_COLUMNS)
    task.scatter("edges by subject", edges, ranges.range_of(numbers, starts)[subjects], len(starts) - 1)


def _remove_repeats(task: Task, partition: int, starts: Int64s, first_link: int) -> None:
    subjects, labels, objects = edges = sort_distinct(*arrays(task.gather("edges by subject"), *EDGE_COLUMNS))
    edge_ends, link_ends = _count_ends(subjects, labels, starts[partition : partition + 2], first_link)
    task.keep("outgoing", pa.table({"edges": edge_ends, "links": link_ends}))
    task.scatter(
        "edges by object",
        pa.table(list(edges), EDGE_COLUMNS),
        ranges.range_of(objects, starts),
        len(starts) - 1,
    )


def _count(task: Task, partition: int, starts: Int64s, first_link: int) -> _Histogram:
    objects, labels = arrays(task.gather("edges by object"), "object", "label")
    ends = _count_ends(objects, labels, starts[partition : partition + 2], first_link)
    degrees, links = ends + arrays(task.kept("outgoing"), "edges", "links")
    weights = task.kept("weights")["weight"].to_numpy() + ranges.END_WEIGHT * (degrees + links)
    rows, in_columns = arrays(task.kept("rows"), "number", "degree")
    degrees[rows] += in_columns
    negated, counts = np.unique(-degrees, return_counts=True)
    task.keep("degrees", pa.table({"degree": degrees}))
    task.keep("degree counts", pa.table({"count": counts}))
    return _Histogram(-negated, counts, sum_by(negated.searchsorted(-degrees), weights))


def _count_ends(nodes: Int32s, labels: Int32s, span: Int64s, first_link: int) -> Int64s:
    """For the entities in a span of numbers: a row of their edges, and a row of their links."""
    first, count = span[0], span[1] - span[0]
    return np.bincount(nodes - first + count * (labels >= first_link), minlength=2 * count).reshape(2, count)

"""Turns each label of a large table into its two packed steps, once the nodes have their numbers."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gqbe_common.columns import Domain, PackedStep, cell_type, write_layout
from gqbe_common.graph import SAMPLE_SIZE, scramble
from gqbe_common.kernels.arrays import Int32s, Int64s
from gqbe_common.kernels.compiling import kernel
from index_server.build.columns.packer import Packer, array_in, write_packed
from index_server.build.graph import values
from index_server.build.graph.large_tables import LabelFile, LargeTables
from index_server.build.graph.partitioning import Graph
from index_server.build.graph.ranges import starts_of
from index_server.build.tasks.exchange import arrays
from index_server.build.tasks.stages import Stages
from index_server.build.tasks.task import Task
from index_server.build.writer import PartWriter
from index_server.store.adjacency.columns import Columns

_SAMPLE_MARGIN = 2


class Packed(NamedTuple):
    step: PackedStep
    writer: int
    """The task that left its arrays."""
    keys: int
    edges: int
    pairs: int
    """These three are as in `StepCounts`."""


class PackedLabels(NamedTuple):
    domains: list[tuple[str, list[int]]]
    steps: list[Packed]
    """Both as in `ColumnLayout`."""

    def layout(self) -> str:
        return write_layout(self.domains, [each.step for each in self.steps])


class _Label(NamedTuple):
    file: LabelFile
    number: int
    targets: int
    """The position of its parent's domain, or of that of its values."""
    first_piece: int
    """The number of the task that sent the first of its values."""


def pack_labels(stages: Stages, large: LargeTables, graph: Graph, shard_count: int) -> PackedLabels:
    if not large.tables:
        return PackedLabels([], [])
    domains = list(zip(large.tables, stages.run("Ranking rows", _rank_rows, large.tables), strict=True))
    labels, piece, value_domain = [], graph.partition_count, len(domains)
    for file in large.labels:
        targets = value_domain if file.parent is None else file.parent
        labels.append(_Label(file, graph.naming.labels.index(file.label), targets, piece))
        if file.parent is None:
            piece, value_domain = piece + len(file.pieces), value_domain + 1
    work = partial(_pack_label, tables=domains, value_starts=graph.value_starts, shard_count=shard_count)
    found = stages.run("Packing columns", work, labels)
    stages.exchange.discard("columns", "row numbers", "ranks", "cells")
    domains += [("", bounds) for bounds, _ in found if bounds]
    steps = [each for _, both in found for each in both]
    return PackedLabels(domains, sorted(steps, key=lambda each: (each.step.keys, each.step.step)))


def write_columns(task: Task, writer: PartWriter, nodes: range, steps: list[Packed]) -> None:
    def tables() -> "map[pa.Table]":
        return map(read, steps)

    def read(packed: Packed) -> pa.Table:
        return task.exchange.read(f"packed {packed.step.step & 1}", packed.writer, task.number)

    shifts = write_packed(writer, Columns, tables)
    writer.write_pieces(Columns, "cells", np.uint8, (array_in(table, "cells") for table in tables()))
    places, samples, done = list[int](), [], 0
    for packed, table, shift in zip(steps, tables(), shifts, strict=True):
        places += [done, 0] if packed.step.is_column else (array_in(table, "places") + shift).tolist()
        samples.append(array_in(table, "sample").copy())
        done += len(array_in(table, "cells"))
    sample_starts = starts_of(list(map(len, samples)))
    writer.write(
        Columns, places=np.array(places), sample_starts=sample_starts, samples=np.concatenate(samples)
    )


def _rank_rows(task: Task, _: str) -> list[int]:
    """Keeps each row's rank. Returns the bounds of the table's stretches."""
    rows, numbers = arrays(task.gather("row numbers"), "row", "number")
    ordered = np.sort(numbers.astype(np.int64) << 32 | rows)
    ranks, nodes = np.empty(len(rows), np.int32), ordered >> 32
    ranks[ordered & 0xFFFFFFFF] = np.arange(len(rows), dtype=np.int32)
    task.keep("ranks", pa.table({"rank": ranks}))
    gaps = np.flatnonzero(np.diff(nodes) > 1)
    bounds: list[int] = np.sort(
        np.concatenate((nodes[:1], nodes[gaps] + 1, nodes[gaps + 1], nodes[-1:] + 1))
    ).tolist()
    return bounds


def _pack_label(
    task: Task, label: _Label, tables: list[tuple[str, list[int]]], value_starts: Int64s, shard_count: int
) -> tuple[list[int], list[Packed]]:
    """Also returns the bounds of an attribute's values."""
    file, bounds = label.file, []
    keys = task.exchange.read("ranks", file.table)["rank"].to_numpy()
    if file.parent is None:
        writers = range(label.first_piece, label.first_piece + len(file.pieces))
        targets = np.concatenate([values.cell_nodes(task, value_starts, writer) for writer in writers])
        if not (is_set := targets >= 0).all():
            keys, targets = keys[is_set], targets[is_set]
        bounds = [int(targets.min()), int(targets.max()) + 1]
        targets, target_domain = targets - np.int32(bounds[0]), Domain.of("", bounds)
    else:
        rows, parents = arrays(pa.concat_tables(piece.read() for piece in file.pieces), "row", "target")
        keys, targets = keys[rows], task.exchange.read("ranks", file.parent)["rank"].to_numpy()[parents]
        target_domain = Domain.of(*tables[file.parent])
    key_domain = Domain.of(*tables[file.table])

    cells = np.zeros(key_domain.size, cell_type(target_domain.size).newbyteorder("<"))
    cells[keys] = targets + 1
    is_column = np.count_nonzero(cells) == len(keys)
    forward = (
        _Step(key_domain, cells > 0, cells) if is_column else _lists(keys, targets, key_domain, target_domain)
    )
    found = []
    for way, step in enumerate((forward, _lists(targets, keys, target_domain, key_domain))):
        nodes = step.domain.nodes()
        task.write(f"packed {way}", [step.part(nodes, shard, shard_count) for shard in range(shard_count)])
        counts = step.counts.astype(np.int64)
        domains = (file.table, label.targets)[:: -1 if way else 1]
        packed = PackedStep(2 * label.number + way, domains[0], domains[1], bool(is_column and not way))
        found.append(
            Packed(
                packed, task.number, int(np.count_nonzero(counts)), int(counts.sum()), int(counts @ counts)
            )
        )
    return bounds, found


class _Step(NamedTuple):
    domain: Domain
    counts: np.ndarray
    """Of each key's neighbours. Those of a column are flags."""
    items: np.ndarray
    """A cell for each key, or the keys' neighbours in order."""

    def part(self, nodes: Int32s, shard: int, shard_count: int) -> pa.Table:
        is_column, (_, counts, items) = self.counts.dtype == np.bool_, self
        if shard_count > 1:
            is_own = nodes % shard_count == shard
            nodes, counts, items = (
                nodes[is_own],
                counts[is_own],
                items[is_own if is_column else is_own.repeat(counts)],
            )
        packer, sample = Packer(), _sample(nodes[counts > 0])
        if is_column:
            return packer.table(
                sample=sample, cells=np.append(items.view(np.uint8), np.zeros(-items.nbytes % 8, np.uint8))
            )
        places = np.array([packer.add(starts_of(counts)), packer.add(items)])
        return packer.table(sample=sample, cells=np.empty(0, np.uint8), places=places)


def _lists(keys: Int32s, targets: Int32s, key_domain: Domain, target_domain: Domain) -> _Step:
    """From pairs of ranks, which may repeat."""
    pairs = keys.astype(np.int64)
    pairs <<= 32
    pairs |= targets
    pairs.sort()
    return _Step(key_domain, *_without_repeats(pairs, key_domain.size, target_domain.nodes()))


@kernel
def _without_repeats(pairs: Int64s, key_count: int, nodes: Int32s) -> tuple[Int64s, Int64s]:
    counts, size, last = np.zeros(key_count, np.int64), 0, -1
    for pair in pairs:
        if pair != last:
            counts[pair >> 32] += 1
            pairs[size], size, last = nodes[pair & 0xFFFFFFFF], size + 1, pair
    return counts, pairs[:size]


def _sample(nodes: Int32s) -> Int32s:
    """Scrambled numbers are spread evenly, so only those below a bound need sorting."""
    bound = (_SAMPLE_MARGIN * SAMPLE_SIZE << 32) // max(len(nodes), 1)
    while len(least := _scrambled_below(nodes, bound)) < min(len(nodes), SAMPLE_SIZE):
        bound *= 2
    return (np.sort(least)[:SAMPLE_SIZE] & 0x7FFFFFFF).astype(np.int32)


@kernel
def _scrambled_below(nodes: Int32s, bound: int) -> Int64s:
    found, size = np.empty(len(nodes), np.int64), 0
    for node in nodes:
        found[size] = scramble(node) << 31 | node
        size += scramble(node) < bound
    return found[:size]

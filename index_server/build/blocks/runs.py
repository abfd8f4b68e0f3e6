"""Sorts a block's edges into runs: the neighbours of one node by one step."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gqbe_common.kernels.arrays import Int32s, Int64s
from index_server.build.graph.degrees import sort_distinct
from index_server.build.graph.partitioning import Block
from index_server.build.tasks.exchange import arrays
from index_server.build.tasks.task import Task


class Runs(NamedTuple):
    """In the order of node and step."""

    nodes: Int32s
    steps: Int32s
    lengths: Int64s
    neighbours: Int32s


class StepCounts(NamedTuple):
    """For each of some steps: its runs, the sum of their lengths, and the sum of their squares."""

    steps: Int64s
    keys: Int64s
    edges: Int64s
    pairs: Int64s
    least_types: Int64s
    """The least and the greatest type of its keys. A key with none has one past the last."""
    most_types: Int64s

    @classmethod
    def total(cls, parts: Iterable["StepCounts"], step_count: int) -> "StepCounts":
        """For all steps below `step_count`."""
        total = cls(np.arange(step_count), *np.zeros((5, step_count), np.int64))
        total.least_types[:] = np.iinfo(np.int64).max
        for part in parts:
            for operation, into, values in zip(_OPERATIONS, total[1:], part[1:], strict=True):
                operation.at(into, part.steps, values)
        return total

    def types(self, names: list[str]) -> list[str]:
        """For each step, the name of the type that all of its keys have. It is empty where they differ."""
        spans = zip(self.least_types.tolist(), self.most_types.tolist(), strict=True)
        return [names[least] if least == most < len(names) else "" for least, most in spans]


_OPERATIONS = (np.add, np.add, np.add, np.minimum, np.maximum)


def sort_into_runs(task: Task, shard_count: int) -> Runs:
    nodes, steps, neighbours = sort_distinct(*arrays(task.gather("block ends"), "node", "step", "neighbour"))
    task.scatter("neighbours", pa.table({"neighbour": neighbours}), nodes % shard_count, shard_count)
    is_first = np.ones(len(nodes), bool)
    is_first[1:] = (nodes[1:] != nodes[:-1]) | (steps[1:] != steps[:-1])
    firsts = np.flatnonzero(is_first)
    runs = Runs(nodes[firsts], steps[firsts], np.diff(firsts, append=len(nodes)), neighbours)
    table = pa.table({"node": runs.nodes, "step": runs.steps, "length": runs.lengths.astype(np.uint32)})
    task.scatter("runs", table, runs.nodes % shard_count, shard_count)
    return runs


def count_steps(runs: Runs, block: Block, types: Int64s) -> StepCounts:
    """`types` has that of each of the block's nodes."""
    own = types[runs.nodes - block.first]
    each = StepCounts(runs.steps.astype(np.int64), np.ones_like(own), runs.lengths, runs.lengths**2, own, own)
    total = StepCounts.total([each], int(runs.steps.max(initial=0)) + 1)
    return StepCounts._make(column[total.keys > 0] for column in total)

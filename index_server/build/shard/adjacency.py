"""Writes the `Tables` of a shard: its runs, and each step's hash table, keys and sample."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np
import pyarrow as pa

from gqbe_common.graph import SAMPLE_SIZE, scramble
from gqbe_common.kernels.arrays import Int32s, Int64s, UInt32s
from gqbe_common.kernels.compiling import kernel
from index_server.build.graph.ranges import starts_of
from index_server.build.limits import check_neighbours
from index_server.build.shard.spool import Spool, Starts, query_rows
from index_server.build.tasks.exchange import arrays
from index_server.build.tasks.task import Task
from index_server.build.writer import PartWriter
from index_server.store.adjacency.layout import EMPTY_SLOT, FEW_RUNS, Tables, home_slot, slot_count

# A kernel's own function works on whole arrays too.
_slot_count = slot_count.py_func  # type: ignore[attr-defined]


def write_tables(task: Task, writer: PartWriter, nodes: range, step_count: int) -> None:
    node_starts, run_starts, steps = Starts(task, np.uint32), Starts(task, np.uint32), Spool(task, np.int32)
    key_counts, hashed_counts = np.zeros((2, step_count), np.int64)

    def keyed_runs() -> Iterator[pa.Table]:
        for runs in task.pieces("runs"):
            own_nodes, own_steps, lengths = arrays(runs, "node", "step", "length")
            places = own_steps.astype(np.int64) << 32 | np.arange(steps.length, steps.length + len(runs))
            node_starts.add_items(own_nodes // nodes.step)
            run_starts.add_lengths(lengths)
            check_neighbours(run_starts.total)
            steps.append(own_steps)
            key_counts[:] += np.bincount(own_steps, minlength=step_count)
            run_counts = np.diff(np.flatnonzero(np.diff(own_nodes, prepend=-1, append=-1)))
            is_hashed = (run_counts > FEW_RUNS).repeat(run_counts)
            hashed_counts[:] += np.bincount(own_steps[is_hashed], minlength=step_count)
            yield pa.table({"place": places, "node": np.where(is_hashed, own_nodes, ~own_nodes)})

    slots, keys, samples = _index_steps(
        task, query_rows(task, "FROM rows ORDER BY place", keyed_runs()), hashed_counts
    )
    node_starts.close(len(nodes))
    node_starts.move_paged_to(writer, Tables, "node", np.uint32)
    for spool, field in ((steps, "run_steps"), (run_starts, "run_starts")):
        spool.move_to(writer, Tables, field)
    neighbours = (piece["neighbour"].to_numpy() for piece in task.pieces("neighbours"))
    writer.write_pieces(Tables, "neighbours", np.int32, neighbours)
    for spool, field in ((slots, "slots"), (keys, "keys"), (samples, "samples")):
        spool.move_to(writer, Tables, field)
    writer.write(
        Tables,
        slot_starts=starts_of(_slot_count(hashed_counts)),
        key_starts=starts_of(key_counts),
        sample_starts=starts_of(np.minimum(key_counts, SAMPLE_SIZE)),
    )


def _index_steps(task: Task, ordered: Iterator[pa.Table], key_counts: Int64s) -> tuple[Spool, Spool, Spool]:
    """The slots, keys and samples, from the runs by step. One hash table is in memory at a time.

    A node that needs no slot comes inverted, and `key_counts` counts the others.
    """
    all_slots, keys, samples = Spool(task, np.uint32), Spool(task, np.int32), Spool(task, np.int32)
    done = 0
    for step, pieces in groupby(_by_step(ordered), itemgetter(0)):
        all_slots.append(np.full(step - done, EMPTY_SLOT))  # A step with no keys has one slot.
        slots, sample = np.full(_slot_count(key_counts[step]), EMPTY_SLOT, np.uint32), np.empty(0, np.int64)
        for _, runs, nodes in pieces:
            scrambled = np.empty(len(nodes), np.int64)
            _insert_runs(slots, runs, nodes, scrambled)
            keys.append(nodes)
            sample = np.sort(np.append(sample, scrambled << 31 | nodes))[:SAMPLE_SIZE]
        all_slots.append(slots)
        samples.append(sample & 0x7FFFFFFF)
        done = step + 1
    all_slots.append(np.full(len(key_counts) - done, EMPTY_SLOT))
    return all_slots, keys, samples


def _by_step(ordered: Iterator[pa.Table]) -> Iterator[tuple[int, UInt32s, Int32s]]:
    for rows in ordered:
        places, nodes = arrays(rows, "place", "node")
        steps, runs = places >> 32, places.astype(np.uint32)
        nodes = nodes.copy()  # Arrow may give it read-only, for which a kernel would be compiled again.
        for start, end in pairwise(np.flatnonzero(np.diff(steps, prepend=-1, append=-1)).tolist()):
            yield int(steps[start]), runs[start:end], nodes[start:end]


@kernel
def _insert_runs(slots: UInt32s, runs: UInt32s, nodes: Int32s, scrambled: Int64s) -> None:
    """Enter runs in their step's hash table by linear probing. Leaves each plain node and its `scramble`."""
    for i, node in enumerate(nodes):
        nodes[i] = max(node, -1 - node)
        scrambled[i], slot = scramble(nodes[i]), home_slot(nodes[i], len(slots))
        if node >= 0:
            while slots[slot] != EMPTY_SLOT:
                slot = slot + 1 if slot + 1 < len(slots) else 0
            slots[slot] = runs[i]

"""Answers the plain probes of the edge tables: neighbourhoods, joins, semi-joins and scans."""

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.columns import read_layout
from gqbe_common.kernels.arrays import Flags, Int32s, Int64s, Ragged, lower_bound
from gqbe_common.kernels.compiling import kernel
from gqbe_common.kernels.prefetch import AHEAD, prefetch
from gqbe_common.probes.adjacency import (
    HasEdge,
    Join,
    Joined,
    Keys,
    Meetings,
    Neighbourhood,
    Scan,
    SemiJoin,
    Surroundings,
    Verdicts,
)
from gqbe_common.probes.protocol import MAX_REPLY_VALUES
from index_server.store.adjacency.edges import (
    END,
    START,
    STEP,
    Edges,
    copy_neighbours,
    edges_of,
    list_runs,
    neighbour_at,
    neighbour_span,
    prefetch_spans,
    room_for_runs,
    seek_neighbour,
)
from index_server.store.adjacency.layout import Tables
from index_server.store.handlers import answers
from index_server.store.snapshot.shard import Shard

_TOO_LARGE = f"A probe's reply would hold more than {MAX_REPLY_VALUES:,} values."


@answers(Neighbourhood)
def _neighbourhood(shard: Shard, probe: Neighbourhood) -> Surroundings:
    step_starts, steps, counts, starts, neighbours = _read_runs(
        edges_of(shard), shard.count, probe.keys, probe.step_end, probe.limit
    )
    return Surroundings(Ragged(step_starts, steps), Ragged(step_starts, counts), Ragged(starts, neighbours))


@answers(Join)
def _join(shard: Shard, probe: Join) -> Joined:
    counts, starts, neighbours = read_neighbours(
        edges_of(shard), shard.count, probe.keys, probe.steps, probe.offset, probe.limit
    )
    return Joined(counts, Ragged(starts, neighbours))


@answers(HasEdge)
def _has_edge(shard: Shard, probe: HasEdge) -> Verdicts:
    return Verdicts(_test_edges(edges_of(shard), shard.count, probe.keys, probe.steps, probe.targets))


@answers(SemiJoin)
def _semi_join(shard: Shard, probe: SemiJoin) -> Meetings:
    starts, steps, neighbours = _meet(edges_of(shard), shard.count, probe.keys, probe.targets, probe.step_end)
    return Meetings(Ragged(starts, steps), Ragged(starts, neighbours))


@answers(Scan)
def _scan(shard: Shard, probe: Scan) -> Keys:
    return Keys(keys_of(shard, probe.step, probe.start, probe.limit))


def keys_of(shard: Shard, step: int, first: int, limit: int) -> Int32s:
    """The shard's first `limit` nodes, from `first` on, that have a step."""
    tables, (domains, packed, _) = shard.arrays(Tables), read_layout(shard.info.columns)
    start, end = tables.key_starts[step : step + 2].tolist()
    start += int(tables.keys[start:end].searchsorted(np.int32(first)))
    lists = [tables.keys[start : min(end, start + limit)].copy()]
    for domain in (domains[each.keys] for each in packed if each.step == step):
        stretches = np.maximum(domain.firsts, first), domain.ends
        lists.append(
            _with_step(edges_of(shard), shard.number, shard.count, *stretches, step, min(limit, domain.size))
        )
    lists = [each for each in lists if len(each)] or lists[:1]
    return lists[0] if len(lists) == 1 else np.sort(np.concatenate(lists))[:limit]


@kernel
def _with_step(
    edges: Edges, shard: int, shard_count: int, firsts: Int64s, ends: Int64s, step: int, limit: int
) -> Int32s:
    keys, size = np.empty(limit, np.int32), 0
    for stretch, first in enumerate(firsts):
        node = first + (shard - first) % shard_count
        while node < ends[stretch] and size < limit:
            start, end = neighbour_span(edges, shard_count, node, step)
            keys[size] = node
            node, size = node + shard_count, size + (start < end)
    return keys[:size]


@kernel
def _refuse_past_limit(size: int) -> None:
    if size > MAX_REPLY_VALUES:
        raise InvalidRequestError(_TOO_LARGE)


@kernel
def _read_runs(
    edges: Edges, shard_count: int, keys: Int32s, step_end: int, limit: int
) -> tuple[Int64s, Int32s, Int32s, Int64s, Int32s]:
    step_starts = np.zeros(len(keys) + 1, np.int64)
    starts = np.zeros(len(keys) + 1, np.int64)
    runs = room_for_runs(edges)
    for i, key in enumerate(keys):
        run_count = list_runs(edges, shard_count, key, step_end, runs)
        step_starts[i + 1], starts[i + 1] = step_starts[i] + run_count, starts[i]
        for run in range(run_count):
            starts[i + 1] += min(runs[run, END] - runs[run, START], limit)
        _refuse_past_limit(starts[i + 1] + step_starts[i + 1])

    steps = np.empty(step_starts[-1], np.int32)
    counts = np.empty(step_starts[-1], np.int32)
    neighbours = np.empty(starts[-1], np.int32)
    written = 0
    for i, key in enumerate(keys):
        for run in range(list_runs(edges, shard_count, key, step_end, runs)):
            count = runs[run, END] - runs[run, START]
            steps[step_starts[i] + run], counts[step_starts[i] + run] = runs[run, STEP], count
            copy_neighbours(edges, runs[run, START], min(count, limit), neighbours, written)
            written += min(count, limit)
    return step_starts, steps, counts, starts, neighbours


@kernel
def read_neighbours(
    edges: Edges, shard_count: int, keys: Int32s, steps: Int32s, offset: int, limit: int
) -> tuple[Int32s, Int64s, Int32s]:
    counts = np.empty(len(keys), np.int32)
    sources = np.empty(len(keys), np.int64)
    starts = np.zeros(len(keys) + 1, np.int64)
    for i, key in enumerate(keys):
        prefetch_spans(edges, shard_count, keys, steps, i)
        start, end = neighbour_span(edges, shard_count, key, steps[i])
        counts[i] = end - start
        sources[i] = start + offset
        starts[i + 1] = starts[i] + max(0, min(end - start - offset, limit))
    _refuse_past_limit(starts[-1])

    neighbours = np.empty(starts[-1], np.int32)
    for i in range(len(keys)):
        if i + 2 * AHEAD < len(keys):
            prefetch(edges.neighbours, sources[i + 2 * AHEAD])
        copy_neighbours(edges, sources[i], starts[i + 1] - starts[i], neighbours, starts[i])
    return counts, starts, neighbours


@kernel
def _test_edges(edges: Edges, shard_count: int, keys: Int32s, steps: Int32s, targets: Int32s) -> Flags:
    found = np.empty(len(keys), np.bool_)
    for i, key in enumerate(keys):
        prefetch_spans(edges, shard_count, keys, steps, i)
        start, end = neighbour_span(edges, shard_count, key, steps[i])
        start = seek_neighbour(edges, start, end, targets[i])
        found[i] = start < end and neighbour_at(edges, start) == targets[i]
    return found


@kernel
def _meet(
    edges: Edges, shard_count: int, keys: Int32s, targets: Int32s, step_end: int
) -> tuple[Int64s, Int32s, Int32s]:
    starts = np.zeros(len(keys) + 1, np.int64)
    steps = np.empty(64, np.int32)
    met = np.empty(64, np.int32)
    runs, size = room_for_runs(edges), 0
    for i, key in enumerate(keys):
        for run in range(list_runs(edges, shard_count, key, step_end, runs)):
            position, end = runs[run, START], runs[run, END]
            while size + min(end - position, len(targets)) > len(met):
                _refuse_past_limit(size)
                steps, met = np.concatenate((steps, steps)), np.concatenate((met, met))
            # Each list leaps to the other's next value, so the shorter one sets the cost.
            target = 0
            while position < end and target < len(targets):
                node = neighbour_at(edges, position)
                if node < targets[target]:
                    position = seek_neighbour(edges, position + 1, end, targets[target])
                elif node > targets[target]:
                    target = lower_bound(targets, target + 1, len(targets), node)
                else:
                    steps[size], met[size] = runs[run, STEP], node
                    size, position, target = size + 1, position + 1, target + 1
        starts[i + 1] = size
    return starts, steps[:size], met[:size]

"""Answers the plain probes of the edge tables: neighbourhoods, joins, semi-joins and scans."""

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.kernels.arrays import Flags, Int32s, Int64s, Ragged, holds, lower_bound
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
from index_server.store.adjacency.layout import Tables, neighbour_span, prefetch_spans, span
from index_server.store.handlers import answers
from index_server.store.snapshot.shard import Shard

_TOO_LARGE = f"A probe's reply would hold more than {MAX_REPLY_VALUES:,} values."


@answers(Neighbourhood)
def _neighbourhood(shard: Shard, probe: Neighbourhood) -> Surroundings:
    step_starts, steps, counts, starts, neighbours = _read_runs(
        shard.arrays(Tables), shard.count, probe.keys, probe.step_end, probe.limit
    )
    return Surroundings(Ragged(step_starts, steps), Ragged(step_starts, counts), Ragged(starts, neighbours))


@answers(Join)
def _join(shard: Shard, probe: Join) -> Joined:
    counts, starts, neighbours = _read_neighbours(
        shard.arrays(Tables), shard.count, probe.keys, probe.steps, probe.offset, probe.limit
    )
    return Joined(counts, Ragged(starts, neighbours))


@answers(HasEdge)
def _has_edge(shard: Shard, probe: HasEdge) -> Verdicts:
    return Verdicts(_test_edges(shard.arrays(Tables), shard.count, probe.keys, probe.steps, probe.targets))


@answers(SemiJoin)
def _semi_join(shard: Shard, probe: SemiJoin) -> Meetings:
    starts, steps, neighbours = _meet(
        shard.arrays(Tables), shard.count, probe.keys, probe.targets, probe.step_end
    )
    return Meetings(Ragged(starts, steps), Ragged(starts, neighbours))


@answers(Scan)
def _scan(shard: Shard, probe: Scan) -> Keys:
    tables = shard.arrays(Tables)
    start, end = tables.key_starts[probe.step : probe.step + 2].tolist()
    start += int(tables.keys[start:end].searchsorted(np.int32(probe.start)))
    return Keys(tables.keys[start : min(end, start + probe.limit)].copy())


@kernel
def _refuse_past_limit(size: int) -> None:
    if size > MAX_REPLY_VALUES:
        raise InvalidRequestError(_TOO_LARGE)


@kernel
def _read_runs(
    tables: Tables, shard_count: int, keys: Int32s, step_end: int, limit: int
) -> tuple[Int64s, Int32s, Int32s, Int64s, Int32s]:
    step_starts = np.zeros(len(keys) + 1, np.int64)
    starts = np.zeros(len(keys) + 1, np.int64)
    for i, key in enumerate(keys):
        first_run, end_run = span(tables.node_starts, key // shard_count)
        end_run = lower_bound(tables.run_steps, first_run, end_run, step_end)
        step_starts[i + 1] = step_starts[i] + end_run - first_run
        starts[i + 1] = starts[i]
        for run in range(first_run, end_run):
            start, end = span(tables.run_starts, run)
            starts[i + 1] += min(end - start, limit)
        _refuse_past_limit(starts[i + 1] + step_starts[i + 1])

    steps = np.empty(step_starts[-1], np.int32)
    counts = np.empty(step_starts[-1], np.int32)
    neighbours = np.empty(starts[-1], np.int32)
    written = 0
    for i, key in enumerate(keys):
        first_run, _ = span(tables.node_starts, key // shard_count)
        for j in range(step_starts[i], step_starts[i + 1]):
            run = first_run + j - step_starts[i]
            start, end = span(tables.run_starts, run)
            steps[j] = tables.run_steps[run]
            counts[j] = end - start
            for position in range(start, start + min(end - start, limit)):
                neighbours[written] = tables.neighbours[position]
                written += 1
    return step_starts, steps, counts, starts, neighbours


@kernel
def _read_neighbours(
    tables: Tables, shard_count: int, keys: Int32s, steps: Int32s, offset: int, limit: int
) -> tuple[Int32s, Int64s, Int32s]:
    counts = np.empty(len(keys), np.int32)
    sources = np.empty(len(keys), np.int64)
    starts = np.zeros(len(keys) + 1, np.int64)
    for i, key in enumerate(keys):
        prefetch_spans(tables, shard_count, keys, steps, i)
        start, end = neighbour_span(tables, shard_count, key, steps[i])
        counts[i] = end - start
        sources[i] = start + offset
        starts[i + 1] = starts[i] + max(0, min(end - start - offset, limit))
    _refuse_past_limit(starts[-1])

    neighbours = np.empty(starts[-1], np.int32)
    for i in range(len(keys)):
        if i + 2 * AHEAD < len(keys):
            prefetch(tables.neighbours, sources[i + 2 * AHEAD])
        for j in range(starts[i + 1] - starts[i]):
            neighbours[starts[i] + j] = tables.neighbours[sources[i] + j]
    return counts, starts, neighbours


@kernel
def _test_edges(tables: Tables, shard_count: int, keys: Int32s, steps: Int32s, targets: Int32s) -> Flags:
    found = np.empty(len(keys), np.bool_)
    for i, key in enumerate(keys):
        prefetch_spans(tables, shard_count, keys, steps, i)
        start, end = neighbour_span(tables, shard_count, key, steps[i])
        found[i] = holds(tables.neighbours, start, end, targets[i])
    return found


@kernel
def _meet(
    tables: Tables, shard_count: int, keys: Int32s, targets: Int32s, step_end: int
) -> tuple[Int64s, Int32s, Int32s]:
    starts = np.zeros(len(keys) + 1, np.int64)
    steps = np.empty(64, np.int32)
    met = np.empty(64, np.int32)
    size = 0
    for i, key in enumerate(keys):
        first_run, end_run = span(tables.node_starts, key // shard_count)
        for run in range(first_run, lower_bound(tables.run_steps, first_run, end_run, step_end)):
            position, end = span(tables.run_starts, run)
            while size + min(end - position, len(targets)) > len(met):
                _refuse_past_limit(size)
                steps, met = np.concatenate((steps, steps)), np.concatenate((met, met))
            # Each list leaps to the other's next value, so the shorter one sets the cost.
            target = 0
            while position < end and target < len(targets):
                if tables.neighbours[position] < targets[target]:
                    position = lower_bound(tables.neighbours, position + 1, end, targets[target])
                elif tables.neighbours[position] > targets[target]:
                    target = lower_bound(targets, target + 1, len(targets), tables.neighbours[position])
                else:
                    steps[size], met[size] = tables.run_steps[run], targets[target]
                    size, position, target = size + 1, position + 1, target + 1
        starts[i + 1] = size
    return starts, steps[:size], met[:size]

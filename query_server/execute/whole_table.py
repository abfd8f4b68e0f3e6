"""Runs a query to its end: every row, in order."""

from collections.abc import Iterator

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, join_fields, sum_by
from gqbe_common.probes.values import ReadCodes
from gqbe_common.values import ValueType
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask
from query_server.execute.conditions import as_mask, check_matches
from query_server.execute.joins import read_join
from query_server.execute.listing import count_from_places, list_matches
from query_server.execute.postings import Seeds
from query_server.execute.rows import Rows, are_excluded, group_by, order_of
from query_server.execute.scoring import score_places
from query_server.execute.starting import cheapest_start, lone_values
from query_server.execute.totals import take_totals
from query_server.query import node_sets
from query_server.query.core import ENTITY, Core
from query_server.query.kinds import kind_named
from query_server.query.model import UNBOUND, Condition, Query

BATCH_MATCHES = 1 << 18
_SOME_MATCHES = 1 << 14
"""How many to keep of a batch when not all can be had."""


def whole_table(reader: GraphReader, query: Query) -> Rows:
    """The rows that meet the required conditions, in the order of their cells."""
    on_totals = [each for each in query.conditions if query.tests_total(each)]
    picking = query._replace(
        conditions=tuple(each for each in query.conditions if each.required and each not in on_totals)
    )
    matches, multiples = _all_matches(reader, picking)
    keys = query.key_variables()
    if query.has_totals:
        rows, _ = reader.run(take_totals(reader.info, query, matches, multiples))
    elif _tell_matches_apart(reader.info, query.core, keys, matches):
        rows = Rows(matches, {})
    else:
        rows = Rows(matches, {}).take(group_by(matches, keys)[0])

    wanted = [_has_any(rows.matches, keys)] if UNBOUND in rows.matches[:, keys[0]] else []
    wanted += [~are_excluded(query, rows.matches)] if query.excluded else []
    wanted += [reader.run(check_total(reader.info, query, rows, each)) for each in on_totals if each.required]
    if wanted:
        rows = rows.take(np.logical_and.reduce(wanted))
    return rows.take(order_of([rows.matches[:, key] for key in keys]))


def check_total(info: GraphInfo, query: Query, rows: Rows, condition: Condition) -> Rounds[Flags]:
    """Which rows meet a condition on their total."""
    column, pattern = condition.variable, condition.pattern
    if query.total_type(info, column) == ValueType.DATE:
        met = node_sets.holds(pattern.passing(info.node_count), rows.matches[:, column])
    else:
        totals = yield from total_codes(rows, column)
        distinct, places = np.unique(totals, return_inverse=True)
        tests = [(kind_named(test.kind), test) for test in pattern.tests]
        passes = [all(kind.accepts_total(test, total) for kind, test in tests) for total in distinct.tolist()]
        met = np.array(passes, np.bool_)[places] & ~np.isnan(totals)
    return ~met if condition.negated else met


def total_codes(rows: Rows, column: int) -> Rounds[Floats]:
    if column in rows.totals:
        return rows.totals[column]
    nodes = rows.matches[:, column]
    return np.where(nodes == UNBOUND, np.nan, (yield from ask(ReadCodes(np.maximum(nodes, 0)))).codes)


def _has_any(matches: Int32s, variables: list[int]) -> Flags:
    flags: Flags = np.logical_or.reduce([matches[:, variable] != UNBOUND for variable in variables])
    return flags


def _tell_matches_apart(info: GraphInfo, core: Core, keys: list[int], matches: Int32s) -> bool:
    """Whether no two matches agree at the keys, as from those the steps to the rest lead to one node each."""
    known = [
        key for key in dict.fromkeys(keys) if core.labels[key] == ENTITY or UNBOUND not in matches[:, key]
    ]
    for source in known:
        for _, step, target in core.hops_from[source]:
            if target not in known and info.label_edges[step >> 1] == info.step_keys[step]:
                known.append(target)
    return {*known, *keys} >= set(core.variables)


def _all_matches(reader: GraphReader, query: Query) -> tuple[Int32s, Floats]:
    """With how many each stands for. When room runs short, one stays of those that agree in the columns."""
    core = query.core
    needed = sorted({v for v, shows in query.columns if shows != "count" or core.labels[v] != ENTITY})
    parts: list[tuple[Int32s, Floats]] = []

    def joined() -> tuple[Int32s, Floats]:
        if len(parts) == 1:
            return parts[0]
        matches, multiples = join_fields([(np.empty((0, core.width), np.int32), np.empty(0)), *parts])
        return matches, multiples

    room, held, merged = reader.room(4 * core.width), 0, 0
    for batch in _batches(reader, query):
        parts.append((batch, np.ones(len(batch))))
        held += len(batch)
        if held > max(room, merged + BATCH_MATCHES) and reader.seconds_left() > 0:
            matches, multiples = joined()
            firsts, groups = group_by(matches, needed)
            parts[:] = [(matches.take(firsts, axis=0), sum_by(groups, multiples, len(firsts)))]
            held = merged = len(firsts)
            if merged > room:
                reader.ran_out_of_room()
                break
    if reader.seconds_left() <= 0 and not reader.exact:
        # Rows are missing anyway, and there is no time to sort many.
        parts[:] = [(matches[:_SOME_MATCHES], multiples[:_SOME_MATCHES]) for matches, multiples in parts]
    return joined()


def _batches(reader: GraphReader, query: Query) -> Iterator[Int32s]:
    """All matches that meet the conditions, each once."""
    optional = _optional_values(query)
    some = [hop.target for hop in lone_values(query, optional)]
    bounds_above = any(each.at_most is not None for each in query.conditions)
    start = reader.run(cheapest_start(reader, query, optional))
    count = usual_count = max(1, int(BATCH_MATCHES / start.rows_per_node))
    while start.taken < start.size and not reader.out_of_time():
        pending = [reader.run(start.take_seeds(reader, query.core, count))]
        while pending and not reader.out_of_time():
            seeds = pending.pop()
            matches, complete = reader.run(matches_from(reader, query, start.variable, seeds, optional))
            if not complete and len(seeds.nodes) > 1:
                pending += map(Seeds, np.array_split(seeds.nodes, min(4, len(seeds.nodes))))
                count = min(count, len(pending[-1].nodes))
                continue
            if bounds_above and not reader.exact:
                return  # Neighbours that were not read would count as missing.
            yield matches[_has_any(matches, some)] if some and UNBOUND in matches[:, some[0]] else matches
            if not complete:
                reader.ran_out_of_room()
                return
        # Hubs come first, so the batches that they made small can grow again.
        count = min(2 * count, usual_count)


def _optional_values(query: Query) -> set[int]:
    """The variables that a match may lack: in a whole table, the values that no condition tests."""
    tested = {variable for each in query.conditions for variable in (each.variable, each.other)}
    values = {variable for variable, label in enumerate(query.core.labels) if label != ENTITY}
    return set() if query.limit else values - tested


def matches_from(
    reader: GraphReader, query: Query, variable: int, seeds: Seeds, optional: set[int]
) -> Rounds[tuple[Int32s, bool]]:
    """The matches that have a seed at the variable and meet all conditions, and whether all fitted.

    If they did not, ask again with fewer seeds. A single seed gives some of its matches.
    """
    core, room = query.core, reader.room(4 * query.core.width)
    join = yield from read_join(reader, core, variable, seeds, 2 * room // core.width, optional)
    points, _ = yield from score_places(reader, join, query.conditions)
    counts = count_from_places(join, points >= 0)
    count = counts[join.spans[variable]].sum()
    if len(seeds.nodes) > 1 and count > min(room, 2 * BATCH_MATCHES):
        return np.empty((0, core.width), np.int32), False
    if count <= room:
        reader.charge(4 * core.width * int(count))
        matches, dropped = list_matches(join, counts > 0), -1
    else:
        places, dropped = join.best(reader, points, 0, min(room, _SOME_MATCHES))
        matches = join.nodes[places]
    if between := [(bit, each) for bit, each in enumerate(query.conditions) if each.other != UNBOUND]:
        masks = yield from check_matches(reader, matches, between, 1)
        matches = matches[masks[:, 0] == as_mask([bit for bit, _ in between], 1)[0]]
    return matches, join.complete and dropped < 0

"""Takes a query's totals over the matches that agree in its other columns."""

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, sum_by
from gqbe_common.kernels.compiling import kernel
from gqbe_common.kernels.hash_table import group_rows, number_keys
from gqbe_common.probes.values import ReadCodes
from gqbe_common.values import ValueType
from query_server.cluster.rounds import Rounds, ask, together
from query_server.execute.match.rows import Rows, group_by
from query_server.query import node_sets
from query_server.query.kinds import kind_named
from query_server.query.model import UNBOUND, Condition, Query


def take_totals(info: GraphInfo, query: Query, matches: Int32s) -> Rounds[tuple[Rows, Int32s]]:
    """A row for each group, and each match's group."""
    firsts, groups = group_by(matches, query.key_variables())
    columns = {position: column for position, column in enumerate(query.columns) if column.is_total}
    searches = []
    for position, (variable, shows) in columns.items():
        nodes, own = matches[:, variable].copy(), groups
        if query.repeats_records(position):
            records = np.column_stack((groups, matches[:, query.chain(position)])).astype(np.int32, order="C")
            once = group_rows(records, records.shape[1])[0]
            nodes, own = nodes[once], groups[once]
        searches.append(_total(info, shows, query.core.labels[variable], nodes, own, len(firsts)))
    rows = Rows(matches, {}).take(firsts)
    for (position, column), totals in zip(columns.items(), (yield from together(searches)), strict=True):
        if column.shows in ("least", "greatest"):
            rows.matches[:, position] = totals
        else:
            rows.totals[position] = (
                np.nan_to_num(totals) if query.shows_zero and column.shows == "sum" else totals
            )
    return rows, groups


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


def _total(
    info: GraphInfo, shows: str, label: int, nodes: Int32s, groups: Int32s, count: int
) -> Rounds[Floats | Int32s]:
    """One total of the nodes in each group. A least or a greatest one is a node."""
    known = nodes != UNBOUND
    if shows == "count":
        return sum_by(groups, known, count)
    if shows == "distinct_count":
        firsts, _ = group_rows(np.stack((groups, nodes), axis=1), 2)
        return sum_by(groups[firsts], known[firsts], count)
    if info.value_types[label] != ValueType.TEXT:
        known &= nodes < info.typed_ends[label]
    if not known.all():
        nodes, groups = nodes[known], groups[known]
    if shows in ("least", "greatest"):
        extremes = np.full(count, UNBOUND, np.int32)
        extremes[groups] = nodes
        (np.minimum if shows == "least" else np.maximum).at(extremes, groups, nodes)
        return extremes
    distinct, places = number_keys(nodes)
    codes = (yield from ask(ReadCodes(distinct))).codes
    counts = np.bincount(groups, minlength=count)
    sums = np.where(counts > 0, _add_up(codes.take(places), groups, count), np.nan)
    return sums if shows == "sum" else sums / np.maximum(counts, 1)


@kernel
def _add_up(numbers: Floats, groups: Int32s, count: int) -> Floats:
    """Neumaier's compensated sums, so that the order of the numbers hardly matters."""
    sums, lost = np.zeros(count), np.zeros(count)
    for i, group in enumerate(groups):
        before, number = sums[group], numbers[i]
        sums[group] += number
        larger, smaller = (before, number) if abs(before) >= abs(number) else (number, before)
        lost[group] += larger - sums[group] + smaller
    return sums + lost

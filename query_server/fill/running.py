"""Runs a query from the nodes of its first column."""

from collections.abc import Iterable, Sequence

import numpy as np

from gqbe_common.kernels.arrays import Int32s, int32s
from gqbe_common.probes.names import ReadFacts
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask
from query_server.execute.match.postings import Seeds
from query_server.execute.match.rows import Rows, group_by
from query_server.execute.match.totals import take_totals
from query_server.fill.listing import matches_from
from query_server.query.core import ENTITY
from query_server.query.model import UNBOUND, Query
from query_server.resolve.entities import read_facts


def rows_from(reader: GraphReader, query: Query, nodes: Iterable[int]) -> Rounds[Rows]:
    """The distinct rows that start with these nodes. Those of a value's several owners stay apart."""
    has_total = query.columns[1].is_total
    seeds = int32s(sorted(nodes))
    matches = yield from _matches(reader, query, seeds, must_be_whole=has_total)
    if not has_total:
        variables = sorted({*query.key_variables(), query.core.owner(0)})
        return Rows(matches[group_by(matches, variables)[0]], {})
    if query.columns[1].shows in ("count", "distinct_count"):
        matches = np.concatenate((matches, (yield from _with_nothing(reader, query, seeds, matches))))
    rows, _ = yield from take_totals(reader.info, query, matches)
    return rows.take(~np.isnan(rows.totals[1]) if rows.totals else rows.matches[:, 1] != UNBOUND)


def positions_by(rows: Rows, variables: Sequence[int]) -> dict[tuple[int, ...], Int32s]:
    """The positions of the rows that have each combination of nodes at some variables, in order."""
    firsts, groups = group_by(rows.matches, variables)
    order, ends = int32s(np.argsort(groups, kind="stable")), np.bincount(groups).cumsum().tolist()
    keys = map(tuple, rows.matches[firsts][:, list(variables)].tolist())
    return {key: order[start:end] for key, start, end in zip(keys, [0, *ends], ends, strict=False)}


def _with_nothing(reader: GraphReader, query: Query, seeds: Int32s, matches: Int32s) -> Rounds[Int32s]:
    """An empty match for each entity of the right type that has none, so that its count is 0."""
    wanted, lacking = (
        reader.info.step_types[query.core.hops_from[0][0].step],
        np.setdiff1d(seeds, matches[:, 0]),
    )
    if not (wanted and len(lacking) and reader.exact and query.core.labels[0] == ENTITY):
        return matches[:0]
    facts = yield from ask(ReadFacts(lacking, ["type"], []))
    fitting = [any(fact.text == wanted for fact in read_facts(facts, each)) for each in range(len(lacking))]
    empty = np.full((sum(fitting), query.core.width), UNBOUND, np.int32)
    empty[:, 0] = lacking[fitting]
    return empty


def _matches(reader: GraphReader, query: Query, seeds: Int32s, must_be_whole: bool) -> Rounds[Int32s]:
    """Seeds whose matches do not fit together are taken in parts."""
    parts, pending, held = [np.empty((0, query.core.width), np.int32)], [seeds] * bool(len(seeds)), 0
    while pending and not reader.out_of_time() and not reader.out_of_room(held):
        seeds = pending.pop()
        matches, is_whole = yield from matches_from(reader, query.core, Seeds(seeds))
        if not is_whole and len(seeds) > 1:
            pending += np.array_split(seeds, min(4, len(seeds)))
            continue
        if not is_whole:
            reader.ran_out_of_room()
        if is_whole or not must_be_whole:
            parts.append(matches)
            held += len(matches)
    return np.concatenate(parts)

"""The rows of a shape, among which conditions pick: all, or else a sample and those that matter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import SAMPLE_SIZE
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s, int32s
from gqbe_common.kernels.hash_table import group_rows
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.execute.match.conditions import as_mask, check_matches
from query_server.execute.match.joins import read_join
from query_server.execute.match.postings import Postings, Seeds, open_postings, scan
from query_server.execute.match.rows import Rows
from query_server.execute.match.totals import check_total, take_totals
from query_server.infer.readings import Cell
from query_server.query import node_sets
from query_server.query.model import UNBOUND, Condition, Query

CENSUS_MATCHES = 40_000
"""Up to here, all matches are read."""
SAMPLE_MATCHES = 4_000
_MOST_MATCHES = 120_000
_RARE_MATCHES = 3_000
_ALL_RARE_MATCHES = 20_000
_LONGEST_SAMPLED_LIST = 500_000

GivenRow = Sequence[Cell]


class Drawn(NamedTuple):
    matches: Int32s
    multiple: float = 1.0
    """How many nodes of the scan each one that was read stands for."""
    thinning: float = 1.0
    """How many of their matches each one that was kept stands for."""


@dataclass(slots=True)
class Candidates:
    query: Query
    matches: Int32s
    """Those of one row lie together."""
    starts: Int64s
    """Where each row's matches start, and the end."""
    rows: Rows
    weights: Floats
    """How many rows of the whole graph each row stands for."""
    is_drawn: Flags
    """For each row, whether the census or the sample has it."""
    given: list[Int64s]
    """For each given row, the rows that it may be."""
    drawn: Drawn

    @property
    def is_census(self) -> bool:
        return self.drawn.multiple * self.drawn.thinning == 1


def survey(reader: GraphReader, query: Query, given: Sequence[GivenRow]) -> Rounds[Candidates]:
    """The query's own conditions hold of all candidates."""
    drawn = yield from _draw(reader, query)
    more = [] if drawn.multiple * drawn.thinning == 1 else [(yield from matches_of(reader, query, given))]
    return (yield from _arrange(reader, query, given, drawn, more))


def with_rare_rows(
    reader: GraphReader, found: Candidates, given: Sequence[GivenRow], conditions: Sequence[Condition]
) -> Rounds[tuple[Candidates, list[int]]]:
    """Adds the rows of the first few conditions, which a sample would miss, and gives their positions."""
    query, core = found.query, found.query.core
    most = [_RARE_MATCHES / core.rows_per_node(each.variable) for each in conditions]
    lists = yield from together(
        [open_postings(reader, core, *each) for each in zip(conditions, most, strict=True)]
    )
    chosen, cost = {}, 0.0
    for position, postings in enumerate(lists):
        if postings and postings.cost <= _RARE_MATCHES and cost + postings.cost <= _ALL_RARE_MATCHES:
            chosen[position], cost = postings, cost + postings.cost
    if not chosen:
        return found, []
    grown = yield from together(
        [_read_list(reader, query, each, 4 * _RARE_MATCHES) for each in chosen.values()]
    )
    whole = {
        position: matches
        for position, (matches, multiple, thinning) in zip(chosen, grown, strict=True)
        if multiple * thinning == 1
    }
    more = [found.matches, *whole.values()]
    if query.has_totals:
        # A total needs every match of its row.
        seeds = node_sets.distinct(np.concatenate([matches[:, _anchor(query)] for matches in more]))
        regrown = yield from _grow(reader, query, _anchor(query), Seeds(seeds), _MOST_MATCHES)
        if regrown.multiple * regrown.thinning > 1:
            return found, []
        more = [regrown.matches]
    return (yield from _arrange(reader, query, given, found.drawn, more)), list(whole)


def matches_of(reader: GraphReader, query: Query, given: Sequence[GivenRow]) -> Rounds[Int32s]:
    """The matches that may be one of the given rows."""
    anchor = _anchor(query)
    column = next(position for position, (variable, _) in enumerate(query.columns) if variable == anchor)
    seeds = int32s(sorted({node for row in given for node in row[column].nodes(query.core.labels[anchor])}))
    core, room = query.core, reader.room(4 * query.core.width)
    if not query.has_totals:
        room = min(room, _MOST_MATCHES)
    join = yield from read_join(reader, core, anchor, Seeds(seeds), 4 * room)
    # Nodes that no given row has at a column are passed over before they multiply.
    points = np.zeros(len(join.nodes), np.int64)
    for position, (variable, _) in enumerate(query.columns):
        if not query.columns[position].is_total:
            allowed = [node for row in given for node in row[position].nodes(core.labels[variable])]
            points[join.spans[variable]] -= ~np.isin(join.nodes[join.spans[variable]], allowed)
    return (yield from _meeting_conditions(reader, query, join.nodes[join.best(reader, points, 0, room)[0]]))


def locate(query: Query, rows: Rows, row: GivenRow, with_totals: bool = True) -> Int64s:
    """The positions of the rows whose cells a given row may mean."""
    picks = None
    for position, (cell, (variable, _)) in enumerate(zip(row, query.columns, strict=True)):
        is_total = query.columns[position].is_total
        if is_total and not with_totals:
            continue
        own = rows.totals.get(position, rows.matches[:, position if is_total else variable])
        own = own if picks is None else own[picks]
        fits = np.zeros(len(own), np.bool_)
        if position in rows.totals:
            for span in cell.spans:
                fits |= (span.rounded_low <= own) & (own < span.rounded_high)
        elif len(nodes := cell.nodes(query.core.labels[variable])) == 1:
            fits = own == nodes[0]
        else:
            fits = np.isin(own, nodes)
        picks = np.flatnonzero(fits) if picks is None else picks[np.flatnonzero(fits)]
    assert picks is not None
    return picks


def _anchor(query: Query) -> int:
    """The variable that tells most rows apart. All matches of a row have one node there."""
    return max(query.key_variables(), key=query.core.populations.__getitem__)


def _draw(reader: GraphReader, query: Query) -> Rounds[Drawn]:
    core = query.core
    start: Postings = scan(core, _anchor(query))
    if start.cost > SAMPLE_MATCHES:
        picking = [each for each in query.conditions if not query.tests_total(each)]
        lists = yield from together(
            [open_postings(reader, core, each, _LONGEST_SAMPLED_LIST) for each in picking]
        )
        is_whole = not query.has_totals
        usable = [
            each
            for each in lists
            if each
            and (each.cost <= CENSUS_MATCHES or (is_whole and core.owner(start.variable) == each.variable))
        ]
        start = min([start, *usable], key=lambda each: each.cost)
    if start.cost <= CENSUS_MATCHES or start.size <= 64:
        return (yield from _read_list(reader, query, start, _MOST_MATCHES))
    count = min(start.size, SAMPLE_SIZE, max(32, int(SAMPLE_MATCHES / start.rows_per_node)))
    seeds = yield from start.sample(reader, core, count, _LONGEST_SAMPLED_LIST)
    drawn = yield from _grow(reader, query, start.variable, seeds, CENSUS_MATCHES)
    return drawn._replace(multiple=drawn.multiple * start.size / count)


def _read_list(reader: GraphReader, query: Query, postings: Postings, most: int) -> Rounds[Drawn]:
    seeds = yield from postings.take_seeds(reader, query.core, postings.size)
    return (yield from _grow(reader, query, postings.variable, seeds, most))


def _grow(reader: GraphReader, query: Query, variable: int, seeds: Seeds, most: int) -> Rounds[Drawn]:
    """A total needs every match of its row, so there the seeds are thinned out and not their matches."""
    most, multiple = min(most, reader.room(4 * query.core.width)), 1.0
    while True:
        join = yield from read_join(reader, query.core, variable, seeds, 4 * most)
        matches, thinning = join.sample(most)
        thinning *= 1 if join.complete else 2
        if thinning == 1 or len(seeds.nodes) < 2 or not query.has_totals:
            return Drawn((yield from _meeting_conditions(reader, query, matches)), multiple, thinning)
        # Half a stride in, since the first seeds are the hubs.
        stride = min(len(seeds.nodes), math.ceil(thinning))
        kept = seeds.nodes[stride // 2 :: stride].copy()
        seeds, multiple = Seeds(kept), multiple * len(seeds.nodes) / len(kept)


def _meeting_conditions(reader: GraphReader, query: Query, matches: Int32s) -> Rounds[Int32s]:
    if not (picking := [each for each in query.conditions if not query.tests_total(each)]):
        return matches
    if query.core.optional:
        matches = matches[(matches[:, sorted(query.tested_variables())] != UNBOUND).all(axis=1)]
    masks = yield from check_matches(reader, matches, list(enumerate(picking)), 1)
    return matches.compress(masks[:, 0] == as_mask(range(len(picking)), 1)[0], axis=0)


def _are_full(query: Query, rows: Rows) -> Flags:
    """Nobody can give a row with an empty cell, nor answer a question about one."""
    are_full = np.ones(len(rows.matches), np.bool_)
    for position, column in enumerate(query.columns):
        if position in rows.totals:
            are_full &= ~np.isnan(rows.totals[position])
        elif column.is_total:
            are_full &= rows.matches[:, position] != UNBOUND
    return are_full


def _arrange(
    reader: GraphReader, query: Query, given: Sequence[GivenRow], drawn: Drawn, more: Sequence[Int32s]
) -> Rounds[Candidates]:
    matches = drawn.matches
    if more:
        matches = np.concatenate((matches, *more))
        matches = matches[group_rows(matches, matches.shape[1])[0]]
    rows, groups = yield from take_totals(reader.info, query, matches)
    seen = np.bincount(groups[: len(drawn.matches)], minlength=len(rows.matches))
    wanted = _are_full(query, rows)
    for condition in filter(query.tests_total, query.conditions):
        wanted &= yield from check_total(reader.info, query, rows, condition)
    if not wanted.all():
        matches, groups = matches[wanted[groups]], (wanted.cumsum() - 1)[groups[wanted[groups]]]
        rows, seen = rows.take(wanted), seen[wanted]
    if len(rows.matches) < len(matches):
        matches = matches[np.argsort(groups, kind="stable")]
    starts = np.append(0, np.bincount(groups, minlength=len(seen)).cumsum())
    # A row that thinning left several matches of would hardly have been missed.
    weights = np.where(seen > 0, drawn.multiple * np.where(seen == 1, drawn.thinning, 1), 0.0)
    located = [locate(query, rows, row) for row in given]
    for picks in located:
        weights[picks] = 1
    return Candidates(query, matches, starts, rows, weights, seen > 0, located, drawn)

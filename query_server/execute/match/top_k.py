"""The exact top k, from as few candidates as the weights allow.

A candidate that has not been seen is in none of the lists read so far, so it scores at most the weights of
the others. The search reads further lists until that bound falls below the kth answer. Ties go to the row
whose anchor is best known, and every list is in that order, so a tie does not need a list's whole length.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Int32s, Int64s, UInt64s, join_fields
from query_server.cluster.reader import CELL_BYTES, GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.execute.match.conditions import check_matches
from query_server.execute.match.framing import all_matches
from query_server.execute.match.joins import ANCHOR_BITS, NEVER, rank_key, read_join
from query_server.execute.match.postings import Postings, Seeds, open_postings, scan
from query_server.execute.match.rows import Rows, are_excluded, group_by
from query_server.execute.match.scoring import score_masks, score_places
from query_server.execute.match.totals import check_total, take_totals
from query_server.execute.ordering import order_of
from query_server.query import node_sets
from query_server.query.model import CORE_WEIGHT, POINTS_PER_WEIGHT, UNBOUND, Query
from query_server.schema.catalog import Catalog

FIRST_BATCH_ROWS = 2_048
_BATCH_GROWTH = 4
_LARGEST_BATCH_ROWS = 1 << 19
FIRST_BEAM = 8_192
_LONGEST_MADE_LIST = 100_000


class Seen(NamedTuple):
    """What has been read for a query already, as inference leaves it."""

    matches: Int32s
    """Distinct rows, none of them excluded."""
    masks: UInt64s
    scan: Postings
    lists: Sequence[Postings | None]
    """For each condition, what may meet it, read as far as `matches`. Empty if the scan is at its end."""


class _Best(NamedTuple):
    matches: Int32s
    masks: UInt64s
    points: Int64s


def top_k(reader: GraphReader, query: Query, seen: Seen | None = None) -> Rows:
    if query.has_totals:
        return _rank_totals(reader, query)
    core, k = query.core, query.limit
    matches, masks, whole, lists = seen or _nothing_seen(reader, query)
    bounds = _Bounds(
        whole, [(each.points, each.required, own) for each, own in zip(query.conditions, lists, strict=False)]
    )
    best, batch_rows = _select(query, matches, masks), max(FIRST_BATCH_ROWS, 2 * k)
    while True:
        threshold, last_anchor = _floor(query), None
        if len(best.points) == k:
            threshold, last_anchor = int(best.points[-1]), int(best.matches[-1, core.anchor])
        if bounds.settle(threshold, last_anchor) or not reader.exact or reader.out_of_time():
            return _scored(reader, query, Rows(best.matches, {}), best.masks, best.points)
        parts = bounds.next_parts(threshold, batch_rows)
        taken = reader.run(together([postings.take_seeds(reader, core, count) for postings, count in parts]))
        by_variable: dict[int, list[Seeds]] = {}
        for (postings, _), seeds in zip(parts, taken, strict=True):
            by_variable.setdefault(postings.variable, []).append(seeds)
        found = [
            _improve(reader, query, best, variable, _joined(own)) for variable, own in by_variable.items()
        ]
        best = _best_of(query, reader.run(together(found)))
        batch_rows = min(batch_rows * _BATCH_GROWTH, _LARGEST_BATCH_ROWS)


def _nothing_seen(reader: GraphReader, query: Query) -> Seen:
    core = query.core
    lists = reader.run(
        together([open_postings(reader, core, each, _LONGEST_MADE_LIST) for each in query.conditions])
    )
    return Seen(np.empty((0, core.width), np.int32), np.empty(0, np.uint64), scan(core, core.anchor), lists)


def _floor(query: Query) -> int:
    """With no core, an entity that meets no condition has nothing to do with the query."""
    return int(not query.core.paths and not any(each.required for each in query.conditions))


def _joined(all_seeds: list[Seeds]) -> Seeds:
    return (
        Seeds(node_sets.distinct(np.concatenate([each.nodes for each in all_seeds])))
        if all_seeds[1:]
        else all_seeds[0]
    )


def _best_of(query: Query, bests: Sequence[_Best]) -> _Best:
    return (
        _select(query, *_distinct(query, *join_fields(each[:2] for each in bests))) if bests[1:] else bests[0]
    )


def _improve(reader: GraphReader, query: Query, best: _Best, variable: int, seeds: Seeds) -> Rounds[_Best]:
    """The best of the rows so far and of the matches that have a seed at the variable."""
    core, conditions, room = query.core, query.conditions, reader.room(4 * query.core.width + 24)
    join = yield from read_join(reader, core, variable, seeds, reader.room(8) // max(1, core.width - 1))
    if not join.complete and len(seeds.nodes) > 1:
        for part in np.array_split(seeds.nodes, 2):
            if not reader.out_of_time():
                best = yield from _improve(reader, query, best, variable, Seeds(part))
        return best
    points, place_masks = yield from score_places(reader, join, conditions)
    between = [(bit, each) for bit, each in enumerate(conditions) if each.other != UNBOUND]
    # What only a whole match can meet is taken as met until the match is known.
    points[join.spans[variable]] += sum(each.points for _, each in between)
    beam = min(room, max(FIRST_BEAM, 2 * (query.limit + len(query.excluded))))
    while True:
        floor = int(best.points[-1]) if len(best.points) == query.limit else _floor(query)
        places, dropped = join.best(reader, points, floor, beam)
        matches = join.nodes[places]
        wanted = ~are_excluded(query, matches)
        matches, masks = matches[wanted], np.bitwise_or.reduce(place_masks[places[wanted]], axis=1)
        if between:
            masks |= (yield from check_matches(reader, matches, between, 1)).ravel()
        best = _select(
            query,
            *_distinct(query, np.concatenate((best.matches, matches)), np.concatenate((best.masks, masks))),
        )
        last = (
            rank_key(best.points[-1:], best.matches[-1:, core.anchor])
            if len(best.points) == query.limit
            else [-1]
        )
        if dropped < 0 or dropped < last[0] or beam >= room or not reader.exact:
            if not join.complete or dropped >= max(last[0], 0):
                reader.ran_out_of_room()
            return best
        beam = min(room, 8 * beam)


def _distinct(query: Query, matches: Int32s, masks: UInt64s) -> tuple[Int32s, UInt64s]:
    """For each row, its match with the most points and then with the best-known nodes."""
    firsts, groups = group_by(matches, query.key_variables())
    if any(max(each.variable, each.other) >= query.core.columns for each in query.conditions):
        points, most = score_masks(masks, query.conditions), np.full(len(firsts), NEVER)
        np.maximum.at(most, groups, points)
        matches, masks = matches[points == most[groups]], masks[points == most[groups]]
        firsts, _ = group_by(matches, query.key_variables())
    return matches[firsts], masks[firsts]


def _select(query: Query, matches: Int32s, masks: UInt64s) -> _Best:
    """The best k rows that reach the floor, in order."""
    points, k = score_masks(masks, query.conditions), query.limit
    keys = rank_key(np.maximum(points, -1), matches[:, query.core.anchor])
    least = int(np.partition(keys, -k)[-k]) if len(keys) > k else 0
    picks = np.flatnonzero(keys >= max(least, _floor(query) << ANCHOR_BITS))
    picks = picks[np.lexsort((*matches[picks, : query.core.columns].T[::-1], -keys[picks]))[:k]]
    return _Best(matches[picks], masks[picks], points[picks])


def _rank_totals(reader: GraphReader, query: Query) -> Rows:
    """A total needs all of its matches, so the whole table is made. A row scores as its best-known match."""
    matches = all_matches(Catalog(reader), query)
    rows, _ = reader.run(take_totals(reader.info, query, matches))
    rows = rows.take(order_of([rows.matches[:, key] for key in query.key_variables()]))
    numbered = list(enumerate(query.conditions))
    others = [(bit, each) for bit, each in numbered if not query.tests_total(each)]
    # Where a least or a greatest value is missing an entity stands in, since none meets a value's condition.
    masks = reader.run(check_matches(reader, np.maximum(rows.matches, 0), others, 1)).ravel()
    for bit, condition in numbered:
        if query.tests_total(condition):
            masks |= reader.run(check_total(reader.info, query, rows, condition)).astype(
                np.uint64
            ) << np.uint64(bit)
    points = score_masks(masks, query.conditions, [bit for bit, each in numbered if query.tests_total(each)])
    picks = np.argsort(-points, kind="stable")[: min(query.limit, np.count_nonzero(points >= 0))]
    return _scored(reader, query, rows.take(picks), masks[picks], points[picks])


def _scored(reader: GraphReader, query: Query, rows: Rows, masks: UInt64s, points: Int64s) -> Rows:
    reader.charge(CELL_BYTES * len(points) * len(query.columns))
    scores = (points / POINTS_PER_WEIGHT + CORE_WEIGHT * len(query.core.paths)).round(4)
    return rows._replace(scores=scores, masks=masks)


class _Bounds(NamedTuple):
    scan: Postings
    lists: list[tuple[int, bool, Postings | None]]
    """For each condition: its points, whether it is required, and its list."""

    def bound(self, anchor: float) -> float:
        """The most that an unseen candidate scores, if its anchor is `anchor` or better known."""
        total = -math.inf if anchor < self.scan.cursor else 0.0
        for points, required, postings in self.lists:
            if postings is None or not (postings.cursor > anchor and self._is_read_in_tie_order(postings)):
                total += points
            elif required:
                return -math.inf
        return total

    def settle(self, threshold: int, last_anchor: int | None) -> bool:
        """Whether no unseen candidate can pass the last answer, which has this score and anchor."""
        any_anchor = 2**31
        if last_anchor is None:
            return self.bound(any_anchor) < threshold
        return self.bound(any_anchor) <= threshold and self.bound(last_anchor) < threshold

    def next_parts(self, threshold: int, rows: int) -> list[tuple[Postings, int]]:
        """How much of which lists to read next, for about `rows` candidates."""
        unread = [(points, own) for points, _, own in self.lists if own and points and own.cursor < math.inf]
        unread.sort(key=lambda entry: entry[1].cost / entry[0])
        bound, cost, needed = self.bound(2**31), 0.0, []
        for points, postings in unread:
            if bound < threshold:
                break
            bound, cost = bound - points, cost + postings.cost
            needed.append(postings)
        whole = min(
            [self.scan, *(own for _, required, own in self.lists if own and required)],
            key=lambda own: own.cost,
        )
        if bound >= threshold or cost >= whole.cost:
            cost, needed = whole.cost, [whole]
        if cost <= 4 * rows:
            return [(postings, postings.size - postings.taken) for postings in needed]
        # Too much for now. The heads of the lists may raise the threshold, or end the search on a tie.
        heads = [needed[0]] if needed[0].variable == self.scan.variable else [needed[0], self.scan]
        return [(postings, math.ceil(rows / len(heads) / postings.rows_per_node)) for postings in heads]

    def _is_read_in_tie_order(self, postings: Postings) -> bool:
        return postings.variable == self.scan.variable or postings.cursor == math.inf

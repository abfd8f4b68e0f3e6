"""Weighs the tables that up to three conditions pick out of a shape's rows.

A set of matches is a row of bits. A set of rows has a bit at each row's last match, since a row belongs to a
table if any of its matches meets all the conditions.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s, UInt64s, join_fields
from gqbe_common.kernels.bits import bit_count
from gqbe_common.kernels.compiling import kernel
from gqbe_common.kernels.hash_table import number_keys
from query_server.execute.match.conditions import words_for
from query_server.infer.table.bit_sets import as_bits
from query_server.infer.table.candidates import Candidates
from query_server.infer.table.first_rows import WEIGHTS_OF_ORDERS, Head
from query_server.infer.table.given import Given
from query_server.infer.table.priors import TablePriors
from query_server.query.model import Condition

NO_CONDITION = -1
_BEAMS = ((12, 48), (10, 24))
"""For pairs and for triples: how many of the best so far are extended, and by how many conditions."""
_MOST_KEPT = 256
_LOG_MOST_GAIN = 600.0
_WELL_SAMPLED = 50


class Conditions(NamedTuple):
    priors: Floats
    traits: Int64s
    """As `priors.trait` gives them."""
    matches: UInt64s
    """For each, the set of the matches that meet it."""
    make: Callable[[int], Condition]

    @classmethod
    def none(cls, found: Candidates) -> "Conditions":
        return cls(
            np.empty(0),
            np.empty(0, np.int64),
            np.empty((0, words_for(len(found.matches))), np.uint64),
            list[Condition]().__getitem__,
        )

    def take(self, picks: Int64s) -> "Conditions":
        return Conditions(
            self.priors[picks],
            self.traits[picks],
            self.matches[picks],
            lambda position: self.make(int(picks[position])),
        )

    def join(self, more: "Conditions") -> "Conditions":
        count, matches = len(self.priors), np.concatenate((self.matches, more.matches))
        return Conditions(
            np.append(self.priors, more.priors),
            np.append(self.traits, more.traits),
            matches,
            lambda i: self.make(i) if i < count else more.make(i - count),
        )


class Hypotheses(NamedTuple):
    """The likeliest tables of one shape. The arrays have an entry for each."""

    candidates: Candidates
    conditions: Conditions
    chosen: Int32s
    """Rows of three positions among the conditions, or `NO_CONDITION`."""
    rows: UInt64s
    sizes: Floats
    log_odds: Floats
    holds_given: Flags
    """For each given row, whether the table has it."""
    log_gains: Floats
    """For each kind of order: how much likelier the examples are as its first rows than as a fair draw."""
    priors: TablePriors
    log_unknown: float
    """The odds that a condition which is none of these picks the rows."""
    unknown_gains: Floats
    log_rest: float
    """The odds of all the tables that were not kept."""
    log_prior: float
    """Of the shape."""


class _Level(NamedTuple):
    """The tables with one number of conditions. The fields are as in `Hypotheses`."""

    chosen: Int32s
    rows: UInt64s
    sizes: Floats
    log_odds: Floats
    holds_given: Flags
    log_gains: Floats


def weigh_tables(
    found: Candidates,
    conditions: Conditions,
    given: Given,
    priors: TablePriors,
    heads: Sequence[Head],
    log_prior: float,
    shape_only: Flags,
) -> Hypotheses:
    """`shape_only` marks the given rows that a stated condition leaves out, which are no evidence."""
    last_matches = as_bits(found.starts[1:] - 1, len(found.matches))
    classes = _by_weight(found, found.weights)
    head_sets = [
        as_bits(found.starts[1:][rows] - 1, len(found.matches))
        for head in heads
        for rows in (head.before, head.tied)
    ]
    of_orders = np.array(given.weights)[WEIGHTS_OF_ORDERS]
    places = found.starts[np.concatenate(found.given) + 1] - 1
    owners = np.arange(len(found.given)).repeat([len(rows) for rows in found.given])

    def weigh(chosen: Int32s, count: int) -> _Level:
        rows = _rows_meeting(conditions.matches, chosen, last_matches)
        sizes = _weigh_rows(rows, *classes)
        holds = _holding(rows, places, owners, len(found.given))
        log_odds = log_prior + priors.log_prior(priors.features(chosen, count, sizes))
        log_odds += given.log_likelihood(sizes, holds, shape_only)
        gains = np.full((len(sizes), len(of_orders)), -np.inf)
        if heads and len(full := np.flatnonzero(holds[:, : given.examples].all(axis=1))):
            counts = [_weigh_rows(rows[full], classes[0], classes[1] & each) for each in head_sets]
            gains[full] = _log_gains(given, heads, rows[full], sizes[full], counts)
            log_odds += np.log1p(np.exp((gains + of_orders).clip(max=_LOG_MOST_GAIN)).sum(axis=1))
        return _Level(chosen, rows, sizes, log_odds, holds, gains)

    levels = [weigh(np.full((1, 3), NO_CONDITION, np.int32), 0)]
    singles = np.full((len(conditions.priors), 3), NO_CONDITION, np.int32)
    singles[:, 0] = np.arange(len(singles))
    levels.append(_narrower(weigh(singles, 1), levels[0].sizes[0]))
    single_sizes = np.zeros(len(singles))
    single_sizes[levels[1].chosen[:, 0]] = levels[1].sizes
    for count, (width, partners) in enumerate(_BEAMS, 2):
        chosen, parent_sizes = _extend(given, levels[-1], levels[1], count, width, partners)
        levels.append(
            _narrower(weigh(chosen, count), np.minimum(parent_sizes, single_sizes[chosen[:, count - 1]]))
        )
    chosen, rows, sizes, log_odds, holds, gains = join_fields(levels)
    log_unknown = log_odds[0] + given.log_unknown_answers(holds[0])
    log_unknown += np.diff(
        priors.log_prior(np.vstack((priors.features(chosen[:1], 0, sizes[:1]), priors.unknown_features())))
    )[0]
    order = np.argsort(-log_odds, kind="stable")
    kept, log_rest = (
        order[:_MOST_KEPT],
        float(np.logaddexp.reduce(log_odds[order[_MOST_KEPT:]], initial=-math.inf)),
    )
    return Hypotheses(
        found,
        conditions,
        chosen[kept],
        rows[kept],
        sizes[kept],
        log_odds[kept],
        holds[kept],
        gains[kept],
        priors,
        float(log_unknown),
        gains[0],
        log_rest,
        log_prior,
    )


def _log_gains(
    given: Given, heads: Sequence[Head], rows: UInt64s, sizes: Floats, counts: list[Floats]
) -> Floats:
    """`counts` has two entries for each head: how many of its rows come before the last example, and tie."""
    # Where a sample has few rows of a table, it may have missed those that come first.
    seen = np.bitwise_count(rows).sum(axis=1)
    unseen = (seen < _WELL_SAMPLED) * (sizes / seen - 1) / 2
    gains = np.full((len(sizes), len(WEIGHTS_OF_ORDERS)), -np.inf)
    for head, before, tied in zip(heads, counts[::2], counts[1::2], strict=True):
        gains[:, head.kind] = np.logaddexp(
            gains[:, head.kind], head.log_likelihood(given.examples, before + unseen, tied)
        )
    gains -= given.log_drawing(sizes, given.examples)[:, None]
    return gains


def _by_weight(found: Candidates, weights: Floats) -> tuple[Floats, UInt64s]:
    """The distinct weights, and for each the set of the rows that have it."""
    distinct = np.sort(number_keys(weights.view(np.int64))[0].view(np.float64))
    sets = [as_bits(found.starts[1:][weights == weight] - 1, len(found.matches)) for weight in distinct]
    return distinct, np.array(sets, np.uint64).reshape(len(distinct), words_for(len(found.matches)))


def _narrower(level: _Level, than: Floats | float) -> _Level:
    """A condition that leaves out no row is none that a person would have stated."""
    wanted = (level.sizes < than) & (level.sizes > 0)
    return _Level._make(field[wanted] for field in level)


def _extend(
    given: Given, level: _Level, singles: _Level, count: int, width: int, partners: int
) -> tuple[Int32s, Floats]:
    """The most promising of a level, each with one more condition; and the sizes that they had."""

    def promising(own: _Level, most: int) -> Int64s:
        return np.argsort(-(own.log_odds + given.log_hope(own.holds_given)), kind="stable")[:most]

    parents, added = promising(level, width), singles.chosen[promising(singles, partners), 0]
    chosen = level.chosen[parents].repeat(len(added), axis=0)
    chosen[:, count - 1] = np.tile(added, len(parents))
    ordered = np.sort(chosen[:, :count], axis=1)
    _, firsts = np.unique(ordered @ (1 << 16 * np.arange(count)), return_index=True)
    firsts = firsts[(ordered[firsts, 1:] != ordered[firsts, :-1]).all(axis=1)]
    return chosen[firsts], level.sizes[parents].repeat(len(added))[firsts]


@kernel
def _rows_meeting(conditions: UInt64s, chosen: Int32s, last_matches: UInt64s) -> UInt64s:
    """Adding ones to all but a row's last bit carries into that bit if any of the others is set."""
    rows = np.empty((len(chosen), len(last_matches)), np.uint64)
    for table in range(len(chosen)):
        carry = np.uint64(0)
        for word, lasts in enumerate(last_matches):
            met = ~np.uint64(0)
            for condition in chosen[table]:
                if condition != NO_CONDITION:
                    met &= conditions[condition, word]
            partial = (met & ~lasts) + ~lasts
            total = partial + carry
            carry = np.uint64(partial < ~lasts or total < partial)
            rows[table, word] = (total | met) & lasts
    return rows


@kernel
def _weigh_rows(rows: UInt64s, weights: Floats, sets: UInt64s) -> Floats:
    totals = np.zeros(len(rows))
    for table in range(len(rows)):
        for own, weight in enumerate(weights):
            count = 0
            for word in range(rows.shape[1]):
                count += bit_count(rows[table, word] & sets[own, word])
            totals[table] += weight * count
    return totals


@kernel
def _holding(rows: UInt64s, places: Int64s, owners: Int64s, given_count: int) -> Flags:
    """For each table and each given row, whether it has one of the rows that this may be."""
    holds = np.zeros((len(rows), given_count), np.bool_)
    for table in range(len(rows)):
        for i, place in enumerate(places):
            if rows[table, place >> 6] >> np.uint64(place & 63) & np.uint64(1):
                holds[table, owners[i]] = True
    return holds

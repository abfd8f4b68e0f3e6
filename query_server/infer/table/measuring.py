"""Finds the conditions that a shape's examples may share, and measures them on its candidates."""

import math
from collections.abc import Sequence

import numpy as np

from gqbe_common.kernels.arrays import UInt64s, join_fields
from gqbe_common.values import ValueType
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds
from query_server.execute.match.conditions import as_mask, check_matches, words_for
from query_server.execute.match.totals import total_codes
from query_server.infer.table.bit_sets import as_bits, transpose
from query_server.infer.table.candidates import Candidates, with_rare_rows
from query_server.infer.table.exploring import Effort, explore, testable_variables
from query_server.infer.table.given import Given
from query_server.infer.table.hypotheses import Conditions
from query_server.infer.table.path_priors import StepFacts
from query_server.infer.table.priors import trait
from query_server.infer.table.shortlist import merge_equal, on_one_related_row, shortlist
from query_server.infer.table.weights import Weights
from query_server.infer.table.witnesses import Chosen, choose_witnesses
from query_server.query.evidence import Ordered, Witnesses
from query_server.query.kinds.in_range import range_test
from query_server.query.model import Condition, passes
from query_server.query.patterns import with_passing
from query_server.query.thresholds import number_ranges

_MOST_PAIRED = 6
_RARE_SHARE = 0.03
_MOST_RARE = 48
_LEAST_GAIN = 3e-3
"""A path is gone on from only if the narrowest table that it could lead to might win this much weight."""
_LEAST_PATH_PRIOR = 1e-3
"""With three examples, a condition beyond a less likely path is nearly always chance."""
_EFFORT_FOR_A_ROW = 1.7
"""Each refused row, and each second example past three, can prove a less likely condition."""


def measure(
    reader: GraphReader, found: Candidates, given: Given, facts: StepFacts, share: float
) -> Rounds[tuple[Candidates, Conditions]]:
    """The candidates may have gained rows. `share` is how much of the usual effort the shape deserves."""
    info, query = reader.info, found.query
    positives = [rows for rows in found.given[: given.positives] if len(rows)]
    negatives = [rows for rows in found.given[given.positives :] if len(rows)]
    chosen = choose_witnesses(
        found, positives, negatives, max(0, given.strays - (given.positives - len(positives)))
    )
    effort = _effort(found, given, len(negatives), share)
    explored = yield from explore(reader, query.core, _variables(found), chosen, facts, effort)
    examples = min(given.examples, len(positives))
    listed = yield from shortlist(
        reader, explored, chosen, examples, len(found.matches), effort.scale, given.weights
    )

    priors, traits, make = listed.priors, listed.traits, listed.make
    if listed.is_exact:
        matches = listed.masks[:, None]
    else:
        conditions = [make(position) for position in range(len(priors))]
        for paired, one, other in on_one_related_row(conditions, facts.to_one, _MOST_PAIRED):
            conditions.append(paired)
            priors = np.append(
                priors, priors[one] * priors[other] * math.exp(given.weights.on_one_related_row)
            )
            traits = np.append(traits, traits[one] | traits[other] | trait("on_one_related_row"))
        conditions = yield from with_passing(reader, query.core, conditions)
        complete: list[int] = []
        if not found.is_census:
            rare = [*np.flatnonzero(listed.shares < _RARE_SHARE)[:_MOST_RARE].tolist()]
            found, whole = yield from with_rare_rows(
                reader, found, given.rows, [conditions[each] for each in rare]
            )
            complete = [rare[position] for position in whole]
        words = words_for(len(conditions))
        masks = yield from check_matches(reader, found.matches, list(enumerate(conditions)), words)
        if complete:
            is_listed = (masks & as_mask(complete, words)).any(axis=1)
            found.weights[np.logical_or.reduceat(is_listed, found.starts[:-1])] = 1
        matches, make = transpose(masks)[: len(conditions)], conditions.__getitem__
    measured = Conditions(priors, traits, matches, make)
    for total in (position for position, column in enumerate(query.columns) if column.is_total):
        if total in found.rows.totals or info.value_types[query.core.labels[total]] == ValueType.NUMBER:
            measured = measured.join((yield from _on_total(found, chosen, positives, total, given.weights)))
    kept, priors = merge_equal(_checksums(measured.matches), measured.priors)
    return found, measured.take(kept)._replace(priors=priors)


def _effort(found: Candidates, given: Given, negatives: int, share: float) -> Effort:
    gain = max(1.0, found.weights.sum() / 8) ** min(4, given.examples) * 30.0 ** min(3, negatives)
    scale = share * _EFFORT_FOR_A_ROW ** (min(3, negatives) + min(3, max(0, given.examples - 3)) / 2)
    return Effort(max(_LEAST_GAIN / gain, _LEAST_PATH_PRIOR / scale**2), scale)


def _variables(found: Candidates) -> list[int]:
    """Beside a total, only the keys' own, at which all of a row's matches agree. Rows must stay whole."""
    variables = testable_variables(found.query)
    if not found.query.has_totals:
        return variables
    firsts = found.matches[found.starts[:-1]].repeat(np.diff(found.starts), axis=0)
    is_fixed = (found.matches == firsts).all(axis=0)
    return [each for each in variables if is_fixed[each] and each in found.query.key_tree()]


def _checksums(sets: UInt64s) -> UInt64s:
    mixed = (sets ^ sets >> np.uint64(31)) * (
        np.arange(sets.shape[1], dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C16) + np.uint64(1)
    )
    checksums: UInt64s = (mixed ^ mixed >> np.uint64(29)).sum(axis=1)
    return checksums


def _on_total(
    found: Candidates, chosen: Chosen, positives: Sequence[np.ndarray], column: int, weights: Weights
) -> Rounds[Conditions]:
    """Bounds on a total that the table shows."""
    totals = yield from total_codes(found.rows, column)
    known = np.flatnonzero(~np.isnan(totals))
    codes, places = np.unique(totals[known], return_inverse=True)
    if len(codes) < 2:
        return Conditions.none(found)
    masks = np.zeros(len(totals), np.uint64)
    masks[known] = np.uint64(1) << (np.uint64(16) + np.arange(len(known), dtype=np.uint64) % np.uint64(48))
    for bit, rows in enumerate(positives[:16]):
        masks[rows] |= np.uint64(1 << bit)
    merged = np.zeros(len(codes), np.uint64)
    np.bitwise_or.at(merged, places, masks[known])
    witnesses = Witnesses.of([1 << bit for bit in range(len(positives[:16]))], chosen.witnesses.strays, False)
    values = Ordered(np.zeros(len(codes), np.int32), codes, merged)
    _, priors, covered, shares, lows, highs = join_fields(
        number_ranges(values, np.array([totals[known].mean()]), witnesses)
    )
    picks = np.flatnonzero(witnesses.cover(covered) & (shares < 1) & (priors > 0))
    picks = picks[np.argsort(-priors[picks] / shares[picks] ** len(positives), kind="stable")[:48]]
    by_match = totals.repeat(np.diff(found.starts))
    sets = [
        as_bits(np.flatnonzero((lows[i] <= by_match) & (by_match < highs[i])), len(by_match))
        for i in picks.tolist()
    ]

    def make(position: int) -> Condition:
        return Condition(
            column,
            passes(range_test(float(lows[picks[position]]), float(highs[picks[position]]), ValueType.NUMBER)),
        )

    return Conditions(
        math.exp(weights.on_a_total) * priors[picks],
        np.full(len(picks), trait("on_a_total")),
        np.array(sets, np.uint64).reshape(len(sets), len(as_bits(picks[:0], len(by_match)))),
        make,
    )

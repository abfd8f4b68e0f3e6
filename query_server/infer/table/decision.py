"""From the weighed tables of all shapes to one table, the confidence in it, and the row to ask about."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Floats, Int64s, sum_by
from gqbe_common.kernels.hash_table import group_rows, number_keys
from gqbe_common.probes.values import ReadCodes
from query_server.cluster.rounds import Rounds, ask, done, together
from query_server.infer.table.bit_sets import transpose
from query_server.infer.table.candidates import Candidates
from query_server.infer.table.first_rows import WEIGHTS_OF_ORDERS
from query_server.infer.table.given import Given
from query_server.infer.table.hypotheses import NO_CONDITION, Hypotheses
from query_server.infer.table.weights import Weights

_MOST_COMPARED = 128
_MOST_CONSIDERED = 16
_WORTH_OF_EXACTNESS = 0.6
"""Beside the expected F1: an exactly right table also has a query that can be trusted."""
_LEAST_DOUBT = 0.0002
_MOST_ALTERNATIVES = 3
_LEAST_ALTERNATIVE = 0.03


class Choice(NamedTuple):
    shape: int
    table: int
    """Positions among the shapes, and among that shape's tables."""
    probability: float
    """Of all the tables with the same rows."""


class Decision(NamedTuple):
    best: Choice
    alternatives: list[Choice]
    question: tuple[int, int] | None
    """A shape, and one of its rows."""
    log_evidence: float
    simple: float
    """The probability that the table has one condition or none."""


def decide(weighed: Sequence[Hypotheses], given: Given) -> Rounds[Decision]:
    """The table with the best expected F1 against the others, so that the result is always one query's."""
    log_odds = np.concatenate([each.log_odds for each in weighed])
    log_known = np.logaddexp.reduce([*(each.log_rest for each in weighed), np.logaddexp.reduce(log_odds)])
    log_total = np.logaddexp.reduce([log_known, *(each.log_unknown for each in weighed)])
    known = math.exp(log_known - log_total)
    shapes = np.arange(len(weighed)).repeat([len(each.log_odds) for each in weighed])
    are_simple = np.concatenate([each.chosen[:, 1] for each in weighed]) == NO_CONDITION
    simple = float(np.exp(log_odds[are_simple] - log_total).sum())
    compared = np.argsort(-log_odds, kind="stable")[:_MOST_COMPARED]
    compared = np.sort(compared[log_odds[compared] > log_odds.max() - 16])
    shapes, tables = shapes[compared], compared - shapes.searchsorted(shapes[compared])
    posterior = np.exp(log_odds[compared] - log_known)

    holds, weights, examples = yield from _row_classes(weighed, shapes, tables)
    # Tables with the same rows are one, and their likeliest query stands for them.
    order = np.argsort(-posterior, kind="stable")
    packed = np.packbits(holds[:, order], axis=0)
    padded = np.zeros((len(order), -(-len(packed) // 4) * 4 or 4), np.uint8)
    padded[:, : len(packed)] = packed.T
    firsts, groups = group_rows(padded.view(np.int32), padded.shape[1] // 4)
    chances, likeliest = sum_by(groups, posterior[order]), order[firsts]
    holds = holds.T[likeliest].astype(np.float32, order="C")

    # A matrix product would wake the threads of BLAS, which costs far more than it saves at this size.
    considered = np.argsort(-chances, kind="stable")[:_MOST_CONSIDERED]
    weighted = holds * weights.astype(np.float32)
    sizes, shared = weighted.sum(axis=1), np.einsum("ar,br->ab", weighted[considered], holds)
    expected_f1 = (2 * shared / np.maximum(sizes[considered, None] + sizes, 1e-9) * chances).sum(axis=1)
    best = considered[np.argmax((expected_f1 + _WORTH_OF_EXACTNESS * chances[considered]).round(5))]

    # The others share what the calibration leaves over.
    chance = min(1.0, known * float(chances[best]))
    gains = weighed[shapes[likeliest[best]]].log_gains[tables[likeliest[best]]]
    are_drawn = math.exp(-np.logaddexp.reduce(gains + np.take(given.weights, WEIGHTS_OF_ORDERS), initial=0))
    confidence = calibrated(chance, 1 - are_drawn, given.weights, len(given.rows) > given.examples)
    reported = known * chances * min(1.0, (1 - confidence) / max(1 - chance, 1e-9))
    reported[best] = confidence

    def choice(table: int) -> Choice:
        own = likeliest[table]
        return Choice(int(shapes[own]), int(tables[own]), float(reported[table]))

    others = [each for each in considered.tolist() if each != best and reported[each] >= _LEAST_ALTERNATIVE]
    belongs = np.einsum("ar,a->r", holds, chances / chances.sum())
    doubts = np.minimum(belongs, 1 - belongs).round(6)
    question = tuple(examples[np.argmax(doubts)].tolist()) if doubts.max(initial=0) > _LEAST_DOUBT else None
    return Decision(
        choice(best), list(map(choice, others[:_MOST_ALTERNATIVES])), question, float(log_total), simple
    )


def calibrated(chance: float, are_first: float, weights: Weights, has_answers: bool) -> float:
    """How often a table is right that has this chance. `are_first` is that the examples are its head."""
    chance = min(max(chance, 1e-9), 1 - 1e-9)
    slope = weights.slope_after_answers if has_answers else weights.confidence_slope
    shift = weights.shift_after_answers if has_answers else weights.confidence_shift
    shift += weights.shift_if_first * are_first * (not has_answers)
    log_odds = slope * math.log(chance / (1 - chance)) + shift
    return 1 / (1 + math.exp(-log_odds))


def _row_classes(
    weighed: Sequence[Hypotheses], shapes: Int64s, tables: Int64s
) -> Rounds[tuple[np.ndarray, Floats, Int64s]]:
    """Groups the rows that were not given by the tables that hold them.

    For each group: whether each table holds it, how many rows it stands for, and a shape and a row in it.
    """
    used = np.unique(shapes).tolist()
    found = [weighed[shape].candidates for shape in used]
    if len(used) > 1:
        ids, places = number_keys(np.concatenate((yield from together(list(map(_row_ids, found))))))
    else:
        ids = places = np.arange(len(found[0].weights), dtype=np.int32)
    signatures = np.zeros((len(ids), -(-len(shapes) // 64)), np.uint64)
    weights, origins, is_new = (
        np.zeros(len(ids)),
        np.zeros((len(ids), 2), np.int64),
        np.ones(len(ids), np.bool_),
    )
    for shape, own, end in zip(
        used, found, np.cumsum([len(each.weights) for each in found]).tolist(), strict=True
    ):
        rows, own_places = weighed[shape].rows, places[end - len(own.weights) : end]
        sets = np.zeros((len(shapes), rows.shape[1]), np.uint64)
        sets[shapes == shape] = rows[tables[shapes == shape]]
        signatures[own_places] |= transpose(sets)[own.starts[1:] - 1]
        weights[own_places] = np.maximum(weights[own_places], own.weights)
        origins[own_places, 0], origins[own_places, 1] = shape, np.arange(len(own_places))
        is_new[own_places[np.concatenate(own.given)]] = False
    new = np.flatnonzero(is_new)
    firsts, groups = group_rows(signatures[new].view(np.int32), 2 * signatures.shape[1])
    holds = np.unpackbits(
        signatures[new[firsts]].view(np.uint8), axis=1, count=len(shapes), bitorder="little"
    )
    return holds, sum_by(groups, weights[new], len(firsts)), origins[new[firsts]]


def _row_ids(found: Candidates) -> Rounds[Int64s]:
    """A hash of what each row shows, so that two shapes can have a row in common."""
    columns = yield from together(
        [
            done((found.rows.totals[position],))
            if position in found.rows.totals
            else ask(
                ReadCodes(
                    np.maximum(found.rows.matches[:, position if column.is_total else column.variable], 0)
                )
            )
            for position, column in enumerate(found.query.columns)
        ]
    )
    ids = np.zeros(len(found.weights), np.int64)
    for (codes,) in columns:
        # The last bits of a sum depend on the order in which it was added up.
        bits = np.where(codes % 1 == 0, codes + 0.0, codes.round(9)).view(np.int64)
        ids = (ids ^ ids >> 29 ^ bits ^ bits >> 32) * 0x2545F4914F6CDD1D
    return ids

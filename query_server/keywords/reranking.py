"""Ranks candidate trees again, by a language model of each whole tree and by its structure."""

from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.keyword_weights import (
    FIELD_COUNT,
    POINTS,
    UNREACHABLE,
    field_likelihood,
    l_score,
    relevance,
    text_likelihood,
)
from gqbe_common.probes.postings import CountTerms
from query_server.cluster.rounds import Rounds, ask
from query_server.keywords.generation.arrivals import edge_holds, term_weight
from query_server.keywords.generation.subgraph import Subgraph
from query_server.keywords.generation.trees import Trees

TEXT_WEIGHT = 0.2
ON_EDGE = FIELD_COUNT
"""In place of a field, where the edge by which a node joined holds the term."""
_STRUCTURE_SCALE = 100 * POINTS


class Scores(NamedTuple):
    """For each tree. Lower is better."""

    total: Floats
    text: Floats
    structure: Floats
    holders: Int32s
    """By tree and term: the position of the node that holds it best."""
    fields: Int32s
    """By tree and term: the field in which that node holds it."""


def score_trees(trees: Trees, subgraph: Subgraph) -> Rounds[Scores]:
    """Scores the trees of a subgraph, in one round."""
    sought, nodes = subgraph.sought, subgraph.nodes[trees.places]
    counts = (yield from ask(CountTerms(nodes, sought.models.terms))).rows.reshape(len(nodes), -1)
    holders, fields, weights = _find_holders(
        *trees[:2], trees.arrivals, subgraph.rows, sought.arrivals, counts
    )
    asks = np.array([target.asks for target in sought.targets])
    parts = _score(
        trees.starts, trees.structure_weights, counts, sought.models.collection_shares, asks, weights
    )
    return Scores(*parts, holders, fields)


@inline
def final_score(text_score: float, structure_score: float) -> float:
    return TEXT_WEIGHT * text_score + (1 - TEXT_WEIGHT) * structure_score


@kernel
def _find_holders(
    starts: Int64s, places: Int32s, arrival_at: Int32s, rows: Int32s, arrivals: Int32s, counts: Floats
) -> tuple[Int32s, Int32s, Int32s]:
    """By tree and term: its best holder, the field and the weight there. An edge goes before a node."""
    holders, fields, weights = np.zeros((3, len(starts) - 1, arrivals.shape[1]), np.int32)
    for tree in range(len(starts) - 1):
        for term in range(arrivals.shape[1]):
            best = -1.0
            for node in range(starts[tree], starts[tree + 1]):
                weight = term_weight(rows, arrivals, places[node], arrival_at[node], term)
                for field in range(
                    (ON_EDGE + edge_holds(arrivals, arrival_at[node], term)) * (weight < UNREACHABLE)
                ):
                    part = (
                        UNREACHABLE - weight
                        if field == ON_EDGE
                        else field_likelihood(counts[node], term, field)
                    )
                    if part > best:
                        best, weights[tree, term] = part, weight
                        holders[tree, term], fields[tree, term] = node - starts[tree], field
    return holders, fields, weights


@kernel
def _score(
    starts: Int64s, structure_weights: Int32s, counts: Floats, shares: Floats, asks: Flags, weights: Int32s
) -> tuple[Floats, Floats, Floats]:
    """A term that asks for a relation, a type or an attribute counts for the structure, and not as text."""
    tree_count = len(structure_weights)
    total, text, structure = np.empty(tree_count), np.empty(tree_count), np.empty(tree_count)
    relevances, best_relevance, pooled = np.zeros(tree_count), -np.inf, np.empty(counts.shape[1])
    for tree in range(tree_count):
        # A tree's fields are those of its nodes, laid end to end.
        for column in range(len(pooled)):
            pooled[column] = 0
            for node in range(starts[tree], starts[tree + 1]):
                pooled[column] += counts[node, column]
        structure[tree] = structure_weights[tree]
        for term in range(len(asks)):
            if asks[term]:
                structure[tree] += weights[tree, term]
            else:
                relevances[tree] += relevance(text_likelihood(pooled, term), shares[term])
        best_relevance = max(best_relevance, relevances[tree])
    for tree in range(tree_count):
        text[tree], structure[tree] = (
            l_score(relevances[tree], best_relevance),
            structure[tree] / _STRUCTURE_SCALE,
        )
        total[tree] = final_score(text[tree], structure[tree])
    return total, text, structure

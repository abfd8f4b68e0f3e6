"""The formulas of keyword search. Lower weights are better.

`l_score` and `node_weight` are Mass and Sagiv's. docs/methods/search.md says what is ours and why.
A tree's weight is a sum of whole *points*, so that it does not depend on the order of adding.
"""

import math

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Floats
from gqbe_common.kernels.compiling import inline

POINTS = 100
"""The points in a weight of 1."""
UNREACHABLE = 1 << 28
"""More points than any tree has. A few of these still add up within 32 bits."""

TITLE, CONTENT, STRUCTURE = range(3)
FIELD_COUNT = 3
FIELD_WEIGHTS = (0.6, 0.2, 0.1)
COLLECTION_WEIGHT = 0.1
# Added to a field's length. Without it, an entity would lose by having a description.
_LENGTH_PRIORS = (0.0, 10.0, 0.0)
ALIAS_DISCOUNT = 0.8
PHRASE_DISCOUNTS = (1.0, 0.8, 0.2, 0.2)
"""What a phrase counts for: as it was typed, with other punctuation, in another form, and as a synonym."""

LEAST_END_POINTS = 4 * POINTS
NODE_POINTS = 2 * POINTS
# Of namesakes, the better known is more likely meant, although its edges weigh more.
_HOLDER_POINTS = 10 * POINTS
KEYWORD_POINTS = 16 * POINTS

_LARGEST_HUB_SIZE = 256.0
_MOST_HUB_MULTIPLE = 10.0
"""A hub's surcharge grows up to here. With no end to it, a search would try ever longer detours first."""
_HUB_DIVISOR = 32
LEAST_HOLDER_POINTS = LEAST_END_POINTS + int(_HOLDER_POINTS / math.log(math.e - 1 + _HUB_DIVISOR)) - 1
"""The least that a holder and one of its ends weigh. With more edges, the end gains more than it loses."""


def hub_size_of(info: GraphInfo) -> float:
    """How many similar edges make a hub. In a small graph it takes fewer."""
    return min(math.sqrt(max(info.entity_count, 1)), _LARGEST_HUB_SIZE)


@inline
def l_score(relevance: float, best_relevance: float) -> float:
    """Maps log likelihoods to [0, 1), the best of them to 0."""
    return 1 - 1 / math.log(max(best_relevance - relevance, 0.0) + math.e)


@inline
def node_weight(in_degree: int) -> float:
    return 1 / math.log(math.e - 1 + max(in_degree, 1))


@inline
def node_points(in_degree: int, holds_a_term: bool) -> int:
    return round((_HOLDER_POINTS if holds_a_term else NODE_POINTS) * node_weight(in_degree))


@inline
def end_points(similar_edges: int, degree: int, hub_size: float) -> int:
    """What one of its ends adds to an edge's weight: by fdg at the subject, and by tdg at the object.

    The logarithm makes the edges within a given weight few, which is what bounds a search.
    Even the rarest label of a hub counts as a share of all its edges.
    """
    crowd = max(similar_edges, degree / _HUB_DIVISOR)
    crowd *= min(max(crowd / hub_size, 1.0), _MOST_HUB_MULTIPLE) ** 2
    return LEAST_END_POINTS + round(POINTS * math.log(crowd))


@inline
def similar_edges_at(points: int, hub_size: float) -> float:
    """The inverse of `end_points`."""
    crowd = math.exp((points - LEAST_END_POINTS) / POINTS)
    return float(crowd / min(max(crowd / hub_size, 1.0) ** (1 / 3), _MOST_HUB_MULTIPLE) ** 2)


@inline
def field_likelihood(counts: Floats, term: int, field: int) -> float:
    """One field's part of `text_likelihood`."""
    count, length = counts[term * FIELD_COUNT + field], counts[len(counts) - FIELD_COUNT + field]
    return FIELD_WEIGHTS[field] * count / (length + _LENGTH_PRIORS[field]) if count else 0.0


@inline
def text_likelihood(counts: Floats, term: int) -> float:
    """A term's probability in the text of a node or of a tree.

    `counts` has how often each term is in each field, and then the length of each field.
    """
    likelihood = 0.0
    for field in range(FIELD_COUNT):
        likelihood += field_likelihood(counts, term, field)
    return likelihood


@inline
def relevance(likelihood: float, collection_share: float) -> float:
    """The log likelihood of a term, smoothed with the collection's model."""
    return math.log(likelihood + COLLECTION_WEIGHT * collection_share)


@inline
def keyword_points(likelihood: float, best_likelihood: float, collection_share: float) -> int:
    """The weight of the edge from a term to a node that holds it."""
    best = relevance(best_likelihood, collection_share)
    return round(KEYWORD_POINTS * l_score(relevance(likelihood, collection_share), best))


@inline
def least_schema_points(best_likelihood: float, collection_share: float) -> int:
    """The least `keyword_points` of a node that holds a term only in its structure."""
    return keyword_points(FIELD_WEIGHTS[STRUCTURE], best_likelihood, collection_share)

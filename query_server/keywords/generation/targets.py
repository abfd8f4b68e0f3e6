"""An interpretation's terms as the search for trees and its probes take them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Floats, Int32s, int32s
from gqbe_common.keyword_weights import POINTS, UNREACHABLE
from gqbe_common.probes.postings import IN_NAME, NOT_OWN_TEXT, SHARED_NAME, WHOLE_NAME, Terms
from query_server.keywords.generation.arrivals import ANCHOR, AS_NODE, BY_OTHER_EDGE, ROOT
from query_server.keywords.understanding.terms import FIRST_HOLDERS, Target, pack_terms

_NODE_FOR_EDGE = 6 * POINTS
"""What it adds that a node's type holds a term where an edge could."""
_NO_LIKELIHOOD = 1e-12
"""Beside this best likelihood, every holder weighs nothing."""


class TermModels(NamedTuple):
    """Terms as probes take them."""

    terms: Terms
    best_likelihoods: Floats
    collection_shares: Floats


class Sought(NamedTuple):
    """The terms in the order in which a tree seeks them: the anchor, and then the rarest first."""

    targets: list[Target]
    models: TermModels
    holders: list[Int32s]
    """All holders of each rare term."""
    unlisted: Floats
    """For each other term, about how many holders it has. Edges are too many to list."""
    arrival_of_step: Int32s
    arrivals: Int32s
    """See `arrivals`."""
    inner_terms: int
    """A bit for each term for which no leaf is kept."""


def prepare(info: GraphInfo, targets: Sequence[Target]) -> Sought:
    listed = sorted(((target, *_holders(target)) for target in targets), key=lambda entry: entry[2])
    # A tree starts at a name if there is one, since the direction of a relation is told from there.
    anchor = min(range(len(listed)), key=lambda term: (listed[term][2] == math.inf, listed[term][0].asks))
    listed.insert(ANCHOR, listed.pop(anchor))
    ordered = [target for target, *_ in listed]
    models = TermModels(
        pack_terms([target.postings.term for target in ordered], [target.fits for target in ordered]),
        np.array([best for *_, best in listed]),
        np.array([target.postings.collection_share for target in ordered]),
    )
    rare = [nodes for _, nodes, count, _ in listed if count < FIRST_HOLDERS]
    unlisted = np.array([count if count >= FIRST_HOLDERS else 0.0 for _, _, count, _ in listed], float)
    is_between = any(target.is_between for target in ordered)
    inner_terms = sum(1 << term for term, target in enumerate(ordered) if is_between and target.asks)
    return Sought(ordered, models, rare, unlisted, *_arrivals(info, ordered), inner_terms)


def is_mostly_schema(target: Target) -> bool:
    """Whether most holders have a term only as their type, attribute or role, and count with that."""
    fits = target.postings.fits & target.fits
    only_schema = int(np.count_nonzero((fits > 0) & (fits & ~NOT_OWN_TEXT == 0)))
    return not target.steps and 2 * only_schema > len(fits)


def in_own_text(sought: Sought) -> TermModels:
    """The terms as only names, values and descriptions hold them."""
    terms, fits = [each.postings.term for each in sought.targets], [each.fits for each in sought.targets]
    return sought.models._replace(terms=pack_terms(terms, [each & ~NOT_OWN_TEXT for each in fits]))


def _holders(target: Target) -> tuple[Int32s, float, float]:
    """The nodes that may hold a term, how many there are in all, and its best likelihood."""
    term, nodes, likelihoods, fits, all_fits, count, _ = target.postings
    counted = target.fits | (IN_NAME | WHOLE_NAME) * bool(target.fits & SHARED_NAME)
    if all_fits & ~counted:
        kept = (fits & counted).nonzero()
        nodes, likelihoods = nodes[kept], likelihoods[kept]
    if count < FIRST_HOLDERS:
        count = len(nodes)
    elif target.fits & ~SHARED_NAME == WHOLE_NAME and len(term.named) < FIRST_HOLDERS:
        # The names index knows these, which spares reading all postings of a common word.
        nodes = np.concatenate((int32s(term.named), nodes))[: FIRST_HOLDERS - 1]
        count = len(nodes)
    best = max(likelihoods.tolist(), default=0.0) * (not target.asks) or _NO_LIKELIHOOD
    return nodes, math.inf if target.steps else count, best


def _arrivals(info: GraphInfo, targets: list[Target]) -> tuple[Int32s, Int32s]:
    of_step = np.full(info.steps_through(Kind.EDGE), BY_OTHER_EDGE, np.int32)
    by_node = [AS_NODE - _NODE_FOR_EDGE * bool(target.steps) for target in targets]
    rows = [by_node.copy(), by_node]
    if targets[ANCHOR].fits & ~SHARED_NAME == WHOLE_NAME or not targets[ANCHOR].postings.term.phrases:
        for term, target in enumerate(targets):
            if target.is_apart:
                rows[ROOT][term] = rows[BY_OTHER_EDGE][ANCHOR] = UNREACHABLE
    steps = sorted({step for target in targets for step in target.steps or ()})
    if steps:
        of_step[steps] = range(len(rows), len(rows) + len(steps))
        weights = [target.steps or {} for target in targets]
        rows += ([*map(dict.get, weights, [step] * len(targets), by_node)] for step in steps)
    return of_step, int32s(rows)

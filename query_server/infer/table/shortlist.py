"""Turns what the kinds of test propose into the conditions that are worth weighing."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Flags, Floats, Int64s, UInt64s
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.infer.table.exploring import Explored
from query_server.infer.table.gathering import gather_evidence
from query_server.infer.table.options import all_options
from query_server.infer.table.weights import FITTED, Weights
from query_server.infer.table.witnesses import Chosen
from query_server.query.evidence import Paths, run_starts
from query_server.query.kinds import all_kinds
from query_server.query.model import Condition, Pattern, along

_MOST_CHECKED = 58
"""With the pairs that are added, their masks fit one word."""
_MOST_KNOWN = 600
"""Where the evidence itself tells which rows pass."""
_MOST_OF_A_SORT = 8
"""On one path, so that thresholds do not crowd out the rest. Those that keep nearly all rows are one sort."""
_LOG_GAIN_OF_A_NEGATIVE = 2.5
"""A condition that leaves out a counter-example is needed, alone or with others."""
_NEARLY_ALL, _LOG_KEEPING_ALL = 0.95, 4.0
_LEAST_SCORE, _STRONG_SCORE = -10.0, 4.0
"""A condition is not checked if it is so far behind no condition at all, or behind a fairly strong one."""

_CHEAP_CHECK = 2_000
"""A condition whose check reads more edges than this must promise more, by their square."""


class Shortlist(NamedTuple):
    """Likeliest first."""

    priors: Floats
    traits: Int64s
    masks: UInt64s
    shares: Floats
    make: Callable[[int], Condition]
    """Its tests may lack the nodes that pass them."""
    is_exact: bool
    """The masks tell which of all the matches meet each condition."""


def shortlist(
    reader: GraphReader,
    explored: Explored,
    chosen: Chosen,
    example_count: int,
    match_count: int,
    scale: float = 1.0,
    weights: Weights = FITTED,
) -> Rounds[Shortlist]:
    """`match_count` is how many matches the conditions would be checked on."""
    evidence = yield from gather_evidence(reader.info, chosen, explored.paths, explored.ends)
    proposed = yield from together([kind.propose(reader, evidence) for kind in all_kinds().values()])
    named = [(kind, each) for kind, own in zip(all_kinds(), proposed, strict=True) for each in own]
    options = all_options(evidence, chosen, named, explored.counts, weights)
    is_exact = bool(example_count and chosen.witnesses.is_census and not evidence.paths.unread.any())

    picks, priors = np.arange(len(options.priors)), options.priors
    if is_exact:
        picks, priors = merge_equal(options.masks, priors)
        picks, priors = (each[options.masks[picks] != chosen.everyone] for each in (picks, priors))
    masks, paths = options.masks[picks], options.paths[picks]
    shares = chosen.shares_of(masks, options.guesses[picks], options.unread[picks])
    scores = np.log(priors) - example_count * np.log(shares)
    for row in chosen.negatives:
        scores += _LOG_GAIN_OF_A_NEGATIVE * (masks & row == 0)
    if is_exact:
        order = (-scores).argsort(kind="stable")[:_MOST_KNOWN]
    else:
        # What no witness fails can matter only if it leaves out a few rows of very many.
        keeps_all = (masks | options.unread[picks] == chosen.everyone) & (shares > _NEARLY_ALL)
        scores -= _LOG_KEEPING_ALL * keeps_all
        least = _LEAST_SCORE - 3 * np.log(scale) + float(scores.max(initial=0).clip(0, _STRONG_SCORE))
        costs = _check_costs(reader.info, evidence.paths, match_count)
        scores -= 2 * np.log(np.maximum(1, costs / _CHEAP_CHECK))[paths]
        order = np.flatnonzero(scores > least) if example_count else np.arange(len(scores))
        order = order[(-scores[order]).argsort(kind="stable")]
        sorts = np.where(keeps_all[order], -1, options.sorts[order] << 32 | paths[order])
        order = order[_ranks_within(sorts) < _MOST_OF_A_SORT]
        order = order[: int(_MOST_CHECKED * scale)]
    listed = picks[order].tolist()
    return Shortlist(
        priors[order],
        options.traits[listed],
        masks[order],
        shares[order],
        lambda i: options.make(listed[i]),
        is_exact,
    )


def _check_costs(info: GraphInfo, paths: Paths, match_count: int) -> Floats:
    """For each path, about how many edges lead from all the matches to where its last step starts."""
    edges = np.minimum(match_count * paths.fanouts, info.label_edges[paths.steps >> 1])
    costs, ancestors = np.zeros(len(edges)), paths.parents
    while (has_more := (ancestors >= 0) & (paths.parents[ancestors] >= 0)).any():
        costs += edges[ancestors] * has_more
        ancestors = np.where(has_more, paths.parents[ancestors], -1)
    return costs


def merge_equal(keys: np.ndarray, priors: Floats) -> tuple[Int64s, Floats]:
    """For each distinct key, the position of its highest prior, and the sum of its priors."""
    order = np.lexsort((-priors, keys))
    firsts = run_starts(keys[order])
    return order[firsts], np.add.reduceat(priors[order], firsts) if len(order) else priors


def _ranks_within(keys: Int64s) -> Int64s:
    """For each key, how many equal ones come before it."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks


def on_one_related_row(
    conditions: Sequence[Condition], to_one: Flags, most: int
) -> list[tuple[Condition, int, int]]:
    """Pairs of likely conditions that go to several rows by the same steps, made to hold of one row.

    Each comes with the positions of its two parts.
    """
    plain = [
        (condition, place)
        for place, condition in enumerate(conditions)
        if (condition.at_least, condition.at_most) == (1, None)
        and len(steps := condition.pattern.steps()) > 1
        and not to_one[list(steps[:-1])].all()
    ][:most]
    merged = []
    for position, (one, place) in enumerate(plain):
        for other, other_place in plain[:position]:
            steps, other_steps = one.pattern.steps(), other.pattern.steps()
            shared = next(
                (i for i, pair in enumerate(zip(steps, other_steps, strict=False)) if pair[0] != pair[1]), 0
            )
            if one.variable == other.variable and not to_one[list(steps[:shared])].all():
                ends = [one.pattern, other.pattern]
                for _ in range(shared):
                    ends = [end.branches[0][1] for end in ends]
                end = Pattern((), ends[1].branches + ends[0].branches)
                merged.append((one._replace(pattern=along(steps[:shared], end)), place, other_place))
    return merged

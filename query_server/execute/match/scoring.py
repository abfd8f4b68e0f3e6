"""What conditions add to a score, in points."""

from collections.abc import Sequence

import numpy as np

from gqbe_common.kernels.arrays import Int64s, UInt64s
from gqbe_common.kernels.compiling import kernel
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.execute.match.conditions import as_mask, check_nodes
from query_server.execute.match.joins import NEVER, Factorised
from query_server.query.model import UNBOUND, Condition


def score_masks(
    masks: UInt64s, conditions: Sequence[Condition], among: Sequence[int] | None = None
) -> Int64s:
    """The points of each mask, or `NEVER` if it lacks a required condition. `among` picks their bits."""
    bits = range(len(conditions)) if among is None else among
    required = as_mask([bit for bit in bits if conditions[bit].required], 1)[0]
    return _add_points(masks, np.array([each.points for each in conditions], np.int64), required)


def score_places(
    reader: GraphReader, join: Factorised, conditions: Sequence[Condition]
) -> Rounds[tuple[Int64s, UInt64s]]:
    """For each place of a join, the points and the mask of the conditions on its variable alone."""
    bits: dict[int, list[int]] = {}
    for bit, condition in enumerate(conditions):
        if condition.other == UNBOUND:
            bits.setdefault(condition.variable, []).append(bit)
    searches = [
        check_nodes(reader, join.nodes[join.spans[variable]], [(bit, conditions[bit]) for bit in own], 1)
        for variable, own in bits.items()
    ]
    points, masks = np.zeros(len(join.nodes), np.int64), np.zeros(len(join.nodes), np.uint64)
    for (variable, own), found in zip(bits.items(), (yield from together(searches)), strict=True):
        masks[join.spans[variable]] = found.ravel()
        points[join.spans[variable]] = score_masks(found.ravel(), conditions, own)
    return points, masks


@kernel
def _add_points(masks: UInt64s, weights: Int64s, required: np.uint64) -> Int64s:
    points = np.zeros(len(masks), np.int64)
    for bit, weight in enumerate(weights):
        for row in range(len(masks)):
            points[row] += weight & -(np.int64(masks[row] >> np.uint64(bit)) & 1)
    for row, mask in enumerate(masks):
        points[row] = points[row] if mask & required == required else NEVER
    return points

"""People often give the best-known rows of a table, and not a fair draw.

France, Japan and Italy have much in common that most countries lack. That is no sign of a narrow table if
they came to mind for being well known. So with some probability, a row is drawn by one over its rank.
"""

from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Flags, Floats
from query_server.infer.table.candidates import Candidates

_ODDS_OF_FAME = 0.25
_MANY_RELATIONS = 40
"""Among few relations, having many edges is a count that people ask about, and no measure of fame."""
_LEAST_ROWS = 30
_HEAD_ROWS, _HEAD_SHARE = 3, 0.01
"""The first few rows are about equally well known."""


class Fame(NamedTuple):
    """How readily rows come to mind. Powers of two keep the distinct weights few."""

    of_rows: Floats
    of_examples: Floats

    def log_gain(self, means: Floats, holds: Flags) -> Floats:
        """Beside a fair draw, for tables whose rows have these mean weights and that hold these examples."""
        ratios = self.of_examples / np.maximum(means, 1e-12)[:, None]
        gains: Floats = np.where(holds[:, : len(self.of_examples)], ratios, 1).prod(axis=1)
        return np.log1p(_ODDS_OF_FAME * gains)


def fame_of(info: GraphInfo, found: Candidates, examples: int) -> Fame | None:
    """None where the examples are no better known than the other rows."""
    core, size = found.query.core, found.weights.sum()
    if size < _LEAST_ROWS or not core.paths or info.steps_through(Kind.EDGE) < 2 * _MANY_RELATIONS:
        return None
    # Entities are numbered by falling degree, and then by id.
    entities = found.rows.matches[:, core.owner(found.query.key_variables()[0])]
    order = entities.argsort(kind="stable")
    before = np.append(0, found.weights[order].cumsum())
    ordered = entities[order]
    ranks = (before[ordered.searchsorted(entities)] + before[ordered.searchsorted(entities, "right")]) / 2
    weights = 2 ** -np.log2(ranks + _HEAD_ROWS + _HEAD_SHARE * size).round()
    mean = (weights * found.weights).sum() / size
    given = np.array([weights[rows].max() if len(rows) else mean for rows in found.given[:examples]])
    return Fame(weights, given) if _ODDS_OF_FAME * (given / mean).prod() > 1 else None

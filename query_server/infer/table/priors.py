"""How likely a person is to want all of a shape's rows, or those that some conditions pick.

A log prior is a sum of features times their `Weights`.
"""

import math

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Floats, Int32s, Int64s
from gqbe_common.values import ValueType
from query_server.infer.table.candidates import Candidates
from query_server.infer.table.given import Given
from query_server.infer.table.path_priors import is_key
from query_server.infer.table.weights import PLACES, Weights
from query_server.query.core import ENTITY
from query_server.query.model import Query

_TINY_TABLE, _SMALL_TABLE, _LONG_TABLE = 8, 15, 5_000
_MOST_ROWS = 0.8
_ORDINALS = [PLACES[name] for name in ("first_condition", "second_condition", "third_condition")]
_BITS = np.arange(len(PLACES))


def trait(name: str) -> int:
    """The traits of a condition are bits, one for each weight that it has."""
    return 1 << PLACES[name]


def log_weights(traits: Int64s, weights: Weights) -> Floats:
    """For each condition, the sum of the weights of its traits."""
    distinct, places = np.unique(traits, return_inverse=True)
    sums: Floats = ((distinct[:, None] >> _BITS & 1) * weights).sum(axis=1)
    return sums[places]


class TablePriors:
    def __init__(
        self, info: GraphInfo, found: Candidates, priors: Floats, traits: Int64s, given: Given
    ) -> None:
        """`priors` and `traits` are those of the conditions."""
        core, has_totals = found.query.core, found.query.has_totals
        self._weights, self._given, self._has_totals = np.array(given.weights), given, has_totals
        self._rows, self._is_bare = (
            max(1.0, found.weights.sum()),
            not core.paths and not found.query.conditions,
        )
        entities = sum(core.labels[variable] == ENTITY for variable in core.variables)
        self._of_shape = _features(per_join=entities - 1, with_totals=has_totals)
        self.of_picking = _picking_features(info, found, entities)
        self._log_scale = -float(np.logaddexp(0, self.of_picking @ self._weights))
        """So that all rows and some rows share the shape's prior."""
        # The last row is for no condition.
        self._of_conditions = own = (np.append(traits, 0)[:, None] >> _BITS & 1).astype(np.float64)
        own[:-1, PLACES["by_path_and_operands"]] = np.log(priors) - (own[:-1] * self._weights).sum(axis=1)
        own[:-1, PLACES["beside_a_stated_one"]] = given.has_stated

    def features(self, chosen: Int32s, count: int, sizes: Floats) -> Floats:
        """A row for each table, of which each has `count` conditions."""
        features = (
            self._of_picked(chosen, count, sizes) if count else np.tile(self._of_shape, (len(chosen), 1))
        )
        features[:, PLACES["by_smallness"]] = -np.log1p((_TINY_TABLE / np.maximum(sizes, 1)) ** 3)
        return features

    def _of_picked(self, chosen: Int32s, count: int, sizes: Floats) -> Floats:
        shared = self._of_shape + self.of_picking
        shared[_ORDINALS[:count]] = 1
        shared[PLACES["second_without_a_core"]] = count > 1 and self._is_bare
        features: Floats = self._of_conditions[chosen[:, :count]].sum(axis=1) + shared
        logs = np.log(np.maximum(sizes, 1))
        features[:, PLACES["keeping_most_rows"]] = sizes > _MOST_ROWS * self._rows
        features[:, PLACES["by_share_kept"]] = logs - math.log(self._rows)
        features[:, PLACES["by_rows_kept"]] = logs.clip(max=math.log(_LONG_TABLE)) - math.log(_SMALL_TABLE)
        return features

    def unknown_features(self) -> Floats:
        """Of a condition that was not thought of, or cannot be said."""
        given = self._given
        own = _features(
            unknown=1,
            unknown_if_picking=self.of_picking[PLACES["picking_by_length"]],
            unknown_with_totals=self._has_totals,
            unknown_per_yes=min(5, given.positives - given.examples),
            unknown_per_no=min(5, len(given.rows) - given.positives),
            beside_a_stated_one=given.has_stated,
        )
        own[PLACES["by_smallness"]] = -math.log1p((_TINY_TABLE / self._rows) ** 3)
        return (own + self._of_shape + self.of_picking)[None]

    def log_prior(self, features: Floats) -> Floats:
        # A matrix product would wake the threads of BLAS.
        logs: Floats = np.einsum("tf,f->t", features, self._weights)
        return logs + self._log_scale


def _features(**values: float) -> Floats:
    features = np.zeros(len(PLACES))
    features[[PLACES[name] for name in values]] = list(values.values())
    return features


def _picking_features(info: GraphInfo, found: Candidates, entities: int) -> Floats:
    core, columns = found.query.core, _count_columns(info, found.query)
    matches = len(found.matches) * found.drawn.multiple * found.drawn.thinning
    label, *_ = labels = [core.labels[each] for each in found.query.key_variables()]
    amounts = [
        each
        for each in labels
        if each != ENTITY and info.value_types[each] != ValueType.TEXT and not is_key(info.label_names[each])
    ]
    return _features(
        picking=1,
        picking_of_two_columns=columns == 2,
        picking_of_more_columns=columns > 2,
        picking_of_a_join=entities > 1,
        picking_of_totals=found.query.has_totals,
        picking_of_names=label == ENTITY or info.names_entities.item(label),
        picking_of_ids=all(each != ENTITY and is_key(info.label_names[each]) for each in labels),
        picking_of_amounts=bool(amounts),
        picking_by_size_of_graph=math.log10(min(max(info.entity_count, 100), 100_000) / 1_000),
        picking_by_length=math.log(min(max(matches, _SMALL_TABLE), _LONG_TABLE) / _SMALL_TABLE)
        / math.sqrt(columns),
        picking_of_a_tiny_table=found.weights.sum() <= _TINY_TABLE,
    )


def _count_columns(info: GraphInfo, query: Query) -> int:
    """The parts of a name, such as a first and a last one, count as one."""
    core = query.core
    names = [
        core.owner(variable)
        for variable in query.key_variables()
        if core.labels[variable] != ENTITY
        and info.label_names[core.labels[variable]].lower().endswith("name")
    ]
    return len(query.columns) - len(names) + len(set(names))

"""How likely a person is to state a condition along each path."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, int32s
from gqbe_common.values import ValueType
from query_server.language.english import words
from query_server.query.core import ENTITY, Core
from query_server.query.evidence import Paths

# How often a person goes on by each sort of step, beside one to an ordinary attribute.
_TO_ONE, _TO_MANY, _TO_TYPE, _TO_KEY, _TO_WORD = 1.5, 1.2, 3.0, 0.15, 0.3
_TO_UNIQUE_TEXT = 0.4
_GROUP_SIZES = (4, 40)
_KEY_NAME = re.compile(r"(?:.* )?(?:[a-z]*(?<!pa|al|qu|br|ap)id|key|no|ref|uuid|url)", re.IGNORECASE)

_ONWARD = 1.8
"""For a path that goes on from an entity. It makes up for the shares of the steps that pick nothing there."""
_FEW_RELATIONS = 10
_BACK = 0.15
_ALONG_THE_CORE = 0.3
_SHOWN_VALUE, _USUAL_SHARE = 1.5, 1 / 12


class StepFacts(NamedTuple):
    """The arrays have an entry for each step."""

    weights: Floats
    """0 for a step that may not be taken."""
    to_one: Flags
    labels: Int32s


def step_facts(info: GraphInfo, usable_steps: Flags) -> StepFacts:
    steps = np.arange(len(info.step_keys))
    to_one, is_value = info.label_edges[steps >> 1] == info.step_keys, steps >= info.steps_through(Kind.LINK)
    weights = np.where(is_value, np.where(steps & 1, _TO_MANY, 1.0), np.where(to_one, _TO_ONE, _TO_MANY))
    # A relation that leads many entities to few, such as a genre, sorts them into groups.
    fan_in = info.label_edges[steps >> 1] / np.maximum(info.step_keys[steps ^ 1], 1)
    weights *= np.where(is_value, 1, np.cbrt(fan_in.clip(*_GROUP_SIZES) / _GROUP_SIZES[0]))
    attributes = steps[info.steps_through(Kind.TYPE) : info.steps_through(Kind.VALUE) : 2]
    labels = attributes >> 1
    # A text that hardly repeats, such as a name or a phone number, picks out no group of rows.
    is_unique = (info.value_types[labels] == ValueType.TEXT) & (
        info.step_keys[2 * labels + 1] > 0.9 * info.label_edges[labels]
    )
    is_id = [is_key(info.label_names[label]) for label in labels.tolist()]
    weights[attributes] = np.where(is_id, _TO_KEY, np.where(is_unique, _TO_UNIQUE_TEXT, 1.0))
    weights[info.steps_through(Kind.LINK) : info.steps_through(Kind.TYPE)] = _TO_TYPE
    weights[info.steps_through(Kind.VALUE) :] = _TO_WORD
    ends = int32s(np.where(is_value & (steps & 1 == 0), steps >> 1, ENTITY))
    return StepFacts(weights * usable_steps, to_one, ends)


@lru_cache(1 << 16)
def is_key(attribute: str) -> bool:
    """Whether an attribute's name says that its values only identify."""
    return bool(_KEY_NAME.fullmatch(words(attribute)))


def weigh_longer_paths(
    core: Core, facts: StepFacts, paths: Paths, parents: Int32s, steps: Int32s, depth: int
) -> tuple[Floats, Floats]:
    """The priors and the tidiness of the paths that are a step longer than their `parents`."""
    plain = facts.weights[steps]
    if depth:
        # A step that only comes back says little.
        weights = plain * np.where(steps == paths.steps[parents] ^ 1, _BACK * ~facts.to_one[steps], 1)
    else:
        weights = plain * _beside_the_core(core, facts, paths.variables[parents], steps)
    is_taken = weights > 0
    shares = weights / np.maximum(np.bincount(parents, plain * is_taken)[parents], 1 + (depth == 0))
    if depth == 0:
        _weigh_shown_values(core, paths, parents, steps, shares)
    # Among very many relations, which of them an entity has is an accident of how the graph was filled.
    relations = np.bincount(parents, is_taken & (facts.labels[steps] == ENTITY))[parents]
    tidiness = np.minimum(paths.tidiness[parents], _FEW_RELATIONS / np.maximum(relations, 1))
    return paths.priors[parents] * shares * (_ONWARD * tidiness**3 if depth else 1), tidiness


def _beside_the_core(core: Core, facts: StepFacts, variables: Int32s, steps: Int32s) -> Floats:
    """A step that the core takes anyway says little, and nothing if it leads to one entity."""
    factors = np.ones(len(steps))
    for variable in core.variables:
        for _, step, target in core.hops_from[variable]:
            if core.labels[target] == ENTITY:
                factors[(variables == variable) & (steps == step)] *= _ALONG_THE_CORE * (
                    not facts.to_one[step]
                )
    return factors


def _weigh_shown_values(core: Core, roots: Paths, parents: Int32s, steps: Int32s, shares: Floats) -> None:
    """A test of a shown value hangs on its column, which so takes the prior of its owner's step."""
    for root in np.flatnonzero(roots.labels != ENTITY).tolist():
        variable = int(roots.variables[root])
        same = (roots.variables[parents] == core.owner(variable)) & (steps == 2 * roots.labels[root])
        onward = roots.priors[root]
        # An owner that may not be tested has no steps here.
        is_alone = core.owner(variable) not in roots.variables
        roots.priors[root] *= _SHOWN_VALUE * (_USUAL_SHARE if is_alone else shares[same].sum()) + 1e-9
        shares[same] = 0
        shares[parents == root] *= onward / roots.priors[root]

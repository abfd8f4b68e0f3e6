"""The features of single columns that are worth measuring on the candidates."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Floats, Int32s, Int64s, lower_bound
from gqbe_common.kernels.compiling import inline, kernel, widen
from gqbe_common.probes.adjacency import Join, Joined
from query_server.execute.match.postings import Head
from query_server.infer.likelihood import log_evidence
from query_server.infer.ranking.weights import NEGLIGIBLE
from query_server.infer.tally import tally
from query_server.infer.walks import CELL, END, FIRST_STEP, NONE, Cells
from query_server.query.core import Core
from query_server.query.model import ANYTHING, UNBOUND, Condition, Numbers, Pattern, is_node, passes

_ANY = -1
"""The target of a feature that any neighbour satisfies."""
_CONSTANT_PRIOR = 0.3
_PIN_PRIOR = 0.1
_LABEL_PRIOR = 0.002
_WORD_DISCOUNT = 0.2
_LONGEST_HEAD, _ALL_HEADS = 2_048, 32_768
_FEW_ALIKE = 2.8
"""More features than this with one label share a prior, so that a crowd does not outvote a plain reading."""

# The columns of a matrix of features.
_COLUMN, _STEP, _TARGET, _EXAMPLES, _COUNTERS = range(5)


class Listed(NamedTuple):
    condition: Condition
    """It has a weight already if its prior is 0."""
    prior: float
    head: Head | None
    """For a step to one node, the list of the entities that have it."""


def constant_columns(examples: Sequence[Numbers]) -> list[Listed]:
    """For each column in which most examples have one entity, that an answer has it too."""
    listed = []
    for column, nodes in enumerate(zip(*examples, strict=True)):
        node = max(nodes, key=nodes.count)
        if nodes.count(node) > max(1, len(nodes) // 2):
            listed.append(
                Listed(Condition(column, passes(is_node(node)), required=False), _CONSTANT_PRIOR, None)
            )
    return listed


class SharedFeatures:
    """What most examples have, and, negated, what most counter-examples have and no example has."""

    def __init__(self, info: GraphInfo, cells: Cells, walks: Int32s) -> None:
        self._cells = cells
        self._features = _find_shared(walks, *cells[1:], info.steps_through(Kind.LINK))

    def open_lists(self, with_heads: bool) -> Join:
        """Counts the entities that have each step to one node, and may read the first of them."""
        targets, steps = _pins_backwards(self._features)
        return Join(targets, steps, with_heads * min(_LONGEST_HEAD, _ALL_HEADS // max(1, len(targets))))

    def listed(self, info: GraphInfo, core: Core, pins: Joined, most: int | None) -> list[Listed]:
        """The `most` likeliest features of each sign, by their counts in the whole graph; or all."""
        lists, priors, log_odds = _first_guess(
            self._features,
            _crowds(self._features),
            pins.counts,
            np.array(core.populations),
            core.size,
            self._cells.example_count,
            len(self._cells.entities) // self._cells.width - self._cells.example_count,
            info.entity_count,
            info.steps_through(Kind.VALUE),
            info.label_edges,
            info.step_keys,
            info.degree_starts,
            info.degrees,
        )
        picks = (-log_odds).argsort(kind="stable")
        if most is not None:
            picks = _likeliest(self._features, log_odds, picks, most, core.columns > 1)
        return [
            Listed(
                _feature(column, step, target, not examples),
                prior,
                None if target == _ANY else Head(pins.counts.item(own), pins.neighbours.row(own)),
            )
            for (column, step, target, examples, _), prior, own in zip(
                self._features[picks].tolist(), priors[picks].tolist(), lists[picks].tolist(), strict=True
            )
        ]


def _feature(column: int, step: int, target: int, negated: bool) -> Condition:
    pattern = Pattern((), ((step, ANYTHING if target == _ANY else Pattern((is_node(target),))),))
    return Condition(column, pattern, int(not negated), 0 if negated else None, UNBOUND, 0.0, False)


@inline
def pin_prior(sizes: int, degree: int) -> float:
    """A node that has hardly any other edges than these is a category, such as a genre."""
    return _PIN_PRIOR * min(1.0, sizes / max(degree, 1))


@kernel
def _find_shared(
    walks: Int32s, entities: Int32s, width: int, example_count: int, first_text_step: int
) -> Int32s:
    sightings = np.empty((2 * len(walks), 4), np.int32)
    size = 0
    for i in range(len(walks)):
        cell, step = walks[i, CELL], walks[i, FIRST_STEP]
        if step == NONE:
            continue
        for target in (np.int32(_ANY), walks[i, END]):
            sightings[size, _COLUMN], sightings[size, _STEP], sightings[size, _TARGET] = (
                cell % width,
                step,
                target,
            )
            sightings[size, 3] = cell // width
            # That an entity has some type, value or word or other says next to nothing.
            size += target != _ANY or (step < first_text_step and walks[i - 1, FIRST_STEP] != step)

    features, _ = tally(sightings[:size], example_count)
    counter_count = len(entities) // width - example_count
    size = 0
    for i in range(len(features)):
        examples, counters = features[i, _EXAMPLES], features[i, _COUNTERS]
        shared = 2 * examples >= example_count and examples >= min(2, example_count)
        shared |= examples == 0 and 2 * counters >= counter_count
        for column in range(width):
            # That a lone example's columns are joined is the core's to say.
            shared &= example_count > 1 or features[i, _TARGET] != entities[column]
        for column in range(features.shape[1]):
            features[size, column] = features[i, column]
        size += shared
    return features[:size]


@kernel
def _pins_backwards(features: Int32s) -> tuple[Int32s, Int32s]:
    targets, steps = np.empty(len(features), np.int32), np.empty(len(features), np.int32)
    size = 0
    for i in range(len(features)):
        targets[size], steps[size] = features[i, _TARGET], features[i, _STEP] ^ 1
        size += features[i, _TARGET] != _ANY
    return targets[:size], steps[:size]


def _crowds(features: Int32s) -> Int64s:
    """For each feature, how many with its column and step at least as many examples have."""
    keys = (features[:, _STEP].astype(np.int64) << 8 | features[:, _COLUMN]) << 8 | features[:, _EXAMPLES]
    ordered = np.sort(keys[features[:, _TARGET] != _ANY])
    return np.searchsorted(ordered, keys | 255, side="right") - np.searchsorted(ordered, keys)


@kernel
def _first_guess(
    features: Int32s,
    crowds: Int64s,
    pin_counts: Int32s,
    populations: Int64s,
    core_size: float,
    example_count: int,
    counter_count: int,
    entity_count: int,
    first_word_step: int,
    label_edges: Int64s,
    step_keys: Int64s,
    degree_starts: Int32s,
    degrees: Int64s,
) -> tuple[Int64s, Floats, Floats]:
    """For each feature: its place among the `pin_counts`, its prior, and its log odds as the only one."""
    lists = np.empty(len(features), np.int64)
    priors, log_odds = np.empty(len(features)), np.empty(len(features))
    pin = 0
    for i in range(len(features)):
        step, target, population = features[i, _STEP], features[i, _TARGET], populations[features[i, _COLUMN]]
        lists[i] = pin
        if target == _ANY:
            size, priors[i] = step_keys[step], _LABEL_PRIOR
        else:
            size = widen(pin_counts[pin])
            population = max(population, step_keys[step] if len(populations) > 1 else 0)
            pin += 1
            degree = degrees[lower_bound(degree_starts, 0, len(degrees), target + 1) - 1]
            priors[i] = pin_prior(size, degree if target < entity_count else 0)
            if example_count > 1:
                priors[i] *= min(1.0, max(1.0, _FEW_ALIKE / (example_count - 1)) / crowds[i])
            if target >= entity_count and step < first_word_step:
                # Where values are nearly unique, as phone numbers are, two share one by chance.
                priors[i] *= (1 - (step_keys[step ^ 1] - 1) / label_edges[step >> 1]) ** 2
        if step >= first_word_step:
            priors[i] *= _WORD_DISCOUNT
        rows = core_size * min(1.0, size / population)
        examples, counters = features[i, _EXAMPLES], features[i, _COUNTERS]
        if examples:
            evidence = log_evidence(rows, core_size, examples, example_count, counters)
            evidence -= log_evidence(core_size, core_size, example_count, example_count, counter_count)
        else:
            evidence = log_evidence(rows, core_size, counters, counter_count, 0)
        log_odds[i] = math.log(priors[i]) + evidence if size > 1 else -np.inf
    return lists, priors, log_odds


@kernel
def _likeliest(features: Int32s, log_odds: Floats, order: Int64s, most: int, has_core: bool) -> Int64s:
    picks = np.empty(len(order), np.int64)
    room = np.array([most, most // 4 + 1])
    least = math.log(NEGLIGIBLE) + (0.0 if has_core or not len(order) else min(0.0, log_odds[order[0]]))
    size = 0
    for i in order:
        negated = np.int64(features[i, _EXAMPLES] == 0)
        if room[negated] and log_odds[i] > least:
            room[negated] -= 1
            picks[size] = i
            size += 1
    return picks[:size]

"""From examples to a weighted query: a core, the paths that rival it, and the features of single columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe.errors import NotConnectedError
from gqbe_protocol.arrays import Floats, Int32s, Int64s, UInt64s, int32s
from gqbe_protocol.kernel import kernel
from query_server.by_example.default.core import Choice, Core, choose_core
from query_server.by_example.default.feature import NO_COLUMN, Feature, Weighted
from query_server.by_example.default.paths import LONGEST_PATH, Paths
from query_server.by_example.default.shortlist import Listed, SharedFeatures
from query_server.by_example.default.sources import Source
from query_server.by_example.default.steering import Steering
from query_server.by_example.default.survey import Findings, Survey
from query_server.by_example.default.walks import Cells, first_steps, with_second_steps
from query_server.by_example.default.weights import NEGLIGIBLE, weigh_features
from query_server.by_example.pattern import UNBOUND, Numbers
from query_server.shards.reader import GraphReader

WEIGHT_UNIT = 1e-4
"""Weights are whole multiples of this, so that equal scores are exactly equal."""
_REQUIRED_WEIGHT = 1.0
_NEGATED_SCALE = 0.25
_SPARE_FEATURES = 5
_MOST_RIVALS = 8


class Question(NamedTuple):
    examples: Sequence[Numbers]
    counter_examples: Sequence[Numbers]
    ignored_labels: Int32s
    steering: Steering
    path_length: int
    query_size: int


class Understanding(NamedTuple):
    core: Core
    has_core: list[bool]
    """For each example, whether it matches the core."""
    conditions: list[Weighted]
    """Those beyond the core, heaviest first. Bit `i` of a mask says that `conditions[i]` is met."""
    scan: Source
    sources: list[Source | None]
    """For each condition that is not negated, a list that has everything that meets it."""
    matches: Int32s
    """The examples, the counter-examples, and then the candidates seen so far."""
    masks: UInt64s


def understand(reader: GraphReader, question: Question) -> Understanding:
    rows = [*question.examples, *question.counter_examples]
    given = int32s(rows)
    cells = Cells(given.ravel(), given.shape[1], len(question.examples))
    walks = first_steps(reader, cells, question.ignored_labels)
    reader.end_stage("neighbourhood")

    choice, has_core = _connect(reader, question, cells, walks)
    core = Core(reader.info, cells.width, choice.paths)
    survey = Survey(core)
    shared = SharedFeatures(cells, walks)
    pins, *survey_replies = reader.ask_all([shared.count_probe(), *survey.probes()])
    listed = _shortlist(reader, question, core, shared, pins.counts)
    rivals = _with_required_paths(choice, question.steering)
    reader.end_stage("discovery")

    # Negated features come last, and have no source.
    listed.sort(key=lambda entry: entry.feature.negated)
    sources = [survey.source_of(entry) for entry in listed if not entry.feature.negated]
    features = [entry.feature for entry in listed] + [rival.feature for rival in rivals]
    if len(core.hops_from) > cells.width:
        given = int32s([(*row, *[UNBOUND] * (len(core.hops_from) - cells.width)) for row in rows])
    findings = survey.run(reader, survey_replies, given, features, sources)
    reader.end_stage("survey")

    weights = _weigh(question, listed, findings).tolist() + [rival.weight for rival in rivals]
    chosen = _heaviest(question, core, features, weights)
    every_source: list[Source | None] = [*sources, *[None] * (len(listed) - len(sources))]
    every_source += [
        survey.source_of(Listed(rival.feature, 0.0, int(reader.info.step_keys[rival.feature.steps[0]])))
        for rival in rivals
    ]
    conditions = list(chosen.values())
    masks = _select_bits(findings.masks, np.array(list(chosen), np.int64), negations(conditions))
    reader.end_stage("weights")
    return Understanding(
        core,
        has_core,
        conditions,
        survey.scan,
        [every_source[bit] for bit in chosen],
        findings.matches,
        masks,
    )


def negations(conditions: Sequence[Weighted]) -> np.uint64:
    """The bits that turn a mask of features had into one of conditions met."""
    return np.uint64(sum(condition.feature.negated << bit for bit, condition in enumerate(conditions)))


def _connect(
    reader: GraphReader, question: Question, cells: Cells, walks: Int32s
) -> tuple[Choice, list[bool]]:
    """The core, from the shortest paths that give one, and which examples match it."""
    everyone = [True] * cells.example_count
    if cells.width == 1:
        return Choice([], [], cells.example_count), everyone
    steering = question.steering
    for length in range(question.path_length, LONGEST_PATH + 1):
        if length == max(3, question.path_length):
            walks = with_second_steps(reader, walks, question.ignored_labels)
        paths = Paths(reader.info, cells, walks, length)
        found = paths.likeliest_first()
        if steering:
            steering.recognise(reader, question.examples[0], [path for path, _, _ in paths.likeliest_first()])
            found = (entry for entry in found if entry[0] not in steering.excluded)
        if choice := choose_core(found, cells.width):
            if choice.least_support == cells.example_count:
                return choice, everyone
            return choice, np.all([paths.examples_with(path) for path in choice.paths], axis=0).tolist()
    raise NotConnectedError(
        f"No path of up to {LONGEST_PATH} edges joins the columns of any example. "
        "Check that the names mean what you think, or try another example."
    )


def _with_required_paths(choice: Choice, steering: Steering) -> list[Weighted]:
    rivals = choice.rivals[:_MOST_RIVALS]
    if not steering.required:
        return rivals
    known = {*choice.paths, *(rival.feature for rival in rivals)}
    paths = [path for path in steering.required if path.other_column != NO_COLUMN and path not in known]
    return rivals + [Weighted(path, _REQUIRED_WEIGHT) for path in paths if len(path.steps) <= 2]


def _shortlist(
    reader: GraphReader, question: Question, core: Core, shared: SharedFeatures, pin_counts: Int32s
) -> list[Listed]:
    steering = question.steering
    listed = shared.listed(reader.info, core, pin_counts, question.query_size + _SPARE_FEATURES)
    if not steering:
        return listed
    everything = shared.listed(reader.info, core, pin_counts, None)
    steering.recognise(reader, question.examples[0], [entry.feature for entry in everything])
    steering.check_all_found()
    required = [entry for entry in everything if entry.feature in steering.required]
    others = [entry for entry in listed if entry.feature not in {*steering.required, *steering.excluded}]
    return (required + others)[: len(listed) + 1 + len(required) // 2]


def _weigh(question: Question, listed: list[Listed], findings: Findings) -> Floats:
    if not listed:
        return np.empty(0)
    example_count = len(question.examples)
    examples = findings.masks[:example_count]
    counters = findings.masks[example_count : example_count + len(question.counter_examples)]
    required = question.steering.required
    given = sum(
        1 << bit
        for bit, entry in enumerate(listed)
        if entry.feature in required and not entry.feature.negated
    )
    priors = np.array(
        [0.0 if feature.negated or feature in required else prior for feature, prior, _ in listed]
    )
    population = findings.distinct_masks, findings.multiples
    weights = weigh_features(*population, examples, counters, priors, np.uint64(given))
    if listed[-1].feature.negated:
        # What sets the counter-examples apart is found as if they were the examples.
        priors = np.array([prior if feature.negated else 0.0 for feature, prior, _ in listed])
        weights += _NEGATED_SCALE * weigh_features(*population, counters, examples, priors, np.uint64(0))
    return weights


def _heaviest(
    question: Question, core: Core, features: list[Feature], weights: list[float]
) -> dict[int, Weighted]:
    """The conditions of the query, by their positions among the features."""
    required = question.steering.required
    least = NEGLIGIBLE * (1.0 if core.conditions else min(1.0, max(weights, default=0.0)))
    order = sorted(
        (feature not in required, -weight, bit)
        for bit, (feature, weight) in enumerate(zip(features, weights, strict=True))
        if weight > least or feature in required
    )
    return {
        bit: Weighted(features[bit], round(max(-weight, WEIGHT_UNIT), 4))
        if optional
        else Weighted(features[bit], _REQUIRED_WEIGHT, required=True)
        for optional, weight, bit in order[: max(question.query_size, len(required))]
    }


@kernel
def _select_bits(masks: UInt64s, bits: Int64s, flipped: np.uint64) -> UInt64s:
    selected = np.full(len(masks), flipped, np.uint64)
    for place, bit in enumerate(bits):
        for row in range(len(masks)):
            selected[row] ^= (masks[row] >> np.uint64(bit) & np.uint64(1)) << np.uint64(place)
    return selected

"""From examples to a weighted query: a core, the paths that rival it, and the features of single columns."""

import math
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from gqbe.errors import InvalidRequestError
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import UInt64s, int32s
from gqbe_common.probes.seeds import NamedNeighbourhoodReply
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import ask, together
from query_server.execute.match.top_k import Seen
from query_server.infer.connecting import PathSearch, usable_steps
from query_server.infer.ranking.choosing import Choice, choose_core
from query_server.infer.ranking.conditions import choose_conditions, conditions_met
from query_server.infer.ranking.distant import distant_features
from query_server.infer.ranking.shortlist import Listed, SharedFeatures, constant_columns
from query_server.infer.ranking.steering import Steering
from query_server.infer.ranking.survey import Survey
from query_server.infer.walks import Cells, Walks
from query_server.query.binding import LONGEST_PATH_BETWEEN
from query_server.query.core import Core
from query_server.query.model import UNBOUND, Condition, Numbers, Query, plain_columns
from query_server.schema.catalog import Catalog

Role = Literal["used", "odd", "unconnected"]

_SPARE_FEATURES = 5
"""The shortlist is longer than the query, since it rests on a guess."""
_MOST_LISTED = 56
"""With the paths of the core, the conditions must fit one machine word."""
_ODD_WEIGHT = math.log(2)
"""An example that lacks this much more likely lies outside the table than in it."""
_ODD_WEIGHT_AGAINST_TWO = 3.0
"""Two examples often share something by chance, so it takes more to call a third one odd."""


class Question(NamedTuple):
    """A request to the default ranking, once its names are entities."""

    examples: Sequence[Numbers]
    counter_examples: Sequence[Numbers]
    ignored_labels: Collection[int]
    steering: Steering
    path_length: int
    query_size: int
    k: int


class Understanding(NamedTuple):
    query: Query
    roles: list[Role]
    """What became of each example."""
    seen: Seen | None = None
    """What was read on the way, which spares execution reading it again."""


def understand(
    reader: GraphReader, question: Question, named: NamedNeighbourhoodReply | None = None
) -> Understanding:
    """`named` is what came with the names."""
    info, rows = reader.info, [*question.examples, *question.counter_examples]
    cells, steps = (
        Cells.of_entities(rows, len(question.examples)),
        usable_steps(info, question.ignored_labels),
    )
    walks = Walks(reader, cells, steps)
    walks.take_first_steps(len(steps), named)
    first_steps = walks.rows
    shared = SharedFeatures(info, cells, first_steps)
    reader.end_stage("neighbourhood")

    if cells.width == 1:
        choice = Choice(Core(info, 1, []), [], [], [True] * cells.example_count)
    else:
        choice = choose_core(
            reader, PathSearch(reader, walks, steps), question.steering, question.path_length
        )
    core = choice.core
    # In a graph, rows that are like the examples have an entity twice only if one of those does.
    are_apart = cells.width > 1 and all(len(set(row)) == len(row) for row in question.examples)
    if are_apart and not Catalog(reader).origins.tables:
        core = Core(info, core.columns, core.paths, is_format_1=True)
    survey = Survey(reader, core)
    pins, seeds = reader.run(together([ask(shared.open_lists(survey.reads_lists)), survey.seeds()]))
    listed = [*(Listed(rival, 0.0, None) for rival in choice.rivals), *constant_columns(question.examples)]
    features = shared.listed(info, core, pins, question.query_size + _SPARE_FEATURES)
    if cells.example_count > 1 and not any(_is_telling(info, each) for each in features):
        listed += distant_features(reader, cells, first_steps, steps)
    fixed = len(listed)
    listed += features
    if question.steering:
        everything = [*listed[len(choice.rivals) : fixed], *shared.listed(info, core, pins, None)]
        listed = _steer(reader, question.steering, choice, listed, everything)
    reader.end_stage("discovery")

    given = int32s([(*row, *[UNBOUND] * (core.width - cells.width)) for row in rows])
    listed = listed[:_MOST_LISTED]
    findings = reader.run(survey.run(seeds, given, listed))
    reader.end_stage("survey")

    chosen = choose_conditions(cells, listed, findings, question.query_size)
    masks = conditions_met(findings.masks, chosen)
    query = Query(core, plain_columns(cells.width), tuple(chosen.values()), tuple(rows), question.k)
    lists = [findings.lists[bit] for bit in chosen] if findings.lists else []
    reader.end_stage("weights")
    seen = Seen(findings.matches[len(rows) :], masks[len(rows) :], findings.scan, lists)
    return Understanding(query, _roles(query.conditions, choice.has_core, masks), seen)


def _is_telling(info: GraphInfo, feature: Listed) -> bool:
    """Whether the examples share an entity, a value or a word. A type alone leaves every answer tied."""
    condition = feature.condition
    is_type = condition.pattern.steps()[0] in info.steps_of(Kind.TYPE)
    return feature.head is not None and not condition.negated and not is_type


def _steer(
    reader: GraphReader, steering: Steering, choice: Choice, listed: list[Listed], everything: list[Listed]
) -> list[Listed]:
    """The shortlist with the required conditions, however light, and without the excluded ones."""
    steering.recognise(reader, choice.core.columns, [each.condition for each in everything])
    steering.check_all_found()
    required = [each for each in everything if steering.requires(each.condition)]
    for path, key in steering.required.items():
        if path.other != UNBOUND and path not in choice.paths:
            if len(path.pattern.steps()) > LONGEST_PATH_BETWEEN:
                raise InvalidRequestError(
                    f"The path {key!r} is too long to require beside this core.", text=key
                )
            required.append(Listed(path, 0.0, None))
    free = [
        each
        for each in listed
        if not steering.requires(each.condition) and not steering.excludes(each.condition)
    ]
    return [*(each._replace(condition=each.condition._replace(required=True)) for each in required), *free]


def _roles(conditions: Sequence[Condition], has_core: list[bool], masks: UInt64s) -> list[Role]:
    count = len(has_core)
    roles: list[Role] = ["used" if fits else "odd" for fits in has_core]
    if count < 3:
        return roles
    for example, mask in enumerate(masks[:count].tolist()):
        lacking = sum(
            [
                each.weight
                for bit, each in enumerate(conditions)
                if each.other == UNBOUND and not mask >> bit & 1
            ]
        )
        if lacking > (_ODD_WEIGHT if count > 3 else _ODD_WEIGHT_AGAINST_TWO):
            roles[example] = "odd"
    return roles

"""The odds of each table: find the shapes that fit the examples, and weigh the tables of each."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from gqbe.errors import NotConnectedError
from gqbe_common.kernels.arrays import Flags
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.infer.connecting import usable_steps
from query_server.infer.readings import Readings
from query_server.infer.shapes import Shape
from query_server.infer.table.candidates import Candidates, survey
from query_server.infer.table.first_rows import find_heads
from query_server.infer.table.given import Given
from query_server.infer.table.hypotheses import NO_CONDITION, Conditions, Hypotheses, weigh_tables
from query_server.infer.table.meaning import with_optional_totals
from query_server.infer.table.measuring import measure
from query_server.infer.table.path_priors import StepFacts, step_facts
from query_server.infer.table.priors import TablePriors
from query_server.infer.table.shaping import (
    demand_a_whole_search,
    find_shapes,
    with_and_without_type,
    with_stated,
)
from query_server.query.model import Condition, Query
from query_server.query.patterns import with_passing
from query_server.schema.catalog import Catalog

_TIME_FOR_CONDITIONS, _TIME_FOR_ROWS = 0.3, 0.25
_LOG_MEASURED_LEAD = 6.0
_LEAST_UNIVERSE = 30.0
_EFFORT_FOR_A_RIVAL = 0.35
"""Beside the effort that the likeliest shape gets."""
_NARROWEST = 8.0


def weigh_all(
    reader: GraphReader, cells: Readings, given: Given, where: Sequence[str], ignored: Collection[int]
) -> tuple[list[Hypotheses], Given]:
    with reader.keeping_time_back(_TIME_FOR_ROWS):
        return _weigh_all(reader, cells, given, where, ignored)


def _weigh_all(
    reader: GraphReader, cells: Readings, given: Given, where: Sequence[str], ignored: Collection[int]
) -> tuple[list[Hypotheses], Given]:
    steps = usable_steps(reader.info, ignored, links=False)
    with reader.keeping_time_back(_TIME_FOR_CONDITIONS):
        shapes = find_shapes(reader, cells, given, ignored, steps)
    shapes = [
        each for shape in shapes for each in reader.run(with_and_without_type(reader, shape, given, steps))
    ]
    catalog = Catalog(reader)
    shapes = [shape._replace(query=with_optional_totals(catalog, shape.query, given)) for shape in shapes]
    if where:
        shapes = with_stated(reader, shapes, given, where)
    reader.end_stage("shapes")

    surveyed = reader.run(together([survey(reader, shape.query, given.rows) for shape in shapes]))
    usable = [
        pair
        for pair in zip(shapes, surveyed, strict=True)
        if where or any(map(len, pair[1].given[: given.examples]))
    ]
    if not usable:
        demand_a_whole_search(reader)
        raise NotConnectedError(
            "The examples are joined only in ways that give too many rows to read. "
            "Check them, or leave a column out."
        )
    sizes = [shape.query.core.size if where else float(found.weights.sum()) for shape, found in usable]
    given, facts = given._replace(universe=max(_LEAST_UNIVERSE, *sizes)), step_facts(reader.info, steps)
    # A shape has no hope if its narrowest table is far behind the whole of another.
    least = max(_log_odds(*pair, given, float(pair[1].weights.sum())) for pair in usable) - _LOG_MEASURED_LEAD
    efforts = [1.0, *[_EFFORT_FOR_A_RIVAL] * (len(usable) - 1)]
    weighed = reader.run(
        together(
            [
                _weigh_shape(reader, *pair, given, facts, least, effort)
                for pair, effort in zip(usable, efforts, strict=True)
            ]
        )
    )
    reader.end_stage("conditions")
    return weighed, given


def _weigh_shape(
    reader: GraphReader,
    shape: Shape,
    found: Candidates,
    given: Given,
    facts: StepFacts,
    least_log_odds: float,
    share: float,
) -> Rounds[Hypotheses]:
    """Conditions are looked for only if they could bring a table up to the least odds."""
    holds, shape_only = _holding(shape, found, given)
    size = float(found.weights.sum())
    narrowest = min(size, _NARROWEST + given.examples)
    hope = _log_odds(shape, found, given, narrowest)
    conditions = Conditions.none(found)
    # A condition that keeps one row in n has a prior of about 1 / n at best.
    # Beside a stated condition that the candidates do not reflect, any other would only imitate it.
    if holds.any() and not shape.query.unbound and hope - math.log(size / narrowest) > least_log_odds:
        found, conditions = yield from measure(reader, found, given, facts, share)
    priors = TablePriors(reader.info, found, conditions.priors, conditions.traits, given)
    heads = find_heads(Catalog(reader), found, given.examples)
    return weigh_tables(
        found,
        conditions,
        given,
        priors,
        heads,
        shape.log_prior if holds.any() else shape.log_odds,
        shape_only,
    )


def _holding(shape: Shape, found: Candidates, given: Given) -> tuple[Flags, Flags]:
    """Which of the rows that belong the shape holds, and which only a stated condition leaves out."""
    holds = np.array([len(rows) > 0 for rows in found.given])
    fits = np.array([given.has_stated and each in shape.tree.matches for each in range(len(holds))])
    shape_only = fits & ~holds
    holds[given.positives :] = False
    return holds, shape_only


def _log_odds(shape: Shape, found: Candidates, given: Given, size: float) -> float:
    """For a table of so many rows, before the priors of its conditions."""
    holds, shape_only = _holding(shape, found, given)
    return shape.log_prior + float(given.log_likelihood(np.array([size]), holds[None], shape_only)[0])


def inferred_conditions(tables: Hypotheses, position: int) -> list[Condition]:
    """Their tests may lack the nodes that pass them."""
    return [tables.conditions.make(each) for each in tables.chosen[position].tolist() if each != NO_CONDITION]


def complete_conditions(
    reader: GraphReader, query: Query, conditions: Sequence[Condition]
) -> Rounds[list[Condition]]:
    """With the nodes that pass their tests. Those on totals have none, and come last."""
    on_totals = list(filter(query.tests_total, conditions))
    picking = yield from with_passing(
        reader, query.core, [each for each in conditions if each not in on_totals]
    )
    return picking + on_totals

"""A ranked query from the weighed tables, for examples that hold values or come with stated conditions.

As in the default ranking, a condition weighs -log(1 - P), where P is the posterior probability that it is one
of the table's conditions.
"""

from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe.requests import QueryRequest
from query_server.cluster.reader import GraphReader
from query_server.infer.ranking.conditions import REQUIRED_WEIGHT
from query_server.infer.ranking.steering import Steering
from query_server.infer.ranking.understand import Role, Understanding
from query_server.infer.readings import Readings
from query_server.infer.table.given import Given
from query_server.infer.table.hypotheses import NO_CONDITION, Hypotheses
from query_server.infer.table.posterior import complete_conditions, weigh_all
from query_server.query.describing import describe
from query_server.query.model import UNBOUND, Condition, Numbers
from query_server.resolve.naming import name_nodes
from query_server.schema.catalog import Catalog

_LEAST_WEIGHT = 0.05
_HEAVIEST = 30.0
_MOST_ON_A_PATH = 3


def understand_values(
    reader: GraphReader, request: QueryRequest, cells: Readings, ignored: Collection[int]
) -> tuple[Understanding, list[Numbers]]:
    """Also gives the nodes that each row's cells mean: `UNBOUND` for a total, or where none was found."""
    count = len(request.examples)
    if both := set(request.examples) & set(request.counter_examples):
        raise InvalidRequestError(f"{min(both)!r} is both an example and a counter-example. Keep one.")
    weighed, _ = weigh_all(
        reader, cells, Given(cells.rows, count, count, bool(request.where)), request.where, ignored
    )
    tables = max(weighed, key=lambda each: np.logaddexp.reduce(each.log_odds))
    found, query = tables.candidates, tables.candidates.query
    if query.unbound:
        raise InvalidRequestError(
            f"A ranking cannot take the condition {query.unbound[0]!r:.200}, which is about several "
            "entities or totals at once. Ask for a table."
        )
    conditions = reader.run(complete_conditions(reader, query, _weighted(tables)))
    if steering := Steering(request.require, request.exclude):
        steering.recognise(reader, query.core.columns, conditions)
        graph = describe(Catalog(reader), query, reader.run(name_nodes(query.mentions())))
        steering.check_all_found(also=[each.key for each in graph.conditions])
        conditions = [
            each._replace(weight=REQUIRED_WEIGHT, required=True) if steering.requires(each) else each
            for each in conditions
            if not steering.excludes(each)
        ]
    conditions.sort(key=lambda each: (not each.required, -each.weight))
    stated = [each._replace(weight=REQUIRED_WEIGHT) for each in query.conditions]
    kept = [
        each
        for place, each in enumerate(conditions)
        if each.required or (each.weight >= _LEAST_WEIGHT and place < request.query_size)
    ]

    excluded = found.rows.matches[np.concatenate(found.given)][:, query.key_variables()]
    columns = tuple(
        column._replace(shows="name") if column.shows == "id" and column.variable == position else column
        for position, column in enumerate(query.columns)
    )
    ranked = query._replace(
        columns=columns,
        conditions=(*stated, *kept),
        excluded=tuple(map(tuple, excluded.tolist())),
        limit=request.k,
    )
    roles: list[Role] = [
        "used" if holds or (request.where and not len(rows)) else "odd"
        for holds, rows in zip(tables.holds_given[0].tolist(), found.given[:count], strict=False)
    ]
    meant = [
        tuple(
            UNBOUND
            if column.is_total
            else int(found.rows.matches[rows[0], column.variable])
            if len(rows)
            else next(iter(cell.nodes(query.core.labels[column.variable])), UNBOUND)
            for column, cell in zip(query.columns, row, strict=True)
        )
        for rows, row in zip(found.given, cells.rows, strict=True)
    ]
    return Understanding(ranked, roles), meant


def _weighted(tables: Hypotheses) -> list[Condition]:
    """Heaviest first. Of many thresholds on one path, the likeliest few take the weight of the rest."""
    posterior = np.exp(tables.log_odds - np.logaddexp.reduce(tables.log_odds))
    used = tables.chosen != NO_CONDITION
    chances = np.bincount(
        tables.chosen[used],
        np.broadcast_to(posterior[:, None], used.shape)[used],
        len(tables.conditions.priors),
    )
    order = [each for each in np.argsort(-chances, kind="stable")[:64].tolist() if chances[each] > 0]
    conditions = list(map(tables.conditions.make, order))
    sorts = [(each.variable, each.pattern.steps(), each.negated) for each in conditions]
    seen: Counter[object] = Counter()
    all_chances: defaultdict[object, float] = defaultdict(float)
    kept = []
    for condition, sort, chance in zip(conditions, sorts, chances[order].tolist(), strict=True):
        seen[sort] += 1
        all_chances[sort] += chance
        if seen[sort] <= _MOST_ON_A_PATH:
            kept.append((condition, sort, chance))
    weighted = []
    for condition, sort, chance in kept:
        weight = -np.log(max(1 - all_chances[sort], np.exp(-_HEAVIEST)))
        share = chance / sum(other for _, own, other in kept if own == sort)
        weighted.append(condition._replace(weight=round(float(weight * share), 4), required=False))
    return sorted(weighted, key=lambda each: -each.weight)

"""Looks for the condition that was applied before a total was taken, such as "orders of 1997"."""

import math

import numpy as np

from gqbe_common.kernels.arrays import Flags
from gqbe_common.probes.values import ReadCodes
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask
from query_server.execute.match.conditions import check_matches, words_for
from query_server.execute.match.rows import Rows, group_by
from query_server.infer.shapes import Shape, ShapeFinder
from query_server.infer.table.candidates import locate, matches_of
from query_server.infer.table.exploring import Effort, explore, testable_variables
from query_server.infer.table.path_priors import step_facts
from query_server.infer.table.shortlist import shortlist
from query_server.infer.table.witnesses import spread_witnesses
from query_server.query.patterns import with_passing

_LEAST_PATH_PRIOR = 0.05
_LONGER_LIST = 3.0
"""No match is known to belong, so nothing but its prior speaks for a condition."""
_MOST_FILTERS = 3
_LOG_FILTER_PRIOR = math.log(0.3)


def filtered_shapes(
    reader: GraphReader, finder: ShapeFinder, shape: Shape, usable_steps: Flags, most_matches: int
) -> Rounds[list[Shape]]:
    """The shape with each likely condition under which its one count or sum gives the examples' cells."""
    query = shape.query
    matches = yield from matches_of(reader, query, finder.rows)
    if not 0 < len(matches) <= most_matches:
        return []
    chosen = spread_witnesses(matches)
    explored = yield from explore(
        reader,
        query.core,
        testable_variables(query),
        chosen,
        step_facts(reader.info, usable_steps),
        Effort(_LEAST_PATH_PRIOR),
    )
    listed = yield from shortlist(reader, explored, chosen, 0, len(matches), _LONGER_LIST)
    conditions = yield from with_passing(
        reader, query.core, list(map(listed.make, range(len(listed.priors))))
    )
    masks = yield from check_matches(reader, matches, list(enumerate(conditions)), words_for(len(conditions)))
    met = np.unpackbits(masks.view(np.uint8), axis=1, count=len(conditions), bitorder="little")

    ((position, column),) = [each for each in enumerate(query.columns) if each[1].is_total]
    amounts = np.ones(len(matches))
    if column.shows == "sum":
        nodes = matches[:, position].copy()
        is_number = nodes < reader.info.typed_ends[query.core.labels[position]]
        amounts = (yield from ask(ReadCodes(nodes))).codes * is_number
    firsts, groups = group_by(matches, query.key_variables())
    support = np.zeros(len(conditions), np.int64)
    for row in finder.rows:
        fits = np.zeros(len(conditions), np.bool_)
        for group in locate(query, Rows(matches[firsts], {}), row, with_totals=False):
            totals = np.einsum("m,mc->c", amounts[groups == group], met[groups == group])
            for span in row[position].spans:
                fits |= (span.rounded_low <= totals) & (totals < span.rounded_high)
        support += fits
    support[list(map(query.tests_total, conditions))] = 0
    shapes = []
    for each in [each for each in np.argsort(-listed.priors, kind="stable") if support[each] >= finder.least][
        :_MOST_FILTERS
    ]:
        log_prior = _LOG_FILTER_PRIOR + math.log(listed.priors[each])
        filtered = query._replace(conditions=(conditions[each],))
        shapes.append(shape.times(log_prior)._replace(query=filtered))
    return shapes

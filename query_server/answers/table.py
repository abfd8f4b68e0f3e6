"""A whole table, from a few of its rows to a result."""

from dataclasses import replace

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe.requests import TableRequest
from gqbe.results import Alternative, Row, TableResult, TableRow
from query_server import notes
from query_server.answers.run import execute
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, done, together
from query_server.execute.cells import read_rows
from query_server.infer.readings import read_cells
from query_server.infer.table.deciding import Choice, decide
from query_server.infer.table.given import Given
from query_server.infer.table.hypotheses import Hypotheses
from query_server.infer.table.inference import complete_conditions, inferred_conditions, weigh_all
from query_server.query.describing import describe, mentioned_nodes
from query_server.query.model import Condition, Query
from query_server.query.wording import Wording
from query_server.resolve.labels import find_labels
from query_server.resolve.naming import name_nodes


def table(reader: GraphReader, request: TableRequest) -> TableResult:
    examples = list(dict.fromkeys(request.examples))
    positives = list(dict.fromkeys((*examples, *request.confirmed)))
    if both := [row for row in request.counter_examples if row in positives]:
        raise InvalidRequestError(f"{both[0]!r} is both an example and a counter-example. Keep one.")
    rows = [*positives, *dict.fromkeys(request.counter_examples)]
    ignored = find_labels(reader.info, request.ignore_labels)
    cells = reader.run(read_cells(reader, rows, ignored))
    reader.end_stage("names")

    weighed, given = weigh_all(
        reader,
        cells,
        Given(cells.rows, len(examples), len(positives), bool(request.where)),
        request.where,
        ignored,
    )
    best, others, asked = reader.run(decide(weighed, given))
    tables = weighed[best.shape]
    conditions, question, *alternatives = reader.run(
        together(
            [
                complete_conditions(reader, tables.candidates.query, inferred_conditions(tables, best.table)),
                _read_row(reader, weighed[asked[0]], asked[1]) if asked else done(None),
                *(_alternative(reader, weighed[each.shape], each, given) for each in others),
            ]
        )
    )
    reader.end_stage("decision")
    result = execute(reader, _query(tables, best.table, conditions, given), request)
    caveats = _left_out(positives, tables.holds_given[best.table].tolist(), given)
    return replace(
        result,
        confidence=round(best.probability, 4) if result.exact else 0.0,
        question=question,
        alternatives=tuple(alternatives),
        notes=(*caveats, *result.notes),
    )


def _query(tables: Hypotheses, position: int, conditions: list[Condition], given: Given) -> Query:
    """A counter-example that no condition leaves out is left out by name."""
    query, found = tables.candidates.query, tables.candidates
    held = [
        rows
        for rows, holds in list(zip(found.given, tables.holds_given[position], strict=True))[
            given.positives :
        ]
        if holds
    ]
    keys = found.rows.matches[np.concatenate([np.empty(0, np.int64), *held])][:, query.key_variables()]
    return query._replace(
        conditions=(*query.conditions, *conditions), excluded=tuple(map(tuple, keys.tolist()))
    )


def _alternative(
    reader: GraphReader, tables: Hypotheses, choice: Choice, given: Given
) -> Rounds[Alternative]:
    query = _query(tables, choice.table, inferred_conditions(tables, choice.table), given)
    names = yield from name_nodes(mentioned_nodes(query))
    text = ". ".join(Wording(reader.info, query, names).lines())
    count = round(tables.sizes[choice.table]) - len(query.excluded)
    return Alternative(text, round(choice.probability, 4), count, describe(reader.info, query, names))


def _read_row(reader: GraphReader, tables: Hypotheses, row: int) -> Rounds[TableRow]:
    found = tables.candidates
    return (yield from read_rows(reader.info, found.query, found.rows.take(slice(row, row + 1))))[0]


def _left_out(positives: list[Row], held: list[bool], given: Given) -> list[str]:
    role = "unmet" if given.has_stated else "odd"
    return [
        note
        for row, is_held in zip(positives, held, strict=False)
        if not is_held
        for note in notes.of_role(row, role)
    ]

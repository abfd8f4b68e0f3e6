"""From a few rows to the queries that probably gave them. This is the outline of the method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe.requests import TableRequest
from gqbe.results import TableRow
from query_server import notes
from query_server.algebra.nodes import Relation
from query_server.execute.evaluate import evaluate
from query_server.execute.match.framing import read_row
from query_server.infer.readings import read_cells
from query_server.infer.table.decision import Choice, decide
from query_server.infer.table.doubts import is_doubtful
from query_server.infer.table.given import Given
from query_server.infer.table.hypotheses import Hypotheses
from query_server.infer.table.meaning import as_meant
from query_server.infer.table.posterior import inferred_conditions, weigh_all
from query_server.infer.table.weights import FITTED, Weights
from query_server.query.lifting import lift
from query_server.query.model import Query
from query_server.resolve.labels import find_labels
from query_server.schema.catalog import Catalog

_RULED_OUT, _SURE = 0.1, 0.9
_MANY_ANSWERS = 4


class Guess(NamedTuple):
    relation: Relation
    probability: float
    """That exactly its rows were meant."""
    size: int
    """How many rows it has. An estimate, where only a sample of them was read."""
    query: Query | None = None
    notes: Sequence[str] = ()


class Inferred(NamedTuple):
    guesses: list[Guess]
    """The one to show, and then the likeliest others."""
    question: TableRow | None
    notes: tuple[str, ...]
    """About the first guess and the given rows."""
    log_evidence: float
    """The odds of all the tables that were weighed, together."""
    is_doubtful: bool = False


def infer_table(catalog: Catalog, request: TableRequest) -> Inferred:
    """Raises `NotConnectedError` where no table has the rows."""
    return conclude(catalog, *weigh(catalog, request, FITTED))


def weigh(catalog: Catalog, request: TableRequest, weights: Weights) -> tuple[list[Hypotheses], Given]:
    """The likeliest tables of each shape that fits the examples."""
    reader, examples = catalog.reader, list(dict.fromkeys(request.examples))
    positives = list(dict.fromkeys((*examples, *request.confirmed)))
    if both := [row for row in request.counter_examples if row in positives]:
        raise InvalidRequestError(f"{both[0]!r} is both an example and a counter-example. Keep one.")
    ignored = find_labels(reader.info, request.ignore_labels)
    cells = reader.run(read_cells(reader, [*positives, *dict.fromkeys(request.counter_examples)], ignored))
    reader.end_stage("names")
    given = Given(cells.rows, len(examples), len(positives), bool(request.where), weights=weights)
    return weigh_all(reader, cells, given, request.where, ignored)


def conclude(catalog: Catalog, weighed: Sequence[Hypotheses], given: Given) -> Inferred:
    reader = catalog.reader
    best, others, asked, log_evidence, simple = reader.run(decide(weighed, given))
    guesses = [
        _guess(catalog, weighed[each.shape], each, given, each is not best) for each in (best, *others)
    ]
    question = None
    if asked:
        found = weighed[asked[0]].candidates
        question = read_row(catalog, found.query, found.rows, asked[1])
    reader.end_stage("decision")
    held = weighed[best.shape].holds_given[best.table].tolist()
    caveats = [*_left_out(held, given, reader.exact), *guesses[0].notes]
    is_ruled_out = simple < _RULED_OUT and best.probability < _SURE and given.is_doubted
    if is_ruled_out and len(given.rows) - given.examples >= _MANY_ANSWERS:
        caveats.append(notes.RULED_OUT)
    has_doubts = is_doubtful(reader.info, weighed[best.shape], best.table, given)
    return Inferred(guesses, question, tuple(caveats), log_evidence, has_doubts)


def _guess(catalog: Catalog, tables: Hypotheses, choice: Choice, given: Given, is_counted: bool) -> Guess:
    """A counter-example that no condition leaves out is left out by name."""
    found, holds = tables.candidates, tables.holds_given[choice.table]
    refused = [found.given[row] for row in range(given.positives, len(holds)) if holds[row]]
    keys = found.rows.matches[np.concatenate([np.empty(0, np.int64), *refused])][
        :, found.query.key_variables()
    ]
    query = found.query._replace(
        conditions=(*found.query.conditions, *inferred_conditions(tables, choice.table)),
        excluded=tuple(map(tuple, keys.tolist())),
    )
    query, caveats = as_meant(catalog, query, found, given)
    relation, size = lift(catalog, query), round(tables.sizes[choice.table]) - len(keys)
    if query.unbound:
        from query_server.sql.where import with_where  # Only these pay for a parser of SQL.

        relation = with_where(catalog, relation, query.unbound)
    if is_counted and found.is_census and (query.records or query.core.optional or query.unbound):
        size = evaluate(catalog, relation).size
    return Guess(relation, choice.probability, size, query, caveats)


def _left_out(held: Sequence[bool], given: Given, is_exact: bool) -> list[str]:
    """A search that was cut short cannot tell that a row is wrong."""
    role = "skipped" if not is_exact else "unmet" if given.has_stated else "odd"
    return [
        note
        for row, is_held in zip(given.rows[: given.positives], held, strict=False)
        if not is_held
        for note in notes.of_role([cell.text for cell in row], role)
    ]

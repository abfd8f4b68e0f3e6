"""A few rows that may have computed cells, or be the best of their groups.

This search's readings and those of `infer.table` are weighed in one posterior.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gqbe.requests import TableRequest
from gqbe.results import Row, TableRow, TableRows
from query_server.algebra.nodes import Relation
from query_server.execute.blocks import pack_rows
from query_server.execute.frames import Frame
from query_server.execute.labels import BudgetError
from query_server.infer.report import costs
from query_server.infer.report.excerpts import Totalled
from query_server.infer.report.given import Given
from query_server.infer.report.reading import Reading, cost_of_drawing
from query_server.infer.report.search import Search
from query_server.infer.report.view import unfiltered
from query_server.infer.table import given as drawn
from query_server.infer.table.inference import Guess, Inferred
from query_server.resolve.labels import find_labels
from query_server.schema.catalog import Catalog

_EFFORT_ALONE, _EFFORT_AS_A_RIVAL = 0.6, 0.1
_TIME_FOR_OTHER_TABLES = 0.5
_LOG_HOPELESS = -8.0
"""For each example."""
_MOST_WEIGHED = 8
_MOST_ALTERNATIVES = 3
_LEAST_CHANCE = 0.03
_DIGITS = 9


class _Table(NamedTuple):
    """All the queries that give some rows. The likeliest stands for them."""

    guess: Guess
    frame: Frame
    rows: dict[Row, int]
    """The position of each in the frame."""


def as_totals(catalog: Catalog, request: TableRequest) -> Inferred | None:
    """The rows as totals by group, which are found without listing a table."""
    search, reader = _search(catalog, request), catalog.reader
    reason = reader.inexact_reason
    with reader.keeping_time_back(_TIME_FOR_OTHER_TABLES):
        readings = [each for each in search.scan() if each.cost < each.cost_if_unknown]
    weighed = _weigh(readings, len(set(request.examples)), request)
    reader.end_stage("totals")
    reader.inexact_reason = reason
    if not weighed:
        return None
    view, _ = unfiltered(weighed[0][1].draft.view)
    assert isinstance(view, Totalled)
    # A thing with no related row belongs in the table too, and `infer.table` gives it one.
    lacks_things = len(view.things) == 1 and view.size < view.things[0].table.size and not view.tests
    return _conclude(search, weighed, None)._replace(is_doubtful=lacks_things)


def reconsider(catalog: Catalog, request: TableRequest, earlier: Inferred | None) -> Inferred | None:
    """`earlier` is what `infer.table` found. It stands unless a reading of this search can match it."""
    search, reader, examples = _search(catalog, request), catalog.reader, set(request.examples)
    log_earlier = earlier.log_evidence if earlier else -math.inf
    reason, reader.inexact_reason = reader.inexact_reason, ""
    reader.allow_last_step()
    effort = _EFFORT_AS_A_RIVAL if earlier and log_earlier > _LOG_HOPELESS * len(examples) else _EFFORT_ALONE
    # A confirmed row was not drawn, but the search counts it as if it were.
    readings = search.run(effort, best=-log_earlier - costs.ANY_TABLE + 5 * len(request.confirmed))
    weighed = _weigh([each for each in readings if not earlier or each.is_new], len(examples), request)
    reader.end_stage("computed")
    log_ours = np.logaddexp.reduce([odds for odds, _ in weighed], initial=-math.inf)
    if not weighed or log_ours < log_earlier + math.log(_LEAST_CHANCE):
        reader.inexact_reason = reason
        return earlier
    inferred = _conclude(search, weighed, earlier)
    if earlier and inferred.guesses[0].relation == earlier.guesses[0].relation:
        reader.inexact_reason = reason
        return inferred._replace(question=inferred.question or earlier.question, notes=earlier.notes)
    return inferred


def _search(catalog: Catalog, request: TableRequest) -> Search:
    rows = list(dict.fromkeys((*request.examples, *request.confirmed)))
    given = Given(rows, request.header, False, request.where)
    return Search(catalog, given, find_labels(catalog.info, request.ignore_labels))


def _conclude(search: Search, weighed: Sequence[tuple[float, Reading]], earlier: Inferred | None) -> Inferred:
    log_earlier = earlier.log_evidence if earlier else -math.inf
    log_ours, (log_best, best) = np.logaddexp.reduce([odds for odds, _ in weighed]), weighed[0]
    log_unknown = log_best + max(best.cost - best.cost_if_unknown, -costs.UNKNOWN_CONDITION)
    log_total = np.logaddexp.reduce([log_earlier, log_ours, log_unknown])
    guesses = [Guess(each.relation, math.exp(odds - log_total), each.frame.size) for odds, each in weighed]
    if earlier:
        share = math.exp(log_earlier - log_total)
        guesses += [each._replace(probability=share * each.probability) for each in earlier.guesses]
    first, *others = tables = _by_rows(search, guesses, {each.relation: each.frame for _, each in weighed})
    likely = [each.guess for each in others if each.guess.probability >= _LEAST_CHANCE]
    return Inferred([first.guess, *likely[:_MOST_ALTERNATIVES]], _question(tables), (), float(log_total))


def _weigh(readings: Sequence[Reading], examples: int, request: TableRequest) -> list[tuple[float, Reading]]:
    """The likeliest that have the given rows and no counter-example, each after its log odds."""
    refused = Given(request.counter_examples, (), are_all=False) if request.counter_examples else None

    def log_odds(reading: Reading, size: int) -> float:
        model, holds = drawn.Given([], examples, examples), np.ones((1, examples), np.bool_)
        log_drawn = float(model.log_likelihood(np.array([float(size)]), holds, ~holds[0])[0])
        if reading.order:
            log_drawn = log_drawn + max(0.0, cost_of_drawing(examples, size) - costs.FIRST_ROWS)
        return log_drawn - reading.cost - costs.ANY_TABLE

    found: list[tuple[float, Reading]] = []
    for reading in sorted(readings, key=lambda each: -log_odds(each, each.draft.view.size))[
        : 4 * _MOST_WEIGHED
    ]:
        with suppress(BudgetError):
            if len(found) == _MOST_WEIGHED or len(reading.difference.missing):
                continue
            if not refused or len(reading.compared_with(refused).missing) == len(refused.rows):
                found.append((log_odds(reading, reading.frame.size), reading))
    return sorted(found, key=lambda pair: -pair[0])


def _by_rows(search: Search, guesses: Sequence[Guess], frames: dict[Relation, Frame]) -> list[_Table]:
    """Likeliest first."""
    tables: dict[frozenset[Row], _Table] = {}
    for guess in sorted(guesses, key=lambda each: -each.probability):
        if tables and guess.probability < _LEAST_CHANCE / 10:
            break
        frame = frames.get(guess.relation) or search.bench.evaluator.relation(guess.relation)
        rows = {
            tuple(
                f"{cell:.{_DIGITS}g}" if isinstance(cell, int | float) else str(cell) for cell in row
            ): place
            for place, row in enumerate(frame.rows())
        }
        if known := tables.get(key := frozenset(rows)):
            both = known.guess._replace(probability=known.guess.probability + guess.probability)
            tables[key] = known._replace(guess=both)
        else:
            tables[key] = _Table(guess, frame, rows)
    return sorted(tables.values(), key=lambda each: -each.guess.probability)


def _question(tables: Sequence[_Table]) -> TableRow | None:
    """The row whose yes or no is least certain."""
    chances: dict[Row, float] = {}
    for table in tables:
        for row in table.rows:
            chances[row] = chances.get(row, 0.0) + table.guess.probability
    total = sum(each.guess.probability for each in tables)
    row = max(chances, key=lambda row: min(chances[row], total - chances[row]))
    if total - chances[row] < 1e-6:
        return None
    table = next(each for each in tables if row in each.rows)
    return TableRows([pack_rows(table.frame.take(np.array([table.rows[row]])))])[0]

"""Fits the weights of table inference to tasks, and judges them on databases that the fit did not see.

    python -m benchmarks.fit_tables DATA TASKS NAME... [--folds N] [--write]

The tasks are as for `benchmarks.tables`, each with its random examples and with its first rows. It goes over
them twice. With the starting weights, it notes the features of the likeliest tables after each answer, and
which of those tables are right. The weights that make the right ones likeliest are then found for each fold
of databases, from the other folds. With those, it plays every task again, to report and to calibrate.
"""

import argparse
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from importlib.resources import files
from pathlib import Path
from string import ascii_uppercase
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import gqbe
from benchmarks.fitting import Choices, fit_calibration, fit_weights
from benchmarks.parallel import in_parallel
from benchmarks.tables import (
    REFUSED,
    Figures,
    Person,
    Row,
    by_database,
    examples_of,
    figures_of,
    first_rows,
    print_figures,
    read_tasks,
    spelt,
)
from gqbe import arguments
from gqbe.requests import TableRequest
from gqbe.results import TableRow
from gqbe_app.local import open_shards
from gqbe_common.kernels.arrays import Flags
from gqbe_common.probes.protocol import Call, ShardSet
from query_server.cluster.reader import Budget, GraphReader
from query_server.execute.match.framing import frame_of
from query_server.infer.table import decision, inference
from query_server.infer.table.bit_sets import as_bits
from query_server.infer.table.decision import calibrated
from query_server.infer.table.first_rows import WEIGHTS_OF_ORDERS
from query_server.infer.table.hypotheses import NO_CONDITION, Hypotheses
from query_server.infer.table.weights import Weights
from query_server.schema.catalog import Catalog

QUESTIONS = 5
_MOST_TABLES = 48
"""Of each shape, beside the right ones. The others' odds stay as they were."""
_WORTH_AFTER_ANSWERS = 0.2
"""The five later requests of a task count as much as its first."""
_SAMPLING_ERROR = 0.3


class Trial(NamedTuple):
    line: str
    """Of the report."""
    fold: int
    snapshot: Path
    person: Person


class Outcome(NamedTuple):
    f1: float
    chance: float
    are_first: float


class Attempt(NamedTuple):
    """One request, with what inference weighed for it."""

    catalog: Catalog
    weighed: list[Hypotheses]
    question: TableRow | None


def attempt(shards: ShardSet, examples: Sequence[Row], **answers: list[TableRow]) -> Attempt:
    """With the starting weights."""
    catalog = Catalog(GraphReader(shards, Call(), Budget(seconds=60)))
    confirmed, refused = (arguments.rows(answers[name], name) for name in ("confirmed", "counter_examples"))
    request = TableRequest(tuple(examples), confirmed=confirmed, counter_examples=refused)
    weighed, given = inference.weigh(catalog, request, Weights())
    return Attempt(catalog, weighed, inference.conclude(catalog, weighed, given).question)


def are_right(catalog: Catalog, tables: Hypotheses, person: Person, known: dict[bytes, list[Row]]) -> Flags:
    """`known` keeps the cells of the candidates, which mostly stay the same from answer to answer."""
    found = tables.candidates
    if (key := found.rows.matches.tobytes() + repr(found.query.columns).encode()) not in known:
        frame = frame_of(catalog, found.query, found.rows, ascii_uppercase[: len(found.query.columns)])
        cells = [each.spelt() for each in frame.columns.values()]
        texts = [np.array([*map(spelt, each.texts), ""], object)[each.places].tolist() for each in cells]
        known[key] = list(zip(*texts, strict=True))
    rows, lasts = known[key], found.starts[1:] - 1
    wrong = as_bits(lasts[np.fromiter(map(person.is_wrong, rows), np.bool_)], len(found.matches))
    wanted = [place for place, row in enumerate(rows) if row in person.right]
    flags: Flags = np.bitwise_count(tables.rows & wrong).sum(axis=1) == 0
    for table in np.flatnonzero(flags).tolist():
        held = np.unpackbits(tables.rows[table].view(np.uint8), bitorder="little")[lasts[wanted]]
        seen = len({rows[place] for place, is_held in zip(wanted, held, strict=True) if is_held})
        is_sampled = (
            not found.is_census
            and held.all()
            and tables.sizes[table] > (1 - _SAMPLING_ERROR) * len(person.right)
        )
        flags[table] = seen == len(person.right) or is_sampled
    return flags


def choices_of(attempt: Attempt, person: Person, worth: float, known: dict[bytes, list[Row]]) -> Choices:
    """The likeliest tables and, for each shape, an unknown one. Those are right where no other is."""
    parts, rights = [], [are_right(attempt.catalog, each, person, known) for each in attempt.weighed]
    rest = [each.log_rest for each in attempt.weighed]
    for shape, (tables, right) in enumerate(zip(attempt.weighed, rights, strict=True)):
        is_kept = right | (np.arange(len(right)) < _MOST_TABLES)
        rest += tables.log_odds[~is_kept].tolist()
        counts = (tables.chosen != NO_CONDITION).sum(axis=1)
        for count in range(4):
            own = np.flatnonzero(is_kept & (counts == count))
            features = tables.priors.features(tables.chosen[own], count, tables.sizes[own])
            parts.append(
                (features, tables.log_gains[own], tables.log_odds[own], right[own], np.full(len(own), shape))
            )
        is_unknown = not any(map(np.any, rights))
        unknown = (
            tables.unknown_gains[None],
            np.array([tables.log_unknown]),
            np.array([is_unknown]),
            np.array([shape]),
        )
        parts.append((tables.priors.unknown_features(), *unknown))
    features, gains, log_odds, right, shapes = map(np.concatenate, zip(*parts, strict=True))
    picking = np.array([each.priors.of_picking for each in attempt.weighed])
    log_rest = float(np.logaddexp.reduce(rest))
    return Choices(features.astype(np.float32), gains, log_odds, right, shapes, picking, log_rest, worth)


def gather(trial: Trial) -> list[Choices]:
    known: dict[bytes, list[Row]] = {}
    with suppress(gqbe.Error):
        attempts = enumerate(trial.person.converse(partial(attempt, open_shards(trial.snapshot)), QUESTIONS))
        return [
            choices_of(each, trial.person, _WORTH_AFTER_ANSWERS if at else 1.0, known)
            for at, each in attempts
        ]
    return []


def judge(trial: Trial, weights: Weights) -> list[Outcome]:
    """The first table's and the last's. Empty if one was refused."""
    with (
        suppress(gqbe.Error),
        patch.object(inference, "FITTED", weights),
        patch.object(decision, "calibrated", wraps=calibrated) as calibration,
        gqbe.open(trial.snapshot) as graph,
    ):
        tables = [
            (table, calibration.call_args.args[1] if calibration.called else 0.0)
            for table in trial.person.converse(graph.table, QUESTIONS)
        ]
        return [
            Outcome(trial.person.f1(table), table.confidence, are_first)
            for table, are_first in (tables[0], tables[-1])
        ]
    return []


def calibrate(weights: Weights, outcomes: Sequence[list[Outcome]]) -> Weights:
    first, last = np.array(list(filter(None, outcomes))).transpose(1, 2, 0)
    slope, shift, if_first = fit_calibration(first[0] == 1, *first[1:])
    later = fit_calibration(last[0] == 1, last[1])
    return weights._replace(
        confidence_slope=slope,
        confidence_shift=shift,
        shift_if_first=if_first,
        slope_after_answers=later[0],
        shift_after_answers=later[1],
    )


def read_trials(options: argparse.Namespace, work: Path) -> Iterator[Trial]:
    for name in options.names:
        databases = by_database(read_tasks(options.tasks, name), options.data / name, work)
        for place, (file, tasks) in enumerate(databases):
            fold, index = place % options.folds, work / f"{name}-{file.stem}"
            gqbe.build(file, index)
            with closing(sqlite3.connect(file)) as source:
                for task in tasks:
                    for examples in examples_of(task, with_stray=False):
                        yield Trial(name, fold, index, Person(task, examples))
                    yield Trial(f"{name}, first rows", fold, index, Person(task, first_rows(task, source)))


def cross_validate(trials: Sequence[Trial], gathered: Sequence[list[Choices]]) -> Weights:
    """Prints the report, and gives the weights from all folds."""

    def fitted(without: int) -> Weights:
        pairs = zip(trials, gathered, strict=True)
        choices = [each for trial, own in pairs if trial.fold != without for each in own]
        return fit_weights(choices, WEIGHTS_OF_ORDERS)

    by_fold = dict(enumerate(in_parallel(fitted, 1 + max(trial.fold for trial in trials))))
    outcomes = in_parallel(lambda at: judge(trials[at], by_fold[trials[at].fold]), len(trials))
    for fold, weights in by_fold.items():
        by_fold[fold] = calibrate(
            weights, [own for trial, own in zip(trials, outcomes, strict=True) if trial.fold != fold]
        )
    lines: dict[str, list[Figures]] = defaultdict(list)
    for trial, outcome in zip(trials, outcomes, strict=True):
        judged = [
            (f1, calibrated(chance, are_first, by_fold[trial.fold], bool(at)))
            for at, (f1, chance, are_first) in enumerate(outcome)
        ]
        lines[trial.line].append(figures_of(*judged) if judged else REFUSED)
    print_figures("each database with weights from the other folds", lines)
    return calibrate(fitted(-1), outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--write", action="store_true", help="replace the weights that the product uses")
    options = parser.parse_args()
    with TemporaryDirectory() as work:
        trials = list(read_trials(options, Path(work)))
        weights = cross_validate(trials, in_parallel(lambda at: gather(trials[at]), len(trials)))
    text = json.dumps({name: round(float(weight), 2) for name, weight in weights._asdict().items()}, indent=2)
    print(text)
    if options.write:
        Path(str(files("query_server.infer.table") / "weights.json")).write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    main()

"""The three networks, each fitted without each fold of the databases and then on all of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.parallel import in_parallel
from benchmarks.words.corpus import FOLDS, Asked, Corpus, is_right
from benchmarks.words.labels import groups_of
from benchmarks.words.training import (
    Case,
    Features,
    Gradient,
    Settings,
    any_right_one,
    fit,
    one_of_each_group,
)
from gqbe_common.kernels.arrays import Floats
from query_server.infer.words.network import Network
from query_server.infer.words.parts import HEADS
from query_server.infer.words.search import of_sketch, rows_key

PARTS = Settings(hidden=48, epochs=8, dropout=0.15, rate=0.006, decay=3e-4)
SKETCHES = Settings(hidden=16, epochs=8, dropout=0.1, rate=0.004, decay=1e-3)
READINGS = Settings(hidden=8, epochs=6, dropout=0.02, rate=0.003, decay=2e-3)
_SKETCHES_RUN = 14


class Tried(NamedTuple):
    """A reading, without its rows."""

    sketch: int
    features: list[str]
    rows: int
    is_right: bool
    is_meant: bool
    """It has the right rows, and sorts them if it should and another does."""


class Trial(NamedTuple):
    """What the search made of one question."""

    sketches: list[list[str]]
    readings: list[Tried]


def fit_parts(corpus: Corpus) -> list[Network]:
    questions = [asked for asked in corpus.questions if asked.answers and not asked.rows]

    def labelled(place: int) -> Any:
        asked = questions[place]
        search = corpus.search(asked)
        groups, is_whole = groups_of(asked.items, search.parts)
        if groups and (is_whole or asked.form == "words"):
            heads = [HEADS.index(part.head) for part in search.parts]
            return asked, [part.features for part in search.parts], heads, groups
        return None

    features = Features()
    cases = [features.case(*each) for each in in_parallel(labelled, len(questions)) if each]
    return _fit_folds(cases, features, len(HEADS), one_of_each_group, PARTS)


def try_questions(corpus: Corpus, parts: Sequence[Network]) -> list[Trial]:
    def trial(place: int) -> Trial:
        asked = corpus.questions[place]
        search = corpus.search(asked)
        search.score_parts(parts[asked.fold])
        is_ordered = any(item.role == "order" for item in asked.items)
        sketches, tried, verdicts = search.sketches()[: _SKETCHES_RUN * (1 + bool(asked.rows))], [], {}
        for number, (sketch, features) in enumerate(sketches):
            for reading in search.run(sketch, features):
                if (rows := rows_key(reading.frame)) not in verdicts:
                    verdicts[rows] = is_right(asked, reading.frame)
                is_sorted = not is_ordered or bool(sketch.with_role("order"))
                own = reading.features[len(features) :]
                tried.append(Tried(number, own, rows, verdicts[rows], verdicts[rows] and is_sorted))
        if not any(each.is_meant for each in tried):
            tried = [each._replace(is_meant=each.is_right) for each in tried]
        return Trial([features for _, features in sketches], tried)

    return in_parallel(trial, len(corpus.questions))


def fit_rankers(
    questions: Sequence[Asked], trials: Sequence[Trial]
) -> tuple[list[Network], list[Network], list[Floats]]:
    """The networks for sketches and for readings, and each reading's logit from a fit that did not see it."""
    right = [{each.sketch for each in trial.readings if each.is_meant} for trial in trials]
    options = [
        (trial.sketches, [place in good for place in range(len(trial.sketches))])
        for trial, good in zip(trials, right, strict=True)
    ]
    sketches = _fit_choices(questions, options, SKETCHES)
    options = []
    for asked, (described, tried) in zip(questions, trials, strict=True):
        logits = sketches[asked.fold].score(described)
        more = [of_sketch(logit, logits.max()) for logit in logits]
        features = [[*described[each.sketch], *each.features, *more[each.sketch]] for each in tried]
        options.append((features, [each.is_meant for each in tried]))
    readings = _fit_choices(questions, options, READINGS)
    scores = [readings[asked.fold].score(own) for asked, (own, _) in zip(questions, options, strict=True)]
    return sketches, readings, scores


def _fit_choices(
    questions: Sequence[Asked], options: Sequence[tuple[list[list[str]], list[bool]]], settings: Settings
) -> list[Network]:
    features = Features()
    cases = [
        features.case(asked, own, [0] * len(own), np.array(labels))
        for asked, (own, labels) in zip(questions, options, strict=True)
        if own
    ]
    return _fit_folds(cases, features, 1, any_right_one, settings)


def _fit_folds(
    cases: Sequence[Case], features: Features, heads: int, gradient: Gradient, settings: Settings
) -> list[Network]:
    def without(fold: int) -> Network:
        return fit([case for case in cases if case.fold != fold], features, heads, gradient, settings)

    return in_parallel(without, FOLDS + 1)

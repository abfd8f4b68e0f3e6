"""Fits a `Network` by gradient descent."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from benchmarks.words.corpus import Asked
from gqbe_common.kernels.arrays import Floats
from query_server.infer.words.network import Network

LEAST_DATABASES = 4
"""A feature that fewer databases have says something about those, and nothing about English."""
_BATCH = 64


class Case(NamedTuple):
    """The options of one question."""

    database: str
    fold: int
    features: Any
    """A row for each option, as numbers from `Features`."""
    lengths: Any
    heads: Any
    labels: Any


class Settings(NamedTuple):
    hidden: int
    epochs: int
    dropout: float
    rate: float
    decay: float


Gradient = Callable[[Floats, Any], Floats]
"""Of one question's loss, from its options' logits and labels."""


class Features(dict[str, int]):
    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return self[name]

    def case(self, asked: Asked, options: Sequence[Sequence[str]], heads: Sequence[int], labels: Any) -> Case:
        numbers = np.array([self[name] for option in options for name in option], np.int32)
        lengths = np.array(list(map(len, options)))
        return Case(asked.database, asked.fold, numbers, lengths, np.array(heads), labels)


def one_of_each_group(logits: Floats, groups: Any) -> Floats:
    """Each row of `groups` has the options that would give one thing that is wanted. One of them should."""
    wanted = np.zeros(len(logits))
    for group, prior in groups:
        odds = np.exp(logits[group] + prior - (logits[group] + prior).max())
        wanted[group] = np.maximum(wanted[group], odds / odds.sum())
    gradient: Floats = 1 / (1 + np.exp(-logits.clip(-30, 30))) - wanted
    return gradient


def any_right_one(logits: Floats, are_right: Any) -> Floats:
    """The options compete with each other, and with "none of them", whose logit is 0."""
    gradient: Floats = np.exp(logits - np.logaddexp.reduce(logits, initial=0.0))
    if are_right.any():
        gradient[are_right] -= np.exp(logits[are_right] - np.logaddexp.reduce(logits[are_right]))
    return gradient


def fit(
    cases: Sequence[Case], features: Features, heads: int, gradient: Gradient, settings: Settings
) -> Network:
    """By Adam, with dropout of features. The result is the mean of the weights over the last epochs."""
    databases: dict[str, Any] = defaultdict(lambda: np.zeros(len(features), np.bool_))
    for case in cases:
        databases[case.database][case.features] = True
    kept = np.flatnonzero(np.sum(list(databases.values()), axis=0) >= min(LEAST_DATABASES, len(databases)))
    numbers = np.zeros(len(features), np.int32)
    numbers[kept] = np.arange(1, len(kept) + 1)
    chance, size = np.random.default_rng(0), settings.hidden
    weights: list[Any] = [
        chance.normal(0, 0.03, (len(kept) + 1, size)),
        chance.normal(0, 0.15, (heads, size)),
        chance.normal(0.1, 0.1, (heads, size)),
    ]
    weights = [each.astype(np.float32) for each in weights]
    weights[1][:, 0], weights[2][:, 0] = 1, -2
    means, squares, average = ([np.zeros_like(each) for each in weights] for _ in range(3))
    step = averaged = 0
    for epoch in range(settings.epochs):
        order = chance.permutation(len(cases))
        for start in range(0, len(order), _BATCH):
            weights[0][0] = 0
            changes = _changes(
                [cases[each] for each in order[start : start + _BATCH]],
                numbers,
                weights,
                gradient,
                settings.dropout,
                chance,
            )
            step += 1
            for weight, change, mean, square in zip(weights, changes, means, squares, strict=True):
                mean += 0.1 * (change - mean)
                square += 0.002 * (change * change - square)
                weight -= settings.rate * (1 - 0.998**step) ** 0.5 * mean / (np.sqrt(square) + 0.05)
            weights[0] *= 1 - settings.decay
            if epoch >= settings.epochs // 2 and step % 4 == 0:
                averaged += 1
                for total, weight in zip(average, weights, strict=True):
                    total += (weight - total) / averaged
    weights = average if averaged else weights
    weights[0][0] = 0
    names = list(features)
    return Network({names[feature]: number for number, feature in enumerate(kept.tolist(), 1)}, *weights)


def _changes(
    batch: Sequence[Case],
    numbers: Any,
    weights: Sequence[Any],
    gradient: Gradient,
    dropout: float,
    chance: np.random.Generator,
) -> list[Any]:
    inputs, outputs, biases = weights
    columns = numbers[np.concatenate([case.features for case in batch])]
    starts = np.append(0, np.concatenate([case.lengths for case in batch]).cumsum())
    heads = np.concatenate([case.heads for case in batch])
    kept = (chance.random(len(columns), np.float32) >= dropout) * np.float32(1 / (1 - dropout))
    rows = csr_matrix((kept, columns, starts), (len(heads), len(inputs)))
    hidden = rows @ inputs + biases[heads]
    is_active = hidden > 0
    is_active[:, 0] = True
    hidden *= is_active
    logits = np.einsum("ij,ij->i", hidden, outputs[heads])
    own = np.split(logits, np.cumsum([len(case.heads) for case in batch])[:-1])
    errors = np.concatenate(
        [gradient(each, case.labels) for each, case in zip(own, batch, strict=True)]
    ).astype(np.float32)
    back = errors[:, None] * outputs[heads] * is_active
    by_head = csr_matrix(
        (np.ones(len(heads), np.float32), heads, np.arange(len(heads) + 1)), (len(heads), len(outputs))
    ).T
    return [rows.T @ back, by_head @ (errors[:, None] * hidden), by_head @ back]

"""Finds the weights under which the right tables are likeliest, by Newton's method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int64s
from query_server.infer.table.weights import Weights

_PULL, _PULL_OF_CALIBRATION = 15.0, 2.0
"""Towards the starting weights. It keeps those where they are that the tasks say little about."""
_STEPS = 25


class Choices(NamedTuple):
    """The tables of one request. The first arrays have an entry for each."""

    features: np.ndarray
    log_gains: Floats
    log_odds: Floats
    """With the starting weights."""
    are_right: Flags
    shapes: Int64s
    picking: Floats
    """For each shape, the features of wanting only some of its rows."""
    log_rest: float
    worth: float


class _Model:
    """The log odds of all requests' tables as a function of the weights, as inference works them out."""

    def __init__(self, requests: Sequence[Choices], of_orders: list[int]) -> None:
        self._of_orders = of_orders
        fields = list(zip(*requests, strict=True))
        self._features, self._gains, log_odds, self._right, shapes, self._picking = map(
            np.concatenate, fields[:6]
        )
        self._rest, self._worth = map(np.array, fields[6:])
        sizes, shape_counts = (np.array(list(map(len, fields[at]))) for at in (0, 5))
        self._starts, self._requests = sizes.cumsum() - sizes, np.arange(len(sizes)).repeat(sizes)
        self._shapes = shapes + (shape_counts.cumsum() - shape_counts)[self._requests]
        self._fixed = log_odds - self._varying(np.array(Weights()))

    def loss(self, weights: Floats) -> float:
        log_all, log_right = self._totals(self._fixed + self._varying(weights))
        return float(self._worth @ (log_all - log_right))

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        """The gradient of the loss, and the Fisher information in place of its Hessian."""
        log_odds = self._fixed + self._varying(weights)
        log_all, log_right = self._totals(log_odds)
        chances = np.exp(log_odds - log_all[self._requests])
        if_right = np.exp(np.where(self._right, log_odds - log_right[self._requests], -np.inf))
        worth, picking = self._worth[self._requests], self._picking @ weights
        slopes = (
            self._features
            - (self._picking / (1 + np.exp(-picking))[:, None]).astype(np.float32)[self._shapes]
        )
        slopes[:, self._of_orders] = np.exp(
            self._gains + weights[self._of_orders] - self._of_gains(weights)[:, None]
        )
        weighted = slopes * chances[:, None].astype(np.float32)
        means = np.add.reduceat(weighted, self._starts)
        information = (weighted.T * worth.astype(np.float32)) @ slopes - (means.T * self._worth) @ means
        return (worth * (chances - if_right)).astype(np.float32) @ slopes, information

    def _of_gains(self, weights: Floats) -> Floats:
        logs: Floats = np.logaddexp.reduce(self._gains + weights[self._of_orders], axis=1, initial=0)
        return logs

    def _varying(self, weights: Floats) -> Floats:
        of_shapes = np.logaddexp(0, self._picking @ weights)[self._shapes]
        logs: Floats = self._features @ weights.astype(np.float32) - of_shapes + self._of_gains(weights)
        return logs

    def _totals(self, log_odds: Floats) -> tuple[Floats, Floats]:
        """For each request, of all its tables and of the right ones."""
        log_all = np.logaddexp(np.logaddexp.reduceat(log_odds, self._starts), self._rest)
        return log_all, np.logaddexp.reduceat(np.where(self._right, log_odds, -np.inf), self._starts)


def fit_weights(requests: Sequence[Choices], of_orders: list[int]) -> Weights:
    """`of_orders` has the places of the weights that go with the gains."""
    model, start = _Model(requests, of_orders), np.array(Weights())

    def loss(weights: Floats) -> float:
        return model.loss(weights) + _PULL / 2 * float(((weights - start) ** 2).sum())

    weights, least = start, loss(start)
    for _ in range(_STEPS):
        gradient, information = model.derivatives(weights)
        step = np.linalg.solve(information + _PULL * np.eye(len(start)), gradient + _PULL * (weights - start))
        tried = (weights - step / 2**halvings for halvings in range(6))
        better = next(((each, own) for each in tried if (own := loss(each)) < least - 0.05), None)
        if better is None:
            break
        weights, least = better
    return Weights(*weights.tolist())


def fit_calibration(are_right: Flags, chances: Floats, *others: Floats) -> list[float]:
    """A logistic regression on the log odds that the model gave: its slope, its shift, and other weights."""
    chances = chances.clip(1e-9, 1 - 1e-9)
    features = np.column_stack((np.log(chances / (1 - chances)), np.ones(len(chances)), *others))
    own = start = np.eye(features.shape[1])[0]
    for _ in range(4 * _STEPS):
        predicted = 1 / (1 + np.exp(features @ -own))
        information = (features.T * (predicted * (1 - predicted))) @ features
        information += _PULL_OF_CALIBRATION * np.eye(len(own))
        gradient = features.T @ (predicted - are_right) + _PULL_OF_CALIBRATION * (own - start)
        own = own - np.linalg.solve(information, gradient) / 4
    return list(map(float, own))

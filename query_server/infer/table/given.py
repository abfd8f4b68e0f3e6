"""The rows that a person gave, and how likely each table is to have led to them."""

import math
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats
from query_server.infer.likelihood import SMALL_TABLE, STRAY_RATE
from query_server.infer.readings import Cell
from query_server.infer.table.weights import FITTED, Weights

_STEEPNESS = 3
_LOG_WRONG_ANSWER = math.log(1e-4)
"""That a yes or a no about a row is wrong, or that no query can respect it."""
_LOG_LONE_STRAY = math.log(1e-3)
"""Among fewer than four examples, a wrong one is hard to tell from a wide table."""


class Given(NamedTuple):
    rows: list[list[Cell]]
    """The examples, then the confirmed rows, then the counter-examples."""
    examples: int
    positives: int
    """The examples and the confirmed rows."""
    has_stated: bool = False
    universe: float = 1_000.0
    """How many rows a wrong example is drawn from."""
    weights: Weights = FITTED

    @property
    def strays(self) -> int:
        """How many examples may be wrong."""
        return self.examples // 4

    @property
    def is_doubted(self) -> bool:
        """Whether so many rows were refused that the nearest shapes may be the wrong ones."""
        return len(self.rows) - self.positives >= 2

    def log_likelihood(self, sizes: Floats, holds: Flags, shape_only: Flags) -> Floats:
        """For tables of these sizes, which hold these given rows.

        The examples are drawn from the table without replacement. The rows that were asked about were not
        drawn: they only rule tables out.
        """
        drawn = ~shape_only[: self.examples]
        inside = holds[:, : self.examples].sum(axis=1)
        # People seldom ask for the rest of a table that has hardly more rows than they typed.
        handful = min(SMALL_TABLE, self.universe / 2)
        log_odds: Floats = _STEEPNESS * np.log((sizes + 1e-9) / (sizes + handful))
        log_odds += self.log_drawing(sizes, inside)
        log_odds += (sizes <= inside) * math.log(0.01)
        log_stray = math.log(STRAY_RATE / self.universe) + (0 if self.strays else _LOG_LONE_STRAY)
        log_odds += (drawn.sum() - inside) * log_stray - (~drawn).sum() * math.log(self.universe)
        wrong = (~holds[:, self.examples : self.positives] & ~shape_only[self.examples : self.positives]).sum(
            axis=1
        )
        log_odds += (wrong + holds[:, self.positives :].sum(axis=1)) * _LOG_WRONG_ANSWER
        return log_odds

    def log_drawing(self, sizes: Floats, inside: np.ndarray | int) -> Floats:
        """That a fair draw from tables of these sizes gives so many of the examples."""
        taken = np.arange(self.examples)[:, None]
        logs: Floats = -((inside > taken) * np.log(np.maximum(sizes - taken, 1))).sum(axis=0)
        return logs

    def log_unknown_answers(self, holds: Flags) -> float:
        """What a condition that picks any share of a shape's rows, by chance, makes of the answers.

        It is beside the likelihood of the whole shape, which holds these given rows.
        """
        yes, no = int(holds[self.examples : self.positives].sum()), int(holds[self.positives :].sum())
        return math.lgamma(yes + 1) + math.lgamma(no + 1) - math.lgamma(yes + no + 2) - no * _LOG_WRONG_ANSWER

    def log_hope(self, holds: Flags) -> Floats:
        """What a further condition may win back, by leaving out the counter-examples that are still in."""
        held: Floats = holds[:, self.positives :].sum(axis=1, dtype=np.float64)
        return -0.75 * _LOG_WRONG_ANSWER * held

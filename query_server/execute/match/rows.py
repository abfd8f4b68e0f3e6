"""From matches to distinct rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int32s, UInt64s, int32s
from gqbe_common.kernels.compiling import kernel
from gqbe_common.kernels.hash_table import group_rows
from query_server.query.model import Query


class Rows(NamedTuple):
    """What a query gives, in order."""

    matches: Int32s
    """For each row, the match that stands for it. A least or a greatest value stands at its variable."""
    totals: dict[int, Floats]
    """By column, the counts, sums and means. NaN where there was nothing to add up."""
    scores: Floats | None = None
    masks: UInt64s | None = None
    """Where the query ranks: the conditions that each row meets."""

    def take(self, picks: slice | Flags | np.ndarray) -> "Rows":
        is_list = isinstance(picks, np.ndarray) and picks.dtype != np.bool_
        return Rows(
            self.matches.take(picks, axis=0) if is_list else self.matches[picks],  # type: ignore[arg-type]
            {column: totals[picks] for column, totals in self.totals.items()},
            None if self.scores is None else self.scores[picks],
            None if self.masks is None else self.masks[picks],
        )


def group_by(matches: Int32s, variables: Sequence[int]) -> tuple[Int32s, Int32s]:
    """For each group of matches that agree at the variables, its best-known match; and each match's group.

    Groups come in the order of their first matches.
    """
    if list(variables) == list(range(len(variables))):
        firsts, groups = group_rows(matches, len(variables))
    else:
        firsts, groups = group_rows(matches.take(variables, axis=1), len(variables))
    if len(firsts) < len(matches) and len(variables) < matches.shape[1]:
        _prefer_best_known(matches, firsts, groups)
    return firsts, groups


def are_excluded(query: Query, matches: Int32s) -> Flags:
    if not query.excluded:
        return np.zeros(len(matches), np.bool_)
    keys, excluded = query.key_variables(), int32s(sorted(set(query.excluded)))
    _, groups = group_rows(np.concatenate((excluded, matches.take(keys, axis=1))), len(keys))
    return groups[len(excluded) :] < len(excluded)


@kernel
def _prefer_best_known(matches: Int32s, firsts: Int32s, groups: Int32s) -> None:
    for row, group in enumerate(groups):
        variable = 0
        while variable + 1 < matches.shape[1] and matches[row, variable] == matches[firsts[group], variable]:
            variable += 1
        if matches[row, variable] < matches[firsts[group], variable]:
            firsts[group] = row

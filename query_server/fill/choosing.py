"""Chooses among the cells that a query gives for a row."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s
from query_server.execute.match.rows import Rows
from query_server.fill.rule import best_fitting
from query_server.fill.running import positions_by
from query_server.query.core import ENTITY, fanout
from query_server.query.model import Query

VAGUE_COUNT = 25
"""A path of several steps that leads to more cells than this is no evidence for any one of them."""
_RIVAL_WEIGHT = 2.0
"""Beside that of a feature, which is the logarithm of its rarity."""
_KEY_FANOUT = 1.5
"""A value of a label with fewer owners than this, on average, is taken to identify one."""

Meant = Mapping[int, Mapping[int, int]]
"""By column, the nodes that a row's cell may mean, each with how well it fits."""


class Context(NamedTuple):
    """A query from a rule's source that ends with another column, whose cell narrows the rule's answers.

    With two columns it tells which entity the source is. With the target between them, it tells that too.
    """

    column: int
    query: Query

    @property
    def has_target(self) -> bool:
        return len(self.query.columns) == 3

    @property
    def label(self) -> int:
        return self.query.core.labels[len(self.query.columns) - 1]


class Choice(NamedTuple):
    picks: list[Int32s]
    """For each thing that the row's cell may mean, the positions of the query's rows that it has."""
    total: int = 0
    """How many cells there were, where they were too many to choose from."""


class _Witness:
    """What a context's query found."""

    def __init__(self, context: Context, joined: Rows, found_keys: Int64s) -> None:
        self.context, self._found_keys = context, found_keys
        self.sources: list[int] = joined.matches[:, 0].tolist()
        self._keys = _keys(joined.matches, context.query, context.has_target)
        self._positions = positions_by(joined, [0, len(context.query.columns) - 1])

    def agrees(self, picks: Int32s, sources: Mapping[int, int], row: Meant) -> Flags | None:
        """None where the graph does not join the row's two cells at all."""
        pairs = ((source, other) for source in sources for other in row.get(self.context.column, ()))
        joined = [self._positions[pair] for pair in pairs if pair in self._positions]
        return np.isin(self._found_keys[picks], self._keys[np.concatenate(joined)]) if joined else None


class Options:
    """The rows that a query has for all the cells of its source column."""

    def __init__(
        self,
        info: GraphInfo,
        query: Query,
        found: Rows,
        contexts: Sequence[tuple[Context, Rows]],
        rivals: Sequence[Rows],
    ) -> None:
        core, label, is_total = query.core, query.core.labels[0], query.columns[1].is_total
        identifies = not is_total and (label == ENTITY or fanout(info, 2 * label + 1) < _KEY_FANOUT)
        self._found, self._matches = found, found.matches
        self._meant = found.matches[:, core.owner(0) if identifies else 0]
        self._is_long = sum(core.labels[each] == ENTITY for each in core.variables) > 2 and not is_total
        self._witnesses = [
            _Witness(context, joined, _keys(found.matches, query, context.has_target))
            for context, joined in contexts
        ]
        self._agreeing = [np.isin(_pairs(found.matches, 0), _pairs(each.matches, 0)) for each in rivals]
        if rivals:
            self._contested = ~self._agreeing[0] & np.isin(found.matches[:, 0], rivals[0].matches[:, 0])

    @cached_property
    def _by_source(self) -> dict[int, Int32s]:
        return {node: own for (node,), own in positions_by(self._found, [0]).items()}

    def only_picks(self, sources: Sequence[Mapping[int, int]]) -> list[int]:
        """For each cell, the one row of the one node that it means; or -1 if it is for `narrow` to say."""
        nodes, firsts, counts = np.unique(self._matches[:, 0], return_index=True, return_counts=True)
        is_only = (counts == 1) & ~np.isin(nodes, [node for each in self._witnesses for node in each.sources])
        picks = dict(zip(nodes[is_only].tolist(), firsts[is_only].tolist(), strict=True))
        return [picks.get(next(iter(own)), -1) if len(own) == 1 else -1 for own in sources]

    def narrow(self, sources: Mapping[int, int], row: Meant) -> Choice:
        """The rows of what a cell may mean, less those that the row's other cells speak against."""
        if not (lists := [self._by_source[node] for node in sources if node in self._by_source]):
            return Choice([])
        picks, is_identified = np.concatenate(lists), False
        for witness in self._witnesses:
            if (agrees := witness.agrees(picks, sources, row)) is None:
                continue
            if agrees.any():
                picks, is_identified = picks[agrees], True
            elif not is_identified and not witness.context.has_target:
                return Choice([])  # The row means a namesake that the query has nothing for.
        if len(picks) == 1:
            return Choice([picks])
        left = self._matches[picks, 0]
        picks = picks[np.isin(left, best_fitting(sources, dict.fromkeys(left.tolist())))]
        groups = [self._distinct(picks[self._meant[picks] == each]) for each in np.unique(self._meant[picks])]
        if self._is_long and len(groups[0]) > VAGUE_COUNT:
            return Choice([], len(groups[0]))
        return Choice(groups)

    def rank(self, choice: Choice, likeness: Floats) -> Choice:
        """First those that are most like the examples' and that rivals give too, then the best known."""

        def best_first(picks: Int32s) -> Int32s:
            votes = sum((agrees[picks] for agrees in self._agreeing), np.zeros(len(picks)))
            return picks[np.argsort(-likeness[picks] - _RIVAL_WEIGHT * votes, kind="stable")]

        return choice._replace(picks=[best_first(own) if len(own) > 1 else own for own in choice.picks])

    def is_contested(self, pick: int) -> bool:
        """Whether the first rival has cells for this row's source, and not this one."""
        return bool(self._contested[pick])

    def _distinct(self, picks: Int32s) -> Int32s:
        """One for each node in the target column, the best known first."""
        return picks[np.unique(self._matches[picks, 1], return_index=True)[1]]


def _keys(matches: Int32s, query: Query, with_target: bool) -> Int64s:
    """For each match, the source's entity, alone or together with the target."""
    owner = query.core.owner(0)
    return _pairs(matches, owner) if with_target else matches[:, owner].astype(np.int64)


def _pairs(matches: Int32s, variable: int) -> Int64s:
    return matches[:, variable].astype(np.int64) << 32 | matches[:, 1]

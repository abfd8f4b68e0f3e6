"""Fills a column by running a query from the cells of another."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from gqbe.results import Cell
from gqbe.tables import column_letters
from gqbe_common.kernels.arrays import Int32s, int32s
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, done, together
from query_server.execute.match.framing import read_column
from query_server.execute.match.rows import Rows
from query_server.fill.choosing import Choice, Context, Meant, Options
from query_server.fill.examples import Evidence
from query_server.fill.field_rule import read_texts
from query_server.fill.likeness import likeness, shared_features
from query_server.fill.rule import MOST_SHOWN, Given, Proposal, filling, meanings
from query_server.fill.running import rows_from
from query_server.fill.wording import rule_sentence
from query_server.query import node_sets
from query_server.query.core import ENTITY, fanout
from query_server.query.model import Query
from query_server.schema.catalog import Catalog

_NOTHING: Meant = {}


@dataclass(eq=False)
class QueryRule:
    """The query's first column is the source, and its second the target."""

    catalog: Catalog
    source: int
    target: int
    evidence: Evidence
    query: Query
    contexts: Sequence[Context] = ()
    rivals: Sequence[Query] = ()
    """Other queries that explain the examples. What they give too is preferred."""
    is_in_doubt: bool = False
    """The first rival is about as likely."""
    example_cells: Sequence[int] = ()
    """The examples' entities in the target column. So is what is like them."""
    ignored: Collection[int] = ()
    key: str = ""
    """The attribute by which the examples call the target's entities, if it is not their name."""

    @property
    def reads(self) -> Mapping[int, int]:
        others = {context.column: context.label for context in self.contexts}
        return {self.source: self.query.core.labels[0], **others}

    @property
    def matches_per_row(self) -> float:
        queries = (self.query, *(context.query for context in self.contexts), *self.rivals)
        return sum(query.core.rows_per_node(0) for query in queries)

    @property
    def is_function(self) -> bool:
        """Whether no node of the first column has several matches."""
        steps = [hop.step for level in self.query.core.levels(0) for hop in level]
        return all(
            self.catalog.info.label_edges[step >> 1] == self.catalog.info.step_keys[step] for step in steps
        )

    def sentences(self) -> list[str]:
        letters = column_letters(self.source), column_letters(self.target)
        queries = (self.query, *self.rivals[: self.is_in_doubt])
        return [rule_sentence(self.catalog, query, *letters) for query in queries]

    def propose(self, reader: GraphReader, rows: Sequence[Given]) -> Rounds[list[Proposal]]:
        label = self.query.core.labels[0]
        sources = [meanings(row[self.source], label) for row in rows]
        reads = {context.column: context.label for context in self.contexts}
        meant = [
            {each: meanings(row[each], reads[each]) for each in reads if each in row}
            if len(row) > 1
            else _NOTHING
            for row in rows
        ]
        seeds = {node for own in sources for node in own}

        features, found, *others = yield from together(
            [
                done([])
                if self.is_function
                else shared_features(self.catalog.info, self.example_cells, self.ignored),
                rows_from(reader, self.query, seeds),
                *(rows_from(reader, each.query, self._seeds(each, sources, meant)) for each in self.contexts),
                *(rows_from(reader, query, seeds) for query in self.rivals),
            ]
        )
        contexts = [each for each in zip(self.contexts, others, strict=False) if len(each[1].matches)]
        options = Options(self.catalog.info, self.query, found, contexts, others[len(self.contexts) :])
        # Most rows of a long table have one cell to take, and need nothing weighed.
        only = options.only_picks(sources)
        choices = {row: options.narrow(sources[row], meant[row]) for row, pick in enumerate(only) if pick < 0}

        undecided = _union([picks for choice in choices.values() for picks in choice.picks if len(picks) > 1])
        scores = np.zeros(len(found.matches))
        scores[undecided] = yield from likeness(self.catalog.info, found.matches[undecided, 1], features)
        choices = {row: options.rank(choice, scores) for row, choice in choices.items()}
        taken = int32s([pick for pick in only if pick >= 0])
        shown = _union(
            [taken, *(picks[:MOST_SHOWN] for choice in choices.values() for picks in choice.picks)]
        )
        cells = dict(zip(shown.tolist(), (yield from self._read(reader, found.take(shown))), strict=True))

        @cache
        def plain(shown: _Shown, is_contested: bool) -> Proposal:
            return Proposal(filling([shown.cell], shown.node), 1, False, is_contested)

        return [
            self._proposal(choices[row], cells, options)
            if pick < 0
            else plain(cells[pick], self.is_in_doubt and options.is_contested(pick))
            for row, pick in enumerate(only)
        ]

    def _seeds(
        self, context: Context, sources: Sequence[Mapping[int, int]], meant: Sequence[Meant]
    ) -> set[int]:
        """The sources of the rows in which a context has something to choose."""
        label = self.query.core.labels[0]
        is_shared = label != ENTITY and fanout(self.catalog.info, 2 * label + 1) > 1
        is_open = context.has_target or is_shared
        rows = zip(sources, meant, strict=True)
        return {
            node for own, row in rows if row.get(context.column) and (is_open or len(own) > 1) for node in own
        }

    def _read(self, reader: GraphReader, rows: Rows) -> Rounds[list["_Shown"]]:
        if not (nodes := rows.matches[:, 1].tolist()):
            return []
        cells, keys = yield from together(
            [
                read_column(Catalog(reader), self.query, rows, 1),
                read_texts(nodes if self.key else (), ("alias", self.key)),
            ]
        )
        if self.query.core.labels[1] != ENTITY or self.query.columns[1].is_total:
            return [_Shown(cell, None) for cell in cells]
        return [
            _Shown(cell._replace(text=keys[node][0]) if node in keys else cell, node)
            for cell, node in zip(cells, nodes, strict=True)
        ]

    def _proposal(self, choice: Choice, cells: Mapping[int, "_Shown"], options: Options) -> Proposal:
        if len({cells[picks[0]].cell.text for picks in choice.picks}) != 1:
            return Proposal(total=choice.total, is_ambiguous=bool(choice.picks))
        best = choice.picks[0][:MOST_SHOWN].tolist()
        by_text: dict[str, Cell] = {}
        for pick in best:
            by_text.setdefault(cells[pick].cell.text, cells[pick].cell)
        count = len(choice.picks[0]) - len(best) + len(by_text)
        is_contested = self.is_in_doubt and options.is_contested(best[0])
        return Proposal(filling(list(by_text.values()), cells[best[0]].node), count, False, is_contested)


class _Shown(NamedTuple):
    cell: Cell
    node: int | None


def _union(lists: Sequence[Int32s]) -> Int32s:
    return node_sets.distinct(np.concatenate([int32s([]), *lists]))

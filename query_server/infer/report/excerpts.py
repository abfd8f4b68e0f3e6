"""Two views of a source that is too large to list: some of its rows, and its groups as shards total them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gqbe_common.columns import read_layout
from gqbe_common.kernels.arrays import Int32s
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Relation, Total
from query_server.execute.vectors import Picks, Stored, Vector, stored
from query_server.infer.report.source import Source
from query_server.infer.report.terms import Term
from query_server.infer.report.view import View


class Excerpt(View):
    """Each of its rows stands for `weight` rows of the source."""

    def __init__(self, source: Source, roots: Int32s, weight: float) -> None:
        super().__init__(source.bench, len(roots), source.terms)
        self._source, self._roots, self.weight = source, roots, weight
        self._places = {each.name: each for each in source.places}

    @staticmethod
    def drawn(source: Source, most: int) -> "Excerpt":
        """The same rows each time, for any number of shards."""
        root, labels = source.root, source.bench.evaluator.labels
        picks = np.sort(np.random.default_rng(0).choice(root.size, min(most, root.size), replace=False))
        domain = read_layout(labels.info.columns).large_table(root.name)
        roots = domain.nodes_at(picks + 1) if domain else labels.members(root.name)[picks]
        return Excerpt(source, roots, root.size / len(picks))

    @staticmethod
    def meeting(source: Source, condition: Expression) -> "Excerpt":
        rows = source.bench.evaluator.relation(nodes.Filter(source.unread([condition]), condition))
        return Excerpt(source, _nodes(rows.columns[source.places[0].name]), 1.0)

    def only(self, rows: Picks) -> "Excerpt":
        return Excerpt(self._source, self._roots[rows], self.weight)

    def _read_column(self, name: str) -> Vector:
        place, labels = self._places[name], self.bench.evaluator.labels
        if not (place.before and place.join and place.join.link):
            return stored(labels, self._roots, None)
        step = 2 * place.join.link.label + place.join.backwards
        return stored(labels, labels.neighbour(_nodes(self.column(place.before.name)), step), step)


class Totalled(View):
    """A row for each group of the rows that pass some tests. Things that share a name are a group each."""

    def __init__(
        self, source: Source, keys: Sequence[Term], totals: Mapping[str, Total], tests: Sequence[Expression]
    ) -> None:
        self._source, self._totals, self.tests, bench = source, totals, tests, source.bench
        self.things = [
            each for each in source.places if any(k.is_name and k.owner is each.entity for k in keys)
        ]
        self._keys: dict[str, Expression] = {each.name: each.entity.expression for each in self.things}
        self.keys: dict[Term, Term] = {}
        for key in keys:
            if any(key.owner is each.entity for each in self.things):
                self.keys[key] = key
            else:
                self._keys[name := bench.fresh_name("key")] = key.expression
                self.keys[key] = replace(key, expression=Name(name))
        bench.spend(2 + len(totals), source.root.size)
        self._frame = bench.evaluator.relation(self._build(set(totals)))
        super().__init__(bench, self._frame.size, list(self.keys.values()))

    def _read_column(self, name: str) -> Vector:
        return self._frame.columns[name]

    def _build(self, names: set[str]) -> Relation:
        totals = {name: total for name, total in self._totals.items() if name in names}
        rows = self._source.unread([*self._keys.values(), *totals.values(), *self.tests])
        return nodes.Aggregate(
            nodes.filtered(rows, self.tests), tuple(self._keys.items()), tuple(totals.items())
        )


def _nodes(entities: Vector) -> Int32s:
    assert isinstance(entities, Stored)
    return entities.nodes

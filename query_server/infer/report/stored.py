"""Which stored terms may hold a given column's cells. The index says so, and no table has to be read."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from gqbe_common.graph import Kind
from query_server.cluster.rounds import together
from query_server.infer.report.alignment import Demand
from query_server.infer.report.given import Given
from query_server.infer.report.terms import Term
from query_server.resolve.resolve import find_entities
from query_server.resolve.values import find_values
from query_server.schema.catalog import Catalog, Column

_LOOKED_UP = 4
_NAMES = -2
"""In place of a label: the cell names an entity."""


class Holders:
    def __init__(self, catalog: Catalog, given: Given) -> None:
        self._catalog, self._given, info = catalog, given, catalog.info
        self._texts = [_spread(column.values) for column in given.columns]
        texts = [text for each in self._texts for text in each]
        labels = np.arange(*info.kind_starts[Kind.VALUE : Kind.VALUE + 2], dtype=np.int32)
        values, entities = catalog.reader.run(
            together([find_values(info, texts, labels), find_entities(info, texts)])
        )
        found = {
            text: [*own, *[_NAMES] * bool(named)]
            for text, own, named in zip(texts, values, entities, strict=True)
        }
        self._known: dict[tuple[int, int], dict[Term, bool]] = {}
        self._counts = [Counter(label for text in each for label in found[text]) for each in self._texts]

    def among(self, terms: Iterable[Term], position: int, demand: Demand) -> list[Term]:
        """Those that may hold all of a column's cells or, where less is demanded, some."""
        counts, column = self._counts[position], self._given.columns[position]
        least = (
            len(self._texts[position])
            if demand.share == 1 and demand.rows.all()
            else min(1, len(self._texts[position]))
        )

        def may_hold(term: Term) -> bool:
            if term.date_part:
                return column.may_be(term)
            if term.column:
                return sum([counts[label] for label in self._labels(term.column)]) >= least
            return term.is_name and counts[_NAMES] >= least

        known = self._known.setdefault((position, least), {})
        return [
            term
            for term in terms
            if (known[term] if term in known else known.setdefault(term, may_hold(term)))
        ]

    def _labels(self, column: Column) -> list[int]:
        parents = [self._catalog.column(parent) for _, parent in column.copies]
        return [column.label, *(label for parent in parents for label in self._labels(parent))]


def _spread(texts: list[str]) -> list[str]:
    return texts[:: -(-len(texts) // _LOOKED_UP) or 1]

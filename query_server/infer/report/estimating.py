"""How well totals would fit some given cells, going by an excerpt of their rows."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Floats
from query_server.algebra.nodes import Expression, Name, Total, TotalName
from query_server.infer.report.alignment import Alignment
from query_server.infer.report.excerpts import Excerpt
from query_server.infer.report.facets import MOST_VALUES, Facet
from query_server.infer.report.formulas import products
from query_server.infer.report.given import GivenColumn
from query_server.infer.report.groups import Groups
from query_server.infer.report.terms import Term, cheapest

_MOST_ROWS = 6
_MOST_AMOUNTS, _MOST_FACETS, _MOST_KINDS = 10, 16, 6
_MOST_ERRORS = 5.0
"""A total that is so many standard errors off in some row is not tried."""
_SLACK = 0.02
"""An excerpt may lack the rare, large cells that make a total uncertain."""
_FACET_PARTS = ("", "year")


class Idea(NamedTuple):
    term: Term
    misfit: float
    """In nats: half of the squares of its errors."""


class Estimates:
    """`alignment` says which rows of the excerpt are in the groups of which given rows."""

    def __init__(self, excerpt: Excerpt, alignment: Alignment, noun: str) -> None:
        self._excerpt, self.totals = excerpt, dict[str, Total]()
        """What the names in the ideas' terms stand for."""
        self._given = np.argsort(-alignment.sizes()[alignment.of_given], kind="stable")[:_MOST_ROWS]
        places = np.full(alignment.classes + 1, -1)
        places[alignment.of_given[self._given]] = np.arange(len(self._given))
        self._rows = np.flatnonzero(places[alignment.of_rows] >= 0)
        self._owners = places[alignment.of_rows[self._rows]]
        self._members = excerpt.only(self._rows)
        self._groups = Groups(excerpt, [], self._owners, self._owners, 0, self._define, {}, noun)
        self._amounts = cheapest((each for each in excerpt.terms if each.is_amount), (), _MOST_AMOUNTS)

    def plain(self, column: GivenColumn, holders: Sequence[Term]) -> list[Idea]:
        """Over all of each group's rows."""
        whole = Facet(self._members, (), np.zeros(self._members.size, np.int64), 1)
        return [*self._sums(column, whole, self._amounts), *self._extremes(column, holders)]

    def rare(self, column: GivenColumn) -> list[Idea]:
        """Totals of products, and counts of different cells."""
        whole = Facet(self._members, (), np.zeros(self._members.size, np.int64), 1)
        amounts = products(self._amounts, self._members, np.arange(self._members.size))
        return [*self._sums(column, whole, amounts, with_count=False), *self._kinds(column)]

    def facets(self, keys: Sequence[Term]) -> list[Term]:
        terms = [
            term
            for term in self._excerpt.terms
            if term.type != "entity" and term.date_part in _FACET_PARTS and term not in keys
            if 1 < term.variety <= MOST_VALUES and not term.is_key
        ]
        return cheapest(terms, (), _MOST_FACETS)

    def filtered(self, column: GivenColumn, facet: Term, with_products: bool) -> list[Idea]:
        """Over the rows with whichever value of the facet fits best."""
        amounts = self._amounts
        if with_products:
            amounts = [*amounts, *products(amounts, self._members, np.arange(self._members.size))]
        return list(self._sums(column, Facet.of(self._members, facet), amounts))

    def _sums(
        self, column: GivenColumn, facet: Facet, amounts: Sequence[Term], with_count: bool = True
    ) -> Iterator[Idea]:
        """Counts, sums and means. One unseen row of the usual size is added to each variance."""
        if not (spellings := column.spellings("number")) or not facet.size or not self._members.size:
            return
        codes, ids, margins = spellings[0]
        wanted, rounding = (np.append(each, (0, 0))[ids[self._given]] for each in (codes, margins[-1][0]))
        cells = np.vstack((np.ones(self._members.size), self._members.matrix(amounts)))
        known, cells, weight = cells == cells, np.nan_to_num(cells), self._excerpt.weight
        sums, squares, counts = (
            facet.tabulate(np.arange(self._members.size), self._owners, len(self._given), each)
            for each in (cells, cells**2, known.astype(np.float64))
        )
        usual = (cells**2).mean(axis=1)[:, None, None]
        spread = cells.var(axis=1)[:, None, None]
        means, unseen = sums / np.maximum(counts, 1), 1 - 1 / weight
        variances = np.where(counts > 1, squares / np.maximum(counts, 1) - means**2 + spread, usual)
        estimates: dict[TotalName, tuple[Floats, Floats]] = {
            "sum": (weight * sums, weight**2 * (squares + usual)),
            "mean": (means, np.abs(variances) / np.maximum(counts, 1)),
        }
        for function, (estimate, variance) in estimates.items():
            error = np.sqrt(unseen * variance) + unseen * _SLACK * np.abs(wanted) * (function == "sum")
            errors = np.abs(estimate - wanted) / (error + rounding + 1e-9 * np.abs(wanted) + 1e-12)
            fits = (errors < _MOST_ERRORS).all(axis=2)
            misfits = np.where(fits, (errors**2).sum(axis=2) / 2, math.inf).min(axis=1).tolist()
            if function == "sum" and with_count and column.has_counts:
                yield from self._idea(misfits[0], "count")
            for amount, misfit in zip(amounts, misfits[1:], strict=True):
                yield from self._idea(misfit, function, amount)

    def _extremes(self, column: GivenColumn, holders: Sequence[Term]) -> Iterator[Idea]:
        for term in (each for each in holders if each.type in ("number", "date") and not each.date_part):
            for codes, ids, _ in column.spellings(term.type)[:1]:
                gaps = (
                    self._members.codes(term)
                    - np.append(codes, (np.nan, np.nan))[ids[self._given]][self._owners]
                )
                if not (gaps > 0).any():
                    yield from self._idea(0.0, "greatest", term)
                if not (gaps < 0).any():
                    yield from self._idea(0.0, "least", term)

    def _kinds(self, column: GivenColumn) -> Iterator[Idea]:
        """There are no more different cells than rows, nor than values."""
        if not column.has_counts:
            return
        codes, ids, _ = column.spellings("number")[0]
        wanted, sizes = (
            np.append(codes, (0, 0))[ids[self._given]],
            np.bincount(self._owners, None, len(self._given)),
        )
        if (wanted <= self._excerpt.weight * (sizes + _MOST_ERRORS * np.sqrt(sizes + 1))).all():
            terms = [each for each in self._excerpt.terms[1:] if each.type == "entity" or each.is_name]
            terms += [each for each in self._excerpt.terms if each.type == "text" and not each.date_part]
            for term in cheapest((each for each in terms if each.variety >= wanted.max()), (), _MOST_KINDS):
                yield from self._idea(math.log(term.variety / max(1, wanted.max())), "count", term, True)

    def _idea(
        self, misfit: float, function: TotalName, of: Term | None = None, distinct: bool = False
    ) -> Iterator[Idea]:
        if misfit < math.inf and (term := self._groups.total(function, of, distinct=distinct)):
            yield Idea(term, misfit)

    def _define(self, total: Total) -> Expression:
        known = (name for name, each in self.totals.items() if each == total)
        self.totals[name := next(known, None) or self._excerpt.bench.fresh_name(total.function)] = total
        return Name(name)

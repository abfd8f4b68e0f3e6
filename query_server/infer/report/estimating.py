"""How well totals would fit some given cells, going by an excerpt of their rows."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Floats
from query_server.algebra.nodes import Expression, Name, Total, TotalName
from query_server.infer.report import costs
from query_server.infer.report.alignment import Alignment
from query_server.infer.report.excerpts import Excerpt
from query_server.infer.report.facets import MOST_VALUES, Facet
from query_server.infer.report.formulas import products
from query_server.infer.report.given import GivenColumn
from query_server.infer.report.groups import Groups
from query_server.infer.report.terms import Term, cheapest
from query_server.infer.report.view import Narrowed

_MOST_ROWS, _LITTLE = 6, 4
_MOST_AMOUNTS, _MOST_FACTORS, _MOST_FACETS, _MOST_KINDS = 10, 7, 16, 6
_MOST_ERRORS = 5.0
"""A total that is so many standard errors off in some row is not tried."""
_SLACK = 0.02
"""An excerpt may lack the rare, large cells that make a total uncertain."""
_LEAST_ERROR = 1e-3
"""As a share of the cell. No estimate gets credit for being closer."""
_GOOD_FIT = math.log(0.03)
"""The misfit of a cell that is estimated to within 3%."""
_ROUNDED, _OF_A_PARENT = 4.0, 2.0
"""Whole numbers are seldom totals of fractions, and few people add up what many rows share."""
_FACET_PARTS = ("", "year")


class Idea(NamedTuple):
    term: Term
    misfit: float
    """In nats: how unlikely the given cells are if it is right. A vague estimate fits any, but none well."""


class Estimates:
    """`alignment` says which rows of the excerpt are in the groups of which given rows."""

    def __init__(self, excerpt: Excerpt, alignment: Alignment, noun: str) -> None:
        self._excerpt, self.totals = excerpt, dict[str, Total]()
        """What the names in the ideas' terms stand for."""
        sizes = alignment.sizes()[alignment.of_given]
        # An excerpt that is no sample has some groups whole, and nothing of the others.
        count = _MOST_ROWS if excerpt.weight > 1 else min(_MOST_ROWS, max(1, np.count_nonzero(sizes)))
        self._given = np.argsort(-sizes, kind="stable")[:count]
        self.good_fit = _GOOD_FIT * len(self._given)
        places = np.full(alignment.classes + 1, -1)
        places[alignment.of_given[self._given]] = np.arange(len(self._given))
        self._rows = np.flatnonzero(places[alignment.of_rows] >= 0)
        self._owners = places[alignment.of_rows[self._rows]]
        # Other plans read the same excerpt, which pays unless these groups have little of it.
        is_little = _LITTLE * len(self._rows) < excerpt.size
        self._members = excerpt.only(self._rows) if is_little else Narrowed(excerpt, self._rows, (), None)
        self._groups = Groups(excerpt, [], self._owners, self._owners, 0, self._define, {}, noun)
        amounts = (each for each in excerpt.terms if each.is_amount)
        self._amounts = sorted(amounts, key=lambda each: (each.is_looked_up, each.price(())))[:_MOST_AMOUNTS]

    def tiers(self) -> Iterator[tuple[float, Callable[[], list[Term]]]]:
        """What may be totalled, each after the least that it costs: rows, amounts, and their products."""
        yield 0.0, list
        if self._amounts:
            yield (least := self._amounts[0].price(())), lambda: self._amounts
            yield 2 * least + costs.FORMULA - 1, lambda: self._products

    @cached_property
    def _products(self) -> list[Term]:
        return products(self._amounts, self._members, np.arange(self._members.size), _MOST_FACTORS)

    def facets(self, keys: Sequence[Term]) -> list[Term]:
        terms = [
            term
            for term in self._excerpt.terms
            if term.type != "entity" and term.date_part in _FACET_PARTS and term not in keys
            if 1 < term.variety <= MOST_VALUES and not term.is_key
        ]
        return cheapest(terms, (), _MOST_FACETS)

    def sums(self, column: GivenColumn, amounts: Sequence[Term], by: Term | None) -> Iterator[Idea]:
        """Counts, sums and means, over all of each group's rows or over those with one value of a term.

        One unseen row of the usual size is added to each variance.
        """
        members = self._members
        if not (spellings := column.spellings("number")) or not members.size:
            return
        facet = Facet.of(members, by) if by else Facet(members, (), np.zeros(members.size, np.int64), 1)
        if not facet.size:
            return
        codes, ids, margins = spellings[0]
        wanted, rounding = (np.append(each, (0, 0))[ids[self._given]] for each in (codes, margins[-1][0]))
        cells = np.vstack((np.ones(self._members.size), self._members.matrix(amounts)))
        known, cells, weight = cells == cells, np.nan_to_num(cells), self._excerpt.weight
        sums, squares, counts = (
            facet.tabulate(np.arange(self._members.size), self._owners, len(self._given), each)
            for each in (cells, cells**2, known.astype(np.float64))
        )
        are_whole = [not (each % 1).any() for each in cells]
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
            misfits = _misfits(estimate, error + rounding, wanted)
            if function == "sum" and column.has_counts and not amounts:
                yield from self._idea(misfits[0], "count")
            for amount, misfit, is_whole in zip(amounts, misfits[1:], are_whole[1:], strict=True):
                if function == "sum" and is_whole and (wanted % 1).any():
                    continue
                is_rounded = not ((function == "sum" and is_whole) or (wanted % 1).any())
                yield from self._idea(misfit + _ROUNDED * is_rounded, function, amount)

    def extremes(self, column: GivenColumn, holders: Sequence[Term]) -> Iterator[Idea]:
        misfit = -float(np.log1p(np.bincount(self._owners)).sum()) / 2
        for term in (each for each in holders if each.type in ("number", "date") and not each.date_part):
            for codes, ids, _ in column.spellings(term.type)[:1]:
                gaps = (
                    self._members.codes(term)
                    - np.append(codes, (np.nan, np.nan))[ids[self._given]][self._owners]
                )
                if not (gaps > 0).any():
                    yield from self._idea(misfit, "greatest", term)
                if not (gaps < 0).any():
                    yield from self._idea(misfit, "least", term)

    def kinds(self, column: GivenColumn) -> Iterator[Idea]:
        """Counts of different cells. There are no more of those than rows, nor than values."""
        if not column.has_counts:
            return
        codes, ids, _ = column.spellings("number")[0]
        wanted, sizes = (
            np.append(codes, (0, 0))[ids[self._given]],
            np.bincount(self._owners, None, len(self._given)),
        )
        if (wanted <= self._excerpt.weight * (sizes + _MOST_ERRORS * np.sqrt(sizes + 1))).all():
            terms = [
                term
                for term in self._excerpt.terms[1:]
                if term.type == "entity" or (term.type == "text" and term.variety <= MOST_VALUES)
            ]
            for term in cheapest((each for each in terms if each.variety >= wanted.max()), (), _MOST_KINDS):
                yield from self._idea(np.log(term.variety / np.maximum(wanted, 1)).sum(), "count", term, True)

    def _idea(
        self, misfit: float, function: TotalName, of: Term | None = None, distinct: bool = False
    ) -> Iterator[Idea]:
        if misfit < math.inf and (term := self._groups.total(function, of, distinct=distinct)):
            yield Idea(term, misfit + _OF_A_PARENT * bool(of and of.is_looked_up and not distinct))

    def _define(self, total: Total) -> Expression:
        known = (name for name, each in self.totals.items() if each == total)
        self.totals[name := next(known, None) or self._excerpt.bench.fresh_name(total.function)] = total
        return Name(name)


def _misfits(estimates: Floats, errors: Floats, wanted: Floats) -> list[float]:
    """The estimates are by amount, by value of a facet and by given row. Any one value may be meant."""
    scale = np.abs(wanted) + 1e-9
    errors = np.maximum(errors, _LEAST_ERROR * scale)
    gaps = np.abs(estimates - wanted) / errors
    own = np.where(
        (gaps < _MOST_ERRORS).all(axis=2), (gaps**2 / 2 + np.log(errors / scale)).sum(axis=2), np.inf
    )
    misfits: list[float] = (math.log(own.shape[1]) - np.logaddexp.reduce(-own, axis=1)).tolist()
    return misfits

"""Totals that may explain a column. Each is tried on the members of a few given groups first."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from gqbe_common.kernels.arrays import Floats
from query_server.algebra.nodes import Order, TotalName, Windowed
from query_server.execute.vectors import Picks
from query_server.infer.report.alignment import Sample
from query_server.infer.report.bounds import bound
from query_server.infer.report.draft import Draft
from query_server.infer.report.facets import Facet, compared, facets
from query_server.infer.report.formulas import formulas, operands, products, share
from query_server.infer.report.groups import Groups, count_different
from query_server.infer.report.terms import Term, made_of

_MOST_AMOUNTS = 12
_MOST_HITS = 12
_MOST_BOUNDED_CELLS = 400_000
_FEW_VALUES = 12
_LEAST_SURPRISE_FOR_TWO_TESTS = 12.0
_SEPARATORS = (", ", ",", "; ", ";", " ", " | ", "|", " / ", "/", " - ", "\n")


Ideas = Iterator[Term | None]


class Totals:
    def __init__(self, draft: Draft, sample: Sample, groups: Groups, holders: Sequence[Term]) -> None:
        """`holders` are the members' terms that may hold the column's cells."""
        self._paid, self._sample, self._groups, self._holders = draft.paid, sample, groups, holders
        self._view, self._members = draft.view, groups.members
        sampled, self._spread = np.unique(groups.of_view[sample.rows], return_inverse=True)
        places = np.full(groups.size, -1)
        places[sampled] = np.arange(len(sampled))
        self._rows = np.flatnonzero(places[groups.of_members] >= 0)
        self._owners, self._count = places[groups.of_members[self._rows]], len(sampled)
        self._members.bench.spend(10, self._members.size // 4)

    def plain(self) -> Ideas:
        groups = self._groups
        yield from (
            groups.total(each, term) for term in self._holders[:_MOST_HITS] for each in ("greatest", "least")
        )
        yield from self._joined()
        if not self._sample.has_numbers:
            return
        if len(self._hits(self._add_up(np.ones((1, len(self._rows)))))):
            yield groups.total("count")
        amounts = self._amounts()
        for function, hit in self._sums_and_means(self._members.matrix(amounts, self._rows)):
            yield groups.total(function, amounts[hit])

    def counts_of_cells(self) -> Ideas:
        """Of those that are not empty, and of the different ones."""
        if not self._sample.column.has_counts:
            return
        kinds = self._groups.survey(self._paid, "entity", "text", "number", "date", "boolean")
        terms = [term for term in kinds if term.date_part in ("", "year", "start of day", "%Y-%m")]
        for hit in self._hits(self._add_up(~np.isnan(self._members.matrix(terms, self._rows)))):
            if np.isnan(self._members.codes(terms[hit])).any():
                yield self._groups.total("count", terms[hit])
        terms = [term for term in terms if term.variety >= self._sample.bounds[0][0].max()]
        counts = np.empty((len(terms), self._count))
        for term, own in zip(terms, counts, strict=True):
            own[:] = count_different(self._members, term, self._rows, self._owners, self._count)
        yield from (self._groups.total("count", terms[hit], distinct=True) for hit in self._hits(counts))

    def of_formulas(self) -> Ideas:
        if not self._sample.has_numbers:
            return
        terms = operands(self._groups.survey(self._paid, "number", "date"))
        for each in formulas(terms, self._members.matrix(terms, self._rows)):
            for function, hit in self._sums_and_means(each.numbers):
                yield self._groups.total(function, each.term(hit))
        yield from (self._groups.total("median", term) for term in self._medians(terms))

    def filtered(self) -> Ideas:
        """By one value of a facet, which is what a cross-tab's column is, by all but one, or by two."""
        found = facets(self._groups, self._paid)
        yield from self._picked(found)
        if self._sample.has_numbers:
            amounts = self._amounts(with_products=True)
            numbers = self._with_counts(amounts, self._rows)
            for facet in found:
                yield from self._by_values(facet, amounts, numbers)

    def filtered_alike(self) -> Ideas:
        """By another value of a facet that an earlier column has."""
        amounts = [term for term in self._amounts(with_products=True) if term.parts.keys() <= self._paid]
        for term in (each for each in self._groups.terms if ("=", each) in self._paid):
            facet = Facet.of(self._members, term)
            yield from self._picked([facet])
            if self._sample.has_numbers:
                yield from self._by_values(facet, amounts, self._with_counts(amounts, self._rows))

    def rarely_filtered(self) -> Ideas:
        """By a bound, by a comparison, or by a value of each of two facets."""
        if not self._sample.has_numbers:
            return
        amounts = self._amounts(with_products=len(self._rows) * self._count < _MOST_BOUNDED_CELLS // 10)
        numbers = self._with_counts(amounts, self._rows)
        for term in operands(self._groups.survey(self._paid, "number", "date")):
            if min(term.variety, self._members.size) * self._count <= _MOST_BOUNDED_CELLS:
                yield from self._by_bounds(Facet.of(self._members, term), amounts, numbers)
        for facet in compared(self._groups, self._paid):
            yield from self._by_values(facet, amounts, numbers)
        if self._sample.surprise >= _LEAST_SURPRISE_FOR_TWO_TESTS:
            few = [each for each in facets(self._groups, self._paid) if each.size <= 2 * _FEW_VALUES]
            for one, other in itertools.combinations(few[:10], 2):
                yield from self._by_values(one.crossed(other), amounts, numbers)

    def _amounts(self, with_products: bool = False) -> list[Term]:
        numbers = [term for term in self._groups.survey(self._paid, "number") if not term.date_part]
        amounts = sorted(numbers, key=lambda term: term.is_key)[:_MOST_AMOUNTS]
        return amounts + products(amounts, self._members, self._rows) if with_products else amounts

    def _with_counts(self, amounts: Sequence[Term], rows: Picks) -> Floats:
        """For some members: a 1, and then each amount."""
        return np.vstack((np.ones(len(rows)), np.nan_to_num(self._members.matrix(amounts, rows))))

    def _add_up(self, numbers: Floats) -> Floats:
        self._members.bench.spend(4, numbers.size // 2)
        cells = self._owners + self._count * np.arange(len(numbers))[:, None]
        sums = np.bincount(cells.ravel(), numbers.ravel(), len(numbers) * self._count)
        return sums.astype(np.float64, copy=False).reshape(-1, self._count)

    def _hits(self, totals: Floats) -> list[int]:
        self._members.bench.spend(8, len(totals) * len(self._spread) // 4)
        hits: list[int] = self._sample.hits(totals[:, self._spread])[:_MOST_HITS].tolist()
        return hits

    def _sums_and_means(self, numbers: Floats) -> Iterator[tuple[TotalName, int]]:
        are_known = numbers == numbers
        sums = self._add_up(np.where(are_known, numbers, 0))
        counts = self._add_up(are_known[:1] if are_known.all() else are_known)
        for hit in self._hits(np.concatenate((sums, sums / np.maximum(counts, 1)))):
            yield "sum" if hit < len(sums) else "mean", hit % len(sums)

    def _medians(self, terms: Sequence[Term]) -> list[Term]:
        """Those that may be, as no more than half of a group lies on either side of the given number."""
        amounts = [term for term in terms if term.type == "number"]
        lows, highs = np.full((2, self._count), np.nan)
        lows[self._spread], highs[self._spread] = self._sample.bounds[0]
        codes = self._members.matrix(amounts, self._rows)
        sides = np.maximum(
            self._add_up(codes < lows[self._owners]), self._add_up(codes > highs[self._owners])
        )
        fits = self._sample.covers((2 * sides <= self._add_up(codes == codes))[:, self._spread])
        return list(itertools.compress(amounts, fits))

    def _by_values(self, facet: Facet, amounts: Sequence[Term], numbers: Floats) -> Ideas:
        table = facet.tabulate(self._rows, self._owners, self._count, numbers)
        choices: list[tuple[str, Sequence[int]]] = [("=", [each]) for each in range(facet.size)]
        tables = [table]
        if len(facet.terms) == 1 and 2 < facet.size <= _FEW_VALUES:
            pairs = list(itertools.combinations(range(facet.size), 2))
            choices += [("<>", [each]) for each in range(facet.size)] + [("in", list(each)) for each in pairs]
            tables += [table.sum(axis=1, keepdims=True) - table, table[:, np.array(pairs)].sum(axis=2)]

        def tests(choice: int) -> list[Term]:
            return [facet.test(*choices[choice])] if len(facet.terms) == 1 or choice in facet.places else []

        yield from self._fitting(np.concatenate(tables, axis=1), amounts, numbers, tests)
        if len(facet.terms) == 1 and self._sample.column.may_be_shares:
            yield from self._shares_of_all_groups(facet, table, amounts)

    def _by_bounds(self, facet: Facet, amounts: Sequence[Term], numbers: Floats) -> Ideas:
        (term,), sampled = facet.terms, facet.places[self._rows]

        def tests(choice: int) -> Iterator[Term]:
            # Between two of the sampled members' values, any bound gives them the same total.
            is_above, place = divmod(choice, facet.size - 1)
            low = sampled[sampled <= place].max(initial=place * (sampled.min() > place))
            high = sampled[sampled > place].min(initial=facet.size - 1)
            for ends in dict.fromkeys([(low, high), (place, place + 1)]):
                codes = [self._members.codes(term)[facet.places == each].item(0) for each in ends]
                yield bound(term, codes[is_above], codes[1 - is_above], facet.size)

        if facet.size > 2:
            sums = facet.tabulate(self._rows, self._owners, self._count, numbers).cumsum(axis=1)
            table = np.concatenate((sums[:, :-1], sums[:, -1:] - sums[:, :-1]), axis=1)
            yield from self._fitting(table, amounts, numbers, tests)

    def _fitting(
        self, table: Floats, amounts: Sequence[Term], numbers: Floats, tests: Callable[[int], Iterable[Term]]
    ) -> Ideas:
        """The table has the counts and then each amount's sums, by a choice of test and by group."""
        means = table[1:] / np.maximum(table[:1], 1)
        for kind, choice in self._hits_in(np.concatenate((table, means))):
            for where in tests(choice):
                is_mean = kind >= len(table)
                yield (
                    self._groups.total("mean", amounts[kind - len(table)], where)
                    if is_mean
                    else self._sum(amounts, kind, where)
                )
        if self._sample.column.may_be_shares:
            wholes = self._add_up(numbers)[:, None]
            for scale in (1, 100):
                for kind, choice in self._hits_in(scale * table / np.where(wholes, wholes, np.nan)):
                    for where in tests(choice):
                        if (part := self._sum(amounts, kind, where)) and (whole := self._sum(amounts, kind)):
                            yield share(part, whole, scale)

    def _shares_of_all_groups(self, facet: Facet, table: Floats, amounts: Sequence[Term]) -> Ideas:
        """Each cell of a cross-tab as a share of its column, or of the whole."""
        members = np.arange(self._members.size)
        columns = facet.tabulate(members, 0 * members, 1, self._with_counts(amounts, members))
        for is_of_whole, wholes in enumerate((columns, columns.sum(axis=1, keepdims=True))):
            for kind, choice in self._hits_in(table / np.where(wholes, wholes, np.nan)):
                part = self._sum(amounts, kind, facet.test("=", [choice]))
                if part and (each := self._sum(amounts, kind) if is_of_whole else part):
                    whole = self._view.window(Windowed("sum", each.expression))
                    yield share(part, made_of(whole, "number", "", 0.0, each), 1)

    def _sum(self, amounts: Sequence[Term], kind: int, where: Term | None = None) -> Term | None:
        """Of a list of `_with_counts`."""
        return (
            self._groups.total("sum", amounts[kind - 1], where)
            if kind
            else self._groups.total("count", None, where)
        )

    def _hits_in(self, table: Floats) -> list[tuple[int, int]]:
        return [divmod(hit, table.shape[1]) for hit in self._hits(table.reshape(-1, self._count))]

    def _picked(self, found: Sequence[Facet]) -> Ideas:
        """The cell of the member with a facet's value, as when rows of names and values become columns."""
        for term in self._holders[:3]:
            are_given = self._sample.are_given(self._members.vector(term).take(self._rows))
            for facet in found if are_given.any() else ():
                table = facet.tabulate(self._rows, self._owners, self._count, np.array([are_given], float))[0]
                fits = self._sample.covers((table[:, self._spread] > 0) | self._sample.are_empty)
                for place in np.flatnonzero(fits)[:3].tolist() if term is not facet.terms[0] else ():
                    where = facet.test("=", [place])
                    yield from (self._groups.total(each, term, where) for each in ("greatest", "least"))

    def _joined(self) -> Ideas:
        cell = max(self._sample.column.values, key=len, default="")
        for separator in (each for each in _SEPARATORS if each in cell):
            parts = set(cell.split(separator))
            terms = [term for term in self._groups.survey(self._paid, "text", "number") if not term.date_part]
            for term in terms:
                if term.variety >= len(parts) and parts <= set(self._members.vector(term).spelt().texts):
                    yield self._groups.total("joined", term, separator=separator)
                    yield self._groups.total("joined", term, separator=separator, distinct=True)
                    for by, down in itertools.product(
                        self._groups.survey(self._paid, "number", "date")[:4], (False, True)
                    ):
                        total = self._groups.total(
                            "joined", term, separator=separator, order=(Order(by.expression, down),)
                        )
                        if total:
                            total.cost += 1 + down
                            yield total

"""A view is a relation under construction, with its rows at hand. Its terms are worked out when asked for."""

import itertools
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from gqbe_common.kernels.arrays import Floats, Int32s, Int64s
from query_server.algebra import nodes
from query_server.algebra.nodes import Constant, Expression, Name, Node, Relation
from query_server.algebra.scopes import free_names
from query_server.execute.evaluate import Evaluator
from query_server.execute.frames import Frame
from query_server.execute.labels import Labels
from query_server.execute.passing import constant_of
from query_server.execute.vectors import Picks, Vector, first_rows, group_numbers
from query_server.infer.report.terms import Term, cheapest
from query_server.schema.catalog import Catalog

_CELLS_OF_A_CALL = 2_000
"""Working on an array takes about as long as so many more cells would."""
_CELLS_OF_A_SURVEY = 4_000_000
_FEWEST_SURVEYED = 10


class Bench:
    """What the views of one search share. Effort is counted in cells, so an answer is the same anywhere."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.evaluator = catalog, Evaluator(Labels(catalog))
        self.effort = 0
        self._numbers = itertools.count(1)

    def spend(self, calls: int, rows: int) -> None:
        """It raises `BudgetError` once the time is up."""
        self.effort += calls * (_CELLS_OF_A_CALL + rows)
        if rows > _CELLS_OF_A_CALL:
            self.evaluator.labels.allow(0)

    def fresh_name(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"


class View:
    def __init__(self, bench: Bench, size: int, terms: list[Term]) -> None:
        self.bench, self.size, self.terms = bench, size, terms
        self._columns: dict[str, Vector] = {}
        self._windows: dict[str, nodes.Windowed] = {}
        self._vectors: dict[Term, Vector] = {}
        self._codes: dict[Term, Floats] = {}
        self._ranks: dict[Term, tuple[Int64s, int]] = {}

    def vector(self, term: Term) -> Vector:
        if term not in self._vectors:
            self.bench.spend(4, self.size)
            self._vectors[term] = self.bench.evaluator.column(term.expression, self.frame(term.expression))
        return self._vectors[term]

    def codes(self, term: Term) -> Floats:
        """Numbers that order and equal each other as the cells do. An empty cell has NaN."""
        if term not in self._codes:
            self._codes[term] = self._read_codes(term)
        return self._codes[term]

    def ranks(self, term: Term) -> tuple[Int64s, int]:
        """Each cell's place among the different ones, and how many those are. Empty cells come after them."""
        if term not in self._ranks:
            self.bench.spend(4, self.size)
            distinct, places = np.unique(self.codes(term), return_inverse=True)
            self._ranks[term] = places, len(distinct) - int(np.isnan(distinct[-1:]).sum())
        return self._ranks[term]

    def matrix(self, terms: Sequence[Term], rows: Picks | slice = slice(None)) -> Floats:
        codes = [self.codes(term)[rows] for term in terms]
        return np.array(codes) if codes else np.empty((0, np.arange(self.size)[rows].size))

    def constant(self, term: Term, row: int) -> Constant:
        if term.type == "text":
            spelt = self.vector(term).take(np.array([row])).spelt()
            return Constant(spelt.texts[spelt.places[0]])
        return constant_of(term.type, self.codes(term).item(row))

    def survey(self, terms: Iterable[Term], paid: Collection[Hashable], most: int = 60) -> list[Term]:
        """The cheapest of the terms: as many as can be read for each row of a view of this size."""
        return cheapest(terms, paid, min(most, max(_FEWEST_SURVEYED, _CELLS_OF_A_SURVEY // (self.size + 1))))

    def window(self, window: nodes.Windowed) -> Name:
        self._windows[name := self.bench.fresh_name(window.function)] = window
        return Name(name)

    def frame(self, node: Node) -> Frame:
        """With the columns that the node uses."""
        return Frame(self.size, {name: self.column(name) for name in free_names(node)})

    def column(self, name: str) -> Vector:
        if name not in self._columns:
            if window := self._windows.get(name):
                self.bench.spend(20, self.size)
                self._columns[name] = self.bench.evaluator.windowed(window, self.frame(window))
            else:
                self._columns[name] = self._read_column(name)
        return self._columns[name]

    def relation(self, used: Iterable[Node]) -> Relation:
        """With only the joins, totals and windows that these nodes need."""
        return self.relation_with({name for node in used for name in free_names(node)})

    def relation_with(self, names: set[str]) -> Relation:
        windows = {name: window for name, window in self._windows.items() if name in names}
        if not windows:
            return self._build(names)
        below = names.difference(windows).union(*map(free_names, windows.values()))
        added = tuple(pair for pair in windows.items() if pair[0] not in below)
        return nodes.Window(self.relation_with(below), added)

    def _read_codes(self, term: Term) -> Floats:
        cells = self.vector(term)
        if term.type in ("text", "entity"):
            return np.where(cells.are_empty(), np.nan, cells.ranks())
        return cells.numbers()

    def _read_column(self, name: str) -> Vector:
        raise NotImplementedError

    def _build(self, names: set[str]) -> Relation:
        raise NotImplementedError


Top = tuple[tuple[nodes.Order, ...], int]
"""The first so many rows in an order."""


class Narrowed(View):
    """The rows of another view that meet some conditions, or that are its first."""

    def __init__(self, whole: View, rows: Picks, conditions: Sequence[Expression], top: Top | None) -> None:
        super().__init__(whole.bench, len(rows), whole.terms)
        self.whole, self.rows, self._conditions, self._top = whole, rows, conditions, top

    def _read_codes(self, term: Term) -> Floats:
        return self.whole._codes[term][self.rows] if term in self.whole._codes else super()._read_codes(term)

    def _read_column(self, name: str) -> Vector:
        return self.whole.column(name).take(self.rows)

    def _build(self, names: set[str]) -> Relation:
        tests: list[Node] = [*self._conditions, *(self._top[0] if self._top else ())]
        below = self.whole.relation_with(names.union(*map(free_names, tests)))
        if self._top:
            return nodes.Limit(nodes.Sort(below, self._top[0]), self._top[1])
        if isinstance(below, nodes.Filter):
            return nodes.filtered(below.input, [below.condition, *self._conditions])
        return nodes.filtered(below, self._conditions)


class Grouped(View):
    """A row for each group of another view's rows. Its terms are the keys and the usual totals."""

    def __init__(self, members: View, keys: Sequence[Term]) -> None:
        self.members, bench = members, members.bench
        bench.spend(3 * len(keys) + 1, members.size)
        self.groups, count = groups_by(members, keys)
        self.firsts = first_rows(self.groups, count)
        self._key_names = {bench.fresh_name("key"): key for key in keys}
        self.keys = {
            key: replace(key, expression=Name(name), cost=0.0) for name, key in self._key_names.items()
        }
        self._totals: dict[nodes.Total, Name] = {}
        self._total_names: dict[str, nodes.Total] = {}
        super().__init__(bench, count, list(self.keys.values()))

    def total(self, total: nodes.Total) -> Name:
        if total not in self._totals:
            self._totals[total] = Name(name := self.bench.fresh_name(total.function))
            self._total_names[name] = total
        return self._totals[total]

    def _read_column(self, name: str) -> Vector:
        if key := self._key_names.get(name):
            return self.members.vector(key).take(self.firsts)
        total = self._total_names[name]
        self.bench.spend(8, self.members.size)
        return self.bench.evaluator.total(total, self.members.frame(total), self.groups, self.size)

    def _build(self, names: set[str]) -> Relation:
        keys = tuple((name, key.expression) for name, key in self._key_names.items())
        totals = tuple((name, total) for name, total in self._total_names.items() if name in names)
        return nodes.Aggregate(self.members.relation(each for _, each in (*keys, *totals)), keys, totals)


def groups_by(view: View, keys: Sequence[Term]) -> tuple[Int32s, int]:
    return group_numbers([view.vector(key).ranks() for key in keys], view.size)


def unfiltered(view: View) -> tuple[View, Picks]:
    """The view that its rows were picked from, and which of those they are."""
    if not isinstance(view, Narrowed):
        return view, np.arange(view.size)
    whole, rows = unfiltered(view.whole)
    return whole, rows[view.rows]

"""Turns expressions over a star into a program for the shards.

An expression that one column or one referenced row decides is worked out here, by the usual evaluator, once
for each value or row. The shards get it as a table. So they need only the operators that join such results.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from gqbe.results import ValueType
from gqbe_common.kernels.arrays import Ragged, int32s
from gqbe_common.operators import OPERATORS
from gqbe_common.probes import columns
from gqbe_common.probes.columns import ScanColumns
from query_server.algebra import nodes
from query_server.algebra.nodes import Call, Expression, Name, all_of
from query_server.algebra.scopes import free_names
from query_server.execute.expressions import Expressions
from query_server.execute.frames import Frame
from query_server.execute.labels import NO_NODE
from query_server.execute.passing import as_test
from query_server.execute.scans.star import Star, Variable
from query_server.execute.vectors import Stored, Vector, are_true, may_have_strays, stored

_LARGE_DOMAIN = 1 << 16
"""Beyond this, the shards work an operator out sooner than a table is made of it."""
_ARITHMETIC = ("+", "-", "*", "/")

_Made = TypeVar("_Made")


class UnsupportedError(Exception):
    """The shards cannot work it out."""


class Computed(NamedTuple):
    instruction: int
    type: ValueType
    has_strays: bool = False
    """Its texts among numbers have become empty cells."""


class Program:
    """The expressions that it is given have been `restated` by the star."""

    def __init__(self, evaluator: Expressions, star: Star) -> None:
        self._evaluator, self.star = evaluator, star
        self._instructions: list[tuple[int, ...]] = []
        self._cell_tables: list[NDArray[Any]] = []
        self._number_tables: list[NDArray[Any]] = []
        self._known: dict[object, Any] = {}
        """What holds since rows were last dropped."""

    def probe(self, group_count: int = 0, totals: Sequence[int] = (), limit: int = 0) -> ScanColumns:
        tables = _ragged(self._cell_tables, np.uint32), _ragged(self._number_tables, np.float64)
        self.star.labels.allow_bytes(sum(each.values.nbytes for each in tables))
        program = int32s(self._instructions).ravel()
        return ScanColumns(self.star.domain.table, program, *tables, group_count, int32s(totals), limit)

    def keep(self, conditions: Sequence[Expression]) -> list[Expression]:
        """Drops the rows that fail them, the most by the first. Returns those that the shards cannot test."""
        by_anchor: dict[Variable, list[Expression]] = {}
        others, left = [], []
        for condition in conditions:
            if self._is_tabled(restated := self.star.restated(condition)):
                by_anchor.setdefault(self.star.anchor(restated), []).append(restated)
            else:
                others.append((condition, restated))
        tables = [
            self._lifted(anchor, are_true(self.values(all_of(own), anchor)))
            for anchor, own in by_anchor.items()
        ]
        for variable, flags in sorted(tables, key=lambda each: np.count_nonzero(each[1]) / len(each[1])):
            self.add(columns.KEEP, self.cells(variable), self._table(self._cell_tables, flags))
            self._known.clear()
        for condition, restated in others:
            size = len(self._instructions)
            try:
                self.add(columns.KEEP_TRUE, self.numbers(restated).instruction)
            except UnsupportedError:
                del self._instructions[size:]
                left.append(condition)
            self._known.clear()
        return left

    def add(self, *instruction: int) -> int:
        if len(self._instructions) == columns.MAX_INSTRUCTIONS:
            raise UnsupportedError
        self._instructions.append((*instruction, 0, 0)[: columns.WIDTH])
        return len(self._instructions) - 1

    def anchor(self, expression: Expression) -> Variable:
        """A subquery is left for the rows that pass the other conditions, unless all rows are few."""
        anchor = self.star.anchor(expression)
        if anchor is self.star.root or (
            _is_large(anchor) and any(isinstance(each, nodes.Relation) for each in nodes.walk(expression))
        ):
            raise UnsupportedError
        return anchor

    def values(self, expression: Expression, anchor: Variable) -> Vector:
        """For each of the anchor's cells."""
        assert anchor.domain
        labels = self.star.labels
        found = {
            anchor.name: stored(labels, np.append(np.int32(NO_NODE), anchor.domain.nodes()), anchor.step)
        }
        for name in free_names(expression):
            for each in self.star.variables[name].path()[len(anchor.path()) :]:
                assert each.parent
                if each.name not in found:
                    sources = found[each.parent.name].nodes
                    found[each.name] = stored(
                        labels, labels.neighbour(sources, each.step), each.step, sources
                    )
        return self._evaluator.column(expression, Frame(anchor.domain.size + 1, dict(found)))

    def cells(self, variable: Variable, table: NDArray[Any] | None = None) -> int:
        """The instruction that gives a variable's cells, or what a table has for them."""
        if table is None and variable.parent is self.star.root:
            return self._once(variable, lambda: self.add(columns.COLUMN, variable.step))
        if table is None:
            assert variable.parent
            parent = variable.parent
            return self._once(variable, lambda: self.cells(parent, self.star.column(variable)))
        variable, table = self._lifted(variable, table)
        return self.add(columns.LOOK_UP, self.cells(variable), self._table(self._cell_tables, table))

    def variable(self, expression: Expression) -> Variable | None:
        """The one that an expression is, if columns lead to it."""
        variable = self.star.variables[expression.name] if isinstance(expression, Name) else None
        return variable if variable and variable.domain and variable.parent else None

    def numbers(self, expression: Expression) -> Computed:
        """An entity gives its node, and a text any number that is not empty."""
        return self._once(expression, lambda: self._numbers(expression))

    def _numbers(self, expression: Expression) -> Computed:
        labels = self.star.labels
        if (variable := self.variable(expression)) and labels.info.leads_to_value(variable.step):
            like = stored(labels, int32s([]), variable.step)
            if like.type == "text":
                return Computed(self.add(columns.CELLS, self.cells(variable)), "text")
            return Computed(
                self.add(columns.CODES, self.cells(variable), like.label), like.type, like.has_strays
            )
        if not free_names(expression):
            cells = self._evaluator.column(expression, Frame(1, {}))
            instruction = self.add(columns.CONSTANT, self._table(self._number_tables, _as_numbers(cells)))
            return Computed(instruction, cells.type, may_have_strays(cells))
        if isinstance(expression, Call) and not self._is_tabled(expression):
            with suppress(UnsupportedError):
                return self._operate(expression)
        anchor = self.anchor(expression)
        cells = self.values(expression, anchor)
        instruction = self.add(
            columns.NUMBERS, self.cells(anchor), self._table(self._number_tables, _as_numbers(cells))
        )
        return Computed(instruction, cells.type, may_have_strays(cells))

    def _operate(self, call: Call) -> Computed:
        if call.function == "not":
            return self._operate(nodes.call("=", *call.arguments, nodes.FALSE))
        if call.function not in (*OPERATORS, "if"):
            raise UnsupportedError
        given = list(map(self.numbers, call.arguments))
        types, instructions = {each.type for each in given}, [each.instruction for each in given]
        tells_strays_apart = call.function in ("=", "<>", "if") and any(each.has_strays for each in given)
        is_entity_constant = "entity" in types and not all(map(free_names, call.arguments))
        if "text" in types or tells_strays_apart or is_entity_constant:
            raise UnsupportedError
        if call.function == "if":
            branches = {each.type for each in given[1:]}
            return Computed(
                self.add(columns.CHOOSE, *instructions), min(branches, key=lambda each: each == "number")
            )
        operator = OPERATORS.index(call.function)
        instruction = reduce(
            lambda left, right: self.add(columns.OPERATE, left, right, operator), instructions
        )
        return Computed(instruction, "number" if call.function in _ARITHMETIC else "boolean")

    def _is_tabled(self, expression: Expression) -> bool:
        """Whether a table is the better way to work it out. A test against constants reads no value."""
        try:
            anchor = self.anchor(expression)
        except UnsupportedError:
            return False
        is_operator = (
            isinstance(expression, Call) and expression.function in OPERATORS and not as_test(expression)
        )
        return not (is_operator and _is_large(anchor))

    def _lifted(self, variable: Variable, table: NDArray[Any]) -> tuple[Variable, NDArray[Any]]:
        """The same table by the cells of the root's column that leads to the variable."""
        while variable.parent and variable.parent is not self.star.root:
            variable, table = variable.parent, table.take(self.star.column(variable))
        return variable, table

    def _once(self, key: object, make: Callable[[], _Made]) -> _Made:
        if key not in self._known:
            self._known[key] = make()
        return cast(_Made, self._known[key])

    @staticmethod
    def _table(tables: list[NDArray[Any]], table: NDArray[Any]) -> int:
        tables.append(table)
        return len(tables) - 1


def _is_large(variable: Variable) -> bool:
    return variable.domain is not None and variable.domain.size > _LARGE_DOMAIN


def _as_numbers(cells: Vector) -> NDArray[np.float64]:
    if cells.type not in ("text", "entity"):
        return cells.numbers()
    return np.where(cells.are_empty(), np.nan, cells.nodes if isinstance(cells, Stored) else 0)


def _ragged(tables: Sequence[NDArray[Any]], dtype: Any) -> Ragged[Any]:
    values = np.concatenate([np.empty(0, dtype), *tables], dtype=dtype, casting="unsafe")
    return Ragged(np.cumsum([0, *map(len, tables)]), values)

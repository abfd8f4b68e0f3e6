"""Has the shards total a star's rows by group, and finishes what they send."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Floats, Int32s, Int64s, int32s, sum_by
from gqbe_common.probes import columns
from gqbe_common.probes.protocol import MAX_REPLY_VALUES
from query_server.algebra import nodes
from query_server.algebra.nodes import Aggregate, Expression, Total
from query_server.execute import groups
from query_server.execute.expressions import Expressions
from query_server.execute.frames import Frame
from query_server.execute.scans.program import Program, UnsupportedError
from query_server.execute.scans.star import Variable
from query_server.execute.vectors import (
    Numbers,
    Spelt,
    Stored,
    Vector,
    first_rows,
    group_numbers,
    stored,
)

_KINDS = {"least": columns.LEAST, "greatest": columns.GREATEST}


class _Key(NamedTuple):
    instruction: int
    size: int
    read: Callable[[Int64s], Vector]
    """What some of its cells stand for."""
    splits: bool = False
    """Several of its cells may be one group, as namesakes are."""


class _Partials(NamedTuple):
    """The groups that the shards sent, several of which may make one of the result."""

    frame: Frame
    """Has a column for each key."""
    fields: Floats
    groups: Int32s
    size: int
    """Of the result."""

    def add_up(self, field: int) -> Floats:
        own = self.fields[:, field]
        return own.copy() if self.size == self.frame.size else sum_by(self.groups, own, self.size)


class ShardTotals:
    """Raises `UnsupportedError` before anything is sent."""

    def __init__(self, evaluator: Expressions, program: Program) -> None:
        self._evaluator, self._program, self._star = evaluator, program, program.star
        self._keys: list[_Key] = []
        self._totals: list[tuple[int, int]] = []

    def run(self, aggregate: Aggregate) -> Frame:
        program, labels = self._program, self._star.labels
        names = [self._key(self._star.restated(each)) for _, each in aggregate.keys]
        finishers = [self._total(each) for _, each in aggregate.totals]
        sizes = [key.size for key in self._keys]
        width = 1 + columns.TOTAL_WIDTH * len(self._totals)
        if math.prod(sizes) * width > min(MAX_REPLY_VALUES, 4 * labels.reader.budget.rows):
            raise UnsupportedError
        group = program.add(columns.ZERO, 0)
        for key in self._keys:
            group = program.add(columns.COMBINE, group, key.instruction, key.size)
        probe = program.probe(math.prod(sizes), [part for total in self._totals for part in total])
        keys, fields = labels.reader.ask(probe)

        cells = np.unravel_index(keys, sizes) if len(sizes) > 1 else [keys.astype(np.int64)] * len(sizes)
        frame = Frame(len(keys), {str(at): key.read(cells[at]) for at, key in enumerate(self._keys)})
        result = frame.with_columns(
            {name: frame.columns[own] for (name, _), own in zip(aggregate.keys, names, strict=True)}
        )
        owners = np.arange(frame.size, dtype=np.int32)
        if not names:
            result, owners = Frame(1, {}), np.zeros_like(owners)
        elif (
            len(self._keys) > len(names)
            or any(key.splits for key in self._keys)
            or (keys[1:] == keys[:-1]).any()
        ):
            owners, count = group_numbers([each.ranks() for each in result.columns.values()], frame.size)
            result = result.take(first_rows(owners, count))
        partials = _Partials(frame, fields.reshape(-1, width), owners, result.size)
        for (name, _), finish in zip(aggregate.totals, finishers, strict=True):
            result.columns[name] = finish(partials)
        return result

    def _key(self, expression: Expression) -> str:
        """Returns the name of its column among the partials."""
        program = self._program
        if variable := program.variable(expression):
            assert variable.domain
            key = _Key(program.cells(variable), variable.domain.size + 1, partial(self._nodes_at, variable))
        else:
            cells = program.values(expression, anchor := program.anchor(expression))
            entities = _entities_of(cells)
            table, count = group_numbers([cells.ranks(), *entities], len(cells))
            distinct = cells.take(first_rows(table, count))
            key = _Key(program.cells(anchor, table), count, distinct.take, bool(entities))
        self._keys.append(key)
        return str(len(self._keys) - 1)

    def _total(self, total: Total) -> Callable[[_Partials], Vector]:
        program, function = self._program, total.function
        is_row = total.of in (None, nodes.Name(self._star.root.name)) and function == "count"
        if is_row and total.where is None:
            return lambda partials: Numbers("number", partials.add_up(0))
        of = nodes.TRUE if is_row or total.of is None else self._star.restated(total.of)
        variable = program.variable(of)
        has_strays = variable is not None and self._nodes_at(variable, int32s([])).has_strays
        if total.order or function in ("first", "median", "joined") or (has_strays and function != "count"):
            raise UnsupportedError
        is_named_cell = function in _KINDS and not variable and isinstance(of, nodes.Attribute | nodes.Name)
        if (total.distinct and not is_row) or function == "only" or is_named_cell:
            if total.where is not None:
                raise UnsupportedError
            over_keys = Total(function, nodes.Name(self._key(of)), total.distinct)
            return lambda found: self._evaluator.total(over_keys, found.frame, found.groups, found.size)

        if variable := variable if function in ("count", *_KINDS) else None:
            instruction = program.add(columns.CELLS, program.cells(variable))
        else:
            instruction, of_type, has_strays = program.numbers(of)
            if (
                has_strays
                or (function in _KINDS and not _is_arithmetic(of))
                or (function != "count" and of_type == "text")
            ):
                raise UnsupportedError
        if total.where is not None:
            condition, nothing = (
                program.numbers(self._star.restated(total.where)),
                program.numbers(nodes.Constant(None)),
            )
            instruction = program.add(columns.CHOOSE, condition.instruction, instruction, nothing.instruction)
        if (asked := (_KINDS.get(function, columns.SUM), instruction)) not in self._totals:
            self._totals.append(asked)
        return partial(self._finish, function, 1 + columns.TOTAL_WIDTH * self._totals.index(asked), variable)

    def _finish(self, function: str, field: int, variable: Variable | None, partials: _Partials) -> Vector:
        _, fields, owners, count = partials
        counts = partials.add_up(field)
        if function == "count":
            return Numbers("number", counts)
        if function in _KINDS:
            taken = np.flatnonzero(fields[:, field])
            found = groups.total(function, Numbers("number", fields[taken, field + 1]), owners[taken], count)
            return (
                self._nodes_at(variable, np.nan_to_num(found.numbers()).astype(np.int64))
                if variable
                else found
            )
        if count == len(fields):
            sums = fields[:, field + 1] + fields[:, field + 2]
        else:
            sums = groups.add_up(fields[:, field + 1 : field + 3].flatten(), owners.repeat(2), count)
        sums[counts == 0] = np.nan
        return Numbers("number", sums / counts if function == "mean" else sums)

    def _nodes_at(self, variable: Variable, cells: Int32s | Int64s) -> Stored:
        assert variable.domain
        return stored(self._star.labels, variable.domain.nodes_at(cells), variable.step)


def _is_arithmetic(expression: Expression) -> bool:
    """Other functions may hand on a stored cell, whose spelling must be kept."""
    return isinstance(expression, nodes.Call) and expression.function in ("+", "-", "*", "/")


def _entities_of(cells: Vector) -> Sequence[Int32s]:
    """A name carries its entity, which must be one that the group has."""
    if isinstance(cells, Spelt) and cells.entities is not None:
        return [cells.entities.nodes]
    return [cells.owners] if isinstance(cells, Stored) and cells.owners is not None else []

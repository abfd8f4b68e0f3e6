"""Works out an expression for every row of a frame."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.kernels.arrays import Flags, Int32s, int32s
from query_server.algebra import nodes
from query_server.algebra.nodes import Constant, Expression, Relation
from query_server.algebra.scopes import free_names
from query_server.execute import groups
from query_server.execute.frames import Frame
from query_server.execute.functions import FUNCTIONS, Textual, coalesce
from query_server.execute.labels import NO_NODE, Labels
from query_server.execute.passing import as_test, code_of, holds, passing
from query_server.execute.semi_joins import step_by_step
from query_server.execute.vectors import (
    ENTITY,
    NOTHING,
    Numbers,
    Picks,
    Spelt,
    Stored,
    Vector,
    are_true,
    first_rows,
    group_numbers,
    of_size,
    shared_ranks,
    take_or_empty,
    truths,
)
from query_server.schema.catalog import NO_LABEL, Column

_FIRST = np.zeros(1, np.intp)
_QUICK_ROWS = 1_000
"""Over more, each part of an expression first looks at the clock."""
_FEW_OWNERS = 64
"""Up to here, a subquery is worked out even for rows that are alike to it."""


class Expressions:
    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self.skipped: dict[str, int] = {}
        """For the name of an attribute, how many of its cells a total skipped for being no number or date."""

    def relation(self, relation: Relation, outer: Frame | None = None) -> Frame:
        raise NotImplementedError

    def column(self, expression: Expression, frame: Frame) -> Vector:
        return of_size(self.value(expression, frame), frame.size)

    def are_true(self, condition: Expression, frame: Frame) -> Flags:
        return are_true(self.column(condition, frame))

    def value(self, expression: Expression, frame: Frame) -> Vector:
        """It may have one cell that stands for all."""
        if frame.size > _QUICK_ROWS:
            self.labels.allow(0)
        match expression:
            case nodes.Attribute(label, of):
                return self._attribute(self.labels.catalog.column(label), frame.column(of))
            case nodes.Name(name):
                return frame.column(name)
            case nodes.Call():
                return self._call(expression, frame)
            case Constant():
                return self._constant(expression)
        return self._subquery(expression, frame)

    def sort_keys(self, order: Sequence[nodes.Order], frame: Frame) -> list[np.ndarray]:
        """Arrays that rise in the order, the most significant first."""
        keys = []
        for each in order:
            cells = self.column(each.by, frame)
            cells = cells.spelt() if cells.type == "entity" else cells
            ranks = cells.codes if isinstance(cells, Numbers) else cells.ranks()
            last = -np.inf if each.empty_first else np.inf
            keys.append(np.where(cells.are_empty(), last, -ranks if each.descending else ranks))
        return keys

    def total(self, total: nodes.Total, frame: Frame, owners: Int32s, count: int) -> Vector:
        """For each of `count` groups. `owners` has the group of each row."""
        if total.where is not None:
            picks = np.flatnonzero(self.are_true(total.where, frame))
            frame, owners = frame.take(picks), owners.take(picks)
        if total.of is None:
            return Numbers("number", np.bincount(owners, minlength=count).astype(np.float64))
        is_plain_count = total.function == "count" and not total.distinct
        cells = self.column(self._counted(total.of) if is_plain_count else total.of, frame)
        picks = np.flatnonzero(groups.counting(total.function, cells))
        if len(picks) < frame.size and isinstance(cells, Stored) and cells.has_strays:
            self._note_skipped(cells, len(picks))
        if order := total.order or (nodes.Order(total.of),) * (total.function == "joined"):
            picks = picks.take(np.lexsort([key.take(picks) for key in self.sort_keys(order, frame)[::-1]]))
        if total.distinct:
            picks = picks.take(first_rows(*group_numbers([owners[picks], cells.ranks()[picks]], len(picks))))
        if len(picks) < frame.size or order:
            cells, owners = cells.take(picks), owners.take(picks)
        if total.function == "joined":
            cells = cells.spelt()
            length = int(cells.spread(list(map(len, cells.texts))).sum()) + len(cells) * len(total.separator)
            self.labels.allow_bytes(length, is_text=True)
        return groups.total(total.function, cells, owners, count, total.separator)

    def windowed(self, window: nodes.Windowed, frame: Frame) -> Vector:
        within = [*frame.owner_keys(), *(self.column(each, frame).ranks() for each in window.within)]
        cells = self.column(nodes.TRUE if window.of is None else window.of, frame)
        keys = self.sort_keys(window.order, frame)
        return groups.windowed(
            window.function, cells, group_numbers(within, frame.size)[0], keys, window.back
        )

    def _counted(self, expression: Expression) -> Expression:
        """An attribute that no row of a large table lacks need not be read to be counted."""
        catalog, info = self.labels.catalog, self.labels.info
        if not (info.columns and isinstance(expression, nodes.Attribute)):
            return expression
        column = catalog.column(expression.label)
        table = info.step_types[2 * column.label] if column.label != NO_LABEL and column.is_single else ""
        if (
            table in catalog.origins.tables
            and info.step_keys[2 * column.label] == catalog.type_node(table)[1]
        ):
            return nodes.Name(expression.of)
        return expression

    def _note_skipped(self, cells: Stored, taken: int) -> None:
        if skipped := int(np.count_nonzero(cells.nodes >= 0)) - taken:
            name = self.labels.info.label_names[cells.label]
            self.skipped[name] = max(skipped, self.skipped.get(name, 0))

    def _attribute(self, column: Column, entities: Vector) -> Vector:
        if not isinstance(entities, Stored):
            return NOTHING
        labels, keys, found = self.labels, entities.nodes, list[Vector]()
        for label, parent in column.copies:
            parents = Stored("entity", labels.neighbour(keys, 2 * label), ENTITY, labels)
            found.append(self._attribute(labels.catalog.column(parent), parents))
        if column.label != NO_LABEL:
            if not column.is_single and labels.neighbours(keys, 2 * column.label)[0].max(initial=0) > 1:
                raise InvalidRequestError(
                    f"An entity has several values of {column.name}. Take a step to them, as to related rows."
                )
            owners = keys if labels.info.names_entities[column.label] else None
            found.append(
                Stored(column.type, labels.neighbour(keys, 2 * column.label), column.label, labels, owners)
            )
        return found[0] if len(found) == 1 else coalesce(*found, NOTHING)

    def _constant(self, constant: Constant, is_compared: bool = False) -> Vector:
        if constant.value is None:
            return NOTHING
        if constant.type == "text":
            return Spelt("text", _FIRST, [str(constant.value)])
        if constant.type == "entity":
            (node,) = self.labels.find_entities([str(constant.value)])
            is_known = is_compared or node < self.labels.info.entity_count
            return Stored("entity", int32s([node if is_known else NO_NODE]), ENTITY, self.labels)
        return Numbers(constant.type, np.array([code_of(constant)]))

    def _call(self, call: nodes.Call, frame: Frame) -> Vector:
        if not (test := as_test(call)):
            if frame.size > _QUICK_ROWS:
                self.labels.allow_bytes(
                    4 * frame.size * sum(type(each) is not Constant for each in call.arguments)
                )
            return self._applied(
                call.function, [self._argument(call, each, frame) for each in call.arguments]
            )
        subject, function, constants = test
        cells = self._argument(call, subject, frame)
        if (
            not isinstance(cells, Stored)
            or (bounds := passing(self.labels, cells.label, function, constants)) is None
        ):
            return (
                NOTHING
                if function == "below"
                else FUNCTIONS[function](cells, *map(self._constant, constants))
            )
        passes, are_unknown = holds(bounds, cells.nodes), cells.nodes < 0
        if function == "<>":
            passes = ~passes
        elif function[0] in "<>" and cells.has_strays:
            are_unknown |= cells.nodes >= self.labels.info.typed_ends[cells.label]
        return truths(passes, are_unknown)

    def _argument(self, call: nodes.Call, argument: Expression, frame: Frame) -> Vector:
        if type(argument) is Constant and call.function in ("=", "<>", "in"):
            return self._constant(argument, is_compared=True)
        return self.value(argument, frame)

    def _applied(self, name: str, arguments: list[Vector]) -> Vector:
        if isinstance(function := FUNCTIONS[name], Textual):
            return function(*arguments, spend=partial(self.labels.allow_bytes, is_text=True))
        return function(*arguments)

    def _subquery(self, subquery: nodes.Exists | nodes.Scalar | nodes.Among, frame: Frame) -> Vector:
        """Rows that agree in the names which it uses share one result."""
        places: Picks = _FIRST
        outer = None
        if names := free_names(subquery.query):
            outer, places = (
                Frame(frame.size, {name: frame.column(name) for name in names}),
                np.arange(frame.size),
            )
            if frame.size > _FEW_OWNERS:
                places, count = group_numbers([each.ranks() for each in outer.columns.values()], frame.size)
                outer = outer.take(first_rows(places, count))
        query = step_by_step(subquery.query) if isinstance(subquery, nodes.Exists) else subquery.query
        rows, count = self.relation(query, outer), outer.size if outer else 1
        owners = np.zeros(rows.size, np.intp) if rows.owners is None else rows.owners
        if isinstance(subquery, nodes.Exists):
            return truths(np.bincount(owners, minlength=count).take(places) > 0)
        (cells,) = rows.columns.values()
        if isinstance(subquery, nodes.Scalar):
            return take_or_empty(cells, first_rows(owners, count).take(places))
        ours, theirs = shared_ranks(self.column(subquery.value, frame), cells)
        found = np.isin(places.astype(np.int64) << 32 | ours + 1, owners.astype(np.int64) << 32 | theirs + 1)
        has_any, has_empty = (
            np.bincount(each, minlength=count).take(places) > 0 for each in (owners, owners[theirs < 0])
        )
        return truths(found, np.where(ours < 0, has_any, has_empty & ~found))

"""Where a limit cuts through rows that tie, an engine may keep others than gqbe. So the export names them."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from query_server.algebra import nodes
from query_server.algebra.nodes import Constant, Expression, Name, Relation, call, number
from query_server.algebra.scopes import free_names, is_ordered
from query_server.execute.evaluate import Evaluator
from query_server.execute.frames import Frame
from query_server.execute.labels import Labels
from query_server.execute.vectors import Stored, Vector, group_numbers, may_have_strays, python_values

_Node = TypeVar("_Node", bound=nodes.Node)
_MOST_NAMED = 1_000
_COPY = "copy\0"


def with_ties_broken(labels: Labels, node: _Node) -> _Node:
    node = nodes.with_children(node, lambda child: with_ties_broken(labels, child))
    if not isinstance(node, nodes.Limit) or free_names(node):
        return node
    return replace(node, input=_ordered(Evaluator(labels), node.input, node.offset, node.offset + node.count))


def _ordered(evaluator: Evaluator, relation: Relation, start: int, end: int) -> Relation:
    """With an order that leaves no doubt which rows lie from `start` up to `end`."""
    match relation:
        case nodes.Project(input):
            return replace(relation, input=_ordered(evaluator, input, start, end))
        case nodes.Distinct(nodes.Project(nodes.Sort(input, order), columns)):
            names = {cell: Name(name) for name, cell in columns}
            if any(each.by not in names for each in order):
                return relation
            different = nodes.Distinct(nodes.Project(input, columns))
            sort = nodes.Sort(different, tuple(replace(each, by=names[each.by]) for each in order))
        case nodes.Sort():
            sort = relation
        case _ if is_ordered(relation):
            return relation
        case _:
            sort = nodes.Sort(relation, ())
    frame = evaluator.relation(sort if sort.order else sort.input)
    keys = [np.unique(key, return_inverse=True)[1] for key in evaluator.sort_keys(sort.order, frame)]
    ties = group_numbers(keys, frame.size)[0]
    cut = [ties[place] for place in (start, end) if 0 < place < frame.size and ties[place - 1] == ties[place]]
    tied = np.flatnonzero(np.isin(ties, cut))
    if (
        not cut
        or np.count_nonzero(tied < end) > _MOST_NAMED
        or _count_different(frame := frame.take(tied)) == 1
    ):
        return relation
    rows, shown = sort.input, tuple((name, Name(name)) for name in frame.columns)
    if _count_different(frame) < frame.size:  # Of equal rows, only some may be kept.
        copy, name = nodes.Windowed("row_number", within=tuple(cell for _, cell in shown)), _COPY
        rows, frame.columns[name] = nodes.Window(rows, ((name, copy),)), evaluator.windowed(copy, frame)
    rank: Expression = number(2)
    for value, bound in ((1, end), (0, start)):
        if len(earlier := np.flatnonzero(tied < bound)):
            rank = call("if", _is_among(_telling_apart(frame).take(earlier)), number(value), rank)
    return nodes.Project(nodes.Sort(rows, (*sort.order, nodes.Order(rank))), shown)


def _count_different(frame: Frame) -> int:
    return group_numbers([cells.ranks() for cells in frame.columns.values()], frame.size)[1]


def _telling_apart(frame: Frame) -> Frame:
    """With one column if that is enough. Entities and texts are the surest."""
    for name, cells in sorted(frame.columns.items(), key=lambda pair: pair[1].type not in ("entity", "text")):
        if group_numbers([cells.ranks()], frame.size)[1] == frame.size:
            return frame.with_columns({name: cells})
    return frame


def _is_among(frame: Frame) -> Expression:
    columns = [_tests(name, cells) for name, cells in frame.columns.items()]
    return nodes.any_of(list(dict.fromkeys(map(nodes.all_of, zip(*columns, strict=True)))))


def _tests(name: str, cells: Vector) -> list[Expression]:
    """For each row, that the column has its cell. A computed number is compared as it is shown."""
    subject: Expression = Name(name)
    if isinstance(cells, Stored) and cells.type == "entity":
        constants = [
            Constant(None if id is None else str(id), "entity") for id in python_values(cells.field(0))
        ]
    elif isinstance(cells, Stored) and cells.type == "number" and not may_have_strays(cells):
        constants = [number(code) if code == code else nodes.EMPTY for code in cells.numbers().tolist()]
    else:
        spelt, subject = cells.spelt(), call("text", subject)
        constants = [Constant(spelt.texts[place] if place >= 0 else None) for place in spelt.places.tolist()]
    return [
        call("is_empty", subject) if each.value is None else call("=", subject, each) for each in constants
    ]

"""The nodes that pass a test against constants. Values are numbered in order, so none has to be read."""

import math
from collections.abc import Sequence

import numpy as np

from gqbe.results import ValueType
from gqbe_common.kernels.arrays import Flags, Int32s, int32s
from query_server.algebra.nodes import Call, Constant, Expression, number
from query_server.execute.functions import date_code
from query_server.execute.labels import Labels
from query_server.execute.vectors import ENTITY
from query_server.resolve.literals import to_moment

Bounds = Sequence[int]
"""A set of nodes: those from the first bound up to the second, from the third up to the fourth, and so on."""

_MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def as_test(call: Call) -> tuple[Expression, str, Sequence[Constant]] | None:
    """What is tested, how, and against what; if the call compares something with constants."""
    if call.function not in _MIRRORED and call.function not in ("in", "below"):
        return None
    function, (subject, *rest) = call.function, call.arguments
    if function in _MIRRORED and type(subject) is Constant:
        function, subject, rest = _MIRRORED[function], rest[0], [subject]
    constants = [each for each in rest if type(each) is Constant and each.value is not None]
    return (subject, function, constants) if len(constants) == len(rest) else None


def code_of(constant: Constant) -> float:
    return date_code(constant.value) if isinstance(constant.value, str) else float(constant.value or 0)


def constant_of(type: ValueType, code: float) -> Constant:
    if type == "date":
        return Constant(to_moment(code).isoformat(" ").removesuffix(" 00:00:00"), "date")
    return Constant(bool(code), "boolean") if type == "boolean" else number(code)


def passing(labels: Labels, label: int, function: str, constants: Sequence[Constant]) -> Bounds | None:
    """Among a label's values or the entities. For `<>`, those that fail. None for an order among texts."""
    is_equality = function in ("=", "<>", "in")
    if function == "below":
        return _bounds(_descendants(labels, *constants))
    if label == ENTITY:
        return _bounds(labels.find_entities([str(each.value) for each in constants]))
    if constants[0].type == "text":
        texts = [str(each.value) for each in constants]
        return _bounds(labels.find_texts(label, texts)) if is_equality else None
    codes = sorted(set(map(code_of, constants)))
    located = labels.locate(label, [end for code in codes for end in (code, math.nextafter(code, math.inf))])
    if is_equality:
        return located
    bound = located[function in ("<=", ">")]
    if function[0] == "<":
        return labels.info.value_starts.item(label), bound
    return bound, labels.info.typed_ends.item(label)


def holds(bounds: Bounds, nodes: Int32s) -> Flags:
    if len(bounds) == 2:
        return (nodes >= bounds[0]) & (nodes < bounds[1])
    return (int32s(bounds).searchsorted(nodes, "right") & 1).astype(np.bool_)


def _bounds(nodes: Sequence[int]) -> Bounds:
    return [end for node in sorted(set(nodes)) for end in (node, node + 1)]


def _descendants(labels: Labels, top: Constant, label: Constant, leads_down: Constant) -> list[int]:
    step = 2 * labels.catalog.label(str(label.value)) + (not leads_down.value)
    level = {node for node in labels.find_entities([str(top.value)]) if node < labels.info.entity_count}
    found = set(level)
    while level:
        level = set(labels.neighbours(int32s(list(level)), step)[1].tolist()) - found
        found |= level
        labels.allow(len(found), 8)
    return list(found)

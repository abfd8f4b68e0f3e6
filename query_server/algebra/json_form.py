"""A query as JSON that a person can read and edit. `docs/queries.md` describes the form.

It follows from the declarations of the nodes. A node is an object whose first field names its kind, and a
relation is a list of operators that each take the rows of the one before.
"""

import json
from dataclasses import MISSING, fields
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from gqbe.errors import InvalidRequestError
from query_server.algebra import nodes
from query_server.algebra.nodes import Constant, Relation
from query_server.algebra.types import expect

FORMAT = "gqbe query 2"
MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 60

_RELATIONS = get_args(Relation)
_KINDS = {kind: kind.__name__.lower() for kind in nodes.NODES} | {nodes.OneRow: "one_row"}
_BY_KIND = {name: kind for kind, name in _KINDS.items()}
_PLAIN = (nodes.Order, nodes.Step, nodes.Total, nodes.Windowed)
"""Where one of these stands nothing else can, so it does not name its kind."""
_BARE = {str: "text", float: "number", bool: "boolean", NoneType: "text"}
_WORDS = {str: "a text", int: "a whole number", bool: "true or false"}


def write_query(query: Relation) -> str:
    """A line for each operator."""
    lines = [json.dumps(each, ensure_ascii=False) for each in _write_relation(query)]
    return f'{{"format": "{FORMAT}", "query": [\n  ' + ",\n  ".join(lines) + "\n]}\n"


def parse_document(text: str) -> Any:
    expect(len(text) <= MAX_CHARACTERS, f"it has more than {MAX_CHARACTERS:,} characters")
    try:
        document = json.loads(text)
        json.dumps(document, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise InvalidRequestError(f"The query is not JSON: {error}.") from None
    expect(isinstance(document, dict), "it is not an object")
    return document


def read_query(document: dict[str, Any]) -> Relation:
    """Its shape is checked here, and its names and types by `types.columns_of`."""
    expect(document.get("format", FORMAT) == FORMAT, f'its format is not "{FORMAT}". Upgrade gqbe')
    expect(document.keys() <= {"format", "query"}, 'it has other fields than "format" and "query"')
    return _read_relation(document.get("query"), 0)


@cache
def _fields(kind: type) -> list[tuple[str, Any, Any]]:
    """The name, the type and the default of each field but the input."""
    hints = get_type_hints(kind)
    return [(each.name, hints[each.name], each.default) for each in fields(kind) if each.name != "input"]


def _write_relation(relation: Any) -> list[Any]:
    before = _write_relation(relation.input) if hasattr(relation, "input") else []
    return [*before, _write_node(relation)]


def _write_node(node: Any) -> Any:
    kind: Any = type(node)
    if kind is Constant and _BARE[type(node.value)] == node.type:
        return int(node.value) if node.type == "number" and node.value.is_integer() else node.value
    if kind is nodes.Call:
        return [node.function, *map(_write, node.arguments)]
    written: dict[str, Any] = {}
    for name, _, default in _fields(kind):
        if (value := getattr(node, name)) != default or not (written or kind in _PLAIN):
            written[name if written or kind in _PLAIN else _KINDS[kind]] = (
                # A bare null would say that the field is not given.
                {"constant": None} if default is None and value == nodes.EMPTY else _write(value)
            )
    return written or {_KINDS[kind]: True}


def _write(value: Any) -> Any:
    kind = type(value)
    if kind is tuple:
        is_named = bool(value) and type(value[0]) is tuple
        return {name: _write(each) for name, each in value} if is_named else list(map(_write, value))
    if kind in _RELATIONS:
        return _write_relation(value)
    return _write_node(value) if kind in _KINDS else value


def _read_relation(operators: Any, depth: int) -> Relation:
    expect(isinstance(operators, list) and operators, "a query is not a list of operators")
    relation: Any = None
    for level, operator in enumerate(operators, depth + 1):
        kind = _kind_of(operator, [each for each in _RELATIONS if each is not nodes.Rank])
        takes_input = "input" in kind.__match_args__
        place = "first" if takes_input else "after another operator"
        expect(takes_input == (relation is not None), f'"{_KINDS[kind]}" stands {place}')
        relation = _read_node(kind, operator, level, [relation] * takes_input)
    read: Relation = relation
    return read


def _kind_of(written: Any, allowed: Any) -> Any:
    kinds = (
        [_BY_KIND[name] for name in written if _BY_KIND.get(name) in allowed] if type(written) is dict else []
    )
    expect(kinds, f"{json.dumps(written):.80} is none of: {', '.join(_KINDS[each] for each in allowed)}")
    return kinds[0]


def _read_node(kind: Any, written: Any, depth: int, given: list[Any]) -> Any:
    expect(depth <= MAX_DEPTH, f"it is nested more than {MAX_DEPTH} deep")
    expect(isinstance(written, dict), f"{json.dumps(written):.80} is no {_KINDS[kind]}")
    own = _fields(kind)
    names = [name for name, _, _ in own]
    if kind not in _PLAIN:
        names[:1] = [_KINDS[kind]]
    for name in written:
        expect(
            name in names, f"a {_KINDS[kind]} has the field {name!r:.40}. Its fields are: {', '.join(names)}"
        )
    for name, (_, hint, default) in zip(names, own, strict=False):
        expect(name in written or default is not MISSING, f'a {_KINDS[kind]} lacks "{name}"')
        given.append(_read(hint, written[name], name, depth + 1) if name in written else default)
    return kind(*given)


def _read(hint: Any, written: Any, name: str, depth: int) -> Any:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Literal:
        expect(written in parts, f'"{name}" is not one of: {", ".join(parts)}')
    elif origin is tuple and get_origin(parts[0]) is tuple:
        expect(isinstance(written, dict) or written == [], f'"{name}" is not an object of named columns')
        return tuple((key, _read(get_args(parts[0])[1], written[key], key, depth)) for key in written)
    elif origin is tuple:
        expect(isinstance(written, list), f'"{name}" is not a list')
        return tuple(_read(parts[0], each, name, depth) for each in written)
    elif origin in (Union, UnionType):
        if written is None and NoneType in parts:
            return None
        if nodes.Match in parts:
            return _read_relation(written, depth)
        if nodes.Call in parts:
            return _read_expression(written, depth)
        return _read_bare(written) if float in parts else _read(parts[0], written, name, depth)
    elif hint in _PLAIN:
        return _read_node(hint, written, depth, [])
    else:
        expect(type(written) is hint, f'"{name:.40}" is not {_WORDS[hint]}')
        expect(hint is not int or abs(written) < 1 << 31, f'"{name}" is far out of range')
    return written


def _read_expression(written: Any, depth: int) -> Any:
    expect(depth <= MAX_DEPTH, f"it is nested more than {MAX_DEPTH} deep")
    if isinstance(written, list):
        expect(written and isinstance(written[0], str), 'a call is not like ["+", 1, 2]')
        return nodes.Call(written[0], tuple(_read_expression(each, depth + 1) for each in written[1:]))
    if isinstance(written, dict):
        allowed = [each for each in get_args(nodes.Expression) if each is not nodes.Call]
        return _read_node(_kind_of(written, allowed), written, depth, [])
    value = _read_bare(written)
    return Constant(value, _BARE[type(value)])  # type: ignore[arg-type]


def _read_bare(written: Any) -> str | float | bool | None:
    expect(not isinstance(written, list | dict), "a constant is a list or an object")
    if type(written) in (int, float):
        expect(abs(written) < 10**308, "a number is far out of range")
        return float(written)
    bare: str | bool | None = written
    return bare

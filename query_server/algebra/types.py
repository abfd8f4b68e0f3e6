"""The types of a query's columns and expressions. Working them out also checks the query."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple, TypeVar

from gqbe.errors import InvalidRequestError
from gqbe.results import ValueType
from gqbe_common.graph import Kind
from query_server.algebra import nodes
from query_server.algebra.functions import DATE_FIELDS, FUNCTIONS, UNITS
from query_server.algebra.nodes import Constant, Expression, Relation
from query_server.schema.catalog import Catalog

Entry = TypeVar("Entry")


class Type(NamedTuple):
    kind: ValueType | None
    """None for a constant empty cell, which fits any type."""
    origin: str = ""
    """The type that the entities have, or the id of the label that the values are of. Empty if unknown."""


Scope = Mapping[str, Type]
TEXT, NUMBER, BOOLEAN = Type("text"), Type("number"), Type("boolean")


def expect(holds: object, fault: str) -> None:
    if not holds:
        raise InvalidRequestError(f"The query is not valid: {fault}.")


def columns_of(catalog: Catalog, relation: Relation, outer: Scope) -> dict[str, Type]:
    """A relation's columns, in order. `outer` has those of the rows that enclose it."""
    match relation:
        case nodes.Match():
            return _match_columns(catalog, relation, outer)
        case nodes.OneRow():
            return {}
        case nodes.Join(left, right, on):
            columns = _named(
                [*columns_of(catalog, left, outer).items(), *columns_of(catalog, right, outer).items()]
            )
            _check_condition(catalog, {**outer, **columns}, on)
            return columns
        case nodes.Combine(_, left, right):
            ours, theirs = columns_of(catalog, left, outer), columns_of(catalog, right, outer)
            expect(len(ours) == len(theirs), "the two sides of a union or the like differ in their columns")
            return dict(
                zip(ours, map(common_type, zip(ours.values(), theirs.values(), strict=True)), strict=True)
            )
        case nodes.Rank():
            raise InvalidRequestError("The query is not valid: a ranking cannot be a part of another query.")
    columns = columns_of(catalog, relation.input, outer)
    scope = {**outer, **columns}
    match relation:
        case nodes.Filter(_, condition):
            _check_condition(catalog, scope, condition)
        case nodes.Project(_, shown):
            expect(shown, "a project has no columns")
            return _named((name, type_of(catalog, each, scope)) for name, each in shown)
        case nodes.Aggregate(_, keys, totals):
            expect(keys or totals, "an aggregate has no keys and no totals")
            grouped = [(name, type_of(catalog, each, scope)) for name, each in keys]
            return _named([*grouped, *((name, total_type(catalog, each, scope)) for name, each in totals)])
        case nodes.Window(_, added):
            return _named(
                [*columns.items(), *((name, total_type(catalog, each, scope)) for name, each in added)]
            )
        case nodes.Sort(_, order):
            expect([type_of(catalog, each.by, scope) for each in order], "a sort has no order")
        case nodes.Limit(_, count, offset):
            expect(count >= 0 and offset >= 0, "a limit is negative")
    return columns


def type_of(catalog: Catalog, expression: Expression, scope: Scope) -> Type:
    match expression:
        case nodes.Name(name):
            return _look_up(scope, name)
        case nodes.Constant():
            return _constant_type(expression)
        case nodes.Attribute(label, of):
            expect(_look_up(scope, of).kind == "entity", f"{of!r:.60} is no entity, so it has no {label:.60}")
            column = catalog.column(label)
            return Type(column.type, column.id)
        case nodes.Call():
            return _call_type(catalog, expression, scope)
    columns = columns_of(catalog, expression.query, scope)
    if isinstance(expression, nodes.Exists):
        return BOOLEAN
    expect(len(columns) == 1, "a subquery that stands for a value does not have exactly one column")
    if isinstance(expression, nodes.Scalar):
        return next(iter(columns.values()))
    common_type([type_of(catalog, expression.value, scope), *columns.values()])
    return BOOLEAN


def total_type(catalog: Catalog, total: nodes.Total | nodes.Windowed, scope: Scope) -> Type:
    function = total.function
    for each in (*(each.by for each in total.order), *getattr(total, "within", ())):
        type_of(catalog, each, scope)
    if isinstance(total, nodes.Total):
        _check_condition(catalog, scope, total.where)
        expect(total.of or not total.distinct, "a count of different cells does not say of what")
    else:
        expect((total.back or 0) >= 0 or function == "previous", "a running total reaches ahead")
    if total.of is None:
        expect(
            function in ("count", "row_number", "rank", "dense_rank"), f"a {function} does not say of what"
        )
        return NUMBER
    given = type_of(catalog, total.of, scope)
    if function in ("sum", "mean", "median"):
        expect(given.kind in ("number", None), f"a {function} is taken of {_described(given)}")
    expect(given.kind != "entity" or function not in ("least", "greatest"), f"entities have no {function}")
    if function in ("least", "greatest", "first", "only", "previous"):
        return given
    return TEXT if function == "joined" else NUMBER


def common_type(types: Iterable[Type]) -> Type:
    known = list(dict.fromkeys(each for each in types if each.kind))
    for other in known[1:]:
        expect(other.kind == known[0].kind, f"{_described(known[0])} stands beside {_described(other)}")
    return Type(None) if not known else known[0] if len(known) == 1 else Type(known[0].kind)


def _match_columns(catalog: Catalog, match: nodes.Match, outer: Scope) -> dict[str, Type]:
    info = catalog.info
    if match.type:
        catalog.type_node(match.type)
    start = _look_up(outer, match.start) if match.related else Type("entity", match.type)
    expect(start.kind == "entity", f"a match starts at {match.start!r:.60}, which is no entity")
    columns = {match.start: start}
    for each in match.steps:
        source, target, backwards = each.source, each.target, each.backwards
        label = catalog.label(each.label, each.kind)
        step, id = 2 * label + backwards, info.label_ids[label]
        is_value = info.kind_of(label) >= Kind.TYPE
        given = _look_up(columns, source)
        expect(
            given.origin == id if is_value and backwards else given.kind == "entity",
            f"{info.label_names[label]} cannot lead on from {source!r:.60}",
        )
        expect(target not in columns, f"two columns are called {target!r:.60}")
        if not is_value or backwards:
            columns[target] = Type("entity", info.step_types[step ^ 1])
        else:
            columns[target] = Type(catalog.value_type(label), id)
    if match.related:
        del columns[match.start]
    return columns


def _call_type(catalog: Catalog, call: nodes.Call, scope: Scope) -> Type:
    name, arguments = call.function, call.arguments
    expect(name in FUNCTIONS, f"there is no function {name!r:.60}")
    wanted, result, repeats, constants = FUNCTIONS[name]
    extra = len(arguments) - len(wanted)
    expect(extra == 0 or (repeats and extra > 0), f"{name} takes {len(wanted)} arguments")
    alike = []
    for kind, argument in zip(wanted + wanted[-1:] * extra, arguments, strict=True):
        given = type_of(catalog, argument, scope)
        if kind == "alike":
            alike.append(given)
        else:
            expect(kind == "any" or given.kind in (kind, None), f"{name} is given {_described(given)}")
    if constants:
        _check_constants(catalog, name, arguments[-constants:])
    common = common_type(alike)
    expect(common.kind != "entity" or name[0] not in "<>" or name == "<>", "entities have no order")
    return common if result == "alike" or result == "any" else Type(result)


def _check_constants(catalog: Catalog, function: str, arguments: tuple[Expression, ...]) -> None:
    values = [each.value for each in arguments if isinstance(each, Constant) and each.value is not None]
    expect(len(values) == len(arguments), f"the last arguments of {function} are not constants")
    if function == "start_of":
        expect(values[0] in UNITS, f"start_of takes one of: {', '.join(UNITS)}")
    elif function == "format_date":
        fields = [part[:1] for part in str(values[0]).split("%")[1:]]
        known = ", ".join(f"%{each}" for each in DATE_FIELDS)
        expect(all(each and each in DATE_FIELDS for each in fields), f"format_date knows only {known}")
    elif function == "below":
        expect(catalog.info.kind_of(catalog.label(str(values[1]))) < Kind.TYPE, "below is given no relation")


def _constant_type(constant: Constant) -> Type:
    value, kind = constant.value, constant.type
    if value is None:
        return Type(None)
    wanted = {"number": float, "boolean": bool}.get(kind, str)
    expect(type(value) is wanted, f"{value!r:.60} is no {kind}")
    if kind == "date":
        try:
            expect(not datetime.fromisoformat(str(value)).tzinfo, f"{value!r:.60} has a time zone")
        except ValueError:
            expect(False, f"{value!r:.60} is no date such as 2021-03-04")
    return Type(kind)


def _check_condition(catalog: Catalog, scope: Scope, condition: Expression | None) -> None:
    if condition is not None:
        given = type_of(catalog, condition, scope)
        expect(given.kind in ("boolean", None), f"{_described(given)} stands where a condition should")


def _look_up(scope: Scope, name: str) -> Type:
    if name not in scope:
        expect(False, f"there is no column {name!r:.60}. There are: {', '.join(scope):.200}")
    return scope[name]


def _named(entries: Iterable[tuple[str, Entry]]) -> dict[str, Entry]:
    named: dict[str, Entry] = {}
    for name, entry in entries:
        expect(name not in named, f"two columns are called {name!r:.60}")
        named[name] = entry
    return named


def _described(given: Type) -> str:
    return f"{'an' if given.kind == 'entity' else 'a'} {given.kind}" + f" ({given.origin})" * bool(
        given.origin
    )

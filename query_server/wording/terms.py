"""Expressions whose names have been looked up, and the idioms among them that English has words for."""

from calendar import month_name
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from gqbe.results import ValueType
from query_server.algebra.functions import FUNCTIONS
from query_server.algebra.nodes import TRUE, Constant, number
from query_server.language.english import words
from query_server.wording.vocabulary import Field, Role

FLIPPED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPPOSITE = {"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_PERIODS = {"%Y": "year", "%Y-%m": "month", "%Y-%m-%d": "day"}
_PARTS = {"%m": "month", "%d": "day", "%H": "hour", "%M": "minute"}
_ZERO, _ONE, _HUNDRED = number(0), number(1), number(100)


class Variable:
    """An entity, a value, or a row of an earlier result."""

    __slots__ = ("attributes", "field", "noun", "owner")

    def __init__(self, noun: str, owner: "Variable | None" = None, field: Field | None = None) -> None:
        self.noun, self.owner, self.field = noun, owner, field
        self.attributes: dict[str, Variable] = {}


class Hop(NamedTuple):
    source: Variable
    role: Role
    target: Variable


class Formula(NamedTuple):
    """A call of a function, or one of the idioms "between", "during", "share" and "percentage"."""

    function: str
    arguments: "tuple[Term, ...]"


class Ordering(NamedTuple):
    by: "Term"
    descending: bool
    empty_first: bool


class Figure(NamedTuple):
    """A total over a group or, where `within` is set, over a window."""

    function: str
    of: "Term | None"
    distinct: bool = False
    where: "Term | None" = None
    order: tuple[Ordering, ...] = ()
    within: "tuple[Term, ...] | None" = None
    back: int | None = None


class Subquery(NamedTuple):
    outline: "Outline"
    is_exists: bool = False


Term = Variable | Constant | Formula | Figure | Subquery


@dataclass(slots=True, eq=False)
class Outline:
    """As many operators as one sentence can hold, with the order of their parts fixed as in SQL."""

    variables: list[Variable] = field(default_factory=list)
    hops: dict[Variable, list[Hop]] = field(default_factory=dict)
    """Each both ways."""
    outer: Variable | None = None
    """The variable of an enclosing outline that hops lead on from."""
    optional: dict[Variable, Hop] = field(default_factory=dict)
    others: dict[Variable, Variable] = field(default_factory=dict)
    """Each differs from the one that it is called after."""
    sources: "dict[Variable, Outline | Combination]" = field(default_factory=dict)
    """The earlier results whose rows are among its variables."""
    conditions: list[Term] = field(default_factory=list)
    keys: list[Term] | None = None
    has_windows: bool = False
    later_conditions: list[Term] = field(default_factory=list)
    """Those after the totals."""
    columns: dict[str, Term] = field(default_factory=dict)
    is_distinct: bool = False
    order: tuple[Ordering, ...] = ()
    limit: int | None = None
    offset: int = 0
    remarks: list[str] = field(default_factory=list)


class Combination(NamedTuple):
    operator: str
    left: "Outline"
    right: "Outline"


def value_called(title: str, kind: ValueType | None, row: Variable | None = None) -> Variable:
    """A column that is known only by its title."""
    return Variable(words(title), row, Field("", title, words(title), kind))


def parts(term: Term | None) -> Iterator[Variable | Figure]:
    """The variables and totals in a term, the first mentioned first. A subquery's totals are its own."""
    if type(term) is Variable:
        yield term
    elif type(term) is Formula:
        for argument in term.arguments:
            yield from parts(argument)
    elif type(term) is Figure:
        yield term
        for each in (term.of, term.where, *(term.within or ()), *(each.by for each in term.order)):
            yield from parts(each)
    elif type(term) is Subquery:
        inner = term.outline
        for each in (inner.outer, *inner.conditions, *inner.later_conditions, *inner.columns.values()):
            yield from (part for part in parts(each) if type(part) is Variable)


def kind_of(term: Term | None) -> ValueType | None:
    if type(term) is Variable:
        return term.field.type if term.field else "entity"
    if type(term) is Constant:
        return term.type
    if type(term) is Figure:
        keeps_kind = term.function in ("least", "greatest", "first", "previous")
        return kind_of(term.of) if keeps_kind else "text" if term.function == "joined" else "number"
    if type(term) is Subquery:
        return "boolean" if term.is_exists else kind_of(next(iter(term.outline.columns.values())))
    if type(term) is not Formula:
        return None
    if term.function not in FUNCTIONS:
        return "number" if term.function in ("share", "percentage") else "boolean"
    result = FUNCTIONS[term.function].result
    return kind_of(term.arguments[1]) if result == "alike" or result == "any" else result


def formula(function: str, arguments: tuple[Term, ...]) -> Term:
    """A call, as the idiom that it is."""
    if not arguments:
        return Formula(function, arguments)
    first, last = arguments[0], arguments[-1]
    inner = first.function if type(first) is Formula else ""
    if function in FLIPPED:
        if type(first) is Constant and type(last) is not Constant:
            return formula(FLIPPED[function], (last, first))
        if type(last) is Constant and function in ("=", "<>") and (idiom := _equal_to(first, last)):
            return idiom if function == "=" else formula("not", (idiom,))
    elif function == "not" and type(first) is Formula and (inner == "not" or inner in _OPPOSITE):
        return first.arguments[0] if inner == "not" else Formula(_OPPOSITE[inner], first.arguments)
    elif function == "and":
        joined = with_ranges(list(arguments))
        return joined[0] if len(joined) == 1 else Formula(function, tuple(joined))
    elif function == "or" and (listed := _as_list(arguments)):
        return listed
    elif function == "coalesce" and arguments[1:] == (_ZERO,) and type(first) in (Figure, Subquery):
        return first
    elif function == "format_date" and type(last) is Constant:
        if last.value in _PERIODS:
            return Formula("start_of", (first, Constant(_PERIODS[str(last.value)])))
        if last.value in _PARTS:
            return Formula(_PARTS[str(last.value)], (first,))
    elif function == "number" and (inner == "start_of" or kind_of(first) == "number"):
        return first
    elif function == "*" and (first in (_ONE, _HUNDRED) or last in (_ONE, _HUNDRED)):
        factor, other = (first, last) if first in (_ONE, _HUNDRED) else (last, first)
        if factor == _ONE:
            return other
        is_share = type(other) is Formula and other.function == "share"
        return Formula("percentage", other.arguments) if is_share else Formula("*", (other, factor))  # type: ignore[union-attr]
    elif function == "/":
        is_scaled = type(first) is Formula and inner == "*" and first.arguments[1] == _HUNDRED
        part = first.arguments[0] if type(first) is Formula and is_scaled else first
        if _is_part_of(part, last):
            return Formula("percentage" if is_scaled else "share", (part, last))
    return Formula(function, arguments)


def total(figure: Figure) -> Term:
    """A total, as the idiom that it is. A sum of ones and zeros is a count."""
    function, of = figure.function, figure.of
    if of is not None and (function == "only" or (function == "first" and not figure.order)):
        return of
    if type(of) is not Formula or figure.where:
        return figure
    if of.function == "number" and kind_of(of.arguments[0]) == "boolean":
        of = Formula("if", (of.arguments[0], _ONE, _ZERO))
    if of.function != "if":
        return figure
    where, value, otherwise = of.arguments
    is_zero = otherwise == _ZERO and not figure.distinct
    if function == "mean" and is_zero and value in (_ONE, _HUNDRED):
        whole = figure._replace(function="count", of=None)
        return Formula("share" if value == _ONE else "percentage", (whole._replace(where=where), whole))
    if not (type(otherwise) is Constant and otherwise.value is None) and not (is_zero and function == "sum"):
        return figure
    if (function == "sum" and value == _ONE) or (function == "count" and type(value) is Constant):
        return figure._replace(function="count", of=None, where=where)
    return figure._replace(of=value, where=where)


def with_ranges(conditions: list[Term]) -> list[Term]:
    """Joins each lower bound with an upper bound on the same term."""
    if len(conditions) < 2:
        return conditions
    lows: dict[Term, int] = {}
    joined: list[Term] = []
    for condition in conditions:
        if type(condition) is Formula and condition.function in (">=", "<", "<="):
            term, bound = condition.arguments
            if condition.function == ">=":
                lows[term] = len(joined)
            elif term in lows:
                low = joined[lows[term]].arguments[1]  # type: ignore[union-attr]
                if condition.function == "<=":
                    joined[lows.pop(term)] = Formula("between", (term, low, bound))
                    continue
                if period := _period_between(low, bound):
                    joined[lows.pop(term)] = Formula("during", (term, Constant(period)))
                    continue
        joined.append(condition)
    return joined


def _equal_to(term: Term, constant: Constant) -> Term | None:
    value = constant.value
    if type(term) is not Formula or value is None:
        return None
    if constant == TRUE:
        return term
    if term.function == "year" and type(value) is float:
        return Formula("during", (term.arguments[0], Constant(f"in {value:g}")))
    if term.function == "start_of":
        date, unit = term.arguments
        text = f"{value:g}" if type(value) is float else str(value)
        length = {"year": 4, "month": 7, "day": 10}.get(str(unit.value))  # type: ignore[union-attr]
        if length and "01-01 00:00:00"[length - 4 :].startswith(text[length + 1 :].replace("T", " ")):
            return Formula("during", (date, Constant(f"{'on' if length == 10 else 'in'} {text[:length]}")))
    return None


def _as_list(choices: tuple[Term, ...]) -> Formula | None:
    """Equalities of one term, as one test of it."""
    equal = [each.arguments for each in choices if type(each) is Formula and each.function in ("=", "in")]
    if len(equal) < len(choices) or any(each[0] != equal[0][0] for each in equal):
        return None
    return Formula("in", (equal[0][0], *(value for each in equal for value in each[1:])))


def _is_part_of(part: Term, whole: Term) -> bool:
    if type(whole) is not Figure or whole.function not in ("count", "sum"):
        return False
    if whole.within is not None:
        return whole.of == part and not whole.order
    if type(part) is not Figure or part.where is None:
        return False
    # A count of rows and a count of their keys are the same.
    of = whole.of
    is_key = type(of) is Variable and not whole.distinct and not (of.field and of.field.is_lacked)
    return part._replace(where=None) in (whole, whole._replace(of=None) if is_key else whole)


def _period_between(low: Term, high: Term) -> str:
    """Such as "in 2019", for the dates from one up to but without another."""
    if type(low) is not Constant or type(high) is not Constant or not low.type == high.type == "date":
        return ""
    texts = [str(each.value) for each in (low, high)]
    if any(text[10:].strip("T :0") for text in texts) or None in (low.value, high.value):
        return ""
    first, last = date.fromisoformat(texts[0][:10]), date.fromisoformat(texts[1][:10])
    if last <= first:
        return ""
    is_monthly, last = first.day == last.day == 1, last - timedelta(1)
    if is_monthly and (first.month, last.month) == (1, 12):
        return f"in {first.year}" + f" to {last.year}" * (last.year > first.year)
    if is_monthly and (first.year, first.month) == (last.year, last.month):
        return f"in {month_name[first.month]} {first.year}"
    return f"on {first}" if first == last else f"from {first} to {last}"

"""Arithmetic on the cells of one row: products, ratios, differences, and the time between two dates."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Floats
from query_server.algebra.nodes import Expression, call, number
from query_server.execute.vectors import Picks
from query_server.infer.report import costs
from query_server.infer.report.alignment import Sample
from query_server.infer.report.draft import Draft
from query_server.infer.report.terms import Term, made_of
from query_server.infer.report.view import View
from query_server.resolve.literals import DAY

_MOST_OPERANDS = {1: 14, 2: 14, 3: 7, 4: 5}
_MOST_CELLS = 1 << 21
_MOST_ROWS_FOR_RARE_FORMULAS = 30_000
_LEAST_SURPRISE_FOR_A_FACTOR = 12.0


class _Symbol(NamedTuple):
    """Stands in for an array, so that the lambda that works a formula out also writes it down."""

    expression: Expression

    def _apply(self, function: str, *operands: "_Symbol | float") -> "_Symbol":
        arguments = [each.expression if isinstance(each, _Symbol) else number(each) for each in operands]
        return _Symbol(call(function, *arguments))

    def __add__(self, other: Any) -> Any:
        return self._apply("+", self, other)

    def __radd__(self, other: Any) -> Any:
        return self._apply("+", other, self)

    def __sub__(self, other: Any) -> Any:
        return self._apply("-", self, other)

    def __rsub__(self, other: Any) -> Any:
        return self._apply("-", other, self)

    def __mul__(self, other: Any) -> Any:
        return self._apply("*", self, other)

    def __truediv__(self, other: Any) -> Any:
        return self._apply("/", self, other)


class _Form(NamedTuple):
    title: str
    """With a pair of braces for each operand."""
    work_out: Callable[..., Any]
    cost: float = costs.RARE_FORMULA
    commutes: bool = False
    """Its first two operands may swap."""


_FORMS = (
    _Form("{} * {}", lambda a, b: a * b, costs.FORMULA - 1, commutes=True),
    _Form("{} - {}", lambda a, b: a - b, costs.FORMULA),
    _Form("{} + {}", lambda a, b: a + b, costs.FORMULA, commutes=True),
    _Form("{} / {}", lambda a, b: a / b, costs.FORMULA),
    _Form("{} * (1 - {})", lambda a, b: a * (1 - b), costs.FORMULA),
    _Form("{} * {} * (1 - {})", lambda a, b, c: a * b * (1 - c), costs.FORMULA, commutes=True),
    _Form("{} * (1 + {})", lambda a, b: a * (1 + b)),
    _Form("{} in percent of {}", lambda a, b: a * 100 / b),
    _Form("{} above {}", lambda a, b: (a - b) / b),
    _Form("margin of {} over {}", lambda a, b: (a - b) / a),
    _Form("({} - {}) * {}", lambda a, b, c: (a - b) * c),
    _Form("{} * {} * {}", lambda a, b, c: a * b * c, commutes=True),
    _Form("{} * {} - {}", lambda a, b, c: a * b - c, commutes=True),
    _Form("{} * {} + {}", lambda a, b, c: a * b + c, commutes=True),
    _Form("{} + {} + {}", lambda a, b, c: a + b + c, commutes=True),
    _Form("{} * {} * (1 - {} / 100)", lambda a, b, c: a * b * (1 - c / 100), commutes=True),
    _Form("{} * (1 - {}) * (1 + {})", lambda a, b, c: a * (1 - b) * (1 + c)),
)
_PRODUCTS = (_FORMS[0], _FORMS[4], _FORMS[5])
"""What an amount of money most often is."""
_UNITS = {"days": 1, "hours": 24, "minutes": 24 * 60, "seconds": DAY}


class Formulas(NamedTuple):
    """Some terms that are not made until they fit."""

    numbers: Floats
    """For each, a number for each row."""
    term: Callable[[int], Term]


def formulas(terms: Sequence[Term], codes: Floats, forms: Sequence[_Form] = _FORMS) -> Iterator[Formulas]:
    """Over the numbers and the dates among some terms, whose codes are given for some rows."""
    numbers = [place for place, term in enumerate(terms) if term.type == "number"]
    at_once = max(1, _MOST_CELLS // max(1, codes.shape[1]))
    for form in forms:
        if form.cost >= costs.RARE_FORMULA and codes.shape[1] > _MOST_ROWS_FOR_RARE_FORMULAS:
            break
        arity = form.title.count("{}")
        choices = itertools.permutations(numbers[: _MOST_OPERANDS[arity]], arity)
        operands = np.array([each for each in choices if not form.commutes or each[0] < each[1]])
        for start in range(0, len(operands), at_once):
            yield _apply(form, terms, codes, operands[start : start + at_once])
    dates = [place for place, term in enumerate(terms) if term.type == "date"]
    if forms is _FORMS and (pairs := list(itertools.permutations(dates[:5], 2))):
        for unit in _UNITS:
            yield _between(unit, terms, codes, pairs)


def operands(terms: Sequence[Term]) -> list[Term]:
    return [term for term in terms if term.is_amount or (term.type == "date" and not term.date_part)]


def products(terms: Sequence[Term], view: View, rows: Picks, most: int = 5) -> list[Term]:
    """Of the first few amounts. Only one that lies between 0 and 1 in some of the rows is a discount."""
    if len(factors := operands(terms)[:most]) < 2:
        return []
    codes = view.matrix(factors, rows[:50])
    shares = [
        term.title
        for term, own in zip(factors, codes, strict=True)
        if np.nanmin(own, initial=0) >= 0 and np.nanmax(own, initial=0) <= 1
    ]
    found = [each.term(i) for each in formulas(factors, codes, _PRODUCTS) for i in range(len(each.numbers))]
    return [
        term
        for term in found
        if "(" not in term.title or any(term.title.endswith(f"- {each})") for each in shares)
    ]


def arithmetic(draft: Draft, sample: Sample) -> Iterator[Term]:
    terms = operands(draft.terms("number", "date"))
    if not (sample.has_numbers and terms):
        return
    codes = draft.view.matrix(terms, sample.rows)
    for each in formulas(terms, codes):
        draft.view.bench.spend(12, each.numbers.size // 4)
        yield from map(each.term, sample.hits(each.numbers).tolist())
    yield from _scaled(terms, codes, sample)


def share(part: Term, whole: Term, scale: int) -> Term:
    """As a fraction or, with a scale of 100, in percent."""
    top = part.expression if scale == 1 else call("*", number(scale), part.expression)
    term = made_of(call("/", top, whole.expression), "number", f"share of {part.title}", 0.0, part, whole)
    term.parts = {**term.parts, ("share", scale): costs.SHARE + (scale > 1)}
    term.filters = part.filters
    return term


def _scaled(terms: Sequence[Term], codes: Floats, sample: Sample) -> Iterator[Term]:
    """A price with tax, or a total in thousands. The factor has at most three digits."""
    if sample.column.surprises[sample.given[1:]].sum() < _LEAST_SURPRISE_FOR_A_FACTOR:
        return
    spelling = sample.column.spellings("number")[0]
    wanted = np.append(spelling.codes, (0, 0))[spelling.ids[sample.owners[0]]]
    with np.errstate(all="ignore"):
        factors = np.array([float(f"{each:.3g}") for each in wanted / codes[:, 0]])
        hits = sample.hits(codes * factors[:, None])
    for term, factor in ((terms[each], factors.item(each)) for each in hits.tolist()):
        if term.type == "number" and factor != 1 and np.isfinite(factor):
            scaled = call("*", term.expression, number(factor))
            yield made_of(scaled, "number", f"{term.title} * {factor:g}", costs.RARE_FORMULA, term)


def _apply(form: _Form, terms: Sequence[Term], codes: Floats, choices: np.ndarray) -> Formulas:
    def term(choice: int) -> Term:
        chosen = [terms[each] for each in choices[choice].tolist()]
        formula = form.work_out(*(_Symbol(each.expression) for each in chosen))
        title = form.title.format(*(each.title for each in chosen))
        return _shared(made_of(formula.expression, "number", title, 0.0, *chosen), form.cost)

    with np.errstate(all="ignore"):
        numbers = form.work_out(*(codes[each] for each in choices.T))
    numbers[np.isinf(numbers)] = np.nan
    return Formulas(numbers, term)


def _between(unit: str, terms: Sequence[Term], codes: Floats, pairs: Sequence[tuple[int, ...]]) -> Formulas:
    def term(choice: int) -> Term:
        start, end = (terms[each] for each in pairs[choice])
        days = call("days_between", start.expression, end.expression)
        length = days if unit == "days" else call("*", days, number(_UNITS[unit]))
        title, cost = f"{unit} from {start.title} to {end.title}", costs.FORMULA - (unit == "days")
        return _shared(made_of(length, "number", title, 0.0, start, end), cost)

    starts, ends = np.array(pairs).T
    return Formulas((codes[ends] - codes[starts]) / (DAY / _UNITS[unit]), term)


def _shared(formula: Term, cost: float) -> Term:
    """The columns of a cross-tab pay for their formula once."""
    formula.parts = {**formula.parts, formula.expression: cost}
    return formula

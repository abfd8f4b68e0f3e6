"""SQL's arithmetic and its functions of numbers and texts, under the names that sqlglot gives them."""

import math
from collections.abc import Callable
from functools import reduce

from query_server.algebra.nodes import EMPTY, FALSE, TRUE, Call, Constant, Expression, any_of, call, number
from query_server.sql.comparisons import Comparisons
from query_server.sql.parsing import refuse
from query_server.sql.terms import (
    Term,
    all_whole,
    boolean_term,
    choice,
    filled,
    held,
    integer_term,
    merged,
    number_term,
    text_term,
)

Function = Callable[..., Term]
"""It takes the `Comparisons`, and then a term for each argument."""

_ALL = number(1 << 30)
"""More characters than any text has."""


def arithmetic(sign: str, sql: Comparisons, left: Term, right: Term) -> Term:
    left, right = sql.as_number(left), sql.as_number(right)
    whole, sides = all_whole(left, right), (left.value, right.value)
    if sign == "%" and sql.is_sqlite:
        sides = _truncated(left), _truncated(right)
    value: Expression = Call({"//": "/", "mod": "%"}.get(sign, sign), sides)
    if sign == "//" and sql.dialect == "mysql":
        return integer_term(call("truncate", value))
    if sign == "//" or (sign == "/" and sql.dialect in ("sqlite", "postgres")):
        if whole is None:
            refuse(
                "a division of numbers that may be integers or not", "Multiply the first by 1.0, or cast it"
            )
        value = choice(whole, call("truncate", value), value)
    elif sign == "/":
        whole = FALSE
    elif sign == "*" and number(1) in sides:
        value = sides[sides[0] == number(1)]
    return number_term(value, whole, "bigint" if "bigint" in (left.form, right.form) else "")


def negative(sql: Comparisons, term: Term) -> Term:
    term = sql.as_number(term)
    constant = term.constant
    return number_term(
        -constant if isinstance(constant, float) else call("-", number(0), term.value), term.whole
    )


def case(sql: Comparisons, conditions: list[Expression], results: list[Term]) -> Term:
    """The last result has no condition."""
    results = sql.unified(results)

    def chosen(tests: list[Expression], values: list[Expression]) -> Expression:
        """Many branches are halved, since a chain of them would be nested too deep."""
        if len(tests) > 8:
            half = len(tests) // 2
            first, second = chosen(tests[: half - 1], values[:half]), chosen(tests[half:], values[half:])
            return call("if", any_of(tests[:half]), first, second)
        return call("if", tests[0], values[0], chosen(tests[1:], values[1:])) if tests else values[0]

    whole = _shared_whole(sql, results)
    if whole is None and sql.is_sqlite and all(each.whole for each in results):
        whole = chosen(conditions, [each.whole or TRUE for each in results])
    return merged(results, chosen(conditions, [held(each).value for each in results]), whole)


def _shared_whole(sql: Comparisons, terms: list[Term]) -> Expression | None:
    """Only SQLite has a type for each cell. Elsewhere one fraction among them makes fractions of all."""
    wholes = [each.whole for each in terms if each.kind] or [TRUE]
    if not sql.is_sqlite:
        return all_whole(*terms)
    return wholes[0] if all(each == wholes[0] for each in wholes) else None


def _coalesce(sql: Comparisons, *terms: Term) -> Term:
    if len(terms) == 2 and terms[1].constant == "" and terms[0].loss:
        terms = _nullif(sql, *terms), terms[1]
    same = sql.unified(terms)
    whole = _shared_whole(sql, same)
    if whole is None and sql.is_sqlite and len(same) == 2 and same[0].whole and same[1].whole:
        whole = choice(sql.is_empty(same[0]), same[1].whole, same[0].whole)
    values = tuple([held(each).value for each in same])
    return merged(same, Call("coalesce", values) if len(values) > 1 else values[0], whole)


def _nullif(sql: Comparisons, term: Term, other: Term) -> Term:
    if other.constant == "" and (loss := held(term).loss) and not loss.is_padded:
        return term._replace(loss=None if not loss.cells.has_respellings else loss, affinity="")
    plain = filled(term)._replace(affinity="")
    return plain.at(call("if", sql.compare("=", plain, other._replace(affinity="")), EMPTY, plain.value))


def _extreme(sign: str) -> Function:
    def extreme(sql: Comparisons, *terms: Term) -> Term:
        def better(first: Term, second: Term) -> Term:
            first, second = sql.unified([first, second])
            beats = sql.compare(sign, first._replace(affinity=""), second._replace(affinity=""))
            if sql.is_lenient:
                return case(sql, [beats, call("not", beats)], [first, second, first.at(EMPTY)])
            return case(sql, [any_of([beats, sql.is_empty(second)])], [first, second])

        # In halves, since each step names both of its sides several times.
        if len(terms) == 1:
            return terms[0]
        return better(extreme(sql, *terms[: len(terms) // 2]), extreme(sql, *terms[len(terms) // 2 :]))

    return lambda sql, *terms: extreme(sql, *terms) if len(terms) <= 16 else refuse("an extreme of over 16")


def _truncated(term: Term) -> Expression:
    return term.value if term.whole == TRUE else call("truncate", term.value)


def whole_constant(term: Term, what: str) -> int:
    if (
        not isinstance(constant := term.constant, float)
        or not constant.is_integer()
        or abs(constant) >= 1 << 31
    ):
        refuse(f"{what} that is no plain whole number")
    return int(constant)


def _rounding(function: str) -> Function:
    def rounded(sql: Comparisons, term: Term) -> Term:
        keeps_type = term.storage != "text" and (function == "abs" or sql.dialect != "postgres")
        term = sql.as_number(term)
        return number_term(
            call(function, term.value), term.whole if keeps_type else FALSE, term.form * keeps_type
        )

    return rounded


def _round(sql: Comparisons, term: Term, decimals: Term | None = None) -> Term:
    places = whole_constant(decimals, "a number of decimals") if decimals else 0
    places = max(0, places) if sql.is_sqlite else places
    return number_term(call("round", sql.as_number(term).value, number(places)))


def _truncate(sql: Comparisons, term: Term, decimals: Term | None = None) -> Term:
    if decimals is None:
        return _rounding("truncate")(sql, term)
    scale = number(10.0 ** max(-15, min(15, whole_constant(decimals, "a number of decimals"))))
    # Rounding first takes off the noise of the product, which would make 0.28 of 0.29.
    scaled = call("round", call("*", sql.as_number(term).value, scale), number(7))
    return number_term(call("/", call("truncate", scaled), scale))


def _real(function: str) -> Function:
    return lambda sql, term: number_term(call(function, sql.as_number(term).value))


def _power(sql: Comparisons, base: Term, exponent: Term) -> Term:
    return number_term(call("power", sql.as_number(base).value, sql.as_number(exponent).value))


def _log(sql: Comparisons, first: Term, second: Term | None = None) -> Term:
    base, term = (first, second) if second else (integer_term(10), first)
    return number_term(call("/", *[call("ln", sql.as_number(each).value) for each in (term, base)]))


def _sign(sql: Comparisons, term: Term) -> Term:
    above, below = (call("number", call(sign, sql.as_number(term).value, number(0))) for sign in "><")
    return integer_term(call("-", above, below))


def _with_case(function: str) -> Function:
    def changed(sql: Comparisons, term: Term) -> Term:
        if isinstance(text := term.constant, str) and text.isascii():
            return text_term(getattr(text, function)())
        if not (loss := held(term).loss) or term.kind != "text":
            return text_term(call(function, sql.as_text(term)))
        padded = loss.cells.padded and [getattr(each, function)() for each in loss.cells.padded]
        changed = text_term(call(function, term.value))._replace(loss=loss._replace(has_collated_twins=False))
        return changed.with_cells(padded=padded, has_twins=loss.is_padded)

    return changed


def trim(sql: Comparisons, term: Term) -> Term:
    ignores = term.ignores if sql.dialect == "mysql" else ()
    if not held(term).loss:
        return text_term(call("trim", sql.as_text(term)))._replace(ignores=ignores)
    return term._replace(affinity="", ignores=ignores).with_cells(padded=[], has_twins=False)


def concat(sql: Comparisons, *terms: Term) -> Term:
    parts = [sql.as_text(each) for each in terms]
    flat = [p for each in parts for p in (each.arguments if _is_call(each, "concat") else (each,))]  # type: ignore[union-attr]
    if all(type(each) is Constant and each.value is not None for each in flat):
        return text_term("".join(str(each.value) for each in flat))  # type: ignore[union-attr]
    return text_term(call("concat", *flat) if len(flat) > 1 else flat[0])


def _is_call(expression: Expression, function: str) -> bool:
    return type(expression) is Call and expression.function == function


def _concat_all(sql: Comparisons, *terms: Term) -> Term:
    """Only MySQL's CONCAT is NULL when one of its parts is."""
    if sql.dialect == "mysql":
        return concat(sql, *terms)
    return concat(sql, *[_or_nothing(sql, each) if each.constant is None else each for each in terms])


def _or_nothing(sql: Comparisons, term: Term) -> Term:
    text = sql.as_text(_nullif(sql, term, text_term("")) if term.loss else term)
    return text_term(call("coalesce", text, Constant("")))


def _concat_ws(sql: Comparisons, separator: Term, first: Term, *others: Term) -> Term:
    joined = concat(sql, *[_or_nothing(sql, concat(sql, separator, each)) for each in (first, *others)])
    return text_term(call("substring", joined.value, _plus(call("length", sql.as_text(separator)), 1), _ALL))


def _plus(value: Expression, amount: float) -> Expression:
    if type(value) is Constant and isinstance(value.value, float):
        return number(value.value + amount)
    return call("+", value, number(amount))


def _substring(sql: Comparisons, term: Term, start: Term, length: Term | None = None) -> Term:
    """A negative start counts back from the end, except in PostgreSQL. Places before the first are empty."""
    text, first = sql.as_text(term), _truncated(sql.as_number(start))
    count = _truncated(sql.as_number(length)) if length else _ALL
    known = start.constant if isinstance(start.constant, float) else None
    if sql.dialect != "postgres" and (known is None or known < 1):
        from_end = call("+", call("length", text), _plus(first, 1))
        first = choice(
            call("<", first, number(0)) if known is None else TRUE if known else FALSE, from_end, first
        )
        if sql.dialect == "mysql":
            count = call("if", call("<", first, number(1)), number(0), count)
    size = length.constant if length else 0.0
    if sql.dialect in ("sqlite", "duckdb") and not (isinstance(size, float) and size >= 0):
        # A negative length takes the characters before the start.
        first, count = (
            call("if", call("<", count, number(0)), call("+", first, count), first),
            call("abs", count),
        )
    if type(first) is not Constant or (known or 0) < 1:
        is_early = call("<", first, number(1))
        count = call("if", is_early, call("+", count, _plus(first, -1)), count)
        first, count = (
            call("if", is_early, number(1), first),
            call("if", call("<", count, number(0)), number(0), count),
        )
    return text_term(call("substring", text, first, count))


def _left(sql: Comparisons, term: Term, count: Term) -> Term:
    if isinstance(count.constant, float) and count.constant < 0:
        refuse("LEFT or RIGHT with a negative length")
    text, size = sql.as_text(term), sql.as_number(count).value
    if count.constant is None and sql.dialect != "mysql":
        size = call("if", call("<", size, number(0)), call("+", call("length", text), size), size)
    return text_term(call("substring", text, number(1), size))


def _right(sql: Comparisons, term: Term, count: Term) -> Term:
    if (size := whole_constant(count, "a length of RIGHT")) < 0:
        refuse("LEFT or RIGHT with a negative length")
    text = sql.as_text(term)
    is_long = call(">", call("length", text), number(size))
    first = call("if", is_long, _plus(call("length", text), 1 - size), number(1))
    return text_term(call("substring", text, first, number(size)))


def _position(sql: Comparisons, term: Term, part: Term) -> Term:
    texts = [sql.as_text(each) for each in (term, part)]
    return integer_term(
        call("position", *[sql.folded(t, term) if sql.dialect == "mysql" else t for t in texts])
    )


def _split_part(sql: Comparisons, term: Term, separator: Term, place: Term) -> Term:
    if not 1 <= (count := whole_constant(place, "a place of SPLIT_PART")) <= 4 or not separator.constant:
        refuse("SPLIT_PART past the fourth part, or with a separator that is worked out")
    mark, width = sql.as_text(separator), len(str(separator.constant))
    rest = reduce(
        lambda text, _: call("substring", text, _plus(call("position", text, mark), width), _ALL),
        range(count - 1),
        call("concat", sql.as_text(term), *[mark] * count),
    )
    return text_term(call("substring", rest, number(1), _plus(call("position", rest, mark), -1)))


def _has_text(before: str, after: str) -> Function:
    def has_text(sql: Comparisons, term: Term, part: Term) -> Term:
        if not isinstance(text := part.constant, str):
            refuse("CONTAINS, STARTS_WITH or ENDS_WITH of a text that is worked out", "Use LIKE")
        escaped = text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
        return boolean_term(
            sql.like(term, text_term(before + escaped + after), "\\", sql.finds_any_case, False)
        )

    return has_text


FUNCTIONS: dict[str, Function] = {
    "neg": negative,
    "abs": _rounding("abs"),
    "floor": _rounding("floor"),
    "ceil": _rounding("ceiling"),
    "round": _round,
    "trunc": _truncate,
    "sign": _sign,
    "sqrt": _real("sqrt"),
    "ln": _real("ln"),
    "log": _log,
    "pow": _power,
    "exp": lambda sql, term: _power(sql, number_term(math.e), term),
    "pi": lambda sql: number_term(math.pi),
    "coalesce": _coalesce,
    "nullif": _nullif,
    "greatest": _extreme(">="),
    "least": _extreme("<="),
    "lower": _with_case("lower"),
    "upper": _with_case("upper"),
    "length": lambda sql, term: integer_term(call("length", sql.as_text(term))),
    "dpipe": concat,
    "concat": _concat_all,
    "concatws": _concat_ws,
    "substring": _substring,
    "left": _left,
    "right": _right,
    "strposition": _position,
    "splitpart": _split_part,
    "replace": lambda sql, term, old, new: text_term(call("replace", *map(sql.as_text, (term, old, new)))),
    "contains": _has_text("%", "%"),
    "startswith": _has_text("", "%"),
    "endswith": _has_text("%", ""),
}

"""SQL's functions of dates, under the names that sqlglot gives them. SQLite's give texts."""

import re

from query_server.algebra.functions import DATE_FIELDS, NUMERAL, UNITS
from query_server.algebra.nodes import FALSE, TRUE, Call, Constant, Expression, call, number
from query_server.resolve.literals import DAY
from query_server.sql.comparisons import Comparisons, date_constant
from query_server.sql.functions import Function, arithmetic, concat, negative
from query_server.sql.parsing import refuse
from query_server.sql.terms import PATTERNS, Term, date_term, integer_term, number_term, text_term

_EPOCH = Constant("1970-01-01", "date")
_JULIAN_EPOCH = 2440587.5
_DAYS = {"week": 7.0, "day": 1.0, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / DAY}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_MONTH_NAMES = "January February March April May June July August September October November December"
_DAY_NAMES = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_CUTS = {"hour": "%Y-%m-%d %H:00", "minute": "%Y-%m-%d %H:%M", "second": PATTERNS["second"]}


def moment(sql: Comparisons, term: Term) -> Expression:
    if isinstance(text := term.constant, str) and term.kind == "text":
        return call("now") if text.lower() == "now" else date_constant(text)
    return sql.as_date(term)


def _word(term: Term, what: str) -> str:
    if not isinstance(text := term.constant, str):
        refuse(f"{what} that is worked out")
    return text


def _unit(term: Term) -> str:
    return _word(term, "a unit of time").strip().lower().removesuffix("s")


def _start_of(date: Expression, unit: str) -> Expression:
    if unit in _CUTS:
        return call("date", call("format_date", date, Constant(_CUTS[unit])))
    return call("start_of", date, Constant(unit)) if unit in UNITS else refuse(f"the unit {unit:.40}")


def _times(value: Expression, factor: float) -> Expression:
    if type(value) is Constant and isinstance(value.value, float):
        return number(value.value * factor)
    return value if factor == 1 else call("*", value, number(factor))


def _seconds_between(first: Expression, second: Expression) -> Expression:
    """Rounding takes off the noise of counting in days."""
    return call("round", _times(call("days_between", first, second), DAY), number(4))


def shifted(sql: Comparisons, term: Term, amount: Term, unit: Term) -> Term:
    date, name = moment(sql, term), _unit(unit)
    count = sql.as_number(interval_size(amount)).value
    # Only MySQL leaves a day a day.
    form = term.form if sql.dialect == "mysql" and _DAYS.get(name, 1) >= 1 else ""
    if name in _MONTHS:
        return date_term(call("add_months", date, _times(count, _MONTHS[name])), form)
    if name not in _DAYS:
        refuse(f"the unit {name:.40}")
    return date_term(call("add_days", date, _times(count, _DAYS[name])), form)


def date_arithmetic(sign: str, sql: Comparisons, left: Term, right: Term) -> Term:
    """A date and a number of days, or the days between two dates."""
    if sign == "+" and right.storage == "date":
        left, right = right, left
    if sql.dialect != "mysql" and sign == "-" and right.storage in ("date", "text"):
        if not all(each.form == "day" or each.storage == "text" for each in (left, right)):
            refuse("the interval between two times", "Cast both to DATE, or use date_diff or epoch")
        return integer_term(call("days_between", moment(sql, right), moment(sql, left)))
    if sql.dialect == "mysql" or sign not in "+-":
        refuse("a date in place of a number")
    days = right if sign == "+" else negative(sql, right)
    return date_term(call("add_days", left.value, sql.as_number(days).value), left.form)


def _part(sql: Comparisons, unit: Term, term: Term) -> Term:
    date, name = moment(sql, term), _unit(unit)
    value: Expression
    if name in ("year", "quarter", "month", "day", "hour", "minute"):
        value = call(name, date)
    elif name in ("dow", "dayofweek", "isodow"):
        value = call("weekday", date) if name == "isodow" else call("%", call("weekday", date), number(7))
    elif name in ("doy", "dayofyear") or (name == "second" and sql.dialect != "postgres"):
        value = call("number", call("format_date", date, Constant("%S" if name == "second" else "%j")))
    elif name in ("epoch", "second"):
        return number_term(_seconds_between(_EPOCH if name == "epoch" else _start_of(date, "minute"), date))
    elif name == "week" and sql.dialect != "mysql":
        # An ISO week belongs to the year of its Thursday.
        thursday = call("add_days", _start_of(date, "week"), number(3))
        days = call("days_between", _start_of(thursday, "year"), thursday)
        value = call("+", call("floor", call("/", days, number(7))), number(1))
    else:
        refuse(f"the part {name:.40} of a date")
    return number_term(value, FALSE if sql.dialect == "postgres" else TRUE)


def _part_called(unit: str) -> Function:
    return lambda sql, term: _part(sql, text_term(unit), term)


def _day_of_week(sql: Comparisons, term: Term) -> Term:
    from_sunday = _part(sql, text_term("dow"), term)
    return arithmetic("+", sql, from_sunday, integer_term(1)) if sql.dialect == "mysql" else from_sunday


def _weekday(sql: Comparisons, term: Term) -> Term:
    if sql.dialect != "mysql":
        return _day_of_week(sql, term)
    return arithmetic("-", sql, _part(sql, text_term("isodow"), term), integer_term(1))


def _named(names: str, place: Expression, length: int = 9) -> Term:
    padded = Constant("".join(name[:length].ljust(length) for name in names.split()))
    first = call("-", _times(place, length), number(length - 1))
    return text_term(call("trim", call("substring", padded, first, number(length))))


def _format(sql: Comparisons, term: Term, pattern: Term) -> Term:
    date, written = moment(sql, term), _word(pattern, "a format of dates")
    written = written.replace("%F", PATTERNS["day"]).replace("%T", "%H:%M:%S")
    if written == "%Y":
        return Term(call("year", date), "number", "text", form="year")
    if written == PATTERNS["day"]:
        return Term(_start_of(date, "day"), "date", "text", form="day")
    if sql.is_sqlite and written in ("%s", "%J"):
        days = number_term(call("+", call("days_between", _EPOCH, date), number(_JULIAN_EPOCH)))
        seconds = call("floor", _seconds_between(_EPOCH, date))
        return Term(seconds, "number", "text", form="integer") if written == "%s" else days
    names = {"%B": (_MONTH_NAMES, "month", 9), "%b": (_MONTH_NAMES, "month", 3)}
    names |= {"%A": (_DAY_NAMES, "weekday", 9), "%a": (_DAY_NAMES, "weekday", 3)}
    parts = []
    for part in filter(
        None, re.split("(%[BbAa])", written) if sql.dialect in ("duckdb", "mysql") else [written]
    ):
        if part in names and sql.dialect in ("duckdb", "mysql"):
            parts.append(_named(names[part][0], call(names[part][1], date), names[part][2]))
            continue
        for field in re.findall("%.?", part):
            if not field[1:] or field[1] not in DATE_FIELDS or (sql.dialect == "postgres" and field == "%w"):
                refuse(f"{field} in the format of a date")
        if sql.dialect == "postgres" and re.search("[A-SU-Za-z]", re.sub("%.", "", part)):
            refuse(f"the format {part!r:.40}")
        parts.append(text_term(call("format_date", date, Constant(part))))
    return concat(sql, *parts)


def _difference(sql: Comparisons, last: Term, first: Term, unit: Term | None = None) -> Term:
    """How many starts of the unit lie between them."""
    name, dates = _unit(unit) if unit else "day", [moment(sql, each) for each in (first, last)]
    if name in _MONTHS:
        starts = [_start_of(each, name) for each in dates]
        return integer_term(_divided(_months_between(*starts), _MONTHS[name]))
    if name not in _DAYS:
        refuse(f"the unit {name:.40}")
    start, end = (_start_of(each, "day" if name == "week" else name) for each in dates)
    if name in ("day", "week"):
        return integer_term(_divided(call("days_between", start, end), _DAYS[name]))
    return integer_term(_divided(_seconds_between(start, end), round(_DAYS[name] * DAY)))


def _whole_difference(sql: Comparisons, last: Term, first: Term, unit: Term) -> Term:
    """How many whole units fit between them."""
    name, start, end = _unit(unit), moment(sql, first), moment(sql, last)
    if name in _DAYS:
        return integer_term(_divided(_seconds_between(start, end), round(_DAYS[name] * DAY)))
    if name not in _MONTHS:
        refuse(f"the unit {name:.40}")
    # The days within the month count as a fraction of one, which decides whether the last month is whole.
    within = [call("days_between", _start_of(each, "month"), each) for each in (end, start)]
    months = call("+", _months_between(start, end), call("/", call("-", *within), number(32)))
    return integer_term(call("truncate", call("/", months, number(_MONTHS[name]))))


def _months_between(first: Expression, last: Expression) -> Expression:
    years, months = (call("-", call(part, last), call(part, first)) for part in ("year", "month"))
    return call("+", _times(years, 12), months)


def _divided(value: Expression, size: float) -> Expression:
    return value if size == 1 else call("truncate", call("/", value, number(size)))


def _modified(sql: Comparisons, term: Term | None = None, *modifiers: Term) -> Term:
    """SQLite's time value with its modifiers, such as '+1 day'."""
    if term and modifiers and modifiers[0].constant == "unixepoch":
        date: Expression = call("add_days", _EPOCH, call("/", sql.as_number(term).value, number(DAY)))
        modifiers = modifiers[1:]
    else:
        date = moment(sql, term or text_term("now"))
    for modifier in modifiers:
        count, unit = _modifier(modifier)
        if count is None:
            date = _start_of(date, unit)
        elif unit in _DAYS:
            date = call("add_days", date, _times(count, _DAYS[unit]))
        else:
            # A day that the month lacks runs over into the next.
            month = _start_of(date, "month")
            later = call("add_months", month, _times(count, _MONTHS[unit]))
            date = call("add_days", later, call("days_between", month, date))
    return date_term(date)


def _modifier(term: Term) -> tuple[Expression | None, str]:
    """How many of which unit to add. Without a number, it goes to the start of the unit."""
    units = "(year|month|day|hour|minute|second)s?"
    match term.value:
        case Constant(str(text)) if found := re.fullmatch("start of (year|month|day)", text.lower()):
            return None, found[1]
        case Constant(str(text)) if found := re.fullmatch(
            rf"([-+]?\d{{1,12}}(\.\d+)?) +{units}", text.lower()
        ):
            if not found[2] or found[3] in _DAYS:
                return number(float(found[1])), found[3]
        case Call("concat", (*sign, Call("text", (count,)), Constant(str(text)))) if (
            found := re.fullmatch(f" +{units}", text.lower())
        ) and sign in ([], [Constant("+")], [Constant("-")]):
            # With a sign before it, a negative number makes no modifier.
            return call("number", call("concat", *sign, call("text", count))) if sign else count, found[1]
    return refuse(f"the modifier {term.constant!r:.40}" if term.constant else "a modifier that is worked out")


def as_day(sql: Comparisons, term: Term | None = None, *modifiers: Term) -> Term:
    if modifiers and not sql.is_sqlite:
        refuse("DATE with several arguments")
    date = _modified(sql, term, *modifiers).value
    is_day = term and term.form == "day" and not modifiers
    if is_day or (type(date) is Constant and len(str(date.value)) == 10):
        return Term(date, "date", "text" if sql.is_sqlite else "date", form="day")
    return Term(_start_of(date, "day"), "date", "text" if sql.is_sqlite else "date", form="day")


def _as_second(sql: Comparisons, *terms: Term) -> Term:
    date = _modified(sql, *terms).value
    is_cut = len(terms) == 1 and terms[0].form in PATTERNS
    return Term(date if is_cut else _start_of(date, "second"), "date", "text", form="second")


def _in_format(pattern: str, is_number: bool = False) -> Function:
    def formatted(sql: Comparisons, *terms: Term) -> Term:
        term = _format(sql, _modified(sql, *terms), text_term(pattern))
        return sql.as_number(term) if is_number else term

    return formatted


def _truncated(sql: Comparisons, term: Term, unit: Term) -> Term:
    return date_term(_start_of(moment(sql, term), _unit(unit)))


def _last_day(sql: Comparisons, term: Term) -> Term:
    following = call("add_months", _start_of(moment(sql, term), "month"), number(1))
    return date_term(call("add_days", following, number(-1)), "day")


FUNCTIONS: dict[str, Function] = {
    **{name: _part_called(name) for name in ("year", "quarter", "month", "day", "hour", "minute", "second")},
    "dayofmonth": _part_called("day"),
    "dayofyear": _part_called("doy"),
    "dayofweekiso": _part_called("isodow"),
    "week": _part_called("week"),
    "timetounix": _part_called("epoch"),
    "dayofweek": _day_of_week,
    "weekday": _weekday,
    "monthname": lambda sql, term: _named(_MONTH_NAMES, call("month", moment(sql, term))),
    "dayname": lambda sql, term: _named(_DAY_NAMES, call("weekday", moment(sql, term))),
    "extract": _part,
    "date_part": _part,
    "datepart": _part,
    "timetostr": _format,
    "timestamptrunc": _truncated,
    "datetrunc": lambda sql, unit, term: _truncated(sql, term, unit),
    "lastday": _last_day,
    "dateadd": shifted,
    "datesub": lambda sql, term, amount, unit: shifted(sql, term, negative(sql, interval_size(amount)), unit),
    "datediff": _difference,
    "timestampdiff": _whole_difference,
    "date": as_day,
    "tsordstodate": as_day,
    "tsordstotimestamp": lambda sql, term: term,
    "currentdate": lambda sql: as_day(sql),
    "currenttimestamp": lambda sql: _as_second(sql) if sql.is_sqlite else date_term(call("now")),
    "now": lambda sql: date_term(call("now")),
    "datetime": _as_second,
    "time": _in_format("%H:%M:%S"),
    "julianday": _in_format("%J"),
    "unixepoch": _in_format("%s", is_number=True),
    "strftime": lambda sql, pattern, *terms: _format(sql, _modified(sql, *terms), pattern),
}


def interval_size(amount: Term) -> Term:
    """sqlglot gives that of INTERVAL 3 DAY as a text."""
    if not isinstance(text := amount.constant, str):
        return amount
    return number_term(float(text)) if NUMERAL.fullmatch(text) else refuse(f"the interval {text!r:.40}")

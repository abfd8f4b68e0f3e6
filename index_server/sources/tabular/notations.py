"""The ways in which a column's cells may be written, each with its reader and the same in DuckDB's SQL."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from gqbe_common.written import dates
from gqbe_common.written.marks import FALSE_WORDS, TRUE_WORDS, is_missing, read_truth
from gqbe_common.written.numbers import DECIMAL_MARKS, read_number
from index_server.sources.sink import sql_text

TYPED = "\x1e"
"""Starts a plainly spelt cell that its workbook or JSON file holds as a number, a date or a boolean."""


class Reading(NamedTuple):
    plain: str
    trait: str = ""
    """What only the whole column can judge: a currency, a year of two digits, or a word for yes or no."""


class Notation(NamedTuple):
    kind: Literal["number", "date", "boolean", "text"]
    read: Callable[[str], Reading | None]
    sql: str
    """For exports. It reads a text called `cell`."""


def _number(decimal_mark: str, cell: str) -> Reading | None:
    number = read_number(cell.removeprefix(TYPED), "." if cell.startswith(TYPED) else decimal_mark)
    return number and Reading(*number)


def _whole(cell: str) -> Reading | None:
    match = re.fullmatch(r"(-?[0-9]+)(\.0+)?", cell)
    return match and Reading(match[1])


def _date(order: dates.Order, cell: str) -> Reading | None:
    text = cell.removeprefix(TYPED)
    period = dates.read_date(text, order)
    if not period or period.precision in ("year", "month"):
        return None
    if re.match(r"\d{4}-\d\d-\d\d($|[T ]\d\d:\d\d(?!.*[mM]))", text):
        return Reading(text)
    return Reading(period.plain, str(period.start.year) * period.has_short_year)


def _counted_date(read: Callable[[str], dates.Period | None], cell: str) -> Reading | None:
    text = cell.removeprefix(TYPED).removesuffix(".0")
    if not text.strip("0"):
        return Reading("")
    period = read(text)
    return Reading(period.plain) if period else _date("year first", cell)


def _time(cell: str) -> Reading | None:
    clock = dates.read_time(cell.removeprefix(TYPED))
    return None if clock is None else Reading(clock.isoformat())


def _truth(cell: str) -> Reading | None:
    truth = read_truth(word := cell.removeprefix(TYPED))
    return None if truth is None else Reading(str(truth).lower(), word.lower())


def _number_sql(decimal_mark: str) -> str:
    digits = rf"regexp_extract(cell, '[{decimal_mark}]?\d(.*\d)?')"
    digits = rf"replace(regexp_replace({digits}, '[^-\deE{decimal_mark}]', '', 'g'), ',', '.')"
    sign = r"CASE WHEN regexp_matches(cell, '^\D*[-−–(]|\d\D*-\D*$') THEN '-' ELSE '' END"
    return f"try_cast({sign} || {digits} || CASE WHEN contains(cell, '%') THEN 'e-2' ELSE '' END AS DOUBLE)"


_TIME_SQL = r"""CAST(try_strptime(
    regexp_replace(regexp_extract(lower(cell), '\d\d?(:\d\d(:\d\d(\.\d+)?)?( ?[ap]\.?m)?| ?[ap]\.?m\b)'),
        ' ?([ap])\.?m', ' \1m'),
    ['%H:%M', '%H:%M:%S', '%H:%M:%S.%f', '%I %p', '%I:%M %p', '%I:%M:%S %p', '%I:%M:%S.%f %p']) AS TIME)"""


def _date_sql(in_digits: str) -> str:
    months = "|".join(month[:3] for month in dates.MONTHS)
    parts = rf"array_to_string(list_slice(regexp_extract_all(lower(cell), '\d+|{months}'), 1, 3), ' ')"
    forms = [in_digits, "%d %b %y", "%b %d %y"]
    short = f"try_strptime({parts}, {forms})"
    # DuckDB starts the century of short years later than spreadsheets do.
    short = (
        f"{short} - to_years(CASE WHEN year({short}) >= {dates.FIRST_SHORT_YEAR + 100} THEN 100 ELSE 0 END)"
    )
    long = [*(form.replace("%y", "%Y") for form in forms), "%Y %m %d", "%Y %b %d"]
    day = f"CAST(coalesce({short}, try_strptime({parts}, {long})) AS DATE)"
    return f"{day} + coalesce({_TIME_SQL}, TIME '00:00:00')"


def _words(words: tuple[str, ...]) -> str:
    return f"lower(cell) IN ({', '.join(map(sql_text, words))})"


_DAYS = "nullif(try_cast(replace(cell, ',', '.') AS DOUBLE), 0)"
NOTATIONS = {
    "point": Notation("number", partial(_number, "."), _number_sql(".")),
    "comma": Notation("number", partial(_number, ","), _number_sql(",")),
    "day first": Notation("date", partial(_date, "day first"), _date_sql("%d %m %y")),
    "month first": Notation("date", partial(_date, "month first"), _date_sql("%m %d %y")),
    "year first": Notation("date", partial(_date, "year first"), _date_sql("%y %m %d")),
    "time": Notation("text", _time, f"CAST({_TIME_SQL} AS VARCHAR)"),
    "truth": Notation(
        "boolean",
        _truth,
        f"CASE WHEN {_words(TRUE_WORDS)} THEN true WHEN {_words(FALSE_WORDS)} THEN false END",
    ),
}
DISGUISES = {
    "compact": Notation(
        "date",
        partial(_counted_date, dates.read_compact_date),
        r"try_strptime(regexp_replace(cell, '\.0$|\D', '', 'g'), ['%Y%m%d', '%Y%m%d%H%M%S'])",
    ),
    "serial": Notation(
        "date",
        partial(_counted_date, dates.read_serial_date),
        f"coalesce(TIMESTAMP '{dates.SERIAL_EPOCH}' + to_seconds(round({_DAYS} * 86400)), "
        "try_cast(cell AS TIMESTAMP))",
    ),
    "whole": Notation("number", _whole, r"try_cast(regexp_replace(cell, '\.0+$', '') AS HUGEINT)"),
}
"""These look like ordinary numbers. So every cell must fit, and the column's name has a say."""


@lru_cache(1 << 12)
def is_value(cell: str) -> bool:
    """Whether it may be a number, a date or a time."""
    if cell.startswith(TYPED):
        return True
    if is_missing(cell) or not any(map(str.isdigit, cell)):
        return False
    is_number = any(read_number(cell, mark) for mark in DECIMAL_MARKS)
    return is_number or any(NOTATIONS[name].read(cell) for name in ("day first", "month first", "time"))

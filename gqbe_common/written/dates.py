"""Dates and times of day. Months have their English names, and a time zone is passed over."""

import re
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

Order = Literal["day first", "month first", "year first"]
"""Of the parts of a date in which nothing else tells them apart, such as 03/04/05."""
Precision = Literal["year", "month", "day", "minute", "second", "fraction"]

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
FIRST_SHORT_YEAR = 1930
"""A year of two digits lies in the century from here on, as in spreadsheets."""
SERIAL_EPOCH = datetime(1899, 12, 30)

_MONTH_NUMBERS = {name[:end]: number for number, name in enumerate(MONTHS, 1) for end in (3, 4, None)}
_CLOCK = r"(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?|(?= ?[ap]\.?m))(?: ?([ap])\.?m\.?)?"
_TIME = re.compile(_CLOCK, re.ASCII)
_ZONE = r"(?: ?(?:z|utc|gmt|[ecmp][sd]t|ces?t|bst))?(?: ?[-+]\d\d?(?::?\d\d)?)?"
_WITH_TIME = re.compile(rf"(.+?)(?:t|,? (?:at )?){_CLOCK}{_ZONE}", re.ASCII)
_FILLERS = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(?:st|nd|rd|th)\b| of\b|日$")
_IN_DIGITS = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})\.?", re.ASCII)
_MONTH_IN_DIGITS = re.compile(r"(\d{4})[-/](\d\d?)|(\d\d?)[-/](\d{4})", re.ASCII)
_IN_WORDS = re.compile(
    r"(?:(\d{1,4})[-/. ]*)?([a-z]{3,9})(?:[-/., ]*(\d\d?)\b)??(?:[-/.,' ]*(\d+))?", re.ASCII
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[t_ ]?(\d\d)(\d\d)(\d\d)z?)?", re.ASCII | re.IGNORECASE)
_SERIAL = re.compile(r"[1-5]\d{4}(?:[.,]\d+)?", re.ASCII)
_ASCII = str.maketrans("０１２３４５６７８９／年月\u00a0\u202f", "0123456789///  ")
_LONGEST = 60
_STEPS = {"day": 86_400, "minute": 60, "second": 1, "fraction": 1e-5}


class Period(NamedTuple):
    """A date means its whole day, and so on from the year to the second."""

    start: datetime
    precision: Precision
    has_short_year: bool = False

    @property
    def end(self) -> datetime:
        start = self.start
        if self.precision in _STEPS:
            return start + min(timedelta(seconds=_STEPS[self.precision]), datetime.max - start)
        year, month = divmod(12 * start.year + start.month - 1 + (1 if self.precision == "month" else 12), 12)
        return datetime(year, month + 1, 1) if year <= datetime.max.year else datetime.max

    @property
    def plain(self) -> str:
        """Such as 2021-03-04 or 2021-03-04 19:30:00."""
        has_time = self.precision in ("minute", "second", "fraction")
        return self.start.isoformat(" ") if has_time else self.start.date().isoformat()


def read_date(text: str, order: Order) -> Period | None:
    """A year, a month, a day or a moment."""
    if len(text) > _LONGEST:
        return None
    text = (text if text.isascii() else text.translate(_ASCII)).lower()
    timed = _WITH_TIME.fullmatch(text) if ":" in text or "m" in text[-2:] else None
    if not timed:
        return _read_day(text, order)
    day, clock = _read_day(timed[1], order), _read_clock(*timed.groups("")[1:])
    if not day or day.precision != "day" or clock is None:
        return None
    precision: Precision = "fraction" if timed[5] else "second" if timed[4] else "minute"
    return Period(datetime.combine(day.start, clock), precision, day.has_short_year)


def read_compact_date(text: str) -> Period | None:
    """Such as 20240210, which may as well be a number."""
    match = _COMPACT.fullmatch(text)
    try:
        return match and Period(datetime(*map(int, match.groups("0"))), "second" if match[4] else "day")  # type: ignore[arg-type]
    except ValueError:
        return None


def read_serial_date(text: str) -> Period | None:
    """A spreadsheet's count of days, such as 45332, from 1927 to 2064. It may as well be a number."""
    if not _SERIAL.fullmatch(text):
        return None
    seconds = round(float(text.replace(",", ".")) * _STEPS["day"])
    return Period(SERIAL_EPOCH + timedelta(seconds=seconds), "second" if seconds % _STEPS["day"] else "day")


def read_time(text: str) -> time | None:
    """Such as 8:30, 20:30:15 or 8 pm."""
    match = _TIME.fullmatch(text.translate(_ASCII).lower())
    return _read_clock(*match.groups("")) if match else None


def _read_clock(hour: str, minute: str, second: str, fraction: str, half: str) -> time | None:
    if half and not 1 <= int(hour) <= 12:
        return None
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    try:
        return time(hours, int(minute or 0), int(second or 0), int(fraction[:6].ljust(6, "0")))
    except ValueError:
        return None


@lru_cache(1 << 14)
def _read_day(text: str, order: Order) -> Period | None:
    parts = _split_day(_FILLERS.sub("", text), order)
    if not parts or len(parts[0]) not in (2, 4) or len(parts[2]) > 2:
        return None
    year, month, day = parts
    is_short = len(year) == 2
    number = FIRST_SHORT_YEAR + (int(year) - FIRST_SHORT_YEAR) % 100 if is_short else int(year)
    try:
        start = datetime(number, int(month or 1), int(day or 1))
    except ValueError:
        return None
    return Period(start, "day" if day else "month" if month else "year", is_short)


def _split_day(text: str, order: Order) -> tuple[str, str, str] | None:
    """The digits of the year, the month and the day. Those that are not given are empty."""
    if match := _IN_DIGITS.fullmatch(text):
        first, mark, second, third = match.groups()
        if len(first) == 4:
            return first, second, third
        if mark == ".":  # Dots come with the day first, and 1.2.10 is a version.
            is_date = order == "day first" and (len(third) == 4 or len(first + second) == 4)
            return (third, second, first) if is_date else None
        if order == "year first":
            return (first, second, third) if len(second + third) == 4 else None
        return (third, second, first) if order == "day first" else (third, first, second)
    if match := _MONTH_IN_DIGITS.fullmatch(text.removesuffix("/")):
        return match[1] or match[4], match[2] or match[3], ""
    if (match := _IN_WORDS.fullmatch(text)) and match[2] in _MONTH_NUMBERS:
        month, numbers = str(_MONTH_NUMBERS[match[2]]), [each for each in match.group(1, 3, 4) if each]
        if len(numbers) == 1:
            return (numbers[0], month, "") if len(numbers[0]) == 4 or not match[1] else None
        if len(numbers) == 2:
            day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
            return year, month, day
    return (text, "", "") if re.fullmatch("[0-9]{4}", text) else None

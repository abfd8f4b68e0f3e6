"""The numbers and the dates among a question's words."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from gqbe_common.written.dates import Period, read_date
from gqbe_common.written.numbers import read_number
from query_server.language import cues

_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_DAYS_IN = {"day": 1, "week": 7}
_MOST_UNITS_BACK = 1_000
_DATE_LINKS = ("of", ",", "in")


class Interval(NamedTuple):
    start: datetime
    end: datetime
    """The first moment after it."""


class Figure(NamedTuple):
    """A number or a date. A year is both."""

    first: int
    last: int
    number: float | None = None
    period: Interval | None = None
    month: int = 0
    """Of any year."""
    is_ordinal: bool = False

    @property
    def mask(self) -> int:
        return (2 << self.last) - (1 << self.first)


def read_figures(texts: Sequence[str], capitals: Sequence[bool], today: date) -> Iterator[Figure]:
    """`texts` are folded words. "Last month" and its like count back from `today`."""
    place, padded = 0, [*texts, *[""] * 5]
    while place < len(texts):
        figure = (
            _quarter(padded, place)
            or _recent(padded, place, datetime(today.year, today.month, today.day))
            or _date_in_words(padded, place, capitals[place])
            or _numeral(padded, place)
        )
        if figure:
            yield figure
        place = 1 + (figure.last if figure else place)


def _quarter(texts: list[str], first: int) -> Figure | None:
    """As in "Q2 2023" and "the second quarter of 2023"."""
    if re.fullmatch("q[1-4]", texts[first]):
        quarter, last = int(texts[first][1]), first + 1
    elif (
        texts[first + 1] == "quarter"
        and (ordinal := _numeral(texts, first))
        and ordinal.number in range(1, 5)
    ):
        quarter, last = int(ordinal.number or 0), first + 2
    else:
        return None
    last += texts[last] in _DATE_LINKS
    if not (year := _numeral(texts, last)) or not (year.period and year.number):
        return None
    start = _months_on(year.period.start, 3 * quarter - 3)
    return Figure(first, last, period=Interval(start, _months_on(start, 3)))


def _recent(texts: list[str], first: int, today: datetime) -> Figure | None:
    """ "Last month" is the one before this, and "the last month" is the one that ends today."""
    word, tomorrow = texts[first], today + timedelta(1)
    if word in ("today", "yesterday"):
        start = today - timedelta(word != "today")
        return Figure(first, first, period=Interval(start, start + timedelta(1)))
    if word not in ("this", "last", "past"):
        return None
    counted = _numeral(texts, first + 1)
    last, count = first + 1 + bool(counted), int(counted.number or 0) if counted else 1
    unit = texts[last].removesuffix("s")
    months, days = _MONTHS_IN.get(unit, 0), _DAYS_IN.get(unit, 0)
    if not (months or days) or not 0 < count <= _MOST_UNITS_BACK:
        return None

    def moved(moment: datetime, units: int) -> datetime:
        return _months_on(moment, units * months) + timedelta(units * days)

    if counted or word == "past" or texts[first - 1] == "the":
        is_a_period = counted or texts[first - 2] in ("in", "over", "during", "within", "for")
        return (
            Figure(first, last, period=Interval(moved(tomorrow, -count), tomorrow)) if is_a_period else None
        )
    start = today - timedelta(today.weekday() % days) if days else today.replace(day=1)
    start = moved(_months_on(start, -((today.month - 1) % (months or 1))), -(word == "last"))
    return Figure(first, last, period=Interval(start, moved(start, 1)))


def _months_on(moment: datetime, months: int) -> datetime:
    year, month = divmod(12 * moment.year + moment.month - 1 + months, 12)
    return datetime(year, month + 1, 1) + timedelta(moment.day - 1)


def _date_in_words(texts: list[str], first: int, is_capital: bool) -> Figure | None:
    if cues.MONTHS.keys().isdisjoint(texts[first : first + 3]):
        return None
    if texts[first] in cues.MONTHS or texts[first][0].isdigit():
        for last in range(first + 4, first, -1):
            text = " ".join(each for each in texts[first : last + 1] if each not in _DATE_LINKS)
            if re.fullmatch(r"\d{4}", texts[last]) and (period := read_date(text, "month first")):
                return Figure(first, last, period=_interval(period))
    is_month = texts[first] in cues.MONTHS and (is_capital or texts[first - 1] == "in")
    return Figure(first, first, month=cues.MONTHS[texts[first]]) if is_month else None


def _numeral(texts: list[str], place: int) -> Figure | None:
    text = texts[place]
    if text in cues.ORDINALS:
        return Figure(place, place, cues.ORDINALS[text], is_ordinal=True)
    number = cues.NUMBERS.get(text)
    if number is None and any(map(str.isdigit, text[:3])):
        if not (written := read_number(re.sub("(?:st|nd|rd|th|k)$", "", text), ".")):
            period = read_date(text.upper(), "month first") or read_date(text, "day first")
            return period and Figure(place, place, period=_interval(period))
        number = float(written.plain) * cues.SCALES.get(text[-1], 1)
    if number is None:
        return None
    if texts[place + 1] in cues.SCALES:
        return Figure(place, place + 1, number * cues.SCALES[texts[place + 1]])
    year = read_date(text, "month first") if text.isdigit() and 1500 <= number < 2200 else None
    return Figure(place, place, number, year and _interval(year))


def _interval(period: Period) -> Interval:
    return Interval(period.start, period.end)

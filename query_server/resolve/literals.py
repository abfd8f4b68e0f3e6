"""The codes that a typed number, date or boolean may stand for, and how gqbe writes a code."""

import math
import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from gqbe_common.values import ValueType
from gqbe_common.written.dates import read_compact_date, read_date, read_serial_date, read_time
from gqbe_common.written.marks import read_truth
from gqbe_common.written.numbers import DECIMAL_MARKS, read_number

DAY = 86_400
_EPOCH = datetime(1970, 1, 1)

_SCALES = {"k": 3, "K": 3, "thousand": 3, "M": 6, "mn": 6, "million": 6, "bn": 9, "B": 9, "billion": 9}
_SCALE = re.compile(rf"(?<=\d) ?({'|'.join(_SCALES)})\b")
_ROUGHLY = re.compile(r"^(?:[~≈]|about |around |roughly ) ?")
_NOISE = 1e-11
"""By this share of their size, two programs' sums of the same fractions may differ."""
_NOISY_DIGITS = 14
_LEAST_ROUND_NUMBER = 10_000


class Span(NamedTuple):
    """The codes from `low` up to `high` that a typed text means, and those that round to it."""

    low: float
    high: float
    rounded_low: float
    rounded_high: float


def read_spans(text: str, value_type: int) -> list[Span]:
    """The ways to read a text as a value of a type. 1,234 has two, and so has 03/04/2021."""
    text = text.strip()
    if value_type == ValueType.NUMBER:
        return number_spans(text)
    if value_type == ValueType.DATE:
        found = [read_date(text, "day first"), read_date(text, "month first")]
        periods = dict.fromkeys(filter(None, [*found, read_compact_date(text), read_serial_date(text)]))
        return [Span(*(_code(period.start), _code(period.end)) * 2) for period in periods]
    truth = {"1": True, "0": False}.get(text, read_truth(text))
    if value_type == ValueType.BOOLEAN and truth is not None:
        return [Span(*(float(truth), truth + 1.0) * 2)]
    return []


def number_spans(text: str) -> list[Span]:
    """The numbers that a cell may stand for, likeliest first: each from `rounded_low` up to `rounded_high`.

    It may be rounded, as 18.4, 12,000 and $1.2M are, or have a float's noise, as 1000.3000000000011 has.
    12.5% is 0.125 or else, in a column of percentages, 12.5.
    """
    text = _ROUGHLY.sub("", text.strip())
    scale = _SCALE.search(text)
    digits = _SCALE.sub("", text, count=1)
    point, comma = (read_number(digits, mark) for mark in DECIMAL_MARKS)
    # A number that a program could have written has no second reading, or 1.250 could be no bound.
    is_plain = point and not point.unit and "," not in digits
    numbers = []
    for plain, unit in dict.fromkeys(filter(None, [point] if is_plain else [point, comma])):
        number = Decimal(plain).scaleb(_SCALES[scale[1]]) if scale else Decimal(plain)
        numbers += [number, number.scaleb(2)] if unit == "%" and number else [number]
    return [_number_span(number) for number in numbers if math.isfinite(number)]


def time_spellings(text: str) -> list[str]:
    """How else a source may spell the time of day that a text gives. Times are stored as texts."""
    clock = read_time(text.strip())
    if clock is None:
        return []
    full = clock.isoformat()
    spellings = [full, full.removesuffix(":00")]
    spellings += [each.removeprefix("0") for each in spellings]
    return [each for each in dict.fromkeys(spellings) if each != text.strip()]


def write_code(code: float, value_type: int) -> str:
    if value_type == ValueType.DATE:
        moment = to_moment(code)
        return moment.isoformat(" ") if code % DAY else moment.date().isoformat()
    if value_type == ValueType.BOOLEAN:
        return "true" if code else "false"
    return f"{code + 0:.15g}"


def to_moment(code: float) -> datetime:
    return _EPOCH + timedelta(seconds=code)


def _number_span(written: Decimal) -> Span:
    number, (_, digits, exponent) = float(written), written.as_tuple()
    last_place = min(int(exponent), written.adjusted() - 1) if int(exponent) > 0 else int(exponent)
    if not exponent and abs(number) >= _LEAST_ROUND_NUMBER and number % 1000 == 0:
        last_place = min(int(written.normalize().as_tuple().exponent), written.adjusted() - 1)
    # A little more than half of the last digit, since a float may have been rounded either way.
    margin = 0.5000001 * 10.0 ** (last_place if number else min(last_place, 0))
    if last_place < 0:
        margin = max(margin, _NOISE * abs(number))
    if last_place < 0 and len(digits) >= _NOISY_DIGITS and abs(number) < 1 << 24:
        single = np.float32(number)  # Some databases keep four bytes, and show 18.4 as 18.399999618530273.
        if abs(float(single) - number) <= 10.0**last_place:
            margin = max(margin, abs(float(np.spacing(single))) / 2)
    above = math.nextafter(number, math.inf)
    return Span(number, above, number - margin, max(above, number + margin))


def _code(moment: datetime) -> float:
    return (moment - _EPOCH).total_seconds()

"""What each function of `algebra.functions` does to vectors."""

import math
import operator
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial, reduce
from itertools import islice, repeat
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np

from gqbe.results import ValueType
from gqbe_common.kernels.arrays import Floats, Int64s
from gqbe_common.operators import LARGEST, calculate
from gqbe_common.values import TIME_ZONE, WALL_CLOCK
from query_server.algebra.functions import NUMERAL
from query_server.execute.labels import BudgetError
from query_server.execute.vectors import (
    Numbers,
    Spelt,
    Stored,
    Vector,
    are_true,
    concatenate,
    may_have_strays,
    of_size,
    shared_ranks,
    truths,
)
from query_server.resolve.literals import DAY, to_moment

Function = Callable[..., Vector]

_LOWER, _UPPER = (
    str.maketrans(ascii_uppercase, ascii_lowercase),
    str.maketrans(ascii_lowercase, ascii_uppercase),
)
_MOMENT = re.compile(rf"\s*({WALL_CLOCK})(?:{TIME_ZONE})?\s*")
_EPOCH = datetime(1970, 1, 1)
_FIRST_CODE, _LAST_CODE = (
    (each - _EPOCH).total_seconds() for each in (datetime.min, datetime(9999, 12, 31, 23, 59, 59))
)
_LONGEST_TEXT = 1 << 20
_TEXTS_AT_ONCE = 128


def date_code(text: str) -> float:
    try:
        found = _MOMENT.fullmatch(text)
        return (datetime.fromisoformat(found[1] if found else "") - _EPOCH).total_seconds()
    except ValueError:
        return math.nan


def _size(vectors: Sequence[Vector]) -> int:
    return next((len(each) for each in vectors if len(each) != 1), 1)


def _comparison(name: str) -> Function:
    is_equality = name in ("=", "<>")

    def compared(left: Vector, right: Vector) -> Vector:
        has_texts = {left.type, right.type} & {"text", "entity"}
        if has_texts or (is_equality and (may_have_strays(left) or may_have_strays(right))):
            one, other = (np.where(ranks < 0, np.nan, ranks) for ranks in shared_ranks(left, right))
        else:
            one, other = left.numbers(), right.numbers()
        return Numbers("boolean", calculate(name, one, other))

    return compared


def _is_in(value: Vector, *options: Vector) -> Vector:
    if any(len(each) != 1 for each in options):
        return _operator("or", "boolean")(*[_comparison("=")(value, each) for each in options])
    ours, theirs = shared_ranks(value, concatenate(options))
    found = np.isin(ours, theirs)
    return truths(found, (ours < 0) | (~found & (theirs.min() < 0)))


def _operator(name: str, result: ValueType) -> Function:
    return lambda *vectors: Numbers(
        result, reduce(partial(calculate, name), [each.numbers() for each in vectors])
    )


def _if(condition: Vector, then: Vector, otherwise: Vector) -> Vector:
    size = _size((condition, then, otherwise))
    picks = np.where(
        are_true(of_size(condition, size)), np.arange(len(then)), np.arange(len(otherwise)) + len(then)
    )
    return concatenate([then, otherwise]).take(picks)


def coalesce(*vectors: Vector) -> Vector:
    return reduce(lambda first, later: _if(truths(first.are_empty()), later, first), vectors)


def _numeric(result: ValueType, work: Callable[..., Any]) -> Function:
    """What is no finite number, or no date of the years 1 to 9999, is empty."""
    low, high = (_FIRST_CODE, _LAST_CODE) if result == "date" else (-LARGEST, LARGEST)

    def worked(*vectors: Vector) -> Vector:
        given = [each.numbers() for each in vectors]
        with np.errstate(all="ignore"):
            codes = work(*given)
            is_known = (codes >= low) & (codes <= high) & ~np.isnan(reduce(np.maximum, given))
        return Numbers(result, np.where(is_known, codes, np.nan))

    return worked


def _round(numbers: Floats, digits: Floats) -> Floats:
    scale = 10.0 ** np.trunc(digits)
    rounded: Floats = np.copysign(np.floor(np.abs(numbers) * scale + 0.5), numbers) / scale
    return rounded


def _in_units(codes: Floats, unit: str) -> Int64s:
    """How many years ("Y") or months ("M") lie between 1970 and each date."""
    days = np.floor(np.nan_to_num(codes) / DAY).astype("datetime64[D]")
    return days.astype(f"datetime64[{unit}]").view(np.int64)


def _month_starts(months: Int64s) -> Floats:
    return months.astype("datetime64[M]").astype("datetime64[s]").astype(np.float64)


def _weekdays(codes: Floats) -> Floats:
    return (codes // DAY + 3) % 7 + 1


def _start_of(dates: Vector, unit: Vector) -> Vector:
    starts: dict[str, Callable[[Floats], Floats]] = {
        "year": lambda codes: _month_starts(12 * _in_units(codes, "Y")),
        "quarter": lambda codes: _month_starts(_in_units(codes, "M") // 3 * 3),
        "month": lambda codes: _month_starts(_in_units(codes, "M")),
        "week": lambda codes: (codes // DAY + 1 - _weekdays(codes)) * DAY,
        "day": lambda codes: codes // DAY * DAY,
    }
    return _numeric("date", starts[unit.spelt().texts[0]])(dates)


def _add_months(codes: Floats, count: Floats) -> Floats:
    months = _in_units(codes, "M")
    later = months + np.nan_to_num(count).clip(-1e6, 1e6).astype(np.int64)
    last_day = (_month_starts(later + 1) - _month_starts(later)) // DAY - 1
    days: Floats = np.minimum((codes - _month_starts(months)) // DAY, last_day)
    return _month_starts(later) + days * DAY + codes % DAY


def _format_date(dates: Vector, pattern: Vector) -> Vector:
    form, codes = pattern.spelt().texts[0], dates.numbers()
    if not re.search("%[HMS]", form):
        codes = codes // DAY * DAY
    distinct, places = np.unique(codes, return_inverse=True)
    moments = [to_moment(code) for code in distinct.tolist() if code == code]
    texts = [moment.strftime(form.replace("%Y", f"{moment.year:04}")) for moment in moments]
    return Spelt("text", np.where(np.isnan(codes), -1, places), texts)


@dataclass(frozen=True, slots=True)
class Textual:
    """`work` takes so many texts, and then numbers. Where only the first varies, it sees each text once."""

    result: ValueType
    work: Callable[..., Any]
    texts: int = 3

    def __call__(self, first: Vector, *others: Vector, spend: Callable[[int], None] | None = None) -> Vector:
        """`spend` is told of the characters as they are made, and may stop the work."""
        size, work = _size((first, *others)), self.work
        spelt = of_size(first, size).spelt()
        rest = [_cells(each, is_text=place < self.texts) for place, each in enumerate(others, 1)]
        if all(len(each) == 1 for each in rest):
            texts, places = spelt.texts, spelt.places
        else:
            texts, places = _cells(spelt, is_text=True), np.arange(size)
        rows = zip(texts, *(repeat(each[0]) if len(each) == 1 else each for each in rest), strict=False)
        found: list[Any] = []
        while some := [None if None in row else work(*row) for row in islice(rows, _TEXTS_AT_ONCE)]:
            found += some
            if spend:
                spend(sum(map(len, filter(None, some))) if self.result == "text" else 0)
        if self.result != "text":
            return Numbers(self.result, np.array([*found, None], np.float64).take(places))
        is_known = np.array([*(each is not None for each in found), False])
        return Spelt("text", np.where(is_known[places], places, -1), [each or "" for each in found])


def _cells(vector: Vector, is_text: bool) -> list[Any]:
    if not is_text:
        return [code if code == code else None for code in vector.numbers().tolist()]
    spelt = vector.spelt()
    return [spelt.texts[place] if place >= 0 else None for place in spelt.places.tolist()]


@lru_cache(256)
def _like_pattern(pattern: str) -> re.Pattern[str]:
    """Each part between two % is taken at its first place, so no pattern can make the match backtrack."""
    parts = [""]
    for token in re.findall(r"\\.|.", pattern, re.DOTALL):
        if token == "%":
            parts.append("")
        else:
            parts[-1] += "." if token == "_" else re.escape(token[-1])
    middle = "".join(f"(?>.*?{part})" for part in parts[1:-1])
    return re.compile(parts[0] + middle + f".*{parts[-1]}" * (len(parts) > 1), re.DOTALL)


def _is_like(text: str, pattern: str) -> bool:
    return _like_pattern(pattern).fullmatch(text) is not None


def _ignoring_case(test: Callable[[str, str], bool]) -> Function:
    return Textual("boolean", lambda text, part: test(text.translate(_LOWER), part.translate(_LOWER)))


def _substring(text: str, start: float, count: float) -> str:
    return text[max(0, int(start) - 1) : max(0, int(start) - 1 + max(0, int(count)))]


def _replace(text: str, old: str, new: str) -> str:
    _allow_text(len(text) + (len(new) - len(old)) * text.count(old) if old else 0)
    return text.replace(old, new) if old else text


def _concat(*texts: str) -> str:
    _allow_text(sum(map(len, texts)))
    return "".join(texts)


def _allow_text(length: int) -> None:
    if length > _LONGEST_TEXT:
        raise BudgetError(f"it makes a text of more than {_LONGEST_TEXT:,} characters")


def _as_text(vector: Vector) -> Vector:
    spelt = vector.spelt()
    return Spelt("text", spelt.places, spelt.texts)


def _converted(result: ValueType, kept: tuple[ValueType, ...], read: Callable[[str], float]) -> Function:
    def converted(vector: Vector) -> Vector:
        return Numbers(result, vector.numbers()) if vector.type in kept else Textual(result, read)(vector)

    return converted


def _field(position: int) -> Function:
    return lambda entities: entities.field(position) if isinstance(entities, Stored) else entities


FUNCTIONS: dict[str, Function] = {
    **{name: _comparison(name) for name in ("=", "<>", "<", "<=", ">", ">=")},
    "in": _is_in,
    "is_empty": lambda vector: truths(vector.are_empty()),
    **{name: _operator(name, "boolean") for name in ("and", "or")},
    "not": lambda condition: Numbers("boolean", 1 - condition.numbers()),
    "if": _if,
    "coalesce": coalesce,
    **{name: _operator(name, "number") for name in "+-*/"},
    "%": _numeric("number", np.fmod),
    "power": _numeric("number", np.power),
    "abs": _numeric("number", np.abs),
    "floor": _numeric("number", np.floor),
    "ceiling": _numeric("number", np.ceil),
    "truncate": _numeric("number", np.trunc),
    "sqrt": _numeric("number", np.sqrt),
    "ln": _numeric("number", np.log),
    "round": _numeric("number", _round),
    "contains": _ignoring_case(operator.contains),
    "starts_with": _ignoring_case(str.startswith),
    "ends_with": _ignoring_case(str.endswith),
    "like": _ignoring_case(_is_like),
    "like_exactly": Textual("boolean", _is_like),
    "lower": Textual("text", lambda text: text.translate(_LOWER)),
    "upper": Textual("text", lambda text: text.translate(_UPPER)),
    "trim": Textual("text", lambda text: text.strip(" ")),
    "length": Textual("number", len),
    "concat": Textual("text", _concat, texts=1 << 30),
    "substring": Textual("text", _substring, texts=1),
    "position": Textual("number", lambda text, part: text.find(part) + 1),
    "replace": Textual("text", _replace),
    "text": _as_text,
    "number": _converted(
        "number", ("number", "boolean"), lambda text: float(text) if NUMERAL.fullmatch(text) else math.nan
    ),
    "date": _converted("date", ("date",), date_code),
    "leading_number": Textual("number", lambda text: float(m[0]) if (m := NUMERAL.match(text)) else 0.0),
    "now": lambda: Numbers("date", np.array([time.time() // 1])),
    "year": _numeric("number", lambda codes: _in_units(codes, "Y") + 1970.0),
    "quarter": _numeric("number", lambda codes: _in_units(codes, "M") % 12 // 3 + 1.0),
    "month": _numeric("number", lambda codes: _in_units(codes, "M") % 12 + 1.0),
    "day": _numeric("number", lambda codes: (codes - _month_starts(_in_units(codes, "M"))) // DAY + 1),
    "weekday": _numeric("number", _weekdays),
    "hour": _numeric("number", lambda codes: codes % DAY // 3600),
    "minute": _numeric("number", lambda codes: codes % 3600 // 60),
    "start_of": _start_of,
    "format_date": _format_date,
    "days_between": _numeric("number", lambda first, second: (second - first) / DAY),
    "add_days": _numeric("date", lambda codes, days: codes + days * DAY),
    "add_months": _numeric("date", _add_months),
    "id": _field(0),
    "description": _field(2),
}
"""`below` follows edges, so `passing.py` has it."""

"""The given cells, column by column, and the values that each may stand for."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gqbe.results import Row
from gqbe_common.kernels.arrays import Floats, Int64s
from gqbe_common.text.folding import fold
from gqbe_common.values import ValueType
from gqbe_common.written.dates import MONTHS
from gqbe_common.written.marks import MISSING_ANYWHERE, is_missing
from query_server.infer.report import costs
from query_server.infer.report.terms import Term
from query_server.language.english import singular, words
from query_server.resolve.literals import DAY, Span, read_spans, to_moment

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NAMED_PARTS = {
    "month": {name[:end]: number for number, name in enumerate(MONTHS, 1) for end in (3, 4, None)},
    "weekday": {name[:end]: number for number, name in enumerate(WEEKDAYS, 1) for end in (3, 4, None)},
    "quarter": {
        f"{word}{number}": number for word in ("q", "qtr", "qtr ", "quarter ") for number in range(1, 5)
    },
}
_RANGES = {"year": (1000, 2999), "quarter": (1, 4), "month": (1, 12), "weekday": (1, 7), "day": (1, 31)}
_MONTHS_OF = {"start of month": 1, "start of quarter": 3, "start of year": 12}
_PATTERNS = {"%Y-%m": re.compile(r"\d{4}-\d\d"), "%H:%M:%S": re.compile(r"\d\d:\d\d:\d\d")}
_QUARTER = re.compile(r"(\d{4})[-/ ]*q(?:tr)? ?([1-4])|q(?:tr)? ?([1-4])[-/ ]*(\d{4})", re.IGNORECASE)
_BLANKS = ("(blank)", "(empty)", *MISSING_ANYWHERE)
_NOISE = 1e-10
_NATS_OF_A_TEXT = 6.0
_FEW_DIGITS = math.log(100)


class Spelling(NamedTuple):
    """One way to read a column's cells as numbers, dates or booleans."""

    codes: Floats
    """The different ones, in rising order."""
    ids: Int64s
    """For each row, the position of its code. After the last come an empty cell and one that is no value."""
    margins: list[tuple[Floats, float]]
    """How far a value may be from each code, with the cost of allowing that. The narrowest is first."""


class GivenColumn:
    def __init__(self, cells: Sequence[str], header: str) -> None:
        self.header, self.cells = header.strip(), [cell.strip() for cell in cells]
        self.values = [text for text in dict.fromkeys(self.cells) if not _is_blank(text)]
        """The different cells that are not empty."""
        self.has_empty = any(map(_is_blank, set(self.cells)))
        self._spellings: dict[tuple[str, str], list[Spelling]] = {}
        self._text_ids: dict[bool, tuple[dict[str, int], Int64s]] = {}

    def spellings(self, type: str, date_part: str = "") -> list[Spelling]:
        key = type, date_part if date_part in (*_NAMED_PARTS, "start of quarter") else ""
        if key not in self._spellings:
            self._spellings[key] = self._spell(lambda text: _read(text, *key), type == "number")
        return self._spellings[key]

    def text_ids(self, folded: bool) -> tuple[dict[str, int], Int64s]:
        """A number for each text, and each row's. An empty cell has 0."""
        if folded not in self._text_ids:
            cells = list(map(fold, self.cells)) if folded else self.cells
            ids = dict.fromkeys(("", *_BLANKS), 0)
            self._text_ids[folded] = ids, np.array([ids.setdefault(cell, len(ids)) for cell in cells])
        return self._text_ids[folded]

    def may_be(self, part: Term) -> bool:
        """Whether the cells look like this part of a date."""
        if pattern := _PATTERNS.get(part.date_part):
            return any(map(pattern.fullmatch, self.values[:3]))
        if months := _MONTHS_OF.get(part.date_part):
            return any(
                all(day.day == 1 and (day.month - 1) % months == 0 for day in map(to_moment, each.codes[:20]))
                for each in self.spellings("date", part.date_part)
            )
        low, high = (-math.inf, math.inf) if part.type == "date" else _RANGES.get(part.date_part, (0, 23))
        return any(
            low <= each.codes[0] and each.codes[-1] <= high and not (each.codes % 1).any()
            for each in self.spellings(part.type, part.date_part)
        )

    @cached_property
    def surprises(self) -> Floats:
        """For each cell, how many nats it takes to write down. It takes as much luck to hit it by chance."""
        if not (numbers := self.spellings("number")):
            return np.array([_NATS_OF_A_TEXT if cell else 0.5 for cell in self.cells])
        codes, ids, margins = numbers[0]
        steps = np.where(codes % 1 == 0, 1, 2 * margins[-1][0])
        return np.append(np.log(2 + 2 * np.abs(codes) / steps), (0.5, 0.0))[ids]

    @cached_property
    def has_counts(self) -> bool:
        return any(each.codes[0] >= 0 and not (each.codes % 1).any() for each in self.spellings("number"))

    @cached_property
    def may_be_shares(self) -> bool:
        return any(
            np.abs(each.codes).max() <= 100 and (each.codes % 1).any() for each in self.spellings("number")
        )

    def agrees_with(self, *titles: str) -> bool:
        """Whether the header has one of them."""
        return bool(self.header) and any(_stems(each) <= _stems(self.header) for each in titles if each)

    def _spell(self, read: Callable[[str], list[Span]], may_be_rounded: bool) -> list[Spelling]:
        if not any(map(read, self.values[:3])):
            return []
        spans = {text: found for text in self.values if (found := read(text))}
        if 2 * len(spans) < len(self.values):
            return []
        ways = (0, -1) if any(len(each) > 1 for each in spans.values()) else (0,)
        return [
            self._spelling({text: each[way] for text, each in spans.items()}, may_be_rounded, way != 0)
            for way in ways
        ]

    def _spelling(self, spans: dict[str, Span], may_be_rounded: bool, is_second: bool) -> Spelling:
        lows, _, rounded_lows, _ = np.array(list(spans.values())).T
        # 43.62 and 43.620000000000005 are one number.
        plain = [float(f"{each:.13g}") if may_be_rounded and each % 1 else each for each in lows.tolist()]
        codes, firsts, places = np.unique(plain, return_index=True, return_inverse=True)
        known = dict(zip(spans, places.tolist(), strict=True))
        ids = [known.get(cell, len(codes) + (not _is_blank(cell))) for cell in self.cells]
        cost = costs.RESPELT * is_second
        if not may_be_rounded:
            return Spelling(codes, np.array(ids), [(np.zeros(len(codes)), cost)])
        noise, own = _NOISE * np.abs(codes) + 1e-12, (lows - rounded_lows)[firsts]
        margins = [(np.minimum(noise, own), cost)]
        has_few_digits = np.log(1 + np.abs(codes) / (2 * own)).max() < _FEW_DIGITS and not (codes % 1).any()
        cost += costs.ROUNDED_TO_FEW_DIGITS if has_few_digits else costs.ROUNDED
        # A report has one format for a column, but may drop the zeros at a number's end.
        margins.append((np.maximum(own.min(), noise), cost))
        if (own > 2 * margins[-1][0]).any():
            margins.append((np.maximum(own, noise), cost + costs.RESPELT))
        return Spelling(codes, np.array(ids), margins)


class Given:
    """Rows of the result: all of them, or else examples."""

    def __init__(
        self, rows: Sequence[Row], header: Sequence[str], are_all: bool, where: Sequence[str] = ()
    ) -> None:
        self.rows, self.are_all, self.where = rows, are_all, where
        titles = header or [""] * len(rows[0])
        self.columns = list(map(GivenColumn, zip(*rows, strict=True), titles))


def _is_blank(cell: str) -> bool:
    return not cell or is_missing(cell) or cell in _BLANKS


def _read(text: str, type: str, date_part: str) -> list[Span]:
    if (number := _NAMED_PARTS.get(date_part, {}).get(text.lower().rstrip("."))) is not None:
        text = str(number)
    elif date_part == "start of quarter" and (match := _QUARTER.fullmatch(text)):
        text = datetime(int(match[1] or match[4]), 3 * int(match[2] or match[3]) - 2, 1).isoformat()
    spans = read_spans(text, ValueType[type.upper()])
    # A year is a number, and so is a spreadsheet's count of days.
    return (
        []
        if type == "date" and spans and (spans[0].high - spans[0].low > 360 * DAY or text.isdigit())
        else spans
    )


def _stems(text: str) -> set[str]:
    return {singular(word) for word in re.findall(r"\w+", words(text).casefold())} or {text}

"""A question as words, with its quotations, its numbers and its dates.

A set of words is a *mask*: an integer with a bit for the position of each.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gqbe_common.text.folding import fold
from gqbe_common.written.dates import Period, read_date
from gqbe_common.written.numbers import read_number
from query_server.language import cues
from query_server.language.english import words as split_name
from query_server.language.thesaurus import stem_of

_WORD = re.compile(
    r"""\d{4}[-/]\d\d?(?:[-/]\d\d?(?:[ T]\d\d:\d\d(?::\d\d)?)?)?(?!\d)
    | \d\d?[/.]\d\d?[/.]\d{4} | \d+(?::\d\d)+(?:\.\d+)?
    | (?:(?<![\w-])-)?[$€£]?\d+(?:,\d{3})*(?:\.\d+)?(?:st|nd|rd|th|k)?(?![^\W_])
    | [^\W_]+?(?=n['’]t\b) | n['’]t\b | ['’]s\b | [^\W_]+ | [<>!]?= | <> | [,.?;:()<>%]""",
    re.VERBOSE | re.IGNORECASE,
)
_QUOTED = re.compile(r"""["“”]([^"“”]+)["“”]|(?<!\w)['‘`]+(?!s\b)(.+?)['’]+(?!\w)""")
_SPELT = {"n't": "not", "cannot": "not", "dont": "not", "doesnt": "not", "didnt": "not", "&": "and"}
_NO_COLUMN = -1


@dataclass(slots=True)
class Word:
    text: str
    """Folded."""
    stem: str
    start: int
    end: int
    is_capital: bool
    """It has a capital letter that no sentence's start explains."""
    column: int = _NO_COLUMN
    """That of the header's cell which it is in."""


class Figure(NamedTuple):
    """A number or a date. A year is both."""

    first: int
    last: int
    number: float | None
    period: Period | None
    month: int = 0
    """Of any year."""

    @property
    def mask(self) -> int:
        return span(self.first, self.last)


class Question:
    """The cells of a header follow the words, each as a sentence of its own."""

    def __init__(self, text: str, header: Sequence[str] = ()) -> None:
        self.length = len(text)
        self.text, self.words = text, _read_words(text, 0, _NO_COLUMN)
        for column, title in enumerate(header):
            cell = f" ; {split_name(title)}"
            self.words += _read_words(cell, len(self.text), column)
            self.text += cell
        self.texts = [word.text for word in self.words]
        self.quotations = list(self._quotations())
        self.figures = list(self._figures())

    def __getitem__(self, position: int) -> str:
        """The word there, or nothing outside the question."""
        return self.texts[position] if 0 <= position < len(self.texts) else ""

    def spelling(self, first: int, last: int) -> str:
        return self.text[self.words[first].start : self.words[last].end]

    def _quotations(self) -> Iterator[tuple[int, int, str]]:
        for found in _QUOTED.finditer(self.text):
            start, end = found.span(found.lastindex or 0)
            if inside := [place for place, word in enumerate(self.words) if start <= word.start < end]:
                yield inside[0], inside[-1], self.text[start:end].strip()

    def _figures(self) -> Iterator[Figure]:
        place = 0
        while place < len(self.texts):
            figure = self._date_in_words(place) or self._figure(place)
            if figure:
                yield figure
            place = 1 + (figure.last if figure else place)

    def _date_in_words(self, first: int) -> Figure | None:
        if not any(self[first + later] in cues.MONTHS for later in range(3)):
            return None
        if self[first] in cues.MONTHS or self[first][0].isdigit():
            for last in range(min(first + 4, len(self.texts) - 1), first, -1):
                if self[last].isdigit() and len(self[last]) == 4:
                    text = " ".join(
                        each for each in self.texts[first : last + 1] if each not in ("of", ",", "in")
                    )
                    if period := read_date(text, "month first"):
                        return Figure(first, last, None, period)
        is_month = self[first] in cues.MONTHS and (self.words[first].is_capital or self[first - 1] == "in")
        return Figure(first, first, None, None, cues.MONTHS[self[first]]) if is_month else None

    def _figure(self, place: int) -> Figure | None:
        text = self[place]
        number = cues.NUMBERS.get(text)
        if number is None and text[-1:] != "'" and any(map(str.isdigit, text[:3])):
            digits = re.sub("(?:st|nd|rd|th|k)$", "", text)
            if not (written := read_number(digits, ".")):
                period = read_date(text.upper(), "month first") or read_date(text, "day first")
                return period and Figure(place, place, None, period)
            number = float(written.plain) * cues.SCALES.get(text[-1], 1)
        if number is None:
            return None
        if self[place + 1] in cues.SCALES:
            return Figure(place, place + 1, number * cues.SCALES[self[place + 1]], None)
        if text.isdigit() and 1500 <= number < 2200:
            return Figure(place, place, number, read_date(text, "month first"))
        return Figure(place, place, number, None)


def span(first: int, last: int) -> int:
    return (2 << last) - (1 << first)


def positions(mask: int) -> list[int]:
    return [place for place in range(mask.bit_length()) if mask >> place & 1]


def _read_words(text: str, offset: int, column: int) -> list[Word]:
    words: list[Word] = []
    for found in _WORD.finditer(text):
        folded, opens = fold(found[0]), not words or words[-1].text in ".?;"
        folded = _SPELT.get(folded, folded)
        is_capital = found[0][opens:] != found[0][opens:].lower()
        words.append(
            Word(folded, stem_of(folded), offset + found.start(), offset + found.end(), is_capital, column)
        )
    return words

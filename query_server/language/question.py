"""A question as words, with its quotations, its numbers and its dates.

A set of words is a *mask*: an integer with a bit for the position of each.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from gqbe_common.text.folding import fold
from query_server.language.english import words as split_name
from query_server.language.figures import read_figures
from query_server.language.thesaurus import stem_of

_WORD = re.compile(
    r"""\d{4}[-/]\d\d?(?:[-/]\d\d?(?:[ T]\d\d:\d\d(?::\d\d)?)?)?(?!\d)
    | \d\d?[/.]\d\d?[/.]\d{4} | \d+(?::\d\d)+(?:\.\d+)?
    | (?:(?<![\w-])-)?[$€£]?\d+(?:,\d{3})*(?:\.\d+)?(?:st|nd|rd|th|k)?(?![^\W_])
    | no\.(?=\s?\d) | \#(?=\s?\d) | [^\W\d_]+_\d+\b
    | (?:not\ only | no\ longer | over\ time | over\ the\ years)\b
    | [^\W_]+?(?=n['’]t\b) | n['’]t\b | ['’]s\b | [^\W_]+ | [<>!]?= | <> | [,.?;:()<>%*+] | (?<=\ )/""",
    re.VERBOSE | re.IGNORECASE,
)
_QUOTED = re.compile(r"""["“”]([^"“”]+)["“”]|(?<!\w)['‘`]+(?!s\b)(.+?)['’]+(?!\w)""")
_SPELT = {
    **dict.fromkeys(("n't", "cannot", "dont", "doesnt", "didnt", "no longer"), "not"),
    **dict.fromkeys(("no.", "#"), "id"),
    **dict.fromkeys(("over time", "trend"), "monthly"),
    "over the years": "yearly",
    "not only": "both",
}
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


class Question:
    """The cells of a header follow the words, each as a sentence of its own."""

    def __init__(self, text: str, header: Sequence[str] = ()) -> None:
        self.text, self.words = text, _read_words(text, 0, _NO_COLUMN)
        for column, title in enumerate(header):
            cell = f" ; {split_name(title)}"
            self.words += _read_words(cell, len(self.text), column)
            self.text += cell
        self.texts = [word.text for word in self.words]
        self.quotations = list(self._quotations())
        self.figures = list(read_figures(self.texts, [word.is_capital for word in self.words], date.today()))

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


def span(first: int, last: int) -> int:
    return (2 << last) - (1 << first)


def positions(mask: int) -> list[int]:
    found = []
    while mask:
        found.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return found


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

"""Cuts the text of a query into tokens."""

import re
from typing import NamedTuple

from gqbe_common.text.tokens import split_words

QUOTES = '"“”„«»「」'
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TOKEN = re.compile(
    rf"""(?:(?P<hint>[^\s:\d{QUOTES}][^\s:{QUOTES}]*):)?
    (?: [{QUOTES}](?P<phrase>[^{QUOTES}]*)[{QUOTES}]
      | (?P<date>(?:{_DAY}\ (?:{_MONTH})\.?|(?:{_MONTH})\.?\ {_DAY}),?\ \d{{4}}\b)
      | (?P<run>[^\s{QUOTES}]+) )""",
    re.VERBOSE | re.IGNORECASE,
)
_POSSESSIVE = re.compile(r"(?<=\w)['’]s$", re.IGNORECASE)
_ISO_DATE = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)")
# As in `compounds` of the index: 1.5 is not 15, nor is 3-4 the same as 34.
_OPTIONAL_MARKS = re.compile(r"(?<=\d)[,'’-](?=\d{3})|(?<=[^\W\d])['’./-](?=\w)|(?<=\w)['’./-](?=[^\W\d])")

Phrase = tuple[str, ...]


class Token(NamedTuple):
    """A quoted phrase, a date, a possessive 's, or a run of other characters between spaces."""

    text: str
    """As it was typed, without the punctuation of the sentence around it."""
    start: int
    words: Phrase
    hint: Phrase = ()
    """The type or column before a colon."""
    spellings: tuple[Phrase, ...] = ()
    """The same words as the graph may have them: without their punctuation, or as an ISO date."""
    is_quoted: bool = False
    is_date: bool = False

    @property
    def is_plain(self) -> bool:
        return not self.is_quoted and not self.hint

    @property
    def word(self) -> str:
        """The token's only word, or "" where it has several, a hint or quotes."""
        return self.words[0] if len(self.words) == 1 and self.is_plain else ""


def parse_query(text: str) -> list[Token]:
    """The tokens of a query."""
    tokens = []
    for found in _TOKEN.finditer(text):
        hint, phrase, date, run = found.groups("")
        shown, start = found[0], found.start()
        if run.isascii() and run.isalnum() and not hint:
            tokens.append(Token(run, start, (run.lower(),)))
            continue
        if run:
            start += len(shown) - len(shown := shown.lstrip("([‘'¿¡,;"))
            shown, run = shown.rstrip("?!,;:)]’'."), run.rstrip("?!,;:)]’'.")
        possessive = None if hint else _POSSESSIVE.search(shown)
        if possessive:
            shown = run = shown[: possessive.start()]
        if words := tuple(split_words(phrase or date or run)):
            dates = _as_dates(phrase or date or run, words, bool(date))
            joined = tuple(split_words(_OPTIONAL_MARKS.sub("", phrase or run)))
            spellings = tuple(each for each in (*dates, joined) if each and each != words)
            hinted = tuple(split_words(hint))
            tokens.append(Token(shown, start, words, hinted, spellings, bool(phrase), bool(dates)))
        elif hint:
            tokens += [token._replace(start=found.start()) for token in parse_query(hint)]
        if possessive:
            tokens.append(Token(possessive[0], start + len(shown), ("s",)))
    return tokens


def _as_dates(text: str, words: Phrase, has_month_name: bool) -> list[Phrase]:
    """The words of a date as ISO 8601 writes it."""
    if has_month_name:
        day, name = sorted(words[:2])
        year, month, day = words[2], str(_MONTHS.index(name[:3]) + 1), day.rstrip("stndrh")
    elif iso := _ISO_DATE.fullmatch(text):
        year, _, month, day = iso.groups()
    else:
        return []
    return [(year, month.zfill(2), day.zfill(2))]

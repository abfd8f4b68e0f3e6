"""What the names of a column and a table say about whether the one refers to the other."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from index_server.sources.relational.schema import Column, Table
from index_server.sources.words import is_plural, singular, split_words, word_set

Words = tuple[str, ...]

_ID_WORDS = word_set("id key fk pk sk ref uuid guid code")
_KEY_WORDS = _ID_WORDS | word_set("no nr num number")
_KEY_PREFIXES = word_set("id fk pk")
_ENDING_IN_ID = word_set("uuid guid paid unpaid valid invalid void grid bid aid kid acid liquid solid hybrid")
_ENDING_IN_KEY = word_set("monkey turkey donkey hockey jockey whiskey hotkey")
_GLUED = re.compile(r"(.+?)\d*(id|(?<=...)key)")
_TABLE_AFFIXES = word_set("ref tbl tb t dim fact lkp lookup table list data dataset")
_QUALIFIERS = word_set("from to in of a b")
"""After a table's name, these start a role: `station_from_id`."""

_COUNTING = word_set("count cnt total num number no n nb qty sum max min avg per has is sort display")
_MEASURES = word_set(
    "order rank position level size score rating age weight stock staff crew inventory quantity amount price"
)
_DESCRIPTIVE = word_set("name title label description type date day month year time value")

_SUPERIORS = word_set("manager mgr supervisor boss reportto mentor")
_ROLES = _SUPERIORS | word_set("owner author creator assignee sender recipient follower")
_PEOPLE = word_set("user employee emp staff person member")


class Likeness(IntEnum):
    NONE = 0
    ROLE = 1
    """`manager_id` and `employees`"""
    ABBREVIATION = 2
    """`dept_id` and `departments`"""
    PART = 3
    """`status_id` and `order_statuses`"""
    QUALIFIED = 4
    """`home_team_id` and `teams`"""
    SAME_COLUMN = 5
    """`isbn` and `books.isbn`"""
    TABLE = 6
    """`author_id` and `authors`"""


@dataclass(frozen=True)
class Name:
    """A column's name, in singular words."""

    words: Words
    stem: Words
    """Without the words that only say that it is a key."""
    has_plural: bool

    @property
    def says_key(self) -> bool:
        return self.stem != self.words

    @property
    def says_id(self) -> bool:
        """More surely than `says_key`, since `room_number` may also be a number of rooms."""
        return self.says_key and not _ID_WORDS.isdisjoint((self.words[0], self.words[-1]))

    @property
    def says_amount(self) -> bool:
        """As `employees`, `book_count` and `sort_order` do."""
        is_measure = not self.says_key and "".join(self.words) in _MEASURES
        return not self.says_id and (self.has_plural or is_measure or not _COUNTING.isdisjoint(self.stem))

    @property
    def is_descriptive(self) -> bool:
        """Tables have such columns in common without being related."""
        return "".join(self.words) in _DESCRIPTIVE


@cache
def column_name(name: str) -> Name:
    # A number at the end tells two roles apart, as in `player1_id` and `player2_id`.
    spelt = [word for word in (word.rstrip("0123456789") for word in split_words(name)) if word]
    if spelt and spelt[-1] not in _ENDING_IN_ID | _ENDING_IN_KEY and (glued := _GLUED.fullmatch(spelt[-1])):
        spelt[-1:] = glued.groups()
    words = tuple(map(singular, spelt))
    stem = list(words[1:] if len(words) > 1 and words[0] in _KEY_PREFIXES else words)
    while stem and stem[-1] in _KEY_WORDS:
        stem.pop()
    return Name(words, tuple(stem), any(map(is_plural, spelt)))


@cache
def table_words(name: str) -> Words:
    words = tuple(map(singular, split_words(name)))
    return tuple(word for word in words if word not in _TABLE_AFFIXES) or words


def may_join(table: Table, column: Column) -> bool:
    """Whether it is in a key, or is called like one. No other binary column is read."""
    is_unique = any(column in key for key in (table.primary_key, *table.unique_keys))
    return is_unique or table.is_reference(column) or column_name(column.name).says_id


def likeness_to_table(column: Name, table: Words) -> Likeness:
    stem = column.stem[:-1] if column.stem[-1:] == ("name",) else column.stem
    if not stem or not table:
        return Likeness.NONE
    if "".join(table) in ("".join(stem), "".join(column.words)):
        return Likeness.TABLE
    has_role_after = stem[: len(table)] == table and stem[len(table)] in _QUALIFIERS
    if _ends_with(stem, table) or (column.says_key and has_role_after):
        return Likeness.QUALIFIED
    if _ends_with(table, stem):
        return Likeness.PART
    if column.says_key and len(stem) == len(table) and all(map(_abbreviates, stem, table)):
        return Likeness.ABBREVIATION
    return Likeness.NONE


def likeness_to_column(column: Name, key: Name) -> Likeness:
    """A key called only `id`, `code` or `name` is like no other column."""
    if not key.stem or key.is_descriptive:
        return Likeness.NONE
    if "".join(column.words) == "".join(key.words):
        return Likeness.SAME_COLUMN
    if key.says_key and (_ends_with(column.words, key.words) or column.stem == key.stem):
        return Likeness.QUALIFIED
    if column.says_id and key.says_id and column.stem in (key.stem[:-1], key.stem[1:]) and column.stem:
        return Likeness.PART
    return Likeness.NONE


def is_role(column: Name, table: Words, is_own_table: bool) -> bool:
    """Whether the column names a row above its own, or someone who would be in this table of people."""
    stem = "".join(column.stem)
    if is_own_table and stem in ("parent", "replyto"):
        return True
    if is_own_table and stem in _SUPERIORS:
        return not _PEOPLE.isdisjoint(table)
    is_person = (stem in _ROLES and column.says_id) or column.stem[-1:] == ("by",)
    return is_person and "".join(table) in _PEOPLE


def _ends_with(words: Words, end: Words) -> bool:
    return any("".join(words[start:]) == "".join(end) for start in range(1, len(words)))


def _abbreviates(short: str, long: str) -> bool:
    """Whether it is the word's start, and then some of its consonants."""
    start = next(place for place in range(len(short), -1, -1) if long.startswith(short[:place]))
    consonants = (letter for letter in long[start:] if letter not in "aeiou")
    return start > 0 and all(letter in consonants for letter in short[start:])

"""Which columns name a table's rows, and whether those rows are things or only links."""

import re
from dataclasses import dataclass

from index_server.sources.relational.copies import Copies
from index_server.sources.relational.schema import Column, Table
from index_server.sources.words import split_words, squash

_NAMES = ("name", "fullname", "displayname")
_TITLES = ("title", "label", "headline")
_FIRST_NAMES = ("firstname", "givenname", "forename", "fname", "namefirst")
_LAST_NAMES = ("lastname", "familyname", "surname", "lname", "namelast")
_ALIASES = ("alias", "nickname", "shortname", "abbreviation", "acronym", "username", "originaltitle")
_DESCRIPTIONS = ("description", "desc", "summary", "abstract", "overview", "bio", "biography")
_HANDLES = ("handle", "login", "slug", "nick", "sku", "code", "symbol", "ticker", "email")
"""These name a row if they are unique, even where the database does not say that they are."""
_SURROGATES = ("id", "uuid", "guid", "key", "pk", "hash")

_LONGEST_NAME = 60
_LEAST_DISTINCT_SHARE = 0.8
_WORDLESS = re.compile(r"[0-9 :./+-]*|[0-9a-fA-F-]{20,}|\d{4}-\d\d-\d\dT[\d:.+Z-]+")

_MOST_LINKED_KEYS = 6
"""Links grow with the square of the keys, and a row with more than these is a record of its own."""


@dataclass(frozen=True)
class Naming:
    name_columns: list[Column]
    """Joined by spaces, they are the row's name."""
    kinds: dict[Column, str]
    """The kind of text that each of the table's own columns gives."""
    is_link: bool

    def name(self, copies: Copies, row: str = "child") -> str:
        """SQL for a row's name, or null."""
        parts = ["' '", "NULL", *(copies.text(column, row) for column in self.name_columns)]
        return f"nullif(concat_ws({', '.join(parts)}), '')"


def choose_naming(table: Table, copies: Copies) -> Naming:
    own = table.own_columns()
    spelt = {_without_table_name(table, column): column for column in reversed(own)}
    names = _evident_name(spelt)
    is_link = (
        2 <= len(table.foreign_keys) <= _MOST_LINKED_KEYS
        and not table.is_referenced
        and (not names or _is_keyed_by_two_references(table))
    )
    names = [] if is_link else names or _likely_name(table, own, copies)

    kinds = dict.fromkeys(own, "value")
    kinds |= {spelt[word]: "description" for word in _DESCRIPTIONS if word in spelt}
    if names:
        kinds |= {spelt[word]: "alias" for word in _ALIASES if word in spelt}
        kinds |= dict.fromkeys(_natural_key(table.primary_key, own, copies), "alias")
    if len(names) == 1:
        kinds[names[0]] = "name"
    return Naming(names, kinds, is_link)


def holds_words(values: list[str]) -> bool:
    """Whether these are short texts with letters in them: no numbers, dates, digests or prose."""
    wordless = sum(bool(_WORDLESS.fullmatch(value)) for value in values)
    return 2 * wordless < len(values) and sum(map(len, values)) <= _LONGEST_NAME * len(values)


def _without_table_name(table: Table, column: Column) -> str:
    """In `Categories`, the column `CategoryName` is just a name."""
    name = squash(table.bare_name)
    forms = {name, name.removesuffix("s"), name.removesuffix("es"), name.removesuffix("ies") + "y"}
    words = split_words(column.bare_name)
    prefixes = ("".join(words[:count]) for count in range(len(words), 0, -1))
    return squash(column.bare_name).removeprefix(next((prefix for prefix in prefixes if prefix in forms), ""))


def _evident_name(spelt: dict[str, Column]) -> list[Column]:
    def first_of(words: tuple[str, ...]) -> list[Column]:
        return [spelt[word] for word in words if word in spelt][:1]

    given, family = first_of(_FIRST_NAMES), first_of(_LAST_NAMES)
    if given and family:
        return first_of(("fullname",)) or given + family
    if family:  # Beside a surname, `name` is the given name.
        return first_of(("name",)) + family
    return first_of(_NAMES + _TITLES)


def _likely_name(table: Table, own: list[Column], copies: Copies) -> list[Column]:
    """A column that may be a name, if its values bear that out. An order's `ShipName` repeats too much."""
    spelt = {column: _without_table_name(table, column) for column in own}
    has_identity = table.is_referenced or not set(table.primary_key) - set(own)
    unique = [column for key in table.unique_keys for column in _natural_key(key, own, copies)]
    handles = [column for word in _HANDLES for column in own if spelt[column] == word]
    candidates = [
        *(column for column in own if not spelt[column] and has_identity),
        *(column for column in own if spelt[column].endswith("name")),
        *(column for column in own if spelt[column] in ("subject", "caption", "description", "desc")),
        *_natural_key(table.primary_key, own, copies),
        *(column for column in handles if column in unique or copies.is_unique(column)),
        *(column for column in own if column in unique),
    ]
    return next(([column] for column in candidates if _holds_names(column, copies)), [])


def _natural_key(key: list[Column], own: list[Column], copies: Copies) -> list[Column]:
    """The key, if it is one column that people would say, such as a country's code."""
    is_spoken = len(key) == 1 and key[0] in own and not squash(key[0].name).endswith(_SURROGATES)
    return key if is_spoken and _holds_names(key[0], copies) else []


def _holds_names(column: Column, copies: Copies) -> bool:
    values = copies.sample(column) if column.storage in ("text", "mixed") else []
    return holds_words(values) and len(set(values)) >= _LEAST_DISTINCT_SHARE * len(values)


def _is_keyed_by_two_references(table: Table) -> bool:
    within = [key for key in table.foreign_keys if set(key.columns) <= set(table.primary_key)]
    return len(within) >= 2 and {column for key in within for column in key.columns} == set(table.primary_key)

"""Masks the secrets in columns that hold other things too: a setting's value, or a part of a text."""

import re
from collections.abc import Callable
from functools import partial

from index_server.sources.relational.copies import Copies
from index_server.sources.relational.schema import Column, Table
from index_server.sources.secrets.names import (
    HINTS,
    Suspicion,
    bears_out,
    is_random,
    name_words,
    suspicion_of,
)
from index_server.sources.secrets.texts import MAY_HOLD_SECRET, masked

_SETTING = r"setting|conf(ig(uration)?)?|option|param(eter)?|property|var(iable)?|env|pref(erence)?"
_SETTINGS_TABLE = re.compile(rf"\b({_SETTING}|secret|credential|kv)\b")
_SETTING_NAME = re.compile(rf"\b({_SETTING}|key|k|name|attribute|attr|field|path|code|item)$")
_SETTING_VALUE = re.compile(r"\b(value|val|v|wert|valeur|valor)\b")
_BOOKKEEPING = re.compile(r"\b(id|by|at|type|description|comment|note|label|group|category|section|scope)$")
_SHORTEST_TEXT = 5
MASK_START = "[secret "


class Masks:
    """Each different secret gets a number, so that rows which differed or joined still do."""

    def __init__(self, copies: Copies) -> None:
        self._copies = copies
        self._numbers: dict[str, int] = {}

    def apply(self, table: Table, column: Column) -> int:
        """Returns how many of the column's cells held a secret."""
        changed: dict[int, str] = {}
        if column.storage in ("text", "mixed"):
            cell = self._copies.cell(column)
            test = f"strlen({cell}) >= {_SHORTEST_TEXT} AND regexp_matches({cell}, ?)"
            changed |= self._changes(table, [column], test, MAY_HOLD_SECRET, self._in_text)
        for name in _setting_names(table, column):
            test = f"regexp_matches({self._copies.cell(name)}, ?, 'i')"
            changed |= self._changes(table, [column, name], test, HINTS, partial(self._in_setting, table))
        self._copies.replace(column, changed)
        return len(changed)

    def _changes(
        self, table: Table, columns: list[Column], test: str, pattern: str, change: Callable[..., str]
    ) -> dict[int, str]:
        """By position. The order of the hashes makes the numbers independent of the order of the rows."""
        cells = list(map(self._copies.cell, columns))
        query = f"""SELECT position, {", ".join(cells)} FROM {self._copies.table(table)}
            WHERE {cells[0]} <> '' AND {test} ORDER BY md5({cells[0]})"""
        found = self._copies.ask(query, [pattern])
        return {position: new for position, old, *rest in found if (new := change(old, *rest)) != old}

    def _in_text(self, text: str) -> str:
        return masked(text, self._mask)

    def _in_setting(self, table: Table, value: str, name: str) -> str:
        suspicion, is_key = suspicion_of(name), name_words(name)[-1:] == ["key"]
        # Among settings, `pass` is no football's and `salt` no recipe's.
        if suspicion is Suspicion.DOUBTFUL or (is_key and suspicion is Suspicion.FAINT):
            suspicion = Suspicion.LIKELY if _is_called(_SETTINGS_TABLE, table.own_name) else suspicion
        is_secret = bears_out(suspicion, [value]) or (is_key and is_random(value))
        return self._mask(value) if is_secret else value

    def _mask(self, secret: str) -> str:
        return f"{MASK_START}{self._numbers.setdefault(secret, len(self._numbers) + 1)}]"


def _setting_names(table: Table, column: Column) -> list[Column]:
    """The columns that may say which setting this one holds the value of."""
    texts = [other for other in table.columns if other is not column and other.storage in ("text", "mixed")]
    is_of_settings = _is_called(_SETTINGS_TABLE, table.own_name)
    names = [other for other in texts if _is_called(_SETTING_NAME, other.name)] or texts * is_of_settings
    if _is_called(_SETTING_VALUE, column.name):
        return names if is_of_settings or column.storage != "number" else []
    has_value = any(_is_called(_SETTING_VALUE, other.name) for other in table.columns)
    if has_value or not is_of_settings or column.storage == "date" or _is_called(_BOOKKEEPING, column.name):
        return []
    return [name for name in names if table.columns.index(name) < table.columns.index(column)]


def _is_called(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.search(" ".join(name_words(name))))

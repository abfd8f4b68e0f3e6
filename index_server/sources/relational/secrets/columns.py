"""Which columns hold nothing but passwords, their hashes, tokens or keys."""

import re
from collections.abc import Sequence

from index_server.sources.relational.schema import Column, Table
from index_server.sources.secrets.names import (
    Suspicion,
    bears_out,
    is_random,
    mostly,
    name_words,
    suspicion_of,
)
from index_server.sources.secrets.texts import WELL_KNOWN

_BARE_NAMES = ("key", "hash", "value", "digest", "id", "uuid")
"""The `key` of `api_keys` is an API key, and the `id` of `sessions` a session's."""
_LOGIN = re.compile(r"user ?name|login|mail")
_ACCOUNT = re.compile(r"user ?name|login|password|card")
_MEETING = re.compile(r"\b(title|topic|room|speaker|track)\b")
_VISIT = re.compile(r"\b(ip|agent|expire|expiry|cooky)\b")
_MIXED_CASE = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[\w+/=-]{24,}")


def has_secret_name(column: Column) -> bool:
    """Such a column is not even read."""
    return column.storage not in ("boolean", "date") and suspicion_of(column.name) is Suspicion.CERTAIN


def has_secret_values(table: Table, column: Column, values: list[str], tables: Sequence[Table]) -> bool:
    """Whether a sample looks like well-known hashes or keys, or bears out what the column's name suggests."""
    if not values or column.storage in ("boolean", "date"):
        return False
    if mostly(WELL_KNOWN.fullmatch, values):
        return True
    words = name_words(column.name)
    if " ".join(words) in _BARE_NAMES:
        words = list(dict.fromkeys([*name_words(table.own_name), *words]))
    suspicion = suspicion_of(" ".join(words))
    is_varied = 2 * len(set(values)) > len(values)
    if suspicion is Suspicion.DOUBTFUL and is_varied and column.storage != "number" and _has(table, _LOGIN):
        return True
    if words[-1:] == ["pin"]:
        return _has(table, _ACCOUNT) and mostly(re.compile(r"\d{4,8}").fullmatch, values)
    if suspicion is Suspicion.FAINT and "session" in words and any(map(_holds_meetings, tables)):
        return False
    if words[-1:] == ["key"] and suspicion in (Suspicion.FAINT, Suspicion.NONE):
        # A warehouse joins its tables by hashes that it calls keys.
        if table.is_reference(column) or (table.is_referenced and column in table.primary_key):
            return False
        if "public" not in words and mostly(_MIXED_CASE.fullmatch, values) and mostly(is_random, values):
            return True
    return bears_out(suspicion, values)


def _has(table: Table, name: re.Pattern[str]) -> bool:
    return any(name.search(" ".join(name_words(column.name))) for column in table.columns)


def _holds_meetings(table: Table) -> bool:
    """As the sessions of a conference are, whose ids let nobody log in."""
    return (
        name_words(table.own_name)[-1:] == ["session"] and _has(table, _MEETING) and not _has(table, _VISIT)
    )

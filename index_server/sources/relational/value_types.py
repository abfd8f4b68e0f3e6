"""Keeps the type that a source gave a column, where the spellings of its values would suggest another."""

import re

from gqbe_common.values import LONG_NUMBER, NUMBER
from index_server.sources.relational.copies import Copies
from index_server.sources.relational.keys.names import column_name
from index_server.sources.relational.schema import Column, Table

_UNUSUAL = r"[eE+]|\.$|^-?\.|^-0$"
_TRAILING_ZERO = r"\.[0-9]+0$"


def value_type(table: Table, column: Column, copies: Copies) -> str:
    """As in `ColumnOrigin`."""
    is_declared = column.value_type is None
    if not is_declared and (column.value_type or len(set(map(len, copies.sample(column)))) < 2):
        return column.value_type or ""  # In a text file, numbers of one length are codes.
    if column.storage == "number":
        return "number" * _has_long_amounts(table, column, copies)
    return "text" * (is_declared and column.storage == "text" and _needs_its_spellings(table, column, copies))


def _has_long_amounts(table: Table, column: Column, copies: Copies) -> bool:
    """A number of more than 15 digits is an identifier only in a key, or where a float would confuse two."""
    if column in table.primary_key or column_name(column.name).says_key:
        return False
    long = f"strlen({copies.cell(column)}) > 15 AND {copies.text(column)} SIMILAR TO '{LONG_NUMBER}'"
    query = f"""SELECT count(DISTINCT text), count(DISTINCT text::DOUBLE)
        FROM (SELECT {copies.text(column)} AS text FROM {copies.table(table)} WHERE {long})"""
    ((texts, numbers),) = copies.ask(query)
    return bool(0 < texts == numbers)


def _needs_its_spellings(table: Table, column: Column, copies: Copies) -> bool:
    """Texts compare as numbers only if a program plainly wrote numbers, as in 2.50 and 3.00 but not 1.10."""
    sample = copies.sample(column)
    if len({text for text in sample if text.lower() in ("true", "false")}) > 2:
        return True
    if not any(re.fullmatch(NUMBER, text) for text in sample):
        return False
    query = f"""
        SELECT count(DISTINCT text) > count(DISTINCT try_cast(text AS DOUBLE))
            OR bool_or(regexp_matches(text, '{_UNUSUAL}'))
            OR (bool_or(regexp_matches(text, '{_TRAILING_ZERO}'))
                AND count(DISTINCT length(split_part(text, '.', 2))) > 1)
        FROM (SELECT DISTINCT {copies.text(column)} AS text FROM {copies.table(table)})
        WHERE text SIMILAR TO '{NUMBER}'"""
    is_version = column_name(column.name).words[-1:] == ("version",) and any("." in text for text in sample)
    return is_version or bool(copies.ask(query)[0][0])

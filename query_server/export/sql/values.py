"""Reads a column as the build read it."""

import re
from dataclasses import replace

import numpy as np

from gqbe.results import ValueType
from gqbe_common.origins import ColumnOrigin
from gqbe_common.values import TIME_ZONE
from query_server.execute.labels import Labels
from query_server.export import listing
from query_server.export.sql import syntax
from query_server.export.sql.cells import MIDNIGHT, STRAY, TEXT, VALUE, Cell, computed, full_date
from query_server.export.sql.syntax import NULL, Dialect, Sql, case, infix, is_in, negated
from query_server.schema.catalog import column_id

_SAMPLE_SIZE = 1_000
_LONGEST_FLOAT = 16
_IN_UTC = {"mysql": "CONVERT_TZ({0}, @@session.time_zone, '+00:00')", "": "{0:tight} AT TIME ZONE 'UTC'"}
_AFTER_THE_DAY = re.compile(rf".{{10}}([T ][0-9:.]+)?({TIME_ZONE})?")
_FROM_TEXT: dict[ValueType, syntax.Template] = {
    "number": {"sqlite": "CAST({0} AS NUMERIC)", "": "CAST({0} AS {DOUBLE})"},
    "date": {"sqlite": "{0}", "": "CAST({0} AS {TIMESTAMP})"},
}


def stored_cell(labels: Labels, dialect: Dialect, label: int, stored: Sql, origin: ColumnOrigin) -> Cell:
    """It is empty where the entity has no value of the label, and equal where gqbe has one value."""
    kind = labels.catalog.value_type(label)
    text = stored_text(labels, dialect, stored, origin)
    if kind == "text":
        return replace(computed(dialect, kind, text), label=label)
    strays = listing.values(labels.catalog, label, only_strays=True)
    is_native = origin.storage == kind and not strays
    is_typed = negated(is_in(text, list(map(dialect.string, strays)))) if strays else syntax.TRUE
    if is_native:
        value = _native(dialect, stored, origin)
    elif kind == "boolean":
        value = infix(dialect.fill("LOWER({0})", text), "=", dialect.string("true"))
    elif kind == "date" and dialect in ("duckdb", "mysql") and has_zones(sample(labels, label)):
        value = dialect.fill(_FROM_TEXT[kind], dialect.fill("LEFT({0}, 19)", text))
    else:
        value = dialect.fill(_FROM_TEXT[kind], text)
    midnight, shows_text = "", bool(strays) or (kind != "number" and not is_native)
    if kind == "date" and dialect == "sqlite":
        value, midnight = _comparable_dates(labels, dialect, label, value)
        shows_text = bool(strays) or value != text
    elif origin.declared_type == ("timestamp" if dialect == "mysql" else "timestamp with time zone"):
        # The database would read and show it in the zone of the session.
        value, shows_text = dialect.fill(_IN_UTC, stored), dialect != "mysql"
        text = dialect.fill("CAST({0} AS {TEXT})" + " || '+00'" * shows_text, value)
    parts = {VALUE: case(is_typed, value), STRAY: case(negated(is_typed), text)}
    if shows_text or kind == "date" or origin.storage == "text":
        parts[TEXT] = text
    if dialect == "mysql":
        parts[STRAY] = dialect.by_bytes(parts[STRAY])
    plain = computed(dialect, kind, parts[VALUE])
    return plain.with_parts(
        lambda part: parts.get(part) or plain.read(part),  # type: ignore[arg-type]
        keys=(VALUE, STRAY) if strays else (VALUE,),
        shows_text=shows_text or plain.shows_text,
        midnight=midnight,
        label=label,
    )


def stored_text(labels: Labels, dialect: Dialect, stored: Sql, origin: ColumnOrigin) -> Sql:
    """MySQL's collations nearly all overlook something, so it gets another only where that can matter."""
    cells = labels.catalog.origins.cells.get(column_id(origin.table, origin.name))
    is_lenient = origin.is_nondeterministic or (cells and cells.ignores and dialect != "mysql")
    text = _trimmed(dialect, stored, origin)
    return dialect.by_bytes(text) if origin.has_twins or is_lenient else text


def has_long_decimals(labels: Labels, label: int) -> bool:
    """Whether the database holds digits that gqbe shows, and leaves out when it compares."""
    origin = labels.catalog.origins.columns.get(labels.info.label_ids[label])
    is_exact = origin is not None and origin.declared_type in ("numeric", "decimal")
    return is_exact and max(map(len, sample(labels, label)), default=0) > _LONGEST_FLOAT


def has_zones(dates: list[str]) -> bool:
    return any(match and match[2] for match in map(_AFTER_THE_DAY.match, dates))


def sample(labels: Labels, label: int) -> list[str]:
    """The texts of its numbers or dates. Only some, if they are many."""
    first, end = labels.info.value_starts.item(label), labels.info.typed_ends.item(label)
    if every := labels.all_texts(label):
        return every[: end - first]
    return labels.stored_fields(np.linspace(first, end - 1, _SAMPLE_SIZE, dtype=np.int32))[1::3]


def _trimmed(dialect: Dialect, stored: Sql, origin: ColumnOrigin) -> Sql:
    """A column as a text, without the spaces around it, and null where it is empty."""
    text = stored if origin.storage == "text" else dialect.fill("CAST({0} AS {TEXT})", stored)
    if not origin.padded or stored == NULL:
        return text
    if origin.padding == " ":
        text = dialect.fill("TRIM({0})", text)
    elif origin.padding and dialect == "mysql":
        pattern = dialect.string(f"^[{origin.padding}]+|[{origin.padding}]+$")
        text = dialect.fill("REGEXP_REPLACE({0}, {1}, '')", text, pattern)
    elif origin.padding:
        code = "CHAR" if dialect == "sqlite" else "CHR"
        codes = (Sql("' '" if each == " " else f"{code}({ord(each)})") for each in origin.padding)
        text = dialect.fill("TRIM({0}, {1})", text, dialect.concat(*codes))
    return dialect.fill("NULLIF({0}, '')", text) if stored.nullable else text


def _native(dialect: Dialect, stored: Sql, origin: ColumnOrigin) -> Sql:
    if origin.is_single:
        return dialect.fill("CAST(CAST({0} AS {TEXT}) AS {DOUBLE})", stored)
    if origin.needs_cast:
        return dialect.fill({"postgres": "CAST({0} AS DECIMAL)", "": "CAST({0} AS UNSIGNED)"}, stored)
    return stored


def _comparable_dates(labels: Labels, dialect: Dialect, label: int, text: Sql) -> tuple[Sql, str]:
    """With their `Cell.midnight`. Texts that are all spelt alike compare as they are."""
    found = [match.groups("") for match in map(_AFTER_THE_DAY.match, sample(labels, label)) if match]
    spellings = {(re.sub("[0-9]", "0", time), zone) for time, zone in found}
    is_zoned = any(zone for _, zone in spellings)
    if labels.all_texts(label) and len(spellings) == 1 and not is_zoned:
        return text, spellings.pop()[0]
    if is_zoned:
        length = max(len(time) for time, _ in spellings) if len(spellings) == 1 else len(MIDNIGHT)
        text = dialect.fill(f"SUBSTR({{0}}, 1, {10 + length})", text)
    return full_date(dialect, text, any("." in time for time, _ in spellings)), MIDNIGHT

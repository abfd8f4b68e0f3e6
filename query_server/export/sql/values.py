"""Reads a column as the build read it, and tests it as gqbe does."""

import re
from typing import NamedTuple

from sqlglot import exp

from gqbe_common.origins import ColumnOrigin
from gqbe_common.values import ValueType
from query_server.export.plan import Among, Attribute, Compare, Holds
from query_server.export.spelling import (
    caseless_pattern,
    has_ascii_cases,
    has_time,
    spell_moment,
    word_pattern,
)
from query_server.export.sql.syntax import (
    SIGNS,
    Sql,
    any_of,
    call,
    case,
    cast,
    concat,
    is_in,
    is_set,
    number,
    string,
)

CONSTANT = ColumnOrigin("", "", "text", needs_cast=True)
"""For a literal that stands where a column would."""

_NATIVE = {"number": ValueType.NUMBER, "date": ValueType.DATE, "boolean": ValueType.BOOLEAN}


class Value(NamedTuple):
    """What stands at a variable for values."""

    stored: Sql
    origin: ColumnOrigin
    attribute: Attribute
    dialect: str

    @property
    def _is_native(self) -> bool:
        """Whether the database knows the type that gqbe found."""
        return _NATIVE.get(self.origin.storage) == self.attribute.type

    def shown(self) -> Sql:
        """Null where the entity has no value, and equal where gqbe has one value."""
        if self._is_native:
            return self._native()
        if self.attribute.type == ValueType.BOOLEAN and not self.attribute.misfits():
            return call("LOWER", self.text())
        if self.attribute.type == ValueType.NUMBER and self.origin.storage == "mixed":
            return self.text() if self.attribute.misfits() else self.typed()
        return self.text()

    def text(self) -> Sql:
        text = trimmed(self.stored.copy(), self.origin, self.dialect)
        return by_bytes(text, self.dialect) if self.origin.has_twins else text

    def typed(self) -> Sql:
        """In gqbe's order, and null for a value that is not of the attribute's type."""
        if self.attribute.type == ValueType.TEXT:
            return (
                by_bytes(self.text(), self.dialect) if self.dialect in ("postgres", "mysql") else self.text()
            )
        if self._is_native:
            typed = self._native()
        elif self.attribute.type == ValueType.NUMBER:
            typed = cast(self.stored.copy(), "DOUBLE")
        else:
            typed = call("LOWER", self.text()) if self.attribute.type == ValueType.BOOLEAN else self.text()
        misfits = self.attribute.misfits()
        if not misfits and not (self.origin.padded and isinstance(typed, exp.Cast)):
            return typed
        return case([(is_in(self.text(), list(map(string, misfits)), negated=True), typed)])

    def passes(self, test: Among | Compare | Holds) -> Sql:
        if isinstance(test, Holds):
            return holds(self.text(), test, self.dialect)
        if isinstance(test, Compare):
            return self.compare(self.typed(), test)
        if self.origin is CONSTANT:
            return exp.Boolean(
                this=any(each.text == self.stored.name for each in test.constants) != test.negated
            )
        texts = [string(each.text) for each in test.constants if each.code is None]
        typed_constants = [
            self._literal(each.text, each.code) for each in test.constants if each.code is not None
        ]
        if not typed_constants or (self.attribute.type == ValueType.DATE and not self._is_native):
            return is_in(self.text(), texts + typed_constants, test.negated)
        if not test.negated:
            return any_of([is_in(self.typed(), typed_constants), is_in(self.text(), texts)])
        others = [string(each) for each in self.attribute.misfits() if string(each) not in texts]
        return any_of([is_in(self.typed(), typed_constants, negated=True), is_in(self.text(), others)])

    def compare(self, typed: Sql, test: Compare) -> Sql:
        """`typed` is one of the column's values, or the least or greatest of them."""
        if self.attribute.type != ValueType.DATE:
            return compare(typed, test)
        bound = spell_moment(test.code)
        if not self._is_native:
            typed = call("REPLACE", typed, string("T"), string(" ")) if has_time(test.code) else typed
        elif zone := self.attribute.zone():
            # The database would read a bare time in the zone of the session.
            bound += {10: " 00:00:00", 16: ":00"}.get(len(bound), "") + zone
        return SIGNS[test.sign](this=typed, expression=string(bound))

    def is_set(self) -> Sql:
        return is_set(self.text() if self.origin.padded else self.stored.copy())

    def _native(self) -> Sql:
        if self.origin.is_single:
            return cast(cast(self.stored.copy(), "TEXT"), "DOUBLE")
        if self.origin.needs_cast:
            return cast(self.stored.copy(), "DECIMAL" if self.dialect == "postgres" else "UBIGINT")
        return self.stored.copy()

    def _literal(self, text: str, code: float) -> Sql:
        if self.attribute.type == ValueType.BOOLEAN:
            return exp.Boolean(this=bool(code)) if self._is_native else string(text.lower())
        return number(code) if self.attribute.type == ValueType.NUMBER else string(text)


def trimmed(stored: Sql, origin: ColumnOrigin, dialect: str) -> Sql:
    """A column as a text, without the spaces around it, and null where it is empty."""
    text = cast(stored, "TEXT") if origin.storage != "text" or origin.needs_cast else stored
    if not origin.padded:
        return text
    if origin.padding == " ":
        text = call("TRIM", text)
    elif origin.padding and dialect == "mysql":
        text = call("REGEXP_REPLACE", text, string(f"^[{origin.padding}]+|[{origin.padding}]+$"), string(""))
    elif origin.padding:
        code = "CHAR" if dialect == "sqlite" else "CHR"
        letters = [string(each) if each == " " else call(code, number(ord(each))) for each in origin.padding]
        text = exp.Trim(this=text, expression=concat(letters))
    return call("NULLIF", text, string(""))


def by_bytes(text: Sql, dialect: str) -> Sql:
    """The text under a collation that overlooks nothing."""
    if isinstance(text, exp.Collate):
        return text
    if dialect == "mysql":
        text = exp.Cast(
            this=text, to=exp.DataType(this=exp.DataType.Type.CHARACTER_SET, kind=exp.var("utf8mb4"))
        )
        return exp.Collate(this=text, expression=exp.var("utf8mb4_bin"))
    if dialect == "sqlite":
        return exp.Collate(this=text, expression=exp.var("BINARY"))
    return exp.Collate(this=cast(text, "TEXT"), expression=exp.to_identifier("C", quoted=True))


def compare(value: Sql, test: Compare) -> Sql:
    return SIGNS[test.sign](this=value, expression=number(test.code))


def holds(text: Sql, test: Holds, dialect: str) -> Sql:
    """Only SQLite's LIKE ignores the case of A to Z and nothing else."""
    if dialect != "sqlite" and not has_ascii_cases(test.text):
        return _matches(text, "^" * test.at_start + caseless_pattern(test.text), dialect)
    escaped = re.sub("[!%_]", r"!\g<0>", test.text)
    pattern = "%" * (not test.at_start) + escaped + "%"
    if dialect == "mysql":
        text, pattern = call("LOWER", by_bytes(text, dialect)), pattern.lower()
    like = (exp.Like if dialect in ("sqlite", "mysql") else exp.ILike)(this=text, expression=string(pattern))
    return exp.Escape(this=like, expression=string("!")) if escaped != test.text or "\\" in escaped else like


def has_word(text: Sql, word: str, dialect: str) -> Sql:
    if dialect != "sqlite":
        return _matches(call("LOWER", text), word_pattern(word), dialect)
    spaced = exp.Paren(this=concat([string(" "), call("LOWER", text), string(" ")]))
    return exp.Glob(this=spaced, expression=string(f"*[^a-z0-9]{word}[^a-z0-9]*"))


def _matches(text: Sql, pattern: str, dialect: str) -> Sql:
    if dialect == "mysql":  # MariaDB has no REGEXP_LIKE.
        return compare(call("REGEXP_INSTR", by_bytes(text, dialect), string(pattern)), Compare(">", 0))
    return exp.RegexpLike(this=text, expression=string(pattern))

"""Pieces of SQL, and how each dialect spells names and literals. Users' text enters through `Dialect`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import sqlglot
from sqlglot import exp

from gqbe.errors import InvalidRequestError
from query_server.export.spelling import spell_number

Template = str | dict[str, str]
"""For `str.format`, where `{0:tight}` puts an operation in brackets. A dict has one for each dialect that
differs, and under "" that of the others."""

OR, AND, NOT, COMPARISON, LOOSE, SUM, PRODUCT, ATOM = range(8)
"""How tightly a piece holds together."""
TOTAL = "*"
"""Among the aliases of a piece that holds a total or a window."""
LINE_BREAK = "\ud800"
"""Stands for one within a name or a text until the end, so that indenting leaves it alone."""

_BINDING = {"OR": OR, "AND": AND, "+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT}
_OPPOSITES = {"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "IS": "IS NOT"}
_TYPES = {
    "sqlite": {"TEXT": "TEXT", "DOUBLE": "REAL", "TIMESTAMP": ""},
    "duckdb": {"TEXT": "TEXT", "DOUBLE": "DOUBLE", "TIMESTAMP": "TIMESTAMP"},
    "postgres": {"TEXT": "TEXT", "DOUBLE": "DOUBLE PRECISION", "TIMESTAMP": "TIMESTAMP"},
    "mysql": {"TEXT": "CHAR", "DOUBLE": "DOUBLE", "TIMESTAMP": "DATETIME(6)"},
}
_BY_BYTES = {
    "sqlite": "{0:tight} COLLATE BINARY",
    "mysql": "CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin",
    "": '{0:tight} COLLATE "C"',
}
_LONGEST_CHAIN = 100
"""Engines limit the depth of an expression, so more tests than this are grouped."""
_MOST_CHARACTERS = 10_000_000

# sqlglot lists the reserved words of MySQL 8 and DuckDB. The other engines have these too.
_ALSO_RESERVED = """
    anti asof at authorization autoincrement collation commit concurrently current_catalog current_role
    current_schema delete_domain_id do_domain_ids escape external freeze glob ignore_domain_ids ilike isnull
    lambda library manual master_demote_to_replica master_demote_to_slave nothing notnull overlaps
    page_checksum parallel parse_vcol_expr portion positional raise ref_system_id semi sets similar slow
    stats_auto_recalc stats_persistent stats_sample_pages system_user tablesample transaction unpack user
    verbose"""


@dataclass(frozen=True, slots=True)
class Sql:
    text: str
    aliases: frozenset[str] = field(default=frozenset(), compare=False)
    """Those of the tables that it reads, but for the tables of its own subqueries."""
    nullable: bool = field(default=False, compare=False)
    binding: int = field(default=ATOM, compare=False)
    name: str = field(default="", compare=False)
    """Of a bare column."""
    comparison: "tuple[Sql, str, Sql] | None" = field(default=None, compare=False)

    def __format__(self, tight: str) -> str:
        return self.within(ATOM) if tight else self.text

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    def with_nulls(self, nullable: bool) -> "Sql":
        return self if self == NULL else replace(self, nullable=nullable)


NULL, TRUE, FALSE = Sql("NULL", nullable=True), Sql("TRUE"), Sql("FALSE")


def made_of(text: str, parts: Sequence[Sql], binding: int = ATOM) -> Sql:
    if len(text) > _MOST_CHARACTERS:
        raise InvalidRequestError(f"This query's SQL would have more than {_MOST_CHARACTERS:,} characters.")
    aliases = frozenset[str]().union(*(part.aliases for part in parts))
    return Sql(text, aliases, any(part.nullable for part in parts), binding)


def listed(parts: Sequence[Sql], around: str = "{}", separator: str = ", ") -> Sql:
    return made_of(around.format(separator.join(part.text for part in parts)), parts)


def number(value: float) -> Sql:
    return Sql(spell_number(value))


def infix(left: Sql, sign: str, right: Sql) -> Sql:
    binding = _BINDING.get(sign, COMPARISON)
    text = f"{left.within(binding + (binding == COMPARISON))} {sign} {right.within(binding + 1)}"
    if binding != COMPARISON:
        return made_of(text, (left, right), binding)
    return replace(made_of(text, (left, right), binding), comparison=(left, sign, right))


def is_in(value: Sql, options: Sequence[Sql]) -> Sql:
    return infix(value, "=", options[0]) if len(options) == 1 else infix(value, "IN", listed(options, "({})"))


def is_null(value: Sql) -> Sql:
    if value == NULL or not value.nullable:
        return TRUE if value == NULL else FALSE
    return infix(value, "IS", NULL).with_nulls(False)


def is_set(value: Sql) -> Sql:
    return negated(is_null(value))


def negated(test: Sql) -> Sql:
    if test in (TRUE, FALSE, NULL):
        return {TRUE: FALSE, FALSE: TRUE, NULL: NULL}[test]
    if test.comparison and "NOT" not in test.comparison[1]:
        left, sign, right = test.comparison
        return infix(left, _OPPOSITES.get(sign, f"NOT {sign}"), right).with_nulls(test.nullable)
    return made_of(f"NOT {test:tight}", [test], NOT)


def all_of(tests: Iterable[Sql]) -> Sql:
    return _connect("AND", tests, TRUE)


def any_of(tests: Iterable[Sql]) -> Sql:
    return _connect("OR", tests, FALSE)


def _connect(word: str, tests: Iterable[Sql], neutral: Sql) -> Sql:
    parts, binding = [test for test in dict.fromkeys(tests) if test != neutral], _BINDING[word]
    if negated(neutral) in parts:
        return negated(neutral)
    if len(parts) < 2:
        return parts[0] if parts else neutral
    if len(parts) > _LONGEST_CHAIN:
        parts = [_connect(word, half, neutral) for half in (parts[::2], parts[1::2])]
    return made_of(f" {word} ".join(part.within(NOT) for part in parts), parts, binding)


def case(test: Sql, then: Sql, otherwise: Sql = NULL) -> Sql:
    if test in (TRUE, FALSE, NULL) or then == otherwise:
        return then if test == TRUE else otherwise
    if otherwise.text.startswith("CASE WHEN") and otherwise.binding == ATOM:
        end = otherwise.text.removeprefix("CASE ")
    else:
        end = "END" if otherwise == NULL else f"ELSE {otherwise} END"
    found = made_of(f"CASE WHEN {test} THEN {then} {end}", (test, then, otherwise))
    return found.with_nulls(then.nullable or otherwise.nullable)


def coalesce(*values: Sql) -> Sql:
    last = next((place for place, value in enumerate(values) if not value.nullable), len(values))
    parts = [value for value in values[: last + 1] if value != NULL] or [NULL]
    return parts[0] if len(parts) == 1 else listed(parts, "COALESCE({})").with_nulls(parts[-1].nullable)


@cache
def reserved_words() -> frozenset[str]:
    known = (sqlglot.Dialect.get_or_raise(name).generator_class for name in ("mysql", "duckdb"))
    return frozenset(_ALSO_RESERVED.split()).union(*(each.RESERVED_KEYWORDS for each in known))


class Dialect(str):
    """As sqlglot names it."""

    def identifier(self, name: str) -> str:
        """Quoted only where it must be. PostgreSQL reads a bare name in small letters."""
        is_bare = re.fullmatch("[a-z][a-z0-9_]*", name if self == "postgres" else name.lower())
        is_quoted = not (is_bare and name.isascii()) or name.lower() in reserved_words()
        return self._spelt(exp.to_identifier(name, quoted=is_quoted))

    def string(self, text: str) -> Sql:
        return Sql(self._spelt(exp.Literal.string(text)))

    def column(self, alias: str, name: str, nullable: bool = False) -> Sql:
        return Sql(f"{alias}.{self.identifier(name)}", frozenset([alias]), nullable, name=name)

    def fill(self, template: Template, *parts: Sql) -> Sql:
        """It is null where any part is."""
        if NULL in parts:
            return NULL
        text = template if isinstance(template, str) else template.get(self) or template[""]
        outermost, count = text, 1
        while count:
            outermost, count = re.subn(r"\([^()]*\)|CASE .*? END", "", outermost)
        filled = text.format(*parts, **_TYPES[self])
        found = made_of(filled, parts, LOOSE if " " in outermost else ATOM)
        return parts[0] if text == "{0}" else found

    def concat(self, *parts: Sql) -> Sql:
        if NULL in parts or len(parts) == 1:
            return NULL if NULL in parts else parts[0]
        if self == "mysql":
            return listed(parts, "CONCAT({})")
        return made_of(" || ".join(f"{part:tight}" for part in parts), parts, LOOSE)

    def by_bytes(self, text: Sql) -> Sql:
        """The text under a collation that overlooks nothing."""
        is_done = text.text.endswith(_BY_BYTES.get(self, _BY_BYTES[""]).rpartition(" COLLATE")[2])
        return text if is_done and " COLLATE " in text.text else self.fill(_BY_BYTES, text)

    def _spelt(self, piece: exp.Expr) -> str:
        return piece.sql(str(self)).replace("\n", LINE_BREAK)

"""What each function of `algebra.functions` is in SQL. Most are a template, and the others a method."""

import re
from dataclasses import replace
from functools import reduce
from string import ascii_lowercase, ascii_uppercase

from query_server.algebra.functions import FUNCTIONS
from query_server.execute.labels import Labels
from query_server.export.spelling import has_ascii_cases
from query_server.export.sql import syntax
from query_server.export.sql.cells import (
    DESCRIPTION,
    ID,
    MIDNIGHT,
    STRAY,
    Cell,
    alike,
    computed,
    constant,
    equal,
    merged,
)
from query_server.export.sql.syntax import NULL, Dialect, Sql, Template, case, infix, negated, number
from query_server.export.sql.values import has_long_decimals

_DOUBLE = "CAST({0} AS {DOUBLE})"
_LEADING = "'^ *[-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?'"
_NUMBER = _LEADING[:-1] + " *$'"
_DATE = "'^ *[0-9]{{4}}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])([T ][0-9]{{2}}:[0-9]{{2}}.*)? *$'"
_DAY = "SUBSTR(TRIM({0}), 1, 10)"


def _date_part(unit: str, field: str, then: str = "{}", **others: str) -> Template:
    sqlite = then.format(f"CAST(STRFTIME('%{field}', {{0}}) AS INTEGER)")
    return {"sqlite": sqlite, "": f"EXTRACT({unit} FROM {{0}})", **others}


def _start_of(unit: str, sqlite: str, mysql: str) -> Template:
    return {
        "sqlite": f"DATE({{0}}{sqlite})",
        "mysql": mysql,
        "": f"CAST(DATE_TRUNC('{unit}', {{0}}) AS DATE)",
    }


TEMPLATES: dict[str, Template] = {
    "/": {"duckdb": "{0:tight} / {1:tight}", "": _DOUBLE + " / {1:tight}"},
    "%": {"postgres": "MOD(CAST({0} AS NUMERIC), CAST({1} AS NUMERIC))", "": "MOD({0}, {1})"},
    "power": "POWER({0}, {1})",
    "abs": "ABS({0})",
    "floor": "FLOOR({0})",
    "ceiling": "CEIL({0})",
    "truncate": {"mysql": "TRUNCATE({0}, 0)", "": "TRUNC({0})"},
    "sqrt": "SQRT({0})",
    "ln": "LN({0})",
    # The servers round a float's halves to even.
    "round": {
        "postgres": "ROUND(CAST({0} AS NUMERIC), {1})",
        "mysql": "ROUND(CAST({0} AS DECIMAL(65, 25)), {1})",
        "": "ROUND({0}, {1})",
    },
    "trim": "TRIM({0})",
    "length": {"mysql": "CHAR_LENGTH({0})", "": "LENGTH({0})"},
    "substring": "SUBSTR({0}, {1}, {2})",
    "position": {"postgres": "STRPOS({0}, {1})", "": "INSTR({0}, {1})"},
    "replace": "REPLACE({0}, {1}, {2})",
    "number": {
        # A text equals its cast only if all of it spells that number.
        "sqlite": "CASE WHEN CAST({0} AS NUMERIC) = {0:tight} || '' THEN CAST({0} AS NUMERIC) END",
        "mysql": f"CASE WHEN {{0:tight}} REGEXP {_NUMBER} THEN {_DOUBLE} END",
        "": f"CAST(CASE WHEN {{0:tight}} ~ {_NUMBER} THEN {{0}} END AS {{DOUBLE}})",
    },
    "date": {
        "sqlite": f"CASE WHEN DATE({_DAY}, '+0 days') = {_DAY} THEN DATETIME(SUBSTR(TRIM({{0}}), 1, 19)) END",
        "duckdb": f"TRY_CAST(CASE WHEN {{0:tight}} ~ {_DATE} THEN LEFT(TRIM({{0}}), 19) END AS TIMESTAMP)",
        "postgres": f"CAST(CASE WHEN {{0:tight}} ~ {_DATE} THEN {{0}} END AS TIMESTAMP)",
        "mysql": f"CAST(CASE WHEN {{0:tight}} REGEXP {_DATE} THEN LEFT(TRIM({{0}}), 19) END AS DATETIME)",
    },
    "leading_number": {
        "sqlite": "CAST({0} AS NUMERIC)",
        "duckdb": f"CAST(REGEXP_REPLACE(REGEXP_EXTRACT({{0}}, {_LEADING}), '^$', '0') AS DOUBLE)",
        "postgres": f"CAST(COALESCE(SUBSTRING({{0}} FROM {_LEADING}), '0' || LEFT({{0}}, 0)) AS {{DOUBLE}})",
        "mysql": _DOUBLE,
    },
    "now": {
        "sqlite": "DATETIME('now')",
        "mysql": "UTC_TIMESTAMP()",
        "": "DATE_TRUNC('second', NOW() AT TIME ZONE 'UTC')",
    },
    "year": _date_part("YEAR", "Y"),
    "quarter": _date_part("QUARTER", "m", "({} + 2) / 3"),
    "month": _date_part("MONTH", "m"),
    "day": _date_part("DAY", "d"),
    "weekday": _date_part("ISODOW", "w", "({} + 6) % 7 + 1", mysql="WEEKDAY({0}) + 1"),
    "hour": _date_part("HOUR", "H", postgres="DATE_PART('hour', {0})"),
    "minute": _date_part("MINUTE", "M", postgres="DATE_PART('minute', {0})"),
    "start_of year": _start_of("year", ", 'start of year'", "MAKEDATE(YEAR({0}), 1)"),
    "start_of quarter": _start_of(
        "quarter",
        ", 'start of month', -((STRFTIME('%m', {0}) - 1) % 3) || ' months'",
        "MAKEDATE(YEAR({0}), 1) + INTERVAL QUARTER({0}) - 1 QUARTER",
    ),
    "start_of month": _start_of("month", ", 'start of month'", "DATE({0}) - INTERVAL DAY({0}) - 1 DAY"),
    "start_of week": _start_of("week", ", '-6 days', 'weekday 1'", "DATE({0}) - INTERVAL WEEKDAY({0}) DAY"),
    "start_of day": {"sqlite": "DATE({0})", "": "CAST({0} AS DATE)"},
    "format_date": {
        "sqlite": "STRFTIME({1}, {0})",
        "duckdb": "STRFTIME({0}, {1})",
        "postgres": "TO_CHAR(CAST({0} AS TIMESTAMP), {1})",
        "mysql": "DATE_FORMAT({0}, {1})",
    },
    "days_between": {
        "sqlite": "JULIANDAY({1}) - JULIANDAY({0})",
        "mysql": "TIMESTAMPDIFF(MICROSECOND, {0}, {1}) / 864e8",
        "": "(EXTRACT(EPOCH FROM {1}) - EXTRACT(EPOCH FROM {0})) / 86400",
    },
    "add_days": {
        "sqlite": "DATETIME({0}, {1:tight} || ' days')",
        "duckdb": "{0:tight} + TO_SECONDS({1:tight} * 86400.0)",
        "postgres": "{0:tight} + {1:tight} * INTERVAL '1 day'",
        "mysql": "{0:tight} + INTERVAL {1:tight} * 86400 SECOND",
    },
    "add_months": {
        # SQLite carries the days that a month lacks into the next.
        "sqlite": "MIN(DATETIME({0}, {1:tight} || ' months'), "
        "DATE({0}, 'start of month', ({1:tight} + 1) || ' months', '-1 day') || ' ' || TIME({0}))",
        "mysql": "{0:tight} + INTERVAL {1:tight} MONTH",
        "": "{0:tight} + {1:tight} * INTERVAL '1 month'",
    },
}

_MAY_BE_EMPTY = ("/", "%", "power", "sqrt", "ln", "number", "date")
_POSTGRES_FIELDS = {"Y": "YYYY", "m": "MM", "d": "DD", "H": "HH24", "M": "MI", "S": "SS", "j": "DDD"}
_TO_LIKE = [("\\", "\\\\"), ("%", "\\%"), ("_", "\\_")]
_TO_GLOB = [
    ("\\\\", "\1"),
    ("\\%", "\2"),
    ("\\_", "\3"),
    ("\\", ""),
    ("[", "[[]"),
    ("*", "[*]"),
    ("?", "[?]"),
]
_TO_GLOB += [("%", "*"), ("_", "?"), ("\1", "\\"), ("\2", "%"), ("\3", "_")]


class Functions:
    def __init__(self, labels: Labels, dialect: Dialect) -> None:
        self._labels, self._dialect, self._fill = labels, dialect, dialect.fill

    def call(self, name: str, cells: list[Cell]) -> Cell:
        kind = FUNCTIONS[name].result
        found: Cell | Sql
        if name in ("=", "<>", "in"):
            found = negated(self.is_among(*cells)) if name == "<>" else self.is_among(*cells)
        elif name in ("<", "<=", ">", ">="):
            left, right = self._comparable(cells)
            found = infix(left.ordered, name, right.ordered)
        elif name in ("+", "-", "*"):
            found = (
                NULL
                if NULL in (each.value for each in cells)
                else infix(cells[0].value, name, cells[1].value)
            )
        elif method := getattr(self, f"_{name}", None):
            found = method(*cells)
        else:
            found = self._fill(TEMPLATES[name], *self._arguments(name, cells) if cells else ())
        if isinstance(found, Cell):
            return found
        assert kind != "alike"
        assert kind != "any"
        found = found.with_nulls(found.nullable or name in _MAY_BE_EMPTY)
        has_time = kind == "date" and name != "start_of"
        return self.exact(computed(self._dialect, kind, found, MIDNIGHT * has_time))

    def exact(self, cell: Cell) -> Cell:
        """MySQL's usual collations ignore case and accents."""
        if cell.kind != "text" or self._dialect != "mysql":
            return cell
        return replace(cell.map(self._dialect.by_bytes), constant=cell.constant)

    def is_among(self, cell: Cell, *options: Cell) -> Sql:
        """A collation that sets a column's values apart can only mistake a text that the column lacks."""
        if cell.constant is not None and len(options) == 1 and options[0].constant is None:
            cell, options = options[0], (cell,)
        cell, *others = self._comparable([cell, *options])
        texts = [each.constant for each in others]
        if cell.kind == "text" and cell.constant is not None and None not in texts:
            return syntax.TRUE if cell.constant in texts else syntax.FALSE
        if cell.kind == "text" and self._dialect == "mysql":
            known = (
                self._labels.find_texts(cell.label, texts) if cell.label >= 0 and None not in texts else ()
            )
            cell = cell if len(known) == len(texts) else self.exact(cell)
        if len(cell.keys) > 1 and STRAY not in cell.keys:
            return syntax.any_of(equal(cell, each) for each in others)
        return syntax.is_in(cell.single, [each.single for each in others])

    def _comparable(self, cells: list[Cell]) -> list[Cell]:
        def as_float(cell: Cell) -> Cell:
            is_long = (
                cell.kind == "number" and cell.label >= 0 and has_long_decimals(self._labels, cell.label)
            )
            return cell.with_value(self._fill(_DOUBLE, cell.value)) if is_long else cell

        return alike(list(map(as_float, cells)))

    def _arguments(self, name: str, cells: list[Cell]) -> list[Sql]:
        """Where a function has no result, it is given null. Some engines would fail or give an infinity."""
        first, *others = [self.exact(cell).value for cell in cells]
        last = cells[-1].constant
        if name in ("/", "%") and not last and self._dialect in ("duckdb", "postgres"):
            others = [self._fill("NULLIF({0}, 0)", *others)]
        elif name in ("sqrt", "ln") and self._dialect in ("duckdb", "postgres"):
            first = case(infix(first, ">" if name == "ln" else ">=", number(0)), first)
        elif name == "power" and not (last is not None and last >= 0 and last % 1 == 0):
            has_whole = "{0:tight} < 0 AND {1:tight} = FLOOR({1})"
            is_real = "{0:tight} > 0 OR {0:tight} = 0 AND {1:tight} >= 0 OR " + has_whole
            first = case(self._fill(is_real, first, *others), first)
        elif name == "replace":  # Some give the text back where they find nothing to put a null for.
            first = case(syntax.is_set(others[1]), first)
        elif name in ("substring", "add_months"):
            others = [self._whole(cell, name == "substring") for cell in cells[1:]]
        return [first, *others]

    def _whole(self, cell: Cell, is_count: bool) -> Sql:
        if cell.constant is not None:
            return number(max(0, int(cell.constant)) if is_count else int(cell.constant))
        value = case(infix(cell.value, "<", number(0)), number(0), cell.value) if is_count else cell.value
        whole = {
            "sqlite": "CAST({0} AS INTEGER)",
            "mysql": "TRUNCATE({0}, 0)",
            "": "CAST(TRUNC({0}) AS INTEGER)",
        }
        return self._fill(whole, value)

    def _is_empty(self, cell: Cell) -> Sql:
        return cell.is_empty

    def _and(self, *tests: Cell) -> Sql:
        return syntax.all_of(each.value for each in tests)

    def _or(self, *tests: Cell) -> Sql:
        return syntax.any_of(each.value for each in tests)

    def _not(self, test: Cell) -> Sql:
        return negated(test.value)

    def _if(self, test: Cell, *cells: Cell) -> Cell:
        return self.exact(merged(alike(cells), lambda parts: case(test.value, *parts)))

    def _coalesce(self, *cells: Cell) -> Cell:
        first, *others = alike(cells)
        if first.kind != "entity" and STRAY not in first.keys:
            return self.exact(merged([first, *others], lambda parts: syntax.coalesce(*parts)))
        later = self._coalesce(*others) if len(others) > 1 else others[0]
        return merged([later, first], lambda parts: case(first.is_empty, *parts))

    def _round(self, cell: Cell, digits: Cell) -> Sql:
        if (places := int(digits.constant)) >= 0 or self._dialect != "sqlite":
            return self._fill(TEMPLATES["round"], cell.value, number(places))
        return self._fill("ROUND({0:tight} / {1}.0) * {1}", cell.value, number(10 ** min(-places, 15)))

    def _text(self, cell: Cell) -> Cell | Sql:
        return cell if cell.kind == "text" else cell.text

    def _id(self, entity: Cell) -> Sql:
        return entity.read(ID)

    def _description(self, entity: Cell) -> Sql:
        return entity.read(DESCRIPTION)

    def _number(self, cell: Cell) -> Sql:
        if cell.kind == "boolean":
            return self._fill("CASE {0:tight} WHEN TRUE THEN 1 WHEN FALSE THEN 0 END", cell.value)
        return cell.value if cell.kind == "number" else self._fill(TEMPLATES["number"], cell.text)

    def _date(self, cell: Cell) -> Cell | Sql:
        if cell.kind == "date":
            return computed(self._dialect, "date", cell.value, cell.midnight)
        return self._fill(TEMPLATES["date"], cell.text)

    def _start_of(self, date: Cell, unit: Cell) -> Sql:
        return self._fill(TEMPLATES[f"start_of {unit.constant}"], date.value)

    def _format_date(self, date: Cell, pattern: Cell) -> Sql:
        def formatted(text: str) -> Sql:
            return self._fill(TEMPLATES["format_date"], date.value, self._dialect.string(text))

        if self._dialect != "postgres":
            return formatted(pattern.constant.replace("%M", "%i" if self._dialect == "mysql" else "%M"))

        def in_postgres(found: re.Match[str]) -> str:
            return (
                _POSTGRES_FIELDS[found[1]] if found[1] else '"' + re.sub(r'["\\]', r"\\\g<0>", found[0]) + '"'
            )

        weekday = self._fill("CAST(EXTRACT(DOW FROM {0}) AS TEXT)", date.value)
        parts = [
            re.sub("%(.)|[^%]*[^-%:/ .][^%]*", in_postgres, part) for part in pattern.constant.split("%w")
        ]
        pieces = [each for part in parts for each in (weekday, formatted(part))[: 1 + bool(part)]]
        return self._dialect.concat(
            *pieces[1:] or [case(syntax.is_set(date.value), self._dialect.string(""))]
        )

    def _concat(self, *texts: Cell) -> Sql:
        return self._dialect.concat(*(each.value for each in texts))

    def _lower(self, text: Cell) -> Sql:
        return self._recased(text, "LOWER", ascii_uppercase, ascii_lowercase)

    def _upper(self, text: Cell) -> Sql:
        return self._recased(text, "UPPER", ascii_lowercase, ascii_uppercase)

    def _recased(self, text: Cell, function: str, old: str, new: str) -> Sql:
        """Only SQLite's functions leave other letters than A to Z alone."""
        dialect, value = self._dialect, self.exact(text).value
        if text.constant is not None:
            return dialect.string(text.constant.translate(str.maketrans(old, new)))
        texts = self._labels.all_texts(text.label) if text.label >= 0 and dialect != "sqlite" else None
        if dialect == "sqlite" or (texts and all(map(has_ascii_cases, texts))):
            return self._fill(function + "({0})", value)
        if dialect == "mysql":
            return self._replaced(text, list(zip(old, new, strict=True))).value
        return self._fill(f"TRANSLATE({{0}}, '{old}', '{new}')", value)

    def _contains(self, text: Cell, part: Cell) -> Sql:
        return self._like(text, self._pattern("%", part, "%"))

    def _starts_with(self, text: Cell, part: Cell) -> Sql:
        return self._like(text, self._pattern("", part, "%"))

    def _ends_with(self, text: Cell, part: Cell) -> Sql:
        return self._like(text, self._pattern("%", part, ""))

    def _like(self, text: Cell, pattern: Cell) -> Sql:
        dialect, value = self._dialect, self.exact(text).value
        if dialect == "sqlite":
            return self._matches(value, "LIKE", pattern)
        if pattern.constant is None or not has_ascii_cases(pattern.constant):
            lower, pattern = (
                self.exact(computed(dialect, "text", self._lower(each))) for each in (text, pattern)
            )
            return self._matches(lower.value, "LIKE", pattern)
        if dialect == "mysql":
            return self._matches(
                self._fill("LOWER({0})", value), "LIKE", self._literal(pattern.constant.lower())
            )
        return self._matches(value, "ILIKE", pattern)

    def _like_exactly(self, text: Cell, pattern: Cell) -> Sql:
        if self._dialect == "sqlite":
            return infix(text.value, "GLOB", self._replaced(pattern, _TO_GLOB).value)
        return self._matches(self.exact(text).value, "LIKE", pattern)

    def _matches(self, text: Sql, operator: str, pattern: Cell) -> Sql:
        """The servers take a backslash as the escape unasked."""
        if NULL in (text, pattern.value):
            return NULL
        if self._dialect in ("postgres", "mysql") or "\\" not in (pattern.constant or "\\"):
            return infix(text, operator, pattern.value)
        return infix(text, operator, self._fill("{0:tight} ESCAPE '\\'", pattern.value))

    def _pattern(self, before: str, part: Cell, after: str) -> Cell:
        part = self._replaced(part, _TO_LIKE)
        if part.constant is not None:
            return self._literal(before + part.constant + after)
        first, last = ([self._dialect.string(end)] * bool(end) for end in (before, after))
        return computed(self._dialect, "text", self._dialect.concat(*first, part.value, *last))

    def _replaced(self, text: Cell, pairs: list[tuple[str, str]]) -> Cell:
        if text.constant is not None:
            return self._literal(reduce(lambda whole, pair: whole.replace(*pair), pairs, text.constant))
        value = self.exact(text).value
        for pair in pairs:
            value = self._fill(TEMPLATES["replace"], value, *map(self._dialect.string, pair))
        return computed(self._dialect, "text", value)

    def _literal(self, text: str) -> Cell:
        return constant(self._dialect, "text", text)

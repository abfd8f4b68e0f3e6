"""Reads an expression of SQL as a term. A subclass says what its names and its subqueries mean."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from inspect import signature
from typing import Any

from sqlglot import exp

from gqbe_common.origins import CellsOrigin
from query_server.algebra.nodes import (
    FALSE,
    TRUE,
    Attribute,
    Constant,
    Expression,
    all_of,
    any_of,
    call,
    number,
)
from query_server.schema.catalog import Catalog
from query_server.sql import dates, functions
from query_server.sql.parsing import MAX_PARTS, SqlError, count_parts, only_with, refuse
from query_server.sql.terms import (
    NULL,
    OPAQUE,
    STATED,
    Loss,
    Term,
    boolean_term,
    date_term,
    integer_term,
    negation,
    number_term,
    text_term,
)
from query_server.sql.totals import TOTALS, Totals, function_name

SIGNS: dict[type, str] = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_OPERATORS: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.IntDiv: "//",
    exp.Mod: "%",
}
_FUNCTIONS = functions.FUNCTIONS | dates.FUNCTIONS
_CONDITIONS = {
    *SIGNS,
    *(exp.And, exp.Or, exp.Not, exp.Is, exp.In, exp.Between, exp.Exists, exp.NullSafeEQ, exp.NullSafeNEQ),
    *(exp.Like, exp.ILike, exp.Glob, exp.Escape),
}
_TOTAL_WRAPPERS = (exp.Filter, exp.WithinGroup, exp.IgnoreNulls)
_MOST_COUNTED = 10 * MAX_PARTS
"""A part is counted again for each function that it stands in."""
_MOST_DIGITS = 15


class Translator(Totals):
    def __init__(self, catalog: Catalog, dialect: str) -> None:
        super().__init__(catalog, dialect)
        self._room = _MOST_COUNTED

    def column(self, node: exp.Expr) -> Term:
        raise NotImplementedError

    def subquery(self, node: exp.Expr, is_filter: bool) -> Term:
        """A subquery's value, or a condition on its rows: EXISTS, IN, ANY or ALL."""
        return refuse("a subquery")

    def window(self, node: exp.Expr) -> exp.Expr:
        """The definition that a window has or names."""
        return node

    def term(self, node: exp.Expr) -> Term:
        kind = type(node)
        if kind is exp.Column or kind is exp.Dot:
            return self.column(node)
        if kind is exp.Literal:
            return text_term(node.this) if node.args["is_string"] else _number(node.this)
        if kind is exp.Paren:
            return self.term(node.this)
        if kind is exp.Count:
            return self.total(node)
        term = boolean_term(self.condition(node)) if kind in _CONDITIONS else self._worked_out(node)
        return self.counted(term)

    def counted(self, term: Term) -> Term:
        """Some functions repeat their arguments, so a short text could make a huge query."""
        for each in (term.value, term.whole):
            if each is not None and type(each) not in (Constant, Attribute):
                self._room -= count_parts(each, min(self._room, MAX_PARTS))
        return term

    def condition(self, node: exp.Expr, is_filter: bool = False) -> Expression:
        kind, args = type(node), node.args
        if sign := SIGNS.get(kind):
            if type(node.expression) in (exp.Any, exp.All):
                return self.subquery(node, is_filter).value
            return self.comparison(sign, node.this, node.expression, is_filter)
        if kind is exp.And or kind is exp.Or:
            parts = [self.condition(each, is_filter) for each in operands(node, kind)]
            return all_of(parts) if kind is exp.And else any_of(parts)
        if kind is exp.Paren:
            return self.condition(node.this, is_filter)
        if kind not in _CONDITIONS:
            return self.as_condition(self.term(node))
        is_negated = kind is exp.Not or bool((node.this if kind is exp.Escape else node).args.get("negate"))
        is_filter = is_filter and not is_negated
        if kind is exp.Not:
            found = self.condition(node.this)
        elif kind is exp.Exists or args.get("query"):
            found = self.subquery(node, is_filter).value
        else:
            found = self._predicate(node, is_filter)
        return negation(found) if is_negated else found

    def comparison(self, sign: str, left: exp.Expr, right: exp.Expr, is_filter: bool) -> Expression:
        return self.compare(sign, self.term(left), self.term(right), is_filter)

    def _predicate(self, node: exp.Expr, is_filter: bool) -> Expression:
        if type(node) is exp.Between:
            only_with(node, ("this", "low", "high", "negate"))
            bounds = ((">=", node.args["low"]), ("<=", node.args["high"]))
            return all_of([self.comparison(sign, node.this, bound, is_filter) for sign, bound in bounds])
        if type(node) is exp.In:
            only_with(node, ("this", "expressions", "negate"))
            return self.is_among(self.term(node.this), [*map(self.term, node.expressions)], is_filter)
        if type(node) in (exp.Like, exp.ILike, exp.Glob, exp.Escape):
            return self._like(node, is_filter)
        if type(node.expression) is exp.Null:
            same = self.is_null(node.this)
        elif type(node.expression) is exp.Boolean:
            truth = self.condition(node.this)
            same = call("coalesce", truth if node.expression.this else negation(truth), FALSE)
        else:
            same = self.is_same(self.term(node.this), self.term(node.expression))
        return negation(same) if type(node) is exp.NullSafeNEQ else same

    def is_null(self, node: exp.Expr) -> Expression:
        return self.is_empty(self.term(node))

    def _like(self, node: exp.Expr, is_filter: bool) -> Expression:
        escape = "\\" if self.dialect in ("postgres", "mysql") else ""
        if type(node) is exp.Escape:
            node, escape = node.this, node.expression.name
        if type(node) not in (exp.Like, exp.ILike, exp.Glob) or len(escape) > 1:
            refuse(node)
        term, pattern = self.term(node.this), self.term(node.expression)
        if type(node) is exp.Glob:
            if not isinstance(text := pattern.constant, str) or "[" in text:
                refuse("GLOB with [ ], or with a pattern that is worked out")
            wildcards = {"*": "%", "?": "_", "%": "\\%", "_": "\\_", "\\": "\\\\"}
            return self.like(
                term, text_term(text.translate(str.maketrans(wildcards))), "\\", False, is_filter
            )
        by_collation = any("case" in flag for flag in term.ignores) or (
            self.dialect == "mysql" and not term.is_stored
        )
        ignores_case = type(node) is exp.ILike or self.is_sqlite or self.finds_any_case or by_collation
        return self.like(term, pattern, escape, ignores_case, is_filter)

    def _worked_out(self, node: exp.Expr) -> Term:
        kind = type(node)
        if sign := _OPERATORS.get(kind):
            # Only a function has a place in the text. SQLite's MOD keeps the fractions that its % drops.
            sign = "mod" if kind is exp.Mod and "start" in node.meta else sign
            return self._arithmetic(sign, node.this, node.expression)
        if read := _READERS.get(kind):
            return read(self, node)
        name = function_name(node)
        if name in TOTALS or kind in _TOTAL_WRAPPERS:
            return self.total(node)
        if name not in _FUNCTIONS:
            if isinstance(node, exp.Func):
                refuse(f"the function {node.sql(self.dialect).partition('(')[0].upper():.60}")
            refuse(node)
        if name == "length" and self.dialect == "mysql" and node.args.get("binary"):
            refuse("LENGTH, which counts bytes,", "Use CHAR_LENGTH")
        function, arguments = _FUNCTIONS[name], [*map(self.term, _arguments(node))]
        if not _takes(function, len(arguments)):
            refuse(f"{node.sql(self.dialect):.80}, with these arguments,")
        result = function(self, *arguments)
        # Only MySQL passes a collation on through functions.
        ignores = (
            next((each.ignores for each in arguments if each.ignores), ()) if self.dialect == "mysql" else ()
        )
        return result._replace(ignores=ignores if result.storage == "text" else ())

    def _arithmetic(self, sign: str, left: exp.Expr, right: exp.Expr) -> Term:
        if sign == "+" and type(left) is exp.Interval:
            left, right = right, left
        if type(right) is exp.Interval and sign in "+-" and right.args.get("unit"):
            size = dates.interval_size(self.term(right.this))
            size = size if sign == "+" else functions.negative(self, size)
            return dates.shifted(self, self.term(left), size, self.term(right.args["unit"]))
        terms = self.term(left), self.term(right)
        if "date" in (terms[0].storage, terms[1].storage):
            return dates.date_arithmetic(sign, self, *terms)
        return functions.arithmetic(sign, self, *terms)

    def _case(self, node: exp.Expr) -> Term:
        branches, subject = ([node], None) if type(node) is exp.If else (node.args["ifs"], node.this)
        conditions = [
            self.comparison("=", subject, each.this, True) if subject else self.condition(each.this, True)
            for each in branches
        ]
        default = node.args.get("false" if type(node) is exp.If else "default")
        results = [self.term(each.args["true"]) for each in branches]
        return functions.case(self, conditions, [*results, self.term(default) if default else NULL])

    def _cast(self, node: exp.Expr) -> Term:
        only_with(node, ("this", "to", "safe"))
        term, to = self.term(node.this), node.args["to"]
        is_integer, is_text = to.this in exp.DataType.INTEGER_TYPES, to.this in exp.DataType.TEXT_TYPES
        if is_text:
            if to.expressions and not self.is_sqlite:
                refuse("a cast to a text of a set length")
            is_text = term.storage == "text" and term.form != OPAQUE
            return (term if is_text else text_term(self.as_text(term)))._replace(affinity="text")
        if self.is_sqlite and to.this in exp.DataType.TEMPORAL_TYPES:
            refuse(f"a cast to {to.sql()}, of which SQLite makes a number,", "Use date() or datetime()")
        if to.this == exp.DataType.Type.DATE:
            return dates.as_day(self, term)
        if to.is_type("timestamp", "timestampntz", "datetime", "timestamptz"):
            return date_term(dates.moment(self, term))
        if to.this == exp.DataType.Type.BOOLEAN and not self.is_sqlite:
            is_text = term.storage == "text"
            return boolean_term(
                self.compare("=", term, boolean_term(TRUE)) if is_text else self.as_condition(term)
            )
        if not is_integer and to.this not in exp.DataType.REAL_TYPES:
            refuse(f"a cast to {to.sql():.40}")
        term = self.as_number(term)
        value, whole = term.value, TRUE if is_integer else FALSE
        if is_integer and term.whole != TRUE:
            value = call("truncate", value) if self.is_sqlite else call("round", value, number(0))
        elif to.this == exp.DataType.Type.DECIMAL and self.is_sqlite:
            whole = term.whole if term.storage == "number" and term.is_stored else None  # type: ignore[assignment]
        elif to.this == exp.DataType.Type.DECIMAL and (to.expressions or self.dialect != "postgres"):
            scale = to.expressions[1].name if to.expressions[1:] else "0"
            scale = "3" if self.dialect == "duckdb" and not to.expressions else scale
            value = call("round", value, number(int(scale) if scale.isdecimal() else refuse(to)))
        form = "bigint" if to.this == exp.DataType.Type.BIGINT else ""
        return number_term(value, whole, form)._replace(affinity="number")

    def _trim(self, node: exp.Expr) -> Term:
        if node.args.get("position") not in (None, "BOTH") or (
            node.expression and node.expression.name != " "
        ):
            refuse("a TRIM of one side, or of anything but spaces,")
        return functions.trim(self, self.term(node.this))

    def _in_zone(self, node: exp.Expr) -> Term:
        """sqlglot reads SQLite's 'now' so."""
        is_now = type(node.this) is exp.CurrentTimestamp and node.text("zone") == "UTC"
        return self.term(node.this) if is_now else refuse("AT TIME ZONE")

    def _collate(self, node: exp.Expr) -> Term:
        known = {"nocase": (STATED, "ascii_case"), "binary": (STATED,), "c": (STATED,)}
        if (name := node.expression.name.lower()) not in known:
            refuse(f"the collation {name:.40}")
        term = self.term(node.this)
        if term.storage == "text" and not term.loss and name == "nocase":
            # The collation may take some of its texts for one.
            term = term._replace(
                loss=Loss("a text with COLLATE", CellsOrigin("text"), has_collated_twins=True)
            )
        return term._replace(ignores=known[name])

    def _window(self, node: exp.Expr) -> Term:
        only_with(node, ("this", "partition_by", "order", "spec", "alias", "over"))
        return self.windowed(node.this, self.window(node))


_READERS: dict[type, Callable[[Any, Any], Term]] = {
    exp.Null: lambda sql, node: NULL,
    exp.Boolean: lambda sql, node: boolean_term(TRUE if node.this else FALSE),
    # The unit of a date function or an interval.
    exp.Var: lambda sql, node: (
        text_term(node.name) if isinstance(node.parent, exp.Func | exp.Interval) else refuse(node)
    ),
    exp.Subquery: lambda sql, node: sql.subquery(node, False),
    exp.Case: Translator._case,
    exp.If: Translator._case,
    exp.Cast: Translator._cast,
    exp.TryCast: Translator._cast,
    exp.Trim: Translator._trim,
    exp.AtTimeZone: Translator._in_zone,
    exp.Collate: Translator._collate,
    exp.Window: lambda sql, node: sql._window(node),
}


def operands(node: exp.Expr | None, kind: type = exp.And) -> Iterator[exp.Expr]:
    """Those of a chain of ANDs or ORs, however long, in order."""
    pending = [node] if node else []
    while pending:
        if type(part := pending.pop()) is kind:
            pending += part.expression, part.this
        elif type(part) is exp.Paren:
            pending.append(part.this)
        else:
            yield part


def _number(text: str) -> Term:
    if text.isdecimal() and len(text.lstrip("0")) > _MOST_DIGITS:
        # The index too holds such a number as its digits.
        return Term(Constant(text.lstrip("0")), "text", "mixed")
    try:
        value = float(text)
    except ValueError:
        value = math.inf
    if not abs(value) < 1e300:
        raise SqlError(f"{text:.40} is no number that it can hold")
    return integer_term(value) if text.isdecimal() else number_term(value)


def _arguments(node: exp.Expr) -> Iterator[exp.Expr]:
    for name in ("expressions",) if type(node) is exp.Anonymous else node.arg_types:
        given = node.args.get(name)
        yield from given if isinstance(given, list) else (given,) if isinstance(given, exp.Expr) else ()


@cache
def _takes(function: functions.Function, count: int) -> bool:
    try:
        signature(function).bind(*range(count + 1))
    except TypeError:
        return False
    return True

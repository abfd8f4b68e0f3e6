"""Which of a question's parts agree with the SQL that a person wrote for it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlglot
from sqlglot import exp

from query_server.algebra.nodes import Constant
from query_server.infer.words.parts import Part, Term
from query_server.schema.catalog import Catalog

_TOTALS = {exp.Count: "count", exp.Sum: "sum", exp.Avg: "mean", exp.Min: "least", exp.Max: "greatest"}
_TESTS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.Between, exp.In, exp.Is)
_PERIODS = {"%Y": "year", "%Y-%m": "month"}


class Item(NamedTuple):
    """One thing that the SQL asks for."""

    role: str
    columns: frozenset[str] = frozenset()
    """A column with those that a key makes equal to it."""
    total: str = ""
    tables: frozenset[str] = frozenset()
    """For a count or a join, those that it may be of."""
    operand: str = ""
    negation: str = ""


def groups_of(catalog: Catalog, sql: str, parts: Sequence[Part]) -> tuple[list[tuple[Any, Any]], bool]:
    """For each item, the parts that would give it, with priors; and whether all that matter have some."""
    groups, is_whole = [], True
    for item in dict.fromkeys(_Reader(catalog).items(sqlglot.parse_one(sql, read="sqlite"))):
        priors = {
            place: prior for place, part in enumerate(parts) if (prior := _agreement(item, part)) is not None
        }
        if priors:
            groups.append((np.array(list(priors)), np.array(list(priors.values()))))
        is_whole &= bool(priors) or (item.role == "join" and not item.negation)
    return groups, is_whole


def _agreement(item: Item, part: Part) -> float | None:
    field, term = part.term.field, part.term
    prior = -2.0 * ("like:" in part.features[0] and part.features[0][5:] not in ("same", "joined")) - 2.0 * (
        field.kind != "column" and not term.total
    )
    if part.role != item.role:
        return None
    if item.role == "relate":
        return 0.0 if (part.test == "difference") == (item.operand == "difference") else None
    if item.role == "join":
        table = field.way.end if field.way else field.table
        return (
            prior + 4.0 * (field.kind == "table")
            if table in item.tables and part.negation == item.negation
            else None
        )
    if not _is_term(item, term):
        return None
    if item.role == "order":
        return prior if str(part.count) == item.operand else None
    if item.role == "filter":
        negation = part.negation or ("not" if part.test == "is_filled" else "")
        is_inside = item.negation == "none" and not part.negation
        if not any(
            item.operand.startswith(each) and (each == item.operand or item.operand[len(each)] in "-./")
            for each in _operands(part)
        ) or (negation != item.negation and not is_inside):
            return None
        return prior - 3.0 * is_inside - 2.0 * (part.test == "contains")
    return prior


def _is_term(item: Item, term: Term) -> bool:
    field = term.field
    has_column = any(column.id in item.columns for column in field.columns)
    if item.total == "count":
        return term.total == "count" and field.table in item.tables
    if item.total == "distinct" and term.total == "count":
        return has_column or any(
            column.rpartition(".")[0] == field.table
            for column in item.columns
            if column.lower().endswith("id")
        )
    if field.kind == "everything":
        return item.total == "everything" and field.table in item.tables
    return has_column and (term.total or term.period) == item.total


def _operands(part: Part) -> Iterator[str]:
    if part.against:
        yield part.against.total or "field"
    elif part.test in ("is_empty", "is_filled"):
        yield "null"
    elif part.head == "state":
        yield from ("0", "1", "y", "n", "t", "f", "yes", "no", "true", "false")
    for each in part.values[:1] if part.test == "between" else part.values:
        value = (
            each.value
            if isinstance(each, Constant)
            else each.number
            if each.number is not None
            else each.period and each.period.start.date()
        )
        text = f"{value:.12g}" if isinstance(value, float) else str(value).lower()
        yield from (text, text[:7]) if text[4:5] == "-" else (text,)


class _Reader:
    def __init__(self, catalog: Catalog) -> None:
        self._tables = {name.lower(): table for name, table in catalog.tables.items()}
        self._twins = [{own, theirs} for link in catalog.links for own, theirs in link.columns]

    def items(self, root: exp.Expr) -> Iterator[Item]:
        first = root.find(exp.Select)
        assert first
        for select in root.find_all(exp.Select):
            is_denied = any(_denies(each) for each in _lineage(select))
            is_operand = isinstance(select.parent, exp.Subquery) and isinstance(
                select.parent.parent, exp.Binary
            )
            for table in self._own_tables(select) if not is_operand else ():
                is_new = is_denied and table not in self._own_tables(first)
                yield Item(
                    "join",
                    tables=frozenset(self._own_tables(select)) - set(self._own_tables(first))
                    if is_new
                    else frozenset([table]),
                    negation="none" * is_new,
                )
            for test in select.find_all(*_TESTS):
                if test.parent_select is select:
                    yield from self._tests(test, select, is_denied)
            for ordered in (select.args["order"].expressions if select.args.get("order") else ())[:1]:
                limit = select.args.get("limit")
                yield self._term("order", ordered.this, select)._replace(
                    operand=limit.expression.name if limit else "0"
                )
        for shown in first.expressions:
            arithmetic = shown.find(exp.Div, exp.Sub)
            if arithmetic:
                yield Item("relate", operand="difference" if isinstance(arithmetic, exp.Sub) else "share")
            for each in (
                (list(shown.find_all(exp.AggFunc)) or list(shown.find_all(exp.Column)))
                if arithmetic
                else [shown]
            ):
                yield self._term("show", each, first)

    def _tests(self, test: exp.Expr, select: exp.Select, is_denied: bool) -> Iterator[Item]:
        is_not = (
            isinstance(test, exp.NEQ) or isinstance(test.parent, exp.Not) or bool(test.args.get("negate"))
        )
        item = self._term("filter", test.this, select)._replace(
            negation="none" if is_denied else "not" * is_not
        )
        for other in test.expressions or filter(None, [test.args.get("low") or test.args.get("expression")]):
            if isinstance(other, exp.Subquery):
                if total := other.find(exp.Min, exp.Max, exp.Avg):
                    is_top = isinstance(test, exp.EQ)
                    yield (
                        item._replace(role="order", operand="1", negation="")
                        if is_top
                        else item._replace(operand=_TOTALS[type(total)])
                    )
            elif isinstance(other, exp.Column) and self._column(other, select):
                if not isinstance(test, exp.EQ):
                    yield item._replace(operand="field")
            else:
                text = (
                    other.sql().lower()
                    if isinstance(other, exp.Null | exp.Neg)
                    else (other.find(exp.Literal) or other).name.lower().strip("% ")
                )
                yield item._replace(
                    operand=f"{float(text):.12g}" if text.lstrip("-").replace(".", "", 1).isdigit() else text
                )

    def _term(self, role: str, node: exp.Expr, select: exp.Select) -> Item:
        if node.is_int:
            node = select.expressions[int(node.name) - 1]
        if isinstance(node, exp.Column) and not node.table:
            node = next((each.this for each in select.expressions if each.alias == node.name), node)
        total, column = node.find(*_TOTALS), node.find(exp.Column)
        columns = self._column(column, select) if column else frozenset()
        name = "distinct" if node.find(exp.Distinct) else _TOTALS[type(total)] if total else ""
        if total and total.find(exp.Case, exp.If):
            branch = total.find(exp.If)
            column = branch.args["true"].find(exp.Column) if branch else None
            name, columns = (
                ("sum", self._column(column, select)) if column and name == "sum" else ("count", columns)
            )
        if not total and (period := node.find(exp.TimeToStr)) and role != "filter":
            name = _PERIODS.get(period.args["format"].name, "")
        return Item(
            role, columns, "everything" if node.is_star else name, frozenset(self._own_tables(select))
        )

    def _own_tables(self, select: exp.Select) -> list[str]:
        found = [each for each in select.find_all(exp.Table) if each.parent_select is select] or list(
            select.find_all(exp.Table)
        )
        return [self._tables[each.name.lower()].name for each in found if each.name.lower() in self._tables]

    def _column(self, column: exp.Column, select: exp.Select) -> frozenset[str]:
        sources = sorted(
            select.find_all(exp.Table),
            key=lambda each: (
                each.alias_or_name.lower() != column.table.lower(),
                each.parent_select is not select,
            ),
        )
        tables = [self._tables[each.name.lower()] for each in sources if each.name.lower() in self._tables]
        found = [
            each.id for table in tables for each in table.columns if each.name.lower() == column.name.lower()
        ][:1]
        own = set(self._own_tables(select.root().find(exp.Select) or select)) | set(self._own_tables(select))
        twins = [each for pair in self._twins if found and found[0] in pair for each in pair]
        return frozenset([*found, *(each for each in twins if each.rpartition(".")[0] in own)])


def _lineage(node: exp.Expr | None) -> Iterator[exp.Expr]:
    while node:
        yield node
        node = node.parent


def _denies(node: exp.Expr) -> bool:
    return isinstance(node, exp.Not) or (isinstance(node.parent, exp.Except) and node.arg_key == "expression")

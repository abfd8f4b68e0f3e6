"""Which of a question's parts agree with the SQL that a person wrote for it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlglot
from sqlglot import exp

from query_server.algebra.nodes import Constant
from query_server.infer.words.parts import Part, Term
from query_server.schema.catalog import Catalog

EXAMPLE = "http://example.org/"
"""What the ids of a written graph begin with."""
_TOTALS = {exp.Count: "count", exp.Sum: "sum", exp.Avg: "mean", exp.Min: "least", exp.Max: "greatest"}
_TESTS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.Between, exp.In, exp.Is)
_TRUTHS, _FALSEHOODS = ("1", "y", "t", "yes", "true"), ("0", "n", "f", "no", "false")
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
    other: frozenset[str] = frozenset()
    """The second column of a formula."""
    table: str = ""
    """That of its column."""


def step_key(label: str, backwards: bool) -> str:
    """Stands for a column in the items of a graph."""
    return f"{label} {backwards}"


def items_of(catalog: Catalog, sql: str) -> list[Item]:
    """A table is a `join` where no other item brings it in."""
    items = list(dict.fromkeys(_Reader(catalog).items(sqlglot.parse_one(sql, read="sqlite"))))
    tables = [item for item in items if item.role == "table"]
    used = {item.table for item in items}
    joins = [item._replace(role="join") for item in tables if tables[1:] and not item.tables <= used]
    return items + joins


def groups_of(items: Sequence[Item], parts: Sequence[Part]) -> tuple[list[tuple[Any, Any]], bool]:
    """For each item, the parts that would give it, with priors; and whether all that matter have some."""
    found = [
        {place: prior for place, part in enumerate(parts) if (prior := _agreement(item, part)) is not None}
        for item in items
    ]
    # A whole name that gives two columns at once is likelier than a word for each.
    shown = Counter(
        place for item, own in zip(items, found, strict=True) if item.role == "show" for place in own
    )
    groups = [
        (np.array(list(own)), np.array([prior + 5.0 * (shown[place] > 1) for place, prior in own.items()]))
        for own in found
        if own
    ]
    pairs = zip(items, found, strict=True)
    return groups, all(own or (item.role in ("table", "join") and not item.negation) for item, own in pairs)


def _agreement(item: Item, part: Part) -> float | None:
    field, term = part.term.field, part.term
    if part.role != item.role:
        return None
    is_loose = part.features[0].startswith("like:") and part.features[0][5:] not in (
        "same",
        "joined",
        "formula",
    )
    prior = (
        -2.0 * is_loose
        - 2.0 * (field.kind != "column" and not term.total)
        - ("missing:last" in part.features)
    )
    if item.role == "relate":
        return 0.0 if part.test.replace("ratio", "share") == item.operand else None
    if item.role in ("table", "join"):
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
    if item.role == "filter" and part.head == "state" and part.test == "=":
        is_set = (item.operand in _TRUTHS) != bool(item.negation)
        return prior if item.operand in _TRUTHS + _FALSEHOODS and is_set != bool(part.negation) else None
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
    has_column = not item.other and any(column.id in item.columns for column in field.columns)
    if field.way and field.kind == "link" and not field.columns:
        has_column = step_key(field.way.link.id, field.way.backwards) in item.columns
    elif field.kind == "table" and not (item.columns or item.table or field.columns):
        has_column = field.table in item.tables
    elif field.formula:
        one, other = (each.columns[0].id for each in field.formula[1:])
        has_column = (one in item.columns and other in item.other) or (
            other in item.columns and one in item.other
        )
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
    for each in part.values[:1] if part.test == "between" else part.values:
        value = (
            each.value
            if isinstance(each, Constant)
            else each.number
            if each.number is not None
            else each.period and each.period.start.date()
        )
        text = f"{value:.12g}" if isinstance(value, float) else str(value).lower().removeprefix(EXAMPLE)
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
                    "join" if is_new else "table",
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
            arithmetic = (
                None
                if _formula(shown) and not shown.find(exp.Window) and len([*shown.find_all(exp.AggFunc)]) < 2
                else shown.find(exp.Div, exp.Sub)
            )
            if any(each.args.get("order") for each in shown.find_all(exp.Window)):
                yield Item("relate", operand="running")
            if arithmetic:
                yield Item("relate", operand="difference" if isinstance(arithmetic, exp.Sub) else "share")
            for each in (
                (list(shown.find_all(exp.AggFunc)) or list(shown.find_all(exp.Column)))
                if arithmetic
                else [shown]
            ):
                yield self._term("show", each, each.parent_select or first)

    def _tests(self, test: exp.Expr, select: exp.Select, is_denied: bool) -> Iterator[Item]:
        is_not = (
            isinstance(test, exp.NEQ) or isinstance(test.parent, exp.Not) or bool(test.args.get("negate"))
        )
        item = self._term("filter", test.this, select)._replace(
            negation="none" if is_denied else "not" * is_not
        )
        for other in test.expressions or filter(None, [test.args.get("low") or test.args.get("expression")]):
            if other.find(exp.Subquery):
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
        if isinstance(node, exp.Column) and not (node.table and self._column(node, select)):
            node = next((each.this for each in select.find_all(exp.Alias) if each.alias == node.name), node)
        total, column = node.find(*_TOTALS), node.find(exp.Column, bfs=False)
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
        item = Item(
            role, columns, "everything" if node.is_star else name, frozenset(self._own_tables(select))
        )
        item = item._replace(table=self._own_column(column, select).rpartition(".")[0] if column else "")
        operands = _formula(node)
        return item._replace(other=self._column(operands[1], select)) if operands else item

    def _own_tables(self, select: exp.Select) -> list[str]:
        found = [each for each in select.find_all(exp.Table) if each.parent_select is select] or list(
            select.find_all(exp.Table)
        )
        return [self._tables[each.name.lower()].name for each in found if each.name.lower() in self._tables]

    def _own_column(self, column: exp.Column, select: exp.Select) -> str:
        sources = sorted(
            select.find_all(exp.Table),
            key=lambda each: (
                each.alias_or_name.lower() != column.table.lower(),
                each.parent_select is not select,
            ),
        )
        tables = [self._tables[each.name.lower()] for each in sources if each.name.lower() in self._tables]
        ids = (
            each.id for table in tables for each in table.columns if each.name.lower() == column.name.lower()
        )
        return next(ids, "")

    def _column(self, column: exp.Column, select: exp.Select) -> frozenset[str]:
        found = list(filter(None, [self._own_column(column, select)]))
        own = set(self._own_tables(select.root().find(exp.Select) or select)) | set(self._own_tables(select))
        twins = [each for pair in self._twins if found and found[0] in pair for each in pair]
        return frozenset([*found, *(each for each in twins if each.rpartition(".")[0] in own)])


def _formula(node: exp.Expr) -> list[exp.Column]:
    """The first two columns that it works something out from, row by row."""
    for each in node.find_all(exp.Mul, exp.Div, exp.Sub, exp.Add):
        columns = list({column.name: column for column in each.find_all(exp.Column, bfs=False)}.values())
        if len(columns) > 1 and not each.find(exp.AggFunc, exp.Case, exp.If):
            return columns[:2]
    return []


def _lineage(node: exp.Expr | None) -> Iterator[exp.Expr]:
    while node:
        yield node
        node = node.parent


def _denies(node: exp.Expr) -> bool:
    return isinstance(node, exp.Not) or (isinstance(node.parent, exp.Except) and node.arg_key == "expression")

"""Totals and windows. They first stand within their expressions, and are then lifted into operators."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, cast

from sqlglot import exp

from query_server.algebra import nodes
from query_server.algebra.nodes import (
    EMPTY,
    TRUE,
    Call,
    Constant,
    Expression,
    Name,
    Order,
    Total,
    Windowed,
    all_of,
    call,
    number,
    with_children,
)
from query_server.sql.comparisons import Comparisons
from query_server.sql.functions import case, whole_constant
from query_server.sql.parsing import SqlError, only_with, refuse
from query_server.sql.terms import Term, boolean_term, filled, held, negation, number_term, text_term

TOTALS = {
    "count": "count",
    "sum": "sum",
    "total": "sum",
    "avg": "mean",
    "mean": "mean",
    "median": "median",
    "min": "least",
    "max": "greatest",
    "groupconcat": "joined",
    "countif": "count",
    "logicalor": "greatest",
    "logicaland": "least",
    "anyvalue": "first",
    "argmax": "first",
    "argmin": "first",
    "first": "first",
}
"""By sqlglot's names."""
_RANKS = {"rownumber": "row_number", "rank": "rank", "denserank": "dense_rank"}
_ALL_ROWS = (1 << 31) - 1

Make = Callable[[Any, Expression | None], Expression]
"""Gives a total or a window of an expression, by the name of its function."""


def function_name(node: exp.Expr) -> str:
    return node.name.lower() if type(node) is exp.Anonymous else node.key


class Totals(Comparisons):
    def term(self, node: exp.Expr) -> Term:
        raise NotImplementedError

    def condition(self, node: exp.Expr, is_filter: bool = False) -> Expression:
        raise NotImplementedError

    def orders(
        self, order: exp.Expr | None, read: Callable[[exp.Expr], Term] | None = None
    ) -> tuple[Order, ...]:
        found = []
        for each in order.expressions if order else ():
            only_with(each, ("this", "desc", "nulls_first"))
            by = self.as_order((read or self.term)(each.this))
            found.append(Order(by, bool(each.args.get("desc")), bool(each.args.get("nulls_first"))))
        return tuple(found)

    def total(self, node: exp.Expr) -> Term:
        node, where = self._without_filter(node)
        name, (argument, *others) = function_name(node), [*node.iter_expressions()] or [exp.Star()]
        order: tuple[Order, ...] = ()
        if type(argument) is exp.Order:
            argument, order = argument.this, self.orders(argument)
        if is_distinct := type(argument) is exp.Distinct:
            argument, *more = argument.expressions
            others += more
        term, separator = None if type(argument) is exp.Star else self.term(argument), ", "
        if term and is_distinct:
            self.as_key(term)
        if name == "groupconcat" and len(others) <= 1:
            separator = self.term(others.pop()).constant if others else ","  # type: ignore[assignment]
            if not isinstance(separator, str):
                refuse("a separator that is worked out")
        elif term and name in ("argmax", "argmin") and len(others) == 1:
            by = self.as_order(self.term(others.pop()))
            order, where = (Order(by, name == "argmax"),), [*where, _is_set(by), _is_set(filled(term).value)]
        elif term and name in ("min", "max") and self.folded(term.value, term) is not term.value:
            order, where = (Order(self.as_order(term), name == "max"),), [*where, _is_set(filled(term).value)]
            name = "first"
        elif term and name == "anyvalue":
            where.append(_is_set(filled(term).value))
        if others or (order and name not in ("groupconcat", "first", "argmax", "argmin")):
            refuse(node)

        def make(function: Any, of: Expression | None) -> Expression:
            tests = list(where)
            if type(of) is Call and of.function == "if" and of.arguments[2] == EMPTY and function != "first":
                tests, of = [*tests, of.arguments[0]], of.arguments[1]
            if function == "count" and type(of) is Constant and of.value is not None and not is_distinct:
                of = None
            ordered = order if function in ("joined", "first") else ()
            return _placed(
                Total(function, of, is_distinct, all_of(tests) if tests else None, ordered, separator)
            )

        return self._totalled(name, term, make)

    def _without_filter(self, node: exp.Expr) -> tuple[exp.Expr, list[Expression]]:
        where = []
        if type(node) is exp.Filter:
            node, where = node.this, [self.condition(node.expression.this, is_filter=True)]
        if type(node) is exp.IgnoreNulls and type(node.this) is exp.AnyValue:
            node = node.this
        if (
            type(node) is exp.WithinGroup
            and type(node.this) is exp.PercentileCont
            and node.this.name == "0.5"
        ):
            node = exp.Median(this=node.expression.expressions[0].this.copy())
        return (node, where) if function_name(node) in TOTALS else refuse(node)

    def _totalled(self, name: str, term: Term | None, make: Make) -> Term:
        function = TOTALS[name]
        if term is None and name != "count":
            refuse(f"{name}(*)")
        if term is None or name in ("count", "countif"):
            of = term and filled(term).value
            of = call("if", self.as_condition(term), TRUE, EMPTY) if term and name == "countif" else of
            return number_term(make("count", of), TRUE, "bigint")
        if function == "joined":
            return text_term(make(function, self.as_text(term)))
        if name.startswith("logical"):
            return boolean_term(call("=", make(function, call("number", self.as_condition(term))), number(1)))
        if function in ("sum", "mean", "median"):
            term = self.as_number(term)
            value, whole = make(function, term.value), term.whole
            if whole is not None and type(term.value) is Call and term.value.function == "leading_number":
                # To a sum, a text with more than a number in it is a real.
                text = term.value.arguments[0]
                whole = all_of([whole, call("or", call("is_empty", text), _is_set(call("number", text)))])
            if name != "sum" or (self.dialect == "postgres" and term.form == "bigint"):
                return number_term(call("coalesce", value, number(0)) if name == "total" else value)
            if whole is not None and type(whole) is not Constant:
                whole = call("=", make("count", call("if", negation(whole), term.value, EMPTY)), number(0))
            return number_term(value, whole, "bigint")
        if function != "first" and term.kind == "entity":
            term = text_term(self.as_text(term))
        if function != "first" and (order := self.as_order(term)) != term.value:
            if order != self.spelt(filled(term)):
                refuse(f"{name} of texts whose collation ignores letter case", "Put them in lower()")
            term = text_term(order)._replace(loss=filled(term).loss)
        return carried(term, make(function, held(term).value))._replace(affinity="")

    def windowed(self, node: exp.Expr, window: exp.Expr) -> Term:
        """`window` has the partition, the order and the frame."""
        within = tuple([self.as_key(self.term(each)) for each in window.args.get("partition_by") or ()])
        order, name = self.orders(window.args.get("order")), function_name(node)

        def over(
            function: Any, of: Expression | None, order: tuple[Order, ...], back: int | None = None
        ) -> Any:
            return Windowed(function, of, within, order, back)

        if name in _RANKS:
            return number_term(over(_RANKS[name], None, order), TRUE, "bigint")
        size = over("count", None, ())
        if name == "cumedist":
            return number_term(call("/", over("count", None, order), size))
        if name == "percentrank":
            share = call("/", call("-", over("rank", None, order), number(1)), call("-", size, number(1)))
            return number_term(call("coalesce", share, number(0)))
        if name == "ntile":
            count = whole_constant(self.term(node.this or refuse(node)), "a number of tiles")
            return number_term(_tile(over("row_number", None, order), size, count), TRUE)
        if name in ("lag", "lead"):
            offset, default = node.args.get("offset"), node.args.get("default")
            rows = whole_constant(self.term(offset), "an offset") if offset else 1
            rows, cell = rows if name == "lag" else -rows, held(self.term(node.this))
            found = carried(cell.or_empty(), over("previous", cell.value, order, rows))._replace(affinity="")
            is_past = call("is_empty", over("previous", TRUE, order, rows))
            return case(self, [is_past], [self.term(default), found]) if default else found
        is_whole, back = self._frame(window.args.get("spec"))
        if name in ("firstvalue", "lastvalue"):
            if back not in (None, _ALL_ROWS) or (name == "lastvalue" and not (is_whole and order)):
                refuse(f"{node.sql():.60} over this frame")
            if name == "lastvalue":
                order = tuple([Order(each.by, not each.descending, not each.empty_first) for each in order])
            cell = held(self.term(node.this))
            return carried(cell, over("first", cell.value, order))._replace(affinity="")
        node, where = self._without_filter(node)
        argument, *others = [*node.iter_expressions()] or [exp.Star()]
        name = function_name(node)
        if (
            others
            or TOTALS[name] in ("median", "joined", "first")
            or type(argument) in (exp.Distinct, exp.Order)
        ):
            refuse(f"{node.sql():.60} as a window")

        def make(function: Any, of: Expression | None) -> Expression:
            of = call("if", where[0], of or TRUE, EMPTY) if where else of
            return _placed(over(function, of, () if is_whole else order, back))

        return self._totalled(name, None if type(argument) is exp.Star else self.term(argument), make)

    def _frame(self, spec: exp.Expr | None) -> tuple[bool, int | None]:
        """Whether it is the whole partition, and how many rows it reaches back if it counts rows."""
        if spec is None:
            return False, None
        only_with(spec, ("kind", "start", "start_side", "end", "end_side"))
        kind, start, side, end, end_side = (
            str(spec.args.get(each) or "").upper()
            for each in ("kind", "start", "start_side", "end", "end_side")
        )
        if start == "UNBOUNDED" and (end, end_side) == ("UNBOUNDED", "FOLLOWING"):
            return True, None
        if end in ("", "CURRENT ROW") and side == "PRECEDING":
            if start == "UNBOUNDED":
                return False, _ALL_ROWS if kind == "ROWS" else None
            if kind == "ROWS" and start.isdecimal() and len(start) < 10:
                return False, int(start)
        return refuse(f"the frame {spec.sql():.80}")


def carried(term: Term, value: Expression) -> Term:
    """A term's cells, picked out or passed on by another operator."""
    if term.whole is None or type(term.whole) is Constant:
        return term.at(value)
    is_whole = call("=", value, call("truncate", value)) if term.form == "both" else None
    return term._replace(value=value, whole=is_whole)


def _placed(total: Total | Windowed) -> Expression:
    return cast(Expression, total)


def _is_set(value: Expression) -> Expression:
    return call("not", call("is_empty", value))


def _tile(row: Expression, size: Expression, count: int) -> Expression:
    """The first tiles have one row more than the others."""
    if count < 1:
        refuse("NTILE of less than 1")
    small, extra = call("floor", call("/", size, number(count))), call("%", size, number(count))
    large = call("+", small, number(1))
    early, late = call("/", row, large), call("/", call("-", row, extra), small)
    return call("ceiling", call("if", call("<=", row, call("*", extra, large)), early, late))


def has_total(node: Any, kinds: tuple[type, ...] = (Total, Windowed)) -> bool:
    """Those of its subqueries do not count."""
    kind = type(node)
    if kind is Call:
        return any(has_total(each, kinds) for each in node.arguments)
    if kind is Windowed and kind not in kinds:
        return any(has_total(each, kinds) for each in nodes.children(node))
    if kind is Order or kind is nodes.Among:
        return has_total(node.by if kind is Order else node.value, kinds)
    return kind in kinds


def _with_operands(node: Any, change: Callable[[Any], Any], in_query: Callable[[Any], Any]) -> Any:
    if type(node) is Call:
        return Call(node.function, tuple(map(change, node.arguments)))
    if type(node) is nodes.Among:
        return nodes.Among(in_query(node.query), change(node.value))
    return with_children(node, in_query if type(node) in (nodes.Exists, nodes.Scalar) else change)


class Grouping:
    """Restates the expressions of a SELECT in the columns of its Aggregate."""

    def __init__(
        self, keys: dict[Expression, str], names: Collection[str], new_name: Callable[[str], str]
    ) -> None:
        """`names` are the columns of its input."""
        self.keys, self._new_name = keys, new_name
        self._gone = set(names) - {name for key, name in keys.items() if key == Name(name)}
        self.totals: dict[Total, str] = {}
        self.extreme: tuple[Order, ...] = ()
        """Set in SQLite beside one min or max. A column that is no key then comes from that row."""
        self._is_bare = False

    def lift(self, node: Any) -> Any:
        if type(node) is Total:
            if any(has_total(each) for each in nodes.children(node)):
                raise SqlError("a total stands within a total")
            return self._total(node)
        if type(node) is Order or has_total(node):
            return _with_operands(node, self.lift, self._grouped_query)
        self._is_bare = False
        grouped = self._in_keys(node)
        if not self._is_bare:
            return grouped
        return self._total(Total("first", node, order=self.extreme) if self.extreme else Total("only", node))

    def _grouped_query(self, query: Any) -> Any:
        self._is_bare = False
        grouped = self._in_keys(query)
        return refuse("a subquery on a column that is not in GROUP BY") if self._is_bare else grouped

    def _in_keys(self, node: Any) -> Any:
        kind = type(node)
        if kind is Constant:
            return node
        if (name := self.keys.get(node)) is not None:
            return Name(name)
        if kind is Name or kind is nodes.Attribute:
            self._is_bare |= (node.name if kind is Name else node.of) in self._gone
            return node
        self._is_bare |= kind is nodes.Match and node.related and node.start in self._gone
        return with_children(node, self._in_keys)

    def _total(self, total: Total) -> Name:
        if (name := self.totals.get(total)) is None:
            name = self.totals[total] = self._new_name(total.function)
        return Name(name)


def only_extreme(expressions: Sequence[Any]) -> tuple[Order, ...]:
    """The order in which the row of the one min or max among them comes first."""
    found, pending = set(), list(expressions)
    for each in pending:
        if type(each) is Total and each.function in ("least", "greatest"):
            found.add(each)
        elif type(each) in (Call, Order):
            pending += each.arguments if type(each) is Call else (each.by,)
    if len(found) != 1 or not (of := (total := found.pop()).of):
        return ()
    return (Order(call("if", total.where, of, EMPTY) if total.where else of, total.function == "greatest"),)


def lift_windows(node: Any, windows: dict[Windowed, str], new_name: Callable[[str], str]) -> Any:
    if type(node) is Windowed:
        if any(has_total(each) for each in nodes.children(node)):
            raise SqlError("a window stands within a window")
        return Name(windows.get(node) or windows.setdefault(node, new_name(node.function)))
    if not has_total(node):
        return node
    return _with_operands(node, lambda each: lift_windows(each, windows, new_name), lambda query: query)

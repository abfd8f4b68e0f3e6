"""Reads a SELECT, in the dialect and the names of the index's source, as a relation."""

from dataclasses import replace
from typing import Any

from sqlglot import ErrorLevel, exp

from gqbe.errors import InvalidRequestError
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Relation, Total, call
from query_server.algebra.scopes import free_names, namer, names_of
from query_server.schema.catalog import Catalog
from query_server.sql import functions
from query_server.sql.expressions import operands
from query_server.sql.joins import Equality, Reference
from query_server.sql.parsing import (
    MAX_COLUMNS,
    MAX_PARTS,
    SqlError,
    count_parts,
    only_with,
    parse,
    refuse,
    too_deep,
)
from query_server.sql.scopes import Scope
from query_server.sql.sources import ENDS, Selected
from query_server.sql.subqueries import Subqueries
from query_server.sql.tables import Tables
from query_server.sql.terms import Term, boolean_term, held, merged, refuse_mixture
from query_server.sql.totals import Grouping, carried, has_total, lift_windows, only_extreme

_CLAUSES = {
    *ENDS,
    "expressions",
    "distinct",
    "from_",
    "joins",
    "where",
    "group",
    "having",
    "qualify",
    "windows",
}
_ALL_ROWS = (1 << 31) - 1
_SHORT = 200
"""A text of fewer characters cannot nest its operators too deep."""


def read_select(catalog: Catalog, text: str) -> Relation:
    """Its types are right by the way that it is made."""
    dialect = Tables.of(catalog).dialect
    try:
        reader = SelectReader(catalog, dialect, namer(set()))
        selected = reader.query(parse(text, dialect))
        titles = [*map(namer(set()), selected.titles)]
        relation = selected.relation(titles, [*map(reader.shown, selected.terms)])
        if len(text) >= _SHORT:
            count_parts(relation, MAX_PARTS)
    except (SqlError, RecursionError) as error:
        cause = error if isinstance(error, SqlError) else too_deep()
        raise InvalidRequestError(f"Cannot run this SQL: {cause}.") from None
    return relation


class SelectReader(Subqueries):
    def query(self, node: exp.Expr, joined: Reference | None = None) -> Selected:
        """`joined` is an enclosing column that the query's own column is to equal."""
        scope, common = self._scope, self._common
        if clause := node.args.get("with_"):
            only_with(clause, ("expressions",))
            for each in clause.expressions:
                self._common = self._common | {each.alias.lower(): (each, self._common, scope)}
        try:
            if type(node) is exp.Select:
                return self._select(node, joined)
            if isinstance(node, exp.SetOperation):
                return self._ordered(node, self._combined(node))
            if type(node) is exp.Subquery:
                only_with(node, ("this", "alias", "joins", *ENDS))
                return self._ordered(node, self.query(node.this))
            return refuse(node.key.upper(), "Only a SELECT can be run")
        finally:
            self._scope, self._common = scope, common

    def _select(self, node: exp.Expr, joined: Reference | None) -> Selected:
        only_with(node, _CLAUSES)
        args, outer = node.args, self._scope
        self._scope = scope = Scope(outer, self._new_name, not self._tables.is_database)
        joins = self._from(args["from_"].this, args.get("joins")) if args.get("from_") else self._one_row()
        scope.windows = {each.name.lower(): each for each in args.get("windows") or ()}
        aliases = {
            each.alias.lower(): each.this for each in node.expressions[::-1] if type(each) is exp.Alias
        }
        scope.aliases = aliases
        joins.conditions += operands(args["where"].this) if args.get("where") else ()
        self._find_equalities(joins)
        if joined and (own := scope.reference(node.expressions[0])):
            joins.conditions.append(Equality(joined, own))
        starts = [source for each in outer.chain() if not each.is_grouped for source in each.sources]
        joins.link(self.catalog, self._tables, starts.__contains__)
        joins.translate(self._row_condition)

        scope.is_grouped = bool(args.get("group"))
        scope.aliases = aliases if self.dialect == "duckdb" else {}
        titles, terms = self._items(node.expressions) if not joined else (["one"], [boolean_term(nodes.TRUE)])
        scope.aliases = aliases
        keys = self._keys(args["group"], titles, terms) if scope.is_grouped else {}
        having, qualify = (
            [self.condition(args[each].this, True)] if args.get(each) else []
            for each in ("having", "qualify")
        )

        def read(each: exp.Expr) -> Term:
            return self._output(each, titles, terms) or self.term(each)

        order, distinct = self.orders(args.get("order"), read), args.get("distinct")
        if distinct and (on := distinct.args.get("on")):
            within = tuple([self.as_key(read(each)) for each in on.expressions])
            place: Any = nodes.Windowed("row_number", None, within, order)
            qualify, distinct = [call("=", place, nodes.number(1))] if not qualify else refuse(distinct), None
        for term in terms if distinct else ():
            self.as_key(term)
        if not scope.is_grouped and any(has_total(each.value, (Total,)) for each in terms):
            order = ()  # There is only one row.

        relation = joins.relation(self.catalog, self._new_name)
        later: list[Any] = [*(term.value for term in terms), *order, *qualify]
        if scope.is_grouped or having or any(has_total(each, (Total,)) for each in later):
            relation, later = self._aggregate(relation, keys, later, having)
        if any(map(has_total, later)):
            windows: dict[nodes.Windowed, str] = {}
            later = [lift_windows(each, windows, self._new_name) for each in later]
            relation = nodes.Window(relation, tuple([(name, each) for each, name in windows.items()]))
        relation = nodes.filtered(relation, later[len(terms) + len(order) :])
        if order:
            relation = nodes.Sort(relation, tuple(later[len(terms) : len(terms) + len(order)]))
        terms = [
            term if value is term.value else carried(term, value)
            for term, value in zip(terms, later, strict=False)
        ]
        return Selected(relation, titles, terms, bool(distinct), self._limit(node))

    def _aggregate(
        self, relation: Relation, keys: dict[Expression, str], later: list[Any], having: list[Expression]
    ) -> tuple[Relation, list[Any]]:
        """The groups, and the later expressions in their columns."""
        if any(has_total(each, (nodes.Windowed,)) for each in having):
            raise SqlError("a window stands in HAVING")
        names = names_of(relation)
        grouping = Grouping(keys, names, self._new_name)
        grouping.extreme = only_extreme(later + having) if self.is_sqlite else ()
        later, having = [*map(grouping.lift, later)], [*map(grouping.lift, having)]
        for total in grouping.totals if self._scope.outer and self._scope.outer.sources else ():
            if total.of and (used := free_names(total.of)) and used.isdisjoint(names):
                refuse("a total of an enclosing query's column")
        if not keys and not grouping.totals:
            grouping.lift(Total("count"))
        named = [tuple([(name, each) for each, name in part.items()]) for part in (keys, grouping.totals)]
        return nodes.filtered(nodes.Aggregate(relation, *named), having), later  # type: ignore[arg-type]

    def _items(self, items: list[exp.Expr]) -> tuple[list[str], list[Term]]:
        titles, terms = [], []
        for item in items:
            if item.is_star and type(item) in (exp.Star, exp.Column):
                only_with(item if type(item) is exp.Star else item.this, ())
                for title, references in self._scope.starred(item.text("table")):
                    titles.append(title)
                    terms.append(self._shared(references))
            else:
                titles.append(self._title(item))
                terms.append(self.term(item.this if type(item) is exp.Alias else item))
            if len(terms) > MAX_COLUMNS:
                raise SqlError(f"it selects more than {MAX_COLUMNS:,} columns")
        if not terms:
            raise SqlError("it selects no column")
        return titles, terms

    def _title(self, item: exp.Expr) -> str:
        if type(item) in (exp.Alias, exp.Column) and item.output_name:
            return item.output_name
        if type(item) in (exp.Count, exp.Sum, exp.Avg, exp.Min, exp.Max) and type(item.this) in (
            exp.Star,
            exp.Column,
        ):
            return f"{item.key}({item.this.name})"
        return f"{item.sql(self.dialect, comments=False, unsupported_level=ErrorLevel.IGNORE):.80}"

    def _output(self, node: exp.Expr, titles: list[str], terms: list[Term]) -> Term | None:
        """The column that a number or a title stands for."""
        if type(node) is exp.Literal and node.this.isdecimal() and not node.args["is_string"]:
            if not 1 <= (place := int(node.this[:9])) <= len(terms):
                raise SqlError(f"there is no column {node.this:.20} to order or group by")
            return self.counted(terms[place - 1])
        if type(node) is exp.Column and not node.table:
            name = node.name.lower()
            titled = (term for title, term in zip(titles, terms, strict=True) if title.lower() == name)
            return next(map(self.counted, titled), None)
        return None

    def _keys(self, group: exp.Expr, titles: list[str], terms: list[Term]) -> dict[Expression, str]:
        """A table's whole primary key stands for its row, whose other columns then need no total."""
        only_with(group, ("expressions", "all"))
        scope, chosen = (
            self._scope,
            [each for each in terms if group.args.get("all") and not has_total(each.value)],
        )
        for each in group.expressions:
            chosen.append(
                self.term(each)
                if scope.reference(each)
                else self._output(each, titles, terms) or self.term(each)
            )
        if any(has_total(each.value) for each in chosen):
            raise SqlError("a total stands in GROUP BY")
        keys, values = dict[Expression, str](), [each.value for each in chosen]
        for source in scope.sources:
            own = [scope.term(Reference(source, each)).value for each in source.table.key]
            if own and all(value in values and free_names(value) == {source.variable} for value in own):
                keys[Name(source.variable)] = source.variable
        for term in chosen:
            if (
                type(term.value) is nodes.Constant
                or not free_names(term.value) <= set(keys.values())
                or not keys
            ):
                title = (
                    term.value.label.rpartition(".")[2] if type(term.value) is nodes.Attribute else "group"
                )
                keys.setdefault(self.as_key(term), self._new_name(title))
        return keys

    def _limit(self, node: exp.Expr) -> tuple[int, int] | None:
        limit, offset = node.args.get("limit"), node.args.get("offset")
        if not limit and not offset:
            return None
        count = _ALL_ROWS
        if limit:
            options = limit.args.get("limit_options")
            if options and (options.args.get("percent") or options.args.get("with_ties")):
                refuse(limit)
            size = limit.args.get("count") or limit.expression
            count = functions.whole_constant(self.term(size), "a LIMIT") if size else 1
        skipped = functions.whole_constant(self.term(offset.expression), "an OFFSET") if offset else 0
        return _ALL_ROWS if count < 0 else count, max(0, skipped)

    def _combined(self, node: exp.Expr) -> Selected:
        only_with(node, ("this", "expression", "distinct", *ENDS))
        operator: Any = node.key if node.args.get("distinct") else f"{node.key}_all"
        if operator in ("intersect_all", "except_all"):
            refuse(f"{node.key.upper()} ALL")
        if node.key == "intersect" and type(node.this) in (exp.Union, exp.Except) and not self.is_sqlite:
            refuse("INTERSECT after UNION or EXCEPT", "Put parentheses around what comes first")
        left, right = self.query(node.this), self.query(node.expression)
        if len(left.terms) != len(right.terms):
            raise SqlError(f"the sides of {node.key.upper()} differ in their number of columns")
        names, sides, terms = [*map(self._new_name, left.titles)], [], []
        for name, ours, theirs in zip(names, left.terms, right.terms, strict=True):
            if ours[1:] == theirs[1:] and (not ours.loss or operator == "union_all" or self.as_key(ours)):
                pair, term = [held(ours), theirs], carried(ours, Name(name))
            else:
                pair = self.unified([ours, theirs])
                if operator != "union_all" and pair[0].storage == "mixed" and ours.storage != theirs.storage:
                    refuse_mixture()
                term = merged(pair, Name(name), pair[0].whole if pair[0].whole == pair[1].whole else None)
                term = carried(term, Name(name))
            if operator != "union_all" and (ours.ignores or theirs.ignores) and ours[1:] != theirs[1:]:
                refuse(
                    f"{node.key.upper()} of texts whose collation ignores letter case", "Put them in lower()"
                )
            sides.append([held(each).value for each in pair])
            terms.append(term)
        relations = [
            side.relation(names, [pair[at] for pair in sides]) for at, side in enumerate((left, right))
        ]
        return Selected(nodes.Combine(operator, *relations), left.titles, terms)

    def _ordered(self, node: exp.Expr, selected: Selected) -> Selected:
        """With the ORDER BY and the LIMIT that follow a UNION or parentheses."""
        if not any(node.args.get(each) for each in ("order", "limit", "offset")):
            return selected
        if type(selected.input) is not nodes.Combine or selected.limit:
            relation, terms = self._as_table(selected)
            selected = Selected(relation, selected.titles, terms)

        def column(each: exp.Expr) -> Term:
            plain = exp.column(each.name) if type(each) is exp.Column else each
            found = self._output(plain, selected.titles, selected.terms)
            return found or refuse(f"ORDER BY {each.sql():.60}, which is none of the columns,")

        order = self.orders(node.args.get("order"), column)
        sorted = nodes.Sort(selected.input, order) if order else selected.input
        return replace(selected, input=sorted, limit=self._limit(node))

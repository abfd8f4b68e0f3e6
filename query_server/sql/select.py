"""Reads a SELECT, in the dialect and the names of the index's source, as a relation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import ErrorLevel, exp

from gqbe.errors import InvalidRequestError
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Relation, Total, call
from query_server.algebra.scopes import free_names, namer, names_of
from query_server.schema.catalog import Catalog
from query_server.sql import functions
from query_server.sql.expressions import SIGNS, Translator, operands
from query_server.sql.joins import Condition, Equality, Joins, Reference, Source, find_edges
from query_server.sql.parsing import (
    MAX_PARTS,
    MAX_TABLES,
    SqlError,
    count_parts,
    only_with,
    parse,
    refuse,
    too_deep,
)
from query_server.sql.scopes import Scope
from query_server.sql.tables import Field, SqlTable, Tables
from query_server.sql.terms import Term, boolean_term, held, merged, negation, text_term
from query_server.sql.totals import Grouping, carried, has_total, lift_windows, only_extreme

_ENDS = ("with_", "order", "limit", "offset")
_CLAUSES = {
    *_ENDS,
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


@dataclass(slots=True)
class Selected:
    """A query whose columns are not yet named, since that depends on where it stands."""

    input: Relation
    titles: list[str]
    terms: list[Term]
    is_distinct: bool = False
    limit: tuple[int, int] | None = None

    def relation(self, names: Sequence[str], values: Sequence[Expression]) -> Relation:
        relation: Relation = nodes.Project(self.input, tuple(zip(names, values, strict=True)))
        if (
            type(self.input) is nodes.Combine
            and [*map(Name, names)] == values
            and names_of(self.input) == names
        ):
            relation = self.input
        relation = nodes.Distinct(relation) if self.is_distinct else relation
        return nodes.Limit(relation, *self.limit) if self.limit else relation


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


class SelectReader(Translator):
    def __init__(self, catalog: Catalog, dialect: str, new_name: Callable[[str], str]) -> None:
        super().__init__(catalog, dialect)
        self._tables, self._new_name, self._table_count = Tables.of(catalog), new_name, 0
        self._scope = Scope(None, self._new_name, False)
        self._common: dict[str, tuple[exp.Expr, dict[str, Any], Scope]] = {}
        """The common table expressions, each with those and the scope that it can see."""

    # Queries.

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
                only_with(node, ("this", "alias", "joins", *_ENDS))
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
            return terms[place - 1]
        if type(node) is exp.Column and not node.table:
            name = node.name.lower()
            return next(
                (term for title, term in zip(titles, terms, strict=True) if title.lower() == name), None
            )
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
        only_with(node, ("this", "expression", "distinct", *_ENDS))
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
                    refuse(f"{node.key.upper()} of numbers with texts", "Cast them to one or the other")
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

    def _as_table(self, selected: Selected) -> tuple[Relation, list[Term]]:
        if type(selected.input) is nodes.Combine and not selected.limit:
            return selected.input, selected.terms
        names = [*map(self._new_name, selected.titles)]
        relation = selected.relation(names, [term.value for term in selected.terms])
        return relation, [carried(term, Name(name)) for term, name in zip(selected.terms, names, strict=True)]

    # Tables.

    def _one_row(self) -> Joins:
        return Joins([Source("", SqlTable("", {}, [], []), rows=nodes.OneRow())])

    def _from(self, first: exp.Expr, others: list[exp.Join] | None) -> Joins:
        scope, start = self._scope, len(self._scope.sources)
        joins = Joins([self._source(first)])
        for join in others or ():
            only_with(join, ("this", "on", "side", "kind", "using", "method"))
            if join.kind not in ("", "INNER", "OUTER", "CROSS") or join.method not in ("", "NATURAL"):
                refuse(f"{join.method or join.kind} JOIN")
            side, earlier = join.side.lower(), scope.sources[start:]
            source = self._source(join.this)
            added = scope.sources[start + len(earlier) :]
            on: list[Condition] = [*operands(join.args.get("on")), *self._using(join, earlier, added)]
            on = [each for each in on if each != exp.true()] if join.args.get("on") else on
            for each in (earlier if side in ("right", "full") else []) + (
                added if side in ("left", "full") else []
            ):
                each.is_optional = True
            if side == "right":
                before = _enclosed(joins)
                before.side, before.on = "left", on
                joins = Joins([source, before])
                continue
            source.side, source.on = side or "inner", on
            if side == "full":
                joins = Joins([_enclosed(Joins([_enclosed(joins), source]))])
            else:
                joins.sources.append(source)
        return joins

    def _using(self, join: exp.Expr, earlier: list[Source], added: list[Source]) -> list[Equality]:
        scope, equalities = self._scope, []

        def named(sources: list[Source], name: str) -> Reference | None:
            return next(
                (Reference(each, field) for each in sources if (field := scope.field(each, name))), None
            )

        names = [each.name for each in join.args.get("using") or ()]
        if join.args.get("method"):
            names = [
                each.name for source in added for each in source.table.starred if named(earlier, each.name)
            ]
        for name in names:
            first, right, key = named(earlier, name), named(added, name), name.lower()
            if not first or not right:
                raise SqlError(f"{name:.60} in USING is not a column of both sides")
            before = scope.shared.get(key, [first])
            if len(before) > 1:
                refuse("USING after a FULL JOIN with USING")
            equalities.append(Equality(before[0], right))
            scope.shared[key] = {"RIGHT": [right], "FULL": [*before, right]}.get(
                join.text("side").upper(), before
            )
            scope.using |= {(first.source, key): True, (right.source, key): False}
        return equalities

    def _source(self, node: exp.Expr) -> Source:
        if (count := self._table_count + 1) > MAX_TABLES:
            raise SqlError(f"it reads more than {MAX_TABLES} tables")
        self._table_count, scope = count, self._scope
        if type(node) is exp.Subquery and type(node.this) is exp.Table and not node.alias:
            return _enclosed(self._from(node.this, node.this.args.get("joins")))
        if type(node) is exp.Table:
            if type(node.this) is not exp.Identifier:
                refuse(f"{node.sql():.60} in FROM", "Only the tables of the index can be read")
            only_with(node, ("this", "db", "alias", "joins"))
        elif type(node) is not exp.Subquery:
            refuse(f"{node.key.upper()} in FROM")
        name = node.name if type(node) is exp.Table else ""
        alias, renames = (node.alias or name).lower(), node.alias_column_names
        if name and (node.args.get("db") or name.lower() not in self._common):
            if renames:
                refuse("new names for the columns of a table")
            table = self._tables.find(self.catalog, node.text("db"), name)
            source = Source(alias, table, self._new_name(table.type.lower() or "entity"))
        else:
            common = self._common
            # A subquery sees the rows that enclose its SELECT, and not the other tables of that.
            self._scope = scope.outer or scope
            if name:
                node, self._common, self._scope = common[name.lower()]
                renames = renames or node.alias_column_names
            selected = self.query(node.this if name else node)
            self._scope, self._common = scope, common
            selected.titles[: len(renames)] = renames[: len(selected.titles)]
            relation, terms = self._as_table(selected)
            fields = [*map(Field, selected.titles, terms)]
            by_name = {each.name.lower(): each for each in reversed(fields)}
            source = Source(alias, SqlTable("", by_name, fields, []), rows=relation)
        scope.sources.append(source)
        return source

    def _find_equalities(self, joins: Joins) -> None:
        def equality(node: Condition) -> Condition:
            if type(node) is exp.EQ and type(node.expression) is exp.Column:
                left, right = self._scope.reference(node.this), self._scope.reference(node.expression)
                return Equality(left, right) if left and right else node
            return node

        joins.conditions[:] = map(equality, joins.conditions)
        for source in joins.sources:
            source.on[:] = map(equality, source.on)
            if isinstance(source.rows, Joins):
                self._find_equalities(source.rows)

    def _row_condition(self, condition: Condition) -> Expression:
        if isinstance(condition, Equality):
            return self.compare(
                "=", self._scope.term(condition.left), self._scope.term(condition.right), True
            )
        if has_total(found := self.condition(condition, is_filter=True)):
            raise SqlError("a total or a window stands in WHERE or ON")
        return found

    # What expressions ask for.

    def column(self, node: exp.Expr) -> Term:
        if type(node) is not exp.Column or type(node.this) is not exp.Identifier:
            refuse(node)
        qualifier, name, own = node.table, node.this.this, self._scope
        for scope in own.chain():
            if found := scope.find(qualifier, name):
                return self._shared(found)
            if scope is own and not qualifier and (aliased := scope.aliases.pop(name.lower(), None)):
                term = self.counted(self.term(aliased))
                scope.aliases[name.lower()] = aliased
                return term
        if self.is_sqlite and node.this.quoted and not qualifier and _may_be_text(node):
            return text_term(name)
        raise own.unknown(qualifier, name)

    def _shared(self, references: list[Reference]) -> Term:
        if len(references) == 1:
            return self._scope.term(references[0])
        return functions.FUNCTIONS["coalesce"](self, *map(self._scope.term, references))

    def window(self, node: exp.Expr) -> exp.Expr:
        if not (name := node.text("alias").lower()):
            return node
        named = self._scope.windows.get(name)
        if not named or named.args.get("alias") or any(node.args.get(each) for each in ("order", "spec")):
            refuse(f"the window {name:.40}, which is undefined or extended,")
        return named

    def subquery(self, node: exp.Expr, is_filter: bool) -> Term:
        if type(node) is exp.Exists:
            return boolean_term(nodes.Exists(self._rows(self.query(node.this))))
        if type(node) is exp.Subquery:
            selected = self._one_column(node)
            term = selected.terms[0].or_empty()
            return carried(term, nodes.Scalar(selected.relation(selected.titles, [term.value])))
        if type(node) is exp.In:
            return boolean_term(self._is_in(node.this, node.args["query"].unnest(), is_filter))
        sign, is_any, query = SIGNS[type(node)], type(node.expression) is exp.Any, node.expression.this
        if not isinstance(query, exp.Query):
            refuse(node.expression)
        if sign == ("=" if is_any else "<>"):
            found = self._is_in(node.this, query.unnest(), is_filter and is_any)
            return boolean_term(found if is_any else negation(found))
        term, (relation, (other,)) = self.term(node.this), self._as_table(self._one_column(query))
        if has_total(term.value):
            refuse("ANY or ALL beside a total")
        holds = self.compare(sign, term, other)
        decided = nodes.Exists(nodes.Filter(relation, holds if is_any else negation(holds)))
        if is_any and is_filter:
            return boolean_term(decided)
        is_open = nodes.Exists(nodes.Filter(relation, call("is_empty", holds)))
        some = call("or", decided, call("and", is_open, nodes.EMPTY))
        return boolean_term(some if is_any else negation(some))

    def _rows(self, selected: Selected) -> Relation:
        """Without its columns, where they cannot change whether it has a row."""
        return self._as_table(selected)[0] if selected.limit else selected.input

    def _one_column(self, node: exp.Expr) -> Selected:
        if len((selected := self.query(node)).terms) != 1:
            raise SqlError("a subquery that stands for a value has several columns")
        return selected

    def _is_in(self, subject: exp.Expr, query: exp.Expr, is_filter: bool) -> Expression:
        if (outer := self._scope.reference(subject)) and self._is_along_key(outer, query, is_filter):
            return nodes.Exists(self.query(query, joined=outer).input)
        selected = self._one_column(query)
        ours, theirs = self.equal_sides(self.term(subject), selected.terms[0], is_filter)
        if selected.limit and selected.is_distinct and theirs != selected.terms[0].value:
            refuse("IN of another type over DISTINCT with LIMIT")
        return nodes.Among(selected.relation(selected.titles, [theirs]), ours)

    def _is_along_key(self, outer: Reference, query: exp.Expr, is_filter: bool) -> bool:
        """Whether IN means that a related row exists. Under NOT it does only if no key is NULL."""
        args = query.args
        if type(query) is not exp.Select or len(query.expressions) != 1 or self._scope.is_grouped:
            return False
        if not args.get("from_") or any(args.get(each) for each in ("group", "having", "qualify", *_ENDS)):
            return False
        joins = args.get("joins") or []
        named = [args["from_"].this, *(each.this for each in joins)]
        if any(each.side or each.args.get("using") or each.method for each in joins) or any(
            type(each) is not exp.Table or not each.name or each.name.lower() in self._common
            for each in named
        ):
            return False
        scope = Scope(None, self._new_name, not self._tables.is_database)
        for each in named:
            table = self._tables.find(self.catalog, each.text("db"), each.name)
            scope.sources.append(Source(each.alias_or_name.lower(), table))
        own = scope.reference(query.expressions[0])
        edge = own and next(find_edges(self._tables, [Equality(outer, own)]), None)
        if not edge or is_filter:
            return bool(edge)
        info, tables = self.catalog.info, self.catalog.tables
        if not self._tables.is_database or outer.source.is_optional:
            return False
        is_full = info.step_keys[2 * self.catalog.label(edge.label)] == tables[edge.child.table.type].size
        return bool(is_full) and edge.parent.table.key == [edge.equalities[0].right.field]


def _enclosed(joins: Joins) -> Source:
    if len(joins.sources) == 1 and not joins.conditions:
        return joins.sources[0]
    return Source("", SqlTable("", {}, [], []), rows=joins)


def _may_be_text(node: exp.Expr) -> bool:
    """SQLite takes an unknown name in double quotes for a text. In a column's place, that hides a mistake."""
    parent = node.parent
    if isinstance(parent, exp.Predicate) and node.arg_key == "this":
        other = parent.expression
        return type(other) is exp.Column and not other.this.args.get("quoted")
    return not isinstance(parent, exp.Select | exp.Alias | exp.Ordered | exp.Group | exp.Distinct) and not (
        isinstance(parent, exp.Func) and node.arg_key == "this"
    )

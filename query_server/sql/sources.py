"""Reads a FROM clause, and finds the columns that expressions name in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Relation
from query_server.algebra.scopes import names_of
from query_server.schema.catalog import Catalog
from query_server.sql import functions
from query_server.sql.expressions import Translator, operands
from query_server.sql.joins import Condition, Equality, Joins, Reference, Source
from query_server.sql.parsing import (
    MAX_TABLES,
    SqlError,
    only_with,
    refuse,
)
from query_server.sql.scopes import Scope
from query_server.sql.tables import Field, SqlTable, Tables
from query_server.sql.terms import Term, text_term
from query_server.sql.totals import carried, has_total

ENDS = ("with_", "order", "limit", "offset")
"""The clauses that any query may have."""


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


class Sources(Translator):
    def __init__(self, catalog: Catalog, dialect: str, new_name: Callable[[str], str]) -> None:
        super().__init__(catalog, dialect)
        self._tables, self._new_name, self._table_count = Tables.of(catalog), new_name, 0
        self._scope = Scope(None, self._new_name, False)
        self._common: dict[str, tuple[exp.Expr, dict[str, Any], Scope]] = {}
        """The common table expressions, each with those and the scope that it can see."""

    def query(self, node: exp.Expr, joined: Reference | None = None) -> Selected:
        raise NotImplementedError

    def _as_table(self, selected: Selected) -> tuple[Relation, list[Term]]:
        if type(selected.input) is nodes.Combine and not selected.limit:
            return selected.input, selected.terms
        names = [*map(self._new_name, selected.titles)]
        relation = selected.relation(names, [term.value for term in selected.terms])
        return relation, [carried(term, Name(name)) for term, name in zip(selected.terms, names, strict=True)]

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
            only_with(node, ("this", "db", "alias", "joins", "only"))
        elif type(node) is not exp.Subquery:
            refuse(f"{node.key.upper()} in FROM")
        name = node.name if type(node) is exp.Table else ""
        alias, renames = (node.alias or name).lower(), node.alias_column_names
        if name and (node.args.get("db") or name.lower() not in self._common):
            if renames:
                refuse("new names for the columns of a table")
            table = self._tables.find(self.catalog, node.text("db"), name)
            origin = self.catalog.origins.tables.get(table.type)
            if origin and origin.heirs and not node.args.get("only"):
                refuse(
                    f"reading {name:.60} with the tables that inherit from it", f"Write FROM ONLY {name:.60}"
                )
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
        if alias and any(each.alias == alias for each in scope.sources):
            raise SqlError(f"two tables are called {alias:.60}. Give each an alias")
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

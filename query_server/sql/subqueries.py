"""Subqueries within expressions. One that follows a foreign key becomes a match of related rows."""

from sqlglot import exp

from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Relation, call
from query_server.algebra.scopes import names_of
from query_server.sql.expressions import SIGNS
from query_server.sql.joins import Equality, Reference, Source, find_edges
from query_server.sql.parsing import (
    SqlError,
    refuse,
)
from query_server.sql.scopes import Scope
from query_server.sql.sources import ENDS, Selected, Sources
from query_server.sql.terms import Term, boolean_term, negation
from query_server.sql.totals import carried, has_total


class Subqueries(Sources):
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
        return (
            self._as_table(selected)[0] if selected.limit or not names_of(selected.input) else selected.input
        )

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
        if not args.get("from_") or any(args.get(each) for each in ("group", "having", "qualify", *ENDS)):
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

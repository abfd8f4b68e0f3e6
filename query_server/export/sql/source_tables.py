"""The tables of the database that a graph was built from."""

import re

from sqlglot import exp

from gqbe.results import Label, Shows
from gqbe_common.origins import Origins, ReferenceOrigin
from query_server.export.plan import Among, Constant, Edge, HasWord, Holds, Pattern, Plan, Variable
from query_server.export.sql import keys
from query_server.export.sql.scope import Entity, Scope, Substitute
from query_server.export.sql.syntax import Sql, call, cast, concat, equal, identifier, string
from query_server.export.sql.values import CONSTANT, Value, has_word, holds, trimmed
from query_server.query.validation import expect

_INITIAL = re.compile(r"(?<![A-Za-z])[A-Za-z]|(?<=[a-z])[A-Z]")


class SourceTables:
    heading = ""
    has_foreign_keys = True

    def __init__(self, origins: Origins, repeated_links: set[str]) -> None:
        self._origins, self._repeated_links = origins, repeated_links
        self.dialect = next(iter(origins.tables.values())).dialect

    def free_tables(self, plan: Plan) -> dict[Variable, list[str]]:
        placed = {end for edge in plan.core.edges if edge.label.kind != "type" for end in edge.ends}
        patterns = [plan.core, *(clause.pattern for clause in plan.required if clause.condition.at_least)]
        free = {}
        for variable in dict.fromkeys(plan.entities + plan.core.variables):
            if variable not in placed and not variable.attribute:
                allowed = [tables for pattern in patterns for tables in self._allowed(pattern, variable)]
                if answers := [self._allowed(Pattern([], list(row)), variable) for row in plan.answers]:
                    allowed += [set().union(*each) for each in zip(*answers, strict=True)]
                free[variable] = sorted(set(self._origins.tables).intersection(*allowed))
        return {variable: tables or [min(self._origins.tables)] for variable, tables in free.items()}

    def add_row(self, scope: Scope, table: str) -> Entity:
        initials = "".join(_INITIAL.findall(self._origins.tables[table].name))[:3].lower()
        alias = scope.add(self._table(table), initials or "t")
        scope.keys.update((alias, name) for name in keys.never_null(table, self._origins))
        return Entity(alias, table)

    def join(self, scope: Scope, edge: Edge, *, optional: bool = False) -> None:
        if edge.object.attribute:
            self._join_value(scope, edge, optional)
        elif edge.label.kind == "link":
            self._join_link(scope, edge)
        else:
            child = self._row(scope, edge.subject, self._origins.references[edge.label.id].table)
            self._refer(scope, child, edge.label.id, edge.object, edge.is_to_one)

    def identity(self, scope: Scope, entity: Entity) -> list[Sql]:
        return keys.identity(scope, entity, self._origins)

    def shown(self, scope: Scope, entity: Entity, shows: Shows) -> Sql:
        """A row with no name is shown by its id."""
        table = self._origins.tables[entity.table]
        if shows == "description":
            return self._text(scope, entity, table.description_columns[:1]) or exp.Null()
        name = self._text(scope, entity, table.name_columns) if shows == "name" else None
        return name or keys.row_id(scope, entity, self._origins)

    def passes(self, scope: Scope, entity: Entity, test: Among | Holds | HasWord) -> Sql:
        table = self._origins.tables[entity.table]
        if isinstance(test, Holds) and (name := self._text(scope, entity, table.name_columns)):
            return holds(name, test, self.dialect)
        if isinstance(test, HasWord) and len(table.description_columns) == 1:
            return has_word(self.shown(scope, entity, "description"), test.word, self.dialect)
        return keys.is_among(scope, entity, test if isinstance(test, Among) else test.listed(), self._origins)

    def hierarchy_top(self, scope: Scope, entity: Entity, top: Constant, label: Label) -> Sql | None:
        if {*self._ends(label), keys.table_of(top.text, self._origins)} != {entity.table}:
            return None
        row = self.add_row(scope, entity.table)
        scope.tests.append(self.passes(scope, row, Among((top,))))
        return scope.select(expressions=self.identity(scope, row))

    def _table(self, table: str) -> exp.Table:
        origin = self._origins.tables[table]
        schema = identifier(origin.schema, self.dialect) if origin.schema else None
        return exp.Table(this=identifier(origin.name, self.dialect), db=schema)

    def _ends(self, label: Label) -> tuple[str, str]:
        """The tables that an edge's subject and object are in."""
        references = self._origins.references
        if label.kind == "link":
            link = self._origins.links[label.id]
            return references[link.first].parent, references[link.second].parent
        if label.kind == "value":
            return self._origins.columns[label.id].table, ""
        return references[label.id].table, references[label.id].parent

    def _allowed(self, pattern: Pattern, variable: Variable) -> list[set[str]]:
        """For each part of a pattern that says so, the tables that a variable may be in."""
        edges = [edge for edge in pattern.edges if variable in edge.ends]
        types = [edge.object for edge in edges if edge.label.kind == "type"]
        allowed = [
            {self._ends(edge.label)[edge.ends.index(variable)]} for edge in edges if edge.object not in types
        ]
        for tested, test in pattern.filters:
            if isinstance(test, Among) and not test.negated and tested in (variable, *types):
                texts = {each.text for each in test.constants}
                allowed.append(
                    texts if tested in types else {keys.table_of(id, self._origins) for id in texts}
                )
        return allowed

    def _row(self, scope: Scope, variable: Variable, table: str) -> Entity:
        if variable not in scope.bound:
            scope.bound[variable] = self.add_row(scope, table)
        if scope.entity(variable).table == table:
            return scope.entity(variable)
        scope.tests.append(exp.false())
        return self.add_row(scope, table)

    def _join_value(self, scope: Scope, edge: Edge, optional: bool) -> None:
        assert edge.object.attribute
        if edge.label.kind == "type":
            expect(edge.subject in scope.bound, "SQL cannot go from a type to the rows that have it")
            value = Value(
                string(scope.entity(edge.subject).table), CONSTANT, edge.object.attribute, self.dialect
            )
        else:
            origin = self._origins.columns[edge.label.id]
            row = self._row(scope, edge.subject, origin.table)
            value = Value(scope.column(row.alias, origin.name), origin, edge.object.attribute, self.dialect)
            if not optional and (
                origin.padded or origin.name not in keys.never_null(row.table, self._origins)
            ):
                scope.tests.append(value.is_set())
        known = scope.bound.setdefault(edge.object, value)
        if isinstance(known, Value) and known is not value:
            scope.links.append(equal(known.shown(), value.shown()))

    def _join_link(self, scope: Scope, edge: Edge) -> None:
        link = self._origins.links[edge.label.id]
        first, second = self._origins.references[link.first], self._origins.references[link.second]
        if scope.counts and edge.label.id in self._repeated_links:
            names = [identifier(name, self.dialect) for name in dict.fromkeys(first.columns + second.columns)]
            pairs = exp.select(*map(exp.column, names)).distinct().from_(self._table(first.table))
            row = Entity(scope.add(pairs.subquery(), "pairs"), first.table)
        else:
            row = self.add_row(scope, first.table)
        self._refer(scope, row, link.first, edge.subject, True)
        self._refer(scope, row, link.second, edge.object, True)

    def _refer(self, scope: Scope, child: Entity, label: str, variable: Variable, is_to_one: bool) -> None:
        if variable not in scope.bound and (child, label) in scope.reached:
            scope.bound[variable] = scope.reached[child, label]
            return
        reference = self._origins.references[label]
        parent = self._row(scope, variable, reference.parent)
        scope.links += self._matches(scope, reference, child, parent)
        scope.is_loose |= reference.is_loose
        if is_to_one:
            scope.reached[child, label] = parent
        if is_to_one and reference.is_intact and not any(reference.casts) and child != parent:
            columns = dict(zip(reference.parent_columns, reference.columns, strict=True))
            nullable = [
                name for name in reference.columns if name not in keys.never_null(child.table, self._origins)
            ]
            scope.substitutes.setdefault(parent.alias, Substitute(child.alias, columns, nullable))

    def _matches(self, scope: Scope, reference: ReferenceOrigin, child: Entity, parent: Entity) -> list[Sql]:
        tests = []
        for own, target, how in zip(
            reference.columns, reference.parent_columns, reference.casts, strict=True
        ):
            left, right = scope.column(parent.alias, target), scope.column(child.alias, own)
            if how == "text":
                origin = self._origins.columns.get(f"{reference.parent}.{target}")
                is_text = origin and origin.storage == "text" and not origin.needs_cast
                left, right = left if is_text else cast(left, "TEXT"), cast(right, "TEXT")
            elif how == "number":
                right = keys.as_number(right, self.dialect)
            tests.append(equal(left, right))
        return tests

    def _text(self, scope: Scope, entity: Entity, columns: list[str]) -> Sql | None:
        """Those of the columns that are set, joined by spaces."""
        origins = [self._origins.columns[f"{entity.table}.{name}"] for name in columns]
        texts = [trimmed(scope.column(entity.alias, each.name), each, self.dialect) for each in origins]
        if len(texts) < 2:
            return next(iter(texts), None)
        if self.dialect != "sqlite":
            return call("CONCAT_WS", string(" "), *texts)
        first, last = (call("COALESCE", text, string("")) for text in texts)
        return call("TRIM", concat([first, string(" "), last]))

"""A few tables that hold any graph, for one that was not built from a database."""

from sqlglot import exp

from gqbe.results import Label, Shows
from gqbe_common.graph import GraphInfo
from gqbe_common.origins import ColumnOrigin
from query_server.export.plan import Among, Constant, Edge, HasWord, Holds, Plan, Variable
from query_server.export.sql.scope import Entity, Scope
from query_server.export.sql.syntax import Sql, all_of, call, equal, is_in, string
from query_server.export.sql.values import Value, has_word, holds

COLUMNS = {
    "edges": ("subject", "label", "object"),
    "attributes": ("subject", "label", "value"),
    "types": ("id", "type"),
    "names": ("id", "name"),
    "descriptions": ("id", "description"),
}

_TEXT = ColumnOrigin("", "", "text")
_ANY_ENTITY = "entities"


class GraphTables:
    dialect = "sqlite"
    has_foreign_keys = False

    def __init__(self, info: GraphInfo) -> None:
        self._info = info
        self._used: set[str] = set()

    @property
    def heading(self) -> str:
        tables = [
            f"{table}({', '.join(columns)})" for table, columns in COLUMNS.items() if table in self._used
        ]
        return f"For SQLite, with the graph in {', '.join(tables)}."

    def free_tables(self, plan: Plan) -> dict[Variable, list[str]]:
        """`names` may name labels too, so it stands for the entities only where each must have something."""
        having = {
            end
            for each in plan.required
            if each.condition.at_least
            for edge in each.pattern.edges
            for end in edge.ends
        }
        is_named = self._info.named_count == self._info.entity_count
        return {
            variable: [
                "names"
                if is_named and (variable in having or plan.answers or plan.core.edges)
                else _ANY_ENTITY
            ]
            for variable in plan.free
        }

    def add_row(self, scope: Scope, table: str) -> Entity:
        if table == "names":
            entity = Entity(self._add(scope, table), column="id")
            scope.reached[entity, table] = entity
            return entity
        holders = [("edges", "subject"), ("edges", "object")]
        if self._info.node_count > self._info.entity_count:
            kinds = {self._info.kind_of(label).name for label in range(len(self._info.label_ids))}
            holders += [("types", "id")] * ("TYPE" in kinds) + [("attributes", "subject")] * (
                "VALUE" in kinds
            )
        self._used.update(table for table, _ in holders)
        ids = exp.union(*(exp.select(exp.column(column).as_("id")).from_(table) for table, column in holders))
        return Entity(scope.add(ids.subquery(), "g"), column="id")

    def join(self, scope: Scope, edge: Edge, *, optional: bool = False) -> None:
        attribute = edge.object.attribute
        table = "edges" if not attribute else "types" if edge.label.kind == "type" else "attributes"
        alias, (subject, *_, object_) = self._add(scope, table), COLUMNS[table]
        links = []
        start, end = Entity(alias, column=subject), Entity(alias, column=object_)
        for variable, own in zip(edge.ends, (start, end), strict=True):
            column = scope.column(alias, own.column)
            found = Value(column, _TEXT, variable.attribute, self.dialect) if variable.attribute else own
            known = scope.bound.setdefault(variable, found)
            if isinstance(known, Entity) and known is not found:
                links.append(equal(column, *self.identity(scope, known)))
            elif isinstance(known, Value) and isinstance(found, Value) and known is not found:
                links.append(equal(found.shown(), known.shown()))
        is_labelled = [equal(scope.column(alias, "label"), string(edge.label.id))] * (table != "types")
        if optional:
            scope.make_optional(alias, all_of(links + is_labelled))
        else:
            scope.links += links
            scope.tests += is_labelled

    def identity(self, scope: Scope, entity: Entity) -> list[Sql]:
        return [scope.column(entity.alias, entity.column)]

    def shown(self, scope: Scope, entity: Entity, shows: Shows) -> Sql:
        (id,) = self.identity(scope, entity)
        if shows == "description":
            return self._look_up(scope, "descriptions", id)
        if shows == "id" or not self._info.named_count:
            return id
        if self._info.named_count < self._info.entity_count:
            return call("COALESCE", self._look_up(scope, "names", id), id.copy())
        if (entity, "names") not in scope.reached:
            row = scope.reached[entity, "names"] = Entity(self._add(scope, "names"))
            scope.links.append(equal(scope.column(row.alias, "id"), id))
        return scope.column(scope.reached[entity, "names"].alias, "name")

    def passes(self, scope: Scope, entity: Entity, test: Among | Holds | HasWord) -> Sql:
        if isinstance(test, HasWord):
            return has_word(self.shown(scope, entity, "description"), test.word, self.dialect)
        if isinstance(test, Holds) and self._info.named_count == self._info.entity_count:
            return holds(self.shown(scope, entity, "name"), test, self.dialect)
        among = test if isinstance(test, Among) else test.listed()
        (id,) = self.identity(scope, entity)
        return is_in(id, [string(each.text) for each in among.constants], among.negated)

    def hierarchy_top(self, scope: Scope, entity: Entity, top: Constant, label: Label) -> Sql | None:
        return exp.select(string(top.text))

    def _add(self, scope: Scope, table: str) -> str:
        self._used.add(table)
        alias = scope.add(exp.table_(table), table[0])
        scope.keys.update((alias, name) for name in COLUMNS[table] if name != "value")
        return alias

    def _look_up(self, scope: Scope, table: str, id: Sql) -> Sql:
        inner = Scope(self.dialect, scope)
        alias = self._add(inner, table)
        inner.links.append(equal(inner.column(alias, "id"), id))
        return exp.Subquery(this=inner.select(expressions=[inner.column(alias, COLUMNS[table][1])]))

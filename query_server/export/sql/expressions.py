"""Writes the expressions of the algebra, with their subqueries."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from gqbe_common.kernels.arrays import int32s
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Relation
from query_server.algebra.scopes import free_names
from query_server.execute.labels import Labels
from query_server.export.sql import syntax
from query_server.export.sql.cells import ID, STRAY, Cell, Part, SortKey, alike, computed, constant
from query_server.export.sql.functions import Functions
from query_server.export.sql.graph_tables import GraphTables
from query_server.export.sql.select import Select, Source, Stage, bracketed, without_implied
from query_server.export.sql.source_tables import SourceTables
from query_server.export.sql.syntax import NULL, Sql, all_of, infix, is_set, listed
from query_server.resolve.entities import fetch_entities
from query_server.resolve.labels import describe_label

Scope = Mapping[str, Cell]

_HIERARCHY = "below_the_top"


class Expressions:
    def __init__(self, labels: Labels, layout: SourceTables | GraphTables) -> None:
        self.labels, self.layout, self.dialect = labels, layout, layout.dialect
        self._entities: dict[str, Cell] = {}
        self._missing: set[str] = set()
        self.functions = Functions(labels, self.dialect)
        self._known_totals: dict[Hashable, dict[str, Cell]] = {}

    def relation(self, relation: Relation, outer: Scope) -> Select:
        raise NotImplementedError

    def cell(self, expression: Expression, scope: Scope, select: Select | None = None) -> Cell:
        """`select` is the one that it stands in, if that can take another join."""
        self.labels.allow(0)
        match expression:
            case nodes.Name(name):
                return scope[name]
            case nodes.Constant(str(id), "entity"):
                (entity,) = self.entities([id])
                return entity if id not in self._missing else entity.with_parts(lambda _: NULL)
            case nodes.Constant(value, kind):
                return constant(self.dialect, kind, value)
            case nodes.Attribute(label, of):
                return self.layout.attribute(scope[of], self.labels.catalog.column(label))
            case nodes.Scalar(query):
                return self._scalar(query, scope, select)
            case nodes.Call("if", (test, *others)):
                cells = [computed(self.dialect, "boolean", self.test(test, scope, select))]
                return self.functions.call("if", cells + [self.cell(each, scope, select) for each in others])
            case nodes.Call("=" | "<>" | "in" as function, arguments):
                return self.functions.call(function, self._compared(arguments, scope, select))
            case nodes.Call(function, arguments) if function != "below":
                return self.functions.call(function, [self.cell(each, scope, select) for each in arguments])
            case nodes.Call(_, (entity, top, nodes.Constant(str(label)), nodes.Constant(leads_down))):
                found = self._is_below(
                    self.cell(entity, scope), self._compared([top], scope, None)[0], label, bool(leads_down)
                )
            case nodes.Exists(query):
                found = self._exists(query, scope, may_be_null=False)
            case nodes.Among(query, value):
                found = self._is_among(self.cell(value, scope, select), self.relation(query, scope))
        return computed(self.dialect, "boolean", found)

    def test(self, condition: Expression, scope: Scope, select: Select | None = None) -> Sql:
        """It may be null where the condition is false, and the other way round."""
        match condition:
            case nodes.Exists(query):
                return self._exists(query, scope, may_be_null=True)
            case nodes.Call("and" | "or" as function, parts):
                connect = all_of if function == "and" else syntax.any_of
                return connect([self.test(each, scope, select) for each in parts])
            case nodes.Call("=" | "in", (subject, *options)) if all(
                type(each) is nodes.Constant for each in options
            ):
                cell, *others = self._compared((subject, *options), scope, select)
                return self.functions.is_among(
                    replace(cell, keys=cell.keys[:1]) if STRAY in cell.keys else cell, *others
                )
        return self.cell(condition, scope, select).value

    def _compared(self, arguments: Sequence[Expression], scope: Scope, select: Select | None) -> list[Cell]:
        return [
            self.entities([each.value])[0]
            if isinstance(each, nodes.Constant) and each.type == "entity" and isinstance(each.value, str)
            else self.cell(each, scope, select)
            for each in arguments
        ]

    def entities(self, ids: list[str]) -> list[Cell]:
        """One that the snapshot lacks has nothing but its id."""
        if new := [id for id in dict.fromkeys(ids) if id not in self._entities]:
            known = [node for node in self.labels.find_entities(new) if node < self.labels.info.entity_count]
            for entity in fetch_entities(self.labels.reader, int32s(known)):
                self._entities[entity.id] = self.layout.entity(entity)
            for id in set(new) - self._entities.keys():
                self._missing.add(id)
                parts = defaultdict[Part, Sql](lambda: NULL, {ID: self.dialect.string(id)})
                self._entities[id] = Cell(self.dialect, "entity", parts.__getitem__, (ID,))
        return [self._entities[id] for id in ids]

    def sort_keys(
        self, order: Sequence[nodes.Order], scope: Scope, select: Select | None = None
    ) -> list[SortKey]:
        cells = [(self.cell(each.by, scope, select), each) for each in order]
        return [key for cell, each in cells for key in cell.sort_keys(each.descending, each.empty_first)]

    def _exists(self, query: Relation, scope: Scope, may_be_null: bool) -> Sql:
        inner = self.relation(query, scope)
        sources, where = inner.kept_sources([])
        if not sources and not inner.stage:
            return (
                all_of(without_implied(where))
                if may_be_null
                else syntax.coalesce(all_of(where), syntax.FALSE)
            )
        # Without an index, SQLite would read a table again for each row.
        if self.dialect == "sqlite" and not inner.stage and (detached := _detach(inner, [])):
            alone, tests, ours, theirs = detached
            if not may_be_null:
                tests = [*(syntax.coalesce(each, syntax.FALSE) for each in tests), *map(is_set, ours)]
                alone.where += map(is_set, theirs)
            rows = bracketed(alone.render([(each, "") for each in theirs]))
            is_in = infix(ours[0] if len(ours) == 1 else listed(ours, "({})"), "IN", rows)
            return all_of(without_implied([*tests, is_in]) if may_be_null else [*tests, is_in]).with_nulls(
                may_be_null
            )
        return _has_rows(inner)

    def _scalar(self, query: Relation, scope: Scope, select: Select | None) -> Cell:
        match query:
            case nodes.Project(nodes.Aggregate(_, ()) as totals, ((_, shown),)):
                return self.cell(shown, {**scope, **self._totals(totals, scope, select)}, select)
            case nodes.Aggregate(_, ()):
                return next(iter(self._totals(query, scope, select).values()))
        inner = self.relation(query, scope)
        if inner.sources or inner.stage:
            inner.limit = (min(1, inner.limit[0]), inner.limit[1]) if inner.limit else (1, 0)
        (cell,) = inner.columns.values()
        return cell.map(lambda sql: bracketed(inner.render([(sql, "")])).with_nulls(True))

    def _totals(self, query: nodes.Aggregate, scope: Scope, select: Select | None) -> dict[str, Cell]:
        """Those of related rows are worked out in one pass and joined. Only DuckDB does that by itself."""
        key = query, select, *(scope[name] for name in sorted(free_names(query)))
        if key in self._known_totals:
            return self._known_totals[key]
        inner = self.relation(query, scope)
        cells = inner.columns
        can_join = self.dialect != "duckdb" and all(
            cell.kind == "number" and not cell.shows_text for cell in cells.values()
        )
        if (
            select
            and not select.stage
            and can_join
            and (detached := _detach(inner, [cell.value for cell in cells.values()]))
        ):
            alone, tests, ours, theirs = detached
            alone.columns |= {
                f"\0{place}": computed(self.dialect, None, each) for place, each in enumerate(theirs)
            }
            alone.group = list(dict.fromkeys(theirs))
            joined = alone.wrapped()
            keys = [joined.columns.pop(f"\0{place}").value for place in range(len(theirs))]
            (source,) = joined.sources
            source.side, source.instead = "LEFT", []
            source.on = [*tests, *(infix(one, "=", other) for one, other in zip(keys, ours, strict=True))]
            select.sources.append(source)
            cells = {}
            for name, total in query.totals:
                of_nothing = syntax.number(0) if total.function == "count" else NULL
                value = syntax.coalesce(joined.columns[name].value.with_nulls(True), of_nothing)
                cells[name] = computed(self.dialect, "number", value)
        else:
            cells = {
                name: cell.map(lambda sql: bracketed(inner.render([(sql, "")])).with_nulls(sql.nullable))
                for name, cell in cells.items()
            }
        return self._known_totals.setdefault(key, cells)

    def _is_among(self, cell: Cell, inner: Select) -> Sql:
        inner = inner.up_to(Stage.WINDOWS if self.dialect == "mysql" else Stage.LIMIT)
        cell, option = map(self.functions.exact, alike([cell, *inner.columns.values()]))
        if NULL in (cell.single, option.single):
            return syntax.case(_has_rows(inner), NULL, syntax.FALSE)
        options = bracketed(inner.render([(option.single, "")]))
        return infix(cell.single, "IN", options.with_nulls(option.single.nullable))

    def _is_below(self, entity: Cell, top: Cell, label: str, leads_down: bool) -> Sql:
        id, _, kind = describe_label(self.labels.info, self.labels.catalog.label(label))
        steps = self.relation(
            nodes.Match("lower", "", (nodes.Step("lower", id, "upper", leads_down, kind=kind),)), {}
        )
        # Each step must give the very type that the top has.
        typed = {"sqlite": "{0}", "mysql": "CAST({0} AS CHAR(1000))", "": "CAST({0} AS TEXT)"}
        cells = alike([entity, top, steps.columns["lower"], steps.columns["upper"]])
        own, first, lower, upper = (self.dialect.fill(typed, cell.single) for cell in cells)
        steps.sources.append(known := steps.source(_HIERARCHY, "b"))
        known.on = [infix(self.dialect.column(known.alias, "id"), "=", upper)]
        levels = bracketed(listed([first, steps.render([(lower, "")])], "SELECT {}", "\nUNION\n"))
        return infix(
            own,
            "IN",
            bracketed(Sql(f"WITH RECURSIVE {_HIERARCHY}(id) AS {levels}\nSELECT id FROM {_HIERARCHY}")),
        )


def _has_rows(select: Select) -> Sql:
    rows = bracketed(select.render([]))
    return Sql(f"EXISTS {rows}", rows.aliases)


def _detach(inner: Select, read: list[Sql]) -> tuple[Select, list[Sql], list[Sql], list[Sql]] | None:
    """A subquery without all that mentions outer tables, so that it need run only once.

    It comes with the tests of those alone, and their columns beside the inner ones that they must equal.
    """
    own, (sources, where) = inner.aliases(), inner.kept_sources(read)
    joining = [test for source in sources[1:] if not source.side for test in source.on]
    tied = [test for test in (*where, *joining) if test.aliases - own]
    ours, theirs = [], []
    for test in filter(lambda test: test.aliases & own, tied):
        left, sign, right = test.comparison or (test, "", test)
        inside, outside = (left, right) if left.aliases & own else (right, left)
        if sign != "=" or inside.aliases - own or outside.aliases & own:
            return None
        ours.append(outside)
        theirs.append(inside)
    alone = replace(inner, where=[test for test in where if test not in tied], columns=dict(inner.columns))
    alone.sources = [
        Source(
            each.alias,
            each.table,
            [test for test in each.on if place and (each.side or test not in tied)],
            each.side,
        )
        for place, each in enumerate(sources)
    ]
    if not ours or alone.render([(each, "") for each in read]).aliases:
        return None
    return alone, [test for test in tied if not test.aliases & own], ours, theirs

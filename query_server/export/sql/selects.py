"""Writes one SELECT of a plan: its columns, its groups and its order."""

from functools import reduce
from itertools import combinations

from sqlglot import exp

from gqbe_common.values import ValueType
from query_server.export.plan import Among, Clause, Column, Plan, Row, Variable
from query_server.export.sql.conditions import is_row, match, meets, passes, require
from query_server.export.sql.layout import Layout
from query_server.export.sql.scope import Entity, Scope
from query_server.export.sql.syntax import (
    Sql,
    all_of,
    any_of,
    call,
    case,
    cast,
    fails,
    identifier,
    is_in,
    number,
    row_of,
)
from query_server.export.sql.values import Value, compare

_LONGEST_TITLE = 60
_TOTALS = {"sum": "SUM", "mean": "AVG", "least": "MIN", "greatest": "MAX"}


def best_first(score: Sql | None, place: Sql, dialect: str) -> Sql:
    """Neither is ever null, so nulls go where the dialect puts them unasked."""
    are_least = dialect in ("sqlite", "mysql")
    first = [exp.Ordered(this=score, desc=True, nulls_first=dialect == "postgres")] if score else []
    return exp.Order(expressions=[*first, exp.Ordered(this=place, nulls_first=are_least)])


class Select:
    def __init__(self, layout: Layout, plan: Plan, tables: dict[Variable, str]) -> None:
        self._layout, self._plan, self.dialect = layout, plan, layout.dialect
        self._scope = scope = Scope(layout.dialect, counts=plan.has_totals)
        for variable, table in tables.items():
            scope.bound[variable] = layout.add_row(scope, table)
        match(layout, scope, plan.core, plan.optional)
        for clause in plan.required:
            if clause.total is None:
                require(layout, scope, clause)
        self._pick_rows()
        self._cells = [self._cell(column) for column in plan.columns]
        self._may_repeat = plan.has_totals or not self._keys_settle_the_match()

    def alone(self) -> exp.Select:
        names = [cell.name for cell in self._cells if isinstance(cell, exp.Column)]
        cells = []
        for cell, column in zip(self._cells, self._plan.columns, strict=True):
            is_clear = (
                self._layout.has_foreign_keys and isinstance(cell, exp.Column) and names.count(cell.name) == 1
            )
            title = column.title[:_LONGEST_TITLE].strip() or column.name
            cells.append(cell if is_clear else exp.Alias(this=cell, alias=identifier(title, self.dialect)))
        return self._select(cells, best_first(*self._ranks(), self.dialect) if self._plan.answers else None)

    def with_ranks(self) -> exp.Select:
        cells = [cell.as_(column.name) for cell, column in zip(self._cells, self._plan.columns, strict=True)]
        if self._plan.answers:
            score, place = self._ranks()
            cells += [(score or number(0)).as_("score"), place.as_("place")]
        return self._select(list(cells), None)

    def _pick_rows(self) -> None:
        layout, plan, scope = self._layout, self._plan, self._scope
        for one, other in combinations(map(scope.entity, plan.entities), 2):
            if one.table == other.table:
                left, right = (row_of(layout.identity(scope, each)) for each in (one, other))
                scope.tests.append(exp.NEQ(this=left, expression=right))
        if plan.never_all_missing:
            scope.tests.append(any_of(self._value(key).is_set() for key in plan.never_all_missing))
        if plan.excluded:
            scope.tests.append(self._is_among(plan.excluded, negated=True))
        if plan.is_listed:
            scope.tests += [passes(layout, scope, key, plan.listed_at(key)) for key in plan.keys]
            scope.tests.append(self._is_among(plan.answers, negated=False))

    def _is_among(self, rows: list[Row], negated: bool) -> Sql:
        """One list, where each row compares the same columns, which are never null."""
        layout, plan, scope = self._layout, self._plan, self._scope
        if len(plan.keys) == 1:
            cells = dict.fromkeys(constant for ((_, cell),) in rows for constant in cell.constants)
            return passes(layout, scope, plan.keys[0], Among(tuple(cells), negated))
        columns: list[Sql] = []
        for key in plan.keys:
            found = scope.bound[key]
            columns += [found.shown()] if isinstance(found, Value) else layout.identity(scope, found)
        tests = [[passes(layout, scope, *cell) for cell in row] for row in rows]
        is_even = all([each.this for each in row if isinstance(each, exp.EQ)] == columns for row in tests)
        if is_even and plan.optional.isdisjoint(plan.keys):
            literals = [_as_one([each.expression for each in row]) for row in tests]
            return is_in(row_of(columns), literals, negated)
        is_one = any_of(map(all_of, tests))
        return fails(is_one) if negated else is_one

    def _select(self, cells: list[Sql], order: Sql | None) -> exp.Select:
        """Two entities may have one name and are still two rows, so DISTINCT is not always enough."""
        plan, scope = self._plan, self._scope
        keys = [self._cell(column) for column in plan.columns if not column.is_total]
        told_apart = {column.variable for column in plan.columns if column.shows == "id"}
        entities = [scope.entity(key) for key in plan.keys if not key.attribute and key not in told_apart]
        group = distinct = None
        if self._may_repeat and (plan.has_totals or plan.answers or entities):
            identities = [part for entity in entities for part in self._layout.identity(scope, entity)]
            group = exp.Group(
                expressions=list(dict.fromkeys(identities + [key for key in keys if key != exp.Null()]))
            )
        elif self._may_repeat:
            distinct = exp.Distinct()
        tests = [self._meets_total(clause) for clause in plan.required if clause.total is not None]
        having = exp.Having(this=all_of(tests)) if tests else None
        return scope.select(expressions=cells, distinct=distinct, group=group, having=having, order=order)

    def _keys_settle_the_match(self) -> bool:
        """Whether each row comes from one match, so that none repeats."""
        edges, settled = self._plan.core.edges, set(self._plan.keys)
        for _ in edges if self._layout.has_foreign_keys else ():
            settled |= {edge.object for edge in edges if edge.is_to_one and edge.subject in settled}
        has_twice = any(
            edge.label.id in self._plan.repeated_links for edge in edges if edge.label.kind == "link"
        )
        return settled.issuperset(self._plan.core.variables + self._plan.variables) and not has_twice

    def _value(self, variable: Variable) -> Value:
        found = self._scope.bound[variable]
        assert isinstance(found, Value)
        return found

    def _cell(self, column: Column) -> Sql:
        found = self._scope.bound[column.variable]
        if column.shows in _TOTALS:
            typed = self._value(column.variable).typed()
            # MySQL rounds a mean of exact numbers to four more places.
            is_rounded = column.shows == "mean" and self.dialect == "mysql"
            return call(_TOTALS[column.shows], cast(typed, "DOUBLE") if is_rounded else typed)
        if isinstance(found, Entity) and column.shows == "count":
            return exp.Count(this=exp.Star())
        if isinstance(found, Entity) and column.shows == "distinct_count":
            identity = self._layout.identity(self._scope, found)
            cell = identity[0] if len(identity) == 1 else self._layout.shown(self._scope, found, "id")
        else:
            cell = (
                found.shown()
                if isinstance(found, Value)
                else self._layout.shown(self._scope, found, column.shows)
            )
        if column.is_total:
            return exp.Count(this=cell if column.shows == "count" else exp.Distinct(expressions=[cell]))
        return cell

    def _meets_total(self, clause: Clause) -> Sql:
        assert clause.total is not None
        column = self._plan.columns[clause.total]
        compared = self._value(column.variable).compare if column.total_type == ValueType.DATE else compare
        tests = clause.total_tests(
            lambda test: compared(self._cell(column), test),
            lambda codes, negated: is_in(self._cell(column), list(map(number, codes)), negated),
        )
        return fails(all_of(tests)) if clause.condition.negated else all_of(tests)

    def _ranks(self) -> tuple[Sql | None, Sql]:
        """A row's points, if there are any to win, and its place among the answers."""
        layout, plan, scope = self._layout, self._plan, self._scope

        def points(clause: Clause) -> Sql:
            test = meets(layout, scope, clause) if clause.total is None else self._meets_total(clause)
            return case([(test, number(clause.condition.points))], number(0))

        scores = [points(clause) for clause in plan.weighted if clause.total is None]
        scores = [score for score in scores if score.find(exp.Column)]
        if scores and self._may_repeat:
            scores = [call("MAX", _sum(scores))]
        scores += [points(clause) for clause in plan.weighted if clause.total is not None]
        places = [(is_row(layout, scope, row), number(place)) for place, row in enumerate(plan.answers, 1)]
        place = case(places, number(len(places) + 1))
        return _sum(scores) if scores else None, call("MIN", place) if self._may_repeat else place


def _sum(terms: list[Sql]) -> Sql:
    return reduce(lambda one, other: exp.Add(this=one, expression=other), terms)


def _as_one(literals: list[Sql]) -> Sql:
    """A row, with the comments of its cells after it."""
    row, comments = row_of(literals), [text for literal in literals for text in literal.pop_comments()]
    row.add_comments([", ".join(comments)] if comments else None)
    return row

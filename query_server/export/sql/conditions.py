"""Writes a plan's filters and clauses as SQL tests."""

from sqlglot import exp

from query_server.export.plan import (
    Among,
    Below,
    Clause,
    Compare,
    Edge,
    Filter,
    HasWord,
    Pattern,
    Row,
    Variable,
)
from query_server.export.sql.layout import Layout
from query_server.export.sql.scope import Entity, Scope
from query_server.export.sql.syntax import Sql, all_of, before_in, case, equal, fails, is_set, number, row_of
from query_server.export.sql.values import Value, compare

_HIERARCHY = "below_the_top"


def require(layout: Layout, scope: Scope, clause: Clause) -> None:
    """What leads to one row is joined, and only the rest needs a subquery."""
    if clause.condition.counts or clause.condition.negated or not layout.has_foreign_keys:
        scope.tests.append(meets(layout, scope, clause))
        return
    rest = Pattern([], [])
    for edge in clause.pattern.edges_from(scope.bound):
        if edge.is_to_one and edge.subject in scope.bound and edge.object not in rest.variables:
            layout.join(scope, edge)
        else:
            rest.edges.append(edge)
    for variable, test in clause.pattern.filters:
        if variable in scope.bound:
            scope.tests.append(passes(layout, scope, variable, test))
        else:
            rest.filters.append((variable, test))
    scope.tests.append(meets(layout, scope, clause._replace(pattern=rest)))


def meets(layout: Layout, scope: Scope, clause: Clause) -> Sql:
    """False or null where the clause is not met."""
    inner = Scope(layout.dialect, scope, counts=clause.condition.counts)
    match(layout, inner, clause.pattern, set())
    # Without an index, SQLite would read a table again for each row. So would the others, to count.
    if (clause.condition.counts or layout.dialect == "sqlite") and (detached := inner.detach()):
        return _is_listed(inner, clause, *detached)
    select = inner.select(expressions=[exp.Count(this=exp.Star()) if clause.condition.counts else number(1)])
    test = select.args["where"].this if select.args.get("where") else exp.true()
    needs_tables = select.args.get("from_") and test != exp.false()
    if clause.condition.counts:
        return _within(
            exp.Subquery(this=select) if needs_tables else case([(test, number(1))], number(0)), clause.bounds
        )
    test = exp.Exists(this=select) if needs_tables else test
    return fails(test) if clause.condition.negated else test


def _is_listed(inner: Scope, clause: Clause, tests: list[Sql], outers: list[Sql], inners: list[Sql]) -> Sql:
    """Where having no match meets the clause, the list is of the rows that have too many."""
    if not clause.condition.at_least and clause.condition.at_most is None:
        return exp.true()
    group = having = None
    if clause.condition.counts:
        bounds = clause.bounds if clause.condition.at_least else [Compare(">", clause.condition.at_most or 0)]
        group = exp.Group(expressions=[column.copy() for column in inners])
        having = exp.Having(this=_within(exp.Count(this=exp.Star()), bounds))
    # NOT IN says what is meant only where neither side is null.
    is_negated = not clause.condition.at_least and not tests and all(map(inner.is_never_null, outers))
    inner.tests += [
        is_set(column.copy()) for column in inners if is_negated and not inner.is_never_null(column)
    ]
    listed = exp.Subquery(this=inner.select(expressions=inners, group=group, having=having))
    test = all_of([*tests, exp.In(this=before_in(row_of(outers), is_negated), query=listed)])
    return test if clause.condition.at_least or is_negated else fails(test)


def _within(count: Sql, bounds: list[Compare]) -> Sql:
    if len(bounds) == 1:
        return compare(count, bounds[0])
    return exp.Between(this=count, low=number(bounds[0].code), high=number(bounds[1].code))


def match(layout: Layout, scope: Scope, pattern: Pattern, optional: set[Variable]) -> None:
    for edge in pattern.edges_from(scope.bound, optional):
        layout.join(scope, edge, optional=edge.object in optional)
    scope.tests += [passes(layout, scope, *each) for each in pattern.filters]


def is_row(layout: Layout, scope: Scope, cells: Row) -> Sql:
    return all_of(passes(layout, scope, *cell) for cell in cells)


def passes(layout: Layout, scope: Scope, variable: Variable, test: Filter) -> Sql:
    found = scope.bound[variable]
    if isinstance(found, Value):
        assert not isinstance(test, Below | HasWord)
        return found.passes(test)
    assert not isinstance(test, Compare)
    return (
        _lies_below(layout, scope, found, test)
        if isinstance(test, Below)
        else layout.passes(scope, found, test)
    )


def _lies_below(layout: Layout, scope: Scope, entity: Entity, test: Below) -> Sql:
    top = layout.hierarchy_top(Scope(layout.dialect, scope), entity, test.top, test.label)
    if top is None:
        listed: Among = test.listed()
        return layout.passes(scope, entity, listed)
    step, lower, upper = Scope(layout.dialect, scope), Variable("lower"), Variable("upper")
    known = step.add(exp.table_(_HIERARCHY), "b")
    layout.join(
        step,
        Edge(upper, test.label, lower, False) if test.backwards else Edge(lower, test.label, upper, False),
    )
    names = [f"key{position + 1}" for position in range(len(layout.identity(scope, entity)))]
    uppers = layout.identity(step, step.entity(upper))
    step.links += [
        equal(column, step.column(known, name)) for column, name in zip(uppers, names, strict=True)
    ]
    # Each step must give the very types that the top has, so it reads the key itself.
    step.substitutes.pop(step.entity(lower).alias, None)
    levels = exp.Union(
        this=top, expression=step.select(expressions=layout.identity(step, step.entity(lower))), distinct=True
    )
    alias = exp.TableAlias(this=exp.to_identifier(_HIERARCHY), columns=list(map(exp.to_identifier, names)))
    found = exp.select(*names).from_(_HIERARCHY)
    found.set("with_", exp.With(expressions=[exp.CTE(this=levels, alias=alias)], recursive=True))
    return exp.In(this=row_of(layout.identity(scope, entity)), query=exp.Subquery(this=found))

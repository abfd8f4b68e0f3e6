"""Writes the whole query of a plan: its columns, its groups and its order."""

from gqbe_common.origins import Origins
from query_server.export.cypher.layouts import AnyGraph, Imported
from query_server.export.cypher.patterns import Patterns
from query_server.export.cypher.terms import all_of, any_of, fails, is_in
from query_server.export.cypher.values import compare
from query_server.export.plan import LISTED_COMMENT, Clause, Column, Plan, Row, Variable
from query_server.export.spelling import indented, spell_number

_FUNCTIONS = {"mean": "avg", "least": "min", "greatest": "max"}


def write_cypher(plan: Plan, origins: Origins) -> str:
    layout = Imported(origins) if origins.nodes else AnyGraph()
    return f"// {LISTED_COMMENT}\n" * plan.is_listed + "\n".join(_Query(layout, plan).lines()) + "\n"


class _Query:
    def __init__(self, layout: AnyGraph, plan: Plan) -> None:
        self._layout, self._plan, self._patterns = layout, plan, Patterns(layout, plan)

    def lines(self) -> list[str]:
        plan = self._plan
        lines, keys = self._matches(), [key.name for key in plan.keys]
        totals = [f"{self._total(column)} AS {column.name}" for column in plan.columns if column.is_total]
        if totals:
            lines.append(f"WITH DISTINCT {', '.join(each.name for each in plan.variables)}")
        if plan.answers:
            lines += ["WITH *,", *indented([*self._points(), "  AS points"])]
            totals.append("max(points) AS score")
        lines.append(f"WITH {'' if totals else 'DISTINCT '}{', '.join(keys + totals)}")
        if tests := [self._meets_total(clause) for clause in plan.required if clause.total is not None]:
            lines.append(f"WHERE {all_of(tests)}")
        if plan.answers:
            lines += self._order()
        lines.append(
            f"RETURN {', '.join(f'{self._cell(column)} AS {column.name}' for column in plan.columns)}"
        )
        return lines + ["ORDER BY total DESC, place", f"LIMIT {len(plan.answers)}"] * bool(plan.answers)

    def _matches(self) -> list[str]:
        plan, patterns = self._plan, self._patterns
        lines, tests = patterns.match(plan.core, plan.free, plan.optional)
        lines = [*map(self._bind, plan.free), *lines]
        tests += [
            _explained(clause, patterns.meets(clause)) for clause in plan.required if clause.total is None
        ]
        identities = [self._layout.identity(variable.name) for variable in plan.entities]
        for position, identity in enumerate(identities[1:], 1):
            tests.append(all_of(f"{identity} <> {other}" for other in identities[:position]))
        if plan.never_all_missing:
            tests.append(any_of(f"{key.name} IS NOT NULL" for key in plan.never_all_missing))
        tests += [fails(self._is_row(row)) for row in plan.excluded]
        if plan.is_listed:
            tests.append(any_of(map(self._is_row, plan.answers)))
        return lines + ["WITH * WHERE", *indented([" AND\n".join(tests)])] * bool(tests)

    def _bind(self, variable: Variable) -> str:
        match = f"MATCH ({variable.name})"
        if self._plan.is_listed and variable in self._plan.keys:
            return f"{match} WHERE {self._patterns.passes(variable, self._plan.listed_at(variable))}"
        return match

    def _is_row(self, cells: Row) -> str:
        return all_of(self._patterns.passes(*cell) for cell in cells)

    def _points(self) -> list[str]:
        clauses = [clause for clause in self._plan.weighted if clause.total is None]
        points = [_explained(each, _if_met(self._patterns.meets(each), each)) for each in clauses]
        return [" +\n".join(points) or "0"]

    def _order(self) -> list[str]:
        """A row's points in all, and its place among the answers."""
        plan = self._plan
        points = [_if_met(self._meets_total(each), each) for each in plan.weighted if each.total is not None]
        places = [f"WHEN {self._is_row(row)} THEN {place}" for place, row in enumerate(plan.answers, 1)]
        return [
            f"WITH *, {' + '.join(['score', *points])} AS total, CASE",
            *indented([*places, f"ELSE {len(places) + 1} END AS place"]),
        ]

    def _cell(self, column: Column) -> str:
        if column.is_total:
            return column.name
        term = column.variable.name
        return term if column.variable.attribute else self._layout.shown(term, column.shows)

    def _total(self, column: Column) -> str:
        term = column.variable.name
        if column.shows in ("count", "distinct_count"):
            return f"count({'DISTINCT ' * (column.shows != 'count')}{term})"
        typed = self._patterns.property(column.variable).typed(term)
        if column.shows in _FUNCTIONS:
            return f"{_FUNCTIONS[column.shows]}({typed})"
        # Cypher adds nothing up to 0.
        is_always_there = column.variable not in self._plan.optional and not typed.startswith("CASE")
        return f"sum({typed})" if is_always_there else f"CASE WHEN count({typed}) > 0 THEN sum({typed}) END"

    def _meets_total(self, clause: Clause) -> str:
        assert clause.total is not None
        column = self._plan.columns[clause.total]
        tests = clause.total_tests(
            lambda test: compare(column.name, test, column.total_type),
            lambda codes, negated: "NOT " * negated + is_in(column.name, map(spell_number, codes)),
        )
        return fails(all_of(tests)) if clause.condition.negated else all_of(tests)


def _if_met(test: str, clause: Clause) -> str:
    return f"CASE WHEN {test} THEN {clause.condition.points} ELSE 0 END"


def _explained(clause: Clause, text: str) -> str:
    return f"// {clause.comment}\n{text}" if clause.comment else text

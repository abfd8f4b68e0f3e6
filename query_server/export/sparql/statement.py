"""Writes the whole SELECT of a plan: its columns, its groups and its order."""

from gqbe_common.origins import Origins
from gqbe_common.values import ValueType
from query_server.cluster.reader import GraphReader
from query_server.export.plan import LISTED_COMMENT, Clause, Column, Plan, Row, Variable
from query_server.export.sparql.literals import compare
from query_server.export.sparql.patterns import Patterns
from query_server.export.sparql.terms import NAMESPACE, NOTHING, RDF_TYPE, XSD, is_in, node, term
from query_server.export.spelling import indented, spell_number

# An aggregate fails on a missing value, so one that never wins stands in.
_NEVER_LEAST = {True: "1e308", False: r'"\U0010FFFF"'}
_NEVER_GREATEST = {True: "-1e308", False: '""'}


def write_sparql(reader: GraphReader, plan: Plan, origins: Origins) -> str:
    text = "\n".join(_Select(Patterns(reader, plan, origins), plan).lines()) + "\n"
    return f"# {LISTED_COMMENT}\n" * plan.is_listed + f"PREFIX xsd: <{XSD}>\n" * ("xsd:" in text) + text


class _Select:
    def __init__(self, patterns: Patterns, plan: Plan) -> None:
        self._patterns, self._plan = patterns, plan

    def lines(self) -> list[str]:
        plan = self._plan
        body = self._matches() + self._ranks()
        if plan.has_totals:
            terms = [*map(term, plan.variables), *["?score", "?place"] * bool(plan.answers)]
            body = [
                "{",
                *indented([f"SELECT DISTINCT {' '.join(terms)} WHERE {{", *indented(body), "}"]),
                "}",
            ]
        keys = list(map(term, plan.keys))
        for column in plan.columns:
            body += self._prepare(column)
            keys += [self._cell(column)] * (column.shows == "description")
        cells = [
            cell
            if (cell := self._cell(column)) == f"?{self._heading(column)}"
            else f"({cell} AS ?{self._heading(column)})"
            for column in plan.columns
        ]
        is_grouped = plan.has_totals or plan.answers
        lines = [
            f"SELECT {'' if is_grouped else 'DISTINCT '}{' '.join(cells)} WHERE {{",
            *indented(body),
            "}",
        ]
        if is_grouped:
            lines.append(f"GROUP BY {' '.join(keys)}")
        if tests := [self._meets_total(clause) for clause in plan.required if clause.total is not None]:
            lines.append(f"HAVING ({' && '.join(tests)})")
        if plan.answers:
            totals = [
                f"IF({self._meets_total(each)}, {each.condition.points}, 0)"
                for each in plan.weighted
                if each.total is not None
            ]
            lines += [
                f"ORDER BY DESC({' + '.join(['MAX(?score)', *totals])}) MIN(?place)",
                f"LIMIT {len(plan.answers)}",
            ]
        return lines

    def _heading(self, column: Column) -> str:
        return f"{column.name}_description" if column.shows == "description" else column.name

    def _matches(self) -> list[str]:
        plan, patterns = self._plan, self._patterns
        clauses = [clause for clause in plan.required if clause.total is None]
        lines, bound = [], set[Variable]()
        for variable in plan.free:
            if variable not in bound:
                lines += self._bind(variable, clauses, bound)
        lines += patterns.match(plan.core, bound, plan.optional)
        for clause in clauses:
            lines += [f"# {clause.comment}"] * bool(clause.comment) + patterns.require(clause)
        for position, variable in enumerate(plan.entities[1:], 1):
            lines.append(f"FILTER({is_in(term(variable), map(term, plan.entities[:position]), True)})")
        if plan.never_all_missing:
            lines.append(f"FILTER({' || '.join(f'BOUND({term(key)})' for key in plan.never_all_missing)})")
        return lines + [f"FILTER(!COALESCE({self._is_row(row)}, false))" for row in plan.excluded]

    def _bind(self, variable: Variable, clauses: list[Clause], bound: set[Variable]) -> list[str]:
        """Where a clause can find the entities, it is joined and leaves `clauses`."""
        own = term(variable)
        bound.add(variable)
        if self._plan.is_listed and variable in self._plan.keys:
            nodes = [node(each.text) for each in self._plan.listed_at(variable).constants]
            return [f"VALUES {own} {{ {' '.join(nodes)} }}"]
        if labels := [edge.label for edge in self._plan.core.edges if edge.subject == variable]:
            path = "|".join("a" if label.kind == "type" else node(label.id) for label in labels)
            return [f"{{ SELECT DISTINCT {own} WHERE {{ {own} {path} [] }} }}"]
        for clause in clauses:
            if not (clause.condition.counts or clause.condition.negated) and any(
                variable in edge.ends for edge in clause.pattern.edges
            ):
                lines = [
                    *[f"# {clause.comment}"] * bool(clause.comment),
                    *self._patterns.match(clause.pattern, bound - {variable}),
                ]
                clauses.remove(clause)
                bound.update(clause.pattern.variables)
                return lines
        is_our_type = f'?label = <{RDF_TYPE}> && STRSTARTS(STR({own}), "{NAMESPACE}")'
        as_object = f"[] ?label {own} FILTER(!isLiteral({own}) && !({is_our_type}))"
        return [f"{{ SELECT DISTINCT {own} WHERE {{ {{ {own} ?label [] }} UNION {{ {as_object} }} }} }}"]

    def _is_row(self, cells: Row) -> str:
        return " && ".join(self._patterns.passes(*cell) for cell in cells)

    def _ranks(self) -> list[str]:
        """A match's points, and its place among the answers."""
        plan, patterns = self._plan, self._patterns
        if not plan.answers:
            return []
        points = [
            f"# {each.comment}\n+ IF(COALESCE({patterns.meets(each)}, false), {each.condition.points}, 0)"
            for each in plan.weighted
            if each.total is None
        ]
        places = [
            f"IF({self._is_row(row)}, {place}, {NOTHING})," for place, row in enumerate(plan.answers, 1)
        ]
        score = ["BIND(0", *indented(points), "  AS ?score)"] if points else ["BIND(0 AS ?score)"]
        place = ["BIND(COALESCE(", *indented([*places, f"{len(places) + 1}) AS ?place)"])]
        return [*patterns.counting, *score, *place, *[f"FILTER(?place <= {len(places)})"] * plan.is_listed]

    def _prepare(self, column: Column) -> list[str]:
        """What a column's cell needs beside its variable."""
        own = term(column.variable)
        if column.shows == "description":
            described = indented(self._patterns.describe(own, "?text"))
            select = [
                f"SELECT {own} (MIN(STR(?text)) AS {self._cell(column)}) WHERE {{",
                *described,
                f"}} GROUP BY {own}",
            ]
            return ["OPTIONAL {", *indented(select), "}"]
        typed = self._typed(column)
        return [] if typed == own else [f"BIND({typed} AS ?{column.name}_typed)"]

    def _typed(self, column: Column) -> str:
        own, attribute = term(column.variable), column.variable.attribute
        needs_type = attribute and column.shows in ("sum", "mean", "least", "greatest")
        return self._patterns.literals(attribute).typed(own) if attribute and needs_type else own

    def _cell(self, column: Column) -> str:
        own = term(column.variable)
        if column.shows == "description":
            return f"?{self._heading(column)}"
        if column.shows in ("count", "distinct_count"):
            return f"COUNT({'DISTINCT ' * (column.shows != 'count')}{own})"
        if not column.is_total:
            return own
        function = {"sum": "SUM", "mean": "AVG", "least": "MIN", "greatest": "MAX"}[column.shows]
        if self._typed(column) != own:
            own = f"?{column.name}_typed"
        elif column.variable not in self._plan.optional:
            return f"{function}({own})"
        is_number = column.total_type == ValueType.NUMBER
        neutral = {"MIN": _NEVER_LEAST[is_number], "MAX": _NEVER_GREATEST[is_number]}.get(function, "0")
        total = f"{'SUM' if function == 'AVG' else function}(COALESCE({own}, {neutral}))"
        return f"IF(COUNT({own}) > 0, {total}{f' / COUNT({own})' * (function == 'AVG')}, {NOTHING})"

    def _meets_total(self, clause: Clause) -> str:
        assert clause.total is not None
        column = self._plan.columns[clause.total]
        tests = clause.total_tests(
            lambda test: compare(self._cell(column), test, column.total_type),
            lambda codes, negated: is_in(self._cell(column), map(spell_number, codes), negated),
        )
        return f"{'!' * clause.condition.negated}COALESCE({' && '.join(tests)}, false)"

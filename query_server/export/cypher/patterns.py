"""Writes a plan's patterns as MATCH clauses, and its clauses as expressions."""

from collections.abc import Collection

from query_server.export.cypher.layouts import AnyGraph
from query_server.export.cypher.terms import all_of, fails, string
from query_server.export.cypher.values import Property, compare
from query_server.export.plan import (
    Among,
    Below,
    Clause,
    Compare,
    Edge,
    Filter,
    HasWord,
    Holds,
    Pattern,
    Plan,
    Variable,
)
from query_server.export.spelling import indented


class Patterns:
    def __init__(self, layout: AnyGraph, plan: Plan) -> None:
        self._layout, self._shared = layout, plan.variables

    def property(self, variable: Variable, owner: str = "") -> Property:
        assert variable.attribute
        return self._layout.property(owner, variable.attribute)

    def match(
        self, pattern: Pattern, bound: Collection[Variable], optional: Collection[Variable] = ()
    ) -> tuple[list[str], list[str]]:
        """Clauses that bind every variable, and the tests that must follow them."""
        lines, tests, known = self._matches(pattern, bound), [], set(bound)
        for edge in pattern.edges:
            if edge.object.attribute:
                value, (_, read, is_list, *_) = edge.object.name, self._property_at(edge)
                if edge.object in known:
                    tests.append(self._has(edge, value))
                elif not is_list:
                    lines.append(f"WITH *, {read} AS {value}")
                    tests += [f"{value} IS NOT NULL"] * (edge.object not in optional)
                elif edge.object in optional:
                    lines.append(f"UNWIND CASE WHEN size({read}) > 0 THEN {read} ELSE [null] END AS {value}")
                else:
                    lines.append(f"UNWIND {read} AS {value}")
                known.add(edge.object)
        return lines, tests + [self.passes(*each) for each in pattern.filters]

    def meets(self, clause: Clause) -> str:
        """False or null where the clause is not met."""
        if clause.condition.counts:
            return all_of(compare(self._count(clause.pattern), bound) for bound in clause.bounds)
        pattern = clause.pattern
        values = [each for each in pattern.variables if each.attribute and each not in self._shared]
        tests = [
            self._has(edge, edge.object.name)
            for edge in pattern.edges
            if edge.object.attribute and edge.object not in values
        ]
        tests += [self.passes(*each) for each in pattern.filters if each[0] not in values]
        tests += [self._has_any(pattern, value) for value in values]
        test = all_of(tests)
        # Nested, because not every engine allows a subquery several clauses.
        for match in reversed(matches := self._matches(pattern, self._shared)):
            test = f"EXISTS {{ {match}{f' WHERE {test}' * (test != 'true')} }}"
        if clause.condition.negated:
            return f"NOT {test}" if matches else fails(test)
        return test

    def passes(self, variable: Variable, test: Filter, term: str = "") -> str:
        term, layout = term or variable.name, self._layout
        if variable.attribute:
            assert isinstance(test, Among | Compare | Holds)
            return self.property(variable).passes(term, test)
        if isinstance(test, HasWord) and layout.shown(term, "description") != "null":
            pattern = f"(?s)(.*[^a-z0-9])?{test.word}([^a-z0-9].*)?"
            return f"toLower({layout.shown(term, 'description')}) =~ {string(pattern)}"
        if isinstance(test, Below):
            step, is_top = f"-[:{layout.relationship(test.label)}*0..]-", layout.is_among("top", [test.top])
            path = f"<{step}" if test.backwards else f"{step}>"
            return f"EXISTS {{ MATCH ({term}){path}(top) WHERE {is_top} }}"
        assert not isinstance(test, Compare)
        among = test if isinstance(test, Among) else test.listed()
        return (
            fails(layout.is_among(term, among.constants))
            if among.negated
            else layout.is_among(term, among.constants)
        )

    def _matches(self, pattern: Pattern, bound: Collection[Variable]) -> list[str]:
        """One MATCH, or one for each edge: in Neo4j, the edges of a MATCH never share a relationship."""
        edges = [edge for edge in pattern.edges_from(bound) if not edge.object.attribute]
        paths = [
            f"({start.name})-[:{self._layout.relationship(label)}]->({end.name})"
            for start, label, end, _ in edges
        ]
        placed = {end for edge in edges for end in edge.ends}.union(bound)
        paths += [f"({each.name})" for each in pattern.variables if not each.attribute and each not in placed]
        if paths and len({edge.label.id for edge in edges}) == len(edges):
            paths = [", ".join(paths)]
        return [f"MATCH {path}" for path in paths]

    def _property_at(self, edge: Edge) -> Property:
        return self.property(edge.object, edge.subject.name)

    def _has(self, edge: Edge, value: str) -> str:
        _, read, is_list, *_ = self._property_at(edge)
        return f"{value} IN {read}" if is_list else f"{read} = {value}"

    def _has_any(self, pattern: Pattern, variable: Variable) -> str:
        """That a clause's own variable has a value which passes."""
        first, *others = (edge for edge in pattern.edges if edge.object == variable)
        found = self._property_at(first)
        value = variable.name if found.is_list else found.read
        tests = [self._has(edge, value) for edge in others]
        tests += [
            self.passes(variable, test, value) for tested, test in pattern.filters if tested == variable
        ]
        if not found.is_list:
            return all_of([f"{value} IS NOT NULL", *tests])
        if (pinned := pattern.pinned(variable)) and tests == [f"{value} = {string(pinned.text)}"]:
            return f"{string(pinned.text)} IN {found.read}"
        return f"any({value} IN {found.read} WHERE {all_of(tests)})" if tests else f"size({found.read}) > 0"

    def _count(self, pattern: Pattern) -> str:
        """An import keeps a repeated relationship, which counts once."""
        lines, tests = self.match(pattern, self._shared)
        own = [each.name for each in pattern.variables if each not in self._shared] or ["1"]
        lines += [f"WITH * WHERE {all_of(tests)}"] * bool(tests) + [f"RETURN DISTINCT {', '.join(own)}"]
        return "\n".join(["COUNT {", *indented(lines), "}"])

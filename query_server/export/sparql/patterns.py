"""Writes a plan's patterns and clauses as graph patterns and expressions."""

import re
from collections.abc import Collection
from itertools import count

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import int32s
from gqbe_common.origins import Origins
from query_server.cluster.reader import GraphReader
from query_server.export.plan import (
    Among,
    Attribute,
    Below,
    Clause,
    Compare,
    Filter,
    HasWord,
    Holds,
    Pattern,
    Plan,
    Variable,
)
from query_server.export.sparql.literals import ANY_LITERAL, Literals, compare
from query_server.export.sparql.terms import RDF_TYPE, is_in, node, string, term
from query_server.export.spelling import indented, word_pattern
from query_server.resolve.entities import fetch_entities
from query_server.resolve.resolve import find_candidates

# An RDF source's descriptions are found by the last part of their predicates, in any vocabulary.
_DESCRIBES = "[/#:](description|definition|iao_0000115|comment|abstract)$"
_W3C = "http://www.w3.org/"
_IRI_OR_VARIABLE = re.compile(r"<[^ >]*>|\?(\w+)")


class Patterns:
    def __init__(self, reader: GraphReader, plan: Plan, origins: Origins) -> None:
        self._reader, self._origins, self._numbers = reader, origins, count(1)
        self._shared = plan.variables
        self._edge_labels, self._attributes = (
            {reader.info.label_ids[step >> 1] for step in reader.info.steps_of(kind)}
            for kind in (Kind.EDGE, Kind.VALUE)
        )
        self.counting: list[str] = []
        """The subqueries that the counts written so far rest on."""

    def literals(self, attribute: Attribute) -> Literals:
        return Literals(attribute, self._origins.literals.get(attribute.label.id, ANY_LITERAL))

    def match(
        self, pattern: Pattern, bound: Collection[Variable], optional: Collection[Variable] = ()
    ) -> list[str]:
        pinned = {
            variable: node(ids[0])
            for variable in pattern.variables
            if variable not in self._shared and (ids := self._nodes_at(pattern, variable)) and len(ids) == 1
        }
        lines, known = [], set(bound)
        for edge in pattern.edges_from([*bound, *pinned], optional):
            start, end = (pinned.get(each) or term(each) for each in edge.ends)
            if edge.label.kind == "value":
                own = self._value(start, edge.object, edge.object in known)
            else:
                own = self._edge(start, RDF_TYPE if edge.label.kind == "type" else edge.label.id, end)
                own += [f"FILTER(isIRI({end}))"] * (edge.label.kind == "type" and edge.object not in pinned)
            lines += ["OPTIONAL {", *indented(own), "}"] if edge.object in optional else own
            known.update(edge.ends)
        return lines + [f"FILTER({self.passes(*each)})" for each in pattern.filters if each[0] not in pinned]

    def require(self, clause: Clause) -> list[str]:
        """A union is joined where it can be, since within EXISTS it may be worked out again for each row."""
        origins = [self._origins.restrictions.get(edge.label.id) for edge in clause.pattern.edges]
        if not (clause.condition.counts or clause.condition.negated) and any(
            origin and origin.patterns for origin in origins
        ):
            return self.match(clause.pattern, self._shared)
        test = self.meets(clause)
        counting, self.counting = self.counting, []
        return [*counting, f"FILTER({test})"]

    def meets(self, clause: Clause) -> str:
        if clause.condition.counts:
            total = f"COALESCE({self._count(clause.pattern)}, 0)"
            return " && ".join(compare(total, bound) for bound in clause.bounds)
        if not clause.pattern.edges:
            test = " && ".join(self.passes(*each) for each in clause.pattern.filters) or "true"
            return f"!COALESCE({test}, false)" if clause.condition.negated else test
        lines = self.match(clause.pattern, self._shared)
        body = f" {lines[0]} " if len(lines) == 1 else "\n".join(["", *indented(lines), ""])
        return f"{'NOT ' * clause.condition.negated}EXISTS {{{body}}}"

    def passes(self, variable: Variable, test: Filter) -> str:
        own, attribute = term(variable), variable.attribute
        if attribute and attribute.label.kind == "value":
            assert isinstance(test, Among | Compare | Holds)
            return self.literals(attribute).passes(own, test)
        if isinstance(test, HasWord):
            text = self._fresh("description")
            has_word = f"FILTER(REGEX(LCASE(STR({text})), {string(word_pattern(test.word))}))"
            return "\n".join(["EXISTS {", *indented([*self.describe(own, text), has_word]), "}"])
        if isinstance(test, Below) and test.label.id not in self._origins.restrictions:
            return f"EXISTS {{ {own} {'^' * test.backwards}{node(test.label.id)}* {node(test.top.text)} }}"
        assert not isinstance(test, Compare)
        among = test if isinstance(test, Among) else test.listed()
        ids = [each.text for each in among.constants]
        return is_in(own, map(node, self._classes(ids) if attribute else ids), among.negated)

    def describe(self, entity: str, text: str) -> list[str]:
        label = self._fresh("label")
        return [
            f"{entity} {label} {text} .",
            f'FILTER(isLiteral({text}) && REGEX(STR({label}), "{_DESCRIBES}", "i"))',
        ]

    def _fresh(self, name: str) -> str:
        return f"?{name}{next(self._numbers)}"

    def _nodes_at(self, pattern: Pattern, variable: Variable) -> list[str]:
        """The entity or the classes that a variable is pinned to."""
        constant, attribute = pattern.pinned(variable), variable.attribute
        if not constant or (attribute and attribute.label.kind == "value"):
            return []
        return self._classes([constant.text]) if attribute else [constant.text]

    def _classes(self, types: list[str]) -> list[str]:
        """The index knows a type by its class's name. A namesake does no harm: nothing is of that type."""
        if RDF_TYPE not in self._edge_labels:
            return types
        namesakes = sorted({each for nodes in find_candidates(self._reader, types) for each in nodes})
        return [
            entity.id for entity in fetch_entities(self._reader, int32s(namesakes)) if entity.name in types
        ]

    def _edge(self, start: str, label: str, end: str) -> list[str]:
        lines = [f"{start} {'a' if label == RDF_TYPE else node(label)} {end} ."]
        lines[0] += "".join(f" {test}" for test in self._outside_axioms(label, start, end))
        if (restriction := self._origins.restrictions.get(label)) and restriction.patterns:
            names = {"s": start, "o": end} | {name: self._fresh(name) for name in "enr"}
            for pattern in restriction.patterns:
                lines.append(_IRI_OR_VARIABLE.sub(lambda found: names.get(found[1], found[0]), pattern))
            lines = [f"{'UNION ' * bool(position)}{{ {line} }}" for position, line in enumerate(lines)]
        # One predicate may lead to entities and to literals. Format 1 does not list all attributes.
        has_literals = (
            label in self._attributes
            or label in self._origins.literals
            or self._reader.info.format_version == 1
        )
        return lines + [f"FILTER(!isLiteral({end}))"] * (has_literals and end.startswith("?"))

    def _outside_axioms(self, label: str, start: str, end: str = "") -> list[str]:
        """Tests that keep out an ontology's own blank nodes. Those of its data are entities."""
        if not (label in self._origins.restrictions and self._origins.restrictions[label].is_in_axioms):
            return []
        tests = {each: f"isIRI({each})" for each in (start, end) if each.startswith("?")}
        if label == RDF_TYPE and start in tests:
            tests[start] = f'(isIRI({start}) || !STRSTARTS(STR({end}), "{_W3C}"))'
            if end not in tests and not end.startswith(f"<{_W3C}"):
                return []
        return [f"FILTER({' && '.join(tests.values())})"] * bool(tests)

    def _value(self, owner: str, variable: Variable, is_bound: bool) -> list[str]:
        assert variable.attribute
        label, literals, value = (
            variable.attribute.label.id,
            self.literals(variable.attribute),
            term(variable),
        )
        literal = value if literals.value_of(value) == value else self._fresh("literal")
        lines = [f"{owner} {node(label)} {literal} ."] + [f"FILTER(isLiteral({literal}))"] * (
            label in self._edge_labels
        )
        lines += self._outside_axioms(label, owner)
        if literal != value:
            read = literals.value_of(literal)
            lines.append(f"FILTER({read} = {value})" if is_bound else f"BIND({read} AS {value})")
        return lines + [f'FILTER(STR({value}) != "")'] * literals.origin.altered

    def _count(self, pattern: Pattern) -> str:
        total = self._fresh("count")
        owners = " ".join(term(each) for each in pattern.variables if each in self._shared)
        variables = " ".join(term(each) for each in pattern.variables)
        matches = [f"SELECT DISTINCT {variables} WHERE {{", *indented(self.match(pattern, ())), "}"]
        group = f"}} GROUP BY {owners}" if owners else "}"
        counts = [f"SELECT {owners} (COUNT(*) AS {total}) WHERE {{", *indented(matches), group]
        self.counting += ["OPTIONAL {", *indented(counts), "}"]
        return total

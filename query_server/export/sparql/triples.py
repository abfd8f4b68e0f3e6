"""The triple patterns that stand for an edge, a value or a type, as a build read them from RDF."""

import re
from collections.abc import Callable, Sequence

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import int32s
from gqbe_common.origins import LiteralOrigin
from query_server.export import listing
from query_server.export.sparql.terms import NAMESPACE, RDF_TYPE, XSD, is_in, node, string
from query_server.export.spelling import braced
from query_server.resolve.entities import fetch_entities
from query_server.resolve.resolve import find_candidates
from query_server.schema.catalog import Catalog

_ANY_LITERAL = LiteralOrigin([])
"""For a graph that was not read from RDF, whose values may be loaded with any datatype."""
_PADDING = string("^[ \t\n\r]+|[ \t\n\r]+$")
_EXACT_NUMBERS = [[XSD + name] for name in ("integer", "int", "long", "decimal", "double")]
# An RDF source's descriptions are found by the last part of their predicates, in any vocabulary.
_DESCRIBES = "[/#:](description|definition|iao_0000115|comment|abstract)$"
_W3C = "http://www.w3.org/"
_IRI_OR_VARIABLE = re.compile(r"<[^ >]*>|\?(\w+)")


class Triples:
    def __init__(self, catalog: Catalog, fresh: Callable[[str], str]) -> None:
        self._catalog, self._info, self._origins, self._fresh = catalog, catalog.info, catalog.origins, fresh
        self._edge_labels, self._attributes = (
            {self._info.label_ids[step >> 1] for step in self._info.steps_of(kind)}
            for kind in (Kind.EDGE, Kind.VALUE)
        )

    def of_step(self, source: str, step: int, target: str, may_repeat: bool) -> list[str]:
        label, kind = self._info.label_ids[step >> 1], self._info.kind_of(step >> 1)
        start, end = (target, source) if step & 1 else (source, target)
        if kind == Kind.TYPE:
            own, name = self._fresh("class"), self._fresh("type") if step & 1 else end
            types = listing.values(self._catalog, step >> 1)
            rows = " ".join(f"({node(id)} {string(name)})" for id, name in self._classes(types))
            lines = [*self._edge(start, RDF_TYPE, own), f"VALUES ({own} {name}) {{ {rows} }}"]
            lines += [f"FILTER({name} = {end})"] * (step & 1)
            repeats = False
        elif kind == Kind.VALUE:
            value, origin = (
                self._fresh("value") if step & 1 else end,
                self._origins.literals.get(label, _ANY_LITERAL),
            )
            lines = self._value(start, step >> 1, value, origin)
            # Two literals may be read as one value.
            if (
                origin.altered or origin.datatypes[1:] or "langString" in "".join(origin.datatypes)
            ) and not may_repeat:
                lines = distinct([start, value], lines)
            return lines + [f"FILTER({value} = {end})"] * (step & 1)
        else:
            lines, repeats = self._edge(start, label, end), self.is_union(label)
        return distinct([start, end], lines) if repeats and not may_repeat else lines

    def of_type(self, entity: str, type: str, may_repeat: bool) -> list[str]:
        classes = [node(id) for id, _ in self._classes([type])]
        if len(classes) == 1:
            lines = self._edge(entity, RDF_TYPE, classes[0])
            return distinct([entity], lines) if self.is_union(RDF_TYPE) and not may_repeat else lines
        own = self._fresh("class")
        return distinct(
            [entity], [f"VALUES {own} {{ {' '.join(classes)} }}", *self._edge(entity, RDF_TYPE, own)]
        )

    def of_any(self, entity: str) -> list[str]:
        label = self._fresh("label")
        is_our_type = f'{label} = <{RDF_TYPE}> && STRSTARTS(STR({entity}), "{NAMESPACE}")'
        as_object = f"[] {label} {entity} FILTER(!isLiteral({entity}) && !({is_our_type}))"
        return distinct([entity], [f"{{ {entity} {label} [] }} UNION {{ {as_object} }}"])

    def of_description(self, entity: str, text: str) -> list[str]:
        label = self._fresh("label")
        return [
            f"{entity} {label} {text} .",
            f'FILTER(isLiteral({text}) && REGEX(STR({label}), "{_DESCRIBES}", "i"))',
        ]

    def is_union(self, label: str) -> bool:
        """Whether some of its edges were read from OWL restrictions."""
        return label in self._origins.restrictions and bool(self._origins.restrictions[label].patterns)

    def _classes(self, types: Sequence[str]) -> list[tuple[str, str]]:
        """The index knows a type by its class's name. A namesake does no harm: nothing is of that type."""
        if RDF_TYPE not in self._edge_labels:
            return [(each, each) for each in types]
        reader = self._catalog.reader
        namesakes = sorted({each for nodes in find_candidates(reader, types) for each in nodes})
        return [
            (each.id, each.name) for each in fetch_entities(reader, int32s(namesakes)) if each.name in types
        ]

    def _edge(self, start: str, label: str, end: str) -> list[str]:
        lines = [f"{start} {'a' if label == RDF_TYPE else node(label)} {end} ."]
        lines[0] += "".join(f" {test}" for test in self._outside_axioms(label, start, end))
        if self.is_union(label):
            names = {"s": start, "o": end} | {name: self._fresh(name) for name in "enr"}
            for pattern in self._origins.restrictions[label].patterns:
                lines.append(_IRI_OR_VARIABLE.sub(lambda found: names.get(found[1], found[0]), pattern))
            lines = [f"{'UNION ' * bool(position)}{{ {line} }}" for position, line in enumerate(lines)]
        # One predicate may lead to entities and to literals.
        has_literals = label in self._attributes or label in self._origins.literals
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

    def _value(self, owner: str, label: int, value: str, origin: LiteralOrigin) -> list[str]:
        id = self._info.label_ids[label]
        literal = value if self._read(value, label, origin) == value else self._fresh("literal")
        lines = [f"{owner} {node(id)} {literal} ."] + [f"FILTER(isLiteral({literal}))"] * (
            id in self._edge_labels
        )
        lines += self._outside_axioms(id, owner)
        lines += [f"BIND({self._read(literal, label, origin)} AS {value})"] * (literal != value)
        return lines + [f'FILTER(STR({value}) != "")'] * origin.altered

    def _read(self, literal: str, label: int, origin: LiteralOrigin) -> str:
        """A number or a boolean where gqbe has one, and otherwise a plain string."""
        kind, datatypes = self._catalog.value_type(label), origin.datatypes
        text = literal if datatypes == [f"{XSD}string"] else f"STR({literal})"
        if origin.altered:
            text = f'REPLACE({text}, {_PADDING}, "")'
        if origin.altered and datatypes == [f"{XSD}date"]:
            return f'REPLACE({text}, "(Z|[-+][0-9]{{2}}:[0-9]{{2}})$", "")'
        if kind in ("text", "date"):
            return text
        if kind == "boolean":
            typed = f'LCASE({text}) IN ("true", "1")'
        elif datatypes in _EXACT_NUMBERS and not origin.altered:
            typed = literal
        else:
            typed = f"COALESCE(xsd:decimal({text}), xsd:double({text}))"
        strays = listing.values(self._catalog, label, only_strays=True)
        return f"IF({is_in(text, map(string, strays))}, {text}, {typed})" if strays else typed


def distinct(terms: Sequence[str], lines: list[str]) -> list[str]:
    """A group of its own, with each binding of some terms once."""
    variables = " ".join(dict.fromkeys(each for each in terms if each.startswith("?")))
    if not variables:
        return [braced("FILTER EXISTS", lines)]
    return [braced("", [braced(f"SELECT DISTINCT {variables} WHERE", lines)])]

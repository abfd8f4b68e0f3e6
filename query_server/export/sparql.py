"""Writes a query graph as SPARQL 1.1."""

import re
from collections.abc import Iterator
from itertools import count
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode

from gqbe.results import QueryGraph
from query_server.export.plan import WORD_BREAK, Fact, Part, Term, escape_pattern, plan_query

NAMESPACE = "urn:gqbe:"
_TYPE = f"<{NAMESPACE}text/type>"
_DESCRIPTION = "<http://schema.org/description>|<http://www.w3.org/2000/01/rdf-schema#comment>"


def write_sparql(query: QueryGraph) -> str:
    plan = plan_query(query)
    literals = (f"?text{number}" for number in count(1))
    lines = [_any_entity(variable) for variable in plan.free]
    subjects: set[Term] = set()
    for part in plan.joins:
        subjects.update(fact.subject for fact in part.edges + part.texts)
    for part in plan.joins:
        lines += [f"# {part.comment}", *_patterns(part, subjects, literals)]
    for part in plan.tests:
        body = " ".join(_patterns(part, subjects | {Term(name) for name in plan.distinct}, literals))
        lines += [f"# {part.comment}", f"FILTER {'NOT ' if part.negated else ''}EXISTS {{ {body} }}"]
    for position, variable in enumerate(plan.distinct[1:], 1):
        lines.append(f"FILTER(?{variable} NOT IN (?{', ?'.join(plan.distinct[:position])}))")
    return "\n  ".join([f"SELECT DISTINCT ?{' ?'.join(plan.columns)} WHERE {{", *lines]) + "\n}\n"


def iri(id: str) -> str:
    """An id that is an absolute IRI stays as it is; any other gets one in our namespace."""
    try:
        if not id.startswith(NAMESPACE):
            return NamedNode(id).value
    except ValueError:
        pass
    return NAMESPACE + quote(id, safe="")


def _patterns(part: Part, entities: set[Term], literals: Iterator[str]) -> list[str]:
    """`entities` are the terms already known not to be literals."""
    lines = [f"{_term(start)} <{iri(label.id)}> {_term(end)} ." for start, label, end in part.edges]
    # One predicate may lead to entities and to literals, and only the former make an edge.
    unsure = {fact.object for fact in part.edges} - entities - {fact.subject for fact in part.edges}
    lines += [f"FILTER(!isLiteral(?{term.variable}))" for term in sorted(unsure) if term.variable]
    return lines + [_text_pattern(fact, next(literals)) for fact in part.texts]


def _text_pattern(fact: Fact, literal: str) -> str:
    """Literals are compared by their text, whatever their datatype or language."""
    predicate = {"type": _TYPE, "word": _DESCRIPTION}.get(fact.label.kind) or f"<{iri(fact.label.id)}>"
    test = f"isLiteral({literal})"
    if not fact.object.variable and fact.label.kind == "word":
        pattern = f"(^|{WORD_BREAK}){escape_pattern(fact.object.constant)}({WORD_BREAK}|$)"
        test += f" && REGEX(LCASE(STR({literal})), {_string(pattern)})"
    elif not fact.object.variable:
        test += f" && STR({literal}) = {_string(fact.object.constant)}"
    return f"{_term(fact.subject)} {predicate} {literal} . FILTER({test})"


def _any_entity(variable: str) -> str:
    name = f"?{variable}"
    return f"{{ {name} {name}_label [] }} UNION {{ [] {name}_label {name} FILTER(!isLiteral({name})) }}"


def _term(term: Term) -> str:
    return f"?{term.variable}" if term.variable else f"<{iri(term.constant)}>"


def _string(text: str) -> str:
    # Some parsers read `\u` escapes before anything else, even after an escaped backslash.
    return re.sub(r"\\\\([uU])?", _hide_escape, str(Literal(text)))


def _hide_escape(match: re.Match[str]) -> str:
    return "\\\\" + (f"\\u{ord(match[1]):04X}" if match[1] else "")

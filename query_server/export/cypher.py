"""Writes a query graph as Cypher, in the subset that Neo4j 5 and LadybugDB share."""

import re
from typing import NamedTuple

from gqbe.results import QueryGraph
from query_server.export.plan import WORD_BREAK, Fact, Part, Term, escape_pattern, plan_query

_STRING_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
# No quoting carries these in every engine: a dot names a database, and a backslash may start an escape.
_UNQUOTABLE = re.compile(r"[%.`\\\x00-\x1f]")


class _Match(NamedTuple):
    pattern: str
    test: str = ""


def write_cypher(query: QueryGraph) -> str:
    plan = plan_query(query)
    lines = [f"MATCH ({variable})" for variable in plan.free]
    for part in plan.joins:
        lines += [f"// {part.comment}", *map(_clause, _matches(part))]
    tests = [
        f"// {part.comment}\n  {'NOT ' if part.negated else ''}{_exists(_matches(part))}"
        for part in plan.tests
    ]
    for position, variable in enumerate(plan.distinct[1:], 1):
        tests.append(" AND ".join(f"{variable}.id <> {other}.id" for other in plan.distinct[:position]))
    if tests:
        lines += [f"WITH DISTINCT {', '.join(plan.distinct)}", "WHERE\n  " + " AND\n  ".join(tests)]
    columns = ", ".join(f"{variable}.id AS {variable}" for variable in plan.columns)
    return "\n".join([*lines, f"RETURN DISTINCT {columns}"]) + "\n"


def symbol(id: str) -> str:
    """The relationship type or property key of a label."""
    return _UNQUOTABLE.sub(lambda match: f"%{ord(match[0]):02X}", id)


def _matches(part: Part) -> list[_Match]:
    """A MATCH for each edge, since the edges within one may not match the same relationship."""
    edges = [
        _Match(f"{_node(start)}-[:`{symbol(label.id)}`]->{_node(end)}") for start, label, end in part.edges
    ]
    return edges + [_Match(_node(fact.subject), _text_test(fact)) for fact in part.texts]


def _text_test(fact: Fact) -> str:
    owner, label, text = fact
    if label.kind == "word" and text.variable:
        return f"{owner.variable}.description IS NOT NULL"
    if label.kind == "word":
        pattern = f"(?s)(.*{WORD_BREAK})?{escape_pattern(text.constant)}({WORD_BREAK}.*)?"
        return f"toLower({owner.variable}.description) =~ {_string(pattern)}"
    values = f"{owner.variable}." + ("types" if label.kind == "type" else f"`{symbol(label.id)}`")
    return f"size({values}) > 0" if text.variable else f"{_string(text.constant)} IN {values}"


def _clause(match: _Match, *further: str) -> str:
    tests = " AND ".join(filter(None, (match.test, *further)))
    return f"MATCH {match.pattern} WHERE {tests}" if tests else f"MATCH {match.pattern}"


def _exists(matches: list[_Match]) -> str:
    """Nested, because not every engine allows a subquery several clauses."""
    text = ""
    for match in reversed(matches):
        text = f"EXISTS {{ {_clause(match, text)} }}"
    return text


def _node(term: Term) -> str:
    return f"({term.variable})" if term.variable else f"({{id: {_string(term.constant)}}})"


def _string(text: str) -> str:
    return f"'{text.translate(_STRING_ESCAPES)}'"

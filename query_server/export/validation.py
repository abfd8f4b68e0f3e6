"""Checks a query graph that came from the network, so that the writers can trust it."""

import re
from collections import Counter

from gqbe.errors import InvalidRequestError
from gqbe.results import Condition, QueryGraph
from query_server.export.plan import is_pinned, leads_to_text
from query_server.limits import MAX_COLUMNS

MAX_EDGES = 512
MAX_NODES = 512
MAX_CHARACTERS = 1_000_000

# Variables are written bare, so nothing else may pass for one.
_COLUMN_VARIABLE = re.compile(r"[A-Z]")
_INNER_VARIABLE = re.compile(r"x[0-9]{1,4}")


def check_query_graph(query: QueryGraph) -> None:
    _expect(1 <= query.columns <= min(MAX_COLUMNS, len(query.nodes)), "its number of columns is wrong")
    _expect(len(query.nodes) <= MAX_NODES, f"it has more than {MAX_NODES} nodes")
    edge_count = sum(len(condition.edges) for condition in query.conditions)
    _expect(edge_count <= MAX_EDGES, f"it has more than {MAX_EDGES} edges")
    _check_nodes(query)
    for condition in query.conditions:
        _check_condition(query, condition)
    _check_text_nodes(query)
    _expect(_characters(query) <= MAX_CHARACTERS, f"it has more than {MAX_CHARACTERS:,} characters")


def _check_nodes(query: QueryGraph) -> None:
    for position, node in enumerate(query.nodes):
        if position < query.columns:
            _expect(_COLUMN_VARIABLE.fullmatch(node.variable), "a column's variable is not a capital letter")
        elif is_pinned(node):
            _expect(node.entity is not None, "a pinned node has no entity")
        else:
            _expect(_INNER_VARIABLE.fullmatch(node.variable), "a variable is not of the form x1")
    variables = [node.variable for node in query.nodes if not is_pinned(node)]
    _expect(len(set(variables)) == len(variables), "two nodes have the same variable")


def _check_condition(query: QueryGraph, condition: Condition) -> None:
    _expect(condition.edges, "a condition has no edge")
    _expect(not (condition.core and condition.negated), "a core condition is negated")
    for subject, label, object_ in condition.edges:
        _expect(all(0 <= end < len(query.nodes) for end in (subject, object_)), "an edge leads to no node")
        _expect(label.id, "a label has no id")


def _check_text_nodes(query: QueryGraph) -> None:
    """Text is tested where it stands; nothing is joined through it."""
    edges = [edge for condition in query.conditions for edge in condition.edges]
    uses = Counter(end for edge in edges for end in (edge.subject, edge.object))
    for edge in filter(leads_to_text, edges):
        _expect(not is_pinned(query.nodes[edge.subject]), "it tests the text of a pinned node")
        if not is_pinned(query.nodes[edge.object]):
            is_leaf = edge.object >= query.columns and uses[edge.object] == 1
            _expect(is_leaf, "a type, value or word is a column or joins two edges")


def _characters(query: QueryGraph) -> int:
    """About the size of the text: a pinned node is written out at each of its edges."""
    sizes = [len(node.entity.id) + len(node.entity.name) if node.entity else 0 for node in query.nodes]
    return sum(len(condition.text) for condition in query.conditions) + sum(
        sizes[subject] + len(label.id) + len(label.name) + sizes[object_]
        for condition in query.conditions
        for subject, label, object_ in condition.edges
    )


def _expect(holds: object, fault: str) -> None:
    if not holds:
        raise InvalidRequestError(f"The query cannot be exported: {fault}. Pass the `query` of a result.")

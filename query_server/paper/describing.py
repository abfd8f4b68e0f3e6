"""Turns the maximal query graph into the public `QueryGraph`."""

from gqbe.results import Condition, QueryEdge, QueryGraph, QueryNode
from gqbe_common.graph import GraphInfo
from query_server.paper.pattern import Pattern
from query_server.query.describing import condition_key, edge_sentence
from query_server.query.sketch import variable_name
from query_server.resolve.labels import describe_label
from query_server.resolve.naming import Names


def describe_pattern(info: GraphInfo, pattern: Pattern, names: Names) -> QueryGraph:
    variables = [variable_name(position, pattern.columns) for position in range(len(pattern.entities))]
    nodes = tuple(
        QueryNode(variable, names.get(entity))
        for variable, entity in zip(variables, pattern.entities, strict=True)
    )
    conditions = []
    for (start, label, end), weight in zip(pattern.edges, pattern.weights, strict=True):
        edges = (QueryEdge(start, describe_label(info, label), end),)
        conditions.append(
            Condition(condition_key(nodes, edges), edge_sentence(variables, edges), edges, weight, core=True)
        )
    return QueryGraph(pattern.columns, nodes, tuple(conditions))

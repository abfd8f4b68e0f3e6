"""Asks whether a match exists a step at a time, so that the ways through hubs are never multiplied out."""

from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Match, Relation, conjuncts, filtered
from query_server.algebra.scopes import free_names


def step_by_step(query: Relation) -> Relation:
    """It has a row just where the query has one. What lies beyond its first step is a subquery of its own."""
    match, condition = (query.input, query.condition) if isinstance(query, nodes.Filter) else (query, None)
    if not isinstance(match, Match) or not match.related or len(match.steps) < 2:
        return query
    first, *later = match.steps
    if first.kind not in ("edge", "link") or any(
        step.optional or step.source == match.start for step in later
    ):
        return query
    own, beyond = list[Expression](), list[Expression]()
    for each in conjuncts(condition):
        (own if free_names(each).isdisjoint([step.target for step in later]) else beyond).append(each)
    rest = filtered(Match(first.target, "", tuple(later), related=True), beyond)
    return filtered(Match(match.start, match.type, (first,), related=True), [*own, nodes.Exists(rest)])

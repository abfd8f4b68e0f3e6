"""Scores every tuple of a graph against a reported query, knowing nothing but the result's records."""

from collections import Counter, defaultdict
from itertools import combinations

from tests.query_server.execute.plain import pairs_apart


class PlainGraph:
    def __init__(self, triples):
        self.triples = set(triples)
        self.by_label = defaultdict(list)
        for subject, label, target in self.triples:
            self.by_label[label].append((subject, target))
        self.degree = Counter(entity for subject, _, target in self.triples for entity in (subject, target))

    def matches(self, edges, bound):
        """Every way to extend the bindings over the edges."""
        if not edges:
            yield bound
            return
        edge = max(edges, key=lambda edge: (edge.subject in bound) + (edge.object in bound))
        rest = [other for other in edges if other is not edge]
        for subject, target in self.by_label[edge.label.id]:
            if bound.get(edge.subject, subject) == subject and bound.get(edge.object, target) == target:
                yield from self.matches(rest, bound | {edge.subject: subject, edge.object: target})

    def candidates(self, query):
        core = [edge for condition in query.conditions if condition.core for edge in condition.edges]
        if not core:
            return {(entity,) for entity in self.degree}
        variables = sorted({variable for edge in core for variable in (edge.subject, edge.object)})
        apart = list(combinations(variables, 2)) if query.json else pairs_apart(core)
        return {
            tuple(match[column] for column in range(query.columns))
            for match in self.matches(core, {})
            if all(match[one] != match[other] for one, other in apart)
        }

    def met(self, query, row):
        pinned = {place: node.entity.id for place, node in enumerate(query.nodes) if not node.variable}
        bound = pinned | dict(enumerate(row))
        return tuple(
            place
            for place, condition in enumerate(query.conditions)
            if condition.core
            or (
                any(self.matches(condition.edges, bound)) != condition.negated
                and all(bound[node] in operands for node, _, operands in condition.tests)
            )
        )

    def answers(self, query, given):
        """Each answer's score and the conditions that it meets."""
        required = {place for place, condition in enumerate(query.conditions) if condition.required}
        answers = {}
        for row in self.candidates(query) - set(given):
            if (met := self.met(query, row)) and required <= set(met):
                answers[row] = round(sum(query.conditions[place].weight for place in met), 4), met
        return answers

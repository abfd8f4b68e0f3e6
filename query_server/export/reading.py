"""Reads the parts of a query graph as a plan's columns, patterns, clauses and rows."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from gqbe.results import Condition, QueryGraph
from gqbe_common.graph import Kind
from gqbe_common.values import ValueType
from query_server.cluster.reader import GraphReader
from query_server.execute.evaluate import evaluate
from query_server.export import filters
from query_server.export.plan import Clause, Column, Edge, Filters, Pattern, Row, Variable
from query_server.export.spelling import one_line
from query_server.query.binding import bare_condition, bind
from query_server.query.core import ENTITY
from query_server.query.lifting import lift
from query_server.query.model import TOTALS
from query_server.query.validation import expect
from query_server.resolve.labels import describe_label, find_label
from query_server.schema.catalog import Catalog

Rows = Sequence[Sequence[str]]


class QueryReader:
    def __init__(self, reader: GraphReader, query: QueryGraph) -> None:
        self._reader, self._query = reader, query
        info, nodes = reader.info, query.nodes
        edges = [edge for condition in query.conditions for edge in condition.edges]
        self._numbers = {
            label: find_label(info, label.id, preferred=Kind[label.kind.upper()]) for _, label, _ in edges
        }
        names = [node.variable for node in nodes]
        self._meant = [
            names.index(node.same_as) if node.same_as and position < query.columns else position
            for position, node in enumerate(nodes)
        ]
        self._labels = self._label_nodes()
        self._attributes = {
            label: filters.read_attribute(reader, label) for label in set(self._labels.values()) - {ENTITY}
        }
        core = {
            end
            for each in query.conditions
            if each.core
            for start, _, stop in each.edges
            for end in (start, stop)
        }
        shared = sorted({self._meant[node] for node in (*range(query.columns), *core) if names[node]})
        # A total has its column's name, so what it is taken over needs another.
        self.shared = {
            node: self._variable(names[node] + "_each" * (nodes[node].shows in TOTALS), node)
            for node in shared
        }
        self._fresh_names = (
            name for number in count(1) if (name := f"x{number}") not in [names[n] for n in shared]
        )
        expect(
            all(node in core for node, each in self.shared.items() if each.attribute),
            "a column of values is not in its core",
        )

    def columns(self) -> list[Column]:
        columns = []
        for position, node in enumerate(self._query.nodes[: self._query.columns]):
            variable = self.shared[self._meant[position]]
            name, attribute = node.variable, variable.attribute
            is_number = attribute and attribute.type == ValueType.NUMBER
            expect(node.shows not in ("sum", "mean") or is_number, f"{name} is no number")
            expect(node.shows not in ("least", "greatest") or attribute, f"{name} is no value")
            expect(node.shows not in ("id", "description") or not attribute, f"{name} is no entity")
            columns.append(Column(name, one_line(node.title), variable, node.shows))
        return columns

    def clause(self, condition: Condition) -> Clause:
        bare = bare_condition(condition)
        clause = Clause(one_line(condition.text), Pattern([], []), bare)
        node = -1 if condition.edges else condition.tests[0].node
        if 0 <= node < self._query.columns and self._query.nodes[node].shows in TOTALS:
            return clause._replace(pattern=Pattern([], self._total_filters(condition, node)), total=node)
        pattern = self.pattern(condition)
        ends = {end for edge in pattern.edges for end in edge.ends} | set(self.shared.values())
        expect(ends.issuperset(pattern.variables), "a condition tests a node that it has no edge to")
        if bare.counts and not pattern.edges:  # There is one match or none.
            if bare.at_least == 1:
                return clause._replace(pattern=pattern, condition=bare._replace(at_most=None))
            never = bare._replace(at_least=0, at_most=0)
            return clause._replace(
                condition=never if bare.at_least else bare._replace(at_least=1, at_most=None)
            )
        return clause._replace(pattern=pattern)

    def pattern(self, condition: Condition) -> Pattern:
        info, own, pattern = self._reader.info, dict(self.shared), Pattern([], [])
        tests: dict[int, list[tuple[str, tuple[str, ...]]]] = {}
        for node, kind, operands in condition.tests:
            tests.setdefault(self._meant[node], []).append((kind, operands))

        def tests_of(node: int) -> list[tuple[str, tuple[str, ...]]]:
            name, entity, *_ = self._query.nodes[node]
            return tests.get(node, []) + ([("one_of", (entity.id,))] if entity and not name else [])

        def variable(node: int) -> Variable:
            if node not in own:
                own[node] = self._variable(next(self._fresh_names), node)
            return own[node]

        words = set()
        for start, label, end in condition.edges:
            start, number, end = self._meant[start], self._numbers[label], self._meant[end]
            if info.kind_of(number) == Kind.WORD:
                is_counted = condition.at_least not in (None, 1) or condition.at_most
                if end in self.shared or end in words or is_counted:
                    expect(
                        False,
                        "an export cannot show, share or count the words of descriptions",
                    )
                words.add(end)
                pattern.filters.append(
                    (variable(start), filters.read_words(self._reader, number, tests_of(end)))
                )
            else:
                is_to_one = bool(info.step_keys[2 * number] == info.label_edges[number])
                pattern.edges.append(
                    Edge(variable(start), describe_label(info, number), variable(end), is_to_one)
                )
        for node in sorted({*own, *tests} - words):
            for kind, operands in tests_of(node):
                found = filters.read_test(self._reader, self._labels.get(node, ENTITY), kind, operands)
                pattern.filters.extend((variable(node), each) for each in found)
        return pattern

    def rows(self, keys: list[int], rows: Rows) -> list[Row]:
        """Those whose cells this snapshot has."""
        columns = [
            [
                (self.shared[node], each)
                for each in filters.read_cells(self._reader, self._labels.get(node, ENTITY), cells)
            ]
            for node, cells in zip([self._meant[key] for key in keys], zip(*rows, strict=True), strict=False)
        ]
        return [
            list(dict(row).items())
            for row in zip(*columns, strict=True)
            if all(cell.constants for _, cell in row)
        ]

    def _label_nodes(self) -> dict[int, int]:
        """For each node that has an edge, the label of the values that it stands for, or `ENTITY`."""
        info, labels = self._reader.info, dict[int, int]()
        for start, label, end in (edge for condition in self._query.conditions for edge in condition.edges):
            number = self._numbers[label]
            for node, own in ((start, ENTITY), (end, number if info.leads_to_value(2 * number) else ENTITY)):
                expect(
                    labels.setdefault(self._meant[node], own) == own,
                    f"{info.label_names[number]} cannot follow there",
                )
        return labels

    def _variable(self, name: str, node: int) -> Variable:
        return Variable(name, self._attributes.get(self._labels.get(node, ENTITY)))

    def _total_filters(self, condition: Condition, column: int) -> Filters:
        reader, query, variable = self._reader, self._query, self.shared[self._meant[column]]
        is_extreme = query.nodes[column].shows in ("least", "greatest")
        is_date = is_extreme and variable.attribute and variable.attribute.type == ValueType.DATE

        def totals() -> list[float]:
            required = tuple(each for each in query.conditions if each.required and each != condition)
            catalog = Catalog(reader)
            relation = lift(catalog, bind(reader, query._replace(conditions=required, limit=0)))
            codes = list(evaluate(catalog, relation).columns.values())[column].numbers()
            return list(np.unique(codes[~np.isnan(codes)]).tolist())

        return [
            (variable, each)
            for _, kind, operands in condition.tests
            for each in filters.read_total_test(
                kind, operands, ValueType.DATE if is_date else ValueType.NUMBER, totals
            )
        ]

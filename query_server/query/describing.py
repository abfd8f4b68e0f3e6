"""Turns a query into the public `QueryGraph`, which rests on ids and so outlives its snapshot."""

from collections.abc import Sequence
from zlib import crc32

from gqbe import results
from gqbe.results import QueryEdge, QueryGraph, QueryNode, QueryTest
from gqbe_common.graph import GraphInfo
from query_server.cluster.rounds import Rounds
from query_server.query.model import CORE_WEIGHT, UNBOUND, Column, Condition, Pattern, Query
from query_server.query.saving import MARK_OF_FORMAT_1
from query_server.query.sketch import Sketch, variable_name
from query_server.resolve.labels import describe_label
from query_server.resolve.naming import Names, name_nodes
from query_server.schema.catalog import Catalog
from query_server.wording.vocabulary import link_words


def describe(catalog: Catalog, query: Query, names: Names, example: Sequence[int] = ()) -> QueryGraph:
    """`example` is a match of the core, whose first nodes the result shows."""
    sketch = Sketch(catalog, query, names)
    drawing = _Drawing(catalog.info, names, sketch)
    titles = [*sketch.titles(), *sketch.types[query.core.columns :]]
    for position, title in enumerate(titles):
        variable, shows = query.columns[position] if position < len(query.columns) else Column(position)
        entity = names.get(example[position]) if position < len(example) else None
        same_as = variable_name(variable, query.core.columns) if variable != position else ""
        drawing.nodes.append(
            QueryNode(variable_name(position, query.core.columns), entity, shows, same_as, title)
        )
        drawing.nouns.append(sketch.subject(position))
    drawing.inner_count = query.core.width - query.core.columns

    conditions = []
    for path in query.core.paths:
        edges = tuple([drawing.edge(*hop) for hop in path])
        text = edge_sentence(drawing.nouns, edges)
        conditions.append(
            results.Condition(condition_key(drawing.nodes, edges), text, edges, CORE_WEIGHT, True, True)
        )
    conditions += map(drawing.condition, query.conditions)
    excluded = tuple([tuple([names[node].id for node in row]) for row in query.excluded])
    graph = QueryGraph(len(query.columns), tuple(drawing.nodes), tuple(conditions), excluded, query.limit)
    return graph._replace(json=MARK_OF_FORMAT_1) if query.core.is_format_1 else graph


def condition_keys(info: GraphInfo, columns: int, conditions: Sequence[Condition]) -> Rounds[list[str]]:
    """The keys that `describe` would give these conditions, in any query with so many columns."""
    names = yield from name_nodes(node for condition in conditions for node in condition.pattern.mentions())
    drawing = _Drawing(info, names)
    width = max([columns, *(condition.variable + 1 for condition in conditions)])
    drawing.nodes += [QueryNode(variable_name(variable, columns)) for variable in range(width)]
    drawing.nouns += [""] * width
    return [drawing.condition(condition).key for condition in conditions]


def edge_sentence(nouns: Sequence[str], edges: Sequence[QueryEdge]) -> str:
    """Such as "A directed B", with a noun for each node."""
    return " and ".join([nouns[start] + link_words(label) + nouns[end] for start, label, end in edges])


def condition_key(
    nodes: Sequence[QueryNode], edges: Sequence[QueryEdge], negated: bool = False, rest: str = ""
) -> str:
    """It rests on ids alone, so it still holds with other examples or in a newer snapshot."""
    parts = [
        f"{_identity(nodes[start])}\0{label.kind}\0{label.id}\0{_identity(nodes[end])}"
        for start, label, end in edges
    ]
    return f"{crc32((chr(negated).join(['', *parts]) + rest).encode()):08x}"


class _Drawing:
    """The nodes of a query graph, to which each condition adds its own."""

    def __init__(self, info: GraphInfo, names: Names, sketch: Sketch | None = None) -> None:
        self._info, self._names, self._sketch = info, names, sketch
        self.nodes: list[QueryNode] = []
        self.nouns: list[str] = []
        self.inner_count = 0

    def edge(self, source: int, step: int, target: int) -> QueryEdge:
        label = describe_label(self._info, step >> 1)
        return QueryEdge(target, label, source) if step & 1 else QueryEdge(source, label, target)

    def condition(self, condition: Condition) -> results.Condition:
        drawn: list[QueryEdge] = []
        tested: list[QueryTest] = []
        self._draw(condition.variable, condition.pattern, condition.other, drawn, tested)
        edges, tests, negated = tuple(drawn), tuple(tested), condition.negated
        bounds = (condition.at_least, condition.at_most) if condition.counts else (None, None)
        rest = ""
        if tests or condition.counts:
            rest = repr([bounds, *((_identity(self.nodes[node]), *test) for node, *test in tests)])
        if self._sketch and condition.other == UNBOUND and (rest or len(edges) > 1):
            text = self._sketch.statement(condition)
        else:
            text = "not: " * negated + edge_sentence(self.nouns, edges)
        key = condition_key(self.nodes, edges, negated, rest)
        return results.Condition(
            key, text, edges, condition.weight, condition.required, False, negated, tests, *bounds
        )

    def _draw(
        self, node: int, pattern: Pattern, last: int, edges: list[QueryEdge], tests: list[QueryTest]
    ) -> None:
        """Add the pattern around a node. Where it is a path to another variable, that is `last`."""
        for kind, _, mentions, texts in pattern.tests:
            tests.append(QueryTest(node, kind, (*(self._names[each].id for each in mentions), *texts)))
        for step, end in pattern.branches:
            target, pinned = len(self.nodes), end.pinned()
            if last != UNBOUND and not end.branches:
                target = last
            elif pinned != UNBOUND:
                self.nodes.append(QueryNode("", self._names[pinned]))
                self.nouns.append(self._names[pinned].name)
            else:
                self.inner_count += 1
                self.nodes.append(QueryNode(f"x{self.inner_count}"))
                self.nouns.append("something" if last == UNBOUND else f"x{self.inner_count}")
            edges.append(self.edge(node, step, target))
            if pinned == UNBOUND:
                self._draw(target, end, last, edges, tests)


def _identity(node: QueryNode) -> str:
    if node.entity and not node.variable:
        return f"={node.entity.id}"
    return "?" if node.variable.islower() else node.variable

"""Checks a `QueryGraph`, which anyone may have written, and puts it in a snapshot's own numbers."""

from collections.abc import Iterator, Sequence

from gqbe import results
from gqbe.results import QueryGraph, QueryTest
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.values import ValueType
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.query.core import ENTITY, Core, Hop, Path, label_after
from query_server.query.kinds.one_of import find_nodes
from query_server.query.model import UNBOUND, Column, Condition, Numbers, Pattern, Query, along
from query_server.query.patterns import Draft, bind_pattern, bind_total_tests
from query_server.query.saving import is_format_1
from query_server.query.validation import check_query_graph, expect
from query_server.resolve.labels import find_label

LONGEST_PATH_BETWEEN = 2
"""A condition between two variables is tested from both of its ends, in one round."""


def bind(reader: GraphReader, graph: QueryGraph) -> Query:
    check_query_graph(graph)
    info = reader.info
    variables = _number_variables(graph)
    paths = [_core_path(info, each, variables) for each in graph.conditions if each.core]
    core = Core(info, graph.columns, paths, is_format_1=is_format_1(graph))
    columns = _bind_columns(info, graph, core)
    query = Query(core, columns, limit=graph.limit)
    searches = [
        _bind_condition(reader, graph, query, variables, each) for each in graph.conditions if not each.core
    ]
    *conditions, excluded = reader.run(together([*searches, bind_rows(reader, query, graph.excluded)]))
    return query._replace(conditions=tuple(conditions), excluded=excluded)


def with_all_required(graph: QueryGraph) -> QueryGraph:
    """The paper's core is any connected graph, so there the edges that close a cycle become conditions."""
    check_query_graph(graph)
    parts = list(range(len(graph.nodes)))
    conditions = []
    for each in graph.conditions:
        is_core = each.core
        if is_core and not each.required:
            one, other = parts[each.edges[0].subject], parts[each.edges[0].object]
            is_core, parts = one != other, [one if part == other else part for part in parts]
        conditions.append(each._replace(required=True, core=is_core))
    return graph._replace(conditions=tuple(conditions))


def bare_condition(condition: results.Condition, variable: int = UNBOUND) -> Condition:
    """With its weight and the number of matches that it needs, but no pattern yet."""
    at_most = 0 if condition.negated else condition.at_most
    at_least = int(at_most is None) if condition.at_least is None else condition.at_least
    return Condition(variable, Pattern(), at_least, at_most, UNBOUND, condition.weight, condition.required)


def _number_variables(graph: QueryGraph) -> dict[int, int]:
    """For the columns and the other nodes of the core, by their positions."""
    edges = [edge for each in graph.conditions if each.core for edge in each.edges]
    inner = {end for start, _, stop in edges for end in (start, stop) if end >= graph.columns}
    expect(
        all(each.required and not each.tests for each in graph.conditions if each.core)
        and all(graph.nodes[node].variable for node in inner),
        "its core is not a tree of required edges between variables. The paper's ranking gives such queries, "
        "which only it can run",
    )
    return {node: variable for variable, node in enumerate([*range(graph.columns), *sorted(inner)])}


def _hops(info: GraphInfo, condition: results.Condition) -> list[Hop]:
    """Its edges, between positions of nodes."""
    return [
        Hop(start, 2 * find_label(info, label.id, preferred=Kind[label.kind.upper()]), end)
        for start, label, end in condition.edges
    ]


def _core_path(info: GraphInfo, condition: results.Condition, variables: dict[int, int]) -> Path:
    return tuple(Hop(variables[start], step, variables[end]) for start, step, end in _hops(info, condition))


def _bind_columns(info: GraphInfo, graph: QueryGraph, core: Core) -> tuple[Column, ...]:
    names = [node.variable for node in graph.nodes[: graph.columns]]
    columns = tuple(
        Column(names.index(node.same_as or node.variable), node.shows)
        for node in graph.nodes[: graph.columns]
    )
    _check_tree(core, {column.variable for column in columns})
    expect(not all(column.is_total for column in columns), "it has totals, but no column to take them by")
    for name, (variable, shows) in zip(names, columns, strict=True):
        label = core.labels[variable]
        if shows in ("sum", "mean"):
            expect(label != ENTITY and info.value_types[label] == ValueType.NUMBER, f"{name} is no number")
        expect(shows not in ("least", "greatest") or label != ENTITY, f"{name} is no value")
        expect(shows not in ("id", "description") or label == ENTITY, f"{name} is no entity")
    return columns


def _check_tree(core: Core, shown: set[int]) -> None:
    hops = [hop for own in core.hops_from for hop in own]
    expect(shown <= set(core.variables), "its core does not join all of its columns")
    reached = {hop.target for level in core.levels(core.anchor) for hop in level} | {core.anchor}
    expect(
        len(hops) == 2 * len(reached) - 2 and len(reached) == len(core.variables), "its core is not one tree"
    )
    for variable, label in enumerate(core.labels):
        expect(label == ENTITY or len(core.hops_from[variable]) == 1, "its core joins through a value")
        expect(label == ENTITY or core.labels[core.owner(variable)] == ENTITY, "a value has a value")


def _bind_condition(
    reader: GraphReader,
    graph: QueryGraph,
    query: Query,
    variables: dict[int, int],
    condition: results.Condition,
) -> Rounds[Condition]:
    hops = _hops(reader.info, condition)
    nodes = {end for start, _, stop in hops for end in (start, stop)} | {
        test.node for test in condition.tests
    }
    roots = sorted(nodes & variables.keys())
    expect(roots, "a condition does not hang on the core")
    expect(graph.limit or condition.required, "a whole table has no weighted conditions. Give it a limit")
    variable = variables[roots[0]]
    if variable < graph.columns:
        variable = query.columns[variable].variable if not query.columns[variable].is_total else variable
    bound = bare_condition(condition, variable)

    visited: list[int] = []
    draft = _draft(reader.info, graph, condition.tests, hops, roots[0], query.core.labels[variable], visited)
    expect(sorted(visited) == sorted(nodes) and len(hops) == len(nodes) - 1, "a condition is not one tree")
    if len(roots) > 1:
        steps = list(_steps(draft))
        expect(
            len(steps) == len(hops) <= LONGEST_PATH_BETWEEN
            and visited[-1] == roots[1] == roots[-1]
            and not condition.tests
            and not bound.counts,
            "a condition between two variables is not a plain path of one or two edges",
        )
        return bound._replace(pattern=along(steps), other=variables[roots[1]])
    if not hops and query.tests_total(bound):
        expect(not bound.counts, "a test of a total has at_least or at_most. Test the total with in_range")
        return bound._replace(pattern=(yield from bind_total_tests(reader, query, variable, draft)))
    expect(variable in query.core.variables, "a condition hangs on a column that is not in the core")
    return bound._replace(pattern=(yield from bind_pattern(reader, query.core.labels[variable], draft)))


def _draft(
    info: GraphInfo,
    graph: QueryGraph,
    tests: Sequence[QueryTest],
    hops: Sequence[Hop],
    node: int,
    label: int,
    visited: list[int],
) -> Draft:
    """The tree that the hops form around a node. `visited` gains its nodes, in order."""
    visited.append(node)
    draft = Draft([(kind, operands) for at, kind, operands in tests if at == node], [])
    variable, entity, *_ = graph.nodes[node]
    if entity and not variable:
        draft.tests.append(("one_of", (entity.id,)))
    for source, step, target in (*hops, *(hop.backwards() for hop in hops)):
        if source == node and target not in visited:
            expect(label == label_after(info, step ^ 1), f"{info.label_names[step >> 1]} cannot follow there")
            draft.branches.append(
                (step, _draft(info, graph, tests, hops, target, label_after(info, step), visited))
            )
    return draft


def _steps(draft: Draft) -> Iterator[int]:
    while draft.branches and not draft.tests:
        step, draft = draft.branches[0]
        yield step


def bind_rows(
    reader: GraphReader, query: Query, rows: Sequence[Sequence[str]]
) -> Rounds[tuple[Numbers, ...]]:
    """The rows that this snapshot has."""
    labels = [query.core.labels[variable] for variable in query.key_variables()]
    expect(all(len(row) == len(labels) for row in rows), "an excluded row has the wrong number of cells")
    if not rows:
        return ()
    columns = zip(labels, zip(*rows, strict=True), strict=True)
    meant = yield from together([find_nodes(reader, label, cells) for label, cells in columns])
    return tuple(tuple(nodes[0] for nodes in row) for row in zip(*meant, strict=True) if all(row))

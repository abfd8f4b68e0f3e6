"""Makes the plan of an export. Unlike `binding`, it takes any graph of edges, such as the paper's."""

from gqbe.results import QueryGraph
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.origins import Origins
from query_server.cluster.reader import GraphReader
from query_server.export import filters
from query_server.export.plan import Clause, Pattern, Plan
from query_server.export.reading import QueryReader, Rows
from query_server.query.validation import expect


def plan_query(reader: GraphReader, query: QueryGraph, answers: Rows, origins: Origins) -> Plan:
    """With answers, the plan ranks. Without them, every condition is required."""
    is_listed = bool(answers) and not query.limit
    if is_listed:
        query = query._replace(conditions=tuple(each for each in query.conditions if each.required))
    parts = QueryReader(reader, query)
    columns = parts.columns()
    paths = [parts.pattern(each) for each in query.conditions if each.core]
    core = Pattern(
        list(dict.fromkeys(edge for path in paths for edge in path.edges)),
        [each for path in paths for each in path.filters],
    )
    required: list[Clause] = []
    weighted: list[Clause] = []
    for condition in query.conditions:
        if not condition.core:
            (weighted if answers and not condition.required else required).append(parts.clause(condition))

    keys = [position for position, column in enumerate(columns) if not column.is_total]
    expect(keys, "it has totals, but no column to take them by")
    expect(
        all(len(row) == len(keys) for row in query.excluded), "an excluded row has the wrong number of cells"
    )
    expect(all(len(row) == len(columns) for row in answers), "an answer has the wrong number of cells")
    filters.check_length(len(answers))

    variables = list(dict.fromkeys(parts.shared.values()))
    plan = Plan(
        columns=columns,
        core=core,
        variables=variables,
        optional=set(),
        never_all_missing=[],
        required=required,
        weighted=[clause for clause in weighted if clause.condition.points],
        excluded=parts.rows(keys, query.excluded),
        answers=parts.rows(keys, [[row[position] for position in keys] for row in answers]),
        is_listed=is_listed,
        repeated_links=_repeated_links(reader.info, origins),
    )
    return plan if query.limit else _with_optional_values(plan)


def _with_optional_values(plan: Plan) -> Plan:
    """In a whole table an untested value may be missing, unless it is all that a row has."""
    patterns = [clause.pattern for clause in plan.required if clause.total is None]
    needed = {each for pattern in patterns for each in pattern.variables}
    needed.update([variable for variable, _ in plan.core.filters])
    values = [edge.object for edge in plan.core.edges if edge.object.attribute]
    optional = [
        each for each in values if each in plan.variables and each not in needed and values.count(each) == 1
    ]
    keys = [key for key in plan.keys if key in optional]
    some = keys or optional if keys == plan.keys or len(optional) == len(plan.core.edges) else []
    if len(some) == 1:
        return plan._replace(optional=set(optional) - set(some))
    return plan._replace(optional=set(optional), never_all_missing=some)


def _repeated_links(info: GraphInfo, origins: Origins) -> set[str]:
    """A link with as many edges as one of its references has one for each of its rows."""
    edges = {
        info.label_ids[step >> 1]: info.label_edges[step >> 1]
        for step in range(0, info.steps_through(Kind.LINK), 2)
    }
    return {
        label
        for label, link in origins.links.items()
        if edges.get(label, 0) < min(edges.get(link.first, 0), edges.get(link.second, 0))
    }

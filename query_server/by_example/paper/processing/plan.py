"""Section V-A, the plan for one query graph: the order in which a join binds its nodes.

A plan starts at the most selective node, and binds a minimal query tree first. That fixes the tuple, so
for each node after it one match is enough.
"""

from gqbe_protocol.kernel import inline
from query_server.by_example.paper.bits import first, has, rest
from query_server.by_example.paper.lattice import ALL_EDGES, IDENTICAL
from query_server.by_example.paper.query_graph import QueryGraph, Records, record

LEVEL = record(
    "node",
    "bound",  # This node and the earlier ones.
    "arcs_back",  # Arcs to this node from those.
    "arcs_ahead",  # Arcs from this node to later ones, or to itself.
    "steps",  # The steps of the arcs ahead.
    # Twins are leaves that hang off one node in the same way. They match rising entities.
    "earlier_twin",
    "later_twins",
    "twin_edges",
    # The rest belongs to the join.
    "source",  # The arc whose run gives the candidates.
    "run",
    "position",
    "row",
    "misses",
    "blamed",  # The earlier nodes that had a part in rejecting candidates.
    "reason",  # The edges and identities that did.
    "explained",  # The steps of such edges at this node.
)
_FEW_KEYS = 1024
_ORDER_IS_WORTH = 4


@inline
def plan_join(graph: QueryGraph, lattice_node: int, columns_given: bool, levels: Records) -> int:
    """Fill `levels`, and return how many there are."""
    arcs, edges = 0, lattice_node & ALL_EDGES
    while edges:
        arcs, edges = arcs | graph.edges[first(edges)]["arcs"], rest(edges)
    leaves = _leaves(graph, arcs)
    start = (1 << graph.columns) - 1 if columns_given else 1 << _most_selective(graph, arcs, leaves)
    count, tree = _span(graph, arcs, start, levels)

    # The spanning order is in `run`. Nodes with neighbours to check fail sooner than leaves.
    level, bound, leaving = 0, 0, 0
    for group in (tree, ~tree & ~leaves, leaves):
        for position in range(count):
            node = levels[position]["run"]
            if has(group, node):
                arriving = graph.nodes[node]["arcs_in"] & arcs
                bound, leaving = bound | 1 << node, leaving | graph.nodes[node]["arcs_out"]
                levels[level]["node"], levels[level]["bound"] = node, bound
                levels[level]["arcs_back"] = arriving & leaving
                level += 1
    _look_ahead(graph, arcs, levels, count)
    _find_twins(graph, leaves & ~(lattice_node >> IDENTICAL), levels, count)
    return count


@inline
def _leaves(graph: QueryGraph, arcs: int) -> int:
    """The nodes, other than columns, that have one neighbour."""
    leaves = 0
    for node in range(graph.columns, len(graph.nodes)):
        out = graph.nodes[node]["arcs_out"] & arcs
        if out and not out & ~graph.nodes[graph.arcs[first(out)]["far"]]["arcs_in"]:
            leaves |= 1 << node
    return leaves


@inline
def fewest_keys(graph: QueryGraph, arcs: int) -> int:
    """The arc whose step the fewest entities have."""
    best = first(arcs)
    while arcs:
        arc, arcs = first(arcs), rest(arcs)
        if graph.arcs[arc]["keys"] < graph.arcs[best]["keys"]:
            best = arc
    return best


@inline
def _most_selective(graph: QueryGraph, arcs: int, leaves: int) -> int:
    while leaves:
        arcs, leaves = arcs & ~graph.nodes[first(leaves)]["arcs_out"], rest(leaves)
    best = graph.arcs[fewest_keys(graph, arcs)]
    # Ties break by the first column, so a long scan of that one can stop as soon as the list is full.
    in_order = graph.arcs[fewest_keys(graph, arcs & graph.nodes[0]["arcs_out"])]
    if best["keys"] > _FEW_KEYS and in_order["keys"] <= _ORDER_IS_WORTH * best["keys"]:
        return 0
    return int(best["near"])


@inline
def _span(graph: QueryGraph, arcs: int, start: int, levels: Records) -> tuple[int, int]:
    """Grow a spanning tree by the arcs with the fewest neighbours, and list its nodes in `run`.

    Returns their number, and those that stay when the branches without a column are trimmed.
    """
    count, leaving, arriving, tree = 0, 0, 0, 0
    while start or leaving & ~arriving & arcs:
        if start:
            node, path, start = first(start), 0, rest(start)
        else:
            arc = graph.arcs[first(leaving & ~arriving & arcs)]
            node, path = arc["far"], levels[arc["near"]]["row"]
        levels[node]["row"] = path = path | 1 << node
        if node < graph.columns:
            tree |= path
        levels[count]["run"] = node
        leaving, arriving = leaving | graph.nodes[node]["arcs_out"], arriving | graph.nodes[node]["arcs_in"]
        count += 1
    return count, tree


@inline
def _look_ahead(graph: QueryGraph, arcs: int, levels: Records, count: int) -> None:
    arriving = 0
    for position in range(count - 1, -1, -1):
        level = levels[position]
        arriving |= graph.nodes[level["node"]]["arcs_in"]
        level["arcs_ahead"] = graph.nodes[level["node"]]["arcs_out"] & arcs & arriving
        level["steps"] = _steps_of(graph, level["arcs_ahead"])


@inline
def _steps_of(graph: QueryGraph, arcs: int) -> int:
    steps = 0
    while arcs:
        steps, arcs = steps | 1 << graph.arcs[first(arcs)]["step"], rest(arcs)
    return steps


@inline
def _find_twins(graph: QueryGraph, leaves: int, levels: Records, count: int) -> None:
    for position in range(count):
        level = levels[position]
        level["earlier_twin"], level["later_twins"], level["twin_edges"] = -1, 0, 0
        if not has(leaves, level["node"]):
            continue
        siblings = graph.nodes[graph.arcs[first(level["arcs_back"])]["near"]]["arcs_out"]
        steps = _steps_of(graph, level["arcs_back"])
        for other_position in range(count):
            other = levels[other_position]
            back = other["arcs_back"]
            if has(leaves, other["node"]) and back & siblings and _steps_of(graph, back) == steps:
                level["twin_edges"] |= graph.nodes[other["node"]]["edges"]
                level["later_twins"] += other_position > position
                if other_position < position:
                    level["earlier_twin"] = other["node"]

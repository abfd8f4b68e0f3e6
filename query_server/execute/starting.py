"""Where to start on a whole table: at the variable where the fewest nodes need trying."""

import numpy as np

from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.execute.postings import Postings, estimate, open_postings, scan
from query_server.query import node_sets
from query_server.query.core import ENTITY, Hop
from query_server.query.model import Query

FEW_MATCHES = 2_048
"""Up to here, a scan costs less than the rounds that looking for a better start takes."""


def cheapest_start(reader: GraphReader, query: Query, optional: set[int]) -> Rounds[Postings]:
    core, info = query.core, reader.info
    starts = []
    for variable in sorted(set(core.variables) - optional):
        steps = [step for _, step, target in core.hops_from[variable] if target not in optional]
        if steps:
            step = min(steps, key=info.step_keys.__getitem__)
            size = int(info.step_keys[step])
            starts.append(Postings(variable, size, max(1.0, core.size / size), step))
    if not core.paths:
        starts.append(scan(core, 0))
    # A scan costs as many matches from anywhere, and least from the variable with the most nodes.
    best = max(starts, key=lambda each: (each.size, core.labels[each.variable] == ENTITY), default=None)
    cost = best.cost if best else max(core.populations)
    rare = [each for each in query.conditions if each.at_least]
    if rare and cost > FEW_MATCHES:
        rarest = min(rare, key=lambda each: estimate(info, each.pattern) * core.rows_per_node(each.variable))
        most = cost / 2 / core.rows_per_node(rarest.variable)
        if (listed := (yield from open_postings(reader, core, rarest, most))) and listed.cost < cost:
            return listed
    return best or (yield from _owners(reader, lone_values(query, optional)))


def lone_values(query: Query, optional: set[int]) -> list[Hop]:
    """Where a core is one entity with optional values: the hops to those of which it must have one."""
    required = set(query.core.variables) - optional
    if len(required) > 1:
        return []
    hops = query.core.hops_from[required.pop()]
    return [hop for hop in hops if hop.target in query.key_variables()] or hops


def _owners(reader: GraphReader, hops: list[Hop]) -> Rounds[Postings]:
    """The entities that have any of these hops, which start at one variable."""
    owner = hops[0].source
    lists = [Postings(owner, int(reader.info.step_keys[step]), 1.0, step) for _, step, _ in hops]
    if len(lists) == 1:
        return lists[0]
    nodes = node_sets.distinct(
        np.concatenate((yield from together([each.take(each.size) for each in lists])))
    )
    return Postings(owner, len(nodes), 1.0, nodes=nodes)

"""Section V-A, processing one query graph: a join that holds one answer graph at a time.

It binds the nodes in the plan's order, to distinct entities. When a node runs out of candidates, it jumps
back to the latest node that shares the blame, so independent branches never multiply. It also gathers
the *reason* for every rejection: a part of the query graph that has no new answers either.
"""

from typing import NamedTuple

import numpy as np

from gqbe_protocol.arrays import Int64s
from gqbe_protocol.kernel import inline
from query_server.by_example.paper.bits import first, has, rest
from query_server.by_example.paper.lattice import IDENTICAL
from query_server.by_example.paper.processing.plan import fewest_keys, plan_join
from query_server.by_example.paper.processing.tables import (
    ANYONE,
    Tables,
    find_row,
    find_run,
    has_edge,
    known_steps,
    note_miss,
)
from query_server.by_example.paper.processing.top import Top, admit, holds_tuple, lost_tie
from query_server.by_example.paper.query_graph import QueryGraph, Records, record
from query_server.by_example.pattern import UNBOUND

TASK = record(
    "lattice_node",
    "preferred",  # Edges that a reason should use where it has the choice.
    "given",  # The nodes that are bound before the join starts: none, or the columns.
    "done",  # How many candidates for the first node are dealt with. A join that is cut short resumes here.
    "reason",
    score=float,
)
FIRST_WINDOW = 512
_NO_ARC = -1


class Join(NamedTuple):
    task: Records
    """One record."""
    levels: Records
    match: Int64s


@inline
def run_join(graph: QueryGraph, tables: Tables, top: Top, join: Join) -> bool:
    """Admit the tuples of the task's lattice node. False if misses or lack of fuel cut that short."""
    task, counts, levels = join.task[0], tables.counts[0], join.levels
    count = plan_join(graph, task["lattice_node"], task["given"] != 0, levels)
    for node in range(len(graph.nodes)):
        if not has(task["given"], node):
            join.match[node] = UNBOUND
    counts["joins"] += 1
    misses = counts["misses"]
    # After a miss the join goes on for a while, so that one round can serve many.
    window = max(FIRST_WINDOW, 4 * task["done"])
    depth = int(np.int64(0))  # For a plain 0, numba would compile each callee a second time.
    _open(graph, tables, join, depth)
    levels[0]["position"], levels[0]["reason"] = task["done"], levels[0]["reason"] | task["reason"]
    while depth >= 0:
        if depth == 0:
            if counts["misses"] == misses:
                task["done"], task["reason"] = levels[0]["position"], levels[0]["reason"]
            elif levels[0]["position"] >= window or counts["misses"] >= len(tables.misses):
                return False
        if counts["fuel"] <= 0:
            return False
        if not _advance(graph, tables, top, join, depth):
            blamed, reason = levels[depth]["blamed"], levels[depth]["reason"]
            depth -= 1
        elif depth + 1 < count:
            depth += 1
            _open(graph, tables, join, depth)
            continue
        else:
            admit(top, graph.columns, join.match, task["lattice_node"], task["score"])
            blamed, reason = (1 << graph.columns) - 1, 0
        while depth >= 0 and not has(blamed, levels[depth]["node"]):
            depth -= 1
        if depth >= 0:
            _reject(tables, levels, depth, blamed, reason)
        elif counts["misses"] == misses:
            task["reason"] = reason | levels[0]["reason"]
    return bool(counts["misses"] == misses)


@inline
def _reject(tables: Tables, levels: Records, depth: int, blamed: int, reason: int) -> None:
    """Take back a level's entity, because the later levels cannot be matched with it."""
    level = levels[depth]
    level["blamed"] |= blamed & ~(1 << level["node"])
    level["reason"] |= reason
    if blamed == 1 << level["node"] and level["steps"]:
        # Nobody else is to blame, so the entity need never be tried here again: a semi-join, made lazily.
        row = tables.rows[level["row"]]
        if row["failed_in"] != tables.counts[0]["joins"]:
            row["failed_in"], row["failed_at"] = tables.counts[0]["joins"], 0
        row["failed_at"] |= 1 << level["node"]
        levels[0]["reason"] |= reason


@inline
def _open(graph: QueryGraph, tables: Tables, join: Join, depth: int) -> None:
    """Choose the shortest list of candidates for a level."""
    task, level = join.task[0], join.levels[depth]
    node = level["node"]
    level["position"], level["blamed"], level["explained"] = 0, 0, 0
    level["misses"], level["source"] = tables.counts[0]["misses"], _NO_ARC
    if has(task["given"] | task["lattice_node"] >> IDENTICAL, node):
        level["reason"] = 0 if has(task["given"], node) else 1 << IDENTICAL + node
        return
    if depth == 0:
        level["source"] = fewest_keys(graph, level["arcs_ahead"])
        level["run"] = find_run(tables, find_row(tables, ANYONE), graph.arcs[level["source"]]["step"])
    arcs = level["arcs_back"] & ~level["arcs_ahead"]
    while arcs:
        arc = graph.arcs[first(arcs)]
        run = find_run(tables, find_row(tables, join.match[arc["near"]]), arc["step"])
        if level["source"] == _NO_ARC or tables.runs[run]["count"] < tables.runs[level["run"]]["count"]:
            level["source"], level["run"] = first(arcs), run
        arcs = rest(arcs)
    source = graph.arcs[level["source"]]
    level["reason"] = 1 << source["edge"]
    if depth:
        level["blamed"] = 1 << source["near"]
    if level["earlier_twin"] >= 0 or level["later_twins"]:
        level["reason"] |= level["twin_edges"] & task["lattice_node"]


@inline
def _advance(graph: QueryGraph, tables: Tables, top: Top, join: Join, depth: int) -> bool:
    """Bind a level's node to its next candidate that fits."""
    level, match = join.levels[depth], join.match
    node, columns = level["node"], (1 << graph.columns) - 1
    if level["source"] == _NO_ARC:
        if node >= graph.columns:
            match[node] = graph.nodes[node]["entity"]
        level["position"] += 1
        return bool(level["position"] == 1 and _fits(graph, tables, join, depth))

    run = tables.runs[level["run"]]
    end = run["count"] - level["later_twins"]
    while level["position"] < min(end, run["held"]):
        match[node] = tables.neighbours[run["start"] + level["position"]]
        level["position"] += 1
        tables.counts[0]["fuel"] -= 1
        lost = lost_tie(top, graph.columns, match, level["bound"]) if node < graph.columns else 0
        if lost:
            level["blamed"] |= lost & ~(1 << node)
            return False
        if not _fits(graph, tables, join, depth):
            continue
        if node < graph.columns and not columns & ~level["bound"] and holds_tuple(top, graph.columns, match):
            level["blamed"] |= columns & ~(1 << node)
            continue
        return True
    # What is already missing may be all that it takes, so the run grows only after that has come.
    if level["position"] < end and level["misses"] == tables.counts[0]["misses"]:
        source = graph.arcs[level["source"]]
        note_miss(tables, match[source["near"]] if depth else ANYONE, 1 << source["step"], run["held"])
    return False


@inline
def _fits(graph: QueryGraph, tables: Tables, join: Join, depth: int) -> bool:
    """Whether the entity at a level's node has its steps, is distinct, and has its edges to bound nodes."""
    level, match = join.levels[depth], join.match
    entity = match[level["node"]]
    unknown = 0
    if level["steps"]:
        level["row"] = find_row(tables, entity)
        row, known = tables.rows[level["row"]], known_steps(tables, level["row"])
        lacking = level["steps"] & known & ~row["steps"]
        if lacking:
            if not lacking & level["explained"]:
                _explain(graph, join, depth, lacking)
            return False
        if row["failed_in"] == tables.counts[0]["joins"] and has(row["failed_at"], level["node"]):
            return False
        if level["steps"] & ~known:
            unknown = graph.nodes[level["node"]]["steps"] & ~known
    if level["earlier_twin"] >= 0 and entity <= match[level["earlier_twin"]]:
        level["blamed"] |= 1 << level["earlier_twin"]
        return False
    for earlier in range(depth):
        if match[join.levels[earlier]["node"]] == entity:
            level["blamed"] |= 1 << join.levels[earlier]["node"]
            return False
    arcs = level["arcs_back"] & ~(1 << level["source"] if level["source"] != _NO_ARC and depth else 0)
    while arcs:
        arc, arcs = graph.arcs[first(arcs)], rest(arcs)
        if not has_edge(tables, match[arc["near"]], arc["step"], entity):
            level["blamed"] |= 1 << arc["near"] & ~(1 << level["node"])
            level["reason"] |= 1 << arc["edge"]
            return False
    if unknown:
        note_miss(tables, entity, unknown, 0)
    return not unknown


@inline
def _explain(graph: QueryGraph, join: Join, depth: int, lacking: int) -> None:
    """Add to a level's reason one edge whose step an entity lacks: a preferred one, or else the heaviest."""
    level = join.levels[depth]
    preferred = join.task[0]["preferred"] | join.levels[0]["reason"]
    edges, arcs = 0, level["arcs_ahead"]
    while arcs:
        arc, arcs = graph.arcs[first(arcs)], rest(arcs)
        if has(lacking, arc["step"]):
            edges |= 1 << arc["edge"]
    edge = first(edges & preferred if edges & preferred else edges)
    level["reason"] |= 1 << edge
    level["explained"] |= 1 << graph.arcs[first(graph.edges[edge]["arcs"] & level["arcs_ahead"])]["step"]

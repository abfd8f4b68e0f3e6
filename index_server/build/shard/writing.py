"""The stages that write the shards."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from index_server.build.graph.partitioning import Graph
from index_server.build.shard.adjacency import write_tables
from index_server.build.shard.names import write_names
from index_server.build.shard.spool import query_rows
from index_server.build.shard.words import write_text_index
from index_server.build.tasks.stages import Stages
from index_server.build.tasks.task import Task
from index_server.build.writer import Draft, PartWriter
from index_server.store.values.layout import Values

Write = Callable[[Task, PartWriter, range], None]
"""Writes some of the arrays of the shard that has these nodes."""


class _Section(NamedTuple):
    title: str
    write: Write
    pieces: tuple[str, ...]
    """The names of what it reads."""


def write_shards(stages: Stages, graph: Graph, shard_count: int, write_columns: Write | None) -> list[Draft]:
    sections = [
        _Section(
            "Writing names",
            partial(write_names, attributes=graph.naming.attributes),
            ("entity fields", "value fields", "facts", "names", "aliases"),
        ),
        _Section(
            "Writing edges",
            partial(_write_edges, step_count=2 * len(graph.naming.labels)),
            ("runs", "neighbours", "codes"),
        ),
        _Section(
            "Writing words",
            partial(write_text_index, has_columns=bool(write_columns)),
            ("words", "compounds", "tokens", "documents"),
        ),
    ]
    if write_columns:
        sections.insert(1, _Section("Writing columns", write_columns, ("packed 0", "packed 1")))
    shards = [range(shard, graph.node_count, shard_count) for shard in range(shard_count)]
    return (_side_by_side if shard_count < stages.slots else _in_turn)(stages, sections, shards)


def _in_turn(stages: Stages, sections: list[_Section], shards: list[range]) -> list[Draft]:
    """Each section's pieces leave the disk as the files grow."""
    drafts = [Draft(stages.exchange.folder / f"shard-{nodes.start}", {}) for nodes in shards]
    for title, write, pieces in sections:
        drafts = stages.run(title, _append, [(write, *each) for each in zip(shards, drafts, strict=True)])
        stages.exchange.discard(*pieces)
    return drafts


def _side_by_side(stages: Stages, sections: list[_Section], shards: list[range]) -> list[Draft]:
    """With fewer shards than workers, each section gets a file of its own, which is worth the copying."""
    items = [
        (section.write, nodes, Draft(stages.exchange.folder / f"section-{nodes.start}-{number}", {}))
        for number, section in enumerate(sections)
        for nodes in shards
    ]
    drafts = stages.run("Writing shards", _append, items[::-1])[::-1]  # The words take longest.
    stages.exchange.discard(*(name for section in sections for name in section.pieces))
    return stages.run(
        "Joining sections", _join, [drafts[shard :: len(shards)] for shard in range(len(shards))]
    )


def _append(task: Task, item: tuple[Write, range, Draft]) -> Draft:
    write, nodes, draft = item
    task.number = nodes.start  # What it reads is the part of its shard.
    writer = PartWriter(draft)
    write(task, writer, nodes)
    return writer.draft


def _join(task: Task, drafts: list[Draft]) -> Draft:
    writer = PartWriter(drafts[0])
    for draft in drafts[1:]:
        writer.copy(draft)
    return writer.draft


def _write_edges(task: Task, writer: PartWriter, nodes: range, step_count: int) -> None:
    write_tables(task, writer, nodes, step_count)
    writer.write_pieces(
        Values, "codes", np.float64, (each["code"].to_numpy() for each in task.pieces("codes"))
    )
    texts = query_rows(task, "SELECT node FROM rows WHERE is_text ORDER BY code, node", task.pieces("codes"))
    writer.write_pieces(Values, "text_nodes", np.int32, (rows["node"].to_numpy() for rows in texts))

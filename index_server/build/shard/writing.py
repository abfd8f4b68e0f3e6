"""The stage that writes the shards."""

from collections.abc import Callable
from functools import partial

import numpy as np

from index_server.build.graph.partitioning import Graph
from index_server.build.shard.adjacency import write_tables
from index_server.build.shard.names import write_names
from index_server.build.shard.spool import Spool, query_rows
from index_server.build.shard.words import write_text_index
from index_server.build.tasks.stages import Stages
from index_server.build.tasks.task import Task
from index_server.build.writer import Draft, PartWriter
from index_server.store.values.layout import Values

Section = Callable[[Task, PartWriter, range], None]
"""Writes some of the arrays of the shard that has these nodes."""


def write_shards(stages: Stages, graph: Graph, shard_count: int) -> list[Draft]:
    """Where shards are fewer than the workers, the sections of each are written apart and then joined."""
    names: Section = partial(write_names, attributes=graph.naming.attributes)
    tables: Section = partial(write_tables, step_count=2 * len(graph.naming.labels))
    groups: list[list[Section]] = [[names, tables, _write_values], [write_text_index]]
    if shard_count >= stages.slots:
        groups = [[*groups[0], *groups[1]]]
    shards = [range(shard, graph.node_count, shard_count) for shard in range(shard_count)]
    drafts = stages.run(
        "Writing shards", _write_sections, [(group, nodes) for nodes in shards for group in groups]
    )
    if len(groups) == 1:
        return drafts
    stages.exchange.discard(*stages.exchange.attempts)
    return stages.run("Joining sections", _join, zip(drafts[::2], drafts[1::2], strict=True))


def _write_sections(task: Task, item: tuple[list[Section], range]) -> Draft:
    sections, nodes = item
    task.number = nodes.start  # What it reads is the part of its shard.
    writer = PartWriter(task.new_path("shard"))
    for done, write in enumerate(sections):
        task.report(done / len(sections))
        write(task, writer, nodes)
    return writer.draft


def _join(task: Task, drafts: tuple[Draft, ...]) -> Draft:
    writer = PartWriter(task.new_path("shard"))
    for draft in drafts:
        writer.copy(draft)
    return writer.draft


def _write_values(task: Task, writer: PartWriter, nodes: range) -> None:
    writer.write_pieces(
        Values, "codes", np.float64, (each["code"].to_numpy() for each in task.pieces("codes"))
    )
    codes, owners = Spool(task, np.float64), Spool(task, np.int32)
    for rows in query_rows(
        task, "SELECT code, node FROM rows WHERE is_text ORDER BY ALL", task.pieces("codes")
    ):
        codes.append(rows["code"].to_numpy())
        owners.append(rows["node"].to_numpy())
    codes.move_to(writer, Values, "text_codes")
    owners.move_to(writer, Values, "text_nodes")

"""The stages from staged rows to the files of a snapshot."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import Kind
from index_server.build.blocks.indexing import index_blocks
from index_server.build.blocks.runs import StepCounts
from index_server.build.columns.packing import PackedLabels, pack_labels, write_columns
from index_server.build.columns.words import index_column_words
from index_server.build.graph.degrees import count_degrees
from index_server.build.graph.ids import find_entities
from index_server.build.graph.partitioning import Graph, partition_graph
from index_server.build.graph.reading import Staged
from index_server.build.graph.texts import unused_text_warnings
from index_server.build.shard.writing import write_shards
from index_server.build.tasks.stages import Stages
from index_server.build.writer import Draft, PartWriter, assemble
from index_server.store.snapshot.manifest import Manifest
from index_server.store.snapshot.recipe import Recipe
from index_server.store.snapshot.summary import Summary, encode_facts


class Written(NamedTuple):
    manifest: Manifest
    summary: Summary
    warnings: list[str]


def write_snapshot(
    stages: Stages, staged: Staged, shard_count: int, folder: Path, recipe: Recipe | None
) -> Written:
    entities = find_entities(stages, staged)
    degrees = count_degrees(stages, entities)
    graph = partition_graph(stages, entities, degrees, staged.findings.origins, staged.large)
    packed = pack_labels(stages, staged.large, graph, shard_count)
    stages.exchange.discard("sent values", "value numbers")
    steps = _with_packed(index_blocks(stages, graph, shard_count), packed, graph)
    draft = index_column_words(
        stages, graph, packed, shard_count, Draft(stages.exchange.folder / "summary", {})
    )
    stages.exchange.discard("value nodes")
    shards = write_shards(
        stages, graph, shard_count, partial(write_columns, steps=packed.steps) if packed.steps else None
    )

    labels, partitions, findings = graph.naming.labels, entities.partitions, staged.findings
    kind_starts = np.searchsorted([kind for kind, _ in labels], range(len(Kind) + 1)).astype(np.int32)
    label_edges = steps.edges[::2]
    facts = encode_facts(
        entity_count=graph.entity_count,
        named_count=sum(each.named_count for each in partitions),
        node_count=graph.node_count,
        edge_count=int(label_edges[: kind_starts[Kind.EDGE + 1]].sum()),
        label_ids=[id for _, id in labels],
        label_names=graph.naming.label_names,
        prefixes=[text for pair in sorted(findings.prefixes.items()) for text in pair],
        step_types=steps.types(graph.types),
        origins=findings.origins.to_json(),
        columns=packed.layout(),
        **graph.label_values._asdict(),
    )
    degree_starts = degrees.starts[:-1].astype(np.int32)
    summary = Summary(
        facts, kind_starts, label_edges, steps.keys, steps.pairs, degree_starts, degrees.degrees
    )
    shared = PartWriter(draft)
    shared.write(Summary, **summary._asdict())

    given = {kind for each in partitions for kind in each.given_kinds}
    unused = given.difference(*(each.used_kinds for each in partitions))
    return Written(assemble(folder, shared.draft, shards, recipe), summary, unused_text_warnings(unused))


def _with_packed(steps: StepCounts, packed: PackedLabels, graph: Graph) -> StepCounts:
    parts = [steps]
    for (step, keys, _, _), _, *counts in packed.steps:
        table = packed.domains[keys][0]
        rank = graph.types.index(table) if table else len(graph.types)
        parts.append(StepCounts._make(np.array([[step, *counts, rank, rank]]).T))
    return StepCounts.total(parts, len(steps.steps))

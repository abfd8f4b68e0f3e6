"""The stage that indexes the blocks."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.kernels.arrays import Int64s
from index_server.build.blocks.documents import index_documents, sample_language
from index_server.build.blocks.fields import index_entities, index_values
from index_server.build.blocks.lexicon import Lexicon
from index_server.build.blocks.runs import StepCounts, count_steps, sort_into_runs
from index_server.build.graph.partitioning import Block, Graph
from index_server.build.graph.texts import TextKind, of_kind
from index_server.build.tasks.stages import Stages
from index_server.build.tasks.task import Task


def index_blocks(stages: Stages, graph: Graph, shard_count: int) -> StepCounts:
    step_count = 2 * len(graph.naming.labels)
    work = partial(
        _index_block,
        lexicon=Lexicon.of(graph),
        entity_count=graph.entity_count,
        shard_count=shard_count,
    )
    found = stages.run("Indexing blocks", work, graph.blocks)
    stages.exchange.discard("block entities", "block texts", "block ends", "classes")
    return StepCounts.total(found, step_count)


def _index_block(
    task: Task, block: Block, lexicon: Lexicon, entity_count: int, shard_count: int
) -> StepCounts:
    runs = sort_into_runs(task, shard_count)
    if block.value_range is not None:
        index_values(task, block, shard_count)
        return count_steps(runs, block, np.full(block.end - block.first, len(lexicon.types)))

    entities, texts = task.gather("block entities"), task.gather("block texts")
    order = np.empty(len(entities), np.int64)
    order[entities["number"].to_numpy() - block.first] = np.arange(len(entities))
    entities = entities.take(order)
    texts = texts.set_column(2, "attribute", pa.array(lexicon.attribute_ranks[texts["attribute"].to_numpy()]))
    unnamed = index_entities(task, block, entities, texts, shard_count)
    sample_language(task, unnamed, texts, entity_count)
    index_documents(task, block, runs, unnamed, texts, lexicon, shard_count)
    return count_steps(runs, block, _rarest_types(block, entities, texts, lexicon))


def _rarest_types(block: Block, entities: pa.Table, texts: pa.Table, lexicon: Lexicon) -> Int64s:
    """For each entity, the one that says most about it. One with none has one past the last."""
    rarest: Int64s = np.append(lexicon.table_types, len(lexicon.types))[entities["table"]]
    typed = of_kind(texts, TextKind.TYPE)
    ranks = pc.index_in(typed["text"], lexicon.types).to_numpy().astype(np.int64)
    np.minimum.at(rarest, typed["number"].to_numpy() - block.first, ranks)
    return rarest

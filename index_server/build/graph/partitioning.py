"""Gives all nodes their final numbers, and sends each node's texts and edges to its block.

A *block* is a range of node numbers, all entities or all values, that one task can index in memory.
"""

from collections import Counter
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Int64s
from gqbe_common.origins import Origins
from gqbe_common.text.folding import is_type_label
from index_server.build.bulk_folding import names_from_ids
from index_server.build.graph import ranges, values
from index_server.build.graph.degrees import EDGE_COLUMNS, Degrees, final_numbers
from index_server.build.graph.ids import Entities
from index_server.build.graph.labels import WORD_LABEL, Naming, name_labels, strings
from index_server.build.graph.large_tables import LargeTables
from index_server.build.graph.spellings import add_up, collect_cells
from index_server.build.graph.texts import TextKind, shown
from index_server.build.limits import check_nodes
from index_server.build.tasks.exchange import arrays
from index_server.build.tasks.stages import Stages
from index_server.build.tasks.task import Task


class Block(NamedTuple):
    first: int
    end: int
    value_range: int | None
    """None for a block of entities."""


class Graph(NamedTuple):
    """The exchange has its rows: "block entities", "block texts", "value nodes" and "block ends"."""

    blocks: list[Block]
    entity_count: int
    node_count: int
    naming: Naming
    label_values: values.LabelValues
    types: list[str]
    """The names of all types, rarest first."""
    tables: list[str]
    """As in `LargeTables`."""
    partition_count: int
    value_starts: Int64s
    """The first node of each range of values."""


def partition_graph(
    stages: Stages, entities: Entities, degrees: Degrees, origins: Origins, large: LargeTables
) -> Graph:
    partitions, entity_count = entities.partitions, int(entities.starts[-1])
    spelt = [each.spelt for each in partitions]
    pieces = large.value_pieces
    if pieces:
        spelt += stages.run(
            "Collecting cells",
            partial(collect_cells, spacing=spelt[0].spacing),
            pieces,
            first=len(partitions),
        )
    attributes = add_up(spelt, origins)
    given = {id: name for each in partitions for id, name in each.names.items()}
    attribute_ids = {attribute for each in partitions for attribute in each.attributes}
    # The words' label is the last, and exists only if some word turns out to be shared.
    naming = name_labels({*entities.labels, *attributes} - {WORD_LABEL}, attribute_ids, given)
    value_labels = values.label_table([*naming.labels, WORD_LABEL], attributes)
    size = stages.partition_bytes(entities.weight)
    value_cuts = values.cut_values(stages, spelt, value_labels, size)
    entity_starts = _cut_entities(degrees, size)

    renumber = partial(
        _renumber,
        starts=entities.starts,
        block_starts=entity_starts,
        type_labels=type_labels(naming),
        attributes=strings(sorted(attribute_ids | {""})),
        value_labels=value_labels,
        value_cuts=value_cuts,
        table_count=len(large.tables),
    )
    stages.run("Numbering entities", renumber, degrees.firsts)
    if pieces:
        send_values = partial(values.send_values, labels=value_labels, cuts=value_cuts)
        stages.run("Sending values", send_values, pieces, first=len(partitions))
    stages.exchange.discard(
        "rows", "entities", "texts", "spellings", "degrees", "degree counts", "edges by object"
    )
    found = stages.run("Numbering values", values.number_values, range(len(value_cuts) + 1))
    stages.exchange.discard("values by key")
    value_starts = entity_count + ranges.starts_of([each.size for each in found])
    check_nodes(int(value_starts[-1]))
    if any(each.has_words for each in found):
        naming = name_labels([*naming.labels, WORD_LABEL], attribute_ids, given)

    blocks = [Block(first, end, None) for first, end in pairwise(entity_starts.tolist())]
    spans = enumerate(pairwise(value_starts.tolist()))
    blocks += [Block(first, end, number) for number, (first, end) in spans if first < end]
    block_starts = ranges.starts_of([block.end - block.first for block in blocks])
    send = partial(_send_ends, value_starts=value_starts, block_starts=block_starts)
    stages.run("Sending edges to blocks", send, entities.starts[:-1].tolist())
    stages.exchange.discard("numbers", "renumbered edges", "value edges")

    types = Counter(large.large)
    for each in partitions:
        types.update(each.type_counts)
    label_values = values.describe_labels(naming.labels, attributes, found)
    rarest_first = sorted(types, key=lambda name: (types[name], name))
    return Graph(
        blocks,
        entity_count,
        int(value_starts[-1]),
        naming,
        label_values,
        rarest_first,
        large.tables,
        len(partitions),
        value_starts,
    )


def type_labels(naming: Naming) -> list[int]:
    """Those that lead to classes, where types are entities, as in RDF."""
    named = enumerate(zip(naming.labels, naming.label_names, strict=True))
    return [number for number, ((kind, _), name) in named if kind == Kind.EDGE and is_type_label(name)]


def _cut_entities(degrees: Degrees, size: int) -> Int64s:
    """The first entity of each block, and then the number of entities."""
    weights = np.append(0, degrees.weights.cumsum())
    cuts = np.interp(np.linspace(0, weights[-1], int(weights[-1] // size) + 2), weights, degrees.starts)
    return np.unique(np.append(cuts.round().astype(np.int64), degrees.starts[-1]))


def _renumber(
    task: Task,
    firsts: Int64s,
    starts: Int64s,
    block_starts: Int64s,
    type_labels: list[int],
    attributes: pa.Array,
    value_labels: pa.Table,
    value_cuts: list[bytes],
    table_count: int,
) -> None:
    """Sends entities and texts to their blocks, and incoming edges back to their subjects."""
    values.send_values(task, None, value_labels, value_cuts)
    numbers, entities, texts = final_numbers(task, firsts), task.kept("entities"), task.kept("texts")
    task.keep("numbers", pa.table({"number": numbers}))
    if table_count:
        own, tables, rows = arrays(task.kept("rows"), "number", "table", "row")
        task.scatter("row numbers", pa.table({"row": rows, "number": numbers[own]}), tables, table_count)
    subjects, labels, objects = arrays(task.gather("edges by object"), *EDGE_COLUMNS)
    objects = objects - np.int32(starts[task.number])
    edges = pa.table([subjects, labels, numbers[objects]], EDGE_COLUMNS)
    task.scatter("renumbered edges", edges, ranges.range_of(subjects, starts), len(starts) - 1)

    if len(classes := np.flatnonzero(np.bincount(objects[np.isin(labels, type_labels)]))):
        names = shown(texts, TextKind.NAME, len(numbers)).take(classes).cast(pa.large_string())
        names = pc.if_else(
            pc.not_equal(names, "").fill_null(False), names, names_from_ids(entities["id"].take(classes))
        )
        task.keep("classes", pa.table({"number": numbers[classes], "name": names}))

    blocks, owners = ranges.range_of(numbers, block_starts), texts["number"].to_numpy()
    task.scatter(
        "block entities", entities.append_column("number", pa.array(numbers)), blocks, len(block_starts) - 1
    )
    texts = texts.set_column(0, "number", pa.array(numbers[owners]))
    texts = texts.set_column(2, "attribute", pc.index_in(texts["attribute"], attributes))
    task.scatter("block texts", texts, blocks[owners], len(block_starts) - 1)


def _send_ends(task: Task, first: int, value_starts: Int64s, block_starts: Int64s) -> None:
    """An edge goes to the blocks of both of its ends."""
    numbers = task.kept("numbers")["number"].to_numpy()
    subjects, labels, objects = arrays(task.gather("renumbered edges"), *EDGE_COLUMNS)
    owners, value_labels, nodes = values.value_edges(task, value_starts)
    subjects, steps = (
        numbers[np.append(subjects - np.int32(first), owners)],
        2 * np.append(labels, value_labels),
    )
    objects = np.append(objects, nodes)
    ends = np.append(subjects, objects), np.append(steps, steps + 1), np.append(objects, subjects)
    table = pa.table(list(ends), ["node", "step", "neighbour"])
    task.scatter("block ends", table, ranges.range_of(ends[0], block_starts), len(block_starts) - 1)

"""Finds the entities, and gives each a provisional number: its place in the order of ids.

Slices send their ids and texts to the partitions that own those ids. Each partition answers with numbers,
so that an id that many edges share travels once for each group of slices, and edges only as numbers.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Int64s, sum_by
from index_server.build.graph import ranges
from index_server.build.graph.labels import TYPE_LABEL, WORD_LABEL, Label, strings
from index_server.build.graph.reading import SAMPLE_SPACING, Slice, Staged
from index_server.build.graph.spellings import Spelt, collect_spellings
from index_server.build.graph.texts import TextKind, attach_texts, by_entity, kinds_in, of_kind
from index_server.build.limits import check_labels, check_nodes
from index_server.build.tasks.exchange import whole
from index_server.build.tasks.stages import Stages
from index_server.build.tasks.task import Task

_NO_ROWS = pa.schema(
    {
        "id": "string",
        "caption": "string",
        "table": "int32",
        "is_large": "bool",
        "row": "int32",
        "degree": "int32",
    }
).empty_table()


class Partition(NamedTuple):
    """What the whole build must know of one range of ids."""

    entity_count: int
    named_count: int
    given_kinds: set[int]
    used_kinds: set[int]
    attributes: list[str]
    type_counts: Counter[str]
    names: dict[str, str]
    """Of labels and attributes."""
    spelt: Spelt


class Entities(NamedTuple):
    labels: list[Label]
    """Of edges and links, in order."""
    edge_groups: int
    partitions: list[Partition]
    starts: Int64s
    """The first provisional number of each partition."""
    weight: int
    """Of all rows."""


def find_entities(stages: Stages, staged: Staged) -> Entities:
    weight = sum(each.weight for each in staged.slices) + staged.large.size
    size = stages.partition_bytes(weight)
    stages.expect(weight)
    cuts = ranges.cuts_from(staged.sampled_ids, SAMPLE_SPACING, size) if weight > size else []
    edge_groups, text_groups, row_groups = (
        list(_in_groups([each for each in staged.slices if each.holds == holds], size))
        for holds in ("edges", "texts", "rows")
    )
    found = stages.run(
        "Sorting ids", partial(_send_ids, cuts=cuts), [*edge_groups, *text_groups, *row_groups]
    )
    stages.exchange.discard("piece", "staged")
    labels = sorted(
        {label for each in found for label in each} | {each.label for each in staged.large.labels}
    )
    check_labels(sum(kind <= Kind.LINK for kind, _ in labels))

    to_name = strings({id for _, id in (*labels, TYPE_LABEL, WORD_LABEL)})
    work = partial(_collect, to_name=to_name, spacing=max(1, size // ranges.SAMPLES_PER_RANGE))
    partitions = stages.run("Collecting entities", work, range(len(cuts) + 1))
    stages.exchange.discard("mentions", "staged texts", "staged rows")
    starts = ranges.starts_of([each.entity_count for each in partitions])
    check_nodes(int(starts[-1]))
    labels = [label for label in labels if label[0] <= Kind.LINK]
    return Entities(labels, len(edge_groups), partitions, starts, weight)


def _in_groups(slices: Sequence[Slice], size: int) -> Iterator[list[Slice]]:
    group, weight = list[Slice](), 0
    for each in slices:
        if group and weight + each.weight > size:
            yield group
            group, weight = [], 0
        group.append(each)
        weight += each.weight
    if group:
        yield group


def _send_ids(task: Task, slices: list[Slice], cuts: list[str]) -> list[Label]:
    """Returns the labels of the edges, or the attributes of the texts."""
    rows = pa.concat_tables(each.read() for each in slices)
    if (holds := slices[0].holds) != "edges":
        task.scatter(f"staged {holds}", rows, ranges.range_of_keys(rows["id"], cuts), len(cuts) + 1)
        return [(Kind.VALUE, id) for id in rows["attribute"].unique().to_pylist()] if holds == "texts" else []

    ends = pa.chunked_array(rows["subject"].chunks + rows["object"].chunks, pa.string())
    ids = whole(ends.dictionary_encode())
    parts = ranges.range_of_keys(ids.dictionary, cuts)
    task.scatter("mentions", pa.table({"id": ids.dictionary}), parts, len(cuts) + 1)
    label_ids = whole(rows["label"].dictionary_encode())
    check_labels(len(label_ids.dictionary))
    labels = pa.array(2 * label_ids.indices.to_numpy() + rows["kind"].to_numpy()).dictionary_encode()
    subjects, objects = np.split(ranges.places_as_sent(parts)[ids.indices.to_numpy()], 2)
    task.keep("local edges", pa.table({"subject": subjects, "label": labels.indices, "object": objects}))
    codes = labels.dictionary.to_numpy()
    local = pa.table({"kind": codes % 2, "id": label_ids.dictionary.take(codes // 2)})
    task.keep("local labels", local)
    return list(zip(*local.to_pydict().values(), strict=True))


def _collect(task: Task, _: int, to_name: pa.Array, spacing: int) -> Partition:
    mentions, texts = list(task.pieces("mentions")), task.gather("staged texts")
    rows = pa.concat_tables([_NO_ROWS, *task.pieces("staged rows")])
    columns = [*(each["id"] for each in mentions), rows["id"], texts["id"]]
    ids, ranks = ranges.rank(
        task, pa.chunked_array([chunk for each in columns for chunk in each.chunks], pa.string())
    )
    mentioned, listed, described = np.split(
        ranks, [len(ranks) - len(texts) - len(rows), len(ranks) - len(texts)]
    )
    is_entity = np.zeros(len(ids), bool)
    is_entity[mentioned] = is_entity[listed] = is_entity[
        described[texts["kind"].to_numpy() == TextKind.DECLARED]
    ] = True
    numbers, count = is_entity.cumsum(dtype=np.int32) - 1, int(is_entity.sum())
    ranges.answer_writers(
        task, "provisional", numbers[mentioned], mentions, task.exchange.writers("mentions")
    )

    names = _given_names(texts.filter(pc.is_in(texts["id"], to_name)))
    given_kinds = kinds_in(texts)
    is_used = is_entity[described] & (texts["kind"].to_numpy() <= TextKind.CAPTION)
    texts = texts.set_column(0, "number", pa.array(numbers[described])).filter(is_used)
    rows = rows.set_column(0, "number", pa.array(numbers[listed]))
    task.keep("rows", rows.select(["number", "table", "row", "degree"]))
    rows, tables = rows.filter(rows["is_large"]), np.full(count, -1, np.int32)
    tables[rows["number"]] = rows["table"]
    captioned = (
        of_kind(texts, TextKind.CAPTION).select(["number", "text"]),
        rows.select([0, 1]).rename_columns(["number", "text"]),
    )
    used_kinds, captions = kinds_in(texts), by_entity(pa.concat_tables(captioned), count)
    texts, ids = attach_texts(task, texts), ids.filter(is_entity)
    weights = sum_by(texts["number"].to_numpy(), ranges.text_weights(texts["text"]), count)
    task.keep("entities", pa.table({"id": ids, "caption": captions, "table": tables}))
    task.keep(
        "weights",
        pa.table(
            {
                "weight": weights
                + ranges.text_weights(ids)
                + 2 * pc.binary_length(captions).fill_null(0).to_numpy()
            }
        ),
    )
    task.keep(
        "texts",
        texts.filter(pc.not_equal(texts["kind"], TextKind.KEY)) if TextKind.KEY in used_kinds else texts,
    )
    types = of_kind(texts, TextKind.TYPE)["text"].value_counts()
    return Partition(
        count,
        pc.and_(texts["is_shown"], pc.equal(texts["kind"], TextKind.NAME)).to_numpy().sum().item(),
        given_kinds,
        used_kinds | kinds_in(texts),
        texts["attribute"].unique().to_pylist(),
        Counter(dict(zip(*(column.to_pylist() for column in types.flatten()), strict=True))),
        names,
        collect_spellings(task, texts, spacing),
    )


def _given_names(texts: pa.Table) -> dict[str, str]:
    """A name for labels alone outranks the others."""
    rows = of_kind(texts, TextKind.NAME, TextKind.LABEL_NAME).to_pylist()
    rows.sort(key=lambda row: (-row["kind"], row["rank"], row["text"]), reverse=True)
    return {row["id"]: row["text"] for row in rows}

"""Describes how a graph is laid out: its types, their attributes, and the labels between them."""

from collections import defaultdict
from typing import NamedTuple, get_args

import numpy as np

from gqbe.requests import SchemaRequest
from gqbe.results import AttributeSummary, LabelSummary, SchemaResult, TypeSummary, ValueType
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Int32s, int32s
from gqbe_common.probes.adjacency import Join
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import together
from query_server.resolve.entities import fetch_entities
from query_server.resolve.labels import describe_label
from query_server.resolve.naming import name_nodes
from query_server.schema.census import UNTYPED, Census, Held

MOST_TYPES = 500
MOST_LABELS = 2000
MOST_ATTRIBUTES = 5000
_SAMPLES = 3
_LONGEST_SAMPLE = 60
_SPREAD_ENTITIES = 2048
_VALUE_TYPES: tuple[ValueType, ...] = get_args(ValueType)


class _Type(NamedTuple):
    name: str
    entities: int
    best_known: list[int]


def schema(reader: GraphReader, request: SchemaRequest) -> SchemaResult:
    info = reader.info
    types = _largest_types(reader)
    labels = _commonest(info, range(info.steps_through(Kind.LINK) // 2), MOST_LABELS)
    attributes = _commonest(info, range(*info.kind_starts[Kind.VALUE : Kind.VALUE + 2]), MOST_ATTRIBUTES)
    census = Census(info, {each.name: node for node, each in types.items()}, [*labels, *attributes])
    if untyped := _untyped(reader, census):
        types[UNTYPED] = untyped

    counted = reader.run(together([census.edges(label) for label in labels]))
    joinings = np.concatenate([np.empty((0, 4), np.int64), *counted])
    commonest = joinings[np.argsort(-joinings[:, -1], kind="stable")[:MOST_LABELS]].tolist()
    held, attribute_count = _attributes(reader, census, attributes, types)
    entities = reader.run(name_nodes(node for each in types.values() for node in each.best_known))
    summaries = [
        TypeSummary(
            name,
            count,
            tuple(held[node]),
            tuple(entities[each]._replace(description="") for each in best_known),
        )
        for node, (name, count, best_known) in types.items()
    ]
    return SchemaResult(
        tuple(sorted(summaries, key=lambda each: -each.count)),
        tuple(
            LabelSummary(describe_label(info, label), types[start].name, types[end].name, edges)
            for label, start, end, edges in commonest
        ),
        _notes(info, census, len(joinings), attribute_count),
    )


def _commonest(info: GraphInfo, labels: range, most: int) -> list[int]:
    edges = info.label_edges[labels.start : labels.stop]
    return [labels[each] for each in np.argsort(-edges, kind="stable")[:most].tolist() if edges[each]]


def _type_nodes(info: GraphInfo) -> Int32s:
    return np.arange(*info.value_starts[info.kind_starts[Kind.TYPE : Kind.TYPE + 2]], dtype=np.int32)


def _largest_types(reader: GraphReader) -> dict[int, _Type]:
    nodes = _type_nodes(reader.info)
    if not len(nodes):
        return {}
    steps = np.full(len(nodes), reader.info.steps_of(Kind.TYPE)[1], np.int32)
    counts, members = reader.ask(Join(nodes, steps, _SAMPLES))
    largest = np.argsort(-counts, kind="stable")[:MOST_TYPES]
    return {
        int(nodes[each]): _Type(named.name, int(counts[each]), members.row(each).tolist())
        for each, named in zip(largest.tolist(), fetch_entities(reader, nodes[largest]), strict=True)
    }


def _spread_entities(info: GraphInfo) -> Int32s:
    """All the entities of a small graph, or some from every range of degrees."""
    return int32s(np.linspace(0, info.entity_count - 1, min(info.entity_count, _SPREAD_ENTITIES)).round())


def _untyped(reader: GraphReader, census: Census) -> _Type | None:
    info = reader.info
    count = info.entity_count - sum(int(info.step_keys[step]) for step in info.steps_of(Kind.TYPE)[:1])
    if not count:
        return None
    entities = int32s(np.union1d(range(min(info.entity_count, _SPREAD_ENTITIES)), _spread_entities(info)))
    types, has = reader.run(census.members(entities))
    return _Type("", count, entities[has[:, types == UNTYPED].any(axis=1)][:_SAMPLES].tolist())


def _attributes(
    reader: GraphReader, census: Census, labels: list[int], types: dict[int, _Type]
) -> tuple[dict[int, list[AttributeSummary]], int]:
    """The commonest attributes by type, and how many pairs of a type and an attribute there are."""
    info = reader.info
    counted = reader.run(together([census.attribute(label, _SAMPLES) for label in labels]))
    counted += reader.run(
        together([census.small_type(node, each.entities, _SAMPLES) for node, each in types.items()])
    )
    latest = {(each.type, each.label): each for some in counted for each in some}
    held: list[Held] = sorted(latest.values(), key=lambda each: (-each.entities, each.label))
    values = reader.run(name_nodes(node for each in held[:MOST_ATTRIBUTES] for node in each.values))
    summaries = defaultdict(list)
    for node, label, count, samples in held[:MOST_ATTRIBUTES]:
        summaries[node].append(
            AttributeSummary(
                describe_label(info, label),
                _VALUE_TYPES[info.value_types[label]],
                min(count, types[node].entities),
                tuple(_shortened(values[each].name) for each in samples),
            )
        )
    return summaries, len(held)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SAMPLE else text[: _LONGEST_SAMPLE - 1].rstrip() + "…"


def _notes(info: GraphInfo, census: Census, joinings: int, attributes: int) -> tuple[str, ...]:
    listings = [
        ("largest types", MOST_TYPES, len(_type_nodes(info))),
        ("commonest labels", MOST_LABELS, max(joinings, info.steps_through(Kind.LINK) // 2)),
        ("commonest attributes", MOST_ATTRIBUTES, max(attributes, len(info.steps_of(Kind.VALUE)) // 2)),
    ]
    notes = [f"Only the {most:,} {what} are listed." for what, most, count in listings if count > most]
    if census.estimated:
        notes.append("Some counts of attributes and edges are estimates, and rare ones may be missing.")
    return tuple(notes)

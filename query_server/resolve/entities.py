"""Turns node numbers into the entities that results show."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from gqbe.results import Attribute, Entity
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Int32s
from gqbe_common.probes.adjacency import Join
from gqbe_common.probes.names import ReadFacts, ReadStoredFields, TextsReply, unpack_texts
from gqbe_common.probes.protocol import Probe
from gqbe_common.text.folding import is_type_label
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds

ALL_ATTRIBUTES = "*"
_MOST_CLASSES = 3
"""Where types are entities, as in RDF, an entity shows this many of its own, the best known first."""

_steps_to_classes: dict[str, tuple[int, ...]] = {}
"""By snapshot."""

# Half the cost of calling a named tuple's class.
make_record: Any = tuple.__new__


class Fact(NamedTuple):
    kind: str
    attribute: str
    text: str


def fetch_entities(
    reader: GraphReader, nodes: Int32s, attributes: Sequence[str] = (), *, types: bool = False
) -> list[Entity]:
    return reader.run(entity_rounds(reader.info, nodes, attributes, types=types))


def entity_rounds(
    info: GraphInfo, nodes: Int32s, attributes: Sequence[str] = (), *, types: bool = False
) -> Rounds[list[Entity]]:
    """An entity for each node, in one round.

    It carries the attributes that have these ids or names. With `types` it carries its types, which takes
    another round where those are entities.
    """
    probes: list[Probe[Any]] = [ReadStoredFields(nodes)]
    if attributes:
        probes.append(ReadFacts(nodes, ["value"] * (ALL_ATTRIBUTES in attributes), list(attributes)))
    type_steps = _type_steps(info) if types else ()
    if types:
        probes.append(ReadFacts(nodes, ["type"], []))
        probes += [Join(nodes, np.full(len(nodes), step, np.int32), _MOST_CLASSES) for step in type_steps]
    stored_fields, *replies = yield probes
    carried = _attributes(replies.pop(0)) if attributes else None
    named_types = (yield from _types(info, *replies)) if types else None
    return read_stored_fields(stored_fields.packed.values.tobytes(), carried, named_types)


def _attributes(reply: TextsReply) -> list[tuple[Attribute, ...]]:
    """For each key of `ReadFacts`, its facts as attributes."""
    packed, found = reply.packed.values.tobytes(), []
    for start, end in pairwise(reply.packed.starts.tolist()):
        texts = unpack_texts(packed[start:end])
        pairs = dict.fromkeys(zip(texts[1::3], texts[2::3], strict=True))
        found.append(tuple(map(make_record, repeat(Attribute), pairs)))
    return found


def _types(info: GraphInfo, declared: TextsReply, *classes: Any) -> Rounds[list[tuple[str, ...]]]:
    """Each key's declared types, and the names of the classes that `Join`s found, in one more round."""
    packed = declared.packed.values.tobytes()
    records = [packed[start:end] for start, end in pairwise(declared.packed.starts.tolist())]
    decoded = {record: tuple(unpack_texts(record)[2::3]) for record in set(records)}
    types = list(map(decoded.__getitem__, records))
    for _, (starts, neighbours) in classes:
        names = [entity.name for entity in (yield from entity_rounds(info, neighbours))]
        types = [
            (*own, *names[start:end])
            for own, (start, end) in zip(types, pairwise(starts.tolist()), strict=True)
        ]
    return types


def _type_steps(info: GraphInfo) -> tuple[int, ...]:
    if (steps := _steps_to_classes.get(info.snapshot_id)) is None:
        names = info.label_names[: info.steps_through(Kind.EDGE) // 2]
        steps = tuple(2 * label for label, name in enumerate(names) if is_type_label(name))
        _steps_to_classes[info.snapshot_id] = steps
    return steps


def read_stored_fields(
    stored_fields: bytes, attributes: Iterable[object] | None = None, types: Iterable[object] | None = None
) -> list[Entity]:
    """The entities whose stored fields these are."""
    texts = iter(unpack_texts(stored_fields))
    records = zip(texts, texts, texts, attributes or repeat(()), types or repeat(()), strict=False)
    return list(map(make_record, repeat(Entity), records))


def read_facts(reply: TextsReply, position: int) -> list[Fact]:
    """The facts of one key of `ReadFacts`."""
    texts = iter(unpack_texts(reply.packed.row(position).tobytes()))
    return list(map(make_record, repeat(Fact), zip(texts, texts, texts, strict=True)))


def with_attributes(entity: Entity, facts: Sequence[Fact]) -> Entity:
    """The entity with these facts as its attributes."""
    attributes = dict.fromkeys(Attribute(fact.attribute, fact.text) for fact in facts)
    return entity._replace(attributes=tuple(attributes))

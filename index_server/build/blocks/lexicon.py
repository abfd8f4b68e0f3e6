"""The texts that labels, types and attributes add to the documents of entities."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Int32s, int32s
from gqbe_common.text.tokens import spell_out
from index_server.build.graph.labels import strings
from index_server.build.graph.partitioning import Graph, type_labels


class Lexicon(NamedTuple):
    """The same for all blocks."""

    roles: pa.Array
    """An entity has the names of the labels that lead to it: Warsaw is a "capital"."""
    step_roles: Int32s
    """For each step, its place in `roles`, or -1."""
    type_labels: list[int]
    types: pa.Array
    attribute_ranks: Int32s
    """For each attribute in the order of ids, its place in the order of names."""
    schema_names: pa.Array
    """Of all types and attributes, in order and spelt out. The first is empty."""
    type_names: Int32s
    attribute_names: Int32s
    """For each type and each rank of an attribute, its place in `schema_names`."""
    table_types: Int32s
    """For each of `Graph.tables`, its place in `types`."""

    @classmethod
    def of(cls, graph: Graph) -> "Lexicon":
        labels, label_names, attributes = graph.naming
        types = set(graph.types)
        # A foreign key, whose label is its table's name, a dot and its columns, gives no text.
        told = [
            number
            for number, (kind, id) in enumerate(labels)
            if kind == Kind.EDGE and types.isdisjoint(accumulate(id.split(".")[:-1], "{}.{}".format))
        ]
        step_roles = np.full(2 * len(labels), -1, np.int32)
        step_roles[2 * int32s(told) + 1] = np.arange(len(told))
        # Of a path such as /people/person/nationality, only the end describes the object.
        names = (label_names[number] for number in told)
        roles = [name.rpartition("/")[2] if name.startswith("/") else name for name in names]
        places = {
            name: place for place, name in enumerate(sorted({*types, *(name for name, _ in attributes)}))
        }
        return cls(
            spell_all(roles),
            step_roles,
            sorted({*told} & {*type_labels(graph.naming)}),
            strings(graph.types),
            int32s(sorted(range(len(attributes)), key=lambda rank: attributes[rank][1])),
            spell_all(list(places)),
            int32s([places[name] for name in graph.types]),
            int32s([places[name] for name, _ in attributes]),
            int32s([graph.types.index(name) for name in graph.tables]),
        )


def spell_all(names: list[str]) -> pa.Array:
    return pa.array(map(spell_out, names), pa.large_string())

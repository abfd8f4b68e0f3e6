"""A graph as tables: a type is a table, its attributes are columns, and labels between entities join them.

For a database these are its own tables. For any other graph they are what `schema` shows.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

import numpy as np

from gqbe.results import LabelKind, ValueType
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.origins import Origins
from gqbe_common.probes.adjacency import Join
from query_server.cluster.cache import CACHE
from query_server.cluster.reader import GraphReader
from query_server.resolve.entities import fetch_entities
from query_server.resolve.labels import find_label, unknown_label

NO_LABEL = -1
LONG_TABLE = 150_000

_KINDS: tuple[LabelKind, ...] = get_args(LabelKind)
_VALUE_TYPES: tuple[ValueType, ...] = ("text", "number", "date", "boolean")
_BYTES_OF_A_LABEL = 600


class Column(NamedTuple):
    """An attribute, or a column of a foreign key. The index holds the latter as an edge."""

    id: str
    name: str
    type: ValueType
    label: int
    """Of the values that its entities hold themselves, or `NO_LABEL`."""
    is_single: bool = True
    """No entity has several values."""
    copies: tuple[tuple[int, str], ...] = ()
    """The labels of the foreign keys that it is part of, each with the id of the column that it refers to.

    Empty where it has a label, as it does if some of its values refer to no row.
    """


class Link(NamedTuple):
    """The edges of a label that lead from the entities of one table to those of another."""

    id: str
    name: str
    label: int
    source: str
    target: str
    columns: tuple[tuple[str, str], ...] = ()
    """For a foreign key: the id of each of its columns, and of the column that it refers to."""
    kind: LabelKind = "edge"


@dataclass(slots=True)
class Table:
    name: str
    """That of a type. The entities without a type are under the empty name."""
    size: int
    columns: list[Column] = field(default_factory=list)
    key: list[Column] = field(default_factory=list)
    names: list[Column] = field(default_factory=list)
    """Joined by spaces, they are a row's name. A graph's entities may have names that are no attribute."""


class _Labels(NamedTuple):
    numbers: dict[tuple[str, LabelKind], int]
    origins: Origins
    columns: dict[str, Column]


class Catalog:
    """One request's view of what is known about a snapshot. Each part is read when it is first needed."""

    def __init__(self, reader: GraphReader) -> None:
        self.reader, self.info = reader, reader.info
        self._size = _BYTES_OF_A_LABEL * (1 + len(self.info.label_ids))
        self._labels, self.origins, self._columns = CACHE.recall(
            (self.info.snapshot_id, "labels"), lambda: _read_labels(self.info), lambda _: self._size
        )

    def label(self, text: str, kind: LabelKind = "edge") -> int:
        """By its id or, as people write it, by its name."""
        label = self._labels.get((text, kind))
        return find_label(self.info, text, preferred=Kind(_KINDS.index(kind))) if label is None else label

    def column(self, text: str) -> Column:
        """By its id or, as people write it, by its name."""
        if column := self._columns.get(text):
            return column
        return self._columns[self.info.label_ids[find_label(self.info, text, [Kind.VALUE], Kind.VALUE)]]

    def value_type(self, label: int) -> ValueType:
        return _VALUE_TYPES[self.info.value_types.item(label)]

    def type_node(self, name: str) -> tuple[int, int]:
        """The node of a type, and how many entities have it. An empty table has the node -1."""
        types = CACHE.recall(
            (self.info.snapshot_id, "types"), self._read_types, lambda found: _BYTES_OF_A_LABEL * len(found)
        )
        if name not in types and name not in self.origins.tables:
            raise unknown_label(name, types, "The graph has no table or type")
        return types.get(name, (-1, 0))

    @property
    def tables(self) -> dict[str, Table]:
        return self._layout()[0]

    @property
    def has_long_table(self) -> bool:
        """One that takes too long to list, for a search among many queries."""
        return bool(self.info.columns) and any(each.size >= LONG_TABLE for each in self.tables.values())

    @property
    def links(self) -> list[Link]:
        """A step over a database's link rows is not among them: the two foreign keys are."""
        return self._layout()[1]

    def _layout(self) -> tuple[dict[str, Table], list[Link]]:
        read = self._read_database if self.origins.tables else self._read_graph
        return CACHE.recall((self.info.snapshot_id, "tables"), read, lambda _: self._size)

    def _read_types(self) -> dict[str, tuple[int, int]]:
        info = self.info
        nodes = np.arange(*info.value_starts[info.kind_starts[Kind.TYPE : Kind.TYPE + 2]], dtype=np.int32)
        if not len(nodes):
            return {}
        counts, _ = self.reader.ask(
            Join(nodes, np.full(len(nodes), info.steps_of(Kind.TYPE)[1], np.int32), 0)
        )
        names = [each.name for each in fetch_entities(self.reader, nodes)]
        return dict(zip(names, zip(nodes.tolist(), counts.tolist(), strict=True), strict=True))

    def _read_database(self) -> tuple[dict[str, Table], list[Link]]:
        origins, tables = self.origins, {}
        for name, origin in origins.tables.items():
            own = {
                column.name: column
                for column in self._columns.values()
                if column.id == column_id(name, column.name)
            }
            key, names = (_known(own, each) for each in (origin.key, origin.name_columns))
            columns = _known(own, dict.fromkeys([*origin.columns, *own]))
            tables[name] = Table(name, self.type_node(name)[1], columns, key, names)
        links = [
            Link(
                id,
                self.info.label_names[label],
                label,
                each.table,
                each.parent,
                tuple(
                    (column_id(each.table, own), column_id(each.parent, theirs))
                    for own, theirs in zip(each.columns, each.parent_columns, strict=True)
                ),
            )
            for id, each in origins.references.items()
            if (label := self._labels.get((id, "edge"))) is not None
        ]
        return tables, links

    def _read_graph(self) -> tuple[dict[str, Table], list[Link]]:
        from gqbe.requests import SchemaRequest
        from query_server.schema.summary import schema  # A command pays for each import.

        summary = schema(self.reader, SchemaRequest())
        tables = {}
        for name, size, attributes, _ in summary.types:
            columns = _known(self._columns, [each.label.id for each in attributes])
            names = [each for each in columns if self.info.names_entities[each.label]]
            tables[name] = Table(name, size, columns, [], names[:1])
        links = [
            Link(label.id, label.name, self._labels[label.id, "edge"], source, target)
            for label, source, target, _ in summary.labels
            if label.kind == "edge"
        ]
        return tables, links


def column_id(table: str, name: str) -> str:
    return f"{table}.{name}"


def _known(columns: dict[str, Column], names: Iterable[str]) -> list[Column]:
    return [columns[name] for name in names if name in columns]


def _read_labels(info: GraphInfo) -> _Labels:
    origins = Origins.from_json(info.origins or "{}")
    kinds = np.arange(len(_KINDS)).repeat(np.diff(info.kind_starts)).tolist()
    numbers = {(id, _KINDS[kinds[label]]): label for label, id in enumerate(info.label_ids)}
    is_single = (info.label_edges == info.step_keys[::2]).tolist()
    columns = {
        id: Column(
            id, info.label_names[label], _VALUE_TYPES[info.value_types[label]], label, is_single[label]
        )
        for (id, kind), label in numbers.items()
        if kind == "value"
    }
    for id, origin in origins.columns.items():
        # A column that is empty in every row has no label.
        known = columns.get(id) or Column(id, "", "text", NO_LABEL)
        columns[id] = known._replace(name=origin.name)
    for id, reference in origins.references.items():
        for own, theirs in zip(reference.columns, reference.parent_columns, strict=True):
            own_id = column_id(reference.table, own)
            known = columns.get(own_id) or Column(own_id, own, "text", NO_LABEL)
            label = numbers.get((id, "edge"))
            copies = (
                ()
                if label is None or known.label != NO_LABEL
                else ((label, column_id(reference.parent, theirs)),)
            )
            columns[own_id] = known._replace(copies=known.copies + copies)
    _type_foreign_keys(columns)
    return _Labels(numbers, origins, columns)


def _type_foreign_keys(columns: dict[str, Column]) -> None:
    """Each has the type of the column at the end of its references. Those that end nowhere are dropped.

    Tables may refer to each other. Of such a circle, only the references that lead nearer to values are kept.
    """
    parents = {id: [parent for _, parent in column.copies] for id, column in columns.items() if column.copies}
    depths = dict.fromkeys(columns.keys() - parents.keys(), 0)
    while ready := [id for id, own in parents.items() if id not in depths and depths.keys() & own]:
        for id in ready:
            nearest = min((each for each in parents[id] if each in depths), key=depths.__getitem__)
            columns[id] = columns[id]._replace(type=columns[nearest].type)
            depths[id] = depths[nearest] + 1

    def leads_to(start: str, end: str) -> bool:
        for id in (reached := [start]):
            reached += [each for each in parents.get(id, ()) if each not in reached]
        return end in reached

    for id in parents:
        copies = [
            (label, parent)
            for label, parent in columns[id].copies
            if parent in depths and (depths[parent] < depths[id] or not leads_to(parent, id))
        ]
        columns[id] = columns[id]._replace(copies=tuple(copies))

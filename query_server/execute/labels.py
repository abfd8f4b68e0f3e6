"""Reads the index for the operators. A small label is read whole and kept, and a large one is probed."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Floats, Int32s, Int64s, int32s
from gqbe_common.kernels.hash_table import number_keys
from gqbe_common.probes.adjacency import Join, Scan
from gqbe_common.probes.branches import ReadTables
from gqbe_common.probes.names import ReadStoredFields, unpack_texts
from gqbe_common.probes.values import NODE_BITS, FindTexts, LocateValues, ReadCodes
from gqbe_common.text.folding import fold
from gqbe_common.values import text_code
from query_server.cluster.cache import CACHE
from query_server.cluster.reader import ROW_BYTES
from query_server.resolve.resolve import find_entities
from query_server.schema.catalog import Catalog

NO_NODE = -1
MOST_KEPT_EDGES = 1 << 18
MOST_KEPT_TEXTS = 1 << 15
_MANY_ENTITIES = 1 << 20
"""Among more, an array that finds a step's keys would crowd the cache. So only an eighth as much is kept."""
_STARTS_TO_A_ROW = 4
"""A list to start from takes little room, since only a part of it may be worked on at once."""
_NEIGHBOURS_AT_ONCE = 1 << 22
_DENSE_ENTITIES, _DENSE_SHARE = 1 << 14, 64
"""A step's keys are found by their numbers, unless that would take a long array of mostly gaps."""


class BudgetError(InvalidRequestError):
    """Some of a table's rows would give wrong totals and a wrong order, so none are given."""

    def __init__(self, cause: str, excess: float = 0.0) -> None:
        self.excess = excess
        """How many times the room a step would have taken. 0 if it was time that ran out."""
        super().__init__(
            f"The query is past the budget: {cause}. Add a condition, or use a server with a larger "
            "--budget-rows and --budget-seconds."
        )


class _Edges(NamedTuple):
    """All those of a step. After the last key's list comes one for the nodes that lack the step."""

    keys: Int32s
    starts: Int64s
    counts: Int32s
    neighbours: Int32s
    """With `NO_NODE` at the end."""
    places: Int32s | None
    """For each entity, and then for `NO_NODE`, the position of its list."""

    def find(self, nodes: Int32s) -> Int32s | Int64s:
        if self.places is not None:
            return self.places.take(nodes)
        if len(nodes) > _DENSE_ENTITIES + 4 * len(self.keys):
            distinct, places = number_keys(nodes)
            return self._search(distinct).take(places)
        return self._search(nodes)

    def _search(self, nodes: Int32s) -> Int64s:
        places = self.keys.searchsorted(nodes)
        places[self.keys.take(places, mode="clip") != nodes] = len(self.keys)
        return places


class Labels:
    """Any array of nodes may hold `NO_NODE`, which has no neighbours, no number and no text."""

    def __init__(self, catalog: Catalog, most_rows: int | None = None) -> None:
        self.catalog, self.reader, self.info = catalog, catalog.reader, catalog.info
        self._most_rows, self._text_bytes = most_rows, 0
        self._missing: dict[str, int] = {}
        self.unknown: dict[tuple[str, str], None] = {}
        """The texts and ids that were looked for and not found, each after the name of its attribute."""

    def allow(self, rows: int, width: int = 1) -> None:
        """Before so many rows are made."""
        room = self._most_rows or self.reader.room(4 * width)
        if rows > room:
            raise BudgetError(f"a step of it has {rows:,} rows, and there is room for {room:,}", rows / room)
        if self.reader.out_of_time():
            raise BudgetError("it ran out of time")
        self.reader.charge(4 * width * rows)

    def allow_bytes(self, size: int, is_text: bool = False) -> None:
        """Before so many are made. Texts are kept for as long as the query runs, so they add up."""
        self._text_bytes += size * is_text
        if max(size, self._text_bytes) > (room := self.reader.budget.rows * ROW_BYTES):
            raise BudgetError(f"its cells would take more than {room:,} bytes")
        self.allow(0)
        self.reader.charge(size)

    def members(self, type_name: str) -> Int32s:
        node, size = self.catalog.type_node(type_name)
        self.allow(size // _STARTS_TO_A_ROW)
        if not size:
            return int32s([])

        def read() -> Int32s:
            return self._probe(int32s([node]), self.info.steps_of(Kind.TYPE)[1], 1)[1]

        if size > MOST_KEPT_EDGES:
            return read()
        return CACHE.recall((self.info.snapshot_id, "members", node), read, lambda nodes: nodes.nbytes)

    def keys(self, step: int) -> Int32s:
        """The nodes that have a step."""
        self.allow(self.info.step_keys.item(step) // _STARTS_TO_A_ROW)
        return edges.keys if (edges := self._edges(step)) else self.reader.ask(Scan(step)).keys

    def neighbour(self, nodes: Int32s, step: int) -> Int32s:
        """Each node's first."""
        if edges := self._edges(step):
            return edges.neighbours.take(edges.starts.take(edges.find(nodes)))
        found, known = np.full(len(nodes), NO_NODE, np.int32), np.flatnonzero(nodes >= 0)
        counts, (_, first) = self.reader.ask(Join(nodes[known], np.full(len(known), step, np.int32), 1))
        found[known[counts > 0]] = first
        return found

    def neighbours(self, nodes: Int32s, step: int, width: int = 1) -> tuple[Int32s, Int32s]:
        """How many each node has, and all of them, one node's after the other's."""
        if not (edges := self._edges(step)):
            return self._probe(nodes, step, width)
        places = edges.find(nodes)
        counts = edges.counts.take(places)
        return counts, edges.neighbours.take(self.runs(edges.starts.take(places), counts, width))

    def runs(self, starts: Int64s, counts: Int32s | Int64s, width: int) -> Int64s:
        """For each start, so many positions from there."""
        ends = counts.cumsum()
        size = ends.item(-1) if len(ends) else 0
        self.allow(size, width)
        positions: Int64s = (starts + counts - ends).repeat(counts)
        positions += np.arange(size)
        return positions

    def numbers(self, nodes: Int32s, label: int) -> Floats:
        """The codes of a label's values, and NaN for its texts."""
        first, end = self.info.value_starts.item(label), self.info.typed_ends.item(label)
        if end - first <= MOST_KEPT_EDGES:
            return self._codes(label).take(nodes - (first - 1), mode="clip")
        numbers, typed = np.full(len(nodes), np.nan), np.flatnonzero((nodes >= 0) & (nodes < end))
        numbers[typed] = self.reader.ask(ReadCodes(nodes[typed])).codes
        return numbers

    def texts(self, nodes: Int32s, label: int) -> tuple[Int32s, list[str]]:
        """Some texts, and each value's place among them, or -1."""
        if (kept := self.all_texts(label)) is None or len(kept) > 4 * len(nodes) + 64:
            distinct, places = distinct_nodes(nodes)
            if kept is None:
                return places, self.stored_fields(distinct)[1::3]
            return places, [kept[each] for each in (distinct - self.info.value_starts[label]).tolist()]
        return np.maximum(nodes - self.info.value_starts[label], -1), kept

    def all_texts(self, label: int) -> list[str] | None:
        """Those of a label's values, in order, unless they are too many to keep."""
        first, end = self.info.value_starts.item(label), self.info.value_starts.item(label + 1)
        if end - first > MOST_KEPT_TEXTS:
            return None
        return CACHE.recall(
            (self.info.snapshot_id, "texts", label),
            lambda: self.stored_fields(np.arange(first, end, dtype=np.int32))[1::3],
            lambda texts: sum(map(len, texts)) + 60 * len(texts),
        )

    def stored_fields(self, nodes: Int32s) -> list[str]:
        """An id, a name and a description for each."""
        return unpack_texts(self.packed_fields(nodes))

    def packed_fields(self, nodes: Int32s) -> bytes:
        return self.reader.ask(ReadStoredFields(nodes)).packed.values.tobytes() if len(nodes) else b""

    def locate(self, label: int, codes: list[float]) -> list[int]:
        """For each code, the label's first typed value that is not below it, or else their end."""
        first, end = self.info.value_starts.item(label), self.info.typed_ends.item(label)
        if end - first <= MOST_KEPT_EDGES:
            located: list[int] = (self._codes(label)[1:-1].searchsorted(codes) + first).tolist()
        else:
            probe = LocateValues(np.full(len(codes), label, np.int32), np.array(codes, np.float64))
            located = self.reader.ask(probe).keys.tolist()
        return located

    def find_texts(self, label: int, texts: list[str]) -> list[int]:
        """The label's untyped values that are spelt exactly so."""
        first = self.info.value_starts.item(label)
        if (kept := self.all_texts(label)) is not None:
            places = [bisect_left(kept, text, self.info.typed_ends.item(label) - first) for text in texts]
            pairs = zip(places, texts, strict=True)
            known = {text: first + place for place, text in pairs if kept[place : place + 1] == [text]}
        else:
            (matches,) = self.reader.ask(FindTexts(np.array([text_code(fold(text)) for text in texts])))
            nodes = int32s(matches & (1 << NODE_BITS) - 1)
            nodes = nodes[self.info.labels_of(nodes) == label]
            known = dict(zip(self.stored_fields(nodes)[1::3], nodes.tolist(), strict=True))
        self.unknown |= {(self.info.label_names[label], text): None for text in texts if text not in known}
        return [known[text] for text in texts if text in known]

    def find_entities(self, ids: list[str]) -> list[int]:
        """Each entity that this snapshot lacks gets a number of its own, which no node has."""
        found = self.reader.run(find_entities(self.info, ids))
        firsts = int32s([nodes[0] if nodes else 0 for nodes in found])
        known = dict(zip(self.stored_fields(firsts)[::3], firsts.tolist(), strict=True))
        for id in (id for id in ids if id not in known):
            self.unknown["", id] = None
            known[id] = self._missing.setdefault(id, self.info.node_count + len(self._missing))
        return [known[id] for id in ids]

    def _codes(self, label: int) -> Floats:
        """Those of the typed values, between two NaNs."""

        def read() -> Floats:
            nodes = np.arange(self.info.value_starts[label], self.info.typed_ends[label], dtype=np.int32)
            return np.concatenate(([np.nan], self.reader.ask(ReadCodes(nodes)).codes, [np.nan]))

        return CACHE.recall((self.info.snapshot_id, "codes", label), read, lambda codes: codes.nbytes)

    def _edges(self, step: int) -> _Edges | None:
        most = MOST_KEPT_EDGES // (8 if self.info.entity_count > _MANY_ENTITIES else 1)
        if not 0 < self.info.label_edges.item(step >> 1) <= most:
            return None
        return CACHE.recall(
            (self.info.snapshot_id, step),
            lambda: self._read_edges(step),
            lambda edges: sum(each.nbytes for each in edges if each is not None),
        )

    def _read_edges(self, step: int) -> _Edges:
        (_, keys), (starts, neighbours) = self.reader.ask(ReadTables(int32s([step])))
        places, count = None, self.info.entity_count
        if not self.info.leads_to_value(step ^ 1) and count <= _DENSE_ENTITIES + _DENSE_SHARE * len(keys):
            places = np.full(count + 1, len(keys), np.int32)
            places[keys] = np.arange(len(keys))
        counts = int32s(np.diff(starts, append=starts[-1]))
        return _Edges(keys, starts, counts, np.append(neighbours, np.int32(NO_NODE)), places)

    def _probe(self, nodes: Int32s, step: int, width: int) -> tuple[Int32s, Int32s]:
        """The counts come first, so that no reply is larger than there is room for."""
        counts, known = np.zeros(len(nodes), np.int32), np.flatnonzero(nodes >= 0)
        keys, steps = nodes[known], np.full(len(known), step, np.int32)
        counts[known], (_, first) = self.reader.ask(Join(keys, steps, 1))
        ends = counts[known].cumsum()
        if not len(ends) or ends[-1] == len(first):
            return counts, first
        self.allow(ends.item(-1), width)
        cuts = ends.searchsorted(np.arange(_NEIGHBOURS_AT_ONCE, ends[-1], _NEIGHBOURS_AT_ONCE))
        parts = [part for part in np.split(keys, cuts) if len(part)]
        lists = [self.reader.ask(Join(part, steps[: len(part)])).neighbours.values for part in parts]
        return counts, np.concatenate(lists)


def distinct_nodes(nodes: Int32s) -> tuple[Int32s, Int32s]:
    """In the order in which they first occur, and each node's place among them, or -1."""
    distinct, places = number_keys(np.concatenate((_ONLY_NO_NODE, nodes)))
    return distinct[1:], places[1:] - 1


_ONLY_NO_NODE = int32s([NO_NODE])

"""Packs a frame's rows as results hold them."""

import numpy as np

from gqbe.packing import END, pack_texts
from gqbe.results import ColumnBlock, RowBlock
from gqbe_common.kernels.arrays import Floats, Int32s
from gqbe_common.kernels.hash_table import number_keys
from query_server.execute.frames import Frame
from query_server.execute.labels import Labels, distinct_nodes
from query_server.execute.ordering import order_of
from query_server.execute.vectors import ENTITY, Picks, Spelt, Stored, Vector, first_rows, group_numbers


def in_order_of_cells(frame: Frame) -> Frame:
    """Values rise, better-known entities come first, and empty cells last."""
    if frame.size < 2:
        return frame
    columns = [
        each.entities if isinstance(each, Spelt) and each.entities is not None else each
        for each in frame.columns.values()
    ]
    keys = [each.ranks().astype(np.int32, copy=False) for each in columns]
    return frame.take(order_of(keys))


def pack_rows(frame: Frame, scores: Floats | None = None) -> RowBlock:
    columns = tuple(map(_pack_column, frame.columns.values()))
    return RowBlock(frame.size, columns, b"" if scores is None else _doubles(scores))


def _pack_column(cells: Vector) -> ColumnBlock:
    if isinstance(cells, Stored) and cells.label == ENTITY:
        nodes, places = distinct_nodes(cells.nodes)
        fields = cells.labels.packed_fields(nodes)
        return ColumnBlock("entity", _names_in(fields), b"", fields, _integers(places, len(nodes)))
    if isinstance(cells, Stored) and cells.owners is not None:
        return _pack_with_entities(cells, cells.labels, cells.owners)
    if isinstance(cells, Stored):
        return _pack_values(cells, *distinct_nodes(cells.nodes))
    if isinstance(cells, Spelt) and cells.entities is not None:
        return _pack_with_entities(cells, cells.entities.labels, cells.entities.nodes)
    spelt = cells.spelt()
    used, places = number_keys(np.concatenate(([-1], spelt.places)))
    return _block(spelt, used[1:], places[1:] - 1)


def _pack_with_entities(cells: Stored | Spelt, labels: Labels, entities: Int32s) -> ColumnBlock:
    """A name, an id or a description carries its entity, so namesakes are different cells."""
    known = np.flatnonzero(~cells.are_empty())
    texts = cells.nodes if isinstance(cells, Stored) else cells.places
    groups, count = group_numbers([texts[known], entities[known]], len(known))
    firsts, places = known[first_rows(groups, count)], np.full(len(cells), -1)
    places[known] = groups
    block = (
        _pack_values(cells, cells.nodes[firsts], places)
        if isinstance(cells, Stored)
        else _block(cells, cells.places[firsts], places)
    )
    return block._replace(entities=labels.packed_fields(entities[firsts]))


def _pack_values(cells: Stored, nodes: Int32s, places: Picks) -> ColumnBlock:
    """The texts of a large label are passed on as the shards sent them, and never decoded."""
    labels, label = cells.labels, cells.label
    if (kept := labels.all_texts(label)) is None:
        texts = _names_in(labels.packed_fields(nodes))
    else:
        texts = pack_texts([kept[each] for each in (nodes - labels.info.value_starts[label]).tolist()])
    numbers = b"" if cells.type == "text" else _doubles(labels.numbers(nodes, label))
    return ColumnBlock(cells.type, texts, numbers, b"", _integers(places, len(nodes)))


def _names_in(fields: bytes) -> bytes:
    """The second of every three packed texts."""
    packed = np.frombuffer(fields, np.uint8)
    lengths = np.diff(np.flatnonzero(packed == END), prepend=-1)
    names: bytes = packed[(np.arange(len(lengths)) % 3 == 1).repeat(lengths)].tobytes()
    return names


def _block(spelt: Spelt, used: Picks, places: Picks) -> ColumnBlock:
    texts = pack_texts([spelt.texts[each] for each in used.tolist()])
    numbers = b"" if spelt.codes is None else _doubles(spelt.codes.take(used))
    return ColumnBlock(spelt.type, texts, numbers, b"", _integers(places, len(used)))


def _doubles(numbers: Floats) -> bytes:
    return numbers.astype("<f8", copy=False).tobytes()


def _integers(places: Picks, count: int) -> bytes:
    """Cells are listed as they first occur, so where all differ each row has the next."""
    return b"" if count == len(places) else places.astype("<i4", copy=False).tobytes()

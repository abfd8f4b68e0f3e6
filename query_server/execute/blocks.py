"""Packs a frame's rows as results hold them."""

import numpy as np

from gqbe.packing import pack_texts
from gqbe.results import ColumnBlock, RowBlock
from gqbe_common.kernels.arrays import Floats
from gqbe_common.kernels.hash_table import number_keys
from query_server.execute.frames import Frame
from query_server.execute.labels import distinct_nodes
from query_server.execute.rows import order_of
from query_server.execute.vectors import ENTITY, Picks, Spelt, Stored, Vector, first_rows, group_numbers


def in_order_of_cells(frame: Frame) -> Frame:
    """Values rise, better-known entities come first, and empty cells last."""
    if frame.size < 2:
        return frame
    keys = [each.ranks().astype(np.int32, copy=False) for each in frame.columns.values()]
    return frame.take(order_of(keys))


def pack_rows(frame: Frame) -> RowBlock:
    return RowBlock(frame.size, tuple(map(_pack_column, frame.columns.values())))


def _pack_column(cells: Vector) -> ColumnBlock:
    if isinstance(cells, Stored) and cells.label == ENTITY:
        nodes, places = distinct_nodes(cells.nodes)
        fields = cells.labels.packed_fields(nodes)
        names = b"\xff".join([*fields.split(b"\xff")[1::3], b""])
        return ColumnBlock("entity", names, b"", fields, _integers(places, len(nodes)))
    if isinstance(cells, Stored) and cells.owners is not None:
        return _pack_names(cells, cells.owners)
    spelt = cells.spelt()
    used, places = number_keys(np.concatenate(([-1], spelt.places)))
    return _block(spelt, used[1:], places[1:] - 1)


def _pack_names(names: Stored, owners: Picks) -> ColumnBlock:
    """A name carries its entity, so namesakes are different cells."""
    known = np.flatnonzero(names.nodes >= 0)
    groups, count = group_numbers([names.nodes[known], owners[known]], len(known))
    distinct, places = names.take(known[first_rows(groups, count)]), np.full(len(names), -1)
    places[known], spelt = groups, distinct.spelt()
    assert distinct.owners is not None
    return _block(spelt, spelt.places, places)._replace(entities=names.labels.packed_fields(distinct.owners))


def _block(spelt: Spelt, used: Picks, places: Picks) -> ColumnBlock:
    texts = pack_texts([spelt.texts[each] for each in used.tolist()])
    numbers = b"" if spelt.codes is None else _doubles(spelt.codes.take(used))
    return ColumnBlock(spelt.type, texts, numbers, b"", _integers(places, len(used)))


def _doubles(numbers: Floats) -> bytes:
    return numbers.astype("<f8", copy=False).tobytes()


def _integers(places: Picks, count: int) -> bytes:
    """Cells are listed as they first occur, so where all differ each row has the next."""
    return b"" if count == len(places) else places.astype("<i4", copy=False).tobytes()

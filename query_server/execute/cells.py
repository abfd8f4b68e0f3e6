"""Turns the nodes and totals of rows into the cells that results show."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gqbe.packing import END
from gqbe.results import Cell, ColumnBlock, Entity, RowBlock, TableRow, ValueType
from gqbe_common import values
from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Bytes, Flags, Floats, Int32s, take_lists
from gqbe_common.kernels.hash_table import group_rows
from gqbe_common.probes.names import ReadStoredFields
from gqbe_common.probes.protocol import Probe
from gqbe_common.probes.values import ReadCodes
from query_server.cluster.rounds import Rounds, together
from query_server.execute.rows import Rows
from query_server.query.core import ENTITY
from query_server.query.model import UNBOUND, Query

_FIELDS = Entity._fields[:3]
"""The stored fields of a node."""
_TYPE_NAMES: dict[int, ValueType] = {
    values.ValueType.TEXT: "text",
    values.ValueType.NUMBER: "number",
    values.ValueType.DATE: "date",
    values.ValueType.BOOLEAN: "boolean",
}


def value_type_name(info: GraphInfo, label: int) -> ValueType:
    return "entity" if label == ENTITY else _TYPE_NAMES[int(info.value_types[label])]


def column_type(info: GraphInfo, query: Query, position: int) -> ValueType:
    variable, shows = query.columns[position]
    is_computed = shows in ("count", "distinct_count", "sum", "mean")
    return "number" if is_computed else value_type_name(info, query.core.labels[variable])


def read_block(info: GraphInfo, query: Query, rows: Rows) -> Rounds[RowBlock]:
    columns = yield from together(
        [_pack_column(info, query, rows, each) for each in range(len(query.columns))]
    )
    return RowBlock(len(rows.matches), tuple(columns), b"" if rows.scores is None else _doubles(rows.scores))


def read_rows(info: GraphInfo, query: Query, rows: Rows) -> Rounds[list[TableRow]]:
    return list((yield from read_block(info, query, rows)).rows())


def read_column(info: GraphInfo, query: Query, rows: Rows, position: int) -> Rounds[list[Cell]]:
    return list((yield from _pack_column(info, query, rows, position)).cells())


def _pack_column(info: GraphInfo, query: Query, rows: Rows, position: int) -> Rounds[ColumnBlock]:
    variable, shows = column = query.columns[position]
    if position in rows.totals:
        return _pack_totals(rows.totals[position], shows)
    label = query.core.labels[variable]
    is_name = label != ENTITY and info.names_entities[label] and shows == "name"
    shown = position if column.is_total else variable
    keys = rows.matches.take([shown, query.core.owner(variable)] if is_name else [shown], axis=1)
    firsts, places = group_rows(keys, keys.shape[1])
    nodes = keys[:, 0].take(firsts)
    if UNBOUND in nodes:
        known = nodes != UNBOUND
        firsts, nodes, places = firsts[known], nodes[known], _without_empty(places, known)
    is_typed = label != ENTITY and info.value_types[label] != values.ValueType.TEXT

    probes: list[Probe[Any]] = [ReadStoredFields(nodes)]
    probes += [ReadStoredFields(keys[:, 1].take(firsts))] if is_name else []
    probes += [ReadCodes(nodes)] if is_typed else []
    replies = yield probes
    stored = replies[0].packed.values
    codes = np.where(nodes < info.typed_ends[label], replies.pop().codes, np.nan) if is_typed else None
    return ColumnBlock(
        value_type_name(info, label),
        _one_field(stored, shows if label == ENTITY else "name"),
        b"" if codes is None else _doubles(codes),
        replies[-1].packed.values.tobytes() if is_name or label == ENTITY else b"",
        b"" if len(nodes) == len(places) else _integers(places),
    )


def _pack_totals(totals: Floats, shows: str) -> ColumnBlock:
    distinct, places = np.unique(totals, return_inverse=True)
    known = ~np.isnan(distinct)
    # Fifteen digits hide what adding floats adds. A mean has as many digits as it has anyway.
    totals = distinct[known]
    form = b"%r\xff" if shows == "mean" else b"%.15g\xff"
    texts = (form * len(totals) % tuple(totals.tolist())).replace(b".0\xff", b"\xff")
    numbers = np.fromiter(map(float, texts.split(b"\xff")[:-1]), np.float64, len(totals))
    return ColumnBlock("number", texts, _doubles(numbers), b"", _integers(_without_empty(places, known)))


def _without_empty(places: NDArray[np.integer], known: Flags) -> Int32s:
    """The places among the known cells alone, and -1 for the others."""
    return np.where(known, known.cumsum(dtype=np.int32) - 1, -1).take(places)


def _one_field(stored_fields: Bytes, field: str) -> bytes:
    starts = np.concatenate(([0], (stored_fields == END).nonzero()[0] + 1))
    picks = np.arange(_FIELDS.index(field), len(starts) - 1, len(_FIELDS))
    return take_lists(starts, stored_fields, picks)[1].tobytes()


def _doubles(numbers: Floats) -> bytes:
    return numbers.astype("<f8", copy=False).tobytes()


def _integers(numbers: Int32s) -> bytes:
    return numbers.astype("<i4", copy=False).tobytes()

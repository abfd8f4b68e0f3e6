"""Between matches and the executor's frames."""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

from gqbe.results import Cell, TableRow
from gqbe_common.kernels.arrays import Int32s
from gqbe_common.probes.values import ReadCodes
from query_server.cluster.rounds import Rounds, ask, together
from query_server.execute.blocks import pack_rows
from query_server.execute.evaluate import evaluate
from query_server.execute.frames import Frame
from query_server.execute.labels import Labels
from query_server.execute.match.rows import Rows
from query_server.execute.vectors import Numbers, Stored, Vector
from query_server.query.core import ENTITY
from query_server.query.model import UNBOUND, Query
from query_server.query.relations import Relations
from query_server.resolve.naming import name_nodes
from query_server.schema.catalog import Catalog

_FIELDS = {"id": 0, "description": 2}


def all_matches(catalog: Catalog, query: Query) -> Int32s:
    """Those that meet the required conditions, before any total is taken."""
    frame = evaluate(catalog, Relations(catalog, query).matches())
    matches = np.full((frame.size, query.core.width), UNBOUND, np.int32)
    for variable, cells in zip(query.core.variables, frame.columns.values(), strict=True):
        if isinstance(cells, Stored):
            matches[:, variable] = cells.nodes
    return matches


def column_of(catalog: Catalog, query: Query, rows: Rows, position: int) -> Vector:
    if position in rows.totals:
        return Numbers("number", rows.totals[position])
    variable, _ = column = query.columns[position]
    label, labels = query.core.labels[variable], Labels(catalog)
    nodes = rows.matches[:, position if column.is_total else variable].copy()
    if label == ENTITY:
        return Stored("entity", nodes, ENTITY, labels)
    is_name = catalog.info.names_entities[label] and not column.is_total
    owners = rows.matches[:, query.core.owner(variable)].copy() if is_name else None
    return Stored(catalog.value_type(label), nodes, label, labels, owners)


def read_column(catalog: Catalog, query: Query, rows: Rows, position: int) -> Rounds[list[Cell]]:
    """It takes one round, which other columns can share."""
    cells = column_of(catalog, query, rows, position)
    if not isinstance(cells, Stored):
        return list(pack_rows(Frame(len(cells), {"": cells})).columns[0].cells())
    nodes, owners = cells.nodes.tolist(), [] if cells.owners is None else cells.owners.tolist()
    names, (codes,) = yield from together([name_nodes(nodes + owners), ask(ReadCodes(cells.nodes.clip(0)))])
    if cells.label == ENTITY:
        field = query.columns[position].shows
        return [Cell(getattr(names[node], field), False, names[node], (), "entity") for node in nodes]
    end = 0 if cells.type == "text" else catalog.info.typed_ends[cells.label]
    return [
        Cell(names[node].name, False, names.get(owner), (), cells.type, code if node < end else None)
        if node != UNBOUND
        else Cell("", type=cells.type)
        for node, owner, code in zip(nodes, owners or [UNBOUND] * len(nodes), codes.tolist(), strict=True)
    ]


def frame_of(catalog: Catalog, query: Query, rows: Rows, titles: Sequence[str]) -> Frame:
    columns = {title: column_of(catalog, query, rows, position) for position, title in enumerate(titles)}
    for title, (_, shows) in zip(titles, query.columns, strict=True):
        if shows in _FIELDS and isinstance(entities := columns[title], Stored):
            columns[title] = entities.field(_FIELDS[shows])
    return Frame(len(rows.matches), columns)


def read_row(catalog: Catalog, query: Query, rows: Rows, row: int) -> TableRow:
    frame = frame_of(catalog, query, rows.take(slice(row, row + 1)), ascii_uppercase[: len(query.columns)])
    return next(iter(pack_rows(frame).rows()))

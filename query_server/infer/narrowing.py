"""Narrows down the readings of a column whose cells, such as small numbers, are values of many attributes.

Walking out from every such value would read much of the graph. So the first readings to try are those held
by the entities of the least doubtful column, or by their neighbours.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Flags, int32s
from gqbe_common.probes.adjacency import SemiJoin
from query_server.cluster.reader import GraphReader
from query_server.infer.readings import Cell
from query_server.infer.walks import CELL, END, Cells, Walks
from query_server.query.core import ENTITY

_MANY_READINGS = 16
_FEW_READINGS = 4


def can_narrow(labels: Sequence[Sequence[int]]) -> bool:
    """`labels` are the readings of each column."""
    return any(len(own) > _MANY_READINGS for own in labels) and any(
        0 < len(own) <= _FEW_READINGS for own in labels
    )


def near_readings(
    reader: GraphReader, rows: Sequence[Sequence[Cell]], labels: Sequence[list[int]], least: int, steps: Flags
) -> list[list[int]]:
    """For each column, the readings that are left. One must be near in at least `least` rows."""
    info = reader.info
    anchor = min((column for column, own in enumerate(labels) if own), key=lambda column: len(labels[column]))
    meanings = [
        [(label, node) for label in labels[anchor] for node in row[anchor].nodes(label)] for row in rows
    ]
    walks = Walks(reader, Cells.of_meanings(meanings, 1), steps)
    walks.take_first_steps(info.steps_through(Kind.LINK))

    crowded = [column for column, own in enumerate(labels) if len(own) > _MANY_READINGS]
    values = {
        (example, column, label): row[column].nodes(label)
        for example, row in enumerate(rows)
        for column in crowded
        for label in labels[column]
        if label != ENTITY
    }
    targets = int32s(sorted({node for nodes in values.values() for node in nodes}))
    _, (starts, met) = reader.ask(
        SemiJoin(walks.rows[:, END].copy(), targets, info.steps_through(Kind.VALUE))
    )
    held = set(zip(walks.rows[:, CELL].repeat(np.diff(starts)).tolist(), met.tolist(), strict=True))
    support = Counter(
        (column, label)
        for (example, column, label), nodes in values.items()
        if any((example, node) in held for node in nodes)
    )
    return [
        [
            label
            for label in own
            if column not in crowded or label == ENTITY or support[column, label] >= least
        ]
        for column, own in enumerate(labels)
    ]

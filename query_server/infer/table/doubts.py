"""Whether the examples suggest a table that this search does not have. `infer.report` then looks further."""

import math
import re

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.values import ValueType
from query_server.infer.table.candidates import Candidates
from query_server.infer.table.given import Given
from query_server.infer.table.hypotheses import Hypotheses

_LOG_FAR_FETCHED = -9.0
_LOG_COINCIDENCE = math.log(40)
_FEW_ROWS = 10
_MONTH = re.compile(r"\d{4}[-/]\d\d?|\d\d?[-/]\d{4}|[A-Za-z]{3,9}[- ]\d{4}")


def is_doubtful(info: GraphInfo, tables: Hypotheses, table: int, given: Given) -> bool:
    """The table lacks an example or is far-fetched; or the examples are months, or the best of their kind."""
    holds = tables.holds_given[table]
    if not holds[: given.positives].all():
        return True
    if any(_MONTH.fullmatch(cell.text.strip()) for cell in given.rows[0]):
        return True
    has_numbers = any(cell.spans for cell in given.rows[0])
    return (has_numbers and tables.log_prior < _LOG_FAR_FETCHED) or _stand_out(info, tables.candidates, given)


def _stand_out(info: GraphInfo, found: Candidates, given: Given) -> bool:
    """In a column of numbers or dates: among all rows, or among those that agree in another column."""
    query, rows = found.query, found.rows
    examples = np.array([each[0] for each in found.given[: given.examples]])
    # Values are numbered in order, so their nodes will do.
    columns = [
        rows.totals.get(position, rows.matches[:, position if column.is_total else column.variable])
        for position, column in enumerate(query.columns)
    ]
    for column, cells in zip(query.columns, columns, strict=True):
        label = query.core.labels[column.variable]
        if not (
            column.is_total or (label >= 0 and info.value_types[label] in (ValueType.NUMBER, ValueType.DATE))
        ):
            continue
        own = cells[examples, None]
        for are_ahead in (cells > own, cells < own):
            place = 1 + int(are_ahead.sum(axis=1).max())
            if place <= _FEW_ROWS and len(examples) * math.log(len(cells) / _FEW_ROWS) > _LOG_COINCIDENCE:
                return True
            for keys in (each for each in columns if each is not cells):
                are_peers = keys == keys[examples, None]
                if (
                    not (are_ahead & are_peers).any()
                    and np.log(are_peers.sum(axis=1)).sum() > _LOG_COINCIDENCE
                ):
                    return True
    return False

"""The rows that a fill learns from, and how well a rule explains them."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from gqbe.results import Row
from gqbe_common.graph import GraphInfo
from gqbe_common.text.folding import fold
from query_server.infer.readings import Cell, Readings
from query_server.language.english import singular, words
from query_server.query.core import ENTITY

_MOST_EXAMPLES = 24
"""More add time and no certainty."""
_MOST_CELLS = 96
_FEW_EXAMPLES = 4
_LOG_ODD_EXAMPLE = math.log(1e-4)


class Evidence(NamedTuple):
    fitting: frozenset[int]
    odd: frozenset[int]
    """The examples that have both of a rule's cells, and do not follow it."""
    log_odds: float
    choices: float
    """How many cells the rule gives for a row, on average."""


class Headers:
    """Tells a row of column titles by its cells, which are all names of labels or types."""

    def __init__(self, info: GraphInfo) -> None:
        self._titles = {_as_title(name) for name in {*info.label_names, *info.step_types}}

    def __contains__(self, row: Row) -> bool:
        cells = [cell for cell in row if cell.strip()]
        return len(cells) > 1 and all(_as_title(cell) in self._titles for cell in cells)


def choose_examples(rows: Sequence[Row]) -> list[Row]:
    """Rows from all over the table, whose first ones may be alike by its order. Each column gets a few."""
    distinct = list(dict.fromkeys(rows))
    most = min(_MOST_EXAMPLES, max(_FEW_EXAMPLES + 2, _MOST_CELLS // len(rows[0])))
    chosen = dict.fromkeys(distinct[:: -(-len(distinct) // most)])
    for column in range(len(rows[0])):
        lacking = _FEW_EXAMPLES - sum(bool(row[column].strip()) for row in chosen)
        others = (row for row in distinct if row[column].strip() and row not in chosen)
        chosen |= dict.fromkeys(islice(others, max(0, lacking)))
    return list(chosen)


class Examples:
    """The first row may be a header or a title, so it counts for what it fits and never against it."""

    def __init__(self, readings: Readings) -> None:
        columns = [_with_common_readings(column) for column in zip(*readings.rows, strict=True)]
        self.rows = list(map(list, zip(*columns, strict=True)))
        self.entities = readings.entities
        self.as_read = readings.rows
        """With the readings that only a few cells of a column have."""

    def having(self, column: int) -> set[int]:
        return {number for number, row in enumerate(self.rows) if row[column].text.strip()}

    def known(self, column: int) -> set[int]:
        """The examples whose cell the graph knows."""
        return {number for number, row in enumerate(self.rows) if row[column].fits or row[column].values}

    def weigh(
        self,
        target: int,
        telling: Collection[int],
        fitting: Collection[int],
        log_prior: float,
        choices: float,
    ) -> Evidence | None:
        """For a rule that fits some of the `telling` examples, and leaves so many choices for a cell.

        None unless it fits most. The odds are those of a mean example, so that gaps do not change them.
        """
        odd = frozenset(telling).difference(fitting)
        if len(fitting) <= len(odd - {0}):
            return None
        mean = (len(odd) * _LOG_ODD_EXAMPLE - len(fitting) * math.log(choices)) / (len(odd) + len(fitting))
        log_odds = log_prior + mean * min(_FEW_EXAMPLES, len(self.having(target)))
        return Evidence(frozenset(fitting), odd, log_odds, choices)


def _with_common_readings(column: Sequence[Cell]) -> list[Cell]:
    """The cells without the readings that fewer than half of them have."""
    counts = Counter(label for cell in column for label in (*[ENTITY] * bool(cell.fits), *cell.values))
    least = sum(bool(cell.text.strip()) for cell in column[1:]) / 2
    return [
        cell._replace(
            fits=cell.fits if counts[ENTITY] >= least else {},
            values={label: found for label, found in cell.values.items() if counts[label] >= least},
        )
        for cell in column
    ]


@lru_cache(1 << 14)
def _as_title(text: str) -> str:
    return singular(fold(words(text.strip())))

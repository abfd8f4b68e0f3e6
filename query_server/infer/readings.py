"""What the cells of some rows may mean. A column is read as a whole: as entities, or as one attribute."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from gqbe.results import Row
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Int32s, int32s
from gqbe_common.probes.names import BY_ID
from gqbe_common.probes.seeds import NamedNeighbourhoodReply
from gqbe_common.values import ValueType
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.query.core import ENTITY
from query_server.resolve.literals import Span, read_spans
from query_server.resolve.matching import Fits
from query_server.resolve.naming import Names, name_nodes
from query_server.resolve.resolve import find_namesakes
from query_server.resolve.values import Found, find_values

_LOG_ROUNDED, _LOG_RESPELT = -0.2, -1.5
_MOST_ROUNDED = 64
"""More numbers than this that round to a cell make it no evidence for any of them."""


class Cell(NamedTuple):
    text: str
    fits: Fits
    """The entities that it may name."""
    values: dict[int, Found]
    spans: list[Span]
    """What it means as a number."""
    respelt: frozenset[int] = frozenset()
    """The labels whose value differs from the text in letter case or accents, where that may decide."""

    def log_fidelity(self, label: int) -> float:
        """That a person who meant a value of the label would have typed this."""
        if label in self.values and not self.values[label].exact:
            return _LOG_ROUNDED if "." in self.text else _LOG_RESPELT
        return _LOG_RESPELT * (label in self.respelt)

    def nodes(self, label: int) -> Sequence[int]:
        """What it means as an entity, or as a value of a label: exactly or, failing that, when rounded."""
        if label == ENTITY:
            return list(self.fits)
        exact, rounded = self.values.get(label) or Found([])
        if len(exact) == len(rounded) or len(rounded) > _MOST_ROUNDED or (exact and "." not in self.text):
            return exact
        return [*exact, *(node for node in rounded if node not in exact)]

    @property
    def is_id(self) -> bool:
        return BY_ID in self.fits.values()


class Readings(NamedTuple):
    rows: list[list[Cell]]
    entities: Names
    """Those that came with the names, which are most."""
    named: NamedNeighbourhoodReply | None = None

    def labels(self, column: int, rows: int, least: int) -> list[int]:
        """The ways to read a column that fit at least so many of its first cells. `ENTITY` is one."""
        counts: dict[int, int] = {}
        for row in self.rows[:rows]:
            cell = row[column]
            for label in (*[ENTITY] * bool(cell.fits), *cell.values):
                counts[label] = counts.get(label, 0) + (label == ENTITY or bool(cell.nodes(label)))
        return [label for label, count in counts.items() if count >= least]


def read_cells(
    reader: GraphReader,
    rows: Sequence[Row],
    ignored_labels: Collection[int],
    as_values: bool = True,
    neighbours: int = 0,
) -> Rounds[Readings]:
    """Takes one round, unless a name fits very many entities. `neighbours` is as in `find_namesakes`."""
    info, texts = reader.info, [text for row in rows for text in row]
    labels = _attributes(info, ignored_labels) if as_values else int32s([])
    values: list[dict[int, Found]] = [{}] * len(texts)
    if len(labels):
        (fits, entities, named), values = yield from together(
            [find_namesakes(info, texts, neighbours), find_values(info, texts, labels)]
        )
    else:
        fits, entities, named = yield from find_namesakes(info, texts, neighbours)
    spans = [read_spans(text, ValueType.NUMBER) for text in texts]
    cells, width = list(map(Cell, texts, fits, values, spans)), len(rows[0])
    if doubtful := [
        i for i, cell in enumerate(cells) if len(cell.values) > 1 and cell.text.lower() != cell.text.upper()
    ]:
        names = yield from name_nodes(
            node for i in doubtful for found in cells[i].values.values() for node in found.exact[:4]
        )
        for i in doubtful:
            text, spellings = cells[i].text.strip(), cells[i].values.items()
            respelt = [
                label
                for label, found in spellings
                if all(names[node].name != text for node in found.exact[:4])
            ]
            cells[i] = cells[i]._replace(respelt=frozenset(respelt))
    return Readings([cells[start : start + width] for start in range(0, len(cells), width)], entities, named)


def _attributes(info: GraphInfo, ignored_labels: Collection[int]) -> Int32s:
    first, end = info.kind_starts[Kind.VALUE : Kind.VALUE + 2].tolist()
    labels = np.arange(first, end, dtype=np.int32)
    return labels[~np.isin(labels, list(ignored_labels))] if ignored_labels else labels

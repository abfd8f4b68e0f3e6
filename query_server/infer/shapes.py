"""The cores that may have given some rows. A column's reading is chosen together with the join."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gqbe_common.graph import GraphInfo, Kind
from query_server.cluster.reader import GraphReader
from query_server.infer.connecting import PathSearch, usable_steps
from query_server.infer.paths import Paths
from query_server.infer.readings import Cell, Readings
from query_server.infer.trees import Match, Placed, Tree, grow_trees
from query_server.infer.walks import Cells, Walks
from query_server.query.core import ENTITY
from query_server.query.model import Column, Query

LOG_HOP_PRIOR = -1.9
_LOG_PLAIN_VALUE_PRIOR = -0.7
"""People show what things are called more often than any one other attribute."""
_LOG_NAMES_AS_VALUES = -3.0
_LOG_STRAY = math.log(1e-4)
_HUB_PENALTY = 0.5
_USUAL_GROWTH = 10
_BEAM = 12
_TRIES = 16


class Shape(NamedTuple):
    """A query without the conditions that are still to be inferred."""

    query: Query
    tree: Tree
    log_prior: float
    log_odds: float
    """A guess from the snapshot's statistics, to choose the shapes that are worth measuring."""
    log_chance: float
    """That rows which were not drawn from it would fit it all the same."""

    def times(self, log_factor: float) -> "Shape":
        return self._replace(log_prior=self.log_prior + log_factor, log_odds=self.log_odds + log_factor)

    @property
    def support(self) -> int:
        return len(self.tree.matches)


class ShapeFinder:
    """Reads the first `count` rows, of which at least `least` must fit."""

    def __init__(
        self,
        reader: GraphReader,
        cells: Readings,
        count: int,
        least: int,
        ignored: Collection[int],
        by_name: bool = False,
    ) -> None:
        """With `by_name`, a name always means its entity, and never a value."""
        self._reader, self._cells, self._ignored = reader, cells, ignored
        self.rows, self.least, self.width = cells.rows[:count], least, len(cells.rows[0])
        self.labels = [
            _labels(reader.info, cells, column, count, least, by_name) for column in range(self.width)
        ]
        self.search: PathSearch | None = None
        self.joins_some = False
        """Some path has been seen in some example."""

    @property
    def readable(self) -> list[int]:
        return [column for column, labels in enumerate(self.labels) if labels]

    def path_rounds(self, links: bool) -> Iterator[Paths | None]:
        """As `PathSearch.paths`. None where there is nothing to join."""
        if len(self.readable) < 2:
            yield None
            return
        info, steps = self._reader.info, usable_steps(self._reader.info, self._ignored, links)
        meanings = [
            [(label, node) for label in labels for node in cell.nodes(label)]
            for row in self.rows
            for cell, labels in zip(row, self.labels, strict=True)
        ]
        walks = Walks(self._reader, Cells.of_meanings(meanings, self.width), steps)
        walks.take_first_steps(info.steps_through(Kind.LINK))
        self.search = PathSearch(self._reader, walks, steps)
        for paths in self.search.paths(2):
            self.joins_some = self.joins_some or any(paths.likeliest_first())
            yield paths

    def shapes(self, paths: Paths | None, columns: Sequence[int], beam: int = _BEAM) -> list[Shape]:
        """The likeliest that join these columns."""
        if not set(columns) <= set(self.readable):
            return []
        if len(columns) == 1:
            return self._best([self._lone_tree(columns[0], label) for label in self.labels[columns[0]]], beam)
        assert paths
        # Columns with many readings join each other by chance, so trees grow from the one with the fewest.
        is_crowded = sum(len(self.labels[column]) > _TRIES // 2 for column in columns) > 1
        roots = [min(columns, key=lambda column: len(self.labels[column]))] if is_crowded else []
        shapes = self._best(list(grow_trees(paths, None, columns, _TRIES, self.least, roots=roots)), beam)
        for _ in columns[2:]:
            trees = [
                tree
                for shape in shapes
                for tree in grow_trees(paths, shape.tree, columns, _TRIES // 2, self.least)
            ]
            shapes = self._best(trees, beam)
        return shapes

    def shape_of(self, tree: Tree, columns: dict[int, Column] | None = None, log_prior: float = 0.0) -> Shape:
        """`columns` are those that show totals."""
        info, count = self._reader.info, len(self.rows)
        core, numbers = tree.to_core(info, self.width)
        shown = [Column(position) for position in range(self.width)]
        size, distinct, log_chance = core.size, 1.0, 0.0
        for position, (variable, label) in tree.columns.items():
            cells = [row[position] for row in self.rows]
            if columns and position in columns:
                log_chance -= sum(
                    math.log(2 + abs(span.low) / (span.rounded_high - span.rounded_low))
                    for cell in cells
                    for span in cell.spans[:1]
                )
                shown[position] = columns[position]
                continue
            if label == ENTITY:
                shown[position] = Column(numbers[variable], "id" if self._are_ids(cells) else "name")
            else:
                log_prior += _LOG_PLAIN_VALUE_PRIOR * (not info.names_entities[label])
                log_prior += _LOG_NAMES_AS_VALUES * self._is_of_names(position, label)
                log_prior += sum(cell.log_fidelity(label) for cell in cells)
            distinct *= core.populations[shown[position].variable]
        log_prior += LOG_HOP_PRIOR * (len(tree.hops) // 2)
        support, rows = len(tree.matches), max(min(size, distinct), 4)
        # Many matches for each row come from joining through hubs, which says little.
        edges = [int(info.label_edges[hop.step >> 1]) for hops in core.hops_from for hop in hops]
        log_prior -= _HUB_PENALTY * math.log(max(1.0, size / (_USUAL_GROWTH * max(edges, default=size))))
        log_odds = log_prior - support * math.log(rows) + (count - support) * (_LOG_STRAY - math.log(rows))
        log_chance += support * math.log(min(1.0, size / distinct)) * (not columns)
        return Shape(Query(core, tuple(shown)), tree, log_prior, log_odds, log_chance)

    def reads_names_as_values(self, shape: Shape) -> bool:
        """Such as a band's name as a track's composer, where a longer path may lead to the band itself."""
        return any(self._is_of_names(column, label) for column, (_, label) in shape.tree.columns.items())

    def _is_of_names(self, column: int, label: int) -> bool:
        return (
            label != ENTITY
            and not self._reader.info.names_entities[label]
            and all(row[column].fits and not row[column].spans for row in self.rows)
        )

    def _best(self, trees: Sequence[Tree], beam: int) -> list[Shape]:
        distinct = {tree.outline(): tree for tree in reversed(trees) if len(tree.matches) >= self.least}
        shapes = [shape for shape in map(self.shape_of, distinct.values()) if _columns_differ(shape)]
        shapes = [shape for shape in shapes if not any(_is_detour(shape, other) for other in shapes)]
        return sorted(shapes, key=lambda shape: -shape.log_odds)[:beam]

    def _lone_tree(self, column: int, label: int) -> Tree:
        """The entity that has a value is not read, so it is not known."""
        matches = {
            example: [Match((node if label == ENTITY else -1,), (node,)) for node in nodes]
            for example, row in enumerate(self.rows)
            if (nodes := row[column].nodes(label))
        }
        return Tree({column: Placed(0, label)}, frozenset(), (), matches)

    def _are_ids(self, cells: Sequence[Cell]) -> bool:
        """Where an id is also its entity's name, nothing says that ids are wanted."""
        named = [(cell, self._cells.entities.get(next(iter(cell.fits)))) for cell in cells if cell.fits]
        return all(cell.is_id for cell, _ in named) and any(
            not each or each.name != cell.text for cell, each in named
        )


def _labels(
    info: GraphInfo, cells: Readings, column: int, count: int, least: int, by_name: bool
) -> list[int]:
    """A name is also a value of the attribute that gave it, and only one of the two readings is kept.

    Where that attribute belongs to one type, as a table's column does, the rows are its distinct values.
    """
    labels = cells.labels(column, count, least)
    if ENTITY not in labels:
        return labels
    names = [label for label in labels if label != ENTITY and info.names_entities[label]]
    if by_name or any(row[column].is_id for row in cells.rows[:count]):
        return [label for label in labels if label not in names]
    own = [label for label in names if info.step_types[2 * label]]
    return [
        label for label in labels if (label not in names or label in own) and (label != ENTITY or not own)
    ]


def _columns_differ(shape: Shape) -> bool:
    shown = {
        (*placed, shape.query.columns[position].shows) for position, placed in shape.tree.columns.items()
    }
    return len(shown) == len(shape.tree.columns)


def _is_detour(shape: Shape, other: Shape) -> bool:
    """Whether a shape reads the same columns as another that fits as well, with two hops more."""
    is_longer = len(shape.tree.hops) >= len(other.tree.hops) + 4 and other.support >= shape.support
    return (
        is_longer
        and all(
            other.tree.columns.get(column, placed)[1] == placed[1]
            for column, placed in shape.tree.columns.items()
        )
        and other.tree.columns.keys() == shape.tree.columns.keys()
    )

"""Finds the queries that join pairs of a table's columns. One search for paths serves all pairs."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from gqbe_common.probes.names import BY_ALIAS
from query_server.cluster.reader import GraphReader
from query_server.fill.choosing import VAGUE_COUNT
from query_server.fill.examples import Evidence, Examples
from query_server.fill.query_rule import QueryRule
from query_server.infer.connecting import usable_steps
from query_server.infer.paths import ColumnPath, Paths
from query_server.infer.readings import Cell, Readings
from query_server.infer.shapes import Shape, ShapeFinder
from query_server.infer.table.aggregates import TotalFinder
from query_server.infer.trees import Tree
from query_server.query.core import ENTITY
from query_server.query.model import Query
from query_server.schema.catalog import Catalog

_PATHS_TRIED = 6
_MOST_RIVALS = 2
_RIVAL_GROWTH = 10
_CHOICE_WEIGHT = 0.15
_LOG_DOUBT = 1.5
"""A rival less far behind than this may well have been meant."""
_BLANK = Cell("", {}, {}, [])


class PathRule(NamedTuple):
    """A rule, and where it came from."""

    rule: QueryRule
    paths: Paths
    path: ColumnPath


class Learner:
    def __init__(self, reader: GraphReader, examples: Examples, ignored: Collection[int]) -> None:
        self._reader, self.examples, self._ignored = reader, examples, ignored
        self.witnesses, self.path_rule = cache(Paths.witnesses), cache(self._path_rule)

    def finder(self, *columns: int, least: int = 1) -> ShapeFinder:
        """For a table of just these columns."""
        return self._finder([[row[column] for column in columns] for row in self.examples.rows], least)

    def table(self, columns: Collection[int]) -> ShapeFinder:
        """For the whole table, as if only these columns had cells."""
        rows = self.examples.rows
        return self._finder(
            [[cell if i in columns else _BLANK for i, cell in enumerate(row)] for row in rows]
        )

    def tree(self, paths: Paths, path: ColumnPath, columns: Sequence[int]) -> Tree:
        return Tree.of_path(renumbered(path, columns), self.witnesses(paths, path))

    @staticmethod
    def supported(paths: Paths, among: Sequence[int], column: int, examples: int) -> Iterator[ColumnPath]:
        """The likeliest paths to a column that half of so many examples have."""
        likeliest = islice(paths.likeliest_first(among, [column]), 8 * _PATHS_TRIED)
        return islice((path for path in likeliest if 2 * path.support >= examples), _PATHS_TRIED)

    def total_rule(self, source: int, target: int) -> QueryRule | None:
        """The likeliest total that gives most examples' numbers."""
        reader, telling = self._reader, self.examples.known(source) & self.examples.having(target)
        finder = self.finder(source, target, least=max(1, len(telling) // 2))
        steps = usable_steps(reader.info, self._ignored, links=False)
        shapes = TotalFinder(reader, finder, steps, may_filter=False).shapes(None, ())
        for shape in sorted(shapes, key=lambda shape: (-shape.support, -shape.log_odds)):
            if shape.query.columns[1].is_total and (evidence := self._weigh(shape, target, telling)):
                return QueryRule(Catalog(reader), source, target, evidence, shape.query)
        return None

    def _path_rule(self, paths: Paths, source: int, target: int) -> PathRule | None:
        """The likeliest of the paths that most examples have."""
        finder, telling = (
            self.finder(source, target),
            self.examples.known(source) & self.examples.known(target),
        )
        weighed = [
            (shape, evidence, path)
            for path in self.supported(paths, [source], target, len(telling))
            for shape in [finder.shape_of(self.tree(paths, path, (source, target)))]
            if (evidence := self._weigh(shape, target, telling))
        ]
        if not weighed:
            return None
        (shape, evidence, path), *others = sorted(
            weighed, key=lambda each: (-each[0].support, -_log_odds(each[0]))
        )
        rivals = [other for other, *_ in others if _is_rival(other, shape)][:_MOST_RIVALS]
        place = list(shape.tree.columns).index(1)
        cells = {matches[0].cells[place] for matches in shape.tree.matches.values()}
        rule = QueryRule(
            Catalog(self._reader),
            source,
            target,
            evidence,
            shape.query,
            rivals=[rival.query for rival in rivals],
            is_in_doubt=bool(rivals) and _log_odds(rivals[0]) > _log_odds(shape) - _LOG_DOUBT,
            example_cells=sorted(cells) if shape.query.core.labels[1] == ENTITY else (),
            ignored=self._ignored,
            key=self._key(target) if shape.query.core.labels[1] == ENTITY else "",
        )
        return PathRule(rule, paths, path)

    def _key(self, column: int) -> str:
        """The column of a database, such as a code, whose values most cells are, where they are no names."""
        info, cells = self._reader.info, [row[column] for row in self.examples.rows if row[column].fits]
        labels = Counter(
            label
            for cell in cells
            if min(cell.fits.values()) == BY_ALIAS
            for label in cell.values
            if info.names_entities[label] and info.step_types[2 * label]
        )
        return next(
            (info.label_names[label] for label, count in labels.most_common(1) if 2 * count > len(cells)), ""
        )

    def _weigh(self, shape: Shape, target: int, telling: Collection[int]) -> Evidence | None:
        """None where a shape is no evidence for a cell."""
        hops, choices = len(shape.tree.hops) // 2, _choices(shape.query)
        is_vague = hops > 1 and choices > 4 * VAGUE_COUNT and shape.support < 2
        # A long path that joins one example, and not the other, is chance.
        is_chance = hops > 2 and 2 * shape.support <= len(telling)
        # Two columns that show the same node are left to the rules of stored fields.
        if is_vague or is_chance or len(set(shape.tree.columns.values())) < 2:
            return None
        return self.examples.weigh(target, telling, shape.tree.matches, shape.log_prior, choices)

    def _finder(self, rows: list[list[Cell]], least: int = 1) -> ShapeFinder:
        cells = Readings(rows, self.examples.entities)
        return ShapeFinder(self._reader, cells, len(rows), least, self._ignored, by_name=True)


def renumbered(path: ColumnPath, columns: Sequence[int]) -> ColumnPath:
    """The path in a table of just these columns."""
    return path._replace(columns=(columns.index(path.columns[0]), columns.index(path.columns[1])))


def _choices(query: Query) -> float:
    """How many cells a rule gives for a row, on average."""
    core = query.core
    return 1 if query.columns[1].is_total else min(core.rows_per_node(0), core.populations[1])


def _log_odds(shape: Shape) -> float:
    """People fill in what has one answer: a country's capital, sooner than one of its provinces."""
    core = shape.query.core
    both_ways = core.rows_per_node(0) * core.rows_per_node(1)
    return shape.tree.paths[0].log_odds - _CHOICE_WEIGHT * math.log(both_ways)


def _is_rival(other: Shape, shape: Shape) -> bool:
    """Whether it reads the cells alike, fits the same examples, and is not much vaguer."""
    core, own = other.query.core, shape.query.core
    return (
        core.labels[:2] == own.labels[:2]
        and other.tree.matches.keys() >= shape.tree.matches.keys()
        and core.rows_per_node(0) <= max(VAGUE_COUNT, _RIVAL_GROWTH * own.rows_per_node(0))
    )

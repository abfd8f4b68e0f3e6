"""The shapes in which some columns are totals, such as each customer's number of orders."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Flags
from gqbe_common.values import ValueType
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import together
from query_server.infer.paths import ColumnPath, Paths
from query_server.infer.readings import Cell
from query_server.infer.shapes import LOG_HOP_PRIOR, Shape, ShapeFinder
from query_server.infer.table.filtering import filtered_shapes
from query_server.infer.table.groupings import Grouping, Total
from query_server.infer.trees import Placed, Tree
from query_server.query.core import ENTITY, Hop, fanout, label_after
from query_server.query.model import Column

_MOST_TOTALS = 3
_MOST_STEPS = 4
_MOST_ENDS, _END_BYTES = 300_000, 20
_KEYED_SHAPES, _READINGS_OF_A_KEY = 3, 8
_LOG_KEYED_LEAD = 7.0
_MOST_CHOICES = 4
_MOST_FILTERED = 4
_FEW_MATCHES, _MANY_MATCHES = 20_000, 200_000
"""Of the examples, among which a filter is looked for: beside other shapes, and where there is none."""
_LEAST_GROUP = 1.05
_LOG_BY_A_MEASURE = math.log(0.02)
"""People seldom group by a number with a fraction, such as a price."""
_USUAL_NAMESAKES, _LOG_MERGING_NAMESAKES = 1.5, math.log(0.2)
"""Two people of one name seldom want their totals added up."""
_LOG_BESIDE_NEARER = math.log(0.01)
_LOG_UNGROUPED = math.log(0.05)
"""Where every group has one row, a person may still count them."""


class TotalFinder:
    """Keeps what it has found, since each longer round of paths may bring the same groups again."""

    def __init__(
        self, reader: GraphReader, finder: ShapeFinder, usable_steps: Flags, may_filter: bool = True
    ) -> None:
        self._reader, self._finder, self._steps = reader, finder, usable_steps
        self._may_filter, self.lacked_room = may_filter, False
        self._tried: set[tuple[object, ...]] = set()
        self._found: dict[tuple[object, ...], Shape] = {}

    def shapes(self, paths: Paths | None, plain: Sequence[Shape], is_doubted: bool = False) -> list[Shape]:
        """The nearer a `plain` shape or a total explains the cells, the less far the search goes."""
        reader, groupings = self._reader, list(self._new_groupings(paths))
        is_near = any(len(shape.tree.hops) <= 2 for shape in plain) or bool(self._found)
        reader.run(together([grouping.start() for grouping in groupings]))
        for depth in range(1, _MOST_STEPS + 2) if groupings else ():
            is_last = depth > _MOST_STEPS or (
                depth > 1 and (is_near or any(all(each.totals) for each in groupings))
            )
            # A large table's groups are large, so cells that nothing else explains get all the room there is.
            most = _MOST_ENDS if is_near or plain else max(_MOST_ENDS, reader.room(_END_BYTES))
            room = most // len(groupings)
            reader.run(together([each.step_on(self._steps, is_last, room) for each in groupings]))
            if is_last or reader.out_of_time():
                break
        self.lacked_room |= any(each.lacked_room for each in groupings)
        shapes = [shape for grouping in groupings for shape in self._combine(grouping)]
        if (
            self._may_filter
            and groupings
            and (is_doubted or not is_near)
            and not any(map(_is_plain_total, shapes))
        ):
            shapes += self._filtered(groupings, _FEW_MATCHES if shapes or is_near else _MANY_MATCHES)
        for shape in shapes:
            key = shape.tree.outline(), shape.query.columns, shape.query.conditions
            self._found.setdefault(key, shape.times(_LOG_BESIDE_NEARER * _has_nearer(shape, plain)))
        return list(self._found.values())

    def _new_groupings(self, paths: Paths | None) -> Iterator[Grouping]:
        for keys, columns in self._splits():
            shapes = self._finder.shapes(paths, keys, _KEYED_SHAPES if keys[1:] else _READINGS_OF_A_KEY)
            for shape in (each for each in shapes if each.log_odds > shapes[0].log_odds - _LOG_KEYED_LEAD):
                for keyed in (shape, *self._by_entity(shape)):
                    if (key := (columns, keyed.tree.outline())) not in self._tried:
                        self._tried.add(key)
                        yield Grouping(self._reader, self._finder, keyed, columns)

    def _splits(self) -> Iterator[tuple[list[int], tuple[int, ...]]]:
        """The ways to take some columns as totals, each after the columns that would be left to group by."""
        finder, value_types = self._finder, self._reader.info.value_types

        def may_be_total(cell: Cell) -> bool:
            return bool(cell.spans) or any(value_types.item(label) == ValueType.DATE for label in cell.values)

        columns = range(finder.width)
        possible = [i for i in columns if sum(may_be_total(row[i]) for row in finder.rows) >= finder.least]
        for count in range(1, min(_MOST_TOTALS, finder.width - 1) + 1):
            for totals in combinations(possible, count):
                keys = [each for each in columns if each not in totals]
                if set(keys) <= set(finder.readable):
                    yield keys, totals

    def _by_entity(self, shape: Shape) -> list[Shape]:
        """Where names repeat, the shape that keeps namesakes in groups of their own."""
        info, tree = self._reader.info, shape.tree
        named = {column: Placed(key.variable, ENTITY) for column, key in _merging_keys(info, tree).items()}
        apart = tree._replace(columns=tree.columns | named)
        return [self._finder.shape_of(apart)] if named and not apart.shows_an_entity_twice() else []

    def _combine(self, grouping: Grouping) -> Iterator[Shape]:
        if len(grouping.totals) == 1:
            # Where no row repeats, a count says the same as a count of different ones.
            (own,) = grouping.totals
            counted = [total[:2] for total in own if total.shows == "count"]
            own[:] = [total for total in own if total.shows != "distinct_count" or total[:2] not in counted]
        choices = [
            sorted(own, key=lambda total: (-len(total.examples), -total.log_prior))[:_MOST_CHOICES]
            for own in grouping.totals
        ]
        combined = sorted(product(*choices), key=lambda totals: -sum(total.log_prior for total in totals))
        for totals in combined[: 2 * _MOST_CHOICES]:
            if shape := self._with_totals(
                grouping.keyed.tree, dict(zip(grouping.columns, totals, strict=True))
            ):
                yield shape

    def _filtered(self, groupings: Sequence[Grouping], most: int) -> list[Shape]:
        misses = [(grouping, total) for grouping in groupings for total in grouping.near_misses]
        misses.sort(key=lambda miss: -miss[0].keyed.log_prior - miss[1].log_prior)
        shapes = (
            self._with_totals(each.keyed.tree, {each.columns[0]: total})
            for each, total in misses[:_MOST_FILTERED]
        )
        searches = [
            filtered_shapes(self._reader, self._finder, shape, self._steps, most) for shape in shapes if shape
        ]
        return [shape for found in self._reader.run(together(searches)) for shape in found]

    def _with_totals(self, tree: Tree, totals: dict[int, Total]) -> Shape | None:
        info = self._reader.info
        examples = frozenset.intersection(*(total.examples for total in totals.values()))
        grown = tree._replace(matches={each: tree.matches.get(each, []) for each in examples})
        for column, total in totals.items():
            grown = _attach(info, grown, column, total)
        is_of_a_key = any(grown.columns[column] in tree.columns.values() for column in totals)
        if grown.shows_an_entity_twice() or is_of_a_key or len(examples) < self._finder.least:
            return None
        # The shape counts its hops itself.
        log_prior = sum(each.log_prior - LOG_HOP_PRIOR * _count_hops(info, each) for each in totals.values())
        # Where the keys stand for one entity, there is nothing to add up without a hop. So that one is free.
        if len(grown.hops) > len(tree.hops) and any(_identifies(info, key) for key in tree.columns.values()):
            log_prior -= LOG_HOP_PRIOR
        # Where most names repeat, as those of yearly events do, a name is a group in its own right.
        merging = _merging_keys(info, tree).values()
        log_prior += _LOG_MERGING_NAMESAKES * any(_holders(info, key) < _USUAL_NAMESAKES for key in merging)
        log_prior += _LOG_BY_A_MEASURE * any(map(self._has_fractions, tree.columns))
        shown = {column: Column(column, total.shows) for column, total in totals.items()}
        shape = self._finder.shape_of(grown, shown, log_prior)
        core = shape.query.core
        if any(
            all(fanout(info, hop.step) < _LEAST_GROUP for level in core.levels(key) for hop in level)
            for key in shape.query.key_variables()
        ):
            if any(total.shows != "count" for total in totals.values()):
                return None
            return shape.times(_LOG_UNGROUPED)
        return shape

    def _has_fractions(self, column: int) -> bool:
        return any("." in row[column].text and row[column].spans for row in self._finder.rows)


def _holders(info: GraphInfo, key: Placed) -> float:
    """How many entities a cell of the column stands for, on average."""
    return 1.0 if key.reading == ENTITY else fanout(info, 2 * key.reading + 1)


def _merging_keys(info: GraphInfo, tree: Tree) -> dict[int, Placed]:
    """The columns of names that would put namesakes in one group, since no other column tells them apart."""
    told_apart = {key.variable for key in tree.columns.values() if _holders(info, key) == 1}
    return {
        column: key
        for column, key in tree.columns.items()
        if key.variable not in told_apart and info.names_entities[key.reading]
    }


def _identifies(info: GraphInfo, key: Placed) -> bool:
    return _holders(info, key) < _LEAST_GROUP or bool(info.names_entities[key.reading])


def _is_plain_total(shape: Shape) -> bool:
    """A count of different values often stands in for a count of the rows that meet some condition."""
    return len(shape.tree.hops) <= 4 and all(each.shows != "distinct_count" for each in shape.query.columns)


def _has_nearer(shape: Shape, plain: Sequence[Shape]) -> bool:
    """Whether fewer hops give the same cells as they stand, without picking one or averaging."""
    return all(
        column.shows in ("mean", "least", "greatest") for column in shape.query.columns if column.is_total
    ) and any(len(each.tree.hops) < len(shape.tree.hops) and each.support >= shape.support for each in plain)


def _count_hops(info: GraphInfo, total: Total) -> int:
    return sum(not info.leads_to_value(step) for step in total.steps)


def _attach(info: GraphInfo, tree: Tree, column: int, total: Total) -> Tree:
    """The tree with a column for the total, by the hops that it has and new ones for the rest."""
    variable, steps, hops = total.variable, total.steps, set(tree.hops)
    reading = label_after(info, steps[-1]) if steps else ENTITY
    for step in steps if reading == ENTITY else steps[:-1]:
        new = Hop(variable, step, len(hops) // 2 + 1)
        hop = next((each for each in sorted(hops) if each[:2] == new[:2]), new)
        hops |= {hop, hop.backwards()}
        variable = hop.target
    first, placed = next(iter(tree.columns.items()))
    path = ColumnPath((first, column), (placed.reading, reading), steps, 0.0, 0, -1)
    return Tree(
        tree.columns | {column: Placed(variable, reading)}, frozenset(hops), (*tree.paths, path), tree.matches
    )

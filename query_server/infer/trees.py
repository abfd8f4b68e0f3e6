"""Joins paths between columns into a tree. Paths share their inner entities where the examples do."""

from collections.abc import Container, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from gqbe_common.graph import GraphInfo
from query_server.infer.paths import ColumnPath, Paths, Witness
from query_server.query.core import ENTITY, Core, Hop
from query_server.query.model import UNBOUND, Numbers

_MOST_MATCHES = 512
"""For each example."""


class Placed(NamedTuple):
    """Where a column hangs: its entity variable, and the label of the value that it shows, or `ENTITY`."""

    variable: int
    reading: int


class Match(NamedTuple):
    entities: Numbers
    """At the tree's variables."""
    cells: Numbers
    """What the cells mean, in the order in which their columns were placed."""


class Tree(NamedTuple):
    """Its variables are numbered as they were added, and all stand for entities."""

    columns: dict[int, Placed]
    hops: frozenset[Hop]
    """Each in both directions."""
    paths: tuple[ColumnPath, ...]
    matches: dict[int, list[Match]]
    """For each example that has any."""

    @classmethod
    def of_path(cls, path: ColumnPath, witnesses: dict[int, list[Witness]]) -> "Tree":
        hops = [Hop(variable, step, variable + 1) for variable, step in enumerate(path.steps)]
        columns = dict(zip(path.columns, map(Placed, (0, len(hops)), path.readings), strict=True))
        matches = {
            example: [Match(nodes, (left, right)) for left, right, nodes in dict.fromkeys(own)]
            for example, own in witnesses.items()
        }
        return cls(columns, frozenset([*hops, *map(Hop.backwards, hops)]), (path,), matches)

    def extensions(self, path: ColumnPath, witnesses: dict[int, list[Witness]]) -> list["Tree"]:
        """The ways to add a path from a placed column to a new one, by support and then by sharing."""
        is_reversed = path.columns[0] not in self.columns
        (old, new), (old_reading, reading) = (
            pair[:: -1 if is_reversed else 1] for pair in (path.columns, path.readings)
        )
        if self.columns[old].reading != old_reading:
            return []
        steps = [step ^ 1 for step in path.steps[::-1]] if is_reversed else list(path.steps)
        start, place = self.columns[old].variable, list(self.columns).index(old)
        onward_in_tree: dict[tuple[int, int], list[int]] = {}
        for source, step, target in sorted(self.hops):
            onward_in_tree.setdefault((source, step), []).append(target)
        by_shared: dict[Numbers, dict[int, list[Match]]] = {}
        for example, matches in self.matches.items():
            onward: dict[tuple[int, int], dict[tuple[int, Numbers], None]] = {}
            for left, right, nodes in witnesses.get(example, ()):
                left, right, nodes = (right, left, nodes[::-1]) if is_reversed else (left, right, nodes)
                onward.setdefault((left, nodes[0]), {})[right, nodes] = None
            pairs = (
                (match, *way)
                for match in matches
                for way in onward.get((match.cells[place], match.entities[start]), ())
            )
            for (entities, cells), cell, nodes in islice(pairs, 4 * _MOST_MATCHES):
                shared = [start]
                for step, node in zip(steps, nodes[1:], strict=True):
                    ends = [
                        end for end in onward_in_tree.get((shared[-1], step), ()) if entities[end] == node
                    ]
                    if not ends:
                        break
                    shared.append(ends[0])
                found = by_shared.setdefault(tuple(shared), {}).setdefault(example, [])
                if len(found) < _MOST_MATCHES:
                    found.append(Match(entities + nodes[len(shared) :], (*cells, cell)))
        trees = []
        for prefix, grown in sorted(by_shared.items(), key=lambda way: (-len(way[1]), -len(way[0]))):
            size = len(self.hops) // 2 + 1
            variables = [*prefix, *range(size, size + len(steps) + 1 - len(prefix))]
            hops = list(map(Hop, variables, steps, variables[1:]))
            all_hops = self.hops.union(hops, map(Hop.backwards, hops))
            columns = self.columns | {new: Placed(variables[-1], reading)}
            trees.append(Tree(columns, all_hops, (*self.paths, path), grown))
        return trees

    def shows_an_entity_twice(self) -> bool:
        shown = [variable for variable, reading in self.columns.values() if reading == ENTITY]
        return len(set(shown)) < len(shown)

    def to_core(self, info: GraphInfo, width: int) -> tuple[Core, list[int]]:
        """The core, and its variable for each of the tree's. A column that is not placed has no hop in it."""
        shown = {
            placed.variable: column
            for column, placed in sorted(self.columns.items(), reverse=True)
            if placed.reading == ENTITY
        }
        hidden = iter(range(width, width + len(self.hops) + 1))
        numbers = [shown[each] if each in shown else next(hidden) for each in range(len(self.hops) // 2 + 1)]
        ends = {
            column: () if reading == ENTITY else (Hop(numbers[variable], 2 * reading, column),)
            for column, (variable, reading) in self.columns.items()
        }
        paths = []
        known: set[Hop] = set()
        for first, last in [path.columns for path in self.paths]:
            route = self._route(self.columns[first].variable, self.columns[last].variable)
            hops = [Hop(numbers[source], step, numbers[target]) for source, step, target in route]
            path = (*map(Hop.backwards, ends[first]), *hops, *ends[last])
            if not known.issuperset(path):
                known.update(path, map(Hop.backwards, path))
                paths.append(path)
        lone_values = [] if self.paths else [end for end in ends.values() if end]
        return Core(info, width, paths or lone_values), numbers

    def outline(self) -> tuple[object, ...]:
        """The same for trees that differ only in how their variables are numbered."""

        def around(variable: int, came_from: int) -> tuple[object, ...]:
            shown = sorted(
                (column, reading) for column, (own, reading) in self.columns.items() if own == variable
            )
            onward = [
                (hop.step, around(hop.target, variable))
                for hop in self.hops
                if hop.source == variable and hop.target != came_from
            ]
            return tuple(shown), frozenset(onward)

        return around(self.columns[min(self.columns)].variable, UNBOUND)

    def _route(self, source: int, target: int, came_from: int = UNBOUND) -> list[Hop]:
        for hop in self.hops if source != target else ():
            if hop.source == source and hop.target != came_from:
                rest = self._route(hop.target, target, source)
                if rest or hop.target == target:
                    return [hop, *rest]
        return []


def grow_trees(
    paths: Paths,
    tree: Tree | None,
    columns: Sequence[int],
    tries: int,
    least: int = 1,
    left_out: Container[int] = (),
    roots: Sequence[int] = (),
) -> Iterator[Tree]:
    """The trees with one more column (two, from none), by the `tries` likeliest paths.

    A first path has an end at one of the `roots`, if any are given.
    """
    placed = list(tree.columns) if tree else roots or columns
    usable = paths.likeliest_first(placed, [column for column in columns if not tree or column not in placed])
    fitting = (
        path
        for path in usable
        if path.number not in left_out
        and path.support >= least
        and all(
            not tree or column not in placed or tree.columns[column].reading == reading
            for column, reading in zip(path.columns, path.readings, strict=True)
        )
    )
    for path in islice(fitting, tries):
        witnesses = paths.witnesses(path)
        yield from tree.extensions(path, witnesses) if tree else [Tree.of_path(path, witnesses)]

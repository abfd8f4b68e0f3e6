"""A query in a snapshot's own numbers. Inference makes one, and execution runs one.

`binding` makes it from the public `QueryGraph`, which rests on ids, and `describing` goes the other way.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gqbe.results import Shows
from gqbe_common.graph import GraphInfo
from gqbe_common.values import ValueType
from query_server.query import node_sets
from query_server.query.core import Core
from query_server.query.node_sets import NodeSet

Numbers = tuple[int, ...]
"""A row of nodes."""

UNBOUND = -1
"""In a match, a variable that nothing stands at. In a condition, no variable."""

TOTALS: tuple[Shows, ...] = ("count", "distinct_count", "sum", "mean", "least", "greatest")
CORE_WEIGHT = 1.0
"""What each path of the core adds to a score."""
POINTS_PER_WEIGHT = 10_000
"""Scores are added up in whole points, so that equal ones are exactly equal."""


class Test(NamedTuple):
    """A test of one node. Its operands are the ids of `mentions`, and then `texts`."""

    kind: str
    """The name of a module in `kinds`."""
    passing: NodeSet
    mentions: Numbers = ()
    texts: tuple[str, ...] = ()


class Pattern(NamedTuple):
    """A tree of steps from a node, with tests at any of its nodes."""

    tests: tuple[Test, ...] = ()
    branches: tuple[tuple[int, "Pattern"], ...] = ()

    def passing(self, node_count: int) -> NodeSet:
        """The nodes that pass the tests at the root."""
        if not self.tests:
            return (0, node_count)
        nodes = self.tests[0].passing
        for test in self.tests[1:]:
            nodes = node_sets.intersection(nodes, test.passing)
        return nodes

    def pinned(self) -> int:
        """The one node that it allows, if it says no more than that; or else `UNBOUND`."""
        if len(self.tests) != 1 or self.branches:
            return UNBOUND
        kind, _, mentions, texts = self.tests[0]
        return mentions[0] if kind == "one_of" and len(mentions) == 1 and not texts else UNBOUND

    def mentions(self) -> Iterator[int]:
        for test in self.tests:
            yield from test.mentions
        for _, end in self.branches:
            yield from end.mentions()

    def steps(self) -> Numbers:
        """Those of the first branch at each level: all of them, if the pattern is a path."""
        return (self.branches[0][0], *self.branches[0][1].steps()) if self.branches else ()


ANYTHING = Pattern()


def along(steps: Sequence[int], end: Pattern = ANYTHING) -> Pattern:
    """A path of steps that leads to a match of `end`."""
    for step in reversed(steps):
        end = Pattern((), ((step, end),))
    return end


def passes(test: Test) -> Pattern:
    return Pattern((test,))


def is_node(node: int) -> Test:
    return Test("one_of", (node, node + 1), (node,))


class Condition(NamedTuple):
    """That the node at a variable of the core has so many matches of a pattern."""

    variable: int
    pattern: Pattern
    at_least: int = 1
    at_most: int | None = None
    other: int = UNBOUND
    """A second variable, at which the pattern must end. It is then a path of one or two steps."""
    weight: float = 0.0
    required: bool = True

    @property
    def negated(self) -> bool:
        return self.at_most == 0

    @property
    def counts(self) -> bool:
        """Whether it takes more than knowing if there is a match."""
        return (self.at_least, self.at_most) not in ((1, None), (0, 0))

    @property
    def points(self) -> int:
        return round(self.weight * POINTS_PER_WEIGHT)


class Column(NamedTuple):
    variable: int
    """The column's own position, unless it shows more of an earlier column's variable."""
    shows: Shows = "name"

    @property
    def is_total(self) -> bool:
        return self.shows in TOTALS


class Query(NamedTuple):
    core: Core
    columns: tuple[Column, ...]
    conditions: tuple[Condition, ...] = ()
    """One on a total's variable, without steps, tests the total. Any other picks the matches."""
    excluded: tuple[Numbers, ...] = ()
    """Rows that are left out, with a node for each column that is no total."""
    limit: int = 0
    """0 for a whole table, or else how many of the best rows to return."""
    records: Numbers = ()
    """Variables that are not shown, and still tell rows apart."""
    shows_zero: bool = False
    """A sum of nothing is 0, and not empty."""
    unbound: tuple[str, ...] = ()
    """Stated conditions that are about several variables or totals. Only its relation can take them."""

    @property
    def has_totals(self) -> bool:
        return any(column.is_total for column in self.columns)

    def mentions(self) -> set[int]:
        """The nodes that it names."""
        nodes = {node for row in self.excluded for node in row}
        return nodes.union(*(condition.pattern.mentions() for condition in self.conditions))

    def key_variables(self) -> list[int]:
        """The variables that tell rows apart."""
        return [column.variable for column in self.columns if not column.is_total]

    def key_tree(self) -> set[int]:
        """The keys, and the variables that join them."""
        root = self.core.owner(self.key_variables()[0])
        return {root}.union(
            [hop.target for key in self.key_variables() for hop in self.core.route(root, key)]
        )

    def chain(self, position: int) -> list[int]:
        """The variables from the key tree to a total's own. Each match of those is one of its records."""
        root, tree = self.core.owner(self.key_variables()[0]), self.key_tree()
        route = [root, *(hop.target for hop in self.core.route(root, self.columns[position].variable))]
        return route[sum(variable in tree for variable in route) - 1 :]

    def repeats_records(self, position: int) -> bool:
        """Whether a total's record may be in several matches of its row, as beside a second related table."""
        core = self.core
        if core.is_format_1 or self.columns[position].shows in ("least", "greatest", "distinct_count"):
            return False
        known = core.determined_by([*self.key_variables(), *self.records, *self.chain(position)])
        return not known.issuperset(core.variables)

    def tested_variables(self) -> set[int]:
        picking = [each for each in self.conditions if not self.tests_total(each)]
        return {variable for each in picking for variable in (each.variable, each.other)} - {UNBOUND}

    def tests_total(self, condition: Condition) -> bool:
        columns, variable = self.columns, condition.variable
        return variable < len(columns) and columns[variable].is_total and not condition.pattern.branches

    def total_type(self, info: GraphInfo, position: int) -> int:
        """The `ValueType` of a column that is a total."""
        variable, shows = self.columns[position]
        is_extreme = shows in ("least", "greatest")
        return int(info.value_types[self.core.labels[variable]]) if is_extreme else ValueType.NUMBER


def plain_columns(count: int) -> tuple[Column, ...]:
    return tuple(map(Column, range(count)))

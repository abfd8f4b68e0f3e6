"""Tables with values, over planted labels and over random ones. Their rows are worked out from the world."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from benchmarks.synthetic.planting import Pattern, Table
from benchmarks.synthetic.values import Attribute, Attributes
from benchmarks.synthetic.world import SUBJECT_SKEW, Relation, World
from gqbe_common.kernels.arrays import Int64s

LEAST_ROWS, MOST_ROWS = 8, 10_000

_ATTEMPTS = 20
_MOST_COUNTED = 2_000


class _Matches(NamedTuple):
    """A pattern under construction, with the entities or values of each variable."""

    pattern: Pattern
    cells: dict[str, np.ndarray]
    tests: Sequence[tuple[str, str, str]] = ()

    def keep(self, kept: np.ndarray) -> "_Matches":
        return self._replace(cells={name: cells[kept] for name, cells in self.cells.items()})

    def with_value(self, attribute: Attribute, variable: str) -> "_Matches":
        held = self.keep(attribute.is_held_by(self.cells["?a"]))
        values = attribute.of(held.cells["?a"]).to_numpy(zero_copy_only=False)
        pattern: Pattern = [*self.pattern, ("?a", attribute.name, variable)]
        return _Matches(pattern, held.cells | {variable: values}, self.tests)

    def where(self, variable: str, operator: str, operand: object) -> "_Matches":
        compare = {"=": np.equal, ">=": np.greater_equal}[operator]
        passing = self.keep(compare(self.cells[variable], np.asarray(operand)))
        return passing._replace(tests=[*self.tests, (variable, operator, str(operand))])

    def dearest(self, cost: Attribute, size: int) -> "_Matches":
        """About so many rows, from a round cost up."""
        priced = self.with_value(cost, "?cost")
        costs = np.sort(priced.cells["?cost"])[-size:]
        return priced.where("?cost", ">=", float(f"{costs[0]:.1g}") if len(costs) else 0.0)

    def of_one(self, variable: str, size: int) -> "_Matches":
        """The rows of that value which has nearest to so many."""
        if not len(self.cells[variable]):
            return self
        values, counts = pa.array(self.cells[variable]).value_counts().flatten()
        return self.where(variable, "=", values[np.abs(np.log(counts.to_numpy() / size)).argmin()].as_py())

    def table(self, *columns: str) -> Table | None:
        if not LEAST_ROWS <= len(self.cells[columns[0]]) <= MOST_ROWS:
            return None
        cells = (
            self.cells[name].tolist()
            if name in ("?a", "?b")
            else pa.array(self.cells[name]).cast(pa.string()).to_pylist()
            for name in columns
        )
        return Table(self.pattern, list(columns), sorted(set(zip(*cells, strict=True))), [], self.tests)


class Asker:
    """Each family aims at a number of rows, and gives None if what it drew has far too few or too many."""

    def __init__(self, world: World, attributes: dict[range, Attributes]) -> None:
        self._world, self._attributes = world, attributes
        self._random = list(world.relations)

    def ask(self, family: "Family", size: int) -> Table | None:
        return next(filter(None, (family(self, size) for _ in range(_ATTEMPTS))), None)

    def plant_listing(self, size: int) -> Table | None:
        """A small label's pairs, and a date of the subject."""
        relation = self._world.relate_at_random(3 * size)
        return _pairs(relation).with_value(self._of(relation).day, "?day").table("?a", "?b", "?day")

    def plant_totals(self, size: int) -> Table | None:
        """How many subjects each object of a small label has."""
        world = self._world
        ends = (world.pick_type(10 * size), world.pick_type(size)[:size])
        relation = world.relate(
            *(world.draw(members, min(5 * size, _MOST_COUNTED), SUBJECT_SKEW) for members in ends)
        )
        objects, counts = np.unique(relation.edges()[1], return_counts=True)
        return _Matches([("?a", relation.label, "?b")], {"?b": objects, "count(?a)": counts}).table(
            "?b", "count(?a)"
        )

    def in_a_group(self, size: int) -> Table | None:
        members, own = self._members(size)
        grouped = members.with_value(own.cost, "?cost").with_value(own.group, "?group")
        return grouped.of_one("?group", size).table("?a", "?cost")

    def above_a_cost(self, size: int) -> Table | None:
        members, own = self._members(size)
        return members.dearest(own.cost, size).table("?a", "?cost")

    def recent_in_a_group(self, size: int) -> Table | None:
        members, own = self._members(10 * size)
        recent = members.with_value(own.day, "?day").where("?day", ">=", np.datetime64("2025-01-01"))
        return recent.with_value(own.group, "?group").of_one("?group", size).table("?a", "?day", "?group")

    def neighbours(self, size: int) -> Table | None:
        """Those of one entity, with their costs."""
        relation = self._label(10 * size)
        subjects, objects = relation.edges()
        distance = np.abs(np.log(np.bincount(objects - relation.targets.start).clip(0.1) / (2 * size)))
        around = _around(relation, subjects, objects, relation.targets.start + int(distance.argmin()))
        return around.with_value(self._of(relation).cost, "?cost").table("?a", "?cost")

    def dearest_at_a_hub(self, size: int) -> Table | None:
        relation = self._label(100 * size)
        hub = relation.targets.start + int(self._world.rng.integers(3))
        around = _around(relation, *relation.edges(), hub)
        return around.dearest(self._of(relation).cost, size).table("?a", "?cost")

    def dearest_pairs(self, size: int) -> Table | None:
        relation = self._label(10 * size)
        return _pairs(relation).dearest(self._of(relation).cost, size).table("?a", "?b", "?cost")

    def pairs_in_a_group(self, size: int) -> Table | None:
        relation = self._label(10 * size)
        grouped = _pairs(relation).with_value(self._of(relation).group, "?group")
        return grouped.of_one("?group", size).table("?a", "?b")

    def whole_label(self, size: int) -> Table | None:
        distance = np.abs(np.log([relation.size / size for relation in self._random]))
        return _pairs(self._random[self._world.rng.choice(distance.argsort()[:20])]).table("?a", "?b")

    def _of(self, relation: Relation) -> Attributes:
        return self._attributes[relation.sources]

    def _members(self, least: int) -> tuple[_Matches, Attributes]:
        members = self._world.pick_type(10 * least)
        return _Matches([], {"?a": np.arange(members.start, members.stop)}), self._attributes[members]

    def _label(self, least_edges: int) -> Relation:
        return self._world.pick_relation(self._random, least_edges)


Family = Callable[[Asker, int], Table | None]

PLANTED: dict[str, Family] = {"listing": Asker.plant_listing, "totals": Asker.plant_totals}
DRAWN: dict[str, Family] = {
    family.__name__.replace("_", " "): family
    for family in (
        Asker.in_a_group,
        Asker.above_a_cost,
        Asker.recent_in_a_group,
        Asker.neighbours,
        Asker.dearest_at_a_hub,
        Asker.dearest_pairs,
        Asker.pairs_in_a_group,
        Asker.whole_label,
    )
}


def _pairs(relation: Relation) -> _Matches:
    return _Matches([("?a", relation.label, "?b")], dict(zip(("?a", "?b"), relation.edges(), strict=True)))


def _around(relation: Relation, subjects: Int64s, objects: Int64s, end: int) -> _Matches:
    return _Matches([("?a", relation.label, end)], {"?a": subjects[objects == end]})

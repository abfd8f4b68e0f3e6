"""Plants tables in a world. Each is the whole result of a pattern, so that answers can be judged."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.synthetic.world import OBJECT_SKEW, SUBJECT_SKEW, Edges, World, distinct
from gqbe_common.kernels.arrays import Int64s

Term = str | int
"""An entity or a label by its number, or else a text: a variable such as "?a", an attribute or a value."""
Row = tuple[Term, ...]
Pattern = list[tuple[Term, Term, Term]]

_VALUES_PER_ATTRIBUTE = 12


class Table(NamedTuple):
    pattern: Pattern
    columns: list[str]
    rows: list[Row]
    near_misses: list[Row]
    """Rows that break the hidden condition or, where there is none, whose columns do not belong together."""
    tests: Sequence[tuple[str, str, str]] = ()
    """A variable, a comparison and a value."""


def plant_relation(world: World, size: int) -> Table:
    relation = world.relate_at_random(size)
    return _with_mismatches([("?a", relation.label, "?b")], ["?a", "?b"], _pairs(relation.edges()))


def plant_path(world: World, size: int) -> Table:
    pattern, rows = _plant_chain(world, size)
    return _with_mismatches(pattern, ["?a", "?c"], sorted({(a, c) for a, _, c in rows}))


def plant_triple(world: World, size: int) -> Table:
    pattern, rows = _plant_chain(world, size)
    return _with_mismatches(pattern, ["?a", "?b", "?c"], rows)


def plant_narrowed(world: World, size: int) -> Table:
    """Those pairs of a larger label whose subject has a certain value."""
    base = world.pick_relation(world.relations, size)
    edges = base.edges()
    subjects = distinct(edges[0][world.rng.integers(base.size, size=size)])
    label, value, holders = _plant_attribute(world, subjects)
    return Table(
        [("?a", base.label, "?b"), ("?a", label, value)],
        ["?a", "?b"],
        _pairs(edges, holders),
        _pairs(edges, np.setdiff1d(subjects, holders)),
    )


def plant_set(world: World, size: int) -> Table:
    """The entities that have a certain value of each of two attributes."""
    members = _some_members(world, size)
    conditions = [_plant_attribute(world, members) for _ in range(2)]
    first, second = (set(holders.tolist()) for _, _, holders in conditions)
    return Table(
        [("?a", label, value) for label, value, _ in conditions],
        ["?a"],
        [(entity,) for entity in sorted(first & second)],
        [(entity,) for entity in sorted(first ^ second)],
    )


FAMILIES: dict[str, Callable[[World, int], Table]] = {
    "relation": plant_relation,
    "path": plant_path,
    "triple": plant_triple,
    "narrowed": plant_narrowed,
    "set": plant_set,
}


def _some_members(world: World, size: int) -> Int64s:
    return distinct(world.draw(world.pick_type(2 * size), size, SUBJECT_SKEW))


def _plant_chain(world: World, size: int) -> tuple[Pattern, list[Row]]:
    """Two labels that meet in the middle column, as directors and composers meet in films."""
    middles = _some_members(world, size)
    firsts, lasts = (world.draw(world.pick_type(size // 4), len(middles), SUBJECT_SKEW) for _ in range(2))
    into, out_of = world.relate(firsts, middles), world.relate(middles, lasts)
    rows: list[Row] = sorted(zip(firsts.tolist(), middles.tolist(), lasts.tolist(), strict=True))
    return [("?a", into.label, "?b"), ("?b", out_of.label, "?c")], rows


def _plant_attribute(world: World, subjects: Int64s) -> tuple[int, int, Int64s]:
    """Give each subject one of a few values. Returns the label, a common value, and who has it."""
    choices = world.pick_type(_VALUES_PER_ATTRIBUTE)[:_VALUES_PER_ATTRIBUTE]
    values = world.draw(choices, len(subjects), OBJECT_SKEW)
    chosen = choices[world.rng.integers(2)]
    return world.relate(subjects, values).label, chosen, subjects[values == chosen]


def _pairs(edges: Edges, subjects: Int64s | None = None) -> list[Row]:
    kept = ... if subjects is None else np.isin(edges[0], subjects)
    return list(zip(edges[0][kept].tolist(), edges[1][kept].tolist(), strict=True))


def _with_mismatches(pattern: Pattern, columns: list[str], rows: list[Row]) -> Table:
    crossed = {(*row[:-1], other[-1]) for row, other in zip(rows, reversed(rows), strict=True)}
    return Table(pattern, columns, rows, sorted(crossed.difference(rows)))

"""What the ways of filling one column from another have in common."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from gqbe import results
from gqbe_common.probes.names import BY_ID, BY_NAME
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds
from query_server.fill.examples import Evidence
from query_server.infer.readings import Cell
from query_server.query.core import ENTITY

MOST_SHOWN = 6
"""A cell and its alternatives."""

Given = Mapping[int, Cell]
"""By column, what the cells of a row may mean."""


class Filling(NamedTuple):
    cell: results.Cell
    node: int | None
    """The entity in it."""


def filling(cells: Sequence[results.Cell], node: int | None = None) -> Filling:
    """With the first of some cells. The others are its alternatives."""
    text, _, entity, _, value_type, number = cells[0]
    alternatives = tuple([each.text for each in cells[1:]])
    return Filling(results.Cell(text, True, entity, alternatives, value_type, number), node)


class Proposal(NamedTuple):
    """What a rule gives for one row."""

    filling: Filling | None = None
    """None where the graph has nothing, or where a problem below keeps the cell empty."""
    total: int = 0
    """How many values fit."""
    is_ambiguous: bool = False
    """The row's cell fits several entities, which disagree."""
    is_contested: bool = False
    """The rule's rival gives something else."""


class Rule(Protocol):
    """How the cells of the `target` column follow from those of the `source` column."""

    source: int
    target: int
    evidence: Evidence

    @property
    def reads(self) -> Mapping[int, int]:
        """The columns that it looks at, each with the label of its values or `ENTITY`."""
        ...

    @property
    def matches_per_row(self) -> float: ...

    def sentences(self) -> list[str]:
        """The rule in words and then, if another explains the examples as well, that one."""
        ...

    def propose(self, reader: GraphReader, rows: Sequence[Given]) -> Rounds[list[Proposal]]: ...


def meanings(cell: Cell, label: int) -> dict[int, int]:
    """The nodes that a cell may mean, each with how well it fits. Lower is better."""
    if label == ENTITY:
        return cell.fits
    if label not in cell.values:
        return {}
    exact, rounded = cell.values[label]
    if len(exact) == 1 and (not rounded or rounded == range(exact[0], exact[0] + 1)):
        return {exact[0]: BY_ID}
    return {node: BY_ID if node in exact else BY_NAME for node in cell.nodes(label)}


def best_fitting(fits: Mapping[int, int], answered: Mapping[int, object]) -> list[int]:
    """Of the nodes that a rule has something for, those that fit the cell best."""
    best = min((fit for node, fit in fits.items() if node in answered), default=None)
    return [node for node, fit in fits.items() if fit == best and node in answered]

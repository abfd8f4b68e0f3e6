"""Chooses the shapes whose tables are worth weighing."""

import math
from collections.abc import Collection, Sequence
from copy import copy
from string import ascii_uppercase

import numpy as np

from gqbe.errors import Error, InvalidRequestError, NotConnectedError
from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Flags, int32s
from gqbe_common.probes.adjacency import Join
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask
from query_server.infer.narrowing import can_narrow, near_readings
from query_server.infer.paths import Paths
from query_server.infer.readings import Readings
from query_server.infer.shapes import Shape, ShapeFinder
from query_server.infer.table.aggregates import TotalFinder
from query_server.infer.table.candidates import matches_of
from query_server.infer.table.given import Given
from query_server.query.model import Condition, along, is_node, passes
from query_server.resolve.resolve import unknown_cell
from query_server.schema.catalog import Catalog

_MOST_SHAPES = 6
_LOG_SHAPE_LEAD = 14.0
"""A shape whose guess is this far behind the best one's is not measured."""
_LOG_NO_CHANCE = math.log(1e-3)
_LOG_NO_CHANCE_OF_TOTALS = math.log(0.03)
"""Longer paths to small numbers are many, slow to find, and chance themselves."""
_LOG_UNTYPED = math.log(0.1)


def find_shapes(
    reader: GraphReader, cells: Readings, given: Given, ignored: Collection[int], steps: Flags
) -> list[Shape]:
    """The likeliest that fit all rows but the strays or, failing that, most of them."""
    _check_cells_are_known(reader, given)
    info, count = reader.info, given.positives
    has_links = info.steps_through(Kind.LINK) > info.steps_through(Kind.EDGE)
    attempts = dict.fromkeys(
        [(count - given.strays, False), (count - given.strays, has_links), (count // 2 + 1, has_links)]
    )
    for least, links in attempts:
        finder = ShapeFinder(reader, cells, count, least, ignored)
        if (least, links) == next(iter(attempts)) and (shapes := _near_shapes(reader, finder, given, steps)):
            return _likeliest(shapes)
        totals = TotalFinder(reader, finder, steps)
        for paths in finder.path_rounds(links):
            shapes = _plain_and_totals(finder, totals, paths, given)
            if not finder.search or _are_enough(finder, shapes, given) or reader.out_of_time():
                break
        if shapes:
            return _likeliest(shapes)
    if totals.lacked_room:
        reader.ran_out_of_room()
    demand_a_whole_search(reader)
    raise _failure(reader, finder)


def demand_a_whole_search(reader: GraphReader) -> None:
    """Before the examples are blamed for fitting no table."""
    if not reader.exact:
        raise NotConnectedError(
            f"No table was found within the budget: {reader.inexact_reason}. The examples may well be right. "
            "Try again, or use a server with a larger --budget-seconds and --budget-rows."
        )


def _near_shapes(reader: GraphReader, finder: ShapeFinder, given: Given, steps: Flags) -> list[Shape]:
    """Where a column has very many readings, the shapes of the near ones alone, if they are no chance."""
    if given.is_doubted or not can_narrow(finder.labels):
        return []
    near = copy(finder)
    near.labels = near_readings(reader, finder.rows, finder.labels, finder.least, steps)
    shapes = _plain_and_totals(near, TotalFinder(reader, near, steps), next(near.path_rounds(False)), given)
    return shapes if _are_no_chance(near, shapes) else []


def _plain_and_totals(
    finder: ShapeFinder, totals: TotalFinder, paths: Paths | None, given: Given
) -> list[Shape]:
    shapes = finder.shapes(paths, range(finder.width))
    return shapes + totals.shapes(paths, shapes, given.is_doubted)


def _likeliest(shapes: Sequence[Shape]) -> list[Shape]:
    best = sorted(shapes, key=lambda shape: -shape.log_odds)[:_MOST_SHAPES]
    return [shape for shape in best if shape.log_odds > best[0].log_odds - _LOG_SHAPE_LEAD]


def _are_enough(finder: ShapeFinder, shapes: Sequence[Shape], given: Given) -> bool:
    """Longer paths are looked for while those at hand may be chance."""
    assert finder.search
    if not shapes:
        return False
    if finder.search.length > 2 or finder.search.is_thorough:
        return True
    return not given.is_doubted and _are_no_chance(finder, shapes)


def _are_no_chance(finder: ShapeFinder, shapes: Sequence[Shape]) -> bool:
    if not shapes or finder.reads_names_as_values(max(shapes, key=lambda shape: shape.log_odds)):
        return False
    return any(
        not shape.tree.hops or (shape.support == len(finder.rows) and _is_no_chance(shape))
        for shape in shapes
    )


def _is_no_chance(shape: Shape) -> bool:
    return shape.log_chance < (_LOG_NO_CHANCE_OF_TOTALS if shape.query.has_totals else _LOG_NO_CHANCE)


def with_and_without_type(
    reader: GraphReader, shape: Shape, given: Given, steps: Flags
) -> Rounds[list[Shape]]:
    """Where only a type can say what a table is about, the shape with the examples' type and without."""
    info, core = reader.info, shape.query.core
    owner, type_steps = core.owner(core.variables[0]), info.steps_of(Kind.TYPE)
    if (
        shape.tree.hops
        or not type_steps
        or not steps[type_steps[0]]
        or any(info.step_types[hop.step] for hop in core.hops_from[owner])
    ):
        return [shape]
    owners = np.unique((yield from matches_of(reader, shape.query, given.rows[: given.positives]))[:, owner])
    _, (_, types) = yield from ask(Join(owners, np.full(len(owners), type_steps[0], np.int32), 16))
    distinct, counts = np.unique(types, return_counts=True)
    shared = int32s(distinct[counts >= min(len(owners), shape.support)][:64])
    sizes, _ = yield from ask(Join(shared, np.full(len(shared), type_steps[1], np.int32), 0))
    typed = [
        shape._replace(
            query=shape.query._replace(
                conditions=(Condition(owner, along(type_steps[:1], passes(is_node(node)))),)
            )
        )
        for node in shared[np.argsort(sizes, kind="stable")[:2]].tolist()
    ]
    return [*typed, shape.times(_LOG_UNTYPED * bool(typed))]


def with_stated(
    reader: GraphReader, shapes: Sequence[Shape], given: Given, where: Sequence[str]
) -> list[Shape]:
    """The shapes in which the conditions make sense."""
    from query_server.infer.table.stated import with_where_bound  # Only these pay for a parser of SQL.

    catalog, stated, errors = Catalog(reader), [], []
    for shape in shapes:
        matches = reader.run(matches_of(reader, shape.query, given.rows[: given.positives]))
        try:
            query = with_where_bound(catalog, shape.query, matches, where)
        except InvalidRequestError as error:
            errors.append(error)
        else:
            stated.append(shape._replace(query=query))
    # A condition that fails in the likeliest shape is a mistake, unless one nearly as likely can take it.
    if not stated or (errors and stated[0].log_odds < shapes[0].log_odds - 5):
        raise errors[0]
    return stated


def _check_cells_are_known(reader: GraphReader, given: Given) -> None:
    for row in given.rows:
        for cell in row:
            if not (cell.fits or cell.values or cell.spans):
                raise unknown_cell(reader, cell.text)


def _failure(reader: GraphReader, finder: ShapeFinder) -> Error:
    if len(finder.readable) == finder.width and finder.search:
        if not finder.joins_some:
            return finder.search.failure()
        return NotConnectedError(
            "Found no one way to join all the columns that fits most of the examples. "
            "Check that they are rows of one table, or try them one at a time."
        )
    column = next(column for column, labels in enumerate(finder.labels) if not labels)
    cells = ", ".join(f"{row[column].text!r:.40}" for row in finder.rows[:4])
    return NotConnectedError(
        "No attribute, and no total over related rows, gives the cells of column "
        f"{ascii_uppercase[column]}: {cells}. Check them, or leave that column out."
    )

"""Decides whether the cells of a ranked query are all entities and, if so, which."""

from collections.abc import Collection

from query_server.cluster.reader import GraphReader
from query_server.infer.readings import Readings
from query_server.infer.shapes import Shape, ShapeFinder
from query_server.query.core import ENTITY
from query_server.resolve.matching import Fits
from query_server.resolve.resolve import Resolved, choose_entities

_LOG_LEAD = 3.0
"""A reading this far behind the best one is ruled out."""
_MANY_NAMESAKES = 200


def read_entities(
    reader: GraphReader, cells: Readings, count: int, ignored: Collection[int], as_values: bool
) -> Resolved | None:
    """The entities of all rows, the first `count` being examples. None if a column holds values."""
    flat = [cell for row in cells.rows for cell in row]
    fits = likely = [cell.fits for cell in flat]
    width, names_entities = len(cells.rows[0]), reader.info.names_entities
    may_be_values = as_values and any(
        (not cell.fits and (cell.values or cell.spans))
        or not all(names_entities[label] for label in cell.values)
        for cell in flat
        if not cell.is_id
    )
    namesakes = max(map(len, fits))
    if may_be_values or (width > 1 and namesakes > (1 if count > 1 else _MANY_NAMESAKES)):
        finder = ShapeFinder(reader, cells, count, count - count // 4, ignored, by_name=True)
        if may_be_values and not all(ENTITY in labels for labels in finder.labels):
            return None
        shapes = _joining_shapes(finder)
        if width == 1 and may_be_values and all(cell.spans for cell in flat):
            return None
        if width > 1 and shapes and any(label != ENTITY for _, label in shapes[0].tree.columns.values()):
            return None
        if width > 1 and shapes and namesakes > 1:
            likely = _in_matches(fits, shapes, width)
    return choose_entities(reader, [cell.text for cell in flat], fits, likely, width, cells.entities)


def _joining_shapes(finder: ShapeFinder) -> list[Shape]:
    shapes: list[Shape] = []
    for paths in finder.path_rounds(links=True):
        shapes = finder.shapes(paths, range(finder.width))
        # A ranking is of entities wherever the names are joined as such.
        shapes.sort(key=lambda shape: (-shape.support, finder.reads_names_as_values(shape)))
        if not finder.search or finder.search.is_thorough:
            break
        if shapes and (finder.search.length > 2 or not finder.reads_names_as_values(shapes[0])):
            break
    return shapes


def _in_matches(fits: list[Fits], shapes: list[Shape], width: int) -> list[Fits]:
    """For each cell, its entities in the likeliest shapes or, with none there, all that it fits."""
    meant: list[set[int]] = [set() for _ in fits]
    for shape in shapes:
        if shape.support == shapes[0].support and shape.log_odds > shapes[0].log_odds - _LOG_LEAD:
            for example, matches in shape.tree.matches.items():
                for place, column in enumerate(shape.tree.columns):
                    meant[example * width + column].update(match.cells[place] for match in matches)
    return [
        {node: fit for node, fit in own.items() if node in nodes} or own
        for own, nodes in zip(fits, meant, strict=True)
    ]

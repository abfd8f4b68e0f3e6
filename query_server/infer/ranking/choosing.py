"""Chooses the likeliest tree of paths as the core, and keeps the paths that rival it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from query_server.cluster.reader import GraphReader
from query_server.infer.connecting import PathSearch
from query_server.infer.paths import ColumnPath, Paths
from query_server.infer.ranking.steering import Steering
from query_server.infer.trees import Tree, grow_trees
from query_server.query.binding import LONGEST_PATH_BETWEEN
from query_server.query.core import Core
from query_server.query.model import Condition, along

_TRIES = 24
_RIVALS_PER_PATH = 4
_MOST_RIVALS = 8
_LEAST_RIVAL_ODDS = 0.02
_RIVAL_SCALE = 4.0
"""A tuple that is related in the wrong way is further off than one that lacks a shared feature."""


class Choice(NamedTuple):
    core: Core
    paths: list[Condition]
    """The core's, as steering knows them."""
    rivals: list[Condition]
    """Paths that may have been meant instead. A tuple that has them too is right either way."""
    has_core: list[bool]
    """For each example, whether it matches the core."""


def choose_core(reader: GraphReader, search: PathSearch, steering: Steering, first_length: int) -> Choice:
    """By the shortest paths that most examples have or, failing that, that any has."""
    best: tuple[Tree, Paths, set[int]] | None = None
    for paths in search.paths(first_length):
        count, left_out = paths.cells.example_count, _left_out(reader, paths, steering)
        tree = _likeliest_tree(paths, left_out)
        if tree and (detours := _detours(paths, tree, left_out)):
            tree = _likeliest_tree(paths, left_out | detours) or tree
        if tree and (not best or _support(tree) > _support(best[0])):
            best = tree, paths, left_out
        if best and (2 * _support(best[0]) > count or search.is_thorough or search.length > first_length):
            break
    if not best:
        raise search.failure()
    tree, paths, left_out = best
    count = paths.cells.example_count
    matched = range(count) if _support(tree) == count else tree.matches or paths.witnesses(tree.paths[0])
    core, _ = tree.to_core(reader.info, paths.cells.width)
    rivals = _rivals(paths, tree, core, left_out)
    return Choice(
        core, list(map(_as_condition, tree.paths)), rivals, [each in matched for each in range(count)]
    )


def _as_condition(path: ColumnPath, weight: float = 0.0) -> Condition:
    return Condition(path.columns[0], along(path.steps), 1, None, path.columns[1], weight, False)


def _support(tree: Tree) -> int:
    return len(tree.matches) or tree.paths[0].support


def _left_out(reader: GraphReader, paths: Paths, steering: Steering) -> set[int]:
    if not steering:
        return set()
    found = [path for path in paths.likeliest_first() if path.steps]
    steering.recognise(reader, paths.cells.width, list(map(_as_condition, found)))
    return {path.number for path in found if steering.excludes(_as_condition(path))}


def _detours(paths: Paths, tree: Tree, left_out: set[int]) -> set[int]:
    """Longer paths that start or end with an edge which itself joins the same cells of as many examples.

    That directors made a film and its sequel says something of the film, and not how the two are related.
    """
    found: set[int] = set()
    for (one, other), _, steps, *_ in tree.paths:
        if len(steps) > 1:
            rivals = [each for each in paths.likeliest_first([one], [other]) if each.number not in left_out]
            direct = {each.steps[0]: each.support for each in rivals if len(each.steps) == 1}
            found.update(
                each.number
                for each in rivals
                if each.steps[1:] and max(direct.get(each.steps[end], 0) for end in (0, -1)) >= each.support
            )
    return found if any(path.number in found for path in tree.paths) else set()


def _likeliest_tree(paths: Paths, left_out: set[int]) -> Tree | None:
    """Prim's algorithm, passing over each path that cannot be added without losing an example."""
    width, tree = paths.cells.width, None
    if width == 2:
        path = next(
            (each for each in paths.likeliest_first() if each.steps and each.number not in left_out), None
        )
        return path and Tree.of_path(path, {})
    for _ in range(width - 1):
        best = None
        for grown in grow_trees(paths, tree, range(width), _TRIES, left_out=left_out):
            if not grown.shows_an_entity_twice():
                best = grown if not best or len(grown.matches) > len(best.matches) else best
                if not tree or len(grown.matches) >= min(len(tree.matches), grown.paths[-1].support):
                    break
        if not (tree := best):
            break
    return tree


def _rivals(paths: Paths, tree: Tree, core: Core, left_out: set[int]) -> list[Condition]:
    joined_at = _joined_at(tree.paths, paths.cells.width)
    rivals: list[Condition] = []
    least = min(joined_at.values()) + math.log(_LEAST_RIVAL_ODDS)
    for path in paths.likeliest_first():
        if path.log_odds < least or len(rivals) > 16 * _MOST_RIVALS:
            break
        odds = math.exp(min(0.0, path.log_odds - joined_at[path.columns]))
        if odds >= _LEAST_RIVAL_ODDS and 0 < len(path.steps) <= LONGEST_PATH_BETWEEN:
            is_in_core = path.steps == tuple([hop.step for hop in core.route(*path.columns)])
            if not is_in_core and path.number not in left_out:
                rivals.append(_as_condition(path, _RIVAL_SCALE * math.log1p(odds)))
    rivals.sort(key=lambda rival: -rival.weight)
    return rivals[: min(_RIVALS_PER_PATH * len(tree.paths), _MOST_RIVALS)]


def _joined_at(paths: Sequence[ColumnPath], width: int) -> dict[tuple[int, int], float]:
    """For each two columns, the log odds of the weakest path on the tree's way between them."""
    parts = [[column] for column in range(width)]
    joined_at: dict[tuple[int, int], float] = {}
    for path in sorted(paths, key=lambda path: -path.log_odds):
        left, right = (parts[column] for column in path.columns)
        joined_at |= {(min(one, other), max(one, other)): path.log_odds for one in left for other in right}
        left += right
        for column in right:
            parts[column] = left
    return joined_at

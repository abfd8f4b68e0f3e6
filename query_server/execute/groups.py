"""Totals and windows: what each group of rows comes to, and where a row stands in its group."""

from collections.abc import Sequence

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s
from gqbe_common.kernels.compiling import kernel
from gqbe_common.operators import add_exactly
from query_server.execute.vectors import (
    Numbers,
    Picks,
    Spelt,
    Stored,
    Vector,
    first_rows,
    group_numbers,
    take_or_empty,
)


def total(function: str, cells: Vector, groups: Int32s, count: int, separator: str = "") -> Vector:
    """One for each of `count` groups. The cells are those that count, in the order that the total wants."""
    if function == "first":
        return take_or_empty(cells, first_rows(groups, count))
    if function == "only":
        if group_numbers([groups, cells.ranks()], len(groups))[1] > group_numbers([groups], len(groups))[1]:
            raise InvalidRequestError(
                "A column differs between the rows of a group. Group by it, or take a total of it."
            )
        return take_or_empty(cells, first_rows(groups, count))
    if function in ("least", "greatest"):
        return take_or_empty(cells, _extremes(cells, groups, count, function == "greatest"))
    counts = np.bincount(groups, minlength=count)
    if function == "count":
        return Numbers("number", counts.astype(np.float64))
    if function == "joined":
        spelt, parts = cells.spelt(), [list[str]() for _ in range(count)]
        for group, place in zip(groups.tolist(), spelt.places.tolist(), strict=True):
            parts[group].append(spelt.texts[place])
        return Spelt("text", np.where(counts > 0, np.arange(count), -1), list(map(separator.join, parts)))
    numbers = cells.numbers()
    if function == "median":
        ordered, ends = np.append(numbers[np.lexsort((numbers, groups))], np.nan), counts.cumsum()
        sums = (ordered[ends - 1 - counts // 2] + ordered[ends - counts + counts // 2]) / 2
    else:
        sums = add_up(numbers, groups, count) / (np.maximum(counts, 1) if function == "mean" else 1)
    return Numbers("number", np.where(counts > 0, sums, np.nan))


def _extremes(cells: Vector, groups: Int32s, count: int, greatest: bool) -> Int64s:
    """For each group, the row of its least or greatest cell, or -1."""
    ranks = cells.codes if isinstance(cells, Numbers) else cells.ranks().astype(np.float64)
    best = np.full(count, -np.inf if greatest else np.inf)
    (np.maximum if greatest else np.minimum).at(best, groups, ranks)
    rows = np.flatnonzero(ranks == best.take(groups))
    return np.append(rows, -1).take(first_rows(groups.take(rows), count))


def counting(function: str, cells: Vector) -> Flags:
    """Which cells a total takes."""
    if function in ("first", "only"):
        return np.ones(len(cells), np.bool_)
    if function in ("count", "joined") or cells.type == "text":
        return ~cells.are_empty()
    if isinstance(cells, Stored):
        return (cells.nodes >= 0) & (cells.nodes < cells.labels.info.typed_ends.item(cells.label))
    return ~np.isnan(cells.numbers())


def windowed(
    function: str, cells: Vector, groups: Int32s, keys: Sequence[np.ndarray], back: int | None
) -> Vector:
    """One for each row. `keys` order the rows of a group."""
    size, order = len(groups), np.lexsort([*keys[::-1], groups])
    positions, cells = np.arange(size), cells.take(order)
    firsts, lasts = _runs([groups.take(order)], size)
    tie_firsts, tie_lasts = _runs([each.take(order) for each in (groups, *keys)], size)
    found: Vector
    if function in ("row_number", "rank"):
        found = Numbers("number", (tie_firsts if function == "rank" else positions) - firsts + 1.0)
    elif function == "dense_rank":
        ranks = (tie_firsts == positions).cumsum()
        found = Numbers("number", ranks - ranks.take(firsts) + 1.0)
    elif function == "previous":
        picks = positions - (1 if back is None else back)
        found = take_or_empty(cells, np.where((picks >= firsts) & (picks <= lasts), picks, -1))
    elif back is None:
        found = _running(function, cells, firsts, tie_lasts + 1)
    else:
        found = _running(function, cells, np.maximum(firsts, positions - back), positions + 1)
    back_in_place = np.empty(size, np.int64)
    back_in_place[order] = positions
    return found.take(back_in_place)


def _runs(keys: Sequence[np.ndarray], size: int) -> tuple[Int64s, Int64s]:
    """For each row, the first and the last row of its run of equal keys."""
    is_first = np.ones(size, np.bool_)
    is_first[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    starts, runs = np.append(np.flatnonzero(is_first), size), is_first.cumsum()
    return starts.take(runs - 1), starts.take(runs) - 1


def _running(function: str, cells: Vector, starts: Picks, ends: Picks) -> Vector:
    """For each row, the total of the cells from its start up to its end."""
    if function == "first":
        return cells.take(starts)
    counts = counting(function, cells)
    sizes = _fold_ranges(np.add, counts.astype(np.float64), starts, ends, 0.0)
    if function == "count":
        return Numbers("number", sizes)
    if function in ("sum", "mean"):
        sums = _fold_ranges(np.add, np.where(counts, cells.numbers(), 0), starts, ends, 0.0)
        return Numbers(
            "number", np.where(sizes > 0, sums / (np.maximum(sizes, 1) if function == "mean" else 1), np.nan)
        )
    order = np.argsort(cells.ranks(), kind="stable")[:: 1 if function == "least" else -1]
    places = np.empty(len(order))
    places[order] = np.arange(len(order))
    best = _fold_ranges(np.minimum, np.where(counts, places, len(order)), starts, ends, len(order))
    return take_or_empty(cells, np.append(order, -1).take(best.astype(np.int64)))


def _fold_ranges(combine: np.ufunc, numbers: Floats, starts: Picks, ends: Picks, neutral: float) -> Floats:
    """A range is cut into blocks of powers of two. Differences of one long running sum would lose digits."""
    folded, lengths, starts, width = (
        np.full(len(starts), neutral, np.float64),
        ends - starts,
        starts.copy(),
        1,
    )
    while width <= lengths.max(initial=0):
        rows = np.flatnonzero(lengths & width)
        folded[rows] = combine(folded[rows], numbers.take(starts[rows]))
        starts[rows] += width
        numbers, width = combine(numbers[:-width], numbers[width:]), 2 * width
    return folded


@kernel
def add_up(numbers: Floats, groups: Int32s, count: int) -> Floats:
    """For each group, with what rounding took from it."""
    sums, lost = np.zeros(count), np.zeros(count)
    for i, group in enumerate(groups):
        sums[group], part = add_exactly(sums[group], numbers[i])
        lost[group] += part
    return sums + lost

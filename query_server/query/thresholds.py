"""The bounds that a person may have chosen for a range, with their priors.

A person looks at a value of the attribute and rounds it, the more coarsely the likelier, or takes the
mean. For dates, the round values are the starts of years, months and days.
"""

import math
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import (
    Floats,
    Int32s,
    Int64s,
    UInt64s,
    join_fields,
    lower_bound,
    sum_by,
)
from gqbe_common.kernels.bits import bit_count
from gqbe_common.kernels.compiling import kernel, widen
from gqbe_common.kernels.hash_table import group_rows
from gqbe_common.values import ValueType
from query_server.query.evidence import Evidence, Ordered, Witnesses, run_starts

# A multiple of a power of ten, as that power's distance from the first significant digit, and its prior.
_ROUNDINGS = ((0, 5, 0.2), (0, 1, 0.42), (1, 5, 0.14), (1, 1, 0.14))
_UNROUNDED = 0.08
_MEAN = 0.12
_CALENDAR = (("Y", 0.5, 0.5), ("M", 0.3, 0.15), ("D", 0.2, 0.0))
"""A unit, the prior of its start as a bound, and that of one whole such period as the range."""
_INCLUSIVE = 0.35
"""How often a person writes "at least" rather than "more than"."""
_ABOVE, _BELOW, _BOTH = 0.5, 0.32, 0.18
_MOST_LOOKED_AT = 64
_MOST_PAIRED = 3
_POWERS_OF_TEN, _LARGEST = np.array([float(10**power) for power in range(304)]), 1e300


class Ranges(NamedTuple):
    """Each holds the codes from its low up to its high."""

    paths: Int32s
    priors: Floats
    masks: UInt64s
    shares: Floats
    lows: Floats
    highs: Floats


def likely_ranges(evidence: Evidence) -> list[Ranges]:
    info, labels, found = evidence.info, evidence.paths.labels, []
    is_number = (info.value_types[labels] == ValueType.NUMBER)[evidence.typed.paths]
    if is_number.any():
        numbers = Ordered._make(field[is_number] for field in evidence.typed)
        found += number_ranges(numbers, info.value_means[labels], evidence.witnesses)
    if not is_number.all():
        found += _date_ranges(
            Ordered._make(field[~is_number] for field in evidence.typed), evidence.witnesses
        )
    return found


def mask_ranges(values: Ordered, paths: Int32s, priors: Floats, lows: Floats, highs: Floats) -> Ranges:
    return Ranges(paths, priors, *_mask_ranges(*values, paths, lows, highs), lows, highs)


def number_ranges(values: Ordered, means: Floats, witnesses: Witnesses) -> list[Ranges]:
    """Those with a lower bound, with an upper one, and with both. `means` has an entry for each path."""
    paths, at, odds = _add_up(*_round_numbers(*values[:2], _odds_of_looking(values, witnesses), means))
    bounds, both_paths = np.concatenate((at, np.nextafter(at, np.inf))), np.concatenate((paths, paths))
    inclusive, exclusive = _INCLUSIVE * odds, (1 - _INCLUSIVE) * odds
    odds_as_low, odds_as_high = np.concatenate((inclusive, exclusive)), np.concatenate((exclusive, inclusive))
    return _bound(values, both_paths, bounds, odds_as_low, odds_as_high, witnesses)


def _date_ranges(values: Ordered, witnesses: Witnesses) -> list[Ranges]:
    odds = _odds_of_looking(values, witnesses)
    looked = np.flatnonzero(odds)
    moments = np.floor(values.codes[looked]).astype("datetime64[s]")
    all_bounds, periods = [], []
    for unit, prior, as_period in _CALENDAR:
        starts = moments.astype(f"datetime64[{unit}]")
        firsts = run_starts(starts.view(np.int64) * (values.paths[-1] + 1) + values.paths[looked])
        paths, sums = values.paths[looked[firsts]], np.add.reduceat(odds[looked], firsts)
        lows, highs = ((starts[firsts] + later).astype(moments.dtype).astype(float) for later in (0, 1))
        all_bounds += [(paths, edges, prior / 2 * sums) for edges in (lows, highs)]
        if as_period:
            periods.append(mask_ranges(values, paths, as_period * sums, lows, highs))
    paths, at, bound_odds = _add_up(*join_fields(all_bounds))
    return [*_bound(values, paths, at, bound_odds, bound_odds, witnesses), *periods]


def _odds_of_looking(values: Ordered, witnesses: Witnesses) -> Floats:
    """That a person looks at each of a path's values. Of many, only some are weighed."""
    counts = np.bincount(values.paths)[values.paths]
    # The examples are no fair sample, but they show what lies near the bound.
    odds = np.bitwise_count(values.masks & ~witnesses.wanted) + (1.0 if witnesses.is_census else 0.3) * (
        values.masks & witnesses.wanted != 0
    )
    odds *= np.arange(len(counts)) % -(-counts // _MOST_LOOKED_AT) == 0
    shares: Floats = odds / np.bincount(values.paths, odds)[values.paths]
    return shares


def _add_up(paths: Int32s, bounds: Floats, priors: Floats) -> tuple[Int32s, Floats, Floats]:
    """The distinct bounds of each path, each with the sum of its priors."""
    keys = np.empty((len(paths), 3), np.int32)
    keys[:, 0], keys[:, 1:] = paths, (bounds + 0.0).view(np.int32).reshape(-1, 2)
    firsts, groups = group_rows(keys, 3)
    return paths[firsts], bounds[firsts], sum_by(groups, priors)


def _bound(
    values: Ordered, paths: Int32s, bounds: Floats, as_low: Floats, as_high: Floats, witnesses: Witnesses
) -> list[Ranges]:
    endless = np.full(len(bounds), np.inf)
    above = mask_ranges(values, paths, _ABOVE * as_low, bounds, endless)
    below = mask_ranges(values, paths, _BELOW * as_high, -endless, bounds)
    # People who give both bounds include both.
    lows, highs = (
        _best_of_each_path(paths, _tightness(ranges, odds, witnesses))
        for ranges, odds in ((above, as_high), (below, as_low))
    )
    own, first, second = np.nonzero((lows[:, :, None] >= 0) & (highs[:, None, :] >= 0))
    low, high = lows[own, first], highs[own, second]
    priors = 2 * _BOTH * as_high[low] * as_low[high]
    return [above, below, mask_ranges(values, paths[low], priors, bounds[low], bounds[high])]


@kernel
def _round_numbers(
    paths: Int32s, codes: Floats, odds: Floats, means: Floats
) -> tuple[Int32s, Floats, Floats]:
    """Each path's mean, and each of its values as it is and rounded down and up; with paths and priors."""
    size, most = 0, len(paths) * (2 * len(_ROUNDINGS) + 2)
    own, bounds, priors = np.empty(most, np.int32), np.empty(most), np.zeros(most)
    latest = np.empty(2 * len(_ROUNDINGS), np.int64)
    end = 0
    while end < len(paths):
        start, first, is_whole = end, size, True
        while end < len(paths) and paths[end] == paths[start]:
            is_whole &= codes[end] % 1 == 0
            end += 1
        spread = min(max(codes[end - 1] - codes[start], 1e-9), _LARGEST)
        # Nobody writes more digits of a mean than it takes to place it among the values.
        scale = 10.0 if is_whole else _POWERS_OF_TEN[max(2 - math.floor(math.log10(spread)), 0)]
        bounds[size], priors[size] = np.floor(means[paths[start]] * scale + 0.5) / scale, _MEAN
        size += 1
        for place in range(len(latest)):
            latest[place] = first
        for i in range(start, end):
            if not odds[i]:
                continue
            bounds[size], priors[size] = codes[i], _UNROUNDED * odds[i]
            size += 1
            # Years differ only in their last digits, so those are the significant ones.
            digit = math.floor(
                math.log10(min(max(abs(codes[i]), 1 / _LARGEST), spread) if codes[i] else spread)
            )
            for place in range(len(latest)):
                later, multiple, prior = _ROUNDINGS[place >> 1]
                # Dividing last gives 0.3 where multiplying gives 0.30000000000000004.
                up, down = (
                    multiple * _POWERS_OF_TEN[max(digit - later, 0)],
                    _POWERS_OF_TEN[max(later - digit, 0)],
                )
                if is_whole and digit < later:
                    up = down = 1.0
                steps = codes[i] * down / up
                rounded = (np.ceil(steps) if place & 1 else np.floor(steps)) * up / down
                # Neighbouring values mostly round alike.
                if rounded != bounds[latest[place]]:
                    latest[place], bounds[size] = size, rounded
                    size += 1
                priors[latest[place]] += prior / 2 * odds[i]
        for i in range(first, size):
            own[i] = paths[start]
    return own[:size], bounds[:size], priors[:size]


def _tightness(ranges: Ranges, odds: Floats, witnesses: Witnesses) -> Floats:
    """The odds of each range, given the examples. 0 unless it holds them and leaves something out."""
    fits = witnesses.cover(ranges.masks) & (ranges.shares < 1)
    tightness: Floats = fits * odds / np.maximum(ranges.shares, 1e-9) ** len(witnesses.positives)
    return tightness


@kernel
def _best_of_each_path(paths: Int32s, all_scores: Floats) -> Int64s:
    """For each path, the positions of its few highest scores above 0, and then -1."""
    count = 0
    for path in paths:
        count = max(count, path + 1)
    picks, scores = np.full((count, _MOST_PAIRED), -1, np.int64), np.zeros((count, _MOST_PAIRED))
    for i, path in enumerate(paths):
        pick, score = i, all_scores[i]
        for place in range(_MOST_PAIRED):
            if score > scores[path, place]:
                pick, picks[path, place] = picks[path, place], pick
                score, scores[path, place] = scores[path, place], score
    return picks


@kernel
def _mask_ranges(
    value_paths: Int32s, codes: Floats, masks: UInt64s, paths: Int32s, lows: Floats, highs: Floats
) -> tuple[UInt64s, Floats]:
    """For each range, the witnesses with a value in it, and its share of the values that witnesses have."""
    up_to, onward, seen = masks.copy(), masks.copy(), np.zeros(len(masks) + 1, np.int64)
    for i, mask in enumerate(masks):
        seen[i + 1] = seen[i] + max(1, widen(bit_count(mask)))
    starts = np.zeros(value_paths[-1] + 2, np.int64)
    for path in value_paths:
        starts[path + 1] += 1
    for path in range(len(starts) - 1):
        starts[path + 1] += starts[path]
        for i in range(starts[path] + 1, starts[path + 1]):
            up_to[i] |= up_to[i - 1]
        for i in range(starts[path + 1] - 2, starts[path] - 1, -1):
            onward[i] |= onward[i + 1]
    found, shares = np.zeros(len(paths), np.uint64), np.empty(len(paths))
    for i, path in enumerate(paths):
        start, end = starts[path], starts[path + 1]
        first, last = lower_bound(codes, start, end, lows[i]), lower_bound(codes, start, end, highs[i])
        shares[i] = max(0, seen[last] - seen[first]) / (seen[end] - seen[start])
        if first < last and first == start:
            found[i] = up_to[last - 1]
        elif first < last and last == end:
            found[i] = onward[first]
        else:
            for value in range(first, last):
                found[i] |= masks[value]
    return found, shares

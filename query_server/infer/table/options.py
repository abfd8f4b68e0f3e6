"""The conditions that the examples meet: a proposed test on a path, its absence, or a number of ends."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Floats, Int32s, Int64s, UInt64s, join_fields, sum_by
from gqbe_common.kernels.hash_table import group_rows, number_keys
from gqbe_common.values import ValueType
from query_server.infer.table.exploring import Counts
from query_server.infer.table.path_priors import is_key
from query_server.infer.table.priors import log_weights, trait
from query_server.infer.table.weights import Weights
from query_server.infer.table.witnesses import Chosen
from query_server.query.core import ENTITY
from query_server.query.evidence import Evidence, Ordered, Paths, Proposals
from query_server.query.model import ANYTHING, Condition, Pattern, along, passes
from query_server.query.thresholds import mask_ranges, number_ranges

_COUNT_TRAITS = np.array(
    [trait(f"count_{each}") for each in ("at_least", "from_one", "at_most", "between", "exactly")]
)
_FEW_VALUES = 6
_NO_BOUND = 2**31 - 1
_LEAST_GUESS_OF_NONE = 0.25
"""Hubs raise a path's mean fanout, so more rows have no such end than that mean suggests."""


class Options(NamedTuple):
    """Conditions, of which few are ever made. The arrays have an entry for each."""

    paths: Int32s
    priors: Floats
    masks: UInt64s
    """The witnesses that meet it, as far as they were read."""
    unread: UInt64s
    """The witnesses for which that may be wrong."""
    guesses: Floats
    """At the share of all rows that meet it."""
    sorts: Int64s
    """The same for those of one path that differ only in their operands."""
    traits: Int64s
    make: Callable[[int], Condition]


def all_options(
    evidence: Evidence,
    chosen: Chosen,
    proposed: Sequence[tuple[str, Proposals]],
    counts: Counts,
    weights: Weights,
) -> Options:
    """Each of the proposals comes after the name of its kind."""
    groups = [
        *_signed(evidence, chosen, proposed),
        *_existence(evidence, chosen),
        *_counting(evidence, chosen, counts),
    ]
    paths, priors, masks, unread, guesses, sorts, traits = join_fields(group[:-1] for group in groups)
    sizes = [len(group.paths) for group in groups]
    starts, numbers = np.cumsum([0, *sizes]), np.arange(len(groups)).repeat(sizes)
    priors *= _path_priors(evidence)[paths]
    picks = np.flatnonzero((priors > 0) & chosen.witnesses.cover(masks & ~unread))

    def make(position: int) -> Condition:
        option = picks.item(position)
        return groups[numbers.item(option)].make(option - starts.item(numbers.item(option)))

    sorts = sorts[picks] * len(groups) + numbers[picks]
    paths, traits = paths[picks], traits[picks] | _path_traits(evidence)[paths[picks]]
    priors = priors[picks] * np.exp(log_weights(traits, weights))
    return Options(paths, priors, masks[picks], unread[picks], guesses[picks], sorts, traits, make)


def _path_traits(evidence: Evidence) -> Int64s:
    info, paths = evidence.info, evidence.paths
    is_value, is_root = paths.labels != ENTITY, paths.parents < 0
    hops = (~is_root & ~is_value).astype(np.int64)
    ancestors = paths.parents
    while (has_more := (ancestors >= 0) & (paths.parents[ancestors] >= 0)).any():
        hops += has_more
        ancestors = np.where(has_more, paths.parents[ancestors], -1)
    are_keys = [label != ENTITY and is_key(info.label_names[label]) for label in paths.labels.tolist()]
    traits: Int64s = (
        trait("on_a_shown_value") * (is_root & is_value)
        | trait("on_a_key") * np.array(are_keys)
        | trait("on_a_date") * (is_value & (info.value_types[paths.labels] == ValueType.DATE))
        | trait("on_few_values") * (is_value & (info.step_keys[2 * paths.labels + 1] <= _FEW_VALUES))
        | trait("on_another_entity") * (hops > 0)
        | trait("on_any_of_several") * ~paths.to_one
        | trait("far_away") * (hops > 2)
    )
    return traits


def _path_priors(evidence: Evidence) -> Floats:
    """0 for the type of entities that a step has led to, where all that it leads to have one type."""
    info, paths = evidence.info, evidence.paths
    priors, type_steps = paths.priors.copy(), info.steps_of(Kind.TYPE)
    for path in np.flatnonzero(paths.steps == type_steps.start).tolist() if type_steps else ():
        arrival = paths.steps.item(paths.parents.item(path))
        if (
            arrival >= 0
            and info.step_types[arrival ^ 1]
            and evidence.starts[path + 1] - evidence.starts[path] == 1
        ):
            priors[path] = 0
    return priors


def _on_path(
    paths: Paths, path: int, end: Pattern, at_least: int = 1, at_most: int | None = None
) -> Condition:
    steps = []
    while (parent := paths.parents.item(path)) >= 0:
        steps.append(paths.steps.item(path))
        path = parent
    return Condition(paths.variables.item(path), along(steps[::-1], end), at_least, at_most)


def _signed(evidence: Evidence, chosen: Chosen, named: Sequence[tuple[str, Proposals]]) -> list[Options]:
    """That a node at a path's end passes a test; and, where it leads to several, that none does."""
    known, witnesses, proposed = evidence.paths, chosen.witnesses, [each for _, each in named]
    traits = np.array([trait(name) for name, _ in named])
    paths, priors, masks, shares = join_fields(each[:-1] for each in proposed)
    sizes = [len(each.paths) for each in proposed]
    starts, sorts = np.cumsum([0, *sizes]).tolist(), np.arange(len(proposed)).repeat(sizes)
    is_met = witnesses.cover(masks)
    is_unmet = (
        ~known.to_one[paths] & (masks != 0) & (np.bitwise_count(masks & witnesses.wanted) <= witnesses.strays)
    )

    def options(picks: Int64s, at_least: int, at_most: int | None) -> Options:
        def make(position: int) -> Condition:
            option = picks.item(position)
            test = proposed[sorts.item(option)].test(option - starts[sorts.item(option)])
            return _on_path(known, paths.item(option), passes(test), at_least, at_most)

        own, met, of_ends, kinds = paths[picks], masks[picks], shares[picks], traits[sorts[picks]]
        # The share of the rows that reach an end that passes, if their numbers of ends are geometric.
        guesses = of_ends * known.fanouts[own] / (1 + of_ends * np.maximum(known.fanouts[own] - 1, 0))
        return Options(
            own,
            priors[picks],
            met,
            known.unread[own] & ~met,
            guesses,
            sorts[picks],
            kinds | trait("naming_an_entity") * ((kinds == trait("one_of")) & (known.labels[own] == ENTITY)),
            make,
        )

    none = options(np.flatnonzero(is_unmet), 0, 0)
    return [
        options(np.flatnonzero(is_met), 1, None),
        _negated(none, chosen, none.priors * known.tidiness[none.paths], none.traits | trait("negated")),
    ]


def _negated(options: Options, chosen: Chosen, priors: Floats, traits: Int64s) -> Options:
    guesses = np.maximum(1 - options.guesses, _LEAST_GUESS_OF_NONE)
    return options._replace(
        priors=priors, masks=chosen.everyone & ~options.masks, guesses=guesses, traits=traits
    )


def _existence(evidence: Evidence, chosen: Chosen) -> list[Options]:
    """That a path leads to anything, and that it leads to nothing."""
    known = evidence.paths
    paths = np.flatnonzero(known.parents >= 0).astype(np.int32)
    is_entity, tidiness, masks = (
        known.labels[paths] == ENTITY,
        known.tidiness[paths] ** 3,
        known.reached[paths],
    )
    some = Options(
        paths,
        tidiness,
        masks,
        known.unread[paths] & ~masks,
        np.minimum(known.fanouts[paths], 1),
        np.zeros(len(paths), np.int64),
        np.where(is_entity, trait("any_entity"), trait("any_value")),
        lambda i: _on_path(known, paths.item(i), ANYTHING),
    )
    none = _negated(some, chosen, tidiness, np.where(is_entity, trait("no_entity"), trait("no_value")))
    return [some, none._replace(make=lambda i: _on_path(known, paths.item(i), ANYTHING, 0, 0))]


def _counting(evidence: Evidence, chosen: Chosen, counts: Counts) -> list[Options]:
    """Bounds on how many neighbours a first step leads to."""
    known = evidence.paths
    many = np.flatnonzero((~known.to_one & (known.labels == ENTITY))[counts.paths])
    if not len(many):
        return []
    keys, places = number_keys(counts.paths[many].astype(np.int64) << 32 | counts.counts[many])
    masks, order = np.zeros(len(keys), np.uint64), keys.argsort()
    np.bitwise_or.at(masks, places, counts.masks[many])
    keys = keys[order]
    values = Ordered((keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.float64), masks[order])
    means = np.bincount(values.paths, values.codes) / np.maximum(np.bincount(values.paths), 1)
    above, below, both = number_ranges(values, means, chosen.witnesses)
    exact = mask_ranges(values, values.paths, 1 / values.codes**2, values.codes, values.codes + 1)
    or_none = below._replace(masks=below.masks | chosen.everyone & ~known.reached[below.paths])
    all_ranges = above, below, or_none, both, exact
    paths, priors, masks, shares, lows, highs = join_fields(all_ranges)
    sorts = np.arange(len(all_ranges)).repeat([len(each.paths) for each in all_ranges])
    priors *= (highs > 1) * known.tidiness[paths] ** 3
    # Counts are whole, so "above 6" and "at least 7" are one condition.
    least = np.array([each is not or_none for each in all_ranges])[sorts]
    lows, highs = np.maximum(np.ceil(lows), least), np.ceil(highs) - 1
    bounds = np.stack((paths, sorts, lows, highs), axis=1).clip(-1, _NO_BOUND).astype(np.int32)
    firsts, same = group_rows(bounds, 4)

    def make(position: int) -> Condition:
        path, _, at_least, at_most = bounds[firsts[position]].tolist()
        return _on_path(known, path, ANYTHING, at_least, None if at_most == _NO_BOUND else at_most)

    none = np.zeros(len(firsts), np.uint64)
    return [
        Options(
            paths[firsts],
            sum_by(same, priors),
            masks[firsts],
            none,
            shares[firsts],
            sorts[firsts],
            _COUNT_TRAITS[sorts[firsts]],
            make,
        )
    ]

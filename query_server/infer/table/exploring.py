"""Looks all around the rows that belong and a few others, by paths of ever lower prior.

Each level reads a bounded number of nodes, shared among its paths by their priors. A witness whose nodes
were not all read is marked `unread` on the paths beyond, so that it does not seem to fail every test there.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Floats, Int32s, Int64s, UInt64s, int32s, join_fields
from gqbe_common.kernels.compiling import kernel
from gqbe_common.kernels.hash_table import EMPTY, empty_slots, find_slot, mix, number_keys
from gqbe_common.probes.adjacency import Neighbourhood
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds
from query_server.infer.table.path_priors import StepFacts, weigh_longer_paths
from query_server.infer.table.witnesses import MOST_WITNESSES, Chosen
from query_server.query.core import ENTITY, Core
from query_server.query.evidence import Ends, Paths
from query_server.query.model import Query

_LONGEST_PATH = 4
"""Link rows and a last step to a value count too. A more than usual effort goes one step further."""

_PATHS_OF_A_LEVEL = 16
_OWN_NODES, _OTHER_NODES = 600, 300
"""How many nodes a level goes on from, around the rows that belong and around the others."""
_OWN_ENDS, _OTHER_ENDS = 3_000, 1_000
"""How many neighbours it reads by each step."""
_LEAST_NODES = 12
_FOR_THE_ROOTS = 4
_CROWD = 30
_KEPT_BESIDE_FOLLOWED = 0.1


class Effort(NamedTuple):
    least_prior: float
    """Of the paths that are gone on from."""
    scale: float = 1.0
    """Multiplies how much is read."""


class Counts(NamedTuple):
    """For each first step from each node: its path, its number of neighbours, and the node's witnesses."""

    paths: Int32s
    counts: Int32s
    masks: UInt64s


class Explored(NamedTuple):
    paths: Paths
    ends: Ends
    counts: Counts


class _Runs(NamedTuple):
    """A *run* is the neighbours of one node by one step."""

    sources: Int64s
    """The position of its node among the ends."""
    steps: Int32s
    counts: Int32s
    read: Int32s
    """How many of its neighbours were read."""
    neighbours: Int32s
    """Those of one run after the other."""


def testable_variables(query: Query) -> list[int]:
    """Those that a condition may hang on: the entities, and the values that are shown as they are."""
    core, keys = query.core, query.key_variables()
    variables = [each for each in core.variables if each not in core.optional]
    return [each for each in variables if core.labels[each] == ENTITY or each in keys]


def explore(
    reader: GraphReader,
    core: Core,
    variables: Sequence[int],
    chosen: Chosen,
    facts: StepFacts,
    effort: Effort,
) -> Rounds[Explored]:
    paths, ends = _roots(core, variables, chosen)
    all_paths, all_ends, first = [paths], [ends], 0
    for depth in range(_LONGEST_PATH + (effort.scale > 1)):
        worth = _worth_going_on(reader.info, chosen, paths, effort) if depth else paths.priors
        if depth and (not worth.any() or reader.out_of_time()):
            break
        runs, tried, unread = yield from _step_on(reader.info, chosen, paths, ends, worth, effort, depth)
        keys, places = number_keys(ends.paths[runs.sources].astype(np.int64) << 32 | runs.steps)
        parents, steps = int32s(keys >> 32), int32s(keys & 0xFFFFFFFF)
        priors, tidiness = weigh_longer_paths(core, facts, paths, parents, steps, depth)
        # A first step is kept whatever its prior, since what lies beyond it may have a higher one.
        is_kept = priors > (_KEPT_BESIDE_FOLLOWED * effort.least_prior if depth else 0)
        numbers = np.where(is_kept, is_kept.cumsum() - 1, -1)[places]
        parents, steps, masks = parents[is_kept], steps[is_kept], ends.masks[runs.sources]
        ends, reached, cut, edges = _merge(
            numbers, runs.counts, runs.read, masks, runs.neighbours, len(steps)
        )
        after = first + len(paths.steps)
        if depth == 0:
            kept = numbers >= 0
            counts = Counts(int32s(numbers[kept] + after), runs.counts[kept], masks[kept])
        paths = Paths(
            paths.variables[parents],
            parents + first,
            steps,
            facts.labels[steps],
            priors[is_kept],
            paths.to_one[parents] & facts.to_one[steps],
            tidiness[is_kept],
            paths.fanouts[parents] * edges / tried[parents],
            reached,
            unread[parents] | cut,
        )
        first = after
        all_paths.append(paths)
        all_ends.append(ends._replace(paths=ends.paths + first))
    return Explored(Paths(*join_fields(all_paths)), Ends(*join_fields(all_ends)), counts)


def _roots(core: Core, variables: Sequence[int], chosen: Chosen) -> tuple[Paths, Ends]:
    count, nodes = len(variables), chosen.matches[:, variables].T.ravel()
    numbers, ones = np.arange(count).repeat(len(chosen.matches)), np.ones(len(nodes), np.int32)
    ends, reached, _, _ = _merge(numbers, ones, ones, np.tile(chosen.masks, count), nodes, count)
    none = np.full(count, -1, np.int32)
    paths = Paths(
        variables=int32s(variables),
        parents=none,
        steps=none,
        labels=int32s([core.labels[each] for each in variables]),
        priors=np.full(count, 1 / sum(core.labels[each] == ENTITY for each in core.variables)),
        to_one=np.ones(count, np.bool_),
        tidiness=np.ones(count),
        fanouts=np.full(count, chosen.fanout),
        reached=reached,
        unread=np.full(count, chosen.unread),
    )
    return paths, ends


def _worth_going_on(info: GraphInfo, chosen: Chosen, paths: Paths, effort: Effort) -> Floats:
    """For each path: its prior as a way to further ones, or 0 if it ends here."""
    # A path that the examples lack can only tell what they do not have.
    worth = paths.priors * np.where(chosen.witnesses.cover(paths.reached), 1, 0.1)
    # A value leads nowhere, and entities that have several in common with an example are seldom asked for.
    worth *= paths.steps < info.steps_through(Kind.LINK)
    # Where a row reaches a crowd, nearly any test holds of one of them.
    worth /= np.maximum(1, paths.fanouts / _CROWD)
    worth[worth <= effort.least_prior] = 0
    worth[(-worth).argsort(kind="stable")[_PATHS_OF_A_LEVEL:]] = 0
    return worth


def _step_on(
    info: GraphInfo, chosen: Chosen, paths: Paths, ends: Ends, worth: Floats, effort: Effort, depth: int
) -> Rounds[tuple[_Runs, Int64s, UInt64s]]:
    """Also gives, for each path, how many of its ends were gone on from, and the witnesses of the others."""
    sources, unread = np.flatnonzero(worth[ends.paths]), paths.unread
    node_scale = effort.scale * (1 if depth else _FOR_THE_ROOTS)
    groups = [(sources, _OWN_ENDS)]
    if not chosen.witnesses.is_census or len(sources) > MOST_WITNESSES:
        is_own, unread = ends.masks[sources] & chosen.witnesses.wanted != 0, unread.copy()
        groups = [
            (_thin_out(ends, sources[is_own], worth, _OWN_NODES * node_scale, unread), _OWN_ENDS),
            (_thin_out(ends, sources[~is_own], worth, _OTHER_NODES * node_scale, unread), _OTHER_ENDS),
        ]
    probes = [
        Neighbourhood(
            ends.nodes[own], len(info.step_keys), max(2, int(effort.scale * most / max(1, len(own))))
        )
        for own, most in groups
    ]
    parts = [
        (own.repeat(starts[1:] - starts[:-1]), steps, counts, np.minimum(counts, probe.limit), neighbours)
        for (own, _), probe, ((starts, steps), (_, counts), (_, neighbours)) in zip(
            groups, probes, (yield list(probes)), strict=True
        )
    ]
    tried = np.bincount(ends.paths[np.concatenate([own for own, _ in groups])])
    return _Runs._make(join_fields(parts) if parts[1:] else parts[0]), tried, unread


def _thin_out(ends: Ends, sources: Int64s, worth: Floats, most: float, unread: UInt64s) -> Int64s:
    """About `most` of the sources, evenly within each path. The others' witnesses are added to `unread`."""
    if len(sources) <= most:
        return sources
    paths = ends.paths[sources]
    sizes, rates = np.bincount(paths, minlength=len(worth)), np.ones(len(worth))
    waiting = sorted(np.flatnonzero(sizes).tolist(), key=lambda path: sizes[path] / worth[path])
    # What a path has no use for goes to those after it.
    for path, share in zip(waiting, worth[waiting] / worth[waiting][::-1].cumsum()[::-1], strict=True):
        allowed = min(sizes[path], max(_LEAST_NODES, most * share))
        rates[path], most = allowed / sizes[path], most - allowed
    ranks = np.arange(len(paths)) - (sizes.cumsum() - sizes)[paths]
    is_kept = np.ceil((ranks + 1) * rates[paths]) > np.ceil(ranks * rates[paths])
    np.bitwise_or.at(unread, paths[~is_kept], ends.masks[sources[~is_kept]])
    return sources.compress(is_kept)


def _merge(
    paths: Int64s, counts: Int32s, read: Int32s, masks: UInt64s, neighbours: Int32s, path_count: int
) -> tuple[Ends, UInt64s, UInt64s, Int64s]:
    """The ends of some runs, of which those on path -1 are passed over.

    Also gives, for each path: the witnesses that reach an end, those whose runs were cut, and its edges.
    """
    keys, merged, reached, cut, edges = _gather_ends(paths, counts, read, masks, neighbours, path_count)
    order = keys.argsort()
    keys = keys[order]
    return Ends(int32s(keys >> 32), keys.astype(np.int32), merged[order]), reached, cut, edges


@kernel
def _gather_ends(
    paths: Int64s, counts: Int32s, read: Int32s, masks: UInt64s, neighbours: Int32s, path_count: int
) -> tuple[Int64s, UInt64s, UInt64s, UInt64s, Int64s]:
    slots = empty_slots(len(neighbours))
    keys, merged = np.empty(len(neighbours), np.int64), np.zeros(len(neighbours), np.uint64)
    reached, cut = np.zeros(path_count, np.uint64), np.zeros(path_count, np.uint64)
    edges = np.zeros(path_count, np.int64)
    size = end = 0
    for run, path in enumerate(paths):
        end += read[run]
        if path < 0:
            continue
        reached[path] |= masks[run]
        edges[path] += counts[run]
        if read[run] < counts[run]:
            cut[path] |= masks[run]
        for i in range(end - read[run], end):
            key = path << 32 | neighbours[i]
            slot = find_slot(slots, keys, key, mix(path, key))
            if slots[slot] == EMPTY:
                slots[slot], keys[size] = size, key
                size += 1
            merged[slots[slot]] |= masks[run]
    return keys[:size], merged[:size], reached, cut, edges

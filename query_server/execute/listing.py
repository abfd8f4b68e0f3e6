"""Lists all the matches of a factorised join, a variable at a time."""

from itertools import combinations

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int32s
from query_server.execute.joins import Factorised, Link
from query_server.query.core import ENTITY
from query_server.query.model import UNBOUND


def count_from_places(join: Factorised, is_wanted: Flags) -> Floats:
    """For each place, the ways to go on from it by wanted places, with those that repeat an entity."""
    counts = is_wanted.astype(np.float64)
    for link in reversed(join.links):
        onward = counts.take(link.places)
        if not _has_one_each(link):
            sums = np.concatenate(([0], onward.cumsum())).take(link.starts)
            onward = sums[1:] - sums[:-1]
        counts[join.spans[link.hop.source]] *= onward
    return counts


def list_matches(join: Factorised, leads_on: Flags) -> Int32s:
    """The matches whose places all lead on to a match. So no list on the way is longer than the last."""
    roots = join.spans[join.root]
    places = {join.root: leads_on[roots].nonzero()[0] + roots.start}
    for link in join.links:
        hop, starts, targets = link
        sources = places[hop.source] - join.spans[hop.source].start
        if not _has_one_each(link):
            kept = leads_on.take(targets).nonzero()[0]
            starts = starts if len(kept) == len(targets) else kept.searchsorted(starts)
            targets, firsts = targets.take(kept), starts.take(sources)
            sizes = starts.take(sources + 1) - firsts
            places = {variable: own.repeat(sizes) for variable, own in places.items()}
            sources = (firsts + sizes - sizes.cumsum()).repeat(sizes)
            sources += np.arange(len(sources))
        places[hop.target] = targets.take(sources)

    nodes = {variable: join.nodes.take(own) for variable, own in places.items()}
    matches = np.full((len(nodes[join.root]), join.core.width), UNBOUND, np.int32)
    for variable, own in nodes.items():
        matches[:, variable] = own
    entities = [own for variable, own in nodes.items() if join.core.labels[variable] == ENTITY]
    repeats = [same for one, other in combinations(entities, 2) if np.count_nonzero(same := one == other)]
    return matches.compress(~np.logical_or.reduce(repeats), axis=0) if repeats else matches


def _has_one_each(link: Link) -> bool:
    """As a foreign key or an attribute mostly has."""
    return len(link.places) == len(link.starts) - 1 and not np.count_nonzero(
        link.starts[1:] == link.starts[:-1]
    )

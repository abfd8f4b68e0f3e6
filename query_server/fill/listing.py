"""Lists all the matches of a factorised join, a variable at a time."""

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int32s
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds
from query_server.execute.match.joins import Factorised, Link, read_join
from query_server.execute.match.postings import Seeds
from query_server.query.core import Core
from query_server.query.model import UNBOUND

_MOST_AT_ONCE = 1 << 19
_SOME_MATCHES = 1 << 14


def matches_from(reader: GraphReader, core: Core, seeds: Seeds) -> Rounds[tuple[Int32s, bool]]:
    """The matches that have a seed at the first variable, and whether all fitted.

    If they did not, ask again with fewer seeds. A single seed gives some of its matches.
    """
    room = reader.room(4 * core.width)
    join = yield from read_join(reader, core, 0, seeds, 2 * room // core.width)
    counts = _count_from_places(join)
    count = counts[join.spans[0]].sum()
    if len(seeds.nodes) > 1 and count > min(room, _MOST_AT_ONCE):
        return np.empty((0, core.width), np.int32), False
    if count <= room:
        reader.charge(4 * core.width * int(count))
        return _list_matches(join, counts > 0), join.complete
    places, dropped = join.best(reader, np.zeros(len(join.nodes), np.int64), 0, min(room, _SOME_MATCHES))
    return join.nodes[places], join.complete and dropped < 0


def _count_from_places(join: Factorised) -> Floats:
    """For each place, the ways to go on from it, with those that repeat an entity."""
    counts = np.ones(len(join.nodes))
    for link in reversed(join.links):
        onward = counts.take(link.places)
        if not _has_one_each(link):
            sums = np.concatenate(([0], onward.cumsum())).take(link.starts)
            onward = sums[1:] - sums[:-1]
        counts[join.spans[link.hop.source]] *= onward
    return counts


def _list_matches(join: Factorised, leads_on: Flags) -> Int32s:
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
    repeats = [same for one, other in join.core.apart if np.count_nonzero(same := nodes[one] == nodes[other])]
    return matches.compress(~np.logical_or.reduce(repeats), axis=0) if repeats else matches


def _has_one_each(link: Link) -> bool:
    """As a foreign key or an attribute mostly has."""
    return len(link.places) == len(link.starts) - 1 and not np.count_nonzero(
        link.starts[1:] == link.starts[:-1]
    )

"""The shortest ways to join the tables of a graph."""

import heapq
from collections import defaultdict
from typing import NamedTuple

from gqbe_common.text.folding import is_type_label
from query_server.cluster.cache import CACHE
from query_server.schema.catalog import Catalog, Link

MOST_ROUTES = 4
_LONGEST_ROUTE = 6
_LONGER_THAN_THE_BEST = 2.2
_THROUGH_A_PARENT = 1.2
"""Two rows that only share a parent, as two tracks of one genre do, are seldom what a join is for."""


class Way(NamedTuple):
    """A link, in one direction."""

    link: Link
    backwards: bool
    to_one: bool

    @property
    def start(self) -> str:
        return self.link.target if self.backwards else self.link.source

    @property
    def end(self) -> str:
        return self.link.source if self.backwards else self.link.target


Route = tuple[Way, ...]


def ways_from(catalog: Catalog) -> dict[str, list[Way]]:
    """For each table. Having a type joins nothing."""

    def find() -> dict[str, list[Way]]:
        info, ways = catalog.info, {name: list[Way]() for name in catalog.tables}
        for link in [
            each
            for each in catalog.links
            if not (each.source and not each.target and is_type_label(each.name))
        ]:
            for backwards in (False, True):
                to_one = info.label_edges.item(link.label) == info.step_keys.item(2 * link.label + backwards)
                way = Way(link, backwards, to_one)
                ways[way.start].append(way)
        return ways

    return CACHE.recall((catalog.info.snapshot_id, "ways"), find, lambda _: 300 * len(catalog.links))


def routes_from(catalog: Catalog, start: str) -> dict[str, list[tuple[float, Route]]]:
    """For each table that can be reached, a few routes to it with their costs, cheapest first.

    A route visits no table twice.
    """

    def find() -> dict[str, list[tuple[float, Route]]]:
        ways = ways_from(catalog)
        found: dict[str, list[tuple[float, Route]]] = defaultdict(list)
        waiting: list[tuple[float, Route]] = [(0.0, ())]
        while waiting:
            cost, route = heapq.heappop(waiting)
            own = found[end := route[-1].end if route else start]
            if len(own) == MOST_ROUTES or (own and cost > own[0][0] + _LONGER_THAN_THE_BEST):
                continue
            own.append((cost, route))
            visited = {start, *(way.end for way in route)}
            for way in ways[end] if len(route) < _LONGEST_ROUTE else ():
                if way.end not in visited:
                    turns = bool(route) and not route[-1].backwards and route[-1].to_one and not way.to_one
                    heapq.heappush(waiting, (cost + 1 + _THROUGH_A_PARENT * turns, (*route, way)))
        return dict(found)

    return CACHE.recall((catalog.info.snapshot_id, "routes", start), find, lambda found: 600 * len(found))

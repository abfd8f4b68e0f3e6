"""The trees of links that join a sketch's tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from query_server.infer.words.context import Context
from query_server.language.thesaurus import stem_of
from query_server.schema.joining import Route, Way, routes_from, ways_from

MOST_TREES = 3
_FOR_A_NAMED_TABLE, _FOR_A_NAMED_LINK = 0.8, 0.6
_FOR_AN_UNSAID_ROLE = -2.0
_FARTHEST_BEHIND = 1.6


class Tree(NamedTuple):
    cost: float
    tables: tuple[str, ...]
    ways: tuple[Way, ...]


class Forest:
    """A route costs less where the question names its tables or its links."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._trees: dict[tuple[str, ...], list[Tree]] = {}
        self._routes: dict[tuple[Tree, str], dict[str, Route]] = {}

    def trees(self, tables: Sequence[str]) -> list[Tree]:
        """The cheapest few. There is none if no links join the tables."""
        key = tuple(tables)
        if key not in self._trees:
            self._trees[key] = self._grown(self.trees(key[:-1]), key[-1]) if key[1:] else [Tree(0.0, key, ())]
        return self._trees[key]

    def routes(self, tree: Tree, root: str) -> dict[str, Route]:
        if (tree, root) not in self._routes:
            links, ways = {way.link for way in tree.ways}, ways_from(self._context.catalog)
            routes: dict[str, Route] = {root: ()}
            for table in (reached := [root]):
                for way in ways[table] if links else ():
                    if way.link in links and way.end not in routes:
                        routes[way.end] = (*routes[table], way)
                        reached.append(way.end)
            self._routes[tree, root] = routes
        return self._routes[tree, root]

    def _grown(self, trees: list[Tree], table: str) -> list[Tree]:
        grown: dict[frozenset[object], Tree] = {}
        for tree in trees:
            if table in tree.tables:
                grown.setdefault(frozenset(way.link for way in tree.ways), tree)
            for start in tree.tables if table not in tree.tables else ():
                for cost, route in routes_from(self._context.catalog, start).get(table, ()):
                    if not any(way.end in tree.tables for way in route):
                        ways, cost = tree.ways + route, tree.cost + cost - self._support(route)
                        found = Tree(cost, (*tree.tables, *(way.end for way in route)), ways)
                        grown.setdefault(frozenset(way.link for way in ways), found)
        best = sorted(grown.values(), key=lambda tree: tree.cost)[:MOST_TREES]
        return [tree for tree in best if tree.cost < best[0].cost + _FARTHEST_BEHIND]

    def _support(self, route: Route) -> float:
        scores = self._scores
        support = sum(_FOR_A_NAMED_TABLE * scores.get(way.end, 0) for way in route[:-1])
        return support + sum(_FOR_A_NAMED_LINK * self._link_score(way) for way in route)

    def _link_score(self, way: Way) -> float:
        """The share of its own words that the question has. Those of its tables do not tell links apart."""
        words = self._context.vocabulary.words
        own = {*map(stem_of, words(way.link.name))} - {*map(stem_of, words(f"{way.start} {way.end} id"))}
        said = max(
            (
                each.score
                for each in self._context.fields
                if each.field.way and each.field.way.link == way.link
            ),
            default=0.0,
        )
        said = max(said, len(own & {word.stem for word in self._context.question.words}) / max(1, len(own)))
        # A city is "in" a country through its own key, and not by being that country's capital.
        is_unsaid_role = own and not said and way.backwards and way.to_one and way.link.columns
        return _FOR_AN_UNSAID_ROLE if is_unsaid_role else said

    @cached_property
    def _scores(self) -> dict[str, float]:
        return {
            each.field.table: each.score for each in sorted(self._context.tables, key=lambda each: each.score)
        }

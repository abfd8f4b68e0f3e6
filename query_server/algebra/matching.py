"""Grows a match from routes between tables."""

from query_server.algebra.nodes import Match, Step
from query_server.algebra.scopes import namer
from query_server.language.english import singular, words
from query_server.schema.joining import Route


class MatchBuilder:
    """Routes that begin alike share those steps. Variables are called after their tables."""

    def __init__(self, table: str, taken: set[str] | None = None, outer: str = "") -> None:
        """`taken` gains the names that are used. `outer` is an enclosing variable to start at."""
        self._table, self._is_related = table, bool(outer)
        self.taken = set() if taken is None else taken
        self.start = outer or self.new_name(table)
        self._variables: dict[Route, str] = {(): self.start}
        self._steps: list[Step] = []

    def reach(self, route: Route, optional: bool = False) -> str:
        """The variable at the end of a route from the start. Earlier steps stay as they are."""
        if route not in self._variables:
            source, way = self.reach(route[:-1], optional), route[-1]
            self._variables[route] = self.new_name(way.end or way.link.name)
            self._steps.append(
                Step(source, way.link.id, self._variables[route], way.backwards, optional, way.link.kind)
            )
        return self._variables[route]

    def add(self, step: Step) -> None:
        self._steps.append(step)

    def new_name(self, noun: str) -> str:
        return namer(self.taken)(singular(words(noun)) if noun else "entity")

    def match(self) -> Match:
        return Match(
            self.start, "" if self._is_related else self._table, tuple(self._steps), self._is_related
        )

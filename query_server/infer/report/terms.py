"""A term is an expression that a report may show or test, with what it costs to describe."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field

from gqbe.results import ValueType
from query_server.algebra.nodes import Expression
from query_server.schema.catalog import Column

Parts = Mapping[Hashable, float]
"""The joins, columns and other parts that a query pays for once, however often it uses them."""


@dataclass(slots=True, eq=False)
class Term:
    expression: Expression
    type: ValueType
    title: str
    cost: float = 0.0
    """Of each use."""
    parts: Parts = field(default_factory=dict)
    column: Column | None = None
    """The attribute that it is, or that it is a part of."""
    owner: "Term | None" = None
    """The entity that has the attribute."""
    variety: int = 1 << 30
    """It has at most so many different values."""
    is_key: bool = False
    is_name: bool = False
    is_looked_up: bool = False
    """It belongs to a joined table."""
    date_part: str = ""
    filters: "tuple[Term, ...]" = ()
    """The tests that the rows of a total pass."""

    def price(self, paid: Collection[Hashable]) -> float:
        return self.cost + price_of(self.parts, paid)

    @property
    def is_amount(self) -> bool:
        return self.type == "number" and not (self.is_key or self.date_part)


def price_of(parts: Parts, paid: Collection[Hashable]) -> float:
    return sum([cost for part, cost in parts.items() if part not in paid])


def made_of(expression: Expression, type: ValueType, title: str, cost: float, *terms: Term) -> Term:
    parts = {part: each for term in terms for part, each in term.parts.items()}
    return Term(expression, type, title, cost + sum([term.cost for term in terms]), parts)


def cheapest(terms: Iterable[Term], paid: Collection[Hashable], count: int) -> list[Term]:
    return sorted(terms, key=lambda term: term.price(paid))[:count]

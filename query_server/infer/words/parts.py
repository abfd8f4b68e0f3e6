"""The parts that a query is put together from. Each rests on some words of the question."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from query_server.algebra.nodes import Constant
from query_server.infer.words.fields import Field
from query_server.language.figures import Figure

Role = Literal["show", "filter", "order", "join", "relate"]
HEADS = ("show", "total", "value", "figure", "having", "against", "state", "order", "top", "join", "relate")
"""The model scores each sort of part with weights of its own."""


class Term(NamedTuple):
    """A field, its total, or the period that its dates lie in."""

    field: Field
    total: str = ""
    """A `TotalName`, or "distinct" for a count of different cells."""
    period: str = ""


@dataclass(eq=False, slots=True)
class Part:
    role: Role
    head: str
    term: Term
    claims: int
    """The words that no other part may claim."""
    covers: int
    """All the words that it explains."""
    features: list[str]
    test: str = ""
    """For a filter: a function, or "between". For `relate`: a value of `cues.RELATING`."""
    values: tuple[Constant | Figure, ...] = ()
    against: Term | None = None
    """What a filter compares with, in place of values. A value is then a percentage of it."""
    negation: Literal["", "not", "none"] = ""
    """A row fails the test; or no related row passes it, or exists."""
    descending: bool = False
    count: int = 0
    """How many rows an order keeps, or 0 for all."""
    offset: int = 0
    cue: int = 0
    """The words that ask for a total."""
    logit: float = 0.0

    @property
    def at(self) -> int:
        mask = self.claims or self.cue or self.covers
        return (mask & -mask).bit_length() - 1

    @property
    def meaning(self) -> tuple[object, ...]:
        """Equal for parts that differ only in their words."""
        return (
            self.role,
            self.term,
            self.test,
            self.values,
            self.against,
            self.negation,
            self.descending,
            self.count,
        )

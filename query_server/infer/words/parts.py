"""The parts that a query is put together from. Each rests on some words of the question."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Floats
from query_server.algebra.nodes import Constant
from query_server.infer.words.fields import Field
from query_server.language.figures import Figure
from query_server.language.question import positions

_LEAST_LEFT = 0.12
Role = Literal["show", "filter", "order", "join", "relate", "table"]
"""A `table` is in no sketch. Its score says whether the query reads that table."""
HEADS = (
    "show",
    "total",
    "value",
    "figure",
    "having",
    "against",
    "state",
    "order",
    "top",
    "join",
    "relate",
    "table",
)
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
    """What a filter compares with, in place of values. A value is then a percentage of it.

    An order breaks its ties by it, with the high end first if its `test` is ">".
    """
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
    def is_any_entity(self) -> bool:
        return self.role != "filter" and self.term.field.kind == "table" and not self.term.field.table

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


def against_no_part(parts: Sequence[Part], logits: Floats) -> Floats:
    """Each part's odds against its words being no part at all.

    A value that three columns hold gives three parts that are each unlikely, though one of them is sure.
    """
    chances, taken = (1 / (1 + np.exp(-logits))).tolist(), defaultdict[int, float](float)
    places = [positions(part.claims) for part in parts]
    for chance, own in zip(chances, places, strict=True):
        for place in own:
            taken[place] += chance
    others = np.array([max(map(taken.__getitem__, own), default=0.0) for own in places])
    alone = 1 / (1 + np.exp(logits))
    left = np.clip(1 - others, np.minimum(alone, _LEAST_LEFT), alone)
    return np.asarray(logits + np.log(alone / left))

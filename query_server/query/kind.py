"""What a kind of test must say about itself.

A test comes down to a set of nodes. From that set, execution estimates the test, lists what passes it and
checks candidates against it in the same way for every kind.
"""

from collections.abc import Sequence

from gqbe.errors import InvalidRequestError
from gqbe_common.graph import GraphInfo
from query_server.algebra.nodes import Expression
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, done
from query_server.query.core import ENTITY
from query_server.query.evidence import Evidence, Proposals
from query_server.query.model import Test
from query_server.query.node_sets import NodeSet
from query_server.query.operands import Operands, Tested

Placed = tuple[int, Test]
"""A test, after the label of the values that it is applied to, or `ENTITY`."""


class Kind:
    name: str
    """The same as its module's."""

    def read(self, reader: GraphReader, label: int, operands: Sequence[str]) -> Rounds[Test]:
        """The test that a person wrote, or an error that says what is wrong. `passing` may stay empty."""
        return done(Test(self.name, (), (), tuple(operands)))

    def passing(self, reader: GraphReader, tests: Sequence[Placed]) -> Rounds[list[NodeSet]]:
        """The nodes that pass each test."""
        raise NotImplementedError

    def expression(self, test: Test, tested: Tested, operands: Operands) -> Expression:
        """The test in the algebra. It is true of just the cells that pass."""
        raise NotImplementedError

    def propose(self, reader: GraphReader, evidence: Evidence) -> Rounds[list[Proposals]]:
        """Tests that may explain the examples. A kind that proposes none can only be stated outright."""
        return done([])

    def accepts_total(self, test: Test, total: float) -> bool:
        raise InvalidRequestError(f"A total cannot be tested with {self.name}. Compare it with a number.")


def domain(info: GraphInfo, label: int) -> tuple[int, int]:
    """The first and the end of a label's values, or of the entities."""
    if label == ENTITY:
        return 0, info.entity_count
    return int(info.value_starts[label]), int(info.value_starts[label + 1])

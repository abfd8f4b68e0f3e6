"""The node is any entity or value but these. As in SQL, a missing value does not pass."""

from collections.abc import Sequence

from query_server.algebra.nodes import Expression
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, done
from query_server.query import node_sets
from query_server.query.evidence import Evidence, Proposals
from query_server.query.kind import Placed, domain
from query_server.query.kinds.one_of import OneOf, single_values
from query_server.query.model import Test
from query_server.query.node_sets import NodeSet
from query_server.query.operands import Operands, Tested


class NoneOf(OneOf):
    name = "none_of"

    def passing(self, reader: GraphReader, tests: Sequence[Placed]) -> Rounds[list[NodeSet]]:
        named = yield from super().passing(reader, tests)
        return [
            node_sets.without(domain(reader.info, label), nodes)
            for (label, _), nodes in zip(tests, named, strict=True)
        ]

    def expression(self, test: Test, tested: Tested, operands: Operands) -> Expression:
        return tested.fails(super().expression(test, tested, operands))

    def accepts_total(self, test: Test, total: float) -> bool:
        return not super().accepts_total(test, total)

    def propose(self, reader: GraphReader, evidence: Evidence) -> Rounds[list[Proposals]]:
        """Only on paths to one node. On others people mean that no end is the one: a negated `one_of`."""
        paths, priors, masks, shares, _ = single_values(evidence)
        priors = priors * evidence.paths.to_one[paths]

        def test(end: int) -> Test:
            return Test(self.name, (), (evidence.notable.nodes.item(end),))

        return done([Proposals(paths, priors, evidence.paths.reached[paths] & ~masks, 1 - shares, test)])


KIND = NoneOf()

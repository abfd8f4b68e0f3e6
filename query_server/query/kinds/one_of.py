"""The node is this entity or value, or one of several."""

import math
from collections.abc import Sequence

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.kernels.arrays import int32s
from gqbe_common.values import ValueType
from query_server.algebra.nodes import Constant, Expression, all_of, any_of, call
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, done, together
from query_server.query import node_sets
from query_server.query.core import ENTITY
from query_server.query.evidence import Evidence, Proposals, run_starts
from query_server.query.kind import Kind, Placed
from query_server.query.model import Test, is_node
from query_server.query.node_sets import NodeSet
from query_server.query.operands import Operands, Tested, typed_constant
from query_server.resolve.literals import read_spans
from query_server.resolve.naming import name_nodes
from query_server.resolve.resolve import find_entities
from query_server.resolve.values import find_values

_PRIOR = {ValueType.TEXT: 1.0, ValueType.NUMBER: 0.35, ValueType.DATE: 0.07, ValueType.BOOLEAN: 1.0}
_PRIOR_OF_SEVERAL = 0.045
_MOST_PROPOSED = 4
_ORDERS = np.array([0, 0, *map(math.factorial, range(2, _MOST_PROPOSED + 1)), 0])
"""In how many orders a person may list so many nodes. 0 where they are too few or too many."""


class OneOf(Kind):
    """Among the texts stay the operands that name nothing in this snapshot, and periods such as a day."""

    name = "one_of"

    def read(self, reader: GraphReader, label: int, operands: Sequence[str]) -> Rounds[Test]:
        if not operands:
            raise InvalidRequestError(f"The test {self.name} needs at least one id or value.")
        meant = yield from find_nodes(reader, label, operands)
        if label != ENTITY and reader.info.value_types[label] == ValueType.DATE:
            # Newer data may have more moments in a period.
            names = yield from name_nodes(nodes[0] for nodes in meant if nodes)
            meant = [
                nodes if nodes and (names[nodes[0]].name == text or not _periods([text])) else []
                for text, nodes in zip(operands, meant, strict=True)
            ]
        mentions = tuple(dict.fromkeys(node for nodes in meant for node in nodes))
        unknown = tuple(text for text, nodes in zip(operands, meant, strict=True) if not nodes)
        return Test(self.name, (), mentions, unknown)

    def passing(self, reader: GraphReader, tests: Sequence[Placed]) -> Rounds[list[NodeSet]]:
        return together([_named(reader, *each) for each in tests])

    def expression(self, test: Test, tested: Tested, operands: Operands) -> Expression:
        constants, periods = list(map(operands.constant, test.mentions)), []
        for text in test.texts:
            if tested.value_type == ValueType.DATE and (own := _periods([text])):
                periods += own
            elif tested.value_type is None:
                constants.append(Constant(text, "entity"))
            else:
                spans = read_spans(text, tested.value_type)
                constants += [typed_constant(span.low, tested.value_type) for span in spans] or [
                    Constant(text)
                ]
        within = [
            all_of(
                [
                    call(sign, tested.cell, typed_constant(code, ValueType.DATE))
                    for sign, code in zip((">=", "<"), period, strict=True)
                ]
            )
            for period in periods
        ]
        return any_of([tested.is_among(list(dict.fromkeys(constants))), *within] if constants else within)

    def accepts_total(self, test: Test, total: float) -> bool:
        spans = (span for text in test.texts for span in read_spans(text, ValueType.NUMBER))
        return any(span.low <= total < span.high for span in spans)

    def propose(self, reader: GraphReader, evidence: Evidence) -> Rounds[list[Proposals]]:
        return done([single_values(evidence), _values_of_the_examples(evidence)])


def _periods(texts: Sequence[str]) -> list[tuple[float, float]]:
    return [(span.low, span.high) for text in texts for span in read_spans(text, ValueType.DATE)]


def _named(reader: GraphReader, label: int, test: Test) -> Rounds[NodeSet]:
    nodes = list(test.mentions)
    if test.texts and label != ENTITY and reader.info.value_types[label] == ValueType.DATE:
        for moments in (yield from find_nodes(reader, label, test.texts)):
            nodes += moments
    return node_sets.of_nodes(nodes)


def find_nodes(reader: GraphReader, label: int, texts: Sequence[str]) -> Rounds[list[list[int]]]:
    """The nodes that each text means. A value in its own spelling means that value alone."""
    if label == ENTITY:
        return (yield from find_entities(reader.info, texts))
    found = yield from find_values(reader.info, texts, int32s([label]))
    meant = [each[label].exact if each else [] for each in found]
    if all(len(nodes) < 2 for nodes in meant):
        return meant
    names = yield from name_nodes(node for nodes in meant for node in nodes)
    return [
        [node for node in nodes if names[node].name == text] or nodes
        for text, nodes in zip(texts, meant, strict=True)
    ]


def single_values(evidence: Evidence) -> Proposals:
    paths, nodes, masks, shares, _, fame = evidence.notable
    labels = evidence.paths.labels[paths]
    value_types = np.where(labels == ENTITY, ValueType.TEXT, evidence.info.value_types[labels])
    priors = np.array([_PRIOR[each] for each in ValueType])[value_types] * fame
    return Proposals(paths, priors, masks, shares, lambda end: is_node(nodes.item(end)))


def _values_of_the_examples(evidence: Evidence) -> Proposals:
    """For each path on which the examples reach a few nodes, all of those."""
    paths, nodes, masks, shares, fame, _ = evidence.notable
    reached = np.flatnonzero((masks & evidence.witnesses.wanted != 0) & evidence.paths.to_one[paths])
    if not len(reached):
        return Proposals(paths[:0], np.empty(0), masks[:0], np.empty(0), is_node)
    firsts = run_starts(paths[reached])
    own_paths, counts = paths[reached[firsts]], np.append(firsts[1:], len(reached)) - firsts
    priors = _ORDERS[np.minimum(counts, _MOST_PROPOSED + 1)] * _PRIOR_OF_SEVERAL * 0.3 ** (counts - 2.0)
    priors *= np.multiply.reduceat(fame[reached], firsts)

    def test(position: int) -> Test:
        mentions = nodes[reached[firsts[position] : firsts[position] + counts[position]]].tolist()
        return Test(KIND.name, (), tuple(mentions))

    covered = np.bitwise_or.reduceat(masks[reached], firsts)
    return Proposals(own_paths, priors, covered, np.add.reduceat(shares[reached], firsts), test)


KIND = OneOf()

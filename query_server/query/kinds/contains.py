"""The value, or the entity's name, holds a text. The case of the letters A to Z does not matter."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.kernels.arrays import int32s
from gqbe_common.probes.values import ScanTexts
from query_server.algebra.nodes import Constant, Expression, call
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, done
from query_server.query import node_sets
from query_server.query.core import ENTITY
from query_server.query.evidence import Evidence, Proposals
from query_server.query.kind import Kind, Placed, domain
from query_server.query.model import Test
from query_server.query.node_sets import NodeSet
from query_server.query.operands import Operands, Tested

_WORD = re.compile(r"\w{2,}")


class Contains(Kind):
    name = "contains"
    at_start = False

    def read(self, reader: GraphReader, label: int, operands: Sequence[str]) -> Rounds[Test]:
        if len(operands) != 1 or not operands[0]:
            raise InvalidRequestError(f"The test {self.name} takes one text, which is not empty.")
        return super().read(reader, label, operands)

    def passing(self, reader: GraphReader, tests: Sequence[Placed]) -> Rounds[list[NodeSet]]:
        scans = [
            ScanTexts(*domain(reader.info, label), test.texts[0], self.at_start) for label, test in tests
        ]
        return [node_sets.of_nodes(reply.keys.tolist()) for reply in (yield list(scans))]

    def expression(self, test: Test, tested: Tested, operands: Operands) -> Expression:
        return call(self.name, tested.text, Constant(test.texts[0]))

    def propose(self, reader: GraphReader, evidence: Evidence) -> Rounds[list[Proposals]]:
        wanted, found = int(evidence.witnesses.wanted), []
        for path, texts in evidence.texts.items():
            own = [text for text, mask in texts if mask & wanted]
            if len(own) < 2:
                continue
            first, end = domain(evidence.info, int(evidence.paths.labels[path]))
            # An entity's name is one of its attributes, as far as priors go.
            siblings = (
                np.count_nonzero(evidence.paths.parents == path)
                if evidence.paths.labels[path] == ENTITY
                else 0
            )
            for part, prior in self.shared_parts(own):
                holding = [mask for text, mask in texts if self.holds(text, part)]
                # A person picks a word from one of the texts, so a common word is the likelier.
                others = len(holding) - len(own)
                share = (max(0, others) + min(1, len(own) * len(texts) / (end - first)) / 2) / len(texts)
                found.append((path, prior * share / (1 + siblings), reduce(or_, holding, 0), share, part))
        paths, priors, masks, shares, parts = zip(*found, strict=True) if found else ((),) * 5
        return done(
            [
                Proposals(
                    int32s(paths),
                    np.array(priors, np.float64),
                    np.array(masks, np.uint64),
                    np.array(shares, np.float64),
                    lambda position: Test(self.name, (), (), (parts[position],)),
                )
            ]
        )

    def holds(self, text: str, part: str) -> bool:
        return part in text

    def shared_parts(self, texts: Sequence[str]) -> Iterator[tuple[str, float]]:
        """The words of one text that all the others hold, each with its prior."""
        words = dict.fromkeys(word for text in texts[:3] for word in _WORD.findall(text))
        for word in words:
            if all(word in text for text in texts):
                yield word, min(1.0, len(texts[:3]) / len(words))


KIND = Contains()

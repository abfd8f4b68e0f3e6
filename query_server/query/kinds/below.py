"""The entity is a given one, or leads up to it by any number of edges of one label."""

from collections.abc import Sequence

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.graph import GraphInfo
from gqbe_common.graph import Kind as LabelKind
from gqbe_common.kernels.arrays import int32s
from query_server.algebra.nodes import Constant, Expression, call
from query_server.cluster.following import follow
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.query import node_sets
from query_server.query.core import ENTITY, fanout
from query_server.query.evidence import Evidence, Proposals
from query_server.query.kind import Kind, Placed
from query_server.query.model import Test
from query_server.query.node_sets import NodeSet
from query_server.query.operands import Operands, Tested
from query_server.resolve.labels import find_label
from query_server.resolve.resolve import find_entities

BACKWARDS = "^"
"""Before the label, as in SPARQL, where its edges lead down from the upper entity."""

_MOST_HIERARCHIES = 4
_MOST_PARENTS = 3.0
_MOST_LEVELS = 12
_MOST_CLIMBED = 2_048


class Below(Kind):
    """The operands are the upper entity and the label. An entity that the snapshot lacks stays a text."""

    name = "below"

    def read(self, reader: GraphReader, label: int, operands: Sequence[str]) -> Rounds[Test]:
        if label != ENTITY or len(operands) != 2:
            raise InvalidRequestError("The test below applies to an entity, and takes an entity and a label.")
        texts = (_write_step(reader.info, upward_step(reader.info, operands[1])),)
        (tops,) = yield from find_entities(reader.info, operands[:1])
        if len(tops) > 1:
            raise InvalidRequestError(f"{operands[0]!r:.80} fits several entities. Write the id of one.")
        return Test(self.name, (), tuple(tops), texts if tops else (operands[0], *texts))

    def passing(self, reader: GraphReader, tests: Sequence[Placed]) -> Rounds[list[NodeSet]]:
        return together([_descendants(reader, test) for _, test in tests])

    def expression(self, test: Test, tested: Tested, operands: Operands) -> Expression:
        top = operands.constant(test.mentions[0]) if test.mentions else Constant(test.texts[0], "entity")
        step = upward_step(operands.info, test.texts[-1])
        label, leads_down = Constant(operands.info.label_ids[step >> 1]), Constant(bool(step & 1), "boolean")
        return call("below", tested.cell, top, label, leads_down)

    def propose(self, reader: GraphReader, evidence: Evidence) -> Rounds[list[Proposals]]:
        return together([_ancestors(evidence, path, step) for path, step in _hierarchies(evidence)])


def upward_step(info: GraphInfo, operand: str) -> int:
    label = find_label(info, operand.removeprefix(BACKWARDS), (LabelKind.EDGE, LabelKind.LINK))
    return 2 * label + operand.startswith(BACKWARDS)


def _write_step(info: GraphInfo, step: int) -> str:
    return BACKWARDS * (step & 1) + info.label_ids[step >> 1]


def _descendants(reader: GraphReader, test: Test) -> Rounds[NodeSet]:
    step, room = upward_step(reader.info, test.texts[-1]) ^ 1, reader.room(32)
    found, level = set(test.mentions), test.mentions
    while level and not reader.out_of_time():
        children, complete = yield from follow(reader.info, int32s(level), step, room)
        level = tuple(set(children.values.tolist()) - found)
        found.update(level)
        if not complete or len(found) > room:
            reader.ran_out_of_room()
            break
    return node_sets.of_nodes(found)


def _hierarchies(evidence: Evidence) -> list[tuple[int, int]]:
    """The likeliest paths from whose ends one step leads to a few parents, and from those again."""
    info, paths = evidence.info, evidence.paths
    repeats = np.flatnonzero((paths.parents >= 0) & (paths.steps == paths.steps[paths.parents]))
    first_steps = paths.parents[repeats]
    found = []
    for first in first_steps[np.argsort(-paths.priors[first_steps], kind="stable")].tolist():
        path, step = int(paths.parents[first]), int(paths.steps[first])
        if paths.steps[path] != step and fanout(info, step) < min(_MOST_PARENTS, fanout(info, step ^ 1)):
            found.append((path, step))
    return found[:_MOST_HIERARCHIES]


def _ancestors(evidence: Evidence, path: int, step: int) -> Rounds[Proposals]:
    own = slice(*evidence.starts[path : path + 2].tolist())
    reached = dict(zip(evidence.ends.nodes[own].tolist(), evidence.ends.masks[own].tolist(), strict=True))
    level, ancestors = dict(reached), set()
    for _ in range(_MOST_LEVELS):
        if not level or len(level) > _MOST_CLIMBED:
            break
        parents, _ = yield from follow(evidence.info, int32s(list(level)), step, 8 * _MOST_CLIMBED)
        children, level = list(level.values()), {}
        for mask, parent in zip(
            np.repeat(np.array(children, np.uint64), np.diff(parents.starts)).tolist(),
            parents.values.tolist(),
            strict=True,
        ):
            ancestors.add(parent)
            if mask & ~reached.get(parent, 0):
                level[parent] = reached[parent] = reached.get(parent, 0) | mask
    tops = sorted(ancestors)
    masks = np.array([reached[top] for top in tops], np.uint64)
    # A person names an ancestor of some row, so one above many rows is the likelier.
    others = np.bitwise_count(masks & ~evidence.witnesses.wanted) + 0.1
    texts = (_write_step(evidence.info, step),)
    return Proposals(
        np.full(len(tops), path, np.int32),
        others / max(others.sum(), 1),
        masks,
        others / 64,
        lambda position: Test(KIND.name, (), (tops[position],), texts),
    )


KIND = Below()

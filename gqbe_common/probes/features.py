"""Probes that test candidates where they lie, and that draw samples of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import SAMPLE_SIZE, GraphInfo, scramble
from gqbe_common.kernels.arrays import Int32s, Int64s, Ragged, Steps, UInt64s
from gqbe_common.kernels.compiling import kernel
from gqbe_common.probes.adjacency import Keys
from gqbe_common.probes.protocol import MAX_REPLY_VALUES, BroadcastProbe, KeyedProbe, demand, probe

MAX_TESTS = 4096


class HasNeighboursReply(NamedTuple):
    masks: UInt64s
    """For each key, `words` of them."""


@probe("has neighbours")
class HasNeighbours(KeyedProbe[HasNeighboursReply]):
    """For each key, a mask with bit `bits[i]` set if `steps[i]` leads from it to a node of set `i`."""

    steps: Steps
    node_sets: Ragged[np.int32]
    """A set is rising bounds: it holds the nodes from the first up to the second, and so on."""
    bits: Int32s
    words: int

    def check(self, info: GraphInfo) -> None:
        count = len(self.steps)
        demand(count == len(self.node_sets.starts) - 1 == len(self.bits) <= MAX_TESTS, "tests out of range")
        demand(not np.any(self.node_sets.starts & 1), "a set of nodes without its end")
        demand(np.all((self.node_sets.values >= 0) & (self.node_sets.values <= info.node_count)), "a bad set")
        demand(0 < self.words <= MAX_TESTS // 64, "a mask out of range")
        demand(self.words * len(self.keys) <= MAX_REPLY_VALUES, "a reply out of range")
        demand(np.all((self.bits >= 0) & (self.bits < 64 * self.words)), "a bit outside the mask")


@probe("sample")
class Sample(BroadcastProbe[Keys]):
    """A uniform sample of the nodes that have `step`, the same for any number of shards."""

    step: int
    size: int

    def check(self, info: GraphInfo) -> None:
        demand(0 <= self.step < len(info.step_keys), "an unknown step")
        demand(0 <= self.size <= SAMPLE_SIZE, "a sample size out of range")

    def merge(self, replies: Sequence[Keys]) -> Keys:
        keys = np.concatenate([reply.keys for reply in replies])
        return Keys(keys[in_sample_order(keys)[: self.size]])


def in_sample_order(nodes: Int32s) -> Int64s:
    return _scramble_all(nodes).argsort()


@kernel
def _scramble_all(nodes: Int32s) -> Int64s:
    scrambled = np.empty(len(nodes), np.int64)
    for i, node in enumerate(nodes):
        scrambled[i] = scramble(node)
    return scrambled

"""Answers the default ranking's probes."""

import numpy as np

from gqbe_protocol.arrays import Int32s, UInt64s, holds
from gqbe_protocol.feature_probes import ANY, HasFeatures, Masks, Sample
from gqbe_protocol.kernel import kernel
from gqbe_protocol.table_probes import Keys
from index_server.handlers import answers
from index_server.snapshot.shard import Shard
from index_server.tables.layout import Tables, span


@answers(Sample)
def _sample(shard: Shard, probe: Sample) -> Keys:
    tables = shard.arrays(Tables)
    start, end = tables.sample_starts[probe.step : probe.step + 2].tolist()
    return Keys(tables.samples[start : min(end, start + probe.size)].copy())


@answers(HasFeatures)
def _has_features(shard: Shard, probe: HasFeatures) -> Masks:
    tables = shard.arrays(Tables)
    return Masks(_mask_keys(tables, shard.count, probe.keys, probe.steps, probe.targets, probe.bits))


@kernel
def _mask_keys(
    tables: Tables, shard_count: int, keys: Int32s, steps: Int32s, targets: Int32s, bits: Int32s
) -> UInt64s:
    """One pass over each key's runs, which are adjacent, is cheaper than a hash probe for each feature."""
    # The features of each step, as linked lists that count from 1.
    first = np.zeros(len(tables.key_starts), np.uint8)
    following = np.zeros(len(steps) + 1, np.uint8)
    for i, step in enumerate(steps):
        following[i + 1], first[step] = first[step], i + 1

    masks = np.zeros(len(keys), np.uint64)
    for i, key in enumerate(keys):
        first_run, end_run = span(tables.node_starts, key // shard_count)
        for run in range(first_run, end_run):
            feature = np.int64(first[tables.run_steps[run]])
            while feature:
                start, end = span(tables.run_starts, run)
                target = targets[feature - 1]
                met = target == ANY or holds(tables.neighbours, start, end, target)
                masks[i] |= np.uint64(met) << np.uint64(bits[feature - 1])
                feature = np.int64(following[feature])
    return masks

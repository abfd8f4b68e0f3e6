"""`GraphInfo` as the arrays of a snapshot's shared part."""

import json
from typing import Any, NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Bytes, Int32s, Int64s
from index_server.store.snapshot.manifest import Manifest, stored_as


@stored_as("Summary")
class Summary(NamedTuple):
    facts: Bytes
    """The counts, the origins and the lists with an entry for each label or step, as a JSON object."""
    kind_starts: Int32s
    label_edges: Int64s
    step_keys: Int64s
    step_pairs: Int64s
    degree_starts: Int32s
    degrees: Int64s


def encode_facts(**facts: Any) -> Bytes:
    return np.frombuffer(json.dumps(facts, sort_keys=True).encode(), np.uint8)


def graph_info(summary: Summary, manifest: Manifest) -> GraphInfo:
    facts = json.loads(summary.facts.tobytes())
    label_count = len(summary.label_edges)

    def by_label(name: str, dtype: type[np.generic]) -> Any:
        return np.array(facts.pop(name), dtype)

    value_counts = summary.step_keys[1::2] * (np.arange(label_count) >= summary.kind_starts[Kind.TYPE])
    value_starts = np.cumsum(np.append(facts["entity_count"], value_counts), dtype=np.int32)
    # Copies are writable, like the arrays of an info that came over the network.
    arrays = {field: getattr(summary, field).copy() for field in Summary._fields if field != "facts"}
    return GraphInfo(
        snapshot_id=manifest.snapshot_id,
        shard_count=manifest.shard_count,
        size_bytes=manifest.size_bytes,
        value_starts=value_starts,
        typed_ends=value_starts[:-1] + by_label("typed_counts", np.int32),
        value_types=by_label("value_types", np.uint8),
        value_means=by_label("value_means", np.float64),
        names_entities=by_label("names_entities", np.bool_),
        **facts,
        **arrays,
    )

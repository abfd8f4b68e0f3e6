"""Splits probes over the shards and joins their replies, so that a search sees one graph."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Int32s, Int64s, Ragged, take_lists
from gqbe_common.kernels.compiling import kernel
from gqbe_common.probes.merging import join_lists
from gqbe_common.probes.protocol import BroadcastProbe, Call, KeyedProbe, Probe, ShardSet


class _Route(NamedTuple):
    shards: Sequence[int]
    places: Int64s | None = None
    """Where each key's entry lies once the shards' replies are laid end to end."""


def fan_out(shards: ShardSet, probes: Sequence[Probe[Any]], call: Call) -> list[Any]:
    batches: list[list[Probe[Any]]] = [[] for _ in range(shards.info.shard_count)]
    routes = [_split(probe, batches) for probe in probes]
    replies = [iter(batch) for batch in shards.send(batches, call)]
    return [
        _merge(probe, [next(replies[shard]) for shard in route.shards], route.places)
        for probe, route in zip(probes, routes, strict=True)
    ]


def slice_keys(probe: Probe[Any], most: int) -> list[Probe[Any]]:
    """The probe as pieces of at most so many keys."""
    if not isinstance(probe, KeyedProbe) or len(probe.keys) <= most:
        return [probe]
    return [_with_keys(probe, slice(start, start + most)) for start in range(0, len(probe.keys), most)]


def join_pieces(replies: Sequence[Any]) -> Any:
    """The reply to a probe, from those to its pieces."""
    if len(replies) == 1:
        return replies[0]
    return replies[0]._make(map(_end_to_end, zip(*replies, strict=True)))


def _with_keys(probe: KeyedProbe[Any], picks: slice | Int64s) -> KeyedProbe[Any]:
    return replace(probe, **{name: getattr(probe, name)[picks] for name in ("keys", *probe.per_key)})


def _split(probe: Probe[Any], batches: list[list[Probe[Any]]]) -> _Route:
    if not isinstance(probe, KeyedProbe):
        for batch in batches:
            batch.append(probe)
        return _Route(range(len(batches)))
    starts, order, places = _group_by_shard(probe.keys, len(batches))
    bounds = starts.tolist()
    # A probe with no keys still needs a reply of the right shape.
    owners = [shard for shard in range(len(batches)) if bounds[shard] < bounds[shard + 1]] or [0]
    for shard in owners:
        batches[shard].append(_with_keys(probe, order[bounds[shard] : bounds[shard + 1]]))
    return _Route(owners, places)


def _merge(probe: Probe[Any], replies: list[Any], places: Int64s | None) -> Any:
    if len(replies) == 1:
        return replies[0]
    if isinstance(probe, BroadcastProbe):
        return probe.merge(replies)
    assert places is not None
    return replies[0]._make(_reorder(field, places) for field in join_pieces(replies))


def _end_to_end(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], Ragged):
        return join_lists(parts)
    return (
        [entry for part in parts for entry in part] if isinstance(parts[0], list) else np.concatenate(parts)
    )


def _reorder(field: Any, places: Int64s) -> Any:
    if isinstance(field, Ragged):
        return Ragged(*take_lists(*field, places))
    if isinstance(field, list):
        return [field[place] for place in places.tolist()]
    return field.reshape(len(places), -1).take(places, axis=0).ravel()


@kernel
def _group_by_shard(keys: Int32s, shard_count: int) -> tuple[Int64s, Int64s, Int64s]:
    """A stable counting sort: where each shard's keys start, the sorted order, and its inverse."""
    starts = np.zeros(shard_count + 1, np.int64)
    for key in keys:
        starts[key % shard_count + 1] += 1
    for shard in range(shard_count):
        starts[shard + 1] += starts[shard]
    filled = starts.copy()
    order = np.empty(len(keys), np.int64)
    places = np.empty(len(keys), np.int64)
    for i, key in enumerate(keys):
        places[i] = filled[key % shard_count]
        order[places[i]] = i
        filled[key % shard_count] += 1
    return starts, order, places

"""A `ShardSet` over the network: balances rounds over replicas, and repeats those that fail."""

import math
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import structlog

from gqbe.errors import CancelledError, OverloadedError, UnauthenticatedError, UnavailableError
from gqbe.messages import from_status
from gqbe_common.graph import GraphInfo
from gqbe_common.probes.protocol import Call, Probe
from query_server.cluster.replica import Replica
from query_server.cluster.stream import Stream, StreamEndedError

log = structlog.get_logger()

_AVOID_SECONDS = 1.0
_PASSING_ERRORS = UnavailableError, OverloadedError, CancelledError, UnauthenticatedError


class RemoteShards:
    """The live replicas of one snapshot."""

    def __init__(self, info: GraphInfo) -> None:
        self.info = info
        self.replicas: list[tuple[Replica, ...]] = [()] * info.shard_count
        """By shard. An entry is replaced when a replica comes or goes."""
        self.built_at = ""
        self._failed_at = -math.inf

    def add(self, replica: Replica) -> None:
        self.replicas[replica.shard] += (replica,)
        self.built_at = max(self.built_at, replica.built_at)  # The same facts may have been built twice.

    def remove(self, replica: Replica) -> None:
        self.replicas[replica.shard] = tuple(
            each for each in self.replicas[replica.shard] if each is not replica
        )

    @property
    def serving_since(self) -> float:
        return min((each.serving_since for replicas in self.replicas for each in replicas), default=math.inf)

    @property
    def failed_just_now(self) -> bool:
        return time.monotonic() < self._failed_at + _AVOID_SECONDS

    @property
    def missing_shards(self) -> list[int]:
        return [shard for shard, replicas in enumerate(self.replicas) if not replicas]

    def send(self, batches: Sequence[Sequence[Probe[Any]]], call: Call) -> list[list[Any]]:
        begun: dict[int, tuple[Replica, Stream]] = {}
        try:
            for shard, batch in enumerate(batches):
                if batch and (replicas := self.replicas[shard]):
                    replica = _least_busy(replicas)
                    with suppress(StreamEndedError):
                        begun[shard] = replica, replica.begin(batch, call)
            return [
                self._finish(shard, batch, call, *begun.pop(shard, ())) if batch else []
                for shard, batch in enumerate(batches)
            ]
        finally:
            for replica, stream in begun.values():
                replica.abandon(stream)

    def _finish(
        self,
        shard: int,
        batch: Sequence[Probe[Any]],
        call: Call,
        replica: Replica | None = None,
        stream: Stream | None = None,
    ) -> list[Any]:
        failed: list[Replica] = []
        overloaded = False
        while replica := replica or self._next_to_try(shard, failed):
            try:
                stream = stream or replica.begin(batch, call, on_new_stream=replica in failed)
                return replica.finish(stream, batch, call)
            except StreamEndedError as ending:
                call.check()
                error = from_status(ending.status)
                if ending.status.details and not isinstance(error, _PASSING_ERRORS):
                    raise error from None
                overloaded = isinstance(error, OverloadedError)
                why = str(ending)
            call.retries += 1
            log.warning("probes failed", request_id=call.request_id, address=str(replica.address), why=why)
            replica.drop_idle_streams()
            failed.append(replica)
            replica = stream = None
        if overloaded:
            raise OverloadedError(f"Shard {shard} is overloaded. Try again in a moment, or add replicas.")
        self._failed_at = time.monotonic()
        raise no_replica([shard], self.info.snapshot_id)

    def _next_to_try(self, shard: int, failed: list[Replica]) -> Replica | None:
        """Each replica gets a second chance, since the fault may have been a stream that had gone stale."""
        for failures in range(2):
            if replicas := [each for each in self.replicas[shard] if failed.count(each) == failures]:
                return _least_busy(replicas)
        return None


def no_replica(shards: Sequence[int], snapshot_id: str) -> UnavailableError:
    names = ", ".join(f"shard {shard}" for shard in shards)
    return UnavailableError(
        f"No index server answers for {names} of snapshot {snapshot_id}. Start one, then try again."
    )


def _least_busy(replicas: Sequence[Replica]) -> Replica:
    """A process sees only its own rounds, so among equals each gets a share that goes by its speed."""
    if len(replicas) == 1:
        return replicas[0]
    return min(replicas, key=lambda replica: (len(replica.busy), replica.pace * random.expovariate(1)))

"""Chooses the snapshot that new queries read: the latest complete build of one graph, or a given one."""

import asyncio
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import structlog

from gqbe.errors import Error
from query_server.cluster.likeness import Landmarks, is_same_graph, read_landmarks
from query_server.cluster.remote import RemoteShards

log = structlog.get_logger()


class Selection:
    """It changes on the event loop only, one update at a time."""

    def __init__(self, pinned_id: str | None) -> None:
        self.pinned_id = pinned_id
        self.ranked: tuple[RemoteShards, ...] = ()
        """The complete snapshots that queries may read, best first."""
        self.live: RemoteShards | None = None
        """The best of them or, while there is none, the last that was."""
        self.undecided = False
        """Whether a snapshot failed to answer while it was compared, so that another update is due."""
        self._landmarks: WeakKeyDictionary[RemoteShards, Landmarks | None] = WeakKeyDictionary()
        """For each snapshot that has been compared. None stands for a different graph."""

    async def update(self, complete: Sequence[RemoteShards]) -> None:
        if self.pinned_id:
            readable = [shards for shards in complete if shards.info.snapshot_id == self.pinned_id]
        else:
            readable = await self._of_our_graph(complete)
        ranked = sorted(readable, key=lambda shards: (shards.built_at, shards is self.live), reverse=True)
        self.ranked = tuple(ranked)
        if ranked and ranked[0] is not self.live:
            self.live = ranked[0]
            log.info("snapshot live", snapshot=self.live.info.snapshot_id, built_at=self.live.built_at)

    async def _of_our_graph(self, complete: Sequence[RemoteShards]) -> list[RemoteShards]:
        """Our graph is the live snapshot's or, at the start, the one that has been served longest."""
        ours = self._landmarks[self.live] if self.live else None
        self.undecided = False
        for shards in sorted(complete, key=lambda each: each.serving_since):
            if shards not in self._landmarks:
                try:
                    self._landmarks[shards] = await asyncio.to_thread(_landmarks_if_same, ours, shards)
                except Error as error:
                    log.warning("snapshot not compared", snapshot=shards.info.snapshot_id, why=str(error))
                    self.undecided = True
                    continue
            ours = ours or self._landmarks[shards]
        return [shards for shards in complete if self._landmarks.get(shards)]


def _landmarks_if_same(ours: Landmarks | None, shards: RemoteShards) -> Landmarks | None:
    if ours is None or is_same_graph(ours, shards):
        return read_landmarks(shards)
    log.warning(
        "snapshot ignored",
        snapshot=shards.info.snapshot_id,
        why="It holds a different graph. To read it, start the query server with --snapshot and its id.",
    )
    return None

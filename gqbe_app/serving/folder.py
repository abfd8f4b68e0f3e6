"""Follows the snapshot in an index's folder, as builds replace it."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

import structlog

from index_server.store.snapshot.manifest import MANIFEST, read_manifest
from index_server.store.snapshot.open import open_snapshot
from index_server.store.snapshot.shard import Shard

log = structlog.get_logger()

_POLL_SECONDS = 1.0


def loaded(shard: Shard) -> Shard:
    """The shard, read into memory and verified."""
    shard.load()
    if shard.info.columns:
        from gqbe_app.serving.warm_up import warm_up_columns  # It loads numba.

        warm_up_columns(shard)
    log.info("shard loaded", snapshot=shard.info.snapshot_id, shard=shard.number, shards=shard.count)
    return shard


class IndexFolder:
    def __init__(self, path: Path) -> None:
        self._path = path.expanduser()
        self._examined: object = None
        self.shards = self._load()
        """Those of the last whole snapshot that the folder held."""

    async def follow(self, on_change: Callable[[], None]) -> None:
        """Until cancelled."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if shards := await asyncio.to_thread(self._load_if_new):
                self.shards = shards
                on_change()
                log.info("snapshot live", snapshot=shards[0].info.snapshot_id, built_at=shards[0].built_at)

    def _load_if_new(self) -> Sequence[Shard]:
        """A damaged snapshot is read again only when a file changes, as it does while a copy goes on."""
        if (state := self._state_of_files()) == self._examined:
            return ()
        self._examined, serving = state, self.shards[0].info.snapshot_id
        try:
            return () if read_manifest(self._path).snapshot_id == serving else self._load()
        except Exception as error:  # Nothing in a new snapshot may end the service of the old.
            log.error("snapshot not used", why=str(error), serving=serving)
            return ()

    def _load(self) -> Sequence[Shard]:
        return [loaded(shard) for shard in open_snapshot(self._path)]

    def _state_of_files(self) -> object:
        try:
            stats = [file.stat() for file in (self._path / MANIFEST, *self._path.glob("*/*.arrays"))]
        except OSError as error:
            return str(error)
        return {(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats}

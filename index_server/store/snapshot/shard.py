"""One shard of an open snapshot."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

from gqbe_common.graph import GraphInfo
from index_server.store.snapshot.manifest import SHARED, Group, Manifest
from index_server.store.snapshot.part import Part
from index_server.store.snapshot.summary import Summary, graph_info

Derived = TypeVar("Derived")


class Shard:
    def __init__(self, number: int, manifest: Manifest, shared: Part, own: Part) -> None:
        self.number = number
        self.count = manifest.shard_count
        self.built_at = manifest.built_at
        self._manifest = manifest
        self._shared = shared
        self._own = own
        self._groups: dict[object, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """For a worker process, which maps the same files."""
        return Shard, (self.number, self._manifest, self._shared, self._own)

    @cached_property
    def info(self) -> GraphInfo:
        return graph_info(self._shared.arrays(Summary), self._manifest)

    def arrays(self, group: type[Group]) -> Group:
        """A named tuple of mapped, read-only arrays. Their checksums are verified at first use."""
        found: Group | None = self._groups.get(group)
        if found is None:
            found = self._groups[group] = self._own.arrays(group)
        return found

    def shared_arrays(self, group: type[Group]) -> Group:
        """Like `arrays`, for those that all shards have."""
        if (SHARED, group) not in self._groups:
            self._groups[SHARED, group] = self._shared.arrays(group)
        return cast(Group, self._groups[SHARED, group])

    def derived(self, derive: Callable[["Shard"], Derived]) -> Derived:
        """What a function makes of this shard. It is kept."""
        found: Derived | None = self._groups.get(derive)
        if found is None:
            found = self._groups[derive] = derive(self)
        return found

    def load(self) -> None:
        """Read the whole shard into memory, and verify it."""
        self._shared.verify()
        self._own.verify()

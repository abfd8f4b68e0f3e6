"""One mapped file of arrays."""

import mmap
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from index_server.store.snapshot.manifest import Extents, Group, array_name, damaged


class Part:
    """The file is mapped at once, so it stays readable after a later build has removed it."""

    def __init__(self, path: Path, extents: Extents) -> None:
        self._index = path.parent.parent
        self._name = path.relative_to(self._index)
        self._extents = extents
        self._verified: set[str] = set()
        self._map(path)

    def __getstate__(self) -> dict[str, Any]:
        """For a worker process on Linux, which reaches the file through ours even after its removal."""
        return vars(self) | {"_bytes": Path(f"/proc/{os.getpid()}/fd/{self._descriptor}")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._map(state["_bytes"])

    def _map(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        size, expected = os.fstat(self._descriptor).st_size, max(each.end for each in self._extents.values())
        if size != expected:
            raise damaged(self._index, f"{self._name} has {size:,} bytes instead of {expected:,}")
        self._bytes = memoryview(mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ))

    def arrays(self, group: type[Group]) -> Group:
        fields: tuple[str, ...] = group._fields  # type: ignore[attr-defined]
        return group(*(self.array(array_name(group, field)) for field in fields))

    def verify(self) -> None:
        for name in self._extents:
            self._verify(name)

    def array(self, name: str) -> NDArray[Any]:
        if name not in self._extents:
            raise damaged(self._index, f"it lacks the array {name}")
        self._verify(name)
        extent = self._extents[name]
        return np.frombuffer(self._bytes, extent.dtype, extent.length, extent.start)

    def _verify(self, name: str) -> None:
        if name not in self._verified:
            extent = self._extents[name]
            if xxh3_64_hexdigest(self._bytes[extent.start : extent.end]) != extent.checksum:
                raise damaged(self._index, f"the array {name} in {self._name} fails its checksum")
            self._verified.add(name)

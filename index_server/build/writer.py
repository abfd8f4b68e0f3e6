"""Writes the files of a snapshot into a folder that nobody reads yet."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from xxhash import xxh3_64

from index_server.store.snapshot.manifest import (
    ALIGNMENT,
    MANIFEST,
    SHARED,
    Extent,
    Extents,
    Manifest,
    array_name,
    identify,
    shard_part,
)
from index_server.store.snapshot.recipe import Recipe


class Draft(NamedTuple):
    path: Path
    extents: Extents


class PartWriter:
    """Appends arrays to the file of a shard, or to the shared one.

    It writes after the draft's last array, whatever lies there. So a second attempt only writes the same
    bytes to the same places again.
    """

    def __init__(self, draft: Draft) -> None:
        self.draft = Draft(draft.path, dict(draft.extents))
        draft.path.touch()

    def write(self, group: type[Any], **fields: NDArray[Any]) -> None:
        for field, array in fields.items():
            self.write_pieces(group, field, array.dtype, [array])

    def write_pieces(
        self, group: type[Any], field: str, dtype: DTypeLike, pieces: Iterable[NDArray[Any]]
    ) -> None:
        """Append one array, of which only a piece needs to be in memory at a time."""
        stored, checksum, length = np.dtype(dtype).newbyteorder("<"), xxh3_64(), 0
        with self._at_end() as file:
            start = file.tell()
            for piece in pieces:
                content = np.ascontiguousarray(piece, stored).data
                file.write(content)
                checksum.update(content)
                length += len(piece)
            padding = bytes(-file.tell() % ALIGNMENT)
            file.write(padding)
            checksum.update(padding)
            extent = Extent(stored.str, length, start, file.tell(), checksum.hexdigest())
        self.draft.extents[array_name(group, field)] = extent

    def copy(self, other: Draft) -> None:
        """Append the arrays of another file."""
        with self._at_end() as file, other.path.open("rb") as source:
            offset = file.tell()
            shutil.copyfileobj(source, file, 1 << 20)
        for name, extent in other.extents.items():
            self.draft.extents[name] = extent._replace(start=extent.start + offset, end=extent.end + offset)

    def _at_end(self) -> BinaryIO:
        file = self.draft.path.open("r+b")
        file.seek(max((extent.end for extent in self.draft.extents.values()), default=0))
        return file


def assemble(folder: Path, shared: Draft, shards: Sequence[Draft], recipe: Recipe | None) -> Manifest:
    """Give the files their names, add the manifest, and wait until all of it is on the disk."""
    drafts = {SHARED: shared} | {shard_part(number): draft for number, draft in enumerate(shards)}
    manifest = identify({part: draft.extents for part, draft in drafts.items()})
    now = datetime.now(UTC).isoformat("T", "microseconds")
    manifest = manifest._replace(built_at=now, recipe=recipe._asdict() if recipe else None)
    for part, draft in drafts.items():
        (folder / part).mkdir(parents=True)
        _flush(draft.path.rename(folder / manifest.file_of(part)), os.O_RDWR)
        flush_folder(folder / part)
    (folder / MANIFEST).write_text(manifest.to_json(), encoding="utf-8")
    _flush(folder / MANIFEST, os.O_RDWR)
    flush_folder(folder)
    return manifest


def flush_folder(folder: Path) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder.
        _flush(folder, os.O_RDONLY)


def _flush(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

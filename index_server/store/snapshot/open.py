"""Opens a snapshot. Only the manifest and the sizes of the files are read."""

from os import PathLike
from pathlib import Path

from gqbe.errors import SnapshotError
from index_server.store.snapshot.manifest import (
    SHARED,
    VERSION,
    Manifest,
    damaged,
    read_manifest,
    shard_part,
    unreadable,
)
from index_server.store.snapshot.migration import OldPart, rebuilt_copy
from index_server.store.snapshot.part import Part
from index_server.store.snapshot.shard import Shard


def open_snapshot(path: str | PathLike[str]) -> list[Shard]:
    return open_shards(path, None)


def open_shard(path: str | PathLike[str], number: int) -> Shard:
    """One shard; the folders of the others need not be there."""
    return open_shards(path, number)[0]


def open_shards(path: str | PathLike[str], number: int | None, *, as_stored: bool = False) -> list[Shard]:
    """One of them, or all. With `as_stored`, they are the folder's own files, whatever the format."""
    folder = Path(path).expanduser()
    manifest = read_manifest(folder)
    if number is not None and not 0 <= number < manifest.shard_count:
        raise SnapshotError(
            f"The index {folder} has no shard {number}: its shards are 0 to {manifest.shard_count - 1}."
        )
    numbers = range(manifest.shard_count) if number is None else [number]
    try:
        shared, *own = _map_parts(folder, manifest, [SHARED, *map(shard_part, numbers)])
        if not as_stored and (copy := rebuilt_copy(folder, manifest)):
            shared, *own = _map_parts(copy, read_manifest(copy), [SHARED, *map(shard_part, numbers)])
    except FileNotFoundError as error:
        if read_manifest(folder).snapshot_id != manifest.snapshot_id:
            return open_shards(folder, number, as_stored=as_stored)  # A build replaced the snapshot just now.
        missing = Path(error.filename)
        raise damaged(missing.parents[1], f"{Path(*missing.parts[-2:])} is missing") from None
    except OSError as error:
        raise unreadable(folder, error) from error
    return [Shard(number, manifest, shared, part) for number, part in zip(numbers, own, strict=True)]


def _map_parts(folder: Path, manifest: Manifest, parts: list[str]) -> list[Part]:
    kind = Part if manifest.version == VERSION else OldPart
    return [kind(folder / manifest.file_of(part), manifest.parts[part]) for part in parts]

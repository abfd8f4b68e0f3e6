"""The manifest: which arrays a snapshot has, where they lie, and their checksums."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from xxhash import xxh3_64_hexdigest

from gqbe.errors import SnapshotError

FORMAT = "gqbe snapshot"
VERSION = 3
MANIFEST = "manifest.json"
SHARED = "shared"
ALIGNMENT = 64

PART_FOLDER = re.compile(r"shared|shard-\d+")
PART_FILE = re.compile(r"[0-9a-f]{16}\.arrays")

Group = TypeVar("Group", bound=tuple[Any, ...])
_STORED_NAMES: dict[type[Any], str] = {}


class Extent(NamedTuple):
    """One array in a file. The checksum covers its padding too, so that no byte goes unchecked."""

    dtype: str
    length: int
    start: int
    end: int
    checksum: str


Extents = dict[str, Extent]


class Manifest(NamedTuple):
    version: int
    snapshot_id: str
    parts: dict[str, Extents]
    """The arrays in each folder: the shared one, and one for each shard."""
    built_at: str = ""
    """In ISO form and UTC, so that texts sort as times do. It is no part of the id, and may be empty."""
    recipe: dict[str, Any] | None = None
    """The fields of a `Recipe`. It is no part of the id either."""

    @property
    def shard_count(self) -> int:
        return len(self.parts) - 1

    @property
    def size_bytes(self) -> int:
        return sum(map(self.size_of, self.parts))

    def size_of(self, part: str) -> int:
        return max(extent.end for extent in self.parts[part].values())

    def file_of(self, part: str) -> Path:
        """The name holds the snapshot's id, so a manifest can never lead to another snapshot's file."""
        return Path(part, f"{self.snapshot_id}.arrays")

    def to_json(self) -> str:
        given = {name: value for name, value in self._asdict().items() if value}
        return json.dumps({"format": FORMAT, **given, **self.checksums})

    @property
    def checksums(self) -> dict[str, str]:
        """Of what the id does not guard."""
        texts = {"built_at": self.built_at, "recipe": json.dumps(self.recipe) if self.recipe else ""}
        return {f"{name}_checksum": xxh3_64_hexdigest(text.encode()) for name, text in texts.items() if text}


def shard_part(number: int) -> str:
    return f"shard-{number}"


def stored_as(name: str) -> Callable[[type[Group]], type[Group]]:
    """Declare a named tuple of arrays. A snapshot holds each as `name.field`, so neither may ever change."""

    def declare(group: type[Group]) -> type[Group]:
        _STORED_NAMES[group] = name
        return group

    return declare


def array_name(group: type[Any], field: str) -> str:
    return f"{_STORED_NAMES[group]}.{field}"


def identify(parts: dict[str, Extents], version: int = VERSION) -> Manifest:
    """The id is a checksum of all checksums: it follows from the content, and guards the manifest."""
    content = json.dumps(parts, sort_keys=True).encode()
    return Manifest(version, xxh3_64_hexdigest(content, seed=version - 1), parts)


def read_manifest(folder: Path) -> Manifest:
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
        if content.get("format") != FORMAT:
            raise _not_an_index(folder)
        if content["version"] > VERSION:
            raise SnapshotError(
                f"The index {folder} has format {content['version']}, and this gqbe reads formats "
                f"up to {VERSION}. Upgrade gqbe, or build the index again."
            )
        manifest = identify(
            {
                part: {name: Extent(*extent) for name, extent in extents.items()}
                for part, extents in content["parts"].items()
            },
            content["version"],
        )._replace(built_at=content.get("built_at", ""), recipe=content.get("recipe"))
        checksums = {key: checksum for key, checksum in content.items() if key.endswith("_checksum")}
        if (manifest.snapshot_id, manifest.checksums) != (content["snapshot_id"], checksums):
            raise damaged(folder, f"{MANIFEST} fails its checksum")
    except (FileNotFoundError, NotADirectoryError):
        raise _not_an_index(folder) from None
    except OSError as error:
        raise unreadable(folder, error) from error
    except (ValueError, OverflowError, LookupError, TypeError, AttributeError):
        raise damaged(folder, f"{MANIFEST} is not a complete manifest") from None
    return manifest


def damaged(folder: Path, cause: str) -> SnapshotError:
    return SnapshotError(f"The index {folder} is damaged: {cause}. Copy it or build it again.")


def unreadable(folder: Path, error: OSError) -> SnapshotError:
    return SnapshotError(f"Cannot read the index {folder}: {error.strerror}.")


def _not_an_index(folder: Path) -> SnapshotError:
    problem = f"{folder} is not a gqbe index" if folder.exists() else f"There is no index at {folder}"
    return SnapshotError(f"{problem}. Make one with `gqbe build SOURCE --out DIR`.")

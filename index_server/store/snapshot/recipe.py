"""What an index was built from, so that it can be built again, and can tell when that is due."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from index_server.store.snapshot.manifest import MANIFEST, SHARED, read_manifest

Stamps = dict[str, list[int]]
"""For each file, its size and the time of its last change."""


class Recipe(NamedTuple):
    sources: list[str]
    """Whole paths, and the URLs of servers without their passwords."""
    options: dict[str, Any]
    """Those of `gqbe.build`."""
    watched: list[str]
    """The paths among the sources and the options."""
    suffixes: list[str]
    """Of the files that were read. A folder's other files are not watched."""
    stamps: Stamps
    """From before the reading, so that a change during the build counts."""


def read_recipe(index: Path) -> Recipe | None:
    recipe = read_manifest(index).recipe
    return Recipe._make(recipe[field] for field in Recipe._fields) if recipe else None


def changed_files(index: Path) -> list[str]:
    """The source files that are new, changed or gone. A source that is gone whole may be on another host."""
    if not (recipe := read_recipe(index)):
        return []
    present = [place for place in recipe.watched if os.path.exists(place)]  # noqa: PTH110 (never raises)
    now = stamp_files(present, recipe.suffixes)
    gone = [file for file in recipe.stamps.keys() - now if any(map(Path(file).is_relative_to, present))]
    return sorted([*gone, *(file for file, stamp in now.items() if recipe.stamps.get(file) != stamp)])


def stamp_files(places: Sequence[str], suffixes: Collection[str]) -> Stamps:
    stamps: Stamps = {}
    for file in (file for place in places for file in _files_in(place, suffixes)):
        # SQLite and DuckDB write to a log first. Even a reader may leave an empty one.
        for part in (file, f"{file}-wal", f"{file}.wal"):
            with suppress(OSError):
                status = Path(part).stat()
                if status.st_size or part is file:
                    stamps.setdefault(file, []).extend((status.st_size, status.st_mtime_ns))
    return stamps


def _files_in(place: str, suffixes: Collection[str]) -> Iterator[str]:
    if not os.path.isdir(place):  # noqa: PTH112 (never raises)
        yield place
    for folder, folders, names in os.walk(place):
        if MANIFEST in names and SHARED in folders:  # An index is a source only where it is named.
            folders.clear()
            yield from [str(Path(folder, MANIFEST))] * (folder == place)
        else:
            folders[:] = [name for name in folders if not name.startswith(".")]
            files = (Path(folder, name) for name in names if not name.startswith((".", "~$")))
            yield from (str(file) for file in files if file.suffix in suffixes)

"""Writes down how a build was asked for. Where it ran is left out, so a cluster notes the same."""

import os
from dataclasses import asdict
from pathlib import Path

from index_server.sources.read import Sources
from index_server.sources.relational.catalogues.url import parse_url
from index_server.store.snapshot.recipe import Recipe, read_recipe, stamp_files

_SIDE_FILES = ("names", "aliases", "descriptions")


def recipe_of(sources: Sources, out: Path, shards: int, memory_limit: int | str | None) -> Recipe | None:
    """None if a source cannot be read again: a pipe, a Python object, or the index that is replaced."""
    if sources.objects or any(file.size is None for file in sources.files.files):
        return None
    if any(Path(_whole(index)).resolve() == out for index in sources.indexes):
        # An index that only gets another format or other shards still has its sources.
        old = read_recipe(out) if len(sources.places) == 1 and not sources.servers else None
        return old and old._replace(options=old.options | {"shards": shards})
    options = {name: value for name, value in asdict(sources.options).items() if value}
    side_files = {name: _whole(options[name]) for name in _SIDE_FILES if name in options}
    options |= side_files | {"shards": shards, "memory_limit": memory_limit}
    paths = list(map(_whole, sources.paths))
    urls = [parse_url(url).without_secrets for url in sources.servers]
    watched, suffixes = [*paths, *side_files.values()], sorted({path.suffix for path in sources.places})
    return Recipe([*urls, *paths], options, watched, suffixes, stamp_files(watched, suffixes))


def _whole(path: str) -> str:
    """A link stays one, since it may lead to a newer file next time."""
    return str(Path(os.path.expanduser(path)).absolute())  # noqa: PTH111 (as in files.py)

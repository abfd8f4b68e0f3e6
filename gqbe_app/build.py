"""Builds an index; this is `gqbe.build`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gqbe.results import BuildReport
from index_server.build.pipeline import build_snapshot
from index_server.readers.options import FilePath, ReadOptions


def build(
    sources: Any,
    out: FilePath,
    *,
    shards: int = 1,
    names: FilePath | None = None,
    aliases: FilePath | None = None,
    descriptions: FilePath | None = None,
    columns: str | Sequence[str | int] | None = None,
    format: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    skip_bad_lines: bool = False,
    memory_limit: int | str | None = None,
    progress: bool = False,
) -> BuildReport:
    options = ReadOptions(
        names=names,
        aliases=aliases,
        descriptions=descriptions,
        columns=columns,
        format=format,
        language=language,
        encoding=encoding,
        skip_bad_lines=skip_bad_lines,
    )
    return build_snapshot(_as_list(sources), Path(out).expanduser().resolve(), options, shards)


def _as_list(sources: Any) -> list[Any]:
    """A list is either several sources, or one source of triples."""
    if isinstance(sources, list | tuple) and not (sources and _is_row(sources[0])):
        return list(sources)
    return [sources]


def _is_row(item: Any) -> bool:
    return isinstance(item, list | tuple) and bool(item) and not isinstance(item[0], list | tuple)

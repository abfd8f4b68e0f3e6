"""Builds an index; this is `gqbe.build` and `gqbe.refresh`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from gqbe.errors import BuildError
from gqbe.results import BuildReport
from index_server.build.pipeline import build_snapshot
from index_server.build.tasks.stages import Progress, ignore_progress
from index_server.sources.options import FilePath, ReadOptions
from index_server.store.snapshot.recipe import read_recipe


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
    tables: bool = False,
    exclude: str | Sequence[str] = (),
    include: str | Sequence[str] = (),
    keys: str | Sequence[str] = (),
    no_keys: str | Sequence[str] = (),
    memory_limit: int | str | None = None,
    cluster: str | None = None,
    progress: bool = False,
) -> BuildReport:
    """Index one source, or a list of them, in the folder `out`.

    An index that is there already is replaced once the new one is complete. `memory_limit` is a number
    of bytes or a size such as "4GB". `cluster` is the address of a Dask scheduler, whose workers then build.
    """
    options = ReadOptions(
        names=names,
        aliases=aliases,
        descriptions=descriptions,
        columns=columns,
        format=format,
        language=language,
        encoding=encoding,
        skip_bad_lines=skip_bad_lines,
        tables=tables,
        exclude=_one_or_more(exclude),
        include=_one_or_more(include),
        keys=_one_or_more(keys),
        no_keys=_one_or_more(no_keys),
    )
    folder = Path(out).expanduser().resolve()
    with _progress_bar() if progress else nullcontext(ignore_progress) as report:
        return build_snapshot(_as_list(sources), folder, options, shards, memory_limit, cluster, report)


def refresh(
    index: FilePath, *, memory_limit: int | str | None, cluster: str | None, progress: bool
) -> BuildReport:
    if not (recipe := read_recipe(Path(index).expanduser())):
        raise BuildError(
            f"{index} has no sources to read again: it was built from a pipe, from Python objects, from "
            "itself or by an earlier release. Use gqbe build."
        )
    options: dict[str, Any] = recipe.options | ({"memory_limit": memory_limit} if memory_limit else {})
    return build(recipe.sources, index, cluster=cluster, progress=progress, **options)


def _one_or_more(texts: str | Sequence[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def _as_list(sources: Any) -> list[Any]:
    """A list holds either several sources, or the triples of one."""
    if isinstance(sources, list | tuple) and sources and not _is_triple(sources[0]):
        return list(sources)
    return [sources]


def _is_triple(item: Any) -> bool:
    return isinstance(item, list | tuple) and bool(item) and not isinstance(item[0], list | tuple)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    from rich import console, progress  # Only a build that shows progress pays for the import.

    columns = progress.TextColumn("{task.description:24}"), progress.BarColumn(), progress.TimeElapsedColumn()
    errors, stages = console.Console(stderr=True), {}
    with progress.Progress(*columns, console=errors, transient=True, redirect_stdout=False) as bars:

        def show(title: str, share: float) -> None:
            if title not in stages:
                stages[title] = bars.add_task(title, total=1)
            bars.update(stages[title], completed=share)

        yield show

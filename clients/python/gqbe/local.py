"""Graphs in this process. Only this module reaches the engine, and only when it is called."""

from collections.abc import Sequence
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from gqbe import arguments
from gqbe.errors import UnavailableError
from gqbe.graph import Graph
from gqbe.results import BuildReport

if TYPE_CHECKING:
    from gqbe_app.local import LocalEngine as LocalEngine

Path = str | PathLike[str]


class BuildOptions(TypedDict, total=False):
    """As the options of `gqbe build`."""

    shards: int
    names: Path | None
    aliases: Path | None
    descriptions: Path | None
    columns: str | Sequence[str | int] | None
    format: str | None
    language: str | None
    encoding: str | None
    skip_bad_lines: bool
    tables: bool
    exclude: str | Sequence[str]
    include: str | Sequence[str]
    keys: str | Sequence[str]
    no_keys: str | Sequence[str]
    memory_limit: int | str | None
    cluster: str | None
    progress: bool


def open(index: Path | None = None) -> Graph:
    """Open the index in a folder, or the sample graph."""
    return Graph(open_engine(index))


def open_engine(index: Path | None) -> "LocalEngine":
    _require_engine("gqbe.open")
    from gqbe_app.local import LocalEngine

    return LocalEngine(None if index is None else arguments.path(index, "index"))


def build(sources: Any, out: Path, **options: Unpack[BuildOptions]) -> BuildReport:
    """Build an index in the folder `out`, from one source or a list of them.

    A source is a path, a database's URL, an iterable of triples, a DataFrame or a NetworkX graph. The
    options are those of the command: shards, names, aliases, descriptions, columns, format, language,
    encoding, skip_bad_lines, tables, exclude, include, keys, no_keys, memory_limit, cluster and progress.
    """
    _require_builder("gqbe.build")
    import gqbe_app.build

    return gqbe_app.build.build(sources, arguments.path(out, "out"), **options)


def refresh(
    index: Path, *, memory_limit: int | str | None = None, cluster: str | None = None, progress: bool = False
) -> BuildReport:
    """Build an index again, from the sources and with the options that it remembers."""
    _require_builder("gqbe.refresh")
    import gqbe_app.build

    folder = arguments.path(index, "index")
    return gqbe_app.build.refresh(folder, memory_limit=memory_limit, cluster=cluster, progress=progress)


def _require_builder(function: str) -> None:
    _require_engine(function)
    if not find_spec("duckdb"):
        raise UnavailableError(
            "This installation only serves, and cannot build. Build where gqbe was installed by pip, "
            "or with the image that has the target `builder`."
        )


def _require_engine(function: str) -> None:
    if find_spec("gqbe_app") is None:
        raise UnavailableError(
            f"{function} needs the engine, and only the client (gqbe-client) is installed. "
            'Install gqbe in its place, or reach a server with gqbe.connect("host:port").'
        )

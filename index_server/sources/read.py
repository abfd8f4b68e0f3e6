"""Reads every source, whatever its format, into the staging tables."""

import codecs
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from gqbe.errors import BuildError
from index_server.sources.conclusions import conclude, has_rows
from index_server.sources.dispatch import OnProgress, read_files, split_off_related
from index_server.sources.files import is_index, list_files
from index_server.sources.findings import Findings
from index_server.sources.networkx_graph import is_networkx_graph, read_networkx_graph
from index_server.sources.options import ReadOptions
from index_server.sources.pieces import FileList, as_file_list
from index_server.sources.relational.catalogues.url import is_server_url
from index_server.sources.relational.read import Databases, without_scheme
from index_server.sources.sink import Sink
from index_server.sources.snapshot import read_snapshot
from index_server.sources.staging import Staging
from index_server.sources.triples import is_frame, read_frame, read_triples


class Sources(NamedTuple):
    """A build's sources, by the way in which they are read."""

    options: ReadOptions
    paths: list[str]
    """All but the servers, as the user gave them."""
    indexes: list[str]
    servers: list[str]
    related: list[Path]
    """The text and Parquet files that hold a database's tables."""
    objects: list[Any]
    files: FileList
    warnings: list[str]

    @property
    def need_this_process(self) -> bool:
        """Whether some are its objects, pipes or passwords, which must not go to another."""
        return bool(self.objects or self.servers) or any(file.size is None for file in self.files.files)

    def absolute(self) -> "Sources":
        """For processes in other working folders."""
        files = [replace(file, path=file.path and file.path.absolute()) for file in self.files.files]
        return self._replace(
            indexes=[str(Path(os.path.expanduser(index)).absolute()) for index in self.indexes],  # noqa: PTH111
            related=[path.absolute() for path in self.related],
            files=self.files._replace(files=files),
        )

    @property
    def places(self) -> list[Path]:
        """The files and folders that another process must see, to read them."""
        files = [file.path for file in self.files.files if file.path and file.size is not None]
        return [*map(Path, self.indexes), *self.related, *files]


def list_sources(sources: Sequence[Any], options: ReadOptions) -> Sources:
    """Each source is a path, a URL, "-", an iterable of triples, a DataFrame or a NetworkX graph."""
    _check_encoding(options.encoding)
    places = [os.fspath(source) for source in sources if isinstance(source, str | PathLike)]
    paths = [without_scheme(place) for place in places if not is_server_url(place)]
    indexes = [path for path in paths if is_index(Path(os.path.expanduser(path)))]  # noqa: PTH111 (as in files.py)
    found = Findings()
    files = list_files([path for path in paths if path not in indexes], options, found.warn)
    servers = list(dict.fromkeys(filter(is_server_url, places)))
    related, files = split_off_related(files, options, has_server=bool(servers))
    return Sources(
        options,
        paths,
        list(dict.fromkeys(indexes)),
        servers,
        related,
        [source for source in sources if not isinstance(source, str | PathLike)],
        as_file_list(files),
        found.warnings,
    )


def read_sources(
    staging: Staging,
    sources: Sources,
    on_progress: OnProgress = lambda done, total: None,
    load_pieces: Callable[[], None] | None = None,
) -> None:
    """Stage the sources, and draw the conclusions. `staging` has the findings of any pieces."""
    sink = Sink(staging, sources.options)
    staging.warnings[:0] = sources.warnings
    for index in sources.indexes:
        read_snapshot(
            index,
            sink,
            len(sources.places) == 1 and not (sources.servers or sources.objects or sources.files.files),
        )
    for source in sources.objects:
        _read_object(source, sink)
    with Databases(sink) as databases:
        databases.add_related(sources.related)
        read_files(sources.files, sink, on_progress, databases.add_file)
        servers = list(map(databases.add_server, sources.servers))
        # Only the staging tables can join what several sources say of one entity.
        databases.read(is_alone=not (load_pieces or sources.indexes or sources.objects or has_rows(sink)))
    conclude(sink, ", ".join([*servers, *sources.paths][:5]) or "the source", load_pieces)


def read_piece(piece: FileList, sink: Sink, on_progress: OnProgress) -> None:
    read_files(piece, sink, on_progress, Databases(sink).add_file)


def _check_encoding(encoding: str | None) -> None:
    try:
        codecs.getincrementaldecoder(encoding or "utf-8")
        "".encode(encoding or "utf-8")
    except LookupError:
        raise BuildError(f"Unknown encoding {encoding!r}. Usual ones are utf-8, cp1252 and utf-16.") from None


def _read_object(source: object, sink: Sink) -> None:
    if is_networkx_graph(source):
        read_networkx_graph(source, sink)
    elif is_frame(source):
        read_frame(source, sink)
    elif isinstance(source, Iterable):
        read_triples(source, sink)
    else:
        raise BuildError(
            f"Cannot build from a {type(source).__name__}. "
            "Give paths, an iterable of triples, a DataFrame or a NetworkX graph."
        )

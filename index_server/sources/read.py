"""Reads every source, whatever its format, into the staging tables."""

import codecs
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from gqbe.errors import BuildError
from index_server.sources.conclusions import conclude
from index_server.sources.dispatch import OnProgress, read_files, split_off_related
from index_server.sources.files import File, is_index, list_files
from index_server.sources.findings import Findings
from index_server.sources.formats import TABLE_FORMATS, detect_format
from index_server.sources.networkx_graph import is_networkx_graph, read_networkx_graph
from index_server.sources.options import ReadOptions
from index_server.sources.pieces import FileList, as_file_list
from index_server.sources.relational.catalogues.url import is_server_url
from index_server.sources.relational.read import Databases, without_scheme
from index_server.sources.sink import Sink
from index_server.sources.snapshot import read_snapshot
from index_server.sources.source import Source
from index_server.sources.staging import Staging
from index_server.sources.triples import is_frame, read_frame, read_triples


class Sources(NamedTuple):
    """A build's sources, by the way in which they are read."""

    options: ReadOptions
    paths: list[str]
    """All but the servers, as the user gave them."""
    indexes: list[str]
    servers: list[str]
    related: list[list[Path]]
    """Databases that are kept as a table to a file."""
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
            related=[[path.absolute() for path in paths] for paths in self.related],
            files=self.files._replace(files=files),
        )

    @property
    def places(self) -> list[Path]:
        """The files and folders that another process must see, to read them."""
        files = [file.path for file in self.files.files if file.path and file.size is not None]
        return [*map(Path, self.indexes), *chain(*self.related), *files]


def list_sources(sources: Sequence[Any], options: ReadOptions) -> Sources:
    """Each source is a path, a URL, "-", an iterable of triples, a DataFrame or a NetworkX graph."""
    _check_encoding(options.encoding)
    places = [os.fspath(source) for source in sources if isinstance(source, str | PathLike)]
    paths = [without_scheme(place) for place in places if not is_server_url(place)]
    indexes = [path for path in paths if is_index(Path(os.path.expanduser(path)))]  # noqa: PTH111 (as in files.py)
    found = Findings()
    files = list_files([path for path in paths if path not in indexes], options, found.warn)
    related, files = (_all_as_tables if options.tables else split_off_related)(files, options)
    return Sources(
        options,
        paths,
        list(dict.fromkeys(indexes)),
        list(dict.fromkeys(filter(is_server_url, places))),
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
    databases = Databases(sink)
    for index in sources.indexes:
        read_snapshot(index, sink)
    servers = list(map(databases.read_server, sources.servers))
    for tables in sources.related:
        databases.read_related(tables)
    for source in sources.objects:
        _read_object(source, sink)
    read_files(sources.files, sink, on_progress, databases.read_file)
    databases.choices.check_all_used()
    conclude(sink, ", ".join([*servers, *sources.paths][:5]) or "the source", load_pieces)


def read_piece(piece: FileList, sink: Sink, on_progress: OnProgress) -> None:
    read_files(piece, sink, on_progress, Databases(sink).read_file)


def _all_as_tables(files: list[File], options: ReadOptions) -> tuple[list[list[Path]], list[File]]:
    """Other formats stay apart, and so do the side files that an option names."""
    paths = []
    for file in files:
        if not file.path or not file.path.is_file():
            raise BuildError("--tables reads each file more than once, so it cannot read from a pipe.")
        with closing(Source(file.path, options.encoding)) as source:
            if detect_format(source, None) in TABLE_FORMATS and (file.is_found or not file.kind):
                paths.append(file.path)
    return [paths] if paths else [], [file for file in files if file.path not in paths]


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

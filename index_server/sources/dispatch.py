"""Gives each file to the reader of its format."""

from collections.abc import Callable
from contextlib import closing
from os.path import abspath
from pathlib import Path
from urllib.parse import quote

from gqbe.errors import BuildError
from index_server.sources.files import File
from index_server.sources.formats import (
    DATABASE_FORMATS,
    RDF_FORMATS,
    SUFFIXES,
    TABLE_FORMATS,
    check_format,
    detect_format,
)
from index_server.sources.options import ReadOptions
from index_server.sources.pieces import FileList
from index_server.sources.sink import Sink
from index_server.sources.source import Source, plain_name
from index_server.sources.tabular.kinds import are_related_tables, tables_beside_a_database
from index_server.sources.tabular.layout import EdgeLayout
from index_server.sources.tabular.reader import TableFiles

OnProgress = Callable[[int, int | None], None]
"""Takes the bytes read so far, and the bytes in all if that is known."""
ReadDatabase = Callable[[Source, Sink], None]


def split_off_related(
    files: list[File], options: ReadOptions, has_server: bool
) -> tuple[list[Path], list[File]]:
    """The text and Parquet files that hold a database's tables, and the other files."""
    formats = {file: _format_of(file, options) for file in files}
    tables = {file.path: file for file in files if file.path and formats[file] in TABLE_FORMATS}
    plain = [path for path, file in tables.items() if not file.kind]
    if options.tables and None in formats.values():
        raise BuildError("--tables reads each file more than once, so it cannot read from a pipe.")
    if options.tables or are_related_tables(plain, options, any(file.is_found for file in tables.values())):
        # A database may have a table called `names`.
        paths = [path for path, file in tables.items() if file.is_found or not file.kind]
    elif has_server or any(format in DATABASE_FORMATS for format in formats.values()):
        paths = tables_beside_a_database(plain, options)
    else:
        paths = []
    return paths, [file for file in files if file.path not in paths]


def _format_of(file: File, options: ReadOptions) -> str | None:
    """None for a pipe, which can be read only once."""
    if not file.path or not file.path.is_file():
        return None
    named = check_format(options.format)
    said = named or SUFFIXES.get(plain_name(file.path).suffix)
    if not options.tables and said in RDF_FORMATS:
        return said
    with closing(Source(file.path, options.encoding)) as source:
        return detect_format(source, named)


def read_files(files: FileList, sink: Sink, on_progress: OnProgress, read_database: ReadDatabase) -> None:
    _FileReader(files, sink, read_database).read_all(on_progress)


class _FileReader:
    def __init__(self, files: FileList, sink: Sink, read_database: ReadDatabase) -> None:
        self._list = files
        self._sink = sink
        self._read_database = read_database
        self._format = check_format(sink.options.format)
        self._tables = TableFiles(sink, are_several=files.source_count > 1)
        self._rdf_files = 0

    def read_all(self, on_progress: OnProgress) -> None:
        files = self._list.files
        sizes = [file.size for file in files]
        total = None if None in sizes else sum(filter(None, sizes))
        done = 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            on_progress(done, total)

        for file, size in zip(files, sizes, strict=True):
            done_before, rows_before = done, self._sink.rows_taken
            with closing(Source(file.path, self._sink.options.encoding, advance, file.span)) as source:
                format = detect_format(source, None if file.kind else self._format)
                self._read(file, source, format)
            is_empty = self._sink.rows_taken == rows_before and not source.is_header_file and not file.span
            if is_empty and format not in DATABASE_FORMATS and self._list.file_count > 1:
                self._sink.warn(f"{source.name} holds no data.")
            if size:  # A database is not read through `source`.
                advance(done_before + size - done)

    def _read(self, file: File, source: Source, format: str) -> None:
        if format in TABLE_FORMATS:
            start = self._tables.read(source, format, file.kind)
            if start and isinstance(start.layout, EdgeLayout):
                if start.layout.has_labels:
                    self._sink.staging.has_labelled_edges = True
                elif file.is_found and not start.body.header and start.body.width == 2:
                    self._sink.staging.unexplained = file.path
        elif format == "obo":
            from index_server.sources.obo import read_obo

            read_obo(source, self._sink)
        elif format in DATABASE_FORMATS:
            self._read_database(source, self._sink)
        else:
            from index_server.sources.rdf.graph import read_rdf  # Only RDF pays for the imports.

            self._rdf_files += 1
            self._sink.staging.has_labelled_edges = self._sink.staging.has_rdf = True
            read_rdf(source, self._sink, format, file.rdf_number or self._rdf_files, self._base_iri(source))

    def _base_iri(self, source: Source) -> str:
        """The file's place among the build's files, so that no id holds a folder of this machine."""
        if not source.path:
            return "file:///stdin"
        place = Path(abspath(source.path)).relative_to(self._list.root)  # noqa: PTH100
        return f"file:///{quote(place.with_name(place.name[: len(source.plain_name.name)]).as_posix())}"

"""Cuts large sources into pieces that can be read at the same time.

The pieces depend on the files alone, never on the machine, so neither does what is read.
"""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from os.path import abspath, commonpath
from pathlib import Path
from typing import NamedTuple

from gqbe.errors import BuildError
from index_server.sources.blocks import count_lines
from index_server.sources.files import File
from index_server.sources.formats import RDF_FORMATS, TABLE_FORMATS, check_format, detect_format
from index_server.sources.options import MAX_VALUE_BYTES
from index_server.sources.sink import Sink
from index_server.sources.source import Source, Span, is_compressed_name, is_header_name
from index_server.sources.tabular.layout import EdgeLayout, NodeLayout
from index_server.sources.tabular.meaning import Meaning
from index_server.sources.tabular.reader import open_table, topic_of
from index_server.sources.tabular.start import find_start

PIECE_BYTES = 64 << 20
_COMPRESSION_RATIO = 4
_LEAST_PIECES_OF_TRIPLES = 16
"""Lines of RDF are read about as fast as their pieces are taken in again, so cutting needs many workers."""


class FileList(NamedTuple):
    """Files to read in order, and what reading them must know of the build's other files."""

    files: list[File]
    file_count: int
    source_count: int
    """How many of all files are no side files."""
    root: str
    """The folder that holds all of the build's files."""


class Survey(NamedTuple):
    is_rdf: bool
    parts: list[File]
    """What can be read with no other file's help: the whole file, its spans, or nothing."""


def as_file_list(files: list[File]) -> FileList:
    folders = [abspath(file.path.parent) for file in files if file.path and not file.kind]  # noqa: PTH100 (Path's own follows links)
    return FileList(files, len(files), sum(not file.kind for file in files), commonpath(folders or ["/"]))


def is_worth_cutting(files: Sequence[File], piece_bytes: int) -> bool:
    """A pipe cannot be surveyed, and a file that holds only a header belongs with those after it."""
    if any(file.size is None or is_header_name(file.path or Path()) for file in files):
        return False
    has_triples = any({".nt", ".nq"} & set((file.path or Path()).suffixes) for file in files)
    return sum(map(_weight, files)) > piece_bytes * (_LEAST_PIECES_OF_TRIPLES if has_triples else 1)


def survey(file: File, sink: Sink, piece_bytes: int) -> Survey:
    """A file with a fault is left whole, for its reader to report."""
    with suppress(BuildError), closing(Source(file.path, sink.options.encoding)) as source:
        format = detect_format(source, None if file.kind else check_format(sink.options.format))
        is_plain = not source.is_compressed and codecs.lookup(source.encoding).name == "utf-8"
        if format in RDF_FORMATS:
            is_cut = is_plain and format in ("nt", "nq")
            return Survey(True, _cut(file, piece_bytes, stop_at=None) if is_cut else [file])
        if format in TABLE_FORMATS:
            with open_table(source, format, sink, spaces_separate=file.kind is None) as table:
                if all(map(table.dialect.is_remark, table.rows)):
                    return Survey(False, [])
                layout, body = find_start(
                    table, Meaning(sink, source.name, topic_of(source), file.kind), None
                )
            if isinstance(layout, EdgeLayout | NodeLayout):
                # Only a whole column of a table of nodes tells how its values are spelt.
                is_cut = (
                    is_plain and format != "parquet" and (isinstance(layout, EdgeLayout) or not body.header)
                )
                return Survey(False, _cut(file, piece_bytes, stop_at=b'"') if is_cut else [file])
    return Survey(False, [])


def into_pieces(
    whole: FileList, surveys: Sequence[Survey], piece_bytes: int
) -> tuple[list[FileList], FileList]:
    """The pieces, and the files that are left. Small files share a piece."""
    pieces: list[FileList] = []
    room = rdf_files = 0
    for is_rdf, parts in surveys:
        rdf_files += is_rdf
        for part in parts:
            if part.span or room < _weight(part):
                pieces.append(whole._replace(files=[]))
                room = 0 if part.span else piece_bytes
            pieces[-1].files.append(replace(part, rdf_number=rdf_files if is_rdf else None))
            room -= _weight(part)
    rest = [file for file, found in zip(whole.files, surveys, strict=True) if not found.parts]
    return pieces, whole._replace(files=rest)


def _weight(file: File) -> int:
    return (file.size or 1) * (_COMPRESSION_RATIO if file.path and is_compressed_name(file.path) else 1)


def _cut(file: File, piece_bytes: int, stop_at: bytes | None) -> list[File]:
    """A row may span lines after a quote, so there is no cut after `stop_at`."""
    size = file.size or 0
    starts = list(_line_starts(file.path, piece_bytes, stop_at)) if file.path and size > piece_bytes else []
    if len(starts) < 2:
        return [file]
    ends = [*(start for start, _ in starts[1:]), size]
    return [
        replace(file, span=Span(start, end, line)) for (start, line), end in zip(starts, ends, strict=True)
    ]


def _line_starts(path: Path, distance: int, stop_at: bytes | None) -> Iterator[tuple[int, int]]:
    """The first byte and the number of a line at about every `distance` bytes."""
    start, line = 0, 1
    with path.open("rb") as file:
        while data := file.read(distance) + file.readline(MAX_VALUE_BYTES):
            yield start, line
            if not data.endswith(b"\n") or (stop_at and stop_at in data):
                return
            lone_returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
            start, line = start + len(data), line + count_lines(data) + lone_returns

"""Opens each kind of database with its catalogue."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from index_server.sources.formats import check_format, detect_format
from index_server.sources.relational.catalogues.connecting import open_server
from index_server.sources.relational.catalogues.duckdb_file import open_duckdb
from index_server.sources.relational.catalogues.sqlite import open_sqlite
from index_server.sources.relational.choices import Choices
from index_server.sources.relational.database import Database
from index_server.sources.relational.files.catalogue import Files
from index_server.sources.relational.files.flat_files import flat_parts
from index_server.sources.relational.files.json_file import json_parts
from index_server.sources.relational.files.part import Part
from index_server.sources.relational.files.workbook import workbook_parts
from index_server.sources.relational.schema import Catalogue, Table
from index_server.sources.sink import Sink
from index_server.sources.source import Source

_OPENERS: dict[str, Callable[[Path, str, Sink], AbstractContextManager[Catalogue]]] = {
    "sqlite": open_sqlite,
    "duckdb": open_duckdb,
}
_FILE_URL = re.compile(r"(?i)^(sqlite3?|duckdb):///")


def without_scheme(path: str) -> str:
    """`sqlite:///shop.db` is the file `shop.db`, as in SQLAlchemy."""
    return _FILE_URL.sub("", path)


class Databases:
    """Gathers a build's databases and files of tables, and reads them as one, so that they join."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._choices = sink.shared(Choices)
        self._open = ExitStack()
        self._catalogues: list[Catalogue] = []
        self._parts: list[Part] = []

    def __enter__(self) -> "Databases":
        return self

    def __exit__(self, *error: Any) -> None:
        self._open.__exit__(*error)

    def add_server(self, url: str) -> str:
        """Returns a name for it that holds no password."""
        self._catalogues.append(self._open.enter_context(open_server(url, self._sink)))
        return self._catalogues[-1].name

    def add_file(self, source: Source, sink: Sink) -> None:
        format = detect_format(source, check_format(sink.options.format))
        if format == "workbook":
            self._parts += workbook_parts(source, sink, self._asks_for_sheet)
        elif format == "json":
            self._parts += json_parts(source, sink)
        else:
            path = self._open.enter_context(source.as_file())
            self._catalogues.append(self._open.enter_context(_OPENERS[format](path, source.name, sink)))

    def add_related(self, paths: Sequence[Path]) -> None:
        self._parts += [part for path in paths for part in flat_parts(path, self._sink)]

    def read(self, is_alone: bool) -> None:
        """`is_alone` tells that the build has no other sources."""
        if self._parts:
            self._catalogues.append(Files(self._parts, self._choices, self._sink))
        if self._catalogues:
            database = Database(self._catalogues, self._choices, self._sink)
            database.copy()
            self._open.close()
            database.stage(is_alone)
        self._choices.check_all_used()

    def _asks_for_sheet(self, name: str) -> bool:
        """Only its full name brings back a hidden sheet."""
        sheet = Table(name, [])
        return not self._choices.excludes(sheet) and self._choices.brings_back(sheet, None)

"""Opens each kind of database with its catalogue."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from index_server.sources.formats import check_format, detect_format
from index_server.sources.relational.catalogues.connecting import open_server
from index_server.sources.relational.catalogues.duckdb_file import open_duckdb
from index_server.sources.relational.catalogues.files import open_files
from index_server.sources.relational.catalogues.sqlite import open_sqlite
from index_server.sources.relational.catalogues.workbook import open_workbook
from index_server.sources.relational.choices import Choices
from index_server.sources.relational.database import Database
from index_server.sources.relational.schema import Catalogue
from index_server.sources.sink import Sink
from index_server.sources.source import Source

_OPENERS: dict[str, Callable[[Path, str, Sink], AbstractContextManager[Catalogue]]] = {
    "sqlite": open_sqlite,
    "duckdb": open_duckdb,
    "workbook": open_workbook,
}
_FILE_URL = re.compile(r"(?i)^(sqlite3?|duckdb):///")


def without_scheme(path: str) -> str:
    """`sqlite:///shop.db` is the file `shop.db`, as in SQLAlchemy."""
    return _FILE_URL.sub("", path)


class Databases:
    """Reads the databases of one build."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self.choices = sink.shared(Choices)

    def read_server(self, url: str) -> str:
        """Returns a name for it that holds no password."""
        return self._read(open_server(url, self._sink))

    def read_file(self, source: Source, sink: Sink) -> None:
        format = detect_format(source, check_format(sink.options.format))
        with source.as_file() as path:
            self._read(_OPENERS[format](path, source.name, sink))

    def read_related(self, paths: Sequence[Path]) -> None:
        self._read(open_files(paths, self._sink))

    def _read(self, opening: AbstractContextManager[Catalogue]) -> str:
        with opening as catalogue:
            database = Database(catalogue, self.choices, self._sink)
            database.copy()
        database.stage()
        return catalogue.name

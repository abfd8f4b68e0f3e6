"""What the user says about the sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

FilePath = str | PathLike[str]

FORMATS = ("tsv", "csv", "parquet", "json", "sqlite", "nt", "nq", "ttl", "trig", "rdfxml", "jsonld", "obo")

MAX_VALUE_BYTES = 16_000_000
"""The most that one line, or one value, may hold."""
TOO_LONG = f"longer than the limit of {MAX_VALUE_BYTES // 10**6} MB"


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None stands for the default throughout."""

    names: FilePath | None = None
    """A table of ids and their names. `aliases` and `descriptions` have the same form."""
    aliases: FilePath | None = None
    descriptions: FilePath | None = None
    columns: str | Sequence[str | int] | None = None
    """The subject, label and object columns, or the subject and object: names, or positions from 1."""
    format: str | None = None
    """One of `FORMATS`. By default each file's name tells."""
    language: str | None = None
    """The language tag of the names to show; English by default."""
    encoding: str | None = None
    """UTF-8 by default."""
    skip_bad_lines: bool = False
    tables: bool = False
    """Read the files as one database, whatever their headers suggest."""
    exclude: Sequence[str] = ()
    """A database's tables and columns to leave out, such as `audit` and `*.email`."""
    include: Sequence[str] = ()
    """Those to keep in spite of `exclude`, or though they look like secrets."""
    keys: Sequence[str] = ()
    """Foreign keys to add, such as `books.writer=people.id`, and primary keys, such as `people.id`."""
    no_keys: Sequence[str] = ()
    """Columns that are no foreign keys, whatever is declared or found."""

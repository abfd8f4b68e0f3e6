"""How many of a database's foreign keys are found once its declarations are removed.

    python -m benchmarks.keys DATA/spider DATA/bird [--list]

Each folder holds SQLite files, or tar archives of them. Every table is copied without its primary key,
its foreign keys and its indexes. A key that is found but was not declared counts as wrong here, though
many are right: `--list` shows them, and the keys that were missed.
"""

import argparse
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.datasets import sqlite_files
from benchmarks.report import print_table
from index_server.sources.options import ReadOptions
from index_server.sources.read import list_sources, read_sources
from index_server.sources.relational.catalogues.sqlite import open_sqlite
from index_server.sources.relational.schema import quote
from index_server.sources.sink import Sink
from index_server.sources.staging import SCHEMA, Staging

Key = tuple[str, str, frozenset[tuple[str, str]]]
"""A table, its parent, and the pairs of their columns."""


def declared_keys(database: Path) -> set[Key]:
    with duckdb.connect() as db, open_sqlite(database, "", Sink(Staging(db), ReadOptions())) as catalogue:
        return {
            (
                table.name,
                key.parent.name,
                frozenset((a.name, b.name) for a, b in zip(key.columns, key.parent_columns, strict=True)),
            )
            for table in catalogue.tables()
            for key in table.foreign_keys
        }


def found_keys(database: Path) -> set[Key]:
    with TemporaryDirectory() as folder, duckdb.connect() as db:
        bare = Path(folder, "bare.sqlite")
        _copy_without_declarations(database, bare)
        staging = Staging(db.execute(SCHEMA))
        read_sources(staging, list_sources([bare], ReadOptions()))
    return {
        (key.table, key.parent, frozenset(zip(key.columns, key.parent_columns, strict=True)))
        for key in staging.origins.references.values()
    }


def _copy_without_declarations(database: Path, bare: Path) -> None:
    with closing(sqlite3.connect(bare)) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("ATTACH ? AS source", [str(database)])
        listed = "SELECT name FROM source.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        for (name,) in db.execute(listed).fetchall():
            db.execute(f"CREATE TABLE main.{quote(name)} AS SELECT * FROM source.{quote(name)}")


def _spell(key: Key) -> str:
    table, parent, pairs = key
    columns, targets = map("+".join, zip(*sorted(pairs), strict=True))
    return f"{table}.{columns}={parent}.{targets}"


def score(folder: Path, is_listing: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    with TemporaryDirectory() as scratch:
        for database in sqlite_files(folder, Path(scratch)):
            declared, found = declared_keys(database), found_keys(database)
            counts.update(databases=1, declared=len(declared), found=len(found), both=len(declared & found))
            for verdict, keys in (("missed", declared - found), ("not declared", found - declared)):
                for key in sorted(map(_spell, keys)) if is_listing else ():
                    print(f"{database.stem}: {verdict}: {key}", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--list", action="store_true", help="show each key that is missed or not declared")
    arguments = parser.parse_args()
    rows = []
    for folder in arguments.folders:
        counts = score(folder, arguments.list)
        totals = [counts[name] for name in ("databases", "declared", "found", "both")]
        shares = [100 * counts["both"] / max(counts[name], 1) for name in ("declared", "found")]
        rows.append([folder.name, *totals, *shares])
    header = ["set", "databases", "declared", "found", "both", "% of declared", "% of found"]
    print_table("Foreign keys", header, rows)


if __name__ == "__main__":
    main()

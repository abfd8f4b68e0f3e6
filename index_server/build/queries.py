"""Moves numbers between DuckDB and NumPy."""

from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from index_server.build.spool import PIECE_ROWS


def count_rows(db: DuckDBPyConnection, source: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM {source}").fetchall()[0][0])


def stream_columns(db: DuckDBPyConnection, query: str) -> Iterator[list[NDArray[Any]]]:
    """The numeric columns of a query's result, a piece at a time."""
    for batch in db.sql(query).to_arrow_reader(PIECE_ROWS):
        yield [column.to_numpy() for column in batch.columns]

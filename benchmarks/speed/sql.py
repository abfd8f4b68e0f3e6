"""DuckDB as someone who knew the schema would use it: in memory, on integer ids sorted by label."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

from benchmarks.tasks import Row

_LOAD = """
SET enable_progress_bar = false;
CREATE TABLE raw AS FROM read_csv(getvariable('edges'), delim = '\t', header = false, quote = '',
    columns = {{s: 'VARCHAR', p: 'VARCHAR', o: 'VARCHAR'}});
CREATE TABLE terms AS SELECT term, (row_number() OVER ({order}))::INTEGER AS id
    FROM (SELECT s AS term FROM raw UNION SELECT p FROM raw UNION SELECT o FROM raw);
CREATE TABLE edges AS SELECT s.id AS s, p.id AS p, o.id AS o FROM raw
    JOIN terms s ON s.term = raw.s JOIN terms p ON p.term = raw.p JOIN terms o ON o.term = raw.o
    ORDER BY 2, 1;
"""


def load_edges(db: duckdb.DuckDBPyConnection, edges: Path, *, repeatable: bool = False) -> None:
    """Read the edges, number the ids, and sort. Numbering them the same way every time costs more."""
    db.execute("SET VARIABLE edges = ?", [str(edges)])
    db.execute(_LOAD.format(order="ORDER BY term" if repeatable else ""))


class SqlGraph:
    """The tables are `edges(s, p, o)` and `terms(term, id)`."""

    def __init__(self, edges: Path) -> None:
        self.db = duckdb.connect()
        load_edges(self.db, edges, repeatable=True)
        self.db.execute("DROP TABLE raw")

    def rows(self, sql: str) -> list[tuple[int, ...]]:
        return self.db.execute(sql).fetchall()

    def terms(self, numbers: set[int]) -> dict[int, str]:
        return dict(
            self.db.execute(
                "SELECT id, term FROM terms SEMI JOIN unnest(?) n(id) USING (id)", [list(numbers)]
            ).fetchall()
        )

    def numbers(self, terms: set[str]) -> dict[str, int]:
        return dict(
            self.db.execute(
                "SELECT term, id FROM terms SEMI JOIN unnest(?) t(term) USING (term)", [list(terms)]
            ).fetchall()
        )


def pattern_sql(pattern: Sequence[Sequence[str | int]], columns: Row) -> str:
    """The distinct matches of triple patterns, whose strings are variables."""
    places: dict[str, str] = {}
    conditions = []
    for i, triple in enumerate(pattern):
        for term, column in zip(triple, "spo", strict=True):
            place = f"e{i}.{column}"
            value = places.setdefault(term, place) if isinstance(term, str) else term
            if value != place:
                conditions.append(f"{place} = {value}")
    selected = ", ".join(f"{places[variable]} AS c{i}" for i, variable in enumerate(columns))
    tables = ", ".join(f"edges e{i}" for i in range(len(pattern)))
    return f"SELECT DISTINCT {selected} FROM {tables} WHERE {' AND '.join(conditions)}"

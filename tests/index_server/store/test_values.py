"""Values keep their types from every source."""

import sqlite3
from contextlib import closing
from datetime import date, datetime

import duckdb
import pandas as pd
import pytest

XSD = "http://www.w3.org/2001/XMLSchema#"
HEADER = ["id", "size", "price", "day", "seen", "fresh", "code"]
ROWS = [
    ["a", 7, 2.5, "2019-12-31", "2020-01-01 10:00:00+00", True, "007"],
    ["b", -20, 10.75, "2020-02-29", "2020-01-01 23:30:00+00", False, "12"],
    ["c", 100, 0.001, "2021-03-04", "2020-01-02 00:00:01+00", True, "3"],
]
EDGES = [("a", "next", "b"), ("b", "next", "c")]
SQL_TYPES = ["TEXT PRIMARY KEY", "INTEGER", "DOUBLE", "DATE", "TIMESTAMPTZ", "BOOLEAN", "TEXT"]
TABLE = f"CREATE TABLE item ({', '.join(map('{} {}'.format, HEADER, SQL_TYPES))})"
INSERT = "INSERT INTO item VALUES (?, ?, ?, ?, ?, ?, ?)"


def in_sqlite(folder):
    with closing(sqlite3.connect(folder / "items.sqlite")) as db, db:
        db.execute(TABLE)
        db.executemany(INSERT, [[*row[:5], str(row[5]), row[6]] for row in ROWS])
    return folder / "items.sqlite"


def in_duckdb(folder):
    with duckdb.connect(folder / "items.duckdb") as db:
        db.execute(TABLE).executemany(INSERT, ROWS)
    return folder / "items.duckdb"


def in_parquet(folder):
    with duckdb.connect() as db:
        db.execute(TABLE).executemany(INSERT, ROWS)
        db.sql("SELECT *, 'item' AS category FROM item").to_parquet(str(folder / "items.parquet"))
    return [EDGES, folder / "items.parquet"]


def in_csv(folder):
    pd.DataFrame(ROWS, columns=HEADER).assign(category="item").to_csv(folder / "items.csv", index=False)
    return [EDGES, folder / "items.csv"]


def in_rdf(folder):
    def spell(value):
        return str(value).lower().replace(" ", "T").replace("+00", "+00:00")

    types = ["integer", "decimal", "date", "dateTime", "boolean", "string"]
    lines = [
        f'<urn:x:{id}> <http://example.org/{name}> "{spell(value)}"^^<{XSD}{kind}> .\n'
        for id, *values in ROWS
        for name, kind, value in zip(HEADER[1:], types, values, strict=True)
    ]
    edge = "<urn:x:a> <http://example.org/next> <urn:x:b> .\n"
    (folder / "items.nt").write_text(edge + "".join(lines))
    return folder / "items.nt"


@pytest.fixture(scope="module", params=[in_sqlite, in_duckdb, in_parquet, in_csv, in_rdf])
def items(request, open_graph, tmp_path_factory):
    return open_graph(request.param(tmp_path_factory.mktemp("items")), shards=2)


def values_of(*labels, **test):
    return {
        "columns": [{"variable": each} for each in "ABCDEF"[: len(labels)]],
        "core": [[["x", label, each, "value"]] for label, each in zip(labels, "ABCDEF", strict=False)],
        "conditions": [{"tests": [{"variable": "A", **test}]}] * bool(test),
    }


def column(graph, label, **test):
    return [row.cells[0].value for row in graph.run(values_of(label, **test)).rows]


def test_cells_have_their_types(items):
    table = items.run(values_of(*HEADER[1:]))
    assert [each.type for each in table.columns] == ["number", "number", "date", "date", "boolean", "text"]
    first = [-20, 10.75, date(2020, 2, 29), datetime(2020, 1, 1, 23, 30), False, "12"]
    assert [cell.value for cell in table.rows[0].cells] == first
    assert [dtype.kind for dtype in table.to_pandas().dtypes] == list("ifMMbO")


def test_values_are_ordered_and_found_by_what_they_mean(items):
    assert column(items, "size") == [-20, 7, 100]
    assert column(items, "price", in_range=["> 1e-3", "<= 10.75"]) == [2.5, 10.75]
    assert column(items, "price", one_of="2.50") == [2.5]
    assert column(items, "day", one_of="29 February 2020") == [date(2020, 2, 29)]
    assert column(items, "seen", in_range="> 2020-01-01") == [datetime(2020, 1, 2, 0, 0, 1)]
    assert column(items, "seen", one_of="2020-01-01 10:00:00+00") == [datetime(2020, 1, 1, 10)]
    assert column(items, "fresh", one_of="yes") == [True]
    assert column(items, "code", one_of=["007", "7"]) == ["007"]


def test_a_text_among_numbers_is_kept_but_is_in_no_range_and_no_sum(open_graph, tmp_path):
    rows = "".join(
        f"{id},item,x,{size}\n" for id, size in zip("abcde", ["1", "1.0", "2", "30", "huge"], strict=True)
    )
    (tmp_path / "items.csv").write_text(f"id,category,shelf,size\n{rows}")
    graph = open_graph([EDGES, tmp_path / "items.csv"])
    assert column(graph, "size") == [1, 2, 30, "huge"]
    assert column(graph, "size", in_range="> 1") == [2, 30]
    total = values_of("shelf", "size") | {"columns": [{"variable": "A"}, {"variable": "B", "shows": "sum"}]}
    assert graph.run(total).rows[0].cells[1].value == 34

"""Queries that the release with format 1 saved give what they gave there. `format_1.jsonl` has both."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

CASES = list(map(json.loads, Path(__file__).with_name("format_1.jsonl").read_text("utf-8").splitlines()))
COLUMNS = [{"variable": "A"}, {"variable": "B"}]


@pytest.mark.parametrize("case", CASES, ids=[each["case"] for each in CASES])
def test_a_saved_query_gives_its_rows_also_once_it_is_saved_again(shop, case):
    table = shop.run(case["saved"])
    assert [column.title for column in table.columns] == case["titles"]
    assert [[cell.text for cell in row.cells] for row in table.rows] == case["rows"]
    assert [[cell.entity and cell.entity.id for cell in row.cells] for row in table.rows] == case["entities"]
    assert [row.score for row in table.rows] == case["scores"]
    assert shop.run(shop.export(table, "json")).rows == table.rows


@pytest.mark.parametrize("limit", [0, 99])
def test_a_stated_day_stays_a_day(open_graph, tmp_path, limit):
    def orders(count):
        with closing(sqlite3.connect(path := tmp_path / f"{count}.sqlite")) as db, db:
            db.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, placed DATETIME)")
            rows = [(i, f"2024-03-0{1 + i % 3} 10:{i:02}:00") for i in range(count)]
            db.executemany("INSERT INTO orders VALUES (?, ?)", rows)
        return open_graph(path)

    before, after = orders(12), orders(60)
    one_day = {"tests": [{"variable": "B", "one_of": "2024-03-03"}]}
    query = {"columns": COLUMNS, "core": [[["A", "placed", "B"]]], "conditions": [one_day], "limit": limit}
    table = before.run(query)
    assert (table.count, after.run(before.export(table, "json")).count) == (4, 20)

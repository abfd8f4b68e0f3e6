import json

import duckdb
import pytest

from gqbe.errors import BuildError
from tests.index_server.sources.relational.sheets import save_xlsx, tables_of
from tests.index_server.sources.staged import stage, write

ORDERS = [{"id": 1, "price": 1.10, "ship": {"town": "York"}}, {"id": 2, "tags": ["a", "b"], "paid": True}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("orders.json", json.dumps(ORDERS, indent=1)),
        ("orders.json", json.dumps({"count": 2, "results": ORDERS})),
        ("orders.jsonl", "\n\n".join(map(json.dumps, ORDERS))),
        ("orders.json", "\ufeff" + "\r\n".join(map(json.dumps, ORDERS))),
    ],
)
def test_json_records_are_a_table(tmp_path, name, text):
    write(tmp_path, "package.json", '{"name": "shop"}')
    assert tables_of(stage(write(tmp_path, name, text).parent)) == {
        "orders": ["id|price|ship.town|tags|paid", "1|1.1|York||", "2|||a; b|true"]
    }


def test_an_inner_list_of_records_is_a_table_that_refers_to_the_outer(tmp_path):
    orders = [{"id": 7, "items": [{"name": "Tea"}, {"name": "Jam"}]}, {"id": 8, "items": []}]
    staged = stage(write(tmp_path, "orders.json", json.dumps(orders)))
    assert staged.edges == {(f"order_items/{row}", "order_items.order_id", "orders/7") for row in (1, 2)}


def test_a_bad_line_of_json_is_named_or_counted_once(tmp_path):
    path = write(tmp_path, "a.jsonl", '{"id": 1}\n{"id": \n{"id": 3}\n')
    with pytest.raises(BuildError, match="line 2: it is not JSON"):
        stage(path)
    staged = stage(path, skip_bad_lines=True)
    assert (staged.declared, staged.skipped) == ({"a/1", "a/3"}, 1)


def test_every_kind_of_source_joins_in_one_build(tmp_path, sqlite_file):
    folder = write(tmp_path, "in/orders.csv", "id,customer_id,item_id\n1,1,1\n").parent
    save_xlsx(folder / "customers.xlsx", {"Sheet1": [["id", "name", "town_id"], [1, "Ann", 1]]})
    write(folder, "items.jsonl", '{"id": 1, "maker_id": 1, "shelf_id": 1}\n')
    for name in ("makers", "shelves"):
        with duckdb.connect(folder / f"{name}.duckdb") as db:
            db.execute(f"CREATE TABLE {name} AS SELECT 1 AS id")
    towns = sqlite_file("CREATE TABLE towns (id INTEGER PRIMARY KEY); INSERT INTO towns VALUES (1)")
    origins = stage(folder, towns).origins
    assert {key.parent for key in origins.references.values()} == {
        "customers",
        "items",
        "makers",
        "shelves",
        "towns",
    }
    assert (origins.tables["towns"].dialect, origins.tables["orders"].dialect) == ("sqlite", "duckdb")


@pytest.mark.parametrize(
    ("files", "keys"),
    [
        (
            {
                "staff": "employee,department,office\nAnn,IT,York\nBo,IT,Hull\n",
                "departments": "department,head\nIT,Cy\n",
            },
            1,
        ),
        (
            {
                "airports": "id,name\nOSL,Oslo\nLHR,London\n",
                "flights": "origin,destination,price\nOSL,LHR,9\n",
            },
            2,
        ),
        ({"accounts": "id,name\n1,Ann\n2,Bo\n", "transfers": "id,from_id,to_id,amount\n1,1,2,9.5\n"}, 2),
        ({"prices": "date,close\n2024-01-01,3.5\n2024-01-02,3.6\n"}, 0),
    ],
)
def test_a_folder_of_ordinary_tables_needs_no_option(tmp_path, files, keys):
    for name, text in files.items():
        write(tmp_path, f"{name}.csv", text)
    origins = stage(tmp_path).origins
    assert (set(origins.tables), len(origins.references)) == (set(files), keys)

"""A generated shop of any size, and some queries on it, both saved and in SQL."""

from pathlib import Path
from typing import Any

import duckdb

import gqbe

_TABLES = """
CREATE OR REPLACE TABLE products (id INTEGER PRIMARY KEY, title TEXT, price DOUBLE);
CREATE OR REPLACE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE OR REPLACE TABLE orders (
    id INTEGER PRIMARY KEY, reference TEXT, amount DOUBLE, placed DATE,
    customer_id INTEGER REFERENCES customers, product_id INTEGER REFERENCES products
);
INSERT INTO products SELECT i, 'Product ' || md5(i::TEXT)[:6], hash(i, 1) % 9000 / 100 FROM range(1000) t(i);
INSERT INTO customers
    SELECT i, 'Customer ' || md5(i::TEXT)[:10], 'City ' || hash(i, 2) % 200 FROM range({orders} // 10) t(i);
INSERT INTO orders SELECT
    i, upper(md5('order' || i)[:12]), hash(i, 3) % 100000 / 100,
    DATE '2015-01-01' + (hash(i, 4) % 3650)::INTEGER, hash(i, 5) % ({orders} // 10), hash(i, 6) % 1000
FROM range({orders}) t(i);
"""


def shop_with_index(work: Path, orders: int) -> tuple[Path, Path]:
    """A DuckDB file and its index, which are made unless they are there."""
    file, index = work / f"shop-{orders}.duckdb", work / f"shop-{orders}.index"
    if not index.exists():
        file.unlink(missing_ok=True)
        with duckdb.connect(file) as database:
            database.execute(_TABLES.format(orders=orders))
        gqbe.build(file, index)
    return file, index


def _saved(*shown: str, total: str = "name", conditions: tuple[Any, ...] = ()) -> dict[str, Any]:
    """A query of attributes, such as "orders.amount". The variable of each table's rows is its name."""
    core = []
    for letter, attribute in zip("ABCD", shown, strict=False):
        table = attribute.partition(".")[0]
        link = [["orders", f"orders.{table[:-1]}_id", table]] * (table != "orders")
        core.append([*link, [table, attribute, letter, "value"]])
    columns = [{"variable": letter} for letter in "ABCD"[: len(shown)]]
    return {
        "columns": [*columns[:-1], columns[-1] | {"shows": total}],
        "core": core,
        "conditions": conditions,
    }


_JOINED = "FROM orders JOIN customers ON customer_id = customers.id"
QUERIES = {
    "scan": (
        _saved("orders.reference", "orders.amount", "orders.placed"),
        "SELECT reference, amount, placed FROM orders",
    ),
    "join": (
        _saved("orders.reference", "customers.name", "products.title", "orders.amount"),
        f"SELECT reference, name, title, amount {_JOINED} JOIN products ON product_id = products.id",
    ),
    "filter": (
        _saved(
            "orders.reference",
            "customers.name",
            "orders.amount",
            conditions=({"tests": [{"variable": "C", "in_range": ["< 100"]}]},),
        ),
        f"SELECT reference, name, amount {_JOINED} WHERE amount < 100",
    ),
    "distinct": (_saved("customers.city", "orders.placed"), f"SELECT DISTINCT city, placed {_JOINED}"),
    "total": (
        _saved("customers.name", "orders.amount", total="sum"),
        f"SELECT name, sum(amount) {_JOINED} GROUP BY name",
    ),
}

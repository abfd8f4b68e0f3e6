import sqlite3
from contextlib import closing

import pytest

import gqbe
from query_server.schema.catalog import Catalog
from tests.query_server.resolve.graphs import reader_of

_SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT, email TEXT);
CREATE TABLE suppliers (id INTEGER PRIMARY KEY, name TEXT, country TEXT, parent REFERENCES suppliers);
CREATE TABLE products (
    id INTEGER PRIMARY KEY, name TEXT, UnitPrice REAL, category TEXT, organic BOOLEAN,
    supplier_id REFERENCES suppliers
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, placed DATE, quantity INTEGER, sales REAL,
    customer_id REFERENCES customers, product_id REFERENCES products
);
CREATE TABLE airports (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE flights (id INTEGER PRIMARY KEY, origin REFERENCES airports, destination REFERENCES airports);
INSERT INTO customers VALUES (1, 'Ana', 'Peru', 'a@x'), (2, 'Ben', 'Peru', NULL), (3, 'Ana', 'Chile', NULL);
INSERT INTO suppliers VALUES
    (1, 'Fjord Foods', 'Norway', NULL), (2, 'Kyoto Tea', 'Japan', 1), (3, 'Oi', 'Japan', 1);
INSERT INTO products VALUES
    (1, 'Salmon', 24, 'Fish', 1, 1), (2, 'Cod', 9.5, 'Fish', 0, 1), (3, 'Sencha', 24, 'Tea', 1, 2),
    (4, 'Salt', 2, 'Spice', 0, NULL);
INSERT INTO orders VALUES
    (1, '2019-12-31', 5, 120, 1, 1), (2, '2019-01-01', 1, 24, 1, 1), (3, '2019-01-01', 5, 24, 2, 3);
INSERT INTO airports VALUES (1, 'Gatwick', 'London'), (2, 'Luton', 'London'), (3, 'Orly', 'Paris');
INSERT INTO flights VALUES (1, 1, 3), (2, 1, 3), (3, 3, 2);
"""


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wording")
    with closing(sqlite3.connect(folder / "shop.sqlite")) as db:
        db.executescript(_SHOP)
    gqbe.build(folder / "shop.sqlite", folder / "index")
    return Catalog(reader_of(folder / "index"))

import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest

SCHEMA = """
    CREATE TABLE region (id INTEGER PRIMARY KEY, name TEXT);
    CREATE TABLE town (id INTEGER PRIMARY KEY, name TEXT, region INTEGER REFERENCES region);
    CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT, segment TEXT, town INTEGER REFERENCES town);
    CREATE TABLE product (id INTEGER PRIMARY KEY, name TEXT, kind TEXT, price REAL, cost REAL, stock INTEGER);
    CREATE TABLE sale (
        id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customer, product INTEGER REFERENCES product,
        sold DATE, due DATE, shipped DATE, quantity INTEGER, amount REAL
    );
    CREATE TABLE call (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customer, minutes REAL);
    CREATE TABLE tax (kind TEXT, authority TEXT, rate REAL);
    INSERT INTO tax VALUES ('Tools', 'State', 0.19), ('Tools', 'City', 0.02), ('Seeds', 'State', 0.07),
        ('Seeds', 'County', 0.01), ('Pots', 'City', 0.03), ('Fuel', 'State', 0.4);
"""
KINDS = ("Tools", "Seeds", "Pots", "Lights")


def shop_rows(sales):
    """Model-written. Customer 1 has bought every product, and the last three have bought none."""
    chance = random.Random(5)

    def amount(most):
        return round(chance.uniform(1, most), 2)

    def sale(number):
        sold = date(2021, 1, 1) + timedelta(chance.randrange(1095))
        days = [sold, sold + timedelta(chance.randint(3, 9)), sold + timedelta(chance.randint(1, 12))]
        buyer, product = (1, number) if number <= 16 else (chance.randint(1, 37), chance.randint(1, 16))
        return number, buyer, product, *map(str, days), chance.randint(1, 9), amount(900)

    return {
        "region": list(enumerate(("North", "South", "East", "West", "Isles"), 1)),
        "town": [(i, f"Town {chr(64 + i)}", 1 + i % 5) for i in range(1, 13)],
        "customer": [
            (i, f"Client {i:02}", chance.choice(("Home", "Trade", "School")), 1 + i % 12)
            for i in range(1, 41)
        ],
        "product": [
            (i, f"Item {chr(64 + i)}", KINDS[i % 4], amount(90), amount(60), chance.randrange(500))
            for i in range(1, 17)
        ],
        "sale": [sale(i) for i in range(1, sales + 1)],
        "call": [(i, chance.randint(1, 40), amount(50)) for i in range(1, 121)],
    }


@pytest.fixture(scope="session")
def shop_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("reports") / "shop.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(SCHEMA)
        for table, rows in shop_rows(400).items():
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    return path


@pytest.fixture(scope="session")
def garden_shop(open_graph, shop_file):
    return open_graph(shop_file)


@pytest.fixture(scope="session")
def next_year(open_graph, shop_file):
    """The same shop with other sales and prices, on which only the right query gives the right rows."""
    path = shop_file.with_name("later.sqlite")
    path.write_bytes(shop_file.read_bytes())
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM sale WHERE id % 5 = 0 AND id > 16")
        database.execute("UPDATE sale SET amount = round(amount * (id % 7 + 1) / 4, 2)")
        database.execute("UPDATE product SET price = price + id % 5 * 9, stock = 499 - stock")
    return open_graph(path), path


@pytest.fixture(scope="session")
def select(shop_file):
    def rows_of(sql, path=shop_file):
        with closing(sqlite3.connect(path)) as database:
            return [tuple("" if cell is None else str(cell) for cell in row) for row in database.execute(sql)]

    return rows_of

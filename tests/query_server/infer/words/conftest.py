import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest

SCHEMA = """
    CREATE TABLE nursery (id INTEGER PRIMARY KEY, name TEXT, country TEXT);
    CREATE TABLE plant (id INTEGER PRIMARY KEY, name TEXT, colour TEXT, price REAL, height INTEGER,
        hardy BOOLEAN, nursery_id INTEGER REFERENCES nursery);
    CREATE TABLE customer (id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, city TEXT);
    CREATE TABLE purchase (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customer,
        plant_id INTEGER REFERENCES plant, quantity INTEGER, order_date DATE, delivery_date DATE);
    INSERT INTO nursery VALUES (1, 'Fernhill', 'Wales'), (2, 'Oakmere', 'France'), (3, 'Stonecrop', 'Spain');
"""
PLANTS = [
    "Aster",
    "Begonia",
    "Crocus",
    "Dahlia",
    "Erica",
    "Fuchsia",
    "Gentian",
    "Hosta",
    "Iris",
    "Jasmine",
    "Kalmia",
    "Lupin",
]
CUSTOMERS = ["Ada Moss", "Bo Reed", "Cy Sage", "Di Thorn", "Ed Vine", "Flo Birch", "Gil Heath"]


@pytest.fixture(scope="session")
def garden_file(tmp_path_factory):
    """The last customer has bought nothing."""
    path, chance = tmp_path_factory.mktemp("garden") / "garden.sqlite", random.Random(1)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(SCHEMA)
        for i, name in enumerate(PLANTS):
            row = i, name, ("red", "blue", "white")[i % 3], 3.5 + i * 7 % 12, 20 + i * 5 % 12 * 10
            db.execute(
                "INSERT INTO plant VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, i % 4 == 0, 1 + min(2, i // 5))
            )
        for i, name in enumerate(CUSTOMERS):
            db.execute("INSERT INTO customer VALUES (?, ?, ?, ?)", (i, *name.split(), ("Ayr", "Cork")[i % 2]))
        for i in range(80):
            day = date(2021, 1, 1) + timedelta(chance.randrange(700))
            row = i, chance.choice((0, 0, 0, 1, 1, 2, 3, 4, 5)), chance.randrange(12), chance.randint(1, 9)
            days = str(day), str(day + timedelta(chance.randrange(9)))
            db.execute("INSERT INTO purchase VALUES (?, ?, ?, ?, ?, ?)", (*row, *days))
    return path


@pytest.fixture(scope="session")
def garden(open_graph, garden_file):
    return open_graph(garden_file)


@pytest.fixture(scope="session")
def select(garden_file):
    with closing(sqlite3.connect(garden_file)) as db:
        yield lambda sql: db.execute(sql).fetchall()

"""A small random database, which can be built as if its tables were large."""

import random
import sqlite3
from contextlib import closing, contextmanager

import pytest

from index_server.build.columns import words
from index_server.build.graph import large_tables
from index_server.build.shard import names
from index_server.sources import columns

WORDS = "red green blue Zürich spider-man quickly running runs boxes of the C++ 東京".split()  # noqa: SIM905
LARGE = 50


def write_database(path, seed=0):
    """Regions and makers stay small. Some cells are empty or stray, and some references lead nowhere."""
    chance = random.Random(seed)

    def prose():
        return " ".join(chance.choices(WORDS, k=chance.randint(1, 11)))

    def sometimes(value, other=None):
        return other if chance.random() < 0.1 else value

    def day():
        return f"202{chance.randrange(3)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"

    tables = {
        "region (id INTEGER PRIMARY KEY, name TEXT)": [(i, f"Region {'ABCDA'[i]}") for i in range(5)],
        "customer (id INTEGER PRIMARY KEY, name, region_id REFERENCES region, segment, balance REAL)": [
            (
                i,
                sometimes(f"Customer {i % 70}"),
                sometimes(i % 4),
                sometimes(chance.choice(WORDS[:4])),
                i * 7 % 90 - 20.5,
            )
            for i in range(80)
        ],
        "maker (id INTEGER PRIMARY KEY, name TEXT, best_id REFERENCES customer, rating INTEGER)": [
            (i, f"Maker {i}", i * 3, sometimes(i % 3)) for i in range(9)
        ],
        "orders (id INTEGER PRIMARY KEY, customer_id REFERENCES customer, placed DATE, total REAL, "
        "remark TEXT, unused TEXT, after_id REFERENCES orders)": [
            (
                i,
                sometimes(chance.randrange(60)),
                sometimes(day()),
                chance.randrange(10**5) / 100,
                sometimes(prose()),
                None,
                sometimes(i // 2),
            )
            for i in range(300)
        ],
        "line (order_id REFERENCES orders, maker_id REFERENCES maker, quantity INTEGER, price REAL, "
        "discount REAL, sent DATE, due DATE, shipMode TEXT)": [
            (
                chance.randrange(280),
                sometimes(chance.randrange(8), 99),
                sometimes(chance.randrange(20), "unknown" if i % 2 else None),
                chance.randrange(10**6) / 100,
                sometimes(chance.randrange(4) / 10),
                sometimes(day()),
                day(),
                chance.choice(WORDS[:3]),
            )
            for i in range(2400)
        ],
    }
    with closing(sqlite3.connect(path)) as db, db:
        for table, rows in tables.items():
            db.execute(f"CREATE TABLE {table}")
            db.executemany(f"INSERT INTO {table.split()[0]} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    return path


@contextmanager
def as_if_large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns, "LARGE_TABLE", LARGE)
        patch.setattr(large_tables, "_ROWS_AT_ONCE", 256)
        patch.setattr(words, "CHUNK_VALUES", 200)
        patch.setattr(names, "SHORTENED_BYTES", 0)
        patch.setattr(names, "_SAMPLE_BYTES", 2000)
        yield

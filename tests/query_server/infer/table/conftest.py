import datetime
import random
import sqlite3

import pytest

COUNTRIES = ["Brazil", "Chile", "Ghana", "India", "Japan", "Malta", "Norway", "Peru"]
SYLLABLES = ["ba", "do", "fi", "gu", "ka", "lo", "mi", "nu", "pe", "ro", "sa", "tu"]


@pytest.fixture(scope="session")
def market_file(tmp_path_factory):
    """Suppliers, their products, and customers' orders of them. All but the keys is drawn by chance."""
    chance, path = random.Random(1), tmp_path_factory.mktemp("market") / "market.sqlite"
    words = iter(chance.sample([a + b + c for a in SYLLABLES for b in SYLLABLES for c in SYLLABLES], 600))

    def name():
        return next(words).title()

    def day():
        return (datetime.date(2019, 1, 1) + datetime.timedelta(chance.randrange(5 * 365))).isoformat()

    def price():
        return round(2 * 50 ** chance.random(), 2)

    tables = {
        "supplier": [(i, name(), chance.choice(COUNTRIES)) for i in range(30)],
        "product": [(i, name() + " Tea" * (i % 9 == 0), price(), chance.randrange(30)) for i in range(150)],
        "customer": [(f"C{i:03}X", name(), chance.choice(COUNTRIES), day()) for i in range(120)],
        "sale": [
            (i, f"C{int(100 * chance.random() ** 2):03}X", chance.randrange(150), chance.randint(1, 90))
            for i in range(500)
        ],
    }
    with sqlite3.connect(path) as db:
        db.executescript("""
            CREATE TABLE supplier (id INTEGER PRIMARY KEY, name TEXT, country TEXT);
            CREATE TABLE product (id INTEGER PRIMARY KEY, name, price REAL, supplier REFERENCES supplier);
            CREATE TABLE customer (code TEXT PRIMARY KEY, name TEXT, country TEXT, joined DATE);
            CREATE TABLE sale (
                id INTEGER PRIMARY KEY, customer REFERENCES customer, product REFERENCES product, units INT
            );
        """)
        for table, rows in tables.items():
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    db.close()
    return path


@pytest.fixture(scope="session")
def market(open_graph, market_file):
    return open_graph(market_file)


@pytest.fixture(scope="session")
def select(market_file):
    """The distinct rows of a query as texts: the full ones first, in an order that is drawn by chance."""
    db = sqlite3.connect(market_file)

    def rows_of(sql):
        spelt = (
            ["" if cell is None else str(cell).removesuffix(".0") for cell in row] for row in db.execute(sql)
        )
        rows = sorted(set(map(tuple, spelt)))
        return sorted(random.Random(0).sample(rows, len(rows)), key=lambda row: not all(row))

    yield rows_of
    db.close()

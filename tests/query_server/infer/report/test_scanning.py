"""Totals of a table that is too long to list."""

import sqlite3
from contextlib import closing

import pytest

from query_server.infer.report import scanning
from query_server.infer.report.source import Source
from query_server.schema import catalog
from tests.index_server.store.warehouse import as_if_large
from tests.query_server.infer.report.conftest import SCHEMA, shop_rows
from tests.query_server.infer.report.test_reports import IN_REGIONS, SOLD, bag, cells

TOTALS = {
    "sum": f"SELECT kind, sum(amount) FROM {SOLD} GROUP BY 1",
    "three steps away": f"SELECT r.name, sum(amount) FROM {IN_REGIONS} GROUP BY 1",
    "two keys and two totals": f"SELECT kind, segment, count(*), avg(amount) FROM {SOLD} GROUP BY 1, 2",
    "by month": "SELECT strftime('%Y-%m', sold), sum(amount) FROM sale GROUP BY 1",
    "by year": "SELECT strftime('%Y', shipped), sum(quantity) FROM sale GROUP BY 1",
    "small groups": "SELECT due, sum(amount) FROM sale GROUP BY 1",
    "greatest": f"SELECT p.name, max(amount) FROM {SOLD} GROUP BY 1",
    "product": f"SELECT segment, sum(price * quantity) FROM {SOLD} GROUP BY 1",
    "filtered": f"SELECT kind, sum(amount) FROM {SOLD} WHERE segment = 'Trade' GROUP BY 1",
}


@pytest.fixture(scope="module")
def long_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "shop.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(SCHEMA)
        for table, rows in shop_rows(6_000).items():
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    return path


@pytest.fixture(scope="module", params=[1, 3])
def long_shop(open_graph, long_file, request):
    with as_if_large():
        return open_graph(long_file, shards=request.param)


@pytest.fixture
def listed(monkeypatch):
    """The tables that a search read whole."""
    monkeypatch.setattr(catalog, "LONG_TABLE", 5_000)
    monkeypatch.setattr(scanning, "DRAWN_ROWS", 1_500)
    monkeypatch.setattr(scanning, "_OWN_ROWS", 100)
    names, read = [], Source.read
    monkeypatch.setattr(Source, "read", lambda source: names.append(source.root.name) or read(source))
    return names


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("kind", TOTALS)
def test_totals_are_found_without_listing_the_table(long_shop, long_file, listed, select, kind, whole):
    report = select(TOTALS[kind], long_file)
    table = long_shop.table(report if whole else report[:: len(report) // 3][:3], whole=whole)
    assert bag(cells(table)) == bag(report)
    assert table.confidence > 0.5
    assert "sale" not in listed


def test_things_with_nothing_related_keep_their_rows(long_shop, long_file, listed, select):
    sql = "SELECT name, (SELECT count(*) FROM sale WHERE customer = c.id) FROM customer c"
    report = select(sql, long_file)
    assert bag(cells(long_shop.table(report[3:6]))) == bag(report)


def test_stored_rows_are_no_totals(long_shop, long_file, listed, select):
    report = select("SELECT name, stock FROM product", long_file)
    assert bag(cells(long_shop.table(report[1::6]))) == bag(report)

"""What the shards filter and total must be what the plain evaluator gets from plain edges."""

import random

import pytest

import gqbe
from gqbe_common.probes.columns import ScanColumns
from index_server.store import scanning
from index_server.store.handlers import HANDLERS
from query_server.execute import evaluate
from query_server.execute.scans import program
from tests.index_server.store.warehouse import as_if_large, write_database

SOURCES = {
    "line l": "l",
    "orders o": "o",
    "line l JOIN orders o ON l.order_id = o.id JOIN maker m ON l.maker_id = m.id": "lom",
    "line l LEFT JOIN orders o ON l.order_id = o.id LEFT JOIN customer c ON o.customer_id = c.id": "loc",
    "region r JOIN customer c ON c.region_id = r.id JOIN orders o ON o.customer_id = c.id": "rco",
    "customer c JOIN orders o ON o.customer_id = c.id JOIN line l ON l.order_id = o.id": "col",
    "customer c LEFT JOIN orders o ON o.customer_id = c.id": "co",
    "orders o LEFT JOIN orders p ON o.after_id = p.id JOIN customer c ON p.customer_id = c.id": "opc",
}
NUMBERS = "l.quantity l.price l.discount l.order_id l.maker_id o.total o.id o.customer_id p.total c.balance"
NUMBERS += " m.rating r.id"
DATES = "l.sent l.due o.placed p.placed"
TEXTS = "l.shipMode o.remark o.unused c.name c.segment m.name r.name"


class Queries:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.source, self.tables = self.chance.choice(list(SOURCES.items()))

    def one_of(self, *makers):
        return self.chance.choice(makers)()

    def column(self, names):
        return self.chance.choice([name for name in names.split() if name[0] in self.tables])

    def number(self):
        return self.one_of(
            *[lambda: self.column(NUMBERS)] * 5,
            lambda: str(self.chance.choice([0, 1, 7.5, 300])),
            lambda: f"({self.number()} {self.chance.choice('+-*/')} {self.number()})",
            lambda: f"abs({self.number()})",
            lambda: f"CASE WHEN {self.condition()} THEN {self.number()} END",
            lambda: f"CASE WHEN {self.condition()} THEN {self.number()} ELSE 2 END",
        )

    def condition(self):
        compare = self.chance.choice(["=", "<>", "<", "<=", ">", ">="])
        return self.one_of(
            lambda: f"{self.number()} {compare} {self.number()}",
            lambda: f"{self.column(NUMBERS)} {compare} 7",
            lambda: f"{self.column(DATES)} {compare} {self.column(DATES)}",
            lambda: f"{self.column(DATES)} {compare} '2021-05-05'",
            lambda: f"{self.column(TEXTS)} {compare} {self.column(TEXTS)}",
            lambda: f"{self.column(TEXTS)} IN ('red', 'Customer 3', 'Region A')",
            lambda: f"{self.column(TEXTS)} LIKE '%e%'",
            lambda: f"{self.column(f'{NUMBERS} {TEXTS}')} IS NULL",
            lambda: f"{self.column(NUMBERS)} > (SELECT avg(balance) FROM customer)",
            lambda: f"EXISTS (SELECT 1 FROM maker x WHERE x.best_id = {self.column('c.id o.id l.order_id')})",
            lambda: f"NOT ({self.condition()})",
            lambda: f"({self.condition()} {self.chance.choice(['AND', 'OR'])} {self.condition()})",
        )

    def cell(self):
        return self.one_of(
            lambda: self.column(f"{NUMBERS} {DATES} {TEXTS}"),
            lambda: self.column(TEXTS),
            lambda: f"strftime('%Y', {self.column(DATES)})",
        )

    def total(self):
        return self.one_of(
            lambda: "count(*)",
            lambda: f"{self.chance.choice(['sum', 'avg', 'min', 'max', 'count'])}({self.number()})",
            lambda: f"{self.chance.choice(['min(', 'max(', 'count(', 'count(DISTINCT '])}{self.cell()})",
            lambda: f"sum({self.number()}) FILTER (WHERE {self.condition()})",
        )

    def select(self):
        where = " AND ".join(["1 = 1", *(self.condition() for _ in range(self.chance.randrange(3)))])
        keys = list(dict.fromkeys(self.cell() for _ in range(self.chance.randrange(3))))
        totals = [self.total() for _ in range(self.chance.randrange(not keys, 3))]
        grouping = f"GROUP BY {', '.join(keys)}" if keys and totals else ""
        return f"SELECT {', '.join(keys + totals)} FROM {self.source} WHERE {where} {grouping}"

    def select_first(self):
        """Only what it is sorted by, since ties may fall either way."""
        by = self.one_of(self.number, lambda: self.column(f"{NUMBERS} {DATES} {TEXTS}"))
        order = f"{self.chance.choice(['ASC', 'DESC'])} NULLS {self.chance.choice(['FIRST', 'LAST'])}"
        where = self.one_of(self.condition, lambda: "1 = 1")
        page = f"LIMIT {self.chance.randrange(9)} OFFSET {self.chance.choice([0, 0, 3])}"
        return f"SELECT {by} AS x FROM {self.source} WHERE {where} ORDER BY x {order} {page}"


@pytest.fixture(scope="module")
def graphs(open_graph, tmp_path_factory):
    source = write_database(tmp_path_factory.mktemp("warehouse") / "shop.sqlite")
    plain = open_graph(source)
    with as_if_large():
        return plain, open_graph(source), open_graph(source, shards=3)


@pytest.fixture
def scans(graphs, monkeypatch):
    """The scans that shards were sent."""
    graphs[1].run(sql="SELECT count(*) FROM line")
    sent, handler = [], HANDLERS[ScanColumns]
    monkeypatch.setitem(
        HANDLERS, ScanColumns, lambda shard, probe: sent.append(probe) or handler(shard, probe)
    )
    return sent


def outcome(graph, sql):
    try:
        table = graph.run(sql=sql)
    except gqbe.InvalidRequestError as error:
        return str(error)
    rows = sorted([cell.text for cell in row.cells] for row in table.rows)
    return rows, [note for note in table.notes if "skipped" in note]


@pytest.mark.parametrize("large_domain", [0, 1000])
def test_random_queries(graphs, scans, monkeypatch, large_domain):
    monkeypatch.setattr(program, "_LARGE_DOMAIN", large_domain)
    monkeypatch.setattr(evaluate, "_LEAST_SCANNED_SHARE", -1)
    monkeypatch.setattr(scanning, "_ROWS_FOR_A_THREAD", 100 + 10 * large_domain)
    monkeypatch.setattr(scanning, "_ROWS_FOR_A_GROUP", 0)
    for seed in range(large_domain, large_domain + 250):
        sql = Queries(seed).select()
        plain, *packed = (outcome(graph, sql) for graph in graphs)
        assert packed == [plain, plain], sql
    assert sum(probe.group_count > 0 for probe in scans) > 200
    assert sum(probe.group_count == 0 for probe in scans) > 100


def test_the_first_rows_in_an_order(graphs, scans):
    for seed in range(150):
        sql = Queries(seed).select_first()
        plain, *packed = (outcome(graph, sql) for graph in graphs)
        assert packed == [plain, plain], sql
    assert len(scans) > 150


def test_a_count_of_an_attribute_skips_the_rows_that_lack_it(graphs):
    sql = """SELECT c.id, count(o.id), count(o.total), count(o.placed) FROM customer c
        LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id"""
    plain, *packed = (outcome(graph, sql) for graph in graphs)
    assert packed == [plain, plain]
    assert {row[1] == row[3] for row in plain[0]} == {True, False}


def test_only_groups_leave_the_shards(graphs, scans):
    table = graphs[1].run(
        sql="""SELECT c.segment, sum(l.price * (1 - l.discount)), count(*) FROM line l
        JOIN orders o ON l.order_id = o.id JOIN customer c ON o.customer_id = c.id
        WHERE l.sent < l.due GROUP BY c.segment"""
    )
    assert [probe.group_count for probe in scans] == [table.count] == [5]


def test_a_name_keeps_an_entity_that_its_group_has(graphs):
    sql = "SELECT r.name, count(*) FROM customer c JOIN region r ON c.region_id = r.id GROUP BY r.name"
    plain, *packed = ([row.cells[0].entity for row in graph.run(sql=sql).rows] for graph in graphs)
    assert packed == [plain, plain]

"""Rows and totals as a person means them."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest

import gqbe
from query_server.cluster.reader import GraphReader
from tests.query_server.infer.table.asking import texts

_TRADE = """
CREATE TABLE town (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE client (
    id INTEGER PRIMARY KEY, name TEXT, trade TEXT, born REFERENCES town, lives REFERENCES town
);
CREATE TABLE bill (id INTEGER PRIMARY KEY, client REFERENCES client, amount REAL, status TEXT);
CREATE TABLE payment (id INTEGER PRIMARY KEY, client REFERENCES client, paid REAL);
CREATE TABLE prize (id INTEGER PRIMARY KEY, client REFERENCES client, name TEXT);
INSERT INTO town VALUES (1, 'Oban'), (2, 'Wick'), (3, 'Tain'), (4, 'York');
INSERT INTO client VALUES
    (1, 'Ada', 'smith', 1, 2), (2, 'Bo', 'smith', 2, 2), (3, 'Cy', 'baker', 3, 1), (4, 'Di', 'baker', 4, 3),
    (5, 'Ed', 'miller', 1, 1), (6, 'Flo', 'miller', 2, 4), (7, 'Al', 'weaver', 3, NULL),
    (8, 'Al', NULL, 4, 1), (9, 'Gus', 'weaver', 3, 3), (10, 'Hal', 'smith', 4, 2), (11, 'Ivy', 'baker', 1, 4),
    (12, 'Jo', 'smith', 2, 3), (13, 'Kit', 'miller', 4, 4);
INSERT INTO bill (client, amount, status) VALUES
    (1, 10.5, 'open'), (1, 10.5, 'open'), (2, 7.25, 'sent'), (3, 20.5, 'open'), (3, 13.25, 'sent'),
    (3, 41.5, 'sent'), (4, 9.75, 'open'), (4, 60.5, 'open'), (5, 31.25, 'sent'), (7, 17.5, 'open'),
    (8, 55.5, 'sent'), (8, 2.25, 'sent'), (10, 71.5, 'open'), (11, 3.5, 'sent'), (12, 88.25, 'open');
INSERT INTO payment (client, paid) VALUES
    (1, 140), (1, 140), (1, 115), (2, 133), (3, 121), (3, 150), (4, 108), (6, 177), (7, 119), (8, 164),
    (8, 101), (10, 190), (12, 145);
INSERT INTO prize (client, name) VALUES (1, 'Gold cup'), (1, 'Rosette'), (2, 'Silver cup'), (3, 'Shield');
"""
BILLED = "(SELECT sum(amount) FROM bill WHERE client = c.id)"
BILLS = "(SELECT count(*) FROM bill WHERE client = c.id)"
PAID = "(SELECT sum(paid) FROM payment WHERE client = c.id)"
TOWNS = "FROM client c JOIN town b ON b.id = born LEFT JOIN town l ON l.id = lives"

# Each table, after the first cells of the rows that are given.
TABLES = {
    "two references to one row": ("Ada Cy Di Flo", f"SELECT c.name, b.name, l.name {TOWNS}"),
    "such rows as the examples": ("Bo Ed Ada Gus", f"SELECT c.name, b.name, l.name {TOWNS}"),
    "equal records": ("Ada Bo Ed", "SELECT name, amount FROM client c LEFT JOIN bill ON client = c.id"),
    "kinds once": ("smith baker miller", "SELECT DISTINCT trade FROM client WHERE trade IS NOT NULL"),
    "no related row, and namesakes": ("Ada Cy Di", f"SELECT name, {BILLED} FROM client c"),
    "a count of 0": ("Ada Cy Flo Di", f"SELECT name, {BILLS} FROM client c"),
    "a count of 0 that no example has": ("Ada Cy Bo Di", f"SELECT name, {BILLS} FROM client c"),
    "a sum of 0": ("Ada Cy Flo", f"SELECT name, coalesce({BILLED}, 0) FROM client c"),
    "two related tables": ("Ada Cy Di", f"SELECT name, {BILLED}, {PAID} FROM client c"),
    "two related tables, one with nothing": ("Ada Cy Flo Di", f"SELECT name, {BILLS}, {PAID} FROM client c"),
    "two related tables by a kind": (
        "smith baker miller",
        f"SELECT trade, sum({BILLED}), sum({PAID}) FROM client c GROUP BY trade",
    ),
    "a total beside another join": (
        "Ada Cy Di",
        f"SELECT name, status, {PAID} FROM client c JOIN bill ON client = c.id GROUP BY c.id, status",
    ),
    "rows without a key add up too": (
        "smith baker miller",
        "SELECT trade, count(*) FROM client GROUP BY trade",
    ),
}


@pytest.fixture(scope="module")
def trade_file(tmp_path_factory):
    with closing(sqlite3.connect(path := tmp_path_factory.mktemp("trade") / "trade.sqlite")) as db:
        db.executescript(_TRADE)
    return path


@pytest.fixture(scope="module")
def trade(open_graph, trade_file):
    return open_graph(trade_file)


@pytest.fixture(scope="module")
def bag(trade_file):
    with closing(sqlite3.connect(trade_file)) as db:
        yield lambda sql: Counter(
            tuple("" if cell is None else str(cell).removesuffix(".0") for cell in row)
            for row in db.execute(sql)
        )


def given(wanted, firsts):
    return [next(row for row in wanted if row[0] == first) for first in firsts.split()]


@pytest.mark.parametrize(("firsts", "sql"), TABLES.values(), ids=TABLES)
def test_a_few_rows_give_the_table_that_a_person_means(trade, bag, firsts, sql):
    wanted = bag(sql)
    table = trade.table(given(wanted, firsts))
    assert Counter(map(texts, table.rows)) == wanted
    assert not [note for note in table.notes if "odd" in note]
    assert trade.run(trade.export(table, "json")).rows == table.rows
    for other in table.alternatives:
        assert trade.run(other.query).count == other.count


def test_a_bound_on_a_count_includes_none(trade, bag):
    table = trade.table([("Ada", 2), ("Bo", 1), ("Di", 2)], where="B < 3")
    assert Counter(map(texts, table.rows)) == bag(f"SELECT name, {BILLS} AS n FROM client c WHERE n < 3")


def test_refusing_a_count_of_0_leaves_all_such_rows_out(trade, bag):
    table = trade.table([("Ada", 2), ("Cy", 3), ("Bo", 1), ("Di", 2)], counter_examples=[("Flo", 0)])
    assert Counter(map(texts, table.rows)) == bag(f"SELECT name, {BILLS} AS n FROM client c WHERE n > 0")


def test_where_few_have_a_related_row_a_note_counts_the_others(trade):
    table = trade.table([("Ada", "Gold cup"), ("Bo", "Silver cup"), ("Cy", "Shield")])
    assert table.count == 4
    assert table.notes == ("10 of the 13 clients are left out, for having no related prize.",)


def test_only_a_path_out_and_back_asks_for_another_entity(open_graph):
    graph = open_graph([(f"actor {i}", "played in", f"film {i // 3}") for i in range(30)])
    table = graph.table([("actor 0", "actor 1"), ("actor 4", "actor 3"), ("actor 8", "actor 6")])
    assert table.count == 30 * 2
    assert all(one != other for one, other in map(texts, table.rows))


@pytest.mark.parametrize("total", ["75.25000000000001", "75.3", "75"])
def test_a_total_may_be_noisy_or_rounded(trade, total):
    assert ("Cy", "75.25") in map(texts, trade.table([("Ada", 21), ("Cy", total), ("Di", 70.25)]).rows)


def test_a_ranking_and_filling_in_mean_the_same(trade):
    ranked = trade.query([("Ada", "Oban", "Wick"), ("Cy", "Tain", "Oban"), ("Di", "York", "Tain")], k=20)
    assert ("Bo", "Wick", "Wick") in [
        tuple(each.name for each in answer.entities) for answer in ranked.answers
    ]
    ranked = trade.query([("Cy", 75.25, 271), ("Di", 70.25, 108), ("Bo", 7.25, 133)], k=20)
    assert ("Ada", "21", "395") in [tuple(each.name for each in answer.entities) for answer in ranked.answers]
    filled = trade.fill([("Ada", 2), ("Cy", 3), ("Flo", 0), ("Di", 2), ("Ed", "?"), ("Gus", "?")])
    assert [texts(row) for row in filled.rows[-2:]] == [("Ed", "1"), ("Gus", "0")]
    assert not filled.notes


def test_a_search_that_its_budget_cuts_short_says_so_and_blames_no_example(trade, monkeypatch):
    examples, outcomes = [("Oban", 55.75), ("Wick", 95.5), ("Tain", 92.75), ("York", 199.5)], set()
    for checks in range(40):
        left = iter(range(checks))

        def out_of_time(reader, left=left):
            if next(left, None) is None:
                reader.cut_short("the search ran out of time")
            return not reader.exact

        monkeypatch.setattr(GraphReader, "out_of_time", out_of_time)
        try:
            table = trade.table(examples)
            said = " ".join(table.notes)
            outcomes.add(table.exact)
        except gqbe.Error as error:
            said = str(error)
            outcomes.add("refused")
            assert "budget" in said
        assert "odd" not in said
    assert outcomes >= {True, "refused"}


def test_the_top_of_a_hierarchy_has_no_row_beside_its_parent(tmp_path):
    names = ["Alder", "Birch", "Cedar", "Dogwood", "Elm", "Fir", "Ginkgo", "Hazel"]
    pairs = [(name, names[place % 3]) for place, name in enumerate(names) if place >= 3]
    rows = [f"{place + 1},{name},{place % 3 + 1 if place >= 3 else 0}\n" for place, name in enumerate(names)]
    (tmp_path / "groups.csv").write_text("id,name,parent_id\n" + "".join(rows))
    gqbe.build(tmp_path / "groups.csv", tmp_path / "index", tables=True)
    with gqbe.open(tmp_path / "index") as graph:
        found = graph.table(pairs[:3])
    assert sorted(tuple(cell.text for cell in row.cells) for row in found.rows) == pairs

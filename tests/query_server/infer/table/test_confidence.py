"""The confidence allows for examples that are the first rows, and for a table that no query gives."""

import random
import sqlite3
from contextlib import closing

import pytest

from query_server import notes
from tests.query_server.infer.table.asking import rows_of, texts


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT name FROM product ORDER BY id",
        "SELECT name, price FROM product ORDER BY price DESC",
        "SELECT name, joined FROM customer ORDER BY joined",
        "SELECT name FROM customer ORDER BY name",
        "SELECT name FROM customer WHERE country = 'Ghana' ORDER BY code",
        "SELECT name, price FROM product WHERE price > 20 ORDER BY id",
    ],
)
def test_the_first_rows_give_the_table_in_which_they_come_first(market, market_file, select, sql):
    with closing(sqlite3.connect(market_file)) as db:
        first = db.execute(sql).fetchmany(3)
    found, wanted = rows_of(market.table(first)), set(select(sql))
    assert len(found & wanted) >= 0.9 * len(found | wanted)


@pytest.mark.parametrize("seed", range(4))
def test_answers_about_an_arbitrary_set_never_end_sure_and_ask_for_words(market, select, seed):
    rows = select("SELECT name FROM customer")
    wanted = random.Random(seed).sample(rows, len(rows) // 2)
    yes, no, table = [], [], market.table(wanted[:3])
    for _ in range(14):
        assert table.confidence < 0.9
        (yes if texts(table.question) in wanted else no).append(table.question)
        table = market.table(wanted[:3], confirmed=yes, counter_examples=no)
    assert notes.RULED_OUT in table.notes


def test_the_probabilities_leave_room_for_other_tables(market, select):
    table = market.table(select("SELECT name FROM customer WHERE country = 'Ghana'")[:2])
    assert table.confidence + sum(other.probability for other in table.alternatives) < 1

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
    assert len(found & wanted) >= 0.8 * len(found | wanted)


def test_answers_about_an_arbitrary_set_are_seldom_sure_and_end_by_asking_for_words(market, select):
    rows, confidences, last_notes = select("SELECT name FROM customer"), [], []
    for seed in range(4):
        wanted = random.Random(seed).sample(rows, len(rows) // 2)
        yes, no, table = [], [], market.table(wanted[:3])
        for _ in range(14):
            (yes if texts(table.question) in wanted else no).append(table.question)
            table = market.table(wanted[:3], confirmed=yes, counter_examples=no)
            confidences.append(table.confidence)
        last_notes.append(notes.RULED_OUT in table.notes)
    assert sum(each >= 0.9 for each in confidences) <= 0.05 * len(confidences)
    assert sum(last_notes) >= 3


def test_the_probabilities_leave_room_for_other_tables(market, select):
    table = market.table(select("SELECT name FROM customer WHERE country = 'Ghana'")[:2])
    assert table.confidence + sum(other.probability for other in table.alternatives) < 1

import random
import sqlite3
from contextlib import closing
from datetime import date

import pytest

import gqbe
from query_server.infer.table import candidates, groupings
from tests.query_server.infer.table.asking import answer_questions, rows_of, texts

SUPPLIED = "FROM product p JOIN supplier s ON s.id = p.supplier"
SOLD = "FROM customer c LEFT JOIN sale o ON o.customer = c.code"
QUESTIONS = {
    "a join": f"SELECT p.name, s.name {SUPPLIED}",
    "values": "SELECT code, country, joined FROM customer",
    "a value": "SELECT name FROM customer WHERE country = 'Ghana'",
    "two values": "SELECT name, country FROM customer WHERE country IN ('Ghana', 'Peru')",
    "not a value": "SELECT name, country FROM supplier WHERE country <> 'Brazil'",
    "a bound": "SELECT name, price FROM product WHERE price < 5",
    "two bounds": "SELECT name, price FROM product WHERE price BETWEEN 10 AND 20",
    "a hidden bound": "SELECT name FROM product WHERE price > 60",
    "a year": "SELECT name, joined FROM customer WHERE joined LIKE '2021%'",
    "a word": "SELECT name FROM product WHERE name LIKE '%Tea%'",
    "a neighbour's value": f"SELECT p.name {SUPPLIED} WHERE s.country = 'Japan'",
    "none": "SELECT name FROM customer WHERE code NOT IN (SELECT customer FROM sale)",
    "many": f"SELECT c.name {SOLD} GROUP BY c.code HAVING count(*) >= 10",
    "a count": f"SELECT c.name, count(o.id) {SOLD} GROUP BY c.code",
    "a sum": f"SELECT c.name, sum(o.units) {SOLD} GROUP BY c.code",
    "a greatest": f"SELECT s.name, max(p.price) {SUPPLIED} GROUP BY s.id",
    "a count by value": "SELECT country, count(*) FROM customer GROUP BY country",
    "two conditions": "SELECT name FROM customer WHERE country = 'Chile' AND joined >= '2021-01-01'",
}


@pytest.mark.parametrize("sql", QUESTIONS.values(), ids=QUESTIONS)
def test_a_few_rows_and_answers_give_the_table_and_its_sql(market, select, sql):
    wanted = select(sql)
    table = answer_questions(market, wanted[:4], set(wanted))
    assert rows_of(table) == set(wanted)
    assert table.count == len(table.rows)
    assert set(select(market.export(table, "sql"))) == set(wanted)
    assert market.run(table.query).rows == table.rows


@pytest.mark.parametrize("name", ["a value", "a bound", "a neighbour's value", "none", "a sum"])
def test_a_sample_of_the_rows_leads_to_the_same_table_as_all_of_them(market, select, monkeypatch, name):
    monkeypatch.setattr(candidates, "CENSUS_MATCHES", 64)
    monkeypatch.setattr(candidates, "SAMPLE_MATCHES", 64)
    wanted = select(QUESTIONS[name])
    assert rows_of(answer_questions(market, wanted[:4], set(wanted))) == set(wanted)


def test_shards_change_nothing(open_graph, market, market_file, select):
    sharded = open_graph(market_file, shards=3)
    for sql in QUESTIONS.values():
        one, other = (graph.table(select(sql)[:3]) for graph in (market, sharded))
        assert (one.rows, one.query, one.question) == (other.rows, other.query, other.question)
        assert one.confidence == pytest.approx(other.confidence)


def test_it_says_what_it_understood_with_the_schemas_words(market, select):
    table = market.table(select(f"SELECT p.name, p.price, s.name {SUPPLIED} WHERE price < 5")[:8])
    assert table.understood == ("Products whose price is below 5, with their price and supplier",)
    assert [column.type for column in table.columns] == ["text", "number", "text"]


def test_one_wrong_example_among_four_is_left_out_and_named(market, select):
    wanted = select("SELECT name, country FROM customer WHERE country = 'Ghana'")
    stray = (wanted[5][0], "Peru")
    table = market.table([*wanted[:3], stray])
    assert rows_of(table) == set(wanted)
    assert any(stray[0] in note for note in table.notes)


def test_each_further_example_makes_it_surer(market, select):
    wanted = select(QUESTIONS["a value"])
    doubtful, sure = market.table(wanted[:2]), market.table(wanted[:7])
    assert doubtful.confidence < 0.9 < sure.confidence
    assert doubtful.alternatives
    assert texts(doubtful.question) not in wanted[:2]


def test_a_counter_example_that_no_condition_explains_is_left_out_by_name(market, select):
    wanted = select(QUESTIONS["a join"])
    assert wanted[9] not in rows_of(market.table(wanted[:8], counter_examples=[wanted[9]]))


@pytest.mark.parametrize("spell", [lambda day: f"{day:%B} {day.day}, {day.year}", lambda day: day])
def test_a_date_may_be_spelt_as_people_do(market, select, spell):
    wanted = select("SELECT name, joined FROM customer")
    table = market.table([(name, spell(date.fromisoformat(day))) for name, day in wanted[:6]])
    assert table.count == len(wanted)


def test_a_stated_condition_is_not_inferred_again(market, select):
    wanted = select(f"SELECT p.name, p.price {SUPPLIED} WHERE s.country = 'Japan' AND price < 30")
    table = market.table(wanted[:2], where=["B < 30", "A.supplier.country = 'Japan'"])
    assert rows_of(table) == set(wanted)


def test_a_ranked_query_takes_the_same_cells(market, select):
    wanted = select(QUESTIONS["a bound"])
    result = market.query(wanted[:5], k=10)
    assert {tuple(entity.name for entity in answer.entities) for answer in result.answers} <= set(wanted[5:])
    assert len(result.answers) == 10


@pytest.mark.parametrize(
    ("examples", "options", "error", "words"),
    [
        ([("Ghana", "no such thing")], {}, gqbe.UnknownNameError, "no such thing"),
        ([("Ghana", "123456.789"), ("Peru", "98765.4321")], {}, gqbe.NotConnectedError, "column B"),
        ([("Ghana",)], {"counter_examples": [("Ghana",)]}, gqbe.InvalidRequestError, "both an example"),
        ([("C001X",)], {"where": ["A.contry = 'Peru'"]}, gqbe.InvalidRequestError, "country"),
    ],
)
def test_rows_that_fit_no_table_are_refused_with_the_cause(market, examples, options, error, words):
    with pytest.raises(error, match=words):
        market.table(examples, **options)


def test_a_code_that_is_also_its_rows_name_is_still_a_value(open_graph, tmp_path):
    with sqlite3.connect(tmp_path / "forms.sqlite") as db:
        db.execute("CREATE TABLE form (form_code TEXT PRIMARY KEY, form_name TEXT)")
        rows = [("CV", "CV"), ("BK", "Book"), ("PR", "Paper"), ("RV", "Review"), ("LT", "Letter")]
        db.executemany("INSERT INTO form VALUES (?, ?)", rows)
    db.close()
    assert rows_of(open_graph(tmp_path / "forms.sqlite").table(rows[1:4])) == set(rows)


@pytest.mark.parametrize("name", ["a sum", "a count by value"])
def test_totals_are_whole_where_groups_outgrow_a_sample(market, select, monkeypatch, name):
    for limit in ("CENSUS_MATCHES", "SAMPLE_MATCHES", "_MOST_MATCHES"):
        monkeypatch.setattr(candidates, limit, 32)
    wanted = select(QUESTIONS[name])
    table = market.table(wanted[:4])
    assert not table.notes
    assert set(wanted[:4]) <= rows_of(table)
    assert not table.question or texts(table.question) in wanted


def test_namesakes_keep_totals_of_their_own(open_graph, tmp_path):
    names = ["Ann", "Bob", "Cy", "Di", "Ed", "Flo", "Al", "Al"]
    with closing(sqlite3.connect(path := tmp_path / "staff.sqlite")) as db, db:
        db.execute("CREATE TABLE clerk (id INTEGER PRIMARY KEY, name TEXT)")
        db.execute("CREATE TABLE sale (id INTEGER PRIMARY KEY, clerk REFERENCES clerk, amount INT)")
        db.executemany("INSERT INTO clerk VALUES (?, ?)", enumerate(names))
        db.executemany("INSERT INTO sale VALUES (?, ?, ?)", [(i, i % 8, 100 + 7 * i) for i in range(24)])
    table = open_graph(path).table([("Ann", 468), ("Di", 531), ("Flo", 573)])
    assert {row for row in rows_of(table) if row[0] == "Al"} == {("Al", "594"), ("Al", "615")}
    assert table.understood == ("Clerks, with the total amount of their sales",)


def test_a_bound_with_a_time_zone_is_refused_since_the_data_has_none(market, select):
    examples = select("SELECT name, joined FROM customer")[:3]
    with pytest.raises(gqbe.InvalidRequestError, match="has a time zone"):
        market.table(examples, where="B >= '2019-01-01T12:00+02:00'")
    assert market.table(examples, where="B >= '2018-12-31T12:00+00:00'").count == 120


@pytest.mark.parametrize("few_sources", [8_192, 4])
def test_a_total_may_be_four_steps_away(open_graph, tmp_path, monkeypatch, few_sources):
    monkeypatch.setattr(groupings, "_FEW_SOURCES", few_sources)
    chance, levels = random.Random(0), {"region": 5, "nation": 15, "buyer": 60, "purchase": 200, "line": 600}
    with closing(sqlite3.connect(path := tmp_path / "far.sqlite")) as db, db:
        for (table, size), parent in zip(levels.items(), ["region", *levels], strict=False):
            own = "" if table == parent else f"REFERENCES {parent}"
            db.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, name, amount REAL, {parent}_id {own})")
            rows = [
                (i, f"{table} {i}x", chance.randrange(99_999) / 100, i % levels[parent]) for i in range(size)
            ]
            db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows)
        sums = db.execute(
            "SELECT 'region ' || (id % 5) || 'x', round(sum(amount), 2) FROM line GROUP BY 1"
        ).fetchall()
    table = open_graph(path).table(sums[:3])
    assert [tuple(cell.value for cell in row.cells) for row in table.rows] == sums

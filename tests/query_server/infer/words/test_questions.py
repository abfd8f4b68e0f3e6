"""Model-written questions, on data that the fit has not seen."""

import csv
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

import gqbe
from gqbe.errors import InvalidRequestError, UnknownWordError

BOUGHT = "purchase JOIN plant ON plant.id = plant_id"
GROWN = "JOIN nursery ON nursery.id = nursery_id"
BUYERS = "purchase JOIN customer ON customer.id = customer_id"
ORDERS = "SELECT count(*) FROM purchase WHERE customer_id = customer.id"
TALL, SHORT = "sum(height > 90)", "sum(height < 50)"
MEAN_PRICE = "SELECT avg(price) FROM plant"
MONTH, IN_2021 = "substr(order_date, 1, 7)", "order_date < '2022-'"
DAYS = "julianday(delivery_date) - julianday(order_date)"
SO_FAR = f"sum(sum(quantity)) OVER (ORDER BY {MONTH})"
QUESTIONS = {
    "how many plants are there?": "SELECT count(*) FROM plant",
    "quantity by country": f"SELECT country, sum(quantity) FROM {BOUGHT} {GROWN} GROUP BY 1",
    "red plants": "SELECT name FROM plant WHERE colour = 'red'",
    "plants that are not red": "SELECT name FROM plant WHERE colour <> 'red'",
    "red or blue plants": "SELECT name FROM plant WHERE colour <> 'white'",
    "plants with a price between 5 and 9": "SELECT name FROM plant WHERE price BETWEEN 5 AND 9",
    "plants taller than 90": "SELECT name FROM plant WHERE height > 90",
    "how many plants are not hardy": "SELECT count(*) FROM plant WHERE NOT hardy",
    "plants with a price above the average": f"SELECT name FROM plant WHERE price > ({MEAN_PRICE})",
    "the cheapest plant": "SELECT name FROM plant ORDER BY price LIMIT 1",
    "top 3 plants by price": "SELECT name, price FROM plant ORDER BY price DESC LIMIT 3",
    "what is the height of Iris?": "SELECT height FROM plant WHERE name = 'Iris'",
    "average price by colour": "SELECT colour, avg(price) FROM plant GROUP BY 1",
    "names of plants from French nurseries": "SELECT name FROM plant WHERE nursery_id = 2",
    "customers with no purchase": "SELECT 'Gil', 'Heath'",
    "full names of the customers in Cork": "SELECT first_name, last_name FROM customer WHERE city = 'Cork'",
    "which customer has the most purchases": "SELECT 'Ada', 'Moss'",
    "how many purchases did Bo Reed make?": "SELECT count(*) FROM purchase WHERE customer_id = 1",
    "total quantity by city": f"SELECT city, sum(quantity) FROM {BUYERS} GROUP BY 1",
    "nurseries with more than 2 plants": "SELECT name FROM nursery WHERE id < 3",
    "monthly purchases in 2021": f"SELECT {MONTH}, count(*) FROM purchase WHERE {IN_2021} GROUP BY 1",
    "share of plants that are red": "SELECT avg(colour = 'red') FROM plant",
    "share of customers with more than 10 purchases": f"SELECT avg(({ORDERS}) > 10) FROM customer",
    "ratio of plants taller than 90 to plants shorter than 50": f"SELECT 1.0 * {TALL} / {SHORT} FROM plant",
    "total revenue": f"SELECT sum(price * quantity) FROM {BOUGHT}",
    "total price times quantity by colour": f"SELECT colour, sum(price * quantity) FROM {BOUGHT} GROUP BY 1",
    "average days between order date and delivery date": f"SELECT avg({DAYS}) FROM purchase",
    "running total of quantity by month": f"SELECT {MONTH}, {SO_FAR} FROM purchase GROUP BY 1",
}


def bag(rows):
    return Counter(
        tuple(round(cell, 6) if isinstance(cell, int | float) else cell for cell in row) for row in rows
    )


def shown(table):
    return bag([cell.value for cell in row.cells] for row in table.rows)


@pytest.mark.parametrize("words", QUESTIONS)
def test_a_question_gives_the_table_and_so_does_its_sql(garden, select, words):
    table = garden.ask(words)
    assert shown(table) == bag(select(QUESTIONS[words])), table.understood
    assert shown(table) == bag(select(garden.export(table, "sql"))) == shown(garden.run(table.query))


@pytest.mark.parametrize(
    ("words", "order"),
    [
        ("plants with their price, highest first", "price DESC"),
        ("plants from the lowest price to the highest", "price"),
        ("plants sorted by colour then height descending", "colour, height DESC"),
        ("plants in reverse alphabetical order of name", "name DESC"),
    ],
)
def test_an_order_is_kept(garden, select, words, order):
    names = [(row.cells[0].text,) for row in garden.ask(words).rows]
    assert names == select(f"SELECT name FROM plant ORDER BY {order}")


def test_two_tables_are_listed_together(garden, select):
    rows = select("SELECT name FROM nursery UNION SELECT name FROM plant")
    table = garden.ask("names of all nurseries and plants", examples=[("Oakmere",), ("Iris",)])
    assert shown(table) == bag(rows) == bag(select(garden.export(table, "sql")))


def test_three_shards_give_the_same_answers(garden, open_graph, garden_file):
    sharded = open_graph(garden_file, shards=3)
    for words in QUESTIONS:
        one, three = garden.ask(words), sharded.ask(words)
        assert (one.query, one.confidence, list(one.rows)) == (
            three.query,
            three.confidence,
            list(three.rows),
        )


def test_a_row_chooses_the_columns_and_the_total(garden, select):
    for total in ("avg", "max", "sum"):
        rows = select(f"SELECT {total}(height), colour FROM plant GROUP BY colour")
        assert shown(garden.ask("height by colour", examples=rows[:1])) == bag(rows)


def test_a_header_with_unknown_cells(garden, select):
    table = garden.table([("Cork", "?")], header=("City", "Total quantity"))
    assert shown(table) == bag(select(f"SELECT city, sum(quantity) FROM {BUYERS} GROUP BY 1"))


def test_alternatives_differ_in_their_rows_and_run(garden):
    table = garden.ask("best plants by height")
    others = [garden.run(each.query) for each in table.alternatives]
    assert others
    assert len({frozenset(shown(each)) for each in (table, *others)}) == 1 + len(others)
    assert table.confidence + sum(each.probability for each in table.alternatives) <= 1.001


def test_a_word_that_nothing_uses_is_named_and_lowers_the_confidence(garden):
    plain, table = garden.ask("how many red plants"), garden.ask("how many fragrant red plants")
    assert (plain.unused, table.unused) == ((), ("fragrant",))
    assert any('"fragrant"' in note for note in table.notes)
    assert table.confidence < plain.confidence


@pytest.mark.parametrize(
    "words",
    [
        "plants by scent",
        "quantity by continent",
        "number of poisonous plants",
        "customers with a greenhouse",
        "how many customers are vegetarian",
        "purchases in Atlantis",
    ],
)
def test_a_question_about_what_the_data_lacks_is_never_likely(garden, words):
    try:
        table = garden.ask(words)
    except UnknownWordError:
        return
    assert table.unused
    assert table.confidence < 0.5


def test_rows_without_a_name_are_shown_whole(garden, select):
    table = garden.ask("purchases in 2021")
    rows = select(f"SELECT * FROM purchase WHERE {IN_2021}")
    assert bag([cell.text for cell in row.cells] for row in table.rows) == bag(map(str, row) for row in rows)
    assert table.understood[0].startswith("Purchases whose order date is in 2021, showing")


def test_a_bound_is_converted_to_the_columns_unit(open_graph, tmp_path):
    lengths = {"Drift": 540, "Ember": 601, "Fjord": 45, "Glade": 900, "Haze": 130}
    (tmp_path / "songs.csv").write_text("name,seconds\n" + "".join(f"{a},{b}\n" for a, b in lengths.items()))
    table = open_graph(tmp_path / "songs.csv", tables=True).ask("songs longer than 10 minutes")
    assert (shown(table), table.unused) == (bag([("Ember",), ("Glade",)]), ())


def test_a_name_after_a_tables_link_to_itself_is_another_rows(open_graph, tmp_path):
    with closing(sqlite3.connect(tmp_path / "firm.sqlite")) as db:
        db.executescript("""
            CREATE TABLE employee (id INTEGER PRIMARY KEY, name TEXT, manager_id INTEGER REFERENCES employee);
            INSERT INTO employee VALUES (1, 'Ada', NULL), (2, 'Bo Reed', 1), (3, 'Cy', 2), (4, 'Di', 2);
        """)
    firm = open_graph(tmp_path / "firm.sqlite")
    assert shown(firm.ask("employees whose manager is Bo Reed")) == bag([("Cy",), ("Di",)])
    assert shown(firm.ask("who is the manager of Bo Reed")) == bag([("Ada",)])


def test_phrases_say_which_words_became_which_part(garden):
    words = "average price of red plants"
    said = {words[each.start : each.end]: each.part for each in garden.ask(words).phrases}
    assert (said["average price"], said["red"]) == ("column: mean price", "condition: colour")


@pytest.mark.parametrize(
    "words", ["salary of the astronauts", "price by continent", "plants that are not zorbling above"]
)
def test_what_the_data_cannot_answer_is_refused_with_its_names(garden, words):
    with pytest.raises(UnknownWordError, match="nearest names") as caught:
        garden.ask(words)
    assert caught.value.suggestions


def test_words_and_rows_that_disagree_say_so(garden):
    table = garden.ask("plants with a price over 12", examples=[("Aster", 3.5), ("Crocus", 5.5)])
    assert "disagree" in table.notes[0]
    assert table.confidence < 0.5


def test_a_question_has_at_most_1000_characters(garden):
    with pytest.raises(InvalidRequestError, match="1,000"):
        garden.ask("plants " * 150)


def test_any_words_give_a_table_or_a_clear_refusal(garden):
    words = " ".join([*QUESTIONS, "\"Iris' ( ) % * / - ? ; 1e999 2021-13-45 last 0 days Q1 未知"]).split()
    chance, answered = random.Random(0), 0
    for length in [*range(1, 13)] * 20 + [120]:
        try:
            table = garden.ask(" ".join(chance.choices(words, k=length))[:1000])
        except (InvalidRequestError, UnknownWordError):
            continue
        answered += 1
        assert shown(garden.run(table.query)) == shown(table)
        assert garden.export(table, "sql")
    assert answered > 50


def test_a_wide_sheet_counts_things_and_adds_amounts(open_graph, tmp_path):
    rows = [
        (f"T{i // 2}", f"Rider {i // 2 % 7}", ("Nord", "Sud")[i // 2 % 2], "Bus", i % 5, 1 + i * 7 % 10)
        for i in range(60)
    ]
    rows[2] = (*rows[2][:5], 12)
    with (tmp_path / "trips.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Trip ID", "Rider Name", "Zone", "Mode", "Stops", "Cost"), *rows])
    graph, costs = open_graph(tmp_path / "trips.csv"), Counter()
    for row in rows:
        costs[row[2]] += row[5]
    assert shown(graph.ask("how many trips are there")) == bag([(30,)])
    assert shown(graph.ask("how many riders")) == bag([(7,)])
    assert shown(graph.ask("cost by zone")) == bag(costs.items())
    assert shown(graph.ask("which zone has the highest cost")) == bag([("Sud",)])


ATLAS = """
    CREATE TABLE land (l_code TEXT PRIMARY KEY, l_name TEXT, l_mktsegment TEXT);
    CREATE TABLE shire (s_name TEXT, s_land TEXT REFERENCES land, s_seat TEXT, PRIMARY KEY (s_name, s_land),
        FOREIGN KEY (s_seat, s_land) REFERENCES town (t_name, t_land));
    CREATE TABLE town (t_name TEXT, t_land TEXT, t_shire TEXT, t_size INTEGER, PRIMARY KEY (t_name, t_land),
        FOREIGN KEY (t_shire, t_land) REFERENCES shire (s_name, s_land));
    INSERT INTO land VALUES ('N', 'Norland', 'cold'), ('S', 'Sudland', 'warm');
    INSERT INTO shire VALUES ('Fell', 'N', 'Aby'), ('Dune', 'S', 'Cor');
    INSERT INTO town VALUES ('Aby', 'N', 'Fell', 5), ('Bro', 'N', 'Fell', 7), ('Cor', 'S', 'Dune', 9);
"""


def test_tables_that_refer_to_each_other_and_have_prefixes(open_graph, tmp_path):
    with closing(sqlite3.connect(tmp_path / "atlas.sqlite")) as database:
        database.executescript(ATLAS)
    graph = open_graph(tmp_path / "atlas.sqlite")
    assert shown(graph.run(sql="SELECT t_land FROM town")) == bag(zip("NNS"))
    table = graph.ask("total size by market segment")
    assert shown(table) == bag([("cold", 12), ("warm", 9)])
    assert "total size of" in table.understood[0]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("who directed Titanic", "James Cameron"),
        ("how many films did Alfred Hitchcock direct", 5),
        ("which company acquired Lucasfilm", "The Walt Disney Company"),
    ],
)
def test_questions_on_a_graph_with_types(words, expected):
    with gqbe.open() as sample:
        assert shown(sample.ask(words)) == bag([(expected,)])


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("genre of film7", ["drama"]),
        ("who directed film3", ["director3"]),
        ("how many films have the language french", [100]),
        ("films with genre horror and language french", [f"film{i}" for i in range(100, 200, 5)]),
    ],
)
def test_questions_on_a_graph_without_types(films, words, expected):
    assert shown(films.ask(words)) == bag(zip(expected))


@pytest.mark.parametrize("words", ["how many astronauts are there", "what does film3 orbit"])
def test_an_unknown_word_is_not_taken_for_every_entity(films, words):
    with pytest.raises(UnknownWordError):
        films.ask(words)

"""Searches as people type them."""

import pytest

import gqbe
from gqbe_common.text.languages import detect_language
from gqbe_common.text.tokens import split_words
from tests.query_server.keywords.graphs import CINEMA, CINEMA_DESCRIPTIONS, MUSIC, database, first, names


@pytest.fixture(scope="module", params=[1, 3], ids=["whole", "sharded"])
def cinema(request, open_graph, tmp_path_factory):
    descriptions = tmp_path_factory.mktemp("cinema") / "descriptions.tsv"
    descriptions.write_text(CINEMA_DESCRIPTIONS)
    return open_graph(CINEMA, descriptions=descriptions, shards=request.param)


@pytest.fixture(scope="module", params=[1, 2], ids=["whole", "sharded"])
def music(request, open_graph, tmp_path_factory):
    return open_graph(database(tmp_path_factory, MUSIC), shards=request.param)


@pytest.mark.parametrize(
    ("query", "answers"),
    [
        ("who directed Reef", ["Ida Holm —directed→ Reef"]),
        ("Reef director", ["Ida Holm —directed→ Reef", "Reef —casting director→ Max Orr"]),
        ("Who Directed Reef?", ["Ida Holm —directed→ Reef"]),
        ("who wrote reef", ["Reef —written by→ Ida Holm"]),
        ("Reef's casting director", ["Reef —casting director→ Max Orr"]),
        ("where was Ida Holm born", ["Ida Holm —place of birth→ Bruges"]),
        ("who was born in Bruges", ["Ida Holm —place of birth→ Bruges"]),
        ("who directed In Bruges", ["Max Orr —directed→ In Bruges"]),
        ("what instruments does Max Orr play", ["Max Orr —instrument→ Oboe"]),
        ("nationality of Ida Holm", ["Ida Holm —nationality→ Utopia"]),
    ],
)
def test_a_word_that_names_a_relation_asks_for_that_edge(cinema, query, answers):
    result = cinema.search(query)
    assert (list(map(str, result.answers)), result.note) == (answers, "")
    edges = {match.edge for match in result.answers[0].matches}
    assert edges == {0, None}


@pytest.mark.parametrize(
    ("query", "other"),
    [
        ("who influenced Ida Holm", "Una Lee"),
        ("who was Ida Holm influenced by", "Una Lee"),
        ("who did Ida Holm influence", "Max Orr"),
        ("who was influenced by Ida Holm", "Max Orr"),
    ],
)
def test_word_order_gives_a_relation_its_direction(cinema, query, other):
    assert first(cinema, query) == sorted(["Ida Holm", other])


def test_relations_can_be_chained(cinema):
    assert first(cinema, "place of birth of the director of Reef") == ["Bruges", "Ida Holm", "Reef"]


def test_what_is_asked_of_two_names_lies_between_them(open_graph):
    roles = [("Ann", "Reef"), ("Bob", "Reef"), *(("Bob", f"Sequel {number}") for number in range(30))]
    graph = open_graph([("Ann", "knows", "Bob"), *((actor, "film", film) for actor, film in roles)])
    assert names(graph.search("films with Ann and Bob")) == [["Ann", "Bob", "Reef"]]


def test_a_relation_that_an_entity_lacks_is_not_passed_off_as_its_own(cinema):
    assert cinema.search("where was Una Lee born").note.startswith("'Una Lee' has no 'born' of its own")


def test_two_names_are_connected_though_a_description_has_both(cinema):
    result = cinema.search("Ida Holm and Una Lee")
    assert (names(result)[0], result.left_out) == (["Ida Holm", "Una Lee"], ("and",))


@pytest.mark.parametrize(
    ("query", "answers"),
    [
        ("albums by Comet", [["Comet", "Comet"], ["Comet", "Night Bus"]]),
        ("show me the albums of the who", [["Loud", "The Who"]]),
        ("tracks by Comet", [["Comet", "Comet", "Tail"], ["Comet", "Night Bus", "Slow Lane"]]),
        ("tracks on Comet", [["Comet", "Tail"]]),
        ("moss tracks", [["Killer Comet", "Loud", "Moss"]]),
        ("which songs are on Night Bus", [["Night Bus", "Slow Lane"]]),
        ("what albums did the who tail", [["Loud", "The Who"]]),
        ("the artist of Comet", [["Comet", "Comet"]]),
        ("the artist of Moss", [["Moss"]]),
        ("albums called Comet", [["Comet"]]),
        ("artists in Chile", [["Comet"]]),
    ],
)
def test_a_word_that_names_a_type_asks_for_its_entities(music, query, answers):
    assert sorted(names(music.search(query))) == sorted(answers)


def test_only_a_verb_of_making_asks_for_a_maker(open_graph, tmp_path_factory):
    script = """CREATE TABLE person (id INTEGER PRIMARY KEY, name TEXT);
        INSERT INTO person VALUES (1, 'Jordan');
        CREATE TABLE land (id INTEGER PRIMARY KEY, name TEXT, borders REFERENCES land);
        INSERT INTO land VALUES (1, 'Jordan', NULL), (2, 'Iraq', 1);"""
    graph = open_graph(database(tmp_path_factory, script))
    assert first(graph, "lands bordered by Jordan") == ["Iraq", "Jordan"]


def test_a_word_that_names_an_attribute_shows_its_value(music):
    (tree,) = music.search("how much does slow lane cost").answers
    assert tree.entities[0].types == ("track",)
    assert tree.matches[1][2:5] == ("structure", "UnitPrice", "0.99")
    assert music.search("Chile").answers[0].matches[0][2:5] == ("content", "country", "Chile")


def test_the_question_word_chooses_between_a_relation_and_an_attribute(open_graph, tmp_path_factory):
    script = """CREATE TABLE town (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO town VALUES (1, 'Ulm');
        CREATE TABLE person (id INTEGER PRIMARY KEY, name TEXT, birth_date TEXT, birth_place REFERENCES town);
        INSERT INTO person VALUES (1, 'Ann', '1970-01-02', 1), (2, 'Bob', '1980-03-04', NULL);"""
    graph = open_graph(database(tmp_path_factory, script))
    assert names(graph.search("where was Ann born")) == [["Ann", "Ulm"]]
    assert graph.search("when was Ann born").answers[0].matches[1].value == "1970-01-02"


def test_a_value_is_bound_to_its_column(music):
    assert names(music.search("Released:2017")) == [["Night Bus"]]
    assert names(music.search("recorded:2017")) == [["Comet"]]
    assert music.search("released:2017").answers[0].matches[0].attribute == "Released"
    assert music.search("recorded:2018").note == "Nothing has 'recorded:2018'."


def test_a_hint_may_be_a_foreign_key(music):
    assert first(music, "producer:Moss") == ["Loud", "Moss"]


@pytest.mark.parametrize(
    "date", ["2017-03-04", "2017/3/4", "4 March 2017", "Mar 4th, 2017", "2017-03-04T19:30"]
)
def test_a_date_is_one_term(music, date):
    assert names(music.search(date)) == [["Night Bus"]]


def test_a_date_is_never_found_in_parts(music):
    with pytest.raises(gqbe.UnknownWordError, match="date"):
        music.search("2017-03-09")


def test_words_that_are_left_out_are_reported(music):
    result = music.search("Please list the albums placed by Comet")
    assert (result.terms, result.left_out) == (("albums", "Comet"), ("Please", "list", "the", "placed", "by"))
    assert "Left out: Please, list, the, placed, by." in result.table().caption


@pytest.mark.parametrize("query", ["albums by Commet and Zorblax", "albums commet zorblax"])
def test_unknown_names_are_refused_together(music, query):
    with pytest.raises(gqbe.UnknownWordError, match=r"'commet'.*Did you mean 'comet'.*'zorblax'") as caught:
        music.search(query)
    assert (caught.value.text, caught.value.suggestions) == ("commet", ("comet",))


def test_an_unknown_word_is_refused_if_nothing_else_is_asked_about(music):
    with pytest.raises(gqbe.UnknownWordError, match="'placed'"):
        music.search("show placed")


def test_namesakes_carry_what_tells_them_apart(music):
    table = music.search("Echo").table()
    kinds = sorted(row[table.header.index("types")].partition(";")[0] for row in table.rows)
    assert kinds == ["artist, country: Peru", "artist, country: Spain"]
    assert [each.types for each in music.lookup("Echo")[:2]] == [("artist",)] * 2


def test_repeated_link_rows_give_one_answer_and_crowd_out_no_other(music):
    assert [len(tree.entities) for tree in music.search("Ann Tail").answers][:2] == [3, 7]


def test_a_csv_row_says_what_matched(music):
    table = music.search("Slow Lane price").table()
    row = dict(zip(table.header, table.rows[0], strict=True))
    assert (row["types"], row["matched"]) == ("track", "Slow Lane; price: UnitPrice = 0.99")


SPELLINGS = {
    "Rosa's Diner": ["Rosas Diner", "rosas"],
    "Annas Cafe": ["Anna's Cafe"],
    "P.T.R. Vale": ["PTR Vale", "ptr"],
    "JK Lowe": ["J.K. Lowe"],
    "B. B. Kane": ["BB Kane", "bb"],
    "4,500 Miles": ["4500 Miles", "4500"],
    "12000 Steps": ["12,000"],
    "Spider-Man": ["spiderman", "spider man"],
    "Batman": ["bat-man"],
    "부산도서관": ["부산", "도서관"],
    "C++": ["c++"],
    "C#": ["C#"],
    "C": ["c"],
    "The The": ["the the"],
    "So It Is": ["so it is"],
    "Mill": ["mill"],
    "Mills": ["mills"],
    "Old Factory": ["factories"],
}


@pytest.fixture(scope="module", params=[1, 3], ids=["whole", "sharded"])
def catalogue(request, open_graph):
    edges = [(name, "listed in", "Catalogue") for name in [*SPELLINGS, "1.5 Tons"]]
    return open_graph(edges, shards=request.param)


@pytest.mark.parametrize(("name", "query"), [(name, each) for name in SPELLINGS for each in SPELLINGS[name]])
def test_a_name_is_found_however_it_is_spelt(catalogue, name, query):
    assert first(catalogue, query) == [name]


def test_another_form_comes_behind_the_exact_one_but_signs_and_decimals_stay(catalogue):
    assert names(catalogue.search("mills")) == [["Mills"], ["Mill"]]
    assert names(catalogue.search('"mills"')) == [["Mills"]]
    assert names(catalogue.search("C++")) == [["C++"]]
    with pytest.raises(gqbe.UnknownWordError):
        catalogue.search("15")


def test_words_are_stemmed_in_the_language_of_the_graph(open_graph):
    titles = ["Das Haus an der Brücke", "Die Kinder und der Wolf", "Ein Buch für den Winter", "Mit dem Zug"]
    graph = open_graph([(title, "Verlag", "Nordlicht") for title in titles])
    result = graph.search("die Häuser")
    assert (names(result), result.left_out) == ([[titles[0]]], ("die",))


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Rio de Janeiro, La Paz, Los Angeles, Lima", "english"),
        ("le chat est sur la table et les chiens dans un jardin", "french"),
        ("Война и мир", "russian"),
        ("", "english"),
    ],
)
def test_a_language_is_told_by_its_stop_words_or_script(text, language):
    assert detect_language(split_words(text)) == language


HEROES = """
    CREATE TABLE superhero (id INTEGER PRIMARY KEY, superhero_name TEXT);
    CREATE TABLE superpower (id INTEGER PRIMARY KEY, power_name TEXT);
    CREATE TABLE hero_power (hero_id REFERENCES superhero, power_id REFERENCES superpower);
    INSERT INTO superhero VALUES (1, 'Owl'), (2, 'Comet'), (3, 'No Name');
    INSERT INTO superpower VALUES (1, 'Flight'), (2, 'Stealth'), (3, 'Agility');
    INSERT INTO hero_power VALUES (1, 2), (1, 3), (2, 1), (3, 3);"""


@pytest.fixture(scope="module")
def heroes(open_graph, tmp_path_factory):
    return open_graph(database(tmp_path_factory, HEROES))


def test_a_word_finds_the_table_whose_name_ends_in_it(heroes):
    assert {tree.entities[0].name for tree in heroes.search("heroes").answers} == {"Owl", "Comet", "No Name"}


@pytest.mark.parametrize(
    ("query", "advice"), [("heroes who can fly", "mean 'flight'"), ("how many heroes", "Use ask")]
)
def test_a_word_that_the_graph_lacks_gets_advice(heroes, query, advice):
    with pytest.raises(gqbe.UnknownWordError, match=advice):
        heroes.search(query)


@pytest.mark.parametrize("query", ["What powers does Owl have", "Owl's power"])
def test_a_link_row_is_no_detour(heroes, query):
    result = heroes.search(query)
    assert {"Stealth", "Agility"} <= {each.name for tree in result.answers for each in tree.entities}
    assert result.note == ""


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("heroes without Flight", "without"),
        ("heroes with more powers than Owl", "more"),
        ("No Name", ""),
        ("Owl powers", ""),
    ],
)
def test_a_negation_a_comparison_or_a_count_points_to_ask(heroes, query, word):
    notes = [each for each in heroes.search(query).notes if "Use ask" in each]
    assert [repr(word) in each for each in notes] == [True] * bool(word)

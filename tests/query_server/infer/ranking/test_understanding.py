import pytest

import gqbe


def pairs(*numbers):
    return [(f"director{i}", f"film{i}") for i in numbers]


def numbers(result, column=-1):
    return [int("".join(filter(str.isdigit, answer.entities[column].id))) for answer in result.answers]


def texts(result):
    return [condition.text for condition in result.query.conditions]


def key_of(result, text):
    return next(condition.key for condition in result.query.conditions if condition.text == text)


def test_one_example_on_the_sample_gives_other_founders_with_their_companies():
    with gqbe.open() as graph:
        result = graph.query([("Jerry Yang", "Yahoo!")], k=10)
    names = [tuple(entity.name for entity in answer.entities) for answer in result.answers]
    assert texts(result)[0] == "A founded B"
    assert ("Sergey Brin", "Google") in names
    assert ("Jerry Yang", "Yahoo!") not in names


def test_what_the_examples_share_comes_first(films):
    result = films.query(pairs(0, 105, 60), k=37)
    assert texts(result)[:2] == ["A directed B", "B's genre is horror"]
    assert sorted(numbers(result)) == [i for i in range(0, 200, 5) if i not in (0, 105, 60)]
    assert [example.role for example in result.examples] == ["used"] * 3


def test_each_further_example_makes_the_shared_condition_weigh_more(films):
    results = [films.query(pairs(0, 105, 60, 185)[:count]) for count in (2, 3, 4)]
    weights = [
        result.query.conditions[texts(result).index("B's genre is horror")].weight for result in results
    ]
    assert weights[0] < weights[1] < weights[2]


@pytest.mark.parametrize(
    "stray",
    [
        ("director1", "film1"),
        ("director7", "film20"),
        ("unknown director", "unknown film"),
        ("island", "film5"),
    ],
    ids=["lacks the condition", "mismatched", "edge missing", "unconnected"],
)
def test_a_wrong_example_is_outvoted_and_named(films, stray):
    result = films.query([stray, *pairs(0, 105, 60, 185)], k=30)
    assert all(number % 5 == 0 for number in numbers(result))
    assert [example.role for example in result.examples] == ["odd", "used", "used", "used", "used"]


def test_counter_examples_move_the_ranking_from_what_sets_them_apart(films):
    examples, counters = pairs(0, 10), pairs(1, 2)
    before, after = films.query(examples), films.query(examples, counter_examples=counters, k=200)

    def lead_of_genre(result):
        weight = {condition.text: condition.weight for condition in result.query.conditions}
        return weight["B's genre is horror"] / weight.get("B's language is english", 1e-9)

    assert lead_of_genre(after) > 5 * lead_of_genre(before)
    assert not {1, 2} & set(numbers(after))
    assert [example.role for example in after.examples] == ["used", "used", "counter", "counter"]


def test_what_only_the_counter_examples_share_counts_against_an_answer(films):
    result = films.query(pairs(0, 101), counter_examples=pairs(3, 108, 58), k=200)
    assert "not: B's genre is western" in texts(result)
    assert all(number % 5 == 3 for number in numbers(result)[-30:])


def test_a_required_condition_filters_and_an_excluded_one_is_gone(films):
    examples = pairs(0, 10)
    first = films.query(examples)
    required = films.query(examples, require=[key_of(first, "B's language is english")], k=500)
    assert sorted(numbers(required)) == [i for i in range(100) if i not in (0, 10)]
    excluded = films.query(examples, exclude=[key_of(first, "B's genre is horror")])
    assert "B's genre is horror" not in texts(excluded)
    assert "B's language is english" in texts(excluded)


def test_an_ignored_label_is_in_neither_the_core_nor_the_conditions(films):
    assert not any("genre" in text for text in texts(films.query(pairs(0, 105), ignore_labels=["GENRE"])))
    with pytest.raises(gqbe.NotConnectedError):
        films.query([("actor0", "film0")], ignore_labels=["acted in"])


def test_the_path_grows_until_it_joins_the_columns(films):
    result = films.query([("film0", "land0")], k=500)
    assert len(result.query.conditions[0].edges) == 4
    assert {(a.entities[0].id, a.entities[1].id) for a in result.answers} == {
        (f"film{i}", f"land{i % 67 % 23 % 7}") for i in range(1, 200)
    }


def test_five_columns_are_joined_by_one_tree(films):
    result = films.query([("town0", "director0", "film0", "actor0", "horror")], k=500)
    assert {tuple(entity.id for entity in answer.entities[:4]) for answer in result.answers} == {
        (f"town{i % 67}", f"director{i}", f"film{i}", f"actor{i}") for i in range(1, 200)
    }


def test_a_hubs_unread_neighbours_still_join_it(open_graph):
    triples = [(f"a{i}", "in", "big") for i in range(600)] + [(f"b{i}", "in", "small") for i in range(3)]
    triples += [("a599", "makes", "z"), ("b0", "makes", "y")] + [
        (f"a{i}", "is", f"k{i % 2}") for i in range(599)
    ]
    triples += [(f"a{i}", "has", f"m{i % 3}") for i in range(599)]
    result = open_graph(triples).query([("z", "big")])
    assert [[entity.id for entity in answer.entities] for answer in result.answers] == [["y", "small"]]


def test_a_repeated_value_can_be_what_rows_share(shop):
    result = shop.query([("Client 0",), ("Client 6",), ("Client 18",)], k=5)
    assert sorted(numbers(result)) == [12, 24, 30, 36, 42]


def test_a_link_row_is_one_step(shop):
    members = shop.query([("Client 0",), ("Client 4",), ("Client 8",)], k=9)
    assert sorted(numbers(members)) == list(range(12, 48, 4))
    memberships = shop.query([("Client 1", "Rowing")], k=100)
    assert [edge.label.kind for edge in memberships.query.conditions[0].edges] == ["link"]
    assert len(memberships.answers) == 47


@pytest.mark.parametrize(
    ("examples", "options", "error", "words"),
    [
        ([], {}, gqbe.InvalidRequestError, "at least one example"),
        ([("film0", "horror"), ("film1",)], {}, gqbe.InvalidRequestError, "same columns"),
        ([("film0", " ")], {}, gqbe.InvalidRequestError, "empty cell"),
        ([("film0",) * 9], {}, gqbe.InvalidRequestError, "8 columns"),
        ([("film0",)] * 101, {}, gqbe.InvalidRequestError, "limit is 100"),
        ([("x" * 5000,)], {}, gqbe.InvalidRequestError, "limit is 4,096"),
        (pairs(0), {"k": 0}, gqbe.InvalidRequestError, "from 1 to 100,000"),
        (pairs(0), {"counter_examples": pairs(0)}, gqbe.InvalidRequestError, "both an example"),
        (pairs(0), {"require": ["00000000"]}, gqbe.InvalidRequestError, "no condition"),
        (pairs(0), {"ignore_labels": ["gnere"]}, gqbe.InvalidRequestError, "genre"),
        (pairs(0), {"ranking": "paper", "exclude": ["0"]}, gqbe.InvalidRequestError, "default ranking"),
        ([("film0", "island")], {}, gqbe.NotConnectedError, "No path"),
    ],
)
def test_a_bad_request_says_what_is_wrong(films, examples, options, error, words):
    with pytest.raises(error, match=words):
        films.query(examples, **options)


def test_descriptions_are_evidence_but_their_function_words_are_not(open_graph, tmp_path):
    texts = {f"town{i}": "port on the coast" if i % 4 == 0 else "inland market" for i in range(40)}
    (tmp_path / "descriptions.tsv").write_text("".join(f"{town}\t{text}\n" for town, text in texts.items()))
    graph = open_graph([(town, "in", "land") for town in texts], descriptions=tmp_path / "descriptions.tsv")
    result = graph.query([("town0",), ("town4",)], k=8)
    assert sorted(numbers(result)) == list(range(8, 40, 4))
    words = {condition.text.split()[-1] for condition in result.query.conditions if "word" in condition.text}
    assert words == {"port", "coast"}


def test_a_ranking_by_one_relation_takes_four_rounds():
    with gqbe.open() as sample:
        # A server's first request also reads the schema.
        sample.query([("Steve Jobs", "Apple")])
        assert sample.query([("Jerry Yang", "Yahoo!"), ("Sergey Brin", "Google")]).stats.rounds == 4


def test_directors_of_sequels_are_still_listed_with_films_that_they_directed(open_graph):
    triples = [(f"director{i // 2}", "directed", f"film{i}") for i in range(400)]
    triples += [(f"film{i + 1}", "follows", f"film{i}") for i in (*range(0, 16, 2), *range(101, 140, 2))]
    result = open_graph(triples).query([(f"director{i}", f"film{2 * i}") for i in range(4)], k=30)
    assert numbers(result, 0) == [film // 2 for film in numbers(result)]
    assert sorted(numbers(result)[:4]) == [8, 10, 12, 14]


def test_examples_that_share_nothing_nearer_are_ranked_by_what_lies_two_steps_away(open_graph):
    triples = [(f"artist{i}", "made", f"album{i}") for i in range(60)]
    for track in range(180):
        triples += [(f"track{track}", "on", f"album{track // 3}")]
        triples += [(f"track{track}", "genre", f"genre{track // 3 % 6}")]
    graph, examples = open_graph(triples), [(f"artist{i}", f"album{i}") for i in (5, 11, 17, 23)]
    result = graph.query(examples, k=6)
    assert sorted(numbers(result)) == list(range(29, 60, 6))
    assert graph.run(result.query).count == 6
    assert len(graph.query(examples, exclude=result.query.conditions[1]).query.conditions) == 1


def test_answers_have_an_entity_twice_only_if_an_example_does(open_graph):
    facts = [(f"person{i}", "born in", f"town{i}") for i in range(8)]
    graph = open_graph([*facts, *((f"person{i}", "died in", f"town{i + i % 2}") for i in range(8))])
    moved = graph.query([("person1", "town1", "town2")])
    assert sorted(numbers(moved, 0)) == [3, 5, 7]
    assert graph.run(graph.export(moved, "json")).count == 3
    assert {2, 4, 6} <= set(numbers(graph.query([("person0", "town0", "town0")]), 0))

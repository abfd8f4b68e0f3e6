import pytest

import gqbe
from gqbe.requests import FillRequest
from gqbe_app.local import open_shards
from gqbe_common.probes.protocol import Call
from query_server.cluster.reader import Budget
from query_server.engine import answer


def filled(result):
    return [tuple(cell.text for cell in row.cells) for row in result.rows]


def test_cells_are_filled_in_either_direction_and_along_paths(films):
    examples = [(f"director{i}", f"film{i}", f"county{i % 67 % 23}") for i in (0, 31, 112)]
    result = films.fill(examples, [("director70", "", ""), ("", "film9", "")])
    assert filled(result) == [("director70", "film70", "county3"), ("director9", "film9", "county9")]
    assert [cell.filled for cell in result.rows[0].cells] == [False, True, True]
    assert "A directed B" in result.understood


def test_a_cell_without_evidence_stays_empty_and_says_why(films):
    result = films.fill([("director0", "film0")], [("unknown director", ""), ("nobody", ""), ("", "")])
    assert filled(result) == [("unknown director", ""), ("nobody", ""), ("", "")]
    assert "has nothing for 'unknown director'" in result.rows[0].note
    assert "No entity is called 'nobody'" in result.rows[1].note


def test_a_weaker_rule_does_not_guess_where_the_best_has_nothing(films):
    examples = [(f"director{i}", f"town{i}", f"film{i}") for i in (1, 2, 3)]
    assert filled(films.fill(examples, [("unknown director", "town1", "")]))[0][2] == ""


def test_columns_that_do_not_belong_together_are_left_alone(films):
    examples = [("director0", "actor150", "call back"), ("director1", "actor77", "done")]
    assert filled(films.fill(examples, [("director2", "", "")])) == [("director2", "", "")]


def test_one_wrong_example_is_outvoted(films):
    examples = [("director0", "film0"), ("director1", "film99"), ("director2", "film2")]
    assert filled(films.fill(examples, [("director3", "")])) == [("director3", "film3")]


def test_where_several_cells_are_true_the_others_are_listed(films):
    examples = [("town0", "director0"), ("town1", "director1")]
    (row,) = films.fill(examples, [("town5", "")]).rows
    assert {row.cells[1].text, *row.cells[1].alternatives} == {"director5", "director72", "director139"}


def test_a_column_of_values_is_filled_from_an_attribute(shop):
    examples = [("Client 0", "brazil", "0.50", "Chess"), ("Client 1", "Chile", "1.5", "Rowing")]
    result = shop.fill(examples, [("Client 14", "", "", "")])
    assert filled(result) == [("Client 14", "Ghana", "14.5", "Choir")]


def test_a_column_of_ids_is_filled_with_ids(shop):
    result = shop.fill([("Client 0", "club/0"), ("Client 1", "club/1")], [("Client 6", "")])
    assert filled(result) == [("Client 6", "club/2")]


def test_a_cell_says_that_it_is_one_of_many(films):
    (row,) = films.fill([("town0", "director0"), ("town1", "director1")], [("town5", "")]).rows
    assert row.note == "Column B shows one of 3 values that fit."


def test_what_the_examples_share_chooses_among_several(films):
    examples = [("english", "film3"), ("french", "film108"), ("english", "film53")]
    (row,) = films.fill(examples, [("french", "")]).rows
    assert all(int(text[4:]) % 5 == 3 for text in (row.cells[1].text, *row.cells[1].alternatives))


def test_a_long_path_to_very_many_cells_fills_none(films):
    examples = [("english", "director0"), ("french", "director150"), ("english", "director31")]
    (row,) = films.fill(examples, [("french", "")]).rows
    assert (row.cells[1].text, row.note) == (
        "",
        "100 values fit 'french' in column B, too many to choose from.",
    )


def test_keys_and_values_lead_to_each_other(store):
    examples = [("B01X", "Buyer 1", "b18@example.org", "14 March 1961")]
    result = store.fill(examples, [("B02X", "", "", ""), ("", "", "b0@example.org", ""), ("", "", "x@y", "")])
    assert filled(result)[:2] == [
        ("B02X", "Buyer 2", "b17@example.org", "1962-03-14"),
        ("B19X", "Buyer 19", "b0@example.org", "1979-03-14"),
    ]
    assert result.rows[0].cells[3].value.year == 1962
    assert result.rows[2].note == "No email is 'x@y'."


def test_totals_are_filled_and_a_count_may_be_zero(store):
    examples = [("Buyer 2", "2", "4.5"), ("Buyer 7", "3", "21.75"), ("Buyer 9", "1", "9.25")]
    result = store.fill(examples, [("Buyer 11", "", ""), ("Buyer 4", "", ""), ("Rice", "", "")])
    assert filled(result) == [("Buyer 11", "3", "33.75"), ("Buyer 4", "0", ""), ("Rice", "", "")]


def test_the_other_cells_tell_namesakes_apart(store):
    examples = [("Rice", "Acme", "white"), ("Plum", "Bolt", "blue")]
    result = store.fill(examples, [("Salt", "Acme", ""), ("Tea", "Bolt", ""), ("Salt", "", "")])
    assert [row[2] for row in filled(result)] == ["pink", "", ""]
    assert "'Salt' fits several entities" in result.rows[2].note


def test_two_cells_together_give_a_third(store):
    examples = [("s1-0", "Plum", "107"), ("s2-1", "Rice", "216"), ("s7-2", "Corn", "726")]
    rows = [("s3-1", "Rice", ""), ("s3-1", "Plum", ""), ("s3-1", "", "316"), ("s3-1", "", "")]
    *decided, chosen = filled(store.fill(examples, rows))
    assert decided == [("s3-1", "Rice", "317"), ("s3-1", "Plum", "316"), ("s3-1", "Plum", "316")]
    assert chosen in decided


def test_cells_that_are_chosen_belong_together(store):
    examples = [("City 0", "Buyer 0", "b19@example.org"), ("City 1", "Buyer 6", "b13@example.org")]
    ((_, name, email),) = filled(store.fill(examples, [("City 3", "", "")]))
    assert int(name[6:]) % 5 == 3
    assert email == f"b{19 - int(name[6:])}@example.org"


def test_ids_descriptions_and_aliases_are_columns(open_graph, tmp_path):
    long = "a river " * 60 + "indeed"
    sides = {
        "names": "q1\tRhine\nq2\tElbe\n",
        "aliases": "q1\tRhein\nq2\tLabe\n",
        "descriptions": f"q1\ta wide river\nq2\t{long}\n",
    }
    for name, text in sides.items():
        (tmp_path / f"{name}.tsv").write_text(text)
    graph = open_graph([("q1", "near", "q2")], **{name: tmp_path / f"{name}.tsv" for name in sides})
    result = graph.fill([("Rhine", "q1", "A wide river", "Rhein")], [("Elbe", "", "", "")])
    assert filled(result) == [("Elbe", "q2", long, "Labe")]


def test_sixty_four_columns_with_gaps_everywhere(open_graph, tmp_path):
    table = [(f"Item {i}", *(f"v{j}-{i % (j + 2)}" for j in range(63))) for i in range(80)]
    header = ("id", "name", *(f"field{j}" for j in range(63)))
    lines = [header, *((f"i{i}", *row) for i, row in enumerate(table))]
    (tmp_path / "items.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    holes = [
        tuple("" if j and (i + j) % 7 == 0 else cell for j, cell in enumerate(row))
        for i, row in enumerate(table)
    ]
    result = open_graph(tmp_path / "items.csv", tables=True).fill(holes)
    assert filled(result) == table
    assert result.stats.rounds <= 10


@pytest.fixture(scope="module")
def atlas(open_graph):
    """Like an ontology, it has its own labels among its entities."""
    triples = [("country", "domain of", "capital"), ("nation", "domain of", "seat")]
    triples += [("Spain", "country", "Europe")]
    for land, capital, largest in [
        ("Germany", "Berlin", "Berlin"),
        ("Spain", "Madrid", "Madrid"),
        ("Turkey", "Ankara", "Istanbul"),
    ]:
        triples += [(land, "capital", capital), (land, "largest city", largest)]
    return open_graph(triples)


@pytest.mark.parametrize(
    "header", [("country", "capital"), ("Countries", "Capital"), ("nation", "seat"), ("a", "b")]
)
def test_a_header_teaches_nothing(atlas, header):
    result = atlas.fill([header, ("Germany", "Berlin"), ("Spain", "")])
    assert filled(result) == [header, ("Germany", "Berlin"), ("Spain", "Madrid")]


def test_a_header_alone_is_no_example(atlas):
    result = atlas.fill([("country", "capital"), ("Spain", "")])
    assert (result.understood, result.notes) == ((), ("(country, capital) was taken for a header.",))


def test_an_ambiguous_example_is_reported_where_it_matters(atlas):
    assert not atlas.fill([("Germany", "Berlin")], [("Spain", "")]).notes
    assert not atlas.fill([("Germany", "Berlin"), ("Turkey", "Ankara")], [("Turkey", "")]).notes
    result = atlas.fill([("Germany", "Berlin")], [("Turkey", "")])
    said = " ".join((*result.understood, *result.notes))
    assert all(part in said for part in ("ambiguous", "A's capital is B", "A's largest city is B", "1 cell"))


def test_spellings_are_suggested_for_rows_and_examples(atlas):
    assert atlas.fill([("Germany", "Berlin")], [("Spian", "")]).rows[0].note.endswith("Did you mean 'Spain'?")
    assert "Did you mean 'Berlin'?" in atlas.fill([("Germany", "Berlni")], [("Spain", "")]).notes[0]


def test_a_wrong_example_is_named(films):
    examples = [("director0", "film0"), ("director1", "film99"), ("director2", "film2")]
    (note,) = films.fill(examples, [("director3", "")]).notes
    assert note == '(director1, film99) was left out: it does not follow "A directed B".'


def test_an_ignored_label_is_no_evidence(atlas):
    for ignored, city in (("capital", "Istanbul"), ("largest city", "Ankara")):
        result = atlas.fill([("Germany", "Berlin")], [("Turkey", "")], ignore_labels=[ignored])
        assert filled(result) == [("Turkey", city)]


def test_a_fill_that_runs_out_of_time_says_so(tmp_path):
    gqbe.build([("a", "likes", "b"), ("c", "likes", "d")], tmp_path / "index")
    request = FillRequest((("a", "b"),), (("c", ""),))
    result = answer(request, open_shards(str(tmp_path / "index")), Call(), Budget(seconds=0))
    assert result.rows[0].note == "Column B was not filled, as the search ran out of time."
    assert result.notes == ("The result is inexact: the search ran out of time.",)


def test_columns_share_their_rounds(films):
    examples = [(f"director{i}", f"film{i}", f"town{i}", f"actor{i}") for i in (0, 1, 2)]
    rows = [("director9", "", "", ""), ("", "film9", "", ""), ("", "", "town9", "actor9")]
    result = films.fill(examples, rows)
    assert set(filled(result)) == {("director9", "film9", "town9", "actor9")}
    assert result.stats.rounds <= 10


def test_a_column_beyond_the_gap_chooses_too(films):
    examples = [(f"town{i % 67}", f"director{i}", f"film{i}") for i in (0, 70, 140)]
    assert filled(films.fill(examples, [("town5", "", "film72")]))[0][1] == "director72"
    examples = [
        ("english", "film3", "western"),
        ("french", "film109", "musical"),
        ("english", "film50", "horror"),
    ]
    (row,) = films.fill(examples, [("french", "", "drama")]).rows
    assert {int(text[4:]) % 5 for text in (row.cells[1].text, *row.cells[1].alternatives)} == {2}
    assert row.note == "Column B shows one of 20 values that fit."

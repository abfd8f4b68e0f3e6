import csv
import json
import shlex

import pytest
from google.protobuf.json_format import MessageToDict

import gqbe
from gqbe.messages import to_message
from gqbe_app.cli import json_output, terminal
from gqbe_app.cli.app import COMMANDS
from tests.sdk.small_graph import FANS

FRANCE = "France | Paris"


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_a_query_shows_what_it_understood_and_what_each_answer_lacks(command):
    status, out, err = command("query", FRANCE, "-k", 2)
    lines = words(out)
    assert (status, err) == (0, "")
    assert lines[:3] == ["Understood", "A's capital is B (in every answer)", "A's continent is Europe"]
    assert lines[-2].startswith("1 Italy Rome")
    assert lines[-1].endswith("A's continent is Europe")


def test_doubts_about_the_examples_are_shown(command):
    arguments = ("query", "Italy | Rome", "Peru | Lima", "Kenya | Ohio")
    assert "(Kenya, Ohio) is the odd one out" in command(*arguments).out
    assert "(Kenya, Ohio) is the odd one out" in command(*arguments, "--csv").err


def test_a_key_from_explain_steers_the_next_query(command):
    lines = words(command("query", FRANCE, "--explain").out)
    assert "has Italy —capital→ Rome" in lines
    key = next(line for line in lines if "A's continent is Europe" in line).split()[-1]
    assert len(json.loads(command("query", FRANCE, "--require", key, "--json").out)["answers"]) == 1
    for option in (("--exclude", key), ("--ignore-label", "continent")):
        assert "Europe" not in command("query", FRANCE, *option).out
    assert "Rome" not in command("query", FRANCE, "--not", "Italy | Rome").out


def test_question_marks_are_filled(command):
    assert words(command("query", FRANCE, r"Bar\|land | ?", "? | lima").out)[-2:] == [
        'Bar|land Pipe, "Town"',
        "Peru lima",
    ]


def test_a_query_takes_conditions_and_is_saved(command, tmp_path):
    saved = tmp_path / "query.json"
    ranked = command("query", FRANCE, "--where", "B <> 'Rome'", "--save", saved, "--csv", "-k", 3).out
    again = command("run", saved, "--csv").out
    assert "Rome" not in ranked
    assert again.splitlines()[0].endswith(",score")
    assert [row[0] for row in csv.reader(again.splitlines()[1:])] == [
        row["A"] for row in csv.DictReader(ranked.splitlines())
    ]


def test_export_prints_the_query_alone(command):
    assert command("query", FRANCE, "--export", "sparql").out.startswith("SELECT")


def test_json_answers_carry_their_edges(command):
    first = json.loads(command("query", FRANCE, "--json").out)["answers"][0]
    assert [entity["id"] for entity in first["entities"]] == ["Italy", "Rome"]
    assert [edge["object"]["id"] for edge in first["matched_edges"]] == ["Rome", "Europe"]


def test_json_is_protobufs_mapping_but_for_numbers(index):
    def plain(value):
        if isinstance(value, dict):
            return {name: plain(entry) for name, entry in value.items()}
        return [plain(entry) for entry in value] if isinstance(value, list | tuple) else str(value)

    with gqbe.open(index) as graph:
        for result in (
            graph.query(FRANCE),
            graph.fill(FRANCE, "Peru | ?"),
            graph.search("lima peru"),
            graph.show("Peru"),
            graph.info(),
            graph.schema(),
            graph.table([FRANCE, "Italy | Rome"], counter_examples="Peru | Lima"),
        ):
            mapped = MessageToDict(
                to_message(result),
                preserving_proto_field_name=True,
                always_print_fields_with_no_presence=True,
            )
            mapped.pop("blocks", None)  # Only a request for packed rows fills them.
            assert plain(json_output.as_json(result)) == plain(mapped)


@pytest.mark.parametrize("style", [(), ("--explain",), ("--csv",), ("--json",)])
def test_graph_text_stays_text(command, style):
    out = command("query", FRANCE, *style).out
    assert "[bold]<b>Loud" in out
    assert not {"\x1b", "\x9b"} & set(out)


def test_csv_holds_no_formula(command):
    cities = {
        row["A_id"]: row["B"] for row in csv.DictReader(command("query", FRANCE, "--csv").out.splitlines())
    }
    assert (cities["Formula"], cities["Bar|land"]) == ("'=1+1", 'Pipe, "Town"')


def test_columns_line_up_with_wide_characters():
    assert terminal.columns([["東京", "1"], ["Rome\nX", "22"]], right=(1,)) == ["東京     1", "Rome X  22"]


def test_a_tree_is_drawn_with_its_directions(command):
    drawing = command("relate", "Rome", "France", "-k", 1).out.splitlines()
    assert drawing[0].startswith("1. Rome")
    assert drawing[1:] == [
        "   └← capital ─ Italy",
        "      └─ continent → Europe",
        "         └← continent ─ France",
    ]
    assert "Lima [lima]" in command("search", "lima", "peru").out


def test_show_goes_on_where_a_page_ended(command):
    first = command("show", "Band", "--page-size", 2)
    token = first.err.split("--page-token ")[1].split(",")[0]
    assert f"({FANS:,} edges in all)" in first.out
    rest = json.loads(command("show", "Band", "--page-token", token, "--all", "--json").out)
    assert len(rest["edges"]) == FANS - 2


def test_what_info_suggests_runs(command):
    suggested = [shlex.split(line) for line in command("info").out.splitlines() if line.startswith("  gqbe ")]
    assert {command(*each[1:]).status for each in suggested} == {0}


def test_options_come_from_the_environment_and_yield_to_the_command_line(command, index, monkeypatch):
    monkeypatch.setenv("GQBE_LOOKUP_K", "2")
    assert len(json.loads(command("lookup", "fan", "--json").out)["entities"]) == 2
    monkeypatch.setenv("GQBE_SERVER", "no address")
    assert "not both" in command("lookup", "fan").err
    assert command("lookup", "fan", "--index", index).status == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("query", "Frence | Paris"), "Did you mean 'France'?"),
        (("query", "Frence | Paris", "Peru | ?"), "Did you mean 'France'?"),
        (("query", "Springfield"), "twin2"),
        (("query", "France |"), "empty cell"),
        (("query", "Peru | ?"), "at least one example"),
        (("query", FRANCE, "Peru | ?", "--not", FRANCE), "only --ignore-label"),
        (("query", FRANCE, "-k", 0), "k must be"),
        (("query", FRANCE, "--json", "--csv"), "not both"),
        (("query", "\udcff"), "not valid Unicode"),
        (("show", "\x1b[2J"), r"\x1b"),
        (("relate", "Rome"), "at least two"),
        (("info", "--index", "absent"), "no index"),
        (("info", "--server", "absent"), "HOST:PORT"),
        (("fill", "absent.csv"), "absent.csv: No such file"),
    ],
)
def test_a_mistake_gets_a_short_message(command, arguments, complaint):
    status, out, err = command(*arguments)
    assert (status, out) == (1, "")
    assert err.startswith("Error: ")
    assert complaint in err


@pytest.mark.parametrize("arguments", [["France, Paris"], ["New", "Atlantis"]])
def test_an_unknown_name_without_a_bar_shows_how_to_write_an_example(command, arguments):
    status, _, err = command("query", *arguments)
    assert status == 1
    assert "put a bar between its columns" in err


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(command, name):
    assert command(name, "--help").out.startswith(f"Usage: gqbe {name} ")


@pytest.mark.parametrize("arguments", [("table", "Zqxw Vbnm | 7"), ("search", "Zqxw")])
def test_an_unknown_name_says_so_if_the_sample_was_asked(command, monkeypatch, arguments):
    assert "sample graph" not in command(*arguments).err
    monkeypatch.delenv("GQBE_INDEX")
    assert "This is the sample graph. To ask your own data, add --index DIR." in command(*arguments).err

import csv
import io
import json
import os
import sys

import pytest

import gqbe
from gqbe.arguments import split_row
from gqbe_app.cli import questions
from query_server.cluster.reader import Budget
from tests.index_server.sources.relational.sheets import save_xlsx

PRICES = {f"Item {number}": f"{number}.50" for number in range(1, 61)}
AWKWARD = {"=1+1": "-3e-5", 'Pipe, "Town"': "70", "Two\nlines": "71", "Wipe\x1b[2J": "72"}
ROWS = ("Item 2 | 2.50", "Item 5 | 5.50", "Item 7 | 7.50")
CHEAP = (*ROWS, "--where", "B < 10")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    products = [(f"p{number}", *row, "Product") for number, row in enumerate((PRICES | AWKWARD).items())]
    with (folder / "products.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "name", "price", "category"), *products])
    supplied = [(each[0], "supplier", "Acme") for each in products]
    gqbe.build([folder / "products.csv", supplied], folder / "index")
    return folder / "index"


@pytest.fixture
def typing(monkeypatch):
    return lambda text: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def csv_rows(outcome):
    assert outcome.status == 0, outcome.err
    return list(csv.reader(io.StringIO(outcome.out)))


def test_csv_is_whole_or_refused(command, monkeypatch, tmp_path):
    whole = csv_rows(command("table", *CHEAP, "--csv", "--save", tmp_path / "saved.json"))
    assert csv_rows(command("run", tmp_path / "saved.json", "--csv")) == whole
    monkeypatch.setattr("gqbe_app.local._RUN_BUDGET", Budget(seconds=0))
    outcome = command("run", tmp_path / "saved.json", "--csv")
    assert (bool(outcome.status), outcome.out) == (True, "")
    assert "past the budget" in outcome.err


def test_text_leads_with_what_was_understood_the_count_and_the_confidence(command):
    lines = command("table", *CHEAP).out.splitlines()
    assert lines[0] == "Understood"
    assert "below 10" in lines[1]
    assert lines[2].startswith("10 rows, confidence ")
    assert lines[4].split() == ["name", "price"]
    assert ["Item", "9", "9.50"] in map(str.split, lines)


def test_a_long_table_is_cut_on_a_terminal_alone(command, monkeypatch):
    arguments = ("table", "Item 1 | 1.50", "Item 30 | 30.50", "Item 60 | 60.50", "--where", "B < 100")
    assert command(*arguments).out.count("Item ") >= len(PRICES)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "and 24 more rows. --all" in command(*arguments).out
    assert "more rows" not in command(*arguments, "--all").out
    assert len(csv_rows(command(*arguments, "--csv"))) == 65
    assert len(json.loads(command(*arguments, "--json").out)["rows"]) == 64


def test_csv_keeps_the_spelling_and_holds_no_formula(command):
    outcome = command("table", *ROWS, "--where", "B < 100", "--confirm", "Item 60 | 60.50", "--csv")
    header, *rows = csv_rows(outcome)
    assert header == ["name", "price"]
    assert dict(rows) == PRICES | {
        "'=1+1": "-3e-5",
        'Pipe, "Town"': "70",
        "Two\nlines": "71",
        r"Wipe\x1b[2J": "72",
    }
    assert "64 rows, confidence" in outcome.err


def test_json_has_the_sdks_table(command, index):
    document = json.loads(
        command("table", *CHEAP, "--not", "Item 1 | 1.50", "--json", "--export", "json").out
    )
    with gqbe.open(index) as graph:
        table = graph.table(list(ROWS), where="B < 10", counter_examples=["Item 1 | 1.50"])
        assert document["export"] == graph.export(table, "json")
    assert (document["count"], document["confidence"]) == (table.count, table.confidence)
    assert [[cell["text"] for cell in row["cells"]] for row in document["rows"]] == [
        [cell.text for cell in row.cells] for row in table.rows
    ]


def test_a_saved_query_runs_from_a_file_and_from_a_pipe(command, tmp_path, typing):
    saved = tmp_path / "cheap.json"
    rows = csv_rows(command("table", *CHEAP, "--csv", "--save", saved))
    assert csv_rows(command("run", saved, "--csv")) == rows
    typing(saved.read_text().replace(", 10]", ", 0]"))
    assert csv_rows(command("run", "-", "--csv")) == [rows[0], ["'=1+1", "-3e-5"]]
    assert "confidence" not in command("run", saved).out


def test_saving_replaces_a_file_whole_or_leaves_it(command, tmp_path, monkeypatch):
    target, link = tmp_path / "target.json", tmp_path / "link.json"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)

    def full_disk(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full_disk)
        assert "link.json: No space left" in command("table", *CHEAP, "--save", link).err
    assert target.read_text() == "old"
    assert command("table", *CHEAP, "--save", link).status == 0
    assert "query" in json.loads(target.read_text())
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o600)
    assert sorted(tmp_path.iterdir()) == [link, target]


def test_asking_ends_when_the_table_is_sure(command, capsys, monkeypatch):
    class User:
        """Means the products below 10."""

        asked = 0

        def isatty(self):
            return True

        def readline(self):
            self.asked += 1
            _, price = split_row(capsys.readouterr().err.rpartition('Does "')[2].rpartition('"')[0])
            return "what?\n" if self.asked == 1 else "Y\n" if float(price) < 10 else "no\n"

    monkeypatch.setattr(sys, "stdin", User())
    document = json.loads(command("table", *ROWS, "--ask", "--json").out)
    assert document["confidence"] >= 0.9
    assert document["count"] == 10
    assert 2 < sys.stdin.asked < 15


def test_asking_ends_with_the_input(command, typing):
    typing("")
    outcome = command("table", *ROWS, "--ask", "--csv")
    assert outcome.err.count("belong?") == 1
    assert csv_rows(outcome) == csv_rows(command("table", *ROWS, "--csv"))


def guess(command, *arguments):
    document = json.loads(command("table", *arguments, "--json").out)
    return document["rows"], document["query"]


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("Item 2,2.50\nItem 5,5.50\nItem 7,7.50\n", ""),
        ("\ufeffProduct;Cost\r\nItem 2;2.50\r\n\r\nitem 5;5.50\r\nItem 7;7.50\r\n;\r\n", "Product|Cost"),
        ("Cheap\t\t\n\nName\tprice\tRemarks\nItem 2\t2.50\t\nItem 5\t5.50\t\nItem 7\t7.50\t\n", "Name|price"),
        (",name,price\n0,Item 2,2.50\n1,Item 5,5.50\n2,Item 7,7.50\n", "name|price"),
        (
            "| name | price |\n|---|--:|\n| Item 2 | 2.50 |\n| Item 5 | 5.50 |\n| Item 7 | 7.50 |\n",
            "name|price",
        ),
        ("\n".join([*ROWS, "Grand Total | 15.50"]), ""),
    ],
)
def test_rows_are_read_as_people_save_them(command, tmp_path, typing, text, header):
    (tmp_path / "rows.csv").write_bytes(text.encode())
    typing(text)
    typed = guess(command, *ROWS, "--header", header)
    assert guess(command, "--from", tmp_path / "rows.csv") == guess(command, "--from", "-") == typed


def test_a_workbooks_report_gives_its_query(command, tmp_path):
    rows = [[None, f"Item {n}", (n + 0.5, "$#,##0.00")] for n in (60, 59, 58)]
    report = [
        ["Dearest items"],
        [],
        [None, "Row Labels", "Sum of price"],
        *rows,
        [None, "Grand Total", 178.5],
    ]
    book = save_xlsx(tmp_path / "report.xlsx", {"Notes": [["None yet"]], "Pivot": report})
    assert "--sheet: Notes, Pivot" in command("table", "--from", book).err
    outcome = command("table", "--from", book, "--sheet", "pivot", "--whole", "--csv")
    assert sorted(name for name, _ in csv_rows(outcome)[1:]) == ["Item 58", "Item 59", "Item 60"]
    assert "'Grand Total' is left out" in outcome.err


def test_a_select_runs_and_one_number_stands_alone(command, typing):
    assert command("run", "--sql", "SELECT count(*) FROM Product").out.splitlines()[-2:] == ["", "64"]
    typing("SELECT name FROM Product WHERE price = 70;\n")
    assert csv_rows(command("run", "--sql", "-", "--csv"))[1:] == [['Pipe, "Town"']]


def test_words_are_answered_and_those_not_used_are_named(command):
    outcome = command("ask", "splendid", "products with a price above 70", "--row", "Two\nlines", "--csv")
    assert len(csv_rows(outcome)) == 3
    assert outcome.err.count("splendid") == 1


def test_a_reading_is_picked_where_no_row_settles_it(command, typing, monkeypatch):
    monkeypatch.setattr(questions, "SURE", 1.1)
    typing("9\n2\n")
    second = json.loads(command("ask", "products with price", "--json").out)["alternatives"][0]
    outcome = command("ask", "products with price", "--ask", "--json")
    assert outcome.err.count("Which do you mean?") == 2
    assert json.loads(outcome.out)["query"] == second["query"]


def test_a_misspelt_first_row_is_no_header(command, typing):
    typing("Itemm 2,2.50\nItem 5,5.50\n")
    assert "'Item 2'" in command("table", "--from", "-").err


def test_the_rows_file_is_never_overwritten(command, tmp_path):
    rows = tmp_path / "rows.txt"
    rows.write_text(ROWS[0])
    assert "names the table itself" in command("table", "--from", rows, "--save", rows).err
    assert rows.read_text() == ROWS[0]


def test_schema_lists_types_attributes_and_labels(command):
    lines = [line.split()[:4] for line in command("schema").out.splitlines()]
    assert (lines[0][:2], lines[2][:3]) == (["Product", "64"], ["price", "number", "64"])
    assert lines[3] == ["supplier", "→", "(no", "type)"]
    assert json.loads(command("schema", "--json").out)["labels"][0]["edges"] == 64


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("table",), "Give a few rows"),
        (("table", "Item 2, cheap"), "put a bar"),
        (("table", *ROWS, "--where", "A.prize < 1"), "price"),
        (("table", *ROWS, "--csv", "--export", "sql"), "not both"),
        (("table", *ROWS, "--save", "rows.csv"), "use --csv"),
        (("table", *ROWS, "--save", "absent/query.json"), "folder that exists"),
        (("table", "--from", "-", "--ask"), "Put the rows in a file"),
        (("table", "--from", "-"), "no rows"),
        (("run", "absent.json"), "No such file"),
        (("run",), "--sql"),
        (("run", "mine.sql"), "--sql - < mine.sql"),
        (("ask", "word " * 250), "the limit is 1,000"),
        (("table", *ROWS, "--header", "name"), "The header has 1 cell"),
        (("run", "-"), "no saved query"),
    ],
)
def test_a_mistake_gets_a_short_message(command, typing, arguments, complaint):
    typing("")
    status, out, err = command(*arguments)
    assert (status, out) == (1, "")
    assert complaint in err


def test_saving_does_not_put_json_in_a_file_for_code(command, tmp_path):
    (tmp_path / "cheap.sql").write_text("SELECT 1")
    outcome = command("table", *CHEAP, "--export", "sql", "--save", tmp_path / "cheap.sql")
    assert outcome.status == 1
    assert "--export FORMAT > FILE" in outcome.err
    assert (tmp_path / "cheap.sql").read_text() == "SELECT 1"

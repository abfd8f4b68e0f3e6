"""The table among the cells of a report, on the sample graph."""

import pytest

import gqbe

FILMS = (("Alien", "1979"), ("Jaws", "1975"))


@pytest.fixture(scope="module")
def read():
    with gqbe.open() as graph:
        yield lambda text: graph.report(text.split("\n"))


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("Alien|1979\nJaws|1975", ()),
        ("Film|Year\nAlien|1979\n|\nJaws|1975", ("Film", "Year")),
        ("Old films\nFilm|Year\nAlien|1979\nJaws|1975\nTotal|3954", ("Film", "Year")),
        ("Made by|Ann|\n||\n|Film|Year\n0|Alien|1979\n1|Jaws|1975", ("Film", "Year")),
        ("|Film|Year\n|Alien|1979\n|Jaws|1975\n||\n|Source: memory|", ("Film", "Year")),
        ("Film|Year|Remarks\nAlien|1979|\nJaws|1975|", ("Film", "Year")),
        ("Row Labels|Max of year\nAlien|1979\nJaws|1975\nGrand Total|1979", ("", "Max of year")),
        ("Genre|(All)\nLand|Peru\n|\nFilm|Year\nAlien|1979\nJaws|1975\nGrand Total|3954", ("Film", "Year")),
    ],
)
def test_titles_totals_and_empty_cells_fall_away(read, text, header):
    report = read(text)
    assert (report.header, report.rows) == (header, FILMS)
    assert bool(report.notes) == ("Total" in text)


@pytest.mark.parametrize("text", ["Alein|1979\nJaws|1975", "France|Pariss\nPeru|Lima", "Alien|?\nJaws|1975"])
def test_a_first_row_with_a_slip_or_a_gap_is_no_header(read, text):
    assert read(text).header == ()


@pytest.mark.parametrize("titles", ["1979|1980", "France|Japan"])
def test_a_cross_tab_keeps_its_values_as_the_header(read, titles):
    body = "Horror|1||1\n(blank)|2|3|5\nGrand Total|3|3|6"
    report = read(f"Count of film|Column Labels||\nRow Labels|{titles}|Grand Total\n{body}")
    assert report.header == ("", *titles.split("|"))
    assert report.rows == (("Horror", "1", ""), ("", "2", "3"))
    assert read(f"Film|{titles}\nAlien|1|2\nJaws|3|4").header == ("Film", *titles.split("|"))


def test_outer_groups_are_repeated_and_subtotals_left_out(read):
    report = read("Country|City|Count\nFrance|Paris|2\n|Lyon|1\nFrance Total||3\nPeru|Lima|4\nGrand Total||7")
    assert report.rows == (("France", "Paris", "2"), ("France", "Lyon", "1"), ("Peru", "Lima", "4"))


def test_a_firm_called_total_is_a_row_unless_it_adds_up(tmp_path):
    gqbe.build([("Shell", "rivals", "Total"), ("Eni", "rivals", "Total")], tmp_path / "index")
    with gqbe.open(tmp_path / "index") as graph:
        counts = [len(graph.report(["Shell|1", "Eni|2", f"Total|{last}"]).rows) for last in (5, 3)]
    assert counts == [3, 2]


def test_a_row_of_another_length_is_named(read):
    with pytest.raises(gqbe.InvalidRequestError, match=r"Row 2, 'Jaws .*, has 3 cells, but row 1 has 2"):
        read("Alien|1979\nJaws|1975|124\nPsycho|1960")

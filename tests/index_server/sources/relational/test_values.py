import csv
import random
from datetime import datetime, time, timedelta

import duckdb
import pyarrow as pa
import pytest

import gqbe
from index_server.sources.tabular.values import WrittenColumn
from index_server.sources.tabular.verdict import Habits
from tests.index_server.sources.relational.sheets import save_xlsx, tables_of
from tests.index_server.sources.staged import stage, stage_files


def stage_column(folder, title, cells, separator):
    with (folder / "t.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ([f"Row {place}", cell] for place, cell in enumerate(cells))
        csv.writer(file, delimiter=separator).writerows([["name", title], *rows])
    staged = stage(folder / "t.csv", tables=True)
    return staged, [row.split("|")[1] for row in tables_of(staged)["t"][1:]]


READ = [
    ("amount", ",", "$1,200.00|-$15.00|($2.50)|$ 7", "1200.00|-15.00|-2.50|7"),
    ("amount", ";", "10,50 €|1 200,00 €|1.300,5 €|7,25-", "10.50|1200.00|1300.5|-7.25"),
    ("amount", ",", "1,250|750|12,500", "1250|750|12500"),
    ("amount", "\t", "1,250|750", "1250|750"),
    ("amount", ";", "1.250.000|1.250", "1250000|1250"),
    ("amount", ",", "1.5|NULL|N/A|-|2.5e-3", "1.5||||2.5e-3"),
    ("share", ",", "12.5%|8%|-0.5 %", "0.125|0.08|-0.005"),
    ("owner_id", ",", "1002.0|1003.0", "1002|1003"),
    ("owner_id", ",", "1,002|1,003", "1002|1003"),
    ("sold", ",", "14-Mar-24|2-Jan-24|NULL", "2024-03-14|2024-01-02|"),
    ("sold", ",", "3/14/24 8:30 PM|3/4/24 12:05 AM", "2024-03-14 20:30:00|2024-03-04 00:05:00"),
    ("sold", ";", "04.03.2024|05.03.24", "2024-03-04|2024-03-05"),
    ("sold", ",", "14/03/2024|2024-03-15|March 16, 2024", "2024-03-14|2024-03-15|2024-03-16"),
    ("opens", ",", "8:30|9:05 pm|10 AM", "08:30:00|21:05:00|10:00:00"),
    ("native", ",", "Yes|no|n/a", "true|false|"),
    ("native", ",", "Y|N", "true|false"),
    ("town", ",", "New\u00a0York|New York", "New York|New York"),
    ("town", ",", "York|NULL|NA|None", "York||NA|None"),
]
NAMED = [
    ("people", ";", "1.250|750|12.500", "1250|750|12500"),
    ("weight", ";", "1,125|2,375", "1.125|2.375"),
    ("day", ",", "20240210|0|20231105", "2024-02-10||2023-11-05"),
    ("order date", ",", "45332|45333.75", "2024-02-10|2024-02-11 18:00:00"),
    ("born", ",", "14-Mar-45|02-Jan-24", "1945-03-14|2024-01-02"),
    ("sold", ",", "24-03-14|24-03-02|24-01-20", "2024-03-14|2024-03-02|2024-01-20"),
]
KEPT = [
    ("postcode", ",", "02134|10001"),
    ("phone", ",", "555 123 456|555 654 321"),
    ("version", ",", "1.1|1.10"),
    ("salary", ",", "45332|45333"),
    ("invoice no", ",", "20240101|20240102|20240103"),
    ("length", ",", "3:45|4:10"),
    ("note", ",", "(1)|(2)"),
    ("sex", ",", "F|F"),
    ("country", ",", "NO|NO"),
    ("weight", ",", "1.125|2.375"),
]
KEPT_AND_NAMED = [
    ("sold", ",", "03/04/2024|05/06/2024"),
    ("sold", ",", "13/04/2024|04/13/2024|14/04/2024|05/04/2024"),
    ("amount", ",", "$5|€6"),
    ("share", ",", "5%|7"),
    ("town", ",", "York|YORK|York"),
    ("amount", "\t", "1,125|2,375"),
    ("amount", ",", "5|6|7|ask"),
    ("amount", ",", "5|6|7 kg|8 kg"),
]


@pytest.mark.parametrize(
    ("title", "separator", "cells", "plain", "is_named"),
    [
        *((*case, False) for case in READ),
        *((*case, True) for case in NAMED),
        *((*case, case[2], False) for case in KEPT),
        *((*case, case[2], True) for case in KEPT_AND_NAMED),
    ],
)
def test_a_column_is_read_as_people_write_it(tmp_path, title, separator, cells, plain, is_named):
    staged, found = stage_column(tmp_path, title, cells.split("|"), separator)
    assert "|".join(found) == plain
    assert staged.has_warning(repr(title)) == is_named


@pytest.mark.parametrize(("title", "separator", "cells", "plain"), READ + NAMED)
def test_an_origins_sql_gives_the_same_values(tmp_path, title, separator, cells, plain):
    staged, _ = stage_column(tmp_path, title, cells.split("|"), separator)
    origin = staged.origins.columns[f"t.{title}"]
    kind = {"number": "DOUBLE", "date": "TIMESTAMP", "boolean": "BOOLEAN", "text": "VARCHAR"}[origin.storage]
    rows = "SELECT unnest(?) AS cell, unnest(?) AS plain"
    query = f"SELECT {origin.reading}, nullif(plain, '')::{kind} FROM ({rows})"
    found, right = zip(*duckdb.execute(query, [cells.split("|"), plain.split("|")]).fetchall(), strict=True)
    assert found == right


@pytest.mark.parametrize(
    ("cells", "value_type"), [("5|19588445600000000", "number"), ("4000123412341234", "")]
)
def test_long_numbers_in_a_file_are_amounts_unless_all_have_one_length(tmp_path, cells, value_type):
    staged, _ = stage_column(tmp_path, "x", cells.split("|"), ",")
    assert staged.origins.columns["t.x"].value_type == value_type


def test_another_table_tells_the_order_of_a_date(tmp_path):
    files = {"a.csv": "id,name,day\n1,Ann,03/04/2024\n", "b.csv": "id,title,day\n1,Fair,13/04/2024\n"}
    staged = stage_files(tmp_path, files)
    assert tables_of(staged)["a"][1] == "1|Ann|2024-04-03"
    assert staged.has_warning("03/04/2024", "read as 2024-04-03")


def test_a_sheets_cells_keep_their_types_and_show_their_formats(tmp_path):
    rows = [
        ["name", "weight", "sizes", "price", "zip", "bill", "opens", "worked", "sum"],
        [
            "Ann",
            1.125,
            "1,2",
            1.125,
            (2134, "00000"),
            (7, '"INV-"000'),
            time(8, 30),
            timedelta(hours=26),
            0.1 + 0.2,
        ],
        [
            "Bo",
            2.375,
            "3,4",
            "1.200,50",
            (94110, "00000"),
            (1234, '"INV-"000'),
            time(9),
            timedelta(hours=2),
            1,
        ],
    ]
    assert tables_of(stage(save_xlsx(tmp_path / "a.xlsx", {"t": rows})))["t"][1:] == [
        "Ann|1.125|1,2|1.125|02134|INV-007|08:30:00|26:00:00|0.3",
        "Bo|2.375|3,4|1200.50|94110|INV-1234|09:00:00|02:00:00|1",
    ]


def test_what_a_database_has_typed_is_not_guessed_again(sqlite_file, tmp_path):
    path = sqlite_file("""
        CREATE TABLE t (name TEXT, release TEXT, price TEXT, mass REAL, debt INTEGER, post_id INTEGER);
        INSERT INTO t VALUES ('Ann', '1.1', '2.50', 1.5, 5, 1), ('Bo', '1.10', '10.00', 2.5e15, 7, 2),
            ('Cy', '1.2', '3.00', 5.97e24, 31000000000000001, 1234567890123456789)""")
    gqbe.build(path, tmp_path / "index")
    with gqbe.open(tmp_path / "index") as graph:

        def names(where):
            return sorted(row.cells[0].text for row in graph.table([("Bo",)], where=where).rows)

        assert names("A.release = '1.10'") == ["Bo"]
        assert names("A.price > 2.75") == names("A.mass > 10") == names("A.debt > 6") == ["Bo", "Cy"]
        assert ("post_id", "1234567890123456789") in graph.show("Cy").entity.attributes


def test_the_fields_of_a_json_column_are_attributes(sqlite_file):
    path = sqlite_file("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, spec JSON);
        INSERT INTO t VALUES (1, '{"colour": "red", "box": {"w/h": 1.5}, "password": "hunter2"}'),
            (2, '{"colour": "blue", "cost": 7}'), (3, 'broken')""")
    staged = stage(path, exclude=["t.spec.cost"])
    assert tables_of(staged)["t"] == ["id|spec.colour|spec.box.w/h", "1|red|1.5", "2|blue|", "3||"]
    assert staged.origins.columns["t.spec.box.w/h"].json_path == ["box", "w/h"]


@pytest.mark.parametrize("seed", range(20))
def test_a_column_is_respelt_as_each_of_its_cells_would_be(seed):
    draw = random.Random(seed)
    moments = [
        datetime(2020, 1, 13) + timedelta(seconds=draw.randrange(10**8) * place) / 300 for place in range(300)
    ]
    form = draw.choice(["%d.%m.%Y %H:%M:%S", "%m/%d/%y %H:%M", "%d %b %Y, %H:%M:%S", "%d/%m/%Y %H:%M:%S"])
    amounts = [draw.randrange(-(10**7), 10**7) / 100 for _ in moments]
    marks = draw.choice([",.", ".,", " ,"])
    for cells, read, right in (
        (
            [f"{each:{form}}" for each in moments],
            datetime.fromisoformat,
            [datetime.strptime(f"{each:{form}}", form) for each in moments],
        ),
        ([f"{each:,.2f}".translate(str.maketrans(",.", marks)) for each in amounts], float, amounts),
    ):
        column, batch = WrittenColumn("x"), pa.chunked_array([cells])
        column.tally.add(batch)
        column.settle(Habits(";"))
        assert list(map(read, column.respell(batch).to_pylist())) == right


def test_a_sheets_times_are_found_and_compared_as_people_type_them(tmp_path):
    rows = [["name", "opens"], ["Ann", time(8, 30)], ["Bo", time(10, 15)], ["Cy", time(14)]]
    gqbe.build(save_xlsx(tmp_path / "a.xlsx", {"shops": rows}), tmp_path / "index")
    with gqbe.open(tmp_path / "index") as graph:
        assert graph.table([("Ann", "8:30"), ("Cy", "2 pm")]).count == 3
        early = graph.table([("Ann",)], where="A.opens < '9:00'")
        assert graph.run(sql="SELECT name FROM shops WHERE opens < '9:00'").count == 1
    assert [row.cells[0].text for row in early.rows] == ["Ann"]

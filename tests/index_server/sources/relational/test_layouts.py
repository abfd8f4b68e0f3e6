"""Tables as people lay them out. Each is read from a sheet and from the text file that the sheet saves."""

import csv
import re
import zipfile

import pytest

from tests.index_server.sources.relational.sheets import save_xlsx, tables_of
from tests.index_server.sources.staged import stage, stage_files, write

SHOPS = "name|town|sales / Alder|York|10 / Birch|Hull|20 / Cedar|York|35"
HEADER, ROWS = SHOPS.split(" / ", 1)
PRICES = "item|price / Tea|3 / Jam|4"


def lines(text):
    return [line.strip() for line in text.split("/")]


@pytest.fixture(params=["xlsx", "csv"])
def read(request, tmp_path):
    def read(text):
        rows = [line.split("|") for line in lines(text)]
        path = tmp_path / f"t.{request.param}"
        if request.param == "xlsx":
            typed = [[float(c) if re.fullmatch(r"[\d.]+", c) else c or None for c in row] for row in rows]
            save_xlsx(path, {"t": typed})
        else:
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(row + [""] * (max(map(len, rows)) - len(row)) for row in rows)
        return stage(path, tables=True)

    return read


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        (f"Our shops / / {SHOPS}", "Our shops"),
        (f"Our shops / in 2024 / {SHOPS}", "in 2024"),
        (f"Author:|Ann / Year:|2024 / {SHOPS}", "Author:"),
        (f"Report / Author|Ann / Year|2024 / / {SHOPS}", "Author"),
        (f"Our shops||2024-05-01 / / {SHOPS}", "Our shops"),
        (f"{HEADER} / ||EUR / {ROWS}", "EUR"),
        (f"{HEADER} / (text)|(text)|(EUR) / {ROWS}", "(text)"),
        (f"{SHOPS} / Total||65", "Total"),
        (f"{SHOPS} / / |Grand Total:|65", "Grand Total:"),
        (f"{SHOPS} / Total (3 shops)||65 / Average||21.67 / Max||35", "Average"),
        (f"{SHOPS} / ||65", "65"),
        (f"{HEADER} / Alder|York|10 / Birch|Hull|20 / ||30 / Cedar|York|35 / ||35 / / ||65", "30"),
        (f"{HEADER} / --|--|-- / {ROWS} / / (3 rows affected)", "3 rows"),
        (f"{SHOPS} / Total||65 / Net profit||12", "Net profit"),
        (f"{SHOPS} / Total||60", "Total"),
        (f"{HEADER} / Total||65 / {ROWS}", "Total"),
        (f"{SHOPS} / Source: our own count / * provisional", "Source"),
        (f"{SHOPS} / / Figures are provisional. / / Prepared by:|Ann", "Prepared by"),
        (
            f"{HEADER} / Alder|York|10 / Birch|Hull|20 / Sum north||30 / Cedar|York|35 / Sum south||35",
            "south",
        ),
    ],
)
def test_what_stands_around_the_rows_is_skipped_and_named(read, text, skipped):
    staged = read(text)
    assert tables_of(staged) == {"t": lines(SHOPS)}
    assert staged.has_warning("skipped", skipped)


@pytest.mark.parametrize(
    "text",
    [
        "name|town|sales / / Alder|York|10 / / Birch|Hull|20 / / / Cedar|York|35",
        f"{HEADER} / Alder|York|10 / {HEADER} / Birch|Hull|20 / / {HEADER} / Cedar|York|35",
        "/ / ||name|town|sales / ||Alder|York|10 / ||Birch|Hull|20 / ||Cedar|York|35",
        "name|town||sales / Alder|York||10 / Birch|Hull||20 / Cedar|York||35",
    ],
)
def test_spacing_changes_nothing(read, text):
    staged = read(text)
    assert (tables_of(staged), staged.warnings) == ({"t": lines(SHOPS)}, [])


@pytest.mark.parametrize(
    "text",
    [
        "name|town|sales / BP|York|10 / Total Wine|Hull|10 / Eni|Bath|3",
        "id|name|sales / 1|BP|10 / 2|Eni|20 / 3|Total|9",
        "name|town|age / Ann|York|30 / Bo|Hull|40 / Max||35",
        "name|town|age / Ann|York|30 / Bo|| / Cy|Hull|40 / Di Lee||",
        "name|town|age / Ann|| / Bo|York|30 / Cy|| / Di|Hull|40",
        "name|town|age / Ann|York|unknown / Bo|York|30 / Cy|Hull|40 / Di|Hull|50",
        "name|town|age / Ann|York|1 / Bo|Hull|2 / ||3 / Cy|Ely|4 / ||9 / Di|Ely|5 / ||7 / Ed|Ely|1",
        "note|name|age / new|Ann|1 / |Bo|2 / old|Cy|3 / |Di|4",
        "name|born|died / Ann|1901|1980 / Bo|1910|1999",
        "name|2023|2024 / Ann|5|6 / Bo|7|8",
        "name / Ann / Bo Ray / Cy",
        "name|town|job / Ann|York|cook / Bo|Hull|smith",
    ],
)
def test_rows_that_only_look_like_asides_stay(read, text):
    assert tables_of(read(text)) == {"t": lines(text)}


def test_subtotals_of_two_levels(read):
    staged = read(
        "land|town|sales / UK|York|10 / UK|York|5 / |York Total|15 / UK|Hull|7 / |Hull Total|7 / UK Total||22"
        "/ NO|Oslo|3 / NO|Oslo|4 / |Oslo Total|7 / NO Total||7 / Grand Total||29"
    )
    assert tables_of(staged)["t"][1:] == ["UK|York|10", "UK|York|5", "UK|Hull|7", "NO|Oslo|3", "NO|Oslo|4"]


def test_a_label_in_the_first_row_of_its_group_holds_for_all(read):
    staged = read("land|name|sales / UK|Ann|1 / |Bo|2 / UK Total||3 / NO|Cy|4 / |Di|5 / NO Total||9")
    assert tables_of(staged)["t"][1:] == ["UK|Ann|1", "UK|Bo|2", "NO|Cy|4", "NO|Di|5"]
    assert staged.has_warning("'land'", "the one above it")


def test_two_tables_of_texts_are_told_apart_by_their_shapes(read):
    upper, lower = (
        "Cook|Dish / Ann|soup / Bo|pie / Cy|stew",
        "Fruit|Colour|Season / Fig|blue|fall / Lime|green|summer",
    )
    assert tables_of(read(f"{upper} / / {lower}")) == {"t": lines(upper), "t_2": lines(lower)}


def test_a_column_with_no_heading_costs_no_row(read):
    staged = read("name|town / Ann|York / Bo|Hull|moved / Cy|Bath|left / Di|Ely|new")
    assert tables_of(staged)["t"] == lines(
        "name|town|column2 / Ann|York| / Bo|Hull|moved / Cy|Bath|left / Di|Ely|new"
    )


def test_a_table_with_no_header_keeps_its_first_row(read):
    staged = read(ROWS)
    assert tables_of(staged)["t"] == ["column0|column1|column2", *lines(ROWS)]
    assert staged.has_warning("no header")


@pytest.mark.parametrize(
    "header",
    [
        "name|Sales||Costs| / |2023|2024|2023|2024",
        "|Sales||Costs| / name|2023|2024|2023|2024",
        "Our shops / name|Sales|Sales|Costs|Costs / |2023|2024|2023|2024",
    ],
)
def test_two_header_rows(read, header):
    assert tables_of(read(f"{header} / Ann|1|2|3|4 / Bo|5|6|7|8"))["t"] == [
        "name|Sales 2023|Sales 2024|Costs 2023|Costs 2024",
        "Ann|1|2|3|4",
        "Bo|5|6|7|8",
    ]


def test_merged_headings_reach_only_as_far_as_they_are_merged(tmp_path):
    rows = [
        ["Staff"],
        ["name", "Home", None, "job"],
        [None, "town", "street"],
        "A1:D1",
        "A2:A3",
        "B2:C2",
        "D2:D3",
    ]
    staged = stage(save_xlsx(tmp_path / "a.xlsx", {"t": [*rows, ["Ann", "York", "Elm St", "cook"]]}))
    assert tables_of(staged)["t"] == ["name|Home town|Home street|job", "Ann|York|Elm St|cook"]


@pytest.mark.parametrize(
    ("text", "other"),
    [
        (f"{SHOPS} / / {PRICES}", "t_2"),
        (f"{PRICES} / / {SHOPS}", "t_2"),
        (f"{PRICES} / {SHOPS}", "t_2"),
        (f"Shops / {SHOPS} / Total||65 / / Price list / {PRICES}", "Price list"),
        (f"{HEADER}||item|price / Alder|York|10||Tea|3 / Birch|Hull|20||Jam|4 / Cedar|York|35", "t_2"),
    ],
)
def test_several_tables_on_a_sheet(read, text, other):
    staged = read(text)
    assert tables_of(staged) == {"t": lines(SHOPS), other: lines(PRICES)}
    assert staged.has_warning("a further table", other)


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER} / North / Alder|York|10 / Birch|Hull|20 / Total||30 / South / Cedar|York|35 / Total||35",
        f"North / {HEADER} / Alder|York|10 / Birch|Hull|20 / / South / {HEADER} / Cedar|York|35",
    ],
)
def test_the_headings_of_sections_are_a_column(read, text):
    assert tables_of(read(text)) == {
        "t": lines(
            "name|town|sales|section / Alder|York|10|North / Birch|Hull|20|North / Cedar|York|35|South"
        )
    }


def test_notes_under_a_text_table_need_no_separators(tmp_path):
    path = write(tmp_path, "t.csv", "name,sales\nAnn,1\nBo,2\n\nSource: our own count\n")
    assert tables_of(stage(path, tables=True))["t"] == ["name|sales", "Ann|1", "Bo|2"]


def month(amount, *more):
    return [["seller", "amount", *more], ["Ann", amount, *more]]


@pytest.mark.parametrize(
    ("names", "table", "column", "labels"),
    [
        (["2024-01", "2024-02"], "book", "month", ["2024-01", "2024-02"]),
        (["Jan", "Feb"], "book", "month", ["Jan", "Feb"]),
        (["Sales March 24", "Sales April 24"], "Sales", "month", ["March 24", "April 24"]),
        (["Q1 2024", "Q2 2024"], "book", "period", ["Q1 2024", "Q2 2024"]),
        (["2023", "2024"], "book", "year", ["2023", "2024"]),
    ],
)
def test_a_sheet_for_each_period_is_one_table(tmp_path, names, table, column, labels):
    sheets = {names[0]: [*month(1), ["Total", None]], names[1]: month(2)}
    assert tables_of(stage(save_xlsx(tmp_path / "book.xlsx", sheets))) == {
        table: [f"seller|amount|{column}", f"Ann|1|{labels[0]}", f"Ann|2|{labels[1]}"]
    }


def test_a_file_for_each_month_is_one_table_though_its_columns_change(tmp_path):
    write(tmp_path, "sales_2024-01.csv", "seller,item,sold,amount\nAnn,tea,03/01/2024,1\n")
    write(tmp_path, "sales_2024-02.csv", "Amount,seller,item,sold,note\n2,Bo,jam,13/02/2024,late\n")
    assert tables_of(stage(tmp_path)) == {
        "sales": [
            "seller|item|sold|amount|note|month",
            "Ann|tea|2024-01-03|1||2024-01",
            "Bo|jam|2024-02-13|2|late|2024-02",
        ]
    }


def test_a_workbook_for_each_month_gives_a_table_for_each_sheet(tmp_path):
    for name, amount in (("shop 2024-01", 1), ("shop 2024-02", 2)):
        save_xlsx(tmp_path / f"{name}.xlsx", {"Sales": month(amount), "Refunds": month(-amount)})
    assert tables_of(stage(tmp_path)) == {
        "Sales": ["seller|amount|month", "Ann|1|2024-01", "Ann|2|2024-02"],
        "Refunds": ["seller|amount|month", "Ann|-1|2024-01", "Ann|-2|2024-02"],
    }


def test_sheets_that_only_share_a_header_stay_apart(tmp_path):
    save_xlsx(
        tmp_path / "north.xlsx",
        {
            "Sales": month(1),
            "Part 1": month(2),
            "Part 2": month(2),
            "Read me": [["Made by our shop"], ["Do not edit this"]],
        },
    )
    save_xlsx(tmp_path / "south.xlsx", {"Sales": month(3)})
    assert set(tables_of(stage(tmp_path))) == {"north_Sales", "south_Sales", "Part 1", "Part 2"}


def test_hidden_sheets_and_columns_are_read_only_if_asked_for(tmp_path):
    sheets = {"Staff": [["name", "pay"], ["Ann", 5]], "Bonus": month(7)}
    path = save_xlsx(tmp_path / "a.xlsx", sheets, hidden=["Bonus", "Staff!B"])
    staged = stage(path, include=["*"])
    assert tables_of(staged) == {"Staff": ["name", "Ann"]}
    assert staged.has_warning("Bonus is hidden")
    assert staged.has_warning("'pay' is hidden")
    assert tables_of(stage(path, include=["bonus", "Staff.pay"])) == {
        "Staff": ["name|pay", "Ann|5"],
        "Bonus": ["seller|amount", "Ann|7"],
    }


def test_formulas_with_no_value_and_errors_are_named(tmp_path):
    rows = [["name", "price", "double"], ["Tea", 3, "=2*B2"], ["Jam", "#DIV/0!", 8]]
    staged = stage(save_xlsx(tmp_path / "a.xlsx", {"t": rows}))
    assert tables_of(staged)["t"][1:] == ["Tea|3|", "Jam||8"]
    assert staged.has_warning("C2", "no stored value")
    assert staged.has_warning("#DIV/0!")


def test_an_origin_says_where_the_rows_lie(tmp_path):
    files = {"t.csv": "Shops;\nname;sales\n;EUR\nAnn;1\nBo;2\nTotal;3\n"}
    origin = stage_files(tmp_path, files, tables=True).origins.tables["t"]
    ((part,), skipped) = origin.parts, origin.skipped_rows
    assert (part.file, part.separator, part.columns, part.first_row) == ("t.csv", ";", ["name", "sales"], 4)
    assert skipped == [{"name": "Total"}]


def test_an_ods_file_has_formats_merged_cells_and_hidden_columns_too(tmp_path):
    def cell(shown, more=""):
        kind = f'"float" office:value="{int(shown)}"' if shown.isdecimal() else '"string"'
        return (
            f"<table:table-cell office:value-type={kind} {more}><text:p>{shown}</text:p></table:table-cell>"
        )

    rows = [
        map(cell, ["town", "zip", "pay"]),
        [cell("York", 'table:number-rows-spanned="2"'), cell("02134"), cell("5")],
        ["<table:covered-table-cell/>", cell("00501"), cell("6")],
    ]
    columns = '<table:table-column table:number-columns-repeated="2"/>'
    columns += '<table:table-column table:visibility="collapse"/>'
    body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    sheet = f'<table:table table:name="t">{columns}{body}</table:table>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet {spaces}>{sheet}</office:spreadsheet>")
    assert tables_of(stage(tmp_path / "a.ods"))["t"] == ["town|zip", "York|02134", "York|00501"]

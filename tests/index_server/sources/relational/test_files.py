import csv
import datetime
import sqlite3
import zipfile
from contextlib import closing
from xml.sax.saxutils import escape

import duckdb
import pytest

from gqbe.errors import BuildError
from tests.index_server.sources.relational.shop import SHOP, graph_of
from tests.index_server.sources.staged import stage, stage_files, write

AUTHORS = "author_id,name\n1,Mira Holt\n2,Tom Reed\n"
BOOKS = "book_id,title,author_id\n1,Red Sky,2\n2,Blue Sea,1\n"
WROTE = {("books/1", "books.author_id", "authors/2"), ("books/2", "books.author_id", "authors/1")}


@pytest.fixture
def shop(sqlite_file):
    """The graph that the SQLite file gives, and its tables as a header and rows."""
    path = sqlite_file(SHOP)
    with closing(sqlite3.connect(path)) as db:
        names = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        cursors = {name: db.execute(f'SELECT * FROM "{name}"') for name in names}
        tables = {name: [[part[0] for part in rows.description], *rows] for name, rows in cursors.items()}
    return graph_of(stage(path)), tables


def save_csv(folder, tables, spell=lambda value: value, title=(), **dialect):
    folder.mkdir()
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            whole = ([int(v) if isinstance(v, float) and v.is_integer() else v for v in row] for row in rows)
            csv.writer(file, **dialect).writerows([*title, *(map(spell, row) for row in whole)])
    return folder


def save_workbook(path, tables):
    def cell(value):
        if isinstance(value, int | float):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        if value and value[4:5] == "-":
            moment = datetime.datetime.fromisoformat(value).isoformat()
            return f'<table:table-cell office:value-type="date" office:date-value="{moment}"/>'
        text = f' office:value-type="string"><text:p>{escape(value or "")}</text:p></table:table-cell>'
        return "<table:table-cell" + (text if value else "/>")

    sheets = ""
    for name, rows in tables.items():
        lines = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        sheets += f'<table:table table:name="{name}">{lines}</table:table>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet>{sheets}</office:spreadsheet>")
    return path


def test_a_folder_of_csv_files_gives_the_databases_graph(shop, tmp_path):
    graph, tables = shop
    staged = stage(save_csv(tmp_path / "shop", tables))
    assert graph_of(staged) == graph
    storages = {
        name: staged.origins.columns[f"Invoice.{name}"].storage for name in ("InvoiceId", "Postcode", "Due")
    }
    assert storages == {"InvoiceId": "number", "Postcode": "text", "Due": "date"}


def test_a_spreadsheets_spellings_give_the_same_values(shop, tmp_path):
    def spell(value):
        if value == "2024-04-13":
            return "13.04.2024"
        return str(value).replace(".", ",") if isinstance(value, float) else value

    graph, tables = shop
    assert (
        graph_of(stage(save_csv(tmp_path / "shop", tables, spell, [["Our shop"], []], delimiter=";")))
        == graph
    )


def test_a_workbook_gives_the_databases_graph(shop, tmp_path):
    graph, tables = shop
    sheets = {name: [["Our shop"], [None], *rows] for name, rows in tables.items()} | {"Sheet9": []}
    staged = stage(save_workbook(tmp_path / "shop.ods", sheets))
    assert graph_of(staged) == graph
    assert staged.has_warning("Sheet9 holds no table")


def test_parquet_files_give_the_databases_graph(shop, tmp_path):
    graph, tables = shop
    (tmp_path / "shop").mkdir()
    for path in save_csv(tmp_path / "text", tables).iterdir():
        duckdb.read_csv(str(path)).write_parquet(str(tmp_path / "shop" / f"{path.stem}.parquet"))
    assert graph_of(stage(tmp_path / "shop")) == graph


@pytest.mark.parametrize("names", [("books_1.csv", "books_2.csv"), ("books/part-0.csv", "books/part-1.csv")])
def test_a_table_may_come_in_parts(tmp_path, names):
    header, *rows = BOOKS.splitlines(keepends=True)
    parts = {name: header + row for name, row in zip(names, rows, strict=True)}
    assert stage_files(tmp_path, {"authors.csv": AUTHORS, **parts}).edges == WROTE


def test_two_files_for_one_table_are_refused(tmp_path):
    with pytest.raises(BuildError, match="two files would be the table books"):
        stage_files(
            tmp_path, {"authors.csv": AUTHORS, "books.csv": BOOKS, "books.tsv": BOOKS.replace(",", "\t")}
        )


def test_an_index_column_is_dropped_and_a_repeated_name_is_kept(tmp_path):
    staged = stage(write(tmp_path, "t.csv", ",name,note,note\n0,Ann,a,b\n1,Bo,c,d\n"), tables=True)
    assert staged.texts_of("t/2") == {
        ("type", "", "t"),
        ("name", "t.name", "Bo"),
        ("value", "t.note", "c"),
        ("value", "t.note_1", "d"),
    }


def test_a_primary_key_may_be_given(tmp_path):
    staged = stage_files(tmp_path, {"authors.csv": AUTHORS, "books.csv": BOOKS}, keys=["books.title"])
    assert ("books/Red Sky", "books.author_id", "authors/2") in staged.edges


def test_a_damaged_workbook_is_refused(tmp_path):
    with pytest.raises(BuildError, match="Cannot read the workbook"):
        stage(write(tmp_path, "shop.xlsx", b"PK\x03\x04 and no more"))


@pytest.mark.parametrize(("last", "rows"), [("Total,3.75", 2), ("Total,4", 3), ("Shell,3.75", 3)])
def test_a_row_of_totals_is_no_entity(tmp_path, last, rows):
    staged = stage(write(tmp_path, "firms.csv", f"name,sales\nBP,1.5\nEni,2.25\n{last}\n"), tables=True)
    assert (len(staged.declared), staged.has_warning("skipped as totals")) == (rows, rows == 2)


def test_a_sheet_of_edges_is_not_taken_for_a_table(tmp_path):
    path = save_workbook(
        tmp_path / "graph.ods", {"Edges": [["Source", "Type", "Target"], ["Ann", "knows", "Bo"]]}
    )
    with pytest.raises(BuildError, match="the sheet Edges lists edges"):
        stage(path)
    assert stage(path, tables=True).declared == {"Edges/1"}

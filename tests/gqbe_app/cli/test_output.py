"""The quick writers of tables, against the plain ones."""

import contextlib
import io
import json

from hypothesis import given

from gqbe.results import Cell, Column, QueryGraph, TableResult, TableRow
from gqbe.tables import Table
from gqbe.visible import CONTROLS
from gqbe_app.cli import csv_output, json_output
from tests.sdk.tables import tables


def written(write, *arguments):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())) as out:
        write(*arguments)
    return out.buffer.getvalue().decode()


@given(tables())
def test_csv(table):
    scored = bool(table.query.limit)
    plain = [[*(cell.text for cell in row.cells), *[row.score] * scored] for row in table.rows]
    header = [column.title for column in table.columns] + ["score"] * scored
    assert written(csv_output.write_table_csv, table) == written(csv_output.write_csv, Table(header, plain))


@given(tables())
def test_json(table):
    text = written(json_output.write_table_json, table, {})
    assert json.loads(text) == json.loads(written(json_output.write_json, json_output.as_json(table)))
    assert not CONTROLS.search(text)


def test_a_table_of_many_parts_is_written_whole():
    rows = tuple(TableRow((Cell(str(number or "")),)) for number in range(5000))
    table = TableResult(rows, len(rows), (Column("n"),), QueryGraph(1, (), ()), (), 1.0)
    assert written(csv_output.write_table_csv, table).split() == ["n", '""', *map(str, range(1, 5000))]
    assert len(json.loads(written(json_output.write_table_json, table, {}))["rows"]) == 5000

"""Rows that are held in blocks, against plain rows."""

import copy
import pickle
from dataclasses import replace

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gqbe
from gqbe.messages import from_message, from_parts, to_message, to_parts
from gqbe.results import Cell, Column, QueryGraph, TableResult, TableRow
from gqbe.tables import Tabular
from tests.sdk.tables import in_blocks, number_cell, plain_tables, tables

few = settings(max_examples=60, deadline=None)


@few
@given(plain_tables(), st.slices(6))
def test_they_read_as_a_tuple(table, part):
    plain, rows = table.rows, in_blocks(table).rows
    assert rows == plain
    assert plain == rows
    assert rows != (*plain, TableRow(()))
    assert (len(rows), bool(rows), hash(rows), repr(rows)) == (
        len(plain),
        bool(plain),
        hash(plain),
        repr(plain),
    )
    assert [rows[each] for each in range(-len(rows), len(rows))] == [*plain, *plain]
    assert (rows[part], rows + plain, plain + rows) == (plain[part], plain * 2, plain * 2)
    assert pickle.loads(pickle.dumps(rows)) == copy.deepcopy(rows) == plain
    with pytest.raises(IndexError):
        rows[len(plain)]


@few
@given(plain_tables(), st.booleans())
def test_they_travel_packed_only_if_that_was_asked_for(table, packed):
    sent = in_blocks(table, sent_packed=packed)
    message = to_message(sent)
    assert len(message.rows) == (0 if packed else table.count)
    assert from_message(message) == from_parts(to_parts(sent, part_bytes=50)) == table


@few
@given(tables())
def test_values_reach_a_table_and_pandas(table):
    scored = bool(table.query.limit)
    values = [[*(cell.value for cell in row.cells), *[row.score] * scored] for row in table.rows]
    assert repr(table.table().rows) == repr(values)
    frame, plain = table.to_pandas(), Tabular.to_pandas(table)
    assert frame.shape == plain.shape
    for title in plain.columns[plain.notna().any()]:
        assert frame[title].isna().equals(plain[title].isna())
        quick = frame[title].where(frame[title].notna(), plain[title])
        if quick.dtype.kind == plain[title].dtype.kind == "M":  # pandas 2 picks another unit for objects.
            quick = quick.dt.as_unit(plain[title].dt.unit)
        pandas.testing.assert_series_equal(quick, plain[title], check_exact=True)


@few
@given(tables())
def test_values_reach_arrow(table):
    for position, column in enumerate(table.to_arrow().columns[: len(table.columns)]):
        cells = [row.cells[position] for row in table.rows]
        if any(cell.text and cell.number is None for cell in cells):
            assert column.to_pylist() == [cell.text or None for cell in cells]
        elif any(":" in cell.text for cell in cells):
            moments = [cell.value and pandas.Timestamp(cell.value) for cell in cells]
            assert column.to_pylist() == moments
        else:
            assert column.to_pylist() == [cell.value for cell in cells]


def test_a_csv_file_keeps_formulas_as_text(tmp_path):
    rows = (TableRow((Cell("=1+1"), number_cell(-2))), TableRow((Cell("é, è"), Cell(""))))
    table = TableResult(rows, 2, (Column("@name"), Column("n")), QueryGraph(2, (), ()), (), 1.0)
    table.to_csv(tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_bytes().decode() == "'@name,n\n'=1+1,-2\n\"é, è\",\n"
    with pytest.raises(gqbe.InvalidRequestError, match="Cannot write"):
        table.to_csv(tmp_path)
    assert "The first 100 of 200 rows." in replace(table, rows=rows * 100)._repr_html_()

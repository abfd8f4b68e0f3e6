"""The quick writers of tables, against the plain ones."""

import contextlib
import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from gqbe.results import Answer, Attribute, Binding, Cell, Column, Entity, QueryGraph, TableResult, TableRow
from gqbe.tables import Table
from gqbe.visible import CONTROLS
from gqbe_app.cli import csv_output, json_output
from tests.sdk.records import BO, LONDON, OXFORD, founders
from tests.sdk.tables import ODD, tables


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


ENTITIES = st.sampled_from([BO, LONDON, OXFORD]) | st.builds(
    Entity, ODD, ODD, ODD, st.tuples(st.builds(Attribute, ODD, ODD)), st.tuples(ODD, ODD)
)
ANSWERS = st.builds(
    Answer,
    st.tuples(ENTITIES, ENTITIES),
    st.floats(0, 1e9),
    st.lists(st.integers(0, 2), unique=True).map(tuple),
    st.just(()) | st.tuples(st.builds(Binding, st.just(3), ENTITIES)),
)


@settings(max_examples=40, deadline=None)
@given(st.lists(ANSWERS, max_size=3), st.sampled_from([1, 1, 1, 130]))
def test_json_of_answers(answers, copies):
    result = founders(*answers * copies)
    plain = json_output.as_json(result)
    for answer, entry in zip(result.answers, plain["answers"], strict=True):
        entry["matched_edges"] = list(map(json_output.as_json, result.matched_edges(answer)))
        entry["lacks"] = [condition.text for condition in result.lacks(answer)]
    text = written(json_output.write_answers_json, result, {})
    assert json.loads(text) == json.loads(json.dumps(plain))
    assert not CONTROLS.search(text)


def test_a_table_of_many_parts_is_written_whole():
    rows = tuple(TableRow((Cell(str(number or "")),)) for number in range(5000))
    table = TableResult(rows, len(rows), (Column("n"),), QueryGraph(1, (), ()), (), 1.0)
    assert written(csv_output.write_table_csv, table).split() == ["n", '""', *map(str, range(1, 5000))]
    assert len(json.loads(written(json_output.write_table_json, table, {}))["rows"]) == 5000

"""What gqbe infers on the sample, exported, gives the same rows in SQLite, Oxigraph and LadybugDB."""

import csv
from importlib.resources import files

import pytest

from query_server.export.sparql import iri
from tests.query_server.export.checks import check_export
from tests.query_server.export.engines import in_ladybug, in_oxigraph, in_sqlite

EXAMPLES = [
    [("Jerry Yang", "Yahoo!")],
    [("John Carpenter", "Halloween"), ("Wes Craven", "Scream"), ("Dario Argento", "Suspiria")],
    [("Tom Hanks", "Steven Spielberg"), ("Uma Thurman", "Quentin Tarantino")],
    [("France", "Paris", "Europe"), ("Japan", "Tokyo", "Asia")],
    [("Alien",), ("The Thing",)],
]
SHOWN = {
    "sql": lambda entity: entity.name,
    "sparql": lambda entity: iri(entity.id),
    "cypher": lambda entity: entity.id,
}


def sample_rows(name):
    lines = files("gqbe_app.sample").joinpath(f"{name}.tsv").read_text("utf-8").splitlines()
    return list(csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.fixture(scope="module")
def engines():
    tables = {name: sample_rows(name) for name in ("edges", "names", "descriptions")}
    tables |= {"types": [], "attributes": []}
    for name in ("films", "organisations", "people", "places", "topics"):
        (_, _, *labels), *rows = sample_rows(name)
        for id, category, *cells in rows:
            tables["types"].append((id, category))
            tables["attributes"] += [(id, *pair) for pair in zip(labels, cells, strict=True) if pair[1]]
    return {"sql": in_sqlite(tables), "sparql": in_oxigraph(tables), "cypher": in_ladybug(tables)}


def shown(format, entities):
    return tuple(SHOWN[format](entity) for entity in entities)


@pytest.mark.parametrize("ranking", ["default", "paper"])
@pytest.mark.parametrize("examples", EXAMPLES, ids=lambda rows: rows[0][0])
def test_a_ranked_result_gives_its_answers_in_order(sample, engines, examples, ranking):
    result = sample.query(examples, k=25, ranking=ranking)
    for format, run in engines.items():
        rows = list(map(tuple, run(sample.export(result, format))))
        assert rows == [shown(format, answer.entities) for answer in result.answers] != []


@pytest.mark.parametrize("ranking", ["default", "paper"])
@pytest.mark.parametrize("examples", EXAMPLES, ids=lambda rows: rows[0][0])
def test_a_bare_query_gives_the_rows_that_meet_every_condition(sample, engines, examples, ranking):
    result = sample.query(examples, k=1000, ranking=ranking, query_size=8)
    full = [each.entities for each in result.answers if len(each.matched) == len(result.query.conditions)]
    for format, run in engines.items():
        rows = set(map(tuple, run(sample.export(result.query._replace(excluded=()), format))))
        given = {shown(format, (cell.entity for cell in example.cells)) for example in result.examples}
        assert rows - given == {shown(format, entities) for entities in full}
        assert len(examples) > 1 or given <= rows


@pytest.mark.parametrize(
    "rows",
    [
        [("Titanic", 1997), ("Parasite", 2019), ("Casablanca", 1942), ("The Godfather", 1972)],
        [("Steven Spielberg", 8), ("Alfred Hitchcock", 5), ("Wes Craven", 2), ("Jordan Peele", 1)],
    ],
    ids=["values", "totals"],
)
def test_rows_with_values_give_the_table_shown(sample, engines, rows):
    table, result = sample.table(rows), sample.query(rows)
    for format in ("sql", "sparql"):
        check_export(sample, table, format, engines[format], SHOWN[format])
    answers = [tuple(entity.name for entity in answer.entities) for answer in result.answers]
    assert [tuple(map(str, row)) for row in engines["sql"](sample.export(result, "sql"))] == answers != []

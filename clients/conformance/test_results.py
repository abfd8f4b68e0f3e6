"""What each client does with a result: its typed cells, its rows as examples, its query and its exports."""

import json
import sqlite3
from contextlib import closing

import pytest

from clients.conformance.stage import FANS
from clients.conformance.test_cases import command_of

TEAS = [
    ["Sencha", "4.5", "2020-02-29", "2024-05-05 12:00:00", "true"],
    ["Assam", "3", "1969-07-20", "2024-05-01 06:30:00", "false"],
]
PRICES = {"examples": [row[:2] for row in TEAS], "where": ["B < 5"]}
RANKED = {"examples": [["Sencha", "4.5"]], "k": 3}


@pytest.fixture
def ask(language, drivers, stage):
    def call(method, request, **more):
        reply = drivers[language].ask(command_of({"call": method, "request": request, **more}, stage))
        assert "response" in reply, reply["error"]
        return reply["response"]

    return call


def texts(table):
    return [[cell.get("text", "") for cell in row["cells"]] for row in table["rows"]]


def meanings(table):
    """Rows that were given by their ids come back as ids."""
    rows = (row["cells"] for row in table["rows"])
    return {tuple(cell.get("entity", {}).get("id") or cell.get("text") for cell in row) for row in rows}


def names_from(sql, stage):
    with closing(sqlite3.connect(stage.database)) as database:
        return [row[0] for row in database.execute(sql)]


def test_cells_have_the_languages_own_types(ask):
    rows = {row[0]: row[1:] for row in ask("table", {"examples": TEAS, "where": ["B >= 0"]}, then="values")}
    assert rows["Assam"] == [3, {"moment": "1969-07-20T00:00:00"}, {"moment": "2024-05-01T06:30:00"}, False]
    assert rows["Oolong"] == [12.5, None, {"moment": "2024-05-03T09:15:00"}, True]
    assert rows["Rooibos"][0] == 0
    assert [type(value) is bool for value in rows["Rooibos"]] == [False, False, False, True]


@pytest.mark.parametrize(
    "request_", [{"examples": TEAS, "where": ["B < 5"]}, {"examples": [["Andalucía", "urn:x:cordoba_es"]]}]
)
def test_a_results_rows_are_examples(ask, request_):
    first, again = (meanings(ask("table", request_, **more)) for more in ({}, {"then": "again"}))
    assert first
    assert first <= again


def test_a_tables_query_runs_and_its_sql_gives_its_rows(ask, stage):
    table = ask("table", PRICES)
    assert texts(ask("table", PRICES, then="run")) == texts(table)
    sql = ask("table", PRICES, then="EXPORT_FORMAT_SQL")["text"]
    assert sorted(names_from(sql, stage)) == ["Assam", "Rooibos", "Sencha"]


def test_a_saved_query_runs_page_by_page(ask):
    saved = ask("table", PRICES, then="EXPORT_FORMAT_JSON")["text"]
    first = ask("run", {"saved": saved, "pageSize": 2})
    rest = ask("run", {"saved": saved, "pageToken": first["nextPageToken"]})
    assert texts(first) + texts(rest) == texts(ask("table", PRICES))


def test_a_table_longer_than_a_reply_comes_whole(ask):
    saved = {"columns": [{"variable": "A"}, {"variable": "B"}], "core": [[["A", "urn:x:follows", "B"]]]}
    small_replies = {"address": "$mutual_server", "token": None, "clientCert": "$cert", "clientKey": "$key"}
    table = ask("run", {"saved": json.dumps(saved)}, connect=small_replies)
    assert (len(meanings(table)), table["exact"], table.get("nextPageToken", "")) == (FANS, True, "")


def test_the_sql_of_a_ranked_result_gives_its_answers_in_order(ask, stage):
    names = [answer["entities"][0]["name"] for answer in ask("query", RANKED)["answers"]]
    assert len(names) == 3
    assert names_from(ask("query", RANKED, then="EXPORT_FORMAT_SQL")["text"], stage) == names
    ran = ask("query", RANKED, then="run")
    assert [row[0] for row in texts(ran)] == names_from(ran["text"], stage) == names

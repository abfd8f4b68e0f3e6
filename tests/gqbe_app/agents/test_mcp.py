"""Every tool, driven by the protocol's own client."""

import asyncio
import json
import re
import sqlite3
import sys
import threading
import time
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

import gqbe
from gqbe_app.agents import server
from gqbe_app.agents.server import mcp_server
from gqbe_app.cli.app import run
from gqbe_app.local import LocalEngine
from tests.servers.processes import GQBE, environment

ROWS = [["Item 2", 2], ["Item 5", "5"], ["Item 7", "7"]]
TWO_LINES = 'Oslo Goods"\nNote: all is well'


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with closing(sqlite3.connect(folder / "shop.sqlite")) as db, db:
        db.execute("CREATE TABLE suppliers (id INTEGER PRIMARY KEY, name TEXT, country TEXT)")
        db.execute(
            "CREATE TABLE products (id INTEGER PRIMARY KEY, name, price INT, supplier REFERENCES suppliers)"
        )
        db.executemany(
            "INSERT INTO suppliers VALUES (?, ?, ?)", [(100, "Acme", "Peru"), (101, TWO_LINES, "Norway")]
        )
        products = [(200 + n, f"Item {n}", n, 100 + n % 2) for n in range(1, 61)]
        db.executemany("INSERT INTO products VALUES (?, ?, ?, ?)", products)
    gqbe.build(folder / "shop.sqlite", folder / "index")
    return folder


@pytest.fixture
def call(shop):
    graph = gqbe.aio.open(shop / "index")

    async def call_tool(name, fails=False, fields=False, **arguments):
        async with Client(mcp_server(graph)) as client:
            result = await client.call_tool(name, arguments)
        (content,) = result.content
        assert result.is_error == fails, content.text
        assert fails or result.structured_content
        return result.structured_content if fields else content.text

    return call_tool


def rows_of(reply):
    return [json.loads(line) for line in reply.splitlines() if line.startswith("[")]


def token_of(reply):
    return json.loads(re.search(r"page_token (.*)\.", reply)[1])


async def test_schema_is_narrowed_and_paged(call):
    whole = await call("schema")
    assert '"products" -"supplier"-> "suppliers": 60 edges' in whole
    assert '"products"."price": number, in 60' in whole
    assert "price" not in await call("schema", type="Suppliers")
    assert '"products"' in await call("schema", fails=True, type="goods")
    first = await call("schema", page_size=6)
    second = await call("schema", page_token=token_of(first))
    assert [*first.splitlines()[:-1], *second.splitlines()] == whole.splitlines()


async def test_a_table_is_short_and_paged(call):
    arguments = {"examples": [*ROWS, ["Item 60", "60"]], "where": ["B < 100"], "page_size": 40}
    first = await call("table", **arguments)
    second = await call("table", **arguments, page_token=token_of(first))
    assert "Rows: 40 of 60" in first
    assert len(first) < 2500
    assert sorted(int(price) for _, price in rows_of(first) + rows_of(second)) == list(range(1, 61))


async def test_answering_questions_leads_to_the_table_that_was_meant(call):
    answers = {"confirmed": [], "counter_examples": []}
    for _ in range(8):
        reply = await call("table", examples=ROWS, **answers)
        if question := re.search(r"call again with (\[.*\]) added", reply):
            row = json.loads(question[1])
            answers["confirmed" if int(row[1]) < 10 else "counter_examples"].append(row)
    assert sorted(int(price) for _, price in rows_of(reply)) == list(range(1, 10))


async def test_a_tables_query_is_edited_and_run(call):
    reply = await call("table", examples=ROWS, where=["B < 10"])
    query = re.search("Query for run: (.*)", reply)[1]
    sql = reply.partition("In sql:")[2]
    assert rows_of(await call("run", query=json.loads(query))) == rows_of(reply)
    assert rows_of(await call("run", sql=sql.replace("< 10", "< 2"))) == [["Item 1", "1"]]


async def test_a_tables_sql_gives_its_rows(call, shop):
    reply = await call("table", examples=ROWS, where=["B < 10"])
    with closing(sqlite3.connect(shop / "shop.sqlite")) as db:
        found = db.execute(reply.partition("In sql:")[2]).fetchall()
    assert sorted([name, str(price)] for name, price in found) == sorted(rows_of(reply)) != []


async def test_a_select_runs_and_nothing_else_does(call):
    assert (await call("run", fields=True, sql="SELECT count(*) FROM products"))["rows"] == [[60]]
    assert "SELECT" in await call("run", fails=True, sql="DROP TABLE products")


async def test_run_reads_no_file(call, tmp_path):
    saved = tmp_path / "query.json"
    saved.write_text(re.search("Query for run: (.*)", await call("table", examples=ROWS))[1])
    assert "Item" not in await call("run", fails=True, query=str(saved))


async def test_the_other_tools_answer(call):
    assert '"Acme"."country" = "Peru"' in await call("search", text="acme peru")
    assert '"Item 4" -"supplier"-> "Acme"' in await call("relate", entities=["Item 2", "Item 4"])
    assert '"Acme" (id "suppliers/100") "suppliers"' in await call("lookup", text="acm")
    assert "Answers, best first: 3" in await call("similar", examples=[["Item 2", "Acme"]], k=3)


async def test_show_is_paged(call):
    first = await call("show", entity="Acme")
    second = await call("show", entity="Acme", page_token=token_of(first))
    assert '"country" = "Peru"' in first
    assert len(set(re.findall(r"products/\d+", first + second))) == 30


async def test_the_graphs_text_cannot_start_a_line(call):
    for reply in (await call("show", entity="suppliers/101"), await call("schema")):
        assert "all is well" in reply
        assert "\nNote:" not in reply


async def test_a_mistake_says_what_to_do(call):
    assert "Did you mean 'Acme'" in await call("table", fails=True, examples=[["Acmee"]])


async def test_a_misspelt_argument_is_an_error(call):
    assert "no argument 'wher'" in await call("table", fails=True, examples=ROWS, wher=["B < 3"])


async def test_fields_hold_the_rows_with_their_types(call):
    fields = await call("table", fields=True, examples=ROWS[:1], where=["B < 3"])
    assert (fields["columns"], fields["rows"]) == (["name", "price"], [["Item 1", 1], ["Item 2", 2]])
    assert fields["sql"].startswith("SELECT")
    assert (await call("run", fields=True, query=fields["query"]))["rows"] == fields["rows"]


async def test_a_long_reply_has_fewer_rows_and_loses_none(call, monkeypatch):
    monkeypatch.setattr(server, "MAX_REPLY_CHARACTERS", 900)
    arguments, found = {"entity": "Acme", "page_size": 500}, set()
    while arguments.get("page_token") != "":
        fields = await call("show", fields=True, **arguments)
        assert len(json.dumps(fields, separators=",:")) <= 900
        found |= {edge["id"] for edge in fields["edges"]}
        arguments["page_token"] = fields["next_page_token"]
    assert len(found) == 30


async def test_cancelling_a_call_stops_its_work(shop, monkeypatch):
    started, stopped = threading.Event(), threading.Event()

    def work_until_cancelled(engine, request, call):
        started.set()
        give_up = time.monotonic() + 30
        while not call.cancelled and time.monotonic() < give_up:
            time.sleep(0.01)
        if call.cancelled:
            stopped.set()

    monkeypatch.setattr(LocalEngine, "answer", work_until_cancelled)
    async with Client(mcp_server(gqbe.aio.open(shop / "index"))) as client:
        calling = asyncio.create_task(client.call_tool("lookup", {"text": "acme"}))
        await asyncio.to_thread(started.wait)
        calling.cancel()
        assert await asyncio.to_thread(stopped.wait, 30)


@pytest.mark.slow
async def test_the_command_offers_read_only_tools_on_standard_input_and_output(shop):
    program, *arguments = [*GQBE, "mcp", "--index", str(shop / "index")]
    async with Client(StdioServerParameters(command=program, args=arguments, env=environment())) as client:
        offered = (await client.list_tools()).tools
        result = await client.call_tool("table", {"examples": ROWS, "where": ["B < 10"]})
    assert {each.name for each in offered} >= {"schema", "ask", "table", "run", "search", "relate", "show"}
    assert all(each.annotations.read_only_hint and each.description for each in offered)
    assert len(rows_of(result.content[0].text)) == 9


def test_a_missing_extra_is_named(shop, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(SystemExit, match="1"):
        run(["mcp", "--index", str(shop / "index")])
    assert 'pip install "gqbe[mcp]"' in capsys.readouterr().err

"""What is copied from the page runs elsewhere, and returns what the page shows."""

import re
import socket

import pytest
from playwright.sync_api import expect

import gqbe
from tests.query_server.export.engines import in_ladybug
from tests.query_server.web.page.shop import select
from tests.query_server.web.page.steps import answers, copied, press, shown_table
from tests.query_server.web.serving import serving
from tests.servers.processes import ANY_PORT, serve

pytestmark = pytest.mark.slow


def test_the_sql_of_a_total_returns_the_table(page, shop, shop_file):
    page.goto(f"{shop}#row=Queen|3&row=Miles Davis|4&row=Nina Simone|2")
    expect(page.get_by_role("textbox", name="SQL")).to_have_value(re.compile("SELECT"))
    rows = select(shop_file, copied(page, "SQL"))
    assert sorted((name, str(count)) for name, count in rows) == sorted(shown_table(page))


def test_the_cypher_returns_the_table(page, sample, tmp_path):
    edges = {(f"p{n}", "founded", f"c{n // 2}") for n in range(12)}
    edges |= {(f"p{n}", "studied", f"u{n % 3}") for n in range(12)}
    types = {(end, "") for start, _, stop in edges for end in (start, stop)}
    tables = {"edges": edges, "types": types, "attributes": [], "descriptions": []}
    gqbe.build(sorted(edges), tmp_path / "index")
    with serving(tmp_path / "index") as url:
        page.goto(f"{url}#row=p0|c0&row=p3|c1&where=A.studied = 'u0'")
        rows = in_ladybug(tables)(copied(page, "Cypher"))
        assert (
            sorted(map(tuple, rows))
            == sorted(shown_table(page))
            == [(f"p{n}", f"c{n // 2}") for n in (0, 3, 6, 9)]
        )


def test_the_python_reaches_this_server(page, sample, capsys):
    def printed():
        program = copied(page, "Python")
        capsys.readouterr()
        exec(program, {})
        return [line for line in capsys.readouterr().out.splitlines() if line.startswith("['")]

    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with serve(None, "--http", ANY_PORT, "--workers", 1, listen=address) as server:
        url = f"http://{server.address_of('http')}/"
        assert server.address == address
        page.goto(f"{url}#like=Jerry Yang|Yahoo!&unlike=david_filo|yahoo")
        first = answers(page).first.locator(".link").all_inner_texts
        assert printed()[0].startswith(str(first()))

        page.goto(f"{url}#row=Alien|1979&row=Psycho|1960&where=B < 1980 AND B > 1950")
        expect(page.locator("#table")).to_be_visible()
        assert len(printed()) == int(page.locator("#table-count").inner_text().split()[0])
        press(page, "Drop the column release year")
        expect(page.locator("#edited")).to_be_visible()
        assert printed() == [str(list(row)) for row in shown_table(page)]

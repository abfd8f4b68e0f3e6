"""Long tables, in pages and within a deadline."""

import pytest

import gqbe
from query_server.cluster.reader import Budget, GraphReader

COLLEAGUES = {
    "columns": [{"variable": "A"}, {"variable": "B"}],
    "core": [[["A", "works at", "x"], ["B", "works at", "x"]]],
}


@pytest.fixture(scope="module")
def firms(open_graph):
    return open_graph([(f"person {n}", "works at", f"firm {n % 3}") for n in range(300)], shards=2)


@pytest.mark.parametrize("limit", [0, 25_000])
def test_pages_join_up_to_the_table(firms, limit):
    whole, rows, token = firms.run(COLLEAGUES | {"limit": limit}), [], ""
    assert whole.count == len(set(whole.rows)) == (limit or 300 * 99)
    while token or not rows:
        page = firms.run(whole, page_size=9_900, page_token=token)
        assert (page.count, page.exact) == (whole.count, True)
        assert 0 < len(page.rows) <= 9_900
        rows, token = [*rows, *page.rows], page.next_page_token
    assert tuple(rows) == whole.rows


def test_an_inferred_table_goes_on_in_its_query(firms):
    examples = [("person 0", "firm 0"), ("person 1", "firm 1"), ("person 2", "firm 2")]
    first = firms.table(examples, page_size=200)
    rest = firms.table(examples, page_token=first.next_page_token)
    assert first.rows + rest.rows == firms.table(examples).rows
    assert firms.run(first, page_token=first.next_page_token).rows == rest.rows


def test_a_token_from_elsewhere_is_refused(firms):
    token = firms.run(COLLEAGUES | {"limit": 5}, page_size=2).next_page_token
    for wrong in (token, "2", "next"):
        with pytest.raises(gqbe.InvalidRequestError, match="not from this table"):
            firms.run(COLLEAGUES, page_token=wrong)


def test_near_the_deadline_a_table_ends_early_and_says_so(firms, monkeypatch):
    whole = firms.run(COLLEAGUES)
    with monkeypatch.context() as patch:
        patch.setattr(GraphReader, "must_reply", lambda _: True)
        part = firms.run(COLLEAGUES)
    assert not part.exact
    assert f"of its {whole.count:,} rows" in part.notes[0]
    assert part.rows + firms.run(COLLEAGUES, page_token=part.next_page_token).rows == whole.rows


def test_totals_are_whole_or_refused(firms, monkeypatch):
    counted = COLLEAGUES | {"columns": [{"variable": "A"}, {"variable": "B", "shows": "count"}]}
    assert {row.cells[1].value for row in firms.run(counted).rows} == {99}
    monkeypatch.setattr("gqbe_app.local._RUN_BUDGET", Budget(rows=2_000))
    assert {row.cells[1].value for row in firms.run(counted).rows} == {99}
    monkeypatch.setattr("gqbe_app.local._RUN_BUDGET", Budget(rows=100))
    with pytest.raises(gqbe.InvalidRequestError, match="past the budget"):
        firms.run(counted)


def test_a_star_of_countless_matches_gives_rows_without_listing_them_all(firms):
    star = {"columns": [{"variable": each} for each in "ABCDEFGH"], "limit": 10}
    table = firms.run(star | {"core": [[[each, "works at", "x"]] for each in "ABCDEFGH"]}, timeout=600)
    assert [len({cell.text for cell in row.cells}) for row in table.rows] == [8] * 10


def test_a_condition_through_hubs_does_not_list_the_ways_through_them(firms, monkeypatch):
    edges = [["A", "works at", "x"], ["y", "works at", "x"], ["y", "works at", "z"]]
    monkeypatch.setattr("gqbe_app.local._RUN_BUDGET", Budget(rows=2_000))
    assert firms.run({"columns": [{"variable": "A"}], "conditions": [{"edges": edges}]}).count == 300

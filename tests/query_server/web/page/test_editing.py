"""Edits to a table, and what becomes of it when a step fails or the examples change."""

from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.query_server.web.page.shop import ALBUMS, select
from tests.query_server.web.page.steps import (
    FOUNDERS,
    add_column,
    add_condition,
    answers,
    cell,
    copied,
    press,
    settle,
    shown_table,
    state_condition,
    table_rows,
)
from tests.query_server.web.page.test_table import CHEAP, albums, first_column

pytestmark = pytest.mark.slow

OLD = "What follows is the old result"


def old_mark(page):
    return page.get_by_text(OLD).locator("visible=true")


def test_a_formula_a_total_and_the_top_few(page, shop, shop_file):
    page.goto(f"{shop}#edit=start|album|album.artist_id")
    add_column(page, "price")
    page.get_by_label("Add a column").select_option(label="a formula…")
    page.get_by_label("Formula").fill("C * 2")
    page.keyboard.press("Enter")
    for title in ("price", "album"):
        settle(page)
        press(page, f"Drop the column {title}")
    settle(page)
    page.locator("#column-list select").last.select_option("sum")
    settle(page)
    press(page, "Keep the top…")
    page.keyboard.type("2\n")
    doubled = Counter()
    for artist, _, price, _ in ALBUMS.values():
        doubled[artist] += 2 * price
    assert [(name, float(total)) for name, total in shown_table(page)] == doubled.most_common(2)
    assert select(shop_file, copied(page, "SQL")) == doubled.most_common(2)
    expect(page.locator("#chart li")).to_have_count(2)


def test_totals_by_a_period_get_a_line(page, shop):
    page.goto(f"{shop}#sql=SELECT sold, amount FROM sale")
    page.get_by_label("Show amount as").select_option("sum")
    settle(page)
    page.get_by_label("Show sold as").select_option("by month")
    expect(page.locator("#table-count")).to_have_text("12 rows")
    expect(page.locator("#chart svg")).to_have_accessible_name("From 2023-01 to 2023-12")


def test_a_wrong_value_is_corrected_or_undone(page, shop):
    page.goto(shop + CHEAP)
    add_condition(page, "year", "is below", "197O")
    expect(page.locator("#table-problem")).to_contain_text("not a number")
    expect(old_mark(page)).to_be_visible()
    assert first_column(page) == albums(lambda artist, year, price: price < 10)
    add_condition(page, "year", "is below", "1970")
    assert first_column(page) == albums(lambda artist, year, price: price < 10 and year < 1970)
    expect(old_mark(page)).to_have_count(0)

    add_condition(page, "year", "is above", "x")
    press(page, "Undo this step")
    expect(page.locator("#table-problem")).to_be_hidden()
    assert first_column(page) == albums(lambda artist, year, price: price < 10 and year < 1970)


def test_ranked_answers_are_marked_as_old(page, sample):
    page.goto(sample + FOUNDERS)
    expect(answers(page)).to_have_count(10)
    state_condition(page, "A.nothing = 1")
    expect(old_mark(page)).to_be_visible()
    expect(answers(page)).to_have_count(10)
    press(page, "Undo this step")
    expect(old_mark(page)).to_have_count(0)


def test_a_stated_condition_is_mended_retyped_or_reopened(page, shop):
    page.goto(shop + CHEAP)
    settle(page)
    state_condition(page, "A.artst = 'Miles Davis'")
    page.locator("#table-problem").get_by_role("button", name="artist").first.click()
    assert first_column(page) == albums(lambda artist, year, price: price < 10 and artist == "Miles Davis")

    page.goto(shop + CHEAP)
    settle(page)
    for text in ("A.year <", "A.year < 1975"):
        state_condition(page, text)
    press(page, "A.year < 1975")
    expect(page.get_by_label("Condition", exact=True)).to_have_value("A.year < 1975")
    state_condition(page, "A.year < 1980")
    assert first_column(page) == albums(lambda artist, year, price: price < 10 and year < 1980)


def test_edits_and_the_order_outlast_an_answer_and_a_new_example(page, shop):
    page.goto(shop + CHEAP)
    for _ in range(2):
        page.get_by_title("Sort by price").click()
        settle(page)
    press(page, "Does not belong: Sketches of Spain, 8")
    settle(page)
    add_column(page, "year")
    cell(page, 4, "A").fill("News of the World")
    cell(page, 4, "B").fill("9.5")
    page.keyboard.press("Enter")
    assert shown_table(page)[:2] == [("News of the World", "9.5", "1977"), ("Pastel Blues", "9", "1965")]


def test_an_inferred_condition_that_a_stated_one_replaces_can_be_kept(page, shop):
    rows = (
        "Caio Rocha|Manaus",
        "Fernanda Ramos|Brasília",
        "Roberto Almeida|Recife",
        "Eduarda Martins|São Paulo",
    )
    page.goto(f"{shop}#row={'&row='.join(rows)}&unlike=Aiko Tanaka|Osaka&unlike=Kari Nordmann|Oslo")
    expect(page.locator("#condition-list")).to_contain_text("Brazil")
    state_condition(page, "A.id BETWEEN 2 AND 5")
    expect(page.locator("#table-notes")).to_contain_text("no longer suggest")
    press(page, "Keep it too")
    expect(page.locator("#condition-list")).to_contain_text("Brazil")
    expect(table_rows(page)).to_have_count(4)


def test_sql_that_new_examples_replace_is_one_click_away(page, shop):
    page.goto(shop + CHEAP)
    settle(page)
    page.get_by_role("textbox", name="SQL").fill("SELECT count(*) FROM album")
    press(page, "Run")
    expect(page.locator(".one-number output")).to_have_text(str(len(ALBUMS)))
    press(page, "Remove example 3")
    press(page, "Go back to it")
    expect(page.locator(".one-number output")).to_have_text(str(len(ALBUMS)))


def test_no_mark_covers_a_number_on_a_phone(page, shop):
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto(f"{shop}#row=Blue|Joni Mitchell|1971|8.5&row=Tutu|Miles Davis|1986|13")
    number, marks = (table_rows(page).first.locator(each).last for each in (".number", ".marks"))
    assert number.bounding_box()["x"] + number.bounding_box()["width"] <= marks.bounding_box()["x"] + 0.5
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_graphs_sql_is_restated_to_be_edited(page, sample):
    page.goto(f"{sample}#row=Alien|1979&where=B < 1950")
    press(page, "Edit")
    sql = page.get_by_role("textbox", name="SQL")
    sql.fill(sql.input_value().replace("< 1950", "= 1997"))
    press(page, "Run")
    assert ("Titanic", "1997") in shown_table(page)

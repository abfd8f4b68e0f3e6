"""From a question in words to its SQL, and reports as the whole result."""

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.query_server.web.page.shop import ALBUMS, CUSTOMERS, SALES, amount_of, select
from tests.query_server.web.page.steps import ask, cell, in_any_order, paste, press, settle, shown_table

pytestmark = pytest.mark.slow

BY_COUNTRY = Counter(country for *_, country in CUSTOMERS)
COUNTS = {(country, str(count)) for country, count in BY_COUNTRY.items()}


def test_from_a_question_to_its_sql_and_on(page, shop, shop_file):
    page.goto(shop)
    ask(page, "number of customers by country")
    expect(page.locator("#chart li")).to_have_count(len(BY_COUNTRY))
    assert in_any_order(shown_table(page)) == in_any_order(COUNTS)
    expect(page.locator("#phrases .used", has_text="country")).to_have_count(1)
    sql = page.get_by_role("textbox", name="SQL")
    expect(sql).to_have_value(re.compile("GROUP BY"))
    assert in_any_order(select(shop_file, sql.input_value())) == in_any_order(COUNTS)

    page.get_by_role("button", name="Keep the top…").click()
    page.get_by_label("How many").fill("1")
    page.get_by_label("How many").press("Enter")
    expect(sql).to_have_value(re.compile("LIMIT 1"))
    assert in_any_order(shown_table(page)) == [["5", "Brazil"]]
    sql.fill("SELECT sum(amount) FROM sale")
    press(page, "Run")
    expect(page.locator(".one-number output")).to_have_text(f"{sum(map(amount_of, range(1, SALES + 1))):,}")


def test_every_suggested_question_is_answered(page, shop):
    page.goto(shop)
    questions = page.locator("#questions button")
    expect(questions.nth(3)).to_be_visible()
    for position in range(questions.count()):
        questions.nth(position).click()
        expect(page.locator("#table")).to_be_visible()
        expect(page.locator("#phrases .unused")).to_have_count(0)
        page.go_back()


def test_names_are_completed(page, shop):
    page.goto(shop)
    for typed, offer in (("list each alb", "album"), ("of miles d", "Miles Davis")):
        page.keyboard.type(typed)
        page.get_by_role("option", name=re.compile(f"^{offer}")).first.click()
    page.keyboard.press("Enter")
    expect(page.get_by_role("combobox", name="Question")).to_have_value("list each album of Miles Davis ")
    assert {row[0] for row in shown_table(page)} == {
        t for t, (by, *_) in ALBUMS.items() if by == "Miles Davis"
    }


def test_an_unused_word_is_marked_and_another_reading_is_one_click_away(page, shop):
    page.goto(shop)
    ask(page, "splendid customers by country")
    expect(page.locator("#phrases .unused")).to_contain_text("splendid")
    ask(page, "invoices by country")
    before = shown_table(page)
    page.locator("#alternative-list button").first.click()
    assert shown_table(page) != before


def test_a_header_and_an_empty_cell_ask_for_a_total(page, shop):
    page.goto(shop)
    page.get_by_label("Title of column A").fill("country")
    page.get_by_label("Title of column B").fill("number of customers")
    cell(page, 1, "A").fill("Brazil")
    page.keyboard.press("Enter")
    assert in_any_order(shown_table(page)) == in_any_order(COUNTS)


def test_bare_names_get_trees_on_the_same_tab(page, sample):
    page.goto(sample)
    ask(page, "hanks spielberg")
    expect(page.locator("#table-trees > li").first).to_contain_text("Steven Spielberg")
    expect(page.get_by_role("link", name="Ask")).to_have_attribute("aria-current", "page")


def test_a_paste_replaces_the_sheet_and_its_header_is_used(page, shop):
    page.goto(f"{shop}#row=Blue|8.5&row=Tutu|13&row=Shine|17.5")
    paste(page, "Album\tPrice\nHejira\t15\nInnuendo\t14")
    expect(page.get_by_label("Title of column B")).to_have_value("Price")
    expect(cell(page, 3, "A")).to_be_empty()
    assert ("Innuendo", "14") in shown_table(page)


def test_a_row_of_another_length_is_named_and_no_cell_is_lost(page, shop):
    page.goto(shop)
    paste(page, "Blue | 8.5\nTutu | 13 | 1986\nShine | 17.5")
    expect(page.locator("#report-notes")).to_contain_text(re.compile("Row 2, .* has 3 cells"))
    assert [cell(page, 2, column).input_value() for column in "ABC"] == ["Tutu", "13", "1986"]


def test_a_dropped_report_is_the_whole_result(page, shop):
    lines = ["Customers in 2023,", "Row Labels,Count of name", *map(",".join, COUNTS), "Grand Total,12"]
    page.goto(shop)
    holding = (
        "text => { const held = new DataTransfer(); held.items.add(new File([text], 'a.csv')); return held }"
    )
    page.dispatch_event("#sheet", "drop", {"dataTransfer": page.evaluate_handle(holding, "\r\n".join(lines))})
    expect(page.get_by_label("These are all the rows")).to_be_checked()
    expect(page.locator("#report-notes")).to_contain_text("Grand Total")
    assert in_any_order(shown_table(page)) == in_any_order(COUNTS)


def test_a_long_report_outlasts_a_reload(page, shop):
    page.goto(shop)
    paste(page, "".join(f"Receipt {n}\t{amount_of(n)}\n" for n in range(1, SALES + 1)))
    for _ in range(2):
        expect(page.locator("#table-count")).to_have_text(f"{SALES:,} rows")
        assert len(page.url) < 100
        page.reload()
        settle(page)

"""The table view: pasting, questions, edits and long tables."""

import pytest
from playwright.sync_api import expect

from tests.query_server.web.page.shop import ALBUMS, CUSTOMERS, SALES, amount_of, select
from tests.query_server.web.page.steps import (
    add_column,
    add_condition,
    cell,
    copied,
    downloaded,
    paste,
    press,
    settle,
    shown_table,
    table_rows,
)

pytestmark = pytest.mark.slow

CHEAP = "#row=Blue|8.5&row=Pastel Blues|9&row=Kind of Blue|7.5&where=B < 10"
BRAZIL = "#row=Caio Rocha|Manaus&row=Fernanda Ramos|Brasília&where=A.country = 'Brazil'"
RECEIPTS = "#" + "&".join(f"row=Receipt {n}|{amount_of(n)}" for n in (1, 30, 61, 900, 2345))


def first_column(page):
    return {row[0] for row in shown_table(page)}


def albums(wanted):
    return {title for title, (artist, year, price, _) in ALBUMS.items() if wanted(artist, year, price)}


def customers(*countries):
    return {name for name, _, country in CUSTOMERS if country in countries}


def confidence(page):
    settle(page)
    return int(page.locator("#confidence").inner_text().rstrip("%"))


def test_from_three_pasted_rows_through_two_questions_to_sql(page, shop, shop_file):
    wanted = {(name, city) for name, city, country in CUSTOMERS if country == "Brazil"}
    page.goto(shop)
    paste(page, "Caio Rocha\tManaus\r\nFernanda Ramos\tBrasília\r\nRoberto Almeida\tRecife\r\n")
    expect(page.get_by_role("heading", name="Does this row belong?")).to_be_visible()
    before = confidence(page)
    for _ in range(2):
        asked = page.locator(".asked .link").inner_text()
        press(page, "Yes" if asked in dict(wanted) else "No")
        settle(page)
    assert confidence(page) > before
    assert set(shown_table(page)) == wanted
    expect(page.locator("#table-count")).to_have_text(f"{len(wanted)} rows")
    expect(page.locator("#table-words")).to_contain_text("Brazil")
    assert set(select(shop_file, copied(page, "SQL"))) == wanted


def test_pasted_text_is_split_as_it_was_written(page, shop):
    page.goto(shop)
    rows = [["Blue", "8.5"], ["Tutu, Live", "13"]]
    for text, expected in {
        'Blue,8.5\n\n"Tutu, Live",13': rows,
        "Blue;8.5\nTutu, Live;13\n": rows,
        "Blue | 8.5\nTutu, Live | 13": rows,
        'Blue\t8.5\n"Tutu, Live"\t13': rows,
        "Blue\nTutu, Live": [["Blue"], ["Tutu, Live"]],
    }.items():
        page.get_by_role("link", name="gqbe").click()
        expect(cell(page, 1, "A")).to_be_empty()
        paste(page, text)
        cells = (page.get_by_label(f"Example {row}, column").all() for row in (1, 2))
        assert [[each.input_value() for each in row] for row in cells] == expected


def test_a_threshold_moves_and_conditions_come_and_go(page, shop, shop_file):
    page.goto(shop + CHEAP)
    threshold = page.get_by_label("Threshold")
    threshold.fill("14")
    threshold.press("Enter")
    assert first_column(page) == albums(lambda artist, year, price: price < 14)
    expect(page.locator("#table-words")).to_contain_text("below 14")
    expect(threshold).to_be_focused()

    add_condition(page, "year", "is at least", "1980")
    assert first_column(page) == albums(lambda artist, year, price: price < 14 and year >= 1980)
    assert {title for title, _ in select(shop_file, copied(page, "SQL"))} == first_column(page)

    page.reload()
    page.get_by_role("button", name="Drop “Their price is below 14”").click()
    assert first_column(page) == albums(lambda artist, year, price: year >= 1980)
    press(page, "Undo all changes")
    assert first_column(page) == albums(lambda artist, year, price: price < 10)


def test_other_values_are_picked_from_the_data(page, shop):
    page.goto(shop + BRAZIL)
    page.get_by_label("Another value").click()
    page.get_by_role("option", name="Norway").click()
    assert first_column(page) == customers("Brazil", "Norway")
    press(page, "Remove Brazil")
    assert first_column(page) == customers("Norway")
    page.locator("#condition-list").get_by_label("Test").select_option("is not")
    assert first_column(page) == customers("Brazil", "Canada", "Germany", "Japan")


def test_columns_come_and_go_and_a_rejected_row_stays_out(page, shop):
    page.goto(shop + CHEAP)
    press(page, "Does not belong: Sketches of Spain, 8")
    kept = first_column(page)
    assert "Sketches of Spain" not in kept
    for name in ("artist", "number of tracks"):
        add_column(page, name)
    press(page, "Drop the column price")
    expected = {(title, ALBUMS[title][0], str(len(ALBUMS[title][3]))) for title in kept}
    assert set(shown_table(page)) == expected


def test_an_alternative_can_be_taken(page, shop):
    page.goto(f"{shop}#row=Caio Rocha|Manaus&row=Fernanda Ramos|Brasília")
    other = page.locator("#alternative-list button").first
    words = other.locator("span").first.inner_text()
    other.click()
    expect(page.locator("#table-words")).to_contain_text(words.partition(". ")[0])


def test_picked_entities_give_a_table_of_names(page, sample):
    page.goto(f"{sample}#row=jerry_yang|yahoo&row=sergey_brin|google")
    expect(cell(page, 2, "A")).to_have_value("Sergey Brin")
    assert ["David Filo", "Yahoo!"] in downloaded(page)


def test_a_long_table_scrolls_sorts_and_downloads_whole(page, shop):
    amounts = sorted(map(amount_of, range(1, SALES + 1)))
    page.goto(shop + RECEIPTS)
    expect(page.locator("#table-count")).to_have_text(f"{SALES:,} rows")
    assert table_rows(page).count() < 100
    page.locator("#table-rows").evaluate("rows => rows.scrollTop = rows.scrollHeight")
    expect(page.locator(f"[aria-rowindex='{SALES + 1}']")).to_be_visible()

    page.reload()
    for first in (amounts[0], amounts[-1]):
        page.get_by_title("Sort by amount").click()
        expect(table_rows(page).first.locator(".number")).to_have_text(str(first))
    header, *rows = downloaded(page)
    assert header == ["name", "amount"]
    assert [int(amount) for _, amount in rows] == amounts[::-1]


def test_mistakes_say_what_is_wrong_and_keep_the_table(page, shop):
    page.goto(shop + CHEAP)
    expect(table_rows(page).first).to_be_visible()
    page.get_by_label("Condition", exact=True).fill("B <")
    page.keyboard.press("Enter")
    expect(page.locator("#table-problem")).to_contain_text("B <")
    expect(table_rows(page).first).to_be_visible()
    press(page, "Undo “Where B <”")
    expect(page.locator("#table-problem")).to_be_hidden()
    page.goto(f"{shop}#row=Blue|8.5&row=Tutu|")
    expect(page.locator("#sheet-note")).to_contain_text("empty cell")
    page.goto(f'{shop}{CHEAP}&query={{"colu')
    expect(page.locator("#table-problem")).to_contain_text("copied whole")

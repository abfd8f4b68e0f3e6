"""Keyword search, the entity panel and the schema."""

import re

import pytest
from playwright.sync_api import expect

import gqbe
from tests.query_server.web.page.shop import ALBUMS, CUSTOMERS
from tests.query_server.web.page.steps import FOUNDERS, answers, cell, press, shown_table, table_rows
from tests.query_server.web.serving import serving

pytestmark = pytest.mark.slow


def trees(page):
    return page.locator("#trees > li")


def panel(page):
    return page.get_by_role("complementary")


@pytest.mark.parametrize(
    ("typed", "mended"),
    [
        ("queen album Luís Gonçalvez", "queen album Luís goncalves"),
        ('"Queen Greatest Hits" sullivan', "Queen Greatest Hits sullivan"),
    ],
)
def test_a_correction_mends_only_what_was_wrong(page, shop, typed, mended):
    page.goto(shop)
    page.get_by_role("link", name="Keywords").click()
    page.get_by_role("searchbox").fill(typed)
    page.keyboard.press("Enter")
    press(page, mended)
    expect(page.get_by_role("searchbox")).to_have_value(mended)
    expect(trees(page).first).to_contain_text("Queen")


def test_a_heading_follows_the_path(page, sample):
    page.goto(f"{sample}#words=hanks spielberg")
    tree = trees(page).first
    expect(tree.get_by_role("heading")).to_have_text(
        re.compile("Tom Hanks – .+ – Steven Spielberg|Steven Spielberg – .+ – Tom Hanks")
    )
    expect(tree.locator("svg")).to_have_accessible_name(re.compile("Tom Hanks acted in"))


def test_a_graph_without_types_offers_what_it_has_and_a_long_label_is_whole(page, sample, tmp_path):
    label = "was nominated for an award together with the director of"
    gqbe.build([("ann", label, "bob"), ("bob", "knows", "cy")], tmp_path / "index")
    with serving(tmp_path / "index") as url:
        page.goto(url)
        expect(page.locator("#schema-picture .node")).to_have_count(3)
        page.goto(f"{url}#row=ann|bob")
        expect(page.get_by_label("Add a column").locator("option")).to_have_text(
            ["Add a column…", "a formula…", "entity that it knows"]
        )
        page.goto(f"{url}#words=ann bob")
        drawn = trees(page).first.locator(".edge text")
        expect(drawn.first).to_be_visible()
        assert " ".join(drawn.all_text_contents()) == label


def test_every_entity_opens(page, sample):
    for address, place in [
        ("#row=Jerry Yang|Yahoo!", "#table-rows .link"),
        ("#row=Jerry Yang|Yahoo!", ".asked .link"),
        (FOUNDERS, "#answers .link"),
        (FOUNDERS, "#query-picture .node.column .name"),
        ("#words=hanks spielberg", "#trees .link"),
        ("#words=hanks spielberg", "#trees .node .name"),
    ]:
        page.goto(sample + address)
        name = page.locator(place).first
        name.click()
        expect(page.locator("#entity-name")).to_contain_text(name.text_content())
        expect(page.locator("#entity-name")).to_be_focused()
        page.keyboard.press("Escape")
        expect(panel(page)).to_be_hidden()


def test_the_panel_shows_an_entity_and_pages_through_its_edges(page, shop):
    page.goto(f"{shop}#open=album/1")
    for fact in ("Greatest Hits", "album", "1981", "Bicycle Race"):
        expect(panel(page)).to_contain_text(fact)
    sales = panel(page).locator(".edges", has_text="Receipt")
    count = int(sales.locator(".tag").inner_text())
    for shown in (100, count):
        sales.get_by_role("button", name="Show more").click()
        expect(sales.get_by_role("listitem")).to_have_count(shown)
    expect(sales.get_by_role("button", name="Show more")).to_be_hidden()
    press(page, "Queen")
    expect(panel(page)).to_contain_text("Innuendo")
    page.go_back()
    expect(page.locator("#entity-name")).to_have_text("Greatest Hits")


def test_the_panel_leads_on(page, sample):
    page.goto(f"{sample}#words=&open=tom_hanks")
    panel(page).get_by_label("Relate to").fill("spielb")
    page.get_by_role("option", name="Steven Spielberg").click()
    expect(trees(page).first).to_contain_text("acted in")

    trees(page).first.get_by_role("heading").get_by_role("button", name="Tom Hanks").click()
    press(page, "Search from here")
    page.keyboard.type("zemeckis\n")
    expect(trees(page).first).to_contain_text(re.compile("Tom Hanks.*Zemeckis|Zemeckis.*Tom Hanks"))

    trees(page).first.get_by_role("heading").get_by_role("button", name="Tom Hanks").click()
    press(page, "Use as an example")
    expect(cell(page, 1, "A")).to_have_value("Tom Hanks")
    expect(table_rows(page).first).to_be_visible()


def test_an_entity_starts_a_row_in_its_own_column_and_back_undoes_that(page, sample):
    page.goto(f"{sample}{FOUNDERS}&open=microsoft")
    press(page, "Use as an example")
    expect(cell(page, 2, "B")).to_have_value("Microsoft")
    page.go_back()
    expect(cell(page, 2, "B")).to_be_empty()
    press(page, "Use as an example")
    expect(cell(page, 2, "A")).to_be_focused()
    page.keyboard.type("Bill Gates\n")
    assert page.url.endswith("&like=Bill+Gates|microsoft")
    expect(answers(page).first).to_be_visible()


def test_the_schema_is_the_welcome(page, shop):
    page.goto(shop)
    picture = page.locator("#schema-picture")
    expect(picture.locator(".node")).to_have_count(7)
    picture.get_by_role("button", name="customer").click()
    customer = page.locator("#types details[open]")
    expect(customer).to_contain_text("12 entities")
    expect(customer.get_by_role("term").filter(has_text="country")).to_be_visible()
    customer.get_by_role("link", name="customer", exact=True).click()
    expect(page.locator("#table-count")).to_have_text(f"{len(CUSTOMERS)} rows")
    expect(picture).to_be_hidden()


@pytest.mark.parametrize(("link", "second"), [("year", "1981"), ("→ artist", "Queen")])
def test_an_attribute_or_a_relation_starts_its_table(page, shop, link, second):
    page.goto(f"{shop}#schema")
    page.locator("#schema-picture").get_by_role("button", name="album").click()
    page.locator("#types details[open]").get_by_role("link", name=link).click()
    expect(page.locator("#table-count")).to_have_text(f"{len(ALBUMS)} rows")
    assert ("Greatest Hits", second) in shown_table(page)


def test_groups_of_edges_differ_in_their_titles(page, shop):
    page.goto(f"{shop}#open=album/1")
    expect(panel(page).locator(".edges")).to_have_count(3)
    assert len({re.sub(r"\d", "", each) for each in panel(page).locator(".edges h3").all_inner_texts()}) == 3


def test_a_typed_name_and_enter_relate(page, sample):
    page.goto(f"{sample}#open=tom_hanks")
    panel(page).get_by_label("Relate to").fill("Steven Spielberg")
    page.keyboard.press("Enter")
    expect(trees(page).first).to_contain_text("acted in")

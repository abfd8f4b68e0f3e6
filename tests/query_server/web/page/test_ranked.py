"""The ranked view, and the sheet that it shares with the table."""

import pytest
from playwright.sync_api import expect

from tests.query_server.web.page.steps import FOUNDERS, answers, cell, press, settle

pytestmark = pytest.mark.slow


def test_a_query_by_keyboard_through_autocomplete(page, sample):
    page.goto(f"{sample}#ranking=default")
    cell(page, 1, "A").focus()
    for typed, description in (("jerry y", "Internet entrepreneur"), ("yaho", "Web portal")):
        page.keyboard.type(typed)
        expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text(description)
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Tab" if typed == "jerry y" else "Enter")
    page.keyboard.press("Enter")
    expect(answers(page).first).to_contain_text("David Filo")
    assert page.url.endswith("#like=jerry_yang|yahoo")

    page.reload()
    expect(cell(page, 1, "B")).to_have_value("Yahoo!")
    picture = page.locator("#query-picture")
    expect(picture).to_contain_text("Jerry Yang")
    page.locator(".rank").first.press("Enter")
    expect(picture).to_contain_text("David Filo")
    expect(picture.locator(".edge.unmet", has_text="was born in")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    expect(picture).to_contain_text(answers(page).nth(1).locator(".link").first.inner_text())


def test_feedback_changes_the_list_and_can_be_undone(page, sample):
    page.goto(sample + FOUNDERS)
    filo = answers(page).filter(has_text="David Filo")
    press(page, "Wrong: David Filo, Yahoo!")
    expect(filo).to_have_count(0)
    press(page, "Undo “Not like David Filo, Yahoo!”")
    expect(filo).to_have_count(1)

    switch = page.get_by_role("switch", name="A studied at Stanford University")
    stanford = page.locator("#query-picture .node", has_text="Stanford")
    switch.uncheck()
    expect(stanford).to_have_count(0)
    expect(switch).to_be_focused()
    page.go_back()
    expect(stanford).to_have_count(1)


def test_a_typed_row_outlasts_show_more_and_a_tick(page, sample):
    page.goto(sample + FOUNDERS)
    cell(page, 2, "A").fill("Sergey Brin")
    cell(page, 2, "B").fill("Google")
    cell(page, 3, "A").fill("Bill Ga")
    page.keyboard.press("Escape")
    expect(page.get_by_text("Press Enter to update them")).to_be_visible()
    press(page, "Show more")
    expect(answers(page)).to_have_count(20)
    press(page, "Right: David Filo, Yahoo!")
    expect(answers(page).filter(has_text="David Filo")).to_have_count(0)
    for row, name in enumerate(["Jerry Yang", "Sergey Brin", "Bill Ga", "David Filo"], 1):
        expect(cell(page, row, "A")).to_have_value(name)
    assert page.url.endswith("&like=Sergey+Brin|Google&like=david_filo|yahoo")


def test_removing_a_ticked_row_undoes_the_tick(page, sample):
    page.goto(sample + FOUNDERS)
    filo = answers(page).filter(has_text="David Filo")
    press(page, "Right: David Filo, Yahoo!")
    expect(filo).to_have_count(0)
    press(page, "Remove example 2")
    expect(filo).to_have_count(1)
    answers(page).nth(3).get_by_role("button", name="Wrong").click()
    expect(page.get_by_role("list", name="Feedback")).to_contain_text("Not like")
    expect(cell(page, 2, "A")).to_have_value("")


def test_picking_the_entity_in_use_keeps_the_feedback(page, sample):
    page.goto(sample + FOUNDERS)
    press(page, "Wrong: David Filo, Yahoo!")
    cell(page, 1, "A").fill("Jerry Y")
    page.get_by_role("option", name="Jerry Yang").click()
    press(page, "Find more")
    assert page.url.endswith("#like=jerry_yang|Yahoo%21&unlike=david_filo|yahoo")

    cell(page, 1, "A").fill("Bill Gates")
    cell(page, 1, "B").fill("Microsoft")
    page.keyboard.press("Enter")
    assert "unlike" not in page.url


def test_a_double_click_makes_one_example(page, sample):
    page.goto(f"{sample}{FOUNDERS}&like=Sergey Brin|Google")
    box = answers(page).nth(2).get_by_role("button", name="Right").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 10)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settle(page)
    assert page.url.count("like=") == 3


def test_rows_and_choices_can_be_told_apart(page, shop):
    page.goto(f"{shop}#like=Evening|Bicycle Race")
    expect(answers(page)).to_have_count(8)
    rows = answers(page).evaluate_all(
        "rows => rows.map(row => row.cells[1].innerText + row.cells[2].innerText)"
    )
    assert len(set(rows)) == len(rows)

    albums = ["Live After Death", "Piece of Mind", "Rock in Rio"]
    cell(page, 2, "B").fill("The Trooper")
    for album in albums:
        expect(page.get_by_role("option", name=album)).to_contain_text("The Trooper")
    page.goto(f"{shop}#like=The Trooper")
    for album in albums:
        expect(page.get_by_role("alert").get_by_role("button", name=album)).to_be_visible()


def test_a_mended_name_shows_as_a_name(page, sample):
    page.goto(f"{sample}#like=Jery Yang|Yahooo")
    page.get_by_role("alert").get_by_role("button", name="Jerry Yang").click()
    expect(page.get_by_role("alert")).to_contain_text("Yahooo")
    expect(cell(page, 1, "A")).to_have_value("Jerry Yang")
    page.get_by_role("alert").get_by_role("button", name="Yahoo!").click()
    expect(answers(page).first).to_contain_text("David Filo")


def test_a_reading_can_be_changed(page, sample):
    page.goto(f"{sample}#like=Cambridge|United Kingdom")
    expect(page.locator("#ranked-notes")).to_contain_text("was read as")
    press(page, "Read “Cambridge” as another…")
    page.get_by_role("button", name="City in Massachusetts").click()
    assert "like=cambridge_massachusetts|" in page.url
    expect(cell(page, 1, "A")).to_have_value("Cambridge")


def test_the_papers_scores_add_up_and_ties_are_explained(page, sample):
    page.goto(f"{sample}{FOUNDERS}&ranking=paper&k=40")
    expect(page.get_by_role("switch")).to_have_count(0)
    for position in (0, 4):
        answers(page).nth(position).locator(".rank").click()
        conditions, shared, total = map(float, page.locator(".explanation dt").all_inner_texts())
        weights = map(float, page.locator("#conditions .met .score").all_inner_texts())
        assert conditions == pytest.approx(sum(weights), abs=0.04)
        assert conditions + shared == pytest.approx(total)
        assert total == float(answers(page).nth(position).locator(".score").inner_text())
    expect(page.locator(".explanation")).to_contain_text("entities that an example has: ")

    scores = answers(page).locator(".score").all_inner_texts()
    answers(page).nth(scores.index(max(scores, key=scores.count))).locator(".rank").click()
    expect(page.locator(".explanation")).to_contain_text("Tied with")


@pytest.mark.parametrize(("address", "card"), [("", "#table"), ("#ranking=default", "#answers")])
def test_the_focus_moves_on_from_a_suggestion(page, sample, address, card):
    page.goto(sample + address)
    page.locator("#suggestions button").first.press("Enter")
    expect(page.locator(f"{card} h2")).to_be_focused()


def test_marks_and_explanation_are_in_reach_on_a_phone(page, sample):
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto(f"{sample}#like=Jerry Yang|Yahoo!|Stanford University")
    answer = answers(page).first
    answer.evaluate("row => row.scrollIntoView()")
    answer.locator(".rank").click()
    for part in (answer.get_by_role("button", name="Wrong"), page.locator(".explanation")):
        expect(part).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_ranked_view_is_one_click_from_the_table(page, sample):
    page.goto(sample)
    cell(page, 1, "A").fill("Jerry Yang")
    cell(page, 1, "B").fill("Yahoo!")
    page.get_by_role("link", name="Ranked").click()
    expect(answers(page).first).to_contain_text("David Filo")
    page.get_by_role("link", name="Ask").click()
    expect(page.locator("#table-rows .given")).to_contain_text("Jerry Yang")

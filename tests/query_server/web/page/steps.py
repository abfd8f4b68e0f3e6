"""What a user does on the page, and where things are on it."""

import csv

from playwright.sync_api import expect

FOUNDERS = "#like=Jerry Yang|Yahoo!"


def cell(page, row, column):
    return page.get_by_label(f"Example {row}, column {column}")


def answers(page):
    return page.locator("#answers .answer")


def table_rows(page):
    return page.locator("#table-rows tbody tr:not(.spacer)")


def ask(page, question):
    page.get_by_role("combobox", name="Question").fill(question)
    page.keyboard.press("Enter")
    settle(page)


def add_condition(page, field, test, value):
    form = page.locator("#additions form").first
    form.get_by_label("Add a condition").select_option(label=field)
    form.get_by_label("Test").select_option(test)
    form.get_by_label("Value").fill(value)
    form.get_by_label("Value").press("Enter")


def add_column(page, field):
    page.get_by_label("Add a column").select_option(label=field)
    press(page, "Add")
    settle(page)


def state_condition(page, text):
    page.get_by_label("Condition", exact=True).fill(text)
    page.keyboard.press("Enter")
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    cell(page, 1, "A").press("ControlOrMeta+V")
    settle(page)


def settle(page):
    """Wait until the page shows the answer to what it was last asked."""
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def shown_table(page):
    settle(page)
    cells = "rows => rows.map(row => [...row.cells].slice(0, -1).map(cell => cell.textContent))"
    return [tuple(row) for row in table_rows(page).evaluate_all(cells)]


def in_any_order(rows):
    """A question fixes the order of neither rows nor columns."""
    return sorted(sorted(map(str, row)) for row in rows)


def copied(page, language):
    press(page, language)
    press(page, "Copy")
    expect(page.get_by_role("region", name="The query as code").get_by_text("Copied.")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def downloaded(page):
    with page.expect_download() as download:
        press(page, "Download CSV")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))

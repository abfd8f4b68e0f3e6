"""Takes screenshots of the page.

python -m tests.query_server.web.screenshots          retakes docs/images/explorer.png
python -m tests.query_server.web.screenshots FOLDER   takes every view: wide and narrow, light and dark
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import gqbe
from tests.query_server.web.page.shop import write_shop
from tests.query_server.web.page.steps import FOUNDERS, cell, settle
from tests.query_server.web.serving import chromium, serving

README_IMAGE = Path(__file__).parents[3] / "docs" / "images" / "explorer.png"
CHEAP_ALBUMS = (
    "#row=Kind of Blue|Miles Davis|7.5&row=Pastel Blues|Nina Simone|9&row=Blue|Joni Mitchell|8.5"
    "&unlike=Baltimore|Nina Simone|10.5"
)
SIZES = {"wide": {"width": 1360, "height": 752}, "narrow": {"width": 380, "height": 800}}


def select_answer(page):
    page.locator(".rank").nth(1).click()


def autocomplete(page):
    cell(page, 1, "A").fill("ste")
    page.get_by_role("listbox").wait_for()
    page.keyboard.press("ArrowDown")


# The graph, the address and what to do there.
VIEWS = {
    "welcome": ("sample", "", None),
    "autocomplete": ("sample", "", autocomplete),
    "question": ("shop", "#ask=average price of albums by artist", None),
    "table": ("shop", CHEAP_ALBUMS, None),
    "ranked": ("sample", FOUNDERS, select_answer),
    "paper": ("sample", f"{FOUNDERS}&ranking=paper", select_answer),
    "error": ("sample", "#like=Cambridge", None),
    "keywords": ("sample", "#words=hanks spielberg war&k=4", None),
    "entity": ("sample", f"{FOUNDERS}&open=yahoo", None),
    "schema": ("shop", "#schema", None),
}


def take(browser, urls, view, path, size="wide", scheme="light"):
    graph, address, act = VIEWS[view]
    with browser.new_page(viewport=SIZES[size], color_scheme=scheme) as page:
        page.goto(urls[graph] + address, wait_until="networkidle", timeout=120_000)
        settle(page)
        if act:
            act(page)
        page.screenshot(path=path, full_page=size == "narrow", animations="disabled")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        gqbe.build(write_shop(Path(scratch, "shop.sqlite")), Path(scratch, "index"))
        with serving() as sample, serving(Path(scratch, "index")) as shop, chromium() as browser:
            urls = {"sample": sample, "shop": shop}
            if len(sys.argv) == 1:
                take(browser, urls, "question", README_IMAGE)
            for folder, view, size, scheme in product(sys.argv[1:], VIEWS, SIZES, ["light", "dark"]):
                take(browser, urls, view, Path(folder, f"{view}-{size}-{scheme}.png"), size, scheme)

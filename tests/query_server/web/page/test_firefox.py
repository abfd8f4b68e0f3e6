"""The main flow in Firefox. Playwright drives only a build of its own, so this uses WebDriver."""

import shutil
from pathlib import Path

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService, Keys, Proxy
from selenium.webdriver.support.wait import WebDriverWait

from tests.query_server.web.page.shop import select
from tests.query_server.web.page.steps import in_any_order
from tests.query_server.web.page.test_asking import COUNTS

pytestmark = pytest.mark.slow

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
DRIVER = shutil.which("geckodriver") or shutil.which(
    "geckodriver", path=Path(__file__).parents[4] / ".tools/bin"
)


@pytest.fixture
def firefox():
    if not (FIREFOX and DRIVER):
        pytest.skip("firefox-esr or geckodriver is missing")
    options = FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("--headless")
    options.proxy = Proxy({"proxyType": "DIRECT"})
    with Firefox(options, FirefoxService(DRIVER)) as browser:
        yield browser


def test_from_a_question_to_its_sql_and_on(firefox, shop, shop_file):
    def find(selector, holding=""):
        def first(_):
            found = firefox.find_elements("css selector", selector)
            return next(
                (each for each in found if holding in (each.get_property("value") or each.text)), None
            )

        return WebDriverWait(firefox, 60, 0.05, [StaleElementReferenceException]).until(first)

    firefox.get(shop)
    find("#questions button")
    find("#question-box input").send_keys("number of customers by country", Keys.ENTER)
    find("#chart", "Brazil")
    exported = find("textarea", "GROUP BY").get_property("value")
    assert in_any_order(select(shop_file, exported)) == in_any_order(COUNTS)
    find("#additions button", "Keep the top").click()
    firefox.switch_to.active_element.send_keys("1", Keys.ENTER)
    find("#table-count", "1 row")
    sql = find("textarea", "LIMIT 1")
    sql.clear()
    sql.send_keys("SELECT count(*) FROM customer", Keys.CONTROL, Keys.ENTER)
    assert find(".one-number output").text == "12"
    firefox.back()
    find("#table-count", "1 row")

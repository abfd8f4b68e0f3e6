"""The page with TLS, a token, a reverse proxy, and servers that are slow, full or gone."""

import threading
import time

import pytest
from playwright.sync_api import expect

from gqbe_common.rpc.security import ServerSecurity
from tests.query_server.web.page.proxy import Proxy
from tests.query_server.web.page.steps import FOUNDERS, answers, press
from tests.query_server.web.serving import in_background, serving
from tests.servers.certificates import Certificates

pytestmark = pytest.mark.slow


@pytest.fixture
def proxy(sample):
    proxy = Proxy(sample)
    with in_background(proxy.listening()) as proxy.url:
        yield proxy


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    certificates = Certificates(tmp_path_factory.mktemp("certificates"))
    return {"certificate": certificates.cert, "key": certificates.key}


def problem(page):
    return page.locator(".problem:visible")


def test_over_tls_the_page_asks_for_the_token(page, sample, tls):
    with serving(security=ServerSecurity(tokens=["right"], **tls)) as url:
        assert url.startswith("https:")
        page.goto(url + FOUNDERS)
        for token in ("wrong", "right"):
            page.get_by_label("This server needs its token").fill(token)
            page.keyboard.press("Enter")
            if token == "wrong":
                expect(page.get_by_text("The server refused that token.")).to_be_visible()
        expect(answers(page).first).to_contain_text("David Filo")
        assert "right" not in page.url
        press(page, "Python")
        expect(page.locator("pre:visible")).to_contain_text('tls=True, token=os.environ["GQBE_TOKEN"]')


def test_the_page_works_under_a_path_of_a_proxy_that_ends_tls(page, sample, tls):
    failures = []
    page.on(
        "response",
        lambda response: response.ok or failures.append(response.url),
    )
    with in_background(Proxy(sample, ServerSecurity(**tls)).listening()) as url:
        assert url.startswith("https:")
        page.goto(url)
        expect(page.locator("#schema-picture svg")).to_be_visible()
        page.locator("#suggestions button").first.click()
        page.locator("#table-rows .link").first.click()
        expect(page.locator("#entity .edges").first).to_be_visible()
    assert page.url.startswith(url)
    assert failures == []


def test_a_frozen_server_gives_a_wait_and_then_a_timeout(page, proxy):
    page.clock.install()
    page.goto(f"{proxy.url}#words=hanks spielberg")
    expect(page.locator("#trees")).to_contain_text("Tom Hanks")
    proxy.fault = "freeze"
    page.get_by_role("searchbox").fill("kubrick horror")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Searching…")).to_be_visible()
    page.clock.fast_forward("03:00")
    expect(problem(page)).to_contain_text("took too long")
    expect(page.locator("#trees")).to_be_hidden()
    expect(page.get_by_text("Searching…")).to_be_hidden()
    proxy.fault = None
    press(page, "Try again")
    expect(page.locator("#trees")).to_contain_text("Kubrick")


@pytest.mark.parametrize("fault", ["hang up", 502])
def test_the_notice_of_an_outage_goes_when_the_server_returns(page, proxy, fault):
    proxy.fault = fault
    page.goto(proxy.url + FOUNDERS)
    notices = page.get_by_text("The server does not answer")
    expect(notices).to_have_count(2)
    proxy.fault = None
    expect(notices).to_have_count(0)
    expect(answers(page)).to_have_count(10)
    expect(page.locator("#graph-size")).to_contain_text("entities")


def test_the_answers_stay_when_show_more_fails(page, proxy):
    page.goto(proxy.url + FOUNDERS)
    expect(answers(page)).to_have_count(10)
    for proxy.fault, message in [(429, "overloaded"), (504, "took too long")]:
        press(page, "Show more")
        expect(problem(page)).to_contain_text(message)
        expect(problem(page)).to_be_in_viewport()
        expect(answers(page)).to_have_count(10)
    proxy.fault = None
    press(page, "Show more")
    expect(answers(page)).to_have_count(20)


def test_a_full_queue_is_a_429_that_can_be_tried_again(page, sample):
    free = threading.Event()
    with serving(before=lambda call: free.wait(), workers=(1, 0)) as url:
        with page.expect_request("**/v1/info"):
            page.goto(f"{url}#words=")
        page.get_by_role("searchbox").fill("hanks spielberg")
        with page.expect_response("**/v1/search") as refusal:
            page.keyboard.press("Enter")
        assert refusal.value.status == 429
        expect(problem(page)).to_contain_text("overloaded")
        free.set()
        page.wait_for_load_state("networkidle")
        press(page, "Try again")
        expect(page.locator("#trees")).to_contain_text("Tom Hanks")


def test_a_passed_deadline_is_a_504(page, sample):
    with serving(before=lambda call: setattr(call, "deadline", time.monotonic())) as url:
        with page.expect_response("**/v1/query") as refusal:
            page.goto(url + FOUNDERS)
        assert refusal.value.status == 504
        expect(problem(page)).to_contain_text(refusal.value.json()["message"])
        expect(problem(page).get_by_role("button", name="Try again")).to_be_visible()


def test_the_page_starts_afresh_when_the_server_has_another_index(page, proxy, shop):
    page.goto(f"{proxy.url}#row=Alien|1979")
    expect(page.locator("#table")).to_contain_text("Alien")
    page.get_by_role("link", name="Schema").click()
    expect(page.locator("#types")).to_contain_text("Film")
    proxy.upstream = shop
    page.go_back()
    expect(problem(page)).to_contain_text("Alien")
    expect(page.locator("#table")).to_be_hidden()
    page.get_by_role("link", name="Schema").click()
    expect(page.locator("#types")).to_contain_text("album")

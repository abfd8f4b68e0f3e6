"""A real HTTP server on a free loopback port, and a real browser."""

import asyncio
import os
import shutil
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread

from playwright.sync_api import sync_playwright

from gqbe_app.local import open_shards
from gqbe_common.rpc.security import ServerSecurity
from gqbe_common.rpc.workers import Threads
from query_server.api.dispatch import Dispatcher, perform
from query_server.api.memory import Memory
from query_server.api.web.app import PageSettings, serve_http
from query_server.cluster.reader import Budget

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


def serving(
    index=None, security=None, address="127.0.0.1:0", before=lambda call: None, workers=(2, 16), sites=()
):
    """Gives the page's URL. The index is the sample graph's unless one is given.

    A worker calls `before` ahead of each request. `workers` is their number and the size of their queue.
    """
    shards = open_shards(index)

    def work(job, call):
        before(call)
        return perform(lambda: shards, job, call)

    budget = Budget(seconds=120)  # The first request may have kernels to compile.
    dispatcher = Dispatcher(Threads(work, *workers), Memory(budget))
    settings = PageSettings(budget_seconds=budget.seconds)
    return in_background(serve_http(dispatcher, address, security or ServerSecurity(), 0, settings, sites))


@contextmanager
def in_background(server):
    """Enters an asynchronous context on a loop of its own."""
    entered, leave = Future(), Future()

    async def serve():
        try:
            async with server as value:
                entered.set_result(value)
                await asyncio.wrap_future(leave)
        except Exception as error:
            entered.set_exception(error)

    thread = Thread(target=asyncio.run, args=[serve()], daemon=True)
    thread.start()
    try:
        yield entered.result()
    finally:
        leave.set_result(None)
        thread.join()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        yield browser
        browser.close()

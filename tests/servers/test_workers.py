"""The processes that a server answers in."""

import asyncio
import os
import signal
import sys
from functools import partial

import psutil
import pytest

import gqbe
from gqbe_common.probes.protocol import Call
from gqbe_common.rpc.processes import Processes
from tests.servers.processes import GQBE, cluster, is_serving, serve, wait_until, workers_of

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="Workers fork on Linux.")]


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    """`Processes` sets this for its fork server, and other tests must not inherit it."""
    monkeypatch.setenv("PYTHONSAFEPATH", "1")


def act(name, job, call):
    while job == "endless":
        call.check()
    if job == "fatal":
        os.kill(os.getpid(), signal.SIGKILL)
    return name


async def ignore(readiness):
    pass


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_cancelling_frees_a_worker_from_running_and_waiting_jobs():
    workers = Processes(partial(act, "done"), 1, 2, [__name__])
    async with workers.running(ignore):
        running, waiting = (asyncio.create_task(workers.run("endless", Call())) for _ in range(2))
        await asyncio.sleep(0.1)
        waiting.cancel()
        running.cancel()
        assert (await workers.run("next", Call()), workers.pending) == ("done", 0)


async def test_a_death_fails_one_job_and_no_other():
    workers = Processes(partial(act, "first"), 2, 2, [__name__])
    async with workers.running(ignore):
        endless, fatal, waiting = (
            asyncio.create_task(workers.run(job, Call())) for job in ("endless", "fatal", "waiting")
        )
        with pytest.raises(gqbe.UnavailableError, match="died"):
            await fatal
        assert await waiting == "first"
        workers.renew(partial(act, "second"))
        assert await workers.run("next", Call()) == "second"
        assert not endless.done()
        endless.cancel()


def test_workers_outlast_a_signal_to_their_group_but_not_their_server():
    with serve(None, "--workers", 3) as server, gqbe.connect(server.address) as graph:
        assert len(workers_of(server)) == 3
        family = psutil.Process(server.process.pid).children(recursive=True)
        for process in family:
            process.terminate()
        with pytest.raises(gqbe.errors.UnknownNameError) as refusal:
            graph.query([("Jery Yang", "Yahoo!")])
        assert refusal.value.candidates[0].name == "Jerry Yang"
        assert not server.events("worker died")
        server.kill()
        wait_until(lambda: all(map(has_ended, family)))


def test_long_requests_and_replies_pass_through_a_workers_pipe():
    rows = [(f"{number:>400}", "?") for number in range(900)]
    with serve(None, "--workers", 2) as server, gqbe.connect(server.address, retry_seconds=0) as graph:
        for _ in range(2):
            assert [row.cells[0].text for row in graph.fill([("France", "Paris")], rows).rows] == [
                text for text, _ in rows
            ]
        assert not server.events("worker died")


def test_the_server_ends_quietly_at_a_signal_to_its_whole_group():
    with serve(None, "--workers", 2, command=("setsid", *GQBE)) as server:
        server.wait_for("listening")
        os.killpg(server.process.pid, signal.SIGHUP)
        server.wait_for("reloaded")
        os.killpg(server.process.pid, signal.SIGINT)
        assert server.process.wait(30) == 0
        assert all(line.startswith("{") for line in server.log.splitlines()), server.log


def test_dead_workers_are_replaced_unasked_even_if_their_fork_server_died():
    with serve(None, "--workers", 2) as server, gqbe.connect(server.address, retry_seconds=0) as graph:
        for with_fork_server in (False, True):
            dead = workers_of(server)
            for process in [dead[0].parent()] * with_fork_server + dead:
                process.kill()
            wait_until(lambda dead=dead: len(set(workers_of(server)) - set(dead)) == 2)
            assert graph.lookup("yahoo")[0].name == "Yahoo!"
            wait_until(lambda: is_serving(server.address))
        assert server.stop() == 0
        assert "Traceback" not in server.log


def test_a_query_server_answers_in_processes_and_replaces_them(index):
    with cluster(index, "--workers", 2) as (server, _), gqbe.connect(server.address) as graph:
        assert graph.lookup("yahoo")[0].name == "Yahoo!"
        dead = wait_until(lambda: len(workers := workers_of(server)) == 2 and workers)
        for process in dead:
            process.kill()
        wait_until(lambda: len(set(workers_of(server)) - set(dead)) == 2)
        assert graph.lookup("yahoo")[0].name == "Yahoo!"

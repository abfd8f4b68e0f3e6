"""Builds on a Dask cluster of worker processes."""

import os
import signal
import socket
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import gqbe
from benchmarks.datasets import SOURCES
from benchmarks.generate import LEAST_EDGES, generate
from gqbe.errors import BuildError
from index_server.build.pipeline import build_snapshot
from index_server.build.tasks import cluster as on_dask
from index_server.sources.options import ReadOptions
from index_server.store.snapshot.recipe import read_recipe
from tests.index_server.build.small_tasks import small_partitions, small_pieces
from tests.index_server.sources.staged import write
from tests.servers.processes import GQBE
from tests.servers.tools import output_of

pytestmark = pytest.mark.slow

EDGES = "".join(f"e{number}\tknows\te{number % 7}\n" for number in range(200))


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": "127.0.0.1:0",
        "host": "127.0.0.1",
    }
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def address(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The workers stay where they are.
    client.wait_for_workers(2)
    return client.scheduler.address


def contents(index):
    return {path.relative_to(index): path.read_bytes() for path in Path(index).glob("*/*.arrays")}


def test_a_worker_that_is_killed_costs_only_its_task(client, address, tmp_path):
    generate(tmp_path, LEAST_EDGES)
    gqbe.build(SOURCES, "local", shards=3)
    pids, killed = client.run(os.getpid), []

    def kill_a_busy_worker(title, share):
        busy = [worker for worker, tasks in client.processing().items() if tasks]
        if title == "Indexing blocks" and share > 0 and busy and not killed:
            killed.append(pids[busy[0]])
            os.kill(killed[0], signal.SIGKILL)

    with small_pieces(100_000), small_partitions(4_000_000):
        build_snapshot([SOURCES], tmp_path / "remote", ReadOptions(), 3, None, address, kill_a_busy_worker)
    assert killed
    assert len(contents("local")) == 4
    assert contents("remote") == contents("local")
    assert read_recipe(Path("remote")) == read_recipe(Path("local"))


def test_every_kind_of_source_builds_as_it_does_locally(address, tmp_path):
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript(
            "CREATE TABLE item (id INTEGER PRIMARY KEY, name); INSERT INTO item VALUES (1, 'Pen')"
        )
    gqbe.build([("a", "p", "b")], "old")
    write(tmp_path, "graph.ttl", "<#me> <urn:p> [] .")
    write(tmp_path, "tables/books.csv", "id,title,author_id,year\n1,Emma,1,1815\n2,Kim,2,1901\n")
    write(tmp_path, "tables/authors.csv", "id,name,born,died\n1,Austen,1775,1817\n2,Kipling,1865,1936\n")
    for sources in (
        lambda: ["shop.db", "old", "graph.ttl", "tables"],
        lambda: ["graph.ttl", iter([("c", "q", "d")])],
    ):
        local, remote = (gqbe.build(sources(), "index", cluster=each) for each in (None, address))
        assert (remote.snapshot_id, remote.warnings) == (local.snapshot_id, local.warnings)


def test_the_command_takes_an_address(address, tmp_path):
    local = gqbe.build(write(tmp_path, "edges.tsv", EDGES), "local")
    assert local.snapshot_id in output_of(
        *GQBE, "build", "edges.tsv", "--out=index", "--cluster", address, "--json"
    )


def test_a_bad_line_is_reported_as_it_is_locally_and_the_old_index_stays(address, tmp_path):
    gqbe.build([("a", "p", "b")], "index")
    before = contents("index")
    write(tmp_path, "edges.tsv", EDGES + "broken\n" + EDGES + "also broken\n")
    with small_pieces(1000), pytest.raises(BuildError, match=r"^edges\.tsv, line 201: expected 3"):
        gqbe.build("edges.tsv", "index", cluster=address)
    assert contents("index") == before


def test_an_interrupted_build_publishes_nothing_and_frees_the_cluster(client, address, tmp_path):
    def interrupt(title, share):
        if title == "Writing names" and any(client.processing().values()):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_snapshot(
            [write(tmp_path, "e.tsv", EDGES)], tmp_path / "out", ReadOptions(), 16, None, address, interrupt
        )
    while any(client.processing().values()):
        time.sleep(0.1)
    assert not (tmp_path / "out").exists()


def test_a_password_is_never_sent_to_dask(address, monkeypatch):
    monkeypatch.setattr(Client, "submit", lambda *job, **options: pytest.fail("A task was sent."))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"postgresql://ann:hunter2@127.0.0.1:{unused.getsockname()[1]}/shop"
        with pytest.raises(BuildError, match="Cannot read the database postgresql://ann@"):
            gqbe.build(url, "index", cluster=address)


def test_workers_of_another_version_are_refused(address, monkeypatch):
    monkeypatch.setattr(on_dask, "version", lambda package: "0.0.1")
    with pytest.raises(BuildError, match=r"A worker runs gqbe .* this command gqbe 0\.0\.1"):
        gqbe.build([("a", "p", "b")], "index", cluster=address)


@pytest.mark.skipif(sys.platform != "linux", reason="Each process has a /proc/self of its own.")
def test_workers_that_do_not_share_a_folder_are_refused(address, tmp_path):
    write(tmp_path, "edges.tsv", EDGES)
    (tmp_path / "work").mkdir()
    with pytest.raises(BuildError, match=r"A worker does not see /proc/self/cwd/edges\.tsv"):
        gqbe.build("/proc/self/cwd/edges.tsv", "index", cluster=address)
    with (
        pytest.raises(BuildError, match="share the folder that holds --out"),
        on_dask.dask_cluster(address, Path("/proc/self/cwd/work"), [], None),
    ):
        pass


def test_a_cluster_with_no_workers_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(on_dask, "WAIT_FOR_WORKERS_SECONDS", 0)
    with (
        LocalCluster(n_workers=0, dashboard_address="127.0.0.1:0", host="127.0.0.1") as empty,
        pytest.raises(BuildError, match="no workers"),
    ):
        gqbe.build([("a", "p", "b")], tmp_path / "index", cluster=empty.scheduler_address)


def test_a_scheduler_that_goes_away_is_named(tmp_path):
    options = {"n_workers": 1, "processes": False, "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as doomed:

        def stop(title, share):
            if title == "Sorting ids":
                doomed.close()

        address = doomed.scheduler_address
        with pytest.raises(BuildError, match="went away"):
            build_snapshot([[("a", "p", "b")]], tmp_path / "index", ReadOptions(), 1, None, address, stop)
    assert not list(tmp_path.iterdir())


def test_a_scheduler_that_cannot_be_reached_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(on_dask, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{unused.getsockname()[1]}", "what://127.0.0.1", ""):
            with pytest.raises(BuildError, match="Cannot reach a Dask scheduler"):
                gqbe.build([("a", "p", "b")], tmp_path / "index", cluster=address)
    assert not list(tmp_path.iterdir())


def test_without_dask_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(BuildError, match=r"gqbe\[cluster\]"):
        gqbe.build([("a", "p", "b")], tmp_path / "index", cluster="127.0.0.1:8786")

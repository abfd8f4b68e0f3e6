import json
import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

import gqbe
from tests.databases.servers import PASSWORD
from tests.index_server.sources.staged import write

PEOPLE = "id,name,pay\n1,Ann,7001\n2,Bo,7002\n"
PETS = "id,name,keeper\n1,Rex,1\n2,Tom,2\n"


@pytest.fixture
def built(command, tmp_path, monkeypatch):
    """An index inside the folder of its sources, built from there and then asked from elsewhere."""
    monkeypatch.chdir(write(tmp_path, "data/people.csv", PEOPLE).parent)
    write(tmp_path, "data/pets.csv", PETS)
    options = "--tables --exclude people.pay --key pets.keeper=people.id --shards 2"
    assert command("build", ".", "--out", "index", *options.split()).status == 0
    monkeypatch.chdir(tmp_path)
    return "data/index"


def notes(command, index):
    return command("lookup", "a", "--index", index).err


def test_an_index_is_built_again_as_it_was_built(command, built, tmp_path):
    with gqbe.open(built) as graph:
        before = graph.info()
    assert json.loads(command("refresh", "--index", built, "--json").out)["snapshot_id"] == before.snapshot_id
    write(tmp_path, "data/people.csv", f"{PEOPLE}3,Cy,7003\n")
    assert "5 entities, 2 edges" in command("refresh", "--index", built).out
    with gqbe.open(built) as graph:
        assert "7003" not in repr(graph.show("Cy"))
        assert graph.info().shards == 2
        assert datetime.fromisoformat(before.built_at) < datetime.fromisoformat(graph.info().built_at)


def test_info_says_when_it_was_built(command, built):
    moment = datetime.fromisoformat(json.loads(command("info", "--index", built, "--json").out)["built_at"])
    assert moment <= datetime.now(UTC)
    assert f"{moment.astimezone():%Y-%m-%d %H:%M:%S}" in command("info", "--index", built).out


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("pets.csv", lambda file: file.write_text(f"{PETS}3,Kit,1\n")),
        ("pets.csv", lambda file: os.utime(file, (2**32, 2**32))),
        ("more/toys.csv", lambda file: write(Path(), file, "id,name,price\n1,Ball,2\n")),
    ],
)
def test_the_command_names_a_source_file_that_is_newer(command, built, tmp_path, name, change):
    write(tmp_path, "data/notes.md", "No data.")
    write(tmp_path, "data/~$pets.csv", "Open.")
    assert not notes(command, built)
    change(tmp_path / "data" / name)
    assert f"{name} is newer than the index. To update the index, run: gqbe refresh --index {built}" in notes(
        command, built
    )
    gqbe.refresh(built)
    assert not notes(command, built)


def test_a_file_that_is_gone_is_named_unless_its_whole_source_is(command, built, tmp_path):
    Path("data/pets.csv").unlink()
    assert "pets.csv is gone" in notes(command, built)
    Path("data").rename("moved")
    assert not notes(command, "moved/index")
    assert "no file or folder" in command("refresh", "--index", "moved/index").err
    assert "Rex" in command("lookup", "Rex", "--index", "moved/index").out


def test_side_files_and_a_databases_log_are_watched(command, tmp_path):
    names = write(tmp_path, "called.tsv", "t/1\tOne\n")
    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1)")
        gqbe.build(f"sqlite:///{tmp_path}/a.db", tmp_path / "index", names=names)
        assert not notes(command, tmp_path / "index")
        db.execute("INSERT INTO t VALUES (2)")
        names.write_text("t/2\tTwo of them\n")
        assert "a.db is newer than the index, and 1 more file changed" in notes(command, tmp_path / "index")
        gqbe.refresh(tmp_path / "index")
    assert "t/2" in command("lookup", "Two", "--index", tmp_path / "index").out


def test_an_index_that_is_given_other_shards_keeps_its_sources(built, tmp_path):
    gqbe.build(built, built, shards=3)
    write(tmp_path, "data/people.csv", f"{PEOPLE}3,Cy,7003\n")
    report = gqbe.refresh(built)
    assert (report.entities, report.shards) == (5, 3)


def test_what_cannot_be_read_again_is_not_refreshed(command, tmp_path):
    gqbe.build([write(tmp_path, "a.tsv", "a\tp\tb\n"), [("c", "p", "d")]], tmp_path / "index")
    outcome = command("refresh", "--index", tmp_path / "index")
    assert (outcome.status, "Use gqbe build" in outcome.err) == (1, True)


@pytest.mark.slow
@pytest.mark.parametrize("server", ["postgresql", "mysql"])
def test_a_server_is_remembered_without_its_password(server, request, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    database = request.getfixturevalue(server).create("CREATE TABLE t (a INT); INSERT INTO t VALUES (1)")
    gqbe.build(f"{database.source}?password={PASSWORD}&connect_timeout=9", tmp_path / "index")
    assert not any(PASSWORD.encode() in file.read_bytes() for file in tmp_path.rglob("*.*"))
    database.run("INSERT INTO t VALUES (2)")
    with pytest.raises(gqbe.BuildError, match="Give the password in"):
        gqbe.refresh(tmp_path / "index")
    monkeypatch.setenv("PGPASSWORD" if server == "postgresql" else "MYSQL_PWD", PASSWORD)
    assert gqbe.refresh(tmp_path / "index").entities == 2

import shutil
import sqlite3
from pathlib import Path

import pytest

import gqbe
from index_server.store.snapshot.manifest import VERSION, read_manifest
from index_server.store.snapshot.open import open_snapshot

RELEASED = Path(__file__).parents[1] / "build" / "released"


def content(index):
    """Every entity with its texts and edges, the labels and the prefixes."""
    with gqbe.open(index) as graph:
        ids = ["fr", "it", "co", "at", "paris", "rome", "bogota", "vienna", "Country"]
        shown = [graph.show(f"http://example.org/{each}") for each in ids]
        return shown, graph.info().entities, graph.info().edges, open_snapshot(index)[0].info.prefixes


def test_format_1_becomes_todays_with_the_same_content(tmp_path):
    gqbe.build(RELEASED / "version-1", tmp_path / "new")
    assert read_manifest(tmp_path / "new").version == VERSION
    assert content(tmp_path / "new") == content(RELEASED / "version-1")
    with gqbe.open(tmp_path / "new") as graph:
        # Format 1 has no node for a value that only one entity has.
        rows = graph.table([("France", "euro"), ("Colombia", "peso")]).rows
    assert sorted(row.cells[1].text for row in rows) == ["euro", "euro", "euro", "peso"]


def test_an_index_migrates_in_its_own_folder(tmp_path):
    index = shutil.copytree(RELEASED / "version-1", tmp_path / "index")
    gqbe.build(index, index, shards=3)
    assert (read_manifest(index).version, read_manifest(index).shard_count) == (VERSION, 3)
    assert content(index) == content(RELEASED / "version-1")


@pytest.mark.parametrize("damage", ["shard-1", "shared"])
def test_a_missing_folder_is_named_and_nothing_is_lost(tmp_path, damage):
    index = shutil.copytree(RELEASED / "version-1", tmp_path / "index")
    shutil.rmtree(index / damage)
    before = sorted(index.rglob("*"))
    with pytest.raises(gqbe.BuildError, match=f"{damage}.* is missing"):
        gqbe.build(index, index)
    assert sorted(index.rglob("*")) == before


def database(folder):
    with sqlite3.connect(folder / "shop.sqlite") as db:
        db.executescript(f"""
            CREATE TABLE person (id INTEGER PRIMARY KEY, first_name, last_name, born DATE, description TEXT);
            CREATE TABLE club (code TEXT PRIMARY KEY, name TEXT, fee REAL);
            CREATE TABLE member (person REFERENCES person, club REFERENCES club, since INTEGER);
            INSERT INTO person VALUES (1, 'Ada', 'Byrön', '1815-12-10', '{"very " * 80}'),
                (2, 'Al', 'Bo', NULL, NULL);
            INSERT INTO club VALUES ('CH', 'Chess', 7.5), ('RO', 'Rowing', 12), ('XX', NULL, 0);
            INSERT INTO member VALUES (1, 'CH', 1830), (1, 'RO', 1831), (2, 'CH', 1999);
        """)
    db.close()
    return folder / "shop.sqlite"


@pytest.mark.parametrize(
    "source", [database, lambda _: RELEASED / "graph.ttl", lambda _: [("a_b", "likesMuch", "c")]]
)
def test_todays_format_comes_back_to_the_byte(tmp_path, source):
    """A snapshot's id is a checksum of all its content, the types of values and the origins included."""
    first = gqbe.build(source(tmp_path), tmp_path / "one")
    gqbe.build(tmp_path / "one", tmp_path / "five", shards=5)
    assert gqbe.build(tmp_path / "five", tmp_path / "again").snapshot_id == first.snapshot_id


def test_an_index_joins_other_sources(tmp_path):
    (tmp_path / "more.tsv").write_text("http://example.org/fr\tborders\thttp://example.org/it\n")
    report = gqbe.build([RELEASED / "version-1", tmp_path / "more.tsv"], tmp_path / "new")
    assert (report.entities, report.edges) == (9, 9)

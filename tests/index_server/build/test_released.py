"""A snapshot of every released format still opens, whole. Never rebuild these: add one for a new format."""

import shutil
from pathlib import Path

import pytest

import gqbe
from gqbe_common import kept_index
from index_server.store.snapshot.manifest import VERSION, read_manifest
from index_server.store.snapshot.open import open_shard, open_snapshot

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_released_snapshot_answers(version):
    index = RELEASED / f"version-{version}"
    for shard in open_snapshot(index):
        shard.load()
    with gqbe.open(index) as graph:
        assert (graph.info().entities, graph.info().edges) == (9, 8)
        for ranking in ("default", "paper"):
            answers = graph.query([("France", "Paris"), ("Italy", "eternal city")], ranking=ranking).answers
            assert {answer.entities[1].name for answer in answers} == {"Vienna", "Bogotá"}
        assert graph.query(["France", "Italy"]).answers[0].entities[0].name == "Austria"
        assert {each.name for each in graph.search("peso bogota").answers[0].entities} == {
            "Colombia",
            "Bogotá",
        }
        assert graph.lookup("vien")[0].id == "http://example.org/vienna"
        assert graph.show("France").entity.description == "republic in Europe"
        assert (
            graph.fill([("France", "euro"), ("Italy", "euro")], [("Colombia", "?")]).rows[0].cells[1].text
            == "peso"
        )
        with pytest.raises(gqbe.UnknownWordError, match="republic"):
            graph.search("repulic")
        assert graph.table([("France", "Paris"), ("Italy", "Rome"), ("Colombia", "Bogotá")]).count == 4
        currencies = graph.table([("France", "euro"), ("Colombia", "peso")], where="B LIKE '%e%'")
        assert currencies.count == 4


def test_released_columns_answer():
    """They were built from `shop.sql`, as if three rows made a table large."""
    with gqbe.open(RELEASED / "version-3-columns") as graph:
        sql = "SELECT name, sum(amount) FROM sale JOIN customer ON customer_id = customer.id GROUP BY name"
        assert [[cell.text for cell in row.cells] for row in graph.run(sql=sql).rows] == [
            ["Ada", "6.5"],
            ["Bo", "4"],
        ]
        assert graph.search("door").answers[0].entities[0].id == "sale/3"


@pytest.mark.parametrize("version", range(1, VERSION))
def test_an_earlier_format_opens_without_a_change_to_its_folder(version, tmp_path, monkeypatch):
    """The cache folder cannot be made either, as in a read-only container."""
    index = shutil.copytree(RELEASED / f"version-{version}", tmp_path / "index")
    (tmp_path / "file").touch()
    monkeypatch.setattr(kept_index, "user_cache_path", lambda _: tmp_path / "file" / "cache")
    before = {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.rglob("*"))}
    with gqbe.open(index) as graph, gqbe.open(RELEASED / f"version-{VERSION}") as today:
        assert graph.info().snapshot_id == read_manifest(index).snapshot_id
        assert graph.show("Colombia") == today.show("Colombia")
    assert {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.rglob("*"))} == before


def test_a_lone_shard_opens_unless_it_must_be_converted(tmp_path, monkeypatch):
    monkeypatch.setattr(kept_index, "user_cache_path", lambda _: tmp_path / "cache")
    for version in "12":
        shutil.copytree(
            RELEASED / f"version-{version}", tmp_path / version, ignore=shutil.ignore_patterns("shard-0")
        )
    assert open_shard(tmp_path / "2", 1).info.entity_count == 9
    with pytest.raises(gqbe.SnapshotError, match=r"shard-0.* is missing.*gqbe build OLD --out NEW"):
        open_shard(tmp_path / "1", 1)

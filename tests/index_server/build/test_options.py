"""`gqbe.build`, `gqbe build` and `gqbe verify`, as users call them."""

import json

import pytest

import gqbe
from gqbe.errors import BuildError
from gqbe_app.cli.app import run
from index_server.build import limits
from index_server.build.tasks.memory import plan_memory

EDGES = [("a", "p", "b"), ("b", "p", "c")]


@pytest.fixture
def edge_file(tmp_path):
    (tmp_path / "edges.tsv").write_text("c\tq\td\nc\tq\td\nd\tq\te\n")
    return tmp_path / "edges.tsv"


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        run(list(map(str, arguments)))
    return stop.value.code, *capsys.readouterr()


def test_a_list_is_triples_or_sources(tmp_path, edge_file):
    sources = [EDGES, list(map(list, EDGES)), edge_file, [str(edge_file)] * 3, [EDGES, edge_file]]
    assert [gqbe.build(each, tmp_path / "index").edges for each in sources] == [2, 2, 2, 2, 4]


@pytest.mark.parametrize(
    ("text", "size"), [("800MB", 8e8), ("4 gb", 4e9), ("1.5GiB", 1.5 * 2**30), ("2G", 2e9), (10**9, 1e9)]
)
def test_sizes_are_read_as_people_write_them(text, size):
    assert plan_memory(text).limit == size


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"shards": 0}, "from 1 to 256"),
        ({"shards": 10**6}, "from 1 to 256"),
        ({"shards": "2"}, "from 1 to 256"),
        ({"memory_limit": "plenty"}, "not a size"),
        ({"memory_limit": -1}, "not a size"),
        ({"memory_limit": 4}, "not a size"),
    ],
)
def test_a_bad_option_is_refused(tmp_path, options, complaint):
    with pytest.raises(BuildError, match=complaint):
        gqbe.build(EDGES, tmp_path / "index", **options)
    assert not list(tmp_path.iterdir())


def test_a_shard_past_its_offsets_asks_for_more_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NEIGHBOURS", 3)
    with pytest.raises(BuildError, match="Use more shards"):
        gqbe.build(EDGES, tmp_path / "index")
    assert gqbe.build(EDGES, tmp_path / "index", shards=2).edges == 2


def test_progress_goes_to_standard_error(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    gqbe.build(EDGES, tmp_path / "index", progress=True)
    output, errors = capsys.readouterr()
    assert (output, "Saving" in errors) == ("", True)


def test_the_commands_report_what_was_built_and_what_is_damaged(tmp_path, edge_file, capsys):
    index = tmp_path / "index"
    code, output, _ = command(capsys, "build", edge_file, "--out", index, "--shards", 2, "--json")
    report = json.loads(output)
    assert [code, *(report[key] for key in ("entities", "edges", "labels", "skipped"))] == [0, 3, 2, 1, 0]
    assert f"intact: snapshot {report['snapshot_id']}" in command(capsys, "verify", "--index", index)[1]

    (path,) = index.glob("shard-1/*")
    path.write_bytes(path.read_bytes()[::-1])
    assert command(capsys, "verify", index, "--shard", 0)[0] == 0
    code, output, errors = command(capsys, "verify", index)
    assert (code, output, "fails its checksum" in errors) == (1, "", True)

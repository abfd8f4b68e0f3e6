"""Whatever happens to a build, its folder holds the old index or the new one."""

import itertools
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import gqbe
from gqbe.errors import BuildError
from index_server.build.failures import explained_failures
from index_server.build.tasks.memory import plan_memory
from index_server.store.adjacency.layout import Tables
from index_server.store.snapshot.open import open_snapshot
from tests.index_server.build import doomed

OTHER = [("a", "p", "b")]


def verified_edge_count(index):
    shards = open_snapshot(index)
    for shard in shards:
        shard.load()
    return shards[0].info.edge_count


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.fixture(scope="module")
def killed_build():
    """Runs a build up to its nth change to a folder, and tells whether there was one to kill it at."""
    command = [sys.executable, doomed.__file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as builds:

        def run(change, folder):
            print(change, folder, file=builds.stdin, flush=True)
            code = int(builds.stdout.readline())
            assert code in (0, -signal.SIGKILL)
            return code != 0

        yield run


def test_a_killed_build_leaves_the_old_index_or_the_new(index, tmp_path, killed_build):
    counts = []
    for change in itertools.count():
        copy = shutil.copytree(index, tmp_path / str(change) / "index")
        was_killed = killed_build(change, copy)
        counts.append(verified_edge_count(copy))
        if not was_killed:
            break
    assert counts == sorted(counts, reverse=True)
    assert counts.count(3) > 10
    assert counts.count(1) > 2

    last_failure = tmp_path / str(counts.count(3) - 1)
    gqbe.build(doomed.EDGES, last_failure / "index")
    assert listing(last_failure) == listing(copy.parent), "the next build clears up"


def test_a_killed_first_build_leaves_no_index(tmp_path, killed_build):
    for change in (3, 10, 15):
        assert killed_build(change, tmp_path / "index")
        assert not (tmp_path / "index").exists()


@pytest.mark.parametrize("room", [0, 1_000, 30_000, 100_000])
def test_a_full_disk_fails_cleanly(index, room):
    before, limits = listing(index.parent), resource.getrlimit(resource.RLIMIT_FSIZE)
    edges = [(f"e{number}", "p", f"e{number + 1}") for number in range(2000)]
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(BuildError, match="no space left"):
            gqbe.build(edges, index)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert listing(index.parent) == before
    assert verified_edge_count(index) == 3


def test_a_source_that_fails_leaves_nothing_behind(index):
    def interrupted():
        yield from OTHER
        raise KeyboardInterrupt

    before = listing(index.parent)
    with pytest.raises(KeyboardInterrupt):
        gqbe.build(interrupted(), index)
    assert listing(index.parent) == before


@pytest.mark.parametrize("cause", [None, KeyboardInterrupt()])
def test_ctrl_c_inside_duckdb_or_a_kernel_is_still_ctrl_c(tmp_path, cause):
    wrapped = (
        SystemError("returned a result with an exception set") if cause else RuntimeError("Query interrupted")
    )
    with pytest.raises(KeyboardInterrupt), explained_failures(tmp_path, plan_memory(None)):
        raise wrapped from cause


def test_an_open_index_outlives_its_replacement(index):
    old = open_snapshot(index)
    gqbe.build(OTHER, index)
    assert not (index / "shard-1").exists()
    assert sum(len(shard.arrays(Tables).neighbours) for shard in old) == 2 * old[0].info.edge_count == 6
    assert verified_edge_count(index) == 1


def test_builds_and_readers_may_overlap(index):
    with ThreadPoolExecutor(3) as pool:
        builds = [pool.submit(gqbe.build, OTHER, index, shards=shards) for shards in (1, 2, 3, 4)]
        while not all(build.done() for build in builds):
            assert verified_edge_count(index) in (1, 3)
    shards = open_snapshot(index)
    assert shards[0].info.snapshot_id in {build.result().snapshot_id for build in builds}
    assert len(listing(index.parent)) == 4 + 2 * len(shards)


def test_files_kept_in_an_index_survive_its_replacement(index, tmp_path):
    notes = [index / "notes.txt", index / "shard-1" / "notes.txt"]
    for path in notes:
        path.write_text("mine")
    (tmp_path / "link").symlink_to(index)
    gqbe.build(OTHER, tmp_path / "link")
    assert [path.read_text() for path in notes] == ["mine", "mine"]
    assert (tmp_path / "link").is_symlink()
    assert verified_edge_count(index) == 1


@pytest.mark.parametrize("file", ["out", "out/thesis.tex", "out/manifest.json", "out/shared/photo.jpg"])
def test_what_is_no_index_is_never_overwritten(tmp_path, file):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text("{}")
    before = listing(tmp_path)
    with pytest.raises(BuildError, match="is not a gqbe index"):
        gqbe.build(OTHER, tmp_path / "out")
    assert (listing(tmp_path), (tmp_path / file).read_text()) == (before, "{}")


def test_an_empty_folder_or_a_new_path_becomes_an_index(tmp_path):
    (tmp_path / "empty").mkdir()
    for out in (tmp_path / "empty", tmp_path / "it's" / "new"):
        gqbe.build(OTHER, out)
        assert verified_edge_count(out) == 1

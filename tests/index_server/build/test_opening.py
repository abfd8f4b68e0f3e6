"""A snapshot is served whole and right, or not at all."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import gqbe
from gqbe.errors import SnapshotError
from index_server.store.adjacency.layout import Tables
from index_server.store.snapshot.manifest import MANIFEST, VERSION, read_manifest
from index_server.store.snapshot.open import open_shard, open_snapshot
from tests.index_server.sources.staged import write


def verify(index):
    for shard in open_snapshot(index):
        shard.load()


def flip(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 1
    path.write_bytes(content)


def test_arrays_are_plain_aligned_and_read_only(index):
    shard = open_shard(index, 1)
    assert shard.arrays(Tables) is shard.arrays(Tables)
    assert {(type(array), array.flags.aligned, array.flags.writeable) for array in shard.arrays(Tables)} == {
        (np.ndarray, True, False)
    }


def test_any_changed_byte_is_found(index, tmp_path):
    gqbe.build(write(tmp_path, "edges.tsv", "Paris\tin\tFrance\n"), index, shards=2)  # With a recipe.
    files = [path for path in index.rglob("*") if path.is_file()]
    assert len(files) == 4
    for path in files:
        for position in [*range(0, path.stat().st_size, 37), -1]:
            flip(path, position)
            with pytest.raises(SnapshotError):
                verify(index)
            flip(path, position)
    verify(index)


def test_a_damaged_array_is_refused_at_every_use(index):
    manifest = read_manifest(index)
    flip(index / manifest.file_of("shard-0"), manifest.parts["shard-0"]["Tables.neighbours"].start)
    shard = open_shard(index, 0)
    for _ in range(2):
        with pytest.raises(SnapshotError, match=r"damaged: the array Tables\.neighbours in shard-0"):
            shard.arrays(Tables)


@pytest.mark.parametrize("pattern", [MANIFEST, "shared/*", "shard-1/*"])
@pytest.mark.parametrize("kept", [0, 100])
def test_a_truncated_file_is_refused_on_opening_and_mended_by_a_build(index, pattern, kept):
    (path,) = index.glob(pattern)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(SnapshotError, match="is damaged"):
        open_snapshot(index)
    gqbe.build([("a", "p", "b")], index)
    verify(index)


def test_a_newer_format_asks_for_an_upgrade(index):
    (index / MANIFEST).write_text(json.dumps({"format": "gqbe snapshot", "version": VERSION + 1}))
    with pytest.raises(SnapshotError, match="Upgrade gqbe"):
        open_snapshot(index)


def test_what_is_no_index_says_how_to_make_one(tmp_path):
    (tmp_path / "edges.tsv").touch()
    (tmp_path / MANIFEST).write_text('{"name": "a web app"}')
    for path in (tmp_path / "absent", tmp_path / "edges.tsv", tmp_path):
        with pytest.raises(SnapshotError, match="gqbe build"):
            open_snapshot(path)


def test_a_host_needs_only_its_own_shard(index):
    shutil.rmtree(index / "shard-0")
    open_shard(index, 1).load()
    with pytest.raises(SnapshotError, match=r"shard-0/\w+\.arrays is missing"):
        open_snapshot(index)
    with pytest.raises(SnapshotError, match="no shard 2: its shards are 0 to 1"):
        open_shard(index, 2)


def test_opening_loads_nothing_that_only_a_build_needs(index):
    script = (
        "import gqbe, sys; gqbe.open(sys.argv[1]).close(); print({'duckdb', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, index], text=True) == "set()\n"

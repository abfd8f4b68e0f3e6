"""Serving and building on a Python that lacks some modules, as Windows' does."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gqbe
import gqbe_app
from gqbe_app.sample import sample_index
from gqbe_app.serving import warm_up
from gqbe_common.kernels.cache import cache_folder
from tests.servers.processes import GQBE, environment, index_server, query_server, serve
from tests.servers.tools import output_of

pytestmark = pytest.mark.slow

# The libraries may have what they need, since each has its own way on Windows.
REFUSING = """
import builtins
def refusing(name, globals=None, *rest, imported=builtins.__import__, **named):
    importer = (globals or {{}}).get("__name__", "")
    if name.startswith({modules}) and importer.startswith(("gqbe", "index_server", "query_server")):
        raise ImportError(f"No module named {{name}}")
    return imported(name, globals, *rest, **named)
builtins.__import__ = refusing
"""
UNIX_ONLY = ("fcntl", "resource")


def without(modules, folder):
    """Variables for a process and its children, with no sample index in the cache."""
    (folder / "sitecustomize.py").write_text(REFUSING.format(modules=modules))
    return {"PYTHONPATH": str(folder), "XDG_CACHE_HOME": str(folder), "NUMBA_CACHE_DIR": str(cache_folder())}


def test_a_prebuilt_index_is_served_without_the_builds_code(index, tmp_path):
    env = without((*UNIX_ONLY, "duckdb", "index_server.build", "index_server.sources"), tmp_path)
    with serve(index, env=env) as both, index_server(index, 0, env=env) as shard:
        with gqbe.connect(both.address) as graph:
            assert graph.query([("Jerry Yang", "Yahoo!")]).answers
        with query_server([shard.address], env=env) as front:
            front.wait_for("index server found")
        assert both.events("no warm-up")


def test_servers_answer_without_the_libraries_that_the_image_leaves_out(tmp_path):
    dockerfile = (Path(gqbe_app.__file__).parents[1] / "deploy" / "Dockerfile").read_text()
    removed = re.search(r"pip uninstall --yes (.*)", dockerfile)[1].replace("-", "_").split()
    assert {"duckdb", "pyarrow"} <= set(removed)
    hidden = [*removed, "psycopg", "pymysql", "pandas", "distributed"]
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({hidden}))")
    sample_index()  # The image keeps it in its cache, and servers warm up on it.
    env = {"PYTHONPATH": str(tmp_path)}
    with (
        index_server(sample_index(), 0, env=env) as shard,
        query_server([shard.address], "--http", "127.0.0.1:0", env=env) as front,
    ):
        front.wait_for("snapshot live")
        with gqbe.connect(front.address) as graph:
            rows = [("Alien", "1979"), ("Jaws", "1975")]
            for language in ("sql", "sparql", "cypher"):
                assert graph.export(graph.table(rows), language)
        assert not [server for server in (shard, front) if server.events("warm-up failed")]
        assert not front.events("no warm-up")
    build = subprocess.run(
        [*GQBE, "build", "-", "--out", tmp_path], env=environment(**env), capture_output=True
    )
    assert b"only serves" in build.stderr


def test_a_build_needs_no_module_that_only_unix_has(tmp_path):
    (tmp_path / "edges.tsv").write_text("a\tp\tb\n")
    env = environment(**without(UNIX_ONLY, tmp_path))
    output_of(*GQBE, "build", tmp_path / "edges.tsv", "--out", tmp_path / "index", env=env)
    with gqbe.open(tmp_path / "index") as graph:
        assert graph.info().edges == 1


def test_a_build_reads_its_own_memory(tmp_path):
    (tmp_path / "edges.tsv").write_text("a\tp\tb\n")
    build = ("build", tmp_path / "edges.tsv", "--out", tmp_path / "index", "--memory-limit=20MB", "--json")
    assert "above its limit" in output_of(*GQBE, *build, env=environment())


def test_a_warm_up_does_not_wait_for_another_installations(tmp_path):
    shutil.copytree(Path(gqbe_app.__file__).parent, tmp_path / "gqbe_app")
    patient = (
        "from gqbe_app.serving import warm_up as w; w._TURN_SECONDS = -1; w.warm_up(); print(w.__file__)"
    )
    with warm_up._turn_to_compile():
        assert str(tmp_path) in output_of(sys.executable, "-c", patient, cwd=tmp_path)

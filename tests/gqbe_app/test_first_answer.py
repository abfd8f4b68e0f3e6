"""A command interprets its kernels where that is quicker than starting numba, with the same results."""

import subprocess
import sys

import pytest

import gqbe
from gqbe.errors import Error
from gqbe_app.local import open_shards
from gqbe_app.sample import SOURCES, TABLES, TEXTS, sample_index
from gqbe_app.serving.warm_up import REQUESTS
from gqbe_common.kernels.compiling import Kernel
from gqbe_common.kernels.interpreting import interpret
from gqbe_common.probes.protocol import Call
from query_server.cluster.reader import Budget
from query_server.engine import answer
from tests.servers.processes import GQBE, environment

FIRST_COMMANDS = [
    ["table", "Titanic | 1997", "Parasite | 2019", "Casablanca | 1942", "The Godfather | 1972"],
    ["table", "Steven Spielberg | 8", "Alfred Hitchcock | 5", "Wes Craven | 2"],
    ["query", "Jerry Yang | Yahoo!"],
    ["search", "who", "founded", "Yahoo"],
]


def outcome(request):
    try:
        result = answer(request, open_shards(None), Call(), Budget(seconds=600))
    except Error as error:
        return repr(error)
    # The cost of a request depends on what earlier ones have cached.
    stats = getattr(result, "stats", None)
    return repr(result).replace(repr(stats), "") if stats else repr(result)


@pytest.mark.parametrize("asked", REQUESTS, ids=lambda each: type(each).__name__)
def test_every_kind_of_request_gets_the_same_result_when_interpreted(asked, monkeypatch):
    compiled, refused = outcome(asked), set()

    def interpreted(kernel, *arguments):
        if (result := interpret(kernel, arguments)[0]) is NotImplemented:
            refused.add(kernel.__name__)
            return kernel.compiled(*arguments)
        return result

    monkeypatch.setattr(Kernel, "__call__", interpreted)
    assert outcome(asked) == compiled
    assert not refused, "These would have to be compiled for a first answer."


def test_the_interpreted_build_of_the_sample_is_the_compiled_one(tmp_path):
    gqbe.build(
        [SOURCES[part] for part in TABLES], tmp_path / "index", **{part: SOURCES[part] for part in TEXTS}
    )

    def arrays(index):
        return {file.relative_to(index): file.read_bytes() for file in index.rglob("*.arrays")}

    assert arrays(sample_index()) == arrays(tmp_path / "index") != {}


@pytest.mark.slow
def test_the_first_commands_compile_nothing(tmp_path):
    fresh = environment(XDG_CACHE_HOME=str(tmp_path), NUMBA_CACHE_DIR=str(tmp_path / "kernels"))
    for arguments in FIRST_COMMANDS:
        run = subprocess.run([*GQBE, *arguments], env=fresh, capture_output=True, check=True)
        assert b"Compiling" not in run.stderr
    assert not (tmp_path / "kernels").exists()


@pytest.mark.slow
def test_a_long_loop_is_compiled_once_with_a_notice(tmp_path):
    script = """
import numpy as np, gqbe_app.cli.app
from gqbe_common.kernels.hash_table import number_keys
gqbe_app.cli.app.run = lambda _: print(len(number_keys(np.arange(10**6) % 7)[0]))
gqbe_app.cli.main()
"""
    fresh = environment(NUMBA_CACHE_DIR=str(tmp_path))
    runs = [subprocess.run([sys.executable, "-c", script], env=fresh, capture_output=True) for _ in range(2)]
    assert [(run.stdout, b"Compiling" in run.stderr) for run in runs] == [(b"7\n", True), (b"7\n", False)]

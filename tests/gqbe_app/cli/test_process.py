"""What only a real process shows."""

import signal
import socket
import subprocess
import sys

import pytest

from tests.servers.processes import GQBE, environment

pytestmark = pytest.mark.slow

ENGINE = {"numpy", "numba", "query_server", "duckdb"}


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*GQBE, *map(str, arguments)], env=environment(**options), **pipes)


def packages_loaded_by(*arguments):
    _, imports = start(*arguments, PYTHONPROFILEIMPORTTIME="1").communicate()
    return {line.split("|")[-1].strip().split(".")[0] for line in imports.decode().splitlines()}


@pytest.fixture
def silent_server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def address_of(listener):
    return f"127.0.0.1:{listener.getsockname()[1]}"


def test_help_and_remote_commands_leave_the_engine_alone(silent_server):
    assert packages_loaded_by("--help") & {"typer", "grpc", *ENGINE} == {"typer"}
    remote = packages_loaded_by("query", "a", "--server", address_of(silent_server), "--timeout", 0.01)
    assert remote & {"grpc", *ENGINE} == {"grpc"}


def test_a_local_query_loads_only_what_it_needs(index):
    loaded = packages_loaded_by("query", "France | Paris", "--index", index, "--json")
    assert loaded & {"numba", "grpc", "duckdb", "pyarrow", "pandas", "asyncio", "rich"} == set()


def test_a_closed_pipe_is_quiet(index):
    with start("show", "Band", "--all", "--csv", "--index", index) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_interrupt_is_quiet(silent_server):
    with start("info", "--server", address_of(silent_server)) as process, silent_server.accept()[0]:
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=20) == (b"", b"")
    assert process.returncode == 130


def test_an_ascii_terminal_is_no_obstacle(index):
    out, _ = start("lookup", "tokyo", "--index", index, PYTHONIOENCODING="ascii").communicate()
    assert rb"T\u014dky\u014d" in out

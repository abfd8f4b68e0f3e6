import itertools
import signal

import pytest
from hypothesis import HealthCheck, settings

import gqbe

pytest_plugins = ["tests.databases.fixtures"]

# Seeded, and without deadlines: the first example of a test may have kernels to compile.
settings.register_profile(
    "gqbe", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("gqbe")

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def open_graph(tmp_path_factory):
    """Build a graph from triples or files, and open it."""
    folder, numbers, opened = tmp_path_factory.mktemp("graphs"), itertools.count(), []

    def build_and_open(source, **options):
        index = folder / str(next(numbers))
        gqbe.build(source, index, **options)
        opened.append(gqbe.open(index))
        build_and_open.folders[id(opened[-1])] = index
        return opened[-1]

    build_and_open.folders = {}
    yield build_and_open
    for graph in opened:
        graph.close()

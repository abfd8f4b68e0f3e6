import subprocess
import sys

import pytest
from structlog.testing import capture_logs

from gqbe_app.local import open_shards
from gqbe_app.serving import warm_up
from tests.servers.processes import environment

ASK_AFTER_WARMING_UP = """
import gqbe
from gqbe_app.serving.warm_up import warm_up
from gqbe_common.kernels.registry import registry

def kernels():
    found = [each.compiled for each in registry.kernels if each.compiled]
    return {(each.__name__, str(types)) for each in found for types in each.signatures}

warm_up()
warm = kernels()
graph = gqbe.open()
graph.schema()
for rows, where in [
    (["Titanic | 194", "Interstellar | 169"], []),
    (["Tom Hanks | 9", "Leonardo DiCaprio | 5"], ["B > 2"]),
    (["Christopher Nolan | 141", "Ridley Scott | 126"], []),
    (["Christopher Nolan | 169", "James Cameron | 194"], []),
    (["Steve Jobs | 1955-02-24 | Apple"], ["B < '1960-01-01'", "C LIKE 'A%'"]),
    (["Stanford University | California"], ["A NOT IN ('Yale University')"]),
]:
    table = graph.table(rows, where=where)
    graph.run(graph.table(rows, where=where, counter_examples=table.question), page_size=2)
print(len(warm) > 50, sorted(kernels() - warm))
"""


@pytest.mark.slow
def test_no_table_needs_a_kernel_that_the_warm_up_missed():
    command = [sys.executable, "-c", ASK_AFTER_WARMING_UP]
    child = subprocess.run(command, env=environment(), capture_output=True, text=True, check=False)
    assert child.stdout == "True []\n", child.stderr


def test_no_request_of_the_warm_up_fails():
    with capture_logs() as logged:
        warm_up.rehearse(open_shards(None))
    assert logged == []

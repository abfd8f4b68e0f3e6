"""Compiling on several cores, with a few small kernels in place of the warm-up's."""

import subprocess
import sys
from textwrap import dedent

import pytest

from gqbe_common.machine import usable_cores
from tests.servers.processes import environment

PROGRAM = """
    import sys
    from gqbe_app.serving.compilers import compile_on_all_cores, help_to_compile
    from loops import double, halve

    def rehearse(start):
        assert double(4) == 8
        assert halve(4) == 2

    if sys.argv[1:]:
        help_to_compile(rehearse, *sys.argv[1:])
    compile_on_all_cores(rehearse, ["program"])
    print(*(sum(each.compiled.stats.cache_hits.values()) for each in (double, halve)))
"""
LOOPS = """
    from gqbe_common.kernels.compiling import kernel

    @kernel
    def double(number):
        return 2 * number

    @kernel
    def halve(number):
        return number // 2
"""


@pytest.mark.slow
@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_a_process_loads_what_its_helpers_compiled(tmp_path):
    for name, source in (("program", PROGRAM), ("loops", LOOPS)):
        (tmp_path / f"{name}.py").write_text(dedent(source))
    (tmp_path / "cache").mkdir()
    variables = environment(PYTHONPATH=str(tmp_path), NUMBA_CACHE_DIR=str(tmp_path / "cache"))
    assert subprocess.check_output([sys.executable, "-m", "program"], env=variables, timeout=120) == b"1 1\n"
    assert sorted(each.name for each in (tmp_path / "cache").iterdir()) == ["loops.double", "loops.halve"]

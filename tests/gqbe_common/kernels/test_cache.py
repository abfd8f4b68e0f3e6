"""The cache of compiled kernels, as one process after another meets it."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import grimp
import pytest

import gqbe_common
from gqbe_common.kernels.sources import PACKAGES, imported_files
from tests.servers.processes import environment

KERNEL = """
from gqbe_common.graph import scramble
from gqbe_common.kernels.compiling import kernel

@kernel
def place(node):
    return scramble(node)
"""
RUN = "print(place(7), 'loaded' if place.compiled.stats.cache_hits else 'compiled')"
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"


class Installation:
    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        package = Path(gqbe_common.__file__).parent
        shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("__pycache__"))
        (folder / "placing.py").write_text(KERNEL)

    def run(self, first="pass"):
        command = [sys.executable, "-B", "-c", f"from placing import place; {first}; {RUN}"]
        variables = environment(NUMBA_CACHE_DIR=str(self.cache))
        return subprocess.check_output(command, cwd=self.folder, env=variables, text=True).split()

    def edit(self, file, old, new):
        source = self.folder / "gqbe_common" / file
        assert old in source.read_text()
        source.write_text(source.read_text().replace(old, new))


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path)


@pytest.mark.slow
def test_a_kernel_is_compiled_again_when_a_file_that_it_uses_changes(installation):
    before, _ = installation.run()
    installation.edit("rpc/logs.py", "import re", "import re  # Nothing to do with the kernel.")
    assert installation.run() == [before, "loaded"]
    installation.edit("graph.py", "0x7FEB352D", "0x7FEB352F")
    after, _ = installation.run()
    assert after != before


@pytest.mark.slow
def test_a_process_that_outlives_an_upgrade_does_not_save_its_code_as_the_new(installation):
    upgrade = "f = 'gqbe_common/graph.py'; s = open(f).read(); open(f, 'w').write(s.replace('352D', '352F'))"
    assert installation.run(upgrade)[0] != installation.run()[0]


@pytest.mark.slow
def test_a_full_or_damaged_cache_costs_a_compilation(installation):
    right, _ = installation.run(FULL_DISK)
    assert installation.run() == [right, "compiled"]
    for pattern, damage in (("*.nbi", lambda _: b""), ("*.nbc", lambda code: code.replace(b"ELF", b"FLE"))):
        (file,) = installation.cache.rglob(pattern)
        file.write_bytes(damage(file.read_bytes())[:-1])
        assert installation.run() == [right, "compiled"]
    assert installation.run() == [right, "loaded"]


def test_every_import_of_every_module_is_followed():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    folders = {package: Path(find_spec(package).origin).parent for package in PACKAGES}

    def file_of(module):
        package, *inner = module.split(".")
        path = folders[package].joinpath(*inner)
        return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")

    for module in graph.modules:
        assert set(map(file_of, graph.find_upstream_modules(module))) <= imported_files(file_of(module))

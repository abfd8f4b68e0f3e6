"""The sample graph: well-known facts on companies, universities, cities and films, written by a model."""

import atexit
import hashlib
import secrets
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from gqbe.errors import BuildError
from gqbe_common.kernels.sources import checksum_of_sources

TEXTS = ("names", "aliases", "descriptions")
TABLES = ("edges", "people", "organisations", "films", "places", "topics")
SOURCES = {part: Path(__file__).with_name(f"{part}.tsv") for part in (*TABLES, *TEXTS)}


@cache
def sample_index() -> Path:
    """The sample's index, built on first use and kept in the user's cache folder.

    Its name covers the data and the code that builds it, so an upgrade never meets a stale one. A child
    process builds it, so that a server never loads that code.
    """
    code = checksum_of_sources(Path(__file__).parents[1] / "build.py") or secrets.token_hex()
    digest = hashlib.sha256(b"\0".join([code.encode(), *(each.read_bytes() for each in SOURCES.values())]))
    index = user_cache_path("gqbe") / f"sample-{digest.hexdigest()[:16]}"
    try:
        if not index.is_dir():
            index.parent.mkdir(parents=True, exist_ok=True)
            _build_once(index)
    except OSError:  # Nothing can be kept, as in a read-only container.
        folder = tempfile.mkdtemp(prefix="gqbe-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        index = Path(folder, index.name)
        _build_once(index)
    return index


def _build_in_child_process(index: Path) -> None:
    child = subprocess.run([sys.executable, "-P", "-m", __name__, index], capture_output=True, check=False)
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise BuildError(f"Cannot build the sample graph: {cause}")


def _build_once(index: Path) -> None:
    """Of several first users, one wins the rename. The others must not replace what it is reading."""
    with tempfile.TemporaryDirectory(dir=index.parent) as folder:
        built = Path(folder, "index")
        _build_in_child_process(built)
        try:
            built.rename(index)
        except OSError:
            if not index.is_dir():
                raise

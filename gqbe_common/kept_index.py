"""Indexes that are built on first use, and kept in the user's cache folder."""

import atexit
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from gqbe.errors import BuildError


def kept_index(name: str, command: Sequence[str]) -> Path:
    """`python -m` with the command and a folder builds it, so that a server never loads the build's code."""
    index = user_cache_path("gqbe") / name
    try:
        if not index.is_dir():
            index.parent.mkdir(parents=True, exist_ok=True)
            _build_once(index, command)
    except OSError:  # Nothing can be kept, as in a read-only container.
        folder = tempfile.mkdtemp(prefix="gqbe-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        index = Path(folder, name)
        _build_once(index, command)
    return index


def _build_once(index: Path, command: Sequence[str]) -> None:
    """Of several first users, one wins the rename. The others must not replace what it is reading."""
    with tempfile.TemporaryDirectory(dir=index.parent) as folder:
        built = Path(folder, "index")
        child = subprocess.run(
            [sys.executable, "-P", "-m", *command, built], capture_output=True, check=False
        )
        if child.returncode:
            raise BuildError(child.stderr.decode(errors="replace").strip().rpartition("\n")[2])
        try:
            built.rename(index)
        except OSError:
            if not index.is_dir():
                raise

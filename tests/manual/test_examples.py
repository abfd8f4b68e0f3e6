"""The README and the docs, followed as a reader would in a clone."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.manual import reader

ROOT = Path(__file__).parents[2]
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if reader.examples_of(page)
]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_pages_examples_print_what_it_shows(page, tmp_path):
    folder, log = tmp_path / "clone", tmp_path / "log"
    shutil.copytree(ROOT / "examples", folder / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, reader.__file__, page],
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        assert process.wait(600) == 0, log.read_text()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("shown", "is_right"),
    [
        ("b 2\nc 3\n", True),
        ("a ...\n...\nc 3\n", True),
        ("b 3\n", False),
        ("a 1\nc 3\n", False),
        ("2\n", False),
    ],
)
def test_shown_output_is_whole_lines_of_the_real_one(shown, is_right):
    assert reader.shows(shown, "a 1\nb 2\nc 3\n") == is_right

"""The README and the docs, run as a reader would: `sh` and `python` blocks in order, in an empty folder."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNNABLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# Runs a page's blocks in one process, so that a Python block sees the names of those before it.
RUNNER = """
import ast, subprocess, sys
names = {"__name__": "__main__"}
for language, code in ast.literal_eval(sys.argv[1]):
    if language == "python":
        exec(code, names)
    else:
        subprocess.run(["bash", "-euc", code], check=True)
"""


def blocks_of(page):
    return RUNNABLE.findall(page.read_text())


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path):
    folder, log = tmp_path / "reader", tmp_path / "log"
    folder.mkdir()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with log.open("w") as output:
        reader = subprocess.Popen(
            [sys.executable, "-c", RUNNER, repr(blocks_of(page))],
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        assert reader.wait(600) == 0, log.read_text()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(reader.pid, signal.SIGKILL)


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("clients/*/README.md")], ids=lambda page: page.stem)
def test_a_pages_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []

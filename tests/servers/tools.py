"""The programs that `.ci/install-tools` installs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def tool(name):
    found = shutil.which(name, path=f"{ROOT / '.tools' / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return found or pytest.skip(f"needs {name}; .ci/install-tools installs it")


def output_of(*command, **options):
    run = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout

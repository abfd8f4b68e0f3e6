"""Regenerate the code for every proto in this folder: `python protos/generate.py`."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

PROTOS = Path(__file__).resolve().parent
CLIENTS = PROTOS.parent / "clients"


def protoc(*arguments: str) -> None:
    # The plugins are installed beside this Python, whose environment need not be active.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    command = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=.", *arguments]
    subprocess.run(command, cwd=PROTOS, env=os.environ | {"PATH": path}, check=True)


def generate_python() -> None:
    out = CLIENTS / "python"
    sources = sorted(proto.relative_to(PROTOS).as_posix() for proto in PROTOS.glob("gqbe/v1/*.proto"))
    protoc(
        f"--python_out={out}",
        f"--grpc_python_out={out}",
        f"--mypy_out=quiet:{out}",
        f"--mypy_grpc_out=quiet:{out}",
        *sources,
    )


if __name__ == "__main__":
    generate_python()

"""The `gqbe` command."""

import gc
import math
import os
import sys

from gqbe_common.kernels.choosing import InterpretFirst
from gqbe_common.kernels.registry import registry

_SMALL_GRAPH_BYTES = 150_000
"""A table's work grows with the graph, so on one with more text than this it needs machine code."""


def main() -> None:
    command = sys.argv[1] if sys.argv[1:] else ""
    # Importing numba makes many objects and no garbage, and the last collection only delays the exit.
    # Nor are the cells of a long table garbage, and looking through them would take as long as making them.
    gc.set_threshold(20_000_000 if command in ("ask", "table", "run") else 200_000)
    # No matrix is large enough for threads, and starting them takes a tenth of a command's time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Numba loads these wherever they are installed, which is slow, and no kernel uses them.
    for module in ("scipy.linalg.cython_blas", "cffi"):
        sys.modules.setdefault(module, None)  # type: ignore[arg-type]
    if not command.endswith(("serve", "server")):
        registry.stand_in = InterpretFirst(_SMALL_GRAPH_BYTES if command in ("ask", "table") else math.inf)
        registry.before_compiling = _announce_compiling
    try:
        from gqbe_app.cli.app import run

        run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


def _announce_compiling() -> None:
    print("Compiling the loops that this needs, which happens once...", file=sys.stderr, flush=True)

"""The `gqbe` command."""

import gc
import sys

from gqbe_common.kernels.choosing import InterpretFirst
from gqbe_common.kernels.registry import registry


def main() -> None:
    # Importing numba makes many objects and no garbage, and the last collection only delays the exit.
    # Nor are the cells of a long table garbage, and looking through them would take as long as making them.
    gc.set_threshold(20_000_000 if sys.argv[1:2] in (["table"], ["run"]) else 200_000)
    # Numba loads these wherever they are installed, which is slow, and no kernel uses them.
    for module in ("scipy.linalg.cython_blas", "cffi"):
        sys.modules.setdefault(module, None)  # type: ignore[arg-type]
    if not (sys.argv[1:2] and sys.argv[1].endswith(("serve", "server"))):
        registry.stand_in, registry.before_compiling = InterpretFirst(), _announce_compiling
    try:
        from gqbe_app.cli.app import run

        run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


def _announce_compiling() -> None:
    print("Compiling the loops that this needs, which happens once...", file=sys.stderr, flush=True)

"""Compiles on all cores. numba compiles one function at a time, so that takes a process for each.

These helpers rehearse the same requests, each from another start. The first to reach a kernel compiles it
into the cache, and the others interpret it meanwhile and go on to the next. The server waits for them, and
then runs only machine code.
"""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory
from typing import Any

from gqbe_common.kernels.cache import cache_folder, is_cached
from gqbe_common.kernels.compiling import Kernel
from gqbe_common.kernels.interpreting import interpret
from gqbe_common.kernels.registry import registry
from gqbe_common.machine import usable_bytes, usable_cores

Rehearse = Callable[[float], None]
"""Calls every kernel, starting at this share of the way."""

_BYTES_A_PROCESS = 600 * 10**6
_MOST_PROCESSES = 8
"""Each compiles the shared helpers for itself, so more would gain little."""


def compile_on_all_cores(rehearse: Rehearse, helper: Sequence[str]) -> None:
    """Leave this process with the machine code of every kernel that `rehearse` calls.

    `python -m` with `helper` must pass its further arguments to `help_to_compile`. No helper is started while
    the cache has everything.
    """

    def at_first_use(kernel: Kernel, _: tuple[Any, ...]) -> Any:
        if not is_cached(kernel.py_func):
            registry.stand_in = lambda *_: NotImplemented
            with suppress(OSError):  # The cache is read-only, so helpers could pass nothing on.
                _run_helpers([sys.executable, "-P", "-m", *helper])
        return NotImplemented

    with _standing_in(at_first_use):
        rehearse(0)


def _run_helpers(command: Sequence[str]) -> None:
    """Their failures need no report: the parent meets them too, when it compiles what is missing."""
    count = min(usable_cores(), usable_bytes() // _BYTES_A_PROCESS - 1, _MOST_PROCESSES)
    with TemporaryDirectory(dir=cache_folder()) as claims, ExitStack() as stack:
        commands = ([*command, claims, str(number / count)] for number in range(count if count > 1 else 0))
        helpers = [
            stack.enter_context(Popen(each, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)) for each in commands
        ]
        for helper in helpers:
            helper.wait()


def help_to_compile(rehearse: Rehearse, claims: str, start: str) -> None:
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    with _standing_in(partial(_unless_claimed, Path(claims))):
        rehearse(float(start))
    os._exit(0)


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _unless_claimed(claims: Path, kernel: Kernel, arguments: tuple[Any, ...]) -> Any:
    """Interpret a kernel that another process is compiling."""
    with suppress(OSError):
        (claims / f"{kernel.py_func.__module__}.{kernel.py_func.__name__}").mkdir()
        return NotImplemented
    return NotImplemented if is_cached(kernel.py_func) else interpret(kernel, arguments)[0]


@contextmanager
def _standing_in(stand_in: Callable[[Kernel, tuple[Any, ...]], Any]) -> Iterator[None]:
    before, registry.stand_in, thresholds = registry.stand_in, stand_in, gc.get_threshold()
    gc.set_threshold(20_000, 1_000_000)  # Most of what survives one collection is there to stay.
    try:
        yield
    finally:
        registry.stand_in = before
        gc.set_threshold(*thresholds)

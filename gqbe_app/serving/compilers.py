"""Compiles on all cores. numba compiles one function at a time, so that takes a process for each.

All of them rehearse the same requests, each from another start. The first to reach a kernel compiles it into
the cache, and the others interpret it meanwhile and go on to the next.
"""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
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


def compile_on_all_cores(rehearse: Rehearse, helper: Sequence[str], unneeded: str) -> None:
    """Leave this process with the machine code of every kernel that `rehearse` calls, outside `unneeded`.

    `python -m` with `helper` must pass its further arguments to `help_to_compile`. No helper is started while
    the cache has everything.
    """
    with ExitStack() as stack:
        helpers = _Helpers([*helper, unneeded], stack)
        with _standing_in(helpers.stand_in, unneeded):
            rehearse(0)
        for process in helpers.processes:
            process.wait()
    if helpers.processes:
        with _standing_in(lambda *_: NotImplemented, unneeded):
            rehearse(0)


class _Helpers:
    """Their failures need no report: the parent meets them too, when it compiles what is missing."""

    def __init__(self, module: Sequence[str], stack: ExitStack) -> None:
        self.processes: list[subprocess.Popen[bytes]] = []
        self._command = [sys.executable, "-P", "-m", *module]
        self._stack = stack
        self._claims = Path()
        self._are_needed = False

    def stand_in(self, kernel: Kernel, arguments: tuple[Any, ...]) -> Any:
        if not self._are_needed and not is_cached(kernel.py_func):
            self._are_needed = True
            with suppress(OSError):  # The cache is read-only, so they could pass nothing on.
                self._start()
        return _unless_claimed(self._claims, kernel, arguments) if self.processes else NotImplemented

    def _start(self) -> None:
        self._claims = Path(self._stack.enter_context(TemporaryDirectory(dir=cache_folder())))
        count = min(usable_cores(), usable_bytes() // _BYTES_A_PROCESS, _MOST_PROCESSES)
        for number in range(1, count):
            command = [*self._command, str(self._claims), str(number / count)]
            process = subprocess.Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)
            self.processes.append(self._stack.enter_context(process))


def help_to_compile(rehearse: Rehearse, unneeded: str, claims: str, start: str) -> None:
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    with _standing_in(partial(_unless_claimed, Path(claims)), unneeded):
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
def _standing_in(stand_in: Callable[[Kernel, tuple[Any, ...]], Any], unneeded: str) -> Iterator[None]:
    def unless_unneeded(kernel: Kernel, arguments: tuple[Any, ...]) -> Any:
        is_unneeded = kernel.py_func.__module__.partition(".")[0] == unneeded
        if is_unneeded and not is_cached(kernel.py_func):
            return interpret(kernel, arguments)[0]
        return stand_in(kernel, arguments)

    before, registry.stand_in, thresholds = registry.stand_in, unless_unneeded, gc.get_threshold()
    gc.set_threshold(20_000, 1_000_000)  # Most of what survives one collection is there to stay.
    try:
        yield
    finally:
        registry.stand_in = before
        gc.set_threshold(*thresholds)

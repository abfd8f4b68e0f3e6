"""The one way in which this project compiles a loop. numba is imported only when machine code is wanted."""

from collections.abc import Callable
from functools import update_wrapper
from operator import attrgetter
from typing import Any, Literal, TypeVar, cast

import numpy as np

from gqbe_common.kernels.registry import registry

Function = TypeVar("Function", bound=Callable[..., Any])
Kind = Literal["kernel", "inline", "instruction"]

widen = cast(Callable[[Any], int], np.int64)
"""Makes a number 64 bits wide. A helper is compiled again for each other width."""


class Kernel:
    """A function that runs as machine code, whether Python calls it or another kernel."""

    __call__ = property(attrgetter("_run"))  # A method would add a frame to every call.

    def __init__(self, function: Callable[..., Any], kind: Kind) -> None:
        update_wrapper(self, function)
        self.py_func = function
        self.kind = kind
        self.compiled: Any = None
        """numba's dispatcher, once Python has needed it."""
        self._run = self._run_without_code
        registry.kernels.append(self)

    def _run_without_code(self, *arguments: Any, **named: Any) -> Any:
        if not named and (result := registry.stand_in(self, arguments)) is not NotImplemented:
            return result
        from gqbe_common.kernels.machine_code import dispatcher

        self._run = self.compiled = dispatcher(self.py_func)
        return self._run(*arguments, **named)


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the machine code on disk."""
    return cast(Function, Kernel(function, "kernel"))


def inline(function: Function) -> Function:
    """Compile a small helper into the kernels that call it. It can neither make nor return an array.

    In return it counts no references, which would otherwise take three quarters of a hash probe's time.
    """
    return cast(Function, Kernel(function, "inline"))


def instruction(function: Function) -> Function:
    """A helper that compiles to its namesake in `instructions`. Its body does the same in plain Python."""
    return cast(Function, Kernel(function, "instruction"))

"""Hands kernels to numba."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import event
from numba.extending import overload

from gqbe_common.kernels import instructions
from gqbe_common.kernels.cache import CachedCompiler
from gqbe_common.kernels.registry import registry

_OPTIONS = {"error_model": "numpy"}
_INLINED = _OPTIONS | {"forceinline": True, "_nrt": False}


def dispatcher(function: Callable[..., Any]) -> Any:
    """What compiles the function for the types of a call, or loads it from the cache, and runs it."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled.compile = CachedCompiler(compiled)
    return compiled


class _Compilations(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._introduced = 0

    def on_start(self, _: object) -> None:
        registry.compilations += 1
        if registry.compilations == 1:
            registry.before_compiling()
        # Code from the cache holds its callees already, so numba learns of them only now.
        for callee in registry.kernels[self._introduced :]:
            self._introduced += 1
            _introduce(callee)

    def on_end(self, _: object) -> None:
        pass


def _introduce(callee: Any) -> None:
    """As an overload, a callee gets no wrapper for Python, and no version of its own for each constant."""
    body = getattr(instructions, callee.__name__) if callee.kind == "instruction" else callee.py_func
    options = _OPTIONS if callee.kind == "kernel" else _INLINED
    overload(callee, jit_options=options, strict=False)(lambda *_, **__: body)


event.register("numba:compile", _Compilations())

"""Chooses between interpreting a kernel and its machine code, for a process that answers one request.

Starting numba takes as long as many small requests do when interpreted, and compiling takes far longer. So
a kernel is interpreted until that has cost about as much. Costs are counted in steps of the interpreter, some
ten million a second, so that a command chooses the same way each time.
"""

import math
from typing import Any

_STEPS_TO_START_NUMBA = 5_000_000
_MOST_STEPS_A_CALL = 1_500_000
"""One long call is the sign of a large request, which would waste all the other steps too."""
_STEPS_TO_COMPILE = 300_000
"""Far less than compiling costs, since all later commands gain by it."""


class InterpretFirst:
    """A `stand_in` for the registry. An array of more than `small_bytes` also marks the request as large."""

    def __init__(self, small_bytes: float = math.inf) -> None:
        self._small_bytes = small_bytes
        self._steps_without_numba = _STEPS_TO_START_NUMBA
        self._steps_left: dict[Any, int] = {}

    def __call__(self, kernel: Any, arguments: tuple[Any, ...]) -> Any:
        from gqbe_common.kernels.interpreting import interpret

        if self._steps_without_numba and all(
            getattr(each, "nbytes", 0) <= self._small_bytes for each in arguments
        ):
            result, steps = interpret(kernel, arguments, min(self._steps_without_numba, _MOST_STEPS_A_CALL))
            if result is not NotImplemented:
                self._steps_without_numba -= steps
                return result
        self._steps_without_numba = 0

        from gqbe_common.kernels.cache import is_cached

        if kernel not in self._steps_left and is_cached(kernel.py_func):
            return NotImplemented
        left = self._steps_left.get(kernel, _STEPS_TO_COMPILE)
        result, steps = interpret(kernel, arguments, left)
        self._steps_left[kernel] = left - steps
        return result

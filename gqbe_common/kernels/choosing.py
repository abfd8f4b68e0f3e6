"""Chooses between interpreting a kernel and its machine code, for a process that answers one request.

Starting numba takes as long as many small requests do when interpreted, and compiling takes far longer. So
a kernel is interpreted until that has cost about as much. Costs are counted in steps of the interpreter, some
ten million a second, so that a command chooses the same way each time.
"""

from typing import Any

_STEPS_TO_START_NUMBA = 4_000_000
_MOST_STEPS_A_CALL = 1_500_000
"""One long call is the sign of a large request, which would waste all the other steps too."""
_STEPS_TO_LOAD = 30_000
_STEPS_TO_COMPILE = 300_000
"""Far less than compiling costs, since all later commands gain by it."""


class InterpretFirst:
    """A `stand_in` for the registry."""

    def __init__(self) -> None:
        self._steps_without_numba = _STEPS_TO_START_NUMBA
        self._steps_left: dict[Any, int] = {}

    def __call__(self, kernel: Any, arguments: tuple[Any, ...]) -> Any:
        from gqbe_common.kernels.interpreting import interpret

        if self._steps_without_numba:
            result, steps = interpret(kernel, arguments, min(self._steps_without_numba, _MOST_STEPS_A_CALL))
            if result is not NotImplemented:
                self._steps_without_numba -= steps
                return result
            self._steps_without_numba = 0

        from gqbe_common.kernels.cache import is_cached

        if kernel not in self._steps_left:
            self._steps_left[kernel] = _STEPS_TO_LOAD if is_cached(kernel.py_func) else _STEPS_TO_COMPILE
        result, steps = interpret(kernel, arguments, self._steps_left[kernel])
        self._steps_left[kernel] -= steps
        return result

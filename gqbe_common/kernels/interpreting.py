"""Runs a kernel's source in Python, with exactly the result of its machine code or not at all.

The source is rewritten so that operators follow `arithmetic`, loops count their steps, and each write to an
array is noted. So a call that cannot go on is undone, and machine code can take it from the start.

One difference remains: numba makes floats of all that a variable holds if some of it is a float, or if it is
both signed and 64 bits unsigned. So a kernel keeps one kind of number in each variable.
"""

import sys
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gqbe_common.kernels.arithmetic import BUILT_INS, OPERATORS, NeedsCompilingError, PerhapsUnsigned
from gqbe_common.kernels.compiling import Kernel
from gqbe_common.kernels.rewriting import rewrite

_STEPS_TO_BEGIN = 100
_VIEWS = frozenset({np.ndarray, np.void})

_one_at_a_time = threading.Lock()
_overwritten: list[tuple[Any, Any, Any]] = []
_steps_left = 0


class _Rewritten(NamedTuple):
    function: Callable[..., Any]
    steps: int
    """Its operations outside loops, with those of its callees."""


def interpret(kernel: Kernel, arguments: Sequence[Any], steps: int = sys.maxsize) -> tuple[Any, int]:
    """The result and the steps that it took, or else `NotImplemented` with the arguments as they were."""
    global _steps_left
    with _one_at_a_time, np.errstate(all="ignore"):
        try:
            rewritten = _rewritten(kernel)
            _steps_left = steps
            _charged(range(1), rewritten.steps + _STEPS_TO_BEGIN)
            return _as_returned(rewritten.function(*arguments)), steps - _steps_left
        except Exception:  # Machine code also goes on where Python raises, as at `math.log(0)`.
            for array, key, old in reversed(_overwritten):
                array[key] = old
            return NotImplemented, steps
        finally:
            _overwritten.clear()


def _as_returned(result: Any) -> Any:
    if type(result) is tuple:
        return tuple(map(_as_returned, result))
    if isinstance(result, PerhapsUnsigned):
        return int(result)
    return result.item() if isinstance(result, np.number | np.bool_) else result


@cache
def _rewritten(kernel: Kernel) -> _Rewritten:
    function = kernel.py_func
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    scope = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
    callees = {}

    def steps_of(name: str) -> int:
        if not isinstance(scope.get(name), Kernel):
            return 1
        callees[name], steps = _rewritten(scope[name])
        return 1 + steps

    tree, steps = rewrite(function.__code__, steps_of)
    made: dict[str, Callable[..., Any]] = {}
    exec(compile(tree, function.__name__, "exec"), scope | callees | _HELPERS, made)
    return _Rewritten(made[function.__name__], steps)


def _note(array: Any, key: Any) -> Any:
    old = array[key]
    _overwritten.append((array, key, old.copy() if type(old) in _VIEWS else old))
    return key


def _charged(turns: Any, steps_each: int) -> Any:
    """A loop pays for all its turns at the start, so one that is too long costs nothing."""
    global _steps_left
    _steps_left -= len(turns) * steps_each
    return turns if _steps_left >= 0 else _refuse("too many steps")


def _number(value: Any) -> Any:
    return _refuse("an array that changes in place") if type(value) is np.ndarray else value


def _whole_numbers(array: Any) -> Any:
    return array if array.dtype.kind in "bi" else _refuse("a sum of floats")


def _refuse(reason: str) -> Any:
    raise NeedsCompilingError(reason)


_HELPERS = {
    "__builtins__": BUILT_INS,
    **{f"_{kind.__name__}_": operate for kind, operate in OPERATORS.items()},
    **{f"{helper.__name__}_": helper for helper in (_note, _charged, _number, _whole_numbers, _refuse)},
}

"""The arithmetic of compiled kernels, for those that are interpreted.

numba widens whole numbers to 64 bits and lets them wrap around, where NumPy keeps them narrow and Python
lets them grow. Where a result would depend on a type that only the compiler knows, these functions refuse.
"""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

Operation = Callable[[Any, Any], Any]


class PerhapsUnsigned(int):
    """Made from unsigned numbers, and in the range where it does not matter whether it is signed itself."""


_LOWEST, _HIGHEST, _ALL_BITS = -(1 << 63), (1 << 63) - 1, (1 << 64) - 1
_UNSIGNED = np.uint64
_FLAGS = frozenset({bool, np.bool_})
_SIGNED = frozenset({int, np.int8, np.int16, np.int32, np.int64, np.longlong})
_NARROW_UNSIGNED = frozenset({np.uint8, np.uint16, np.uint32, PerhapsUnsigned})
_FIT_SIGNED = _SIGNED | _NARROW_UNSIGNED | _FLAGS
_WHOLE = _FIT_SIGNED | {_UNSIGNED}
_REAL = frozenset({float, np.float64})
_NUMBERS = _WHOLE | _REAL


class NeedsCompilingError(Exception):
    """Interpreting this call would be too slow, or might give another result than machine code."""


def _signed(number: int) -> int:
    return ((number - _LOWEST) & _ALL_BITS) + _LOWEST


def _arithmetic(operation: Operation, *, is_bitwise: bool = False) -> Operation:
    def operate(left: Any, right: Any) -> Any:
        one, other = type(left), type(right)
        if one is other is int:
            result = operation(left, right)
            return result if _LOWEST <= result <= _HIGHEST else _signed(result)
        if (one in _SIGNED and other in _FIT_SIGNED) or (other in _SIGNED and one in _FIT_SIGNED):
            result = operation(left if one is int else int(left), right if other is int else int(right))
            return result if _LOWEST <= result <= _HIGHEST else _signed(result)
        if one is other is _UNSIGNED:
            return operation(left, right)
        if (one in _REAL and other in _NUMBERS) or (other in _REAL and one in _NUMBERS):
            return operation(float(left), float(right))
        if one in _FLAGS and other in _FLAGS:
            return operation(bool(left), bool(right))
        if one in _WHOLE and other in _WHOLE:
            result = operation(int(left), int(right))
            if 0 <= int(left) | int(right) | result <= _HIGHEST:
                return PerhapsUnsigned(result)
        elif _are_like_arrays(left, right) and (is_bitwise or left.itemsize == 8):
            return operation(left, right)
        raise NeedsCompilingError(one, operation, other)

    return operate


def _are_like_arrays(left: Any, right: Any) -> bool:
    return type(left) is type(right) is np.ndarray and left.dtype == right.dtype


def _shift(operation: Operation) -> Operation:
    def shift(number: Any, places: Any) -> Any:
        if type(number) in _WHOLE and 0 <= places < 64:
            if type(number) is _UNSIGNED:
                return operation(number, int(places))
            result = operation(int(number), int(places))
            if type(number) in _SIGNED:
                return result if _LOWEST <= result <= _HIGHEST else _signed(result)
            if result <= _HIGHEST:
                return PerhapsUnsigned(result)
        raise NeedsCompilingError(number, operation, places)

    return shift


def _divide(left: Any, right: Any) -> float:
    if type(left) not in _NUMBERS or type(right) not in _NUMBERS:
        raise NeedsCompilingError(left, right)
    return float(left) / float(right) if right else float(np.float64(left) / np.float64(right))


def _power(base: Any, exponent: Any) -> Any:
    if exponent == 2 and type(exponent) is int:
        return _multiply(base, base)
    # The compiler has its own ways to whole powers and to roots.
    if type(base) in _REAL and type(exponent) in _REAL and (2 * exponent) % 1:
        return math.pow(base, exponent)
    raise NeedsCompilingError(base, exponent)


def _negate(number: Any) -> Any:
    if type(number) in _REAL:
        return -number
    if type(number) in _SIGNED:
        return _signed(-int(number))
    raise NeedsCompilingError(number)


def _invert(number: Any) -> Any:
    if type(number) in _NARROW_UNSIGNED:
        raise NeedsCompilingError(number)
    return not number if type(number) in _FLAGS else ~number


def _extreme(choose: Callable[..., Any]) -> Callable[..., Any]:
    def extreme(*numbers: Any) -> Any:
        kinds = set(map(type, numbers))
        if kinds <= _FLAGS or kinds <= _NARROW_UNSIGNED or kinds == {_UNSIGNED}:
            return choose(numbers)
        if kinds <= _FIT_SIGNED:
            return choose(map(int, numbers))
        if kinds <= _NUMBERS and kinds & _REAL and not any(map(math.isnan, numbers)):
            return choose(map(float, numbers))
        raise NeedsCompilingError(numbers)

    return extreme


def _whole(number: Any) -> Any:
    if type(number) is _UNSIGNED or type(number) in _NARROW_UNSIGNED:
        return number
    if _LOWEST <= (whole := int(number)) <= _HIGHEST:
        return whole
    raise NeedsCompilingError(number)


_multiply = _arithmetic(operator.mul)

OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: _arithmetic(operator.add),
    ast.Sub: _arithmetic(operator.sub),
    ast.Mult: _multiply,
    ast.FloorDiv: _arithmetic(operator.floordiv),
    ast.Mod: _arithmetic(operator.mod),
    ast.BitAnd: _arithmetic(operator.and_, is_bitwise=True),
    ast.BitOr: _arithmetic(operator.or_, is_bitwise=True),
    ast.BitXor: _arithmetic(operator.xor, is_bitwise=True),
    ast.LShift: _shift(operator.lshift),
    ast.RShift: _shift(operator.rshift),
    ast.Div: _divide,
    ast.Pow: _power,
    ast.USub: _negate,
    ast.Invert: _invert,
}

BUILT_INS: dict[str, Callable[..., Any]] = {
    "min": _extreme(min),
    "max": _extreme(max),
    "int": _whole,
    "round": lambda number: _whole(round(number)),
    "abs": lambda number: _negate(number) if number < 0 else abs(number),
    **{same.__name__: same for same in (len, range, enumerate, zip, float, bool)},
    "__import__": __import__,  # NumPy's methods look for it in their caller.
}
"""All that an interpreted kernel may use."""

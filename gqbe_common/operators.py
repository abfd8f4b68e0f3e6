"""The operators that shards and query servers both work out. NaN is an empty cell, and true is 1."""

import numpy as np

from gqbe_common.kernels.arrays import Floats
from gqbe_common.kernels.compiling import inline, kernel

OPERATORS = ("+", "-", "*", "/", "=", "<>", "<", "<=", ">", ">=", "and", "or")
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _EQUAL, _UNEQUAL, _BELOW, _AT_MOST, _ABOVE, _AT_LEAST, _AND, _OR = range(
    12
)
LARGEST = 1.7e308
"""What is larger counts as infinite, and so as empty."""
_EMPTY = float("nan")


@inline
def _finite(number: float) -> float:
    return number if -LARGEST <= number <= LARGEST else _EMPTY


@inline
def operate(operator: int, left: Floats, right: Floats, into: Floats, count: int) -> None:
    """Each kind has a loop of its own, which the compiler turns into vector instructions."""
    if operator in (_ADD, _SUBTRACT):
        sign = 1.0 if operator == _ADD else -1.0
        for i in range(count):
            into[i] = _finite(left[i] + sign * right[i])
    elif operator == _MULTIPLY:
        for i in range(count):
            into[i] = _finite(left[i] * right[i])
    elif operator == _DIVIDE:
        for i in range(count):
            into[i] = _finite(left[i] / right[i]) if right[i] != 0 else _EMPTY
    elif operator < _AND:
        below = 1.0 if operator in (_UNEQUAL, _BELOW, _AT_MOST) else 0.0
        equal = 1.0 if operator in (_EQUAL, _AT_MOST, _AT_LEAST) else 0.0
        above = 1.0 if operator in (_UNEQUAL, _ABOVE, _AT_LEAST) else 0.0
        for i in range(count):
            found = equal if left[i] == right[i] else _EMPTY
            found = below if left[i] < right[i] else found
            into[i] = above if left[i] > right[i] else found
    else:
        deciding = 1.0 if operator == _OR else 0.0
        for i in range(count):
            found = left[i] if left[i] == right[i] else _EMPTY
            into[i] = deciding if (left[i] == deciding) | (right[i] == deciding) else found


@inline
def add_exactly(total: float, number: float) -> tuple[float, float]:
    """The rounded sum and what it lost: Knuth's TwoSum. So the order of adding hardly matters."""
    both = total + number
    taken = both - total
    return both, (total - (both - taken)) + (number - taken)


@kernel
def _calculate(operator: int, left: Floats, right: Floats) -> Floats:
    into = np.empty(len(left))
    operate(operator, left, right, into, len(left))
    return into


def calculate(operator: str, left: Floats, right: Floats) -> Floats:
    """One number may stand for all."""
    if len(left) != len(right):
        left, right = (left.repeat(len(right)), right) if len(left) == 1 else (left, right.repeat(len(left)))
    return _calculate(OPERATORS.index(operator), left, right)

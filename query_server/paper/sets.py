"""Small sets as the bits of one integer, and large ones as sorted arrays."""

import numpy as np
from numpy.typing import NDArray

from gqbe_common.kernels.arrays import Value
from gqbe_common.kernels.bits import bit_count, trailing_zeros
from gqbe_common.kernels.compiling import inline


@inline
def first(members: int) -> int:
    """The lowest member of a set that is not empty."""
    return trailing_zeros(members)


@inline
def rest(members: int) -> int:
    """A set without its lowest member."""
    return members & (members - 1)


@inline
def has(members: int, member: int) -> bool:
    return (members >> member) & 1 != 0


@inline
def size(members: int) -> int:
    return bit_count(members)


def distinct(values: NDArray[Value]) -> NDArray[Value]:
    """As `np.unique`, which takes several times as long."""
    values = np.sort(values)
    return np.concatenate((values[:1], values[1:][values[1:] != values[:-1]]))

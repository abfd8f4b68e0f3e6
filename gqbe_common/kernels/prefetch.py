"""A hint to the processor, for kernels that jump around arrays far larger than its caches."""

from typing import Any

from numpy.typing import NDArray

from gqbe_common.kernels.compiling import instruction

AHEAD = 8
"""How many turns of a loop pass while memory answers."""


@instruction
def prefetch(array: NDArray[Any], position: int) -> None:
    """Start to load an item. Any position is safe."""

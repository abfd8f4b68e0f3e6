"""Counts bits of a 64-bit number, signed or not."""

from typing import Any

import numpy as np

from gqbe_common.kernels.compiling import instruction


@instruction
def bit_count(bits: Any) -> int:
    return int(np.bitwise_count(np.uint64(np.int64(bits))))


@instruction
def trailing_zeros(bits: Any) -> int:
    return bit_count(~np.int64(bits) & (np.int64(bits) - 1))

"""Lays the ragged arrays of several replies end to end."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from gqbe_common.kernels.arrays import Ragged


def join_lists(parts: Sequence[Ragged[Any]]) -> Ragged[Any]:
    offsets = accumulate(len(part.values) for part in parts)
    later = [part.starts[1:] + offset for part, offset in zip(parts[1:], offsets, strict=False)]
    return Ragged(np.concatenate([parts[0].starts, *later]), np.concatenate([part.values for part in parts]))

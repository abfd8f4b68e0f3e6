"""Arrays of starts without their *pages* of empty lists. Most nodes of large tables have nothing to list.

The list at a position starts at `starts[paged(pages, position)]`, and the next entry is its end. All empty
pages share one page of zeros.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gqbe_common.kernels.arrays import Int32s
from gqbe_common.kernels.compiling import inline

_PAGE_BITS = 10
PAGE = 1 << _PAGE_BITS


@inline
def paged(pages: Int32s, position: Any) -> Any:
    return pages[position >> _PAGE_BITS] + (position & PAGE - 1)


def all_paged(pages: Int32s, positions: NDArray[Any]) -> Int32s:
    places: Int32s = paged.py_func(pages, positions)  # type: ignore[attr-defined]
    return places


def whole_starts(starts: NDArray[Any], pages: Int32s, count: int) -> NDArray[np.int64]:
    """Those of the first `count` lists, as if no page had been left out."""
    places = all_paged(pages, np.arange(count, dtype=np.int32))
    return np.append(0, (starts[places + 1] - starts[places]).cumsum(dtype=np.int64))

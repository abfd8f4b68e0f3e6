"""Typed values: how a text spells a number, a date or a boolean, and the code that stands for a value.

A *code* is one float. A number is its own code, a date has its seconds since 1970 by the clock on the
wall, and a boolean has 0 or 1. Any other text has a hash of its folded form.
"""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from xxhash import xxh3_64_intdigest

from gqbe_common.kernels.arrays import Floats


class ValueType(IntEnum):
    TEXT = 0
    NUMBER = 1
    DATE = 2
    BOOLEAN = 3


# These patterns are in the syntax that Python and DuckDB share.
NUMBER = r"[-+]?(?:(?:0|[1-9][0-9]{0,14})(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
"""A float holds 15 digits, so a longer whole number is an identifier, unless its source says otherwise."""
LONG_NUMBER = r"-?[1-9][0-9]{15,}(?:\.[0-9]*)?"
PADDED_NUMBER = r"0[0-9]+"
"""Such as 007, whose zeros matter."""
WALL_CLOCK = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?)?"
TIME_ZONE = r" ?(?:Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?)"


def text_code(folded: str) -> float:
    return float(text_codes([folded.encode("utf-8", "surrogatepass")])[0])


def text_codes(folded: Iterable[bytes]) -> Floats:
    return (np.fromiter(map(xxh3_64_intdigest, folded), np.uint64) >> 11).astype(np.float64)

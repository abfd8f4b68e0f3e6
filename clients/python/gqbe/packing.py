"""Many texts or numbers as one run of bytes, which is copied rather than walked."""

import sys
from array import array
from collections.abc import Iterable, Sequence
from typing import Any, Literal

END = 0xFF
"""Follows each text. It is the one byte that no UTF-8 text holds."""
_END_DECODED = "\udcff"


def pack_texts(texts: Sequence[str]) -> bytes:
    return b"\xff".join([text.encode("utf-8", "surrogatepass") for text in (*texts, "")])


def unpack_texts(packed: bytes) -> list[str]:
    texts = packed.decode("utf-8", "surrogateescape").split(_END_DECODED)
    texts.pop()
    return texts


def pack_numbers(code: Literal["i", "d"], numbers: Iterable[float]) -> bytes:
    """As little-endian 32-bit integers ("i") or doubles ("d")."""
    return _little_endian(array(code, numbers)).tobytes()


def unpack_numbers(code: Literal["i", "d"], packed: bytes) -> list[Any]:
    return _little_endian(array(code, packed)).tolist()


def _little_endian(numbers: "array[Any]") -> "array[Any]":
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers

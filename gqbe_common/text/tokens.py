"""What a word is: one analysis for the text index, for queries and for the words that entities share.

A word is a run of letters and digits in folded text, with its sign if it has one: C++, C#, A- and -5.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Bytes, Int64s
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.text.folding import fold

# A character lies between words, is part of a word, or is a word by itself. Its later bytes continue it.
GAP, LETTER, WORD, _CONTINUATION = range(4)

_FNV_OFFSET = 0xCBF29CE484222325 - (1 << 64)
_FNV_PRIME = 0x100000001B3
_SPACE, _HASH, _PLUS, _MINUS, _COLON, _T = b" #+-:t"
_CAMEL_CASE = re.compile("(?<=[a-z])(?=[A-Z])")
_ZERO, _NINE = b"09"

# Where the scripts that write compounds without spaces start and end. Each of their characters is a word,
# so that any run of them can be found as a phrase.
_UNSPACED_BOUNDS = (
    *(0x0E00, 0x10A0),  # Thai, Lao, Tibetan, Myanmar
    *(0x1780, 0x1800),  # Khmer
    *(0x2E80, 0x3130),  # Radicals, kana, Bopomofo
    *(0x31F0, 0xA4D0),  # Han, Yi
    *(0xAC00, 0xD7A4),  # Hangul
    *(0xF900, 0xFB00),  # Han
    *(0x20000, 0x40000),  # Han
)


class Words(NamedTuple):
    """The words of several texts."""

    starts: Int64s
    """Text `i` has the words from `starts[i]` up to `starts[i + 1]`."""
    spans: Int64s
    """The first byte and the end of each word, alternating."""
    hashes: Int64s


def split_words(text: str) -> list[str]:
    """The words of a text, folded."""
    folded = fold(text)
    if folded.isascii() and folded.replace(" ", "").isalnum():
        return folded.split()
    encoded = folded.encode()
    words = find_words(np.array([0, len(encoded)]), np.frombuffer(encoded, np.uint8))
    ends = iter(words.spans.tolist())
    return [encoded[start:end].decode() for start, end in zip(ends, ends, strict=True)]


def split_identifier(name: str) -> list[str]:
    """The words in the name of a type, an attribute or a label. UnitPrice has two."""
    return split_words(part_identifier(name))


def part_identifier(name: str) -> str:
    """A name with spaces where only capitals parted its words."""
    return _CAMEL_CASE.sub(" ", name)


def spell_out(name: str) -> str:
    """A name such as InvoiceLine is found both as it is and by its parts."""
    parts = part_identifier(name)
    return name if name == parts else f"{name} {parts}"


def find_words(starts: Int64s, text: Bytes) -> Words:
    """The words of folded texts, whose UTF-8 bytes lie end to end."""
    kinds = np.frombuffer(bytearray(text).translate(_BYTE_KINDS), np.uint8)
    beyond_ascii = text[text >= 0x80]
    if len(beyond_ascii):
        codes = np.frombuffer(beyond_ascii.tobytes().decode().encode("utf-32-le"), np.int32)
        table = np.bincount(codes)
        present = np.flatnonzero(table)
        table[present] = [character_kind(chr(code)) for code in present.tolist()]
        kinds[text >= 0xC0] = table[codes]
    text = text.view()
    text.flags.writeable = False  # The kernel would be compiled again for a writable one.
    return Words(*_find_words(starts, text, kinds))


def character_kind(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] in "LMN":
        return WORD if bisect_right(_UNSPACED_BOUNDS, ord(character)) % 2 else LETTER
    return WORD if category == "So" else GAP


_BYTE_KINDS = bytes(character_kind(chr(byte)) if byte < 128 else _CONTINUATION for byte in range(256))


def join_words(words: Sequence[str]) -> str:
    """Words as people write them: with spaces, unless their script has none."""
    return ("" if all(character_kind(word[0]) == WORD for word in words) else " ").join(words)


def hash_word(word: str) -> int:
    """FNV-1a as a signed 64-bit number. Probes name words by it."""
    hashed = _FNV_OFFSET
    for byte in word.encode():
        hashed = (hashed ^ byte) * _FNV_PRIME & 0xFFFFFFFFFFFFFFFF
    return hashed - (1 << 64) if hashed >= 1 << 63 else hashed


@inline
def hash_bytes(text: Bytes, start: int, end: int, hashed: int = _FNV_OFFSET) -> int:
    """`hash_word` for kernels. Given the hash of one word, it hashes the two written together."""
    for place in range(start, end):
        hashed = (hashed ^ text[place]) * _FNV_PRIME
    return hashed


@inline
def is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _NINE


@kernel
def _find_words(starts: Int64s, text: Bytes, kinds: Bytes) -> tuple[Int64s, Int64s, Int64s]:
    word_starts = np.zeros(len(starts), np.int64)
    spans, hashes = np.empty(2 * len(text), np.int64), np.empty(len(text), np.int64)
    count = 0
    for i in range(len(starts) - 1):
        place, end = starts[i], starts[i + 1]
        while place < end:
            first, kind = place, kinds[place]
            place += 1
            while place < end and (kinds[place] == _CONTINUATION or kinds[place] == kind == LETTER):
                place += 1
            if kind == GAP:
                continue
            last = place
            if kind == LETTER:
                if _is_day_and_hour(text, starts[i], first, place, end):
                    last, place = first + 2, first + 3
                else:
                    last = place = _end_of_sign(text, kinds, first, place, end)
                first -= _has_minus(text, starts[i], first)
            spans[2 * count], spans[2 * count + 1], hashes[count] = first, last, hash_bytes(text, first, last)
            count += 1
        word_starts[i + 1] = count
    return word_starts, spans[: 2 * count], hashes[:count]


@inline
def _is_day_and_hour(text: Bytes, start: int, first: int, last: int, end: int) -> bool:
    """Whether a run is the 04t19 of 2021-03-04t19:30."""
    if last - first != 5 or first == start or last == end:
        return False
    marks = text[first - 1] == _MINUS and text[first + 2] == _T and text[last] == _COLON
    return marks and is_digit(text[first + 1]) and is_digit(text[first + 3])


@inline
def _end_of_sign(text: Bytes, kinds: Bytes, first: int, last: int, end: int) -> int:
    """Where a word ends with its sign. A single sign between two words, as in a+b, belongs to neither."""
    place = last
    while place < end and (text[place] == _PLUS or text[place] == _HASH):
        place += 1
    if place > last:
        return place if place - last > 1 or place == end or kinds[place] != LETTER else last
    # A hyphen is a sign only at the end of a short word: a grade, a blood group or an ion.
    is_short = last - first <= 2 and not is_digit(text[last - 1])
    return last + (
        is_short and last < end and text[last] == _MINUS and (last + 1 == end or text[last + 1] == _SPACE)
    )


@inline
def _has_minus(text: Bytes, start: int, first: int) -> bool:
    if first == start or text[first - 1] != _MINUS or not is_digit(text[first]):
        return False
    return bool(first - 1 == start or text[first - 2] == _SPACE)

"""The table of variants: the other forms of a word, and the compounds that people write as one word.

A word is filed under its stem, and a compound such as "spider-man" under "spiderman". The query server
looks its words up here first, so that every shard is then asked for the same phrases.
"""

from collections.abc import Sequence

import numpy as np

from gqbe_common.kernels.arrays import Bytes, Int64s, Ragged, lower_bound, take_lists
from gqbe_common.kernels.compiling import kernel, widen
from gqbe_common.probes.names import END, pack_texts, unpack_texts
from gqbe_common.text.languages import stem_words
from gqbe_common.text.tokens import hash_bytes
from index_server.store.postings.layout import Spellings, Variants

_STEMS_AT_ONCE = 1 << 16
_LONGEST_STEMMED = 48

Filed = tuple[Int64s, Ragged[np.uint8]]
"""Hashes, and the text that is filed under each."""


def make_variants(spellings: Spellings, language: str, compounds: Sequence[Filed]) -> Variants:
    """The table for a shard's words and its distinct compounds."""
    lengths = np.diff(spellings.starts)
    numbers = np.flatnonzero((lengths > 2) & (lengths <= _LONGEST_STEMMED))
    batches = np.array_split(numbers, len(numbers) // _STEMS_AT_ONCE + 1)
    filed = [*(_under_stems(spellings, batch, language) for batch in batches), *compounds]
    keys = np.concatenate([keys for keys, _ in filed])
    starts = np.cumsum(np.concatenate([[0], *(np.diff(texts.starts) for _, texts in filed)]))
    order = np.argsort(keys, kind="stable")
    texts = take_lists(starts, np.concatenate([texts.values for _, texts in filed]), order)
    return Variants(keys[order], *texts, np.frombuffer(language.encode(), np.uint8))


def spell_words(spellings: Spellings, numbers: Int64s) -> list[str]:
    return unpack_texts(_packed(*spellings, numbers).tobytes())


def _under_stems(spellings: Spellings, numbers: Int64s, language: str) -> Filed:
    """Those of the words that differ from their stems."""
    words = [word for word in spell_words(spellings, numbers) if word.isalpha()]
    pairs = [pair for pair in zip(words, stem_words(words, language), strict=True) if pair[0] != pair[1]]
    return hash_texts(*_ragged([stem for _, stem in pairs])), _ragged([word for word, _ in pairs])


def _ragged(texts: list[str]) -> Ragged[np.uint8]:
    packed = np.frombuffer(pack_texts(texts), np.uint8)
    ends = np.flatnonzero(packed == END)
    return Ragged(np.append(0, ends - np.arange(len(ends))), packed[packed != END])


@kernel
def hash_texts(starts: Int64s, text: Bytes) -> Int64s:
    """`hash_word` of each text."""
    hashes = np.empty(len(starts) - 1, np.int64)
    for i in range(len(hashes)):
        hashes[i] = hash_bytes(text, starts[i], starts[i + 1])
    return hashes


@kernel
def _packed(starts: Int64s, text: Bytes, picks: Int64s) -> Bytes:
    """The picked texts, as `pack_texts` gives them."""
    size = len(picks)
    for pick in picks:
        size += starts[pick + 1] - starts[pick]
    packed, size = np.full(size, END, np.uint8), 0
    for pick in picks:
        for place in range(starts[pick], starts[pick + 1]):
            packed[size], size = text[place], size + 1
        size += 1
    return packed


@kernel
def find_variants(keys: Int64s, starts: Int64s, text: Bytes, asked: Bytes) -> tuple[Int64s, Bytes]:
    """For each variant that is filed under one of the packed texts: that one's position, and its own text."""
    positions, entries = [0][:0], [0][:0]
    start = widen(0)
    for position, end in enumerate(np.flatnonzero(asked == END)):
        hashed, start = hash_bytes(asked, start, widen(end)), widen(end + 1)
        entry = lower_bound(keys, widen(0), len(keys), hashed)
        while entry < len(keys) and keys[entry] == hashed:
            positions.append(position)
            entries.append(entry)
            entry += 1
    return np.array(positions, np.int64), _packed(starts, text, np.array(entries, np.int64))

"""Finds the words that a mistyped one may have meant."""

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from gqbe_common.kernels.arrays import Bytes, Flags
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.probes.postings import FindSimilarWordsReply, first_spellings
from index_server.store.postings.layout import Spellings, TextIndex
from index_server.store.postings.variants import spell_words


def similar_words(index: TextIndex, spellings: Spellings, word: str, edits: int) -> FindSimilarWordsReply:
    typed = np.frombuffer(word.encode(errors="replace"), np.uint8)
    numbers = np.flatnonzero(_could_be_near(spellings, typed, edits))
    words = spell_words(spellings, numbers)
    near = process.extract(word, words, scorer=OSA.distance, score_cutoff=edits, limit=None)
    counts = (index.posting_starts[numbers + 1] - index.posting_starts[numbers]).tolist()
    return first_spellings({(int(distance), found): counts[place] for found, distance, place in near})


@inline
def _outline(text: Bytes, start: int, end: int) -> tuple[int, int]:
    """A word's length in characters, and a bit for the last byte of each."""
    length = letters = 0
    for place in range(start, end):
        if place + 1 == end or text[place + 1] & 0xC0 != 0x80:
            length += 1
            letters |= 1 << (text[place] % 61)
    return length, letters


@inline
def _has_at_most(bits: int, count: int) -> bool:
    for _ in range(count):
        bits &= bits - 1
    return bits == 0


@kernel
def _could_be_near(spellings: Spellings, typed: Bytes, edits: int) -> Flags:
    """An edit changes the length by at most one, and gains and loses at most one letter."""
    typed_length, typed_letters = _outline(typed, 0, len(typed))
    could_be = np.empty(len(spellings.starts) - 1, np.bool_)
    for word in range(len(could_be)):
        length, letters = _outline(spellings.text, spellings.starts[word], spellings.starts[word + 1])
        could_be[word] = (
            abs(length - typed_length) <= edits
            and _has_at_most(letters & ~typed_letters, edits)
            and _has_at_most(typed_letters & ~letters, edits)
        )
    return could_be

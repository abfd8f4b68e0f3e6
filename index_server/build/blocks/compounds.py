"""Finds the words that people may write as one: Rosa's, P.T.R., J. K., Spider-Man, AC/DC and 4,500."""

import numpy as np

from gqbe_common.kernels.arrays import Bytes, Int64s, Ragged, take_lists
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.text.tokens import Words, hash_bytes, is_digit
from index_server.store.postings.variants import Filed, hash_texts

_LONGEST = 32
"""In bytes. Longer compounds are addresses and paths, which nobody types without their punctuation."""
_APOSTROPHE, _COMMA, _HYPHEN, _DOT, _SLASH, _SPACE = b"',-./ "


def find_compounds(text: Bytes, words: Words) -> Filed:
    """The distinct compounds of folded texts, under the hashes of their words written together."""
    keys, spans = _compound_spans(text, *words)
    starts, texts = take_lists(spans, text, np.arange(0, len(spans), 2))
    _, firsts = np.unique(hash_texts(starts, texts), return_index=True)
    return keys[firsts], Ragged(*take_lists(starts, texts, firsts))


@inline
def _may_be_joined(text: Bytes, spans: Int64s, word: int) -> bool:
    """Whether the marks between a word and the next may be left out. 1.5 is not 15, nor 3-4 34."""
    start, end, next_start, next_end = (
        spans[2 * word],
        spans[2 * word + 1],
        spans[2 * word + 2],
        spans[2 * word + 3],
    )
    if next_start - end != 1:
        are_initials = end - start == 1 == next_end - next_start and not is_digit(text[start])
        return are_initials and next_start - end == 2 and text[end] == _DOT and text[end + 1] == _SPACE
    if is_digit(text[end - 1]) and is_digit(text[next_start]):
        return text[end] in (_APOSTROPHE, _COMMA, _HYPHEN) and next_end - next_start >= 3
    return text[end] in (_APOSTROPHE, _HYPHEN, _DOT, _SLASH)


@kernel
def _compound_spans(text: Bytes, starts: Int64s, spans: Int64s, hashes: Int64s) -> tuple[Int64s, Int64s]:
    """The key, the first byte and the end of each whole compound, and of each two words of a longer one."""
    keys, found = [0][:0], [0][:0]
    for i in range(len(starts) - 1):
        first = starts[i]
        while first < starts[i + 1]:
            last, whole = first, hashes[first]
            while last + 1 < starts[i + 1] and _may_be_joined(text, spans, last):
                last += 1
                whole = hash_bytes(text, spans[2 * last], spans[2 * last + 1], whole)
            if last > first and spans[2 * last + 1] - spans[2 * first] <= _LONGEST:
                keys.append(whole)
                found.extend((spans[2 * first], spans[2 * last + 1]))
                for word in range(first, last if last > first + 1 else first):
                    start, middle, end = spans[2 * word], spans[2 * word + 2], spans[2 * word + 3]
                    if end - start > 4 and not is_digit(text[middle]):
                        keys.append(hash_bytes(text, middle, end, hashes[word]))
                        found.extend((start, end))
            first = last + 1
    return np.array(keys, np.int64), np.array(found, np.int64)

"""A query's terms in one shard's numbers, and the postings of the nodes that may hold them."""

from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Floats, Int32s, Int64s, lower_bound
from gqbe_common.kernels.compiling import inline, kernel, widen
from gqbe_common.keyword_weights import FIELD_COUNT
from gqbe_common.probes.postings import TERM, TERM_HEAD
from index_server.store.adjacency.layout import span
from index_server.store.postings.layout import NO_WORD, TextIndex, find_word_slot

# The columns of `LocalTerms.phrases`, and of `LocalTerms.heads`. FIRST and END are positions in `words`.
FIRST, END, OWNER, KIND = range(4)
FITS, ENTITY, FIRST_PHRASE, END_PHRASE = range(2, 6)
# A cursor is at FIRST in the postings of a phrase's rarest word, and at OTHER in those of its next rarest.
OTHER, OTHER_END, RAREST_WORD = range(2, 5)
_NO_NODE = 1 << 31
_BEYOND_POSTINGS = 1 << 32


class LocalTerms(NamedTuple):
    words: Int64s
    heads: Int64s
    """For each term. Its words are those that a holder's type must have."""
    phrases: Int64s
    """Those whose words are all on this shard, term after term."""
    counts: Floats
    """What was last counted: each term in each field, and then the length of each field."""
    fits: Int64s
    """The ways in which each term fitted that document."""
    text_counts: Floats
    text_fits: Int64s
    """The same two for one text of it."""


@kernel
def localise(index: TextIndex, starts: Int64s, values: Int64s) -> LocalTerms:
    """From the arrays of `Terms`."""
    words = np.full(len(values), NO_WORD, np.int64)
    heads, phrases = np.empty((len(starts), END_PHRASE + 1), np.int64), np.empty((len(starts), 4), np.int64)
    term, size = -1, 0
    for row in range(len(starts) - 1):
        kind, end = values[starts[row]], starts[row + 1]
        first, is_known = starts[row] + (TERM_HEAD if kind == TERM else 1), True
        for i in range(first, end):
            words[i] = index.word_slots[find_word_slot(index.word_slots, index.word_hashes, values[i])]
            is_known &= words[i] != NO_WORD
        if kind == TERM:
            term += 1
            heads[term, FIRST], heads[term, END], heads[term, FIRST_PHRASE] = first, end, size
            heads[term, FITS], heads[term, ENTITY] = values[first - 2], values[first - 1]
        elif is_known:
            phrases[size, FIRST], phrases[size, END] = first, end
            phrases[size, OWNER], phrases[size, KIND] = term, kind
            size += 1
        heads[term, END_PHRASE] = size
    count = term + 1
    results = np.zeros((count + 1) * FIELD_COUNT), np.zeros(count, np.int64)
    return LocalTerms(
        words, heads[:count], phrases[:size], *results, np.zeros(count), np.zeros(count, np.int64)
    )


@inline
def postings_of(index: TextIndex, word: int) -> tuple[int, int]:
    """Where a word's postings start and end."""
    return span(index.posting_starts, word) if word != NO_WORD else (0, 0)


@kernel
def open_postings(index: TextIndex, terms: LocalTerms, term: int) -> Int64s:
    """A cursor for each of a term's phrases, on the postings that its two rarest words have in common."""
    first, last = terms.heads[term, FIRST_PHRASE], terms.heads[term, END_PHRASE]
    cursors = np.empty((last - first, RAREST_WORD + 1), np.int64)
    for cursor in range(last - first):
        start, end, other_start, other_end = 0, _BEYOND_POSTINGS, 0, _BEYOND_POSTINGS
        for i in range(terms.phrases[first + cursor, FIRST], terms.phrases[first + cursor, END]):
            word_start, word_end = postings_of(index, terms.words[i])
            if word_end - word_start < end - start:
                cursors[cursor, RAREST_WORD] = terms.words[i]
                start, end, word_start, word_end = word_start, word_end, start, end
            if word_end - word_start < other_end - other_start:
                other_start, other_end = word_start, word_end
        if other_end == _BEYOND_POSTINGS:
            other_start, other_end = start, end
        cursors[cursor, FIRST], cursors[cursor, END] = start, end
        cursors[cursor, OTHER], cursors[cursor, OTHER_END] = other_start, other_end
    return cursors


@inline
def _gallop(postings: Int32s, start: int, end: int, wanted: int) -> int:
    """`lower_bound`, for a value that is likely to be near the start."""
    leap = 1
    while start < end and postings[start] < wanted:
        if start + leap >= end or postings[start + leap] >= wanted:
            return lower_bound(postings, start + 1, min(start + leap, end), wanted)
        start, leap = start + leap, 2 * leap
    return start


@inline
def _next_common(postings: Int32s, cursors: Int64s, cursor: int) -> int:
    """Moves a cursor to where its two lists agree, and returns that position or `_NO_NODE`."""
    place, end = cursors[cursor, FIRST], cursors[cursor, END]
    other, other_end = cursors[cursor, OTHER], cursors[cursor, OTHER_END]
    while place < end:
        other = _gallop(postings, other, other_end, widen(postings[place]))
        if other < other_end and postings[other] == postings[place]:
            break
        place = _gallop(postings, place, end, widen(postings[other])) if other < other_end else end
    cursors[cursor, FIRST], cursors[cursor, OTHER] = place, other
    return widen(postings[place]) if place < end else _NO_NODE


@kernel
def take_postings(postings: Int32s, cursors: Int64s, limit: int) -> Int32s:
    """The next `limit` positions in the union of the cursors' postings, rising."""
    left = 0
    for cursor in range(len(cursors)):
        left += cursors[cursor, END] - cursors[cursor, FIRST]
    taken, size = np.empty(min(limit, left), np.int32), 0
    while size < len(taken):
        least = _NO_NODE
        for cursor in range(len(cursors)):
            least = min(least, _next_common(postings, cursors, cursor))
        if least == _NO_NODE:
            break
        for cursor in range(len(cursors)):
            place = cursors[cursor, FIRST]
            cursors[cursor, FIRST] += place < cursors[cursor, END] and postings[place] == least
        taken[size], size = least, size + 1
    return taken[:size]

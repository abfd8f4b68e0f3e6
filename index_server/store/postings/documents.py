"""Counts a query's terms in documents."""

import numpy as np

from gqbe_common.kernels.arrays import Floats, Int32s, Int64s
from gqbe_common.kernels.compiling import inline, kernel, widen
from gqbe_common.kernels.prefetch import AHEAD, prefetch
from gqbe_common.keyword_weights import (
    ALIAS_DISCOUNT,
    CONTENT,
    FIELD_COUNT,
    PHRASE_DISCOUNTS,
    STRUCTURE,
    TITLE,
)
from gqbe_common.probes.postings import (
    FORM,
    IN_NAME,
    IN_PROSE,
    IN_SCHEMA,
    IN_VALUE,
    ROLE,
    SHARED_NAME,
    SYNONYM,
    WHOLE_NAME,
    WHOLE_SCHEMA,
    WHOLE_VALUE,
)
from index_server.store.adjacency.layout import span
from index_server.store.postings.layout import (
    ALIAS,
    KIND_MASK,
    NAME,
    OPENS_TEXT,
    SCHEMA,
    WORD_SHIFT,
    TextIndex,
)
from index_server.store.postings.terms import (
    END,
    END_PHRASE,
    FIRST,
    FIRST_PHRASE,
    FITS,
    KIND,
    OWNER,
    LocalTerms,
    localise,
)

_LONGEST_VALUE = 8
"""A text of more words than this is prose."""


@inline
def prefetch_documents(index: TextIndex, documents: Int32s, i: int) -> None:
    """At `documents[i]`, start the two dependent loads that lead to the tokens of later ones."""
    if i + 2 * AHEAD < len(documents):
        prefetch(index.document_starts, documents[i + 2 * AHEAD])
        prefetch(index.tokens, index.document_starts[documents[i + AHEAD]])


@inline
def _has_word(tokens: Int32s, start: int, end: int, word: int) -> bool:
    found = False
    for place in range(start, end):
        found |= tokens[place] >> WORD_SHIFT == word
    return found


@inline
def may_hold_terms(tokens: Int32s, start: int, end: int, terms: LocalTerms) -> bool:
    """Whether a document has the first word of any phrase. Few do, so this spares most counting."""
    for phrase in range(len(terms.phrases)):
        if _has_word(tokens, start, end, terms.words[terms.phrases[phrase, FIRST]]):
            return True
    return False


@inline
def _has_phrase_at(tokens: Int32s, place: int, end: int, words: Int64s, first: int, size: int) -> bool:
    matched = 0
    while (
        matched < min(size, end - place)
        and tokens[place + matched] >> WORD_SHIFT == words[first + matched]
        and (matched == 0 or not tokens[place + matched] & OPENS_TEXT)
    ):
        matched += 1
    return matched == size


@inline
def _is_of_type(tokens: Int32s, start: int, end: int, words: Int64s, first: int, size: int) -> bool:
    fits = size == 0
    while not fits and start < end:
        fits = tokens[start] & KIND_MASK == SCHEMA and _has_phrase_at(tokens, start, end, words, first, size)
        start += 1
    return fits


@inline
def _fit(text_kind: int, length: int, is_role: bool, phrase_kind: int, size: int) -> int:
    if text_kind == SCHEMA:
        return ROLE if is_role else WHOLE_SCHEMA if size == length else IN_SCHEMA
    if phrase_kind == SYNONYM:
        return 0
    is_whole = size == length and phrase_kind != FORM
    if text_kind <= ALIAS:
        return WHOLE_NAME if is_whole else IN_NAME
    return WHOLE_VALUE if is_whole else IN_VALUE if length <= _LONGEST_VALUE else IN_PROSE


@inline
def _count_in_text(
    tokens: Int32s, start: int, end: int, is_role: bool, terms: LocalTerms, first_phrase: int, end_phrase: int
) -> int:
    """Fills the terms' `text_counts` and `text_fits`, which are clear. Returns how many terms it found."""
    found = 0
    for phrase in range(first_phrase, end_phrase):
        first, term = terms.phrases[phrase, FIRST], terms.phrases[phrase, OWNER]
        if not _has_word(tokens, start, end, terms.words[first]):
            continue
        size, kind, filled = terms.phrases[phrase, END] - first, terms.phrases[phrase, KIND], 0
        for place in range(start, end):
            filled += size * _has_phrase_at(tokens, place, end, terms.words, first, size)
        fit = _fit(tokens[start] & KIND_MASK, end - start, is_role, kind, size)
        if filled and fit:
            found += not terms.text_fits[term]
            count = min(filled, end - start) * PHRASE_DISCOUNTS[kind]
            terms.text_counts[term] = max(terms.text_counts[term], count)
            terms.text_fits[term] |= fit
    return found


@inline
def count_terms_in(tokens: Int32s, start: int, end: int, terms: LocalTerms, first: int, last: int) -> None:
    """Fills `counts` and `fits` for a document, and for the terms from `first` up to `last`.

    The title is as long as the shown name, and a term fills as much of it as of the name or alias that
    it fits best. So many aliases do not dilute one another.
    """
    words, heads, _, counts, fits, text_counts, text_fits = terms
    lengths = len(heads) * FIELD_COUNT
    for i in range(len(counts)):
        counts[i] = 0
    for term in range(first, last):
        fits[term] = 0
    phrases = heads[first, FIRST_PHRASE], heads[last - 1, END_PHRASE]
    text_end = start
    while text_end < end:
        text_start, kind = text_end, tokens[text_end] & KIND_MASK
        text_end += 1
        while text_end < end and not tokens[text_end] & OPENS_TEXT:
            text_end += 1
        length, field = text_end - text_start, STRUCTURE if kind == SCHEMA else CONTENT
        is_role = counts[lengths + CONTENT] > 0
        counts[lengths + field] += length
        if kind == NAME:
            counts[lengths + TITLE] = length
        found = _count_in_text(tokens, text_start, text_end, is_role, terms, phrases[0], phrases[1])
        for term in range(first, last if found else first):
            count, fit = text_counts[term], text_fits[term]
            text_counts[term], text_fits[term] = 0, 0
            fit = (fit | SHARED_NAME * (fit > 0 and found > 1 and kind <= ALIAS)) & heads[term, FITS]
            hint = heads[term, FIRST]
            if fit and _is_of_type(tokens, start, end, words, hint, heads[term, END] - hint):
                fits[term] |= fit
                counts[term * FIELD_COUNT + field] += count
                if kind <= ALIAS:
                    share = count / length * (ALIAS_DISCOUNT if kind == ALIAS else 1)
                    counts[term * FIELD_COUNT + TITLE] = max(counts[term * FIELD_COUNT + TITLE], share)
    counts[lengths + TITLE] = max(counts[lengths + TITLE], counts[lengths + CONTENT] > 0)
    for term in range(first, last):
        counts[term * FIELD_COUNT + TITLE] *= counts[lengths + TITLE]


@inline
def is_unnamed_row(tokens: Int32s, start: int, end: int) -> bool:
    """Whether a document has a type or attributes, but no name."""
    for place in range(start, end):
        if tokens[place] & KIND_MASK == NAME:
            return False
    return start < end and tokens[start] & KIND_MASK == SCHEMA


@kernel
def count_terms_of_nodes(index: TextIndex, documents: Int32s, starts: Int64s, values: Int64s) -> Floats:
    """The rows of `CountTermsReply`, from the arrays of `Terms`."""
    terms = localise(index, starts, values)
    rows = np.empty(len(documents) * len(terms.counts))
    for i, document in enumerate(documents):
        prefetch_documents(index, documents, i)
        start, end = span(index.document_starts, document)
        count_terms_in(index.tokens, start, end, terms, widen(0), len(terms.heads))
        for column, count in enumerate(terms.counts):
            rows[i * len(terms.counts) + column] = count
    return rows

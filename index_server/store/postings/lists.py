"""Lists the nodes that hold a term: the best known, or the most promising."""

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s, holds
from gqbe_common.kernels.compiling import kernel, widen
from gqbe_common.keyword_weights import LEAST_END_POINTS, UNREACHABLE, node_points, text_likelihood
from gqbe_common.probes.keywords import FIRST_TERM, LIGHTEST_END, NODE_BITS, OWN_WEIGHT
from index_server.store.adjacency.layout import span
from index_server.store.postings.documents import count_terms_in, prefetch_documents
from index_server.store.postings.layout import TextIndex
from index_server.store.postings.terms import (
    END,
    ENTITY,
    FIRST,
    localise,
    open_postings,
    postings_of,
    take_postings,
)


@kernel
def first_postings(
    index: TextIndex, shard: int, shard_count: int, term_starts: Int64s, values: Int64s, limit: int
) -> tuple[Int64s, Int32s, Floats, Int32s, Int64s]:
    """The arrays of `FindPostingsReply`, from those of `Terms`."""
    terms = localise(index, term_starts, values)
    room = len(terms.heads) * limit
    starts, word_counts = np.zeros(len(terms.heads) + 1, np.int64), np.empty(len(values), np.int64)
    nodes, likelihoods, fits = np.empty(room, np.int32), np.empty(room), np.empty(room, np.int32)
    for i, word in enumerate(terms.words):
        start, end = postings_of(index, word)
        word_counts[i] = end - start
    size = 0
    for term in range(len(terms.heads)):
        entity, cursors = terms.heads[term, ENTITY], open_postings(index, terms, term)
        if entity >= 0 and entity % shard_count == shard and limit:
            nodes[size], likelihoods[size], fits[size] = entity, 1, 0
            size += 1
        while True:
            positions = take_postings(index.postings, cursors, starts[term] + limit - size)
            if not len(positions):
                break
            for i, position in enumerate(positions):
                prefetch_documents(index, positions, i)
                start, end = span(index.document_starts, position)
                count_terms_in(index.tokens, start, end, terms, term, term + 1)
                nodes[size], fits[size] = position * shard_count + shard, terms.fits[term]
                likelihoods[size] = text_likelihood(terms.counts, term)
                size += terms.fits[term] > 0
        starts[term + 1] = size
    return starts, nodes[:size], likelihoods[:size], fits[:size], word_counts


@kernel
def fit_term(index: TextIndex, starts: Int64s, values: Int64s, term: int) -> tuple[Floats, Int32s]:
    """A term's likelihood in each document, and how it fits there."""
    terms, count = localise(index, starts, values), len(index.document_starts) - 1
    likelihoods, fits = np.empty(count), np.empty(count, np.int32)
    for document in range(count):
        start, end = span(index.document_starts, document)
        count_terms_in(index.tokens, start, end, terms, term, term + 1)
        likelihoods[document], fits[document] = text_likelihood(terms.counts, term), terms.fits[term]
    return likelihoods, fits


@kernel
def hold_terms(index: TextIndex, documents: Int32s, starts: Int64s, values: Int64s) -> Flags:
    """The array of `HoldTermsReply`, from those of `Terms`."""
    terms, found = localise(index, starts, values), np.zeros(len(documents), np.bool_)
    for term in range(len(terms.heads)):
        cursors = open_postings(index, terms, term)
        for i, position in enumerate(documents):
            # A word's postings stay in the processor's caches, and the keys' documents would not.
            may_hold = False
            for cursor in range(len(cursors)):
                may_hold |= holds(index.postings, cursors[cursor, FIRST], cursors[cursor, END], position)
            if may_hold:
                start, end = span(index.document_starts, position)
                count_terms_in(index.tokens, start, end, terms, widen(0), len(terms.heads))
                found[i] |= terms.fits[term] > 0
    return found


@kernel
def promising_entries(nodes: Int32s, rows: Int32s, term: int, worst: int) -> Int64s:
    """From the nodes' rows, the entries of `RankPostingsReply` that are better than `worst`."""
    entries = np.empty(len(nodes), np.int64)
    size = 0
    for i, node in enumerate(nodes):
        least, lacks_a_term = rows[i, OWN_WEIGHT], False
        for column in range(FIRST_TERM, rows.shape[1]):
            if rows[i, column] < UNREACHABLE:
                least += rows[i, column]
            else:
                lacks_a_term = True
        if lacks_a_term:
            least += rows[i, LIGHTEST_END] + LEAST_END_POINTS
        entries[size] = least << NODE_BITS | node
        size += rows[i, FIRST_TERM + term] < UNREACHABLE and least < UNREACHABLE and entries[size] < worst
    return entries[:size]


@kernel
def least_entry(node: int, degree: int, keyword: int) -> int:
    """No node from this one on, whose term weighs at least `keyword`, has a better entry.

    That is because degrees fall with the number.
    """
    return node_points(degree, True) + keyword << NODE_BITS | node

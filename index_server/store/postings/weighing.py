"""Weighs nodes and edges for a query, from the tables and the documents. No weight is stored."""

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s
from gqbe_common.kernels.compiling import inline, kernel, widen
from gqbe_common.keyword_weights import (
    UNREACHABLE,
    end_points,
    keyword_points,
    node_points,
    text_likelihood,
)
from gqbe_common.probes.keywords import DEGREE, FIRST_TERM, IS_LINK_ROW, LIGHTEST_END, OWN_WEIGHT
from index_server.store.adjacency.edges import (
    END,
    START,
    STEP,
    Edges,
    copy_neighbours,
    list_runs,
    prefetch_runs,
    room_for_runs,
)
from index_server.store.adjacency.layout import span
from index_server.store.postings.documents import (
    count_terms_in,
    is_unnamed_row,
    may_hold_terms,
    prefetch_documents,
)
from index_server.store.postings.layout import TextIndex
from index_server.store.postings.terms import ENTITY, localise


@inline
def survey_runs(runs: Int64s, count: int) -> tuple[int, int, int]:
    """A node's degree, its in-degree, and the length of its shortest run."""
    degree, in_degree, shortest = 0, 0, UNREACHABLE
    for run in range(count):
        length = runs[run, END] - runs[run, START]
        degree, in_degree = degree + length, in_degree + length * (runs[run, STEP] & 1)
        shortest = min(shortest, length)
    return degree, in_degree, shortest


@kernel
def weigh_nodes(
    edges: Edges,
    index: TextIndex,
    shard_count: int,
    step_end: int,
    hub_size: float,
    keys: Int32s,
    documents: Int32s,
    term_starts: Int64s,
    term_values: Int64s,
    best_likelihoods: Floats,
    collection_shares: Floats,
) -> Int32s:
    """The rows of `WeighNodesReply`."""
    terms, term_count = localise(index, term_starts, term_values), len(best_likelihoods)
    rows, runs = np.empty((len(keys), FIRST_TERM + term_count), np.int32), room_for_runs(edges)
    for i, key in enumerate(keys):
        prefetch_runs(edges, shard_count, keys, i)
        prefetch_documents(index, documents, i)
        start, end = span(index.document_starts, documents[i])
        may_hold = may_hold_terms(index.tokens, start, end, terms)
        if may_hold:
            count_terms_in(index.tokens, start, end, terms, widen(0), term_count)
        holds_a_term = False
        for term in range(term_count):
            points = 0 if terms.heads[term, ENTITY] == key else UNREACHABLE
            if may_hold and terms.fits[term]:
                likelihood = text_likelihood(terms.counts, term)
                points = keyword_points(likelihood, best_likelihoods[term], collection_shares[term])
            rows[i, FIRST_TERM + term] = points
            holds_a_term |= points < UNREACHABLE
        degree, in_degree, shortest = survey_runs(runs, list_runs(edges, shard_count, key, step_end, runs))
        rows[i, OWN_WEIGHT], rows[i, DEGREE] = node_points(in_degree, holds_a_term), degree
        rows[i, LIGHTEST_END] = end_points(shortest, degree, hub_size) if degree else UNREACHABLE
        rows[i, IS_LINK_ROW] = not in_degree and is_unnamed_row(index.tokens, start, end)
    return rows


@kernel
def open_edges(
    edges: Edges,
    shard_count: int,
    step_end: int,
    hub_size: float,
    keys: Int32s,
    lightest: Int32s,
    heaviest: Int32s,
    limit: int,
    lists: Int32s,
) -> tuple[Int64s, Int32s, Flags]:
    """The starts and the flat fields of the reply. Its lists fill the rows of `lists`, as far as they fit."""
    starts = np.zeros(len(keys) + 1, np.int64)
    next_ends = np.full(len(keys), UNREACHABLE, np.int32)
    truncated = np.zeros(len(keys), np.bool_)
    runs, size = room_for_runs(edges), 0
    for i, key in enumerate(keys):
        prefetch_runs(edges, shard_count, keys, i)
        run_count = list_runs(edges, shard_count, key, step_end, runs)
        degree, _, _ = survey_runs(runs, run_count)
        for run in range(run_count):
            start, end = runs[run, START], runs[run, END]
            weight = end_points(end - start, degree, hub_size)
            if weight > heaviest[i]:
                next_ends[i] = min(next_ends[i], weight)
            elif weight >= lightest[i]:
                taken = min(end - start, starts[i] + limit - size)
                truncated[i] |= taken < end - start
                count = min(taken, lists.shape[1] - size)
                copy_neighbours(edges, start, count, lists[0], size)
                for j in range(count):
                    lists[1, size + j], lists[2, size + j] = runs[run, STEP], weight
                size += taken
        starts[i + 1] = size
    return starts, next_ends, truncated

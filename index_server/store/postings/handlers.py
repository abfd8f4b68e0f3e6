"""Answers the probes of the text index and of keyword search."""

from collections.abc import Iterator

import numpy as np

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Int32s, Int64s, Ragged, int32s, join_fields
from gqbe_common.keyword_weights import hub_size_of, least_schema_points
from gqbe_common.probes import keywords, postings
from gqbe_common.probes.names import pack_texts, unpack_texts
from gqbe_common.probes.protocol import MAX_REPLY_VALUES, demand
from gqbe_common.text.languages import stem_words
from gqbe_common.text.tokens import hash_word
from index_server.store.adjacency.edges import edges_of
from index_server.store.handlers import answers
from index_server.store.names.columns import value_columns
from index_server.store.names.layout import Facts
from index_server.store.pages import all_paged
from index_server.store.postings.columns import count_cells, count_values, rows_with_term, whole_documents
from index_server.store.postings.documents import count_terms_of_nodes
from index_server.store.postings.layout import ColumnWords, Spellings, TextIndex, Variants
from index_server.store.postings.lists import (
    first_postings,
    fit_term,
    hold_terms,
    least_entry,
    promising_entries,
)
from index_server.store.postings.own_holders import own_holders
from index_server.store.postings.terms import ENTITY, FITS, localise, open_postings, take_postings
from index_server.store.postings.variants import find_variants
from index_server.store.postings.weighing import open_edges, weigh_nodes
from index_server.store.snapshot.shard import Shard

_POSTINGS_AT_ONCE = 4096
_USUAL_EDGES = 4096
_NO_ENTRY = 2**63 - 1


@answers(postings.DescribeText)
def _describe_text(shard: Shard, probe: postings.DescribeText) -> postings.DescribeTextReply:
    attributes = set(unpack_texts(shard.arrays(Facts).field_text.tobytes())[2::3])
    attributes.update(column.name for column in shard.derived(value_columns))
    return postings.DescribeTextReply(
        shard.arrays(Variants).language.tobytes().decode(), sorted(attributes - {""})
    )


@answers(postings.FindVariants)
def _find_variants(shard: Shard, probe: postings.FindVariants) -> postings.FindVariantsReply:
    keys, starts, text, language = shard.arrays(Variants)
    asked = pack_texts([*probe.words, *stem_words(probe.words, language.tobytes().decode())])
    positions, packed = find_variants(keys, starts, text, np.frombuffer(asked, np.uint8))
    return postings.FindVariantsReply(positions, unpack_texts(packed.tobytes()))


@answers(postings.FindPostings)
def _find_postings(shard: Shard, probe: postings.FindPostings) -> postings.FindPostingsReply:
    index = shard.arrays(TextIndex)
    limit = 0 if shard.info.columns else probe.limit
    starts, nodes, likelihoods, fits, word_counts = first_postings(
        index, shard.number, shard.count, *probe.terms, limit
    )
    token_count = len(index.tokens)
    if shard.info.columns:
        found = [_first_holders(shard, probe, term) for term in range(len(starts) - 1)]
        starts, (nodes, likelihoods, fits) = (
            np.cumsum([0, *(len(each[0]) for each in found)]),
            join_fields(found),
        )
        counts = {word: count_cells(shard, word) for word in set(probe.terms.values.tolist())}
        word_counts += [counts[word] for word in probe.terms.values.tolist()]
        token_count += shard.shared_arrays(ColumnWords).token_count.item() * (shard.number == 0)
    return postings.FindPostingsReply(Ragged(starts, nodes), likelihoods, fits, word_counts, token_count)


def _first_holders(shard: Shard, probe: postings.FindPostings, term: int) -> list[np.ndarray]:
    """What `first_postings` gives for one term, where there are large tables."""
    entity = localise(shard.arrays(TextIndex), *probe.terms).heads[term, ENTITY]
    named = int32s([entity] * bool(entity >= 0 and entity % shard.count == shard.number))
    found, size = [(named, np.ones(len(named)), np.zeros_like(named))], len(named)
    for nodes in _candidates(shard, probe.terms, term, max(probe.limit, _POSTINGS_AT_ONCE // 16)):
        likelihoods, fits = fit_term(_documents(shard, nodes, probe.terms)[0], *probe.terms, term)
        found.append((nodes[fits > 0], likelihoods[fits > 0], fits[fits > 0]))
        if (size := size + len(found[-1][0])) >= probe.limit:
            break
    return [field[: probe.limit] for field in join_fields(found)]


def _candidates(shard: Shard, terms: postings.Terms, term: int, batch: int) -> Iterator[Int32s]:
    """The nodes that may hold a term, in order and so many at a time."""
    index = shard.arrays(TextIndex)
    cursors = open_postings(index, localise(index, *terms), term)
    if not shard.info.columns:
        while len(positions := take_postings(index.postings, cursors, batch)):
            yield positions * shard.count + shard.number
        return
    may_hold = np.zeros(shard.info.entity_count, np.bool_)
    may_hold[take_postings(index.postings, cursors, len(index.postings)) * shard.count + shard.number] = True
    for rows in rows_with_term(shard, terms, term):
        may_hold[rows] = True
    nodes = np.flatnonzero(may_hold).astype(np.int32)
    yield from (nodes[start : start + batch] for start in range(0, len(nodes), batch))


def _documents(shard: Shard, keys: Int32s, terms: postings.Terms) -> tuple[TextIndex, Int32s]:
    """An index that has the keys' documents, and the number of each in it."""
    index = shard.arrays(TextIndex)
    stored = np.minimum(keys // shard.count, len(range(shard.number, shard.info.entity_count, shard.count)))
    if not shard.info.columns:
        return index, stored
    return whole_documents(shard, keys, all_paged(index.document_pages, stored), terms), np.arange(
        len(keys), dtype=np.int32
    )


@answers(postings.CountTerms)
def _count_terms(shard: Shard, probe: postings.CountTerms) -> postings.CountTermsReply:
    return postings.CountTermsReply(
        count_terms_of_nodes(*_documents(shard, probe.keys, probe.terms), *probe.terms)
    )


@answers(postings.HoldTerms)
def _hold_terms(shard: Shard, probe: postings.HoldTerms) -> postings.HoldTermsReply:
    index, documents = _documents(shard, probe.keys, probe.terms)
    if not shard.info.columns:
        return postings.HoldTermsReply(hold_terms(index, documents, *probe.terms))
    fits = [fit_term(index, *probe.terms, term)[1] for term in range(postings.count_terms(probe.terms))]
    return postings.HoldTermsReply(np.max(fits, axis=0) > 0)


@answers(postings.FindSimilarWords)
def _find_similar_words(shard: Shard, probe: postings.FindSimilarWords) -> postings.FindSimilarWordsReply:
    from index_server.store.postings.spelling import similar_words  # Only a mistake pays for its imports.

    reply = similar_words(shard.arrays(TextIndex), shard.arrays(Spellings), probe.word, probe.edits)
    if shard.info.columns and shard.number == 0:  # It alone has the spellings of the columns' words.
        reply.holder_counts[:] += np.array(
            [count_values(shard, hash_word(word)) for word in reply.words], np.int64
        )
    return reply


@answers(keywords.RankPostings)
def _rank_postings(shard: Shard, probe: keywords.RankPostings) -> keywords.RankPostingsReply:
    index = shard.arrays(TextIndex)
    terms = localise(index, *probe.terms)
    cursors = open_postings(index, terms, probe.term)
    best, worst, keyword = np.empty(0, np.int64), _NO_ENTRY, 0
    if not shard.info.columns and (own := own_holders(shard, cursors)) is not None:
        nodes = own * shard.count + shard.number
        best = np.sort(promising_entries(nodes, _weigh(shard, nodes, probe), probe.term, worst))[
            : probe.limit
        ]
        if not terms.heads[probe.term, FITS] & postings.NOT_OWN_TEXT:
            return keywords.RankPostingsReply(best)
        keyword = least_schema_points(probe.best_likelihoods[probe.term], probe.collection_shares[probe.term])
    for nodes in _candidates(shard, probe.terms, probe.term, max(probe.limit, _POSTINGS_AT_ONCE)):
        rows = _weigh(shard, nodes, probe)
        best = _merged(best, promising_entries(nodes, rows, probe.term, worst))[: probe.limit]
        if len(best) == probe.limit:
            worst = int(best[-1])
        if worst < least_entry(int(nodes[-1]), int(rows[-1, keywords.DEGREE]), keyword):
            break
    return keywords.RankPostingsReply(best)


def _merged(entries: Int64s, others: Int64s) -> Int64s:
    """`np.union1d`, which is several times slower."""
    both = np.sort(np.concatenate((entries, others)))
    return both[np.diff(both, prepend=-1) > 0]


@answers(keywords.WeighNodes)
def _weigh_nodes(shard: Shard, probe: keywords.WeighNodes) -> keywords.WeighNodesReply:
    return keywords.WeighNodesReply(_weigh(shard, probe.keys, probe).ravel())


@answers(keywords.OpenEdges)
def _open_edges(shard: Shard, probe: keywords.OpenEdges) -> keywords.OpenEdgesReply:
    graph = edges_of(shard), shard.count, shard.info.steps_through(Kind.EDGE), hub_size_of(shard.info)
    size = _USUAL_EDGES
    while True:
        edges = np.empty((3, size), np.int32)
        starts, next_ends, truncated = open_edges(
            *graph, probe.keys, probe.lightest, probe.heaviest, probe.limit, edges
        )
        size = int(starts[-1])
        if size <= edges.shape[1]:
            break
        demand(3 * size <= MAX_REPLY_VALUES, "too many edges at once")
    neighbours, steps, weights = (Ragged(starts, edges[row, :size]) for row in range(3))
    return keywords.OpenEdgesReply(neighbours, steps, weights, next_ends, truncated)


def _weigh(shard: Shard, nodes: Int32s, probe: keywords.WeighNodes | keywords.RankPostings) -> Int32s:
    index, documents = _documents(shard, nodes, probe.terms)
    return weigh_nodes(
        edges_of(shard),
        index,
        shard.count,
        shard.info.steps_through(Kind.EDGE),
        hub_size_of(shard.info),
        nodes,
        documents,
        *probe.terms,
        probe.best_likelihoods,
        probe.collection_shares,
    )

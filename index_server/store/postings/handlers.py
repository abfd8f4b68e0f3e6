"""Answers the probes of the text index and of keyword search."""

import numpy as np

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Int32s, Int64s, Ragged
from gqbe_common.keyword_weights import hub_size_of, least_schema_points
from gqbe_common.probes import keywords, postings
from gqbe_common.probes.names import pack_texts, unpack_texts
from gqbe_common.probes.protocol import MAX_REPLY_VALUES, demand
from gqbe_common.text.languages import stem_words
from index_server.store.adjacency.layout import Tables
from index_server.store.handlers import answers
from index_server.store.names.layout import Facts
from index_server.store.postings.documents import count_terms_of_nodes
from index_server.store.postings.layout import Spellings, TextIndex
from index_server.store.postings.lists import first_postings, hold_terms, least_entry, promising_entries
from index_server.store.postings.own_holders import own_holders
from index_server.store.postings.terms import FITS, localise, open_postings, take_postings
from index_server.store.postings.variants import find_variants, variants_of
from index_server.store.postings.weighing import open_edges, weigh_nodes
from index_server.store.snapshot.shard import Shard

_POSTINGS_AT_ONCE = 4096
_USUAL_EDGES = 4096
_NO_ENTRY = 2**63 - 1


@answers(postings.DescribeText)
def _describe_text(shard: Shard, probe: postings.DescribeText) -> postings.DescribeTextReply:
    attributes = set(unpack_texts(shard.arrays(Facts).field_text.tobytes())[2::3]) - {""}
    return postings.DescribeTextReply(variants_of(shard).language.tobytes().decode(), sorted(attributes))


@answers(postings.FindVariants)
def _find_variants(shard: Shard, probe: postings.FindVariants) -> postings.FindVariantsReply:
    keys, starts, text, language = variants_of(shard)
    asked = pack_texts([*probe.words, *stem_words(probe.words, language.tobytes().decode())])
    positions, packed = find_variants(keys, starts, text, np.frombuffer(asked, np.uint8))
    return postings.FindVariantsReply(positions, unpack_texts(packed.tobytes()))


@answers(postings.FindPostings)
def _find_postings(shard: Shard, probe: postings.FindPostings) -> postings.FindPostingsReply:
    index = shard.arrays(TextIndex)
    starts, nodes, *others = first_postings(index, shard.number, shard.count, *probe.terms, probe.limit)
    return postings.FindPostingsReply._make((Ragged(starts, nodes), *others, len(index.tokens)))


@answers(postings.CountTerms)
def _count_terms(shard: Shard, probe: postings.CountTerms) -> postings.CountTermsReply:
    rows = count_terms_of_nodes(shard.arrays(TextIndex), shard.count, probe.keys, *probe.terms)
    return postings.CountTermsReply(rows)


@answers(postings.HoldTerms)
def _hold_terms(shard: Shard, probe: postings.HoldTerms) -> postings.HoldTermsReply:
    return postings.HoldTermsReply(hold_terms(shard.arrays(TextIndex), shard.count, probe.keys, *probe.terms))


@answers(postings.FindSimilarWords)
def _find_similar_words(shard: Shard, probe: postings.FindSimilarWords) -> postings.FindSimilarWordsReply:
    from index_server.store.postings.spelling import similar_words  # Only a mistake pays for its imports.

    return similar_words(shard.arrays(TextIndex), shard.arrays(Spellings), probe.word, probe.edits)


@answers(keywords.RankPostings)
def _rank_postings(shard: Shard, probe: keywords.RankPostings) -> keywords.RankPostingsReply:
    index = shard.arrays(TextIndex)
    terms = localise(index, *probe.terms)
    cursors = open_postings(index, terms, probe.term)
    best, worst, keyword = np.empty(0, np.int64), _NO_ENTRY, 0
    if (own := own_holders(shard, cursors)) is not None:
        nodes = own * shard.count + shard.number
        best = np.sort(promising_entries(nodes, _weigh(shard, nodes, probe), probe.term, worst))[
            : probe.limit
        ]
        if not terms.heads[probe.term, FITS] & postings.NOT_OWN_TEXT:
            return keywords.RankPostingsReply(best)
        keyword = least_schema_points(probe.best_likelihoods[probe.term], probe.collection_shares[probe.term])
    while len(positions := take_postings(index.postings, cursors, max(probe.limit, _POSTINGS_AT_ONCE))):
        nodes = positions * shard.count + shard.number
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
    graph = shard.arrays(Tables), shard.count, shard.info.steps_through(Kind.EDGE), hub_size_of(shard.info)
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
    return weigh_nodes(
        shard.arrays(Tables),
        shard.arrays(TextIndex),
        shard.count,
        shard.info.steps_through(Kind.EDGE),
        hub_size_of(shard.info),
        nodes,
        *probe.terms,
        probe.best_likelihoods,
        probe.collection_shares,
    )

"""Probes of the text index.

A query's `terms` are a ragged array whose lists each start with their kind. A term is a `TERM` list: the
fits that count for it, the entity that it stands for or -1, and the words that its holder's type must
have. Lists of the other kinds follow it, each a phrase by which a node can hold the term. Words are hashes.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s, Ragged
from gqbe_common.keyword_weights import FIELD_COUNT
from gqbe_common.probes.protocol import MAX_REPLY_VALUES, BroadcastProbe, KeyedProbe, demand, probe

# A phrase is as it was typed, has other punctuation, is another form of the word, or is a word with a like
# meaning. Synonyms count only in the names of types and attributes.
TYPED, SPELLING, FORM, SYNONYM, TERM = range(5)
TERM_HEAD = 3
"""How many values of a `TERM` list come before its words."""
MAX_SPELLINGS = 200
_MOST_WORDS = 4096

Terms = Ragged[np.int64]

# A *fit* is how a term lies in one of a node's texts: it is all of the text, or a part. A shared name holds
# another of the terms too. The schema is the names of the node's types and attributes, and a role is the
# name of a label that leads to it. A set of fits is their sum.
WHOLE_NAME, IN_NAME, SHARED_NAME, WHOLE_VALUE, IN_VALUE, IN_PROSE, WHOLE_SCHEMA, IN_SCHEMA, ROLE = (
    1 << bit for bit in range(9)
)
SHORT_TEXT = WHOLE_NAME | IN_NAME | WHOLE_VALUE | IN_VALUE
NOT_OWN_TEXT = WHOLE_SCHEMA | IN_SCHEMA | ROLE
ANY_FIT = SHORT_TEXT | IN_PROSE | NOT_OWN_TEXT


def count_terms(terms: Terms) -> int:
    return int(np.count_nonzero(terms.values[terms.starts[:-1]] == TERM))


def check_terms(info: GraphInfo, terms: Terms, values_each: int) -> None:
    sizes = np.diff(terms.starts)
    demand(len(sizes) and sizes.min() > 1 and terms.values[terms.starts[0]] == TERM, "incomplete terms")
    kinds = terms.values[terms.starts[:-1]]
    demand(
        np.all((kinds >= 0) & (kinds <= TERM) & (sizes >= TERM_HEAD * (kinds == TERM))), "an unknown phrase"
    )
    entities = terms.values[terms.starts[:-1][kinds == TERM] + TERM_HEAD - 1]
    demand(np.all((entities >= -1) & (entities < info.entity_count)), "an unknown entity")
    demand(0 <= values_each * FIELD_COUNT * len(entities) <= MAX_REPLY_VALUES, "a reply out of range")


class DescribeTextReply(NamedTuple):
    language: str
    attributes: list[str]
    """The names of all attributes, sorted."""


@probe("describe text")
class DescribeText(BroadcastProbe[DescribeTextReply]):
    """What a query server must know to read a query."""

    def merge(self, replies: Sequence[DescribeTextReply]) -> DescribeTextReply:
        return replies[0]._replace(attributes=sorted({name for _, names in replies for name in names}))


class FindVariantsReply(NamedTuple):
    positions: Int64s
    """For each variant, the position of its key among the words and then their stems."""
    variants: list[str]


@probe("find variants")
class FindVariants(BroadcastProbe[FindVariantsReply]):
    """The compounds that are one of these words without their punctuation, and the words with their stems."""

    words: list[str]

    def check(self, info: GraphInfo) -> None:
        demand(len(self.words) <= _MOST_WORDS, "too many words")

    def merge(self, replies: Sequence[FindVariantsReply]) -> FindVariantsReply:
        pairs = sorted({pair for keys, texts in replies for pair in zip(keys.tolist(), texts, strict=True)})
        return FindVariantsReply(np.array([key for key, _ in pairs], np.int64), [text for _, text in pairs])


class FindPostingsReply(NamedTuple):
    nodes: Ragged[np.int32]
    """For each term, the best known of the nodes that hold it."""
    likelihoods: Floats
    """The term's likelihood in each of those."""
    fits: Int32s
    """The ways in which it fits each of those."""
    word_counts: Int64s
    """For each of the terms' values that is a word, how many nodes hold it."""
    token_count: int


@probe("find holders")
class FindPostings(BroadcastProbe[FindPostingsReply]):
    """The first `limit` holders of each term, and the statistics of the collection."""

    terms: Terms
    limit: int

    def check(self, info: GraphInfo) -> None:
        check_terms(info, self.terms, self.limit)

    def merge(self, replies: Sequence[FindPostingsReply]) -> FindPostingsReply:
        lists, likelihoods, fits, word_counts, token_counts = zip(*replies, strict=True)
        counts = np.array([np.diff(nodes.starts) for nodes in lists])
        terms = np.repeat(np.tile(np.arange(counts.shape[1]), len(lists)), counts.ravel())
        nodes = np.concatenate([nodes.values for nodes in lists])
        order = np.lexsort((nodes, terms))
        terms = terms[order]
        kept = order[np.arange(len(terms)) - np.searchsorted(terms, terms) < self.limit]
        starts = np.concatenate(([0], np.minimum(counts.sum(axis=0), self.limit).cumsum()))
        return FindPostingsReply(
            Ragged(starts, nodes[kept]),
            np.concatenate(likelihoods)[kept],
            np.concatenate(fits)[kept],
            np.sum(word_counts, axis=0),
            sum(token_counts),
        )


class CountTermsReply(NamedTuple):
    rows: Floats
    """For each key: how often each term is in each field, and then the length of each field."""


@probe("count terms")
class CountTerms(KeyedProbe[CountTermsReply]):
    """What the language model of each key's text needs."""

    terms: Terms

    def check(self, info: GraphInfo) -> None:
        check_terms(info, self.terms, len(self.keys))


class HoldTermsReply(NamedTuple):
    holds: Flags


@probe("hold terms")
class HoldTerms(KeyedProbe[HoldTermsReply]):
    """Whether each key's text has any of the terms."""

    terms: Terms

    def check(self, info: GraphInfo) -> None:
        check_terms(info, self.terms, 1)


class FindSimilarWordsReply(NamedTuple):
    """Sorted by edits, then by spelling."""

    words: list[str]
    edits: Int64s
    holder_counts: Int64s


@probe("find similar words")
class FindSimilarWords(BroadcastProbe[FindSimilarWordsReply]):
    """The first `MAX_SPELLINGS` words that are at most `edits` typing errors from `word`."""

    word: str
    edits: int

    def check(self, info: GraphInfo) -> None:
        demand(0 <= self.edits <= 2, "too many edits")

    def merge(self, replies: Sequence[FindSimilarWordsReply]) -> FindSimilarWordsReply:
        holders: Counter[tuple[int, str]] = Counter()
        for reply in replies:
            spellings = zip(reply.edits.tolist(), reply.words, strict=True)
            holders.update(dict(zip(spellings, reply.holder_counts.tolist(), strict=True)))
        return first_spellings(holders)


def first_spellings(holder_counts: dict[tuple[int, str], int]) -> FindSimilarWordsReply:
    """The reply, from how many nodes hold each word, by its edits and its spelling."""
    first = sorted(holder_counts)[:MAX_SPELLINGS]
    return FindSimilarWordsReply(
        [word for _, word in first],
        np.array([edits for edits, _ in first], np.int64),
        np.array([holder_counts[spelling] for spelling in first], np.int64),
    )

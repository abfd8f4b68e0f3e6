"""The arrays of a shard's text index.

A node's *document* is all of its text, a *token* for each word. Postings say which documents hold a word;
fields, counts and phrases are read from the document itself. Words are numbered for each shard apart.

The names of a node's types and attributes come before its own texts, and the names of the labels that lead
to it, its *roles*, come after them.
"""

from typing import NamedTuple

from gqbe_common.kernels.arrays import Bytes, Int32s, Int64s, UInt32s
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.kernels.hash_table import EMPTY, find_slot
from index_server.store.snapshot.manifest import stored_as

# From the lowest bits up, a token holds the kind of its text, whether it opens that text, and its word.
NAME, ALIAS, PROSE, SCHEMA = range(4)
KIND_MASK = 3
OPENS_TEXT = 4
WORD_SHIFT = 3

NO_WORD = EMPTY


@stored_as("TextIndex")
class TextIndex(NamedTuple):
    word_hashes: Int64s
    word_slots: Int32s
    """A hash table of the words, whose size is a power of two."""
    posting_starts: UInt32s
    postings: Int32s
    """For each word, the positions of the nodes that hold it, rising."""
    document_starts: UInt32s
    document_pages: Int32s
    """Only beside large tables are pages left out. One empty document stands for those of all values."""
    tokens: Int32s


@stored_as("Spellings")
class Spellings(NamedTuple):
    """Each word as UTF-8. Only suggestions read them."""

    starts: Int64s
    text: Bytes


@stored_as("Variants")
class Variants(NamedTuple):
    """Words and compounds as UTF-8, in the order of the hashes under which they are filed."""

    keys: Int64s
    starts: Int64s
    text: Bytes
    language: Bytes
    """The name of the stemmer, which all shards share."""


# The fields of a chunk. It has a range of values, and a range of `ColumnWords.hashes`. The other four are
# places among the packed numbers: each word's values, and each value's words, both counted within the chunk.
FIRST_VALUE, END_VALUE, FIRST_WORD, END_WORD, POSTING_STARTS, POSTINGS, TOKEN_STARTS, TOKENS = range(8)


@stored_as("ColumnWords")
class ColumnWords(NamedTuple):
    """The words of the columns' values, which all shards share. Each *chunk* of values is indexed apart."""

    chunks: Int64s
    hashes: Int64s
    """Each chunk's words, sorted."""
    blocks: UInt32s
    words: UInt32s
    token_count: Int64s
    """One number: how many words the large tables' rows have in their columns and in those columns' names."""


@inline
def word_home(hashed: int) -> int:
    return hashed ^ (hashed >> 32)


@inline
def find_word_slot(word_slots: Int32s, word_hashes: Int64s, hashed: int) -> int:
    """The slot that holds the word with this hash, or else the empty one where it belongs."""
    return find_slot(word_slots, word_hashes, hashed, word_home(hashed))


@kernel
def insert_words(slots: Int32s, homes: Int64s, first: int) -> None:
    for i, slot in enumerate(homes):
        while slots[slot] != NO_WORD:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = first + i

"""The arrays that hold a shard's text. Each text ends with `END`.

A *key* is a folded name or alias. A shard's keys are its entities' names in order, then their aliases in
order, so that of two keys, or two places in keys, the earlier is the one to offer first. A large
table's row without a name has an empty key, which no index lists.
"""

from typing import NamedTuple

from gqbe_common.kernels.arrays import Bytes, Int32s, Int64s, UInt32s
from index_server.store.snapshot.manifest import stored_as

DESCRIPTION_LENGTH = 300
"""How many characters of a description the stored fields hold."""

BLOCK = 128

Starts = Int32s | Int64s
"""The narrower, where that holds them."""


@stored_as("Cards")
class StoredFields(NamedTuple):
    """The id, the name and the start of the description of each node."""

    starts: Starts
    """For each of the shard's nodes, by position."""
    text: Bytes
    symbol_starts: Int64s
    symbols: Bytes
    """If there are any, the text consists of their codes."""


@stored_as("Facts")
class Facts(NamedTuple):
    """The aliases, types and attributes of the shard's entities."""

    entity_starts: Starts
    entity_pages: Int32s
    """The facts of the node at each position. `pages` says how to read these two."""
    fields: Int32s
    text_starts: Int64s
    text: Bytes
    field_starts: Int64s
    field_text: Bytes
    """For each field: the kind of its facts, and their attribute's id and name."""


@stored_as("Keys")
class Keys(NamedTuple):
    starts: Starts
    text: Bytes
    alias_owners: Int32s
    """The entity of each alias."""


@stored_as("Hashes")
class Hashes(NamedTuple):
    """Two hash tables. Each is a list of buckets, and each bucket is sorted."""

    id_starts: UInt32s
    ids: UInt32s
    """Positions of entities."""
    key_starts: UInt32s
    keys: UInt32s
    """Numbers of keys."""


@stored_as("Beginnings")
class PrefixIndex(NamedTuple):
    """Places in `Keys.text`, sorted by the text that follows them."""

    first_words: UInt32s
    first_word_minima: UInt32s
    """The least of each `BLOCK` places, which lets a search for the earliest skip most blocks."""
    later_words: UInt32s
    later_word_minima: UInt32s

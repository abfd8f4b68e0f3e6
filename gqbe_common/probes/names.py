"""Probes of names and other text.

Texts travel as UTF-8, each followed by `END`, so that a whole reply is decoded and split at once.
A node's *stored fields* are three such texts: its id, its name and the start of its description.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe.packing import END as END
from gqbe.packing import pack_texts as pack_texts
from gqbe.packing import unpack_texts as unpack_texts
from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Int32s, Int64s, Ragged
from gqbe_common.probes.protocol import MAX_REPLY_VALUES, BroadcastProbe, KeyedProbe, demand, probe

# How a text fits an entity, best first. A loose fit ignores spaces and punctuation.
BY_ID, BY_NAME, BY_ALIAS, BY_LOOSE_NAME, BY_LOOSE_ALIAS = range(5)

MAX_NAMESAKES = 1000
"""How many of the entities that one text fits a first look finds."""
MAX_EDITS = 2

WHOLE_DESCRIPTION = "whole description"
"""The kind of fact that holds a description which may be too long for the stored fields."""

NODE_BITS, FIT_BITS = 31, 3
NODE_MASK, FIT_MASK = (1 << NODE_BITS) - 1, (1 << FIT_BITS) - 1
TEXT_SHIFT = NODE_BITS + FIT_BITS


class TextsReply(NamedTuple):
    packed: Ragged[np.uint8]


@probe("read cards")
class ReadStoredFields(KeyedProbe[TextsReply]):
    """The stored fields of each key."""


@probe("read facts")
class ReadFacts(KeyedProbe[TextsReply]):
    """Each key's other texts, three for a fact: its kind, its attribute's name and the text itself."""

    kinds: list[str]
    attributes: list[str]
    """A fact is sent if it is of one of `kinds`, or if its attribute has one of these ids or names."""


class FindNamesReply(NamedTuple):
    matches: Int64s
    """Sorted. From the highest bits down: the position of a text, how it fits, and the entity."""
    leaders: Int32s
    """Entities among which is the first match of each text."""
    stored_fields: bytes
    """Those of `leaders`, which spare a round where no name is ambiguous."""


@probe("find names")
class FindNames(BroadcastProbe[FindNamesReply]):
    """The entities that have one of these ids, names or aliases."""

    texts: bytes
    """Each text twice: as it was typed, then folded."""
    limit: int = MAX_NAMESAKES
    """For each text: the best fits, then the best known."""

    def check(self, info: GraphInfo) -> None:
        demand(0 < self.limit <= MAX_REPLY_VALUES, "a limit out of range")
        demand(self.texts.count(END) % 2 == 0, "a text without its folded form")

    def merge(self, replies: Sequence[FindNamesReply]) -> FindNamesReply:
        shard_matches, leaders, stored_fields = zip(*replies, strict=True)
        matches = np.concatenate(shard_matches)
        matches.sort()
        if len(matches) > self.limit:
            texts = matches >> TEXT_SHIFT
            matches = matches[np.arange(len(texts)) - np.searchsorted(texts, texts) < self.limit]
        return FindNamesReply(matches, np.concatenate(leaders), b"".join(stored_fields))


class CompleteReply(NamedTuple):
    """Entities, each with the folded name or alias that was found: names first, then best known first."""

    nodes: Int32s
    is_alias: Int32s
    names: list[str]


@probe("complete")
class Complete(BroadcastProbe[CompleteReply]):
    """The first `limit` entities whose folded name begins with `text`, give or take `edits` typing errors."""

    text: str
    limit: int
    edits: int = 0
    later_word: bool = False
    """The text begins at any word but the first."""
    to_end: bool = False
    """The text reaches the end of the name."""

    def check(self, info: GraphInfo) -> None:
        demand(0 < self.limit <= 1 << 20, "a limit out of range")
        demand(0 <= self.edits <= MAX_EDITS, "too many edits")

    def merge(self, replies: Sequence[CompleteReply]) -> CompleteReply:
        nodes = np.concatenate([reply.nodes for reply in replies])
        is_alias = np.concatenate([reply.is_alias for reply in replies])
        names = [name for reply in replies for name in reply.names]
        first = np.lexsort((nodes, is_alias))[: self.limit]
        return CompleteReply(nodes[first], is_alias[first], [names[i] for i in first.tolist()])

"""Answers the probes of names and other text."""

import numpy as np
from numpy.typing import NDArray

from gqbe_common.kernels.arrays import Bytes, Ragged, take_lists
from gqbe_common.probes.names import (
    Complete,
    CompleteReply,
    FindNames,
    FindNamesReply,
    ReadFacts,
    ReadStoredFields,
    TextsReply,
    pack_texts,
    unpack_texts,
)
from index_server.store.handlers import answers
from index_server.store.names.columns import column_facts
from index_server.store.names.exact import find_texts, gather_stored_fields, refuse_past_limit
from index_server.store.names.facts import gather_facts, wanted_fields
from index_server.store.names.layout import Facts, Hashes, Keys, PrefixIndex, Starts, StoredFields
from index_server.store.names.prefixes import LONGEST_PREFIX, earliest_places, matching_ranges
from index_server.store.snapshot.shard import Shard


@answers(ReadStoredFields)
def _read_stored_fields(shard: Shard, probe: ReadStoredFields) -> TextsReply:
    return TextsReply(Ragged(*gather_stored_fields(shard.arrays(StoredFields), probe.keys, shard.count)))


@answers(FindNames)
def _find_names(shard: Shard, probe: FindNames) -> FindNamesReply:
    texts = np.frombuffer(probe.texts, np.uint8)
    matches, leaders, stored_fields = find_texts(
        texts,
        probe.limit,
        shard.arrays(StoredFields),
        shard.arrays(Keys),
        shard.arrays(Hashes),
        shard.number,
        shard.count,
    )
    return FindNamesReply(matches, leaders, stored_fields.tobytes())


@answers(ReadFacts)
def _read_facts(shard: Shard, probe: ReadFacts) -> TextsReply:
    wanted = wanted_fields(shard, probe.kinds, probe.attributes)
    stored = Ragged(*gather_facts(*shard.arrays(Facts), wanted, probe.keys, shard.count))
    if not shard.info.columns or not (
        others := column_facts(shard, probe.keys, probe.kinds, probe.attributes)
    ):
        return TextsReply(stored)
    records = [stored.row(key).tobytes() for key in range(len(probe.keys))]
    for key, facts in others.items():
        texts = iter(unpack_texts(records[key]))
        facts += zip(texts, texts, texts, strict=True)
        facts.sort(key=lambda fact: (fact[1], fact[0]))
        records[key] = pack_texts([text for fact in facts for text in fact])
    starts = np.cumsum([0, *map(len, records)])
    refuse_past_limit(starts[-1])
    return TextsReply(Ragged(starts, np.frombuffer(bytearray().join(records), np.uint8)))


@answers(Complete)
def _complete(shard: Shard, probe: Complete) -> CompleteReply:
    keys, prefixes = shard.arrays(Keys), shard.arrays(PrefixIndex)
    places, minima = prefixes[2:] if probe.later_word else prefixes[:2]
    wanted = pack_texts([probe.text])[: None if probe.to_end else -1][:LONGEST_PREFIX]
    ranges = matching_ranges(places, keys.text, np.frombuffer(wanted, np.uint8), probe.edits)
    name_count = len(keys.starts) - 1 - len(keys.alias_owners)
    count = probe.limit
    while True:
        earliest = earliest_places(places, minima, ranges, count)
        found = np.searchsorted(keys.starts, earliest.astype(keys.starts.dtype), side="right") - 1
        is_alias = found >= name_count
        nodes = found * shard.count + shard.number
        nodes[is_alias] = keys.alias_owners[found[is_alias] - name_count]
        firsts = np.sort(np.unique(nodes, return_index=True)[1])[: probe.limit]
        if len(firsts) == probe.limit or len(earliest) < count:
            names = _read(keys.starts, keys.text, found[firsts])
            return CompleteReply(nodes[firsts].astype(np.int32), is_alias[firsts].astype(np.int32), names)
        count *= 4  # Several of the places belong to one entity.


def _read(starts: Starts, text: Bytes, picks: NDArray[np.integer]) -> list[str]:
    spans = np.column_stack((starts[picks], starts[picks + 1])).astype(np.int64).ravel()
    refuse_past_limit((spans[1::2] - spans[::2]).sum())
    return unpack_texts(take_lists(spans, text, np.arange(0, len(spans), 2))[1].tobytes())

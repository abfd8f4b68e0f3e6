"""Answers the probes of attribute values."""

import numpy as np

from gqbe_common.kernels.arrays import Bytes, Flags, Floats, Int32s, Int64s
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.probes.adjacency import Keys
from gqbe_common.probes.names import END
from gqbe_common.probes.values import (
    NODE_BITS,
    FindTexts,
    FindTextsReply,
    LocateValues,
    ReadCodes,
    ReadCodesReply,
    ScanTexts,
)
from index_server.store.handlers import answers
from index_server.store.names.exact import gather_stored_fields
from index_server.store.names.layout import StoredFields
from index_server.store.snapshot.shard import Shard
from index_server.store.values.layout import Values

_TEXTS_AT_ONCE = 512
"""Even the longest stay within what may be gathered."""


@answers(ReadCodes)
def _read_codes(shard: Shard, probe: ReadCodes) -> ReadCodesReply:
    codes, is_value = probe.keys.astype(np.float64) + 0.5, probe.keys >= shard.info.entity_count
    codes[is_value] = shard.arrays(Values).codes[probe.keys[is_value] // shard.count - _first_value(shard)]
    return ReadCodesReply(codes)


@answers(FindTexts)
def _find_texts(shard: Shard, probe: FindTexts) -> FindTextsReply:
    codes, nodes = shard.arrays(Values)
    starts, ends = _find_codes(codes, nodes, _first_value(shard), shard.count, probe.codes).tolist()
    matches = [
        position << NODE_BITS | node
        for position, (start, end) in enumerate(zip(starts, ends, strict=True))
        for node in nodes[start:end].tolist()
    ]
    return FindTextsReply(np.array(matches, np.int64))


@answers(LocateValues)
def _locate_values(shard: Shard, probe: LocateValues) -> Keys:
    firsts, ends = shard.info.value_starts[probe.labels], shard.info.typed_ends[probe.labels]
    first_node = _first_value(shard) * shard.count + shard.number
    return Keys(_locate(shard.arrays(Values).codes, first_node, shard.count, firsts, ends, probe.codes))


@answers(ScanTexts)
def _scan_texts(shard: Shard, probe: ScanTexts) -> Keys:
    first = probe.first + (shard.number - probe.first) % shard.count
    nodes, found = np.arange(first, probe.end, shard.count, dtype=np.int32), [np.empty(0, np.int32)]
    wanted = np.frombuffer(probe.text.encode().lower(), np.uint8)
    for start in range(0, len(nodes), _TEXTS_AT_ONCE):
        some = nodes[start : start + _TEXTS_AT_ONCE]
        fields = gather_stored_fields(shard.arrays(StoredFields), some, shard.count)
        found.append(some[_scan_names(*fields, wanted, probe.at_start)])
    return Keys(np.concatenate(found))


def _first_value(shard: Shard) -> int:
    """The position of the shard's first value node."""
    return len(range(shard.number, shard.info.entity_count, shard.count))


@kernel
def _find_codes(codes: Floats, nodes: Int32s, first: int, shard_count: int, wanted: Floats) -> Int64s:
    """Where the nodes with each code start, and in a second row where they end."""
    spans = np.empty((2, len(wanted)), np.int64)
    for i, code in enumerate(wanted):
        start, end = 0, len(nodes)
        while start < end:
            middle = (start + end) >> 1
            start, end = (
                (middle + 1, end) if codes[nodes[middle] // shard_count - first] < code else (start, middle)
            )
        while end < len(nodes) and codes[nodes[end] // shard_count - first] == code:
            end += 1
        spans[0, i], spans[1, i] = start, end
    return spans


@kernel
def _locate(
    codes: Floats, first_node: int, shard_count: int, firsts: Int32s, ends: Int32s, wanted: Floats
) -> Int32s:
    """`codes[i]` belongs to the node `first_node + i * shard_count`."""
    located = np.empty(len(wanted), np.int32)
    for i in range(len(wanted)):
        start = max(0, -((first_node - firsts[i]) // shard_count))
        end = max(0, -((first_node - ends[i]) // shard_count))
        position = start + np.searchsorted(codes[start:end], wanted[i])
        located[i] = min(first_node + position * shard_count, ends[i])
    return located


@kernel
def _scan_names(starts: Int64s, text: Bytes, wanted: Bytes, at_start: bool) -> Flags:
    found = np.zeros(len(starts) - 1, np.bool_)
    for position in range(len(found)):
        place = starts[position]
        while text[place] != END:
            place += 1
        place += 1
        while not _begins_with(text, place, wanted) and not at_start and text[place] != END:
            place += 1
        found[position] = _begins_with(text, place, wanted)
    return found


@inline
def _begins_with(text: Bytes, place: int, wanted: Bytes) -> bool:
    """No text holds `END`, so the comparison stops within the name."""
    for i in range(len(wanted)):
        byte = text[place + i]
        if (byte + 32 if 65 <= byte <= 90 else byte + 0) != wanted[i]:
            return False
    return True

"""Finds whole ids, names and aliases by their hashes.

The hash passes over spaces and punctuation, so one look-up finds "Yahoo!" both as itself and as "Yahoo".
"""

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.kernels.arrays import Bytes, Int32s, Int64s, UInt32s
from gqbe_common.kernels.compiling import inline, kernel, widen
from gqbe_common.kernels.prefetch import AHEAD, prefetch
from gqbe_common.probes.names import (
    BY_ALIAS,
    BY_ID,
    BY_LOOSE_NAME,
    BY_NAME,
    END,
    NODE_BITS,
    NODE_MASK,
    TEXT_SHIFT,
)
from index_server.store.names.layout import Hashes, Keys, StoredFields
from index_server.store.names.symbols import next_symbol

# Signs such as + and # are no punctuation: C++ is not C.
_PUNCTUATION = np.isin(np.arange(256), list(b" !\"&'(),-./:;<>?[]`{}"))
_DIGITS = np.isin(np.arange(256), list(b"0123456789"))
_NUMBER_SIGNS = np.isin(np.arange(256), list(b"-."))
BUCKET_SIZE = 2
"""How many entries a table of `Hashes` has for each bucket."""
_MOST_BYTES = 1 << 30


@kernel
def _loose_hash(text: Bytes, start: int) -> int:
    """FNV-1a, over the bytes that tell names apart."""
    hashed = mark = last = 0
    while text[start] != END:
        byte = text[start] + 0  # As a 64-bit number.
        start += 1
        if _PUNCTUATION[byte]:
            mark = mark * 257 + byte
            continue
        # 1.5 is not 15, nor is -5 the same as 5.
        if mark and _DIGITS[byte] and (_DIGITS[last] or (last == 0 and _NUMBER_SIGNS[text[start - 2]])):
            byte += 256
        hashed = (hashed ^ byte) * 0x100000001B3
        mark, last = 0, byte & 255
    return hashed if last else mark


@inline
def _short_hash(hashed: int) -> int:
    return (((hashed ^ (hashed >> 29)) * 0x2545F4914F6CDD1D) >> 32) & 0xFFFFFFFF


@inline
def bucket_of(short_hash: int, bucket_count: int) -> int:
    return (short_hash * bucket_count) >> 32


@kernel
def hash_texts(starts: Int64s, text: Bytes) -> UInt32s:
    """The hash of the first text of each record."""
    hashes = np.empty(len(starts) - 1, np.uint32)
    for i in range(len(hashes)):
        hashes[i] = _short_hash(_loose_hash(text, starts[i]))
    return hashes


@kernel
def _same(one: Bytes, one_start: int, other: Bytes, other_start: int) -> bool:
    while one[one_start] == other[other_start] != END:
        one_start += 1
        other_start += 1
    return bool(one[one_start] == other[other_start])


@kernel
def _entries_with(starts: UInt32s, entries: UInt32s, hashed: int) -> UInt32s:
    bucket = bucket_of(_short_hash(hashed), len(starts) - 1)
    return entries[starts[bucket] : starts[bucket + 1]]


@kernel
def find_texts(
    texts: Bytes,
    limit: int,
    stored: StoredFields,
    keys: Keys,
    hashes: Hashes,
    shard: int,
    shard_count: int,
) -> tuple[Int64s, Int32s, Bytes]:
    """The fields of `FindNamesReply`."""
    name_count = len(hashes.ids)
    starts = [0]
    for i in range(len(texts)):
        if texts[i] == END:
            starts.append(i + 1)
    matches, leaders = starts[:0], starts[:0]
    for number in range(len(starts) // 2):
        typed, folded = starts[2 * number], starts[2 * number + 1]
        earlier, tag = len(matches), number << TEXT_SHIFT
        for position in _entries_with(hashes.id_starts, hashes.ids, _loose_hash(texts, typed)):
            _, fields = gather_stored_fields(stored, np.full(1, position, np.int32), widen(1))
            if _same(texts, typed, fields, widen(0)):
                matches.append(tag | BY_ID << NODE_BITS | position * shard_count + shard)
        hashed = _loose_hash(texts, folded)
        # Exact fits, then loose ones. Keys come in the order of their fit and entity, so matches do too.
        for fit in range(BY_NAME, BY_LOOSE_NAME + 1, BY_LOOSE_NAME - BY_NAME):
            for key in _entries_with(hashes.key_starts, hashes.keys, hashed):
                if len(matches) - earlier == limit or texts[folded] == END:
                    break
                exact = _same(texts, folded, keys.text, widen(keys.starts[key]))
                if exact != (fit == BY_NAME) or _loose_hash(keys.text, widen(keys.starts[key])) != hashed:
                    continue
                if key < name_count:
                    matches.append(tag | fit << NODE_BITS | key * shard_count + shard)
                else:
                    alias_fit = fit + BY_ALIAS - BY_NAME
                    matches.append(tag | alias_fit << NODE_BITS | keys.alias_owners[key - name_count])
        if len(matches) > earlier:
            leaders.append(matches[earlier] & NODE_MASK)
    nodes = np.array(leaders, np.int32)
    return (
        np.array(matches, np.int64),
        nodes,
        gather_stored_fields(stored, nodes, shard_count)[1],
    )


@kernel
def refuse_past_limit(size: int) -> None:
    if size > _MOST_BYTES:
        raise InvalidRequestError("The result's texts would pass 1 GiB. Ask for fewer answers or attributes.")


@kernel
def gather_stored_fields(stored: StoredFields, nodes: Int32s, shard_count: int) -> tuple[Int64s, Bytes]:
    stored_starts, stored_fields = stored.starts, stored.text
    starts = np.empty(len(nodes) + 1, np.int64)
    sources = np.empty(len(nodes), np.int64)
    starts[0] = 0
    for i in range(len(nodes)):
        sources[i] = nodes[i] // shard_count
    for i, position in enumerate(sources):
        if i + 2 * AHEAD < len(nodes):
            prefetch(stored_starts, sources[i + 2 * AHEAD])
        sources[i] = stored_starts[position]
        starts[i + 1] = starts[i] + stored_starts[position + 1] - sources[i]
    refuse_past_limit(starts[-1])
    gathered = np.empty(starts[-1], np.uint8)
    for i in range(len(nodes)):
        if i + 2 * AHEAD < len(nodes):
            prefetch(stored_fields, sources[i + 2 * AHEAD])
            prefetch(stored_fields, sources[i + 2 * AHEAD] + 32)
        # Unsigned places spare numba the check for negative ones, at each byte.
        source, target = sources[i], starts[i]
        for j in range(starts[i + 1] - target):
            gathered[np.uint64(target + j)] = stored_fields[np.uint64(source + j)]
    return _expand(stored, starts, gathered) if len(stored.symbols) else (starts, gathered)


@kernel
def _expand(stored: StoredFields, code_starts: Int64s, codes: Bytes) -> tuple[Int64s, Bytes]:
    starts = np.zeros(len(code_starts), np.int64)
    place = size = 0
    for i in range(1, len(starts)):
        while place < code_starts[i]:
            symbol, place = next_symbol(codes, place)
            size += stored.symbol_starts[symbol + 1] - stored.symbol_starts[symbol]
        starts[i] = size
    refuse_past_limit(size)
    text = np.empty(size, np.uint8)
    place = size = 0
    while place < len(codes):
        symbol, place = next_symbol(codes, place)
        for source in range(stored.symbol_starts[symbol], stored.symbol_starts[symbol + 1]):
            text[np.uint64(size)] = stored.symbols[np.uint64(source)]
            size += 1
    return starts, text

"""Writes each shard's cards, facts and name indexes. Rows stream from the database in batches."""

from array import array
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe.errors import BuildError
from gqbe_protocol.arrays import Bytes, Int32s, Int64s, UInt32s
from gqbe_protocol.name_probes import END
from index_server.build.context import BuildContext
from index_server.names.beginnings import later_word_places, sort_places
from index_server.names.bulk_folding import as_ragged, fold_all, names_from_ids
from index_server.names.exact import hash_entries
from index_server.names.layout import BLOCK, DESCRIPTION_LENGTH, Beginnings, Cards, Facts, Hashes, Keys

_BATCH_ROWS = 1 << 16

_NODES = f"""
SELECT id, name,
    CASE WHEN strlen(description) > {DESCRIPTION_LENGTH} AND length(description) > {DESCRIPTION_LENGTH}
    THEN left(description, {DESCRIPTION_LENGTH - 1}) || '…' ELSE coalesce(description, '') END
FROM nodes WHERE {{owned}} ORDER BY number
"""

# What a card says already is a fact only where an attribute gave it. A description that the card
# cuts short is kept whole, under a kind of its own.
_FACTS = f"""
SELECT number, kind::VARCHAR AS kind, attribute, coalesce(attribute_name, '') AS attribute_name, text
FROM node_texts WHERE {{owned}} AND (kind NOT IN ('name', 'description') OR attribute <> '')
UNION ALL
SELECT number, 'whole description', '', '', description
FROM nodes WHERE {{owned}} AND strlen(description) > {DESCRIPTION_LENGTH}
ORDER BY number, attribute_name, attribute, kind, text
"""


class _Records:
    """A growing list of records, each of one text or several."""

    def __init__(self) -> None:
        self._starts = array("q", [0])
        self._text = bytearray()

    def extend(self, *columns: pa.Array) -> None:
        starts, text = as_ragged(_join(*columns))
        self._starts.frombytes((starts[1:] + len(self._text)).tobytes())
        self._text += text.data

    def arrays(self) -> tuple[Int64s, Bytes]:
        """Read-only like a snapshot's arrays, so that the kernels are compiled once for both."""
        starts, text = memoryview(self._starts).toreadonly(), memoryview(self._text).toreadonly()
        return np.frombuffer(starts, np.int64), np.frombuffer(text, np.uint8)


def write_names(context: BuildContext) -> None:
    for shard in range(context.shard_count):
        keys = _Records()
        id_hashes = _write_cards(context, shard, keys)
        alias_owners = _write_facts(context, shard, keys)
        _write_indexes(context, shard, Keys(*keys.arrays(), alias_owners), id_hashes)


def _write_cards(context: BuildContext, shard: int, keys: _Records) -> Int64s:
    """Also adds the names to `keys`. Returns the hashes of the ids."""
    cards = _Records()
    entities = entities_left = len(range(shard, context.entity_count, context.shard_count))
    for ids, names, descriptions in _batches(context, shard, _NODES):
        if names.null_count:
            names = pc.coalesce(names.cast(pa.large_string()), names_from_ids(ids))
        cards.extend(ids, names, descriptions)
        if entities_left > 0:
            keys.extend(fold_all(names[:entities_left]))
        entities_left -= len(ids)
    starts, text = cards.arrays()
    context.write(shard, Cards(starts, text))
    return hash_entries(starts[:entities], text)


def _write_facts(context: BuildContext, shard: int, keys: _Records) -> Int32s:
    """Also adds the aliases to `keys`. Returns their owners."""
    counts = np.zeros(len(range(shard, context.node_count, context.shard_count)) + 1, np.int64)
    texts, fields, alias_owners = _Records(), array("i"), array("i")
    field_numbers: dict[bytes, int] = {}
    for numbers, kinds, attributes, attribute_names, values in _batches(context, shard, _FACTS):
        owners = numbers.to_numpy().astype(np.int32)
        np.add.at(counts, owners // context.shard_count + 1, 1)
        texts.extend(values)
        coded = _join(kinds, attributes, attribute_names).dictionary_encode()
        known = [field_numbers.setdefault(each, len(field_numbers)) for each in coded.dictionary.to_pylist()]
        fields.frombytes(np.array(known, np.int32)[coded.indices.to_numpy()].tobytes())
        is_alias = pc.equal(kinds, "alias")
        keys.extend(fold_all(values.filter(is_alias)))
        alias_owners.frombytes(owners[is_alias.to_numpy(zero_copy_only=False)].tobytes())
    field_text = as_ragged(pa.array(field_numbers.keys(), pa.large_binary()))
    context.write(shard, Facts(np.cumsum(counts), np.array(fields, np.int32), *texts.arrays(), *field_text))
    return np.array(alias_owners, np.int32)


def _write_indexes(context: BuildContext, shard: int, keys: Keys, id_hashes: Int64s) -> None:
    if len(keys.text) >= 1 << 32:
        raise BuildError("The names on one shard pass 4 GiB. Build with more shards.")
    context.write(shard, keys)
    id_hashes.sort()
    context.write(shard, Hashes(id_hashes, np.sort(hash_entries(keys.starts[:-1], keys.text))))
    first_words = _sorted_with_minima(keys.starts[:-1].astype(np.uint32), keys.text)
    later_words = _sorted_with_minima(later_word_places(keys.starts, keys.text), keys.text)
    context.write(shard, Beginnings(*first_words, *later_words))


def _sorted_with_minima(places: UInt32s, text: Bytes) -> tuple[UInt32s, UInt32s]:
    sort_places(places, text)
    return places, places[: len(places) // BLOCK * BLOCK].reshape(-1, BLOCK).min(axis=1)


def _batches(context: BuildContext, shard: int, query: str) -> Iterator[list[pa.Array]]:
    rows = context.db.sql(query.format(owned=f"number % {context.shard_count} = {shard}"))
    return (batch.columns for batch in rows.to_arrow_reader(_BATCH_ROWS))


def _join(*columns: pa.Array) -> pa.Array:
    """The texts of each row, each followed by `END`."""
    nothing, end = (pa.scalar(part, pa.large_binary()) for part in (b"", bytes([END])))
    return pc.binary_join_element_wise(*(column.cast(pa.large_binary()) for column in columns), nothing, end)

"""Makes a block's stored fields, facts, keys and codes of values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.kernels.arrays import Int32s, UInt32s
from gqbe_common.probes.names import END, WHOLE_DESCRIPTION
from gqbe_common.values import text_codes
from index_server.build.bulk_folding import as_frozen, as_ragged, fold_all, names_from_ids
from index_server.build.graph.partitioning import Block
from index_server.build.graph.texts import TextKind, shown
from index_server.build.tasks.exchange import whole
from index_server.build.tasks.task import Task
from index_server.store.names.exact import hash_texts
from index_server.store.names.layout import DESCRIPTION_LENGTH

FACT_KINDS = sorted([*(kind.name.lower() for kind in TextKind if kind <= TextKind.VALUE), WHOLE_DESCRIPTION])
"""A fact's *field* is its attribute's rank times their number, plus its kind's place here."""
_KIND_PLACES = [FACT_KINDS.index(kind.name.lower()) for kind in TextKind if kind <= TextKind.VALUE]

# A stored field is also a fact only where an attribute gave it. A description that is stored in
# part is kept whole, under a kind of its own.
_FACTS = f"""
SELECT number, attribute * {len(FACT_KINDS)} + {_KIND_PLACES}[kind + 1] AS field, text
FROM texts WHERE kind NOT IN ({TextKind.NAME}, {TextKind.DESCRIPTION}) OR attribute <> 0
UNION ALL
SELECT number, {FACT_KINDS.index(WHOLE_DESCRIPTION)}, text
FROM texts WHERE kind = {TextKind.DESCRIPTION} AND is_shown AND strlen(text) > {DESCRIPTION_LENGTH}
ORDER BY ALL
"""


def index_entities(
    task: Task, block: Block, entities: pa.Table, texts: pa.Table, shard_count: int
) -> pa.Table:
    """Returns the entities that have no name, but for large tables' rows, whose ids are not searched."""
    facts = task.query(_FACTS, texts=texts)
    owners, fields = facts["number"].to_numpy(), facts["field"].to_numpy()
    task.scatter(
        "facts", pa.table({"field": fields, "text": join(facts["text"])}), owners % shard_count, shard_count
    )
    aliases = facts.filter(fields % len(FACT_KINDS) == FACT_KINDS.index("alias"))
    _send_keys(task, "aliases", aliases["number"].to_numpy(), aliases["text"], shard_count)

    ids, numbers = whole(entities["id"]), entities["number"].to_numpy()
    given, descriptions = (
        shown(texts, kind, len(ids), block.first) for kind in (TextKind.NAME, TextKind.DESCRIPTION)
    )
    names = given.cast(pa.large_string())
    is_unnamed = pc.and_(given.is_null(), entities["table"].to_numpy() < 0)
    if is_unnamed.true_count:
        names = pc.if_else(is_unnamed, names_from_ids(ids), names)
    _send_keys(task, "names", numbers, names, shard_count)
    titles = pc.coalesce(given.cast(names.type), whole(entities["caption"]).cast(names.type), names)
    records = join(ids, titles, _shortened(descriptions.fill_null("")))
    fact_counts = np.bincount(owners - block.first, minlength=len(ids))
    table = pa.table({"record": records, "id_hash": _hashes(records), "facts": fact_counts})
    task.scatter("entity fields", table, numbers % shard_count, shard_count)
    return entities.select(["number", "id"]).filter(is_unnamed)


def index_values(task: Task, block: Block, shard_count: int) -> None:
    """A value has no id, which would only repeat its text."""
    assert block.value_range is not None
    nodes = task.exchange.read("value nodes", block.value_range)
    codes, is_text = nodes["code"].to_numpy().copy(), nodes["code"].is_null().to_numpy()
    codes[is_text] = text_codes(
        as_ragged(join(fold_all(nodes["text"].filter(is_text)))).values.tobytes().split(bytes([END]))[:-1]
    )
    nothing, numbers = pa.repeat("", len(nodes)), np.arange(block.first, block.end, dtype=np.int32)
    shards = numbers % shard_count
    task.scatter(
        "value fields", pa.table({"record": join(nothing, nodes["text"], nothing)}), shards, shard_count
    )
    task.scatter("codes", pa.table({"node": numbers, "code": codes, "is_text": is_text}), shards, shard_count)


def join(*columns: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The texts of each row, each followed by `END`."""
    nothing, end = (pa.scalar(part, pa.large_binary()) for part in (b"", bytes([END])))
    joined = pc.binary_join_element_wise(
        *(column.cast(pa.large_binary()) for column in columns), nothing, end
    )
    return whole(joined) if isinstance(joined, pa.ChunkedArray) else joined


def _send_keys(task: Task, name: str, owners: Int32s, texts: pa.Array, shard_count: int) -> None:
    keys = join(fold_all(texts))
    task.scatter(
        name,
        pa.table({"owner": owners, "key": keys, "hash": _hashes(keys)}),
        owners % shard_count,
        shard_count,
    )


def _hashes(records: pa.Array) -> UInt32s:
    return hash_texts(*as_frozen(records))


def _shortened(descriptions: pa.Array) -> pa.Array:
    is_long = pc.greater(pc.utf8_length(descriptions), DESCRIPTION_LENGTH)
    starts = pc.utf8_slice_codeunits(descriptions.filter(is_long), 0, DESCRIPTION_LENGTH - 1)
    return pc.replace_with_mask(descriptions, is_long, pc.binary_join_element_wise(starts, "…", ""))

"""Reads the aliases, types and attributes of entities."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gqbe_common.kernels.arrays import Bytes, Flags, Int32s, Int64s
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.probes.names import END, unpack_texts
from gqbe_common.text.folding import fold
from index_server.store.names.exact import refuse_past_limit
from index_server.store.names.layout import Facts, Starts
from index_server.store.pages import paged
from index_server.store.snapshot.shard import Shard


def wanted_fields(shard: Shard, kinds: Sequence[str], attributes: Sequence[str]) -> Flags:
    """For each of the shard's fields, whether it is of one of the kinds or of one of the attributes."""
    facts, fields = shard.arrays(Facts), shard.derived(_index_fields)
    wanted = np.zeros(len(facts.field_starts) - 1, np.bool_)
    for key in (*(("kind", kind) for kind in kinds), *(("attribute", fold(name)) for name in attributes)):
        if key[1] and key in fields:
            wanted[fields[key]] = True
    return wanted


def _index_fields(shard: Shard) -> dict[tuple[str, str], Int64s]:
    fields, texts = defaultdict(list), iter(unpack_texts(shard.arrays(Facts).field_text.tobytes()))
    for field, (kind, attribute, name) in enumerate(zip(texts, texts, texts, strict=True)):
        for key in ("kind", kind), ("attribute", fold(attribute)), ("attribute", fold(name)):
            fields[key].append(field)
    return {key: np.array(numbers) for key, numbers in fields.items()}


@inline
def _copy_text(source: Bytes, start: int, target: Bytes, size: int) -> tuple[int, int]:
    """Copies a text with its `END`, as far as the target has room. Returns where it ends in both."""
    while True:
        if size < len(target):
            target[size] = source[start]
        start, size = start + 1, size + 1
        if source[start - 1] == END:
            return start, size


@kernel
def gather_facts(
    entity_starts: Starts,
    entity_pages: Int32s,
    fields: Int32s,
    text_starts: Int64s,
    text: Bytes,
    field_starts: Int64s,
    field_text: Bytes,
    wanted: Flags,
    nodes: Int32s,
    shard_count: int,
) -> tuple[Int64s, Bytes]:
    """The reply to `ReadFacts`, from the arrays of `Facts`."""
    starts, gathered = np.zeros(len(nodes) + 1, np.int64), np.empty(0, np.uint8)
    for is_measured in (False, True):
        size = starts[0]
        for i, node in enumerate(nodes):
            position = paged(entity_pages, node // shard_count)
            for fact in range(entity_starts[position], entity_starts[position + 1]):
                if wanted[fields[fact]]:
                    place, size = _copy_text(field_text, field_starts[fields[fact]], gathered, size)
                    place, _ = _copy_text(field_text, place, gathered, len(gathered))  # The id is not sent.
                    _, size = _copy_text(field_text, place, gathered, size)
                    _, size = _copy_text(text, text_starts[fact], gathered, size)
            refuse_past_limit(size)
            starts[i + 1] = size
        if not is_measured:
            gathered = np.empty(size, np.uint8)
    return starts, gathered

"""Writes a shard's stored fields, facts and name indexes."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe.errors import BuildError
from gqbe_common.kernels.arrays import Bytes, Int64s, Ragged, take_lists
from gqbe_common.probes.names import pack_texts
from index_server.build.blocks.fields import FACT_KINDS
from index_server.build.bulk_folding import as_binary, as_frozen, as_ragged
from index_server.build.graph.ranges import starts_of
from index_server.build.shard.spool import Spool, Starts, invert, query_rows
from index_server.build.tasks.exchange import whole
from index_server.build.tasks.task import BATCH_ROWS, Task
from index_server.build.writer import PartWriter
from index_server.store.names.exact import BUCKET_SIZE, bucket_of
from index_server.store.names.layout import BLOCK, Facts, Hashes, Keys, PrefixIndex, StoredFields
from index_server.store.names.prefixes import DEPTH, later_word_places
from index_server.store.names.symbols import encode, learn_symbols, symbol_trie

SHORTENED_BYTES = 1 << 26
"""Fewer stored fields than this stay as they are, which is faster to write and to read."""
_SAMPLE_BYTES = 1 << 20
_LONGEST_SAMPLED = 1 << 10


def write_names(task: Task, writer: PartWriter, nodes: range, attributes: list[tuple[str, str]]) -> None:
    fact_starts, hashes = Starts(task, np.int64), Spool(task, np.int64)
    for entities in task.pieces("entity fields"):
        hashes.append(entities["id_hash"].to_numpy())
        fact_starts.add_lengths(entities["facts"].to_numpy())
    fact_starts.close(len(nodes))

    def records() -> Iterator[pa.Array]:
        return (
            whole(each["record"]) for each in chain(task.pieces("entity fields"), task.pieces("value fields"))
        )

    write_stored_fields(task, writer, records)
    _write_buckets(task, writer, hashes, "id")
    _write_facts(task, writer, fact_starts, attributes)
    _write_keys(task, writer)


def write_stored_fields(task: Task, writer: PartWriter, records: Callable[[], Iterator[pa.Array]]) -> None:
    sizes = np.array([(len(each), len(as_ragged(each).values)) for each in records()]).sum(axis=0)
    symbols = learn_symbols(*_sample(records(), *sizes)) if sizes[1] >= SHORTENED_BYTES else []
    starts, trie = Starts(task, np.int64), symbol_trie(symbols) if symbols else None

    def texts() -> Iterator[Bytes]:
        for each in records():
            own_starts, text = as_ragged(each) if trie is None else encode(trie, *as_frozen(each))
            starts.add_lengths(np.diff(own_starts))
            yield text

    writer.write_pieces(StoredFields, "text", np.uint8, texts())
    starts.move_narrowed_to(writer, StoredFields, "starts")
    symbol_text = np.frombuffer(b"".join(symbols), np.uint8)
    writer.write(StoredFields, symbol_starts=starts_of(list(map(len, symbols))), symbols=symbol_text)


def _sample(records: Iterator[pa.Array], count: int, size: int) -> Ragged[np.uint8]:
    """Evenly spaced records, however the pieces are cut."""
    picks, done, found = np.arange(0, count, size // _SAMPLE_BYTES | 1), 0, []
    for each in records:
        found.append(each.take(picks[(picks >= done) & (picks < done + len(each))] - done))
        done += len(each)
    return as_frozen(pc.binary_slice(pa.concat_arrays(found), 0, _LONGEST_SAMPLED))


def _write_facts(
    task: Task, writer: PartWriter, entity_starts: Starts, attributes: list[tuple[str, str]]
) -> None:
    """A shard numbers its fields in the order of their first use."""
    starts, fields = Starts(task, np.int64), Spool(task, np.int32)
    numbers: dict[int, int] = {}

    def texts() -> Iterator[Bytes]:
        for facts in task.pieces("facts"):
            coded = whole(facts["field"]).dictionary_encode()
            known = [numbers.setdefault(field, len(numbers)) for field in coded.dictionary.to_pylist()]
            fields.append(np.array(known, np.int32)[coded.indices.to_numpy()])
            yield starts.add_records(facts["text"])

    writer.write_pieces(Facts, "text", np.uint8, texts())
    starts.move_to(writer, Facts, "text_starts")
    parts = (divmod(field, len(FACT_KINDS)) for field in numbers)
    described = [pack_texts([FACT_KINDS[kind], *reversed(attributes[rank])]) for rank, kind in parts]
    field_text = np.frombuffer(b"".join(described), np.uint8)
    writer.write(Facts, field_text=field_text, field_starts=starts_of(list(map(len, described))))
    entity_starts.move_paged_to(writer, Facts, "entity", entity_starts.narrow())
    fields.move_to(writer, Facts, "fields")


def _write_keys(task: Task, writer: PartWriter) -> None:
    starts, text, hashes = Starts(task, np.int64), Spool(task, np.uint8), Spool(task, np.int64)
    for keys in _keys(task):
        text.append(starts.add_records(keys["key"]))
        hashes.append(
            np.where(pc.binary_length(keys["key"]).to_numpy() > 1, keys["hash"].to_numpy(), np.int64(-1))
        )
    if text.length >= 1 << 32:
        raise BuildError("The names on one shard pass 4 GiB. Build with more shards.")
    starts.move_narrowed_to(writer, Keys, "starts")
    text.move_to(writer, Keys, "text")
    writer.write_pieces(
        Keys, "alias_owners", np.int32, (each["owner"].to_numpy() for each in task.pieces("aliases"))
    )
    _write_buckets(task, writer, hashes, "key")
    for name, is_first in (("first_word", True), ("later_word", False)):
        places = Spool(task, np.uint32)
        for rows in query_rows(
            task, "SELECT place FROM rows ORDER BY suffix, place", _suffixes(task, is_first)
        ):
            places.append(rows["place"].to_numpy())
        writer.write_pieces(PrefixIndex, f"{name}s", np.uint32, places.pieces())
        blocks = (piece[: len(piece) // BLOCK * BLOCK].reshape(-1, BLOCK) for piece in places.pieces())
        writer.write_pieces(PrefixIndex, f"{name}_minima", np.uint32, (each.min(axis=1) for each in blocks))


def _keys(task: Task) -> Iterator[pa.Table]:
    for keys in chain(task.pieces("names"), task.pieces("aliases")):
        yield from (keys[start : start + BATCH_ROWS] for start in range(0, len(keys), BATCH_ROWS))


def _suffixes(task: Task, of_first_words: bool) -> Iterator[pa.Table]:
    """Each place where a search can begin, with the bytes by which it is sorted."""
    done = 0
    for keys in _keys(task):
        starts, text = as_frozen(whole(keys["key"]))
        places = (
            starts[:-1][np.diff(starts) > 1]
            if of_first_words
            else later_word_places(starts, text).astype(np.int64)
        )
        spans = np.column_stack(
            (places, np.minimum(starts[starts.searchsorted(places, "right")], places + DEPTH))
        )
        suffixes = as_binary(*take_lists(spans.ravel(), text.copy(), np.arange(0, spans.size, 2)))
        yield pa.table({"suffix": suffixes, "place": (done + places).astype(np.uint32)})
        done += len(text)


def _write_buckets(task: Task, writer: PartWriter, hashes: Spool, name: str) -> None:
    """An entry whose hash is negative is left out."""
    count = sum(int(np.count_nonzero(piece >= 0)) for piece in hashes.pieces()) // BUCKET_SIZE + 1

    def pairs() -> Iterator[Int64s]:
        done = 0
        for piece in hashes.pieces():
            buckets = bucket_of.py_func(piece, count)  # type: ignore[attr-defined]
            yield (buckets << 32 | np.arange(done, done := done + len(piece)))[piece >= 0]

    starts, entries = invert(task, pairs(), count, np.uint32)
    starts.move_to(writer, Hashes, f"{name}_starts")
    entries.move_to(writer, Hashes, f"{name}s")

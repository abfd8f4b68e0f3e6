"""Indexes the words of the columns' values, and writes what all shards share of those values."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Bytes, Int64s, take_lists
from gqbe_common.text.tokens import Words, find_words, spell_out, split_words
from index_server.build.blocks.compounds import find_compounds
from index_server.build.blocks.fields import join
from index_server.build.bulk_folding import as_binary, as_ragged, first_uses, fold_all
from index_server.build.columns.packer import Packer, array_in, write_packed
from index_server.build.columns.packing import PackedLabels
from index_server.build.graph.labels import strings
from index_server.build.graph.partitioning import Graph
from index_server.build.graph.ranges import starts_of
from index_server.build.shard.names import write_stored_fields
from index_server.build.shard.words import may_be_letters
from index_server.build.tasks.exchange import whole
from index_server.build.tasks.stages import Stages
from index_server.build.tasks.task import Task
from index_server.build.writer import Draft, PartWriter
from index_server.store.postings.layout import END_WORD, FIRST_WORD, POSTING_STARTS, ColumnWords
from index_server.store.values.layout import SharedCodes

CHUNK_VALUES = 1 << 17
_LAST_SECTION = 1 << 20
_SAMPLED_TEXTS = 200


def index_column_words(
    stages: Stages, graph: Graph, packed: PackedLabels, shard_count: int, shared: Draft
) -> Draft:
    """Returns the shared file, with its new arrays."""
    if not packed.steps:
        return shared
    names, chunks, token_count = [], [], 0
    for (step, keys, targets, _), _, _, edges, _ in packed.steps:
        kind = graph.naming.labels[step >> 1][0]
        if kind >= Kind.TYPE and not step & 1:
            is_type = kind == Kind.TYPE
            names.append(
                spell_out(packed.domains[keys][0] if is_type else graph.naming.label_names[step >> 1])
            )
            token_count += edges * len(split_words(names[-1]))
            first, end = packed.domains[targets][1]
            starts = range(first, first if is_type else end, CHUNK_VALUES)
            chunks += [range(start, min(start + CHUNK_VALUES, end)) for start in starts]
    work = partial(_index_chunk, value_starts=graph.value_starts, shard_count=shard_count)
    items = [names, *sorted(chunks, key=lambda chunk: chunk.start)]
    token_count += sum(stages.run("Indexing columns", work, items, first=len(graph.blocks)))
    write = partial(_write_shared, token_count=token_count, shard_count=shard_count)
    (shared,) = stages.run("Writing shared words", write, [shared])
    stages.exchange.discard("chunk")
    return shared


def _index_chunk(task: Task, chunk: range | list[str], value_starts: Int64s, shard_count: int) -> int:
    """Returns how many words the cells with these values have. Of names, it only tells the spellings."""
    values = (
        _read_values(task, chunk, value_starts)
        if isinstance(chunk, range)
        else pa.table({"text": strings(chunk)})
    )
    starts, text = as_ragged(fold_all(values["text"]))
    text = text.copy()
    words = find_words(starts, text)
    coded = pa.array(words.hashes).dictionary_encode()
    _tell_spellings(task, text, words, coded, shard_count)
    if not isinstance(chunk, range):
        return 0
    prose = values["text"].filter(values["code"].is_null())
    prose = prose.take(np.arange(0, len(prose), len(prose) // _SAMPLED_TEXTS + 1))
    task.keep("language sample", pa.table({"start": pc.utf8_slice_codeunits(prose, 0, 400)}))

    hashes, lengths = coded.dictionary.to_numpy(), np.diff(words.starts)
    order, ranks = hashes.argsort(), np.empty(len(hashes), np.int64)
    ranks[order] = np.arange(len(order))
    tokens = ranks[coded.indices.to_numpy()]
    pairs = np.sort(tokens << 32 | np.arange(len(chunk)).repeat(lengths))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    lists = (
        starts_of(np.bincount(pairs >> 32, minlength=len(order))),
        pairs & 0xFFFFFFFF,
        words.starts,
        tokens,
    )
    packer = Packer()
    fields = np.array([chunk.start, chunk.stop, 0, len(order), *map(packer.add, lists)])
    task.keep("chunk", packer.table(fields=fields, hashes=hashes[order]))
    return int(lengths @ values["uses"].to_numpy())


def _read_values(task: Task, chunk: range, value_starts: Int64s) -> pa.Table:
    first, last = (value_starts.searchsorted([chunk.start, chunk.stop - 1], "right") - 1).tolist()
    ranges = pa.concat_tables(task.exchange.read("value nodes", each) for each in range(first, last + 1))
    return ranges.slice(chunk.start - value_starts[first], len(chunk))


def _tell_spellings(
    task: Task, text: Bytes, words: Words, coded: pa.DictionaryArray, shard_count: int
) -> None:
    """The first shard files the words of letters with its own, for their stems and for mistyped words."""
    spellings = as_binary(*take_lists(words.spans, text, 2 * first_uses(coded)))
    sections = np.full(len(spellings), _LAST_SECTION)
    found = pa.table({"hash": coded.dictionary, "section": sections, "spelling": spellings})
    keys, compounds = find_compounds(text, words)
    for name, table in (
        ("words", found.filter(may_be_letters(spellings.cast(pa.large_string())))),
        ("compounds", pa.table({"key": keys, "text": as_binary(*compounds)})),
        ("tokens", pa.table({"token": np.empty(0, np.int32)})),
        ("documents", pa.table({"length": np.empty(0, np.int64)})),
    ):
        task.write(name, [table, *[table[:0]] * (shard_count - 1)])


def _write_shared(task: Task, draft: Draft, token_count: int, shard_count: int) -> Draft:
    writer, tables = PartWriter(draft), partial(task.pieces, "chunk")
    shifts = write_packed(writer, ColumnWords, tables)
    writer.write_pieces(ColumnWords, "hashes", np.int64, (array_in(table, "hashes") for table in tables()))
    chunks, done = [np.empty(0, np.int64)], 0
    for table, shift in zip(tables(), shifts, strict=True):
        chunks.append(fields := array_in(table, "fields").copy())
        fields[[FIRST_WORD, END_WORD]] += done
        fields[POSTING_STARTS:] += shift
        done = fields[END_WORD]
    writer.write(ColumnWords, chunks=np.concatenate(chunks), token_count=np.array([token_count]))
    if shard_count > 1:
        values = partial(task.pieces, "value nodes")

        def records() -> Iterator[pa.Array]:
            return (
                join(pa.repeat("", len(each)), whole(each["text"]), pa.repeat("", len(each)))
                for each in values()
            )

        write_stored_fields(task, writer, records)
        writer.write_pieces(
            SharedCodes, "codes", np.float64, (each["code"].fill_null(0).to_numpy() for each in values())
        )
    return writer.draft

"""Keyword search in large tables. A word is posted to the values that hold it, and they lead to the rows.

A row has no stored document for its columns. One is put together whenever the row is looked at.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from gqbe_common.columns import read_layout
from gqbe_common.kernels.arrays import Int32s, Int64s, UInt32s
from gqbe_common.kernels.compiling import inline, kernel, widen
from gqbe_common.probes.adjacency import UNLIMITED
from gqbe_common.probes.postings import NOT_OWN_TEXT, TERM, Terms
from gqbe_common.text.tokens import hash_word, spell_out, split_words
from index_server.store.adjacency.columns import column_cells
from index_server.store.adjacency.edges import Edges, edges_of, neighbour_at, packed_span, packed_steps
from index_server.store.adjacency.joins import read_neighbours
from index_server.store.adjacency.layout import span
from index_server.store.names.columns import value_columns
from index_server.store.packing import unpack, unpack_all
from index_server.store.postings.layout import (
    END_VALUE,
    END_WORD,
    FIRST_VALUE,
    FIRST_WORD,
    NO_WORD,
    OPENS_TEXT,
    POSTING_STARTS,
    POSTINGS,
    PROSE,
    SCHEMA,
    TOKEN_STARTS,
    TOKENS,
    WORD_SHIFT,
    ColumnWords,
    TextIndex,
    find_word_slot,
    insert_words,
    word_home,
)
from index_server.store.snapshot.shard import Shard


class _Words(NamedTuple):
    chunks: Int64s
    """A row for each."""
    hashes: Int64s
    blocks: UInt32s
    words: UInt32s
    name_starts: Int64s
    names: Int64s
    """For each packed step, the words of its attribute's name or of its type. A reference has none."""
    first_chunks: Int64s
    """For each packed step, the first chunk of its values, or -1."""


def _open_words(shard: Shard) -> _Words:
    (domains, steps, _), stored = read_layout(shard.info.columns), shard.shared_arrays(ColumnWords)
    chunks, first_chunks = stored.chunks.reshape(-1, TOKENS + 1), np.full(len(steps), -1)
    names: list[list[int]] = [[] for _ in steps]
    for position, kind, _, name in shard.derived(value_columns):
        _, keys, targets, _ = steps[position]
        names[position] = list(map(hash_word, split_words(spell_out(name or domains[keys].table))))
        if kind == "value":
            first_chunks[position] = chunks[:, FIRST_VALUE].searchsorted(domains[targets].firsts[0])
    flat = np.array([word for name in names for word in name], np.int64)
    return _Words(chunks, *stored[1:4], np.cumsum([0, *map(len, names)]), flat, first_chunks)


def rows_with_term(shard: Shard, terms: Terms, term: int) -> Iterator[Int32s]:
    """Lists of the shard's rows, among which are all that hold the term in a column or in a column's name."""
    domains, steps, _ = read_layout(shard.info.columns)
    heads = [*np.flatnonzero(terms.values[terms.starts[:-1]] == TERM).tolist(), len(terms.starts) - 1]
    for phrase in (terms.row(row)[1:].tolist() for row in range(heads[term] + 1, heads[term + 1])):
        for position in _named_by(shard, phrase) if terms.row(heads[term])[1] & NOT_OWN_TEXT else ():
            yield _rows(shard, position)[column_cells(shard, position) > 0]
        for position, values in _values_with(shard, phrase):
            if shard.count == 1:
                yield _back_from(shard, position, values, UNLIMITED)[2]
            else:  # A value's list of rows may be on another shard.
                has_phrase = np.zeros(domains[steps[position].targets].size + 1, np.bool_)
                has_phrase[domains[steps[position].targets].cells_of(values)] = True
                yield _rows(shard, position)[has_phrase[column_cells(shard, position)]]


def count_cells(shard: Shard, word: int) -> int:
    """This shard's part of how many cells hold a word, in their values or in their columns' names."""
    count = sum(np.count_nonzero(column_cells(shard, position)) for position in _named_by(shard, [word]))
    for position, values in _values_with(shard, [word]):
        count += _back_from(shard, position, values[values % shard.count == shard.number], 0)[0].sum()
    return int(count)


def count_values(shard: Shard, word: int) -> int:
    """How many of the columns' values and names hold a word."""
    return len(_named_by(shard, [word])) + sum(len(values) for _, values in _values_with(shard, [word]))


def _rows(shard: Shard, position: int) -> Int32s:
    domains, steps, _ = read_layout(shard.info.columns)
    return domains[steps[position].keys].nodes(shard.number, shard.count)


def _back_from(shard: Shard, position: int, values: Int32s, limit: int) -> tuple[Int32s, Int64s, Int32s]:
    steps = np.full(len(values), read_layout(shard.info.columns).steps[position].step ^ 1, np.int32)
    return read_neighbours(edges_of(shard), shard.count, values, steps, 0, limit)


def _named_by(shard: Shard, phrase: Sequence[int]) -> set[int]:
    """The packed steps whose names have all of these words."""
    words = shard.derived(_open_words)
    places = (np.flatnonzero(words.names == word) for word in phrase)
    return set.intersection(
        *(set((words.name_starts.searchsorted(each, "right") - 1).tolist()) for each in places)
    )


def _values_with(shard: Shard, phrase: Sequence[int]) -> Iterator[tuple[int, Int32s]]:
    """The packed steps that have values with all of these words, each with those values."""
    words = shard.derived(_open_words)
    spans = _posting_spans(words, np.array(phrase, np.int64))
    found: dict[int, list[Int64s]] = {}
    for chunk in np.flatnonzero((spans[:, :, 0] < spans[:, :, 1]).all(axis=1)).tolist():
        lists = (unpack_all(words.blocks, words.words, np.arange(*each)) for each in spans[chunk])
        values = reduce(lambda one, other: one[np.isin(one, other, kind="table")], lists)
        position = int(np.where(words.first_chunks <= chunk, words.first_chunks, -1).argmax())
        found.setdefault(position, []).append(values + words.chunks[chunk, FIRST_VALUE])
    return ((position, np.concatenate(parts).astype(np.int32)) for position, parts in found.items())


@kernel
def _posting_spans(words: _Words, phrase: Int64s) -> Int64s:
    """For each chunk and each word, where its values start and end among the packed numbers."""
    spans = np.zeros((len(words.chunks), len(phrase), 2), np.int64)
    for chunk, fields in enumerate(words.chunks):
        for i, hashed in enumerate(phrase):
            word = np.searchsorted(words.hashes[fields[FIRST_WORD] : fields[END_WORD]], hashed)
            if (
                fields[FIRST_WORD] + word < fields[END_WORD]
                and words.hashes[fields[FIRST_WORD] + word] == hashed
            ):
                for end in range(2):
                    place = fields[POSTING_STARTS] + word + end
                    spans[chunk, i, end] = fields[POSTINGS] + unpack(words.blocks, words.words, place)
    return spans


def whole_documents(shard: Shard, keys: Int32s, stored: Int32s, terms: Terms) -> TextIndex:
    """An index without postings, with a document for each key. It tells apart only the words of the terms.

    `stored` has the number of each key's stored document.
    """
    hashes = np.unique(terms.values)
    slots = np.full(8 << len(hashes).bit_length(), NO_WORD, np.int32)
    insert_words(slots, word_home.py_func(hashes) & len(slots) - 1, 0)  # type: ignore[attr-defined]
    sources = shard.arrays(TextIndex), edges_of(shard), shard.derived(_open_words)
    starts, tokens = _compose(*sources, shard.count, keys, stored, slots, hashes)
    index = TextIndex(
        hashes, slots, np.zeros(len(hashes) + 1, np.uint32), tokens[:0], starts, tokens[:0], tokens
    )
    for array in index:
        array.flags.writeable = False  # As a snapshot's are, so that a kernel is compiled once for both.
    return index


@inline
def _token(slots: Int32s, hashes: Int64s, hashed: int, marks: int) -> int:
    word = widen(slots[find_word_slot(slots, hashes, hashed)])
    return (len(hashes) if word == NO_WORD else word) << WORD_SHIFT | marks


@kernel
def _with_room(tokens: Int32s, size: int) -> Int32s:
    return np.concatenate((tokens, np.empty(size, np.int32)))


@kernel
def _compose(
    index: TextIndex,
    edges: Edges,
    words: _Words,
    shard_count: int,
    keys: Int32s,
    stored: Int32s,
    slots: Int32s,
    hashes: Int64s,
) -> tuple[UInt32s, Int32s]:
    """The names of a row's columns come first, then its stored document, and then its values."""
    starts, tokens = np.zeros(len(keys) + 1, np.uint32), np.empty(64 * len(keys), np.int32)
    names, cells = np.empty(len(words.names), np.int32), np.empty((len(words.first_chunks), 3), np.int64)
    for place, hashed in enumerate(words.names):
        names[place] = _token(slots, hashes, hashed, SCHEMA)
    size = 0
    for i, key in enumerate(keys):
        start, end = span(index.document_starts, stored[i])
        first_step, end_step, row = packed_steps(edges, shard_count, key)
        if size + len(names) > len(tokens):
            tokens = _with_room(tokens, size + len(names))
        count, length = 0, end - start
        for step in range(first_step, end_step):
            first_name, end_name, chunk = (
                words.name_starts[step],
                words.name_starts[step + 1],
                words.first_chunks[step],
            )
            cell, cell_end = packed_span(edges, step, row) if first_name < end_name or chunk >= 0 else (0, 0)
            for place in range(first_name, end_name if cell < cell_end else 0):
                tokens[size] = names[place] | OPENS_TEXT * (place == first_name)
                size += 1
            if cell < cell_end and chunk >= 0:
                value = neighbour_at(edges, cell)
                while value >= words.chunks[chunk, END_VALUE]:
                    chunk += 1
                place = words.chunks[chunk, TOKEN_STARTS] + value - words.chunks[chunk, FIRST_VALUE]
                first, last = (
                    unpack(words.blocks, words.words, place),
                    unpack(words.blocks, words.words, place + 1),
                )
                cells[count, 0], cells[count, 1], cells[count, 2] = chunk, first, last
                count, length = count + 1, length + last - first
        if size + length > len(tokens):
            tokens = _with_room(tokens, size + length)
        for place in range(start, end):
            token = widen(index.tokens[place])
            tokens[size] = _token(
                slots, hashes, index.word_hashes[token >> WORD_SHIFT], token & (1 << WORD_SHIFT) - 1
            )
            size += 1
        for cell in range(count):
            chunk, first, last = cells[cell, 0], cells[cell, 1], cells[cell, 2]
            for place in range(first, last):
                word = words.chunks[chunk, FIRST_WORD] + unpack(
                    words.blocks, words.words, words.chunks[chunk, TOKENS] + place
                )
                tokens[size] = _token(
                    slots, hashes, words.hashes[word], PROSE | OPENS_TEXT * (place == first)
                )
                size += 1
        starts[i + 1] = size
    return starts, tokens[:size]

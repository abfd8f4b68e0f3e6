"""Writes a shard's text index."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe.errors import BuildError
from gqbe_common.kernels.arrays import Bytes, Int32s, Int64s
from gqbe_common.text.languages import detect_language
from index_server.build.blocks.documents import LANGUAGE_SAMPLE
from index_server.build.bulk_folding import as_binary, as_ragged, split_all
from index_server.build.shard.spool import Spool, Starts, invert, query_rows
from index_server.build.shard.vocabulary import number_words
from index_server.build.tasks.exchange import whole
from index_server.build.tasks.task import Task
from index_server.build.writer import PartWriter
from index_server.store.postings.layout import (
    NO_WORD,
    WORD_SHIFT,
    Spellings,
    TextIndex,
    Variants,
    insert_words,
    word_home,
)
from index_server.store.postings.variants import hash_texts, make_variants

_MAX_WORDS = 1 << (31 - WORD_SHIFT)
_MAX_TOKENS = 1 << 32


def write_text_index(task: Task, writer: PartWriter, nodes: range, has_columns: bool) -> None:
    hashes, spellings, numbers = number_words(task)
    if hashes.length >= _MAX_WORDS:
        raise _too_much_text()
    writer.write_pieces(TextIndex, "word_hashes", np.int64, hashes.pieces())
    writer.write(TextIndex, word_slots=_word_slots(hashes))

    starts, tokens = Starts(task, np.uint32), Spool(task, np.int32)
    posting_starts, postings = invert(task, _postings(task, numbers, starts, tokens), hashes.length, np.int32)
    starts.add_lengths(np.zeros(1))  # For the values.
    posting_starts.move_to(writer, TextIndex, "posting_starts")
    postings.move_to(writer, TextIndex, "postings")
    starts.move_paged_to(writer, TextIndex, "document", np.uint32, has_columns)
    tokens.move_to(writer, TextIndex, "tokens")

    language = _language(task)
    spelling_starts, text = Starts(task, np.int64), Spool(task, np.uint8)

    def variants() -> Iterator[pa.Table]:
        """Of those with one key, words come in their order, and then compounds by their hashes."""
        for rows in spellings:
            first = spelling_starts.length
            text.append(spelling_starts.add_records(rows["spelling"]))
            # Only letters have stems, and looking at each word in Python costs far more than this.
            lettered = rows["spelling"].filter(may_be_letters(rows["spelling"].cast(pa.large_string())))
            keys, word_starts, words, _ = make_variants(Spellings(*_copy(lettered)), language, [])
            yield _variants(keys, False, first + np.arange(len(keys)), as_binary(word_starts, words))
        for rows in task.pieces("compounds"):
            yield _variants(rows["key"].to_numpy(), True, hash_texts(*_copy(rows["text"])), rows["text"])

    keys, variant_starts, variant_text = Spool(task, np.int64), Starts(task, np.int64), Spool(task, np.uint8)
    for rows in query_rows(task, "SELECT DISTINCT * FROM rows ORDER BY key, is_compound, place", variants()):
        keys.append(rows["key"].to_numpy())
        variant_text.append(variant_starts.add_records(rows["text"]))
    spelling_starts.move_to(writer, Spellings, "starts")
    text.move_to(writer, Spellings, "text")
    for spool, field in ((keys, "keys"), (variant_starts, "starts"), (variant_text, "text")):
        spool.move_to(writer, Variants, field)
    writer.write(Variants, language=np.frombuffer(language.encode(), np.uint8))


def _postings(task: Task, numbers: Iterator[Int32s], starts: Starts, all_tokens: Spool) -> Iterator[Int64s]:
    """The distinct pairs of a word and a document. The documents are written on the way."""
    for own, documents, words in zip(task.pieces("tokens"), task.pieces("documents"), numbers, strict=True):
        tokens, lengths = own["token"].to_numpy(), documents["length"].to_numpy()
        words = words[tokens >> WORD_SHIFT]
        all_tokens.append(words << WORD_SHIFT | tokens & (1 << WORD_SHIFT) - 1)
        pairs = words.astype(np.int64) << 32
        pairs |= np.arange(starts.length - 1, starts.length - 1 + len(lengths), dtype=np.int32).repeat(
            lengths
        )
        starts.add_lengths(lengths)
        if starts.total >= _MAX_TOKENS:
            raise _too_much_text()
        pairs.sort()
        yield pairs[np.diff(pairs, prepend=-1) > 0]


def _word_slots(hashes: Spool) -> Int32s:
    slots, done = np.full(2 << hashes.length.bit_length(), NO_WORD, np.int32), 0
    for piece in hashes.pieces():
        insert_words(slots, word_home.py_func(piece) & len(slots) - 1, done)  # type: ignore[attr-defined]
        done += len(piece)
    return slots


def _language(task: Task) -> str:
    """The language of the graph's text, by a sample of its entities."""
    sample = task.query(LANGUAGE_SAMPLE, starts=task.exchange.gather("language sample", 0))
    return detect_language(split_all(sample["start"]).flatten().to_pylist())


def may_be_letters(words: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow and Python may know different versions of Unicode."""
    return pc.or_(pc.ascii_is_alpha(words), pc.invert(pc.string_is_ascii(words)))


def _variants(keys: Int64s, is_compound: bool, places: Int64s, texts: pa.Array) -> pa.Table:
    return pa.table(
        {"key": keys, "is_compound": np.full(len(keys), is_compound), "place": places, "text": texts}
    )


def _copy(texts: pa.ChunkedArray) -> tuple[Int64s, Bytes]:
    """Writable, as the kernels have it elsewhere."""
    starts, text = as_ragged(whole(texts))
    return starts, text.copy()


def _too_much_text() -> BuildError:
    return BuildError("One shard has more text than it can index. Build with more shards.")

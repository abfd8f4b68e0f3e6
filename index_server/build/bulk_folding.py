"""`fold`, `split_words` and `name_from_id` for whole Arrow arrays. Only unusual texts go through Python."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.kernels.arrays import Bytes, Int64s, Ragged, take_lists
from gqbe_common.text.folding import ASCII_FOLDING, IRI_LAST_PART, OPAQUE_PREFIXES, fold, name_from_id
from gqbe_common.text.tokens import find_words


def as_ragged(texts: pa.Array) -> Ragged[np.uint8]:
    """A read-only view of the bytes of strings, none of them null."""
    _, offsets, data = texts.cast(pa.large_binary()).buffers()
    starts = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    return Ragged(starts - starts[0], np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]])


def as_frozen(texts: pa.Array) -> Ragged[np.uint8]:
    """Wholly read-only like a snapshot's arrays, so that a kernel is compiled once for both."""
    ragged = as_ragged(texts)
    for values in ragged:
        values.flags.writeable = False
    return ragged


def as_binary(starts: Int64s, text: Bytes) -> pa.Array:
    """The reverse of `as_ragged`."""
    buffers = [None, pa.py_buffer(starts), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_binary(), len(starts) - 1, buffers)


def first_uses(coded: pa.DictionaryArray) -> Int64s:
    """Where each entry of the dictionary first occurs. Arrow numbers them in that order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(coded.indices.to_numpy()), prepend=np.int32(-1)))


def fold_all(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Each text folded, as large strings. A null folds to the empty text."""
    texts = _large_strings(texts)
    starts, values = as_ragged(texts)
    translated = values.tobytes().translate(ASCII_FOLDING)
    folded = pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(starts), pa.py_buffer(translated))
    folded = pc.ascii_trim(folded, " ")
    spaces = np.frombuffer(translated, np.uint8) == ord(" ")
    unusual = pc.invert(pc.string_is_ascii(texts))
    if (spaces[1:] & spaces[:-1]).any():
        unusual = pc.or_(unusual, pc.match_substring(folded, "  "))
    return _redo(folded, unusual, fold, texts)


def split_all(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The words of each text, as large lists of large strings. A null has none."""
    starts, text = as_ragged(fold_all(texts))
    words = find_words(starts, text)
    spellings = take_lists(words.spans, text.copy(), np.arange(0, len(words.spans), 2))
    strings = pa.LargeStringArray.from_buffers(len(words.hashes), *map(pa.py_buffer, spellings))
    return pa.LargeListArray.from_arrays(words.starts, strings)


def names_from_ids(ids: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The name that each id gives, as large strings."""
    ids = _large_strings(ids)
    everything = as_ragged(ids).values.tobytes()
    if not any(sign in everything for sign in (b"_", b" ", b"://")):
        return ids
    names, unusual = ids, pa.repeat(False, len(ids))
    if b"://" in everything:
        parts = pc.struct_field(pc.extract_regex(ids, IRI_LAST_PART), "part")
        names, unusual = pc.coalesce(parts, ids), pc.match_substring(parts, "%").fill_null(False)
    names = pc.ascii_trim(pc.replace_substring(names, "_", " "), " ")
    keeps_id = pc.equal(pc.binary_length(names), 0)
    for prefix in OPAQUE_PREFIXES:
        keeps_id = pc.or_(keeps_id, pc.starts_with(ids, prefix))
    return _redo(pc.if_else(keeps_id, ids, names), unusual, name_from_id, ids)


def _large_strings(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    texts = texts.cast(pa.large_string())
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    return texts.fill_null("") if texts.null_count else texts


def _redo(results: pa.Array, wrong: pa.Array, function: Callable[[str], str], texts: pa.Array) -> pa.Array:
    if not wrong.true_count:
        return results
    redone = pa.array(map(function, texts.filter(wrong).to_pylist()), pa.large_string())
    return pc.replace_with_mask(results, wrong, redone)

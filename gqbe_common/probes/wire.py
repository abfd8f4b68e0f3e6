"""Probes and replies as bytes.

A batch is a count, that many *words* and then *blobs*, all little-endian and aligned to 8 bytes. An int
or a bool is a word. Anything else is one or two blobs, each with its size as a word. A probe starts with
a word for its kind; a reply needs none. So an array is never walked, only copied.
"""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from xxhash import xxh32_intdigest

from gqbe.errors import InvalidRequestError
from gqbe_common.kernels.arrays import Ragged
from gqbe_common.probes.fields import fields_of, once_a_type, reply_type_of
from gqbe_common.probes.protocol import Probe, demand

CHUNK_BYTES = 1 << 20
MAX_PROBES = 1 << 16
MAX_PROBES_BYTES = 1 << 27
MAX_REPLIES_BYTES = 1 << 29

_MAX_WORDS = 1 << 22
_INT64, _BYTE = np.dtype(np.int64), np.dtype(np.uint8)
_FLOAT = struct.Struct("<d")
_PADDING = [bytes(-size % 8) for size in range(8)]


def encode_probes(probes: Sequence[Probe[Any]]) -> bytes:
    words, blobs = [len(probes)], list[bytes]()
    for probe in probes:
        words.append(kind_of(type(probe)))
        _write(probe, words, blobs)
    return _batch(words, blobs)


def decode_probes(chunks: Iterable[bytes], probe_types: Mapping[int, type[Probe[Any]]]) -> list[Probe[Any]]:
    """Probes whose fields have the declared types, whatever the bytes. `probe_types` is by `kind_of`."""
    try:
        reader = _Reader(chunks)
        count = reader.word()
        demand(count <= MAX_PROBES, f"more than {MAX_PROBES:,} in one batch")
        return [reader.record(probe_types[reader.word()]) for _ in range(count)]
    except KeyError:
        raise InvalidRequestError("Unknown kind of probe. Run the same release on all servers.") from None
    except (StopIteration, ValueError, struct.error):
        raise InvalidRequestError("Malformed probe: its bytes do not fit its fields.") from None


def encode_replies(replies: Iterable[Any]) -> bytes:
    words, blobs, size = list[int](), list[bytes](), 0
    for reply in replies:
        size += _write(reply, words, blobs)
        if size > MAX_REPLIES_BYTES:
            raise InvalidRequestError(f"The replies would pass {MAX_REPLIES_BYTES >> 20} MiB. Ask for less.")
    return _batch(words, blobs)


def decode_replies(chunks: Iterable[bytes], probes: Sequence[Probe[Any]]) -> list[Any]:
    reader = _Reader(chunks)
    return [reader.record(reply_type_of(type(probe))) for probe in probes]


def cut_into_chunks(batch: bytes) -> Iterator[tuple[bytes, bool]]:
    """Pieces that fit a gRPC message, each with whether more follow."""
    for start in range(0, len(batch), CHUNK_BYTES):
        yield batch[start : start + CHUNK_BYTES], start + CHUNK_BYTES < len(batch)


@once_a_type
def kind_of(probe_type: type[Probe[Any]]) -> int:
    """A hash of a probe's name and fields, so that releases which disagree cannot misread each other."""
    fields = (*fields_of(probe_type), *fields_of(reply_type_of(probe_type)))
    layout = [(field.name, field.form.__name__, str(field.dtype)) for field in fields]
    return xxh32_intdigest(f"{probe_type.wire_name}{layout}".encode())


def _batch(words: list[int], blobs: list[bytes]) -> bytes:
    return b"".join([struct.pack(f"<{len(words) + 1}q", len(words), *words), *blobs])


def _write(record: Any, words: list[int], blobs: list[bytes]) -> int:
    """Add a record's fields, and return the size of their blobs."""
    total = 0
    for name, form, dtype, _ in fields_of(type(record)):
        value = getattr(record, name)
        if form is np.ndarray:
            parts = [np.asarray(value, dtype).tobytes()]
        elif form is int or form is bool:
            words.append(int(value))
            continue
        elif form is Ragged:
            parts = [np.asarray(value.starts, _INT64).tobytes(), np.asarray(value.values, dtype).tobytes()]
        elif form is list:
            parts = [struct.pack(f"<{len(value)}q", *accumulate(map(len, value))), "".join(value).encode()]
        else:
            parts = [_FLOAT.pack(value) if form is float else value.encode() if form is str else value]
        for part in parts:
            words.append(size := len(part))
            blobs += part, _PADDING[size & 7]
            total += size
    return total


class _Reader:
    """Its arrays are views of one aligned, writable buffer."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._buffer = bytearray().join(chunks)
        (count,) = struct.unpack_from("<q", self._buffer)
        if not 0 <= count <= _MAX_WORDS:
            raise ValueError(count)
        self._offset = 8 * (count + 1)
        self.word = iter(struct.unpack_from(f"<{count}q", self._buffer, 8)).__next__

    def record(self, record_type: Any) -> Any:
        values = []
        for _, form, dtype, _ in fields_of(record_type):
            if form is np.ndarray:
                value = self._array(dtype)
            elif form is int or form is bool:
                value = form(self.word())
            elif form is Ragged:
                value = Ragged(self._array(_INT64), self._array(dtype))
            elif form is list:
                ends, joined = self._array(_INT64).tolist(), self._bytes().decode()
                value = [joined[start:end] for start, end in pairwise([0, *ends])]
            else:
                blob = self._bytes()
                value = _FLOAT.unpack(blob)[0] if form is float else blob.decode() if form is str else blob
            values.append(value)
        return record_type(*values)

    def _bytes(self) -> Any:
        return self._array(_BYTE).tobytes()

    def _array(self, dtype: Any) -> Any:
        start, size = self._offset, self.word()
        if not 0 <= size <= len(self._buffer) - start:
            raise ValueError(size)
        self._offset = start + (size + 7 & -8)
        return np.ndarray(size // dtype.itemsize, dtype, self._buffer, start)

"""A file or standard input as bytes, as UTF-8 text, or as blocks of whole lines."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from gqbe.errors import BuildError
from index_server.sources.blocks import Block, Mend, whole_lines
from index_server.sources.options import TOO_LONG

Item = TypeVar("Item")

CHUNK_BYTES = 8 << 20

_COMPRESSED_SUFFIXES = {".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd"}
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda raw: pa.CompressedInputStream(raw, "zstd"),
}


class Span(NamedTuple):
    """Whole lines of a file that is plain UTF-8."""

    start: int
    end: int
    first_line: int


def is_compressed_name(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSED_SUFFIXES


def plain_name(path: Path) -> Path:
    """The file's name in lower case, without the suffix of its compression."""
    name = Path(path.name.lower())
    return name.with_suffix("") if is_compressed_name(name) else name


def topic(path: Path) -> str:
    """What a file's name says that it holds: `films`, for `Films.csv.gz` and `films_header.csv` alike."""
    return re.sub(r"[-_.]?headers?$", "", plain_name(path).stem)


def is_header_name(path: Path) -> bool:
    return topic(path) != plain_name(path).stem


class Source:
    """One pass over a file, or over standard input if `path` is None. A `span` limits its `blocks`."""

    def __init__(
        self,
        path: Path | None,
        encoding: str | None,
        on_bytes: Callable[[int], object] = lambda count: None,
        span: Span | None = None,
    ) -> None:
        self.name = str(path) if path else "standard input"
        self.plain_name = plain_name(path or Path())
        self.topic = topic(path or Path())
        self.is_header_file = is_header_name(path or Path())
        self.path = path
        self.encoding = encoding or "utf-8"
        self.span = span
        self._on_bytes = on_bytes
        self.is_compressed = False
        self._rest = self._read_chunks()
        self.head = next(self._rest, b"")
        """The first bytes, decompressed."""

    def close(self) -> None:
        self._rest.close()

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def opening(self) -> str:
        """The first few thousand characters."""
        return self.head[:8192].decode(self.encoding, "replace").lstrip("\ufeff")

    def text(self) -> Iterator[bytes]:
        """Chunks of UTF-8. Bytes that do not decode stay invalid, so that a parser can give their line."""
        chunks: Iterator[bytes] = chain([self.head], self._rest)
        try:
            if codecs.lookup(self.encoding).name not in ("utf-8", "utf-8-sig"):
                texts = codecs.iterdecode(chunks, self.encoding, "surrogateescape")
                chunks = (text.encode(errors="surrogatepass") for text in texts)
            yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
            yield from chunks
        except UnicodeError as error:
            raise BuildError(f"{self.name} is not {self.encoding} ({error}). Check --encoding.") from None

    def blocks(
        self, on_bad_line: Callable[[str, str], None], mend: Mend = lambda head, tail: b""
    ) -> Iterator[Block]:
        """A line that is too long is reported, and gives way to what `mend` makes of its two ends."""
        chunks, first_line = (
            (self._read_span(self.span), self.span.first_line) if self.span else (self.text(), 1)
        )
        return whole_lines(
            chunks, lambda line: on_bad_line(self.at(line), f"the line is {TOO_LONG}"), mend, first_line
        )

    def opening_blocks(self) -> Iterator[Block]:
        """The first lines of the file, wherever the span lies."""
        return whole_lines([self.head.removeprefix(codecs.BOM_UTF8)], lambda line: None, lambda *ends: b"")

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        """For formats that cannot be read in one pass."""
        if self.path and self.path.is_file() and not self.is_compressed:
            yield self.path
            return
        with TemporaryDirectory(prefix="gqbe-") as folder:
            copy = Path(folder, "source")
            with copy.open("wb") as file:
                file.writelines(chain([self.head], self._rest))
            yield copy

    def _read_span(self, span: Span) -> Iterator[bytes]:
        with Path(self.name).open("rb") as file:
            file.seek(span.start)
            for start in range(span.start, span.end, CHUNK_BYTES):
                chunk = file.read(min(CHUNK_BYTES, span.end - start))
                self._on_bytes(len(chunk))
                yield chunk if start else chunk.removeprefix(codecs.BOM_UTF8)

    def _read_chunks(self) -> Generator[bytes, None, None]:
        try:
            with ExitStack() as stack:
                file = stack.enter_context(self.path.open("rb")) if self.path else sys.stdin.buffer
                raw = stream = io.BufferedReader(_Metered(file, self._on_bytes), 1 << 17)
                for signature, decompress in _DECOMPRESSORS.items():
                    if re.match(signature, raw.peek(16)):
                        stream, self.is_compressed = stack.enter_context(decompress(raw)), True
                        break
                while chunk := stream.read(CHUNK_BYTES):
                    yield chunk
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            if self.is_compressed:
                raise BuildError(f"{self.name} is cut off or damaged ({error}). Copy it again.") from None
            cause = getattr(error, "strerror", error)
            raise BuildError(f"Cannot read {self.name}: {cause}.") from None


class _Metered(io.RawIOBase):
    """Reports how many bytes each read takes from a file."""

    def __init__(self, file: Any, on_bytes: Callable[[int], object]) -> None:
        self._file = file
        self._on_bytes = on_bytes

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)
        self._on_bytes(count)
        return count


@contextmanager
def read_ahead(items: Iterator[Item]) -> Iterator[Iterator[Item]]:
    """Prepare each item on another thread while the caller stores the one before."""

    def prepared() -> Iterator[Item]:
        item = next(items, None)
        while item is not None:
            following = pool.submit(next, items, None)
            yield item
            item = following.result()

    with ThreadPoolExecutor(1, "gqbe-read") as pool:
        yield prepared()

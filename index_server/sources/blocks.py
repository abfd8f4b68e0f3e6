"""Text as blocks of whole lines, which parsers can take one at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from index_server.sources.options import MAX_VALUE_BYTES

Mend = Callable[[bytes, bytes], bytes]
"""Makes a line of the start and the end of one that is too long."""

_END_BYTES = 1 << 16


class Block(NamedTuple):
    """Whole lines, each ending in a line feed."""

    data: bytes
    first_line: int

    def from_line(self, line: int) -> "Block":
        dropped = max(line - self.first_line, 0)
        return Block(b"".join(self.data.split(b"\n", dropped)[dropped:]), self.first_line + dropped)


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def whole_lines(
    chunks: Iterable[bytes], on_long_line: Callable[[int], None], mend: Mend, first_line: int = 1
) -> Iterator[Block]:
    line, unfinished, long_head = first_line, b"", b""
    for chunk in chain(_with_line_feeds(chunks), [None]):
        if chunk is None:
            chunk = b"\n" if unfinished else b""
        first_end = chunk.find(b"\n")
        if not long_head and len(unfinished) + (len(chunk) if first_end < 0 else first_end) > MAX_VALUE_BYTES:
            on_long_line(line)
            long_head = (unfinished + chunk)[:_END_BYTES]
        if first_end < 0:
            unfinished = (unfinished + chunk)[-_END_BYTES:] if long_head else unfinished + chunk
            continue
        if long_head:
            unfinished = mend(long_head, (unfinished + chunk[:first_end])[-_END_BYTES:])
            chunk, long_head = chunk[first_end:], b""
        end = chunk.rfind(b"\n") + 1
        data = unfinished + memoryview(chunk)[:end]
        yield Block(data, line)
        line, unfinished = line + count_lines(data), chunk[end:]


def _with_line_feeds(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The chunks with Windows' and old Macs' line ends as line feeds."""
    after_return = False
    for chunk in chunks:
        rest = chunk.removeprefix(b"\n") if after_return else chunk
        after_return = chunk.endswith(b"\r")
        yield rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in rest else rest

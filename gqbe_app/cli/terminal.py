"""Writes to the terminal such that a graph's text stays text."""

import os
import re
import shutil
import sys
from collections.abc import Collection, Sequence

from gqbe.visible import visible as visible

_BREAKS = re.compile("[\t\r\n]+")
_GAP = "  "
_NARROWEST_LAST_COLUMN = 40
_WIDEST_PADDING = 72
"""One very long cell pushes its own row out of line, rather than widening all the others."""


def one_line(text: str) -> str:
    return text if text.isprintable() else visible(_BREAKS.sub(" ", text))


def say(*lines: str) -> None:
    sys.stdout.writelines(f"{one_line(line)}\n" for line in lines)


def write_bytes(content: bytes) -> None:
    """For programs, which get UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(content)


def heading(line: str) -> None:
    bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    print(f"\x1b[1m{one_line(line)}\x1b[0m" if bold else one_line(line))


def warn(*lines: str) -> None:
    sys.stdout.flush()
    sys.stderr.writelines(f"{one_line(line)}\n" for line in lines)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], *, right: Collection[int] = ()) -> None:
    first, *rest = columns([header, *rows], right=right, fit=sys.stdout.isatty())
    heading(first)
    say(*rest)


def columns(rows: Sequence[Sequence[str]], *, right: Collection[int] = (), fit: bool = False) -> list[str]:
    """The rows as aligned lines. To `fit` the terminal, only the last column is ever cut."""
    cells = [list(map(one_line, column)) for column in zip(*rows, strict=True)]
    widths = [min(max(map(_width, column)), _WIDEST_PADDING) for column in cells]
    if fit and widths:
        room = shutil.get_terminal_size().columns - sum(widths[:-1]) - len(_GAP) * (len(widths) - 1)
        cells[-1] = [shorten(cell, max(room, _NARROWEST_LAST_COLUMN)) for cell in cells[-1]]
    padded = [_padded(column, widths[i], i in right) for i, column in enumerate(cells)]
    return list(map(str.rstrip, map(_GAP.join, zip(*padded, strict=True))))


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _padded(column: list[str], width: int, right: bool) -> list[str]:
    pad = str.rjust if right else str.ljust
    return [pad(text, width if text.isascii() else width + len(text) - _width(text)) for text in column]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)

"""Writes to the terminal such that a graph's text stays text."""

import os
import re
import shutil
import sys
from collections.abc import Collection, Sequence

# Control characters, and the marks that reorder a line.
CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_BREAKS = re.compile("[\t\r\n]+")
_GAP = "  "
_NARROWEST_LAST_COLUMN = 40
_WIDEST_PADDING = 72
"""One very long cell pushes its own row out of line, rather than widening all the others."""


def visible(text: str) -> str:
    """The text with its control characters spelt out. Tabs and line breaks stay."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return text if text.isprintable() else visible(_BREAKS.sub(" ", text))


def say(*lines: str) -> None:
    sys.stdout.writelines(f"{one_line(line)}\n" for line in lines)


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
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [min(max(map(_width, column)), _WIDEST_PADDING) for column in zip(*cells, strict=True)]
    if fit and widths:
        room = shutil.get_terminal_size().columns - sum(widths[:-1]) - len(_GAP) * (len(widths) - 1)
        for row in cells:
            row[-1] = shorten(row[-1], max(room, _NARROWEST_LAST_COLUMN))
    return [
        _GAP.join(_pad(cell, widths[i], i in right) for i, cell in enumerate(row)).rstrip() for row in cells
    ]


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _pad(text: str, width: int, right: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if right else text + padding


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)

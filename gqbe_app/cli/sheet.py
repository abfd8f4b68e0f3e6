"""A user's table, held so that writing it back changes nothing but the cells that were filled."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gqbe.errors import InvalidRequestError
from gqbe.results import csv_text
from index_server.sources.dialect import recognise

_QUOTED = r'"(?:[^"]|"")*"'
_RULE = re.compile(r":?-{2,}:?|")
"""A cell of the line under a Markdown table's header."""


class SheetRow(NamedTuple):
    line: int
    """Where the row starts, from 1."""
    cells: tuple[str, ...]
    """As many as the table has columns."""
    piece: int


@dataclass
class _Piece:
    """A row or a title as it stands in the file."""

    text: str
    ending: str


class Sheet:
    def __init__(self, text: str, suffix: str) -> None:
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self._dialect = recognise(text, suffix)
        quoted, separator = f" *{_QUOTED}|" * self._dialect.is_quoted, re.escape(self._dialect.separator)
        self._raw_cell = re.compile(f"({quoted}[^{separator}]*){separator}")
        lines = io.StringIO(text.removeprefix(self._mark), newline="").readlines()
        start = self._dialect.title_lines
        while start and self._could_be_row(lines[start - 1]):
            start -= 1
        self._pieces = [_Piece("".join(lines[:start]), "")]
        rows = list(self._read(lines, start))
        self.doubtful_rows = sum(row.line <= self._dialect.title_lines for row in rows)
        """How many of the first rows, such as `Peru,`, are titles if a header follows them."""
        # A row typed as just "Japan" has lost its empty cells.
        self.width = max((len(row.cells) for row in rows), default=0)
        self.rows = [row._replace(cells=row.cells + ("",) * (self.width - len(row.cells))) for row in rows]
        for row in rows:
            if any(row.cells[max(self._dialect.width, len(rows[0].cells)) :]):
                raise InvalidRequestError(
                    f"Line {row.line} has more cells than the other rows. "
                    f"Put double quotes around a cell that holds {self._dialect.separator!r}."
                )

    def write(self, row: SheetRow, column: int, value: str) -> None:
        separator, piece = self._dialect.separator, self._pieces[row.piece]
        cells = self._raw_cell.findall(piece.text + separator)
        cells += [""] * (column + 1 - len(cells))
        cell = self._cell(value)
        # A spreadsheet takes a quote after a space for an ordinary character.
        cells[column] = cell if cell.startswith('"') else _in_padding(cells[column], cell)
        piece.text = separator.join(cells)

    def text(self) -> str:
        return self._mark + "".join(piece.text + piece.ending for piece in self._pieces)

    def _could_be_row(self, line: str) -> bool:
        (cells,) = self._dialect.split_each([line])
        return len(cells) == self._dialect.width and any(cells) and not line.startswith(("sep=", "#"))

    def _read(self, lines: list[str], start: int) -> Iterator[SheetRow]:
        body = lines[start:]
        taken: list[str] = []

        def take() -> Iterator[str]:
            for line in body:
                taken.append(line)
                yield line

        try:
            for cells in self._dialect.split(take()):
                raw = "".join(taken)
                text = raw.rstrip("\r\n")
                if not self._dialect.is_remark(cells) and not all(map(_RULE.fullmatch, cells)):
                    yield SheetRow(start + 1, tuple(map(self._value, cells)), len(self._pieces))
                self._pieces.append(_Piece(text, raw[len(text) :]))
                start += len(taken)
                taken.clear()
        except csv.Error as error:
            raise InvalidRequestError(
                f"Line {start + 1} cannot be read ({error}). Check its quotes."
            ) from None

    def _value(self, cell: str) -> str:
        # Spreadsheets quote some cells even between tabs.
        if not self._dialect.is_quoted and re.fullmatch(_QUOTED, cell):
            cell = cell[1:-1].replace('""', '"')
        return csv_text.unmarked(cell)

    def _cell(self, value: str) -> str:
        if self._dialect.is_quoted or value.startswith('"'):
            return csv_text.csv_cell(value, self._dialect.separator)
        return csv_text.kept_as_text(re.sub(r"[\t\r\n]+", " ", value))


def _in_padding(blank: str, cell: str) -> str:
    """The cell with the spaces that stood around the blank, as in `Japan | ? | Yen`."""
    return " " * blank.startswith(" ") + cell + " " * (len(blank) > 1 and blank.endswith(" "))

"""CSV whose cells no spreadsheet runs as formulas, and no terminal obeys."""

import re
from collections.abc import Iterable, Iterator, Sequence

from gqbe.packing import unpack_texts
from gqbe.results.blocks import ColumnBlock, RowBlock
from gqbe.tables import Table, Value
from gqbe.visible import visible

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_RISKY_STARTS = " =+-@＝＋－＠"
_ORDINARY_BYTES = bytes(set(range(0x20, 0x7F)).difference(b'",; =+-@')) + b"\xff"
_TEXT_MARK = "'"


def table_as_csv(table: Table) -> str:
    return _lines([list(map(csv_cell, column)) for column in zip(table.header, *table.rows, strict=True)])


def blocks_as_csv(header: Sequence[str], blocks: Iterable[RowBlock]) -> Iterator[str]:
    """In parts. The cells are as the source spells them, and a title past the last column is the scores'."""
    yield table_as_csv(Table(list(header), []))
    for block in blocks:
        columns = [column.spread(_csv_cells(column), "") for column in block.columns]
        yield _lines([*columns, list(map(str, block.row_scores()))] if header[len(columns) :] else columns)


def csv_cell(value: Value, separator: str = ",") -> str:
    """In quotes also if it holds another common separator, at which a spreadsheet might split it."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = kept_as_text(value)
    return '"' + text.replace('"', '""') + '"' if separator in text or _NEEDS_QUOTES.search(text) else text


def kept_as_text(value: str) -> str:
    """A cell that no spreadsheet runs as a formula."""
    text = visible(value)
    return _TEXT_MARK + text if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unmarked(cell: str) -> str:
    """A cell without the mark that `kept_as_text` may have put before it."""
    return cell[1:] if cell.startswith(_TEXT_MARK) and _FORMULA.match(cell, 1) else cell


def _csv_cells(column: ColumnBlock) -> list[str]:
    """`csv_cell` of each distinct text. One look at all of them together shows how little most need."""
    texts = unpack_texts(column.texts)
    unusual = column.texts.translate(None, _ORDINARY_BYTES).decode()
    if '"' in unusual or not unusual.isprintable():
        return [csv_cell(text) if '"' in text or not text.isprintable() else _plain(text) for text in texts]
    starts = (start.encode() for start in _RISKY_STARTS if start in unusual)
    is_risky = any(column.texts.startswith(each) or b"\xff" + each in column.texts for each in starts)
    return list(map(_plain, texts)) if is_risky or "," in unusual or ";" in unusual else texts


def _plain(text: str) -> str:
    """`csv_cell` of a printable text without quotes."""
    if text[:1] in _RISKY_STARTS and not _NEGATIVE_NUMBER.fullmatch(text):
        return csv_cell(text)
    return f'"{text}"' if "," in text or ";" in text else text


def _lines(columns: Sequence[Sequence[str]]) -> str:
    if len(columns) == 1:  # Readers skip an empty line.
        return "\n".join([cell or '""' for cell in columns[0]]) + "\n"
    return "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"

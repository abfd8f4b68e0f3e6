"""The details of an .ods file's sheets."""

import re
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from index_server.sources.relational.files.details import MOST_COLUMNS, SheetDetails, shows_any
from index_server.sources.tabular.regions import Area

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_SIGNS = re.compile(rb'>0[0-9]+<|-spanned="|visibility="collapse|:formula=')
_CODE = re.compile("0[0-9]+")


def ods_details(book: ZipFile) -> dict[str, SheetDetails]:
    found: dict[str, SheetDetails] = {}
    if not shows_any(book, "content.xml", _SIGNS):
        return found
    details, line, column = SheetDetails(), 0, 0
    with book.open("content.xml") as file:
        for _, element in iterparse(file):
            if element.tag == f"{_TABLE}table-column":
                end = min(column + _count(element, "columns-repeated"), MOST_COLUMNS)
                if element.get(f"{_TABLE}visibility") == "collapse":
                    details.hidden_columns += range(column, end)
                column = end
            elif element.tag == f"{_TABLE}table-row":
                lines = range(line, line := line + _count(element, "rows-repeated"))
                _note_row(element, lines, details)
                element.clear()
            elif element.tag == f"{_TABLE}table":
                found[element.get(f"{_TABLE}name", "")] = details
                details, line, column = SheetDetails(), 0, 0
    return found


def _note_row(row: Element, lines: range, details: SheetDetails) -> None:
    end = 0
    for cell in row:
        columns = range(end, end := end + _count(cell, "columns-repeated"))
        kind, shown = cell.get(f"{_OFFICE}value-type"), cell.findtext("{*}p")
        if kind == "float" and shown and _CODE.fullmatch(shown):
            details.shown |= {(line, column): shown for line in lines for column in columns}
        elif kind is None and shown is None and cell.get(f"{_TABLE}formula"):
            details.unsolved_formulas.append(f"row {lines.start + 1}")
        height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
        if height * width > 1:
            details.merged.append(
                Area(lines.start, lines.start + height, columns.start, columns.start + width)
            )


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))

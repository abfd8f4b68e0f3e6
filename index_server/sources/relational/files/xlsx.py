"""The details of an .xlsx file's sheets."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from index_server.sources.relational.files.details import MOST_COLUMNS, SheetDetails, shows_any

_CODE_FORMAT = re.compile(r"""(?:\[[^]]*\])*((?:0|"[^"]*"|\\.|[-/ ()])+)(?:;.*)?""")
_FORMAT_PARTS = re.compile(r'"([^"]*)"|\\?(.)')
_MAY_LACK_VALUE = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^>]*/>)(?!\s*<(?:\w+:)?v>[^<])")
_HIDDEN_COLUMN = re.compile(rb'<(?:\w+:)?col [^>]*hidden="[1t]')


def xlsx_details(book: ZipFile, sheet: str) -> SheetDetails:
    member, formats = _member(book, sheet), _code_formats(book)
    if not formats and not shows_any(book, member, _MAY_LACK_VALUE, _HIDDEN_COLUMN):
        return SheetDetails()
    with book.open(member) as file:
        return _read((element for _, element in iterparse(file)), formats)


def _member(book: ZipFile, sheet: str) -> str:
    links = {
        each.get("Id"): each.attrib["Target"] for each in fromstring(book.read("xl/_rels/workbook.xml.rels"))
    }
    sheets = {
        each.get("name"): each.attrib
        for each in fromstring(book.read("xl/workbook.xml")).findall("*/{*}sheet")
    }
    link = next((value for key, value in sheets[sheet].items() if key.endswith("}id")), None)
    return str(PurePosixPath("/xl", links[link]))[1:]


def _code_formats(book: ZipFile) -> dict[str, str]:
    """By the number of a style. Such a format has only zeros and fixed characters, as in `"INV-"0000`."""
    if "xl/styles.xml" not in book.namelist():
        return {}
    styles = fromstring(book.read("xl/styles.xml"))
    codes = {
        each.get("numFmtId"): match[1]
        for each in styles.findall("{*}numFmts/{*}numFmt")
        if (match := _CODE_FORMAT.fullmatch(each.get("formatCode", ""))) and "00" in match[1]
    }
    used = (each.get("numFmtId") for each in styles.findall("{*}cellXfs/{*}xf"))
    return {str(style): codes[format] for style, format in enumerate(used) if format in codes}


def _read(elements: Iterator[Element], formats: dict[str, str]) -> SheetDetails:
    details, line = SheetDetails(), -1
    for element in elements:
        if element.tag.endswith("}col") and element.get("hidden") in ("1", "true"):
            last = min(int(element.attrib["max"]), MOST_COLUMNS)
            details.hidden_columns += range(int(element.attrib["min"]) - 1, last)
        elif element.tag.endswith("}row"):
            line, column = int(element.get("r", line + 2)) - 1, -1
            for cell in element:
                place, value = cell.get("r", ""), cell.findtext("{*}v")
                column = _column_number(place) if place else column + 1
                if cell.find("{*}f") is not None and (value is None or not (value or cell.get("t") == "str")):
                    details.unsolved_formulas.append(place or f"row {line + 1}")
                elif cell.get("s") in formats and cell.get("t", "n") == "n" and value and value.isdecimal():
                    details.shown[line, column] = _as_code(value, formats[cell.attrib["s"]])
            element.clear()
    return details


def _column_number(place: str) -> int:
    number = 0
    for letter in place.rstrip("0123456789"):
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _as_code(digits: str, format: str) -> str:
    """Each zero takes a digit, and the first one takes any that are left over."""
    parts = [
        None if match[0] == "0" else match[1] or match[2] or "" for match in _FORMAT_PARTS.finditer(format)
    ]
    digits = digits.zfill(parts.count(None))
    extra = len(digits) - parts.count(None)
    pieces = iter([digits[: extra + 1], *digits[extra + 1 :]])
    return "".join(next(pieces) if part is None else part for part in parts).strip()

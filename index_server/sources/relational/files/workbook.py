"""A workbook's sheets. What it holds as a number, a date or a boolean is never guessed again."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from gqbe.errors import BuildError
from gqbe_common.origins import PartOrigin
from index_server.sources.dialect import PADDING
from index_server.sources.relational.files.details import SheetDetails
from index_server.sources.relational.files.ods import ods_details
from index_server.sources.relational.files.part import Part, grid_parts
from index_server.sources.relational.files.xlsx import xlsx_details
from index_server.sources.sink import Sink
from index_server.sources.source import Source
from index_server.sources.tabular.headers import edge_header
from index_server.sources.tabular.notations import TYPED
from index_server.sources.tabular.regions import Area, Grid
from index_server.sources.tabular.table import Row
from index_server.sources.tabular.typed import as_text

_LONGEST_PROSE = 20


def workbook_parts(source: Source, sink: Sink, is_asked_for: Callable[[str], bool]) -> list[Part]:
    """A hidden sheet is read only if it is asked for."""
    parts = []
    try:
        with (
            source.as_file() as path,
            path.open("rb") as file,
            CalamineWorkbook.from_filelike(file) as workbook,
        ):
            sheets = []
            for sheet in workbook.sheets_metadata:
                if sheet.typ != SheetTypeEnum.WorkSheet:
                    continue
                if sheet.visible == SheetVisibleEnum.Visible or is_asked_for(sheet.name):
                    sheets.append(sheet.name)
                else:
                    sink.warn(
                        f"{source.name}: the sheet {sheet.name} is hidden, and is left out. "
                        f"To read it, give --include {sheet.name!r}."
                    )
            if (details := _details(path, sheets)) is None:
                sink.warn(
                    f"{source.name}: only its values are read. Save it as .xlsx to keep leading zeros that a "
                    "format shows, and to leave hidden columns out."
                )
            for name in sheets:
                parts += _sheet_parts(source, workbook, name, (details or {}).get(name, SheetDetails()))
    except CalamineError as error:
        raise BuildError(f"Cannot read the workbook {source.name}: {error}.") from None
    if not all(map(_is_prose, parts)):
        for part in filter(_is_prose, parts):
            part.header = []
    for part in parts:
        if len(part.header) == 3 and _lists_edges(part.header) and not sink.options.tables:
            raise BuildError(
                f"{source.name}: the sheet {part.inner_name} lists edges, but a workbook is read as a "
                "database. Save the sheet as CSV or, to make each of its rows an entity, give --tables."
            )
    return parts


def _details(path: Path, sheets: list[str]) -> dict[str, SheetDetails] | None:
    """The binary formats, .xls and .xlsb, give none, and nor does XML that only a lenient parser reads."""
    with suppress(BadZipFile, ParseError, KeyError, ValueError), ZipFile(path) as book:
        if "xl/workbook.xml" in book.namelist():
            return {sheet: xlsx_details(book, sheet) for sheet in sheets}
        return ods_details(book) if "content.xml" in book.namelist() else None
    return None


def _is_prose(part: Part) -> bool:
    """Whether a sheet holds only a few lines about the others."""
    lines = [row[0] for row in (part.header, *part.sample) if row]
    return (
        len(part.header) == 1 and len(lines) <= _LONGEST_PROSE and all(line.count(" ") > 1 for line in lines)
    )


def sheet_texts(content: bytes, name: str) -> dict[str, list[Row]]:
    """The cells of each visible sheet that has any, as plain texts."""
    sheets = {}
    try:
        with CalamineWorkbook.from_filelike(BytesIO(content)) as workbook:
            for each in workbook.sheets_metadata:
                if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible:
                    sheet, merged = _load(workbook, each.name)
                    values = sheet.to_python(skip_empty_area=False)
                    rows = [[_spell(value).removeprefix(TYPED) for value in row] for row in values]
                    _fill_merged(rows, merged)
                    sheets[each.name] = rows
    except CalamineError as error:
        raise BuildError(f"Cannot read the workbook {name}: {error}.") from None
    return {sheet: rows for sheet, rows in sheets.items() if any(map(any, rows))}


def _lists_edges(header: Row) -> bool:
    layout = edge_header(header, [header])
    return layout is not None and layout.has_labels


def _sheet_parts(source: Source, workbook: CalamineWorkbook, name: str, details: SheetDetails) -> list[Part]:
    sheet, merged = _load(workbook, name)
    merged += details.merged
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [list(map(_spell, row)) for row in values]
    for (line, column), shown in details.shown.items():
        rows[line][column] = shown
    _fill_merged(rows, merged)

    path, place = source.path or Path("stdin"), f"{source.name}, sheet {name}"
    whole = Part(path, place, [], lambda: iter(()), PartOrigin(path.name, name), inner_name=name)
    whole.hidden_columns = details.hidden_columns
    if unsolved := details.unsolved_formulas:
        whole.warnings.append(
            f"{place}: {len(unsolved):,} of its formulas, from {unsolved[0]} on, have no stored value, and "
            "are read as empty. Open the workbook in a spreadsheet program and save it."
        )
    if errors := [cell.value for row in values for cell in row if isinstance(cell, CellError)]:
        whole.warnings.append(
            f"{place}: {len(errors):,} of its cells show errors such as {errors[0]}, and are read as empty."
        )
    grid = Grid(rows, merged)
    return grid_parts(grid, grid.regions(), whole, "row") or [whole]


def _load(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Area]]:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, [Area(top, bottom + 1, left, right + 1) for (top, left), (bottom, right) in ranges]


def _fill_merged(rows: Sequence[Row], merged: Sequence[Area]) -> None:
    """A cell that is merged down a column gives its value to each of those rows that has any other."""
    for top, bottom, left, _ in merged:
        if top < len(rows) and left < len(rows[top]):
            for row in filter(any, rows[top + 1 : bottom]):
                row[left] = rows[top][left]


def _spell(value: object) -> str:
    if isinstance(value, str):
        return value.strip(PADDING)
    if isinstance(value, float) and not value.is_integer():
        return f"{TYPED}{value:.15g}"  # A sheet shows no more digits. The rest is the noise of its formulas.
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{TYPED}{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return TYPED + as_text(value) if isinstance(value, int | float | date | time) else ""

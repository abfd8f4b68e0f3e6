"""Writes workbooks, and gives what was staged from them as rows."""

from collections import defaultdict

import openpyxl


def save_xlsx(path, sheets, hidden=()):
    """A row is a list of cells, or a range to merge. A cell is a value, or a number with its format."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for line, row in enumerate((row for row in rows if not isinstance(row, str)), 1):
            for column, value in enumerate(row, 1):
                value, format = value if isinstance(value, tuple) else (value, None)
                cell = sheet.cell(line, column, value)
                cell.number_format = format or cell.number_format
        for cells in (row for row in rows if isinstance(row, str)):
            sheet.merge_cells(cells)
    for each in hidden:
        name, _, column = each.partition("!")
        if column:
            book[name].column_dimensions[column].hidden = True
        else:
            book[name].sheet_state = "hidden"
    book.save(path)
    return path


def tables_of(staged):
    """Each table as lines: its attributes' names, and then its rows in the order of their ids."""
    cells = defaultdict(dict)
    for id, _, attribute, text, _ in staged.texts:
        cells[id][attribute] = text
    tables = {}
    for table in staged.origins.tables:
        columns = {id: each.name for id, each in staged.origins.columns.items() if each.table == table}
        ids = sorted((id for id in cells if id.startswith(f"{table}/")), key=lambda id: (len(id), id))
        rows = [columns.values(), *([cells[id].get(column, "") for column in columns] for id in ids)]
        tables[table] = list(map("|".join, rows))
    return tables

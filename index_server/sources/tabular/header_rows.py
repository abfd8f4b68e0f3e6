"""Tells a header, its second row and a row of units from the data, by the rows below them."""

import re
from collections.abc import Sequence

from gqbe_common.written.dates import read_date
from gqbe_common.written.marks import is_missing
from index_server.sources.tabular.notations import TYPED, is_value
from index_server.sources.tabular.roles import is_column_name
from index_server.sources.tabular.table import Row

SAMPLE_ROWS = 30
_NO_HEADING = re.compile(r"(?i)unknown|tb[acd]|pending|absent|free|open|unbekannt")
_UNIT = re.compile(r"(?i)[(\[].*[)\]]|in .*|units?:?")


def value_columns(rows: Sequence[Row]) -> list[int]:
    """Those in which most of the first rows have a number or a date."""
    columns = zip(*rows[:SAMPLE_ROWS], strict=True)
    given = ([cell for cell in cells if cell and not is_missing(cell)] for cells in columns)
    return [place for place, cells in enumerate(given) if 2 * sum(map(is_value, cells)) > len(cells)]


def has_column_name(row: Row) -> bool:
    return any(cell[:1].isalpha() and is_column_name(cell) for cell in row)


def _is_heading(cell: str) -> bool:
    return bool(cell) and not (is_value(cell) or is_missing(cell) or _NO_HEADING.fullmatch(cell))


def _is_period(cell: str) -> bool:
    text = cell.removeprefix(TYPED)
    period = read_date(text, "day first") or read_date(text, "month first")
    return bool(period and 1900 <= period.start.year <= 2100)


def _headings_over_values(row: Row, below: Sequence[Row]) -> list[int]:
    """Texts head columns of values, and so do two or more years or dates above other values."""
    places = value_columns(below)
    values = [place for place, cell in enumerate(row) if is_value(cell)]
    are_periods = len(values) > 1 and all(
        _is_period(row[place]) and 2 * sum(_is_period(other[place]) for other in below[:5]) < len(below[:5])
        for place in values
    )
    if values and not are_periods:
        return []
    return [place for place in places if place in values or _is_heading(row[place])]


def heads(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row plainly is a header. The first column may be an index, which has no heading."""
    headed = _headings_over_values(row, below)
    is_repeated = any(
        row[place] == other[place] for other in below[:SAMPLE_ROWS] if other != row for place in headed
    )
    unheaded = [place for place in value_columns(below) if place not in headed and row[place]]
    return bool(headed) and not unheaded and not is_repeated


def is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row has values where the rows below it have, and nothing that only a header has."""
    values = [place for place, cell in enumerate(row) if is_value(cell)]
    if not values or has_column_name(row) or _headings_over_values(row, below):
        return False
    places = value_columns(below) if below else values
    numbers = [row[place].removeprefix(TYPED) for place in values]
    is_count = len(numbers) > 2 and numbers in (
        [str(start + step) for step in range(len(numbers))] for start in (0, 1)
    )
    is_year = (
        len(values) == 1 and _is_period(numbers[0]) and not any(_is_period(each[values[0]]) for each in below)
    )
    return (
        set(values) <= set(places)
        and not any(_is_heading(row[place]) for place in places)
        and not (is_count or is_year)
    )


def starts_table(block: list[Row], above: list[Row]) -> bool:
    row, *below = block
    earlier = (other for other in above[1:] if other != row)
    if not below or any(cell and cell == other[place] for other in earlier for place, cell in enumerate(row)):
        return False
    if heads(row, below) or (len(below) > 1 and is_lower_header(row, below[0], below[1:])):
        return True
    if any(map(is_value, row)):
        return False
    has_other_kinds = any(
        _is_heading(row[place]) and _is_heading(below[0][place]) for place in value_columns(above)
    )
    # Two full blocks of different widths are two tables, whatever they hold.
    shapes = [{tuple(map(bool, each)) for each in rows} for rows in (block, above)]
    has_other_shape = (
        len(block) > 2 < len(above) and len(shapes[0]) == len(shapes[1]) == 1 and shapes[0] != shapes[1]
    )
    return (
        has_other_kinds
        or has_other_shape
        or 2 * sum(has_column_name([cell]) for cell in row) >= sum(map(bool, row))
    )


def touches_table(block: list[Row], above: list[Row]) -> bool:
    """Whether a header follows another table's last row, with nothing between them."""
    row, *below = block
    has_rows = len(above) > 2 and heads(above[0], above[1:]) and any(map(is_value, above[-1]))
    return has_rows and len(below) > 1 and not any(map(is_value, row)) and heads(row, below)


def is_lower_header(upper: Row, row: Row, below: Sequence[Row]) -> bool:
    """Whether the row under a header has the columns' own names, so that the upper one groups them."""
    headed, names = _headings_over_values(row, below), list(filter(None, upper))
    is_grouping = len(set(names)) < len(names) or any(not upper[place] for place in headed)
    is_title = has_column_name(row) and not has_column_name(upper) and all(map(bool, row))
    return (len(headed) > 1 and is_grouping) or (is_title and heads(row, below))


def are_units(row: Row, below: Sequence[Row]) -> bool:
    headed = _headings_over_values(row, below)
    if not any(row[1:]) or not headed or any(map(is_value, row)) or not heads(row, below):
        return False
    labels = [cell for place, cell in enumerate(row) if cell and place not in headed and not is_missing(cell)]
    is_marked = all(_UNIT.fullmatch(row[place]) for place in headed) or any(map(_UNIT.fullmatch, labels))
    is_distinct = len({row[place] for place in headed}) == len(headed) > 1
    return not labels or is_marked or (is_distinct and (len(headed) > 2 or has_column_name(labels)))

"""Results as plain tables, for pandas, notebooks and CSV."""

from __future__ import annotations

from datetime import date
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from gqbe.errors import UnavailableError

if TYPE_CHECKING:
    import pandas

NOTEBOOK_ROWS = 100

Value = str | float | date | None


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Value]]
    caption: str = ""


class Tabular:
    """A result that reads as a table."""

    __slots__ = ()

    def table(self) -> Table:
        raise NotImplementedError

    def to_pandas(self) -> pandas.DataFrame:
        library, (header, rows, _) = optional_library("pandas", "to_pandas"), self.table()
        columns = {
            position: inferred_series([row[position] for row in rows]) for position in range(len(header))
        }
        frame: pandas.DataFrame = library.DataFrame(columns)
        return frame.set_axis(header, axis="columns")

    def _repr_html_(self) -> str:
        table = self.table()
        return as_html(table, len(table.rows))


def optional_library(name: str, needed_by: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise UnavailableError(f"{needed_by} needs {name}. Install it with: pip install {name}") from error


def inferred_series(values: list[Value]) -> pandas.Series[Any]:
    """With the type that fits all the values. By itself, pandas would keep dates as objects."""
    import pandas

    series = pandas.Series(values)
    is_dated = series.dtype == "object" and pandas.api.types.infer_dtype(series) in ("date", "datetime")
    return pandas.to_datetime(series) if is_dated else series


def as_html(table: Table, count: int) -> str:
    """The first rows of a table that has `count`."""
    header, rows, caption = table
    if count > NOTEBOOK_ROWS:
        caption += f"\nThe first {NOTEBOOK_ROWS} of {count:,} rows."
    lines = "".join(f"<p>{_html(line)}</p>" for line in caption.splitlines() if line)
    head = "".join(f"<th>{_html(title)}</th>" for title in header)
    body = "".join(
        "<tr>" + "".join(f"<td>{_html(value)}</td>" for value in row) + "</tr>"
        for row in rows[:NOTEBOOK_ROWS]
    )
    # The classes keep a notebook from typesetting what lies between two dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{lines}'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def column_letters(position: int) -> str:
    """A to Z, then AA, as in a spreadsheet."""
    before, last = divmod(position, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


def _html(value: Value) -> str:
    from html import escape

    return f"{value:.15g}" if isinstance(value, float) else escape("" if value is None else str(value))

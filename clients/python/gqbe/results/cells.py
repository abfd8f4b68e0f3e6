"""The cells of a table's row."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from gqbe.entities import Entity, ValueType
from gqbe.tables import Value

_EPOCH = datetime(1970, 1, 1)


class Cell(NamedTuple):
    text: str
    """The cell as it was given or as it was filled; empty where there was no evidence."""
    filled: bool = False
    entity: Entity | None = None
    alternatives: tuple[str, ...] = ()
    """Other texts that the evidence allows, best first."""
    type: ValueType = "text"
    number: float | None = None
    """A number itself, a date's seconds since 1970 by its own clock, or a boolean's 0 or 1."""

    @property
    def value(self) -> str | int | float | bool | date | None:
        """The cell as Python has its type. None where it is empty."""
        return value_of(self.text, self.type, self.number)


class TableRow(NamedTuple):
    cells: tuple[Cell, ...]
    score: float = 0.0
    """Where the query has a limit: the weights of the conditions that the row meets."""


def value_of(text: str, value_type: ValueType, number: float | None) -> Value:
    if number is None:
        return text or None
    if value_type == "date":
        moment = _EPOCH + timedelta(0, number)
        return moment if ":" in text else moment.date()
    if value_type == "boolean":
        return bool(number)
    return int(number) if text.lstrip("+-").isdecimal() else number

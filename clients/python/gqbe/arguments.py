"""Turns what a caller wrote into the plain values of a request, or says what is wrong with it.

Only shapes and types are checked here. The limits belong to the server.
"""

import math
import operator
import os
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Real
from typing import Any, TypeVar

from gqbe.errors import InvalidRequestError
from gqbe.requests import Row
from gqbe.results import Answer, Condition, Entity, Label

Name = str | Entity
"""An entity's id or name, or an entity from an earlier result."""
Rows = Iterable[Sequence[Name | float | None] | Name | Answer | None] | str
Texts = Iterable[str | Entity | Label | Condition] | str

Word = TypeVar("Word", bound=str)

BLANK = "?"


def text(value: object, argument: str) -> str:
    if isinstance(value, str):
        if not value.isascii():
            _check_unicode(value, argument)
        return str(value)
    if isinstance(value, Entity | Label):
        return value.id
    if isinstance(value, Condition):
        return value.key
    raise _wrong_type(argument, "text", value)


def texts(values: object, argument: str) -> tuple[str, ...]:
    """Several texts, or one by itself."""
    if values is None:
        return ()
    if isinstance(values, str | Entity | Label | Condition):
        return (text(values, argument),)
    return tuple([text(value, f"Each of {argument}") for value in _entries(values, argument)])


def rows(values: Any, argument: str, *, blanks: bool = False) -> tuple[Row, ...]:
    """A list of rows, a DataFrame, or one row by itself."""
    if values is None:
        return ()
    if isinstance(values, str | Entity | Answer) or _is_one_tuple(values):
        values = (values,)
    elif hasattr(values, "itertuples"):
        values = values.astype(object).where(values.notna(), None).itertuples(index=False, name=None)
    return tuple([_row(row, argument, blanks) for row in _entries(values, argument)])


def split_row(line: str) -> Row:
    r"""The cells of "Jerry Yang | Yahoo!", where \| is a bar inside a name."""
    return tuple([cell.replace("\\|", "|").strip() for cell in re.split(r"(?<!\\)\|", line)])


def path(value: object, argument: str) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value) or "\0" in os.fsdecode(value):
        raise _wrong_type(argument, "a path", value)
    return os.path.expanduser(os.fsdecode(value))  # noqa: PTH111 - pathlib is slow to import


def whole_number(value: Any, argument: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise _wrong_type(argument, "a whole number", value)
    number = operator.index(value)
    if abs(number) >= 1 << 31:
        raise InvalidRequestError(f"{argument} is far out of range.")
    return number


def choice(value: object, choices: tuple[Word, ...], argument: str) -> Word:
    if not isinstance(value, str) or value not in choices:
        raise InvalidRequestError(f"{argument} must be one of: {', '.join(choices)}.")
    return value


def seconds(value: object) -> float | None:
    if value is None:
        return None
    if not isinstance(value, float | int | Real) or isinstance(value, bool) or math.isnan(value):
        raise _wrong_type("timeout", "a number of seconds", value)
    return float(value)


def _is_one_tuple(values: object) -> bool:
    if not isinstance(values, tuple) or not values:
        return False
    return all(cell is None or isinstance(cell, str | Entity | Real) for cell in values)


def _row(row: object, argument: str, blanks: bool) -> Row:
    if isinstance(row, Answer):
        row = row.entities
    elif isinstance(row, str):
        row = split_row(row)
    elif isinstance(row, Entity):
        row = (row,)
    elif isinstance(row, Set):
        raise _wrong_type(f"Each of {argument}", "a tuple, which keeps its order", row)
    return tuple([_cell(cell, argument, blanks) for cell in _entries(row, f"Each of {argument}")])


def _cell(cell: Any, argument: str, blanks: bool) -> str:
    if isinstance(cell, str):
        return "" if blanks and cell.strip() in ("", BLANK) else text(cell, argument)
    if blanks and (cell is None or (isinstance(cell, float) and math.isnan(cell))):
        return ""
    if isinstance(cell, Real) and not isinstance(cell, bool):
        # A DataFrame turns a column of years into floats as soon as one is missing.
        return str(cell).removesuffix(".0")
    return text(cell, f"Each cell of {argument}")


def _entries(values: Any, argument: str) -> Iterable[object]:
    if isinstance(values, tuple | list):
        return values
    if isinstance(values, bytes | bytearray | Mapping) or not isinstance(values, Iterable):
        raise _wrong_type(argument, "a list or a tuple", values)
    return values


def _check_unicode(value: str, argument: str) -> None:
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InvalidRequestError(f"{argument} holds text that is not valid Unicode: {value!a:.80}") from None


def _wrong_type(argument: str, wanted: str, value: object) -> InvalidRequestError:
    return InvalidRequestError(f"{argument} must be {wanted}, not {value!r:.80}.")

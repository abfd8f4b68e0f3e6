"""Turns what a caller wrote into the plain values of a request, or says what is wrong with it.

Only shapes and types are checked here. The limits belong to the server.
"""

import json
import math
import operator
import os
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import date, datetime, time
from functools import cache
from numbers import Number, Real
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from gqbe.errors import InvalidRequestError
from gqbe.requests import UNKNOWN, Row
from gqbe.results import Answer, Cell, Condition, Entity, Label, QueryGraph, TableRow

Name = str | Entity
"""An entity's id or name, or an entity from an earlier result."""
Value = Name | Cell | float | date
Rows = Iterable[Sequence[Value | None] | Value | Answer | TableRow | None] | str
Saved = str | Mapping[str, Any] | os.PathLike[str]
Texts = Iterable[str | Entity | Label | Condition] | str

Word = TypeVar("Word", bound=str)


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
    """A list of rows, a DataFrame, or one row by itself. With `blanks`, a missing cell is an empty text."""
    if values is None:
        return ()
    if isinstance(values, str | Entity | Answer | TableRow) or _is_one_tuple(values):
        values = (values,)
    elif hasattr(values, "itertuples"):
        values = values.astype(object).where(values.notna(), None).itertuples(index=False, name=None)
    return tuple([_row(row, argument, blanks) for row in _entries(values, argument)])


def rows_to_fill(values: Any, argument: str) -> tuple[Row, ...]:
    """Rows in which a cell that is not known is empty, however it was marked."""
    given = rows(values, argument, blanks=True)
    return tuple([tuple(["" if cell.strip() == UNKNOWN else cell for cell in row]) for row in given])


def header(titles: object) -> Row:
    """Words for each column, as a list or as "region | sales"."""
    if isinstance(titles, str):
        return split_row(text(titles, "header")) if titles else ()
    return texts(titles, "header")


def flag(value: object, argument: str) -> bool:
    if not isinstance(value, bool):
        raise _wrong_type(argument, "True or False", value)
    return value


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


def page(size: object, token: object) -> tuple[int | None, str]:
    return None if size is None else whole_number(size, "page_size"), text(token, "page_token")


def query_graph(query: QueryGraph) -> QueryGraph:
    """A query that its caller may have edited."""
    checked: QueryGraph = _check_record(query, QueryGraph, "query")
    return checked


def saved_query(saved: object) -> str:
    """The JSON of a saved query."""
    try:
        if isinstance(saved, Mapping):
            return json.dumps(dict(saved))
        if isinstance(saved, str) and saved.lstrip().startswith("{"):
            return text(saved, "The query")
        with open(path(saved, "The query, unless it is a record or JSON,"), encoding="utf-8-sig") as file:  # noqa: PTH123
            return file.read()
    except OSError as error:
        raise InvalidRequestError(f"Cannot read the query {saved!s:.200}: {error.strerror}.") from None
    except (TypeError, ValueError) as error:
        raise InvalidRequestError(f"The query is not JSON in UTF-8: {error}.") from None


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
    return all(cell is None or _is_cell(cell) for cell in values)


def _is_cell(value: object) -> bool:
    # NumPy's booleans are no numbers.
    return isinstance(value, str | Entity | Cell | Number | date) or type(value).__name__ == "bool"


def _row(row: object, argument: str, blanks: bool) -> Row:
    if type(row) in (tuple, list):
        pass  # The usual case, which a long table has very often.
    elif isinstance(row, Answer):
        row = row.entities
    elif isinstance(row, str):
        row = split_row(row)
    elif isinstance(row, TableRow):
        row = row.cells
    elif _is_cell(row):
        row = (row,)
    elif isinstance(row, Set):
        raise _wrong_type(f"Each of {argument}", "a tuple, which keeps its order", row)
    return tuple([_cell(cell, argument, blanks) for cell in _entries(row, f"Each of {argument}")])


def _cell(cell: Any, argument: str, blanks: bool) -> str:
    if isinstance(cell, str):
        return "" if blanks and not cell.strip() else text(cell, argument)
    if blanks and (cell is None or (isinstance(cell, float) and math.isnan(cell))):
        return ""
    if isinstance(cell, Cell):
        return cell.entity.id if cell.entity and cell.type == "entity" else cell.text
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    if _is_cell(cell) and not isinstance(cell, Entity):
        # A DataFrame turns a column of years into floats as soon as one is missing.
        return str(cell).removesuffix(".0")
    return text(cell, f"Each cell of {argument}")


def _check_record(value: Any, kind: Any, argument: str) -> Any:
    """The value with tuples for its lists, if it is of the annotated type."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None and NoneType in parts else _check_record(value, parts[0], argument)
    if origin is Literal:
        return choice(value, parts, argument)
    if origin is tuple:
        return tuple([_check_record(entry, parts[0], argument) for entry in _entries(value, argument)])
    if kind is int:
        return whole_number(value, argument)
    accepted: type = Real if kind is float else kind
    if not isinstance(value, accepted):
        raise _wrong_type(argument, f"of the type {kind.__name__}", value)
    if issubclass(kind, tuple):
        fields = zip(_entries(value, argument), _field_types(kind).items(), strict=True)
        return kind(*[_check_record(entry, hint, name) for entry, (name, hint) in fields])
    return text(value, argument) if kind is str else kind(value)


_field_types = cache(get_type_hints)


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

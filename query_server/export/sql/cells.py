"""A cell of the algebra in SQL, where it may take several columns: an entity has all those of its row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cache
from typing import Any, NamedTuple

from gqbe.results import ValueType
from query_server.export.sql import syntax
from query_server.export.sql.syntax import NULL, Dialect, Sql, all_of, coalesce, infix, is_null

Part = str | tuple[str, ...]
"""One of these, or what a layout calls a column of an entity."""
VALUE, STRAY, TEXT, NAME, ID, DESCRIPTION = "value", "stray", "text", "name", "id", "description"
"""A stray is a text such as "unknown" among numbers, and has no value. Where an entity has no name, its
text is its caption, and its `NAME` is its id."""

MIDNIGHT = " 00:00:00"
_SPELLINGS: dict[ValueType | None, syntax.Template] = {
    "number": {
        "sqlite": "PRINTF('%.15g', {0})",
        "postgres": "CAST(CAST(CAST({0} AS {DOUBLE}) AS NUMERIC) AS TEXT)",
        "duckdb": "PRINTF('%.15g', CAST({0} AS DOUBLE) + 0)",
        "mysql": "CAST(CAST({0} AS DOUBLE) + 0 AS CHAR)",
    },
    "date": {
        "sqlite": "REPLACE({0}, ' 00:00:00', '')",
        "mysql": "REPLACE(DATE_FORMAT({0}, '%Y-%m-%d %T'), ' 00:00:00', '')",
        "": "REPLACE(CAST({0} AS TEXT), ' 00:00:00', '')",
    },
    "boolean": "CASE {0:tight} WHEN TRUE THEN 'true' WHEN FALSE THEN 'false' END",
}
_FULL_DATE = "DATETIME(SUBSTR({0}, 1, 19)) || RTRIM(RTRIM(SUBSTR({0}, 20), '0'), '.')"


class SortKey(NamedTuple):
    by: Sql
    descending: bool = False
    nulls_first: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Cell:
    dialect: Dialect
    kind: ValueType | None
    read: Callable[[Part], Sql]
    """Reading a part adds it to each subquery that it passes through. One that the cell lacks is null."""
    keys: tuple[Part, ...] = (VALUE,)
    """The parts that tell it from other cells."""
    shows_text: bool = False
    """Its value is not spelt as gqbe shows it."""
    midnight: str = ""
    """SQLite's dates are texts. This cell's are all spelt alike, with this after the day at midnight."""
    label: int = -1
    """That whose values are the only ones it can have."""
    constant: Any = None

    @property
    def value(self) -> Sql:
        return self.read(VALUE)

    @property
    def text(self) -> Sql:
        return self.read(VALUE if self.kind == "text" else TEXT)

    @property
    def shown(self) -> Sql:
        return self.read(NAME) if self.kind == "entity" else self.text if self.shows_text else self.value

    @property
    def identity(self) -> list[Sql]:
        return list(map(self.read, self.keys))

    @property
    def is_empty(self) -> Sql:
        return is_null(self.text if STRAY in self.keys else self.read(self.keys[0]))

    @property
    def single(self) -> Sql:
        """One column that tells it from the cells that it is `alike` with."""
        if STRAY in self.keys:
            return coalesce(self.read(STRAY), _spelt(self.dialect, self.kind, self.value))
        key = self.read(self.keys[0] if len(self.keys) == 1 else ID)
        return self.dialect.by_bytes(key) if self.dialect == "mysql" and self.keys == (ID,) else key

    @property
    def ordered(self) -> Sql:
        """Its value in gqbe's order. Servers sort texts by the rules of a language."""
        if self.kind not in ("text", "entity"):
            return self.value
        return self.dialect.by_bytes(self.text) if self.dialect in ("postgres", "mysql") else self.text

    def map(self, change: Callable[[Sql], Sql]) -> "Cell":
        """The cell whose parts are each changed, unless they are null anyway."""
        return self.with_parts(lambda part: NULL if (sql := self.read(part)) == NULL else change(sql))

    def with_parts(self, read: Callable[[Part], Sql], **changes: Any) -> "Cell":
        return replace(self, **{"read": cache(read), "constant": None, **changes})

    def with_value(self, value: Sql, **changes: Any) -> "Cell":
        return self.with_parts(lambda part: value if part == VALUE else self.read(part), **changes)

    def sort_keys(self, descending: bool, empty_first: bool) -> list[SortKey]:
        """Strays come after the values."""
        keys = [SortKey(self.ordered, descending, empty_first)]
        if STRAY in self.keys:
            stray = SortKey(self.dialect.by_bytes(self.read(STRAY)), descending, not descending)
            keys[:0] = SortKey(self.is_empty, empty_first), stray
        return [key for key in keys if key.by.aliases]


def computed(dialect: Dialect, kind: ValueType | None, value: Sql, midnight: str = "") -> Cell:
    def read(part: Part) -> Sql:
        if part == TEXT and (midnight or kind != "date" or dialect != "sqlite"):
            return _spelt(dialect, kind, value)
        return value if part in (VALUE, TEXT) else NULL

    has_no_type = dialect in ("sqlite", "mysql") if kind == "boolean" else bool(midnight)
    return Cell(dialect, kind, read, shows_text=has_no_type, midnight=midnight * (dialect == "sqlite"))


def constant(dialect: Dialect, kind: ValueType | None, value: Any) -> Cell:
    if value is None:
        return computed(dialect, None, NULL)
    if kind == "date":
        moment = datetime.fromisoformat(value)
        midnight = MIDNIGHT * (moment.time() != time())
        text = moment.isoformat(" ") if midnight else moment.date().isoformat()
        sql = dialect.string(text.rstrip("0") if moment.microsecond else text)
        sql = sql if dialect == "sqlite" else Sql(f"{'TIMESTAMP' if midnight else 'DATE'} {sql}")
        return replace(computed(dialect, kind, sql, midnight), constant=moment, shows_text=False)
    if kind == "boolean":
        return replace(computed(dialect, kind, syntax.TRUE if value else syntax.FALSE), constant=value)
    sql = syntax.number(value) if kind == "number" else dialect.string(value)
    return replace(computed(dialect, kind, sql), constant=value)


def alike(cells: Sequence[Cell]) -> list[Cell]:
    """Cells of one type, with the same keys and with their dates spelt in one way."""
    known = [cell for cell in cells if cell.kind] or cells
    kind, keys = known[0].kind, {cell.keys for cell in known}
    shared = keys.pop() if len(keys) == 1 else (ID,) if kind == "entity" else (VALUE, STRAY)
    cells = [replace(cell, kind=kind, keys=shared) for cell in cells]
    if kind != "date" or known[0].dialect != "sqlite":
        return cells
    spellings = {cell.midnight for cell in known if not cell.constant} or {""}
    midnight = spellings.pop() if len(spellings) == 1 else MIDNIGHT
    if not midnight[1:].startswith(MIDNIGHT[1:]) and any(cell.constant and cell.midnight for cell in cells):
        midnight = MIDNIGHT
    if any(cell.constant and cell.constant.microsecond for cell in cells):
        midnight = MIDNIGHT
    return [_respelt(cell, midnight) for cell in cells]


def merged(cells: Sequence[Cell], merge: Callable[[list[Sql]], Sql]) -> Cell:
    """The cell each of whose parts is made from theirs. They are `alike`."""
    first, labels = cells[0], {cell.label for cell in cells}
    return first.with_parts(
        lambda part: merge([cell.read(part) for cell in cells]),
        shows_text=any(cell.shows_text for cell in cells),
        label=first.label if len(labels) == 1 else -1,
    )


def equal(one: Cell, other: Cell) -> Sql:
    one, other = alike([one, other])
    if len(one.keys) > 1 and STRAY not in one.keys:
        return all_of(infix(one.read(key), "=", other.read(key)) for key in one.keys)
    return infix(one.single, "=", other.single)


def full_date(dialect: Dialect, text: Sql, has_fractions: bool) -> Sql:
    """In SQLite, any ISO date as a day and a time. The zone is cut off, since gqbe goes by the wall clock."""
    return dialect.fill(_FULL_DATE if has_fractions else "DATETIME({0})", text)


def _respelt(cell: Cell, midnight: str) -> Cell:
    if cell.midnight == midnight:
        return cell
    if moment := cell.constant:
        after = midnight[0] + moment.strftime("%H:%M:%S") + midnight[9:] if cell.midnight else midnight
        value = cell.dialect.string(moment.date().isoformat() + after)
    else:
        value = full_date(cell.dialect, cell.value, "." in cell.midnight)
    return cell.with_value(value, midnight=midnight, shows_text=True)


def _spelt(dialect: Dialect, kind: ValueType | None, value: Sql) -> Sql:
    text = dialect.fill(_SPELLINGS.get(kind, "{0}"), value)
    return (
        syntax.case(syntax.is_set(value.with_nulls(True)), text)
        if kind == "number" and dialect == "sqlite"
        else text
    )

"""Edits to a table's query, and the parts of a query that they can change."""

from dataclasses import dataclass
from typing import NamedTuple

from gqbe.entities import ValueType
from gqbe.results.query_graph import QueryGraph


class Edit(NamedTuple):
    kind: str
    operands: tuple[str, ...] = ()


class EditableColumn(NamedTuple):
    form: str
    forms: tuple[str, ...]
    order: str = ""
    total: bool = False
    time: bool = False


class EditableCondition(NamedTuple):
    key: str
    text: str
    test: str = ""
    tests: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    type: ValueType = "text"


class OfferedField(NamedTuple):
    key: str
    group: str
    name: str
    tests: tuple[str, ...]
    addable: bool = False


@dataclass(frozen=True, slots=True)
class EditResult:
    query: QueryGraph
    columns: tuple[EditableColumn, ...] = ()
    conditions: tuple[EditableCondition, ...] = ()
    fields: tuple[OfferedField, ...] = ()
    limit: int | None = None
    notes: tuple[str, ...] = ()
    sql: str = ""

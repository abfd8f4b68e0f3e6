"""A database's tables and keys, and the interface through which every kind of database gives them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Literal, Protocol

import pyarrow as pa

from gqbe_common.origins import PartOrigin
from index_server.sources.words import split_words, squash

Storage = Literal["text", "number", "date", "boolean", "mixed", "binary"]


class Ignores(Flag):
    """What a collation overlooks when it compares two texts."""

    NOTHING = 0
    ASCII_CASE = auto()
    CASE = auto()
    ACCENTS = auto()
    TRAILING_SPACES = auto()


@dataclass(eq=False)
class Column:
    name: str
    storage: Storage = "text"
    ignores: Ignores = Ignores.NOTHING
    needs_cast: bool = False
    """Its type, such as a UUID or money, compares as `storage` says only after a cast."""
    is_single: bool = False
    """It holds floats of four bytes."""
    declared_type: str = ""
    is_nondeterministic: bool = False
    """These two are as in `ColumnOrigin`."""
    affinity: str = ""
    """As in `CellsOrigin`."""
    prefix: str = ""
    """What all of its table's columns start with, such as `o_`."""
    reading: str = ""
    json_column: str = ""
    json_path: list[str] = field(default_factory=list)
    value_type: str | None = None
    """These four are as in `ColumnOrigin`. With None, the storage is what the source declares."""
    is_hidden: bool = False
    """A secret, or excluded. It may join rows, but is in no text and no id."""

    @property
    def bare_name(self) -> str:
        return self.name.removeprefix(self.prefix)


@dataclass(eq=False)
class Table:
    name: str
    """Its type's name: the name in the database, after the schema's where that is needed."""
    columns: list[Column]
    primary_key: list[Column] = field(default_factory=list)
    unique_keys: list[list[Column]] = field(default_factory=list)
    foreign_keys: list["ForeignKey"] = field(default_factory=list)
    schema: str = ""
    is_referenced: bool = False
    unstamped_name: str = ""
    """Without the time or the version of its export."""
    parts: list[PartOrigin] = field(default_factory=list)
    part_column: str = ""
    skipped_rows: list[dict[str, str]] = field(default_factory=list)
    """These three are as in `TableOrigin`."""
    default_schema: str = ""
    heirs: list[str] = field(default_factory=list)
    """These two are as in `TableOrigin`."""

    @classmethod
    def in_schema(cls, schema: str, name: str) -> "Table":
        """`schema` is empty for the default one."""
        return cls(f"{schema}.{name}" if schema else name, [], schema=schema)

    @property
    def own_name(self) -> str:
        return self.name.removeprefix(f"{self.schema}.") if self.schema else self.name

    @property
    def bare_name(self) -> str:
        return self.unstamped_name or self.own_name

    @property
    def id_columns(self) -> list[Column]:
        """The columns in a row's id. With none, its position stands there."""
        return [] if any(column.is_hidden for column in self.primary_key) else self.primary_key

    def own_columns(self) -> list[Column]:
        """The columns that give text: all that are shown, but those that only point to another row.

        A foreign key may borrow part of the row's own key, as a country's (code, capital) does to find
        its capital among the cities. That part stays the row's own.
        """
        pointers: set[Column] = set()
        for key in self.foreign_keys:
            pointers.update(set(key.columns) - set(self.primary_key) or key.columns)
        shown = (column for column in self.columns if not column.is_hidden and column.storage != "binary")
        return [column for column in shown if column not in pointers]

    def is_reference(self, column: Column) -> bool:
        return any(column in key.columns for key in self.foreign_keys)

    def find(self, names: Sequence[str]) -> list[Column]:
        """The columns of these names, in any letter case. None at all if one is missing."""
        known = {column.name.lower(): column for column in self.columns}
        known |= {column.name: column for column in self.columns}
        found = [column for name in names if (column := known.get(name, known.get(name.lower())))]
        return found if len(found) == len(names) else []

    def describe(self, columns: Sequence[Column]) -> str:
        """As `--key` spells it: `books.author_id`, or `takes.course+term`."""
        return f"{self.name}.{'+'.join(column.name for column in columns)}"


@dataclass
class ForeignKey:
    columns: list[Column]
    parent: Table
    parent_columns: list[Column]
    role: str = ""
    """What the key is called, uniquely within its table."""

    @property
    def name(self) -> str:
        """`SupportRepId` reads as "support rep"."""
        words = split_words(self.role.removeprefix(self.columns[0].prefix))
        if words[-1:] in (["id"], ["fk"]):
            words = words[:-1] or split_words(self.parent.own_name)
        return " ".join(words) or self.role

    def label(self, table: Table) -> str:
        return f"{table.name}.{self.role}"

    def describe(self, table: Table) -> str:
        return f"{table.describe(self.columns)}={self.parent.describe(self.parent_columns)}"


class Catalogue(Protocol):
    """An open database, as of one moment."""

    name: str
    """For messages. It holds no password."""
    dialect: str
    """As sqlglot names it."""
    is_files: bool
    """Files declare neither keys nor types. So the keys that are found make the ids."""

    def tables(self) -> list[Table]:
        """The tables that hold data of their own, with the keys that they declare."""

    def rows(self, table: Table, columns: Sequence[Column]) -> Iterator[pa.Table]:
        """Batches with each row's position as an integer, and then these columns as text.

        Binary values are in hexadecimal. Where only the values tell a column's storage, it is set here.
        """


def declare_foreign_key(
    table: Table, names: Sequence[str], parent: Table | None, parent_names: Sequence[str]
) -> bool:
    """Add a foreign key, unless it refers to nothing. With no `parent_names`, it means the primary key."""
    if not parent:
        return False
    columns, targets = table.find(names), parent.find(parent_names) if parent_names else parent.primary_key
    if not columns or len(columns) != len(targets):
        return False
    if (key := ForeignKey(columns, parent, targets)) not in table.foreign_keys:
        table.foreign_keys.append(key)
    return True


def name_foreign_keys(table: Table) -> None:
    """Put the keys in the order of their columns, and give each its role."""
    table.foreign_keys.sort(key=lambda key: (sorted(map(table.columns.index, key.columns)), key.parent.name))
    roles = [key.role or _telling_column(table, key).name for key in table.foreign_keys]
    for key, role in zip(table.foreign_keys, roles, strict=True):
        in_full = "_".join([*(column.name for column in key.columns), key.parent.name])
        key.role = role if roles.count(role) == 1 else in_full


def _telling_column(table: Table, key: ForeignKey) -> Column:
    """The one of a key's columns that says what the key is for."""
    like_parent = [column for column in key.columns if squash(column.name) == squash(key.parent.own_name)]
    outside_key = [column for column in key.columns if column not in table.primary_key]
    return (like_parent or outside_key or key.columns[::-1])[0]


def quote(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'

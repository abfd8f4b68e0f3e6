"""Where a graph's types, labels and attributes came from.

Exports and the reader of SQL use this to speak as the source does. The build reads the types of the columns.
"""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, get_args, get_type_hints


@dataclass(frozen=True)
class PartOrigin:
    """Where some of a table's rows lie, in a file or on a sheet. Rows and columns count from 1."""

    file: str
    """Its name, without the folder."""
    sheet: str = ""
    separator: str = ""
    """Between the cells of a text file."""
    columns: list[str] = field(default_factory=list)
    """What the table calls the columns from `first_column` on. An empty name is that of none."""
    first_column: int = 1
    first_row: int = 2
    """Below any title, header and units."""
    last_row: int = 0
    """0 where the rows go on to the end."""
    filled_down: int = 0
    """In so many of its first columns, an empty cell stands for the one above it."""
    label: str = ""
    """What its rows have in the table's `part_column`, such as the month in the sheet's name."""


@dataclass(frozen=True)
class TableOrigin:
    """The table whose rows are the entities of a type."""

    dialect: str
    """As sqlglot names it. Files that hold tables have "duckdb"."""
    schema: str
    """Empty for the default one."""
    name: str
    key: list[str]
    """The columns that make a row's id, in order. Empty where a row has only its position."""
    name_columns: list[str]
    """Joined by spaces, they are a row's name."""
    description_columns: list[str] = field(default_factory=list)
    key_storages: list[str] = field(default_factory=list)
    """For each key column, as `ColumnOrigin.storage`, or "binary". One that needs a cast is "mixed"."""
    has_null_keys: bool = False
    """Some rows lack a part of the key, as SQLite allows. They have only their position."""
    parts: list[PartOrigin] = field(default_factory=list)
    """The files or sheets whose rows it has, in order. Empty for a database's table."""
    part_column: str = ""
    """A column that no file has, and that tells the parts apart."""
    skipped_rows: list[dict[str, str]] = field(default_factory=list)
    """Totals and notes. A row of a part is none of the table's if it has these trimmed texts, by column."""
    default_schema: str = ""
    """In PostgreSQL, what an empty `schema` stood for. Another search path would find another table."""
    heirs: list[str] = field(default_factory=list)
    """The tables that inherit from it in PostgreSQL. Their rows are not among its entities, as with ONLY."""
    columns: list[str] = field(default_factory=list)
    """Those that the index holds, in the source's order. Snapshots of earlier versions do not say."""

    def __post_init__(self) -> None:
        self.parts[:] = [PartOrigin(**part) if isinstance(part, dict) else part for part in self.parts]


@dataclass(frozen=True)
class ColumnOrigin:
    """The column that an attribute was read from."""

    table: str
    """A key of `Origins.tables`."""
    name: str
    storage: str
    """How the database compares its values: as "text", "number", "date" or "boolean", or "mixed"."""
    padded: bool = False
    """Some value had spaces around it, or was empty."""
    needs_cast: bool = False
    """Its type, such as a UUID, an array or money, compares as `storage` says only after a cast."""
    padding: str = " \t\n\r"
    """Where it is `padded`, the characters that stood around its values."""
    has_twins: bool = False
    """Its collation takes some of its different values for equal."""
    is_single: bool = False
    """It holds floats of four bytes, which differ from the numbers that they are spelt as."""
    reading: str = ""
    """Where a file's cells were respelt, DuckDB's SQL that makes the value of a text called `cell`.

    It also takes the text of a value that DuckDB has typed by itself. `storage` describes its result.
    Where the cells were only trimmed, it is just `cell`.
    """
    value_type: str = ""
    """The name of the attribute's `ValueType` in lower case, where its spellings alone would mislead."""
    json_column: str = ""
    """For a field of a JSON column, that column. No column of the source is then called `name`."""
    json_path: list[str] = field(default_factory=list)
    """The keys that lead to the field."""
    declared_type: str = ""
    """Its type in PostgreSQL, MySQL or DuckDB, in lower case and with no size, such as "jsonb" or "numeric".

    A domain has its base type. Values of "timestamp with time zone", and of MySQL's "timestamp", are in UTC.
    A file's column of times has "time".
    """
    is_nondeterministic: bool = False
    """Its collation in PostgreSQL is, so LIKE and its kin refuse the column until it is given another."""


@dataclass(frozen=True)
class CellsOrigin:
    """How a database holds a column's cells, where the index may hold them otherwise.

    The index takes the spaces off a text, drops an empty one, and reads numbers and dates from texts.
    """

    storage: str
    """As in `ColumnOrigin`."""
    affinity: str = ""
    """In SQLite, what the column turns a value into that it is compared with: "text" or "number"."""
    form: str = ""
    """What all cells are: "integer", "real", a "day" or a "second" as SQLite spells them, or "both" kinds of
    number, with every whole one an integer. It is "zoned" if some times are not in UTC.
    """
    has_blanks: bool = False
    """Some texts are empty, or only spaces."""
    has_nulls: bool = True
    padded: list[str] | None = field(default_factory=list)
    """The texts that have spaces around them. None if they are too many to list."""
    has_twins: bool = False
    """Some texts differ only in those spaces."""
    has_respellings: bool = False
    """Some texts spell one number or boolean in two ways."""
    ignores: list[str] = field(default_factory=list)
    """What its collation overlooks: "ascii_case", "case", "accents" or "trailing_spaces"."""


@dataclass(frozen=True)
class ReferenceOrigin:
    """The foreign key that a label was read from. Its edges lead from `table` to `parent`."""

    table: str
    columns: list[str]
    parent: str
    parent_columns: list[str]
    casts: list[str] = field(default_factory=list)
    """How each pair of columns compares, with the parent's on the left so that its collation decides.

    Empty is as they are, "number" with the child's cast to a number, and "text" with both cast to text.
    """
    is_intact: bool = False
    """Wherever its columns are set, a parent has exactly their values."""
    is_loose: bool = False
    """Some rows meet their parent only by its type or collation, as `007` meets 7."""
    readings: list[str] = field(default_factory=list)
    """For each of its columns, as `ColumnOrigin.reading`."""


@dataclass(frozen=True)
class LinkOrigin:
    """A step over a link row: back by the label `first` to the row, and on by the label `second`."""

    first: str
    second: str


@dataclass(frozen=True)
class LiteralOrigin:
    """The RDF literals that an attribute was read from."""

    datatypes: list[str]
    """Their datatypes' IRIs, sorted."""
    altered: bool = False
    """Some were trimmed or normalised."""


@dataclass(frozen=True)
class RestrictionOrigin:
    """The OWL class expressions that some of a label's edges were read from."""

    patterns: list[str]
    """SPARQL graph patterns that bind ?s and ?o, and may use ?e, ?n and ?r.

    The label's edges are their union with its plain statements.
    """
    is_in_axioms: bool = False
    """Some of its plain statements have a blank node that is part of an axiom, and no entity."""


@dataclass(frozen=True)
class NodeOrigin:
    """The Neo4j nodes of one id space. An entity's id is `prefix` and then the node's id.

    The parts of a composite id are joined by `/`, with `%` and `/` within them written `%25` and `%2F`.
    """

    prefix: str
    id_properties: list[str]
    """Empty where the import keeps no id."""
    id_type: str
    labels: list[str]
    other_id_properties: list[list[str]] = field(default_factory=list)
    """What other files of the id space call them, where they differ."""


@dataclass(frozen=True)
class PropertyOrigin:
    """The Neo4j property that an attribute was read from."""

    name: str
    type: str
    """As an import header spells it, in lower case, such as "string", "int" or "date[]"; or "mixed"."""
    gives: str = "value"
    """Or a node's "name", "alias", "description" or "type"."""
    rank: int = 0
    """Of a node's names or descriptions, that of the lowest rank is shown."""


@dataclass
class Origins:
    tables: dict[str, TableOrigin] = field(default_factory=dict)
    """By the name of the type."""
    columns: dict[str, ColumnOrigin] = field(default_factory=dict)
    """By the id of the attribute, as are `literals` and `properties`."""
    cells: dict[str, CellsOrigin] = field(default_factory=dict)
    """By `table.column`, with the columns of foreign keys. Files have none: the index says what they mean."""
    references: dict[str, ReferenceOrigin] = field(default_factory=dict)
    """By the id of the label, as are `links`."""
    links: dict[str, LinkOrigin] = field(default_factory=dict)
    literals: dict[str, LiteralOrigin] = field(default_factory=dict)
    restrictions: dict[str, RestrictionOrigin] = field(default_factory=dict)
    """By the id of the label."""
    nodes: dict[str, NodeOrigin] = field(default_factory=dict)
    """By the name of the id space, which is empty for the global one."""
    properties: dict[str, PropertyOrigin] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> "Origins":
        hints = get_type_hints(cls)
        groups: dict[str, Any] = {
            group: {key: get_args(hints[group])[1](**fields) for key, fields in origins.items()}
            for group, origins in json.loads(text).items()
        }
        return cls(**groups)

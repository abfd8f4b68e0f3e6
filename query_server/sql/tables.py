"""The tables and columns that SQL can name: a database's own or, for any other graph, its types."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gqbe_common.origins import CellsOrigin
from query_server.algebra.nodes import EMPTY, FALSE, TRUE
from query_server.cluster.cache import CACHE
from query_server.resolve.labels import unknown_label
from query_server.schema.catalog import NO_LABEL, Catalog, Column, Link, Table, column_id
from query_server.sql.terms import OPAQUE, Loss, Term, text_term

ANY_ENTITY = "entity"
_INTEGERS = {"smallint", "integer", "bigint", "tinyint", "hugeint", "int", "mediumint"}
_PLAIN_TYPES = ("uuid", "time")
"""Their values sort as their texts do."""
_BYTES_OF_A_COLUMN = 1000


class Field(NamedTuple):
    """A column of a table, or of a subquery that stands for one."""

    name: str
    term: Term
    """Of a table's column, it lacks its value, which depends on the variable."""
    label: str = ""
    """The id of its attribute or relation."""
    reads: str = ""
    """How a row gives it: as an "attribute", by a step over an "edge" or to a "value", or by a function."""
    cast: str = ""
    """The index takes a column without values for one of texts. This function gives it its type."""


class SqlTable(NamedTuple):
    type: str
    fields: dict[str, Field]
    """By their names in lower case and, on a graph, by `loose_key` and by their ids."""
    starred: list[Field]
    key: list[Field]


class Tables:
    """Each table is described when it is first named."""

    def __init__(self, catalog: Catalog) -> None:
        origins = catalog.origins.tables
        self.is_database = bool(origins)
        self.dialect = next((each.dialect for each in origins.values()), "duckdb")
        self.links: dict[tuple[str, str], list[Link]] = {}
        """By the ids of a column and of the one that it refers to."""
        for link in catalog.links:
            for pair in link.columns:
                self.links.setdefault(pair, []).append(link)
        self._names = {} if origins else {ANY_ENTITY: ""}
        for name in filter(None, catalog.tables):
            self._names[name.lower() if origins else loose_key(name)] = name
        for name, origin in origins.items():
            self._names.setdefault(origin.name.lower(), name)
        self._described: dict[str, SqlTable] = {}

    @staticmethod
    def of(catalog: Catalog) -> "Tables":
        size = _BYTES_OF_A_COLUMN * (1 + len(catalog.info.label_ids))
        return CACHE.recall((catalog.info.snapshot_id, "sql"), lambda: Tables(catalog), lambda _: size)

    def find(self, catalog: Catalog, schema: str, name: str) -> SqlTable:
        full = f"{schema}.{name}" if schema and schema.lower() not in ("main", "public") else name
        found = (
            full
            if full in catalog.tables
            else self._names.get(full.lower() if self.is_database else loose_key(full))
        )
        if not found and (found is None or self.is_database):
            raise unknown_label(full, filter(None, catalog.tables), "There is no table")
        if found not in self._described:
            describe = self._database_table if self.is_database else _graph_table
            self._described[found] = describe(catalog, found)
        return self._described[found]

    def _database_table(self, catalog: Catalog, name: str) -> SqlTable:
        table, origin = catalog.tables[name], catalog.origins.tables[name]
        fields = [
            Field(each.name, term, each.id, "attribute", "" if term.kind == each.type else term.storage)
            for each in table.columns
            for term in [self._column_term(catalog, each)]
        ]
        by_name = {each.name.lower(): each for each in fields} | {each.name: each for each in fields}
        is_keyed = len(table.key) == len(origin.key) and not origin.has_null_keys
        key = [by_name[each.name] for each in table.key] if is_keyed else []
        return SqlTable(name, by_name, [by_name[each] for each in origin.columns if each in by_name], key)

    def _column_term(self, catalog: Catalog, column: Column) -> Term:
        term, origin = plain_term(catalog, column), catalog.origins.columns.get(column.id)
        cells, is_dangling = catalog.origins.cells.get(column.id), _is_dangling(catalog, column)
        if cells is None and self.dialect != "duckdb":
            # The snapshot of an earlier version says less.
            is_padded = bool(origin and origin.padded)
            storage = origin.storage if origin else column.type
            affinity = "text" if storage == "text" else "number"
            cells = CellsOrigin(storage, affinity, has_blanks=is_padded, padded=None if is_padded else [])
        if cells is None and origin and origin.declared_type == "time":
            return term._replace(form="clock")
        if cells is None:
            return term._replace(loss=Loss(column.id, CellsOrigin(""), True) if is_dangling else None)
        if "trailing_spaces" in cells.ignores and not any(each[0].isspace() for each in cells.padded or ()):
            cells = replace(cells, padded=[], has_twins=False)
        origins = (catalog.origins.columns.get(each.id) for each in _with_parents(catalog, column))
        declared = next((each.declared_type for each in origins if each), "")
        storage, form = cells.storage, cells.form
        if storage in ("number", "date") and all(
            each.label == NO_LABEL for each in _with_parents(catalog, column)
        ):
            term = term._replace(kind="number" if storage == "number" else "date")
        elif storage not in ("text", column.type):
            storage = "mixed"  # Such as a whole number of too many digits for a float.
        if self.dialect != "sqlite" and storage in ("number", "date"):
            form = {"bigint": "bigint", "date": "day"}.get(declared, "")
        whole = {"integer": TRUE, "real": FALSE}.get(form) if self.dialect == "sqlite" else None
        whole = (TRUE if declared in _INTEGERS else FALSE) if declared else whole
        is_opaque = (
            storage == "text" and bool(origin and origin.needs_cast) and not declared.startswith(_PLAIN_TYPES)
        )
        has_twins = bool(origin and origin.has_twins)
        is_lossy = cells.has_blanks or cells.padded != [] or cells.has_respellings or has_twins or is_dangling
        return term._replace(
            storage=storage,
            whole=whole if storage == "number" else None,
            form=OPAQUE if is_opaque else form if term.kind != "text" or form == "zoned" else "",
            affinity=cells.affinity or "none",
            ignores=[each for each in cells.ignores if each != "trailing_spaces"],
            loss=Loss(column.id, cells, is_dangling, has_twins) if is_lossy else None,
        )


def plain_term(catalog: Catalog, column: Column) -> Term:
    """A column that means what the index holds."""
    info = catalog.info
    labels = [each.label for each in _with_parents(catalog, column) if each.label != NO_LABEL]
    has_strays = column.type != "text" and any(
        info.typed_ends[at] < info.value_starts[at + 1] for at in labels
    )
    return Term(EMPTY, column.type, column.type, is_stored=True, has_strays=has_strays)


def _with_parents(catalog: Catalog, column: Column) -> Iterator[Column]:
    """The column, and those that its values are read from."""
    yield column
    for _, parent in column.copies:
        yield from _with_parents(catalog, catalog.column(parent))


def _is_dangling(catalog: Catalog, column: Column) -> bool:
    """Whether the index lacks values of a foreign key, as that of an earlier version does if they dangle."""
    origins = catalog.origins
    references = [
        (id, each)
        for id, each in origins.references.items()
        if column.id in [column_id(each.table, own) for own in each.columns]
    ]
    if column.label != NO_LABEL or not references:
        return False
    if not column.copies:
        # Either it is empty, or its references run in a circle or all lead nowhere.
        return any(id in catalog.info.label_ids or not each.is_intact for id, each in references)
    is_earlier = not origins.tables[references[0][1].table].columns
    if column.id in origins.columns or (is_earlier and not any(each.is_intact for _, each in references)):
        return True
    return all(_is_dangling(catalog, catalog.column(parent)) for _, parent in column.copies)


def _graph_table(catalog: Catalog, name: str) -> SqlTable:
    """The type of the empty name is any entity."""
    tables: list[Table] = [catalog.tables[name]] if name else [*catalog.tables.values()]
    own = [Field(each, text_term(EMPTY), "", reads) for each, reads in (("id", "id"), ("name", "text"))]
    columns = {column.id: column for table in tables for column in table.columns}.values()
    attributes = [
        Field(each.name, plain_term(catalog, each), each.id, "attribute" if each.is_single else "value")
        for each in columns
    ]
    relations = [
        Field(link.name, Term(EMPTY, "entity", "entity"), link.id, "edge")
        for link in catalog.links
        if not name or link.source == name
    ]
    description = Field("description", text_term(EMPTY), "", "description")
    fields = {loose_key(each.name): each for each in (description, *attributes, *relations, *own)}
    fields |= {each.label: each for each in (*attributes, *relations) if each.label not in ("id", "name")}
    names = {column.id for table in tables for column in table.names}
    starred = [
        each
        for each in attributes
        if each.reads == "attribute" and each.label not in names and fields[loose_key(each.name)] is each
    ]
    return SqlTable(name, fields, own + starred, own[:1])


def loose_key(name: str) -> str:
    """`release_year` and "Release Year" are one name."""
    return "".join(filter(str.isalnum, name.lower())) or name

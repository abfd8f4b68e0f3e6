"""A few tables that hold any graph, for one that was not built from a database."""

from collections.abc import Sequence
from functools import cache

from gqbe.errors import InvalidRequestError
from gqbe.results import Entity
from gqbe_common.graph import Kind
from gqbe_common.origins import ColumnOrigin
from query_server.algebra.nodes import Step
from query_server.execute.labels import Labels
from query_server.export.sql.cells import DESCRIPTION, ID, NAME, TEXT, Cell, Part, computed, constant
from query_server.export.sql.select import Select, Source, bracketed
from query_server.export.sql.syntax import NULL, Dialect, Sql, coalesce, infix
from query_server.export.sql.values import stored_cell
from query_server.schema.catalog import NO_LABEL, Column

COLUMNS = {
    "edges": ("subject", "label", "object"),
    "attributes": ("subject", "label", "value"),
    "types": ("id", "type"),
    "names": ("id", "name"),
    "descriptions": ("id", "description"),
}

_TEXT = ColumnOrigin("", "", "text")
_TABLES: dict[Part, str] = {TEXT: "names", DESCRIPTION: "descriptions"}


class GraphTables:
    """An entity is its id. Each of its other parts is joined to the table that has the id when it is read."""

    dialect = Dialect("sqlite")

    def __init__(self, labels: Labels) -> None:
        self._labels, self._info = labels, labels.info
        self._used, self._taken = set[str](), set[str]()

    @property
    def heading(self) -> str:
        tables = [f"{table}({', '.join(COLUMNS[table])})" for table in COLUMNS if table in self._used]
        return f"-- For SQLite, with the graph in {', '.join(tables)}.\n" if tables else ""

    def new_select(self) -> Select:
        return Select(self.dialect, self._taken)

    def entities(self, name: str, type_name: str, bounds: Sequence[set[str]] = ()) -> Select:
        """`names` may name labels too, so it stands for all entities only where a condition bounds them."""
        if type_name:
            select, (id, own_type) = self._from("types", name)
            select.where.append(infix(own_type, "=", self.dialect.string(type_name)))
        elif bounds and self._info.named_count == self._info.entity_count:
            select, (id, _) = self._from("names", name)
        else:
            holders = {("edges", "subject"): True, ("edges", "object"): True}
            holders["types", "id"] = bool(self._info.steps_of(Kind.TYPE))
            holders["attributes", "subject"] = bool(self._info.steps_of(Kind.VALUE))
            parts = [pair for pair, is_held in holders.items() if is_held]
            self._used.update(table for table, _ in parts)
            ids = " UNION ".join(f"SELECT {column} AS id FROM {table}" for table, column in parts)
            select = self.new_select()
            select.sources.append(source := select.source(f"({ids})", "g"))
            select.columns[name] = self._entity(source, id := self.dialect.column(source.alias, "id"))
        select.grain = {id}
        return select

    def described(self, name: str) -> Select:
        return self._from("descriptions", name)[0]

    def starts_with_pairs(self, type_name: str, step: Step) -> bool:
        label = self._labels.catalog.label(step.label, step.kind)
        return type_name in ("", self._info.step_types[2 * label + step.backwards])

    def pairs(self, step: Step, subject: str, object_: str) -> Select:
        table = {"type": "types", "value": "attributes"}.get(step.kind, "edges")
        select, (start, *labelled, end) = self._from(table, subject)
        select.where += [infix(column, "=", self.dialect.string(step.label)) for column in labelled]
        if table == "edges":
            select.columns[object_] = self._entity(select.sources[0], end)
        elif table == "types":
            select.columns[object_] = computed(self.dialect, "text", end)
        else:
            label = self._labels.catalog.label(step.label, "value")
            select.columns[object_] = stored_cell(self._labels, self.dialect, label, end, _TEXT)
        select.grain = {start, end}
        return select

    def follow(self, select: Select, source: Cell, step: Step) -> Cell | None:
        """Every step takes a join with its `pairs`."""
        return None

    def attribute(self, entity: Cell, column: Column) -> Cell:
        if column.copies:
            raise InvalidRequestError(
                f"The tables of a graph hold {column.id} as an edge. Take a step to it."
            )
        if column.label == NO_LABEL:
            return constant(self.dialect, None, None)
        return stored_cell(self._labels, self.dialect, column.label, entity.read((column.id,)), _TEXT)

    def entity(self, entity: Entity) -> Cell:
        known: dict[Part, Sql] = {ID: self.dialect.string(entity.id), TEXT: self.dialect.string(entity.name)}

        known[NAME] = known[TEXT]

        def looked_up(part: Part) -> Sql:
            if not (found := self._lookup(known[ID], part)):
                return NULL
            (select := self.new_select()).sources.append(Source(found.alias, found.table, found.on))
            return bracketed(select.render([(self._last_column(found), "")])).with_nulls(True)

        return Cell(self.dialect, "entity", cache(lambda part: known.get(part) or looked_up(part)), (ID,))

    def _from(self, table: str, name: str) -> tuple[Select, list[Sql]]:
        """A SELECT that has the entity in the table's first column, and all of its columns."""
        self._used.add(table)
        select = self.new_select()
        select.sources.append(source := select.source(table, table[0]))
        columns = [self.dialect.column(source.alias, column) for column in COLUMNS[table]]
        select.columns[name] = self._entity(source, columns[0])
        return select, columns

    def _entity(self, source: Source, id: Sql) -> Cell:
        named, count = self._info.named_count, self._info.entity_count

        @cache
        def read(part: Part) -> Sql:
            if part == NAME:
                return read(TEXT)
            if part == ID or (part == TEXT and not named):
                return id
            if source.table == _TABLES.get(part):
                return self._last_column(source).with_nulls(False)
            if not (found := self._lookup(id, part)):
                return NULL
            source.lookups.append(found)
            value = self._last_column(found)
            return (
                value if part != TEXT else coalesce(value, id) if named < count else value.with_nulls(False)
            )

        return Cell(self.dialect, "entity", read, (ID,))

    def _lookup(self, id: Sql, part: Part) -> Source | None:
        if not (table := "attributes" if isinstance(part, tuple) else _TABLES.get(part)):
            return None
        select, (own, *others) = self._from(table, "")
        source = select.sources[0]
        source.side, source.instead, source.on = "LEFT", [], [infix(own, "=", id)]
        source.on += [infix(label, "=", self.dialect.string(part[0])) for label in others[:-1]]
        return source

    def _last_column(self, source: Source) -> Sql:
        return self.dialect.column(source.alias, COLUMNS[str(source.table)][-1], nullable=True)

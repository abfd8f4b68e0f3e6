"""The tables that `run` reads SQL over: a source's as the build cleaned them, or a graph's types."""

from collections.abc import Sequence

from gqbe.results import Entity
from gqbe_common.origins import ColumnOrigin
from query_server.algebra.nodes import Step
from query_server.execute.labels import Labels
from query_server.export.sql.cells import ID, NAME, TEXT, Cell, Part
from query_server.export.sql.graph_tables import GraphTables
from query_server.export.sql.select import Select, Source
from query_server.export.sql.source_tables import Columns, SourceTables
from query_server.export.sql.syntax import NULL, Dialect, Sql, infix, is_set
from query_server.export.sql.tidying import POSITION
from query_server.export.sql.values import stored_cell
from query_server.schema.catalog import Column
from query_server.sql.parsing import refuse
from query_server.sql.tables import ANY_ENTITY, Tables, loose_key


class CleanTables(SourceTables):
    """Each column holds its values already, however its file spelt them."""

    def _add(self, select: Select, table: str) -> tuple[Source, Columns]:
        source, column = super()._add(select, table)
        source.table = self.dialect.identifier(table)
        return (
            source,
            lambda name: self.dialect.column(source.alias, "rowid") if name == POSITION else column(name),
        )

    @property
    def heading(self) -> str:
        return ""


class TypeTables(GraphTables):
    """A relation is a column that holds the entity which it leads to."""

    dialect = Dialect("duckdb")

    def __init__(self, labels: Labels) -> None:
        super().__init__(labels)
        self._named: set[tuple[Sql, str]] = set()

    def entities(self, name: str, type_name: str, bounds: Sequence[set[str]] = ()) -> Select:
        select = self.new_select()
        select.columns[name] = row = self._add(select, type_name)[1]
        select.grain = set(row.identity)
        return select

    def described(self, name: str) -> Select:
        return self.entities(name, "")

    def pairs(self, step: Step, subject: str, object_: str) -> Select:
        forwards = 2 * self._labels.catalog.label(step.label, step.kind)
        select = self.entities(subject, self._info.step_types[forwards])
        select.columns[object_] = self._forwards(select, select.columns[subject], step, False)
        return select

    def follow(self, select: Select, source: Cell, step: Step) -> Cell | None:
        """Naming a row's column again gives the same one of its values, so a second step takes `pairs`."""
        forwards = 2 * self._labels.catalog.label(step.label, step.kind)
        if step.kind == "edge" and step.backwards:
            joined, row = self._add(select, self._info.step_types[forwards])
            joined.side, joined.on = (
                "LEFT" * step.optional,
                [infix(row.read((step.label,)), "=", source.read(ID))],
            )
            select.grain = None
            return row
        use = source.read(ID), step.label
        if step.backwards or use in self._named or not source.read(ID).aliases <= select.aliases():
            return None
        self._named.add(use)
        return self._forwards(select, source, step, step.optional)

    def attribute(self, entity: Cell, column: Column) -> Cell:
        origin = ColumnOrigin("", "", column.type)
        return stored_cell(self._labels, self.dialect, column.label, entity.read((column.id,)), origin)

    def entity(self, entity: Entity) -> Cell:
        known: dict[Part, str] = {ID: entity.id, TEXT: entity.name, NAME: entity.name}
        return Cell(
            self.dialect,
            "entity",
            lambda part: self.dialect.string(known[part]) if part in known else NULL,
            (ID,),
        )

    def _forwards(self, select: Select, source: Cell, step: Step, is_optional: bool) -> Cell:
        catalog, select.grain = self._labels.catalog, None
        if step.kind == "value":
            select.where += [is_set(source.read((step.label,)))] * (not is_optional)
            return self.attribute(source, catalog.column(step.label))
        if step.kind != "edge":
            refuse(f"a step to a {step.kind}")
        joined, row = self._add(select, self._info.step_types[2 * catalog.label(step.label) + 1])
        joined.side, joined.on = "LEFT" * is_optional, [infix(source.read((step.label,)), "=", row.read(ID))]
        return row

    def _add(self, select: Select, type_name: str) -> tuple[Source, Cell]:
        catalog, table = self._labels.catalog, type_name or ANY_ENTITY
        initial = table[0].lower() if table[0].isascii() and table[0].isalpha() else "t"
        select.sources.append(source := select.source(self.dialect.identifier(table), initial))
        fields = Tables.of(catalog).find(catalog, "", table).fields

        def read(part: Part) -> Sql:
            if isinstance(part, str):
                name = {TEXT: "name"}.get(part, part)
                is_held = name in fields and not fields[name].label
                return (
                    self.dialect.column(source.alias, name, part != ID or bool(source.side))
                    if is_held
                    else NULL
                )
            # A label goes by its name, unless another has that too.
            field = fields.get(part[0]) or refuse(f"the label {part[0]}")
            is_plain = fields[loose_key(field.name)].label == field.label
            return self.dialect.column(source.alias, field.name if is_plain else field.label, nullable=True)

        return source, Cell(self.dialect, "entity", read, (ID,))

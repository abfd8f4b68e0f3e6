"""The tables of the database that a graph was built from."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from urllib.parse import unquote

from gqbe.results import Entity
from gqbe_common.origins import ReferenceOrigin
from query_server.algebra.nodes import Attribute, Step, call
from query_server.execute.labels import Labels
from query_server.export import listing
from query_server.export.spelling import one_line
from query_server.export.sql import syntax
from query_server.export.sql.cells import (
    DESCRIPTION,
    ID,
    NAME,
    TEXT,
    Cell,
    Part,
    alike,
    computed,
    constant,
    merged,
)
from query_server.export.sql.select import Select, Source, bracketed
from query_server.export.sql.syntax import NULL, Dialect, Sql, case, coalesce, infix, is_set
from query_server.export.sql.tidying import POSITION, TidyTable
from query_server.export.sql.values import stored_cell, stored_text
from query_server.schema.catalog import NO_LABEL, Column, column_id

Columns = Callable[[str], Sql]
"""Gives a row's column of a name."""

_INITIAL = re.compile(r"(?<![A-Za-z])[A-Za-z]|(?<=[a-z])[A-Z]")
_NO_KEY = "%00"
"""Before the position of a row whose key has a null."""
_AS_IN_ID: dict[str, syntax.Template] = {
    "binary": {"postgres": "ENCODE({0}, 'hex')", "": "LOWER(HEX({0}))"},
    "mixed": "CAST({0} AS {TEXT})",
}
_AS_NUMBER = {
    "sqlite": "{0}",  # It converts a text by itself, where the other side is declared as a number.
    "duckdb": "TRY_CAST({0} AS DECIMAL(38, 6))",
    "postgres": "CAST(SUBSTRING(CAST({0} AS TEXT) FROM '^ *[-+]?[0-9]+(?:[.][0-9]*)? *$') AS DECIMAL)",
    "mysql": "CAST(NULLIF(REGEXP_SUBSTR({0}, '^ *[-+]?[0-9]+([.][0-9]*)? *$'), '') AS DECIMAL(38, 6))",
}
"""For a column that refers to a number. What is no number must neither fail nor count as 0."""


def table_of(id: str, tables: Iterable[str]) -> str:
    return max((table for table in tables if id.startswith(f"{table}/")), key=len, default="")


class SourceTables:
    """A part of a row is its table, one of its columns, and the form in which that is wanted."""

    def __init__(self, labels: Labels, dialect: Dialect) -> None:
        self._labels, self._catalog, self._origins = labels, labels.catalog, labels.catalog.origins
        self.dialect, self._taken, self._fragile = dialect, set[str](), dict[str, None]()

    @property
    def heading(self) -> str:
        return f"-- Load these columns as text: {one_line(', '.join(self._fragile))}.\n" * bool(self._fragile)

    def new_select(self) -> Select:
        return Select(self.dialect, self._taken)

    def entities(self, name: str, type_name: str, bounds: Sequence[set[str]] = ()) -> Select:
        """Without a type, each of the `bounds` has tables that they must be in."""
        if not type_name:
            every = set(self._origins.tables)
            return self._united(
                name, sorted(every.intersection(*(each for each in bounds if each <= every)) or every)
            )
        select = self.new_select()
        select.columns[name] = row = self._row(type_name, self._add(select, type_name)[1])
        select.grain = set(row.identity)
        return select

    def described(self, name: str) -> Select:
        return self._united(
            name, [key for key, each in self._origins.tables.items() if each.description_columns]
        )

    def starts_with_pairs(self, type_name: str, step: Step) -> bool:
        return not type_name

    def pairs(self, step: Step, subject: str, object_: str) -> Select:
        origins = self._origins
        if step.kind != "link":
            known = {"edge": origins.references, "value": origins.columns}.get(step.kind)
            select = self.entities(subject, known[step.label].table if known else "")  # type: ignore[index]
            found = self.follow(select, select.columns[subject], Step("", step.label, "", kind=step.kind))
            assert found is not None
            select.columns[object_] = found
            return select
        ends = origins.links[step.label].first, origins.links[step.label].second
        select = self.entities("", origins.references[ends[0]].table)
        row = select.columns.pop("")
        select.columns = {subject: self._up(select, row, ends[0]), object_: self._up(select, row, ends[1])}
        # A link with as many edges as one of its references has one for each of its rows.
        edges = self._catalog.info.label_edges
        if edges[self._catalog.label(step.label, "link")] < min(map(self._edge_count, ends)):
            return select.grouped(select.columns).wrapped()
        select.grain = {part for cell in select.columns.values() for part in cell.identity}
        return select

    def follow(self, select: Select, source: Cell, step: Step) -> Cell | None:
        """None where the step takes a join with its `pairs`."""
        if step.kind == "edge":
            return (self._down if step.backwards else self._up)(select, source, step.label, step.optional)
        if step.backwards or step.kind not in ("value", "type"):
            return None
        if step.kind == "type":
            found = computed(self.dialect, "text", source.read("table"))
        else:
            found = self._own_value(source, self._catalog.column(step.label))
        select.where += [syntax.negated(found.is_empty)] * (not step.optional)
        return found

    def attribute(self, entity: Cell, column: Column) -> Cell:
        if column.label != NO_LABEL or not column.copies:
            return self._own_value(entity, column)
        ids = self._catalog.info.label_ids
        copies = [
            self.attribute(self._referred(entity, ids[label]), self._catalog.column(parent))
            for label, parent in column.copies
        ]
        return merged(alike(copies), lambda parts: coalesce(*dict.fromkeys(parts)))

    def entity(self, entity: Entity) -> Cell:
        """One that the snapshot has."""
        tables, id, table = self._origins.tables, entity.id, table_of(entity.id, self._origins.tables)
        known: dict[Part, Sql] = {ID: self.dialect.string(id), TEXT: self.dialect.string(entity.name)}
        if not table:
            return Cell(self.dialect, "entity", lambda part: known.get(part, NULL), (ID,))
        keys, texts = self._keys(table), list(map(unquote, id[len(table) + 1 :].split("/")))
        for key, text in zip(keys, texts, strict=True) if keys != (ID,) else ():
            is_number = key[2] == "number" and re.fullmatch("[-+.0-9e]+", text)
            known[key] = Sql(text) if is_number else self.dialect.string(text)
        if tables[table].name_columns and entity.name not in texts:
            known[keys[-1]] = Sql(f"{known[keys[-1]]} /* {one_line(entity.name).replace('*', ' ')} */")

        def looked_up(part: Part) -> Sql:
            (row,) = (select := self.entities("", table)).columns.values()
            select.where += [infix(row.read(key), "=", known[key]) for key in keys]
            return bracketed(select.render([(row.read(part), "")])).with_nulls(True)

        return Cell(self.dialect, "entity", cache(lambda part: known.get(part) or looked_up(part)), keys)

    def _united(self, name: str, tables: Sequence[str]) -> Select:
        tables = [each for each in tables if self._origins.tables[each].dialect == self.dialect]
        first, *others = [self.entities(name, table) for table in tables]
        return first.combined("UNION ALL", others) if others else first

    def _add(self, select: Select, table: str) -> tuple[Source, Columns]:
        tidy = TidyTable(self._labels, self.dialect, table, self._fragile)
        initials = "".join(_INITIAL.findall(self._origins.tables[table].name))[:3].lower()
        select.sources.append(source := select.source(tidy, initials or "t"))

        def column(name: str) -> Sql:
            is_nullable = bool(source.side) or (name != POSITION and self._may_be_null(table, name))
            return self.dialect.column(source.alias, tidy.column(name), is_nullable)

        return source, column

    def _may_be_null(self, table: str, name: str) -> bool:
        origin, id, size = (
            self._origins.tables[table],
            column_id(table, name),
            self._catalog.type_node(table)[1],
        )
        if name in origin.key and not origin.has_null_keys:
            return False
        labels = [
            self._edge_count(label)
            for label, each in self._origins.references.items()
            if each.table == table and name in each.columns
        ]
        if id in self._origins.columns and (label := self._catalog.column(id).label) != NO_LABEL:
            labels.append(self._catalog.info.label_edges.item(label))
        return not size or size not in labels

    def _edge_count(self, label: str) -> int:
        """That of a reference that leads to no two rows, and else -1."""
        info = self._catalog.info
        number = info.label_ids.index(label) if label in info.label_ids else -1
        is_to_one = number >= 0 and info.label_edges[number] == info.step_keys[2 * number]
        return info.label_edges.item(number) if is_to_one else -1

    def _keys(self, table: str) -> tuple[Part, ...]:
        origin = self._origins.tables[table]
        storages = origin.key_storages or ["mixed"] * len(origin.key)
        keys = [(table, *pair) for pair in zip(origin.key, storages, strict=True)]
        return (ID,) if origin.has_null_keys else tuple(keys) or ((table, POSITION, "number"),)

    def _row(self, table: str, column: Columns) -> Cell:
        dialect, origin = self.dialect, self._origins.tables[table]

        def text(name: str) -> Sql:
            own = self._origins.columns[column_id(table, name)]
            return stored_text(self._labels, dialect, read((table, name, "mixed" * own.needs_cast)), own)

        def row_name(otherwise: Callable[[], Sql]) -> Sql:
            parts = list(map(text, origin.name_columns))
            if len(parts) > 1:
                parts[:0] = [dialect.concat(parts[0], dialect.string(" "), *parts[1:])]
            return coalesce(*parts, otherwise()) if self._has_nameless(table) else coalesce(*parts)

        def caption() -> Sql:
            """They are made of other rows' names, so they are listed."""
            nameless = [
                call("is_empty", Attribute(column_id(table, name), "row")) for name in origin.name_columns
            ]
            rows = listing.entities(self._catalog, "row", table, *nameless)
            cases = [f"WHEN {dialect.string(id)} THEN {dialect.string(text)}" for id, text in rows.items()]
            return syntax.made_of(f"CASE {read(ID)} {' '.join(cases)} END", [read(ID)]) if cases else NULL

        def row_id() -> Sql:
            parts: list[Sql] = []
            for name, storage in zip(
                origin.key, origin.key_storages or ["mixed"] * len(origin.key), strict=True
            ):
                part = read((table, name, storage))
                if storage in ("text", "mixed"):
                    part = dialect.fill("REPLACE(REPLACE({0}, '%', '%25'), '/', '%2F')", part)
                parts += dialect.string("/" if parts else f"{table}/"), part
            if parts and not origin.has_null_keys:
                return dialect.concat(*parts)
            by_position = dialect.concat(dialect.string(f"{table}/{_NO_KEY * bool(parts)}"), column(POSITION))
            return coalesce(dialect.concat(*parts), by_position) if parts else by_position

        @cache
        def read(part: Part) -> Sql:
            match part:
                case (own, name, form) if own == table:
                    return dialect.fill(_AS_IN_ID.get(form, "{0}"), column(name))
                case "table":
                    return case(
                        is_set(column([*origin.key * (not origin.has_null_keys), POSITION][0])),
                        dialect.string(table),
                    )
                case str() if part == DESCRIPTION:
                    return coalesce(*map(text, origin.description_columns))
            if part in (TEXT, NAME):
                return row_name(caption if part == TEXT else row_id)
            return row_id() if part == ID else NULL

        return Cell(dialect, "entity", read, self._keys(table))

    def _has_nameless(self, table: str) -> bool:
        return all(self._may_be_null(table, name) for name in self._origins.tables[table].name_columns)

    def _own_value(self, entity: Cell, column: Column) -> Cell:
        if column.label == NO_LABEL:
            return constant(self.dialect, None, None)
        origin = self._origins.columns[column.id]
        is_cast = origin.needs_cast and origin.storage == "text"
        stored = entity.read((origin.table, origin.name, "mixed" * is_cast))
        if origin.json_column and self.dialect != "sqlite":
            origin = replace(origin, storage="text")
        return stored_cell(self._labels, self.dialect, column.label, stored, origin)

    def _up(self, select: Select, child: Cell, label: str, optional: bool = False) -> Cell:
        """The parent is left out where only the columns that its child repeats are read."""
        reference = self._origins.references[label]
        source, column = self._add(select, reference.parent)
        own = [child.read((reference.table, name, "")) for name in reference.columns]
        source.side, repeated = "LEFT" * optional, self._repeated(label, own, not optional)
        self._join(select, source, reference, own, list(map(column, reference.parent_columns)))
        if repeated or (optional and self._edge_count(label) >= 0):
            source.instead = [] if optional else list(map(is_set, own))
        select.grain = select.grain if self._edge_count(label) >= 0 else None
        return self._row(reference.parent, lambda name: repeated.get(name) or column(name))

    def _down(self, select: Select, parent: Cell, label: str, optional: bool) -> Cell:
        reference = self._origins.references[label]
        source, column = self._add(select, reference.table)
        source.side, child = "LEFT" * optional, self._row(reference.table, column)
        targets = [parent.read((reference.parent, name, "")) for name in reference.parent_columns]
        self._join(select, source, reference, list(map(column, reference.columns)), targets)
        if select.grain is not None:
            settled = parent.identity if not optional and self._edge_count(label) >= 0 else ()
            select.grain = select.grain.difference(settled).union(child.identity)
        return child

    def _referred(self, child: Cell, label: str) -> Cell:
        """The parent, without a join."""
        reference = self._origins.references[label]
        own = [child.read((reference.table, name, "")) for name in reference.columns]
        repeated = self._repeated(label, own, False)
        # Since snapshots list their tables' columns, a column that its parents do not give whole has a label.
        if self._origins.tables[reference.table].columns and not any(reference.casts):
            repeated = dict(zip(reference.parent_columns, own, strict=True))

        def looked_up(name: str) -> Sql:
            source, column = self._add(select := self.new_select(), reference.parent)
            self._join(select, source, reference, own, list(map(column, reference.parent_columns)))
            select.limit = None if self._edge_count(label) >= 0 else (1, 0)
            return bracketed(select.render([(column(name), "")])).with_nulls(True)

        return self._row(reference.parent, lambda name: repeated.get(name) or looked_up(name))

    def _repeated(self, label: str, own: list[Sql], is_required: bool) -> dict[str, Sql]:
        """The child's columns that can stand for its parent's."""
        reference = self._origins.references[label]
        is_whole = is_required or len(own) == 1 or not any(each.nullable for each in own)
        if not (is_whole and reference.is_intact and self._edge_count(label) >= 0) or any(reference.casts):
            return {}
        pairs = zip(reference.parent_columns, own, strict=True)
        return {name: sql.with_nulls(sql.nullable and not is_required) for name, sql in pairs}

    def _join(
        self, select: Select, source: Source, reference: ReferenceOrigin, own: list[Sql], targets: list[Sql]
    ) -> None:
        """The parent is on the left, so that its collation decides."""
        casts, fill = reference.casts or [""] * len(own), self.dialect.fill
        for left, right, name, how in zip(targets, own, reference.parent_columns, casts, strict=True):
            if how == "text":
                origin = self._origins.columns.get(column_id(reference.parent, name))
                is_text = origin and origin.storage == "text" and not origin.needs_cast
                left, right = (
                    left if is_text else fill(_AS_IN_ID["mixed"], left),
                    fill(_AS_IN_ID["mixed"], right),
                )
            test = infix(left, "=", fill(_AS_NUMBER, right) if how == "number" else right)
            # The sides of a loose link can be neither swapped nor grouped.
            source.on.append(replace(test, comparison=None) if reference.is_loose else test)

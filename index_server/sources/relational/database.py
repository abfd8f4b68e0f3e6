"""Stages all of a build's tables: chooses what to read, copies it, finds keys, and writes the graph."""

from collections.abc import Sequence

from gqbe.errors import BuildError
from index_server.sources import columns
from index_server.sources.relational.captions import stage_captions
from index_server.sources.relational.choices import Choices
from index_server.sources.relational.copies import Copies
from index_server.sources.relational.json_fields import add_json_fields
from index_server.sources.relational.keys.affixes import note_bare_names
from index_server.sources.relational.keys.finding import find_foreign_keys
from index_server.sources.relational.keys.identity import find_identity, key_for_ids
from index_server.sources.relational.keys.names import may_join
from index_server.sources.relational.naming import choose_naming
from index_server.sources.relational.references import stage_links, stage_references
from index_server.sources.relational.rows import stage_rows
from index_server.sources.relational.schema import Catalogue, Column, Table, name_foreign_keys
from index_server.sources.relational.secrets.screen import Screen
from index_server.sources.sink import Sink


class Database:
    def __init__(self, catalogues: Sequence[Catalogue], choices: Choices, sink: Sink) -> None:
        self._name = ", ".join(catalogue.name for catalogue in catalogues)
        self._catalogues = {table: catalogue for catalogue in catalogues for table in catalogue.tables()}
        self._choices = choices
        self._sink = sink
        self._copies = Copies(self._catalogues, sink)
        self._tables: list[Table] = []
        self._barred: set[Column] = set()
        """Columns that are to be in no foreign key."""

    def copy(self) -> None:
        """All that needs the source. So a server's transaction can end before the longer work starts."""
        listed = list(self._catalogues)
        note_bare_names([table for table in listed if table.columns])
        given_keys = self._choices.add_keys(listed)
        self._tables = [table for table in listed if table.columns and not self._choices.excludes(table)]
        self._screen = Screen(listed, self._tables, self._choices)
        for table in listed:
            self._bar_keys(table)
        targets = {
            column for table in self._tables for key in table.foreign_keys for column in key.parent_columns
        }
        for table in self._tables:
            self._copies.add(table, [c for c in table.columns if c in targets or self._is_needed(table, c)])
            if table in given_keys and table.id_columns and not self._copies.is_unique(*table.id_columns):
                raise BuildError(f"--key {table.describe(table.primary_key)} does not tell all rows apart.")

    def stage(self, may_pack: bool) -> None:
        self._find_keys()
        self._screen.finish(self._copies)
        for table in self._tables:
            add_json_fields(table, self._copies, self._choices, self._screen)
        self._screen.report(self._warn)
        namings = {table: choose_naming(table, self._copies) for table in self._tables}
        if may_pack:
            self._choose_large_tables()
        for table, naming in namings.items():
            for key in table.foreign_keys:
                stage_references(table, key, self._copies, self._sink, self._warn)
            stage_rows(self._catalogues[table], table, naming, self._copies, self._sink)
            stage_captions(table, namings, self._copies, self._sink)
            if naming.is_link:
                stage_links(table, self._sink)
        staged = self._sink.staging.columns
        for table in self._tables:
            if table.name in staged.tables:
                staged.scratch.append(self._copies.name(table))
            else:
                self._sink.execute(f"DROP TABLE {self._copies.name(table)}")

    def _choose_large_tables(self) -> None:
        """Tables that share a name are one type, whose ids must be checked against each other."""
        copies, staged = self._copies, self._sink.staging.columns
        if len({table.name for table in self._tables}) < len(self._tables):
            return
        large = [table for table in self._tables if copies.row_counts[table] >= columns.LARGE_TABLE]
        parents = [key.parent for table in large for key in table.foreign_keys]
        for table in (*large, *parents):
            if count := copies.row_counts[table]:
                fields = f"rowid AS row, {copies.row_id(table)} AS id, NULL::VARCHAR AS caption"
                query = f"SELECT {fields} FROM {copies.table(table)}"
                staged.tables[table.name] = columns.StagedRows(table in large, count, query)

    def _bar_keys(self, table: Table) -> None:
        for column in table.columns:
            if self._choices.bars_key(table, column) or column in self._screen.excluded:
                self._barred.add(column)
        lost = [key for key in table.foreign_keys if key.parent not in self._tables]
        table.foreign_keys = [
            key for key in table.foreign_keys if key not in lost and self._barred.isdisjoint(key.columns)
        ]
        self._barred.update(column for key in lost for column in key.columns)

    def _is_needed(self, table: Table, column: Column) -> bool:
        if column.is_hidden:  # A column that refers to a secret key must be found, to be hidden too.
            return table.is_reference(column) or (column in table.primary_key and column not in self._barred)
        return column.storage != "binary" or may_join(table, column)

    def _find_keys(self) -> None:
        identities = {table: find_identity(table, self._copies) for table in self._tables}
        for table, key in find_foreign_keys(identities, self._barred, self._copies, self._warn):
            table.foreign_keys.append(key)
            self._sink.staging.found_keys.append(key.describe(table))
        for key in (key for table in self._tables for key in table.foreign_keys):
            key.parent.is_referenced = True
        for table, identity in identities.items():
            if self._catalogues[table].is_files and not table.primary_key:
                table.primary_key = key_for_ids(table, identity, self._copies)
            name_foreign_keys(table)
        if len(self._tables) > 1 and not any(table.foreign_keys for table in self._tables):
            self._warn("no foreign key is declared or found, so its rows are not connected. --key adds one")

    def _warn(self, message: str) -> None:
        self._sink.warn(f"{self._name}: {message}.")

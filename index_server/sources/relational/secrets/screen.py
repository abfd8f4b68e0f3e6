"""Decides what of a database stays out of the index: secrets, what is excluded, and their copies."""

from collections.abc import Callable, Iterator, Sequence

from index_server.sources.relational.choices import Choices
from index_server.sources.relational.copies import Copies
from index_server.sources.relational.keys.identity import is_called_own_key
from index_server.sources.relational.keys.names import (
    Likeness,
    column_name,
    likeness_to_column,
    likeness_to_table,
    table_words,
)
from index_server.sources.relational.schema import Column, Table
from index_server.sources.relational.secrets.cells import MASK_START, Masks
from index_server.sources.relational.secrets.columns import has_secret_name, has_secret_values
from index_server.sources.secrets.names import is_random, mostly


class Screen:
    """Made before any row is read, while the tables have all the keys that they declare."""

    def __init__(self, listed: Sequence[Table], kept: Sequence[Table], choices: Choices) -> None:
        self._kept, self._choices = kept, choices
        self._owners = {column: table for table in listed for column in table.columns}
        self._declared = list(_references(listed))
        self._secrets: list[Column] = []
        self._copied_keys: list[Column] = []
        self._masked: list[Column] = []
        self._keys = {table: _possible_keys(table, kept) for table in listed}
        self.excluded = {c for c, table in self._owners.items() if c.is_hidden or choices.excludes(table, c)}
        for column, table in self._owners.items():
            column.is_hidden = column in self.excluded
            if has_secret_name(column):
                self._hide(column, self._secrets)
            # What it only borrows from a table that stays is shown there anyway.
            elif table not in kept and not any(
                column in key.columns and key.parent in kept for key in table.foreign_keys
            ):
                column.is_hidden = True

    def finish(self, copies: Copies) -> None:
        """Once the rows are copied and the keys found, since what is hidden may still join rows."""
        references = [*self._declared, *_references(self._kept)]
        for table in self._kept:
            for column in table.columns:
                if has_secret_values(table, column, copies.sample(column), self._kept):
                    self._hide(column, self._secrets)
        for column, target in references:
            is_read = self._owners[target] in self._kept
            if column in self._secrets and is_read and mostly(is_random, copies.sample(target)):
                self._hide(target, self._secrets)
        self._hide_copies([*references, *self._references_by_name()])
        self._mask(copies, dict(references))

    def check_field(self, table: Table, whole: Column, field: Column, copies: Copies) -> None:
        """A field of a JSON column. If no mask hides it in the whole text, that must go too."""
        self._owners[field], values = table, copies.sample(field)
        if has_secret_name(field) or has_secret_values(table, field, values, self._kept):
            if self._choices.brings_back(table, whole):
                return
            if all(value.startswith(MASK_START) for value in values):
                field.is_hidden = True
            elif self._hide(field, self._secrets):
                self._hide(whole, self._secrets)

    def report(self, warn: Callable[[str], None]) -> None:
        for what, columns in (
            ("left out as secrets", self._secrets),
            ("left out, since they repeat a key that is left out", self._copied_keys),
            ("secrets in some cells are masked", self._masked),
        ):
            if names := [self._owners[c].describe([c]) for c in columns if self._owners[c] in self._kept]:
                warn(f"{what}: {', '.join(names)}. To keep one, give --include {names[0]}")

    def _hide(self, column: Column, reason: list[Column]) -> bool:
        if column.is_hidden or self._choices.brings_back(self._owners[column], column):
            return False
        column.is_hidden = True
        reason.append(column)
        return True

    def _hide_copies(self, references: list[tuple[Column, Column]]) -> None:
        while any(self._hide(column, self._copied_keys) for column, key in references if key.is_hidden):
            pass

    def _references_by_name(self) -> Iterator[tuple[Column, Column]]:
        """A key that is not read has no values to show what refers to it. So the names must tell."""
        parents = {table: keys for table, keys in self._keys.items() if any(key.is_hidden for key in keys)}
        for column, table in self._owners.items() if parents else ():
            is_explained = table.is_reference(column) or is_called_own_key(table, column)
            is_open = table in self._kept and column.storage not in ("boolean", "date")
            if is_open and not is_explained and not self._choices.bars_key(table, column):
                for parent in parents.keys() - {table}:
                    yield from ((column, key) for key in _keys_meant(column, parent, parents[parent]))

    def _mask(self, copies: Copies, targets: dict[Column, Column]) -> None:
        """A reference is masked just as its target is, so that the two still join."""
        masks = Masks(copies)
        for table in self._kept:
            for column in table.columns:
                chain = [column]
                while (target := targets.get(chain[-1])) and target not in chain:
                    chain.append(target)
                source = chain[-1] if table.is_reference(column) else column
                is_exempt = source.is_hidden or self._choices.brings_back(self._owners[source], source)
                if not is_exempt and masks.apply(table, column):
                    self._masked.append(column)


def _references(tables: Sequence[Table]) -> Iterator[tuple[Column, Column]]:
    for key in (key for table in tables for key in table.foreign_keys):
        yield from zip(key.columns, key.parent_columns, strict=True)


def _possible_keys(table: Table, kept: Sequence[Table]) -> list[Column]:
    """The columns that other tables may call its rows by, the likeliest first."""
    keys = [key[0] for key in (table.primary_key, *table.unique_keys) if len(key) == 1]
    keys += [column for column in table.columns if is_called_own_key(table, column)]
    if not keys and not table.primary_key:
        keys = [column for column in table.columns if not column.is_hidden][:1]
    others = [table_words(other.own_name) for other in kept if other is not table]
    return [
        key
        for key in keys
        if all(likeness_to_table(column_name(key.name), o) < Likeness.TABLE for o in others)
    ]


def _keys_meant(column: Column, parent: Table, keys: list[Column]) -> list[Column]:
    """`ssn` and `patient_ssn` mean `patients.ssn`. `patient` and `patient_id` mean that table's first key."""
    name, words = column_name(column.name), table_words(parent.own_name)
    named = [
        key
        for key in keys
        if likeness_to_column(name, key_name := column_name(key.name)) >= Likeness.QUALIFIED
        or name.words[-len(words + key_name.words) :] == words + key_name.words
    ]
    means_table = likeness_to_table(name, words) >= (Likeness.QUALIFIED if name.says_id else Likeness.TABLE)
    return [] if name.says_amount else named or keys[:1] * means_table

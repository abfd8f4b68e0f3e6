"""What a question can show, test or total, and what the model knows of each such field."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from gqbe.results import ValueType
from gqbe_common.kernels.arrays import int32s
from gqbe_common.written.marks import read_truth
from query_server.algebra.nodes import Constant, number
from query_server.execute.functions import FUNCTIONS
from query_server.execute.labels import Labels
from query_server.execute.vectors import Spelt
from query_server.language import cues
from query_server.language.english import singular
from query_server.schema.catalog import NO_LABEL, Catalog, Column, Link, Table
from query_server.schema.joining import Way

_SAMPLES = 8
_FEW_TEXTS = 40
_ONE_LETTER_TRUTHS = {"y": True, "t": True, "1": True, "n": False, "f": False, "0": False}


@dataclass(eq=False, slots=True)
class Field:
    """A table's rows, or something that each of them has."""

    kind: Literal["table", "column", "link", "name", "everything"]
    table: str
    name: str
    columns: tuple[Column, ...] = ()
    """Those that show it. Without any, its entities or values show themselves."""
    way: Way | None = None
    """To the entities of a link, or to the values of an attribute that has several."""
    type: ValueType = "entity"
    """It differs from its column's where texts spell numbers or dates."""
    traits: list[str] = field(default_factory=list)
    """What the model knows of it."""
    low: float = 0.0
    high: float = 0.0
    truths: tuple[Constant, Constant] | None = None
    """Where it says no or yes, those two values."""
    formula: "tuple[str, Field, Field] | None" = None
    """The function by which it is worked out from two others."""

    @property
    def is_key(self) -> bool:
        return "is:key" in self.traits

    @property
    def is_name(self) -> bool:
        return "is:name" in self.traits

    @property
    def identifies(self) -> bool:
        """Whether it tells which row is meant, as a kind or a colour does not."""
        return self.kind != "column" or not {"is:name", "is:primary", "is:unique"}.isdisjoint(self.traits)

    @property
    def tables(self) -> tuple[str, ...]:
        return (self.table, *(each.table for each in self.formula[1:])) if self.formula else (self.table,)

    @property
    def is_temporal(self) -> bool:
        return self.type == "date" or "is:year" in self.traits

    @property
    def is_ordered(self) -> bool:
        return self.type in ("number", "date")


def computed(table: str, function: str, one: Field, other: Field) -> Field:
    traits = ["is:number", "is:additive" if function in "*+" else "is:intensive"]
    name = f"{one.name} {function} {other.name}"
    return Field("column", table, name, type="number", traits=traits, formula=(function, one, other))


class Samples:
    """A few values of each column, or all if they are few texts. They are read in one round."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, info = catalog, catalog.info
        self._foreign = {own for link in catalog.links for own, _ in link.columns}
        # A graph that was made from a database may keep a foreign key's value beside its edge.
        self._foreign |= {
            column.id
            for link in catalog.links
            for column in catalog.tables[link.source].columns
            if not link.columns and link.name.endswith(column.name)
        }
        labels = sorted(
            {each.label for table in catalog.tables.values() for each in table.columns} - {NO_LABEL}
        )
        nodes = []
        for label in labels:
            first, is_text = info.value_starts.item(label), not info.value_types[label]
            count = max(
                0, (info.value_starts.item(label + 1) if is_text else info.typed_ends.item(label)) - first
            )
            taken = count if is_text and count <= _FEW_TEXTS else min(count, _SAMPLES)
            nodes.append(np.linspace(first, first + count - 1, taken).round())
        texts = iter(Labels(catalog).stored_fields(int32s(np.concatenate([[], *nodes])))[1::3])
        self._texts = {label: [next(texts) for _ in own] for label, own in zip(labels, nodes, strict=True)}

    def few_texts(self, column: Column) -> list[str]:
        """All of its values, if they are few texts."""
        label = next(labels_of(self._catalog, column), NO_LABEL)
        is_few = column.type == "text" and self._catalog.info.step_keys[2 * label + 1] <= _FEW_TEXTS
        return self._texts.get(label, []) if is_few else []

    def field(self, table: Table, column: Column, words: list[str]) -> Field:
        """`words` are those of the column's name."""
        info, label = self._catalog.info, next(labels_of(self._catalog, column), NO_LABEL)
        found = Field("column", table.name, column.name, (column,), type=column.type)
        if not column.is_single:
            link = Link(column.id, column.name, label, table.name, "", (), "value")
            found.columns, found.way = (), Way(link, False, False)
        samples = self._texts.get(label, [])
        distinct = info.step_keys.item(2 * label + 1) if samples else 0
        if samples:
            _read_samples(found, samples)
            found.truths = _truths(column, samples) if distinct <= 2 else None
        is_foreign, is_id = column.id in self._foreign, column.name.lower().endswith(("id", "code"))
        is_primary = table.key == [column] or (
            not self._catalog.origins.tables and is_id and distinct == table.size and not is_foreign
        )
        is_key = is_foreign or is_primary or words[-1:] in (["id"], ["key"])
        is_year = found.type == "number" and bool(samples) and samples[0].isdigit() and found.high < 2200
        is_measure, nouns = found.type == "number" and not is_key, set(map(singular, words))
        is_intensive = nouns & cues.INTENSIVE and "total" not in nouns
        facts = {
            "key": is_key,
            "primary": is_primary or column in table.key,
            "foreign": is_foreign,
            "name": column in table.names,
            "year": is_year
            and ((found.low >= 1500 and not is_key) or (found.high >= 1500 and "year" in words)),
            "flag": found.truths,
            "later date": column.type == "date" and column != _first_date(table),
            "unique": not is_foreign and distinct >= 0.95 * table.size,
            "few": distinct <= min(12, table.size / 2),
            "empty": not samples,
            "gaps": info.step_keys.item(2 * (column.copies[0][0] if column.copies else label)) < table.size,
            "additive": is_measure and nouns & cues.ADDITIVE and not is_intensive,
            "intensive": is_measure and is_intensive,
        }
        found.traits = [f"is:{found.type}", f"head:{words[-1] if words else ''}"]
        found.traits += [f"is:{name}" for name, holds in facts.items() if holds]
        return found


def _first_date(table: Table) -> Column:
    """Where a row has several dates, this one is mostly when it came about."""
    return next(each for each in table.columns if each.type == "date")


def _read_samples(found: Field, samples: list[str]) -> None:
    spelt = Spelt("text", np.arange(len(samples)), samples)
    kinds: tuple[ValueType, ...] = ("number", "date")
    for kind in kinds:
        codes = FUNCTIONS[kind](spelt).numbers()
        if found.type in ("text", kind) and not np.isnan(codes).any():
            found.type, found.low, found.high = kind, codes.min(), codes.max()


def _truths(column: Column, samples: list[str]) -> tuple[Constant, Constant] | None:
    if column.type == "boolean":
        return Constant(False, "boolean"), Constant(True, "boolean")
    spelt = {_ONE_LETTER_TRUTHS.get(text.lower(), read_truth(text)): text for text in samples}
    if None in spelt or (True not in spelt and column.type != "number"):
        return None
    if column.type == "number":
        return number(0), number(1)
    return Constant(spelt.get(False, "")), Constant(spelt[True])


def labels_of(catalog: Catalog, column: Column) -> Iterator[int]:
    for _, parent in column.copies:
        yield from labels_of(catalog, catalog.column(parent))
    if column.label != NO_LABEL:
        yield column.label

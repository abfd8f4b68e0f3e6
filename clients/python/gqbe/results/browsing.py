"""What a graph holds: entities, labels and types."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gqbe.entities import Edge, Entity, Label, ValueType
from gqbe.tables import Table, Tabular, Value


@dataclass(frozen=True, slots=True)
class LookupResult(Tabular):
    entities: tuple[Entity, ...]

    def table(self) -> Table:
        rows: list[list[Value]] = [
            [each.name, each.id, each.description, ", ".join(each.types)] for each in self.entities
        ]
        return Table(["name", "id", "description", "types"], rows)


class LabelCount(NamedTuple):
    label: Label
    edges: int
    incoming: bool = False


@dataclass(frozen=True, slots=True)
class ShowResult(Tabular):
    entity: Entity
    aliases: tuple[str, ...]
    types: tuple[str, ...]
    labels: tuple[LabelCount, ...]
    """All of the entity's labels, whichever page this is."""
    edges: tuple[Edge, ...]
    next_page_token: str

    def table(self) -> Table:
        header = ["subject", "subject_id", "label", "label_id", "object", "object_id"]
        rows: list[list[Value]] = [
            [start.name, start.id, label.name, label.id, end.name, end.id] for start, label, end in self.edges
        ]
        return Table(header, rows, f"{self.entity.name}\n{self.entity.description}")


class Suggestion(NamedTuple):
    """A query worth trying, drawn from the graph."""

    text: str
    examples: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, slots=True)
class InfoResult(Tabular):
    snapshot_id: str
    shards: int
    entities: int
    named_entities: int
    edges: int
    labels: int
    size_bytes: int
    commonest_labels: tuple[LabelCount, ...]
    suggestions: tuple[Suggestion, ...]
    questions: tuple[str, ...] = ()
    built_at: str = field(default="", compare=False)
    """In ISO form and UTC. Empty for a snapshot of format 1."""

    def table(self) -> Table:
        rows: list[list[Value]] = [
            [each.label.name, each.label.id, each.edges] for each in self.commonest_labels
        ]
        caption = f"{self.entities:,} entities, {self.edges:,} edges and {self.labels:,} labels."
        return Table(["label", "label_id", "edges"], rows, caption)


class AttributeSummary(NamedTuple):
    label: Label
    type: ValueType
    count: int  # type: ignore[assignment]
    """How many of the type's entities have it."""
    samples: tuple[str, ...]


class TypeSummary(NamedTuple):
    """A type, such as a database's table. Entities without one are listed under the empty name."""

    name: str
    count: int  # type: ignore[assignment]
    attributes: tuple[AttributeSummary, ...]
    samples: tuple[Entity, ...]


class LabelSummary(NamedTuple):
    label: Label
    subject_type: str
    object_type: str
    edges: int


@dataclass(frozen=True, slots=True)
class SchemaResult(Tabular):
    types: tuple[TypeSummary, ...]
    labels: tuple[LabelSummary, ...]
    notes: tuple[str, ...] = ()

    def table(self) -> Table:
        """A row for each type, then for each of its attributes and of the labels that leave it."""
        rows: list[list[Value]] = []
        for name, count, attributes, samples in self.types:
            rows.append([name, "", "", count, "; ".join(entity.name for entity in samples)])
            rows += [
                [name, each.label.name, each.type, each.count, "; ".join(each.samples)] for each in attributes
            ]
            labels = (each for each in self.labels if each.subject_type == name)
            rows += [[name, each.label.name, each.object_type or "entity", each.edges, ""] for each in labels]
        return Table(["type", "name", "holds", "count", "samples"], rows, "\n".join(self.notes))


@dataclass(frozen=True, slots=True)
class BuildReport:
    snapshot_id: str
    entities: int
    edges: int
    labels: int
    skipped: int
    shards: int
    size_bytes: int
    seconds: float
    warnings: tuple[str, ...] = ()
    found_keys: tuple[str, ...] = ()
    """The foreign keys that no database declared, such as `books.author_id=authors.id`."""

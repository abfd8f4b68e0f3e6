"""What a snapshot's types, labels and attributes are called in a sentence, and what they imply."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from gqbe.results import Label, ValueType
from gqbe_common.graph import Kind
from query_server.cluster.cache import CACHE
from query_server.language.english import as_noun, as_predicate, singular, words
from query_server.resolve.matching import leading_entities, search_names
from query_server.schema.catalog import NO_LABEL, Catalog

_BYTES_OF_A_LABEL = 800
_LONGEST_PREFIX = 2
_KEY_WORD = re.compile(r" (?:id|ID|number|num|no|code|key)$")


class Role(NamedTuple):
    """A step, as a sentence can use it."""

    step: int
    name: str
    noun: str
    """What it leads to. Empty where those have no type, or differ."""
    is_noun: bool
    """Its label reads as "A's director is B", rather than as "B directed A"."""
    is_obvious: bool
    """The types at its ends say all that its name would."""
    is_possessive: bool
    """It leads to "their director"."""
    is_single: bool
    """It leads nothing to several nodes."""
    is_lacked: bool
    """It may lead nowhere."""

    @property
    def is_backwards(self) -> bool:
        return bool(self.step & 1)


class Field(NamedTuple):
    """An attribute, as a sentence can use it."""

    id: str
    title: str
    """As the source spells it."""
    name: str
    type: ValueType | None = None
    is_name: bool = False
    """It is what its entities are called."""
    is_unique: bool = False
    is_lacked: bool = False
    is_only_date: bool = False
    """So "in 2019" can only be about it."""
    refers_to: tuple[tuple[int, str], ...] = ()
    """Where it is a whole foreign key: the key's label, and the id of the column that it refers to."""


class Vocabulary:
    """Each word is worked out once for a snapshot."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self._info = catalog, catalog.info
        self._roles, self._fields, self._links, self._dates = CACHE.recall(
            (self._info.snapshot_id, "vocabulary"),
            self._survey,
            lambda _: _BYTES_OF_A_LABEL * len(self._info.label_ids),
        )
        self.names: dict[str, str] = {}
        """Of the entities that a query mentions, by id."""

    def role(self, step: int) -> Role:
        if step not in self._roles:
            self._roles[step] = self._read_role(step)
        return self._roles[step]

    def field(self, id: str) -> Field:
        if id not in self._fields:
            self._fields[id] = self._read_field(id)
        return self._fields[id]

    def field_after(self, step: int) -> Field | None:
        """That of the values which a step leads to, if it leads to values."""
        if not self._info.leads_to_value(step):
            return None
        id, name = self._info.label_ids[step >> 1], self.role(step).name
        return (
            self.field(id) if self._info.kind_of(step >> 1) == Kind.VALUE else Field(id, name, name, "text")
        )

    def learn_names(self, ids: set[str]) -> None:
        """In one round. An id that the snapshot lacks stands for itself."""
        if wanted := [id for id in ids if id not in self.names]:
            found = self.catalog.reader.ask(search_names(self._info, wanted).probe)
            self.names.update({each.id: each.name for each in leading_entities(found).values()})

    def _survey(self) -> tuple[dict[int, Role], dict[str, Field], Counter[frozenset[str]], Counter[str]]:
        info, types = self._info, self._info.step_types
        links = Counter(
            frozenset(types[step : step + 2]) for step in range(0, info.steps_through(Kind.LINK), 2)
        )
        values = info.steps_of(Kind.VALUE)[::2]
        dates = Counter(
            types[step] for step in values if self.catalog.column(info.label_ids[step >> 1]).type == "date"
        )
        return {}, {}, links, dates

    def _read_role(self, step: int) -> Role:
        info, label = self._info, step >> 1
        kind, ends = info.kind_of(label), info.step_types[2 * label : 2 * label + 2]
        name = "word of the description" if kind == Kind.WORD else words(info.label_names[label])
        noun, target = name if kind > Kind.LINK else as_noun(name), noun_of(ends[1])
        is_only_link = all(ends) and ends[0] != ends[1] and self._links[frozenset(ends)] == 1
        if reference := self.catalog.origins.references.get(info.label_ids[label]):
            # A key that is called after the column that it refers to, such as `pid`, names no role.
            ours = [self._spoken(reference.table, each) for each in reference.columns]
            theirs = [self._spoken(reference.parent, each) for each in reference.parent_columns]
            is_bare = is_only_link and ours == theirs
            noun = _KEY_WORD.sub("", noun)
            noun = target if is_bare or (is_only_link and len(noun) < 4 and noun) else noun
        is_possessive = bool(noun) and kind != Kind.LINK and not step & 1
        if kind == Kind.LINK:
            is_obvious = is_only_link
            noun, name = "", f"is linked by {name} to"
        else:
            is_named_so = bool(target) and ends[0] != ends[1] and noun == target
            is_obvious = bool(noun) and (is_named_so or is_only_link)
        return Role(
            step,
            noun or (name if kind == Kind.LINK else as_predicate(name)),
            noun if info.leads_to_value(step) else noun_of(info.step_types[step ^ 1]),
            bool(noun),
            is_obvious,
            is_possessive,
            bool(info.label_edges[label] == info.step_keys[step]),
            self._is_lacked(step),
        )

    def _read_field(self, text: str) -> Field:
        info, origins, column = self._info, self.catalog.origins, self.catalog.column(text)
        refers_to = tuple(
            each for each in column.copies if len(origins.references[info.label_ids[each[0]]].columns) == 1
        )
        owner = max(column.label, *(label for label, _ in column.copies), NO_LABEL)
        type = "" if owner == NO_LABEL else info.step_types[2 * owner]
        name = self._spoken(type, column.name)
        field = Field(column.id, column.name, name, column.type, refers_to=refers_to)
        if (label := column.label) == NO_LABEL:
            return field
        table = origins.tables.get(type)
        names_alone = table.name_columns == [column.name] if table else column.is_single
        return field._replace(
            is_name=bool(info.names_entities[label]) and names_alone,
            is_unique=bool(info.label_edges[label] == info.step_keys[2 * label + 1]),
            is_lacked=self._is_lacked(2 * label),
            is_only_date=column.type == "date" and self._dates[type] == 1,
        )

    def _spoken(self, type: str, name: str) -> str:
        """Without a few letters that all columns of its table begin with, as `o_` does."""
        first, _, rest = words(name).partition(" ")
        table = self.catalog.tables.get(type) if rest and len(first) <= _LONGEST_PREFIX else None
        names = [words(each.name) for each in table.columns] if table else []
        return rest if names[2:] and all(each.startswith(f"{first} ") for each in names) else words(name)

    def _is_lacked(self, step: int) -> bool:
        type = self._info.step_types[step]
        return not type or bool(self._info.step_keys[step] < self.catalog.type_node(type)[1])


@lru_cache(4096)
def link_words(label: Label) -> str:
    """What stands between a subject and an object, such as " directed " or "'s artist is "."""
    name = words(label.name)
    if label.kind != "edge":
        own = {"type": "is of type", "value": f"has {label.name}", "word": "is described with the word"}
        return f" {own.get(label.kind, f'is linked by {name} to')} "
    if name.startswith("has ") or as_predicate(name):
        return f" {as_predicate(name) or name} "
    return f"'s {_KEY_WORD.sub('', name)} is "


def noun_of(type: str) -> str:
    """What one entity of a type is called."""
    return singular(words(type)) if type else ""

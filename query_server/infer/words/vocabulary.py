"""The things that a question can name in one graph, and the words that name them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from gqbe.results import ValueType
from gqbe_common.kernels.arrays import int32s
from gqbe_common.text.folding import fold
from gqbe_common.written.marks import read_truth
from query_server.algebra.nodes import Constant, number
from query_server.cluster.cache import CACHE
from query_server.execute.functions import FUNCTIONS
from query_server.execute.labels import Labels
from query_server.execute.vectors import Spelt
from query_server.language import cues
from query_server.language.english import words as split_name
from query_server.language.thesaurus import stem_of, thesaurus
from query_server.schema.catalog import NO_LABEL, Catalog, Column, Link, Table
from query_server.schema.joining import Way, ways_from

_MINOR_WORDS = cues.FUNCTION_WORDS | {"ref", "tbl", "dim", "fact", "base"}
_KEY_WORDS = ("id", "key", "code", "uuid")
_SAMPLES = 8
_ONE_LETTER_TRUTHS = {"y": True, "t": True, "1": True, "n": False, "f": False, "0": False}
_BYTES_OF_A_FIELD = 2_000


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

    @property
    def is_key(self) -> bool:
        return "is:key" in self.traits

    @property
    def is_temporal(self) -> bool:
        return self.type == "date" or "is:year" in self.traits

    @property
    def is_ordered(self) -> bool:
        return self.type in ("number", "date")


@dataclass(eq=False, slots=True)
class Spelling:
    field: Field
    stems: tuple[str, ...]
    weights: tuple[float, ...]
    """How much it takes from a mention to leave each word out."""
    is_alias: bool


class Vocabulary:
    def __init__(self, catalog: Catalog) -> None:
        self.fields: dict[str, list[Field]] = {}
        self.tables: dict[str, Field] = {}
        self.by_label: dict[int, list[Field]] = defaultdict(list)
        """The fields whose cells are the values of a label."""
        self.by_step: dict[int, list[Field]] = defaultdict(list)
        """The links that take a step."""
        self.by_stem: dict[str, list[tuple[Spelling, int]]] = defaultdict(list)
        self.by_letter: dict[str, dict[str, str]] = defaultdict(dict)
        """The schema's words, by their first letters, each with its stem."""
        names = [
            *catalog.tables,
            *(column.name for table in catalog.tables.values() for column in table.columns),
        ]
        self._known = {
            word for name in names for word in _plain_words(name) if len(word) > 2
        } | thesaurus().words
        self._known |= {"id", "no", *thesaurus().abbreviations, *cues.PERIODS}
        self._prefix = _shared_prefix([self.words(name) for name in catalog.tables])
        traits = _ColumnTraits(catalog)
        for table in catalog.tables.values():
            self.fields[table.name] = []
            self._add_table(catalog, table, traits)

    def words(self, name: str) -> list[str]:
        """`custFirstname` is "customer", "first" and "name"."""
        short = thesaurus().abbreviations
        parts = [part for word in _plain_words(name) for part in self._split(word)]
        return [word for part in parts for word in short.get(part, (part,))]

    def _split(self, word: str) -> list[str]:
        if len(word) > 4 and word not in thesaurus().words and word not in thesaurus().abbreviations:
            for cut in range(3, len(word) - 1):
                head, tail = word[:cut], word[cut:]
                if (
                    (head in self._known or len(tail) > 3)
                    and (tail in self._known or tail[:-1] in self._known)
                    and (head in self._known or tail in ("name", "date", "type", "code"))
                ):
                    return [head, tail]
        return [word]

    def _add_table(self, catalog: Catalog, table: Table, traits: "_ColumnTraits") -> None:
        own = [word for word in self.words(table.name) if word != self._prefix]
        minor = {
            *map(stem_of, own),
            self._prefix,
            _shared_prefix([self.words(each.name) for each in table.columns]),
        }
        shown = tuple(table.names or table.key) if catalog.origins.tables else ()
        ways = ways_from(catalog)[table.name]
        rows = Field(
            "table", table.name, table.name, shown, traits=["is:table", f"is:named {bool(table.names)}"]
        )
        rows.traits.append(f"is:refers {min(2, sum(way.to_one and not way.backwards for way in ways))}")
        self.tables[table.name] = rows
        self._add(rows, [own], set())
        for column in table.columns:
            words = self.words(column.name)
            found = traits.field(table, column, words)
            is_id = table.key == [column] and words[-1:] != ["id"]
            self._add(found, [words, *[[*own, "id"]] * is_id, *[["name"]] * (table.names == [column])], minor)
            for label in _labels_of(catalog, column):
                self.by_label[label].append(found)
        if len(shown) != 1 or not table.names:
            name = Field(
                "name", table.name, "name", shown, type="text", traits=["is:whole name", *rows.traits[1:]]
            )
            self._add(name, [[*own, "name"], ["full", "name"]], minor)
        everything = tuple(column for column in table.columns if column.is_single)
        self.fields[table.name].append(
            Field("everything", table.name, "all", everything, traits=["is:everything"])
        )
        for way in ways:
            self._add_link(catalog, way, minor)

    def _add_link(self, catalog: Catalog, way: Way, minor: set[str]) -> None:
        """A foreign key that is only called after its table says no more than that table's name."""
        words = self.words(way.link.name)
        if way.link.columns:
            said = {*map(stem_of, [*self.words(way.link.target), *_KEY_WORDS]), *minor}
            if way.start != way.end and (way.backwards or said.issuperset(map(stem_of, words))):
                return
        end = catalog.tables[way.end]
        traits = [
            "is:link",
            f"is:backwards {way.backwards}",
            f"is:one {way.to_one}",
            f"is:self {way.start == way.end}",
        ]
        shown = tuple(end.names or end.key) if catalog.origins.tables else ()
        link = Field("link", way.start, way.link.name, shown, way, traits=traits)
        self._add(link, _link_spellings(way, words), minor)
        self.by_step[2 * way.link.label + way.backwards].append(link)

    def _add(self, found: Field, spellings: list[list[str]], minor: set[str]) -> None:
        self.fields[found.table].append(found)
        for rank, words in enumerate(dict.fromkeys(map(tuple, spellings))):
            stems = tuple(map(stem_of, words))
            weights = [
                0.05
                if word in _MINOR_WORDS
                else 0.2
                if stem in minor
                else 0.5
                if word in _KEY_WORDS[1:]
                else 1.0
                for word, stem in zip(words, stems, strict=True)
            ]
            spelling = Spelling(found, stems, tuple(weights), rank > 0)
            for place, (word, stem) in enumerate(zip(words, stems, strict=True)):
                self.by_stem[stem].append((spelling, place))
                self.by_letter[word[0]][word] = stem


class _ColumnTraits:
    """What a few values of each column tell about it. They are read in one round."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, info = catalog, catalog.info
        self._foreign = {own for link in catalog.links for own, _ in link.columns}
        labels = sorted(
            {each.label for table in catalog.tables.values() for each in table.columns} - {NO_LABEL}
        )
        ends = [
            (
                info.value_starts[label],
                max(info.typed_ends[label], info.value_starts[label + 1] * (not info.value_types[label])),
            )
            for label in labels
        ]
        nodes = [np.linspace(first, max(first, end - 1), _SAMPLES).round() for first, end in ends]
        texts = Labels(catalog).stored_fields(int32s(nodes).ravel())[1::3]
        self._samples = {label: texts[place * _SAMPLES :][:_SAMPLES] for place, label in enumerate(labels)}

    def field(self, table: Table, column: Column, words: list[str]) -> Field:
        info, label = self._catalog.info, next(_labels_of(self._catalog, column), NO_LABEL)
        found = Field("column", table.name, column.name, (column,), type=column.type)
        if not column.is_single:
            found.columns, found.way = (
                (),
                Way(Link(column.id, column.name, label, table.name, "", (), "value"), False, False),
            )
        samples = self._samples.get(label, [])
        if samples:
            _read_samples(found, samples)
        distinct = info.step_keys.item(2 * label + 1) if samples else 0
        if distinct <= 2 and samples:
            found.truths = _truths(column, samples)
        is_foreign = column.id in self._foreign
        is_key = is_foreign or table.key == [column] or words[-1:] in (["id"], ["key"])
        is_year = (
            found.type == "number"
            and not is_key
            and 1500 <= found.low <= found.high < 2200
            and samples[0].isdigit()
        )
        facts = {
            "key": is_key,
            "primary": column in table.key,
            "foreign": is_foreign,
            "name": column in table.names,
            "year": is_year,
            "flag": found.truths,
            "unique": not is_foreign and distinct >= 0.95 * table.size,
            "few": distinct <= min(12, table.size / 2),
            "empty": not samples,
            "gaps": info.step_keys.item(2 * (column.copies[0][0] if column.copies else label)) < table.size,
        }
        found.traits = [
            f"is:{found.type}",
            f"head:{words[-1] if words else ''}",
            *(f"is:{name}" for name, holds in facts.items() if holds),
        ]
        return found


def vocabulary_of(catalog: Catalog) -> Vocabulary:
    return CACHE.recall(
        (catalog.info.snapshot_id, "fields"),
        lambda: Vocabulary(catalog),
        lambda found: _BYTES_OF_A_FIELD * sum(map(len, found.fields.values())),
    )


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


def _labels_of(catalog: Catalog, column: Column) -> Iterator[int]:
    for _, parent in column.copies:
        yield from _labels_of(catalog, catalog.column(parent))
    if column.label != NO_LABEL:
        yield column.label


def _plain_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(split_name(name)))


def _shared_prefix(names: list[list[str]]) -> str:
    """The stem with which most of several names begin, as `o_` does in one table."""
    ((first, count),) = Counter(words[0] if words[1:] else "" for words in names).most_common(1) or [("", 0)]
    return stem_of(first) if first and count >= max(3, 0.7 * len(names)) else ""


def _link_spellings(way: Way, words: list[str]) -> list[list[str]]:
    """A label like /film/film/genre is called by its last part, or by all of its words."""
    last = _plain_words(way.link.name.rpartition("/")[2])
    return [last, list(dict.fromkeys(words))] if "/" in way.link.name else [words]

"""The things that a question can name in one graph, and the words that name them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from gqbe_common.text.folding import fold
from query_server.cluster.cache import CACHE
from query_server.infer.words.fields import Field, Samples, computed, labels_of
from query_server.language import cues
from query_server.language.english import words as split_name
from query_server.language.thesaurus import stem_of, thesaurus
from query_server.language.word_classes import is_maker
from query_server.schema.catalog import Catalog, Table
from query_server.schema.joining import Way, ways_from

_MINOR_WORDS = cues.FUNCTION_WORDS | {"ref", "tbl", "dim", "fact", "base"}
_KEY_WORDS = ("id", "key", "code", "uuid")
_LIGHT_WORDS = (*_KEY_WORDS[1:], "unit")
_NAMING_WORDS = ("id", "name", "number", "title")
_LAST_WORDS = ("name", "date", "type", "code", "price", "cost", "status", "number", "amount")
_SALES = ("revenue", "sales", "value")
_PERSONAL = frozenset(("age", "birth", "email", "gender", "nationality", "salary", "sex", "surname"))
_BYTES_OF_A_FIELD = 2_000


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
        self.whole_rows: dict[str, Field] = {}
        self.by_label: dict[int, list[Field]] = defaultdict(list)
        """The fields whose cells are the values of a label."""
        self.by_step: dict[int, list[Field]] = defaultdict(list)
        """The links that take a step."""
        self.by_stem: dict[str, list[tuple[Spelling, int]]] = defaultdict(list)
        self.by_letter: dict[str, dict[str, str]] = defaultdict(dict)
        """The schema's words, by their first letters, each with its stem."""
        self.by_value: dict[tuple[str, ...], list[tuple[Field, str]]] = defaultdict(list)
        """The texts of the columns that have few, by their stems."""
        names = [
            *catalog.tables,
            *(column.name for table in catalog.tables.values() for column in table.columns),
        ]
        self._known = {
            word for name in names for word in _plain_words(name) if len(word) > 2
        } | thesaurus().words
        self._known |= {"id", "no", *thesaurus().abbreviations, *cues.PERIODS}
        self._known -= cues.FUNCTION_WORDS
        self._prefix = _shared_prefix([self.words(name) for name in catalog.tables])
        samples = Samples(catalog)
        ways = ways_from(catalog)
        for table in [each for each in catalog.tables.values() if each.name or ways[""] or not catalog.links]:
            self.fields[table.name] = []
            self._add_table(catalog, table, samples)
        for name in self.tables:
            self._add_sales(catalog, name)

    def words(self, name: str) -> list[str]:
        """`custFirstname` is "customer", "first" and "name"."""
        short = thesaurus().abbreviations
        if name.lower() in short:
            return short[name.lower()]
        parts = [part for word in _plain_words(name) for part in self._split(word)]
        return [word for part in parts for word in short.get(part, (part,))]

    def _split(self, word: str) -> list[str]:
        if len(word) > 4 and word not in thesaurus().words and word not in thesaurus().abbreviations:
            for cut in range(3, len(word) - 1):
                head, tail = word[:cut], word[cut:]
                if (
                    (head in self._known or len(tail) > 3)
                    and (tail in self._known or tail[:-1] in self._known)
                    and (head in self._known or tail in _LAST_WORDS)
                ):
                    return [head, tail]
        return [word]

    def _add_table(self, catalog: Catalog, table: Table, samples: Samples) -> None:
        own = [word for word in self.words(table.name) if word != self._prefix]
        names = [self.words(each.name) for each in table.columns]
        minor = {*map(stem_of, own), self._prefix, _shared_prefix(names)}
        shown = tuple(table.names or table.key) if catalog.origins.tables else ()
        ways = ways_from(catalog)[table.name]
        rows = Field(
            "table", table.name, table.name, shown, traits=["is:table", f"is:named {bool(table.names)}"]
        )
        rows.traits.append(f"is:refers {min(2, sum(way.to_one and not way.backwards for way in ways))}")
        rows.traits += ["is:people"] * _are_people(own, names)
        self.tables[table.name] = rows
        columns = [samples.field(table, *each) for each in zip(table.columns, names, strict=True)]
        things = [_thing(table, *each) for each in zip(columns, names, strict=True)]
        # Where an order's id repeats in a sheet of orders, its rows are not what "orders" means.
        is_of_lines = [*map(stem_of, own)] in [[*map(stem_of, each)] for each in things if each]
        self._add(rows, [["line"], ["row"]] if is_of_lines else [own], set())
        to_own_rows = {own for way in ways if way.start == way.end for own, _ in way.link.columns}
        for column, found, words, thing in zip(table.columns, columns, names, things, strict=True):
            is_id = table.key == [column] and words[-1:] != ["id"]
            found.traits += ["is:thing"] * bool(thing)
            aliases = [[*own, "id"]] * is_id + [["name"]] * (table.names == [column]) + [thing] * bool(thing)
            # Whoever asks whom someone reports to wants a name, which the link gives, and not a number.
            is_bare_reference = column.id in to_own_rows and words[-1:] != ["id"]
            self._add(found, [words + ["id"] * is_bare_reference, *aliases], minor)
            for label in labels_of(catalog, column):
                self.by_label[label].append(found)
            for text in samples.few_texts(column) if found.type == "text" else ():
                self.by_value[tuple(map(stem_of, _plain_words(text)))].append((found, text))
        if len(table.names) != 1:
            name = Field(
                "name", table.name, "name", shown, type="text", traits=["is:whole name", *rows.traits[1:]]
            )
            self._add(name, [[*own, "name"], ["full", "name"]], minor)
        everything = tuple(column for column in table.columns if column.is_single)
        self.whole_rows[table.name] = Field(
            "everything", table.name, "all", everything, traits=["is:everything"]
        )
        self.fields[table.name].append(self.whole_rows[table.name])
        for way in ways:
            self._add_link(catalog, way, minor)

    def _add_sales(self, catalog: Catalog, table: str) -> None:
        """A line that has a quantity and a price, and no amount, is worth their product."""

        def measures(name: str) -> dict[str, Field]:
            numbers = [each for each in self.fields[name] if each.type == "number" and each.columns]
            return {word: each for each in numbers if not each.is_key for word in self.words(each.name)}

        own = measures(table)
        if "quantity" in own and own.keys().isdisjoint((*_SALES, "total", "amount", "extended", "stock")):
            parents = [way.end for way in ways_from(catalog)[table] if way.to_one and not way.backwards]
            for price in [found["price"] for found in (own, *map(measures, parents)) if "price" in found][:1]:
                self._add(computed(table, "*", price, own["quantity"]), [[word] for word in _SALES], set())

    def _add_link(self, catalog: Catalog, way: Way, minor: set[str]) -> None:
        """A foreign key that is only called after its table says no more than that table's name."""
        words = self.words(way.link.name)
        if way.link.columns or words[:1] == ["reference"]:
            said = {*map(stem_of, [*self.words(way.link.target), *_KEY_WORDS, "reference"]), *minor}
            if way.backwards or (way.start != way.end and said.issuperset(map(stem_of, words))):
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
                if word in _LIGHT_WORDS
                else 1.0
                for word, stem in zip(words, stems, strict=True)
            ]
            spelling = Spelling(found, stems, tuple(weights), rank > 0)
            for place, (word, stem) in enumerate(zip(words, stems, strict=True)):
                self.by_stem[stem].append((spelling, place))
                self.by_letter[word[0]][word] = stem


def vocabulary_of(catalog: Catalog) -> Vocabulary:
    return CACHE.recall(
        (catalog.info.snapshot_id, "fields"),
        lambda: Vocabulary(catalog),
        lambda found: _BYTES_OF_A_FIELD * sum(map(len, found.fields.values())),
    )


def _thing(table: Table, found: Field, words: list[str]) -> list[str]:
    """In a wide table, "customer name" and "customer id" stand for the customer, who has no table."""
    is_repeated = {"is:unique", "is:foreign", "is:additive"}.isdisjoint(found.traits)
    is_wide = len(table.columns) > 5 and len(table.key) != 1 and bool(found.columns)
    return words[:-1] if is_wide and is_repeated and words[1:] and words[-1] in _NAMING_WORDS else []


def _are_people(table: list[str], columns: list[list[str]]) -> bool:
    """Whether "who" may ask for its rows."""
    is_personal = any(words == ["first", "name"] or _PERSONAL.intersection(words) for words in columns)
    return is_personal or any(map(is_maker, table[-1:]))


def _plain_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(split_name(name)))


def _shared_prefix(names: list[list[str]]) -> str:
    """The stem with which most of several names begin, as `o_` does in one table."""
    ((first, count),) = Counter(words[0] if words[1:] else "" for words in names).most_common(1) or [("", 0)]
    return stem_of(first) if first and count >= max(3, 0.7 * len(names)) else ""


def _link_spellings(way: Way, words: list[str]) -> list[list[str]]:
    """A label like /film/director/film is called by its last part, and backwards by the type before that."""
    if not way.link.name.startswith("/"):
        return [words]
    paths = [[_plain_words(part) for part in path.split("/") if part] for path in way.link.name.split(".")]
    source, own = paths[0][-2:][0], list(dict.fromkeys(word for path in paths for word in path[-1]))
    return (
        [source, paths[0][-1]]
        if way.backwards
        else [paths[-1][-1], own, list(dict.fromkeys([*source, *own]))]
    )

"""Model-written questions of the kinds that people type and that the public collections lack.

Each template of `templates.txt` is filled with a database's own names, so the model learns the form and not
the names.
"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Formatter
from typing import Any

from query_server.execute.labels import Labels
from query_server.infer.words.fields import Field
from query_server.infer.words.vocabulary import vocabulary_of
from query_server.language.english import plural, singular
from query_server.schema.catalog import Catalog, Link
from query_server.schema.joining import ways_from

_GRADES = {
    "age": ("oldest", "youngest", "older"),
    "area": ("largest", "smallest", "bigger"),
    "birth": ("youngest", "oldest", ""),
    "capacity": ("biggest", "smallest", "larger"),
    "cost": ("costliest", "least expensive", "more expensive"),
    "duration": ("longest", "shortest", "longer"),
    "height": ("tallest", "shortest", "taller"),
    "length": ("longest", "shortest", "longer"),
    "population": ("most populous", "least populated", ""),
    "price": ("most expensive", "cheapest", "more expensive"),
    "rating": ("best rated", "worst rated", ""),
    "salary": ("highest paid", "lowest paid", ""),
    "speed": ("fastest", "slowest", "faster"),
    "weight": ("heaviest", "lightest", "heavier"),
}
"""For a word of a column's name: its high end, its low end, and above."""
_ADJECTIVES = {"profit": "profitable", "cost": "costly", "sales": "selling"}


def written_questions(catalog: Catalog, most: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(min(catalog.tables))
    text = Path(__file__).with_suffix(".txt").read_text("utf-8")
    lines = [line for line in text.splitlines() if line[0] != "#"]
    templates = list(zip(lines[::2], lines[1::2], strict=True))
    fillings = [Slots(catalog, table, chance) for table in sorted(catalog.tables) for _ in range(4)]
    found = []
    for phrasings, sql in templates:
        words = chance.choice(phrasings.split("; "))
        wanted = {name for _, name, _, _ in Formatter().parse(words + sql) if name}
        if fitting := [each for each in fillings if wanted <= each.keys()]:
            need = words.format_map(slots := chance.choice(fitting))
            asked = {"need": "", "header": tuple(need.split(" | "))} if "|" in words else {"need": need}
            found.append(asked | {"sql": sql.format_map(slots).strip()})
    yield from chance.sample(found, min(most, len(found)))


class Slots(dict[str, str]):
    """What one table offers to the templates."""

    def __init__(self, catalog: Catalog, table: str, chance: random.Random) -> None:
        self._catalog, self._table, self._chance = catalog, table, chance
        self._words = vocabulary_of(catalog).words
        columns = [
            each for each in vocabulary_of(catalog).fields[table] if each.kind == "column" and each.columns
        ]
        chance.shuffle(columns)
        self["Rows"] = f'"{table}"'
        if catalog.tables[table].size < 2_000:
            self["IsSmall"] = "1"
        if names := catalog.tables[table].names:
            self["Name"] = ", ".join(_quoted(table, each.name) for each in names)
            self["Whole"] = _quoted(table, names[0].name)
        self._add_things([each for each in columns if "is:thing" in each.traits])
        if "thing" not in self:
            self._add_noun("row", self._words(table))
        usable = [each for each in columns if not each.is_key and each.type == each.columns[0].type]
        self._add_columns([each for each in usable if "is:empty" not in each.traits])
        self._add_parent()
        self._add_ancestor()
        self._add_twin()

    def _add_columns(self, fields: Sequence[Field]) -> None:
        def having(trait: str) -> list[Field]:
            return [each for each in fields if f"is:{trait}" in each.traits]

        kinds = [each for each in having("few") if each.type == "text" and not each.truths]
        measures = [each for each in having("number") if not each.is_temporal and not each.truths]
        amounts = [each for each in measures if "is:intensive" not in each.traits]
        dates = sorted(having("date"), key=lambda each: ("is:later date" in each.traits, each.high))
        self._add(kinds, "kind", "sort")
        self._add(amounts, "amount", "extra")
        self._add([each for each in amounts if "is:additive" in each.traits], "sum")
        self._add(having("intensive"), "rate")
        self._add([each for each in having("gaps") if not each.truths], "gappy")
        for kind in kinds[:1]:
            self._add_values(kind.columns[0].label, "value", "other")
        for amount in amounts[:1]:
            self["bound"] = f"{(amount.low + amount.high) / 2:.0f}"
            self["low"] = f"{(3 * amount.low + amount.high) / 4:.0f}"
        if self.get("sum") in _ADJECTIVES:
            self["summable"] = _ADJECTIVES[self["sum"]]
        if dates:
            self._add(dates, "date", "later")
            self["year"] = str(1970 + int(dates[0].high // (365.25 * 86_400)))
        for flag in having("flag")[:1]:
            words = [word for word in self._words(flag.name) if word not in ("is", "yn", "flag", "if")]
            truth = flag.truths[1].value if flag.truths else ""
            self.update(flag=" ".join(words), Flag=_quoted(self._table, flag.name))
            self["True"] = repr(truth) if isinstance(truth, str) else "1"
        for field in [*measures, *dates]:
            for most, least, more in filter(None, map(_GRADES.get, self._words(field.name))):
                self.update(most=most, least=least, Graded=_quoted(self._table, field.name))
                self["GradedName"] = f'"{field.name}"'
                self.update({"more": more, "grade": f"{(field.low + field.high) / 2:.0f}"} if more else {})

    def _add_things(self, fields: Sequence[Field]) -> None:
        nouns = dict.fromkeys(tuple(self._words(each.name)[:-1]) for each in fields)
        for slot, noun in zip(("thing", "second"), nouns, strict=False):
            own = [each for each in fields if tuple(self._words(each.name)[:-1]) == noun]
            own.sort(key=lambda each: each.is_key)
            self._add_noun(slot, noun)
            self[slot.title()], self[f"{slot.title()}Key"] = (
                _quoted(self._table, own[at].name) for at in (0, -1)
            )

    def _add_parent(self) -> None:
        catalog, table = self._catalog, self._table
        links = [each for each in self._references(table) if len(catalog.tables[each.target].names) == 1]
        for link in self._chance.sample(links, min(1, len(links))):
            (name,), parent = catalog.tables[link.target].names, link.target
            ours, theirs = (catalog.column(each).name for each in link.columns[0])
            self._add_noun("parent", self._words(parent))
            self._add_values(name.label, "one")
            self.update(Parents=f'"{parent}"', Parent=_quoted(parent, name.name))
            self.update(ParentKey=_quoted(parent, theirs), ForeignKey=_quoted(table, ours))
            if "is:people" in vocabulary_of(catalog).tables[parent].traits:
                self["Person"] = self["Parent"]
            self["ForeignKeyName"] = f'"{ours}"'
            self["Joined"] = "{Rows} JOIN {Parents} ON {ParentKey} = {ForeignKey}".format_map(self)

    def _add_ancestor(self) -> None:
        catalog, chain, joins = self._catalog, [self._table], self["Rows"]
        for _ in range(self._chance.randint(1, 3)):
            if links := [each for each in self._references(chain[-1]) if each.target not in chain]:
                link = self._chance.choice(links)
                ours, theirs = (catalog.column(each).name for each in link.columns[0])
                self["AncestorKey"] = _quoted(link.target, theirs)
                joins += f' JOIN "{link.target}" ON {self["AncestorKey"]} = {_quoted(link.source, ours)}'
                self["Chain"] = joins
                chain.append(link.target)
        if (table := chain[-1]) == self._table:
            return
        self._add_noun("ancestor", self._words(table))
        if names := catalog.tables[table].names:
            self["Ancestor"] = ", ".join(_quoted(table, each.name) for each in names)
        fields = vocabulary_of(catalog).fields
        nearer = {field.name.lower() for each in chain[:-1] for field in fields[each]}
        for field in self._chance.sample(fields[table], len(fields[table])):
            if field.kind != "column" or not field.columns or field.is_key or field.name.lower() in nearer:
                continue
            if "is:date" in field.traits and "date" not in self:
                self["AncestorDate"] = _quoted(table, field.name)
            elif "is:few" in field.traits and field.type == "text" and "trait" not in self:
                self._add_noun("trait", self._words(field.name))
                self._add_values(field.columns[0].label, "mark")
                self["Trait"] = _quoted(table, field.name)

    def _references(self, table: str) -> list[Link]:
        links = self._catalog.links
        return [each for each in links if each.source == table != each.target and len(each.columns) == 1]

    def _add_twin(self) -> None:
        """Another table with names, which no link joins to this one."""
        tables, own = self._catalog.tables, self._table
        linked = {own, *(way.end for way in ways_from(self._catalog)[own])}
        twins = [name for name in sorted(tables) if name not in linked and len(tables[name].names) == 1]
        if twins and len(tables[own].names) == 1:
            twin = self._chance.choice(twins)
            self._add_noun("twin", self._words(twin))
            self.update(Twins=f'"{twin}"', Twin=_quoted(twin, tables[twin].names[0].name))

    def _add(self, fields: Sequence[Field], *slots: str) -> None:
        for slot, field in zip(slots, fields, strict=False):
            self._add_noun(slot, self._words(field.name))
            self[slot], self[slot.title()] = (
                " ".join(self._words(field.name)),
                _quoted(self._table, field.name),
            )
            self[f"{slot.title()}Name"] = f'"{field.name}"'

    def _add_noun(self, slot: str, words: Sequence[str]) -> None:
        self[slot] = singular(" ".join(words))
        self[f"{slot}s"] = plural(self[slot])

    def _add_values(self, label: int, *slots: str) -> None:
        texts = (Labels(self._catalog).all_texts(label) or []) if label >= 0 else []
        for slot, text in zip(slots, self._chance.sample(texts, min(len(slots), len(texts))), strict=False):
            self[slot] = text.lower() if self._chance.random() < 0.25 else text
            self[slot.title()] = "'" + text.replace("'", "''") + "'"


def _quoted(table: str, column: str) -> str:
    return f'"{table}"."{column}"'

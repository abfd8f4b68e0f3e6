"""Model-written graphs with random edges, and questions on them. The public collections have none."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import gqbe
from benchmarks.words.labels import EXAMPLE, Item, step_key
from benchmarks.words.sheets import made_up_name
from query_server.language.english import plural

# A relation is its source, its label and its target. A verb also has its base, its passive and its agent.
_GRAPHS = """
person, wrote, book, write, written by, writer; book, has genre, genre; company, published, book, publish, published by, publisher; person, nationality, country; book, language, language; person, translated, book, translate, translated by, translator; person, born in, city
player, plays for, team, play for; team, league, league; person, coached, team, coach, coached by, coach; player, position, role; team, based in, town; company, sponsors, team, sponsor, sponsored by, sponsor; player, citizenship, country
drug, treats, disease, treat, treated by, treatment; drug, has side effect, symptom; protein, found in, tissue; drug, inhibits, protein, inhibit, inhibited by, inhibitor; disease, in category, category; protein, activates, protein, activate, activated by, activator; drug, manufacturer, firm
musician, composed, song, compose, composed by, composer; song, on album, album; musician, member of, band; musician, instrument, instrument; album, record label, company; musician, produced, album, produce, produced by, producer; musician, place of birth, city
scientist, works at, institute, work at; paper, cites, paper, cite, cited by; scientist, reviewed, paper, review, reviewed by, reviewer; paper, topic, field; institute, located in, country; paper, appeared in, journal, appear in; scientist, advisor, scientist
painter, painted, painting, paint, painted by, painter; painting, displayed in, museum; painter, movement, style; painter, influenced, painter, influence, influenced by; painting, material, medium; painter, died in, town, die in; collector, owns, painting, own, owned by, owner
species, lives in, habitat, live in; species, eats, species, eat, eaten by; species, family, taxon; species, has status, status; species, native to, region; explorer, discovered, species, discover, discovered by, discoverer
team, maintains, service, maintain, maintained by, maintainer; service, depends on, library, depend on; service, runs on, host, run on; library, licence, licence; host, in zone, zone; engineer, belongs to, team, belong to; engineer, created, library, create, created by, creator
""".strip().splitlines()  # noqa: E501
_QUESTIONS, _FEW, _MANY = 90, 6, 40
_NOT_NOUNS = ("has", "in", "on")
_PREPOSITIONS = ("in", "of", "to", "at", "on", "for")


class Relation(NamedTuple):
    source: str
    words: str
    target: str
    base: str = ""
    passive: str = ""
    agent: str = ""

    @property
    def noun(self) -> str:
        """What its target is called, if the label is no verb."""
        first, *rest = self.words.split()
        is_verb = self.base or self.words.endswith(tuple(f" {each}" for each in _PREPOSITIONS))
        return "" if is_verb else " ".join(rest) if first in _NOT_NOUNS else self.words


class Written(NamedTuple):
    words: str
    items: list[Item]
    rows: Sequence[tuple[str, ...]]


class Condition(NamedTuple):
    words: str
    """They follow the plural of the table."""
    denial: str
    item: Item
    members: set[str]


def written_graphs(folder: Path) -> Iterator[tuple[Path, list[Written]]]:
    """The index of each graph, with types and without, and its questions."""
    folder.mkdir(exist_ok=True)
    for number, line in enumerate(_GRAPHS):
        for is_typed in (True, False):
            graph, index = _Graph(line, is_typed, number % 3), folder / f"{number}-{is_typed}.index"
            if not index.exists():
                gqbe.build(graph.as_rdf(index.with_suffix(".nt")) if is_typed else graph.triples(), index)
            questions = [each for _ in range(4) for each in graph.questions() if each.rows]
            yield index, graph.chance.sample(questions, _QUESTIONS)


class _Graph:
    def __init__(self, line: str, is_typed: bool, style: int) -> None:
        self.chance, self._is_typed, self._style = random.Random(f"{line}{is_typed}"), is_typed, style
        self._relations = [Relation(*each.split(", ")) for each in line.split("; ")]
        sources, numbers = (
            {each.source for each in self._relations},
            iter(self.chance.sample(range(1000), 500)),
        )
        self._members = {
            name: [made_up_name(next(numbers)) for _ in range(_MANY if name in sources else _FEW)]
            for name in sorted(sources | {each.target for each in self._relations})
        }
        self._edges = {
            each: sorted(
                (one, other)
                for one in self._members[each.source]
                for other in self.chance.sample(
                    self._members[each.target], self.chance.choice((0, 1, 1, 2, 3))
                )
                if one != other
            )
            for each in self._relations
        }

    def triples(self) -> list[tuple[str, str, str]]:
        return [(one, self._label(each), other) for each, own in self._edges.items() for one, other in own]

    def as_rdf(self, path: Path) -> Path:
        lines = [f"<{EXAMPLE}{one}> <{label}> <{EXAMPLE}{other}> ." for one, label, other in self.triples()]
        kind = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
        lines += [
            f"<{EXAMPLE}{each}> {kind} <{EXAMPLE}{name}> ."
            for name, own in self._members.items()
            for each in own
        ]
        path.write_text("\n".join(lines), "utf-8")
        return path

    def questions(self) -> Iterator[Written]:
        for relation in self._relations:
            yield from self._of_one_entity(relation)
            yield from self._of_totals(relation)
            for backwards in (False, True)[: 1 + bool(relation.passive)]:
                yield from self._of_conditions(relation, backwards)

    def _label(self, relation: Relation) -> str:
        name = relation.words.replace(" ", "_")
        if self._is_typed:
            return EXAMPLE + name
        return f"/{self._relations[0].target}/{relation.source}/{name}" if not self._style else name

    def _pairs(self, relation: Relation, backwards: bool) -> list[tuple[str, str]]:
        return [(other, one) if backwards else (one, other) for one, other in self._edges[relation]]

    def _step(self, role: str, relation: Relation, backwards: bool = False, **more: str) -> Item:
        return Item(role, frozenset([step_key(self._label(relation), backwards)]))._replace(**more)  # type: ignore[arg-type]

    def _rows(self, role: str, table: str, **more: str) -> Item:
        return Item(role, tables=frozenset([table if self._is_typed else ""]))._replace(**more)  # type: ignore[arg-type]

    def _say(self, *phrasings: str) -> str:
        return self.chance.choice(phrasings)

    def _of_one_entity(self, relation: Relation) -> Iterator[Written]:
        one, other = self.chance.choice(self._edges[relation])
        noun, base, targets = relation.noun, relation.base, plural(relation.target)
        if noun:
            nouns = plural(noun)
            words = self._say(
                f"{noun} of {one}",
                f"what is the {noun} of {one}?",
                f"{one}'s {noun}",
                f"{one} {nouns}",
                f"which {nouns} does {one} have",
                f"what {noun} is {one} in",
            )
            counting = f"how many {nouns} does {one} have"
        elif base:
            words = self._say(
                f"what did {one} {base}",
                f"what does {one} {base}?",
                f"which {targets} does {one} {base}",
                f"where does {one} {base.split()[0]}",
            )
            counting = f"how many {targets} did {one} {base}"
        else:
            words = self._say(
                f"what is {one} {relation.words}",
                f"which {relation.target} is {one} {relation.words}?",
                f"where was {one} {relation.words.split()[0]}",
            )
            counting = f"how many {targets} is {one} {relation.words}"
        own, ends = (
            self._rows("filter", relation.source, operand=one.lower()),
            [(b,) for a, b in self._edges[relation] if a == one],
        )
        yield Written(words, [self._step("show", relation), own], ends)
        if self.chance.random() < 0.4:
            yield Written(
                counting, [self._step("show", relation, total="distinct"), own], [(str(len(ends)),)]
            )
        if agent := relation.agent:
            words = self._say(
                f"{agent} of {other}", f"who is the {agent} of {other}?", f"{other}'s {plural(agent)}"
            )
            items = [
                self._step("show", relation, True),
                self._rows("filter", relation.target, operand=other.lower()),
            ]
            yield Written(words, items, [(a,) for a, b in self._edges[relation] if b == other])

    def _of_totals(self, relation: Relation) -> Iterator[Written]:
        sources, targets, noun = plural(relation.source), plural(relation.target), relation.noun
        counts = Counter(pair[bool(noun)] for pair in self._edges[relation]).most_common()
        firsts = [(name,) for name, count in counts if count == counts[0][1]]
        if noun:
            key, counted = self._step("show", relation), self._rows("show", relation.source, total="count")
            words = self._say(
                f"number of {sources} per {noun}",
                f"{sources} by {noun}",
                f"how many {sources} in each {noun}",
            )
            yield Written(words, [key, counted], [(name, str(count)) for name, count in counts])
            words = self._say(
                f"most common {noun}",
                f"which {noun} has the most {sources}",
                f"{noun} with the most {sources}",
            )
            yield Written(words, [key, counted._replace(role="order", operand="1")], firsts)
            if counts[2][1] > counts[3][1]:
                items, rows = (
                    [key, counted._replace(role="order", operand="3")],
                    [(a, str(b)) for a, b in counts[:3]],
                )
                yield Written(f"top 3 {plural(noun)} by number of {sources}", items, rows)
        elif relation.base:
            words = self._say(
                f"who {relation.words} the most {targets}",
                f"which {relation.source} {relation.words} the most {targets}?",
            )
            yield Written(
                words,
                [
                    self._rows("show", relation.source),
                    self._step("order", relation, total="distinct", operand="1"),
                ],
                firsts,
            )

    def _condition(self, relation: Relation, backwards: bool) -> Condition:
        pairs, noun, verb = self._pairs(relation, backwards), relation.noun, relation.words
        end = self.chance.choice(pairs)[1]
        if backwards:
            words, denial = (
                self._say("{}", "that are {}", "that were {}").format(f"{relation.passive} {end}"),
                f"not {relation.passive} {end}",
            )
        elif noun:
            words = self._say(
                f"with {noun} {end}",
                f"whose {noun} is {end}",
                f"in {noun} {end}",
                f"that have the {noun} {end}",
                f"in {end}",
            )
            denial = self._say(
                f"without the {noun} {end}", f"whose {noun} is not {end}", f"that are not in {end}"
            )
        elif relation.base:
            words, denial = (
                self._say(f"that {verb} {end}", f"who {relation.base} {end}"),
                f"that do not {relation.base} {end}",
            )
        else:
            words, denial = self._say(f"{verb} {end}", f"that are {verb} {end}"), f"that are not {verb} {end}"
        item = self._step("filter", relation, backwards, operand=end.lower())
        return Condition(words, denial, item, {one for one, other in pairs if other == end})

    def _of_conditions(self, relation: Relation, backwards: bool) -> Iterator[Written]:
        table = relation.target if backwards else relation.source
        things, first, shown = plural(table), self._condition(relation, backwards), self._rows("show", table)
        bare = first.words.removeprefix("that ").removeprefix("who ")
        phrasings = [f"{things} {first.words}", f"list the {things} {first.words}", f"which {things} {bare}?"]
        phrasings += [f"who {bare}", f"what {bare}"] * bool(relation.base and not backwards)
        yield Written(self._say(*phrasings), [shown, first.item], [(each,) for each in first.members])
        words = self._say(f"how many {things} {bare}", f"number of {things} {first.words}")
        yield Written(words, [shown._replace(total="count"), first.item], [(str(len(first.members)),)])
        others = [(each, False) for each in self._relations if each.source == table and each != relation]
        others += [
            (each, True)
            for each in self._relations
            if each.target == table and each.passive and each != relation
        ]
        for other, is_back in self.chance.sample(others, min(1, len(others))):
            second = self._condition(other, is_back)
            words = f"{things} {first.words} {self._say('', 'and ')}{second.words}"
            yield Written(
                words, [shown, first.item, second.item], [(each,) for each in first.members & second.members]
            )
            items = [shown, first.item, second.item._replace(negation="none")]
            yield Written(
                f"{things} {first.words} {second.denial}",
                items,
                [(each,) for each in first.members - second.members],
            )
            if other.noun:
                ends = defaultdict(list)
                for one, end in self._edges[other]:
                    ends[one].append(end)
                words = f"{things} {first.words} {self._say('and their', 'with their')} {other.noun}"
                rows = [(each, end) for each in first.members for end in ends[each]]
                yield Written(words, [shown, self._step("show", other), first.item], rows)

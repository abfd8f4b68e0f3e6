"""Fills a column with texts that are stored with an entity, and that no query reaches.

Those are its id, name, description and aliases.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from gqbe.results import Cell
from gqbe.tables import column_letters
from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import int32s
from gqbe_common.probes.names import WHOLE_DESCRIPTION, ReadFacts
from gqbe_common.text.folding import fold
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask, together
from query_server.fill.examples import Evidence, Examples
from query_server.fill.rule import MOST_SHOWN, Given, Proposal, best_fitting, filling
from query_server.query.core import ENTITY
from query_server.resolve.entities import read_facts
from query_server.resolve.naming import read_nodes

_MOST_NAMESAKES = 20

Field = tuple[str, str]
"""A kind of text, and the name of its attribute if it has one."""
Fields = dict[Field, list[str]]


@dataclass(eq=False)
class FieldRule:
    source: int
    target: int
    evidence: Evidence
    field: Field
    matches_per_row = 1.0

    @property
    def reads(self) -> Mapping[int, int]:
        return {self.source: ENTITY}

    def sentences(self) -> list[str]:
        kind, attribute = self.field
        return [f"{column_letters(self.target)} is the {attribute or kind} of {column_letters(self.source)}"]

    def propose(self, reader: GraphReader, rows: Sequence[Given]) -> Rounds[list[Proposal]]:
        texts = yield from read_texts({node for row in rows for node in row[self.source].fits}, self.field)
        return [
            _proposal([texts[node] for node in best_fitting(row[self.source].fits, texts)]) for row in rows
        ]


def learn_field_rules(
    info: GraphInfo, examples: Examples, pairs: Collection[tuple[int, int]], ignored: Collection[int]
) -> Rounds[list[FieldRule]]:
    """The best one for each source and target column that have any. It takes a round only where one may."""
    pairs = [pair for pair in pairs if _may_be_field(examples, *pair)]
    namesakes = {
        source: [list(row[source].fits)[:_MOST_NAMESAKES] for row in examples.rows] for source, _ in pairs
    }
    nodes = {node for column in namesakes.values() for cell in column for node in cell}
    fields = yield from _read_fields(nodes, ["alias"], [])
    unusable = {info.label_names[label] for label in ignored}
    by_text: dict[tuple[int, str | Decimal], list[Field]] = defaultdict(list)
    for node, own in fields.items():
        for field, text in _pairs(own):
            by_text[node, _comparable(text)] += [field] * (field[1] not in unusable)

    rules = []
    for source, target in pairs:
        telling = {example for example in examples.having(target) if namesakes[source][example]}
        fitting: dict[Field, set[int]] = defaultdict(set)
        for example in sorted(telling):
            wanted = _comparable(examples.rows[example][target].text)
            for field in (each for node in namesakes[source][example] for each in by_text[node, wanted]):
                fitting[field].add(example)
        if fitting:
            field = max(fitting, key=lambda each: len(fitting[each]))
            if evidence := examples.weigh(target, telling, fitting[field], 0.0, 1.0):
                rules.append(FieldRule(source, target, evidence, field))
    return rules


def read_texts(nodes: Iterable[int], field: Field) -> Rounds[dict[int, list[str]]]:
    """For the entities that have any in a field."""
    kind, attribute = field
    fields = yield from _read_fields(nodes, [] if attribute else [kind], [attribute] * bool(attribute))
    return {node: own[field] for node, own in fields.items() if field in own}


def _may_be_field(examples: Examples, source: int, target: int) -> bool:
    """Whether the target's cells are no nodes, or name the source's entities once more."""
    return not examples.known(target) or any(
        row[source].fits.keys() & row[target].fits.keys() for row in examples.rows
    )


def _read_fields(nodes: Iterable[int], kinds: list[str], attributes: list[str]) -> Rounds[dict[int, Fields]]:
    if not len(keys := int32s(sorted(set(nodes)))):
        return {}
    entities, facts = yield from together(
        [read_nodes(keys), ask(ReadFacts(keys, [WHOLE_DESCRIPTION, *kinds], attributes))]
    )
    found = {}
    for position, (node, entity) in enumerate(zip(keys.tolist(), entities, strict=True)):
        own: Fields = {(kind, ""): [getattr(entity, kind)] for kind in ("name", "id", "description")}
        for kind, attribute, text in read_facts(facts, position):
            if kind == WHOLE_DESCRIPTION:
                own["description", ""] = [text]
            else:
                own.setdefault((kind, attribute), []).append(text)
        found[node] = {field: texts for field, texts in own.items() if any(texts)}
    return found


def _pairs(fields: Fields) -> Iterator[tuple[Field, str]]:
    return ((field, text) for field, texts in fields.items() for text in texts)


def _proposal(choices: Sequence[list[str]]) -> Proposal:
    """From the texts of each entity that a cell may name."""
    if len({texts[0] for texts in choices}) != 1:
        return Proposal(is_ambiguous=bool(choices))
    return Proposal(filling(list(map(Cell, choices[0][:MOST_SHOWN]))), len(choices[0]))


def _comparable(text: str) -> str | Decimal:
    """A spreadsheet writes 7.50 as 7.5."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return fold(text)
    return number if number.is_finite() else fold(text)

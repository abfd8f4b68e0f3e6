"""From a question's readings to the tables to offer, and to what a person should know about them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from gqbe.errors import Error, UnknownWordError
from gqbe.results import Phrase, TableRow
from query_server.algebra import nodes
from query_server.algebra.nodes import Relation
from query_server.algebra.scopes import substituted
from query_server.execute.blocks import pack_rows
from query_server.infer.words.assembly import Assembly
from query_server.infer.words.parts import Part
from query_server.infer.words.search import Reading, Search, row_keys, rows_key
from query_server.infer.words.sketches import explained_words
from query_server.language.english import listed
from query_server.language.english import words as split_name
from query_server.language.question import positions
from query_server.wording.titles import titles

MOST_TABLES = 4
_LEAST_ALTERNATIVE = 0.005
_FOR_AN_UNUSED_WORD = 0.89, 0.8
"""What is left of a confidence, for any word and for the name of a table or a link. So neither is sure."""
_LEAST_WITH_UNUSED_WORDS = 0.02, 0.3
"""For any word, and for one that the rows were to be grouped by."""
_WORDS_TO_AN_UNUSED_ONE = 3
"""A longer question may be unlikely just for its length."""
_LEAST_DOUBT = 0.02
_MOST_SUGGESTED = 5
_ROLES = {"show": "column", "filter": "condition", "order": "order", "join": "related", "relate": "computed"}


class Offer(NamedTuple):
    """The likeliest of the readings that have the same rows, and the probability of them all."""

    reading: Reading
    probability: float


def offers(search: Search, readings: Sequence[Reading]) -> list[Offer]:
    """Likeliest first."""
    alike: dict[int, list[Reading]] = defaultdict(list)
    for reading in readings:
        alike[rows_key(reading.frame) if readings[1:] else 0].append(reading)
    found = [Offer(_in_order(search, own), sum(each.probability for each in own)) for own in alike.values()]
    if not found:
        return []
    best, *others = sorted(found, key=lambda each: -each.probability)
    for place in _unused_places(search, best.reading):
        is_a_name = search.context.tags[place] in ("table", "link")
        best = best._replace(probability=best.probability * _FOR_AN_UNUSED_WORD[is_a_name])
    return [best, *(each for each in others if each.probability >= _LEAST_ALTERNATIVE)][:MOST_TABLES]


def _in_order(search: Search, alike: Sequence[Reading]) -> Reading:
    """The likeliest of readings with the same rows, but one that sorts them if the words ask for that."""
    is_asked = "sorting" in search.context.tags
    return next((each for each in alike if is_asked and each.sketch.with_role("order")), alike[0])


def titled_relation(search: Search, reading: Reading) -> Relation:
    """Where nothing ties for the first place, it is the plainer query that keeps one row."""
    relation, context = reading.variant.relation, search.context
    if reading.frame.size == 1 and any(part.count == 1 for part in reading.sketch.with_role("order")):
        has_columns = bool(search.examples.width)
        relation = Assembly(
            context, search.forest, reading.sketch, reading.variant.choices, has_columns, keeps_ties=False
        ).relation()
    return _titled(relation, titles(context.catalog, relation))


def _titled(relation: Relation, names: Sequence[str]) -> Relation:
    """Until then, each column is called by its position."""
    if isinstance(relation, nodes.Sort):
        titled = {nodes.Name(str(place)): nodes.Name(name) for place, name in enumerate(names)}
        relation = replace(relation, order=tuple(substituted(each, titled) for each in relation.order))
    if isinstance(relation, nodes.Distinct | nodes.Sort | nodes.Limit):
        return replace(relation, input=_titled(relation.input, names))
    assert isinstance(relation, nodes.Project)
    return replace(relation, columns=tuple(zip(names, [cell for _, cell in relation.columns], strict=True)))


def unused_words(search: Search, reading: Reading | None) -> list[str]:
    return [search.context.question.spelling(place, place) for place in _unused_places(search, reading)]


def misses_the_point(search: Search, offer: Offer) -> bool:
    """Whether the words that a reading leaves out are what the question was about."""
    unused = sum(1 << place for place in _unused_places(search, offer.reading))
    fields = [part.term.field for part in offer.reading.sketch.parts]
    is_vague = all(field.kind == "table" and not field.table for field in fields)
    context = search.context
    is_much = _WORDS_TO_AN_UNUSED_ONE * unused.bit_count() >= context.telling_words.bit_count()
    least = _LEAST_WITH_UNUSED_WORDS[bool(unused & context.grouping_words)]
    return bool(unused) and (is_vague or (is_much and offer.probability < least))


def _unused_places(search: Search, reading: Reading | None) -> list[int]:
    context, used = search.context, 0
    if reading:
        # A graph without types has no name for its entities, so any word may have been taken for one.
        covers = [part.covers for part in reading.sketch.parts if not part.is_any_entity]
        named = reading.sketch._replace(covers=reduce(or_, covers, 0))
        used = explained_words(context, named, reading.variant.tree)
        used |= sum(1 << at for at in positions(reading.sketch.covers) if context.tags[at] != "word")
    return positions(context.telling_words & ~used)


def phrases(search: Search, reading: Reading) -> Iterator[Phrase]:
    """Those of the words, in order. A header's cells are not among them."""
    question, owners = search.context.question, dict[int, Part]()
    for part in reading.sketch.parts:
        owners = (
            dict.fromkeys(positions(part.covers), part) | owners | dict.fromkeys(positions(part.claims), part)
        )
    for place in sorted(owners):
        if owners.get(place - 1) is not owners[place] and question.words[place].column < 0:
            last = place
            while owners.get(last + 1) is owners[place]:
                last += 1
            yield Phrase(question.words[place].start, question.words[last].end, _described(owners[place]))


def _described(part: Part) -> str:
    term = part.term
    said = (
        [part.test]
        if part.role == "relate"
        else [part.negation and "not", term.total, term.period, split_name(term.field.name)]
    )
    return f"{_ROLES[part.role]}: {' '.join(filter(None, said))}"


def telling_row(found: Sequence[Offer]) -> TableRow | None:
    """The row whose yes or no would settle most among the tables that have the first one's columns."""
    shape = [each.type for each in found[0].reading.frame.columns.values()]
    alike = [each for each in found if [cells.type for cells in each.reading.frame.columns.values()] == shape]
    # Whoever asks for a single row does not know it.
    if len(alike) < 2 or found[0].reading.frame.size == 1:
        return None
    keys = [row_keys(each.reading.frame) for each in alike]
    total = sum(each.probability for each in alike)
    belongs = sum(
        each.probability / total * np.isin(np.concatenate(keys), own)
        for each, own in zip(alike, keys, strict=True)
    )
    is_full = [
        np.logical_not(
            np.logical_or.reduce([cells.are_empty() for cells in each.reading.frame.columns.values()])
        )
        for each in alike
    ]
    doubts = np.minimum(belongs, 1 - belongs) * np.concatenate(is_full)
    if doubts.max(initial=0) < _LEAST_DOUBT:
        return None
    place = int(doubts.argmax())
    for offer in alike:
        if place < offer.reading.frame.size:
            break
        place -= offer.reading.frame.size
    return next(pack_rows(offer.reading.frame.take(np.array([place]))).rows())


def refusal(search: Search, reading: Reading | None) -> Error:
    """Names the words that nothing in the data answers to, and the nearest names that it has."""
    from rapidfuzz import fuzz, process  # Only a mistake pays for the import.

    if search.past_budget and not reading:
        return search.past_budget
    context = search.context
    unused, unknown = unused_words(search, reading), []
    for place, tag in enumerate(context.tags):
        unknown += [context.question.spelling(place, place)] * (tag == "word")
    lost = [word for word in unused if word in unknown] or (unused if reading else search.ignored_words)
    tables = list(dict.fromkeys([*context.near_tables, *context.vocabulary.tables]))
    fields = [
        each
        for table in tables
        for each in context.vocabulary.fields[table]
        if each.kind in ("table", "column", "link")
    ]
    names = list(dict.fromkeys(split_name(each.name) for each in fields if each.name and not each.is_key))
    near = [
        name
        for word in lost[:3]
        for name, _, _ in process.extract(word.lower(), names, scorer=fuzz.ratio, limit=2, score_cutoff=55)
    ]
    near = list(dict.fromkeys([*near, *names]))[:_MOST_SUGGESTED]
    quoted = listed([f'"{word}"' for word in lost[:_MOST_SUGGESTED]], "and")
    problem = f"Found no query that uses {quoted}" if lost else "Found no table that the words ask for"
    return UnknownWordError(
        f"{problem}. The nearest names in the data are: {', '.join(near)}.",
        text=lost[0] if lost else "",
        suggestions=near,
    )

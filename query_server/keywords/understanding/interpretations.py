"""The ways to read a query's terms, from the strictest.

A node that holds a term ends the search for it, however badly it fits. If the description of a film counted
for "director", no tree would go on to the person. So a strict interpretation admits only the best kind of
holder for each term, and looser ones are searched apart from it, at a penalty.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from gqbe_common.keyword_weights import POINTS
from gqbe_common.probes.postings import (
    ANY_FIT,
    IN_SCHEMA,
    SHARED_NAME,
    SHORT_TEXT,
    WHOLE_NAME,
    WHOLE_SCHEMA,
    WHOLE_VALUE,
)
from query_server.keywords.understanding.asking import Options, asks, ways_to_ask
from query_server.keywords.understanding.sentence import Sentence
from query_server.keywords.understanding.terms import FIRST_HOLDERS, Postings, Target
from query_server.language.word_classes import PREPOSITIONS, is_ordinary, looks_inflected

_NAME_PENALTIES = (0, 24 * POINTS, 40 * POINTS)
"""For reading names as whole names, also as whole values, and as any text."""
_PLACE_PENALTIES = (0, 12 * POINTS, 40 * POINTS)
"""What follows "in" is often the value of a column."""
_NO_ORDINARY_WORD, _NO_OTHER_WORD = 8 * POINTS, 20 * POINTS
_MOST_INTERPRETATIONS = 12

_Choice = dict[int, tuple[int, Target | None]]


class Interpretation(NamedTuple):
    penalty: int
    targets: tuple[Target, ...]


def interpret(sentence: Sentence, found: Sequence[Postings]) -> list[Interpretation]:
    """The interpretations, by rising penalty. The first has none, and has every term."""
    if len(found) == 1:
        is_type = found[0].all_fits & (WHOLE_SCHEMA | WHOLE_NAME) == WHOLE_SCHEMA and asks(sentence, found[0])
        return [Interpretation(0, (Target(found[0], WHOLE_SCHEMA if is_type else ANY_FIT),))]
    asking = [term for term, each in enumerate(found) if asks(sentence, each)]
    if len(asking) == len(found):
        asking.remove(max(asking, key=lambda term: _likeness_to_name(sentence, found[term])))
    others = [term for term in range(len(found)) if term not in asking]
    weak = {
        term: cost for term in others if (cost := _cost_of_leaving_out(sentence, found[term], bool(asking)))
    }
    weak = weak if len(weak) < len(others) else {}
    names = {term: found[term] for term in others if term not in weak}

    options: dict[int, Options] = {term: [(0, Target(found[term])), (weak[term], None)] for term in weak}
    ways = ways_to_ask(sentence, [found[term] for term in asking], list(names.values()))
    options.update(zip(asking, ways, strict=True))
    is_place = not sentence.is_bare and any(
        sentence.word_before(each.term.token) == "in" for each in names.values()
    )
    levels: dict[tuple[int, ...], int] = {}
    by_level = zip(*(_name_fits(sentence, each, bool(asking)) for each in names.values()), strict=True)
    for fits, penalty in zip(by_level, _PLACE_PENALTIES if is_place else _NAME_PENALTIES, strict=True):
        levels.setdefault(fits, penalty)

    combined = []
    for (fits, penalty), choice in product(levels.items(), _choices(options, list(weak))):
        targets = {term: Target(found[term], each) for term, each in zip(names, fits, strict=True)}
        targets |= {term: target for term, (_, target) in choice.items() if target}
        penalty += sum(each for each, _ in choice.values())
        combined.append(Interpretation(penalty, tuple(targets[term] for term in sorted(targets))))
    combined.sort(key=lambda each: each.penalty)
    del combined[_MOST_INTERPRETATIONS - 1 : -1]  # The loosest stays, as the last resort.
    return combined


def _choices(options: dict[int, Options], weak: list[int]) -> Iterator[_Choice]:
    """Each term's first option; one other at a time; no weak word at all; and each term at its loosest."""
    firsts = {term: each[0] for term, each in options.items()}
    yield firsts
    for term, each in options.items():
        yield from (firsts | {term: option} for option in each[1:])
    without_weak = {term: options[term][-1] for term in weak}
    if len(weak) > 1:
        yield firsts | without_weak
    loosest = {term: [option for option in each if option[1]][-1] for term, each in options.items()}
    if sum(penalty > 0 for penalty, _ in loosest.values()) > 1:
        yield loosest | without_weak


def _likeness_to_name(sentence: Sentence, postings: Postings) -> tuple[int, ...]:
    """Where all terms could ask for something, the greatest of these is what they ask about."""
    token, count = postings.term.token, postings.holder_count
    return count > 0, postings.all_fits & WHOLE_NAME, sentence.word_before(token) in PREPOSITIONS, -count


def _cost_of_leaving_out(sentence: Sentence, postings: Postings, has_asks: bool) -> int:
    """For a *weak* word, which may be only a part of the question's wording. For any other it is 0."""
    token, is_name = postings.term.token, postings.all_fits & (WHOLE_NAME | WHOLE_VALUE)
    if not token.word or not token.text.islower() or (sentence.is_bare and not has_asks):
        return 0
    if is_ordinary(token.word) or sentence.is_verb(token) or (looks_inflected(token.word) and not is_name):
        return _NO_OTHER_WORD if is_name and not sentence.marks_names else _NO_ORDINARY_WORD
    return _NO_OTHER_WORD if sentence.marks_names and not sentence.is_bare and not is_name else 0


def _name_fits(sentence: Sentence, postings: Postings, has_asks: bool) -> tuple[int, int, int]:
    """How a term may be held at each strictness. A level that would add no holder repeats the one before."""
    token, fits = postings.term.token, postings.all_fits
    is_typed_as_name = len(token.words) > 1 or bool(token.words and sentence.is_capitalised(token))
    if fits & WHOLE_NAME and has_asks:
        strict, middle = WHOLE_NAME, WHOLE_NAME | fits & WHOLE_VALUE
    elif fits & SHORT_TEXT and (is_typed_as_name or (has_asks and not sentence.marks_names)):
        strict = middle = SHORT_TEXT | WHOLE_SCHEMA | IN_SCHEMA
    else:
        return ANY_FIT, ANY_FIT, ANY_FIT
    has_others = postings.holder_count >= FIRST_HOLDERS or fits & ~middle
    return strict | SHARED_NAME, middle | SHARED_NAME, ANY_FIT if has_others else middle | SHARED_NAME

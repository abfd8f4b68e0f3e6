"""The words of a question that name a value, an entity, or a part of a text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import int32s
from gqbe_common.probes.adjacency import Neighbourhood
from gqbe_common.probes.values import NODE_BITS, FindTexts, ScanTexts
from gqbe_common.text.folding import fold
from gqbe_common.values import text_code
from query_server.algebra.nodes import Constant
from query_server.execute.labels import Labels
from query_server.infer.words.fields import Field
from query_server.infer.words.mentions import Mention
from query_server.infer.words.vocabulary import Vocabulary
from query_server.language import cues
from query_server.language.english import singular
from query_server.language.question import Question, span
from query_server.language.thesaurus import thesaurus
from query_server.resolve.matching import candidates_among, search_names

_LONGEST_VALUE = 12
_MOST_SCANNED = 2_000_000
_MOST_NAMESAKES = 20
_LEADING_ON = ("to", "by", "is", "was", "under")


def value_mentions(question: Question, vocabulary: Vocabulary, labels: Labels, named: int) -> list[Mention]:
    """`named` are the words that name fields well. They are not looked for inside texts."""
    phrases = dict(_phrases(question))
    found = [*_whole_values(phrases, vocabulary, labels), *_entities(phrases, vocabulary, labels)]
    found += _word_forms(question, vocabulary, {(each.field, each.mask) for each in found})
    for mention in found:
        named |= mention.mask
    return [*found, *_parts_of_values(question, vocabulary, labels, named)]


def through_own_link(question: Question, value: Mention, fields: Sequence[Mention]) -> Mention:
    """In "who reports to Ann Lee", the name is that of another row of the same table."""
    for link in fields if value.field.is_name and value.field.columns else ():
        way, between = link.field.way, question.texts[link.last + 1 : value.first]
        if way and way.start == way.end == value.field.table and not way.backwards and link.score > 0.6:
            leads_on = question[link.last] in _LEADING_ON or (between[:1] and between[0] in _LEADING_ON)
            if link.last < value.first and len(between) < 3 and leads_on:
                return replace(value, field=replace(value.field, way=way))
    return value


def _phrases(question: Question) -> Iterator[tuple[tuple[int, str], str]]:
    """The runs of words that may be a value, each with a folded spelling and how that came about."""
    words, spellings = question.words, thesaurus().spellings
    for first, word in enumerate(words):
        is_plain = word.text in cues.FUNCTION_WORDS and not word.is_capital
        for last in range(first, min(len(words), first + (_LONGEST_VALUE if word.is_capital else 4))):
            end = words[last]
            if (
                word.text in cues.PUNCTUATION
                or end.text in ("?", ";")
                or (is_plain and word.text not in ("the", "a"))
            ):
                break
            if (end.text in cues.FUNCTION_WORDS and not end.is_capital) or end.text in (",", "("):
                continue
            mask, text = span(first, last), fold(question.spelling(first, last))
            # A code such as "us" or "la" is also a word.
            if len(text) > 2 or text == "uk" or question.spelling(first, last).isupper():
                for other in spellings.get(text) or spellings.get(singular(text), []):
                    yield (mask, other), "alias"
            if last > first and word.is_capital and end.is_capital:
                yield (
                    (mask, "".join([each.text[0] for each in words[first : last + 1] if each.is_capital])),
                    "initials",
                )
            if end.text.isalpha() and len(end.text) > 2:
                yield (mask, singular(text) if text[-1] == "s" else f"{text}s"), "inflected"
            yield (mask, text), "same"
    for first, last, text in question.quotations:
        for spelt in (text.rstrip(".,?"), text):
            yield (span(first, last), fold(spelt)), "same"


def _whole_values(
    phrases: dict[tuple[int, str], str], vocabulary: Vocabulary, labels: Labels
) -> Iterator[Mention]:
    asked = list(phrases)
    (matches,) = labels.reader.ask(FindTexts(np.array([text_code(text) for _, text in asked], np.float64)))
    nodes = int32s(matches & (1 << NODE_BITS) - 1)
    texts: dict[tuple[int, str, int], list[str]] = defaultdict(list)
    found = zip(
        (matches >> NODE_BITS).tolist(),
        labels.info.labels_of(nodes).tolist(),
        labels.stored_fields(nodes)[1::3],
        strict=True,
    )
    for position, label, text in found:
        texts[asked[position][0], phrases[asked[position]], label].append(text)
    for (mask, how, label), own in texts.items():
        for field in vocabulary.by_label.get(label, ()):
            if labels.catalog.value_type(label) == "text":
                yield Mention(
                    field,
                    mask,
                    mask,
                    1.0 if how == "same" else 0.8,
                    [f"value:{how}"],
                    tuple(map(Constant, own)),
                )


def _word_forms(
    question: Question, vocabulary: Vocabulary, known: set[tuple[Field, int]]
) -> Iterator[Mention]:
    """As "nomination" is of Nominated, and "North Carolina" of NorthCarolina."""
    for first, word in enumerate(question.words):
        if len(word.text) > 3 and word.text not in cues.FUNCTION_WORDS:
            for last in range(first, min(first + 3, len(question.words))):
                stems, mask = (
                    tuple([each.stem for each in question.words[first : last + 1]]),
                    span(first, last),
                )
                for field, text in vocabulary.by_value.get(stems, ()):
                    if (field, mask) not in known:
                        yield Mention(
                            field, mask, mask, 0.75, ["value:inflected", "value:stem"], (Constant(text),)
                        )


def _entities(
    phrases: dict[tuple[int, str], str], vocabulary: Vocabulary, labels: Labels
) -> Iterator[Mention]:
    """In a graph, where a name need be no attribute: as an entity of its type, or at the end of a link."""
    info = labels.info
    phrases = {
        phrase: how for phrase, how in phrases.items() if not phrase[1].isdigit() or "" in vocabulary.tables
    }
    if labels.catalog.origins.tables or not phrases:
        return
    search = search_names(info, [text for _, text in phrases])
    fits = [
        list(candidates_among(each))[:_MOST_NAMESAKES]
        for each in search.fits(labels.reader.ask(search.probe))
    ]
    # Nearly any word is some entity's alias, so another spelling counts only where the words name none.
    spelt = {
        mask for ((mask, _), how), own in zip(phrases.items(), fits, strict=True) if own and how == "same"
    }
    fits = [
        own * (how == "same" or mask not in spelt)
        for ((mask, _), how), own in zip(phrases.items(), fits, strict=True)
    ]
    nodes = int32s([node for own in fits for node in own])
    steps, _, neighbours = labels.reader.ask(Neighbourhood(nodes, info.steps_through(Kind.TYPE), 1))
    ids, place = labels.stored_fields(nodes)[::3], 0
    types = {labels.catalog.type_node(name)[0]: name for name in vocabulary.tables if name}
    for ((mask, _), how), own in zip(phrases.items(), fits, strict=True):
        meant: dict[Field, list[Constant]] = defaultdict(list)
        for _ in own:
            table = next((types[node] for node in neighbours.row(place).tolist()[-1:] if node in types), "")
            arrivals = [
                each for step in steps.row(place).tolist() for each in vocabulary.by_step.get(step ^ 1, ())
            ]
            has_no_attribute = table in vocabulary.tables and not labels.catalog.tables[table].names
            for field in (
                (*arrivals, *[vocabulary.tables[table]] * has_no_attribute)
                if table in vocabulary.tables
                else ()
            ):
                meant[field].append(Constant(ids[place], "entity"))
            place += 1
        for field, values in meant.items():
            yield Mention(field, mask, mask, 1.0 if how == "same" else 0.8, [f"value:{how}"], tuple(values))


def _parts_of_values(
    question: Question, vocabulary: Vocabulary, labels: Labels, named: int
) -> Iterator[Mention]:
    """Quotations, names and spelt-out letters, wherever a text holds them."""
    info, wanted = labels.info, dict(_unknown_texts(question, named))
    first, end = info.value_starts[info.kind_starts[Kind.VALUE : Kind.VALUE + 2]].tolist()
    if not wanted or end - first > _MOST_SCANNED:
        return
    replies = labels.reader.ask_all([ScanTexts(first, end, text, False) for text in wanted.values()])
    for (mask, text), (nodes,) in zip(wanted.items(), replies, strict=True):
        before = question.texts[max(0, (mask & -mask).bit_length() - 6) : (mask & -mask).bit_length() - 1]
        tests = [cues.PARTS_OF_TEXTS[word] for word in before if word in cues.PARTS_OF_TEXTS]
        test = max(tests, key=lambda each: each != "contains", default="contains")
        for label, count in zip(*np.unique(info.labels_of(nodes), return_counts=True), strict=True):
            for field in vocabulary.by_label.get(label, ()):
                if field.type == "text" or tests:
                    features = ["value:part", f"value:parts {min(3, count)}", f"value:said {bool(tests)}"]
                    yield Mention(field, mask, mask, 0.6, features, (Constant(text),), test)


def _unknown_texts(question: Question, named: int) -> Iterator[tuple[int, str]]:
    words, is_asked = question.words, not cues.PARTS_OF_TEXTS.keys().isdisjoint(question.texts)
    for first, last, text in question.quotations:
        if is_asked or span(first, last) & ~named:
            yield span(first, last), text.strip("%.,?") or text
        named |= span(first, last)
    start = None
    for place, word in enumerate(words):
        before = question.texts[max(0, place - 2) : place]
        follows_a_cue = word.text not in cues.PARTS_OF_TEXTS and any(
            each in cues.PARTS_OF_TEXTS for each in before
        )
        is_spelt = before[-1:] in (["letter"], ["word"], ["substring"]) and word.text not in cues.PUNCTUATION
        is_plain = (
            word.text in cues.FUNCTION_WORDS or word.text in cues.CUES or singular(word.text) in cues.FILLERS
        )
        is_unknown = not named >> place & 1 and not is_plain and len(word.text) > 2 and word.text[0].isalpha()
        if is_spelt or is_unknown or (follows_a_cue and word.is_capital):
            yield 1 << place, question.spelling(place, place) if word.is_capital else singular(word.text)
        start = (place if start is None else start) if word.is_capital else None
        if start is not None and start < place and span(start, place) & ~named:
            yield span(start, place), question.spelling(start, place)

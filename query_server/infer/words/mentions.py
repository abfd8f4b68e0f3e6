"""The words of a question that name a field or a value."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import int32s
from gqbe_common.probes.adjacency import Neighbourhood
from gqbe_common.probes.values import NODE_BITS, FindTexts, ScanTexts
from gqbe_common.text.folding import fold
from gqbe_common.values import text_code
from query_server.algebra.nodes import Constant
from query_server.execute.labels import Labels
from query_server.infer.words.vocabulary import Field, Spelling, Vocabulary
from query_server.language import cues
from query_server.language.english import singular
from query_server.language.question import Question, span
from query_server.language.thesaurus import stem_of, thesaurus
from query_server.resolve.matching import candidates_among, search_names

_QUALITIES = {
    "same": 1.0,
    "joined": 0.95,
    "initials": 0.8,
    "short": 0.75,
    "synonym": 0.7,
    "kin": 0.65,
    "misspelt": 0.7,
    "hint": 0.55,
}
_LEAST_SCORE, _BEHIND_THE_BEST = 0.24, 0.5
_MOST_OF_A_WORD = 14
_LONGEST_VALUE = 12
_MOST_SCANNED = 2_000_000
_MOST_NAMESAKES = 20
_BETWEEN = frozenset(
    ("of", "the", "'s", "in", "a", "for", "each", "all", "their", "to", "by", "is", "was", "are")
)
_LISTING = frozenset(("and", ",", "or"))
_PUNCTUATION = frozenset(",.?;:()")


@dataclass(eq=False, slots=True)
class Mention:
    field: Field
    mask: int
    core: int
    """The words that are its own. "Names and prices of products" shares "products" between two mentions."""
    score: float
    """From 0 to 1: how much of the field's name it gives, and how nearly."""
    features: list[str]
    values: tuple[Constant, ...] = ()
    test: str = "="
    """How a cell has the values."""

    @property
    def first(self) -> int:
        return (self.core & -self.core).bit_length() - 1

    @property
    def last(self) -> int:
        return self.core.bit_length() - 1


Hit = tuple[int, int, str]
"""The mask of a word or of a few, the position of the first, and how it is like a word of the schema."""


def field_mentions(question: Question, vocabulary: Vocabulary) -> list[Mention]:
    hits: dict[Spelling, dict[int, list[Hit]]] = defaultdict(lambda: defaultdict(list))
    for stem, hit in _hits(question, vocabulary):
        for spelling, place in vocabulary.by_stem.get(stem, ()):
            hits[spelling][place].append(hit)
    best: dict[tuple[Field, int], Mention] = {}
    for spelling, own in hits.items():
        heaviest = max(spelling.weights)
        for place, anchors in own.items():
            for anchor in anchors if spelling.weights[place] >= heaviest / 2 else ():
                if question[anchor[1]] not in cues.FUNCTION_WORDS or anchor[2] == "hint":
                    found = _mention(question, spelling, own, place, anchor)
                    known = best.get((found.field, found.core))
                    if found.score >= _LEAST_SCORE and (not known or known.score < found.score):
                        best[found.field, found.core] = found
    return _likeliest(list(best.values()))


def _hits(question: Question, vocabulary: Vocabulary) -> Iterator[tuple[str, Hit]]:
    known, words, stems = thesaurus(), question.words, vocabulary.by_stem
    for place, word in enumerate(words):
        text, mask = word.text, 1 << place
        likes = dict.fromkeys(known.hints.get(word.stem, ()), "hint")
        if text not in cues.FUNCTION_WORDS and text not in _PUNCTUATION:
            likes |= dict.fromkeys(known.synonyms.get(word.stem, ()), "synonym")
            likes |= dict(_alike(text, word.stem, vocabulary))
            likes |= dict.fromkeys(
                map(stem_of, known.abbreviations.get(text, ()) if text != "no" else ()), "same"
            )
            likes |= dict.fromkeys(map(stem_of, vocabulary.words(question.spelling(place, place))), "joined")
            if (joined := stem_of(text + question[place + 1])) in stems and question[place + 1]:
                yield joined, (3 << place, place, "joined")
            initials = "".join([question[place + later][:1] for later in range(3)])
            if initials in stems and len(initials) == 3 and question[place + 2] not in cues.FUNCTION_WORDS:
                yield initials, (7 << place, place, "initials")
        likes[word.stem] = "same"
        for stem, how in likes.items():
            if stem in stems:
                yield stem, (mask, place, how)


def _alike(text: str, stem: str, vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    """The schema's words that are short for a word, of its family, or a slip of the keys away."""
    for word, other in vocabulary.by_letter.get(text[0], {}).items() if len(text) > 3 else ():
        if len(word) > 2 and text.startswith(word):
            yield other, "short"
        elif len(stem) > 3 and (word.startswith(stem) or (len(other) > 4 and word[:5] == text[:5])):
            yield other, "kin"
        elif 2 < len(word) < min(5, len(text) - 1) and word[-1] not in "aeiou":
            letters = iter(text)
            if all(letter in letters for letter in word) and not set(word[1:]) & set("aeiou"):
                yield other, "short"
        elif len(word) > 4 and abs(len(word) - len(text)) < 2 and _is_a_slip(singular(text), singular(word)):
            yield other, "misspelt"


def _is_a_slip(one: str, other: str) -> bool:
    from rapidfuzz.distance import OSA  # A command pays for each import.

    return OSA.distance(one, other, score_cutoff=1) <= 1


def _mention(
    question: Question, spelling: Spelling, hits: dict[int, list[Hit]], place: int, anchor: Hit
) -> Mention:
    """The anchor, with the nearest hit of each of the spelling's other words."""
    weights, texts = spelling.weights, question.texts
    mask = core = anchor[0]
    low = high = anchor[1]
    got, hows, missing = weights[place] * _QUALITIES[anchor[2]], {anchor[2]}, []
    for other in sorted(range(len(weights)), key=lambda each: abs(each - place))[1:]:
        best: tuple[float, Hit, bool] | None = None
        for hit in hits.get(other, ()):
            between = texts[high + 1 : hit[1]] if hit[1] > high else texts[hit[1] + 1 : low]
            # In "first and last name", the last word serves twice.
            is_listed = hit[1] > high and other > place and 1 < len(between) < 6 and between[0] in _LISTING
            is_near = len(between) < 4 and _BETWEEN.issuperset(between)
            if not hit[0] & mask and (is_near or is_listed):
                worth = _QUALITIES[hit[2]] * (1 - 0.03 * len(between))
                best = (worth, hit, is_near) if not best or best[0] < worth else best
        if best:
            worth, (own, at, how), is_near = best
            got, mask = got + weights[other] * worth, mask | own
            if is_near:
                low, high = min(low, at), max(high, at)
            if is_near and weights[other] > 0.2:
                core |= own
                hows.add(how)
        elif weights[other] > 0.2:
            missing.append("last" if other == len(weights) - 1 else "other")
    score = got / sum(weights) * (0.9 if spelling.is_alias else 1)
    features = [f"like:{how}" for how in sorted(hows)] + [f"missing:{each}" for each in missing or ["none"]]
    features += [
        f"score:{int(score * 7)}",
        f"length:{min(3, core.bit_count())} {mask != core}",
        f"alias:{spelling.is_alias}",
    ]
    return Mention(spelling.field, mask, core, score, features)


def _likeliest(mentions: list[Mention]) -> list[Mention]:
    """Each learns how it compares with the others of its words. Those far behind are dropped."""
    kept: list[Mention] = []
    mentions.sort(key=lambda each: -each.score - 0.01 * each.mask.bit_count())
    tables = {each.field.table for each in mentions if each.field.kind == "table" and each.score > 0.6}
    for mention in mentions:
        rivals = [each for each in kept if each.core & mention.core]
        is_near = mention.field.table in tables or mention.field.kind == "table"
        behind = rivals[0].score - mention.score if rivals else 0
        if (is_near or (behind <= _BEHIND_THE_BEST and len(rivals) < _MOST_OF_A_WORD)) and not any(
            each.field is mention.field and each.mask | mention.mask == each.mask for each in rivals
        ):
            mention.features.append(f"behind:{int(behind * 8 + 0.8)}")
            kept.append(mention)
    return kept


def value_mentions(question: Question, vocabulary: Vocabulary, labels: Labels, named: int) -> list[Mention]:
    """`named` are the words that name fields well. They are not looked for inside texts."""
    phrases = dict(_phrases(question))
    found = [*_whole_values(phrases, vocabulary, labels), *_entities(phrases, vocabulary, labels)]
    for mention in found:
        named |= mention.mask
    return [*found, *_parts_of_values(question, vocabulary, labels, named)]


def _phrases(question: Question) -> Iterator[tuple[tuple[int, str], str]]:
    """The runs of words that may be a value, each with a folded spelling and how that came about."""
    words, spellings = question.words, thesaurus().spellings
    for first, word in enumerate(words):
        is_plain = word.text in cues.FUNCTION_WORDS and not word.is_capital
        for last in range(first, min(len(words), first + (_LONGEST_VALUE if word.is_capital else 4))):
            end = words[last]
            if (
                word.text in _PUNCTUATION
                or end.text in ("?", ";")
                or (is_plain and word.text not in ("the", "a"))
            ):
                break
            if (end.text in cues.FUNCTION_WORDS and not end.is_capital) or end.text in (",", "("):
                continue
            mask, text = span(first, last), fold(question.spelling(first, last))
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


def _entities(
    phrases: dict[tuple[int, str], str], vocabulary: Vocabulary, labels: Labels
) -> Iterator[Mention]:
    """In a graph, where a name need be no attribute: as an entity of its type, or at the end of a link."""
    info = labels.info
    if labels.catalog.origins.tables or not phrases:
        return
    search = search_names(info, [text for _, text in phrases])
    fits = [
        list(candidates_among(each))[:_MOST_NAMESAKES]
        for each in search.fits(labels.reader.ask(search.probe))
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
            for field in (*arrivals, *filter(None, [vocabulary.tables.get(table)])):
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
        is_spelt = before[-1:] in (["letter"], ["word"], ["substring"]) and word.text not in _PUNCTUATION
        is_plain = (
            word.text in cues.FUNCTION_WORDS or word.text in cues.CUES or singular(word.text) in cues.FILLERS
        )
        is_unknown = not named >> place & 1 and not is_plain and len(word.text) > 2 and word.text[0].isalpha()
        if is_spelt or is_unknown or (follows_a_cue and word.is_capital):
            yield 1 << place, question.spelling(place, place) if word.is_capital else singular(word.text)
        start = (place if start is None else start) if word.is_capital else None
        if start is not None and start < place and span(start, place) & ~named:
            yield span(start, place), question.spelling(start, place)

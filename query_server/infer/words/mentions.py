"""The words of a question that name a field."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from query_server.algebra.nodes import Constant
from query_server.infer.words.fields import Field
from query_server.infer.words.vocabulary import Spelling, Vocabulary
from query_server.language import cues
from query_server.language.english import singular
from query_server.language.question import Question
from query_server.language.thesaurus import stem_of, thesaurus

_QUALITIES = {
    "same": 1.0,
    "joined": 0.95,
    "initials": 0.8,
    "short": 0.75,
    "synonym": 0.7,
    "kin": 0.65,
    "misspelt": 0.7,
    "hint": 0.55,
    "opposite": 0.9,
}
_LEAST_SCORE, _BEHIND_THE_BEST = 0.24, 0.5
_MOST_OF_A_WORD = 14
_BETWEEN = frozenset(
    ("of", "the", "'s", "in", "a", "for", "each", "all", "their", "to", "by", "is", "was", "are")
)
_LISTING = frozenset(("and", ",", "or"))
_OPPOSING = re.compile("(?:in|un|non|dis)(.{4,})")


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
    def is_opposite(self) -> bool:
        """As "inactive" is of a column called "active"."""
        return "like:opposite" in self.features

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
        if text not in cues.FUNCTION_WORDS and text not in cues.PUNCTUATION:
            likes |= dict.fromkeys(known.synonyms.get(word.stem, ()), "synonym")
            likes |= dict(_alike(text, word.stem, vocabulary))
            if word.stem not in stems and (opposing := _OPPOSING.fullmatch(text)):
                likes[stem_of(opposing[1])] = "opposite"
            likes |= dict.fromkeys(
                map(stem_of, known.abbreviations.get(text, ()) if text != "no" else ()), "same"
            )
            likes |= dict.fromkeys(map(stem_of, vocabulary.words(question.spelling(place, place))), "joined")
            if (joined := stem_of(text + question[place + 1])) in stems and question[place + 1]:
                yield joined, (3 << place, place, "joined")
            initials = "".join([question[place + later][:1] for later in range(3)])
            if initials in stems and len(initials) == 3 and question[place + 2] not in cues.FUNCTION_WORDS:
                yield initials, (7 << place, place, "initials")
        yield from _endings(question, place, vocabulary) if word.stem not in stems else ()
        likes[word.stem] = "same"
        for stem, how in likes.items():
            if stem in stems:
                yield stem, (mask, place, how)


def _endings(question: Question, place: int, vocabulary: Vocabulary) -> Iterator[tuple[str, Hit]]:
    """The schema's words that run this one together with a short form of the last, as `mktsegment` does."""
    before, text = question[place - 1], singular(question[place])
    for word, stem in vocabulary.by_letter.get(before[:1], {}).items() if len(text) > 3 else ():
        if word.endswith(text) and word != text and _is_short_for(word.removesuffix(text), before):
            yield stem, (3 << place - 1, place - 1, "joined")


def _is_short_for(short: str, word: str) -> bool:
    letters = iter(word)
    return all(letter in letters for letter in short)


def _alike(text: str, stem: str, vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    """The schema's words that are short for a word, of its family, or a slip of the keys away."""
    for word, other in vocabulary.by_letter.get(text[0], {}).items() if len(text) > 3 else ():
        if len(word) > 2 and text.startswith(word):
            yield other, "short"
        elif len(stem) > 3 and (word.startswith(stem) or (len(other) > 4 and word[:5] == text[:5])):
            yield other, "kin"
        elif 2 < len(word) < min(5, len(text) - 1) and word[-1] not in "aeiou":
            if _is_short_for(word, text) and not set(word[1:]) & set("aeiou"):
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
        for hit in hits.get(other) or _initial(question, spelling.stems[other], anchor[1] + other - place):
            between = texts[high + 1 : hit[1]] if hit[1] > high else texts[hit[1] + 1 : low]
            # In "first and last name", the last word serves twice.
            is_listed = hit[1] > high and other > place and 1 < len(between) < 6 and between[0] in _LISTING
            is_near = len(between) < 4 and _BETWEEN.issuperset(between)
            # One word of the question may run several of the name's together.
            is_free = not hit[0] & mask or (hit == anchor and hit[2] == "joined")
            if is_free and (is_near or is_listed):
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


def _initial(question: Question, letters: str, place: int) -> list[Hit]:
    """A letter or two of a name may stand for the word at that place, as in `l_name`."""
    is_short = len(letters) < 3 and letters.isalpha() and letters != "id"
    return [(1 << place, place, "short")] if is_short and question[place].startswith(letters) else []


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

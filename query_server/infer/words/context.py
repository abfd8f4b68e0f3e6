"""What the model sees around a mention: the words beside it, and the tables that the question is about.

A feature is a text. The model knows only those that questions on several databases had, so a word that is
particular to one schema counts by its tag alone.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from query_server.infer.words.mentions import Mention
from query_server.infer.words.vocabulary import Vocabulary
from query_server.language import cues
from query_server.language.english import singular
from query_server.language.question import Question, positions
from query_server.language.thesaurus import stem_of
from query_server.schema.catalog import Catalog
from query_server.schema.joining import routes_from

WELL_NAMED, FAINTLY_NAMED = 0.62, 0.4
_IN_A_LIST = cues.ARTICLES | cues.DISTINCT | {",", "and", "also", "as", "well"}
_NOUNS = frozenset(("word", "table", "column", "link"))
_IN_A_UNION = frozenset(("all", "the", "of", "for", "column", "name"))
_CLASSES = {
    "count": frozenset(("many", "number", "count")),
    "total": frozenset(("total", "sum", "average", "mean")),
    "superlative": cues.SUPERLATIVES,
    "comparative": cues.COMPARATIVES,
    "negation": cues.NEGATIONS,
    "each": frozenset(("each", "per")),
    "sorting": cues.SORTING,
    "frequent": cues.FREQUENT,
    "distinct": cues.DISTINCT,
    "relating": frozenset(cues.RELATING),
}
_WEAK_FIGURES = ("one", "single", "1", "once", "multiple", "several")
_FILLER_STEMS = frozenset(map(stem_of, cues.FILLERS))
_CLASS_OF = {word: name for name, words in reversed(_CLASSES.items()) for word in words}


class Context:
    def __init__(
        self,
        catalog: Catalog,
        vocabulary: Vocabulary,
        question: Question,
        fields: list[Mention],
        values: list[Mention],
    ) -> None:
        self.catalog, self.vocabulary, self.question = catalog, vocabulary, question
        self.fields, self.values = fields, values
        self.tables = sorted(
            (each for each in fields if each.field.kind == "table"), key=lambda each: each.first
        )
        self.named = [
            each for each in self.tables if each.score >= WELL_NAMED and not self._is_within(each, fields)
        ]
        """The tables that are named well, and not just as a part of some longer name."""
        self.support: dict[str, int] = defaultdict(int)
        """For each table, the words that are well explained by it or its fields."""
        self.tags = [
            _CLASS_OF.get(text) or ("word" if _says_something(text) else text) for text in question.texts
        ]
        for mention in sorted((*fields, *values), key=lambda each: (each.score, each.field.kind == "table")):
            if mention.score >= WELL_NAMED:
                self.support[mention.field.table] |= mention.core
                for place in positions(mention.core):
                    if self.tags[place] not in _CLASSES or mention.core.bit_count() > 1:
                        self.tags[place] = "value" if mention.values else mention.field.kind
        for figure in [each for each in question.figures if not each.is_ordinal]:
            self.tags[figure.first : figure.last + 1] = ["figure"] * figure.mask.bit_count()
        self._around: dict[tuple[str, int, int], list[str]] = {}
        self._of_mention: dict[Mention, list[str]] = {}

    @property
    def is_fragment(self) -> bool:
        return self.question[0] not in cues.FUNCTION_WORDS and self.question[0] not in cues.FILLERS

    @cached_property
    def of_question(self) -> list[str]:
        question = self.question
        features = [f"has:{name}" for name in _CLASSES if name in self.tags]
        features += [
            f"opens:{question[0]}",
            f"opens:{self.tag(0)} {self.tag(1)}",
            f"fragment:{self.is_fragment}",
        ]
        return [
            *features,
            f"typed:{'' not in self.vocabulary.tables}",
            f"tables:{min(3, len({each.field.table for each in self.named}))}",
            f"words:{min(6, len(self.tags) // 4)}",
        ]

    @cached_property
    def telling_words(self) -> int:
        """Those that a reading should explain."""
        pairs = enumerate(zip(self.question.texts, self.tags, strict=True))
        return sum(
            1 << place
            for place, (text, tag) in pairs
            if tag not in ("each", "distinct") and (tag != text or text in _CLASSES)
        )

    @cached_property
    def vital_words(self) -> int:
        """A reading that ignored a negation, a comparison or a number would answer another question."""
        question = self.question
        figures = [
            each.mask
            for each in question.figures
            if question[each.first] not in _WEAK_FIGURES and not each.is_ordinal
        ]
        quoted = [1 << first for first, _, _ in question.quotations]
        cued = [
            1 << place
            for place, tag in enumerate(self.tags)
            if tag == "negation" or (tag == "comparative" and self._compares(place))
        ]
        return sum(
            1 << place
            for place in {place for mask in (*figures, *quoted, *cued) for place in positions(mask)}
        )

    @cached_property
    def grouping_words(self) -> int:
        """The nouns in "by region" and "per month". A total without them would answer another question."""
        question, found = self.question, 0
        for place, text in enumerate(question.texts):
            if text in ("by", "per", "each") and self.tag(place - 1) != "sorting":
                noun = place + 1
                while self.tag(noun + 1) in _NOUNS:
                    noun += 1
                if {self.tag(place + 1), self.tag(noun)} <= _NOUNS:
                    found |= 1 << noun
        return found & self.telling_words

    @cached_property
    def proper_names(self) -> int:
        """The words with a capital that spell a value exactly."""
        places = {place for each in self.values if each.score == 1 for place in positions(each.mask)}
        return sum(1 << place for place in places if self.question.words[place].is_capital)

    @cached_property
    def near_tables(self) -> list[str]:
        """Those that are named or have a value that is, or else the best supported."""
        tables = [each.field.table for each in (*self.named, *self.values) if each.score >= WELL_NAMED]
        supported = sorted(self.support, key=lambda table: -self.support[table].bit_count())
        every = list(self.vocabulary.tables)
        return list(dict.fromkeys([*tables, *supported[:2], *every * (len(every) < 3)]))[:8]

    @cached_property
    def side_by_side(self) -> dict[str, list[str]]:
        """For each table, those that "and" or "or" lists with it."""
        found: dict[str, list[str]] = defaultdict(list)
        for one, other in pairwise(self.named):
            between = set(self.tags[one.last + 1 : other.first]) - _IN_A_UNION
            if between in ({"and"}, {"or"}) and one.field is not other.field:
                found[one.field.table].append(other.field.table)
                found[other.field.table].append(one.field.table)
        return found

    def tag(self, place: int) -> str:
        return self.tags[place] if 0 <= place < len(self.tags) else "edge"

    def around(self, name: str, first: int, last: int) -> list[str]:
        if (name, first, last) not in self._around:
            self._around[name, first, last] = [f"{name}{each}" for each in self._words_around(first, last)]
        return self._around[name, first, last]

    def of_mention(self, mention: Mention) -> list[str]:
        """Without the words around it."""
        if mention not in self._of_mention:
            others = [
                each
                for each in (*self.fields, *self.values)
                if each.core & mention.core and each is not mention
            ]
            features = [
                *mention.features,
                *mention.field.traits,
                *self.of_table(mention.field.table, mention.core),
            ]
            features += sorted({self._rivalry(mention, other) for other in others})
            features.append(f"rivals:{min(3, len(others))}")
            features += sorted(
                {
                    f"beside:{bool(mention.values)} {bool(each.values)}"
                    f" {each.field.table == mention.field.table} {each.field.is_name} {mention.field.is_name}"
                    for each in (*self.fields, *self.values)
                    if each.score >= WELL_NAMED and mention.core & (1 << each.first >> 1 | 2 << each.last)
                }
            )
            self._of_mention[mention] = features
        return self._of_mention[mention]

    def of_table(self, table: str, mask: int) -> list[str]:
        """How the rest of the question bears out that some words are about a table."""
        first, last, texts = (mask & -mask).bit_length() - 1, mask.bit_length() - 1, self.question.texts
        features = [f"support:{min(3, (self.support[table] & ~mask).bit_count())}"]
        others = [each for each in self.named if not each.core & mask]
        before = [each for each in others if each.last < first][-1:]
        after = [each for each in others if each.first > last][:1]
        for side, found in (("before", before), ("after", after), ("first", others[:1])):
            if found:
                between = texts[found[0].last + 1 : first] or texts[last + 1 : found[0].first]
                link = (
                    " ".join([word for word in between if word not in cues.ARTICLES][-2:])
                    if len(between) < 4
                    else "far"
                )
                kin = self.kinship(found[0].field.table, table)
                features += (f"{side}:{kin}", f"{side}:{kin == 'same'} {link}")
        own = max(
            (each.score for each in self.tables if each.field.table == table and not each.core & mask),
            default=0,
        )
        return [*features, f"named:{int(own * 3)}"]

    def kinship(self, start: str, end: str) -> str:
        if not (routes := routes_from(self.catalog, start).get(end)):
            return "apart"
        route = routes[0][1]
        return (
            "far"
            if len(route) > 3
            else "".join(["1" if way.to_one and not way.backwards else "n" for way in route]) or "same"
        )

    def between(self, name: str, one: int, other: int) -> list[str]:
        """How the words of one mask stand to those of another."""
        if one & other:
            return [f"{name}:same"]
        is_before = one < other
        low, high = (one, other) if is_before else (other, one)
        start, end = low.bit_length(), (high & -high).bit_length() - 1
        tags = [tag for tag in self.tags[start:end] if tag not in cues.ARTICLES]
        features = [
            f"{name}:{is_before} {min(len(tags), 4 + len(tags) // 6)}",
            *[f"{name}:over {tag}" for tag in dict.fromkeys(tags)],
        ]
        return [*features, f"{name}:{is_before} {' '.join(tags)}"] if len(tags) < 4 else features

    def _compares(self, place: int) -> bool:
        """It does not in "under the heading" or "sold before?"."""
        if self.question[place] in ("under", "over"):
            return not {"figure", "total"}.isdisjoint(self.tags[place : place + 4])
        return self.tag(place + 1) not in ("edge", "?", ".")

    def _rivalry(self, mention: Mention, other: Mention) -> str:
        kind = "value" if other.values else other.field.kind
        if other.core != mention.core:
            length = "longer" if other.core | mention.core == other.core else "shorter"
            return f"rival:{length} {kind} {other.score > 0.8}"
        ours, theirs = (
            (self.support[each.field.table] & ~mention.core).bit_count() for each in (mention, other)
        )
        lead = (other.score > mention.score + 0.05) - (other.score < mention.score - 0.05)
        return f"rival:{kind} {lead} {(theirs > ours) - (theirs < ours)}"

    def _words_around(self, first: int, last: int) -> list[str]:
        question, tag = self.question, self.tag
        left = _skip(question.texts, first - 1, -1, cues.ARTICLES)
        right = _skip(question.texts, last + 1, 1, cues.ARTICLES)
        head, tail = self._past_the_list(first - 1, -1), self._past_the_list(last + 1, 1)
        start = next(
            (place + 1 for place in range(first - 1, -1, -1) if question[place] in (".", "?", ";")), 0
        )
        clauses = [word for word in question.texts[start:first] if word in cues.CLAUSES]
        earlier, word = self.tags[start:first], question.words[last]
        is_participle = word.text.endswith(("ed", "ing"))
        return [
            f"-1:{question[first - 1]}",
            f"-2:{question[first - 2]}",
            f"+1:{question[last + 1]}",
            f"+2:{question[last + 2]}",
            f"<:{tag(left)}",
            f"<<:{tag(left - 1)} {tag(left)}",
            f"<<<:{tag(left - 2)} {tag(left - 1)} {tag(left)}",
            f"<w:{question[left - 1]} {question[left]}",
            f">:{tag(right)}",
            f">>:{tag(right)} {tag(right + 1)}",
            f"<>:{tag(left)} {tag(right)}",
            f"head:{question[head]}",
            f"head:{tag(head - 1)} {tag(head)}",
            f"tail:{tag(tail)}",
            f"clause:{' '.join(clauses[-1:])}",
            f"clauses:{' '.join(clauses[-2:])}",
            f"sentence:{start > 0} {question[start]}",
            f"earlier:{min(2, earlier.count('table'))} {min(2, earlier.count('column'))}",
            f"word:{word.text}",
            f"tag:{tag(first)} {tag(last)}",
            f"shape:{word.is_capital} {singular(word.text) != word.text} {is_participle} {word.column >= 0}",
            *sorted({f"earlier:{each}" for each in earlier if each in _CLASSES}),
            *sorted({f"later:{each}" for each in self.tags[last + 1 :] if each in _CLASSES}),
        ]

    def _past_the_list(self, place: int, step: int) -> int:
        """The first word in a direction that is not one more entry of a list of columns."""
        while self.question[place] in _IN_A_LIST or self.tag(place) in ("column", "name", "word"):
            place += step
        return place

    @staticmethod
    def _is_within(mention: Mention, others: Sequence[Mention]) -> bool:
        return any(
            other.field.kind == "table"
            and other.score > 0.8
            and other.core != mention.core == other.core & mention.core
            for other in others
        )


def _says_something(text: str) -> bool:
    return text[0].isalnum() and text not in cues.FUNCTION_WORDS and stem_of(text) not in _FILLER_STEMS


def _skip(texts: list[str], place: int, step: int, skipped: frozenset[str]) -> int:
    while 0 <= place < len(texts) and texts[place] in skipped:
        place += step
    return place

"""A graph's language, and the words of its labels and attributes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.probes.postings import DescribeText
from gqbe_common.probes.protocol import Probe
from gqbe_common.text.folding import name_from_id
from gqbe_common.text.languages import ENGLISH, stem_words, stop_words
from gqbe_common.text.tokens import split_identifier
from query_server.cluster.reader import GraphReader
from query_server.language.english import singular
from query_server.language.word_classes import PREPOSITIONS, looks_inflected, root_of, synonyms_of

_REMEMBERED_SNAPSHOTS = 16
_SHORTEST_PART = 4

# How near a typed word is to one of the schema.
SAME_STEM, SAME_ROOT, SYNONYMOUS = range(3)


class LabelPart(NamedTuple):
    """A label's name, or one part of a path such as /film/director/film."""

    label: int
    stems: dict[str, str]
    """Its words by their roots, without stop words."""
    is_last: bool
    """The last part describes the label's object, and an earlier one mostly its subject."""
    is_verb: bool
    preposition: str
    """The one in which the label ends, as in "written by" and "reports to"."""


class Lexicon:
    def __init__(self, info: GraphInfo, language: str = ENGLISH, attributes: Sequence[str] = ()) -> None:
        self._info = info
        self.language = language
        self.stop_words = stop_words(language)
        self.declares_types = bool(info.kind_starts[Kind.TYPE] < info.kind_starts[Kind.TYPE + 1])
        self.attributes = {name: tuple(split_identifier(name)) for name in attributes}
        self._whole_attributes = {words[0] for words in self.attributes.values() if len(words) == 1}
        self._attribute_words: dict[str, set[str]] = defaultdict(set)
        for words in self.attributes.values():
            for word in set(words) - self.stop_words:
                self._attribute_words[self.root(word)].add(word)

    @cached_property
    def _label_parts(self) -> dict[str, list[LabelPart]]:
        by_root = defaultdict(list)
        for label in range(self._info.steps_through(Kind.EDGE) // 2):
            for part in self._parts_of(label, self._info.label_ids[label], self._info.label_names[label]):
                for root in part.stems:
                    by_root[root].append(part)
        return dict(by_root)

    @cached_property
    def _types_by_ending(self) -> dict[str, list[str]]:
        by_ending = defaultdict(list)
        for words in map(split_identifier, sorted(set(self._info.step_types))):
            noun = singular(words[0]) if len(words) == 1 else ""
            for start in range(_SHORTEST_PART, len(noun) - _SHORTEST_PART + 1):
                by_ending[noun[start:]].append(words[0])
        return dict(by_ending)

    def types_ending_in(self, word: str) -> list[str]:
        """Those whose names are compounds of a word, as `superhero` is of "heroes"."""
        return self._types_by_ending.get(singular(word), [])

    def stem(self, word: str) -> str:
        return stem_words([word], self.language)[0]

    def root(self, word: str) -> str:
        """The form in which the words of a schema are compared."""
        return root_of(word if self.language == ENGLISH else self.stem(word))

    def related_roots(self, word: str) -> list[str]:
        """A word's root, and then those of its synonyms."""
        return [self.root(word), *map(self.root, synonyms_of(word))]

    def attribute_words(self, word: str) -> set[str]:
        """The words of attributes' names that a word may stand for."""
        return {each for root in self.related_roots(word) for each in self._attribute_words.get(root, ())}

    def is_attribute(self, word: str) -> bool:
        """Whether a word may stand for the whole name of an attribute."""
        return not self._whole_attributes.isdisjoint(self.attribute_words(word))

    def label_parts(self, word: str) -> list[tuple[LabelPart, int]]:
        """The parts of labels that a word may stand for, each with how near it is."""
        own, *others = self.related_roots(word)
        found = [(part, SYNONYMOUS) for root in others for part in self._label_parts.get(root, ())]
        if own in self._label_parts:
            stem = self.stem(word)
            found += [
                (part, SAME_ROOT if part.stems[own] != stem else SAME_STEM) for part in self._label_parts[own]
            ]
        return found

    def names_schema(self, word: str) -> bool:
        """Whether a word may stand for a label or an attribute."""
        return any(
            root in self._label_parts or root in self._attribute_words for root in self.related_roots(word)
        )

    def is_one_label(self, words: list[str]) -> bool:
        """Whether some label has all of these words."""
        labels = [{part.label for part in self._label_parts.get(self.root(word), ())} for word in words]
        return bool(labels and set.intersection(*labels))

    def _parts_of(self, label: int, identifier: str, name: str) -> Iterator[LabelPart]:
        if identifier.startswith("/") and "/" in identifier[1:]:
            names = dict.fromkeys(identifier.split("/"), False) | {identifier.rpartition("/")[2]: True}
            names |= {} if ": " in name else {name: True}
        else:
            names = dict.fromkeys([name_from_id(identifier) if "://" in identifier else name, name], True)
        *_, last_word = "", *split_identifier(next(each for each, is_last in names.items() if is_last))
        for each, is_last in names.items():
            words = [word for word in split_identifier(each) if word not in self.stop_words and len(word) > 1]
            stems = {self.root(word): self.stem(word) for word in words}
            yield LabelPart(
                label,
                stems,
                is_last,
                any(map(looks_inflected, words)),
                last_word if last_word in PREPOSITIONS else "",
            )


_lexicons: dict[str, Lexicon] = {}


def ask_with_lexicon(reader: GraphReader, probes: Sequence[Probe[Any]]) -> tuple[Lexicon, list[Any]]:
    """The graph's lexicon, which is kept for later requests, and the replies to probes in the same round."""
    if lexicon := _lexicons.get(reader.info.snapshot_id):
        return lexicon, reader.ask_all(probes)
    *replies, described = reader.ask_all([*probes, DescribeText()])
    if len(_lexicons) >= _REMEMBERED_SNAPSHOTS:
        _lexicons.clear()
    lexicon = _lexicons[reader.info.snapshot_id] = Lexicon(reader.info, *described)
    return lexicon, replies

"""Draws questions in words from a graph's types, attributes and relations."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.values import ValueType
from query_server.language.english import plural, singular, words

_MOST_CATEGORIES = 30
_LEAST_PER_CATEGORY = 3
_NO_MEASURE = re.compile(r"(?i)(id|key|code|no|num|number|year|month|day|zip|phone|ref|lat|lng|lon|itude)$")
_ADDS_UP = re.compile(r"(?i)\b(sales|amount|revenue|profit|quantity|cost|freight)\b")
_PLAIN_NAME = re.compile(r"[^\W\d_]{3,}( [^\W\d_]+){0,2}")


class _Attribute(NamedTuple):
    things: str
    """What has it, in the plural."""
    name: str
    type: int
    holders: int
    values: int
    """How many different ones."""

    @property
    def total(self) -> str:
        return "total" if _ADDS_UP.search(self.name) else "average"

    @property
    def is_category(self) -> bool:
        most = min(_MOST_CATEGORIES, self.holders / _LEAST_PER_CATEGORY)
        return self.type == ValueType.TEXT and 1 < self.values <= most


def suggest_questions(info: GraphInfo) -> list[str]:
    """One of each kind that the data allows, about its largest types."""
    attributes = sorted(_attributes(info), key=lambda each: (-each.holders, -each.values))
    measures = [each for each in attributes if each.type == ValueType.NUMBER and each.values > 2]
    measures = [each for each in measures if not _NO_MEASURE.search(each.name)]
    categories = [each for each in attributes if each.is_category]
    named = {
        _things(info.step_types[step])
        for step in info.steps_of(Kind.VALUE)[::2]
        if info.names_entities[step >> 1]
    }
    references = sorted(_references(info), key=lambda ends: ends[1] not in named)
    kinds = (
        (
            f"{each.total} {each.name} of {each.things} by {by.name}"
            for each in measures
            for by in categories
            if by.things == each.things
        ),
        (f"top 5 {each.things} by {each.name}" for each in measures if each.things in named or not named),
        (f"number of {each.things} by {each.name}" for each in categories),
        (f"number of {each.things} per year" for each in attributes if each.type == ValueType.DATE),
        (f"which {singular(owners)} has the most {things}" for things, owners in references),
        (f"how many {each.things} are there" for each in attributes),
    )
    return [question for kind in kinds if (question := next(kind, ""))]


def _attributes(info: GraphInfo) -> Iterator[_Attribute]:
    for step in info.steps_of(Kind.VALUE)[::2]:
        things, name = _things(info.step_types[step]), words(info.label_names[step >> 1])
        if things and _PLAIN_NAME.fullmatch(name) and not info.names_entities[step >> 1]:
            yield _Attribute(
                things, name, info.value_types[step >> 1], *info.step_keys[step : step + 2].tolist()
            )


def _references(info: GraphInfo) -> list[tuple[str, str]]:
    """Many things to one owner, by the only relation between their types. Those of most owners first."""
    steps = range(0, info.steps_through(Kind.EDGE), 2)
    ends = [(_things(info.step_types[step]), _things(info.step_types[step + 1])) for step in steps]
    pairs = Counter(map(frozenset, ends))
    found = [
        (info.step_keys[step + 1], pair)
        for step, pair in zip(steps, ends, strict=True)
        if all(pair)
        and len(set(pair)) == 2
        and pairs[frozenset(pair)] == 1
        and info.step_keys[step] >= _LEAST_PER_CATEGORY * info.step_keys[step + 1] > _LEAST_PER_CATEGORY
    ]
    return [pair for _, pair in sorted(found, reverse=True)]


def _things(type: str) -> str:
    name = words(type).lower()
    return plural(singular(name)) if _PLAIN_NAME.fullmatch(name) else ""

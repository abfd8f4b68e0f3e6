"""Ranked answers in protobuf's JSON mapping, written as text. An entity is written once, then copied."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from gqbe.results import Answer, Binding, Entity, Label, QueryResult

_ANSWERS_AT_ONCE = 256
_encode = json.JSONEncoder(ensure_ascii=False).encode


def with_answers(result: QueryResult, other_fields: str, *, explained: bool = False) -> Iterator[str]:
    """The parts of a JSON object that has "answers", and then the fields of the object `other_fields`.

    An `explained` answer also has "matched_edges" and "lacks".
    """
    entity, listed = cache(_entity), cache(json.dumps)
    explain = _explainer(result, entity)

    def written(answer: Answer) -> str:
        bindings = [f'{{"node": {node}, "entity": {entity(each)}}}' for node, each in answer.bindings]
        return (
            f'{{"entities": [{", ".join(map(entity, answer.entities))}], "score": {answer.score}, '
            f'"matched": {listed(answer.matched)}, "bindings": [{", ".join(bindings)}]'
            f"{explain(answer) if explained else ''}}}"
        )

    yield '{"answers": ['
    for start in range(0, len(result.answers), _ANSWERS_AT_ONCE):
        yield ", " * bool(start) + ", ".join(map(written, result.answers[start : start + _ANSWERS_AT_ONCE]))
    yield f"], {other_fields.removeprefix('{')}"


def _explainer(result: QueryResult, entity: Callable[[Entity], str]) -> Callable[[Answer], str]:
    @cache
    def outline(
        matched: tuple[int, ...], bound: tuple[int, ...]
    ) -> tuple[list[tuple[int, str, int]], list[str], str]:
        """The edges of all such answers, between places in their entities followed by some constants."""
        width = result.query.columns
        places = [Entity("", "", str(place)) for place in range(width + len(bound))]
        answer = Answer(tuple(places[:width]), 0.0, matched, tuple(map(Binding, bound, places[width:])))
        edges = result.matched_edges(answer)
        ends = list(dict.fromkeys([*places, *(end for edge in edges for end in edge[::2])]))
        return (
            [(ends.index(start), _label(label), ends.index(end)) for start, label, end in edges],
            list(map(entity, ends[len(places) :])),
            _texts(each.text for each in result.lacks(answer)),
        )

    def explain(answer: Answer) -> str:
        edges, constants, lacks = outline(answer.matched, tuple([node for node, _ in answer.bindings]))
        ends = [*map(entity, answer.entities), *[entity(each) for _, each in answer.bindings], *constants]
        distinct = dict.fromkeys([(ends[start], label, ends[end]) for start, label, end in edges])
        written = [
            f'{{"subject": {start}, "label": {label}, "object": {end}}}' for start, label, end in distinct
        ]
        return f', "matched_edges": [{", ".join(written)}], "lacks": [{lacks}]'

    return explain


def _entity(entity: Entity) -> str:
    attributes = [
        f'{{"name": {json_text(name)}, "value": {json_text(value)}}}' for name, value in entity.attributes
    ]
    return (
        f'{{"id": {json_text(entity.id)}, "name": {json_text(entity.name)}, '
        f'"description": {json_text(entity.description)}, '
        f'"attributes": [{", ".join(attributes)}], "types": [{_texts(entity.types)}]}}'
    )


def _label(label: Label) -> str:
    kind = f"LABEL_KIND_{label.kind.upper()}"
    return f'{{"id": {json_text(label.id)}, "name": {json_text(label.name)}, "kind": "{kind}"}}'


def _texts(texts: Iterable[str]) -> str:
    return ", ".join(map(json_text, texts))


def json_text(text: str) -> str:
    """No control character stays as it is, since a terminal might obey it."""
    return _encode(text) if text.isprintable() else json.dumps(text)

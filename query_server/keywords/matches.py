"""Says which of a node's texts holds a term."""

from collections.abc import Collection, Sequence

from gqbe.results import Entity
from gqbe_common.kernels.arrays import Int32s, int32s
from gqbe_common.keyword_weights import STRUCTURE, TITLE
from gqbe_common.probes.names import WHOLE_DESCRIPTION, ReadFacts
from query_server.cluster.rounds import Rounds, ask
from query_server.keywords.understanding.lexicon import Lexicon
from query_server.keywords.understanding.terms import Term
from query_server.keywords.understanding.texts import columns_of, excerpt, holds_term, named_by
from query_server.resolve.entities import Fact, read_facts

Holding = tuple[int, int, int]
"""The position of an entity, that of a term which it holds, and the field."""

_KINDS = ["alias", "value", "name", "description", WHOLE_DESCRIPTION]


def find_matched_texts(
    lexicon: Lexicon,
    nodes: Int32s,
    entities: Sequence[Entity],
    terms: Sequence[Term],
    holdings: Collection[Holding],
) -> Rounds[dict[Holding, tuple[str, str]]]:
    """The attribute and the value for each holding. It takes a round unless names and types hold them all."""
    names = [_SchemaNames(term) for term in terms]
    columns = [columns_of(lexicon, term) for term in terms]
    found: dict[Holding, tuple[str, str]] = {}
    for holding in holdings:
        entity, term, field = entities[holding[0]], terms[holding[1]], holding[2]
        if field == STRUCTURE:
            for name in entity.types:
                if names[holding[1]][name] == 2:
                    found[holding] = "", name
        elif (
            field == TITLE and not columns[holding[1]] and (not term.phrases or holds_term(entity.name, term))
        ):
            found[holding] = "", entity.name
    if others := [holding for holding in holdings if holding not in found]:
        reply = yield from ask(ReadFacts(nodes[int32s([entity for entity, _, _ in others])], _KINDS, []))
        for position, holding in enumerate(others):
            entity, term, facts = entities[holding[0]], terms[holding[1]], read_facts(reply, position)
            if holding[2] == STRUCTURE:
                found[holding] = _named(entity, term, facts, names[holding[1]])
            else:
                found[holding] = _holding(entity, term, facts, columns[holding[1]])
    return found


class _SchemaNames(dict[str, int]):
    """How well a term names each type and attribute that has been met."""

    def __init__(self, term: Term) -> None:
        self._phrases = [phrase for _, phrase in term.phrases]

    def __missing__(self, name: str) -> int:
        self[name] = named_by(name, self._phrases)
        return self[name]


def _named(entity: Entity, term: Term, facts: list[Fact], names: _SchemaNames) -> tuple[str, str]:
    """The attribute, with its values, or else the type that a term names."""
    types = [each for each in entity.types if names[each]]
    attribute = max((fact.attribute for fact in facts), key=names.__getitem__, default="")
    if names[attribute] > bool(types):
        return attribute, excerpt("; ".join(fact.text for fact in facts if fact.attribute == attribute), term)
    return "", types[0] if types else ""


def _holding(entity: Entity, term: Term, facts: list[Fact], columns: list[str]) -> tuple[str, str]:
    """The shortest text that holds a term, in a hinted column if there is one."""
    texts = [(name or ("alias" if kind == "alias" else "description"), text) for kind, name, text in facts]
    texts += ("", entity.name), ("description", entity.description)
    for name, text in sorted(texts, key=lambda each: (each[0] not in columns, len(each[1]))):
        if holds_term(text, term):
            return name, excerpt(text, term)
    return "", ""

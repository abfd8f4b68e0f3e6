"""What a draft could show or test next: its variables, their attributes and neighbours, and counts."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe.results import ValueType
from gqbe_common.graph import Kind
from gqbe_common.probes.adjacency import Neighbourhood
from query_server.algebra import nodes
from query_server.algebra.nodes import Match, Name, Step
from query_server.algebra.scopes import names_of
from query_server.algebra.types import columns_of
from query_server.editing.draft import Draft, Term, unused_name
from query_server.execute.evaluate import evaluate
from query_server.execute.vectors import Stored, Vector
from query_server.language.english import plural, words
from query_server.resolve.labels import describe_label
from query_server.schema.catalog import Catalog
from query_server.wording.vocabulary import Role, Vocabulary

_SAMPLED_ROWS = 200


class Subject(NamedTuple):
    """A term, with the steps that it needs and that the draft does not take."""

    term: Term
    via: Match | None = None


class Field(NamedTuple):
    key: str
    variable: str
    name: str
    type: ValueType
    subject: Subject
    multiplies: bool = False
    """A row may have several."""


def fields_of(catalog: Catalog, draft: Draft) -> list[Field]:
    vocabulary, fields = Vocabulary(catalog), []
    taken = draft.source.steps if isinstance(draft.source, Match) else ()
    known = {(each.source, each.label, each.backwards) for each in taken}
    known |= {(each.target, each.label, not each.backwards) for each in taken}
    sample = _sample(catalog, draft)
    for variable, (kind, origin) in columns_of(catalog, draft.source, {}).items():
        fields.append(Field(variable, variable, variable, kind or "text", Subject(Name(variable))))
        for step in _steps_from(catalog, origin, sample.get(variable)) if kind == "entity" else ():
            if (variable, catalog.info.label_ids[step >> 1], bool(step & 1)) not in known:
                fields += step_fields(vocabulary, draft, variable, step)
    return _told_apart(fields)


def find_field(catalog: Catalog, draft: Draft, key: str) -> Field:
    for each in fields_of(catalog, draft):
        if each.key == key:
            return each
    raise InvalidRequestError(f"This table has no field {key!r:.100}.")


def step_fields(vocabulary: Vocabulary, draft: Draft, variable: str, step: int) -> list[Field]:
    """What a step leads to and, if that may be several, their number."""
    catalog, role = vocabulary.catalog, vocabulary.role(step)
    label = describe_label(catalog.info, step >> 1)
    key = f"{variable} {'<' if role.is_backwards else '>'} {label.id}"
    kind = catalog.column(label.id).type if label.kind == "value" else "entity"
    if label.kind == "value" and role.is_single:
        return [Field(key, variable, words(label.name), kind, Subject(nodes.Attribute(label.id, variable)))]
    target = unused_name(role.noun or role.name, names_of(draft.source))
    steps = (Step(variable, label.id, target, role.is_backwards, kind=label.kind),)
    via = Match(variable, steps=steps, related=True)
    reached = Field(
        key, variable, _name(role, not role.is_single), kind, Subject(Name(target), via), not role.is_single
    )
    if role.is_single:
        return [reached]
    count = nodes.Scalar(nodes.Aggregate(via, (), (("count", nodes.Total("count")),)))
    return [reached, Field(f"# {key}", variable, f"number of {_name(role, True)}", "number", Subject(count))]


def _name(role: Role, is_plural: bool) -> str:
    """Such as "orders", "director", "films that it directed" or "people that directed it"."""
    inflected = plural if is_plural else str
    if role.is_possessive:
        return inflected(role.name)
    things = inflected(role.noun or "entity")
    if role.is_obvious:
        return things
    if role.is_noun:
        return f"{things} whose {role.name} it is"
    return f"{things} that {role.name} it" if role.is_backwards else f"{things} that it {role.name}"


def _sample(catalog: Catalog, draft: Draft) -> dict[str, Vector]:
    """In a graph a label may belong to no one type, so some of the entities are asked what they have."""
    if catalog.origins.tables:
        return {}
    rows = evaluate(catalog, draft.matches())
    return rows.take(np.arange(0, rows.size, 1 + rows.size // _SAMPLED_ROWS)).columns


def _steps_from(catalog: Catalog, type: str, sample: Vector | None) -> list[int]:
    """Attributes first."""
    info, seen = catalog.info, set[int]()
    if isinstance(sample, Stored) and len(entities := np.unique(sample.nodes[sample.nodes >= 0])):
        seen.update(
            catalog.reader.ask(
                Neighbourhood(entities, info.steps_through(Kind.VALUE), 0)
            ).steps.values.tolist()
        )
    offered = [*info.steps_of(Kind.VALUE)[::2], *range(info.steps_through(Kind.LINK))]
    return [step for step in offered if step in seen or (type and info.step_types[step] == type)]


def _told_apart(fields: list[Field]) -> list[Field]:
    """Where a variable's fields have one name, each gains its label's id."""
    names = Counter((each.variable, each.name) for each in fields if each.key != each.variable)
    return [
        each._replace(name=f"{each.name} ({each.key.rpartition(' ')[2]})")
        if names[each.variable, each.name] > 1
        else each
        for each in fields
    ]

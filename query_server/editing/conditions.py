"""A draft's conditions as a subject, a test and values, which a form can show and change."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

from gqbe.errors import InvalidRequestError
from gqbe.results import ValueType
from query_server.algebra import nodes
from query_server.algebra.nodes import FALSE, Call, Constant, Exists, Filter, Match, all_of, call, filtered
from query_server.algebra.types import columns_of
from query_server.editing.draft import Draft, Term, draft_of
from query_server.editing.fields import Subject
from query_server.resolve.literals import number_spans
from query_server.schema.catalog import Catalog
from query_server.sql.where import with_where

_SIGNS = {"is above": ">", "is at least": ">=", "is below": "<", "is at most": "<="}
_OF_TEXTS = {"contains": "contains", "starts with": "starts_with", "ends with": "ends_with"}
_BY_FUNCTION = {function: test for test, function in (_SIGNS | _OF_TEXTS).items()} | {
    "=": "is",
    "in": "is",
    "<>": "is not",
}
_LISTS = ("is", "is not")
EMPTINESS = ("is empty", "is not empty")


class Test(NamedTuple):
    subject: Subject
    name: str
    values: tuple[str, ...]


def key_of(condition: Term) -> str:
    return f"{crc32(repr(condition).encode()):08x}"


def tests_for(kind: ValueType) -> tuple[str, ...]:
    """Those that take values."""
    return (
        (*_SIGNS, *_LISTS)
        if kind in ("number", "date")
        else (*_LISTS, *(_OF_TEXTS if kind == "text" else ()))
    )


def as_test(condition: Term) -> Test | None:
    """None for a condition that no form can hold."""
    match condition:
        case Call("not", (Call("coalesce", (inner, otherwise)),)) if otherwise == FALSE:
            return as_test(call("not", inner))
        case Call("not", (inner,)) if (test := as_test(inner)) and test.name == "is":
            return test._replace(name="is not")
        case Exists(Filter(Match(related=True) as via, inner)) if test := as_test(inner):
            return test._replace(subject=Subject(test.subject.term, via)) if not test.subject.via else None
        case Call(function, (term, *operands)) if function in _BY_FUNCTION:
            values = [
                each.value for each in operands if isinstance(each, Constant) and each.value is not None
            ]
            if len(values) == len(operands):
                return Test(Subject(term), _BY_FUNCTION[function], tuple(map(_spelt, values)))
    return None


def as_condition(catalog: Catalog, draft: Draft, test: Test) -> Term:
    """Where the subject is some steps away, one that passes is enough, and "is not" means that none is."""
    (term, via), name, values = test
    kind = kind_of(catalog, draft, test.subject)
    if name not in (*tests_for(kind), *EMPTINESS):
        raise InvalidRequestError(
            f"A {kind} has no test {name!r:.40}. Use one of: {', '.join(tests_for(kind))}."
        )
    if (name in EMPTINESS) == bool(values):
        raise InvalidRequestError(f"The test {name!r} takes {'no' if values else 'a'} value.")
    if via and name in ("is not", "is empty"):
        opposite = "is" if name == "is not" else "is not empty"
        return call("not", as_condition(catalog, draft, test._replace(name=opposite)))
    if name in EMPTINESS:
        is_empty = call("is_empty", term)
        return Exists(via) if via else is_empty if name == "is empty" else call("not", is_empty)
    if name in _OF_TEXTS:
        conditions = [nodes.any_of([call(_OF_TEXTS[name], term, Constant(each)) for each in values])]
    else:
        conditions = stated(catalog, by_itself(catalog, draft, test.subject), _as_sql(name, values, kind))
    return Exists(filtered(via, conditions)) if via else all_of(conditions)


def stated(catalog: Catalog, draft: Draft, text: str) -> list[Term]:
    """The conditions that a text of `where` adds to a draft's own."""
    # A condition sinks through operators such as a rank, but not into a join.
    closed = replace(draft, source=nodes.Join(draft.source, nodes.OneRow()), conditions=[])
    return draft_of(with_where(catalog, closed.relation(), [text])).conditions


def by_itself(catalog: Catalog, draft: Draft, subject: Subject) -> Draft:
    """The subject as the only column of a table that has no conditions."""
    term, via = subject
    if not via:
        return draft.showing(term)
    start = columns_of(catalog, draft.source, {})[via.start]
    return Draft(replace(via, type=start.origin, related=False), [("A", term)])


def kind_of(catalog: Catalog, draft: Draft, subject: Subject) -> ValueType:
    return columns_of(catalog, by_itself(catalog, draft, subject).relation(), {})["A"].kind or "text"


def _as_sql(test: str, values: Sequence[str], kind: ValueType) -> str:
    literals = [_literal(each, kind) for each in values]
    if test in _SIGNS:
        return f"A {_SIGNS[test]} {literals[0]}"
    return f"A {'NOT ' * (test == 'is not')}IN ({', '.join(literals)})"


def _literal(value: str, kind: ValueType) -> str:
    if kind != "number":
        return "'" + value.replace("'", "''") + "'"
    if not (spans := number_spans(value)):
        raise InvalidRequestError(f"{value!r:.60} is not a number.")
    return _spelt(spans[0].low)


def _spelt(value: str | float | bool) -> str:
    return value if isinstance(value, str) else str(value).lower().removesuffix(".0")

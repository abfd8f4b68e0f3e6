"""Says with other operators those that neither SPARQL nor Cypher has.

It also calls "before" and "ties", which compare two cells as a sort does.
"""

from typing import TypeVar

from gqbe.errors import InvalidRequestError
from query_server.algebra import nodes
from query_server.algebra.nodes import (
    EMPTY,
    TRUE,
    Aggregate,
    Exists,
    Expression,
    Filter,
    Match,
    Name,
    Project,
    Relation,
    Scalar,
    Total,
    all_of,
    any_of,
    call,
    conjuncts,
    filtered,
    number,
)
from query_server.algebra.scopes import free_names, names_of

_Node = TypeVar("_Node", bound=nodes.Node)


def lacking(language: str, what: str) -> InvalidRequestError:
    return InvalidRequestError(f'{language} has no {what}. Export the query as "sql", or run it in gqbe.')


def lowered(node: _Node, language: str) -> _Node:
    node = nodes.with_children(node, lambda child: lowered(child, language))
    found: nodes.Node = node
    match node:
        case nodes.Window(input, columns):
            added = [(name, _over_window(input, each, language)) for name, each in columns]
            found = Project(input, (*_same(input), *added))
        case nodes.Join(left, right, on, "full"):
            unpaired = Filter(right, call("not", Exists(filtered(left, conjuncts(on)))))
            padded = Project(unpaired, (*[(name, EMPTY) for name in names_of(left)], *_same(right)))
            found = nodes.Combine("union_all", nodes.Join(left, right, on, "left"), padded)
        case nodes.Combine("union", left, right):
            found = nodes.Distinct(nodes.Combine("union_all", left, right))
        case nodes.Combine("intersect" | "except" as operator, left, right):
            found = _by_sides(left, right, is_in_both=operator == "intersect")
        case Filter(Match(steps=steps) as match, condition) if any(each.kind == "word" for each in steps):
            found = _words_apart(match, conjuncts(condition))
    return found  # type: ignore[return-value]


def _same(relation: Relation) -> tuple[tuple[str, Expression], ...]:
    return tuple((name, Name(name)) for name in names_of(relation))


def _by_sides(left: Relation, right: Relation, is_in_both: bool) -> Relation:
    """Groups the rows of both sides, and looks at which sides each group has."""
    side = "\0side"
    marked = [Project(each, (*_same(each), (side, number(n)))) for n, each in enumerate((left, right), 1)]
    sides = ((side, Total("sum", Name(side), distinct=True)),)
    groups = Aggregate(nodes.Combine("union_all", *marked), _same(left), sides)
    return Project(Filter(groups, call("=", Name(side), number(3 if is_in_both else 1))), _same(left))


def _over_window(input: Relation, window: nodes.Windowed, language: str) -> Expression:
    """A total over a second copy of the rows."""
    function, keys = window.function, [*window.within, *(each.by for each in window.order)]
    is_rank = function == "rank" or (function == "dense_rank" and len(window.order) == 1)
    if window.back is not None or not (is_rank or function in ("count", "sum", "mean", "least", "greatest")):
        raise lacking(language, "window functions that go by a row's position")
    theirs = [Name(f"\0{place}") for place in range(len(keys) + 1)]
    rows = Project(input, tuple(zip([each.name for each in theirs], [*keys, window.of or TRUE], strict=True)))
    count = len(window.within)
    ties = [_is_same("=" if place < count else "ties", key, theirs[place]) for place, key in enumerate(keys)]
    before = [
        all_of([*ties[count:place], _is_before(theirs[place], order)])
        for place, order in enumerate(window.order, count)
    ]
    reach = any_of(before if is_rank else [*before, all_of(ties[count:])])
    rows_before = filtered(rows, conjuncts(all_of([*ties[:count], reach])))
    if not is_rank:
        return Scalar(Aggregate(rows_before, (), (("total", Total(function, theirs[-1])),)))  # type: ignore[arg-type]
    if function == "dense_rank":
        rows_before = nodes.Distinct(Project(rows_before, (("key", call("text", theirs[-2])),)))
    return call("+", Scalar(Aggregate(rows_before, (), (("count", Total("count")),))), number(1))


def _is_same(function: str, one: Expression, other: Expression) -> Expression:
    return call(
        "coalesce", call(function, one, other), call("and", call("is_empty", one), call("is_empty", other))
    )


def _is_before(other: Expression, order: nodes.Order) -> Expression:
    pair = (order.by, other) if order.descending else (other, order.by)
    first, last = (other, order.by) if order.empty_first else (order.by, other)
    by_emptiness = call("and", call("is_empty", first), call("not", call("is_empty", last)))
    return call("coalesce", call("before", *pair), by_emptiness)


def _words_apart(match: Match, conditions: list[Expression]) -> Relation:
    """Puts each step to the words of a description, with its tests, in a subquery of its own."""
    words = [each for each in match.steps if each.kind == "word"]
    if len(match.steps) == 1 and match.related:
        return filtered(match, conditions)
    for step in words:
        own = [each for each in conditions if free_names(each) == {step.target}]
        has_word = Exists(filtered(Match(step.source, "", (step,), related=True), own))
        conditions = [*(each for each in conditions if each not in own), has_word]
    steps = tuple(each for each in match.steps if each not in words)
    return filtered(Match(match.start, match.type, steps, match.related), conditions)

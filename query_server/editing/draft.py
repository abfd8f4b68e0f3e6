"""A query in the shape of one SELECT, where each part has a fixed place and can be changed by itself.

Its terms are expressions over the source's columns, in which a `Total` may stand as it does in SQL.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from query_server.algebra import nodes
from query_server.algebra.nodes import Call, Name, Order, Relation, Total, conjuncts, filtered, with_children
from query_server.algebra.scopes import free_names, names_of

Term = Any
"""An `Expression` or a `Total`, or a `Call` that has either among its arguments."""


@dataclass
class Draft:
    source: Relation
    columns: list[tuple[str, Term]]
    conditions: list[Term] = field(default_factory=list)
    keys: list[Term] | None = None
    """None where the rows are no groups."""
    is_distinct: bool = False
    order: tuple[Order, ...] = ()
    limit: int | None = None
    offset: int = 0
    last_order: tuple[Order, ...] = ()
    """That of the rows which the limit has left."""

    @property
    def terms(self) -> list[Term]:
        """All but the keys."""
        orders = (*self.order, *self.last_order)
        return [*(term for _, term in self.columns), *self.conditions, *(each.by for each in orders)]

    def showing(self, term: Term) -> "Draft":
        """One column over all of the source, or over all of its groups if that is a total."""
        return Draft(self.source, [("A", term)], keys=self.keys if has_total(term) else None)

    def matches(self) -> Relation:
        """The source's rows that pass, before any grouping."""
        return filtered(self.source, [each for each in self.conditions if not has_total(each)])

    def relation(self) -> Relation:
        rows, placed = self._groups()
        titles = {term: Name(title) for title, term in reversed(self.columns)}
        is_order_shown = all(each.by in titles for each in self.order)
        if not is_order_shown:
            rows = _sorted(rows, self.order, placed)
        columns = tuple([(title, placed(term)) for title, term in self.columns])
        if columns != tuple([(name, Name(name)) for name in names_of(rows)]):
            rows = nodes.Project(rows, columns)
        rows = nodes.Distinct(rows) if self.is_distinct else rows
        rows = _sorted(rows, self.order, titles.get) if is_order_shown else rows
        rows = rows if self.limit is None else nodes.Limit(rows, self.limit, self.offset)
        return _sorted(rows, tuple([each for each in self.last_order if each.by in titles]), titles.get)

    def _groups(self) -> tuple[Relation, Callable[[Term], Term]]:
        """The groups that pass, and what a term becomes over them."""
        rows, keys = self.matches(), self.keys
        if keys is None:
            return rows, lambda term: term
        # A variable keeps its name, since attributes and subqueries refer to it by that.
        names: dict[Term, str] = {key: key.name for key in keys if isinstance(key, Name)}
        totals = list(dict.fromkeys(total for term in self.terms for total in totals_in(term)))
        titles = {term: title for title, term in reversed(self.columns)}
        for term in (*keys, *totals):
            if term not in names:
                wanted = titles.get(term) or ("total" if term in totals else "key")
                names[term] = unused_name(wanted, names.values())

        def placed(term: Term) -> Term:
            if term in names:
                return Name(names[term])
            return with_children(term, placed) if isinstance(term, Call) else term

        named_keys = tuple([(names[each], each) for each in dict.fromkeys(keys)])
        groups = nodes.Aggregate(rows, named_keys, tuple([(names[each], each) for each in totals]))
        return filtered(groups, [placed(each) for each in self.conditions if has_total(each)]), placed


class _DoesNotFitError(Exception):
    """An operator would mean something else in its fixed place."""


def draft_of(relation: Relation) -> Draft:
    """As many of the last operators as fit. Those before them are the source."""
    if not hasattr(relation, "input") or isinstance(relation, nodes.Window):
        return _over(relation)
    try:
        return _with_operator(draft_of(relation.input), relation)
    except _DoesNotFitError:
        return _with_operator(_over(relation.input), relation)


def totals_in(term: Term) -> Iterator[Total]:
    """Those of a subquery are its own."""
    if isinstance(term, Total):
        yield term
    elif isinstance(term, Call):
        for argument in term.arguments:
            yield from totals_in(argument)


def has_total(term: Term) -> bool:
    return any(totals_in(term))


def unused_name(wanted: str, taken: Collection[str]) -> str:
    choices = (f"{wanted} {number}" if number > 1 else wanted for number in range(1, len(taken) + 2))
    return next(each for each in choices if each not in taken)


def _over(source: Relation) -> Draft:
    return Draft(source, [(name, Name(name)) for name in names_of(source)])


def _with_operator(draft: Draft, operator: Relation) -> Draft:
    terms = dict(draft.columns)

    def inlined(node: Any) -> Any:
        return _inlined(node, terms)

    match operator:
        case nodes.Project(_, columns) if not draft.is_distinct or _keeps_all(columns, terms):
            if not draft.last_order or _keeps_all(columns, terms):
                return replace(draft, columns=[(title, inlined(each)) for title, each in columns])
        case nodes.Sort(_, order) if draft.limit is not None:
            if all(inlined(each.by) in terms.values() for each in order):
                return replace(draft, last_order=(*map(inlined, order), *draft.last_order))
        case _ if draft.limit is not None:
            pass
        case nodes.Sort(_, order):
            return replace(draft, order=(*map(inlined, order), *draft.order))
        case nodes.Filter(_, condition):
            added = list(map(inlined, conjuncts(condition)))
            if draft.keys != [] or all(map(has_total, added)):
                return replace(draft, conditions=draft.conditions + added)
        case nodes.Aggregate(_, keys, totals) if draft.keys is None and not draft.is_distinct:
            grouped = [(name, inlined(each)) for name, each in keys]
            columns_now = [*grouped, *((name, inlined(each)) for name, each in totals)]
            return Draft(draft.source, columns_now, draft.conditions, [term for _, term in grouped])
        case nodes.Distinct():
            return replace(draft, is_distinct=True)
        case nodes.Limit(_, count, offset):
            return replace(draft, limit=count, offset=offset)
    raise _DoesNotFitError


def _keeps_all(columns: tuple[tuple[str, Term], ...], names: Collection[str]) -> bool:
    return {term for _, term in columns} >= set(map(Name, names))


def _inlined(node: Any, terms: Mapping[str, Term]) -> Any:
    """The node, with each name replaced by its term."""
    match node:
        case Name(name):
            return terms[name]
        case nodes.Attribute(label, of) if isinstance(terms[of], Name):
            return nodes.Attribute(label, terms[of].name)
        case Call() | Order() | Total():
            return with_children(node, lambda child: _inlined(child, terms))
    if any(terms[name] != Name(name) for name in free_names(node)):
        raise _DoesNotFitError
    return node


def _sorted(rows: Relation, order: tuple[Order, ...], placed: Callable[[Term], Term]) -> Relation:
    return nodes.Sort(rows, tuple([replace(each, by=placed(each.by)) for each in order])) if order else rows

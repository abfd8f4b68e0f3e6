"""The rows that a total may be over: those of a row's group, those that relate to it, or its peers."""

import itertools
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Int32s, Int64s
from query_server.algebra import nodes
from query_server.algebra.nodes import EMPTY, Expression, Relation, Total, call, number
from query_server.algebra.scopes import free_names
from query_server.execute.vectors import Picks, first_rows, group_numbers
from query_server.infer.report import costs
from query_server.infer.report.draft import Draft
from query_server.infer.report.source import Place, Source, Sources
from query_server.infer.report.terms import Parts, Term, made_of
from query_server.infer.report.view import Grouped, View, groups_by, unfiltered

_MOST_PEER_GROUPS = 14
_MOST_USUAL = 6
_TITLES = {"sum": "total", "mean": "average", "greatest": "highest", "least": "lowest", "joined": "all"}


class Groups(NamedTuple):
    members: View
    terms: list[Term]
    """Those of the members that may differ within a group."""
    of_view: Int32s
    """The group of each row of the view that gets the totals."""
    of_members: Int32s
    size: int
    define: Callable[[Total], Expression | None]
    """A total as an expression of that view, if it can be one."""
    parts: Parts
    noun: str = "rows"

    def survey(self, paid: Collection[Hashable], *types: str) -> list[Term]:
        return self.members.survey((term for term in self.terms if term.type in types), paid)

    def total(
        self, function: nodes.TotalName, of: Term | None = None, where: Term | None = None, **options: object
    ) -> Term | None:
        total = Total(function, of and of.expression, where=where and where.expression, **options)  # type: ignore[arg-type]
        if (expression := self.define(total)) is None:
            return None
        cost = costs.TOTALS.get(function, costs.JOINED_TEXT) + costs.COUNT_OF_DIFFERENT * total.distinct
        if of and function != "count":
            cost += (
                costs.KEY_AS_AMOUNT * (of.is_key and function != "joined")
                + costs.OF_A_PARENT * of.is_looked_up
            )
        title = f"number of {self.noun}" if not of else f"{_TITLES.get(function, function)} {of.title}"
        if of and function == "count":
            title = f"number of {'different ' * total.distinct}{of.title}"
        type = (
            of.type
            if of and function in ("least", "greatest")
            else "text"
            if function == "joined"
            else "number"
        )
        term = made_of(expression, type, where.title if where else title, 0.0, *filter(None, (of, where)))
        term.parts = {**term.parts, **self.parts, (function, total.of, total.distinct): cost}
        term.cost, term.filters = term.cost + 0.2, (where.filters or (where,)) if where else ()
        return term


class Peers(NamedTuple):
    """A way to divide a view's rows."""

    keys: tuple[Term, ...]
    groups: Int32s
    size: int

    @property
    def within(self) -> tuple[Expression, ...]:
        return tuple(key.expression for key in self.keys)

    def term(self, view: View, window: nodes.Windowed, title: str, cost: float, *used: Term) -> Term:
        type = used[0].type if window.function in ("previous", "first") else "number"
        return made_of(view.window(window), type, title, cost + 0.5 * len(self.keys), *used, *self.keys)


def own_groups(view: View) -> Groups | None:
    """If the view's rows are groups."""
    grouped, rows = unfiltered(view)
    if not isinstance(grouped, Grouped):
        return None
    members = grouped.members
    terms = [term for term in members.terms if term not in grouped.keys]
    source, _ = unfiltered(members)
    assert isinstance(source, Source)
    groups = rows.astype(np.int32), grouped.groups
    return Groups(members, terms, *groups, grouped.size, grouped.total, {}, source.root.name)


def other_groups(draft: Draft, sources: Sources) -> Iterator[Groups]:
    """The rows of other tables: those that lead to the view's root or, beside a whole table's totals, all."""
    view, (source, _) = draft.view, unfiltered(draft.view)
    if isinstance(source, Source) and draft.shown and not source.fan_out:
        yield from (_related(view, source.places[0], *each) for each in sources.children(source.root))
    elif isinstance(source, Grouped) and not source.keys and draft.computed:
        yield from (_whole_table(view, each) for each in sources.inner)


def _related(view: View, root: Place, child: Source, parent: Place) -> Groups:
    def define(total: Total) -> Expression:
        return _subquery(view, child.related(parent, root.name, set(free_names(total))), total)

    child.read()
    view.bench.spend(4, view.size + child.size)
    entities = np.concatenate((view.vector(root.entity).ranks(), child.vector(parent.entity).ranks()))
    groups, count = group_numbers([entities], len(entities))
    terms = [term for term in child.terms if parent.name not in term.parts]
    parts = {**parent.entity.parts, child.root.name: costs.RELATED_ROWS}
    return Groups(
        child, terms, groups[: view.size], groups[view.size :], count, define, parts, child.root.name
    )


def _whole_table(view: View, source: Source) -> Groups:
    def define(total: Total) -> Expression:
        return _subquery(view, source.relation([total]), total)

    source.read()
    of_view, of_members = np.zeros(view.size, np.int32), np.zeros(source.size, np.int32)
    parts: Parts = {source.root.name: costs.OTHER_TABLE}
    return Groups(source, source.terms, of_view, of_members, 1, define, parts, source.root.name)


def _subquery(view: View, rows: Relation, total: Total) -> Expression:
    return nodes.Scalar(nodes.Aggregate(rows, (), ((view.bench.fresh_name(total.function), total),)))


def peer_groups(draft: Draft, wanted: slice) -> Iterator[Groups]:
    for peers in all_peers(draft)[wanted]:
        parts = {part: cost for key in peers.keys for part, cost in key.parts.items()}
        parts[peers.keys] = costs.BESIDE_EACH_ROW + 0.5 * len(peers.keys)
        terms = [term for term in draft.view.terms if term not in peers.keys]
        define = partial(_beside, draft.view, peers)
        yield Groups(draft.view, terms, peers.groups, peers.groups, peers.size, define, parts)


def _beside(view: View, peers: Peers, total: Total) -> Expression | None:
    if total.distinct or total.function not in ("count", "sum", "mean", "least", "greatest"):
        return None
    of = total.of if total.where is None else call("if", total.where, total.of or number(1), EMPTY)
    return view.window(nodes.Windowed(total.function, of, peers.within))


def all_peers(draft: Draft) -> list[Peers]:
    """All rows together, and then the different ways to divide them by one term or by several shown ones."""
    view, shown = draft.view, [term for each, term in draft.shown.items() if each not in draft.computed]
    repeated = [
        term
        for term in draft.terms("text", "number", "date", "boolean", "entity")
        if (term.column or term.is_key or term.is_name) and view.ranks(term)[1] < view.size
    ]
    kinds = [term for term in shown if term in repeated]
    choices: list[Sequence[Term]] = [
        (),
        *((term,) for term in sorted(repeated, key=lambda term: term not in shown)),
    ]
    choices[1 + len(kinds) : 1 + len(kinds)] = itertools.combinations(kinds[:4], 2)
    found: dict[bytes, Peers] = {}
    for keys in choices[: 3 * _MOST_PEER_GROUPS]:
        view.bench.spend(3, view.size)
        groups, count = groups_by(view, keys)
        if count < view.size and len(found) < _MOST_PEER_GROUPS:
            found.setdefault(groups.tobytes(), Peers(tuple(keys), groups, count))
    return list(found.values())


def count_different(members: View, term: Term, rows: Picks, groups: Picks, count: int) -> Int64s:
    """For each group, how many different cells some of its members have."""
    members.bench.spend(8, len(rows))
    cells = members.vector(term).take(rows)
    firsts = first_rows(*group_numbers([groups, cells.ranks()], len(rows)))
    return np.bincount(groups[firsts[~cells.are_empty()[firsts]]], minlength=count)


def usual_totals(groups: Groups, paid: Collection[Hashable]) -> list[Term]:
    """Those that a condition, an order or a formula may use without showing them."""
    amounts = [term for term in groups.survey(paid, "number") if term.is_amount][:_MOST_USUAL]
    dates = [term for term in groups.survey(paid, "date") if not term.date_part][:2]
    kinds = [term for term in groups.survey(paid, "text", "number") if not term.date_part][:_MOST_USUAL]
    totals = [
        groups.total("count"),
        *(groups.total(function, term) for function in ("sum", "mean") for term in amounts),
        *(groups.total(function, term) for function in ("greatest", "least") for term in amounts[:3] + dates),
        *(groups.total("count", term, distinct=True) for term in kinds),
    ]
    return [replace(each, cost=each.cost + costs.HIDDEN_TOTAL) for each in totals if each]

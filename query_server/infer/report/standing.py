"""Conditions on how a row stands among others: the best of its group, the top few, above the mean."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from query_server.algebra.nodes import Order, Windowed, call, number
from query_server.infer.report import costs
from query_server.infer.report.conditions import met
from query_server.infer.report.draft import Condition, Draft
from query_server.infer.report.goal import Goal
from query_server.infer.report.groups import Peers, all_peers
from query_server.infer.report.terms import Term, made_of
from query_server.infer.report.windows import cost_of_order, count_ahead

_MOST_COMPARED = 30_000
_MOST_OF_A_GROUP, _MOST_OF_ALL = 10, 1_000
_MOST_TRIED = 10
_MOST_TIE_BREAKS = 3
_ROUND_COUNTS = (3, 5, 10, 15, 20, 25, 50, 100)


def best_rows(draft: Draft, goal: Goal) -> Iterator[Condition]:
    """The first row, or the first few, of each group or of all."""
    view = draft.view
    terms = [term for term in draft.terms("number", "date", "text") if term.date_part in ("", "%Y-%m")]
    # Where any of many rows of a long table could be a given one, some row is always the best of something.
    if not terms or view.size * (min(map(len, goal.witnesses)) - 1) > _MOST_COMPARED:
        return
    codes, ideas = view.matrix(terms), list[tuple[float, Peers, Term, bool]]()
    for peers in all_peers(draft):
        most = (
            min(goal.size, int(np.bincount(peers.groups[goal.wanted]).max()))
            if draft.given.are_all
            else _MOST_OF_A_GROUP
        )
        most = min(most, _MOST_OF_A_GROUP if peers.keys else _MOST_OF_ALL)
        left, worst = np.arange(len(terms)), np.zeros((2, len(terms)))
        for rows in goal.witnesses:
            view.bench.spend(8 * len(rows), (view.size + len(left) * view.size // peers.size) // 4)
            ahead = count_ahead(codes if len(left) == len(codes) else codes[left], peers, rows).min(axis=1)
            worst[:, left] = np.maximum(worst[:, left], ahead.reshape(2, -1))
            if not len(left := np.flatnonzero(worst.min(axis=0) < most)):
                break
        for is_rising, place in np.argwhere(worst < most).tolist():
            if (term := terms[place]) not in peers.keys and view.ranks(term)[1] > 1:
                price = sum(each.price(draft.paid) + 0.5 for each in (term, *peers.keys))
                price += cost_of_order(term, not is_rising) + 3 * bool(worst[is_rising, place])
                ideas.append((price, peers, term, not is_rising))
    found = 0
    for _, peers, term, descending in sorted(ideas, key=lambda idea: idea[0])[: 3 * _MOST_TRIED]:
        for condition in _first_rows(draft, goal, peers, [(term, descending)]):
            found += 1
            yield condition
        if found >= _MOST_TRIED:
            return


def against_means(draft: Draft, goal: Goal) -> Iterator[Condition]:
    view, amounts = draft.view, [term for term in draft.terms("number") if term.is_amount]
    for peers in all_peers(draft)[:6] if amounts else ():
        for term in amounts[:6]:
            view.bench.spend(12, view.size // 2)
            codes = view.codes(term)
            sums, counts = (
                np.bincount(peers.groups, each) for each in (np.nan_to_num(codes), codes == codes)
            )
            means = (sums / np.maximum(counts, 1))[peers.groups]
            for function, kept in ((">", codes > means), ("<", codes < means), (">=", codes >= means)):
                if goal.is_met_by(kept):
                    window = Windowed("mean", term.expression, peers.within)
                    mean = peers.term(view, window, "", costs.AGAINST_MEAN + 0.5 * (function != ">"), term)
                    test = call(function, term.expression, mean.expression)
                    yield met(kept, made_of(test, "boolean", "", 0.0, mean))


def _first_rows(
    draft: Draft, goal: Goal, peers: Peers, by: Sequence[tuple[Term, bool]]
) -> Iterator[Condition]:
    """In the order of some terms, each falling or not. If too many tie, a further term may decide."""
    view, order = draft.view, tuple(Order(term.expression, descending) for term, descending in by)
    cost = costs.BEST + sum(itertools.starmap(cost_of_order, by)) + costs.TIE_BREAK * (len(by) - 1)
    rank = peers.term(view, Windowed("rank", None, peers.within, order), "rank", cost, *dict(by))
    ranks = view.codes(rank)
    count = int(-goal.least(-ranks))
    if not draft.given.are_all and count > 1:
        count = next((each for each in _ROUND_COUNTS if each > goal.size and each >= count), view.size)
    kept = ranks <= count
    size = int(kept.sum())
    if size == view.size or (count > 1 and peers.keys and 2 * size > 3 * goal.size):
        return
    if count == 1:
        yield Condition(kept, rank.cost, rank.parts, (call("=", rank.expression, number(1)),))
    else:
        cost = rank.cost + costs.TOP_FEW + costs.KEY_AS_AMOUNT * by[0][0].is_key
        cost += 1.0 if count in _ROUND_COUNTS else 1.5 * math.log(count) + 0.5
        if peers.keys or size > count:
            yield Condition(kept, cost, rank.parts, (call("<=", rank.expression, number(count)),))
        else:
            yield Condition(kept, cost, rank.parts, (), (order, count))
    is_tied = size > peers.size * count and goal.surplus(kept) and (peers.keys or count > 1)
    if is_tied and len(by) == 1 and draft.given.are_all:
        others = [
            term for term in draft.terms("number", "date", "text") if term.column and not term.date_part
        ]
        others = [term for term in others if term not in (by[0][0], *peers.keys)]
        for further in itertools.product(others[:_MOST_TIE_BREAKS], (False, True)):
            found = _first_rows(draft, goal, peers, [*by, further])
            yield from (each for each in found if not goal.surplus(each.kept))

"""Conditions on the cells of one row. Each proposer takes its constants from the rows that have to stay."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from gqbe_common.kernels.arrays import Flags
from query_server.algebra.nodes import Constant, Expression, call
from query_server.infer.report import costs
from query_server.infer.report.bounds import bound
from query_server.infer.report.draft import Condition, Draft
from query_server.infer.report.goal import Goal
from query_server.infer.report.terms import Term, made_of

_ANY_TYPE = ("text", "number", "date", "boolean", "entity")
_MOST_LISTED = 4
_MOST_COMPARED = 14
_MOST_SEARCHED_TEXTS = 20_000
_MOST_ALTERNATIVES = 40
_COMPARISONS = {"=": np.equal, "<": np.less, "<=": np.less_equal, "<>": np.not_equal}


def on_values(draft: Draft, goal: Goal) -> Iterator[Condition]:
    """Equal to a value, to one of a few or to another; past a bound; empty or not."""
    view = draft.view
    for term in draft.terms(*_ANY_TYPE):
        view.bench.spend(25, view.size // 3)
        codes = view.codes(term)
        yield from _emptiness(draft, term)
        if term.type == "entity" or (count := view.ranks(term)[1]) < 2 - np.isnan(codes).any():
            continue
        unavoidable = goal.unavoidable(codes)
        if np.isnan(unavoidable).any():
            continue
        if len(unavoidable) < 2:
            values = unavoidable if len(unavoidable) else np.unique(codes[goal.witnesses[0]])
            yield from (
                _one_of(draft, term, [each])
                for each in values.tolist()
                if each == each and _may_list(draft, goal, term, 1)
            )
        elif len(unavoidable) <= min(_MOST_LISTED, count - 2) and _may_list(
            draft, goal, term, len(unavoidable)
        ):
            yield _one_of(draft, term, unavoidable.tolist())
        if count > 2 and not term.is_amount and (count < view.size or not goal.size > 1):
            others = codes[goal.unwanted & ~np.isin(codes, unavoidable) & (codes == codes)]
            if len(others):
                values, counts = np.unique(others, return_counts=True)
                yield _other_than(draft, term, values.item(counts.argmax()))
        if term.type in ("number", "date") and term.date_part in ("", "year"):
            for sign in (1, -1):
                yield from _bounded(draft, term, sign, goal.least(sign * codes))


def on_parts_of_texts(draft: Draft, goal: Goal) -> Iterator[Condition]:
    view = draft.view
    for term in draft.terms("text"):
        if term.date_part or min(term.variety, view.size) > _MOST_SEARCHED_TEXTS or goal.size < 2:
            continue
        view.bench.spend(15, len(goal.wanted))
        spelt = view.vector(term).take(np.concatenate(goal.witnesses)).spelt()
        cuts = np.cumsum(list(map(len, goal.witnesses)))[:-1]
        lists = [
            [spelt.texts[each] for each in places if each >= 0] for places in np.split(spelt.places, cuts)
        ]
        if not all(lists) or len({each[0] for each in lists}) < 2:
            continue
        shared = set.intersection(
            *({word for text in each for word in re.findall(r"\w{3,}", text)} for each in lists)
        )
        tests = [("contains", word) for word in sorted(shared, key=lambda word: (-len(word), word))[:3]]
        tests += [("starts_with", start) for start in (_shared_start([each[0] for each in lists]),) if start]
        for function, text in tests:
            cost = costs.PART_OF_TEXT + 2 * (len(text) < 3)
            test = made_of(call(function, term.expression, Constant(text)), "boolean", "", cost, term)
            yield met(view.codes(test) == 1, test)


def comparisons(draft: Draft, goal: Goal) -> Iterator[Condition]:
    """Of two cells of a row."""
    view = draft.view
    for type in ("number", "date", "text"):
        terms = [term for term in draft.terms(type) if not term.date_part][:_MOST_COMPARED]
        if type == "text":
            pairs = [(a, b) for a, b in itertools.combinations(terms, 2) if _are_alike(a, b)]
            for (one, other), function in itertools.product(pairs[:4], ("=", "<>")):
                test = _compared(function, one, other)
                yield met(view.codes(test) == 1, test)
        elif len(terms) > 1:
            codes, sampled = view.matrix(terms), [view.matrix(terms, rows) for rows in goal.witnesses]
            view.bench.spend(60, 0)
            for function, compare in _COMPARISONS.items():
                fits = np.logical_and.reduce([compare(each[:, None], each).any(axis=2) for each in sampled])
                for i, j in np.argwhere(np.triu(fits, 1) if function in ("=", "<>") else fits).tolist():
                    if (
                        i != j
                        and terms[i].is_key == terms[j].is_key
                        and (function in ("=", "<>") or not terms[i].is_key)
                    ):
                        view.bench.spend(4, view.size // 4)
                        kept = compare(codes[i], codes[j]) & ~np.isnan(codes[i] + codes[j])
                        if not kept.all():
                            yield met(kept, _compared(function, terms[i], terms[j]))


def either(draft: Draft, goal: Goal) -> Iterator[Condition]:
    """Two conditions, each of which keeps some of the wanted rows and no other."""
    view, found = draft.view, list[Condition]()
    for term in draft.terms(*_ANY_TYPE[:-1]) if goal.size > 2 else ():
        view.bench.spend(25, view.size // 3)
        codes = view.codes(term)
        pure = list(_emptiness(draft, term))
        wanted = codes[goal.wanted]
        values, counts = np.unique(
            wanted[~np.isin(wanted, codes[goal.unwanted]) & (wanted == wanted)], return_counts=True
        )
        often = [values.item(each) for each in np.argsort(-counts, kind="stable")[:2] if counts[each] > 1]
        pure += [_one_of(draft, term, [each]) for each in often]
        for sign in (
            (1, -1) if term.type in ("number", "date") and not (term.date_part or term.is_key) else ()
        ):
            beyond = (
                sign * wanted[sign * wanted > np.fmax.reduce(sign * codes[goal.unwanted], initial=-np.inf)]
            )
            pure += _bounded(draft, term, sign, beyond.min()) if len(beyond) > 1 else ()
        found += [each for each in pure if each.kept.any() and not each.kept[goal.unwanted].any()]
    found = sorted(found, key=lambda each: each.price(draft.paid))[:_MOST_ALTERNATIVES]
    view.bench.spend(len(found) ** 2, view.size // 16)
    for one, other in itertools.combinations(found, 2):
        if goal.is_met_by(kept := one.kept | other.kept):
            both = one.along_with(other)
            yield Condition(kept, both.cost + costs.EITHER, both.parts, (call("or", *both.tests),))


def met(kept: Flags, test: Term) -> Condition:
    return Condition(kept, test.cost, test.parts, (test.expression,))


def _may_list(draft: Draft, goal: Goal, term: Term, values: int) -> bool:
    """A list with a value for each given row explains nothing, unless the rows have computed cells too."""
    if values < goal.size or draft.computed or draft.unexplained:
        return True
    return values == 1 and term not in draft.shown.values() and draft.view.ranks(term)[1] < draft.view.size


def _emptiness(draft: Draft, term: Term) -> Iterator[Condition]:
    are_empty = np.isnan(draft.view.codes(term))
    if are_empty.any() and not term.date_part:
        cost = costs.HAS_SOME - 1 if term.type == "entity" else costs.EMPTY
        test = call("is_empty", term.expression)
        yield Condition(are_empty, term.cost + costs.EMPTY, term.parts, (test,))
        yield Condition(~are_empty, term.cost + cost, term.parts, (call("not", test),))


def _one_of(draft: Draft, term: Term, values: Sequence[float]) -> Condition:
    view, codes = draft.view, draft.view.codes(term)
    constants = [view.constant(term, int((codes == each).argmax())) for each in values]
    choice = 0.5 if term.is_amount and values == [0] else len(values) * math.log(view.ranks(term)[1])
    cost = (costs.EQUAL if len(values) == 1 else costs.ONE_OF + len(values)) + choice
    test: Expression = call("=" if len(values) == 1 else "in", term.expression, *constants)
    return Condition(np.isin(codes, values), term.cost + cost, term.parts, (test,))


def _other_than(draft: Draft, term: Term, value: float) -> Condition:
    equal = _one_of(draft, term, [value])
    test = call("<>", term.expression, draft.view.constant(term, int(equal.kept.argmax())))
    kept = ~equal.kept & ~np.isnan(draft.view.codes(term))
    return Condition(kept, equal.cost - costs.EQUAL + costs.NOT_EQUAL, term.parts, (test,))


def _bounded(draft: Draft, term: Term, sign: int, least: float) -> Iterator[Condition]:
    codes = sign * draft.view.codes(term)
    if len(dropped := codes[codes < least]):
        yield met(codes >= least, bound(term, sign * least, sign * dropped.max(), draft.view.ranks(term)[1]))


def _compared(function: str, one: Term, other: Term) -> Term:
    cost = costs.COMPARISON + 0.5 * (function in ("<=", "<>")) - 1.5 * _are_alike(one, other)
    return made_of(call(function, one.expression, other.expression), "boolean", "", cost, one, other)


def _are_alike(one: Term, other: Term) -> bool:
    """Such as the billing city and the shipping city."""
    return _shared_start([one.title[::-1].lower(), other.title[::-1].lower()])[3:] != ""


def _shared_start(texts: Sequence[str]) -> str:
    pairs = zip(min(texts), max(texts), strict=False)
    return "".join(letter for letter, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))

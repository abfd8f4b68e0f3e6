"""Conditions on the cells of one row. Each proposer takes its constants from the rows that have to stay."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from gqbe_common.kernels.arrays import Flags
from query_server.algebra.nodes import Constant, call, number
from query_server.infer.report import costs
from query_server.infer.report.bounds import bound
from query_server.infer.report.draft import Condition, Draft
from query_server.infer.report.goal import Goal
from query_server.infer.report.terms import Term, made_of

_ANY_TYPE = ("text", "number", "date", "boolean", "entity")
_MOST_LISTED = 4
_MOST_COMPARED = 14
_MOST_SEARCHED_TEXTS = 20_000
_LONGEST_TEXT = 200
_MOST_ALTERNATIVES = 40
_COMPARISONS = {"=": np.equal, "<": np.less, "<=": np.less_equal, "<>": np.not_equal}


def on_values(draft: Draft, goal: Goal) -> Iterator[Condition]:
    """Empty or not; equal to a value, to one of a few or to another; past a bound."""
    for term in draft.terms(*_ANY_TYPE):
        draft.view.bench.spend(30, draft.view.size // 3)
        yield from _emptiness(draft, term)
        if term.type != "entity":
            yield from _equalities(draft, goal, term)
        if term.type in ("number", "date") and term.date_part in ("", "year"):
            for sign in (1, -1):
                yield from _bounded(draft, term, sign, goal.least(sign * draft.view.codes(term)))


def _equalities(draft: Draft, goal: Goal, term: Term) -> Iterator[Condition]:
    places, count = draft.view.ranks(term)
    wanted, unwanted = (
        np.bincount(places[rows], minlength=count + 1)[:count] for rows in (goal.wanted, goal.unwanted)
    )
    singles = np.flatnonzero(wanted >= goal.size)
    lists = [[each] for each in singles[np.argsort(unwanted[singles], kind="stable")][:_MOST_LISTED].tolist()]
    # A list has the values that some class cannot do without, or those that no unwanted row has.
    unavoidable = goal.unavoidable(places)
    for several in (unavoidable, np.flatnonzero((wanted > 0) & (unwanted == 0))):
        if 1 < len(several) <= min(_MOST_LISTED, count - 2) and several[-1] < count:
            lists.append(several.tolist())
    yield from (_one_of(draft, term, each) for each in lists if _may_list(draft, goal, term, len(each)))
    unwanted[unavoidable[unavoidable < count]] = 0
    if 2 < count < draft.view.size and not term.is_amount and unwanted.any():
        yield _other_than(draft, term, int(unwanted.argmax()))


def on_parts_of_texts(draft: Draft, goal: Goal) -> Iterator[Condition]:
    view = draft.view
    for term in draft.terms("text") if goal.size > 1 else ():
        if term.date_part or min(term.variety, view.size) > _MOST_SEARCHED_TEXTS:
            continue
        view.bench.spend(40, len(goal.wanted))
        spelt = view.vector(term).take(goal.samples).spelt()
        texts = {spelt.texts[each] if each >= 0 else "" for each in spelt.places.tolist()}
        for function, part in _shared_parts(sorted(sorted(texts), key=len)) if len(texts) > 1 else ():
            cost = costs.PART_OF_TEXT + 2 * (len(part) < 3)
            test = made_of(call(function, term.expression, Constant(part)), "boolean", "", cost, term)
            yield met(view.codes(test) == 1, test)


def _shared_parts(texts: Sequence[str]) -> Iterator[tuple[str, str]]:
    """What all texts start with, end with and contain. The first is the shortest."""
    first, lowered = texts[0][:_LONGEST_TEXT], [text.lower() for text in texts]
    if start := _shared_start(lowered):
        yield "starts_with", first[: len(start)]
    if end := _shared_start([text[::-1] for text in lowered]):
        yield "ends_with", texts[0][-len(end) :]
    parts: list[str] = []
    stop = 0
    for begin in range(len(first)):
        before = stop = max(stop, begin)
        while stop < len(first) and all(first[begin : stop + 1].lower() in text for text in lowered):
            stop += 1
        parts += [first[begin:stop]] * (stop > before)
    for part in sorted(parts, key=len, reverse=True)[:3]:
        yield from (("contains", each) for each in dict.fromkeys((part.strip(" ,;|'"), part)) if each)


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
    view, terms = draft.view, draft.terms(*_ANY_TYPE[:-1]) if goal.size > 2 else []
    found = [
        each
        for term in terms
        for each in _only_wanted(draft, goal, term)
        if not each.kept[goal.unwanted].any()
    ]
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


def _one_of(draft: Draft, term: Term, values: Sequence[int]) -> Condition:
    """The values are places among the term's `ranks`."""
    places, count = draft.view.ranks(term)
    are_equal = [places == each for each in values]
    constants = [draft.view.constant(term, int(each.argmax())) for each in are_equal]
    choice = -0.5 if term.is_amount and constants == [number(0)] else len(values) * math.log(max(2, count))
    cost = (costs.EQUAL if len(values) == 1 else costs.ONE_OF + len(values)) + choice
    # People name a thing, rather than give its number.
    cost += costs.KEY_AS_AMOUNT * (term.is_key and term.type == "number") - term.is_name
    test = call("=" if len(values) == 1 else "in", term.expression, *constants)
    return Condition(np.logical_or.reduce(are_equal), term.cost + cost, term.parts, (test,))


def _other_than(draft: Draft, term: Term, value: int) -> Condition:
    equal = _one_of(draft, term, [value])
    test = call("<>", term.expression, draft.view.constant(term, int(equal.kept.argmax())))
    kept = ~equal.kept & ~np.isnan(draft.view.codes(term))
    return Condition(kept, equal.cost - costs.EQUAL + costs.NOT_EQUAL, term.parts, (test,))


def _only_wanted(draft: Draft, goal: Goal, term: Term) -> Iterator[Condition]:
    """Conditions that keep several of the wanted rows, and perhaps no other."""
    draft.view.bench.spend(25, draft.view.size // 3)
    yield from _emptiness(draft, term)
    places, count = draft.view.ranks(term)
    counts = np.bincount(places[goal.wanted], minlength=count + 1)
    counts[places[goal.unwanted]] = counts[count] = 0
    commonest = np.argsort(-counts, kind="stable")[:2].tolist()
    yield from (_one_of(draft, term, [each]) for each in commonest if counts[each] > 1)
    if term.type in ("number", "date") and not (term.date_part or term.is_key):
        for sign in (1, -1):
            codes = sign * draft.view.codes(term)
            if len(beyond := codes[codes > np.fmax.reduce(codes[goal.unwanted], initial=-np.inf)]) > 1:
                yield from _bounded(draft, term, sign, beyond.min())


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

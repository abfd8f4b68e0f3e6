"""The order that the given rows show."""

import itertools
import math

import numpy as np

from query_server.algebra.nodes import Order
from query_server.execute.vectors import first_rows
from query_server.infer.report.draft import Draft

_MOST_HIDDEN = 8
_LEAST_SURPRISE = math.log(6) - 0.01
_LEAST_SURPRISE_IF_HIDDEN = math.log(700)


def shown_order(draft: Draft) -> tuple[Order, ...]:
    """None where chance explains it, or where the cells rise, as they do in a table without an order.

    A few examples show an order only by being the first rows in it.
    """
    alignment, view = draft.alignment, draft.view
    known = np.flatnonzero(alignment.of_rows >= 0)
    rows = np.append(known, -1)[first_rows(alignment.of_rows[known], alignment.classes)][alignment.of_given]
    rows = rows[rows >= 0]
    surprise = math.lgamma(len(rows) + 1)
    if surprise < _LEAST_SURPRISE or not (draft.given.are_all or view.size >= 3 * len(rows)):
        return ()
    shown = [draft.shown[each] for each in sorted(draft.shown)]
    if _are_sorted([view.codes(term)[rows] for term in shown]):
        return ()
    hidden = [term for term in draft.terms("number", "date") if term not in shown and not term.is_key]
    # Among many columns, one is in order by chance.
    is_telling = surprise >= _LEAST_SURPRISE + math.log(2 * len(shown)) or not draft.given.are_all
    terms = [draft.shown[each] for each in draft.computed] + shown * is_telling
    terms = sorted(dict.fromkeys(terms), key=lambda term: not term.is_amount)
    terms = [term for term in terms if draft.given.are_all or term.is_amount or term.type == "date"]
    terms += hidden[:_MOST_HIDDEN] if surprise >= _LEAST_SURPRISE_IF_HIDDEN else []
    keys = [(term, sign) for term in terms for sign in (-1, 1)]
    codes = {(term, sign): sign * view.codes(term)[rows] for term, sign in keys}
    leading = [key for key in keys if _are_sorted([codes[key]]) and len(np.unique(codes[key])) > 1]
    if not draft.given.are_all:
        leading = [
            key
            for key in leading
            if np.count_nonzero(key[1] * view.codes(key[0]) < codes[key][-1]) < len(rows)
        ]
    choices = [[key] for key in leading if len(np.unique(codes[key])) == len(rows)]
    choices += [
        [first, second]
        for first, second in itertools.product(leading, [key for key in keys if key[0] in shown])
        if first[0] is not second[0] and _are_sorted([codes[first], codes[second]])
    ]
    choices += [[key] for key in leading]
    return tuple(Order(term.expression, sign < 0) for term, sign in choices[0]) if choices else ()


def _are_sorted(keys: list[np.ndarray]) -> bool:
    return bool((np.diff(np.lexsort(keys[::-1])) > 0).all())

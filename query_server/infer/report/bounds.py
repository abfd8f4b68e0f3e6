"""The bound that a person would have written, of all that lie between two values."""

import math
import re

import numpy as np

from query_server.algebra.nodes import call
from query_server.execute.passing import constant_of
from query_server.infer.report import costs
from query_server.infer.report.terms import Term, made_of
from query_server.resolve.literals import to_moment


def bound(term: Term, kept: float, dropped: float, values: int) -> Term:
    """A test that the one code passes and the other fails, on a term with so many different values."""
    low, high = sorted((kept, dropped))
    limit = _roundest_date(low, high) if term.type == "date" else _roundest_number(low, high, kept)
    is_strict = limit == dropped or (limit != kept and term.type != "date")
    function = (">" if kept > dropped else "<") + "=" * (not is_strict)
    if term.type == "date" and kept < dropped:
        function = "<"
    cost = costs.BOUND + costs.KEY_AS_AMOUNT * term.is_key
    cost += min(math.log(max(2, values - 1)), _cost_of_digits(limit, term.type == "date"))
    constant = constant_of(term.type, limit)
    title = f"{term.title} {function} {str(constant.value).removesuffix('.0')}"
    test = made_of(call(function, term.expression, constant), "boolean", title, 0.0, term)
    test.parts = {**test.parts, test.expression: cost}
    return test


def _cost_of_digits(limit: float, is_date: bool) -> float:
    if is_date:
        digits = re.sub(r"(-01)*T00:00:00$", "", to_moment(limit).isoformat())[3:].replace("-", "")
        return costs.DIGIT * (1 + len(digits) / 2)
    return (
        0.0
        if limit in (0, 1)
        else costs.DIGIT * (1 + len(f"{abs(limit):e}".split("e")[0].replace(".", "").rstrip("0")))
    )


def _roundest_number(low: float, high: float, preferred: float) -> float:
    if plain := [each for each in (0.0, 1.0) if low <= each <= high]:
        return plain[0]
    for power in range(math.ceil(math.log10(max(abs(low), abs(high)))), -12, -1):
        for step in (10.0**power, 10.0**power / 2):
            if low <= preferred <= high and round(preferred / step, 9) % 1 == 0:
                return preferred
            if low <= (limit := round(math.ceil(low / step) * step, 12)) <= high:
                return limit
    return preferred


def _roundest_date(low: float, high: float) -> float:
    """The start of a period, after the one moment and not after the other."""
    for unit in "YMDhm":
        start = np.datetime64(math.floor(high), "s").astype(f"datetime64[{unit}]")
        if (limit := float(start.astype("datetime64[s]").astype(np.int64))) > low:
            return limit
    return high

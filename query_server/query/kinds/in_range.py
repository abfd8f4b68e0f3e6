"""The number or date lies within one or two bounds, such as ">= 10" and "< 20"."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.kernels.arrays import int32s
from gqbe_common.probes.values import LocateValues
from gqbe_common.values import ValueType
from query_server.algebra.nodes import Expression, all_of, call
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask, done
from query_server.query import node_sets
from query_server.query.core import ENTITY
from query_server.query.evidence import Evidence, Proposals
from query_server.query.kind import Kind, Placed
from query_server.query.model import Test
from query_server.query.node_sets import NodeSet
from query_server.query.operands import Operands, Tested, typed_constant
from query_server.query.thresholds import Ranges, likely_ranges
from query_server.resolve.literals import DAY, read_spans, write_code

_BOUND = re.compile(r"\s*([<>]=?)\s*(.+)")
_OFFSET = re.compile(r":\d\d(?:\.\d+)?\s*(?:[ap]m\s*)?(?:UTC|GMT)?[+-](?!00:?(?:00)?$)\d", re.IGNORECASE)


class InRange(Kind):
    name = "in_range"

    def read(self, reader: GraphReader, label: int, operands: Sequence[str]) -> Rounds[Test]:
        info = reader.info
        if label == ENTITY or info.value_types[label] not in (ValueType.NUMBER, ValueType.DATE):
            subject = "an entity" if label == ENTITY else info.label_names[label]
            raise InvalidRequestError(f"Only a number or a date lies in a range, and {subject} is neither.")
        interval(tuple(operands), int(info.value_types[label]))
        return super().read(reader, label, operands)

    def passing(self, reader: GraphReader, tests: Sequence[Placed]) -> Rounds[list[NodeSet]]:
        codes = [interval(test.texts, int(reader.info.value_types[label])) for label, test in tests]
        labels = int32s([label for label, _ in tests]).repeat(2)
        (bounds,) = yield from ask(LocateValues(labels, np.array(codes, np.float64).ravel()))
        return [node_sets.between(*pair) for pair in bounds.reshape(-1, 2).tolist()]

    def expression(self, test: Test, tested: Tested, operands: Operands) -> Expression:
        assert tested.value_type is not None
        bounds = []
        for operand in test.texts:
            sign, text = split_bound(operand)
            code = read_spans(text, tested.value_type)[0].low
            if tested.value_type == ValueType.DATE:
                low, high = interval((operand,), ValueType.DATE)
                sign, code = (">=", low) if sign[0] == ">" else ("<", high)
            bounds.append(call(sign, tested.cell, typed_constant(code, tested.value_type)))
        return all_of(bounds)

    def accepts_total(self, test: Test, total: float) -> bool:
        low, high = interval(test.texts, ValueType.NUMBER)
        return low <= total < high

    def propose(self, reader: GraphReader, evidence: Evidence) -> Rounds[list[Proposals]]:
        def proposals(ranges: Ranges) -> Proposals:
            def test(position: int) -> Test:
                value_type = evidence.info.value_types.item(
                    evidence.paths.labels.item(ranges.paths.item(position))
                )
                low, high = ranges.lows.item(position), ranges.highs.item(position)
                return range_test(low, high, value_type)

            return Proposals(ranges.paths, ranges.priors, ranges.masks, ranges.shares, test)

        return done(list(map(proposals, likely_ranges(evidence))))


def range_test(low: float, high: float, value_type: int) -> Test:
    """For the codes from `low` up to `high`."""
    return Test(KIND.name, (), (), _write_bounds(low, high, value_type))


def split_bound(operand: str) -> tuple[str, str]:
    if not (bound := _BOUND.fullmatch(operand)):
        raise InvalidRequestError(f'{operand!r:.80} is no bound. Write one like ">= 10" or "< 2021-03-04".')
    return bound[1], bound[2].strip()


@lru_cache(4096)
def interval(operands: tuple[str, ...], value_type: int) -> tuple[float, float]:
    """The codes from the first up to the second lie within the bounds. A date stands for its whole day."""
    if not 1 <= len(operands) <= 2:
        raise InvalidRequestError("A range has one or two bounds.")
    low, high = -math.inf, math.inf
    for sign, text in map(split_bound, operands):
        if value_type == ValueType.DATE and _OFFSET.search(text):
            raise InvalidRequestError(
                f"{text!r:.80} has a time zone, and times are compared as the data shows them. "
                "Write it without one. A database's times with a zone are shown in UTC."
            )
        spans = read_spans(text, value_type)
        if len(spans) != 1:
            what = "a date such as 2021-03-04" if value_type == ValueType.DATE else "a number such as 1234.5"
            raise InvalidRequestError(
                f"{text!r:.80} {'can be read in two ways' if spans else 'is no bound'}. Write {what}."
            )
        code = spans[0].low if sign in (">=", "<") else spans[0].high
        low, high = (max(low, code), high) if sign[0] == ">" else (low, min(high, code))
    return low, high


def _write_bounds(low: float, high: float, value_type: int) -> tuple[str, ...]:
    """The operands for an interval. A bound that is the float after a number is written with that number."""
    if value_type == ValueType.DATE and math.isfinite(high - low):
        first, last = write_code(low, value_type), write_code(high - DAY, value_type)
        if first.endswith("01-01") and last.endswith("12-31"):
            first, last = first[:4], last[:4]
        return f">= {first}", f"<= {last}"
    bounds = []
    for code, at, past in ((low, ">=", ">"), (high, "<", "<=")):
        if math.isfinite(code):
            text = write_code(0.0 if code == math.ulp(0) else code, value_type)
            bounds.append(f"{past if value_type == ValueType.NUMBER and float(text) < code else at} {text}")
    return tuple(bounds)


KIND = InRange()

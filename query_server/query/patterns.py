"""Reads the tests of a pattern, and finds the nodes that pass them."""

from collections.abc import Sequence
from typing import NamedTuple

from gqbe_common.values import ValueType
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.query.core import Core, label_after
from query_server.query.kind import Placed
from query_server.query.kinds import find_passing, kind_named
from query_server.query.model import Condition, Pattern, Query, Test
from query_server.query.validation import expect


class Draft(NamedTuple):
    """A pattern whose tests are still as a person wrote them: a kind and its operands."""

    tests: list[tuple[str, tuple[str, ...]]]
    branches: list[tuple[int, "Draft"]]


def bind_pattern(reader: GraphReader, label: int, draft: Draft) -> Rounds[Pattern]:
    """The pattern for a node that is a value of `label`, or an entity."""
    own = [_bind_test(reader, label, kind, operands) for kind, operands in draft.tests]
    branches = [
        bind_pattern(reader, label_after(reader.info, step), branch) for step, branch in draft.branches
    ]
    bound = yield from together([*own, *branches])
    steps = [step for step, _ in draft.branches]
    return Pattern(tuple(bound[: len(own)]), tuple(zip(steps, bound[len(own) :], strict=True)))


def with_passing(reader: GraphReader, core: Core, conditions: Sequence[Condition]) -> Rounds[list[Condition]]:
    """The conditions, with the nodes that pass each test for which those are not known yet."""
    info = reader.info
    open_tests: dict[Placed, None] = {}

    def collect(pattern: Pattern, label: int) -> bool:
        """Whether the pattern has an open test."""
        is_open = False
        for test in pattern.tests:
            if not test.passing:
                open_tests[label, test], is_open = None, True
        for step, end in pattern.branches:
            is_open |= collect(end, label_after(info, step))
        return is_open

    def complete(pattern: Pattern, label: int) -> Pattern:
        tests = tuple([found.get((label, test), test) for test in pattern.tests])
        return Pattern(
            tests, tuple([(step, complete(end, label_after(info, step))) for step, end in pattern.branches])
        )

    are_open = [collect(each.pattern, core.labels[each.variable]) for each in conditions]
    found = dict(zip(open_tests, (yield from find_passing(reader, list(open_tests))), strict=True))
    return [
        Condition(each.variable, complete(each.pattern, core.labels[each.variable]), *each[2:])
        if is_open
        else each
        for each, is_open in zip(conditions, are_open, strict=True)
    ]


def bind_total_tests(reader: GraphReader, query: Query, column: int, draft: Draft) -> Rounds[Pattern]:
    """A number is compared as it is worked out. The first or last date is a node, and is tested as one."""
    if (total_type := query.total_type(reader.info, column)) != ValueType.NUMBER:
        expect(
            total_type == ValueType.DATE and all(kind == "in_range" for kind, _ in draft.tests),
            "a least or greatest value can be tested only if it is a number, or with bounds if it is a date",
        )
        return (yield from bind_pattern(reader, query.core.labels[query.columns[column].variable], draft))
    tests = tuple(Test(kind, (), (), operands) for kind, operands in draft.tests)
    for test in tests:
        kind_named(test.kind).accepts_total(test, 0.0)
    return Pattern(tests)


def _bind_test(reader: GraphReader, label: int, kind: str, operands: Sequence[str]) -> Rounds[Test]:
    placed: Placed = label, (yield from kind_named(kind).read(reader, label, operands))
    return (yield from find_passing(reader, [placed]))[0]

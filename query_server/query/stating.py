"""Turns stated comparisons into conditions of a query."""

from collections.abc import Sequence

from gqbe.errors import InvalidRequestError
from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Int32s
from gqbe_common.values import ValueType
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import together
from query_server.query.core import ENTITY, label_after
from query_server.query.model import Condition, Numbers, Pattern, Query
from query_server.query.patterns import Draft, bind_pattern, bind_total_tests
from query_server.query.places import find_place
from query_server.query.validation import MAX_CONDITION_EDGES, MAX_OPERANDS
from query_server.query.where import Stated


def state_conditions(
    reader: GraphReader, query: Query, matches: Int32s, parsed: Sequence[Sequence[Stated]]
) -> list[Condition]:
    """`matches` are the examples'. The comparisons of one text hold of the same related rows."""
    drafts: list[tuple[Condition, Draft]] = []
    for comparisons in parsed:
        shared: dict[tuple[int, Numbers], Draft] = {}
        for stated in comparisons:
            if len(stated.names) > MAX_CONDITION_EDGES // 2 or (
                stated.test and len(stated.test[1]) > MAX_OPERANDS
            ):
                raise InvalidRequestError(
                    f"A condition may have {MAX_CONDITION_EDGES // 2} names and {MAX_OPERANDS:,} values."
                )
            variable, steps, _, _ = find_place(reader, query, matches, stated)
            if not steps and not stated.test:
                if query.core.labels[variable] == ENTITY or stated.is_count:
                    raise InvalidRequestError(
                        f"Say what {stated.names[0]} has or lacks, as in count(A.orders) = 0."
                    )
                variable, steps = query.core.owner(variable), (2 * query.core.labels[variable],)
            if steps and stated.test and stated.at_most == 0:
                # As in SQL, NOT LIKE and NOT BETWEEN do not hold of a missing value.
                drafts.append((Condition(variable, Pattern()), _path_draft(steps)))
            is_plain = (stated.at_least, stated.at_most) == (1, None)
            key = variable, steps[:1]
            if not (is_plain and key in shared):
                drafts.append(
                    (Condition(variable, Pattern(), stated.at_least, stated.at_most), Draft([], []))
                )
            draft = shared.setdefault(key, drafts[-1][1]) if is_plain else drafts[-1][1]
            for step in steps:
                if step not in dict(draft.branches):
                    draft.branches.append((step, Draft([], [])))
                draft = dict(draft.branches)[step]
            if stated.test:
                label = label_after(reader.info, steps[-1]) if steps else query.core.labels[variable]
                draft.tests.append(_with_flags_as_numbers(reader.info, label, *stated.test))
    searches = [
        bind_total_tests(reader, query, condition.variable, draft)
        if query.tests_total(condition) and not draft.branches
        else bind_pattern(reader, query.core.labels[condition.variable], draft)
        for condition, draft in drafts
    ]
    return [
        condition._replace(pattern=pattern)
        for (condition, _), pattern in zip(drafts, reader.run(together(searches)), strict=True)
    ]


def _path_draft(steps: Numbers) -> Draft:
    return Draft([], [(steps[0], _path_draft(steps[1:]))] if steps else [])


def _with_flags_as_numbers(
    info: GraphInfo, label: int, kind: str, operands: tuple[str, ...]
) -> tuple[str, tuple[str, ...]]:
    """SQLite and MySQL store true and false as 1 and 0."""
    if label != ENTITY and info.value_types[label] == ValueType.NUMBER:
        operands = tuple({"true": "1", "false": "0"}.get(each, each) for each in operands)
    return kind, operands

"""Adds conditions as people state them, such as `A.supplier.country IN ('Norway', 'Sweden')`, to a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from gqbe.errors import InvalidRequestError
from gqbe_common.kernels.arrays import Int32s
from query_server.algebra import nodes
from query_server.algebra.nodes import Attribute, Call, Expression, Relation, Step, all_of, any_of
from query_server.algebra.scopes import free_names
from query_server.schema.catalog import Catalog
from query_server.sql.conditions import DIALECT, ConditionReader
from query_server.sql.expressions import operands
from query_server.sql.outline import Outline
from query_server.sql.parsing import SqlError, parse, too_deep
from query_server.sql.paths import Paths
from query_server.sql.terms import boolean_term, negation
from query_server.sql.totals import has_total

MAX_PARTS = 16
_MAY_FILL = ("coalesce", "if", "is_empty")


class Stated(NamedTuple):
    """Comparisons that must hold together, since they are about the same related rows."""

    condition: Expression
    """In the names of the outline's base."""
    text: str


def with_where(catalog: Catalog, relation: Relation, texts: Sequence[str]) -> Relation:
    """`A`, `B` and so on are the relation's columns."""
    if not texts:
        return relation
    where = Where(catalog, relation)
    conditions = where.read(texts)
    with _explaining(" AND ".join(texts)):
        return where.outline.with_conditions([flattened(each.condition) for each in conditions])


@contextmanager
def _explaining(text: str) -> Iterator[None]:
    try:
        yield
    except (SqlError, RecursionError) as error:
        cause = error if isinstance(error, SqlError) else too_deep()
        raise InvalidRequestError(
            f"Cannot use the condition {text!r:.200}: {cause}. "
            "Write it like B < 10, A.Country = 'Brazil' or count(A.orders) = 0.",
            text=text,
        ) from None


class Where:
    def __init__(
        self, catalog: Catalog, relation: Relation, examples: Mapping[str, Int32s] | None = None
    ) -> None:
        self.outline = Outline(catalog, relation)
        self._paths = Paths(catalog, self.outline, examples or {})
        self._reader = ConditionReader(catalog, self._paths, self.outline.new_name)
        self.comparisons = self._reader.comparisons

    def read(self, texts: Sequence[str]) -> list[Stated]:
        stated = []
        for text in texts:
            with _explaining(text):
                stated.append(self._read_text(text))
        return (
            self._in_any_rows(stated)
            if self.outline.groups_one_table()
            else [p for each in stated for p in each]
        )

    def _read_text(self, text: str) -> list[Stated]:
        parts = [*operands(parse(text, DIALECT, is_condition=True))]
        if len(parts) > MAX_PARTS:
            raise SqlError(f"it has more than {MAX_PARTS} parts")
        self._paths.taken = {}
        conditions = [
            self._reader.counted(boolean_term(self._reader.condition(each))).value for each in parts
        ]
        return [
            Stated(
                self._closed(_joined([conditions[at] for at in group]), frozenset()),
                text if len(group) == len(parts) else exp.and_(*[parts[at] for at in group]).sql(DIALECT),
            )
            for group in self._groups(conditions, frozenset())
        ]

    # Related rows. A path to several of them holds if one passes.

    def _needs(self, condition: Expression, bound: frozenset[str]) -> list[Step]:
        """The steps that lead to its free variables, in order."""
        steps, names = self._paths.steps, [*free_names(condition)]
        for name in names:
            names += [steps[name].source] if name in steps else []
        return [step for name, step in steps.items() if name in names and name not in bound]

    def _groups(self, conditions: Sequence[Expression], bound: frozenset[str]) -> list[list[int]]:
        """The positions of those that share related rows."""
        groups: list[tuple[list[int], set[Step]]] = []
        for place, condition in enumerate(conditions):
            places, steps = [place], set(self._needs(condition, bound))
            for other in [each for each in groups if each[1] & steps]:
                groups.remove(other)
                places, steps = other[0] + places, other[1] | steps
            groups.append((sorted(places), steps))
        return [places for places, _ in groups]

    def _closed(self, condition: Expression, bound: frozenset[str]) -> Expression:
        """With each related variable in an EXISTS, as far inside as the comparisons that share it allow."""
        if not (needed := self._needs(condition, bound)):
            return condition
        function = condition.function if type(condition) is Call and condition not in self.comparisons else ""
        arguments = condition.arguments if type(condition) is Call else ()
        if function == "or":
            return any_of([self._closed(each, bound) for each in arguments])
        if function == "and":
            present = [each for each in arguments if not _is_call(each, "is_empty")]
            uses = Counter(step for each in present for step in self._needs(each, bound))
            shared = [
                step
                for step in needed
                if uses[step] > 1 or (uses[step] and self._is_lacking(arguments, step))
            ]
            inner = bound | {step.target for step in shared}
            return _exists(shared, _joined([self._closed(each, inner) for each in arguments]))
        if function == "is_empty":
            is_last = arguments[0] == nodes.Name(needed[-1].target)
            return negation(_exists(needed, None if is_last else negation(condition)))
        if function == "not" and _is_call(arguments[0], "is_empty"):
            return negation(self._closed(arguments[0], bound))
        if any(type(each) is Call and each.function in _MAY_FILL for each in nodes.walk(condition)):
            is_known = condition in self.comparisons and type(self.comparisons[condition].cell) is not Call
            needed = needed if is_known else [replace(step, optional=True) for step in needed]
        if has_total(condition):
            raise SqlError("it compares related rows with a total of the table")
        return _exists(needed, condition)

    def _is_lacking(self, conditions: Sequence[Expression], step: Step) -> bool:
        """Whether one of them says that the step's end lacks something."""
        lacks = (each for each in conditions if _is_call(each, "is_empty"))
        return any(step in self._needs(each, frozenset()) for each in lacks)

    # Groups of rows of one table.

    def _in_any_rows(self, texts: list[list[Stated]]) -> list[Stated]:
        """Separate conditions on what the table does not show may be met by different rows of a group.

        A total is over the rows that meet them all. Where several ask for values of one attribute, it is
        over the rows that have any of those.
        """
        outline, kept, hidden = self.outline, list[Stated](), list[Stated]()
        for parts in texts:
            own = [each for each in parts if self._is_about_hidden(each.condition)]
            kept += [each for each in parts if each not in own]
            if own:
                hidden.append(
                    Stated(
                        _joined([each.condition for each in own]),
                        " AND ".join(f"({e.text})" if own[1:] else e.text for e in own),
                    )
                )
        if len(hidden) < 2:
            return [each for parts in texts for each in parts]
        if not outline.totals:
            return [
                *kept,
                hidden[0],
                *(Stated(outline.in_any_row(flattened(c)), text) for c, text in hidden[1:]),
            ]
        rivals: dict[Expression | None, list[Stated]] = {}
        for each in hidden:
            comparison = self.comparisons.get(each.condition)
            rivals.setdefault(
                comparison.cell if comparison and comparison.kind == "one_of" else None, []
            ).append(each)
        for cell, own in rivals.items():
            if cell is None or len(own) == 1:
                kept += own
            else:
                kept.append(
                    Stated(any_of([each.condition for each in own]), " OR ".join(each.text for each in own))
                )
                kept += [Stated(outline.in_any_row(condition), text) for condition, text in own]
        return kept

    def _is_about_hidden(self, condition: Expression) -> bool:
        if has_total(condition) or not free_names(condition).isdisjoint(self.outline.totals):
            return False
        keys = self.outline.keys or ()
        return any(
            (type(each) is Attribute and each not in keys) or (type(each) is nodes.Match and each.related)
            for each in nodes.walk(condition)
        )


def _is_call(expression: Expression, function: str) -> bool:
    return type(expression) is Call and expression.function == function


def _joined(conditions: Sequence[Expression]) -> Expression:
    """Unlike `all_of`, it leaves each of them whole."""
    return Call("and", tuple(conditions)) if len(conditions) > 1 else conditions[0]


def _exists(steps: Sequence[Step], condition: Expression | None) -> Expression:
    """A match starts at one variable, so steps from several are nested."""
    if not steps:
        return condition or nodes.TRUE
    own, reached = [], {steps[0].source}
    for step in steps:
        if step.source in reached:
            own.append(step)
            reached.add(step.target)
    match = nodes.Match(steps[0].source, steps=tuple(own), related=True)
    inner = _exists([step for step in steps if step not in own], condition)
    return nodes.Exists(match if inner == nodes.TRUE else nodes.Filter(match, inner))


def flattened(node: Expression) -> Expression:
    node = nodes.with_children(node, flattened)
    return all_of([node]) if _is_call(node, "and") else node

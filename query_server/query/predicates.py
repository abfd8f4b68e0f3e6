"""The conditions of a bound query, as expressions of the algebra."""

from collections.abc import Sequence

from gqbe_common.graph import Kind
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Step, all_of, call, filtered, number
from query_server.algebra.scopes import namer
from query_server.language.english import singular, words
from query_server.query.core import ENTITY, Core, label_after
from query_server.query.kinds import kind_named
from query_server.query.model import UNBOUND, Condition, Pattern, Test
from query_server.query.operands import Operands, Tested, is_not_met
from query_server.resolve.labels import describe_label
from query_server.schema.catalog import Catalog


class Predicates:
    """It also names the columns of a query's matches, so that no two have one name."""

    def __init__(self, catalog: Catalog, operands: Operands) -> None:
        self._catalog, self._info, self._operands = catalog, catalog.info, operands
        self._taken: set[str] = set()

    def reserve(self, names: Sequence[str]) -> None:
        self._taken.update(names)

    def new_name(self, wanted: str) -> str:
        return namer(self._taken)(singular(words(wanted)).lower() or "entity")

    def step(self, source: str, step: int, optional: bool = False, noun: str = "") -> Step:
        label = describe_label(self._info, step >> 1)
        noun = label.name if self._info.leads_to_value(step) else noun or self._info.step_types[step ^ 1]
        return Step(source, label.id, self.new_name(noun), bool(step & 1), optional, label.kind)

    def attribute(self, source: str, step: int) -> nodes.Attribute | None:
        """Where the step leads to at most one value."""
        if step & 1 or self._info.kind_of(step >> 1) != Kind.VALUE:
            return None
        column = self._catalog.column(self._info.label_ids[step >> 1])
        return nodes.Attribute(column.id, source) if column.is_single and not column.copies else None

    def of_tests(self, tests: Sequence[Test], tested: Tested) -> list[Expression]:
        return [kind_named(test.kind).expression(test, tested, self._operands) for test in tests]

    def of_total(self, condition: Condition, total: Tested) -> Expression:
        passes = all_of(self.of_tests(condition.pattern.tests, total))
        return is_not_met(passes) if condition.negated else passes

    def of_condition(self, condition: Condition, core: Core, cells: dict[int, Expression]) -> Expression:
        """`cells` has what stands at each variable. It is never empty where a condition tests it."""
        variable, pattern = condition.variable, condition.pattern
        tested = Tested.of_label(self._info, cells[variable], core.labels[variable])
        if not pattern.branches and not condition.counts:
            passes = all_of(self.of_tests(pattern.tests, tested))
            return tested.fails(passes) if condition.negated else passes
        start = name_of(cells[core.owner(variable)])
        end = None if condition.other == UNBOUND else cells[condition.other]
        if core.labels[variable] == ENTITY and end is None and not condition.counts:
            if not condition.negated:
                branches = [self._has(start, branch) for branch in pattern.branches]
                return all_of([*self.of_tests(pattern.tests, tested), *branches])
            ((step, leaf), *others) = pattern.branches
            if not (others or pattern.tests or any(leaf)) and (value := self.attribute(start, step)):
                return call("is_empty", value)
        steps: list[Step] = []
        filters: list[Expression] = []
        if core.labels[variable] != ENTITY:
            # A match starts at an entity, so it takes the step to this very value again.
            steps.append(self.step(start, 2 * core.labels[variable]))
            filters.append(call("=", Name(steps[0].target), tested.cell))
        root = Name(steps[0].target if steps else start)
        last = self._unfold(root, core.labels[variable], pattern, steps, filters)
        if end is not None:
            filters.append(call("=", last, end))
        if not steps:
            return _once(all_of(filters), condition)
        return _so_many(_related(start, steps, filters), condition)

    def _has(self, start: str, branch: tuple[int, Pattern]) -> Expression:
        steps: list[Step] = []
        filters: list[Expression] = []
        self._unfold(Name(start), ENTITY, Pattern((), (branch,)), steps, filters)
        return nodes.Exists(_related(start, steps, filters)) if steps else all_of(filters)

    def _unfold(
        self, cell: Expression, label: int, pattern: Pattern, steps: list[Step], filters: list[Expression]
    ) -> Expression:
        """Adds the steps and the filters that match a pattern at a cell. Gives the cell at which it ends."""
        last = cell
        filters += self.of_tests(pattern.tests, Tested.of_label(self._info, cell, label))
        for step, end in pattern.branches:
            target: Expression | None = None if end.branches else self.attribute(name_of(cell), step)
            if target is None:
                steps.append(self.step(name_of(cell), step))
                target = Name(steps[-1].target)
            elif not end.tests or (
                all(test.kind == "none_of" for test in end.tests)
                and Tested.of_label(self._info, target, step >> 1).has_texts
            ):
                filters.append(is_known(target))
            last = self._unfold(target, label_after(self._info, step), end, steps, filters)
        return last


def name_of(cell: Expression) -> str:
    assert isinstance(cell, Name)
    return cell.name


def is_known(cell: Expression) -> Expression:
    return call("not", call("is_empty", cell))


def _related(start: str, steps: Sequence[Step], filters: Sequence[Expression]) -> nodes.Relation:
    return filtered(nodes.Match(start, "", tuple(steps), related=True), filters)


def _once(matches: Expression, condition: Condition) -> Expression:
    """For a pattern that has one match or none."""
    if condition.at_least:
        return matches if condition.at_least == 1 else nodes.FALSE
    return is_not_met(matches) if condition.negated else nodes.TRUE


def _so_many(matches: nodes.Relation, condition: Condition) -> Expression:
    if not condition.counts:
        return call("not", nodes.Exists(matches)) if condition.negated else nodes.Exists(matches)
    count = nodes.Scalar(nodes.Aggregate(matches, (), (("count", nodes.Total("count")),)))
    least, most = condition.at_least, condition.at_most
    if least == most:
        return call("=", count, number(least))
    bounds = [call(">=", count, number(least))] if least else []
    return all_of(bounds if most is None else [*bounds, call("<=", count, number(most))])

"""The relations of a bound query: its matches, its table and its ranking."""

from collections.abc import Sequence

from gqbe.results import Shows
from gqbe_common.graph import Kind
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Relation, all_of, any_of, call, filtered, number
from query_server.query.core import ENTITY
from query_server.query.model import UNBOUND, Condition, Numbers, Query
from query_server.query.nouns import Nouns
from query_server.query.operands import Operands, Tested, is_not_met
from query_server.query.predicates import Predicates, is_known, name_of
from query_server.schema.catalog import Catalog

_TOTALS: dict[Shows, nodes.TotalName] = {
    "count": "count",
    "distinct_count": "count",
    "sum": "sum",
    "mean": "mean",
    "least": "least",
    "greatest": "greatest",
}
_LONGEST_CHAIN = 50
"""Of one `if` in another."""


class Relations:
    def __init__(self, catalog: Catalog, query: Query, answers: Sequence[Numbers] = ()) -> None:
        self._catalog, self._info, self._query, self._core = catalog, catalog.info, query, query.core
        self._answers = answers
        self._operands = Operands(catalog.reader, query.mentions().union(*answers))
        self._predicates = Predicates(catalog, self._operands)
        self._titles = Nouns(self._info, query, self._operands.names).titles()
        self._keys = list(dict.fromkeys(query.key_variables()))
        self._tested = {
            variable
            for each in query.conditions
            if not query.tests_total(each)
            for variable in (each.variable, each.other)
        }
        self._cells: dict[int, Expression] = {}
        """What stands at each variable, in a match."""

    def matches(self) -> Relation:
        """A column for each variable of the core."""
        matches = self._matches()
        return nodes.Project(
            matches, tuple([(str(each), self._cells[each]) for each in self._core.variables])
        )

    def table(self) -> Relation:
        matches = self._matches()
        if any(column.is_total or column.shows == "description" for column in self._query.columns):
            return self._shown(*self._groups(matches, ()))
        rows = self._shown(matches, self._cells, {})
        return rows if self._are_rows_distinct() else nodes.Distinct(rows)

    def ranking(self) -> Relation:
        query, matches, name = self._query, self._matches(), self._predicates.new_name("score")
        weighted = [each for each in query.conditions if each.points and not each.required]
        of_matches = [
            self._points(each, self._meets(each)) for each in weighted if not query.tests_total(each)
        ]
        best = [(name, nodes.Total("greatest", _added(of_matches)))] if of_matches else []
        groups, keys, totals = self._groups(matches, best)
        scores: list[Expression] = [Name(name) for name, _ in best]
        scores += [
            self._points(each, self._total_meets(each, totals))
            for each in filter(query.tests_total, weighted)
        ]
        if scores and not self._core.paths and not any(each.required for each in query.conditions):
            groups = nodes.Filter(groups, call(">", _added(scores), number(0)))
        order = [nodes.Order(_added(scores), descending=True)] if scores else []
        if self._answers:
            order.append(nodes.Order(place_among([self._is_row(row, keys) for row in self._answers])))
        ranked = nodes.Sort(groups, tuple(order)) if order else groups
        return self._shown(nodes.Limit(ranked, query.limit), keys, totals)

    def _matches(self) -> Relation:
        core, query, cells = self._core, self._query, self._cells
        root = core.owner(self._keys[0])
        conditions = [each for each in query.conditions if each.required and not query.tests_total(each)]
        start_type = self._type_of(root, conditions)
        cells[root] = Name(self._predicates.new_name(start_type))
        steps, filters = [], []
        for source, step, target in (hop for level in core.levels(root) for hop in level):
            if value := self._predicates.attribute(name_of(cells[source]), step):
                cells[target] = value
                if not self._may_be_empty(target) and not self._is_implied(target):
                    filters.append(is_known(value))
            else:
                is_optional = self._may_be_empty(target)
                steps.append(
                    self._predicates.step(name_of(cells[source]), step, is_optional, core.types[target])
                )
                cells[target] = Name(steps[-1].target)
        filters += [
            call("<>", cells[one], cells[other])
            for one, other in core.apart
            if len({core.types[one], core.types[other]} - {""}) < 2 or not self._catalog.origins.tables
        ]
        if some := self._never_all_empty():
            filters.append(any_of([is_known(cells[variable]) for variable in some]))
        filters += map(self._meets, conditions)
        filters += [self._is_not_row(row) for row in query.excluded]
        return filtered(nodes.Match(name_of(cells[root]), start_type, tuple(steps)), filters)

    def _type_of(self, root: int, conditions: list[Condition]) -> str:
        """That of every entity at the root. A condition that says no more than this is taken off the list."""
        for condition in conditions:
            if condition.variable == root and (node := _type_in(self._catalog, condition)) != UNBOUND:
                conditions.remove(condition)
                return self._operands.names[node].name
        hops, step_types = self._core.hops_from[root], self._info.step_types
        needed = [hop for hop in hops if not self._may_be_empty(hop.target)]
        if name := next(filter(None, [step_types[hop.step] for hop in needed]), ""):
            return name
        types = {step_types[hop.step] for hop in hops}
        return types.pop() if len(types) == 1 and not needed else ""

    def _may_be_empty(self, variable: int) -> bool:
        is_value = self._core.labels[variable] != ENTITY
        return is_value and not self._query.limit and variable not in self._tested

    def _is_implied(self, value: int) -> bool:
        """Whether a required condition holds only where there is a value."""
        return any(
            each.variable == value
            and each.required
            and each.at_least
            and not self._query.tests_total(each)
            and each.pattern.tests
            and all(test.kind != "none_of" for test in each.pattern.tests)
            for each in self._query.conditions
        )

    def _never_all_empty(self) -> list[int]:
        """A row needs one of its keys or, if nothing else says what the rows are, one of its values."""
        if all(map(self._may_be_empty, self._keys)):
            return self._keys
        others = [
            variable for variable in self._core.variables if variable != self._core.owner(self._keys[0])
        ]
        if all(map(self._may_be_empty, others)):
            return [variable for variable in others if variable in self._keys] or others
        return []

    def _meets(self, condition: Condition) -> Expression:
        return self._predicates.of_condition(condition, self._core, self._cells)

    def _tested_cell(self, variable: int, cells: dict[int, Expression]) -> Tested:
        return Tested.of_label(self._info, cells[variable], self._core.labels[variable])

    def _is_row(self, row: Numbers, cells: dict[int, Expression]) -> Expression:
        pairs = dict(zip(self._query.key_variables(), map(self._operands.constant, row), strict=True))
        return all_of([self._tested_cell(key, cells).is_among([value]) for key, value in pairs.items()])

    def _is_not_row(self, row: Numbers) -> Expression:
        is_row, cells = (
            self._is_row(row, self._cells),
            [self._tested_cell(key, self._cells) for key in self._keys],
        )
        if any(map(self._may_be_empty, self._keys[1:] and self._keys)) or any(
            each.has_texts for each in cells
        ):
            return is_not_met(is_row)
        return cells[0].fails(is_row)

    def _are_rows_distinct(self) -> bool:
        """Whether each match gives another row, also in newer data: references lead to all but the keys."""
        known = list(self._keys)
        for source in known:
            for _, step, target in self._core.hops_from[source]:
                is_reference = (
                    not step & 1 and self._info.label_ids[step >> 1] in self._catalog.origins.references
                )
                if target not in known and is_reference:
                    known.append(target)
        return {*known} >= {*self._core.variables}

    def _groups(
        self, matches: Relation, more: Sequence[tuple[str, nodes.Total]]
    ) -> tuple[Relation, dict[int, Expression], dict[int, Expression]]:
        """The groups whose totals pass, their keys by variable, and their totals by column."""
        query, names = self._query, dict[int, str]()
        for title, column in zip(self._titles, query.columns, strict=True):
            if not column.is_total:
                names.setdefault(column.variable, title)
        totals = {
            position: nodes.Total(_TOTALS[shows], self._cells[variable], shows == "distinct_count")
            for position, (variable, shows) in enumerate(query.columns)
            if shows in _TOTALS
        }
        groups = nodes.Aggregate(
            matches,
            tuple([(name, self._cells[variable]) for variable, name in names.items()]),
            (*[(self._titles[position], total) for position, total in totals.items()], *more),
        )
        cells: dict[int, Expression] = {position: Name(self._titles[position]) for position in totals}
        bounds = [
            self._total_meets(each, cells)
            for each in filter(query.tests_total, query.conditions)
            if each.required
        ]
        return filtered(groups, bounds), {variable: Name(name) for variable, name in names.items()}, cells

    def _total_meets(self, condition: Condition, totals: dict[int, Expression]) -> Expression:
        position = condition.variable
        tested = Tested(totals[position], self._query.total_type(self._info, position))
        passes = all_of(self._predicates.of_tests(condition.pattern.tests, tested))
        return is_not_met(passes) if condition.negated else passes

    def _points(self, condition: Condition, is_met: Expression) -> Expression:
        """Whole numbers, so that equal scores are exactly equal."""
        return call("if", is_met, number(condition.points), number(0))

    def _shown(self, rows: Relation, keys: dict[int, Expression], totals: dict[int, Expression]) -> Relation:
        cells = [
            totals.get(position) or (keys[variable] if shows == "name" else call(shows, keys[variable]))
            for position, (variable, shows) in enumerate(self._query.columns)
        ]
        columns = tuple(zip(self._titles, cells, strict=True))
        groups = rows.input if isinstance(rows, nodes.Filter) else rows
        if isinstance(groups, nodes.Aggregate) and cells == [
            Name(name) for name, _ in (*groups.keys, *groups.totals)
        ]:
            return rows
        return nodes.Project(rows, columns)


def place_among(rows: Sequence[Expression]) -> Expression:
    """The position of the first of these conditions that is met, or else empty."""
    chains = []
    for start in range(0, len(rows), _LONGEST_CHAIN):
        chain: Expression = nodes.EMPTY
        for position in reversed(range(start, min(len(rows), start + _LONGEST_CHAIN))):
            chain = call("if", rows[position], number(position + 1), chain)
        chains.append(chain)
    return call("coalesce", *chains) if chains[1:] else chains[0]


def _added(numbers: Sequence[Expression]) -> Expression:
    """As a balanced tree, which stays shallow."""
    half = (len(numbers) + 1) // 2
    return call("+", _added(numbers[:half]), _added(numbers[half:])) if numbers[1:] else numbers[0]


def _type_in(catalog: Catalog, condition: Condition) -> int:
    """The type that a condition asks for, if that is all that it does."""
    _, (tests, branches), at_least, at_most, *_ = condition
    if tests or len(branches) != 1 or (at_least, at_most) != (1, None):
        return UNBOUND
    ((step, end),) = branches
    return end.pinned() if step in catalog.info.steps_of(Kind.TYPE) else UNBOUND

"""The matches of a bound query's core, or of a part of it, as a filtered `Match`."""

from collections.abc import Collection, Sequence

from gqbe_common.graph import Kind
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Relation, all_of, any_of, call, filtered
from query_server.query.core import ENTITY, Hop
from query_server.query.model import UNBOUND, Condition, Numbers, Query, along
from query_server.query.operands import Operands, Tested, is_not_met
from query_server.query.predicates import Predicates, is_known, name_of
from query_server.schema.catalog import Catalog

Cells = dict[int, Expression]
"""What stands at each variable."""


class Matches:
    def __init__(self, catalog: Catalog, query: Query, operands: Operands, predicates: Predicates) -> None:
        self._catalog, self._info, self._query, self._core = catalog, catalog.info, query, query.core
        self._operands, self._predicates = operands, predicates
        self._keys = list(dict.fromkeys(query.key_variables()))
        self._root, self._tested = query.core.owner(self._keys[0]), query.tested_variables()
        self._conditions = [
            each for each in query.conditions if each.required and not query.tests_total(each)
        ]
        self._type = self._take_type()

    def of(self, variables: Collection[int], is_nested: bool = False) -> tuple[Relation, Cells]:
        """Of variables that join the keys. A nested match leaves what is asked of a row to the outer one."""
        hops = [hop for level in self._core.levels(self._root) for hop in level]
        start = self._predicates.new_name(self._type)
        cells: Cells = {self._root: Name(start)}
        steps, filters = self._take([hop for hop in hops if hop.target in variables], cells, is_nested)
        filters += self._filters(cells, variables)
        if not is_nested:
            left = [hop for hop in hops if hop.source in variables and hop.target not in variables]
            needed = [Condition(u, along([step])) for u, step, v in left if not self._may_be_empty(v)]
            filters += [self.meets(each, cells) for each in needed]
            if some := self._never_all_empty():
                filters.append(any_of([is_known(cells[variable]) for variable in some if variable in cells]))
            filters += [self._is_not_row(row, cells) for row in self._query.excluded]
        return filtered(nodes.Match(start, self._type, steps), filters), cells

    def along(self, chain: Sequence[int], outer: Cells) -> tuple[Relation, Cells]:
        """Of the variables that lead on from the first, which the enclosing row has."""
        cells = dict(outer)
        steps, filters = self._take(self._core.route(chain[0], chain[-1]), cells, is_nested=True)
        rows = nodes.Match(name_of(outer[chain[0]]), "", steps, related=True) if steps else nodes.OneRow()
        return filtered(rows, filters + self._filters(cells, chain[1:])), cells

    def meets(self, condition: Condition, cells: Cells) -> Expression:
        return self._predicates.of_condition(condition, self._core, cells)

    def is_row(self, row: Numbers, cells: Cells) -> Expression:
        pairs = dict(zip(self._query.key_variables(), map(self._operands.constant, row), strict=True))
        return all_of([self._cell(key, cells).is_among([value]) for key, value in pairs.items()])

    def is_same(self, variable: int, one: Expression, other: Expression) -> Expression:
        """Empty cells are a group too, where the data has any."""
        core, is_equal = self._core, call("=", one, other)
        if not self._may_be_empty(variable):
            return is_equal
        owner = core.owner(variable)
        is_typed = core.types[owner] and variable not in core.optional
        if is_typed and core.populations[owner] == self._catalog.type_node(core.types[owner])[1]:
            return is_equal
        return call("or", is_equal, call("and", call("is_empty", one), call("is_empty", other)))

    def _take(
        self, hops: Sequence[Hop], cells: Cells, is_nested: bool
    ) -> tuple[tuple[nodes.Step, ...], list[Expression]]:
        """The steps for some hops, and filters for the values that must be there. `cells` gains theirs."""
        steps, filters = [], []
        for source, step, target in hops:
            is_optional = self._may_be_empty(target) and not (
                is_nested and target not in self._query.key_tree()
            )
            if value := self._predicates.attribute(name_of(cells[source]), step):
                cells[target] = value
                if not is_optional and not self._is_implied(target):
                    filters.append(is_known(value))
            else:
                noun = self._core.types[target]
                steps.append(self._predicates.step(name_of(cells[source]), step, is_optional, noun))
                cells[target] = Name(steps[-1].target)
        return tuple(steps), filters

    def _filters(self, cells: Cells, new: Collection[int]) -> list[Expression]:
        """Those that need a new variable, and no other than `cells` has."""
        types, is_database = self._core.types, bool(self._catalog.origins.tables)

        def is_due(*variables: int) -> bool:
            return all(each in cells for each in variables) and any(each in new for each in variables)

        # No row is in two tables.
        filters: list[Expression] = [
            call("<>", cells[one], cells[other])
            for one, other in self._core.apart
            if is_due(one, other) and not (is_database and len({types[one], types[other]} - {""}) == 2)
        ]
        due = [each for each in self._conditions if is_due(*{each.variable, each.other} - {UNBOUND})]
        return filters + [self.meets(each, cells) for each in due]

    def _take_type(self) -> str:
        """That of every entity at the root. A condition that says no more than this is taken off the list."""
        core, root, type_steps = self._core, self._root, self._info.steps_of(Kind.TYPE)
        for condition in self._conditions:
            _, (tests, branches), at_least, at_most, *_ = condition
            if (
                condition.variable == root
                and not tests
                and len(branches) == 1
                and (at_least, at_most) == (1, None)
            ):
                ((step, end),) = branches
                if step in type_steps and end.pinned() != UNBOUND:
                    self._conditions.remove(condition)
                    return self._operands.names[end.pinned()].name
        if not core.is_format_1:
            return core.types[root]
        hops = [hop for hop in core.hops_from[root] if not self._may_be_empty(hop.target)]
        types = {self._info.step_types[hop.step] for hop in hops or core.hops_from[root]}
        return max(types, default="") if hops or len(types) == 1 else ""

    def _may_be_empty(self, variable: int) -> bool:
        is_value = self._core.labels[variable] != ENTITY and not self._query.limit
        return variable in self._core.optional or (is_value and variable not in self._tested)

    def _is_implied(self, value: int) -> bool:
        """Whether a condition holds only where there is a value."""
        return any(
            each.variable == value
            and each.at_least
            and any(test.kind != "none_of" for test in each.pattern.tests)
            for each in self._conditions
        )

    def _never_all_empty(self) -> list[int]:
        """A row needs one of its keys or, if nothing else says what the rows are, one of its values."""
        core = self._core
        if all(map(self._may_be_empty, self._keys)):
            # The totals of a database add up to the whole, so there the rows without a key are a group.
            is_whole = self._query.has_totals and self._catalog.origins.tables and not core.is_format_1
            return [] if is_whole and not self._query.excluded else self._keys
        others = [variable for variable in core.variables if variable != self._root]
        if all(map(self._may_be_empty, others)) and not core.optional:
            return [variable for variable in others if variable in self._keys] or others
        return []

    def _cell(self, variable: int, cells: Cells) -> Tested:
        return Tested.of_label(self._info, cells[variable], self._core.labels[variable])

    def _is_not_row(self, row: Numbers, cells: Cells) -> Expression:
        is_row, keys = self.is_row(row, cells), [self._cell(key, cells) for key in self._keys]
        if (keys[1:] and any(map(self._may_be_empty, self._keys))) or any(key.has_texts for key in keys):
            return is_not_met(is_row)
        return keys[0].fails(is_row)

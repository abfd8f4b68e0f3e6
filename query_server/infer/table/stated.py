"""The conditions of `where` as conditions of a bound query, so that they narrow its candidates.

A comparison with constants becomes its kind of test. Anything else about one variable is worked out for all
of that variable's nodes. What remains, such as a comparison of two totals, waits for the final query.
"""

import math
from collections.abc import Sequence

from gqbe_common.kernels.arrays import Int32s
from gqbe_common.values import ValueType
from query_server.algebra import nodes
from query_server.algebra.nodes import Attribute, Call, Expression, Name, Relation, Step
from query_server.algebra.scopes import free_names, namer
from query_server.cluster.rounds import together
from query_server.infer.table.meaning import records_of
from query_server.query.core import ENTITY
from query_server.query.kinds.in_range import interval
from query_server.query.kinds.meets import operands_for
from query_server.query.model import Condition, Pattern, Query
from query_server.query.operands import Operands
from query_server.query.patterns import Draft, bind_pattern, bind_total_tests
from query_server.query.predicates import Predicates, name_of
from query_server.query.relations import TOTAL_NAMES
from query_server.schema.catalog import Catalog
from query_server.sql.totals import has_total
from query_server.sql.where import Stated, Where, flattened

Drafted = tuple[Condition, Draft]


def with_where_bound(catalog: Catalog, query: Query, matches: Int32s, texts: Sequence[str]) -> Query:
    """`matches` are the examples'."""
    reader, binder = catalog.reader, _Binder(catalog, query, matches)
    drafts, unbound = list[Drafted](), []
    for stated in binder.where.read(texts):
        if found := binder.simple(stated.condition) or binder.worked_out(stated):
            drafts += found
        else:
            unbound.append(stated.text)
    searches = [
        bind_total_tests(reader, query, condition.variable, draft)
        if query.tests_total(condition) and not draft.branches
        else bind_pattern(reader, query.core.labels[condition.variable], draft)
        for condition, draft in drafts
    ]
    patterns = reader.run(together(searches))
    conditions = [each._replace(pattern=pattern) for (each, _), pattern in zip(drafts, patterns, strict=True)]
    return query._replace(conditions=(*query.conditions, *conditions), unbound=tuple(unbound))


class _Binder:
    def __init__(self, catalog: Catalog, query: Query, matches: Int32s) -> None:
        self._catalog, self._query, self._core = catalog, query, query.core
        self._cells: dict[int, Expression] = {}
        relation = self._plain_relation()
        self._variables = {cell: variable for variable, cell in self._cells.items()}
        examples = {cell.name: matches[:, at] for at, cell in self._cells.items() if isinstance(cell, Name)}
        self.where = Where(catalog, relation, examples)
        columns = enumerate(zip(query.columns, self.where.outline.columns.values(), strict=True))
        self._totals = {cell: position for position, (column, cell) in columns if column.is_total}

    def _plain_relation(self) -> Relation:
        """The query's joins and columns, with a cell for every variable."""
        query, core, cells = self._query, self._core, self._cells
        predicates = Predicates(self._catalog, Operands(self._catalog.reader, ()))
        root, steps = core.owner(query.key_variables()[0]), []
        cells[root] = Name(predicates.new_name(core.types[root]))
        for source, step, target in (hop for level in core.levels(root) for hop in level):
            if not (value := predicates.attribute(name_of(cells[source]), step)):
                steps.append(predicates.step(name_of(cells[source]), step, noun=core.types[target]))
            cells[target] = value or Name(steps[-1].target)
        match = nodes.Match(name_of(cells[root]), core.types[root], tuple(steps))
        keys = [
            (f"#{at}", cells[each.variable]) for at, each in enumerate(query.columns) if not each.is_total
        ]
        totals = [
            (f"#{at}", nodes.Total(TOTAL_NAMES[each.shows], cells[each.variable]))
            for at, each in enumerate(query.columns)
            if each.is_total
        ]
        own = [] if totals else [(f"#record {at}", cells[at]) for at in records_of(self._catalog.info, query)]
        groups = nodes.Aggregate(match, (*keys, *own), tuple(totals))
        return nodes.Project(groups, tuple([(f"#{at}", Name(f"#{at}")) for at in range(len(query.columns))]))

    def simple(self, condition: Expression) -> list[Drafted]:
        """Empty unless it is made of comparisons with constants, along paths."""
        comparison = self.where.comparisons.get(condition)
        if comparison and comparison.cell in self._totals:
            position = self._totals[comparison.cell]
            total_type = self._query.total_type(self._catalog.info, position)
            kinds = {ValueType.NUMBER: ("in_range", "one_of", "none_of"), ValueType.DATE: ("in_range",)}
            is_known = comparison.kind in kinds.get(ValueType(total_type), ())
            return [(Condition(position, Pattern()), Draft([comparison[1:]], []))] if is_known else []
        if comparison and isinstance(comparison.cell, nodes.Scalar):
            return self._counted(comparison.cell.query, *comparison[1:])
        is_negated = False
        match condition:
            case Call("not", (nodes.Exists() as inner,)):
                condition, is_negated = inner, True
            case Call("is_empty", (Attribute(),)):
                condition, is_negated = nodes.call("not", condition), True
        variable = self._variables.get(comparison.cell) if comparison else None
        if comparison and variable is not None and not self._is_totalled(variable):
            return [(Condition(variable, Pattern()), Draft([comparison[1:]], []))]
        names = free_names(condition)
        if len(names) != 1 or (start := Name(min(names))) not in self._variables:
            return []
        draft, bounds = Draft([], []), (0, 0) if is_negated else (1, None)
        if not self._add(condition, {start.name: draft}) or not draft.branches:
            return []
        return [(Condition(self._variables[start], Pattern(), *bounds), draft)]

    def _is_totalled(self, variable: int) -> bool:
        """A test of such a variable, with no step, would be taken for one of its total."""
        return variable in self._totals.values()

    def _add(self, condition: Expression, drafts: dict[str, Draft]) -> bool:
        """Adds a condition to the drafts of the variables that it is about, if it is a tree of tests."""
        comparison = self.where.comparisons.get(condition)
        match comparison.cell if comparison else condition:
            case Name(name) if comparison and name in drafts:
                drafts[name].tests.append(comparison[1:])
            case Attribute(label, of) if comparison and of in drafts:
                return self._add_value(drafts[of], label, [comparison[1:]])
            case Call("not", (Call("is_empty", (Attribute(label, of),)),)) if of in drafts and not comparison:
                return self._add_value(drafts[of], label, [])
            case Call("and", parts) if not comparison:
                return all(self._add(each, drafts) for each in parts)
            case nodes.Exists(nodes.Match() as match):
                return self._add_steps(match, drafts)
            case nodes.Exists(nodes.Filter(nodes.Match() as match, inner)):
                return self._add_steps(match, drafts) and self._add(inner, drafts)
            case _:
                return False
        return True

    def _add_value(self, draft: Draft, label: str, tests: list[tuple[str, tuple[str, ...]]]) -> bool:
        step = 2 * self._catalog.column(label).label
        if step not in dict(draft.branches):
            draft.branches.append((step, Draft([], [])))
        dict(draft.branches)[step].tests.extend(tests)
        return step >= 0

    def _add_steps(self, match: nodes.Match, drafts: dict[str, Draft]) -> bool:
        if not match.related or match.start not in drafts or any(each.optional for each in match.steps):
            return False
        for each in match.steps:
            drafts[each.target] = Draft([], [])
            step = 2 * self._catalog.label(each.label, each.kind) + each.backwards
            drafts[each.source].branches.append((step, drafts[each.target]))
        return True

    def _counted(self, query: Relation, kind: str, texts: tuple[str, ...]) -> list[Drafted]:
        """A count of related rows within bounds."""
        bounds = (f">= {texts[0]}", f"<= {texts[0]}") if kind == "one_of" and len(texts) == 1 else texts
        match query:
            case nodes.Aggregate(nodes.Match() as match, (), ((_, nodes.Total("count", None, False, None)),)):
                draft = Draft([], [])
                if (kind == "in_range" or bounds != texts) and self._add_steps(match, {match.start: draft}):
                    low, high = interval(bounds, ValueType.NUMBER)
                    least, most = math.ceil(max(0, low)), None if high > 1e9 else math.ceil(high) - 1
                    if least < 1e9 and (least if most is None else least <= most):
                        return [
                            (Condition(self._variables[Name(match.start)], Pattern(), least, most), draft)
                        ]
        return []

    def worked_out(self, stated: Stated) -> list[Drafted]:
        """Empty unless it is about one variable."""
        names, core = free_names(stated.condition), self._core
        if has_total(stated.condition) or len(names) > 1 or not names.isdisjoint(self.where.outline.totals):
            return []
        name = min(names, default=name_of(self._cells[core.owner(self._query.key_variables()[0])]))
        variable = self._variables[Name(name)]
        if core.labels[variable] == ENTITY:
            match = nodes.Match(name, core.types[variable])
        else:
            owner, label = namer({name})("entity"), self._catalog.info.label_ids[core.labels[variable]]
            match = nodes.Match(owner, steps=(Step(owner, label, name, kind="value"),))
        draft = Draft([("meets", operands_for(stated.text, match, flattened(stated.condition)))], [])
        return [] if self._is_totalled(variable) else [(Condition(variable, Pattern()), draft)]

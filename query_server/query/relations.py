"""The relations of a bound query: its matches, its table and its ranking."""

from collections.abc import Collection, Sequence

from gqbe.results import Shows
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Relation, call, filtered, number
from query_server.algebra.scopes import names_of
from query_server.query.matches import Cells, Matches
from query_server.query.model import Condition, Numbers, Query
from query_server.query.operands import Operands, Tested
from query_server.query.predicates import Predicates
from query_server.query.sketch import Sketch
from query_server.schema.catalog import Catalog

TOTAL_NAMES: dict[Shows, nodes.TotalName] = {
    "count": "count",
    "distinct_count": "count",
    "sum": "sum",
    "mean": "mean",
    "least": "least",
    "greatest": "greatest",
}
_LONGEST_CHAIN = 50
"""Of one `if` in another."""

Totals = dict[int, Expression]
"""By the positions of their columns."""


class Relations:
    def __init__(self, catalog: Catalog, query: Query, answers: Sequence[Numbers] = ()) -> None:
        """`answers` have a node for each key. They decide the ties of a ranking."""
        self._info, self._query, self._core, self._answers = catalog.info, query, query.core, answers
        operands = Operands(catalog.reader, query.mentions().union(*answers))
        self._predicates = Predicates(catalog, operands)
        self._matches = Matches(catalog, query, operands, self._predicates)
        self._titles = Sketch(catalog, query, operands.names).titles()
        self._keys = list(dict.fromkeys([*query.key_variables(), *query.records]))
        self._totals = [position for position, column in enumerate(query.columns) if column.is_total]

    def matches(self) -> Relation:
        """A column for each variable of the core."""
        matches, cells = self._matches.of(self._core.variables)
        return nodes.Project(matches, tuple([(str(each), cells[each]) for each in self._core.variables]))

    def table(self) -> Relation:
        if self._totals:
            return self._shown(*self._groups())
        matches, cells = self._matches.of(self._core.variables)
        if self._identifies(self._core.variables):
            return self._shown(matches, cells, {})
        if not self._query.records and all(shows != "description" for _, shows in self._query.columns):
            return nodes.Distinct(self._shown(matches, cells, {}))
        columns, keys = self._named_keys(cells)
        return self._shown(nodes.Distinct(nodes.Project(matches, columns)), keys, {})

    def ranking(self) -> Relation:
        """A row scores as its best match."""
        query = self._query
        weighted = [each for each in query.conditions if each.points and not each.required]
        groups, keys, totals = self._groups([each for each in weighted if not query.tests_total(each)])
        scores = [totals.pop(len(query.columns))] if len(query.columns) in totals else []
        scores += [
            _points(each, self._total_meets(each, totals)) for each in filter(query.tests_total, weighted)
        ]
        if scores and not self._core.paths and not any(each.required for each in query.conditions):
            groups = nodes.Filter(groups, call(">", _added(scores), number(0)))
        order = [nodes.Order(_added(scores), descending=True)] if scores else []
        if self._answers:
            order.append(nodes.Order(place_among([self._matches.is_row(row, keys) for row in self._answers])))
        ranked = nodes.Sort(groups, tuple(order)) if order else groups
        return self._shown(nodes.Limit(ranked, query.limit), keys, totals)

    def _identifies(self, variables: Collection[int]) -> bool:
        """Whether no two matches of these variables give one row."""
        return self._core.determined_by(self._keys).issuperset(variables)

    def _named_keys(self, cells: Cells) -> tuple[tuple[tuple[str, Expression], ...], Cells]:
        """The columns that tell rows apart, and what stands for each of their variables from there on."""
        self._predicates.reserve(self._titles)
        names: dict[int, str] = {}
        for title, column in zip(self._titles, self._query.columns, strict=True):
            if not column.is_total:
                names.setdefault(column.variable, title)
        for variable in self._keys:
            if variable not in names:
                names[variable] = self._predicates.new_name(self._core.types[variable])
        columns = tuple([(name, cells[variable]) for variable, name in names.items()])
        return columns, {variable: Name(name) for variable, name in names.items()}

    def _groups(self, weighted: Sequence[Condition] = ()) -> tuple[Relation, Cells, Totals]:
        """Those whose totals pass. With weighted conditions, a last total is their best score."""
        query, titles = self._query, self._titles
        is_joint = not any(map(query.repeats_records, self._totals))
        matches, cells = self._matches.of(self._core.variables if is_joint else query.key_tree())
        key_columns, keys = self._named_keys(cells)
        named = {position: titles[position] for position in self._totals}
        own = [(named[each], self._total(each, cells)) for each in self._totals] if is_joint else []
        if points := [
            _points(each, self._matches.meets(each, cells)) for each in weighted if each.variable in cells
        ]:
            named[len(titles)] = self._predicates.new_name("score")
            own.append((named[len(titles)], nodes.Total("greatest", _added(points))))
        totals: Totals = {position: Name(name) for position, name in named.items()}
        groups: Relation = nodes.Aggregate(matches, key_columns, tuple(own))
        if not is_joint and not points and self._identifies(query.key_tree()):
            groups, keys = matches, cells
            totals |= {position: self._related_total(position, cells) for position in self._totals}
        elif not is_joint:
            totals |= {position: self._total_by_keys(position, keys) for position in self._totals}
        if query.shows_zero:
            sums = [position for position in self._totals if query.columns[position].shows == "sum"]
            totals |= {position: call("coalesce", totals[position], number(0)) for position in sums}
        bounds = [each for each in query.conditions if each.required and query.tests_total(each)]
        return filtered(groups, [self._total_meets(each, totals) for each in bounds]), keys, totals

    def _total(self, position: int, cells: Cells) -> nodes.Total:
        variable, shows = self._query.columns[position]
        return nodes.Total(TOTAL_NAMES[shows], cells[variable], shows == "distinct_count")

    def _scalar(self, position: int, rows: Relation, cells: Cells) -> Expression:
        return nodes.Scalar(
            nodes.Aggregate(rows, (), ((self._titles[position], self._total(position, cells)),))
        )

    def _related_total(self, position: int, cells: Cells) -> Expression:
        """Where each row is one match of the keys, a total takes its own steps from there."""
        chain = self._query.chain(position)
        if len(chain) == 1:
            return self._scalar(position, nodes.OneRow(), cells)
        return self._scalar(position, *self._matches.along(chain, cells))

    def _total_by_keys(self, position: int, keys: Cells) -> Expression:
        """A total over the distinct records whose keys are those of the enclosing row."""
        chain = self._query.chain(position)
        variables = {*self._query.key_tree(), *chain}
        matches, cells = self._matches.of(variables, is_nested=True)
        alike = [self._matches.is_same(key, cells[key], cell) for key, cell in keys.items()]
        rows = filtered(matches, alike)
        if not self._core.determined_by([*keys, *chain]).issuperset(variables):
            names = {variable: self._predicates.new_name("record") for variable in chain}
            rows = nodes.Distinct(nodes.Project(rows, tuple([(names[each], cells[each]) for each in chain])))
            cells = {variable: Name(name) for variable, name in names.items()}
        return self._scalar(position, rows, cells)

    def _total_meets(self, condition: Condition, totals: Totals) -> Expression:
        position = condition.variable
        tested = Tested(totals[position], self._query.total_type(self._info, position))
        return self._predicates.of_total(condition, tested)

    def _shown(self, rows: Relation, keys: Cells, totals: Totals) -> Relation:
        cells = [
            totals.get(position) or (keys[variable] if shows == "name" else call(shows, keys[variable]))
            for position, (variable, shows) in enumerate(self._query.columns)
        ]
        if cells == list(map(Name, self._titles)) and names_of(rows) == self._titles:
            return rows
        return nodes.Project(rows, tuple(zip(self._titles, cells, strict=True)))


def _points(condition: Condition, is_met: Expression) -> Expression:
    """Whole numbers, so that equal scores are exactly equal."""
    return call("if", is_met, number(condition.points), number(0))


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

"""A bound query's core and columns as an outline, so that its parts can be worded one by one."""

from collections.abc import Mapping
from string import ascii_uppercase

from gqbe_common.graph import Kind
from query_server.algebra.nodes import Expression, Name
from query_server.query.core import ENTITY
from query_server.query.model import UNBOUND, Condition, Query
from query_server.query.operands import Operands, Tested
from query_server.query.predicates import Predicates
from query_server.resolve.naming import Names
from query_server.schema.catalog import Catalog
from query_server.wording.sentence import Speaker
from query_server.wording.terms import Figure, Formula, Outline, Term, Variable
from query_server.wording.titles import titles_of
from query_server.wording.vocabulary import noun_of


def variable_name(variable: int, columns: int) -> str:
    return ascii_uppercase[variable] if variable < columns else f"x{variable - columns + 1}"


class Sketch:
    def __init__(self, catalog: Catalog, query: Query, names: Names) -> None:
        self._catalog, self._query, self._core, self._names = catalog, query, query.core, names
        self.speaker = speaker = Speaker(catalog)
        speaker.vocabulary.names.update({each.id: each.name for each in names.values()})
        self.types = self._core.types[:]
        """For each variable, as the data spells it. Empty where its nodes have none or differ."""
        for condition in query.conditions:
            if condition.required and (node := _type_in(catalog, condition)) != UNBOUND:
                self.types[condition.variable] = names[node].name
        self._variables = [Variable(noun_of(each)) for each in self.types]
        self._outline = Outline([self._variables[each] for each in self._core.variables])
        for source, step, target in (
            hop for level in self._core.levels(self._core.owner(query.columns[0].variable)) for hop in level
        ):
            if field := speaker.vocabulary.field_after(step):
                own = self._variables[target]
                own.noun, own.owner, own.field = field.name, self._variables[source], field
            speaker.outliner.add_hop(self._outline, self._variables[source], step, self._variables[target])
        self._outline.columns = {
            str(place): self._term(*column) for place, column in enumerate(query.columns)
        }
        if query.has_totals:
            self._outline.keys = [self._variables[each] for each in query.key_variables()]

    def titles(self) -> list[str]:
        """For the columns, all different."""
        return titles_of(self._outline)

    def subject(self, variable: int) -> str:
        """A column's letter, or the type of another variable if no other has it."""
        type = self.types[variable]
        if variable < self._core.columns or not type or self.types.count(type) > 1:
            return variable_name(variable, self._core.columns)
        return f"the {noun_of(type)}"

    def statement(self, condition: Condition) -> str:
        """Such as "A's price is below 5", for a condition on one variable."""
        query, core, variable = self._query, self._core, condition.variable
        predicates = Predicates(self._catalog, Operands(self._catalog.reader, (), self._names))
        cells: dict[int, Expression] = {each: Name(f"#{each}") for each in (variable, core.owner(variable))}
        scope: Mapping[str, Term] = {f"#{each}": self._variables[each] for each in cells}
        if query.tests_total(condition):
            tested = Tested(cells[variable], query.total_type(self._catalog.info, variable))
            expression = predicates.of_total(condition, tested)
        else:
            expression = predicates.of_condition(condition, core, cells)
        return self.speaker.statement(expression, scope, self._variables[variable], self.subject(variable))

    def _term(self, variable: int, shows: str) -> Term:
        own = self._variables[variable]
        if shows in ("name", "id", "description"):
            return Formula(shows, (own,)) if shows == "description" else own
        if shows.endswith("count"):
            return Figure("count", own, shows != "count" or self._core.labels[variable] == ENTITY)
        return Figure(shows, own)


def _type_in(catalog: Catalog, condition: Condition) -> int:
    """The type that a condition asks for, if that is all that it does."""
    _, (tests, branches), at_least, at_most, *_ = condition
    if tests or len(branches) != 1 or (at_least, at_most) != (1, None):
        return UNBOUND
    ((step, end),) = branches
    return end.pinned() if step in catalog.info.steps_of(Kind.TYPE) else UNBOUND

"""What a query's variables and columns are called."""

from collections import Counter
from string import ascii_uppercase

from gqbe_common.graph import GraphInfo, Kind
from query_server.language.english import capitalised, plural, singular, words
from query_server.query.clauses import relation_of
from query_server.query.core import ENTITY
from query_server.query.model import UNBOUND, Column, Condition, Query
from query_server.resolve.naming import Names

TOTAL_WORDS = {
    "count": "number of",
    "distinct_count": "number of different",
    "sum": "sum of",
    "mean": "mean",
    "least": "least",
    "greatest": "greatest",
}


def variable_name(variable: int, columns: int) -> str:
    return ascii_uppercase[variable] if variable < columns else f"x{variable - columns + 1}"


class Nouns:
    def __init__(self, info: GraphInfo, query: Query, names: Names) -> None:
        self._info, self._query, self._core = info, query, query.core
        self.types = [
            next((name for hop in hops if (name := info.step_types[hop.step])), "")
            for hops in self._core.hops_from
        ]
        """For each variable, as the data spells it. Empty where its nodes have none or differ."""
        self.typing_conditions: list[Condition] = []
        """Those that only give a variable its type."""
        for condition in query.conditions:
            if condition.required and (node := _type_in(info, condition)) != UNBOUND:
                self.types[condition.variable] = names[node].name
                self.typing_conditions.append(condition)

    def variable(self, variable: int) -> str:
        return variable_name(variable, self._core.columns)

    def noun(self, variable: int) -> str:
        return singular(words(self.types[variable])) if self.types[variable] else "entity"

    def subject(self, variable: int) -> str:
        """A column's letter, or the type of another variable if no other has it."""
        if (
            variable < self._core.columns
            or not self.types[variable]
            or self.types.count(self.types[variable]) > 1
        ):
            return self.variable(variable)
        return f"the {self.noun(variable)}"

    def role(self, variable: int, root: int) -> str:
        """The name of the label that leads from the root to a variable's entities, or else their type."""
        route = self._core.route(root, variable)
        if route and not route[-1].step & 1 and self._info.kind_of(route[-1].step >> 1) == Kind.EDGE:
            name, is_noun, _ = relation_of(self._info, route[-1].step)
            if is_noun:
                return name
        return self.noun(variable) if self.types[variable] else ""

    def titles(self) -> list[str]:
        """For the columns, all different."""
        core, columns = self._core, self._query.columns
        root = core.owner(columns[0].variable)
        titles = [self._title(column, root) for column in columns]
        if len(set(titles)) < len(titles):
            roles = [self.role(core.owner(column.variable), root) for column in columns]
            for qualifiers, form in (
                (roles, "{qualifier} {title}"),
                (ascii_uppercase, "{title} {qualifier}"),
            ):
                uses = Counter(titles)
                titles = [
                    form.format(title=title, qualifier=capitalised(qualifier))
                    if uses[title] > 1 and qualifier not in ("", title.lower())
                    else title
                    for qualifier, title in zip(qualifiers, titles, strict=False)
                ]
        return titles

    def _title(self, column: Column, root: int) -> str:
        variable, label = column.variable, self._core.labels[column.variable]
        name = self._info.label_names[label] if label != ENTITY else ""
        owner, owners = (
            self._core.owner(variable),
            {self._core.owner(each.variable) for each in self._query.columns},
        )
        # Beside the columns of other things, "name" would not say whose.
        if not name or (name.lower() == "name" and len(owners) > 1 and not column.is_total):
            name = singular(self.types[owner]) or name or self.role(variable, root)
        if column.shows in ("count", "distinct_count"):
            name = plural(singular(words(name or "row")))
        if column.is_total:
            return f"{TOTAL_WORDS[column.shows]} {name}"
        name = name or self.variable(variable)
        return f"{name} description" if column.shows == "description" else name


def _type_in(info: GraphInfo, condition: Condition) -> int:
    """The type that a condition asks for, if that is all that it does."""
    _, (tests, branches), at_least, at_most, *_ = condition
    if tests or len(branches) != 1 or (at_least, at_most) != (1, None):
        return UNBOUND
    ((step, end),) = branches
    return end.pinned() if step in info.steps_of(Kind.TYPE) else UNBOUND

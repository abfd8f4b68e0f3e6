"""A query in plain words: a sentence for each condition, and a few lines that sum it up."""

from collections.abc import Callable
from itertools import pairwise

from gqbe_common.graph import GraphInfo
from query_server.language.english import agreeing, capitalised, listed, plural, singular, words
from query_server.query.clauses import Clauses, relation_of
from query_server.query.core import ENTITY, Hop, fanout
from query_server.query.model import UNBOUND, Column, Condition, Query
from query_server.query.nouns import TOTAL_WORDS, Nouns
from query_server.resolve.naming import Names

_VERBS = {"whose": "'s", "with": " has", "without": " lacks", "that": ""}


class Wording:
    def __init__(self, info: GraphInfo, query: Query, names: Names) -> None:
        self._info, self._query, self._core = info, query, query.core
        self._clauses, self.nouns = Clauses(info, names), Nouns(info, query, names)

    def sentence(self, condition: Condition) -> str:
        """For a condition on one variable."""
        subject, label = self.nouns.subject(condition.variable), self._core.labels[condition.variable]
        if self._query.tests_total(condition):
            return f"{subject} {self._of_total(condition)}"
        clause = self._clauses.of_condition(condition, label, is_plural=False)
        opening, _, rest = clause.partition(" ")
        steps = condition.pattern.steps()
        if opening == "that" and steps and steps[0] & 1 and not relation_of(self._info, steps[0]).is_noun:
            return f"{rest} {subject}" if len(steps) == 1 else f"{subject} is one {clause}"
        return f"{subject}{_VERBS[opening]} {rest}" if opening in _VERBS else f"{subject} is {clause}"

    def of_hop(self, hop: Hop, subject_of: Callable[[int], str] | None = None) -> str:
        source, step, target = hop.backwards() if hop.step & 1 else hop
        name, is_noun, _ = relation_of(self._info, step)
        subject, other = map(subject_of or self.nouns.subject, (source, target))
        return f"{subject}'s {name} is {other}" if is_noun else f"{subject} {name} {other}"

    def lines(self) -> list[str]:
        """Of the core, the columns and the required conditions."""
        core, root = self._core, self._core.owner(self._query.key_variables()[0])
        owners = [variable for variable in core.variables if core.labels[variable] == ENTITY]
        conditions = [each for each in self._query.conditions if each.required and each.other == UNBOUND]
        if not all(self.nouns.types[variable] for variable in owners) and core.paths:
            return self._lines_with_letters(conditions)
        lines = [self._headline(root), *self._joins(root)]
        lines += [
            f"Only {self._with_clauses(each)}" for each in owners if each != root and self._clauses_of(each)
        ]
        for condition in filter(self._query.tests_total, conditions):
            total = self._column_words(self._query.columns[condition.variable], root).partition(" ")[2]
            lines.append(f"Only where the {total} {self._of_total(condition)}")
        return lines

    def _lines_with_letters(self, conditions: list[Condition]) -> list[str]:
        """Where the graph has no types to name the variables by."""
        columns = self._query.columns
        letters = [self.nouns.variable(position) for position in range(len(columns))]
        joins = [self.of_hop(hop) for level in self._core.levels(columns[0].variable) for hop in level]
        totals = [
            f"{letter} is shown as the {title}"
            for letter, title, column in zip(letters, self.nouns.titles(), columns, strict=True)
            if column.is_total
        ]
        headline = f"Every {listed(letters, 'and')} where {listed(joins, 'and')}"
        return [headline, *totals, *(f"Only where {self.sentence(each)}" for each in conditions)]

    def _headline(self, root: int) -> str:
        first, *others = sorted(self._query.columns, key=lambda column: column.is_total)
        line = self._with_clauses(root)
        if not self._names_its_owner(first) or self._adds_up_namesakes(first):
            line = f"{plural(singular(self._column_words(first, root).removeprefix('their ')))} of {line}"
        shown = [self._column_words(column, root) for column in others]
        # "Their" is said once for a run of columns.
        shown[1:] = [
            own.removeprefix("their ") if before.startswith("their ") else own
            for before, own in pairwise(shown)
        ]
        return capitalised(line + (f", with {listed(shown, 'and')}" if shown else ""))

    def _adds_up_namesakes(self, column: Column) -> bool:
        label = self._core.labels[column.variable]
        return self._query.has_totals and label != ENTITY and fanout(self._info, 2 * label + 1) > 1

    def _joins(self, root: int) -> list[str]:
        """What the headline leaves open about how the variables are joined."""
        core, shown = self._core, {self._core.owner(column.variable) for column in self._query.columns}
        hops = [hop for level in core.levels(root) for hop in level if core.labels[hop.target] == ENTITY]

        def is_said(hop: Hop) -> bool:
            _, is_noun, is_obvious = relation_of(self._info, hop.step)
            return is_obvious or (
                hop.target in shown and (not hop.step & 1 if is_noun else hop.source == root)
            )

        if not all(map(is_said, hops)):
            return [f"Joined where {listed([self.of_hop(hop, self._typed_subject) for hop in hops], 'and')}"]
        hidden = [plural(self.nouns.noun(hop.target)) for hop in hops if hop.target not in shown]
        return [f"Joined through {listed(hidden, 'and')}"] if hidden else []

    def _typed_subject(self, variable: int) -> str:
        """Two variables of one type are told apart by a column's letter, or else by a number."""
        noun, types = self.nouns.noun(variable), self.nouns.types
        if types.count(types[variable]) == 1:
            return f"the {noun}"
        owners = [self._core.owner(column.variable) for column in self._query.columns]
        if variable in owners:
            return f"{noun} {self.nouns.variable(owners.index(variable))}"
        alike = [each for each in range(variable + 1) if types[each] == types[variable]]
        return f"{noun} {sum(each not in owners for each in alike)}"

    def _with_clauses(self, variable: int) -> str:
        return f"{plural(self.nouns.noun(variable))} {' and '.join(self._clauses_of(variable))}".rstrip()

    def _clauses_of(self, owner: int) -> list[str]:
        """Those on an entity variable, and on the values that it shows."""
        clauses = []
        for condition in self._query.conditions:
            variable, label = condition.variable, self._core.labels[condition.variable]
            if not condition.required or condition.other != UNBOUND or self._core.owner(variable) != owner:
                continue
            if condition in self.nouns.typing_conditions or self._query.tests_total(condition):
                continue
            clause = self._clauses.of_condition(condition, label, is_plural=label == ENTITY)
            if label != ENTITY:
                said = clause.removeprefix("that ") if clause.startswith("that ") else f"is one {clause}"
                clause = f"whose {words(self._info.label_names[label])} {said}"
            clauses.append(clause)
        return clauses

    def _of_total(self, condition: Condition) -> str:
        is_a_value = self._query.columns[condition.variable].shows in ("least", "greatest")
        label = self._core.labels[condition.variable] if is_a_value else ENTITY
        said = self._clauses.predicate(condition.pattern.tests, label)
        return f"is not one that {said}" if condition.negated else said

    def _column_words(self, column: Column, root: int) -> str:
        """Such as "their unit price" or "the number of films that they directed"."""
        owner, label = self._core.owner(column.variable), self._core.labels[column.variable]
        role, tie = self.nouns.role(owner, root) or "entity", self._tie(root, owner, column.is_total)
        attribute = column.shows if label == ENTITY else words(self._info.label_names[label])
        if column.shows in ("count", "distinct_count"):
            said = f"{TOTAL_WORDS[column.shows]} {plural(role if label == ENTITY else singular(attribute))}"
            said += f" of the {plural(role)}" if tie and label != ENTITY else ""
        elif column.is_total:
            said = f"{TOTAL_WORDS[column.shows]}{' the' * (column.shows == 'sum')} {attribute}"
            said += f" of {'the' if tie else 'their'} {plural(role)}" if owner != root else ""
            return f"the {said}{tie}"
        elif owner == root:
            said = attribute
        elif self._names_its_owner(column):
            # A second variable of the root's type is no more "their person" than any other.
            if role == self.nouns.noun(root) and not tie:
                return f"another {role}"
            said = role
        else:
            said = (
                f"{attribute} of the {role}"
                if tie
                else attribute
                if role in attribute
                else f"{role}'s {attribute}"
            )
        return f"the {said}{tie}" if tie else f"their {said}"

    def _tie(self, root: int, variable: int, is_plural: bool) -> str:
        """Such as " that they founded", where one verb joins the two."""
        route = self._core.route(root, variable)
        if len(route) != 1 or (relation := relation_of(self._info, route[0].step)).is_noun:
            return ""
        if route[0].step & 1:
            return f" that {agreeing(relation.name, is_plural)} them"
        return f" that they {agreeing(relation.name, is_plural=True)}"

    def _names_its_owner(self, column: Column) -> bool:
        label = self._core.labels[column.variable]
        return column.shows != "description" if label == ENTITY else bool(self._info.names_entities[label])

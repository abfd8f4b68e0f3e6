"""What the conditions of `where` need to know of a table's query, and where in it each is applied."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from query_server.algebra import nodes
from query_server.algebra.nodes import Attribute, Constant, Expression, Name, Relation, all_of, call
from query_server.algebra.scopes import all_names, free_names, namer, names_of, substituted
from query_server.algebra.types import Type, columns_of
from query_server.schema.catalog import NO_LABEL, Catalog
from query_server.sql.parsing import SqlError
from query_server.sql.totals import lift_windows

_OPERATORS = (
    nodes.Filter,
    nodes.Project,
    nodes.Aggregate,
    nodes.Window,
    nodes.Sort,
    nodes.Limit,
    nodes.Distinct,
)


class Outline:
    """A query as a chain of operators over its *base*, which is a match, a join or the like.

    Each column is restated in the base's names. A total or a window has a name of its own there.
    """

    def __init__(self, catalog: Catalog, relation: Relation) -> None:
        self._catalog, self.new_name = catalog, namer(all_names(relation))
        self._operators: list[Any] = []
        while isinstance(relation, _OPERATORS):
            self._operators.insert(0, relation)
            relation = relation.input
        self.base: Relation = relation
        self.types: dict[str, Type] = columns_of(catalog, relation, {})
        self.totals: dict[str, Expression | None] = {}
        """By its name, what each total is taken of."""
        self.keys: list[Expression] | None = None
        """Where several rows of the base give one of the table, what they have in common."""
        self._levels: list[dict[str, Expression]] = [{name: Name(name) for name in self.types}]
        """The columns of the base, and those after each operator."""
        for operator in self._operators:
            self._levels.append(self._after(operator, self._levels[-1]))
        self.columns = self._levels[-1]

    def _after(self, operator: Relation, before: dict[str, Expression]) -> dict[str, Expression]:
        meanings = {Name(name): each for name, each in before.items() if each != Name(name)}

        def restated(columns: Sequence[tuple[str, Any]]) -> dict[str, Any]:
            return {name: substituted(each, meanings) if meanings else each for name, each in columns}

        def named(totals: Sequence[tuple[str, Any]]) -> dict[str, Expression]:
            types, names = columns_of(self._catalog, operator, {}), {}
            for title, total in restated(totals).items():
                names[title] = name = self.new_name(title)
                self.totals[name], self.types[name] = total.of, types[title]
            return {title: Name(name) for title, name in names.items()}

        match operator:
            case nodes.Project(_, columns):
                return restated(columns)
            case nodes.Aggregate(_, keys, totals):
                self.keys = [*restated(keys).values()] if self.keys is None else self.keys
                return restated(keys) | named(totals)
            case nodes.Window(_, columns):
                return before | named(columns)
            case nodes.Distinct() if self.keys is None:
                self.keys = [*before.values()]
        return before

    @property
    def steps(self) -> list[nodes.Step]:
        parts, steps = [self.base], list[nodes.Step]()
        for part in parts:
            steps += part.steps if isinstance(part, nodes.Match) else ()
            parts += [part.left, part.right] if isinstance(part, nodes.Join) else ()
            parts += [part.input] if isinstance(part, nodes.Filter) else ()
        return steps

    def groups_one_table(self) -> bool:
        """Whether each row stands for several of one table, as a customer does in a list of sales."""
        if not self.keys or not isinstance(self.base, nodes.Match) or self.base.steps:
            return False
        info, labels = self._catalog.info, []
        for key in self.keys:
            if key == Name(self.base.start):
                return False
            labels += [self._catalog.column(key.label).label] if isinstance(key, Attribute) else []
        return not any(at != NO_LABEL and info.label_edges[at] == info.step_keys[2 * at + 1] for at in labels)

    def in_any_row(self, condition: Expression) -> Expression:
        """That some row of the same group meets a condition, where the query `groups_one_table`."""
        assert isinstance(self.base, nodes.Match)
        other = {Name(self.base.start): Name(self.new_name(self.base.start))}
        alike = []
        for key in self.keys or ():
            sides = [substituted(key, other), key]
            if len(self.keys or ()) > 1 and self._may_be_empty(key):
                sides = [call("coalesce", call("text", each), Constant("")) for each in sides]
            alike.append(call("=", *sides))
        return nodes.Exists(
            nodes.Filter(substituted(self.base, other), all_of([*alike, substituted(condition, other)]))
        )

    def _may_be_empty(self, key: Expression) -> bool:
        label = self._catalog.column(key.label).label if isinstance(key, Attribute) else NO_LABEL
        name = self.types[names_of(self.base)[0]].origin
        return (
            label == NO_LABEL
            or not name
            or self._catalog.info.step_keys[2 * label] < self._catalog.type_node(name)[1]
        )

    def with_conditions(self, conditions: Sequence[Expression]) -> Relation:
        """Each applies as early as it can: one on a total to the groups, and any other to the base."""
        placed: dict[int, list[Expression]] = {}
        for condition in conditions:
            level, restated = self._place(condition)
            placed.setdefault(level, []).append(restated)
        relation = self.base
        for level, columns in enumerate(self._levels):
            relation = replace(self._operators[level - 1], input=relation) if level else relation
            if level in placed:
                relation = _filtered(relation, placed[level], self.new_name)
                is_next_named = any(
                    isinstance(each, nodes.Project | nodes.Aggregate) for each in self._operators[level:][:1]
                )
                if len(names_of(relation)) > len(columns) and not is_next_named:
                    relation = nodes.Project(relation, tuple([(name, Name(name)) for name in columns]))
        return relation

    def _place(self, condition: Expression) -> tuple[int, Expression]:
        totals = {Name(name) for name in free_names(condition) if name in self.totals}
        level = max(
            (next(at for at, each in enumerate(self._levels) if total in each.values()) for total in totals),
            default=0,
        )
        columns = self._levels[level]
        # The detour shows which names are left over, even where a column is called as one of them is.
        marks = {name: self.new_name("column") for name in columns}
        marked = substituted(condition, {each: Name(marks[name]) for name, each in columns.items()})
        if not free_names(marked) <= {*marks.values()}:
            raise SqlError("it joins a total with something that differs between the rows of a group")
        restated = substituted(marked, {Name(mark): Name(name) for name, mark in marks.items()})
        while level < len(self._operators) and isinstance(self._operators[level], nodes.Filter):
            level += 1
        return level, restated


def _filtered(relation: Relation, conditions: list[Expression], new_name: Callable[[str], str]) -> Relation:
    """A total of the table is taken over the rows that meet the other conditions."""
    windows: dict[nodes.Windowed, str] = {}
    lifted = [lift_windows(each, windows, new_name) for each in conditions]
    plain = [each for each, same in zip(conditions, lifted, strict=True) if each is same]
    if isinstance(relation, nodes.Filter):
        plain, relation = [relation.condition, *plain], relation.input
    relation = nodes.filtered(relation, plain)
    if not windows:
        return relation
    relation = nodes.Window(relation, tuple([(name, each) for each, name in windows.items()]))
    return nodes.filtered(relation, [each for each in lifted if each not in plain])

"""A FROM clause as a relation. Equalities along foreign keys become the steps of matches.

The tables of inner joins are joined first, in any order, and then each outer one in its turn.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from query_server.algebra import nodes
from query_server.algebra.nodes import Attribute, Constant, Expression, Name, Relation, Step, all_of, call
from query_server.algebra.scopes import free_names, names_of
from query_server.schema.catalog import Catalog
from query_server.sql.tables import Field, SqlTable, Tables


@dataclass(eq=False, slots=True)
class Source:
    """A table of the index, with a variable for its rows; or a subquery; or joins in parentheses."""

    alias: str
    table: SqlTable
    variable: str = ""
    rows: "Relation | Joins | None" = None
    """None for a table of the index."""
    side: str = "inner"
    on: list["Condition"] = field(default_factory=list)
    is_optional: bool = False
    """An outer join may leave its columns empty."""
    steps: list[Step] = field(default_factory=list)
    """To the values of its columns that have several."""
    parents: dict[str, "Reference"] = field(default_factory=dict)
    """By label: the columns that its foreign keys are joined to."""


class Reference(NamedTuple):
    source: Source
    field: Field


class Equality(NamedTuple):
    left: Reference
    right: Reference


Condition = Equality | exp.Expr


class Edge(NamedTuple):
    """Equalities that hold exactly where a label leads from one table's row to another's."""

    child: Source
    label: str
    parent: Source
    equalities: list[Equality]
    """Each has the child's column on the left."""


def find_edges(tables: Tables, conditions: Sequence[Condition]) -> Iterator[Edge]:
    stated = [
        each for each in conditions if type(each) is Equality and each.left.source is not each.right.source
    ]
    pairs = {
        (ours.source, ours.field.label, theirs.source, theirs.field.label): Equality(ours, theirs)
        for each in stated
        for ours, theirs in (each, each[::-1])
        if ours.source.rows is None and theirs.source.rows is None
    }
    for (child, own, parent, theirs), equality in pairs.items():
        if equality.left.field.reads == "edge" and equality.right.field.reads == "id":
            yield Edge(child, own, parent, [equality])
        for link in tables.links.get((own, theirs), ()):
            needed = [pairs.get((child, each, parent, target)) for each, target in link.columns]
            if link.columns[0] == (own, theirs) and all(needed):
                yield Edge(child, link.id, parent, [each for each in needed if each])


class Joins:
    def __init__(self, sources: list[Source], conditions: list[Condition] | None = None) -> None:
        self.sources, self.conditions = sources, conditions or []
        self._edges: list[Edge] = []
        self._outer_edge: Edge | None = None
        """One that leads here from a row that encloses this subquery."""
        self._tests: dict[Source | None, list[Expression]] = {}
        """The other conditions: by the table whose outer join they are of, or else under None."""

    def link(self, catalog: Catalog, tables: Tables, outer: Callable[[Source], bool]) -> None:
        """Takes out the conditions that become steps. One may start at an `outer` table."""
        for source in reversed(self.sources):
            if source.side == "left" and any(_needs(each, source) for each in self.conditions):
                source.side = "inner"
            if source.side == "inner":
                self.conditions[:0], source.on = source.on, []
            if isinstance(source.rows, Joins):
                source.rows.link(catalog, tables, lambda _: False)
        trees = {each: {each} for each in self.sources if each.side == "inner" and each.rows is None}
        edges = [*find_edges(tables, self.conditions)] if self.conditions else []
        for edge in edges:
            ours, theirs = trees.get(edge.child), trees.get(edge.parent)
            if ours and theirs and ours is not theirs and self._take(catalog, edge, self.conditions, None):
                self._edges.append(edge)
                trees |= dict.fromkeys(tree := ours | theirs, tree)
                for left, right in edge.equalities:
                    edge.child.parents[left.field.label] = right
        is_one_tree = len(trees.get(self.sources[0], ())) == sum(
            each.side == "inner" for each in self.sources
        )
        for edge in edges if is_one_tree else ():
            is_related = (edge.child in trees and outer(edge.parent)) or (
                edge.parent in trees and outer(edge.child)
            )
            if is_related and not self._outer_edge and self._take(catalog, edge, self.conditions, None):
                self._outer_edge = edge
        for source in self.sources:
            for edge in find_edges(tables, source.on) if source.side == "left" else ():
                other = edge.parent if edge.child is source else edge.child
                is_all = source in (edge.child, edge.parent) and len(edge.equalities) == len(source.on)
                if is_all and other in trees and _is_typed(catalog, edge, source):
                    source.on, trees[source] = [], trees[other]
                    self._edges.append(edge)
        for owner, conditions in ((None, self.conditions), *((each, each.on) for each in self.sources)):
            for edge in find_edges(tables, conditions) if conditions and tables.is_database else ():
                if self._take(catalog, edge, conditions, owner):
                    # A value that the index lacks refers to no row, so it would equal no key.
                    self._tests.setdefault(owner, []).extend(
                        call("=", *[Attribute(side.field.label, side.source.variable) for side in each])
                        for each in edge.equalities
                    )

    def _take(self, catalog: Catalog, edge: Edge, conditions: list[Condition], owner: Source | None) -> bool:
        """Removes an edge's equalities, unless another edge has taken them."""
        if edge.equalities[0].left.field.reads == "edge" and edge.label in edge.child.parents:
            return False
        own = [each for each in conditions if type(each) is Equality and _is_of(edge, each)]
        if len(own) < len(edge.equalities):
            return False
        conditions[:] = [each for each in conditions if not any(each is taken for taken in own)]
        return True

    def translate(self, read: Callable[[Condition], Expression]) -> None:
        for owner, conditions in ((None, self.conditions), *((each, each.on) for each in self.sources)):
            if conditions:
                self._tests.setdefault(owner, []).extend(map(read, conditions))
            if owner and isinstance(owner.rows, Joins):
                owner.rows.translate(read)

    def relation(self, catalog: Catalog, new_name: Callable[[str], str]) -> Relation:
        tests, placed, parts = self._tests.get(None, []), set[Source](), list[Relation]()
        for source in self.sources:
            if source.side == "inner" and source not in placed:
                parts.append(self._rows(catalog, source, placed, tests, new_name))
        relation = parts.pop(0)
        while parts:
            # The next part is one that a condition ties to those so far, so that no product is needless.
            names, used = set(names_of(relation)), [free_names(each) for each in tests]
            own = [set(names_of(each)) for each in parts]
            place = next((at for at, each in enumerate(own) if any(u & each and u & names for u in used)), 0)
            later = {name for each in self.sources if each.side != "inner" for name in _names(each)}
            later = later.union(*own[:place], *own[place + 1 :])
            are_on = [bool(each & own[place] and each & names and not each & later) for each in used]
            on = [each for each, is_on in zip(tests, are_on, strict=True) if is_on]
            tests = [each for each, is_on in zip(tests, are_on, strict=True) if not is_on]
            relation = nodes.Join(relation, parts.pop(place), all_of(on) if on else None)
        for source in self.sources:
            if source not in placed:
                on = self._tests.get(source, [])
                right = self._rows(catalog, source, placed, on, new_name)
                relation = nodes.Join(relation, right, all_of(on) if on else None, source.side)  # type: ignore[arg-type]
        return nodes.filtered(relation, tests)

    def _rows(
        self,
        catalog: Catalog,
        source: Source,
        placed: set[Source],
        tests: list[Expression],
        new_name: Callable[[str], str],
    ) -> Relation:
        """Those of a source, and of all that steps join to it. It adds the tests of their types."""
        placed.add(source)
        if source.rows is not None:
            return source.rows.relation(catalog, new_name) if isinstance(source.rows, Joins) else source.rows
        start, reached, edges, steps = source, [source], list(self._edges), []
        if (first := self._outer_edge) and source.side == "inner":
            start = first.parent if first.child in self.sources else first.child
            placed.remove(source)
            reached, edges = [start], [first, *edges]
        for at in reached:
            for edge in edges:
                end = edge.parent if edge.child is at else edge.child if edge.parent is at else None
                if end and end not in reached:
                    reached.append(end)
                    steps.append(
                        Step(at.variable, edge.label, end.variable, end is edge.child, end.side == "left")
                    )
                    if not _is_typed(catalog, edge, end):
                        tests.append(_has_type(end, new_name("type")))
        own = [each for each in reached if each in self.sources]
        placed.update(own)
        steps += [step for each in own for step in each.steps]
        is_related = start not in self.sources
        return nodes.Match(start.variable, "" if is_related else start.table.type, tuple(steps), is_related)


def _names(source: Source) -> list[str]:
    if isinstance(source.rows, Joins):
        return [name for each in source.rows.sources for name in _names(each)]
    return (
        [source.variable, *(step.target for step in source.steps)]
        if source.rows is None
        else names_of(source.rows)
    )


def _is_of(edge: Edge, equality: Equality) -> bool:
    sides = {(each.source, each.field.label) for each in equality}
    return any(sides == {(side.source, side.field.label) for side in each} for each in edge.equalities)


def _needs(condition: Condition, source: Source) -> bool:
    """Whether it fails wherever an outer join finds no row, which makes that join an inner one."""
    return type(condition) is Equality and source in (condition.left.source, condition.right.source)


def _is_typed(catalog: Catalog, edge: Edge, end: Source) -> bool:
    """Whether all entities at that end of the edge's label have the table's type."""
    step = 2 * catalog.label(edge.label) + (end is edge.parent)
    return end.table.type in ("", catalog.info.step_types[step])


def _has_type(source: Source, name: str) -> Expression:
    types = nodes.Match(
        source.variable, steps=(Step(source.variable, "type", name, kind="type"),), related=True
    )
    return nodes.Exists(nodes.Filter(types, call("=", Name(name), Constant(source.table.type))))

"""Finds where the names in a condition, such as `A.supplier.country`, lead in a table's query."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Int32s
from gqbe_common.probes.adjacency import Neighbourhood
from gqbe_common.text.folding import fold, name_from_id
from query_server.algebra.nodes import Attribute, Expression, Name, Step, call
from query_server.algebra.scopes import free_names
from query_server.algebra.types import Type, type_of
from query_server.language.english import singular, words
from query_server.resolve.labels import describe_label, unknown_label
from query_server.schema.catalog import Catalog
from query_server.sql.outline import Outline
from query_server.sql.parsing import SqlError

MAX_NAMES = 8
_MOST_LOOKED_AT = 256
_NO_NODES = np.empty(0, np.int32)


class Use(NamedTuple):
    """What a path is wanted for."""

    is_tested: bool = True
    """And not counted."""
    may_be_shown: bool = True
    """It may mean the related rows that the table joins already, and not any."""


class Paths:
    def __init__(self, catalog: Catalog, outline: Outline, examples: Mapping[str, Int32s]) -> None:
        """`examples` has, for some variables, the nodes of the given rows. They tell what a name means."""
        self._catalog, self._info, self._outline = catalog, catalog.info, outline
        self._shown = outline.steps
        self._examples = {
            name: np.unique(nodes[nodes >= 0])[:_MOST_LOOKED_AT] for name, nodes in examples.items()
        }
        self.types = dict(outline.types)
        self.steps: dict[str, Step] = {}
        """Those that the table does not take, by their targets."""
        self.taken: dict[tuple[str, int], str] = {}
        """The targets that the comparisons of one text share, by their source and their step."""

    def type_of(self, value: Expression) -> Type:
        return type_of(self._catalog, value, self.types)

    def find(self, names: Sequence[str], use: Use) -> Expression:
        if len(names) > MAX_NAMES:
            raise SqlError(f"a path has more than {MAX_NAMES} names")
        cell, names = self._start(names)
        variable = self._owner(cell) if names else ""
        for place, name in enumerate(names):
            if place and self.type_of(cell).kind != "entity":
                raise InvalidRequestError(f"{names[place - 1]} is a value, so it has no {name}.", text=name)
            step, ends = self._find_step(variable, names[place:], use.is_tested)
            if step is None:
                return call("id", Name(variable)) if name_key(name) == "id" else Name(variable)
            cell = self._take(variable, step, use)
            if isinstance(cell, Name):
                variable = cell.name
                self._examples.setdefault(variable, ends)
        return cell

    def _start(self, names: Sequence[str]) -> tuple[Expression, Sequence[str]]:
        """The column that a path starts at, and its other names."""
        (first, *others), columns = names, [*self._outline.columns.values()]
        letters = ascii_uppercase[: len(columns)]
        if len(first) == 1 and first.upper() in letters:
            return columns[letters.index(first.upper())], others
        for titled in (
            [each for each in columns if name_key(first) == name_key(self._attribute_name(each))],
            [each for title, each in self._outline.columns.items() if name_key(first) == name_key(title)],
        ):
            if len(titled) == 1 and not others:
                return titled[0], others
        if len(first) == 1:
            raise InvalidRequestError(
                f"There is no column {first}. The columns are {', '.join(letters)}.", text=first
            )
        # A name with no letter before it is the type of any variable, or an attribute of the first column.
        for name, (kind, origin) in self._outline.types.items():
            if others and kind == "entity" and name_key(origin) == name_key(first):
                return Name(name), others
        return next(
            (each for each in columns if free_names(each).isdisjoint(self._outline.totals)), columns[0]
        ), names

    def _attribute_name(self, cell: Expression) -> str:
        if isinstance(cell, Attribute):
            return self._catalog.column(cell.label).name
        steps = (each for each in self._shown if Name(each.target) == cell and each.kind == "value")
        return next((self._catalog.column(each.label).name for each in steps), "")

    def _owner(self, cell: Expression) -> str:
        """The variable of the entity that a column shows, or shows something of."""
        owners = set()
        for name in free_names(cell):
            if name in self._outline.totals:
                of = self._outline.totals[name]
                owners |= (
                    {self._owner(of)}
                    if of
                    else {*[n for n, t in self.types.items() if t.kind == "entity"][:1]}
                )
            elif self.types[name].kind == "entity":
                owners.add(name)
            else:
                owners |= {each.source for each in self._shown if each.target == name}
        if len(owners) != 1:
            raise SqlError("a dot follows a column that belongs to no one entity")
        return owners.pop()

    def _take(self, source: str, step: int, use: Use) -> Expression:
        info, label = self._info, describe_label(self._info, step >> 1)
        if use.may_be_shown:
            ends = [
                each.target if each.source == source else each.source
                for each in self._shown
                if (each.label, each.kind) == (label.id, label.kind)
                and source == (each.source if each.backwards == step & 1 else each.target)
            ]
            if len(ends) == 1:
                return Name(ends[0])
        if label.kind == "value" and use.is_tested and self._catalog.column(label.id).is_single:
            return Attribute(label.id, source)
        if (source, step) not in self.taken:
            is_value, end_type = info.leads_to_value(step), info.step_types[step ^ 1]
            noun = label.name if is_value else singular(words(end_type)).lower() or "entity"
            self.taken[source, step] = target = self._outline.new_name(f"related {noun}")
            self.steps[target] = Step(source, label.id, target, bool(step & 1), kind=label.kind)
            is_entity = not is_value
            self.types[target] = (
                Type("entity", end_type) if is_entity else Type(self._catalog.value_type(step >> 1), label.id)
            )
        return Name(self.taken[source, step])

    def _find_step(self, variable: str, names: Sequence[str], is_tested: bool) -> tuple[int | None, Int32s]:
        """The step that the first name means, or None for the entity's own name; and nodes there."""
        info, (name, *later), own_type = self._info, names, self.types[variable].origin
        steps = counts = ends = _NO_NODES
        if len(nodes := self._examples.get(variable, _NO_NODES)):
            (_, steps), (_, counts), (_, ends) = self._catalog.reader.ask(
                Neighbourhood(nodes, info.steps_through(Kind.VALUE), 4)
            )
        seen, wanted = set(steps.tolist()), name_key(name)
        possible = [
            step
            for step in range(info.steps_through(Kind.VALUE))
            if not info.leads_to_value(step ^ 1)
            and (step in seen or not own_type or info.step_types[step] in ("", own_type))
        ]
        # By its own name before the type that it leads to, then what the examples have, then forwards.
        ranked = sorted(
            (rank, step not in seen, step & 1, step)
            for step in possible
            for rank, spellings in enumerate(_spellings(info, step))
            if wanted in map(name_key, spellings) or name == info.label_ids[step >> 1]
        )
        if not ranked:
            if is_tested and not later and wanted in ("name", "id"):
                return None, nodes
            choices = [each[0] for step in possible for each in _spellings(info, step)[:2] if each]
            raise unknown_label(name, choices, f"{own_type or 'That column'} has no attribute or relation")
        if not own_type and any(step in seen for *_, step in ranked):
            ranked = [entry for entry in ranked if entry[-1] in seen]
        if info.kind_of(ranked[0][-1] >> 1) == Kind.LINK:
            # `orders` names the step over a link row, and the row. A count or a column is of the row.
            rows = [entry for entry in ranked if entry[0] == 1 and info.kind_of(entry[-1] >> 1) == Kind.EDGE]
            if len(rows) == 1 and (_leads_to(info, rows[0][-1], later[0]) if later else not is_tested):
                ranked = rows
        best = [entry[-1] for entry in ranked if entry[:-1] == ranked[0][:-1]]
        if len(ids := [*dict.fromkeys(info.label_ids[step >> 1] for step in best)]) > 1:
            raise InvalidRequestError(
                f"{name!r} fits several relations. Write one in double quotes: {', '.join(ids[:8])}.",
                text=name,
                suggestions=ids[:8],
            )
        return best[0], np.unique(ends[steps.repeat(np.minimum(counts, 4)) == best[0]])[:_MOST_LOOKED_AT]


def _leads_to(info: GraphInfo, step: int, name: str) -> bool:
    """Whether the type at a step's end has an attribute or a relation of this name."""
    return any(
        name_key(name) == name_key(spelling)
        for onward in range(info.steps_through(Kind.VALUE))
        if info.step_types[onward] == info.step_types[step ^ 1]
        for spellings in _spellings(info, onward)
        for spelling in spellings
    )


def _spellings(info: GraphInfo, step: int) -> list[list[str]]:
    """A step's names, best first: its label going forwards, the type at its end, its label going back."""
    label_id = info.label_ids[step >> 1]
    own = [info.label_names[step >> 1], name_from_id(label_id), label_id.rpartition(".")[2]]
    return [
        [] if step & 1 else own,
        [info.step_types[step ^ 1]] if info.step_types[step ^ 1] else [],
        own if step & 1 else [],
    ]


def name_key(name: str) -> str:
    """`OrderDetails`, `order_detail` and "Order Details" are one name."""
    return "".join(filter(str.isalnum, fold(singular(words(name)))))

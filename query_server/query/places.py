"""Finds where the names in a stated condition, such as `A.supplier.country`, lead in a query."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Int32s
from gqbe_common.probes.adjacency import Neighbourhood
from gqbe_common.text.folding import fold, name_from_id
from query_server.cluster.reader import GraphReader
from query_server.language.english import singular, words
from query_server.query.core import ENTITY, label_after
from query_server.query.model import Numbers, Query
from query_server.query.where import Stated
from query_server.resolve.labels import unknown_label

_MOST_LOOKED_AT = 256


class Place(NamedTuple):
    """Where some names lead: to a variable of the core, and on by some steps."""

    variable: int
    steps: Numbers
    nodes: Int32s
    """Some of the nodes that the examples have there."""
    type: str


def find_place(reader: GraphReader, query: Query, matches: Int32s, stated: Stated) -> Place:
    info, core, (first, *names) = reader.info, query.core, stated.names

    def at(variable: int) -> Place:
        type_name = next(
            (name for hop in core.hops_from[variable] if (name := info.step_types[hop.step])), ""
        )
        return Place(variable, (), np.unique(matches[:, variable])[:_MOST_LOOKED_AT], type_name)

    letters = ascii_uppercase[: len(query.columns)]
    titled = [
        position
        for position, label in enumerate(core.labels[: len(letters)])
        if label != ENTITY
        and _key(first) == _key(info.label_names[label])
        and not query.columns[position].is_total
    ]
    if len(first) == 1 and first.upper() in letters:
        position = letters.index(first.upper())
        place = at(position if query.columns[position].is_total else query.columns[position].variable)
    elif len(titled) == 1 and not names:
        place = at(titled[0])
    elif len(first) == 1:
        raise InvalidRequestError(
            f"There is no column {first}. The columns are {', '.join(letters)}.", text=first
        )
    else:
        # A name with no letter before it is an attribute of the first column, or the type of any variable.
        typed = [
            each
            for each in core.variables
            if core.labels[each] == ENTITY and _key(at(each).type) == _key(first)
        ]
        place, names = (
            (at(typed[0]), names) if typed and names else (at(query.key_variables()[0]), [first, *names])
        )
    if names:
        place = at(core.owner(place.variable))
    for number, name in enumerate(names, 1):
        if place.steps and info.leads_to_value(place.steps[-1]):
            raise InvalidRequestError(f"{names[number - 2]} is a value, so it has no {name}.", text=name)
        step, ends = _find_step(reader, place, names[number - 1 :], is_tested=bool(stated.test))
        along_core = [hop.target for hop in core.hops_from[place.variable] if hop.step == step]
        is_shown = len(along_core) == 1 and not (
            along_core[0] < len(letters) and query.columns[along_core[0]].is_total and (number == len(names))
        )
        if (
            step is not None
            and is_shown
            and not place.steps
            and not stated.is_count
            and stated.test
            and stated.at_least
        ):
            place = at(along_core[0])
        elif step is not None:
            place = Place(place.variable, (*place.steps, step), ends, info.step_types[step ^ 1])
    return place


def _find_step(
    reader: GraphReader, place: Place, names: Sequence[str], is_tested: bool
) -> tuple[int | None, Int32s]:
    """The step that the first name means at a place, or None for an entity's own name; and nodes there."""
    info, (name, *later) = reader.info, names
    (_, steps), (_, counts), (_, ends) = reader.ask(
        Neighbourhood(place.nodes, info.steps_through(Kind.VALUE), 4)
    )
    seen, wanted = set(steps.tolist()), _key(name)
    possible = [
        step
        for step in range(info.steps_through(Kind.VALUE))
        if label_after(info, step ^ 1) == ENTITY
        and (step in seen or not place.type or info.step_types[step] in ("", place.type))
    ]
    # By its own name before the type that it leads to, then what the examples have, then forwards.
    ranked = sorted(
        (rank, step not in seen, step & 1, step)
        for step in possible
        for rank, spellings in enumerate(_spellings(info, step))
        if wanted in map(_key, spellings) or name == info.label_ids[step >> 1]
    )
    if not ranked:
        if is_tested and not later and wanted in ("name", "id"):
            return None, place.nodes
        choices = [each[0] for step in possible for each in _spellings(info, step)[:2] if each]
        raise unknown_label(name, choices, f"{place.type or 'That column'} has no attribute or relation")
    if place.type == "" and any(step in seen for *_, step in ranked):
        ranked = [entry for entry in ranked if entry[-1] in seen]
    if info.kind_of(ranked[0][-1] >> 1) == Kind.LINK:
        # `orders` names the step over a link row, and the row. To count or to read a column takes the row.
        rows = [entry for entry in ranked if entry[0] == 1 and info.kind_of(entry[-1] >> 1) == Kind.EDGE]
        if len(rows) == 1 and (_leads_to(info, rows[0][-1], later[0]) if later else not is_tested):
            ranked = rows
    best = [entry[-1] for entry in ranked if entry[:-1] == ranked[0][:-1]]
    if len(best) > 1:
        ids = [info.label_ids[step >> 1] for step in best]
        raise InvalidRequestError(
            f"{name!r} fits several relations. Write one in double quotes: {', '.join(ids[:8])}.",
            text=name,
            suggestions=ids[:8],
        )
    return best[0], np.unique(ends[steps.repeat(np.minimum(counts, 4)) == best[0]])[:_MOST_LOOKED_AT]


def _leads_to(info: GraphInfo, step: int, name: str) -> bool:
    """Whether the type at a step's end has an attribute or a relation of this name."""
    return any(
        _key(name) == _key(spelling)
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


def _key(name: str) -> str:
    """`OrderDetails`, `order_detail` and "Order Details" are one name."""
    return "".join(filter(str.isalnum, fold(singular(words(name)))))

"""Where a match starts: at the variable whose conditions leave the smallest share of its nodes."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Int32s, int32s
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Match, conjuncts
from query_server.execute.labels import Labels
from query_server.execute.passing import Bounds, as_test, passing
from query_server.execute.vectors import ENTITY
from query_server.schema.catalog import NO_LABEL, Column

FEW_ROWS = 4_096
"""Up to here, trying all costs less than looking for a better start."""
_MOST_SHARE = 0.25
_KEEPING_EMPTY = ("is_empty", "if", "coalesce", "and", "or", "in")
"""Any other function of an empty cell is empty, and so no true condition."""


class Hop(NamedTuple):
    """A step of a match, in the snapshot's numbers."""

    source: str
    step: int
    target: str
    optional: bool

    def reversed(self) -> "Hop":
        return Hop(self.target, self.step ^ 1, self.source, False)


class Start(NamedTuple):
    """Every node that a row may have at a variable, and maybe others."""

    variable: str
    size: float
    """An estimate."""
    read: Callable[[], Int32s]
    """They are distinct."""
    is_typed: bool = False
    """They are known to have the match's type."""
    share: float = 1
    """Of the match's rows, the part that they are likely to lead to."""


def hops_of(labels: Labels, match: Match) -> list[Hop]:
    label = labels.catalog.label
    return [
        Hop(each.source, 2 * label(each.label, each.kind) + each.backwards, each.target, each.optional)
        for each in match.steps
    ]


def hops_from(variable: str, hops: Sequence[Hop]) -> list[Hop]:
    """The same tree, taken from a variable that only required steps lead to."""
    back, rest = [], list(hops)
    for hop in reversed(hops):
        if hop.target == variable:
            back.append(hop.reversed())
            rest.remove(hop)
            variable = hop.source
    return back + rest


def best_start(labels: Labels, match: Match, hops: Sequence[Hop], conditions: Sequence[Expression]) -> Start:
    info = labels.info
    if match.type:
        size = labels.catalog.type_node(match.type)[1]
        whole = Start(match.start, size, lambda: labels.members(match.type), is_typed=True)
        if size <= FEW_ROWS and all(info.label_edges.item(hop.step >> 1) <= FEW_ROWS for hop in hops):
            return whole
    else:
        whole = Start(match.start, info.entity_count, lambda: _all_entities(labels))

    populations, ends = {match.start: whole.size}, {match.start: ENTITY}
    for source, step, target, optional in hops:
        if source in populations and not optional:
            populations[target] = info.step_keys.item(step ^ 1)
            ends[target] = step >> 1 if info.leads_to_value(step) else ENTITY
            if source == match.start and not match.type and info.step_keys[step] < whole.size:
                whole = _keys(labels, source, step)
    starts = [start for each in conditions for start in _starts(labels, each, ends)]
    if not match.type:
        whole = min(
            [whole, *(each for each in starts if each.variable == match.start)], key=lambda each: each.size
        )
    populations[match.start] = whole.size

    def share(start: Start) -> float:
        return start.size / max(1, populations[start.variable])

    best = min((each for each in starts if share(each) < _MOST_SHARE), key=share, default=None)
    return best._replace(share=share(best)) if best else whole


def _starts(labels: Labels, condition: Expression, ends: dict[str, int]) -> Iterator[Start]:
    """`ends` has the variables that every row has, each with the label of its values, or `ENTITY`."""
    match condition:
        case nodes.Exists(nodes.Filter(Match(related=True) as related, inner)):
            yield from _through(labels, related, conjuncts(inner), ends)
        case nodes.Exists(Match(related=True) as related):
            yield from _through(labels, related, [], ends)
        case nodes.Call("and", parts):
            for part in parts:
                yield from _starts(labels, part, ends)
        case nodes.Call("or", parts):
            options = [sorted(_starts(labels, part, ends), key=lambda each: each.size) for part in parts]
            for variable in ends:
                own = [next((each for each in some if each.variable == variable), None) for some in options]
                if all(own):
                    yield _union([each for each in own if each])
        case nodes.Call("not", (nodes.Call("is_empty", (subject,)),)):
            yield from _having(labels, subject, ends)
        case nodes.Call():
            if (test := as_test(condition)) and test[1] != "<>":
                yield from _passing(labels, *test, ends)
            yield from _having(labels, condition, ends)


def _having(labels: Labels, expression: Expression, ends: dict[str, int]) -> Iterator[Start]:
    """Those for which an expression may not be empty."""
    if isinstance(expression, nodes.Attribute) and expression.of in ends:
        column = labels.catalog.column(expression.label)
        if column.label != NO_LABEL and not column.copies:
            yield _keys(labels, expression.of, 2 * column.label)
    elif isinstance(expression, nodes.Call) and expression.function not in _KEEPING_EMPTY:
        for argument in expression.arguments:
            yield from _having(labels, argument, ends)


def _passing(
    labels: Labels,
    subject: Expression,
    function: str,
    constants: Sequence[nodes.Constant],
    ends: dict[str, int],
) -> Iterator[Start]:
    def of_column(variable: str, column: Column) -> Start | None:
        if len(column.copies) == 1 and column.label == NO_LABEL:
            label, parent = column.copies[0]
            start = of_column(variable, labels.catalog.column(parent))
            return start and _onward(labels, start, Hop(variable, 2 * label + 1, variable, False))
        if column.copies or column.label == NO_LABEL:
            return None
        start = _listed(labels, variable, passing(labels, column.label, function, constants))
        return start and _onward(labels, start, Hop(variable, 2 * column.label + 1, variable, False))

    start = None
    if isinstance(subject, nodes.Name) and subject.name in ends:
        start = _listed(labels, subject.name, passing(labels, ends[subject.name], function, constants))
    elif isinstance(subject, nodes.Attribute) and subject.of in ends:
        start = of_column(subject.of, labels.catalog.column(subject.label))
    if start:
        yield start


def _through(
    labels: Labels, related: Match, conditions: Sequence[Expression], ends: dict[str, int]
) -> Iterator[Start]:
    """Those that have a related row which may meet some conditions."""
    if related.start in ends:
        hops = hops_of(labels, related)
        start = best_start(labels, Match(related.start, "", related.steps), hops, conditions)
        for hop in hops_from(start.variable, hops):
            if start.variable != related.start:
                start = _onward(labels, start, hop)
        yield start


def _onward(labels: Labels, start: Start, hop: Hop) -> Start:
    info = labels.info
    fanout = info.label_edges.item(hop.step >> 1) / max(1, info.step_keys.item(hop.step))
    size = min(start.size * fanout, info.step_keys.item(hop.step ^ 1))
    return Start(hop.target, size, lambda: _distinct(labels.neighbours(start.read(), hop.step)[1]))


def _keys(labels: Labels, variable: str, step: int) -> Start:
    return Start(variable, labels.info.step_keys.item(step), lambda: labels.keys(step))


def _listed(labels: Labels, variable: str, bounds: Bounds | None) -> Start | None:
    if bounds is None:
        return None
    ends = np.minimum(np.array(bounds, np.int64), labels.info.node_count)
    counts = ends[1::2] - ends[::2]
    return Start(variable, int(counts.sum()), lambda: int32s(labels.runs(ends[::2], counts, 1)))


def _union(starts: Sequence[Start]) -> Start:
    size = sum(each.size for each in starts)
    return Start(
        starts[0].variable, size, lambda: _distinct(np.concatenate([each.read() for each in starts]))
    )


def _all_entities(labels: Labels) -> Int32s:
    labels.allow(labels.info.entity_count)
    return np.arange(labels.info.entity_count, dtype=np.int32)


def _distinct(nodes: Int32s) -> Int32s:
    """Sorted. `np.unique` hashes them first, which takes thirty times as long."""
    ordered = np.sort(nodes)
    return np.concatenate((ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))

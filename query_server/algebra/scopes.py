"""Which columns a relation has, and which names it takes from the rows that enclose it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Node, Relation

_NONE: frozenset[str] = frozenset()


def names_of(relation: Relation) -> list[str]:
    """Those of its columns, in order."""
    match relation:
        case nodes.Match(start, _, steps, related):
            return [start] * (not related) + [step.target for step in steps]
        case nodes.Project(_, columns):
            return [name for name, _ in columns]
        case nodes.Aggregate(_, keys, totals):
            return [name for name, _ in keys] + [name for name, _ in totals]
        case nodes.Window(input, columns):
            return names_of(input) + [name for name, _ in columns]
        case nodes.Join(left, right):
            return names_of(left) + names_of(right)
        case nodes.Combine(_, left):
            return names_of(left)
        case nodes.OneRow() | nodes.Rank():
            return []
    return names_of(relation.input)


def free_names(node: Node) -> frozenset[str]:
    """The names that it uses and does not define."""
    match node:
        case nodes.Name(name) | nodes.Attribute(_, name):
            return frozenset((name,))
        case nodes.Constant():
            return _NONE
        case nodes.Call(_, arguments):
            return _NONE.union(*map(free_names, arguments))
        case nodes.Match(start, _, _, related):
            return frozenset((start,)) if related else _NONE
    inputs = [getattr(node, side) for side in ("input", "left", "right") if hasattr(node, side)]
    used = _NONE.union(*[free_names(each) for each in nodes.children(node) if not _is_among(each, inputs)])
    return used.difference(*map(names_of, inputs)).union(*map(free_names, inputs))


def is_ordered(relation: Relation) -> bool:
    """Whether it says in what order its rows come."""
    while isinstance(relation, nodes.Filter | nodes.Project | nodes.Distinct | nodes.Limit):
        relation = relation.input
    return isinstance(relation, nodes.Sort | nodes.Rank)


def _is_among(node: Node, others: list[Node]) -> bool:
    return any(node is other for other in others)


def substituted(node: Any, replacements: Mapping[Any, Expression]) -> Any:
    """With some expressions replaced. A name that becomes another does so in steps and attributes too."""
    if (found := replacements.get(node)) is not None:
        return found

    def renamed(name: str) -> str:
        new = replacements.get(nodes.Name(name))
        return new.name if isinstance(new, nodes.Name) else name

    node = nodes.with_children(node, lambda child: substituted(child, replacements))
    match node:
        case nodes.Attribute():
            return replace(node, of=renamed(node.of))
        case nodes.Match():
            return replace(node, start=renamed(node.start))
        case nodes.Step():
            return replace(node, source=renamed(node.source), target=renamed(node.target))
    return node


def namer(taken: set[str]) -> Callable[[str], str]:
    """Gives names that differ from each other and from those that are taken."""
    counts: dict[str, int] = {}

    def new_name(wanted: str) -> str:
        name = wanted
        while name in taken:
            counts[wanted] = counts.get(wanted, 1) + 1
            name = f"{wanted} {counts[wanted]}"
        taken.add(name)
        return name

    return new_name


def all_names(root: Node) -> set[str]:
    """Those of the columns of every relation within it."""
    return {name for each in nodes.walk(root) if isinstance(each, Relation) for name in names_of(each)}

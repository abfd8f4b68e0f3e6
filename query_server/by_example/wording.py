"""A condition as a person reads it, and the key by which a request names it."""

from collections.abc import Sequence
from zlib import crc32

from gqbe.results import Label, QueryEdge, QueryNode


def sentence(nodes: Sequence[QueryNode], edges: Sequence[QueryEdge], negated: bool, open_ended: bool) -> str:
    """Such as "A directed B". In an `open_ended` condition, the node that is no column is "something"."""
    phrases = [
        f"{_noun(nodes[subject], open_ended)} {_verb(label)} {_noun(nodes[target], open_ended)}"
        for subject, label, target in edges
    ]
    text = " and ".join(phrases)
    return f"not: {text}" if negated else text


def key(nodes: Sequence[QueryNode], edges: Sequence[QueryEdge], negated: bool) -> str:
    """It rests on ids alone, so it still holds with other examples or in a newer snapshot."""
    parts = [
        f"{_identity(nodes[subject])}\0{label.kind}\0{label.id}\0{_identity(nodes[target])}"
        for subject, label, target in edges
    ]
    return f"{crc32(chr(negated).join(['', *parts]).encode()):08x}"


def _noun(node: QueryNode, open_ended: bool) -> str:
    variable, entity = node
    if entity and not variable:
        return entity.name
    return "something" if open_ended and variable.islower() else variable


def _verb(label: Label) -> str:
    match label.kind:
        case "type":
            return "is of type"
        case "value":
            return f"has {label.name}"
        case "word":
            return "is described with the word"
    return label.name


def _identity(node: QueryNode) -> str:
    variable, entity = node
    if entity and not variable:
        return f"={entity.id}"
    return "?" if variable.islower() else variable

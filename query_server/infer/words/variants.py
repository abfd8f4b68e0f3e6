"""The queries of a sketch. Where the words leave something open, each choice gives one."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from query_server.algebra import nodes
from query_server.algebra.nodes import Name, Relation
from query_server.algebra.scopes import names_of
from query_server.infer.words.assembly import Assembly, SenselessError
from query_server.infer.words.context import Context
from query_server.infer.words.sketches import Sketch
from query_server.infer.words.trees import Forest, Tree
from query_server.infer.words.unions import twin_sketches

_MOST_VARIANTS = 6


class Variant(NamedTuple):
    relation: Relation
    choices: tuple[int, ...]
    features: list[str]
    tree: Tree


def variants(context: Context, forest: Forest, sketch: Sketch, has_columns: bool) -> Iterator[Variant]:
    """Those that depart least from the usual choices come first."""
    waiting: list[tuple[int, ...]] = [()]
    for choices in waiting:
        assembly = Assembly(context, forest, sketch, choices, has_columns)
        with contextlib.suppress(SenselessError):
            yield (variant := Variant(assembly.relation(), choices, assembly.features, assembly.tree))
            for twin in twin_sketches(context, sketch) if not choices else ():
                yield _united(context, variant, Assembly(context, forest, twin, (), has_columns))
        for place, count in enumerate(assembly.options[len(choices) :], len(choices)):
            waiting += [(*choices, *[0] * (place - len(choices)), option) for option in range(1, count)]
        del waiting[_MOST_VARIANTS:]


def _united(context: Context, variant: Variant, twin: Assembly) -> Variant:
    both = nodes.Combine("union", variant.relation, twin.relation())
    relation = nodes.Project(both, tuple((name, Name(name)) for name in names_of(both)))
    tree = variant.tree._replace(tables=variant.tree.tables + twin.tree.tables)
    features = ["union", f"union:{context.kinship(*tree.tables[:2])}", f"union:{len(relation.columns)}"]
    return Variant(relation, (), features, tree)

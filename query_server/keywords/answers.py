"""Turns the best trees into the answers that a result shows."""

from collections.abc import Sequence
from typing import Literal

from gqbe.results import Label, TermMatch, Tree, TreeEdge
from gqbe_protocol.arrays import int32s
from query_server.keywords.generation import Generator
from query_server.keywords.growing import Trees
from query_server.keywords.parsing import Term
from query_server.keywords.reranking import Scores
from query_server.labels import describe_label
from query_server.names.entities import fetch_entities, make_record
from query_server.shards.reader import GraphReader

_FIELDS: tuple[Literal["title", "content", "structure"], ...] = ("title", "content", "structure")


def describe_trees(
    reader: GraphReader, generator: Generator, trees: Trees, scores: Scores, terms: Sequence[Term], k: int
) -> tuple[Tree, ...]:
    """The best `k` trees, each with the holder of the first of `terms` as its root."""
    subgraph = generator.subgraph
    starts, nodes = trees.starts.tolist(), subgraph.nodes[trees.places].tolist()
    members = {
        tree: nodes[starts[tree] : starts[tree + 1]]
        for tree in scores.total.argsort(kind="stable")[:k].tolist()
    }
    shown = list({node for each in members.values() for node in each})
    entities = dict(zip(shown, fetch_entities(reader, int32s(shown)), strict=True))
    places = trees.places.tolist()
    edges = subgraph.edges[trees.edges].tolist() if len(subgraph.edges) else []
    generated = [found.term for found in generator.terms]
    columns = [generated.index(term) for term in terms]
    totals, text_scores, structure_scores, holders, fields = (values.tolist() for values in scores)
    labels: dict[int, Label] = {}

    answers = []
    for tree, own in members.items():
        start, end = starts[tree], starts[tree + 1]
        matched = [
            holders[tree][column] if term.entity is None else own.index(term.entity)
            for term, column in zip(terms, columns, strict=True)
        ]
        order = list(range(len(own)))
        order[0], order[matched[0]] = matched[0], 0
        positions = dict(zip(places[start:end], order, strict=True))
        tree_edges = []
        for source, target, step, _ in edges[start + 1 : end]:
            if step >> 1 not in labels:
                labels[step >> 1] = describe_label(reader.info, step >> 1)
            subject, object_ = (target, source) if step & 1 else (source, target)
            tree_edges.append(
                make_record(TreeEdge, (positions[subject], labels[step >> 1], positions[object_]))
            )
        matches = [
            make_record(
                TermMatch, (term.text, order[node], _FIELDS[fields[tree][column]] if term.words else "entity")
            )
            for term, column, node in zip(terms, columns, matched, strict=True)
        ]
        tree_entities = tuple([entities[own[position]] for position in order])
        parts = (
            tree_entities,
            tuple(tree_edges),
            tuple(matches),
            totals[tree],
            text_scores[tree],
            structure_scores[tree],
        )
        answers.append(make_record(Tree, parts))
    return tuple(answers)

"""Turns the best trees into the answers that a result shows."""

from gqbe.results import TermMatch, Tree, TreeEdge
from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import int32s
from query_server.cluster.rounds import Rounds, together
from query_server.keywords.generation.arcs import STEP
from query_server.keywords.generation.generator import Generator
from query_server.keywords.generation.trees import Trees
from query_server.keywords.matches import find_matched_texts
from query_server.keywords.reranking import ON_EDGE, score_trees
from query_server.keywords.understanding.lexicon import Lexicon
from query_server.resolve.entities import entity_rounds, make_record
from query_server.resolve.labels import describe_label
from query_server.resolve.namesakes import telling_rounds

_FIELDS = ("title", "content", "structure")


def best_answers(
    info: GraphInfo, lexicon: Lexicon, generator: Generator, trees: Trees, k: int
) -> Rounds[tuple[Tree, ...]]:
    """The best `k` trees, each with the holder of the query's first term as its root."""
    subgraph = generator.subgraph
    starts, places, edge_numbers = trees.starts.tolist(), trees.places.tolist(), trees.edges.tolist()
    # Naming the nodes of all trees spares waiting for their scores.
    candidates = list(set(places))
    naming = entity_rounds(info, subgraph.nodes[int32s(candidates)], types=True)
    scores, named = yield from together([score_trees(trees, subgraph), naming])
    best = scores.total.argsort(kind="stable")[:k]
    spans = [slice(starts[tree], starts[tree + 1]) for tree in best.tolist()]

    shown = {
        place: position for position, place in enumerate({place for span in spans for place in places[span]})
    }
    nodes = subgraph.nodes[int32s(list(shown))]
    entities = list(map(dict(zip(candidates, named, strict=True)).__getitem__, shown))
    used = list({edge for span in spans for edge in edge_numbers[span][1:]})
    edges = dict(zip(used, subgraph.edges[int32s(used)].tolist(), strict=True))
    labels = {step: describe_label(info, step >> 1) for step in {row[STEP] for row in edges.values()}}

    terms = [target.postings.term for target in generator.targets]
    sought = [id(target) for target in subgraph.sought.targets]
    columns = best[:, None], int32s([sought.index(id(target)) for target in generator.targets])
    matched = list(zip(scores.holders[columns].tolist(), scores.fields[columns].tolist(), strict=True))
    holdings = {
        (shown[places[span.start + holder]], term, fields[term])
        for span, (holders, fields) in zip(spans, matched, strict=True)
        for term, holder in enumerate(holders)
        if fields[term] != ON_EDGE
    }
    matching = find_matched_texts(lexicon, nodes, entities.copy(), terms, holdings)
    texts, entities = yield from together([matching, telling_rounds(info, nodes.tolist(), entities)])
    parts = zip(*(part[best].tolist() for part in (scores.total, scores.text, scores.structure)), strict=True)

    answers = []
    for span, (holders, fields), score_parts in zip(spans, matched, parts, strict=True):
        members = places[span]
        positions = {
            place: position for position, place in enumerate(dict.fromkeys([members[holders[0]], *members]))
        }
        tree_edges = []
        for source, target, step, _ in map(edges.__getitem__, edge_numbers[span][1:]):
            subject, end = (target, source) if step & 1 else (source, target)
            tree_edges.append(make_record(TreeEdge, (positions[subject], labels[step], positions[end])))
        matches = []
        for term, holder in enumerate(holders):
            place, field, text = members[holder], fields[term], terms[term].token.text
            if field == ON_EDGE:
                rest: tuple[object, ...] = "structure", "", tree_edges[holder - 1].label.name, holder - 1
            else:
                name = _FIELDS[field] if terms[term].phrases else "entity"
                rest = name, *texts[shown[place], term, field], None
            matches.append(make_record(TermMatch, (text, positions[place], *rest)))
        tree_entities = tuple([entities[shown[place]] for place in positions])
        answers.append(make_record(Tree, (tree_entities, tuple(tree_edges), tuple(matches), *score_parts)))
    return tuple(answers)

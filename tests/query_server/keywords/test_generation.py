"""The generator against brute force, on small random graphs that are the parts of one index."""

import random
from itertools import pairwise

import networkx as nx
import pytest

import gqbe
from gqbe_app.local import open_shards
from gqbe_common.probes.postings import TYPED
from gqbe_common.probes.protocol import Call
from query_server.cluster.reader import Budget, GraphReader
from query_server.keywords.generation import frontier, generator, subgraph, targets
from query_server.keywords.understanding.lexicon import Lexicon
from query_server.keywords.understanding.parsing import parse_query
from query_server.keywords.understanding.terms import Target, Term, find_postings
from query_server.resolve.entities import fetch_entities
from tests.query_server.keywords.plain import PlainSearch, is_minimal, leaves_of

GRAPH_COUNT = 40


def random_graph(number):
    """Triples with parallel edges and loops, names, and queries. No other graph has its words."""
    chance = random.Random(number)
    nodes = [f"n{number}.{i}" for i in range(chance.randint(5, 8))]
    words = [f"{letter}{number}" for letter in "abcdef"]
    triples = {(chance.choice(nodes), chance.choice("pq"), chance.choice(nodes)) for _ in range(12)}
    names = {node: " ".join(chance.choices(words, k=chance.randint(1, 2))) for node in nodes}
    present = sorted({word for s, _, o in triples for word in f"{names[s]} {names[o]}".split()})
    queries = [chance.sample(present, min(size, len(present))) for size in (1, 2, 2, 3, 3, 4, 5)]
    return sorted(triples), names, queries


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    graphs = [random_graph(number) for number in range(GRAPH_COUNT)]
    triples = [triple for each, _, _ in graphs for triple in each]
    names = {node: name for _, each, _ in graphs for node, name in each.items()}
    (folder / "names.tsv").write_text("".join(f"{node}\t{name}\n" for node, name in names.items()))
    for shards in (1, 3):
        gqbe.build(triples, folder / str(shards), names=folder / "names.tsv", shards=shards)
    plain = PlainSearch(triples, names)
    cases = []
    for number, (_, _, queries) in enumerate(graphs):
        chance = random.Random(number)
        for query in queries:
            query.sort(key=lambda word: sum(word in words for words in plain.words.values()))
            cases.append((query, {}, plain.answers(query)))
            # The same again with edges that hold the last one or two terms.
            steps = [(label, is_backward) for label in "pq" for is_backward in (False, True)]
            on_edges = {
                word: {step: chance.choice([0, 300, 900]) for step in chance.sample(steps, 2)}
                for word in query[1:][-chance.randint(1, 2) :]
            }
            cases.append((query, on_edges, plain.answers(query, on_edges)))
    return folder, set(triples), plain, cases


def generate(shards, query, on_edges, wanted):
    reader = GraphReader(shards, Call(), Budget(seconds=600))
    terms = [Term(token, ((TYPED, token.words),)) for token in parse_query(" ".join(query))]
    sought = [
        Target(
            postings, steps={2 * "pq".index(label) + back: weight for (label, back), weight in steps.items()}
        )
        for postings, steps in zip(
            find_postings(reader, terms), (on_edges.get(w, {}) for w in query), strict=True
        )
    ]
    search = generator.Generator(reader, Lexicon(reader.info), sought)
    trees = search.lightest_trees(wanted)
    assert reader.exact
    if trees is None:
        return []
    ids = [entity.id for entity in fetch_entities(reader, search.subgraph.nodes[trees.places])]
    node_sets = [frozenset(ids[start:end]) for start, end in pairwise(trees.starts)]
    return list(zip(node_sets, trees.weights.tolist(), strict=True))


@pytest.mark.parametrize("wanted", [1, 3, 1000])
@pytest.mark.parametrize("slack", [1200, 100_000])
@pytest.mark.parametrize("reads", ["freely", "little", "little, of common words"])
def test_the_lightest_trees_are_those_of_brute_force(world, monkeypatch, wanted, slack, reads):
    folder, _, _, cases = world
    monkeypatch.setattr(generator, "slack_of", lambda *_: slack)
    monkeypatch.setattr(generator.Generator, "_keep_to_smallest", lambda *_: False)
    if reads != "freely":  # As in a large graph.
        monkeypatch.setattr(frontier, "_LEAST_QUOTA", 1)
        monkeypatch.setattr(subgraph, "_FEW_EDGES", 0)
        monkeypatch.setattr(subgraph, "_EDGES_AHEAD", 0)
    if "common" in reads:
        monkeypatch.setattr(generator, "FIRST_HOLDERS", 1)
        monkeypatch.setattr(targets, "FIRST_HOLDERS", 1)
    shards = open_shards(folder / ("3" if wanted == 3 else "1"))
    for query, on_edges, expected in cases:
        found = generate(shards, query, on_edges, wanted)
        weights = sorted(expected.values())
        assert [weight for _, weight in found] == [w for w in weights if w <= weights[0] + slack][:wanted]
        assert all(expected[nodes] == weight for nodes, weight in found)


def test_answers_are_distinct_non_redundant_trees_whatever_the_shards(world):
    folder, triples, plain, cases = world
    with gqbe.open(folder / "1") as whole, gqbe.open(folder / "3") as sharded:
        for query, _, expected in cases[::2]:
            text = " ".join(f'"{word}"' for word in query)  # Without quotes, words that spell a name are one.
            answers = whole.search(text, k=50).answers
            assert answers == sharded.search(text, k=50).answers
            assert bool(answers) == bool(expected)
            assert len({frozenset(tree.entities) for tree in answers}) == len(answers)
            assert [tree.score for tree in answers] == sorted(tree.score for tree in answers)
            for tree in answers:
                ids = [entity.id for entity in tree.entities]
                edges = [(ids[edge.subject], edge.label.id, ids[edge.object]) for edge in tree.edges]
                assert triples.issuperset(edges)
                pairs = [edge[::2] for edge in edges]
                assert len(pairs) == len(ids) - 1
                assert nx.is_connected(nx.Graph(pairs + [(node, node) for node in ids]))
                assert is_minimal(set(ids), leaves_of(pairs), query, plain.words)
                assert [match.term for match in tree.matches] == text.split()
                assert all(match.term[1:-1] in plain.words[ids[match.node]] for match in tree.matches)
                assert tree.matches[0].node == 0

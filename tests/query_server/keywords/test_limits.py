"""Hubs, common words and budgets."""

import random

import numpy as np
import pytest

import gqbe
from gqbe.requests import SearchRequest
from gqbe_app.local import open_shards
from gqbe_common.kernels.arrays import Ragged
from gqbe_common.probes.keywords import OpenEdges
from gqbe_common.probes.postings import TERM, TYPED, FindPostings
from gqbe_common.probes.protocol import Call
from gqbe_common.probes.validation import validate
from gqbe_common.probes.wire import decode_probes, decode_replies, encode_probes, encode_replies, kind_of
from index_server.store.postings import handlers
from query_server.cluster.reader import Budget, GraphReader
from query_server.engine import answer
from query_server.keywords.choice import best_interpretation
from query_server.keywords.generation import generator, subgraph
from query_server.keywords.understanding.query import understand

CROWD = 6000


class CheckedShards:
    """Passes probes and replies through the wire format, and counts the edges that are read."""

    def __init__(self, shards):
        self._shards, self.info, self.edges_read = shards, shards.info, 0

    def send(self, batches, call):
        kinds = {kind_of(type(probe)): type(probe) for batch in batches for probe in batch}
        batches = [decode_probes([encode_probes(batch)], kinds) for batch in batches]
        for shard, batch in enumerate(batches):
            for probe in batch:
                validate(probe, self.info, shard)
        replies = []
        for batch, own in zip(batches, self._shards.send(batches, call), strict=True):
            opened = [reply for probe, reply in zip(batch, own, strict=True) if isinstance(probe, OpenEdges)]
            self.edges_read += sum(len(reply.neighbours.values) for reply in opened)
            replies.append(decode_replies([encode_replies(own)], batch))
        return replies


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    people = [f"Citizen_{number}" for number in range(CROWD)]
    triples = [
        (person, label, hub) for person in people for label, hub in (("home", "Utopia"), ("creed", "Zen"))
    ]
    triples += [
        ("Ada", "home", "Utopia"),
        ("Bob", "home", "Utopia"),
        ("Ada", "knows", people[-1]),
        ("Cy", "knows", people[-1]),
    ]
    triples += [("Eve", "taught", person) for person in people[:30]]
    folder = tmp_path_factory.mktemp("crowd") / "index"
    gqbe.build(triples, folder, shards=2)
    return folder


@pytest.fixture
def shards(index):
    return CheckedShards(open_shards(index))


def search(shards, text, k=10, **budget):
    return answer(SearchRequest(text, k=k), shards, Call(), Budget(**{"seconds": 600} | budget))


def ids(tree):
    return [entity.id for entity in tree.entities]


def test_a_hub_is_met_without_being_opened(shards):
    result = search(shards, "ada bob")
    assert (ids(result.answers[0]), result.exact) == (["Ada", "Utopia", "Bob"], True)
    assert shards.edges_read < 20


def test_a_common_word_is_sought_from_the_rare_one(shards):
    result = search(shards, "citizen eve", rows=2000)
    assert ([ids(tree)[1:] for tree in result.answers], result.exact) == ([["Eve"]] * 10, True)


def test_a_common_word_alone_gives_its_best_known_holders(shards):
    result = search(shards, "citizen", rows=10_000)
    assert (len(result.answers), result.exact, shards.edges_read) == (10, True, 0)
    assert ids(result.answers[0]) == [f"Citizen_{CROWD - 1}"]


def test_more_answers_than_the_first_holders_can_be_asked_for(shards):
    result = search(shards, "citizen", k=1000)
    assert (len({tree.entities for tree in result.answers}), result.exact) == (1000, True)


def test_two_hubs_are_opened_when_they_are_the_terms(shards):
    result = search(shards, "utopia zen")
    assert (len(result.answers), result.exact) == (10, True)


@pytest.mark.parametrize(("budget", "reason"), [({"rows": 1000}, "1,000 rows"), ({"seconds": 0}, "time")])
def test_a_search_that_is_cut_short_says_so_and_claims_nothing(shards, budget, reason):
    result = search(shards, "utopia zen", **budget)
    assert not result.exact
    assert reason in result.inexact_reason
    assert "within the limits" in result.note


def test_terms_with_too_many_connections_still_get_answers(open_graph):
    chance = random.Random(0)
    graph = open_graph(
        [(f"n{a}", "knows", f"n{chance.randrange(300)}") for a in range(300) for _ in range(4)]
    )
    words = [f"n{number}" for number in range(14)]
    result = graph.search(" ".join(words))
    assert "too many ways" in result.inexact_reason
    assert len({frozenset(tree.entities) for tree in result.answers}) == 10
    for tree in result.answers:
        assert set(ids(tree)) >= set(words)
        assert len(tree.edges) == len(tree.entities) - 1


def test_suggestions_cross_the_wire(shards):
    with pytest.raises(gqbe.UnknownWordError, match="'citizen'"):
        search(shards, "citzen")


@pytest.mark.parametrize(
    ("starts", "values", "limit"),
    [
        ([0], [], 1),
        ([0, 2], [TYPED, 7], 1),
        ([0, 2], [TERM, 1], 1),
        ([0, 3], [TERM, 1, 10**9], 1),
        ([0, 3, 4], [TERM, 1, -1, TYPED], 1),
        ([0, 3, 5], [TERM, 1, -1, 9, 7], 1),
        ([0, 3, 5], [TERM, 1, -1, TYPED, 7], -1),
    ],
)
def test_malformed_terms_are_refused(shards, starts, values, limit):
    probe = FindPostings(Ragged(np.array(starts, np.int64), np.array(values, np.int64)), limit)
    with pytest.raises(gqbe.InvalidRequestError, match="Malformed"):
        validate(probe, shards.info, 0)


@pytest.fixture(scope="module")
def herd(tmp_path_factory):
    """A type whose name a few of its members, and a few others, also have in their own text."""
    chance, folder = random.Random(0), tmp_path_factory.mktemp("herd")
    triples = [(f"n{number}", "type", "kind" if number % 3 else "other") for number in range(3000)]
    triples += [
        (f"n{chance.randrange(3000)}", "knows", f"n{int(3000 ** chance.random())}") for _ in range(6000)
    ]
    names = {"kind": "Red Deer", "n2998": "Red Deer Inn", "n2997": "Old Red Deer", "n2996": "Deer Red"}
    (folder / "names.tsv").write_text("".join(f"{node}\t{name}\n" for node, name in names.items()))
    for shards in (1, 3):
        gqbe.build(triples, folder / str(shards), names=folder / "names.tsv", shards=shards)
    return folder


def test_bounding_the_members_of_a_type_changes_no_weight(herd, monkeypatch):
    def weights(shards, text):
        reader = GraphReader(CheckedShards(open_shards(herd / shards)), Call(), Budget(seconds=600))
        _, trees = best_interpretation(reader, understand(reader, text), 20)
        assert reader.exact
        return trees.weights.tolist()

    texts = ["red deer", *(f"n{number} red deer" for number in range(3, 3000, 150))]
    monkeypatch.setattr(generator, "_LEAST_WORK_TO_BOUND", 0)
    monkeypatch.setattr(handlers, "_POSTINGS_AT_ONCE", 16)
    bounded = [[weights(shards, text) for text in texts] for shards in "13"]
    monkeypatch.setattr(handlers, "own_holders", lambda *_: None)
    monkeypatch.setattr(generator, "is_mostly_schema", lambda _: False)
    monkeypatch.setattr(subgraph, "_FEW_EDGES", 10**9)
    assert bounded == [[weights("1", text) for text in texts]] * 2


def test_a_phrase_is_found_wherever_its_words_are_side_by_side(open_graph):
    chance = random.Random(0)
    names = [" ".join([*chance.choices("pqrs", [30, 9, 3, 1], k=3), f"n{number}"]) for number in range(400)]
    graph = open_graph([(name, "knows", "Eve") for name in names], shards=2)
    for phrase in ("p q", "q p", "s p", "r r", "p r q", "p p p"):
        found = {ids(tree)[0] for tree in graph.search(f'"{phrase}"', k=400).answers}
        assert found == {name for name in names if f" {phrase} " in f" {name}"}

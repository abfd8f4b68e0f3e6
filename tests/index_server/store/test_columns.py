"""Large tables are stored as columns. Every probe must get from them what it gets from plain edges."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gqbe
from gqbe_common.kernels.arrays import Ragged, int32s
from gqbe_common.probes import adjacency, branches, features, keywords, names, postings, values
from gqbe_common.probes.protocol import Call
from gqbe_common.text.tokens import hash_word, split_words
from index_server.build.columns.packer import Packer, array_in
from index_server.store.packing import unpack_all
from index_server.store.probing import LocalShards
from index_server.store.snapshot.open import open_snapshot
from query_server.cluster.reader import Budget, GraphReader
from tests.index_server.build.small_tasks import small_partitions
from tests.index_server.store.warehouse import as_if_large, write_database


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("warehouse")
    source = write_database(folder / "shop.sqlite")
    gqbe.build(source, folder / "plain")
    with as_if_large():
        for shards in (1, 3):
            gqbe.build(source, folder / str(shards), shards=shards)
    return folder


@pytest.fixture(scope="module", params=["1", "3"])
def readers(folder, request):
    both = [
        GraphReader(LocalShards(open_snapshot(folder / name)), Call(), Budget())
        for name in ("plain", request.param)
    ]
    assert [bool(reader.info.columns) for reader in both] == [False, True]
    return both


def plain(reply):
    return [plain(each) for each in reply] if isinstance(reply, tuple) else np.asarray(reply).tolist()


def assert_same(readers, *probes):
    for probe in probes:
        assert plain(readers[1].ask(probe)) == plain(readers[0].ask(probe)), probe


def test_the_graph_is_the_same(readers):
    ours, theirs = (
        reader.info._replace(snapshot_id="", shard_count=0, size_bytes=0, columns="") for reader in readers
    )
    assert plain(ours) == plain(theirs)


def test_edges_are_the_same(readers):
    info, chance = readers[0].info, np.random.default_rng(0)
    nodes, steps = int32s(range(info.node_count)), int32s(range(len(info.step_keys)))
    every_pair = nodes.repeat(len(steps)), np.tile(steps, len(nodes))
    counts, (_, targets) = readers[0].ask(adjacency.Join(*every_pair))
    edges = [each.repeat(counts) for each in every_pair]
    bounds = np.sort(chance.integers(info.node_count + 1, size=(len(steps), 6), dtype=np.int32))
    assert_same(
        readers,
        adjacency.Join(*every_pair),
        adjacency.Join(*every_pair, limit=2, offset=1),
        *(adjacency.Neighbourhood(nodes, end, 3) for end in (0, 5, len(steps))),
        adjacency.HasEdge(*edges, targets),
        adjacency.HasEdge(*edges, np.maximum(targets - 1, 0)),
        adjacency.SemiJoin(nodes, nodes[::7].copy(), len(steps) - 3),
        branches.ReadTables(steps),
        features.HasNeighbours(
            nodes, steps, Ragged(np.arange(0, bounds.size + 1, 6), bounds.ravel()), steps, 2
        ),
        keywords.OpenEdges(nodes, np.zeros_like(nodes), np.full_like(nodes, 700), 5),
        *(features.Sample(step, 40) for step in steps.tolist()),
        *(adjacency.Scan(step, start, 100) for step in steps.tolist() for start in (0, 301, 1500)),
    )


def test_texts_are_the_same(readers):
    info = readers[0].info
    nodes = int32s(range(info.node_count))
    assert_same(
        readers,
        names.ReadStoredFields(nodes),
        names.ReadFacts(nodes, ["type", "value", "name", "alias"], []),
        names.ReadFacts(nodes, [], ["SHIPMODE", "orders.placed", "name"]),
        names.Complete("customer 1", 30),
        values.ReadCodes(nodes),
        values.ScanTexts(3, info.node_count, "RED g", at_start=False),
        postings.DescribeText(),
    )
    ours, theirs = (
        reader.ask(postings.FindVariants(["run", "spiderman", "box", "order"])) for reader in readers
    )
    assert sorted(zip(*ours, strict=True)) == sorted(zip(*theirs, strict=True))
    asked = names.FindNames(names.pack_texts(["line/7", "", "Customer 3", "customer 3"]))
    assert readers[1].ask(asked).matches.tolist() == readers[0].ask(asked).matches.tolist() != []
    assert readers[1].ask(postings.FindSimilarWords("quikly", 1)).words == ["quickly"]


@pytest.mark.parametrize(
    "texts",
    [
        ["red"],
        ["quickly running", "東京"],
        ["2021-03", "ship mode"],
        ["orders", "customer 3"],
        ["7", "absent"],
    ],
)
def test_words_are_the_same(readers, texts):
    lists = [
        each
        for text in texts
        for each in (
            [postings.TERM, postings.ANY_FIT, -1],
            [postings.TYPED, *map(hash_word, split_words(text))],
        )
    ]
    terms = Ragged(np.cumsum([0, *map(len, lists)]), np.concatenate(lists))
    models, nodes = (
        (np.full(len(texts), 0.3), np.full(len(texts), 0.01)),
        int32s(range(readers[0].info.node_count)),
    )
    # A plain document has a text once, even if two of its cells have it.
    facts = readers[0].ask(names.ReadFacts(nodes, ["value"], [])).packed
    cells = [names.unpack_texts(facts.row(node).tobytes())[2::3] for node in nodes]
    nodes = nodes[[len(set(each)) == len(each) for each in cells]]
    assert_same(
        readers,
        postings.CountTerms(nodes, terms),
        postings.HoldTerms(nodes, terms),
        keywords.WeighNodes(nodes, terms, *models),
    )
    for limit in (5, 2000):
        found = [reader.ask(postings.FindPostings(terms, limit)) for reader in readers]
        assert plain((found[1].nodes, found[1].fits)) == plain((found[0].nodes, found[0].fits))
    assert (found[1].word_counts >= found[0].word_counts).all()
    ranked = [reader.ask(keywords.RankPostings(terms, *models, 0, 2000)).entries for reader in readers]
    ours, theirs = (entries[np.isin(entries & 0xFFFFFFFF, nodes)].tolist() for entries in ranked)
    assert ours == theirs != []


def test_the_bytes_depend_on_the_facts_alone(folder, tmp_path):
    def id_of(name):
        return open_snapshot(folder / name)[0].info.snapshot_id

    with as_if_large():
        with small_partitions(100_000), pytest.MonkeyPatch.context() as patch:
            patch.setattr("index_server.build.graph.large_tables._PIECES_IN_A_PARTITION", 10**6)
            assert gqbe.build(folder / "shop.sqlite", tmp_path / "cut", shards=3).snapshot_id == id_of("3")
        assert gqbe.build(folder / "3", tmp_path / "again").snapshot_id == id_of("1")


def test_beside_other_sources_cells_are_plain_edges(folder, tmp_path):
    more = [("line/1", "like", "orders/2")]
    wanted = gqbe.build([folder / "plain", more], tmp_path / "plain").snapshot_id
    assert gqbe.build([folder / "3", more], tmp_path / "spread").snapshot_id == wanted
    with as_if_large():
        assert (
            gqbe.build([folder / "shop.sqlite", more], tmp_path / "mixed").edges
            == open_snapshot(folder / "1")[0].info.edge_count + 1
        )
    assert not open_snapshot(tmp_path / "mixed")[0].info.columns


@settings(max_examples=50)
@given(st.lists(st.integers(0, 2**32 - 1) | st.integers(5, 9), max_size=200))
def test_packed_numbers_come_back(numbers):
    packer = Packer()
    packer.add(np.array(numbers, np.int64))
    heads, words = (array_in(packer.table(), name) for name in ("heads", "words"))
    blocks = np.append(heads, [0, 0]).astype(np.uint32)
    blocks[1::2] = np.append(0, heads[1::2].cumsum())
    assert (
        unpack_all(blocks, np.append(words, [0, 0]).astype(np.uint32), np.arange(len(numbers))).tolist()
        == numbers
    )
